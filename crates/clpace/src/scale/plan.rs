//! What a sweep runs at each point, and what it is compared with.

use std::cell::OnceCell;

use clpace_base::error::{InputError, Place};
use clpace_device::Device;
use clpace_job::{Job, JobDraft, Over};
use clpace_results::{Sweep, Swept};
use indexmap::IndexMap;

use super::ScaleOptions;
use crate::{Options, Result, devices};

/// A job on a device.
pub struct Run {
    pub job: Job,
    pub device: Device,
}

pub struct Plan<'a> {
    draft: &'a JobDraft,
    scale: &'a ScaleOptions,
    pub sweeps: Vec<Sweep>,
    pub device: Device,
    /// The baseline's device and its name in words; `None` where nothing can serve as one.
    baseline: Option<(Device, String)>,
    /// The caller named no baseline, so it has the first point's values in each sweep that is not a size.
    baseline_is_first: bool,
    /// The first point that works.
    first: OnceCell<Vec<String>>,
}

fn refuse(message: &str, fix: &str) -> crate::Error {
    Place::new("--over").error(message).fix(fix).into()
}

impl<'a> Plan<'a> {
    pub fn new(
        draft: &'a JobDraft,
        scale: &'a ScaleOptions,
        device: Device,
        all: &[Device],
        options: &Options,
    ) -> Result<Self> {
        let sweeps: Vec<Sweep> = scale
            .over
            .iter()
            .map(|over| Sweep { name: over.label(), kind: over.kind(draft), values: over.values.clone() })
            .collect();
        let parallel = sweeps.iter().any(|it| matches!(it.kind, Swept::Units | Swept::Devices));
        let named = scale.baseline_job.is_some() || scale.runs_baseline_elsewhere();
        if !(1..=2).contains(&sweeps.len()) || parallel && sweeps.len() > 1 {
            return Err(refuse(
                "a sweep changes one thing or two, and compute units or devices alone",
                "give one `--over`, or two for a heat map",
            ));
        } else if parallel && named {
            return Err(refuse(
                "parallel efficiency is measured against the first point",
                "drop the baseline",
            ));
        } else if scale.weak.is_some() && !parallel {
            return Err(refuse(
                "weak scaling grows the problem with the processors",
                "sweep `units` or `devices`, or drop `--weak`",
            ));
        } else if scale.tune.is_some()
            && sweeps.iter().any(|it| it.kind == Swept::Devices || it.name.starts_with("local"))
        {
            return Err(refuse(
                "tuning would undo a sweep of the local size, and does not cover several devices",
                "drop `--tune`",
            ));
        }
        let varies_method = sweeps.iter().any(|it| it.kind != Swept::Size);
        let on = |device: &Device| format!("the same job on {}", device.info.name);
        let other = all
            .iter()
            .filter(|it| it.info.index != device.info.index && !it.info.is_same_gpu(&device.info))
            .max_by_key(|it| (it.info.is_cpu(), it.info.compute_units, it.info.clock_mhz));
        let baseline = match (&scale.baseline_device, &scale.baseline_job) {
            (wanted, job) if scale.runs_baseline_elsewhere() => {
                let best_of = |among: &[Device]| {
                    devices::best_of(among, wanted.as_deref().or(options.device.as_deref()), options)
                };
                // Where the device is all that differs, `cpu` means another CPU if there is one.
                let is_other = |it: &&Device| {
                    it.info != device.info || job.is_some() || scale.baseline_backend.is_some()
                };
                let base = best_of(&Vec::from_iter(all.iter().filter(is_other).cloned()))
                    .or_else(|_| best_of(all))?;
                let other =
                    devices::through(&base, scale.baseline_backend.unwrap_or_default(), options.threads)?;
                let name = job
                    .as_ref()
                    .map_or_else(|| on(&other), |(_, name)| format!("{name} on {}", other.info.name));
                Some((other, name))
            }
            (_, Some((_, name))) => Some((device.clone(), name.clone())),
            _ if varies_method => Some((device.clone(), String::new())),
            _ if scale.tune.is_some() => Some((device.clone(), "the default configuration".into())),
            _ => device.opencl.as_deref().or(other).map(|other| (other.clone(), on(other))).or_else(|| {
                let unit = devices::partition(&device, &[1]).ok()?.pop()?;
                Some((
                    unit,
                    format!(
                        "the same job on one of the device's {} compute units",
                        device.info.compute_units
                    ),
                ))
            }),
        };
        Ok(Self {
            draft,
            scale,
            sweeps,
            device,
            baseline,
            baseline_is_first: !named && varies_method,
            first: OnceCell::new(),
        })
    }

    pub fn baseline_name(&self) -> Option<String> {
        let name = |(sweep, value): (&Sweep, &String)| match sweep.kind {
            Swept::Size => None,
            Swept::Option => Some(format!("{}={value}", sweep.name)),
            Swept::Units => Some(format!("{value} compute unit{}", if value == "1" { "" } else { "s" })),
            Swept::Devices => Some(format!("{value} device{}", if value == "1" { "" } else { "s" })),
        };
        match self.first.get() {
            Some(first) if self.baseline_is_first => {
                Some(self.sweeps.iter().zip(first).filter_map(name).collect::<Vec<_>>().join(" "))
            }
            _ => self.baseline.as_ref().map(|(_, name)| name.clone()),
        }
    }

