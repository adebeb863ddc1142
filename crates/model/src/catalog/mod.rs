//! A job's tuned configurations, and choosing among them for a device and a size.

mod validity;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::error::{Place, Result};
use crate::expr::{Expr, Value};
use crate::job::{Job, Local};
use crate::result::{Configuration, LaunchSize};
pub use validity::{Failure, depends_on_size};

/// The winner of one tuning.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tuned {
    /// Identifies the source and the kernels, so that an edited job matches none of its old winners.
    pub program: String,
    pub device: String,
    pub driver: String,
    pub sizes: IndexMap<String, u64>,
    #[serde(flatten)]
    pub configuration: Configuration,
    pub build_options: String,
    pub median_ns: f64,
    /// Along each dimension of each step, its work-items for each of the default configuration's.
    pub coverage: Vec<f64>,
    /// The build options, the local size or the constraints may hold for these sizes alone.
    pub size_is_built_in: bool,
    #[serde(default)]
    pub failed_at_other_sizes: bool,
    #[serde(default)]
    pub interrupted: bool,
    /// The tolerances that it passed, as [`Job::tolerances`] gives them.
    #[serde(default)]
    pub tolerances: Option<IndexMap<String, String>>,
}

impl Tuned {
    /// For its own sizes.
    pub fn origin(&self) -> Origin {
        if self.interrupted { Origin::Unfinished } else { Origin::Tuned }
    }

    /// A job that is only looked up need not name its buffers.
    pub fn passed_checks_of(&self, job: &Job) -> bool {
        self.tolerances.as_ref().is_none_or(|passed| {
            job.tolerances().iter().all(|(name, asked)| passed.get(name).map_or("", String::as_str) == asked)
        })
    }
}

/// What to launch with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    pub origin: Origin,
    /// With the global size for the job that was asked about.
    #[serde(flatten)]
    pub configuration: Configuration,
    pub build_options: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Tuned,
    /// The best so far of a tuning that was interrupted. Another resumes it.
    Unfinished,
    /// Tuned on this device for the nearest size whose winner fits this one. It has not run at this size.
    NearestSize,
    Default,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    pub tuned: Vec<Tuned>,
}

impl Catalog {
    /// From what `clpace export --format json` wrote.
    pub fn from_json(text: &str) -> Result<Self> {
        serde_json::from_str(text)
            .map_err(|cause| Place::default().error(format!("not an export of clpace: {cause}")))
    }

    /// The best configuration for the job's sizes on the device of this name. Among equally near winners
    /// the first counts.
    pub fn choose(&self, job: &Job, device: &str) -> Result<Choice> {
        let (program, sizes, default) = (job.program_id(), job.size_vector()?, job.default_values()?);
        let fitting =
            self.tuned.iter().filter(|it| it.program == program && it.device == device).filter_map(|tuned| {
                let (distance, values) =
                    (distance(&sizes, &tuned.sizes), values_of(job, &tuned.configuration)?);
                let is_default = values[..job.params.len()] == default[..job.params.len()];
                let carries_over =
                    !tuned.failed_at_other_sizes && (is_default || validity::tiles_fit(job, &sizes, tuned));
                if !tuned.passed_checks_of(job) || distance > 0.0 && !carries_over {
                    return None;
                }
                let locals = tuned.configuration.locals().into_iter();
                // With `n // TILE` work-items, a size that TILE does not divide would be left partly undone.
                let covers = coverage(job, &values)
                    .ok()?
                    .iter()
                    .zip(&tuned.coverage)
                    .all(|(now, then)| *now >= then * (1.0 - 1e-12));
                let origin = if distance == 0.0 { tuned.origin() } else { Origin::NearestSize };
                Some((distance, choice(job, &values, locals, origin).ok().filter(|_| covers)?))
            });
        match fitting.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, nearest)) => Ok(nearest),
            None => {
                let default_local = |step: &crate::job::Step| match &step.local {
                    Local::Open { default: Some(sizes), .. } => counts(sizes, &default).ok(),
                    _ => None,
                };
                choice(job, &default, job.steps.iter().map(default_local), Origin::Default)
            }
        }
    }
}

/// How many doublings apart two problems are.
pub fn distance(a: &IndexMap<String, u64>, b: &IndexMap<String, u64>) -> f64 {
    let doublings = |size: Option<&u64>| size.map_or(0.0, |&size| (size as f64 + 0.5).log2());
    a.keys().chain(b.keys()).map(|name| (doublings(a.get(name)) - doublings(b.get(name))).abs()).sum::<f64>()
        / 2.0
}

pub fn coverage(job: &Job, values: &[Value]) -> Result<Vec<f64>> {
    let default = job.default_values()?;
    let ratio = |size: &Expr| Ok(size.count(values)? as f64 / size.count(&default)? as f64);
    job.steps.iter().flat_map(|step| &step.global).map(ratio).collect()
}

