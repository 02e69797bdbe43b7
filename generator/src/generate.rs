//! The way from settings to files: load, overlay, lower, emit, package.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::config::{Config, Style, check_crate_name};
use crate::diagnostic::{Diagnostic, Diagnostics, Location, OneLine};
use crate::emit::{Layout, emit};
use crate::ir::Api;
use crate::load::{Document, Loader};
use crate::lower::lower;
use crate::names::slug;
use crate::write::Files;
use crate::{overlay, package};

/// A client that is ready to be written.
#[derive(Debug)]
pub struct Generated {
    /// What the document describes.
    pub api: Api,
    /// The files, which [`Files::write`] puts in their folder.
    pub files: Files,
    /// The problems that were passed over.
    pub warnings: Diagnostics,
}

impl Config {
    /// Reads the document and its overlays, and gives the API with the warnings about it.
    ///
    /// # Errors
    ///
    /// Every problem found, if any of them is an error.
    pub fn lower(&self) -> Result<(Api, Diagnostics), Diagnostics> {
        self.lower_with(&Loader::new(self.allow_outside_references))
    }

    /// Makes the files of a client in memory.
    ///
    /// # Errors
    ///
    /// Every problem found, if any of them is an error.
    pub fn generate(&self) -> Result<Generated, Diagnostics> {
        let (api, mut warnings) = self.lower()?;
        let (name, folder) = self.destination(&api);
        let mut files = Files {
            folder,
            contents: BTreeMap::new(),
        };
        match self.style {
            Style::Crate => {
                files.contents = code(&api, Layout::Crate);
                package::complete(&mut files, &name, &api, self, &mut warnings);
            }
            Style::BuildScript => files.contents = package::for_build_script(&name),
        }
        let warnings = warnings.into_result()?;
        Ok(Generated {
            api,
            files,
            warnings,
        })
    }

    /// The name of the crate that is made for `api`, and its folder.
    pub(crate) fn destination(&self, api: &Api) -> (String, PathBuf) {
        let name = self.name.clone().unwrap_or_else(|| default_name(api));
        let folder = (self.out.clone()).unwrap_or_else(|| self.folder().join(&name));
        (name, folder)
    }

    /// Generates the client from a build script, as `client/mod.rs` in `OUT_DIR`. With a `name`, the
    /// folder has that name instead, so that one script can generate several.
    ///
    /// Cargo is told to run the script again when a file that was read changes, and shows the warnings.
    ///
    /// # Errors
    ///
    /// Every problem found, if any of them is an error.
    pub fn build(&self) -> Result<(), Diagnostics> {
        let Some(out_dir) = std::env::var_os("OUT_DIR").map(PathBuf::from) else {
            return Err(
                Diagnostic::error(&Location::file("OUT_DIR"), "the variable is not set")
                    .help("call this from build.rs")
                    .into(),
            );
        };
        let loader = Loader::new(self.allow_outside_references);
        let (api, warnings) = self.lower_with(&loader)?;
        for input in self.file.iter().chain(&loader.inputs()) {
            println!("cargo::rerun-if-changed={}", OneLine(input.display()));
        }
        for warning in warnings.iter() {
            println!(
                "cargo::warning={}: {}",
                OneLine(&warning.location),
                OneLine(&warning.message)
            );
        }
        let folder = out_dir.join(self.name.as_deref().unwrap_or("client"));
        Files {
            folder,
            contents: code(&api, Layout::Module),
        }
        .write()
        .map(drop)
    }

    fn lower_with(&self, loader: &Loader) -> Result<(Api, Diagnostics), Diagnostics> {
        let mut found = Diagnostics::default();
        let settings = self.settings(&mut found);
        let document = loader.read_openapi(&self.spec);
        let document = document.map_err(|problems| found.extend(problems)).ok();
        let overlays = self.read_overlays(loader, &mut found);
        let Some(mut document) = document else {
            return Err(found);
        };
        let base = overlay::base::find(&self.overlays, &document, loader);
        let base = base
            .map_err(|problems| found.extend(problems))
            .ok()
            .flatten();
        let applied = overlay::apply_all(&mut document, &overlays, base.as_ref());
        found.extend(applied.failures.into_iter().chain(applied.conflicts));
        found.extend(document.expect_openapi().err());
        let mut found = found.into_result()?;

        let api = lower(&document, &settings, &mut found);
        let found: Diagnostics = found
            .into_iter()
            .map(|diagnostic| applied.origins.relocate(diagnostic))
            .collect();
        Ok((api, found.into_result()?))
    }

    /// The overlays that can be read. The others are reported.
    pub(crate) fn read_overlays(&self, loader: &Loader, found: &mut Diagnostics) -> Vec<Document> {
        let read = |path: &PathBuf| {
            loader
                .read(path)
                .map_err(|problems| found.extend(problems))
                .ok()
        };
        self.overlays.iter().filter_map(read).collect()
    }
}

fn code(api: &Api, layout: Layout) -> BTreeMap<String, String> {
    let folder = if layout == Layout::Crate { "src/" } else { "" };
    emit(api, layout)
        .into_iter()
        .map(|file| (format!("{folder}{}", file.path), file.contents))
        .collect()
}

fn default_name(api: &Api) -> String {
    let name = format!(
        "{}-client",
        if api.nexus {
            "nexus".to_owned()
        } else {
            slug(&api.title)
        }
    );
    match check_crate_name(&name, &Location::file("")) {
        Ok(()) => name,
        Err(_) => format!("api-{name}"),
    }
}
