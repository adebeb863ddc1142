//! What is slow in a step's lines, each with the time that it may cost.

use clpace_results::FindingKind;
use clpace_results::units::{bytes, significant};
use clpace_source::instrument::{Action, CACHE_LINE_BYTES, SECTOR_BYTES};
use clpace_source::syntax::{Location, Space};

use super::model::{AccessModel, StepModel};

/// Fewer sectors than this many times the fewest are a matter of alignment.
const SCATTERED: f64 = 1.5;
/// A block with this share of the lanes before it has lost none to speak of.
const MOST_LANES: f64 = 0.9;
/// From global memory on a GPU.
const LATENCY_NS: f64 = 500.0;

/// A finding before it is ranked.
pub struct Waste {
    pub kind: FindingKind,
    pub at: Location,
    /// By the model.
    pub ns: f64,
    pub message: String,
    pub advice: &'static str,
}

/// A count as people read it, without needless decimals.
pub fn count(value: f64) -> String {
    if (value - value.round()).abs() < 0.05 { format!("{value:.0}") } else { significant(value) }
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// `resident` is the number of groups that a compute unit holds at once.
pub fn in_lines(model: &StepModel, resident: u64) -> Vec<Waste> {
    let near_ns: f64 = model.accesses().map(|it| it.least_near_ns).sum();
    // Loads cost nothing while arithmetic or memory takes longer.
    let exposed = (1.0 - model.floats_ns().max(model.memory_ns()) / near_ns).max(0.0);
    let mut all = Vec::new();
    for access in model.accesses() {
        let names = model.step.sites().names_of(access.access);
        all.extend(if model.costs.is_cpu() {
            strided(&access, &names)
        } else {
            uncoalesced(&access, &names)
        });
        all.extend(bank_conflicts(&access, &names));
        all.extend(repeated(&access, &names, exposed));
        all.extend(contended(&access, &names));
        all.extend(narrow(&access, &names).filter(|_| !model.costs.is_cpu()));
    }
    arithmetic(model, &mut all);
    if !model.costs.is_cpu() {
        divergence(model, &mut all);
        exposed_latency(model, resident, &mut all);
    }
    all
}

fn waste(
    kind: FindingKind,
    it: &AccessModel,
    ns: f64,
    message: String,
    advice: &'static str,
) -> Option<Waste> {
    Some(Waste { kind, at: it.access.at, ns, message, advice })
}

fn noun(it: &AccessModel) -> &'static str {
    match it.access.action {
        Action::Load | Action::AtomicLoad => "load of",
        Action::Store => "store to",
        Action::Update | Action::Atomic => "update of",
    }
}

fn uncoalesced(it: &AccessModel, names: &str) -> Option<Waste> {
    let traffic = it.traffic;
    let [sectors, fewest] =
        [traffic.sectors, traffic.fewest_sectors].map(|sum| sum as f64 / traffic.requests as f64);
    if it.access.space == Space::Local || sectors <= SCATTERED * fewest {
        return None;
    }
    // A group may come back for the rest of a sector while the cache still has it.
    let used = match it.access.action.stores() {
        true => fewest / sectors,
        false => ((traffic.new_lanes * it.access.bytes) as f64
            / (traffic.new_sectors * SECTOR_BYTES).max(1) as f64)
            .min(1.0),
    };
    let apart = traffic.stride.filter(|stride| stride.unsigned_abs() > it.access.bytes);
    let message = format!(
        "each {} {names} takes {} sectors of {SECTOR_BYTES} bytes for a warp, where {} would do{}",
        noun(it),
        count(sectors),
        count(fewest),
        apart.map_or(String::new(), |stride| format!(
            "; neighbouring work-items are {} apart",
            bytes(stride.unsigned_abs())
        ))
    );
    let advice = "Let neighbours in dimension 0 use neighbouring elements: swap the dimensions, change the layout, or go through local memory.";
    waste(
        FindingKind::Uncoalesced,
        it,
        it.near_ns - it.least_near_ns + it.far_ns * (1.0 - used),
        message,
        advice,
    )
}

fn strided(it: &AccessModel, names: &str) -> Option<Waste> {
    let (lines, fewest) = (
        it.traffic.new_lines as f64 / it.traffic.lanes as f64,
        it.access.bytes as f64 / CACHE_LINE_BYTES as f64,
    );
    if lines < 0.45 || lines < 2.0 * fewest {
        return None;
    }
    let stride = it
        .traffic
        .stride
        .map_or("no regular stride".into(), |stride| format!("a stride of {}", bytes(stride.unsigned_abs())));
    let message = format!(
        "each {} {names} takes {} new cache line(s) of {CACHE_LINE_BYTES} bytes and uses {}, with {stride}",
        noun(it),
        count(lines),
        it.access.bytes
    );
    let advice = "Walk along memory in the innermost loop: swap the loops, change the layout, or give each work-item several neighbouring elements.";
    waste(FindingKind::Uncoalesced, it, it.far_ns * (1.0 - fewest / lines), message, advice)
}

