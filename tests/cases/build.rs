//! Generates a client for each document, and lists the examples of its schemas.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use nexusgen::emit::{Layout, emit};
use nexusgen::load::Document;
use nexusgen::{Config, Files};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    println!("cargo::rerun-if-changed=documents");
    let mut documents: Vec<PathBuf> = fs::read_dir("documents")?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<_>>()?;
    documents.sort();
    let (mut modules, mut examples) = (String::new(), String::new());
    let mut warnings = String::new();
    for path in &documents {
        let name = path
            .file_stem()
            .ok_or("no name")?
            .to_string_lossy()
            .replace('-', "_");
        generate(path, &name, &mut examples, &mut warnings)?;
        writeln!(
            modules,
            "/// The client of `{}`.\npub mod {name} {{ include!(\"{name}/mod.rs\"); }}",
            path.display()
        )?;
    }
    let list = format!(
        "/// Every example of every document.\npub const EXAMPLES: &[Example] = &[{examples}];"
    );
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("warnings.txt"), warnings.replace('\\', "/"))?;
    Ok(fs::write(out.join("cases.rs"), modules + &list)?)
}

fn generate(path: &Path, name: &str, examples: &mut String, all_warnings: &mut String) -> Result {
    // `Config::build` would show the warnings on every build. Here they are kept for a snapshot.
    let (api, warnings) = Config::new(path).lower()?;
    let files = emit(&api, Layout::Module).into_iter();
    let folder = Path::new(&env::var("OUT_DIR")?).join(name);
    let contents = files.map(|file| (file.path, file.contents)).collect();
    Files { folder, contents }.write()?;
    write!(all_warnings, "{warnings}")?;

    let document = Document::parse(name, &fs::read_to_string(path)?)?;
    for (component, schema) in document.tree["components"]["schemas"]
        .as_object()
        .into_iter()
        .flatten()
    {
        let listed = schema.get("examples").or(schema.get("x-examples"));
        for example in listed
            .and_then(|listed| listed.as_array())
            .into_iter()
            .flatten()
        {
            let mut definitions = api.types.iter().map(|(_, definition)| definition);
            let definition =
                definitions.find(|definition| definition.component.as_ref() == Some(component));
            let ty = &definition
                .ok_or(format!("{name}: `{component}` has no type"))?
                .name;
            let (source, json) = (format!("{name}: {component}"), example.to_string());
            let round_trip = format!(
                "|json| serde_json::to_string(&serde_json::from_str::<{name}::types::{ty}>(json)?)"
            );
            writeln!(
                examples,
                "Example {{ source: {source:?}, json: {json:?}, round_trip: {round_trip} }},"
            )?;
        }
    }
    Ok(())
}
