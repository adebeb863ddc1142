//! Where things lie in the two buffers that an instrumented kernel gets.

use clpace_results::device::DeviceInfo;

use super::Goal;
use super::sites::{Access, Sites};
use crate::syntax::Space;

pub const FAULTS_AT: usize = 4;
pub const FAULT_WORDS: usize = 8;
/// The entries of each access, in their order.
pub const KINDS: [&str; 4] = ["OUTSIDE", "IN_GROUP", "BETWEEN_GROUPS", "SAME_VALUE"];
/// An event is a position, a region and an offset.
pub const POSITION_SHIFT: u32 = 44;
pub const REGION_SHIFT: u32 = 38;
/// A record has room for this many, beside a digest that is still of use.
pub const MOST_ACCESSES: usize = 8191;

const DECISION_CELLS: u64 = 64;
/// Where the shadow would be too large, each launch watches only some chunks of global memory.
const CHUNK_GRAINS: u64 = 4096;
const CPU_SHADOW_BYTES: u64 = 256 << 20;
const GPU_SHADOW_BYTES: u64 = 2 << 30;
/// Of all traces, and of the counts that are kept for each sampled work-item.
const TRACE_EVENTS: usize = 4 << 20;
const SAMPLE_WORDS: usize = 2 << 20;
const EVENTS_WITH_LOOPS: usize = 4096;
const MOST_TRACED_ITEMS: usize = 32 << 10;
const MOST_SAMPLED_ITEMS: usize = 256 << 10;

/// The shadow of a region that the kernel stores to.
#[derive(Clone, Copy)]
pub struct Watched {
    /// In the shadow or, for local memory, in a group's slot.
    pub cells_at: u64,
    pub grain: u64,
    /// The cells of each grain.
    pub width: u64,
}

/// The report is counted in words, and the shadow in cells of two words.
pub struct Layout {
    pub watched: Vec<Option<Watched>>,
    /// The launches that it takes to watch all of global memory.
    pub fold: u64,
    pub shadow_cells: u64,
    slots_at: u64,
    slots: u64,
    slot_cells: u64,
    pub site_bits: u32,
    pub barrier_entries: usize,
    pub tallies: usize,
    pub counts_at: usize,
    pub samples_at: usize,
    pub sampled_items: usize,
    pub events_at: usize,
    pub traced_items: usize,
    /// For each traced work-item.
    pub events: usize,
    pub report_words: usize,
}

impl Layout {
    pub fn new(sites: &Sites, goal: Goal, device: &DeviceInfo) -> Self {
        let room = if device.is_cpu() { CPU_SHADOW_BYTES } else { GPU_SHADOW_BYTES };
        let room = room.min(device.max_buffer_bytes / 2).min(device.global_memory_bytes / 8) / 8;
        let mut watched: Vec<_> = (0..sites.regions.len()).map(|region| watch(sites, region, goal)).collect();
        let grains = |region: usize, it: &Watched| sites.regions[region].bytes.div_ceil(it.grain);
        let is_local = |region: usize| sites.regions[region].space == Space::Local;
        let global = watched.iter().enumerate().filter(|(region, _)| !is_local(*region));
        let needed: u64 =
            global.filter_map(|(region, it)| it.as_ref().map(|it| grains(region, it) * it.width)).sum();
        let fold = needed.div_ceil((room * 3 / 4).max(1)).max(1);
        let (mut slots_at, mut slot_cells) = (0, DECISION_CELLS + sites.barriers.len() as u64);
        for (region, it) in
            watched.iter_mut().enumerate().filter_map(|(region, it)| Some((region, it.as_mut()?)))
        {
            let (end, grains) = match is_local(region) {
                true => (&mut slot_cells, grains(region, it)),
                false => (&mut slots_at, grains(region, it).div_ceil(CHUNK_GRAINS * fold) * CHUNK_GRAINS),
            };
            it.cells_at = *end;
            *end += grains * it.width;
        }
        // Groups that run at the same time should not share one.
        let slots = (room / 4 / slot_cells).clamp(1, device.compute_units.max(1) * 32 + 1);

        let (blocks, traces) = (sites.blocks.len(), usize::from(goal == Goal::Everything));
        let has_loops = sites.blocks.iter().any(|it| it.starts_loop.is_some());
        let events = if has_loops || sites.functions.len() > 1 {
            EVENTS_WITH_LOOPS
        } else {
            sites.positions as usize + 1
        };
        let traced_items = traces * (TRACE_EVENTS / events).min(MOST_TRACED_ITEMS);
        let sampled_items = traces * (SAMPLE_WORDS / blocks).min(MOST_SAMPLED_ITEMS);
        let barrier_entries = (sites.accesses.len() + 1) * KINDS.len();
        let tallies = if device.is_cpu() { 1 << 8 } else { 1 << 10 };
        let counts_at = FAULTS_AT + (barrier_entries + sites.barriers.len()) * FAULT_WORDS;
        let samples_at = counts_at + 2 * blocks * tallies * usize::from(goal.counts());
        let events_at = (samples_at + sampled_items * blocks).next_multiple_of(2);
        Self {
            watched,
            fold,
            shadow_cells: if goal == Goal::Counts { 1 } else { slots_at + slots * slot_cells },
            slots_at,
            slots,
            slot_cells,
            site_bits: sites.accesses.len().max(1).ilog2() + 1,
            barrier_entries,
            tallies,
            counts_at,
            samples_at,
            sampled_items,
            events_at,
            traced_items,
            events,
            report_words: events_at + 2 * traced_items * events,
        }
    }