    pub fn is_against_one_unit(&self) -> bool {
        let is_part = |it: &Device| it.info.name == self.device.info.name && it.info.compute_units == 1;
        self.device.info.compute_units > 1 && self.baseline.as_ref().is_some_and(|it| is_part(&it.0))
    }

    pub fn is_own_baseline(&self) -> bool {
        let is_here = self.baseline.as_ref().is_some_and(|(device, _)| device.info == self.device.info);
        is_here && self.scale.runs_baseline_elsewhere() && self.scale.baseline_job.is_none()
    }

    pub fn note_working(&self, values: &[String]) {
        self.first.get_or_init(|| values.to_vec());
    }

    /// Each point's values. Fails for a name that the job lacks, or does not use.
    pub fn points(&self) -> Result<Vec<Vec<String>>> {
        let points = Over::combinations(&self.scale.over)?;
        points.iter().try_for_each(|values| self.draft_at(self.draft, values, true).map(drop))?;
        // A point whose job is not valid becomes a gap.
        for values in &points {
            if let Ok(job) = self.draft_at(self.draft, values, true)?.validate() {
                self.check_names_are_used(&job, values)?;
                break;
            }
        }
        Ok(points)
    }

    fn check_names_are_used(&self, job: &Job, values: &[String]) -> Result<()> {
        Over::check_names_are_used(&self.scale.over, job)?;
        self.weak_sizes().try_for_each(|name| job.check_name_is_used(name, "--weak"))?;
        let baseline = self.scale.baseline_job.as_ref();
        let baseline =
            baseline.and_then(|(draft, _)| self.draft_at(draft, values, false).ok()?.validate().ok());
        job.check_set_sizes_are_used(baseline.as_ref())?;
        if let Some(baseline) = baseline {
            baseline.check_set_sizes_are_used(Some(job))?;
        }
        Ok(())
    }

    fn weak_sizes(&self) -> impl Iterator<Item = &str> {
        self.scale.weak.iter().flat_map(|names| names.split(',')).map(str::trim)
    }

    pub fn label(&self, values: &[String]) -> IndexMap<String, String> {
        self.sweeps.iter().map(|sweep| sweep.name.clone()).zip(values.iter().cloned()).collect()
    }

    /// The compute units or devices at a point, and at the first.
    pub fn processors(&self, values: &[String]) -> Result<Option<(u64, u64)>> {
        if !matches!(self.sweeps[0].kind, Swept::Units | Swept::Devices) {
            return Ok(None);
        }
        let count = |text: &str| {
            text.parse()
                .ok()
                .filter(|&count: &u64| count > 0)
                .ok_or_else(|| refuse(&format!("`{text}` is not a count"), "give whole numbers from 1"))
        };
        Ok(Some((count(&values[0])?, count(&self.first.get().map_or(values, Vec::as_slice)[0])?)))
    }

    fn draft_at(&self, draft: &JobDraft, values: &[String], with_options: bool) -> Result<JobDraft> {
        let mut draft = draft.clone();
        for ((over, sweep), value) in self.scale.over.iter().zip(&self.sweeps).zip(values) {
            if sweep.kind == Swept::Size || sweep.kind == Swept::Option && with_options {
                draft = over.apply(draft, value)?;
            }
        }
        let processors = self.processors(values)?;
        for (name, (count, first)) in self.weak_sizes().filter_map(|name| Some((name, processors?))) {
            let unknown = || -> InputError {
                Place::new("--weak")
                    .error(format!("the job has no size `{name}`"))
                    .fix("name one from `[sizes]`")
            };
            let size = *draft.validate()?.size_vector()?.get(name).ok_or_else(unknown)?;
            draft = draft.vary(name, &(size.saturating_mul(count) / first).to_string())?;
        }
        Ok(draft)
    }

    fn run(&self, draft: JobDraft, device: &Device, values: &[String]) -> Result<Run> {
        let device = match self.processors(values)? {
            Some((units, _)) if self.sweeps[0].kind == Swept::Units => {
                devices::partition(device, &[units])?.remove(0)
            }
            _ => device.clone(),
        };
        let job = draft.validate()?;
        job.check_runnable()?;
        Ok(Run { job, device })
    }

    pub fn measured_run(&self, values: &[String]) -> Result<Run> {
        self.run(self.draft_at(self.draft, values, true)?, &self.device, values)
    }

    /// It always has the point's sizes.
    pub fn baseline(&self, values: &[String]) -> Option<Result<Run>> {
        let (mut values, (device, _)) = (values.to_vec(), self.baseline.as_ref()?);
        if self.baseline_is_first
            && let Some(first) = self.first.get()
        {
            for (index, first) in first.iter().enumerate() {
                if self.sweeps[index].kind != Swept::Size {
                    values[index].clone_from(first);
                }
            }
        }
        let draft = match &self.scale.baseline_job {
            Some((own, _)) => self.draft_at(own, &values, false),
            None => self.draft_at(self.draft, &values, true),
        };
        Some(draft.and_then(|draft| self.run(draft, device, &values)))
    }

    /// A tuned job is compared with a tuned competitor, unless the gain from tuning is the question.
    pub fn tunes_baseline(&self) -> bool {
        self.baseline_is_first || self.scale.runs_baseline_elsewhere()
    }
}