fn bank_conflicts(it: &AccessModel, names: &str) -> Option<Waste> {
    if it.access.space != Space::Local || it.traffic.turns == it.traffic.fewest_turns {
        return None;
    }
    let [turns, fewest] =
        [it.traffic.turns, it.traffic.fewest_turns].map(|sum| count(sum as f64 / it.traffic.requests as f64));
    let message = format!(
        "each {} {names} takes {turns} turns where {fewest} would do, because lanes need different words of one bank",
        noun(it)
    );
    let advice =
        "Add one element to each row of the array, or let neighbouring work-items use neighbouring elements.";
    waste(FindingKind::BankConflict, it, it.near_ns - it.least_near_ns, message, advice)
}

fn repeated(it: &AccessModel, names: &str, exposed: f64) -> Option<Waste> {
    let share = |lanes: u64| lanes as f64 / it.traffic.lanes as f64;
    let (own, of_group) = (share(it.traffic.own_repeats), 1.0 - share(it.traffic.new_lanes));
    match it.access.action {
        Action::Store | Action::Update if own >= 0.5 => {
            let message = format!(
                "{} of the stores to {names} go to the address that the work-item has just stored to",
                percent(own)
            );
            waste(
                FindingKind::RepeatedAccess,
                it,
                own * it.ns(),
                message,
                "Keep the value in a variable, and store it once after the loop.",
            )
        }
        Action::Load if own >= 0.5 => {
            let message = format!(
                "{} of the loads of {names} repeat the work-item's last, since a store may have changed it",
                percent(own)
            );
            let advice = "Load it into a variable before the loop, or mark the buffers `restrict`.";
            waste(FindingKind::RepeatedAccess, it, own * it.near_ns, message, advice)
        }
        Action::Load if of_group >= 0.5 => {
            let message = format!(
                "{} of the loads of {names} are of an address that the group has loaded before",
                percent(of_group)
            );
            let advice = match it.access.space {
                Space::Local => {
                    "Give each work-item a tile of outputs in registers, so that each load serves several."
                }
                _ => {
                    "Load a tile into local memory once for the group, or give each work-item several outputs."
                }
            };
            waste(FindingKind::RepeatedAccess, it, of_group * exposed * it.least_near_ns, message, advice)
        }
        _ => None,
    }
}

fn contended(it: &AccessModel, names: &str) -> Option<Waste> {
    if !it.access.action.is_atomic() || it.waiting_ns == 0.0 {
        return None;
    }
    let traffic = it.traffic;
    let (message, advice) = match it.access.space {
        Space::Local => (
            format!(
                "up to {} lanes of a warp update one address of {names}, and take turns",
                count(traffic.collisions as f64 / traffic.requests as f64)
            ),
            "Sum in a variable first, or keep several copies and add them at the end.",
        ),
        _ => (
            format!(
                "{} traced atomics on {names} go to only {} address(es), where they take turns",
                traffic.lanes,
                traffic.new_addresses.max(1)
            ),
            "Sum within the group first, in local memory, and let one work-item add the result.",
        ),
    };
    waste(FindingKind::AtomicContention, it, it.waiting_ns, message, advice)
}

fn narrow(it: &AccessModel, names: &str) -> Option<Waste> {
    let access = it.access;
    let is_reused = it.traffic.lanes >= 2 * it.traffic.new_lanes;
    if access.space != Space::Local
        || access.action != Action::Load
        || access.bytes > 4
        || access.in_loop.is_none()
        || !is_reused
    {
        return None;
    }
    let message = format!(
        "each load of {names} brings {} bytes, and takes a turn that arithmetic could have had",
        access.bytes
    );
    let advice =
        "Lay the tile out so that a work-item's values are neighbours, and load them as vectors of 16 bytes.";
    waste(FindingKind::NarrowAccess, it, it.least_near_ns / 2.0, message, advice)
}

