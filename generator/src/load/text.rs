//! Bytes into text, within the size limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::diagnostic::{Diagnostic, Location};

/// The size of the largest file that is read.
const MAX_BYTES: u64 = 64 << 20;

/// The content of a file, without its byte-order mark.
pub(crate) struct Text {
    pub location: Location,
    pub content: String,
}

impl Text {
    /// Reads a file, or standard input if `path` is `-`.
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let (location, bytes) = read_path(path)?;
        Self::decode(location, &bytes)
    }

    pub fn decode(location: Location, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let (content, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed || content.contains('\0') {
            let line = content
                .split(['\u{fffd}', '\0'])
                .next()
                .map_or(1, line_at_end);
            let message = format!("line {line} is not {} text", encoding.name());
            return Err(Diagnostic::error(&location, message).help("save the file as UTF-8"));
        }
        let content = content.into_owned();
        Ok(Self { location, content })
    }

    /// The SHA-256 of the text with LF line ends, which no checkout changes.
    pub fn sha256(&self) -> String {
        let mut hash = Sha256::new();
        let mut pieces = self.content.split('\r');
        hash.update(pieces.next().unwrap_or_default());
        for piece in pieces {
            if !piece.starts_with('\n') {
                hash.update("\r");
            }
            hash.update(piece);
        }
        hex(&hash.finalize())
    }

    /// Parses the text as TOML, naming the line of a mistake.
    pub fn toml<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        toml::from_str(&self.content).map_err(|error| {
            let before = error.span().and_then(|span| self.content.get(..span.start));
            let line = before.map_or(1, line_at_end);
            let at = Location::file(format_args!("{}:{line}", self.location));
            self.explain(Diagnostic::error(&at, error.message()), line)
        })
    }

    /// The same for a file with a `format`. One past `newest` fails before any key that is unknown for that reason.
    pub fn versioned_toml<T: DeserializeOwned>(&self, newest: u32) -> Result<T, Diagnostic> {
        #[derive(Deserialize)]
        struct Versioned {
            format: Option<u32>,
        }
        match self.toml::<Versioned>()?.format {
            Some(format) if format > newest => {
                let message = format!(
                    "the file is in format {format}, and this nexusgen reads up to format {newest}"
                );
                Err(Diagnostic::error(&self.location.join("format"), message)
                    .help("upgrade nexusgen"))
            }
            _ => self.toml(),
        }
    }

    /// Adds to a parser's error at `line` what is hard to see in an editor, or else the line itself.
    pub fn explain(&self, error: Diagnostic, line: usize) -> Diagnostic {
        let lines = (1..=line).zip(self.content.lines());
        let near: Vec<_> = lines.skip(line.saturating_sub(3)).collect();
        let cause = near
            .iter()
            .rev()
            .find_map(|&(number, text)| Some(format!("line {number} {}", slip(text)?)));
        match (cause, near.last()) {
            (Some(cause), _) => error.help(cause),
            (None, Some((number, text))) if text.len() <= 120 => {
                error.help(format!("line {number} is `{text}`"))
            }
            _ => error,
        }
    }
}

/// What a copy from a web page, a chat or a merge leaves in a line.
fn slip(line: &str) -> Option<&'static str> {
    Some(match line.trim_start() {
        line if line.starts_with("```") => "is a Markdown fence: delete it",
        line if line.starts_with("<<<<<<<") || line.starts_with("=======") => {
            "is part of a merge conflict: resolve it"
        }
        line if line.starts_with("//") || line.starts_with("/*") => {
            "is a JavaScript comment: delete it"
        }
        _ if line.contains('\u{a0}') => "has a no-break space: retype it as a plain one",
        _ => return None,
    })
}

fn line_at_end(text: &str) -> usize {
    text.matches('\n').count() + 1
}

/// The bytes of a file, or of standard input if `path` is `-`, and its name for messages.
pub(crate) fn read_path(path: &Path) -> Result<(Location, Vec<u8>), Diagnostic> {
    let (location, bytes) = match path == Path::new("-") {
        true => (
            Location::file("standard input"),
            read_limited(io::stdin(), 0),
        ),
        false => (
            Location::file(path.display()),
            File::open(path).and_then(|file| read_limited(&file, file.metadata()?.len())),
        ),
    };
    match bytes {
        Ok(bytes) => Ok((location, bytes)),
        Err(error) => Err(Diagnostic::error(
            &location,
            format!("cannot read the file: {error}"),
        )),
    }
}

/// Reads to the end, failing as soon as the `announced` size or the true one is past [`MAX_BYTES`].
pub(crate) fn read_limited(reader: impl Read, announced: u64) -> io::Result<Vec<u8>> {
    if announced > MAX_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(announced as usize);
    match reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        true => Err(too_large()),
        false => Ok(bytes),
    }
}

fn too_large() -> io::Error {
    io::Error::other(format!(
        "it is larger than the limit of {} MiB",
        MAX_BYTES >> 20
    ))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
