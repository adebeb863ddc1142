//! What Python asks for, as JSON, and the library calls that answer it.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clpace::{
    Cancel, HeldArray, JobDraft, Method, Objective, Options, Over, Problem, Result, Strategy, Transport,
    TuneOptions,
};
use clpace_base::error::Place;
use clpace_results::Outcome;
use clpace_solvers::minimize::{Data, spread_bounds};
use serde::Deserialize;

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
    Bench {
        job: JobSpec,
        cold: bool,
    },
    Tune {
        job: JobSpec,
        budget: Option<NonZeroUsize>,
        strategy: Option<Strategy>,
        workers: Option<NonZeroUsize>,
    },
    Pick {
        job: Option<JobSpec>,
    },
    Scale {
        job: JobSpec,
        over: Vec<String>,
        baseline_device: Option<String>,
        tune: bool,
    },
    Minimize(Minimize),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JobSpec {
    File(PathBuf),
    /// `inputs` and `expected` name the buffers that have arrays, which come in that order.
    Inline {
        source: Option<String>,
        table: toml::Table,
        positional: bool,
        inputs: Vec<String>,
        expected: Vec<String>,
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
            Self::File(path) => JobDraft::open(path)?,
            Self::Inline { source, table, positional, inputs, expected } => {
                // Inline tables keep their keys' order.
                let text: String = table.iter().map(|(key, value)| format!("{key:?} = {value}\n")).collect();
                let draft = JobDraft::from_toml(&text)?.positional(*positional);
                let draft = source.iter().fold(draft, |draft, text| draft.with_source(text));
                let mut arrays = arrays.into_iter();
                let draft =
                    inputs.iter().zip(&mut arrays).fold(draft, |it, (name, array)| it.input(name, array));
                expected.iter().zip(arrays).fold(draft, |it, (name, array)| it.expect(name, array))
            }
        })
    }
}

impl Settings {
    pub fn options(&self, cancel: Cancel) -> Result<Options> {
        let duration = |seconds: Option<f64>| {
            let positive = |it: f64| Duration::try_from_secs_f64(it).ok().filter(|it| !it.is_zero());
            seconds
                .map(|it| {
                    positive(it).ok_or_else(|| {
                        Place::default().error(format!("{it} is no number of seconds above 0"))
                    })
                })
                .transpose()
        };
        let (usual, device) = (Options::default(), self.device.as_ref().filter(|it| !it.is_null()));
        Ok(Options {
            device: device.map(|it| it.as_str().map_or(it.to_string(), Into::into)).or(usual.device.clone()),
            seed: self.seed.unwrap_or(usual.seed),
            time: duration(self.time)?,
            timeout: duration(self.timeout)?,
            fresh: self.fresh,
            cancel,
            ..usual
        })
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
            Command::Devices {} | Command::Pick { job: None } => return Vec::new(),
            Command::Bench { job, .. }
            | Command::Tune { job, .. }
            | Command::Scale { job, .. }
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
            Command::Bench { job, cold } => Outcome::Bench(
                clpace::bench(
                    &job.draft(arrays)?.validate()?,
                    options,
                    &clpace::BenchOptions { cold_cache: cold },
                )?
                .into(),
            ),
            Command::Tune { job, budget, strategy, workers } => {
                let (job, tune) = (
                    job.draft(arrays)?.validate()?,
                    TuneOptions {
                        strategy,
                        budget: budget.map(Into::into),
                        workers: workers.map(Into::into),
                    },
                );
                Outcome::Tune(Box::new(match cluster {
                    Some((nodes, courier)) => clpace::tune_on_cluster(&job, options, &tune, nodes, courier)?,
                    None => clpace::tune(&job, options, &tune)?,
                }))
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
                    tune: tune.then(Default::default),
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
