//! Problems found in the input, each with its place and its fix.

use std::fmt::{self, Display, Write};
use std::sync::Arc;

use indexmap::IndexSet;

/// A JSON pointer (RFC 6901). The default is the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pointer(String);

impl Pointer {
    /// Takes a pointer that is already escaped, such as `/paths/~1orders`.
    pub fn from_escaped(pointer: impl Into<String>) -> Self {
        Self(pointer.into())
    }

    /// The pointer to a key or an index below this one.
    #[must_use]
    pub fn join(&self, key: impl Display) -> Self {
        let mut pointer = String::with_capacity(self.0.len() + 24);
        pointer.push_str(&self.0);
        pointer.push('/');
        write!(Escaped(&mut pointer), "{key}").expect("a string takes any write");
        Self(pointer)
    }

    /// The escaped form, as [`serde_json::Value::pointer`] takes it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

struct Escaped<'a>(&'a mut String);

impl Write for Escaped<'_> {
    fn write_str(&mut self, key: &str) -> fmt::Result {
        match key.bytes().any(|byte| matches!(byte, b'~' | b'/')) {
            true => self.0.push_str(&key.replace('~', "~0").replace('/', "~1")),
            false => self.0.push_str(key),
        }
        Ok(())
    }
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The file, as the user named it.
    pub file: Arc<str>,
    /// The place in it.
    pub pointer: Pointer,
}

impl Location {
    /// The whole of `file`.
    pub fn file(file: impl Display) -> Self {
        Self {
            file: file.to_string().into(),
            pointer: Pointer::default(),
        }
    }

    /// The place of a key or an index below this one.
    #[must_use]
    pub fn join(&self, key: impl Display) -> Self {
        self.at(self.pointer.join(key))
    }

    /// Another place in the same file.
    #[must_use]
    pub fn at(&self, pointer: Pointer) -> Self {
        Self {
            file: Arc::clone(&self.file),
            pointer,
        }
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pointer.as_str() {
            "" => f.write_str(&self.file),
            pointer => write!(f, "{}#{pointer}", self.file),
        }
    }
}

/// Whether a problem stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    /// The output is written all the same.
    Warning,
    /// Nothing is written.
    Error,
}

impl Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One problem.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// Whether it stops the run.
    pub severity: Severity,
    /// Where it is.
    pub location: Location,
    /// What is wrong.
    pub message: String,
    /// How to fix it.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A problem that stops the run.
    pub fn error(at: &Location, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            location: at.clone(),
            message: message.into(),
            help: None,
        }
    }

    /// A problem that is passed over.
    pub fn warning(at: &Location, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(at, message)
        }
    }

    /// Adds the fix.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity, OneLine(&self.message))?;
        write!(f, "\n  --> {}", OneLine(&self.location))?;
        match &self.help {
            Some(help) => write!(f, "\n  help: {}", OneLine(help)),
            None => Ok(()),
        }
    }
}

/// Shows text from a document with its control characters escaped, so that it can neither
/// drive the terminal nor start a line of its own.
pub(crate) struct OneLine<T>(pub T);

impl<T: Display> Display for OneLine<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .to_string()
            .chars()
            .try_for_each(|c| match c.is_control() {
                true => write!(f, "{}", c.escape_default()),
                false => f.write_char(c),
            })
    }
}

/// Every problem of one run, in the order found and without repeats.
#[derive(Clone, Default)]
pub struct Diagnostics(IndexSet<Diagnostic>);

impl Diagnostics {
    /// Records a problem.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.insert(diagnostic);
    }

    /// Records an error and its fix.
    pub fn error(&mut self, at: &Location, message: impl Into<String>, help: impl Into<String>) {
        self.push(Diagnostic::error(at, message).help(help));
    }

    /// Records a warning and its fix.
    pub fn warning(&mut self, at: &Location, message: impl Into<String>, help: impl Into<String>) {
        self.push(Diagnostic::warning(at, message).help(help));
    }

    /// Whether any problem stops the run.
    pub fn has_errors(&self) -> bool {
        self.iter().any(|found| found.severity == Severity::Error)
    }

    /// Fails if any problem is an error, and otherwise gives the warnings.
    pub(crate) fn into_result(self) -> Result<Self, Self> {
        if self.has_errors() {
            Err(self)
        } else {
            Ok(self)
        }
    }

    /// The problems.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        self.0.extend(diagnostics);
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(found: I) -> Self {
        Self(found.into_iter().collect())
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = indexmap::set::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::from_iter([diagnostic])
    }
}

impl Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter()
            .try_for_each(|diagnostic| writeln!(f, "{diagnostic}"))
    }
}

/// The same as `Display`, since this is what `?` in a build script's `main` prints.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Diagnostics {}

/// The candidate that `name` is most likely a slip for.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::normalized_damerau_levenshtein(&name, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(likeness, _)| *likeness >= 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}
