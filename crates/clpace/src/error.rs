//! What can go wrong, by what the caller can do about it.

use clpace_base::error::InputError;
use clpace_device::protocol::Failure;
use clpace_results::Outcome;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The job, a flag or a file is at fault. A kernel that does not build counts too.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The work was done, but a file could not be written. The result is here.
    #[error("{cause}")]
    Unsaved { cause: InputError, outcome: Box<Outcome> },
    /// The kernel ran, but its output cannot be trusted.
    #[error("{0}")]
    Check(String),
    #[error("{0}")]
    NoDevice(String),
    #[error("interrupted before there was a result")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// For a failure to write a file once the work is done, so that the caller still gets `outcome`.
    #[must_use]
    pub fn keeping(self, outcome: Outcome) -> Self {
        match self {
            Self::Input(cause) | Self::Unsaved { cause, .. } => {
                Self::Unsaved { cause, outcome: outcome.into() }
            }
            other => other,
        }
    }
}

/// For a failure that the caller has no better words for.
impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Cancelled => Self::Interrupted,
            Failure::Timeout(_) => {
                Self::Check(format!("a launch was {failure}\n  fix: allow longer with `--timeout`"))
            }
            failure => Self::Check(failure.to_string()),
        }
    }
}

pub fn out_of_memory(cause: std::io::Error) -> Error {
    clpace_base::error::Place::default()
        .error(format!("cannot hold the buffers in host memory: {cause}"))
        .into()
}
