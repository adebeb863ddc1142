//! Mistakes in a user's input, with where they are and how to mend them.

use std::fmt;
use std::sync::Arc;

/// Where a piece of input came from: a file and line, or a command-line flag.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    origin: Arc<str>,
    line: Option<usize>,
}

impl Place {
    /// A whole file or flag, by the name that the user knows.
    pub fn new(origin: impl fmt::Display) -> Self {
        Self { origin: origin.to_string().into(), line: None }
    }

    /// A line of the same file, counted from 1.
    pub fn at_line(&self, line: usize) -> Self {
        Self { origin: self.origin.clone(), line: Some(line) }
    }

    /// The line, where one is known.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// A mistake at this place.
    pub fn error(&self, message: impl fmt::Display) -> InputError {
        InputError { place: self.clone(), message: message.to_string(), fix: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.origin)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        Ok(())
    }
}

/// Input that cannot be used as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct InputError {
    /// Where the mistake is.
    pub place: Place,
    /// What is wrong.
    pub message: String,
    /// What the user can do about it.
    pub fix: Option<String>,
}

/// The outcome of reading or checking a user's input.
pub type Result<T> = std::result::Result<T, InputError>;

impl InputError {
    /// Adds what the user can do about it.
    #[must_use]
    pub fn fix(self, fix: impl fmt::Display) -> Self {
        Self { fix: Some(fix.to_string()), ..self }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.place.origin.is_empty() {
            write!(f, "{}: ", self.place)?;
        }
        write!(f, "{}", self.message)?;
        if let Some(fix) = &self.fix {
            write!(f, "\n  fix: {fix}")?;
        }
        Ok(())
    }
}

/// Advice for a name that is not among `known`: the nearest one, else the choices.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    const ALIKE: f64 = 0.5;
    const LONGEST_NAME: usize = 200;
    let known: Vec<S> = known.into_iter().collect();
    let name: String = name.to_lowercase().chars().take(LONGEST_NAME).collect();
    let likeness = |other: &S| strsim::normalized_damerau_levenshtein(&name, &other.as_ref().to_lowercase());
    match known.iter().map(|other| (likeness(other), other)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, nearest)) if likeness >= ALIKE => format!("did you mean `{}`?", nearest.as_ref()),
        Some(_) => format!("use one of {}", quoted_list(&known)),
        None => "remove it, or define it first".into(),
    }
}

/// Names as a message shows them.
pub fn quoted_list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}

/// The start of a text that may be too long for a message.
pub fn excerpt(text: &str) -> String {
    const SHOWN: usize = 120;
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
