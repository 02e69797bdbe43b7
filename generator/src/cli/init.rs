//! `nexusgen init`.

use std::path::Path;

use super::{Verdict, generate, terminal};
use crate::config::{Config, check_crate_name};
use crate::diagnostic::{Diagnostics, Location};
use crate::file_path::resolve;
use crate::names::slug;
use crate::package::{bundled, workspace};
use crate::write;

/// What differs between the two styles of project.
struct Template {
    out: &'static str,
    style: &'static str,
    dependencies: &'static str,
    module: &'static str,
    build_script: Option<&'static str>,
}

const CRATE: Template = Template {
    out: "nexus-client",
    style: "",
    dependencies: "nexus-client = { path = \"nexus-client\", features = [\"ws\"] }\n",
    module: "",
    build_script: None,
};

const BUILD_SCRIPT: Template = Template {
    out: "nexusgen",
    style: "\
# build.rs generates the client. `nexusgen generate` checks the document and updates the copies
# of the generator and the runtime in `out`, which the project builds with.
style = \"build-script\"
",
    dependencies: r#"nexusgen-runtime = { package = "nexus-client-runtime", path = "nexusgen/runtime", default-features = false, features = ["agent", "aws-lc-rs", "ws"] }

[build-dependencies]
nexusgen = { path = "nexusgen/generator", default-features = false }
"#,
    module: r#"pub mod nexus_client {
    include!(concat!(env!("OUT_DIR"), "/nexus-client/mod.rs"));
}

"#,
    build_script: Some(
        r#"fn main() -> Result<(), nexusgen::Diagnostics> {
    nexusgen::Config::read("nexusgen.toml")?.build()
}
"#,
    ),
};

const MAIN: &str = include_str!("init/bot.rs");

/// The folder of the sandbox's copy.
const SANDBOX: &str = "sandbox";

/// As an example, the sandbox's command shares its build with the project's test.
const SANDBOX_EXAMPLE: &str = "\
//! A local stand-in for Nexus: `cargo run --example sandbox -- --help`.

fn main() -> std::process::ExitCode {
    nexusgen_sandbox::run_command()
}
";

const PROFILE: &str = "
# The generated crates seldom change, and build faster this way.
[profile.dev.package.\"*\"]
incremental = false
";

pub(super) fn run(dir: &Path, build_script: bool) -> Result<Verdict, Diagnostics> {
    let template = if build_script { BUILD_SCRIPT } else { CRATE };
    let mut files = vec![
        ("Cargo.toml", manifest(dir, &template)),
        (Config::FILE_NAME, settings(&template)),
        ("src/main.rs", format!("{}{MAIN}", template.module)),
        ("examples/sandbox.rs", SANDBOX_EXAMPLE.to_owned()),
    ];
    files.extend(
        template
            .build_script
            .map(|script| ("build.rs", script.to_owned())),
    );
    files.extend(
        bundled::SPECS
            .iter()
            .map(|(path, content)| (*path, (*content).to_owned())),
    );
    let exists = |path: &str| dir.join(path).symlink_metadata().is_ok();
    if !exists(".gitignore") {
        files.push((".gitignore", "/target\n/sandbox/target\n".to_owned()));
    }

    let mut problems = Diagnostics::default();
    for path in files
        .iter()
        .map(|(path, _)| *path)
        .chain([template.out, SANDBOX])
        .filter(|path| exists(path))
    {
        problems.error(
            &Location::file(dir.join(path).display()),
            "this already exists, and `init` overwrites nothing",
            "choose a new or empty folder",
        );
    }
    problems.into_result()?;
    let own = (files.iter()).map(|(path, content)| (dir.join(path), content.as_bytes()));
    let sandbox = (bundled::SANDBOX.iter()).map(|(path, content)| {
        (
            dir.join(SANDBOX).join(path),
            without_dev_dependencies(content).as_bytes(),
        )
    });
    write::replace_all(own.chain(sandbox))?;
    generate::write(Config::read(dir.join(Config::FILE_NAME))?.generate()?)?;
    terminal::print(&format!(
        "Created a project in `{}`: try `cargo test` there\n",
        dir.display()
    ))?;
    Ok(Verdict::Fine)
}

/// Those of the sandbox come last in its manifest, and need this repository.
fn without_dev_dependencies(file: &str) -> &str {
    file.split_once("\n[dev-dependencies]")
        .map_or(file, |(manifest, _)| manifest)
}

fn manifest(dir: &Path, template: &Template) -> String {
    let folder = resolve(dir);
    let name = slug(&folder.file_name().unwrap_or_default().to_string_lossy());
    // Cargo keeps some names for its own folders, and the project's dependencies have others.
    let taken = [
        "build",
        "deps",
        "examples",
        "incremental",
        "nexus-client",
        "nexus-client-runtime",
        "nexusgen-sandbox",
        "tokio",
    ];
    let usable =
        check_crate_name(&name, &Location::file("")).is_ok() && !taken.contains(&name.as_str());
    let name = if usable { name } else { format!("bot-{name}") };
    let mut above = folder.ancestors().skip(1);
    let ending = if workspace::that_would_reject(&folder).is_some() {
        "\n[workspace]\n"
    } else if above.any(|folder| folder.join("Cargo.toml").exists()) {
        // It may be a workspace's member, and only the root has profiles.
        ""
    } else {
        PROFILE
    };
    let dependencies = template.dependencies;
    format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"
publish = false

[dependencies]
tokio = {{ version = "1", features = ["macros", "rt", "signal", "time"] }}
{dependencies}
[dev-dependencies]
nexusgen-sandbox = {{ path = "{SANDBOX}" }}
{ending}"#
    )
}

fn settings(template: &Template) -> String {
    let (out, style) = (template.out, template.style);
    format!(
        r#"spec = "specs/nexus-0.8.1.yaml"
overlays = ["specs/served.overlay.yaml"]
name = "nexus-client"
out = "{out}"
{style}"#
    )
}
