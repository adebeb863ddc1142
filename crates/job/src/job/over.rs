//! A sweep, as `--over` gives it.

mod uses;

use super::Job;
use crate::description::Caller;
use crate::draft::JobDraft;
use clpace_base::error::{Place, Result, excerpt};
use clpace_results::Swept;
use clpace_space::expr::{Expr, Scope, Value};

/// The most jobs that one sweep may make.
pub const MOST_POINTS: usize = 1024;

/// `NAME=V1,V2`, or `NAME,NAME=...` for names that move together.
#[derive(Clone, Debug)]
pub struct Over {
    /// What is swept.
    pub names: Vec<String>,
    /// The value at each point.
    pub values: Vec<String>,
}

impl Over {
    /// Reads `NAME=V1,V2`, or `NAME=` and an expression that gives a list.
    pub fn parse(text: &str) -> Result<Self> {
        let place = Place::new(format!("--over {}", excerpt(text)));
        let (names, values) = text.split_once('=').ok_or_else(|| place.error("expected NAME=V1,V2,..."))?;
        let split = |text: &str| {
            text.split(',')
                .map(|item| item.trim().to_owned())
                .filter(|it| !it.is_empty() || names.trim() == "options")
                .collect::<Vec<_>>()
        };
        let values = if values.contains(['[', '(']) {
            match Expr::parse(values, &Scope::default(), &place)?.eval(&[])? {
                Value::List(items) => items.iter().map(Value::to_string).collect(),
                only => vec![only.to_string()],
            }
        } else {
            split(values)
        };
        let over = Self { names: split(names), values };
        if over.names.is_empty() || over.values.is_empty() {
            Err(place.error("expected NAME=V1,V2,..."))
        } else {
            Ok(over)
        }
    }

    /// The names, as an axis shows them.
    pub fn label(&self) -> String {
        self.names.join(",")
    }

    /// A name of the job's own wins over `units` and `devices`.
    pub fn kind(&self, draft: &JobDraft) -> Swept {
        let job = &draft.description;
        let is_size = |name: &String| job.sizes.contains_key(name) || job.args.contains_key(name);
        let is_param = |name: &String| job.params.contains_key(name) || draft.has_backend_param(name);
        match self.names[0].as_str() {
            _ if self.names.iter().any(is_size) => Swept::Size,
            _ if self.names.iter().any(is_param) => Swept::Option,
            "local" | "local_x" | "local_y" | "local_z" | "options" => Swept::Option,
            "units" | "compute_units" => Swept::Units,
            "devices" => Swept::Devices,
            _ => Swept::Size,
        }
    }

    /// The draft at one point.
    pub fn apply(&self, draft: JobDraft, value: &str) -> Result<JobDraft> {
        self.names.iter().try_fold(draft, |draft, name| draft.vary(name, value))
    }

    /// Every combination of the sweeps' values. The last sweep changes fastest.
    pub fn combinations(sweeps: &[Self]) -> Result<Vec<Vec<String>>> {
        if sweeps.iter().fold(1, |all: usize, it| all.saturating_mul(it.values.len())) > MOST_POINTS {
            return Err(Place::new("--over").error(format!("more points than the limit of {MOST_POINTS}")));
        }
        Ok(sweeps.iter().fold(vec![Vec::new()], |points, sweep| {
            let extend = |point: &Vec<String>| {
                sweep
                    .values
                    .iter()
                    .map(|value| [&point[..], std::slice::from_ref(value)].concat())
                    .collect::<Vec<_>>()
            };
            points.iter().flat_map(extend).collect()
        }))
    }

    /// Fails for a swept name that nothing in `job` uses. It is the job at one of the points.
    pub fn check_names_are_used(sweeps: &[Self], job: &Job) -> Result<()> {
        let option = if job.draft.caller == Caller::CommandLine { "--over" } else { "over" };
        sweeps.iter().flat_map(|it| &it.names).try_for_each(|name| job.check_name_is_used(name, option))
    }

    /// The job at each combination. Fails for a name that nothing uses.
    pub fn jobs(sweeps: &[Self], draft: &JobDraft) -> Result<Vec<Job>> {
        let job = |values: &Vec<String>| {
            sweeps
                .iter()
                .zip(values)
                .try_fold(draft.clone(), |draft, (sweep, value)| sweep.apply(draft, value))?
                .validate()
        };
        let jobs: Vec<Job> = Self::combinations(sweeps)?.iter().map(job).collect::<Result<_>>()?;
        if let Some(first) = jobs.first() {
            Self::check_names_are_used(sweeps, first)?;
            first.check_set_sizes_are_used(None)?;
        }
        Ok(jobs)
    }
}
