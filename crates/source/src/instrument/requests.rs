//! What it takes to serve the accesses that a warp makes together.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::sites::{Access, Action, Sites};
use crate::syntax::Space;

/// What a GPU moves at the least.
pub const SECTOR_BYTES: u64 = 32;
/// What a CPU moves at the least.
pub const CACHE_LINE_BYTES: u64 = 64;
/// A GPU's cache serves one such line in a turn, and its local memory one word from each bank.
const TURN_BYTES: u64 = 128;
const BANK_BYTES: u64 = 4;
const BANKS: u64 = TURN_BYTES / BANK_BYTES;
/// The values that a compiler is taken to keep in registers, and the cache lines that one access is taken to find again.
const KEPT_VALUES: usize = 64;
const RECENT_LINES: usize = 16;

/// Sums over the traced requests of one access. A request is one warp's.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// The lanes of all requests, with those that a compiler spares.
    pub all_lanes: u64,
    /// Without those whose values a compiler would keep in registers, as are all figures below.
    pub requests: u64,
    /// Their lanes.
    pub lanes: u64,
    /// Of global memory.
    pub sectors: u64,
    /// What the same bytes would take side by side.
    pub fewest_sectors: u64,
    /// The turns of the cache, or of local memory.
    pub turns: u64,
    /// What they would be without scattered lines or bank conflicts.
    pub fewest_turns: u64,
    /// The lanes whose address the group had not used before.
    pub new_lanes: u64,
    /// The sectors that the group had not used before.
    pub new_sectors: u64,
    /// The lanes that use the very address that they had here the last time.
    pub own_repeats: u64,
    /// For atomics: the most lanes with one address, and the addresses that no traced work-item had used.
    pub collisions: u64,
    /// See `collisions`.
    pub new_addresses: u64,
    /// In a CPU's order: the cache lines that it had not used lately.
    pub new_lines: u64,
    /// The usual distance in bytes to the next lane's address or, in a CPU's order, to its own next one.
    pub stride: Option<i64>,
}

/// What one access has done lately.
#[derive(Clone, Default)]
struct History {
    /// The digest of its last addresses in this warp, and its region's version then.
    last: Option<(u64, u64)>,
    last_address: Option<u64>,
    lines: VecDeque<u64>,
    strides: FxHashMap<i64, u64>,
}

pub struct Requests<'a> {
    sites: &'a Sites,
    width: usize,
    traffic: Vec<Traffic>,
    histories: Vec<History>,
    /// For each region. It rises with each store or barrier after which a compiler has to load again.
    versions: Vec<u64>,
    /// The digests and versions of what was loaded in this pass of a loop.
    kept: VecDeque<(u64, u64)>,
    barriers: u64,
    /// What the group has used, with whether it stored and, in local memory, the barriers before.
    addresses: FxHashSet<(u64, u64)>,
    sectors: FxHashSet<(u64, u64)>,
    atomic_addresses: FxHashSet<u64>,
}

/// The different units of this size that the lanes touch.
fn units(lanes: &[(usize, u64)], bytes: u64, unit: u64) -> Vec<u64> {
    let mut all: Vec<u64> = lanes.iter().flat_map(|(_, at)| at / unit..=(at + bytes - 1) / unit).collect();
    all.sort_unstable();
    all.dedup();
    all
}

impl<'a> Requests<'a> {
    pub fn new(sites: &'a Sites, width: usize) -> Self {
        Self {
            sites,
            width,
            traffic: vec![Traffic::default(); sites.accesses.len()],
            histories: vec![History::default(); sites.accesses.len()],
            versions: vec![0; sites.regions.len()],
            kept: VecDeque::new(),
            barriers: 0,
            addresses: FxHashSet::default(),
            sectors: FxHashSet::default(),
            atomic_addresses: FxHashSet::default(),
        }
    }

    pub fn start_group(&mut self) {
        self.addresses.clear();
        self.sectors.clear();
        self.histories.iter_mut().for_each(|it| it.last_address = None);
    }

    pub fn start_warp(&mut self) {
        self.histories.iter_mut().for_each(|it| it.last = None);
        self.kept.clear();
        self.barriers = 0;
    }

    /// Of a loop that a compiler cannot write out.
    pub fn start_pass(&mut self) {
        self.kept.clear();
    }

    pub fn pass_barrier(&mut self) {
        self.barriers += 1;
        self.versions.iter_mut().for_each(|it| *it += 1);
    }