fn arithmetic(model: &StepModel, all: &mut Vec<Waste>) {
    for it in &model.step.sites().operations {
        let times = model.step.counts[it.block] / (model.step.passes * model.step.coverage.work_items as f64);
        if it.accidental_doubles > 0 {
            let functions: f64 =
                it.costly.iter().map(|(_, instructions)| model.costly_ns(it, *instructions)).sum();
            all.push(Waste {
                kind: FindingKind::Fp64,
                at: it.at,
                ns: model.accidental_double_ns(it) + functions,
                message: format!(
                    "a literal with no `f` makes {} operation(s) for each work-item `double`",
                    count(times * f64::from(it.accidental_doubles))
                ),
                advice: "Write `0.5f` for `0.5`, and `M_PI_F` for `M_PI`.",
            });
            continue;
        }
        for (name, instructions) in &it.costly {
            let advice = match name.as_str() {
                "integer /" | "%" => {
                    "Make the divisor a constant, best a power of two, or count along in place of dividing."
                }
                "/" => {
                    "Multiply by a reciprocal that is worked out once, or use `native_divide` if fewer digits will do."
                }
                "pow" | "powr" | "pown" => {
                    "Multiply for a small whole power, or use `native_powr` if fewer digits will do."
                }
                _ => {
                    "Move it out of any loop that does not change it, or use its `native_` form if fewer digits will do."
                }
            };
            let message = format!(
                "`{name}` takes about {instructions} instructions, and runs {} time(s) for each work-item",
                count(times)
            );
            all.push(Waste {
                kind: FindingKind::CostlyBuiltin,
                at: it.at,
                ns: model.costly_ns(it, *instructions),
                message,
                advice,
            });
        }
    }
}

/// The idle lanes of each block are blamed on the nearest test at which lanes were lost.
fn divergence(model: &StepModel, all: &mut Vec<Waste>) {
    let (sites, blocks) = (model.step.sites(), &model.step.sites().blocks);
    let mut block_ns = vec![0.0; blocks.len()];
    sites.operations.iter().for_each(|it| block_ns[it.block] += model.arithmetic_ns(it));
    model.accesses().for_each(|it| block_ns[it.access.block] += it.least_near_ns);
    for (block, ns) in block_ns.into_iter().enumerate() {
        let share = model.active_lanes(block) / model.active_lanes(sites.entry);
        let ancestors = std::iter::successors(Some(block), |&it| blocks[it].parent).take(blocks.len());
        let has_lost = |&it: &usize| {
            blocks[it]
                .parent
                .is_some_and(|parent| model.active_lanes(it) < MOST_LANES * model.active_lanes(parent))
        };
        let Some(at) =
            ancestors.filter(has_lost).find_map(|it| blocks[it].branch).filter(|_| share < MOST_LANES)
        else {
            continue;
        };
        all.push(Waste {
            kind: FindingKind::Divergence,
            at,
            ns: ns * (1.0 - share),
            message: format!("only {} of a warp's lanes are active after this test, and the others wait", percent(model.active_lanes(block))),
            advice: "Let neighbouring work-items go the same way: sort or regroup the work, or choose between values in place of branching.",
        });
    }
}

/// A loop with a barrier on either side of its loads computes nothing while it loads. Other groups fill that time, if
/// the compute unit has any that are not loading too.
fn exposed_latency(model: &StepModel, resident: u64, all: &mut Vec<Waste>) {
    let (sites, groups) = (model.step.sites(), model.step.passes * model.step.groups() as f64);
    for (block, start) in sites.blocks.iter().enumerate() {
        let Some(span) = start.starts_loop else { continue };
        let barriers = Vec::from_iter(
            sites.barriers.iter().filter(|it| (start.position..=span.end).contains(&it.position)),
        );
        let [first, _, ..] = barriers[..] else { continue };
        let is_fetch = |it: &AccessModel| {
            it.access.space == Space::Global
                && it.access.action == Action::Load
                && (start.position..first.position).contains(&it.access.position)
        };
        if !model.accesses().any(|it| is_fetch(&it)) {
            continue;
        }
        let passes = (model.step.counts[block] / model.step.group_size() as f64 - groups).max(1.0);
        let for_one_unit = |ns: f64| ns * model.costs.units / passes;
        let loading = LATENCY_NS + for_one_unit(model.accesses().filter(is_fetch).map(|it| it.far_ns).sum());
        let ratio = loading / for_one_unit(model.total_ns());
        // Erlang's formula for the time that all of them are loading.
        let idle = (1..=resident).fold(1.0, |idle, groups| ratio * idle / (groups as f64 + ratio * idle));
        all.push(Waste {
            kind: FindingKind::ExposedLatency,
            at: first.at,
            ns: idle * model.total_ns(),
            message: format!("each group waits here for its loads from global memory, {} time(s), with nothing to compute meanwhile", count(passes / groups)),
            advice: "Load the next tile while this one is used, into a second pair of local arrays. One barrier in a pass is then enough.",
        });
    }
}
