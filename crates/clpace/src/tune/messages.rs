//! What the machine that leads a cluster's search says to its workers, and what they reply. All are JSON.

use std::collections::BTreeMap;

use clpace_job::problem::Kernels;
use clpace_results::Trial;
use clpace_results::device::DeviceInfo;
use clpace_source::types::Layout;
use serde::{Deserialize, Serialize};

use crate::store::TuningKey;
use crate::trials::{Assignment, TuneOptions};

pub type Entries = Vec<(Assignment, Trial)>;

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The first request, with the options of the search. The reply is a [`Description`].
    Describe(TuneOptions),
    /// The reply is the [`Entries`] of those that were tried.
    Try(Vec<Assignment>),
    /// The reply is the result and the winner's values.
    Finals(Entries),
}

pub type Reply<T> = Result<T, RemoteError>;

/// A worker's error, by whose fault it is.
#[derive(Serialize, Deserialize)]
pub enum RemoteError {
    Input(String),
    Other(String),
}

/// What a machine with no such device needs, to search the space and to store the trials.
#[derive(Clone, Serialize, Deserialize)]
pub struct Description {
    pub key: TuningKey,
    pub kernels: Kernels,
    pub layouts: BTreeMap<String, Layout>,
    pub device: DeviceInfo,
    pub launch_ns: f64,
}

pub fn encode(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("every map in a message has text for its keys")
}
