//! Reading what an instrumented launch left in its report.

use super::Instrumented;
use super::layout::{FAULT_WORDS, FAULTS_AT, KINDS};
use crate::syntax::Location;

/// The report of one launch.
pub struct Report<'a> {
    pub(super) kernel: &'a Instrumented,
    pub(super) bytes: &'a [u8],
}

/// The first time that something went wrong at one place.
#[derive(Clone, Debug)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// The line.
    pub at: Location,
    /// The global id of the work-item, and that of another if one takes part.
    pub work_items: Vec<Vec<u64>>,
}

/// What went wrong. An access is given by its place in [`Sites::accesses`](super::Sites::accesses).
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum FaultKind {
    /// The access lies `offset` bytes from the start of the region, and outside it.
    Outside { access: usize, region: usize, offset: i64 },
    /// Nothing orders two accesses to this byte of a region.
    Race { access: usize, other: usize, region: usize, offset: i64, is_in_group: bool },
    /// Likewise, but both store the same value.
    SameValue { access: usize, other: usize, region: usize, offset: i64 },
    /// The two work-items come to the barrier so often.
    Barrier { counts: [u32; 2] },
}

impl Instrumented {
    /// `bytes` is the first of the added buffers after a launch.
    pub fn report<'a>(&'a self, bytes: &'a [u8]) -> Report<'a> {
        Report { kernel: self, bytes }
    }
}

impl Report<'_> {
    pub(super) fn word(&self, at: usize) -> u32 {
        self.bytes.as_chunks().0.get(at).map_or(0, |word| u32::from_le_bytes(*word))
    }

    /// As the launch had it, along each of the three axes.
    pub fn local_size(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| u64::from(self.word(axis)).max(1))
    }

    /// How often each block ran, in the groups that did.
    pub fn counts(&self) -> Vec<f64> {
        let layout = &self.kernel.layout;
        let sum =
            |first: usize| (first..first + layout.tallies).map(|at| f64::from(self.word(at))).sum::<f64>();
        let count = |block| {
            let low = layout.counts_at + 2 * block * layout.tallies;
            sum(low) + sum(low + layout.tallies) * 2f64.powi(32)
        };
        (0..self.kernel.sites.blocks.len()).map(count).collect()
    }

    /// Whether the work-items of a group went different ways where a barrier depends on it.
    pub fn has_parted_ways(&self) -> bool {
        self.entry(0).is_some()
    }

    fn entry(&self, nth: usize) -> Option<[u32; FAULT_WORDS]> {
        let words: [u32; FAULT_WORDS] =
            std::array::from_fn(|word| self.word(FAULTS_AT + nth * FAULT_WORDS + word));
        if words[0] == 0 { None } else { Some(words) }
    }

    fn global_id(&self, item: u32) -> Vec<u64> {
        let local = self.local_size();
        let size: u64 = local.iter().product();
        let (mut group, mut lane) = (u64::from(item) / size, u64::from(item) % size);
        let id = |(global, local): (&u64, u64)| {
            let groups = global.div_ceil(local).max(1);
            let id = group % groups * local + lane % local;
            (group, lane) = (group / groups, lane / local);
            id
        };
        self.kernel.launch.global.iter().zip(local).map(id).collect()
    }

    /// In the order of the source.
    pub fn faults(&self) -> Vec<Fault> {
        let (sites, layout, mut faults) = (&self.kernel.sites, &self.kernel.layout, Vec::new());
        for (access, site) in sites.accesses.iter().enumerate() {
            for nth in 0..KINDS.len() {
                let Some([_, item, other_item, record, region, low, high, _]) =
                    self.entry((access + 1) * KINDS.len() + nth)
                else {
                    continue;
                };
                let other = ((record as usize) % (1 << layout.site_bits)).clamp(1, sites.accesses.len()) - 1;
                let (region, offset) = (
                    (region as usize).min(sites.regions.len() - 1),
                    (u64::from(high) << 32 | u64::from(low)) as i64,
                );
                let kind = match nth {
                    0 => FaultKind::Outside { access, region, offset },
                    1 | 2 => FaultKind::Race { access, other, region, offset, is_in_group: nth == 1 },
                    _ => FaultKind::SameValue { access, other, region, offset },
                };
                let items = if nth == 0 { &[item][..] } else { &[item, other_item] };
                faults.push(Fault {
                    kind,
                    at: site.at,
                    work_items: items.iter().map(|it| self.global_id(*it)).collect(),
                });
            }
        }
        for (nth, barrier) in sites.barriers.iter().enumerate() {
            if let Some([_, item, other_item, other, own, ..]) = self.entry(layout.barrier_entries + nth) {
                let kind = FaultKind::Barrier { counts: [own, other].map(|count| count.saturating_sub(1)) };
                faults.push(Fault {
                    kind,
                    at: barrier.at,
                    work_items: [item, other_item].map(|it| self.global_id(it)).into(),
                });
            }
        }
        faults
    }
}
