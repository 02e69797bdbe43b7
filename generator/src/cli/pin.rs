//! `nexusgen pin`.

use std::path::Path;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::project::specs_folder;
use super::terminal::{self, Verdict};
use super::{fetch, overlay_base};
use crate::diagnostic::{Diagnostic, Diagnostics, Location, OneLine};
use crate::file_path::{resolve, with_slashes};
use crate::load::pins::{self, Pin, Pins, Release};
use crate::load::text::{hex, read_path};
use crate::load::{Document, Loader, Text};
use crate::names::slug;
use crate::nexus::releases::release_url;
use crate::package::bundled;
use crate::write;

pub(super) fn run(source: &Path) -> Result<Verdict, Diagnostics> {
    let folder = specs_folder();
    let releases = releases(&Pins::of_folder(&folder)?)?;
    let url = url_of(source, &releases);
    let (location, bytes) = match &url {
        Some(url) => fetch::download(url)?,
        None => read_path(source)?,
    };
    let sha256 = hex(&Sha256::digest(&bytes));
    let mut recorded = releases
        .iter()
        .filter(|(_, release)| Some(&release.url) == url.as_ref());
    if let Some((tag, release)) = recorded
        .next()
        .filter(|(_, release)| !release.sha256.eq_ignore_ascii_case(&sha256))
    {
        let message = format!(
            "the download's SHA-256 is {sha256}, but the checksum recorded for {tag} is {}",
            release.sha256
        );
        return Err(Diagnostic::error(&location, message)
            .help("try again; if it persists, the release has been altered")
            .into());
    }

    let text = Text::decode(location, &bytes)?;
    let mut document = Loader::default().parse(&text)?;
    let in_place = url.is_none() && resolve(source).parent() == Some(&resolve(&folder));
    let overlay = in_place && document.tree.get("overlay").is_some();
    if !overlay {
        document.expect_openapi()?;
    }
    let pin = Pin {
        version: document.tree["info"]["version"]
            .as_str()
            .unwrap_or_default()
            .to_owned(),
        source: (!in_place).then(|| with_slashes(Path::new(&*text.location.file))),
        overlay,
        text_sha256: (document.sha256 != sha256).then(|| document.sha256.clone()),
        sha256,
    };
    let name = if in_place {
        file_name(source)
    } else {
        stored_name(&document, &pin, &text)
    };
    let path = folder.join(&name);

    let _turn = write::lock(&folder)?;
    let mut pins = Pins::of_folder(&folder)?;
    let earlier = pins.files.get(&name);
    if !in_place {
        check_replaceable(&path, earlier, &pin, source.is_file())?;
        if refers_to_files(&document.tree) {
            let warning = Diagnostic::warning(
                &text.location,
                "the document refers to other files, and only it is stored",
            );
            terminal::report(
                &warning
                    .help(format!("copy them to {}", folder.display()))
                    .into(),
            );
        }
    }
    let pin = earlier
        .filter(|earlier| in_place && earlier.matches(&document.sha256))
        .cloned()
        .unwrap_or(pin);
    let summary = format!(
        "Pinned {}: version {}, SHA-256 {}\n",
        path.display(),
        OneLine(&pin.version),
        pin.sha256
    );
    pins.files.insert(name, pin);
    let list = pins.to_toml();
    let base = (!overlay).then(|| overlay_base::next_copy(&path)).flatten();
    let base = base
        .iter()
        .map(|(copy, text)| (copy.clone(), text.as_bytes()));
    let stored = (!in_place).then_some((path, bytes.as_slice()));
    write::replace_all(
        base.chain(stored)
            .chain([(pins.path.clone(), list.as_bytes())]),
    )?;
    terminal::print(&summary)?;
    Ok(Verdict::Fine)
}

/// The releases that the project records, then those that this build of the generator knows.
fn releases(own: &Pins) -> Result<Vec<(String, Release)>, Diagnostic> {
    let mut releases: Vec<_> = own.releases.clone().into_iter().collect();
    for (_, content) in bundled::SPECS
        .iter()
        .filter(|(path, _)| path.ends_with(pins::FILE_NAME))
    {
        releases.extend(
            Pins::parse(&Text::decode(
                Location::file("the built-in pins"),
                content.as_bytes(),
            )?)?
            .releases,
        );
    }
    Ok(releases)
}

