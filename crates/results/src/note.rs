//! Things that a reader of a result should know.

use serde::{Deserialize, Serialize};

/// Its message names the next step, where there is one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// What it is about. Programs decide by this.
    pub kind: NoteKind,
    /// What people read.
    pub message: String,
}

/// What a [`Note`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoteKind {
    /// The winner uses more than the device reports that it has.
    BeyondReported,
    /// A driver does not work.
    BrokenDriver,
    /// The device's timestamps cannot be believed.
    BrokenTimestamps,
    /// Not all of the work was done or recorded.
    CutShort,
    /// Another configuration stands in for the default.
    DefaultMoved,
    /// Other builds agree with each other, but not with the default.
    DisputedDefault,
    /// A configuration has a race, an access out of bounds, or a barrier that not all reach.
    Fault,
    /// The data may have come from a cache.
    FromCache,
    /// A buffer's length is a guess.
    GuessedLength,
    /// Work-items meet in memory in a way that is harmless, or may be meant.
    HarmlessRace,
    /// The times vary too much for what was asked.
    Noisy,
    /// There is nothing to compare with.
    NoBaseline,
    /// The job gives no counts from which to work out rates.
    NoCounts,
    /// No configuration has a finite value of every objective.
    NoFiniteScore,
    /// No good local size divides the global size.
    NoGoodDivisor,
    /// The program did not reach OpenCL through the hook.
    NotHooked,
    /// A kernel could not be counted, or checked for faults.
    NotInstrumented,
    /// A kernel could not be read or rewritten, or its rewrites failed.
    NotRewritten,
    /// The winner is not kept for `export` and lookups.
    NotServed,
    /// No tuning covers what was asked for.
    NotTuned,
    /// The device that the user put first is not there.
    PinAbsent,
    /// TSPLIB's rounding leaves most edges of a tour with no length.
    RoundedToZero,
    /// The kernel's output may depend on its work-groups.
    SeesWorkGroup,
    /// The search ended before it was complete.
    StoppedEarly,
    /// The store could not be used as usual.
    Store,
    /// Two things that are compared are not alike.
    Unlike,
    /// A parameter has no effect.
    UnusedParameter,
    /// The check of the output proves little.
    WeakCheck,
    /// Part of an output was not written.
    PartlyWritten,
}

impl NoteKind {
    /// A note of this kind.
    pub fn says(self, message: impl Into<String>) -> Note {
        Note { kind: self, message: message.into() }
    }
}
