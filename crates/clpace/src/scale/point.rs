//! Measuring one point of a sweep beside its baseline.

use std::time::Duration;

use crate::timer::Clock;
use crate::timer::race::{Record, TIE};
use clpace_device::protocol::TimeMode;
use clpace_results::Digest;
use clpace_results::roofline::Roofline;
use clpace_results::stats::{Interval, Timing};
use clpace_results::units;
use clpace_results::{Note, NoteKind, Probe, ScalePoint};
use clpace_space::expr::Value;

use super::plan::{Plan, Run};
use super::{Findings, ScaleOptions};
use crate::device_job::{DeviceJob, PairedTiming, Side, WorkerPool};
use crate::{CheckError, Options, Result, TuneOptions, ceilings};

/// One side's workers, and the job that they hold. The next point often needs the same.
#[derive(Default)]
struct PointJob {
    pool: Option<WorkerPool>,
    held: Option<(Option<Digest>, DeviceJob, Vec<Value>)>,
}

impl PointJob {
    fn take(&mut self, run: &Run, options: &Options, tune: Option<&TuneOptions>) -> Result<Side<'_>> {
        if self.pool.as_ref().is_some_and(|pool| pool.device.info != run.device.info) {
            *self = Self::default();
        }
        let pool = self.pool.get_or_insert_with(|| match tune {
            Some(tune) => WorkerPool::for_search(&run.device, &run.job, options, tune),
            None => WorkerPool::single(&run.device, &run.job.folder, options),
        });
        let digest = run.job.search_key(serde_json::Value::Null)?;
        // Another job goes first, so that its workers serve this one.
        self.held.take_if(|(held, ..)| digest.is_none() || *held != digest);
        let held = match self.held.take() {
            Some(held) => held,
            None => {
                let mut job = DeviceJob::new(pool, &run.job, options)?;
                job.restart_clock();
                let values = match tune {
                    Some(tune) => job.search(tune)?.best.ok_or(CheckError::NoWinner { device: None })?,
                    None => job.default_values(),
                };
                (digest, job, values)
            }
        };
        let (_, job, values) = self.held.insert(held);
        Ok(Side { job, values })
    }
}

pub struct Meter<'a> {
    plan: &'a Plan<'a>,
    options: Options,
    scale: &'a ScaleOptions,
    time: Duration,
    jobs: [PointJob; 2],
    probe: Option<Option<Probe>>,
}

impl<'a> Meter<'a> {
    pub fn new(plan: &'a Plan, options: &Options, scale: &'a ScaleOptions, time: Duration) -> Self {
        let options = Options { time: options.time.map(|_| time / 2), ..options.clone() };
        let time = if scale.tune.is_some() { time.min(super::POINT_TIME) } else { time };
        Self { plan, options, scale, time, jobs: Default::default(), probe: None }
    }

