//! What a user should know about a finished search.

use crate::timer::{self, Clock};
use clpace_device::protocol::TimeMode;
use clpace_job::check::Method;
use clpace_job::description::Edit;
use clpace_job::problem::{is_awkward, round_sizes};
use clpace_results::device::DeviceInfo;
use clpace_results::occupancy::Resources;
use clpace_results::stats::median;
use clpace_results::units;
use clpace_results::{Finalist, Note, NoteKind, Status, Trial};
use clpace_space::expr::Value;

use crate::prepared::PreparedJob;
use crate::worker::ManagedWorker;

/// Where other local sizes fail although the default one passes with the same parameters.
pub fn group_dependence(prepared: &PreparedJob, trials: &[Trial]) -> Option<Note> {
    let default = prepared.problem.configuration(&prepared.default, None);
    let works = |trial: &&Trial| trial.kernel.is_some();
    let siblings = || trials.iter().filter(|trial| trial.configuration.params == default.params);
    let unpadded = siblings().filter(|trial| trial.configuration.launch.global == default.launch.global);
    let failed = unpadded.filter(|trial| matches!(trial.status, Status::Wrong | Status::Crashed)).count();
    let by_sum = prepared.problem.memories.iter().any(|memory| memory.rule.method == Some(Method::Sum));
    let sums = if by_sum {
        ""
    } else {
        " If it writes one partial sum for each group, set `check = \"sum\"` on that buffer."
    };
    let tiled = prepared.problem.job.has_open_local()
        && prepared.problem.steps.iter().any(|step| step.kernel.uses_local_memory());
    if !(prepared.sees_group || tiled) || failed == 0 || !siblings().any(|trial| works(&trial)) {
        return None;
    }
    Some(
        NoteKind::SeesWorkGroup.says(format!(
            "{failed} other local size(s) fail only because the kernel sees its work-group.{sums} If it has a fixed \
             tile, make the tile's size a parameter and give `local` in terms of it")))
}

/// Where each value of a parameter but the default's gives a wrong output, and nothing else does.
pub fn answer_follows_parameter(prepared: &PreparedJob, trials: &[Trial]) -> Option<Note> {
    let default = prepared.problem.configuration(&prepared.answer_values, None).params;
    let ran: Vec<&Trial> =
        trials.iter().filter(|it| it.kernel.is_some() || it.status == Status::Wrong).collect();
    let decides = |(name, value): &(&String, &Value)| {
        ran.iter()
            .all(|it| (it.status == Status::Wrong) == (it.configuration.params.get(*name) != Some(*value)))
    };
    let (name, _) =
        default.iter().find(decides).filter(|_| ran.iter().any(|it| it.status == Status::Wrong))?;
    let param = prepared.problem.job.params.iter().find(|it| it.name == *name)?;
    let values = Vec::from_iter(param.values.iter().take(4).map(Value::to_string)).join(",");
    Some(NoteKind::Unlike.says(format!(
        "each other value of `{name}` gives another output. If it changes the answer by design, make it a size, and tune each \
         value with `--over {name}={values}`"
    )))
}

/// Measures what an awkward global size costs, by launching a slightly smaller one that divides well.
pub fn awkward_size(
    prepared: &PreparedJob,
    worker: &mut ManagedWorker,
    values: &[Value],
    best: &Finalist,
    clock: Clock,
) -> Option<Note> {
    let ([step], global) = (&prepared.problem.steps[..], &best.configuration.launch.global) else {
        return None;
    };
    if step.step.pad || !prepared.problem.job.has_open_local() || !is_awkward(global) {
        return None;
    }
    let items = |sizes: &[u64]| sizes.iter().map(|&size| size as f64).product::<f64>();
    let time_with = |(smaller, local): (Vec<u64>, Vec<u64>)| {
        let (mut candidate, scale) = (prepared.load(worker, values).ok()?, items(global) / items(&smaller));
        (candidate.launches[0].global, candidate.launches[0].local) = (smaller, Some(local));
        let screening = timer::screen(
            |count| worker.time(&candidate, prepared.setups(), count, TimeMode::Warm),
            clock,
            None,
        )
        .ok()?;
        Some(scale * median(&clock.times(&screening.samples)))
    };
    // Another local size could overrun local memory.
    let sizes = if step.kernel.uses_local_memory() {
        Vec::new()
    } else {
        round_sizes(global, prepared.problem.device.max_group_size).into_iter().collect()
    };
    let cost = match sizes.into_iter().filter_map(time_with).reduce(f64::min) {
        Some(ns) if best.kernel.median_ns > 1.1 * ns => format!(
            ", which costs about {}×: a size that divides well would take {}",
            units::significant(best.kernel.median_ns / ns),
            units::nanoseconds(ns)
        ),
        Some(_) => ", though that costs under 10% here".into(),
        None => String::new(),
    };
    Some(NoteKind::NoGoodDivisor.says(format!(
        "the global size {} has no good divisor{cost}. If the kernel checks its bounds, add {}",
        units::extent(global),
        prepared.problem.job.example(Edit::Pad)
    )))
}

/// A driver may run more than it reports, and another release of it need not.
pub fn beyond_reported(device: &DeviceInfo, best: &Finalist, resources: &[Resources]) -> Option<Note> {
    let bytes = resources.iter().map(|it| it.local_memory_bytes).max().unwrap_or(0);
    let items = best.configuration.locals().iter().flatten().map(|it| units::product(it)).max().unwrap_or(0);
    // NVIDIA counts a few bytes of its own.
    let (used, reported) = if bytes > device.local_memory_bytes + 64 {
        (format!("{} of local memory", units::bytes(bytes)), units::bytes(device.local_memory_bytes))
    } else if items > device.max_group_size {
        (format!("{items} work-items in a group"), device.max_group_size.to_string())
    } else {
        return None;
    };
    Some(NoteKind::BeyondReported.says(format!(
        "the winner uses {used}, where the device reports {reported}; this driver runs it, and another may not"
    )))
}
