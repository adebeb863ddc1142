//! What Python asks for, as JSON, and the library calls that answer it.

use std::path::PathBuf;
use std::time::Duration;

use clpace::{
    Cancel, HeldArray, JobDraft, Method, Objective, Options, Over, Problem, Result, Transport, TuneOptions,
};
use clpace_base::error::Place;
use clpace_job::description::{Caller, Form, JobDescription, Setting};
use clpace_results::Outcome;
use clpace_solvers::minimize::{Data, spread_bounds};
use indexmap::IndexMap;
use serde::Deserialize;

use crate::callbacks;
use crate::{comparing, touring, tracing};

#[derive(Deserialize)]
pub struct Request {
    pub settings: Settings,

    command: Command,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    device: Option<serde_json::Value>,
    seed: Option<u64>,
    time: Option<f64>,
    timeout: Option<f64>,
    fresh: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Command {
    Devices {},
    Bench { job: JobSpec, cold: bool },
    Explain { job: JobSpec, search: clpace::ExplainOptions },
    Tune { job: JobSpec, search: TuneOptions },
    Optimize { job: JobSpec, search: clpace::OptimizeOptions },
    Pick { job: Option<JobSpec> },
    Scale { job: JobSpec, over: Vec<String>, baseline_device: Option<String>, tune: bool },
    Minimize(Minimize),
    Compare(comparing::Compare),
    Against(comparing::Against),
    Export(comparing::Export),
    Probe {},
    Split { job: JobSpec, devices: Vec<String>, partition: Vec<u64> },
    Tsp(touring::Tsp),
    Trace(tracing::Trace),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JobSpec {
    File(PathBuf),
    /// `inputs` and `expected` name the buffers that have arrays, which come in that order.
    Inline {
        source: Option<String>,
        table: Box<IndexMap<String, Setting>>,
        positional: bool,
        inputs: Vec<String>,
        expected: Vec<String>,
        /// The numbers by which Python knows the caller's functions: those that check buffers, and the one that makes the source.
        checks: Box<IndexMap<String, u64>>,
        writer: Option<u64>,
    },
}

#[derive(Deserialize)]
struct Minimize {
    source: String,
    bounds: Vec<(f64, f64)>,
    dim: Option<usize>,
    constraints: Vec<String>,
    data: Vec<String>,
    start: Option<Vec<f64>>,
    fp64: bool,
    method: Method,
    population: Option<u64>,
    polish: bool,
    evaluations: Option<f64>,
    target: Option<f64>,
}

impl JobSpec {
    pub fn draft(&self, arrays: Vec<HeldArray>) -> Result<JobDraft> {
        Ok(match self {
            Self::File(path) => JobDraft::open(path)?.called_from(Caller::Python),
            Self::Inline { source, table, positional, inputs, expected, checks, writer } => {
                let mut draft =
                    JobDraft::new(describe(table)?, "").called_from(Caller::Python).positional(*positional);
                if let Some(text) = source {
                    draft = draft.with_source(text);
                }
                if let &Some(function) = writer {
                    draft = draft.source_from(move |params| callbacks::source(function, params));
                }
                for (name, &function) in checks.iter() {
                    draft = draft.check_bytes_with(name, move |layout, found, expected| {
                        callbacks::check(function, layout, found, expected)
                    });
                }
                let mut arrays = arrays.into_iter();
                for (name, array) in inputs.iter().zip(&mut arrays) {
                    draft = draft.input(name, array);
                }
                for (name, array) in expected.iter().zip(arrays) {
                    draft = draft.expect(name, array);
                }
                draft
            }
        })
    }
}

/// `fields` are those of a `clpace.Job`, and each is the place of its settings.
fn describe(fields: &IndexMap<String, Setting>) -> Result<JobDescription> {
    let mut keys = IndexMap::new();
    for (field, setting) in fields {
        let (key, place) = match field.as_str() {
            "global_size" => ("global", Place::new(field)),
            "local_size" => ("local", Place::new(field)),
            // A message about an argument names the argument itself.
            "args" => ("args", Place::default()),
            key => (key, Place::new(field)),
        };
        let mut setting = setting.clone();
        setting.move_to(&place);
        keys.insert(key.to_owned(), setting);
    }
    Ok(JobDescription::from_setting(&Setting { place: Place::new("Job"), form: Form::Table(keys) })?)
}

impl Settings {
    pub fn options(&self, cancel: Cancel) -> Result<Options> {
        let usual = Options::default();
        let device = match &self.device {
            None => usual.device.clone(),
            Some(serde_json::Value::String(name)) => Some(name.clone()),
            Some(index) => Some(index.to_string()),
        };
        Ok(Options {
            device,
            seed: self.seed.unwrap_or(usual.seed),
            time: duration("time", self.time)?,
            timeout: duration("timeout", self.timeout)?,
            fresh: self.fresh,
            cancel,
            ..usual
        })
    }
}

fn duration(keyword: &str, seconds: Option<f64>) -> Result<Option<Duration>> {
    let Some(seconds) = seconds else { return Ok(None) };
    match Duration::try_from_secs_f64(seconds) {
        Ok(duration) if !duration.is_zero() => Ok(Some(duration)),
        _ => Err(Place::new(keyword).error(format!("{seconds} is no number of seconds above 0")).into()),
    }
}

impl Minimize {
    fn objective(&self) -> Result<Objective> {
        if self.source.contains('(') {
            Ok(Objective::from_source(&self.source))
        } else {
            Ok(Objective::open(&self.source)?)
        }
    }
}

impl Request {
    /// The files that the call reads or saves. `run` reports a job's faults.
    pub fn paths(&self) -> Vec<PathBuf> {
        let paths = match &self.command {
            Command::Devices {} | Command::Probe {} | Command::Pick { job: None } => return Vec::new(),
            Command::Compare(it) => return it.paths(),
            Command::Against(it) => return it.paths(),
            Command::Export(it) => return it.paths(),
            Command::Tsp(it) => return it.paths(),
            Command::Trace(it) => return it.paths(),
            Command::Bench { job: JobSpec::File(folder), .. } if folder.is_dir() => {
                comparing::suite(folder).map(|suite| suite.paths())
            }
            Command::Bench { job, .. }
            | Command::Explain { job, .. }
            | Command::Tune { job, .. }
            | Command::Optimize { job, .. }
            | Command::Scale { job, .. }
            | Command::Split { job, .. }
            | Command::Pick { job: Some(job) } => {
                job.draft(Vec::new()).map(|draft| draft.files().into_paths())
            }
            Command::Minimize(it) => it.objective().map(|it| Problem::new(it, Vec::new()).input_paths()),
        };
        paths.unwrap_or_default()
    }

    /// `cluster` has the number of nodes and the way to them.
    pub fn run(
        self,
        arrays: Vec<HeldArray>,
        options: &Options,
        cluster: Option<(usize, Transport)>,
    ) -> Result<Outcome> {
        Ok(match self.command {
            Command::Devices {} => Outcome::Devices(clpace::devices(options)?),
            Command::Probe {} => Outcome::Probe(clpace::probe(options)?),
            Command::Compare(it) => it.run(arrays, options)?,
            Command::Against(it) => it.run(options)?,
            Command::Export(it) => it.run(arrays, options)?,
            Command::Tsp(it) => it.run(options)?,
            Command::Trace(it) => it.run(options)?,
            Command::Split { job, devices, partition } => {
                let team = clpace::SplitOptions { devices, partition };
                Outcome::Split(clpace::split(&job.draft(arrays)?.validate()?, options, &team)?.into())
            }
            Command::Bench { job: JobSpec::File(folder), cold } if folder.is_dir() => {
                let bench = clpace::BenchOptions { cold_cache: cold };
                Outcome::BenchSuite(clpace::bench_suite(&comparing::suite(&folder)?, options, &bench)?.into())
            }
            Command::Bench { job, cold } => Outcome::Bench(
                clpace::bench(
                    &job.draft(arrays)?.validate()?,
                    options,
                    &clpace::BenchOptions { cold_cache: cold },
                )?
                .into(),
            ),
            Command::Explain { job, search } => {
                Outcome::Explain(clpace::explain(&job.draft(arrays)?.validate()?, options, &search)?.into())
            }
            Command::Tune { job, search } => {
                let job = job.draft(arrays)?.validate()?;
                Outcome::Tune(Box::new(match cluster {
                    Some((nodes, courier)) => {
                        clpace::tune_on_cluster(&job, options, &search, nodes, courier)?
                    }
                    None => clpace::tune(&job, options, &search)?,
                }))
            }
            Command::Optimize { job, search } => {
                Outcome::Optimize(clpace::optimize(&job.draft(arrays)?.validate()?, options, &search)?.into())
            }
            Command::Pick { job: None } => Outcome::Pick(clpace::pick(options, &Default::default())?),
            Command::Pick { job: Some(job) } => Outcome::Pick(clpace::pick_for(
                &[job.draft(arrays)?.validate()?],
                options,
                &Default::default(),
            )?),
            Command::Scale { job, over, baseline_device, tune } => {
                let over = over.iter().map(|text| Ok(Over::parse(text)?)).collect::<Result<_>>()?;
                let settings = clpace::ScaleOptions {
                    over,
                    baseline_device,
                    tune: if tune { Some(TuneOptions::default()) } else { None },
                    ..Default::default()
                };
                Outcome::Scale(clpace::scale(&job.draft(arrays)?, options, &settings)?.into())
            }
            Command::Minimize(it) => {
                let objective = it.objective()?;
                let data =
                    it.data.into_iter().zip(arrays).map(|(name, array)| Data::Held(name, array)).collect();
                let problem = Problem::new(objective, spread_bounds(&it.bounds, it.dim)?);
                let problem =
                    Problem { constraints: it.constraints, data, start: it.start, fp64: it.fp64, ..problem };
                let solve = clpace::SolveOptions {
                    work: it.evaluations.map(|it| it as u64),
                    target: it.target,
                    ..Default::default()
                };
                let settings = clpace::MinimizeOptions {
                    method: it.method,
                    population: it.population,
                    skip_polish: !it.polish,
                    solve,
                };
                Outcome::Minimize(clpace::minimize(&problem, options, &settings)?.into())
            }
        })
    }
}
