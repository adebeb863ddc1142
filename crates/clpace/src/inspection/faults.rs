//! The words for what an instrumented launch found wrong.

use clpace_results::{Finding, FindingKind, Note, NoteKind};
use clpace_source::instrument::{Access, Action, Fault, FaultKind, Region, Sites};
use clpace_source::syntax::Space;

use super::{InspectedStep, Listing};

/// Adds each fault once, however many accesses of its lines take part.
pub fn describe(step: &InspectedStep, listing: &Listing, faults: &mut Vec<Finding>, remarks: &mut Vec<Note>) {
    for fault in &step.faults {
        let finding =
            Finding { work_items: fault.work_items.clone(), ..finding(fault, step.sites(), listing) };
        let lines = |it: &Finding| [Some(it.at.clone()), it.other.clone()];
        let is_alike = |known: &Finding| {
            known.kind == finding.kind && lines(known).iter().all(|it| lines(&finding).contains(it))
        };
        match excuse(fault, step.sites()) {
            Some(excuse)
                if !remarks.iter().any(|it| it.message.starts_with(&format!("{}: ", finding.at))) =>
            {
                remarks.push(
                    NoteKind::HarmlessRace.says(format!("{}: {}; {excuse}", finding.at, finding.message)),
                );
            }
            None if !faults.iter().any(is_alike) => faults.push(finding),
            _ => {}
        }
    }
}

/// Why a race is no fault.
fn excuse(fault: &Fault, sites: &Sites) -> Option<&'static str> {
    let (access, other, is_in_group) = match fault.kind {
        FaultKind::SameValue { .. } => {
            return Some("both store the same value, so the order does not matter");
        }
        FaultKind::Race { access, other, is_in_group, .. } => (access, other, is_in_group),
        FaultKind::Outside { .. } | FaultKind::Barrier { .. } => return None,
    };
    let [first, second] = [access.min(other), access.max(other)].map(|it| &sites.accesses[it]);
    if first.space == Space::Global && first.action == Action::Load && second.action == Action::Atomic {
        Some(
            "a look before an atomic operation may see an old value, which is harmless if the atomic one decides",
        )
    } else if is_in_group && sites.has_hidden_order {
        Some("its sub-group functions or assembly may order them, which clpace does not follow")
    } else if !is_in_group && sites.may_signal {
        Some("its fences and atomics may order them, which clpace does not follow")
    } else {
        None
    }
}

fn work_item(id: &[u64]) -> String {
    match id {
        [only] => format!("work-item {only}"),
        _ => format!("work-item ({})", Vec::from_iter(id.iter().map(u64::to_string)).join(", ")),
    }
}

fn verb(access: &Access) -> &'static str {
    match access.action {
        Action::Load | Action::AtomicLoad => "reads",
        Action::Store => "writes",
        Action::Update => "updates",
        Action::Atomic => "atomically updates",
    }
}

fn element(region: &Region, offset: i64) -> String {
    if region.bytes == region.element_bytes && offset == 0 {
        return format!("`{}`", region.name);
    }
    format!("element {} of `{}`", offset.div_euclid(region.element_bytes as i64), region.name)
}

fn finding(fault: &Fault, sites: &Sites, listing: &Listing) -> Finding {
    let (at, items) =
        (listing.line(fault.at), Vec::from_iter(fault.work_items.iter().map(|id| work_item(id))));
    match fault.kind {
        FaultKind::Outside { access, region, offset } => {
            let (access, region) = (&sites.accesses[access], &sites.regions[region]);
            // A vector may start within the region.
            let outside = if offset < 0 { offset } else { offset.max(region.bytes as i64) };
            let length = region.bytes / region.element_bytes;
            let message =
                format!("{} {} {}, which has {length}", items[0], verb(access), element(region, outside));
            Finding::new(
                FindingKind::OutOfBounds,
                at,
                message,
                format!("Check the index, or make `{}` longer.", region.name),
            )
        }
        FaultKind::Race { access, other, region, offset, .. }
        | FaultKind::SameValue { access, other, region, offset } => {
            let (own, theirs, region) =
                (&sites.accesses[access], &sites.accesses[other], &sites.regions[region]);
            let other = listing.line(theirs.at);
            let place =
                if other.file == at.file { format!("line {}", other.line) } else { other.to_string() };
            let (apart, advice) = match (fault.kind, region.space) {
                (FaultKind::Race { is_in_group: true, .. }, Space::Local) => (
                    " with no barrier between",
                    "Put `barrier(CLK_LOCAL_MEM_FENCE)` between them, or give each work-item its own element.",
                ),
                (FaultKind::Race { is_in_group: true, .. }, _) => (
                    " with no barrier between",
                    "Write to another buffer, use an atomic, or put `barrier(CLK_GLOBAL_MEM_FENCE)` between them.",
                ),
                (FaultKind::Race { .. }, _) => {
                    (" in another group", "Write to another buffer, use an atomic, or use two launches.")
                }
                _ => ("", ""),
            };
            let message = format!(
                "{} {} {}, which {} {} at {place}{apart}",
                items[0],
                verb(own),
                element(region, offset),
                items[1],
                verb(theirs)
            );
            Finding { other: Some(other), ..Finding::new(FindingKind::Race, at, message, advice) }
        }
        FaultKind::Barrier { counts } => {
            let message = format!(
                "{} reaches this barrier {} time(s), and {} of its group {}",
                items[0], counts[0], items[1], counts[1]
            );
            let advice = "Every work-item of a group must reach it. Put the test around the work, and the barrier outside.";
            Finding::new(FindingKind::BarrierDivergence, at, message, advice)
        }
    }
}