    pub(super) fn measure(&mut self, values: &[String], findings: &mut Findings) -> Result<ScalePoint> {
        let Self { plan, options, scale, time, jobs: [own, other], probe } = self;
        let Side { job, values: own_values } =
            own.take(&plan.measured_run(values)?, options, scale.tune.as_ref())?;
        plan.note_working(values);
        let processors = plan.processors(values)?;
        findings.job.get_or_insert_with(|| job.prepared().summary());
        let mut notes = job.prepared().notes();
        if !findings.notes.is_empty() {
            notes.retain(|note| note.kind != NoteKind::GuessedLength);
        }
        findings.notes.append(&mut notes);
        let tune = if plan.tunes_baseline() { scale.tune.as_ref() } else { None };
        let baseline = plan.baseline(values).map(|run| other.take(&run?, options, tune));

        let side = Side { job, values: own_values };
        let mut point = match baseline {
            Some(Ok(baseline)) => against(side, baseline, *time, &mut findings.notes)?,
            Some(Err(error)) => {
                let at = units::sizes(&plan.label(values));
                findings
                    .notes
                    .push(NoteKind::NoBaseline.says(format!("the baseline failed at {at}: {error}")));
                alone(side, *time)?
            }
            None => alone(side, *time)?,
        };
        let (prepared, worker) = job.with_worker();
        match processors {
            Some(counts) => add_efficiency(&mut point, counts, scale.weak.is_some()),
            None => {
                let probe = probe.get_or_insert_with(|| {
                    ceilings::stored_or_measured(
                        plan.device
                            .opencl
                            .as_deref()
                            .filter(|it| it.info.kind == plan.device.info.kind)
                            .unwrap_or(&plan.device),
                        options,
                    )
                    .ok()
                });
                let counts = prepared.counts(worker, own_values)?;
                let memory_alone = "the job gives no `flops` and none could be counted, so its share of the roofline counts memory alone";
                if counts == (None, None) {
                    findings.notes.push(NoteKind::NoCounts.says(memory_alone));
                }
                point.roofline_share = probe.as_ref().zip(point.kernel).map(|(probe, kernel)| {
                    Roofline::new(probe, &prepared.summary(), counts, kernel.median_ns, 0.0).share
                });
            }
        }
        Ok(point)
    }
}

fn alone(Side { job, values }: Side, time: Duration) -> Result<ScalePoint> {
    let alone = job.time(values, TimeMode::Warm, time / 2)?;
    let total = Some(job.time(values, TimeMode::WithTransfers, time / 2)?.total);
    Ok(ScalePoint {
        configuration: Some(alone.configuration),
        kernel: Some(alone.kernel),
        total,
        ..ScalePoint::default()
    })
}

fn against<'a>(
    own: Side<'a>,
    baseline: Side<'a>,
    time: Duration,
    notes: &mut Vec<Note>,
) -> Result<ScalePoint> {
    let (prepared, other) = (own.job.prepared(), baseline.job.prepared());
    if let Some(fault) = other.disagreement_with(prepared) {
        let unlike = CheckError::UnlikeBaseline { fault };
        // Another device may round otherwise, but the same one has no such excuse.
        if other.problem.device.index == prepared.problem.device.index {
            return Err(unlike.into());
        }
        notes.push(NoteKind::Unlike.says(unlike.to_string()));
    }
    let values = own.values;
    let mut pair = PairedTiming::new([own, baseline], notes)?;
    let prepared = pair.prepared(0);
    let tight = |ratio: Interval| ratio.relative_half_width() < TIE;
    let kernels = pair.run(TimeMode::Warm, time / 2, tight)?;
    let totals = pair.run(TimeMode::WithTransfers, time / 2, tight)?;
    let timing = |clock: Clock, record: &Record| Some(Timing::of(&clock.times(&record.samples)));
    Ok(ScalePoint {
        configuration: Some(prepared.problem.configuration(values, Some(&pair.candidates[0].launches))),
        kernel: timing(pair.clock, &kernels[0]),
        baseline_kernel: timing(pair.clock, &kernels[1]),
        total: timing(Clock::Wall, &totals[0]),
        baseline_total: timing(Clock::Wall, &totals[1]),
        speedup: Some(kernels[1].ratio_to(&kernels[0])),
        speedup_with_transfers: Some(totals[1].ratio_to(&totals[0])),
        ..ScalePoint::default()
    })
}

/// The speed-ups so far are ratios of times. In weak scaling the point did more work, which then counts too.
pub fn add_efficiency(point: &mut ScalePoint, (count, first): (u64, u64), weak: bool) {
    let growth = count as f64 / first as f64;
    if weak {
        for speedup in [&mut point.speedup, &mut point.speedup_with_transfers].into_iter().flatten() {
            *speedup = speedup.times(growth);
        }
    }
    point.efficiency =
        point.speedup.or(point.speedup_with_transfers).map(|speedup| speedup.times(growth.recip()));
}
