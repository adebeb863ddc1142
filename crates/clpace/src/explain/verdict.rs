//! What bounds a job, and which findings are worth reading.

use clpace_results::roofline::Roofline;
use clpace_results::units::product;
use clpace_results::{Bottleneck, ExplainResult, Finding, FindingKind, Probe, SourceLine};
use indexmap::IndexMap;

use super::findings::{self, Waste};
use super::launch_findings::{self, LaunchShape};
use super::lines;
use super::model::StepModel;
use crate::inspection::Inspection;

/// A finding that may cost less of the time is left out, and so are all beyond the first few.
const LEAST_SHARE: f64 = 0.04;
const LEAST_SHARE_OF_FIRST: f64 = 0.015;
const MOST_FINDINGS: usize = 8;
/// At this share of a ceiling there is nothing to gain, and at the lower one that ceiling is the bound.
const AT_THE_LIMIT: f64 = 0.8;
const BOUND_BY_CEILING: f64 = 0.5;
/// Where the model explains less of the time, the rest is waiting.
const EXPLAINED: f64 = 0.3;
/// Of a work-item, in instructions.
const LIGHT_WORK: f64 = 64.0;

/// Fills in all that follows from the times, which `result` has already. `kernel_at` is for a source that was not read.
pub fn conclude(
    result: &mut ExplainResult,
    inspection: &Inspection,
    models: &[StepModel],
    probe: &Probe,
    kernel_at: &[SourceLine],
) {
    let whole_ns = result.kernel.map_or(0.0, |it| it.median_ns).max(f64::MIN_POSITIVE);
    result.lines = lines::costs(models, &inspection.listing, whole_ns);
    result.source = lines::excerpts(models, &result.lines, &inspection.listing);
    result.flops = inspection.flops();
    result.bytes =
        result.flops.map(|_| result.lines.iter().map(|it| it.bytes.global + it.bytes.constant).sum());
    for (coverage, model) in result.coverage.iter_mut().zip(models) {
        coverage.traced_items = model.replay.work_items as u64;
    }
    result.findings = ranked(result, inspection, models, whole_ns, kernel_at);

    let [memory_ns, compute_ns] = floors(result, inspection, probe, whole_ns);
    let (least_ns, device) = (memory_ns.max(compute_ns), &result.device);
    // Data that fits in a cache can come faster than memory allows.
    let is_cached = result.job.buffers.iter().map(|it| it.bytes).sum::<u64>() < device.cache_bytes;
    let is_assumed = models.iter().any(|it| it.costs.is_assumed);
    if !is_assumed && (if is_cached { compute_ns } else { least_ns }) >= AT_THE_LIMIT * whole_ns {
        result.findings.clear();
    }
    let modelled = |part: fn(&StepModel) -> f64| models.iter().map(part).sum::<f64>();
    let (accesses_ns, arithmetic_ns) =
        (modelled(|it| it.all_accesses_ns()), modelled(|it| it.all_arithmetic_ns()));
    let by =
        |memory: f64, compute: f64| if memory >= compute { Bottleneck::Memory } else { Bottleneck::Compute };
    result.least_ns = Some(least_ns);
    result.bound = Some(match result.findings.first() {
        _ if whole_ns < probe.launch_ns => Bottleneck::Launch,
        Some(first) if first.kind == FindingKind::TooFewGroups => Bottleneck::TooFewGroups,
        _ if least_ns >= BOUND_BY_CEILING * whole_ns => by(memory_ns, compute_ns),
        _ if models.is_empty() => Bottleneck::Latency,
        _ if device.is_cpu() || accesses_ns + arithmetic_ns >= EXPLAINED * whole_ns => {
            by(accesses_ns.max(memory_ns), arithmetic_ns)
        }
        _ => Bottleneck::Latency,
    });
}

/// The least time for the bytes and for the operations, by the device's own ceilings.
fn floors(result: &ExplainResult, inspection: &Inspection, probe: &Probe, whole_ns: f64) -> [f64; 2] {
    let (Some(bytes), Some(stored)) = (inspection.least_bytes(), inspection.sum(|it| it.least_bytes()[1]))
    else {
        return [Roofline::new(probe, &result.job, (None, None), whole_ns, 0.0).share * whole_ns, 0.0];
    };
    // A CPU reads each cache line before it writes to it.
    let moved = if result.device.is_cpu() { bytes + stored } else { bytes };
    let compute = inspection.sum(|step| {
        let [half, float, double, integer] = step.operations();
        let peak = |own: Option<f64>| own.unwrap_or(probe.fp32_gflops);
        let floats =
            half / peak(probe.fp16_gflops) + float / probe.fp32_gflops + double / peak(probe.fp64_gflops);
        if floats > 0.0 { floats } else { integer / probe.int32_gops }
    });
    [moved / probe.global_gbps, compute.unwrap_or(0.0)]
}

fn ranked(
    result: &ExplainResult,
    inspection: &Inspection,
    models: &[StepModel],
    whole_ns: f64,
    kernel_at: &[SourceLine],
) -> Vec<Finding> {
    let (launches, mut all) = (result.configuration.launches(), Vec::new());
    for (step, launch) in launches.iter().enumerate() {
        let (model, resources) = (models.iter().find(|it| it.step.step == step), result.resources.get(step));
        let weight = model.map_or(1.0 / launches.len() as f64, |it| it.measured_ns / whole_ns);
        let group_size = model.map(|it| it.step.group_size()).or(launch.local.as_deref().map(product));
        let items = product(&launch.global);
        let is_light =
            model.is_some_and(|it| it.total_ns() < LIGHT_WORK * it.costs.instruction * items as f64);
        let shape = group_size.map(|group_size| LaunchShape {
            groups: items.div_ceil(group_size),
            group_size,
            is_light,
        });
        let at = model.map_or_else(
            || kernel_at[step].clone(),
            |it| inspection.listing.line(it.step.sites().kernel_at()),
        );
        for (kind, share, message, advice) in
            launch_findings::of(&result.device, result.warp, shape.as_ref(), resources)
        {
            all.push(Finding {
                share: Some(weight * share),
                ..Finding::new(kind, at.clone(), message, advice)
            });
        }
        let Some(model) = model else { continue };
        let fitting = resources.and_then(|it| it.occupancy).map_or(2, |it| it.groups_per_unit);
        let resident = fitting.min(model.step.groups().div_ceil(result.device.compute_units.max(1))).max(1);
        let total_ns = model.total_ns();
        for Waste { kind, at, ns, message, advice } in findings::in_lines(model, resident) {
            all.push(Finding {
                share: Some(weight * ns / total_ns),
                ..Finding::new(kind, inspection.listing.line(at), message, advice)
            });
        }
    }
    // A line has one finding of a kind, with the words of its largest.
    let share = |it: &Finding| it.share.unwrap_or(0.0);
    all.retain(|it| share(it) > 0.0);
    all.sort_by(|a, b| share(b).total_cmp(&share(a)));
    let mut merged: IndexMap<_, Finding> = IndexMap::new();
    for finding in all {
        let (key, added) = ((finding.kind, finding.at.file.clone(), finding.at.line), share(&finding));
        merged
            .entry(key)
            .and_modify(|known| known.share = Some((share(known) + added).min(1.0)))
            .or_insert(finding);
    }
    let mut all = Vec::from_iter(merged.into_values().filter(|it| share(it) >= LEAST_SHARE_OF_FIRST));
    all.sort_by(|a, b| share(b).total_cmp(&share(a)));
    all.truncate(all.iter().filter(|it| share(it) >= LEAST_SHARE).count().clamp(1, MOST_FINDINGS));
    all
}