    /// Each lane comes with its address, whose high bits are its region.
    pub fn serve(&mut self, nth: usize, region: usize, lanes: &[(usize, u64)]) {
        let access = &self.sites.accesses[nth];
        self.traffic[nth].all_lanes += lanes.len() as u64;
        let digest = FxBuildHasher.hash_one((lanes, access.bytes));
        let is_repeat = self.histories[nth].last.is_some_and(|(last, _)| last == digest);
        if region >= self.versions.len() || access.bytes == 0 || self.is_spared(nth, region, digest) {
            return;
        }
        let (traffic, count) = (&mut self.traffic[nth], lanes.len() as u64);
        traffic.requests += 1;
        traffic.lanes += count;
        traffic.own_repeats += if is_repeat { count } else { 0 };
        let context = u64::from(access.action.stores())
            + if access.space == Space::Local { 2 * self.barriers } else { 0 };
        traffic.new_lanes +=
            lanes.iter().filter(|(_, at)| self.addresses.insert((*at, context))).count() as u64;
        if access.action.is_atomic() {
            let alike = |(_, at): &(usize, u64)| lanes.iter().filter(|it| it.1 == *at).count();
            traffic.collisions += lanes.iter().map(alike).max().unwrap_or(0) as u64;
            traffic.new_addresses +=
                lanes.iter().filter(|(_, at)| self.atomic_addresses.insert(*at)).count() as u64;
        }
        if self.width == 1 {
            return self.serve_in_turn(nth, lanes[0].1);
        }
        for pair in lanes.windows(2).take(2) {
            *self.histories[nth].strides.entry(pair[1].1.wrapping_sub(pair[0].1) as i64).or_default() += 1;
        }
        if access.space == Space::Local {
            return serve_from_banks(traffic, access, lanes);
        }
        let (sectors, grain) = (units(lanes, access.bytes, SECTOR_BYTES), access.grain);
        let useful = units(lanes, access.bytes, grain).len() as u64 * grain;
        traffic.sectors += sectors.len() as u64;
        traffic.fewest_sectors += useful.div_ceil(SECTOR_BYTES);
        traffic.turns += units(lanes, access.bytes, TURN_BYTES).len() as u64;
        traffic.fewest_turns += useful.div_ceil(TURN_BYTES);
        traffic.new_sectors +=
            sectors.into_iter().filter(|it| self.sectors.insert((*it, context))).count() as u64;
    }

    /// Whether a compiler would have the values in registers. It also notes what this request changes in that.
    fn is_spared(&mut self, nth: usize, region: usize, digest: u64) -> bool {
        let (access, regions) = (&self.sites.accesses[nth], &self.sites.regions);
        let key = (digest, self.versions[region]);
        let is_unchanged = self.histories[nth].last == Some(key);
        let is_spared = match access.action {
            Action::Load => is_unchanged || self.kept.contains(&key),
            Action::Store | Action::Update => is_unchanged && regions[region].is_distinct,
            Action::Atomic | Action::AtomicLoad => false,
        };
        if access.action.stores() {
            for (other, version) in self.versions.iter_mut().enumerate() {
                let may_overlap = regions[other].space == access.space
                    && !regions[other].is_distinct
                    && !regions[region].is_distinct;
                *version += u64::from(other == region || may_overlap);
            }
        }
        let key = (digest, self.versions[region]);
        self.histories[nth].last = Some(key);
        if !is_spared && !access.action.is_atomic() {
            self.kept.push_front(key);
            self.kept.truncate(KEPT_VALUES);
        }
        is_spared
    }

    fn serve_in_turn(&mut self, nth: usize, address: u64) {
        let (traffic, history) = (&mut self.traffic[nth], &mut self.histories[nth]);
        for line in
            address / CACHE_LINE_BYTES..=(address + self.sites.accesses[nth].bytes - 1) / CACHE_LINE_BYTES
        {
            if !history.lines.contains(&line) {
                traffic.new_lines += 1;
                history.lines.push_front(line);
                history.lines.truncate(RECENT_LINES);
            }
        }
        if let Some(last) = history.last_address.replace(address) {
            *history.strides.entry(address.wrapping_sub(last) as i64).or_default() += 1;
        }
    }

    pub fn into_traffic(mut self) -> Vec<Traffic> {
        for (traffic, history) in self.traffic.iter_mut().zip(self.histories) {
            let all: u64 = history.strides.values().sum();
            traffic.stride =
                history.strides.into_iter().find(|(_, count)| 2 * count > all).map(|(stride, _)| stride);
        }
        self.traffic
    }
}

/// Wide values are served for a half or a quarter of the warp at a time, and only lanes that are served together conflict.
fn serve_from_banks(traffic: &mut Traffic, access: &Access, lanes: &[(usize, u64)]) {
    let together = (TURN_BYTES / access.bytes.next_power_of_two().clamp(BANK_BYTES, 16)) as usize;
    let (mut parts, mut conflicts) = (0u64, 0);
    for part in lanes.chunk_by(|a, b| a.0 / together == b.0 / together) {
        let (words, mut in_bank) = (units(part, access.bytes, BANK_BYTES), [0; BANKS as usize]);
        words.iter().for_each(|word| in_bank[(word % BANKS) as usize] += 1);
        let fewest = (words.len() as u64).div_ceil(BANKS);
        parts += fewest;
        conflicts += in_bank.into_iter().max().unwrap_or(0) - fewest;
    }
    // Two parts that share their words go together.
    let fewest = (units(lanes, access.bytes, BANK_BYTES).len() as u64).div_ceil(BANKS).max(parts.div_ceil(2));
    traffic.fewest_turns += fewest;
    traffic.turns += fewest + conflicts;
}
