//! T4, the Open Autotuning Results Schema.

use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use super::recording::{Fields, Recorded};
use crate::draft::AXES;
use crate::job::step_prefix;
use clpace_results::stats::median;
use clpace_results::{Configuration, Status, Trial};

#[derive(Deserialize)]
pub(super) struct Read<'a> {
    #[serde(borrow)]
    pub configuration: Fields<'a>,
    invalidity: String,
    #[serde(default)]
    times: Times,
    #[serde(default)]
    measurements: Vec<Measurement>,
}

#[derive(Default, Deserialize)]
struct Times {
    #[serde(default)]
    runtimes: Vec<f64>,
}

#[derive(Deserialize)]
struct Measurement {
    #[serde(default)]
    name: String,
    #[serde(default)]
    value: Json,
}

impl Read<'_> {
    /// `None` for a configuration that is outside the space.
    pub fn recorded(&self) -> Option<Recorded> {
        let measured = self.measurements.iter().find(|it| it.name == "time").and_then(|it| it.value.as_f64());
        Some(match self.invalidity.as_str() {
            "correct" => Recorded::timed(1e6 * measured.unwrap_or_else(|| median(&self.times.runtimes))),
            "constraints" => return None,
            "compile" => Recorded::failed(Status::BuildFailed),
            "correctness" => Recorded::failed(Status::Wrong),
            "timeout" => Recorded::failed(Status::Timeout),
            _ => Recorded::failed(Status::LaunchFailed),
        })
    }
}

/// By its first letters, since published files spell it "miliseconds".
pub(super) fn unit_ns(unit: &str) -> Option<f64> {
    let units = [("nano", 1.0), ("micro", 1e3), ("mil", 1e6), ("sec", 1e9)];
    units.into_iter().find(|(start, _)| unit.to_lowercase().starts_with(start)).map(|(_, ns)| ns)
}

/// The parameters, and each local size, with 0 for the driver's choice.
pub(super) fn settings(configuration: &Configuration) -> Map<String, Json> {
    let mut settings: Map<_, _> =
        configuration.params.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
    let launches = configuration.launches();
    for (step, launch) in launches.iter().enumerate() {
        for (axis, name) in AXES.iter().enumerate().take(launch.global.len()) {
            let size = launch.local.as_ref().and_then(|local| local.get(axis)).unwrap_or(&0);
            settings
                .entry(format!("{}local_{name}", step_prefix(step, launches.len())))
                .or_insert(json!(size));
        }
    }
    settings
}

/// The trials as a T4 document.
pub fn write(trials: &[Trial]) -> Json {
    let ms = |ns: f64| ns / 1e6;
    let result = |trial: &Trial| {
        let invalidity = match trial.status {
            Status::Ok | Status::Slow => "correct",
            Status::Wrong => "correctness",
            Status::BuildFailed => "compile",
            Status::LaunchFailed | Status::Crashed => "runtime",
            Status::Timeout => "timeout",
        };
        let time = trial.time_ns().map(|ns| json!({ "name": "time", "value": ms(ns), "unit": "ms" }));
        json!({
            "configuration": settings(&trial.configuration),
            "times": {
                "compilation_time": ms(trial.build_ns),
                "runtimes": trial.samples_ns.iter().copied().map(ms).collect::<Vec<_>>(),
            },
            "invalidity": invalidity,
            "correctness": u8::from(time.is_some()),
            "measurements": Vec::from_iter(time),
            "objectives": ["time"],
        })
    };
    json!({
        "schema_version": "1.0.0",
        "metadata": { "timeunit": "milliseconds" },
        "results": trials.iter().map(result).collect::<Vec<_>>(),
    })
}
