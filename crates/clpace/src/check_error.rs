//! Why a kernel's output cannot be trusted. Every such message is worded here.

use clpace_base::error::Place;
use clpace_device::protocol::Failure;

/// Why the work ran, but gave nothing that can be trusted.
///
/// A `fault` is the checker's account of how an output differs from the right answer. An `answer_source`
/// is "the reference kernel" or "the default configuration". An example is a change to the job, in its author's words.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message shows what its fields are")]
pub enum CheckError {
    /// A launch failed or took too long.
    #[error("{}", launch_failure(.0))]
    Launch(Failure),
    /// A launch on the caller's own queue failed.
    #[error("the launch failed: {cause}")]
    OwnLaunch { cause: String },

    /// What gives the right answer failed.
    #[error("{answer_source} failed: {}{}", launch_failure(.failure), local_size_advice(.local_example.as_deref()))]
    AnswerFailed { answer_source: &'static str, failure: Failure, local_example: Option<String> },
    /// What gives the right answer ran once, and then failed.
    #[error("{answer_source} failed on a second run: {}", launch_failure(.failure))]
    AnswerFailedLater { answer_source: &'static str, failure: Failure },
    /// A launch failed in a job whose sizes and arguments are guesses.
    #[error("{cause}\n  {guesses}")]
    UnderGuesses { cause: Box<CheckError>, guesses: String },
    /// The right answer is not the same twice.
    #[error(
        "the output of {answer_source} changes between runs: {fault}\n  fix: look for a race or a buffer that is too \
         short; if only the order of sums or of elements varies, raise `rtol`, or set `check = \"sum\"` or `false` \
         on the buffer"
    )]
    AnswerVaries { answer_source: &'static str, fault: String },
    /// No buffer changed, so a kernel that does nothing would pass.
    #[error(
        "{answer_source} wrote nothing new, so there is no answer to check against; `{buffer}` {start}\n  fix: check \
         the scalar arguments, or give data that the kernel changes, as in {range_example}"
    )]
    AnswerEmpty { answer_source: &'static str, buffer: String, start: BufferStart, range_example: String },
    /// The right answer holds no finite number.
    #[error(
        "the right answer for `{buffer}` is all NaN or infinite, which a broken kernel could match\n  fix: give the \
         inputs a fill or a range that suits the kernel"
    )]
    AnswerNotFinite { buffer: String },

    /// The job has a race, an access out of bounds or a divergent barrier before anything is changed.
    #[error(
        "the kernel as it was given has this fault too: {fault}\n  fix: `clpace explain` shows its lines; if it does no \
         harm, add {example}"
    )]
    FaultyOriginal { fault: String, example: String },
    /// A wrong output, after which nothing could be timed.
    #[error("the output is wrong: {fault}")]
    WrongOutput { fault: String },
    /// One of two jobs that are compared is wrong.
    #[error("the output of {job} is wrong: {fault}")]
    WrongJob { job: Box<Place>, fault: String },
    /// A job and its baseline give different outputs on one device.
    #[error("the output is not the baseline's: {fault}")]
    UnlikeBaseline { fault: String },
    /// A run that was needed for a comparison failed, as its result words it.
    #[error("{failure}")]
    FailedRun { failure: String },
    /// A time of zero cannot be compared.
    #[error("the kernel took no time")]
    NoTime,

    /// A search found no right configuration.
    #[error("no configuration worked{}", .device.as_ref().map_or(String::new(), |name| format!(" on {name}")))]
    NoWinner { device: Option<String> },
    /// A search on one of several devices found no right configuration.
    #[error("no configuration is right there: {fault}")]
    NoWinnerThere { fault: String },
    /// There is nothing right to export.
    #[error(
        "no stored winner fits this job and device, so run `clpace tune` first; the default is wrong: {fault}"
    )]
    WrongDefault { fault: String },
    /// A cluster's worker reported an error.
    #[error("on node {node}, {message}")]
    OnNode { node: usize, message: String },

    /// A job that was to be split is wrong on one device.
    #[error("the output is wrong, even without splitting: {fault}")]
    WrongBeforeSplit { fault: String },
    /// The parts of a split job do not add up to the whole.
    #[error(
        "the merged output is not that of one device: {fault}\n  fix: check each buffer's `split` and `halo`, and \
         `split_axis`; a work-item may write only within its own slice"
    )]
    WrongMerge { fault: String },
    /// A sweep over the number of devices lost one.
    #[error("a device dropped out: {failure}")]
    DeviceDroppedOut { failure: String },
    /// Each device's name, and how it failed.
    #[error("no device could finish the work{}", lines(.0))]
    AllDevicesFailed(Vec<(String, Failure)>),

    /// A launch of another program cannot be captured or boosted. `reason` follows "it".
    #[error("it {reason}")]
    LeftAlone { reason: String },

    /// A solver's kernel failed.
    #[error("{problem}: the search failed on the device: {failure}")]
    SolverFailed { problem: Box<Place>, failure: Failure },
    /// A solver had no answer when its time was up.
    #[error("the first launch did not end in time\n  fix: allow more `time` (`--time` on the command line)")]
    SolverTooSlow,
    /// An objective gave no finite value.
    #[error(
        "{problem}: all {tried} points that were tried gave NaN or infinity\n  fix: check the function and its bounds"
    )]
    NoFiniteValue { problem: Box<Place>, tried: u64 },
    /// A tour does not visit each city once.
    #[error("{device} gave a tour that misses a city")]
    BrokenTour { device: String },
    /// A solver's value is not the one that the host computes.
    #[error("it gave {reported} for a point whose value is {actual}")]
    WrongValue { reported: f64, actual: f64 },
    /// A solver fell short on a problem whose answer is known.
    #[error("it reached only {found}, where {expected} is expected")]
    PoorSolution { found: f64, expected: f64 },

    /// A fault in clpace itself, which a binding caught.
    #[error("clpace failed; see stderr")]
    Panicked,
}

/// What a buffer holds before a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BufferStart {
    /// It is only an output.
    #[error("has no fill")]
    NoFill,
    /// The job gives no fill, so clpace chose one.
    #[error("holds random numbers, with floats from 0 to 1")]
    GuessedFill,
    /// The job's own fill.
    #[error("holds its fill")]
    GivenFill,
}

impl CheckError {
    /// Whether a launch ran past its time limit.
    pub fn is_timeout(&self) -> bool {
        match self {
            Self::Launch(failure)
            | Self::AnswerFailed { failure, .. }
            | Self::AnswerFailedLater { failure, .. } => {
                matches!(failure, Failure::Timeout(_))
            }
            Self::UnderGuesses { cause, .. } => cause.is_timeout(),
            _ => false,
        }
    }
}

fn launch_failure(failure: &Failure) -> String {
    match failure {
        // A launch does not know who asked for it.
        Failure::Timeout(_) => format!(
            "a launch was {failure}\n  fix: allow a longer `timeout` (`--timeout` on the command line)"
        ),
        _ => failure.to_string(),
    }
}

fn local_size_advice(example: Option<&str>) -> String {
    match example {
        Some(example) => format!("; if it needs a certain local size, give that with {example}"),
        None => String::new(),
    }
}

fn lines(failures: &[(String, Failure)]) -> String {
    failures.iter().map(|(device, failure)| format!("\n  {device}: {failure}")).collect()
}