    /// What `runtime.cl` needs.
    pub fn macros(&self, sites: &Sites, goal: Goal, device: &DeviceInfo) -> String {
        let numbers = [
            ("IS_CPU", device.is_cpu().into()),
            ("COUNTS", goal.counts().into()),
            ("CHECKS", goal.checks_bounds().into()),
            ("TRACES", (goal == Goal::Everything).into()),
            ("REGIONS", sites.regions.len().max(1)),
            ("BLOCKS", sites.blocks.len()),
            ("BARRIERS", sites.barriers.len().max(1)),
            ("SITE_BITS", self.site_bits as usize),
            ("FAULTS_AT", FAULTS_AT),
            ("FAULT_WORDS", FAULT_WORDS),
            ("KINDS", KINDS.len()),
            // No access has the number 0.
            ("DECISION_ENTRY", 0),
            ("BARRIER_ENTRIES", self.barrier_entries),
            ("TALLIES", self.tallies),
            ("COUNTS_AT", self.counts_at),
            ("SAMPLES_AT", self.samples_at),
            ("SAMPLED_ITEMS", self.sampled_items),
            ("EVENTS_AT", self.events_at),
            ("TRACED_ITEMS", self.traced_items),
            ("EVENTS", self.events),
            ("POSITION_SHIFT", POSITION_SHIFT as usize),
            ("DECISION_CELLS", DECISION_CELLS as usize),
            ("CHUNK_GRAINS", CHUNK_GRAINS as usize),
            ("FOLD", self.fold as usize),
            ("SLOTS_AT", self.slots_at as usize),
            ("SLOTS", self.slots as usize),
            ("SLOT_CELLS", self.slot_cells as usize),
        ];
        let all = numbers.into_iter().chain(KINDS.into_iter().zip(0..));
        all.map(|(name, number)| format!("#define CLPACE_{name} {number}u\n")).collect()
    }
}

fn watch(sites: &Sites, region: usize, goal: Goal) -> Option<Watched> {
    let own: Vec<&Access> = sites.accesses.iter().filter(|it| it.regions.contains(&region)).collect();
    // Atomics alone cannot race.
    if !goal.checks()
        || !own.iter().any(|it| it.action.stores())
        || own.iter().all(|it| it.action.is_atomic())
    {
        return None;
    }
    let width = if own.iter().all(|it| it.action.stores()) { 1 } else { 3 };
    Some(Watched { cells_at: 0, grain: own.iter().map(|it| it.grain).min()?, width })
}
