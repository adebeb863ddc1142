//! Playing the traces of neighbouring work-items side by side, as the lanes of a warp.
//!
//! The lanes with the lowest position go first and the others wait, which joins them again after a branch or a loop.

use super::layout::{POSITION_SHIFT, REGION_SHIFT};
use super::report::Report;
use super::requests::{Requests, Traffic};

/// What the sampled work-items did, in warps of some width. A width of 1 is a CPU's order.
pub struct Replay {
    /// The work-items that were traced.
    pub work_items: usize,
    /// For each block, the share of a warp's lanes that run it. `None` where no sampled work-item did.
    pub active_lanes: Vec<Option<f64>>,
    /// For each access.
    pub traffic: Vec<Traffic>,
}

#[derive(Clone, Copy)]
enum Site {
    Block(usize),
    Access(usize),
    Barrier,
}

/// How often warps ran a block, and with how many lanes in all.
#[derive(Clone, Copy, Default)]
struct Runs {
    warps: u64,
    lanes: u64,
}

type Trace<'a> = &'a [[u8; 8]];

fn position_of(event: &[u8; 8]) -> usize {
    (u64::from_le_bytes(*event) >> POSITION_SHIFT) as usize
}

struct Player<'a> {
    report: &'a Report<'a>,
    sites: Vec<Site>,
    runs: Vec<Runs>,
    requests: Requests<'a>,
}

impl Report<'_> {
    /// With `width` lanes in a warp.
    pub fn replay(&self, width: usize) -> Replay {
        let (sites, layout) = (&self.kernel.sites, &self.kernel.layout);
        let mut by_position = vec![Site::Barrier; sites.positions as usize + 1];
        sites
            .blocks
            .iter()
            .enumerate()
            .for_each(|(nth, it)| by_position[it.position as usize] = Site::Block(nth));
        sites
            .accesses
            .iter()
            .enumerate()
            .for_each(|(nth, it)| by_position[it.position as usize] = Site::Access(nth));
        let runs = vec![Runs::default(); sites.blocks.len()];
        let mut player =
            Player { report: self, sites: by_position, runs, requests: Requests::new(sites, width) };

        let events =
            self.bytes.get(4 * layout.events_at..4 * layout.report_words).unwrap_or_default().as_chunks().0;
        let traces: Vec<Trace> = events
            .chunks(layout.events)
            .map(|it| &it[..it.partition_point(|event| *event != [0; 8])])
            .collect();
        for group in traces.chunks(self.local_size().iter().product::<u64>() as usize) {
            player.requests.start_group();
            group.chunks(width).for_each(|warp| player.play(warp.to_vec()));
        }
        let share = |it: &Runs| {
            if it.warps == 0 { None } else { Some(it.lanes as f64 / (it.warps * width as u64) as f64) }
        };
        // Long loops are traced only at their start, where most lanes are still there.
        let lesser =
            |(traced, whole): (&Runs, &Runs)| share(traced).into_iter().chain(share(whole)).reduce(f64::min);
        let whole = self.fewest_runs(width);
        let in_step = |it: &Runs| it.warps > 0 && it.lanes == it.warps * width as u64;
        // The larger sample is exact for a block that is in no loop.
        let is_once = |block: usize| {
            let position = sites.blocks[block].position;
            block >= sites.entry
                && !sites
                    .blocks
                    .iter()
                    .any(|it| it.starts_loop.is_some_and(|span| (it.position..=span.end).contains(&position)))
        };
        let active = |(block, pair): (usize, (&Runs, &Runs))| {
            if is_once(block) || in_step(pair.0) { share(pair.1).or(share(pair.0)) } else { lesser(pair) }
        };
        Replay {
            work_items: traces.iter().filter(|it| !it.is_empty()).count(),
            active_lanes: player.runs.iter().zip(&whole).enumerate().map(active).collect(),
            traffic: player.requests.into_traffic(),
        }
    }

    /// A warp runs a block at least as often as its busiest lane.
    fn fewest_runs(&self, width: usize) -> Vec<Runs> {
        let (layout, blocks) = (&self.kernel.layout, self.kernel.sites.blocks.len());
        let items: Vec<usize> = (0..layout.sampled_items).collect();
        let warps = items
            .chunks(self.local_size().iter().product::<u64>() as usize)
            .flat_map(|group| group.chunks(width));
        let mut all = vec![Runs::default(); blocks];
        for warp in warps {
            for (block, runs) in all.iter_mut().enumerate() {
                let counts =
                    warp.iter().map(|item| u64::from(self.word(layout.samples_at + item * blocks + block)));
                runs.warps += counts.clone().max().unwrap_or(0);
                runs.lanes += counts.sum::<u64>();
            }
        }
        all
    }
}

impl Player<'_> {
    fn play(&mut self, mut lanes: Vec<Trace>) {
        let kernel = self.report.kernel;
        let is_cut: Vec<bool> = lanes.iter().map(|it| it.len() == kernel.layout.events).collect();
        let mut active: Vec<(usize, u64)> = Vec::new();
        self.requests.start_warp();
        while let Some(position) = lanes.iter().filter_map(|it| it.first()).map(position_of).min() {
            // A lane whose trace was full would look idle from here on.
            if lanes.iter().zip(&is_cut).any(|(lane, is_cut)| *is_cut && lane.is_empty()) {
                return;
            }
            active.clear();
            for (lane, trace) in lanes.iter_mut().enumerate() {
                if let Some((event, rest)) =
                    trace.split_first().filter(|(event, _)| position_of(event) == position)
                {
                    active.push((lane, u64::from_le_bytes(*event) & ((1 << POSITION_SHIFT) - 1)));
                    *trace = rest;
                }
            }
            match self.sites.get(position) {
                Some(&Site::Block(block)) => match kernel.sites.blocks[block].starts_loop {
                    // One lane's trace skips the rest of this loop, so all do.
                    Some(span) if active.iter().any(|(_, is_muted)| *is_muted != 0) => {
                        for trace in &mut lanes {
                            *trace = &trace[trace
                                .iter()
                                .take_while(|it| position_of(it) <= span.end as usize)
                                .count()..];
                        }
                    }
                    span => {
                        self.runs[block].warps += 1;
                        self.runs[block].lanes += active.len() as u64;
                        if span.is_some_and(|it| !it.is_fixed) {
                            self.requests.start_pass();
                        }
                    }
                },
                Some(&Site::Access(access)) => {
                    self.requests.serve(access, (active[0].1 >> REGION_SHIFT) as usize, &active)
                }
                Some(Site::Barrier) | None => self.requests.pass_barrier(),
            }
        }
    }
}
