//! The figures of each line, for all steps together.

use std::collections::BTreeMap;

use clpace_results::{Excerpt, LineCost};
use clpace_source::instrument::{Access, Traffic};
use clpace_source::syntax::{Location, Space};

use super::model::StepModel;
use crate::inspection::Listing;

/// Lines with work that lie further apart than this are in different excerpts.
const LONGEST_GAP: u32 = 12;

/// A quotient of two sums.
#[derive(Clone, Copy, Default)]
struct Ratio(f64, f64);

impl Ratio {
    fn add(&mut self, scale: f64, above: u64, below: u64) {
        *self = Self(self.0 + scale * above as f64, self.1 + scale * below as f64);
    }

    fn value(self) -> Option<f64> {
        if self.1 > 0.0 { Some(self.0 / self.1) } else { None }
    }

    fn weight(self) -> Option<f64> {
        self.value().map(|_| self.1)
    }
}

#[derive(Default)]
struct Sums {
    cost: LineCost,
    sectors: Ratio,
    fewest_sectors: Ratio,
    conflicts: Ratio,
    lanes: Ratio,
    repeated: Ratio,
    cache_lines: Ratio,
}

impl Sums {
    fn add_instructions(&mut self, model: &StepModel, block: usize, instructions: f64) {
        self.cost.instructions += instructions;
        if let Some(share) = model.replay.active_lanes[block].filter(|_| !model.costs.is_cpu()) {
            self.lanes = Ratio(self.lanes.0 + share * instructions, self.lanes.1 + instructions);
        }
    }

    fn add_traffic(&mut self, access: &Access, traffic: &Traffic, scale: f64, is_cpu: bool) {
        self.repeated.add(scale, traffic.lanes - traffic.new_lanes, traffic.lanes);
        if is_cpu {
            self.cache_lines.add(scale, traffic.new_lines, traffic.lanes);
        } else if access.space == Space::Local {
            self.conflicts.add(scale, traffic.turns - traffic.fewest_turns, traffic.requests);
        } else {
            self.sectors.add(scale, traffic.sectors, traffic.requests);
            self.fewest_sectors.add(scale, traffic.fewest_sectors, traffic.requests);
        }
        self.cost.stride =
            self.cost.stride.into_iter().chain(traffic.stride).max_by_key(|it| it.unsigned_abs());
    }
}

type Lines = BTreeMap<(u32, u32), Sums>;

fn line_at(lines: &mut Lines, at: Location) -> &mut Sums {
    lines.entry((at.file, at.line)).or_default()
}

fn add_step(lines: &mut Lines, model: &StepModel, whole_ns: f64) {
    let (sites, counts) = (model.step.sites(), &model.step.counts);
    let share = model.measured_ns
        / whole_ns
        / (model.all_arithmetic_ns() + model.all_accesses_ns()).max(f64::MIN_POSITIVE);
    for it in sites.operations.iter().filter(|it| counts[it.block] > 0.0) {
        let (sums, times) = (line_at(lines, it.at), |each: u32| counts[it.block] * f64::from(each));
        let own = &mut sums.cost.operations;
        own.half += times(it.floats[0]);
        own.float += times(it.floats[1]);
        own.double += times(it.floats[2]);
        own.integer += times(it.integers);
        own.costly += times(it.costly.len() as u32);
        sums.cost.share += share * model.arithmetic_ns(it);
        let instructions =
            it.instructions + it.floats[2] + it.costly.iter().map(|(_, each)| each).sum::<u32>();
        sums.add_instructions(model, it.block, model.runs(it.block) * f64::from(instructions));
    }
    for it in sites.accesses.iter().filter(|it| counts[it.block] > 0.0) {
        let own = &mut line_at(lines, it.at).cost.bytes;
        let space = match it.space {
            Space::Local => &mut own.local,
            Space::Constant => &mut own.constant,
            _ => &mut own.global,
        };
        *space += counts[it.block]
            * it.bytes as f64
            * f64::from(u8::from(it.action.loads()) + u8::from(it.action.stores()));
    }
    for it in model.accesses() {
        let sums = line_at(lines, it.access.at);
        sums.cost.share += share * it.ns();
        sums.add_instructions(model, it.access.block, it.scale * it.traffic.requests as f64);
        sums.add_traffic(it.access, it.traffic, it.scale, model.costs.is_cpu());
    }
}

pub fn costs(models: &[StepModel], listing: &Listing, whole_ns: f64) -> Vec<LineCost> {
    let mut lines = Lines::new();
    models.iter().for_each(|model| add_step(&mut lines, model, whole_ns));
    let finished = |((file, line), sums): ((u32, u32), Sums)| LineCost {
        at: listing.line(Location { file, line }),
        flops: sums.cost.operations.half + sums.cost.operations.float + sums.cost.operations.double,
        sectors_per_request: sums.sectors.value(),
        fewest_sectors: sums.fewest_sectors.value(),
        bank_conflicts: sums.conflicts.value(),
        active_lanes: sums.lanes.value(),
        repeated: sums.repeated.value(),
        cache_lines_per_access: sums.cache_lines.value(),
        global_requests: sums.sectors.weight(),
        local_requests: sums.conflicts.weight(),
        ..sums.cost
    };
    let does_work = |it: &LineCost| {
        it.at.line > 0
            && it.instructions + it.operations.integer + it.bytes.global + it.bytes.local + it.bytes.constant
                > 0.0
    };
    lines.into_iter().map(finished).filter(does_work).collect()
}

/// From each function's name to its last line with work.
pub fn excerpts(models: &[StepModel], lines: &[LineCost], listing: &Listing) -> Vec<Excerpt> {
    let names =
        Vec::from_iter(models.iter().flat_map(|it| &it.step.sites().functions).map(|at| listing.line(*at)));
    let mut all = Vec::new();
    for (file, text) in &listing.0 {
        let own = lines.iter().map(|it| &it.at).chain(&names).filter(|at| at.file == *file && at.line > 0);
        let mut numbers = Vec::from_iter(own.map(|at| at.line));
        numbers.sort_unstable();
        for run in numbers.chunk_by(|a, b| b - a <= LONGEST_GAP) {
            // The line after the last often closes the function.
            let shown = text.iter().take(run[run.len() - 1] as usize + 1).skip(run[0] as usize - 1);
            all.push(Excerpt { file: file.clone(), first_line: run[0], lines: shown.cloned().collect() });
        }
    }
    all
}
