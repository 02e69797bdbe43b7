//! `nexusgen-corpus FOLDER`: every document in the folder must generate as it is, with every
//! operation, be clean under clippy, and round-trip its own valid examples.

mod compare;
mod examples;
mod workspace;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use nexusgen::ir::types::{Shape, Type};
use nexusgen::ir::{Api, Method, Payload};
use nexusgen::load::Document;
use nexusgen::names;
use serde_json::Value;

use crate::examples::Example;
use crate::workspace::Workspace;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A document and what was made from it.
struct Client {
    /// The name of the crate, as an identifier.
    name: String,
    document: Document,
    api: Api,
    fallbacks: usize,
    examples: Vec<Example>,
}

fn main() -> ExitCode {
    let outcome = env::args_os()
        .nth(1)
        .ok_or("usage: nexusgen-corpus FOLDER".into());
    match outcome.and_then(|folder| check(Path::new(&folder))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn check(folder: &Path) -> Result {
    let entries = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths: Vec<PathBuf> = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<_>>()?;
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "json" || extension == "yaml")
    });
    paths.sort();
    if paths.is_empty() {
        return Err(format!("{} holds no document", folder.display()).into());
    }
    let workspace = Workspace::new();
    let names: Vec<String> = paths
        .iter()
        .map(|path| names::snake(&path.file_stem().unwrap_or_default().to_string_lossy()))
        .collect();
    workspace.prepare(&names)?;
    let clients: Vec<Client> = paths
        .iter()
        .zip(names)
        .map(|(path, name)| generate(path, name, &workspace))
        .collect::<Result<_>>()?;
    workspace.write(&clients)?;
    workspace.lint()?;
    let mut outcomes = workspace.round_trip(&clients)?.into_iter();

    println!(
        "| Document | Operations | Types | Values | Free-form | Fallbacks | Examples | With undeclared properties |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let mut failures = Vec::new();
    for client in &clients {
        let mut undeclared = 0;
        for (example, outcome) in client.examples.iter().zip(&mut outcomes) {
            match outcome
                .and_then(|again| compare::survived(&client.document.tree, example, &again))
            {
                Ok(is_whole) => undeclared += usize::from(!is_whole),
                Err(why) => failures.push(format!(
                    "{}#{}: {why}",
                    client.document.location, example.schema
                )),
            }
        }
        let (values, loose) = count_values(&client.api);
        println!(
            "| {} | {} | {} | {values} | {:.1}% | {} | {} | {undeclared} |",
            client.name,
            client.api.operations.len(),
            client.api.types.used().count(),
            100.0 * loose as f64 / values.max(1) as f64,
            client.fallbacks,
            client.examples.len(),
        );
    }
    if failures.is_empty() {
        Ok(())
    } else {
        Err(failures.join("\n").into())
    }
}

fn generate(path: &Path, name: String, workspace: &Workspace) -> Result<Client> {
    let generated = workspace.config(path, &name).generate()?;
    generated.files.write()?;
    let (document, api) = (Document::read(path)?, generated.api);
    let items = document.tree["paths"]
        .as_object()
        .into_iter()
        .flat_map(|paths| paths.values());
    let has = |item: &Value, method: Method| item.get(method.as_str().to_lowercase()).is_some();
    let declared: usize = items
        .map(|item| {
            Method::ALL
                .into_iter()
                .filter(|method| has(item, *method))
                .count()
        })
        .sum();
    if api.operations.len() != declared {
        return Err(format!(
            "{name}: {} of {declared} operations were generated",
            api.operations.len()
        )
        .into());
    }
    let fallbacks = generated
        .warnings
        .iter()
        .filter(|warning| warning.message.contains("loose JSON"))
        .count();
    let examples = examples::valid(&document, &api)?;
    Ok(Client {
        name,
        document,
        api,
        fallbacks,
        examples,
    })
}

/// How many fields, variants, parameters and bodies there are, and how many of them hold loose JSON.
fn count_values(api: &Api) -> (usize, usize) {
    let shapes = api.types.used().map(|(_, definition)| &definition.shape);
    let mut values: Vec<&Type> = shapes
        .filter(|shape| !matches!(shape, Shape::Alias(_)))
        .flat_map(Shape::members)
        .collect();
    for operation in &api.operations {
        values.extend(operation.parameters.iter().map(|parameter| &parameter.ty));
        values.extend(
            operation
                .body
                .iter()
                .flat_map(|body| &body.forms)
                .filter_map(|form| form.encoding.ty()),
        );
        for response in operation.successes.iter().chain(&operation.failures) {
            if let Payload::Json(ty) = &response.payload {
                values.push(ty);
            }
        }
    }
    (
        values.len(),
        values
            .iter()
            .filter(|ty| *api.types.core(ty) == Type::Any)
            .count(),
    )
}