/// The job's slots for a configuration, if the job allows it.
pub fn values_of(job: &Job, configuration: &Configuration) -> Option<Vec<Value>> {
    let allowed = |param: &crate::space::Dimension| {
        configuration.params.get(&param.name).filter(|it| param.values.contains(it)).cloned()
    };
    let mut values: Vec<Value> = job.params.iter().map(allowed).collect::<Option<_>>()?;
    for (step, launch) in job
        .steps
        .iter()
        .zip(configuration.launches())
        .filter(|(it, _)| matches!(it.local, Local::Open { .. }))
    {
        values.extend(
            (0..step.global.len()).map(|axis| {
                Value::from(launch.local.as_ref().and_then(|it| it.get(axis)).map_or(0, |it| *it))
            }),
        );
    }
    job.constraints.iter().all(|constraint| constraint.is_true(&values) == Ok(true)).then_some(values)
}

fn counts(sizes: &[Expr], values: &[Value]) -> Result<Vec<u64>> {
    sizes.iter().map(|size| size.count(values)).collect()
}

/// `open_locals` has an item for each step, which counts where the job leaves the local size open.
fn choice(
    job: &Job,
    values: &[Value],
    open_locals: impl Iterator<Item = Option<Vec<u64>>>,
    origin: Origin,
) -> Result<Choice> {
    let mut launches = Vec::new();
    for (step, open) in job.steps.iter().zip(open_locals) {
        let mut global = counts(&step.global, values)?;
        let local = if let Local::Given(sizes) = &step.local { Some(counts(sizes, values)?) } else { open };
        local.iter().try_for_each(|local| step.round_up(&mut global, local))?;
        launches.push(LaunchSize { global, local });
    }
    let build_options = job.macros(values)?.build_options(&job.source);
    Ok(Choice { origin, configuration: Configuration::new(&job.params, values, launches), build_options })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::JobDraft;

    fn job(n: u64, source: &str) -> Job {
        let toml = format!("global = \"n // T\"\nsizes = {{ n = {n} }}\nparams = {{ T = [1, 2, 8] }}");
        JobDraft::from_toml(&toml).unwrap().with_source(source).validate().unwrap()
    }

    fn tuned(n: u64, tile: u64, local: u64) -> Tuned {
        let (job, values) = (job(n, "T"), [tile.into()]);
        let Choice { configuration, build_options, .. } =
            choice(&job, &values, [Some(vec![local])].into_iter(), Origin::Tuned).unwrap();
        let (program, sizes, coverage) =
            (job.program_id(), job.size_vector().unwrap(), coverage(&job, &values).unwrap());
        Tuned {
            program,
            device: "card".into(),
            driver: String::new(),
            sizes,
            configuration,
            build_options,
            median_ns: 1.0,
            coverage,
            size_is_built_in: false,
            failed_at_other_sizes: false,
            interrupted: false,
            tolerances: None,
        }
    }

    #[test]
    fn the_choice_falls_back_to_the_nearest_size_that_fits_and_then_the_default() {
        let written =
            serde_json::to_string(&Catalog { tuned: vec![tuned(64, 2, 1), tuned(4096, 8, 16)] }).unwrap();
        let choose = |n, source, device| {
            let choice = Catalog::from_json(&written).unwrap().choose(&job(n, source), device).unwrap();
            (choice.origin, choice.build_options, choice.configuration.launch.global[0])
        };
        assert_eq!(choose(4096, "T", "card"), (Origin::Tuned, "-DT=8".into(), 512));
        assert_eq!(choose(2048, "T", "card"), (Origin::NearestSize, "-DT=8".into(), 256));
        assert_eq!(
            choose(4104, "T", "card"),
            (Origin::NearestSize, "-DT=2".into(), 2052),
            "16 does not divide 513"
        );
        assert_eq!(
            choose(4097, "T", "card"),
            (Origin::Default, "-DT=1".into(), 4097),
            "the last item would be skipped"
        );
        assert_eq!(choose(4096, "T", "other").0, Origin::Default);
        assert_eq!(choose(4096, "T edited", "card").0, Origin::Default);
    }

    #[test]
    fn a_winner_is_for_its_own_size_where_more_than_the_global_size_follows_that() {
        for (setting, depends) in [
            ("local = 4", false),
            ("local = 4\nconstraints = ['n % T == 0', 'T <= n']", false),
            ("local = 'n // T // 8'", true),
            ("local = 4\nconstraints = ['n * T <= 4096']", true),
        ] {
            let toml =
                format!("{setting}\nglobal = 'n // T'\nsizes = {{ n = 64 }}\nparams = {{ T = [1, 2] }}");
            let job = JobDraft::from_toml(&toml).unwrap().with_source("T").validate().unwrap();
            assert_eq!(depends_on_size(&job, &tuned(64, 2, 4).configuration), depends, "{setting}");
        }
    }

    #[test]
    fn a_size_that_only_the_kernel_sees_must_be_a_multiple_of_the_tuned_one() {
        let job = |k: u64| {
            let toml = format!("global = 64\nsizes.k = {k}\nparams.T = [1, 8]");
            JobDraft::from_toml(&toml).unwrap().with_source("T").validate().unwrap()
        };
        let winner =
            Tuned { sizes: job(1024).size_vector().unwrap(), coverage: vec![1.0], ..tuned(64, 8, 4) };
        let catalog = Catalog { tuned: vec![Tuned { interrupted: true, ..winner }] };
        let origins = [1024, 2048, 1000].map(|k| catalog.choose(&job(k), "card").unwrap().origin);
        assert_eq!(origins, [Origin::Unfinished, Origin::NearestSize, Origin::Default]);
    }
}
