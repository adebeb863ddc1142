//! What can go wrong, by what the caller can do about it.

use clpace_base::error::InputError;
use clpace_device::protocol::Failure;
use clpace_results::Outcome;
use clpace_results::device::DeviceInfo;

use crate::CheckError;

/// Why a call gave no result.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The job, a flag or a file is at fault. A kernel that does not build counts too.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The work was done, but a file could not be written. The result is here.
    #[error("{cause}")]
    Unsaved {
        /// Why the file could not be written.
        cause: InputError,
        /// What the call would have given.
        outcome: Box<Outcome>,
    },
    /// The kernel ran, but its output cannot be trusted.
    #[error(transparent)]
    Check(#[from] CheckError),
    /// No device is there, or fits, or can be used.
    #[error("{0}")]
    NoDevice(String),
    /// [`Options::cancel`](crate::Options::cancel) ended the work.
    #[error("interrupted before there was a result")]
    Interrupted,
}

/// What the library's calls give.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Gives `result`, or, where a file was left `unsaved`, the error that keeps it.
    pub(crate) fn unless_unsaved<T>(
        result: T,
        unsaved: Option<InputError>,
        outcome: impl FnOnce(T) -> Outcome,
    ) -> Result<T> {
        match unsaved {
            Some(cause) => Err(Self::Unsaved { cause, outcome: outcome(result).into() }),
            None => Ok(result),
        }
    }

    /// For a device that does not start.
    pub(crate) fn unusable(device: &DeviceInfo, failure: &Failure) -> Self {
        if failure.is_stop() {
            Self::Interrupted
        } else {
            Self::NoDevice(format!("cannot use {}: {failure}", device.name))
        }
    }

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
        if failure.is_stop() { Self::Interrupted } else { CheckError::Launch(failure).into() }
    }
}

pub fn out_of_memory(cause: std::io::Error) -> Error {
    clpace_base::error::Place::default()
        .error(format!("cannot hold the buffers in host memory: {cause}"))
        .into()
}
