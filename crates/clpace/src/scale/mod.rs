//! Speed-up over a sweep of sizes, options, compute units or devices.

mod devices;
mod plan;
mod point;

use std::time::Duration;

use clpace_base::overwrites::FileUse;
use clpace_job::{JobDraft, Over};
use clpace_results::{BreakEven, JobSummary, Note, NoteKind, ScalePoint, ScaleResult, Swept};

use crate::{Error, Event, Options, Result, SplitOptions, TuneOptions};
use plan::Plan;

/// For timing one point, where the caller gives no time.
const POINT_TIME: Duration = Duration::from_millis(800);

/// What [`scale`] sweeps, and what it compares with.
#[derive(Clone, Debug, Default)]
pub struct ScaleOptions {
    /// One sweep, or two for a heat map.
    pub over: Vec<Over>,
    /// Another job to compare with, and its name in words.
    pub baseline_job: Option<(JobDraft, String)>,
    /// Another device to compare with, as `--device` takes it.
    pub baseline_device: Option<String>,
    /// Another back end to compare with.
    pub baseline_backend: Option<clpace_results::device::Backend>,
    /// Tunes again at each point.
    pub tune: Option<TuneOptions>,
    /// A size that grows in step with the compute units or devices.
    pub weak: Option<String>,
    /// The devices that a sweep of `devices` takes its first ones from.
    pub devices: SplitOptions,
}

impl ScaleOptions {
    fn runs_baseline_elsewhere(&self) -> bool {
        self.baseline_device.is_some() || self.baseline_backend.is_some()
    }
}

/// What the points have in common.
#[derive(Default)]
struct Findings {
    job: Option<JobSummary>,
    notes: Vec<Note>,
}

/// A point that cannot be measured is a gap, and the sweep goes on. Ctrl-C gives the points so far.
pub fn scale(draft: &JobDraft, options: &Options, scale: &ScaleOptions) -> Result<ScaleResult> {
    let mut scale = scale.clone();
    if let Some((baseline, _)) = &mut scale.baseline_job {
        *baseline = baseline.clone().without_saves();
        FileUse { outputs: draft.files().outputs, ..baseline.files() }.check()?;
    }
    let scale = &scale;
    let (all, notes) = crate::devices::all(options)?;
    let device = crate::devices::best_of(&all, options.device.as_deref(), options)?;
    let device = crate::devices::through(&device, options.backend, options.threads)?;
    options.report(Event::Using(&device.info));
    let plan = Plan::new(draft, scale, device, &all, options)?;
    let values = plan.points()?;
    let time = options.time.map_or(POINT_TIME, |time| time / values.len() as u32);
    let (mut findings, mut points, mut first_error) = (Findings { job: None, notes }, Vec::new(), None);
    let mut meter = point::Meter::new(&plan, options, scale, time);
    let mut by_count = devices::DeviceCountMeter::default();
    for values in &values {
        options.report(Event::Stage(&format!("at {}", clpace_results::units::sizes(&plan.label(values)))));
        let measured = match plan.sweeps[0].kind {
            Swept::Devices => by_count.measure(
                &plan,
                values,
                &Options { time: Some(time), ..options.clone() },
                scale,
                &mut findings,
            ),
            _ => meter.measure(values, &mut findings),
        };
        let point = measured.unwrap_or_else(|error| {
            let gap = Some(error.to_string());
            first_error.get_or_insert(error);
            ScalePoint { gap, ..ScalePoint::default() }
        });
        if options.cancel.is_requested() {
            findings.notes.push(NoteKind::StoppedEarly.says("the sweep was interrupted"));
            break;
        }
        points.push(ScalePoint { at: plan.label(values), ..point });
    }
    if points.iter().all(|point| point.gap.is_some()) {
        return Err(first_error.unwrap_or(Error::Interrupted));
    }
    let job = findings.job.expect("a point that was measured has described the job");
    let mut notes = findings.notes;
    notes.extend(caveats(&plan, &points));
    let mut seen = std::collections::HashSet::new();
    notes.retain(|note| seen.insert(note.message.clone()));
    Ok(ScaleResult {
        device: plan.device.info.clone(),
        job,
        break_even: if matches!(plan.sweeps[..], [ref only] if only.kind == Swept::Size) {
            BreakEven::along(&points)
        } else {
            Vec::new()
        },
        baseline: plan.baseline_name(),
        over: plan.sweeps.clone(),
        weak: scale.weak.clone(),
        tuned: scale.tune.is_some(),
        points,
        notes,
    })
}

/// What a reader could misread in a finished sweep.
fn caveats(plan: &Plan, points: &[ScalePoint]) -> Vec<Note> {
    let mut notes = Vec::new();
    if points.iter().any(|it| it.roofline_share > Some(1.0)) {
        notes.push(NoteKind::FromCache.says(
            "above 100% of the roofline, the data comes from a cache, which is faster than the probed memory",
        ));
    }
    if plan.baseline_name().is_none() {
        notes.push(NoteKind::NoBaseline.says(
            "there is nothing to compare with, so there are times but no speed-ups; name a `--baseline`",
        ));
    }
    let beyond =
        |it: &ScalePoint| it.speedup.is_some_and(|it| it.low > 1.5 * plan.device.info.compute_units as f64);
    if plan.is_against_one_unit() && points.iter().any(beyond) {
        notes.push(NoteKind::Unlike.says(
            "a speed-up beyond the number of compute units comes from launch costs or caches, not from them",
        ));
    }
    if plan.is_own_baseline() {
        notes.push(
            NoteKind::NoBaseline.says(
                "the baseline is the same job on the same device; without it, clpace chooses a real one",
            ),
        );
    }
    notes
}
