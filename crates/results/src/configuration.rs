//! Parameters and launch sizes.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::Value;

/// A setting of the parameters, with the launch that it gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    /// Each parameter's value.
    pub params: IndexMap<String, Value>,
    /// Of the first step.
    #[serde(flatten)]
    pub launch: LaunchSize,
    /// For a job of several steps, each one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<LaunchSize>,
}

impl Configuration {
    /// From the launch of each step.
    pub fn new(params: IndexMap<String, Value>, mut steps: Vec<LaunchSize>) -> Self {
        let launch = if steps.len() == 1 { steps.pop() } else { steps.first().cloned() };
        Self { params, launch: launch.unwrap_or_default(), steps }
    }

    /// The local size of each step.
    pub fn locals(&self) -> Vec<Option<Vec<u64>>> {
        self.launches().iter().map(|launch| launch.local.clone()).collect()
    }

    /// The launch of each step, also for a job of one step.
    pub fn launches(&self) -> &[LaunchSize] {
        if self.steps.is_empty() { std::slice::from_ref(&self.launch) } else { &self.steps }
    }
}

impl std::fmt::Display for Configuration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut parts: Vec<String> =
            self.params.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let launches = self.launches().iter().filter(|launch| !launch.global.is_empty());
        let locals: Vec<String> =
            launches.map(|launch| crate::units::local_size(launch.local.as_deref())).collect();
        if !locals.is_empty() {
            parts.push(format!("local {}", locals.join(" then ")));
        }
        f.write_str(&parts.join(" "))
    }
}

/// The global and local size of one launch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaunchSize {
    /// `None` leaves the choice to the driver.
    pub local: Option<Vec<u64>>,
    /// After any padding. Empty where it is not known.
    #[serde(default)]
    pub global: Vec<u64>,
}
