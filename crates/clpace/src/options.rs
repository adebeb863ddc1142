//! Settings that every command shares.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clpace_device::{Cancel, Limits};
use clpace_results::Note;
use clpace_results::device::{Backend, DeviceInfo};

/// For the launches that come before anything is known of the kernel's speed.
const FIRST_LAUNCH_LIMIT: Duration = Duration::from_secs(30);

/// What a long call is doing. It may be reported from any thread.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The device has been chosen.
    Using(&'a DeviceInfo),
    /// A new part of the work has begun.
    Stage(&'a str),
    /// A note that should not wait for the result, which has it too.
    Warning(&'a Note),
    /// A search has finished another trial.
    Progress {
        /// The trials so far.
        done: usize,
        /// The trials in all, where that is known.
        planned: Option<usize>,
        /// The fastest time so far.
        best_ns: Option<f64>,
    },
    /// Of `minimize` or `tsp`: how far the search has come.
    Solving {
        /// From 0 to 1, where the search has a limit.
        share: Option<f64>,
        /// The best value or length so far.
        best: Option<f64>,
    },
}

/// Hears each [`Event`] of a call.
pub type Observer = Arc<dyn Fn(Event) + Send + Sync>;

/// The settings that every command takes.
#[derive(Clone)]
pub struct Options {
    /// An index, `gpu`, `cpu` or part of a name. By default `CLPACE_DEVICE`. `None` takes the pinned
    /// device, or else the strongest.
    pub device: Option<String>,
    /// For `bench`, `tune`, `scale`, `compare` and the solvers. OpenCL still gives a job's signature and the right answer.
    pub backend: Backend,
    /// OpenMP's threads. `None` takes every core.
    pub threads: Option<u64>,
    /// For the data and the search.
    pub seed: u64,
    /// Bounds one launch. `None` derives a bound from the default configuration's time.
    pub timeout: Option<Duration>,
    /// Bounds one build.
    pub build_timeout: Duration,
    /// Bounds the work after the device has started.
    pub time: Option<Duration>,
    /// The store's folder. By default `CLPACE_HOME`, and without that the user's data folder.
    pub home: Option<PathBuf>,
    /// Ignores what is stored. New results are still stored.
    pub fresh: bool,
    /// A tuning that is cancelled gives the best so far.
    pub cancel: Cancel,
    /// Is told what a long call is doing.
    pub observer: Option<Observer>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            device: std::env::var("CLPACE_DEVICE").ok().filter(|device| !device.is_empty()),
            backend: Backend::OpenCl,
            threads: None,
            seed: 1,
            timeout: None,
            build_timeout: Duration::from_secs(60),
            time: None,
            home: std::env::var_os("CLPACE_HOME").filter(|home| !home.is_empty()).map(PathBuf::from),
            fresh: false,
            cancel: Cancel::default(),
            observer: None,
        }
    }
}

impl Options {
    pub(crate) fn report(&self, event: Event) {
        if let Some(observer) = &self.observer {
            observer(event);
        }
    }

    /// For each of `parts` that share the time.
    pub(crate) fn with_time_divided(&self, parts: usize) -> Self {
        Self { time: self.time.map(|time| time / parts.max(1) as u32), ..self.clone() }
    }

    pub(crate) fn limits(&self) -> Limits {
        let launch = self.timeout.unwrap_or(FIRST_LAUNCH_LIMIT);
        Limits { build: self.build_timeout, launch, cancel: self.cancel.clone() }
    }
}
