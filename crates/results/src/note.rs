//! Things that a reader of a result should know.

use serde::{Deserialize, Serialize};

/// Its message names the next step, where there is one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub kind: NoteKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoteKind {
    BrokenDriver,
    BrokenTimestamps,
    CutShort,
    DefaultMoved,
    DisputedDefault,
    FromCache,
    GuessedLength,
    Noisy,
    NoBaseline,
    NoCounts,
    NoGoodDivisor,
    NotHooked,
    NotTuned,
    PinAbsent,
    SeesWorkGroup,
    StoppedEarly,
    Store,
    Unlike,
    UnusedParameter,
    WeakCheck,
    PartlyWritten,
}

impl NoteKind {
    pub fn says(self, message: impl Into<String>) -> Note {
        Note { kind: self, message: message.into() }
    }
}
