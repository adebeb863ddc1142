//! Measuring one point of a sweep beside its baseline.

use std::time::{Duration, Instant};

use crate::timer::Clock;
use crate::timer::race::{Record, TIE};
use clpace_device::protocol::TimeMode;
use clpace_results::Digest;
use clpace_results::roofline::Roofline;
use clpace_results::stats::{Interval, Timing};
use clpace_results::units;
use clpace_results::{NoteKind, Probe, ScalePoint};
use clpace_space::expr::Value;

use super::plan::{Plan, Run};
use super::{Findings, ScaleOptions};
use crate::paired::{PairedTiming, Side};
use crate::prepared::PreparedJob;
use crate::tune::{self, WorkerPool};
use crate::{Error, Options, Result, TuneOptions, probe};

/// One side's workers, and the job that they hold. The next point often needs the same.
#[derive(Default)]
struct PointJob {
    pool: Option<WorkerPool>,
    held: Option<(Option<Digest>, PreparedJob, Vec<Value>)>,
}

impl PointJob {
    fn take(
        &mut self,
        run: &Run,
        options: &Options,
        tune: Option<&TuneOptions>,
    ) -> Result<(Side<'_>, &mut WorkerPool)> {
        if self.pool.as_ref().is_some_and(|pool| pool.device.info != run.device.info) {
            *self = Self::default();
        }
        let lone = TuneOptions { workers: Some(1), ..TuneOptions::default() };
        let pool = self
            .pool
            .get_or_insert_with(|| WorkerPool::new(&run.device, &run.job, options, tune.unwrap_or(&lone)));
        let digest = run.job.search_key(serde_json::Value::Null)?;
        let held = match self.held.take().filter(|(held, ..)| digest.is_some() && *held == digest) {
            Some(held) => held,
            None => {
                let (prepared, _) = pool.make_ready(&run.job, options)?;
                let tuned = tune
                    .map(|tune| tune::search(&prepared, options, tune, Instant::now(), pool))
                    .transpose()?;
                let values = tuned.map_or(Some(prepared.default.clone()), |(_, best)| best);
                (digest, prepared, values.ok_or_else(|| Error::Check("no configuration worked".into()))?)
            }
        };
        let (_, prepared, values) = self.held.insert(held);
        Ok((Side { prepared, values }, pool))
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
        let (side, pool) = own.take(&plan.measured_run(values)?, options, scale.tune.as_ref())?;
        plan.note_working(values);
        let (prepared, own_values, processors) = (side.prepared, side.values, plan.processors(values)?);
        findings.job.get_or_insert_with(|| prepared.summary());
        findings.notes.extend(
            prepared
                .notes()
                .into_iter()
                .filter(|note| note.kind != NoteKind::GuessedLength || findings.notes.is_empty())
                .collect::<Vec<_>>(),
        );
        let tune = scale.tune.as_ref().filter(|_| plan.tunes_baseline());
        let baseline = plan.baseline(values).map(|run| run.and_then(|run| other.take(&run, options, tune)));

        let mut point = match baseline {
            Some(Ok((baseline, other_pool))) => {
                if let Some(how) = baseline.prepared.disagreement_with(prepared) {
                    let message = format!("the output is not the baseline's: {how}");
                    // Another device may round otherwise, but the same one has no such excuse.
                    if baseline.prepared.problem.device.index == prepared.problem.device.index {
                        return Err(Error::Check(message));
                    }
                    findings.notes.push(NoteKind::Unlike.says(message));
                }
                against(
                    PairedTiming::new(
                        [side, baseline],
                        [&mut pool.workers[0], &mut other_pool.workers[0]],
                        &mut findings.notes,
                    )?,
                    prepared,
                    own_values,
                    *time,
                )?
            }
            failed => {
                let note = |error| {
                    NoteKind::NoBaseline.says(format!(
                        "the baseline failed at {}: {error}",
                        units::sizes(&plan.label(values))
                    ))
                };
                findings.notes.extend(failed.and_then(|failed| failed.err()).map(note));
                let alone = pool.time_job(prepared, own_values, TimeMode::Warm, *time / 2)?;
                let total =
                    Some(pool.time_job(prepared, own_values, TimeMode::WithTransfers, *time / 2)?.total);
                ScalePoint {
                    configuration: Some(alone.configuration),
                    kernel: Some(alone.kernel),
                    total,
                    ..ScalePoint::default()
                }
            }
        };
        match processors {
            Some(counts) => add_efficiency(&mut point, counts, scale.weak.is_some()),
            None => {
                let probe = probe.get_or_insert_with(|| {
                    probe::stored_or_measured(
                        plan.device
                            .opencl
                            .as_deref()
                            .filter(|it| it.info.kind == plan.device.info.kind)
                            .unwrap_or(&plan.device),
                        options,
                    )
                    .ok()
                });
                let counts = prepared.problem.counts(own_values)?;
                let memory_alone =
                    "the job gives no `flops`, so its share of the roofline counts memory alone";
                findings
                    .notes
                    .extend((counts == (None, None)).then(|| NoteKind::NoCounts.says(memory_alone)));
                point.roofline_share = probe.as_ref().zip(point.kernel).map(|(probe, kernel)| {
                    Roofline::new(probe, &prepared.summary(), counts, kernel.median_ns, 0.0).share
                });
            }
        }
        Ok(point)
    }
}

fn against(
    mut pair: PairedTiming,
    prepared: &PreparedJob,
    values: &[Value],
    time: Duration,
) -> Result<ScalePoint> {
    let tight = |ratio: Interval| ratio.relative_half_width() < TIE;
    let kernels = pair.hold(TimeMode::Warm, time / 2, tight)?;
    let totals = pair.hold(TimeMode::WithTransfers, time / 2, tight)?;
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
    for speedup in
        [&mut point.speedup, &mut point.speedup_with_transfers].into_iter().flatten().filter(|_| weak)
    {
        *speedup = speedup.times(growth);
    }
    point.efficiency =
        point.speedup.or(point.speedup_with_transfers).map(|speedup| speedup.times(growth.recip()));
}
