//! The travelling salesman's problem, by a MAX-MIN ant system.

mod program;

use std::time::Instant;

use clpace_device::protocol;
use clpace_results::{AntSearch, Ending, TspResult};
use clpace_solvers::tsp::Cities;
use clpace_source::kernel::Launch;

use crate::solver::{Pace, ProgressTracker, SolveOptions, SolverWorker, seed_for};
use crate::{CheckError, Options, Result, devices};
use program::{COLONY_BYTES, Colonies};

/// For a run with no limits, in iterations.
const STAGNATION: u64 = 2000;
/// Iterations between two looks at the target and at stagnation.
const CHECKPOINT: u64 = 32;

/// How [`tsp`] searches.
#[derive(Clone, Debug, Default)]
pub struct TspOptions {
    /// In all colonies. By default they fill the device.
    pub ants: Option<u64>,
    /// Leaves each ant's tour as it was built.
    pub skip_local_search: bool,
    /// When the search ends, and its launch shape.
    pub solve: SolveOptions,
}

/// Cancelling gives the best so far.
///
/// ```
/// let cities = clpace::Cities::in_plane(vec![[0.0, 0.0], [4.0, 3.0], [4.0, 0.0], [0.0, 3.0], [2.0, 0.0]])?;
/// let result = clpace::tsp(&cities, &Default::default(), &Default::default())?;
/// assert_eq!(result.length, 14.0);
/// # Ok::<(), clpace::Error>(())
/// ```
pub fn tsp(cities: &Cities, options: &Options, settings: &TspOptions) -> Result<TspResult> {
    let (order, mut search) = forage(devices::choose(options)?, cities, options, settings, "")?;
    if cities.is_mostly_rounded_to_zero(&order) {
        search.run.notes.push(clpace_results::NoteKind::RoundedToZero.says(
            "TSPLIB rounds lengths to whole numbers, which makes most edges 0 here; scale the coordinates up, \
             or give them as CSV",
        ));
    }
    Ok(TspResult { search: Some(search), ..cities.describe(&order) })
}

/// Gives the cities' order.
pub(crate) fn forage(
    chosen: devices::Chosen,
    cities: &Cities,
    options: &Options,
    settings: &TspOptions,
    build_options: &str,
) -> Result<(Vec<u32>, AntSearch)> {
    let nest = Colonies::new(cities, &chosen.0.info, settings)?;
    let plan = nest.plan(cities, &chosen.0.info, build_options)?;
    let seed = seed_for(options.seed, 0);
    let begin = |solver: &mut SolverWorker| solver.trip(&[], iteration(solver, &nest, seed, 0).into(), &[]);
    let trial = |solver: &mut SolverWorker| begin(solver).map(|()| vec![("seed", seed), ("iteration", 1)]);
    let mut solver = SolverWorker::open(chosen, plan, options, &settings.solve)?;
    solver.tune(options, &settings.solve, trial)?;
    begin(&mut solver).map_err(|failure| solver.explain(failure))?;

    let tracker = ProgressTracker::start(&mut solver, options, &settings.solve, STAGNATION);
    let mut search = Search { solver, nest, cities, seed, tracker, record: u64::MAX, best: None };
    let ending = search.run();
    let Search { mut solver, nest, tracker, best, .. } = search;
    let stop = tracker.ending(ending, &solver)?;
    let order = best.ok_or_else(|| tracker.no_answer())?.1;
    if !cities.is_tour(&order) {
        return Err(CheckError::BrokenTour { device: solver.device().name.clone() }.into());
    }
    let search = AntSearch {
        tours: tracker.work,
        iterations: tracker.steps,
        ants: nest.all_ants(),
        colonies: nest.colonies,
        local_search: nest.local_search,
        run: tracker.finish(&mut solver, stop),
    };
    Ok((order, search))
}

fn iteration(solver: &SolverWorker, nest: &Colonies, seed: u32, number: u64) -> [Launch; 2] {
    let lanes = nest.laying_lanes.min(solver.group_limit("lay"));
    let scalars = [("seed", seed), ("iteration", number as u32), ("lanes", lanes as u32)];
    [solver.main_launch(&scalars), solver.launch("lay", nest.colonies * lanes, lanes, &scalars)]
}

struct Search<'a> {
    solver: SolverWorker,
    nest: Colonies,
    cities: &'a Cities,
    seed: u32,
    tracker: ProgressTracker<'a>,
    /// In the device's own lengths, which may be rounded otherwise than the true ones.
    record: u64,
    best: Option<(f64, Vec<u32>)>,
}

impl Search<'_> {
    fn run(&mut self) -> protocol::Result<Ending> {
        let mut pace = Pace::default();
        loop {
            let (done, left) = (self.tracker.steps, self.tracker.work_left() / self.nest.all_ants());
            let left = left.min(u64::from(u32::MAX) - done);
            let decides = done % CHECKPOINT == 0 || self.tracker.limits.work.is_none();
            let concluded = if decides { self.tracker.conclusion() } else { None };
            let exhausted = if left == 0 { Some(Ending::Budget) } else { None };
            if done > 0
                && let Some(ending) = concluded.or(self.tracker.interruption()).or(exhausted)
            {
                return Ok(ending);
            }
            let count =
                pace.steps_in_trip(self.tracker.time_left()).min(left).min(CHECKPOINT - done % CHECKPOINT);
            let started = Instant::now();
            self.advance(count)?;
            pace.record(count, started.elapsed());
            self.tracker.report();
        }
    }

    fn advance(&mut self, count: u64) -> protocol::Result<()> {
        let numbers = self.tracker.steps + 1..=self.tracker.steps + count;
        let launches =
            numbers.flat_map(|number| iteration(&self.solver, &self.nest, self.seed, number)).collect();
        let colonies =
            self.solver.read(launches, ("colonies", 0..self.nest.colonies as usize * COLONY_BYTES))?;
        let records =
            colonies.chunks_exact(COLONY_BYTES).map(|it| bytemuck::pod_read_unaligned::<u64>(&it[..8]));
        let leader = records.zip(0..).min();
        self.tracker.steps += count;
        self.tracker.work += count * self.nest.all_ants();
        if let Some((record, colony)) = leader.filter(|(record, _)| *record <= self.record) {
            let (city, bytes) = (self.nest.city, self.cities.len() * self.nest.city.size);
            let tour = self.solver.read(Vec::new(), ("records", colony * bytes..(colony + 1) * bytes))?;
            let last = self.cities.len() as u64 - 1;
            let order: Vec<u32> =
                tour.chunks_exact(city.size).map(|it| city.read_bits(it).min(last) as u32).collect();
            let length = self.cities.length(&order);
            self.record = record;
            self.tracker.record(length);
            if self.best.as_ref().is_none_or(|best| length <= best.0) {
                self.best = Some((length, order));
            }
        }
        Ok(())
    }
}