/// Where to download `source` from, unless it is a file.
fn url_of(source: &Path, releases: &[(String, Release)]) -> Option<String> {
    let source = source.to_str().filter(|_| !source.is_file())?;
    if fetch::is_url(source) {
        return Some(source.to_owned());
    }
    let version = source.strip_prefix('v').unwrap_or(source);
    match releases
        .iter()
        .find(|(tag, _)| tag.strip_prefix('v').unwrap_or(tag) == version)
    {
        Some((_, release)) => Some(release.url.clone()),
        None => is_version(version).then(|| release_url(&format!("v{version}"))),
    }
}

/// Such as `0.9.2` or `1.0.0-rc.1`, and so not a mistyped file name.
fn is_version(text: &str) -> bool {
    let (numbers, suffix) = text.split_once('-').unwrap_or((text, ""));
    numbers
        .split('.')
        .map(|number| number.parse::<u32>().is_ok())
        .eq([true; 3])
        && suffix
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '.')
        && ![".json", ".yaml", ".yml"]
            .iter()
            .any(|ending| suffix.ends_with(ending))
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Such as `nexus-exchange-api-0.8.1.json`. Nothing in the document can make it a path.
fn stored_name(document: &Document, pin: &Pin, text: &Text) -> String {
    let safe = |c: char| {
        if c.is_ascii_alphanumeric() || c == '.' {
            c
        } else {
            '-'
        }
    };
    let version: String = pin.version.chars().take(40).map(safe).collect();
    let title = slug(document.tree["info"]["title"].as_str().unwrap_or_default());
    let extension = if text.content.trim_start().starts_with('{') {
        "json"
    } else {
        "yaml"
    };
    format!(
        "{}.{extension}",
        format!("{title}-{version}").trim_end_matches('-')
    )
}

/// A stored file gives way only to what was pinned there, or to a newer copy of the same local file.
fn check_replaceable(
    path: &Path,
    earlier: Option<&Pin>,
    pin: &Pin,
    local: bool,
) -> Result<(), Diagnostic> {
    let at = Location::file(path.display());
    let text_sha256 = pin.text_sha256.as_ref().unwrap_or(&pin.sha256);
    match earlier {
        Some(earlier)
            if earlier.matches(text_sha256) || (local && earlier.source == pin.source) =>
        {
            Ok(())
        }
        Some(earlier) => {
            let message = format!(
                "version {} is already pinned with the checksum {}, and this one's is {}",
                pin.version, earlier.sha256, pin.sha256
            );
            let help = format!(
                "compare them with `nexusgen diff`; to take the new one, delete the file and its entry in {}",
                pins::FILE_NAME
            );
            Err(Diagnostic::error(&at, message).help(help))
        }
        None if !path.exists() || Text::read(path)?.sha256() == *text_sha256 => Ok(()),
        None => {
            Err(Diagnostic::error(&at, "a different file is in the way").help("move or delete it"))
        }
    }
}

fn refers_to_files(tree: &Value) -> bool {
    match tree {
        Value::Object(object) => {
            let reference = object.get("$ref").and_then(Value::as_str);
            reference.is_some_and(|reference| !reference.starts_with('#'))
                || object.values().any(refers_to_files)
        }
        Value::Array(list) => list.iter().any(refers_to_files),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_url_or_a_tag_is_downloaded() {
        let known = [(
            "nightly".to_owned(),
            Release {
                url: "http://127.0.0.1/n".to_owned(),
                sha256: String::new(),
            },
        )];
        for (source, want) in [
            ("v0.9.2", Some(release_url("v0.9.2"))),
            ("1.0.0-rc.1", Some(release_url("v1.0.0-rc.1"))),
            ("nightly", Some("http://127.0.0.1/n".to_owned())),
            (
                "http://127.0.0.1/a.json",
                Some("http://127.0.0.1/a.json".to_owned()),
            ),
            ("v0.9.2.json", None),
            ("v0.9.2-old.json", None),
            ("v0.9.2-a/../../b", None),
            ("specs/missing.yaml", None),
            ("-", None),
        ] {
            assert_eq!(url_of(Path::new(source), &known), want, "{source}");
        }
    }
}
