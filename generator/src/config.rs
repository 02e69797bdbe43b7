//! What to read, what to make of it and where to put it: `nexusgen.toml`, or the same in code.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::load::Text;
use crate::settings::{Limits, Pages, Rename, Select, Settings, Signer, TypeMappings};

/// Keys are only ever added. This rises if one has to change its meaning; a file without it is format 1.
const FORMAT: u32 = 1;

/// One client to generate. Each field is the key of `nexusgen.toml` with the same name.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Config {
    #[serde(default, rename = "format")]
    _format: u32,
    /// The OpenAPI document.
    pub spec: PathBuf,
    /// Overlays, applied in order.
    #[serde(default)]
    pub overlays: Vec<PathBuf>,
    /// The folder to write to. By default, one named after the crate.
    pub out: Option<PathBuf>,
    /// The name of the crate. By default, one made from the document's title.
    pub name: Option<String>,
    /// What [`Config::generate`] makes.
    #[serde(default)]
    pub style: Style,
    /// Where the crate gets its runtime. By default, from a copy inside it.
    pub runtime: Option<Runtime>,
    /// Lets `$ref` name files outside the document's folder.
    #[serde(default)]
    pub allow_outside_references: bool,
    /// The operations to generate.
    #[serde(default)]
    pub select: Select,
    /// Rust names to use in place of the document's.
    #[serde(default)]
    pub rename: Rename,
    /// The user's own Rust types to use in place of generated ones.
    #[serde(default)]
    pub types: TypeMappings,
    /// The rate limits of an API other than Nexus.
    pub limits: Option<Limits>,
    /// What the user's signer supplies.
    pub signer: Option<Signer>,
    /// How operations give their pages.
    #[serde(default)]
    pub pages: BTreeMap<String, Pages>,
    /// Merged into the crate's `Cargo.toml`.
    #[serde(default)]
    pub manifest: toml::Table,
    /// The file that this was read from.
    #[serde(skip)]
    pub(crate) file: Option<PathBuf>,
}

/// How a project gets its client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    /// As a crate, to commit.
    #[default]
    Crate,
    /// From its `build.rs`. The output is the copies of the generator and the runtime that it builds with.
    BuildScript,
}

/// A dependency on `nexusgen-runtime`, with the keys that Cargo gives one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Runtime {
    /// A folder.
    pub path: Option<PathBuf>,
    /// The URL of a repository.
    pub git: Option<String>,
    /// A branch of that repository.
    pub branch: Option<String>,
    /// A tag of that repository.
    pub tag: Option<String>,
    /// A commit of that repository.
    pub rev: Option<String>,
    /// A version in a registry.
    pub version: Option<String>,
    /// The name of that registry.
    pub registry: Option<String>,
}

impl Config {
    /// The usual name of the settings file.
    pub const FILE_NAME: &str = "nexusgen.toml";

    /// The default settings for a document.
    pub fn new(spec: impl Into<PathBuf>) -> Self {
        Self {
            spec: spec.into(),
            ..Self::default()
        }
    }

    /// Adds an overlay, after those already there.
    #[must_use]
    pub fn overlay(mut self, overlay: impl Into<PathBuf>) -> Self {
        self.overlays.push(overlay.into());
        self
    }

    /// Reads a settings file. The paths in it are relative to its folder.
    ///
    /// # Errors
    ///
    /// If it cannot be read, is not TOML or has a key that is not a setting.
    pub fn read(file: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        let file = file.as_ref();
        let mut config: Self = Text::read(file)?.versioned_toml(FORMAT)?;
        config.file = Some(file.to_owned());
        let folder = config.folder().to_owned();
        let runtime = config
            .runtime
            .iter_mut()
            .flat_map(|runtime| &mut runtime.path);
        for path in [&mut config.spec]
            .into_iter()
            .chain(&mut config.overlays)
            .chain(&mut config.out)
            .chain(runtime)
        {
            *path = folder.join(&*path);
        }
        Ok(config)
    }

    /// The folder of the settings file, or else the working folder.
    pub(crate) fn folder(&self) -> &Path {
        self.file
            .as_deref()
            .and_then(Path::parent)
            .unwrap_or(Path::new(""))
    }

    pub(crate) fn location(&self) -> Location {
        Location::file(
            self.file
                .as_deref()
                .unwrap_or(Path::new("settings"))
                .display(),
        )
    }

    /// What lowering needs to know, with anything that is not Rust reported.
    pub(crate) fn settings(&self, problems: &mut Diagnostics) -> Settings {
        let origin = self.location();
        if let Some(name) = &self.name {
            problems.extend(check_crate_name(name, &origin.join("name")).err());
        }
        for (table, names) in [
            ("operations", &self.rename.operations),
            ("schemas", &self.rename.schemas),
        ] {
            for (key, name) in names.iter().filter(|(_, name)| !is_identifier(name)) {
                let at = origin.join("rename").join(table).join(key);
                problems.error(
                    &at,
                    format!("`{name}` is not a Rust name"),
                    "use ASCII letters, digits and `_`, and no keyword",
                );
            }
        }
        for (table, types) in [
            ("schemas", &self.types.schemas),
            ("formats", &self.types.formats),
        ] {
            for (key, path) in types.iter().filter(|(_, path)| !is_type_path(path)) {
                let at = origin.join("types").join(table).join(key);
                problems.error(
                    &at,
                    format!("`{path}` is not a Rust type"),
                    "write a path such as `chrono::DateTime<chrono::Utc>`",
                );
            }
        }
        if let Some(Runtime {
            path: None,
            git: None,
            version: None,
            ..
        }) = self.runtime
        {
            problems.error(
                &origin.join("runtime"),
                "the runtime has no source",
                "give `path`, `git` or `version`",
            );
        }
        for (key, is_set) in [
            ("runtime", self.runtime.is_some()),
            ("manifest", !self.manifest.is_empty()),
        ] {
            if is_set && self.style == Style::BuildScript {
                problems.error(
                    &origin.join(key),
                    format!("`{key}` has no effect on a build script, which generates no manifest"),
                    "put it in the project's own Cargo.toml",
                );
            }
        }
        Settings {
            select: self.select.clone(),
            rename: self.rename.clone(),
            types: self.types.clone(),
            limits: self.limits.clone(),
            signer: self.signer.clone(),
            pages: self.pages.clone(),
            origin,
        }
    }
}

fn is_identifier(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name != "gen"
        && syn::parse_str::<syn::Ident>(name).is_ok()
}

fn is_type_path(path: &str) -> bool {
    path.len() <= 256 && syn::parse_str::<syn::Type>(path).is_ok()
}

/// Fails unless Cargo takes `name` for a library, and Rust code can name it.
pub(crate) fn check_crate_name(name: &str, at: &Location) -> Result<(), Diagnostic> {
    let taken = [
        "std",
        "core",
        "alloc",
        "test",
        "proc_macro",
        "nexusgen",
        "nexusgen_runtime",
    ];
    let in_code = name.replace('-', "_");
    match name.starts_with(|c: char| c.is_ascii_alphabetic()) && is_identifier(&in_code) && !taken.contains(&in_code.as_str()) {
        true => Ok(()),
        false => Err(Diagnostic::error(at, format!("`{name}` cannot be the name of the crate"))
            .help("start with a letter, go on with letters, digits, `-` or `_`, and avoid Rust's own names")),
    }
}
