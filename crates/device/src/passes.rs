//! Enqueueing a job's launches with their host loops.

use std::ops::Range;
use std::time::{Duration, Instant};

use clpace_results::clock::Stamps;
use clpace_results::units::product;
use clpace_source::kernel::{KernelInfo, Launch};
use clpace_source::repetition::{self, Flag, HostLoop};
use clpace_source::types::Pattern;

use crate::driver::{Driver, missing};
use crate::memory::Memory;
use crate::protocol::{Failure, Result};

/// Under a time limit, a loop waits for the device after so many passes.
const PASSES_BETWEEN_WAITS: u64 = 64;

/// Launches that are bound to a program, and can be enqueued again and again.
pub struct Passes<'a, D: Driver> {
    program: &'a mut D::Compiled,
    launches: &'a [Launch],
    kernels: Vec<&'a KernelInfo>,
    /// `None` for a launch that has to be bound in each pass.
    ready: Vec<Option<D::Ready>>,
    /// The memory that stands in the place of each, after the swaps so far.
    places: Vec<usize>,
    /// For each launch, in all passes of the last time.
    pub work_items: Vec<u64>,
}

/// What a loop, or a launch outside one, has enqueued.
pub struct Enqueued<D: Driver> {
    /// The first event of each of its launches.
    first: Vec<Option<D::Event>>,
    /// The last event, unless it is among those.
    last: Option<D::Event>,
    is_loop: bool,
}

impl<'a, D: Driver> Passes<'a, D> {
    pub fn new(
        driver: &mut D,
        (program, kernels): &'a mut (D::Compiled, Vec<KernelInfo>),
        launches: &'a [Launch],
        memories: &[Memory<D>],
    ) -> Result<Self> {
        let kernel = |launch: &Launch| {
            kernels.iter().find(|it| it.name == launch.kernel).ok_or_else(|| missing(&launch.kernel))
        };
        let kernels = launches.iter().map(kernel).collect::<Result<_>>()?;
        let mut passes = Self {
            program,
            launches,
            kernels,
            ready: Vec::new(),
            places: (0..memories.len()).collect(),
            work_items: Vec::new(),
        };
        let swaps = launches.iter().flat_map(|it| &it.repetition.starts).any(|it| !it.swaps.is_empty());
        for (step, launch) in launches.iter().enumerate() {
            let is_fixed = !swaps && launch.repetition.changes.is_empty();
            let ready = if is_fixed { Some(passes.bind(driver, step, launch, memories)?) } else { None };
            passes.ready.push(ready);
        }
        Ok(passes)
    }

    fn bind(
        &mut self,
        driver: &mut D,
        step: usize,
        launch: &Launch,
        memories: &[Memory<D>],
    ) -> Result<D::Ready> {
        let views: Vec<&D::View> = self.places.iter().map(|&memory| &memories[memory].view).collect();
        driver.bind(self.program, step, self.kernels[step], launch, &views)
    }

    /// With a `limit` for each loop and each launch outside one, it also waits for them.
    pub fn enqueue(
        &mut self,
        driver: &mut D,
        memories: &[Memory<D>],
        limit: Option<Duration>,
    ) -> Result<Vec<Enqueued<D>>> {
        (self.places, self.work_items) = ((0..memories.len()).collect(), vec![0; self.launches.len()]);
        repetition::loops(self.launches)
            .into_iter()
            .map(|steps| self.enqueue_loop(driver, memories, steps, limit))
            .collect()
    }

    fn enqueue_loop(
        &mut self,
        driver: &mut D,
        memories: &[Memory<D>],
        steps: Range<usize>,
        limit: Option<Duration>,
    ) -> Result<Enqueued<D>> {
        let (launches, once) = (
            self.launches,
            HostLoop { launches: 1, passes: 1, clears: Vec::new(), swaps: Vec::new(), flag: None },
        );
        let given = launches[steps.start].repetition.starts.as_ref();
        let HostLoop { passes, clears, swaps, flag, .. } = given.unwrap_or(&once);
        let mut enqueued = Enqueued::<D> {
            first: steps.clone().map(|_| None).collect(),
            last: None,
            is_loop: given.is_some(),
        };
        let mut current: Vec<Launch> = Vec::new();
        // A CPU driver compiles during a launch's first pass, which does not count.
        let mut started = Instant::now();
        for pass in 0..*passes {
            for &memory in clears {
                memories[self.places[memory]].fill(driver, Pattern(0))?;
            }
            for (nth, step) in steps.clone().enumerate().filter(|(_, step)| launches[*step].runs_in(pass)) {
                let (event, items) = match &self.ready[step] {
                    Some(ready) => (driver.enqueue(ready)?, product(&launches[step].global)),
                    None => {
                        if current.is_empty() {
                            current = launches[steps.clone()].to_vec();
                        }
                        current[nth].set_pass(&launches[step].repetition.changes, pass);
                        let ready = self.bind(driver, step, &current[nth], memories)?;
                        (driver.enqueue(&ready)?, product(&current[nth].global))
                    }
                };
                self.work_items[step] = self.work_items[step].saturating_add(items);
                let is_first = enqueued.first[nth].is_none();
                if let Some(limit) = limit.filter(|_| is_first) {
                    driver.wait_within(&event, limit)?;
                    started = Instant::now();
                }
                if is_first {
                    enqueued.first[nth] = Some(event);
                } else {
                    enqueued.last = Some(event);
                }
            }
            swaps.iter().for_each(|&[a, b]| self.places.swap(a, b));
            let waits = flag.is_some() || pass % PASSES_BETWEEN_WAITS == 0 || pass + 1 == *passes;
            if let Some((limit, event)) = limit.zip(enqueued.last.as_ref()).filter(|_| waits) {
                let timed_out = |failure| {
                    if let Failure::Timeout(_) = failure { Failure::Timeout(limit) } else { failure }
                };
                let left = limit.checked_sub(started.elapsed()).ok_or(Failure::Timeout(limit))?;
                driver.wait_within(event, left).map_err(timed_out)?;
            }
            if flag.map(|flag| self.says_stop(driver, memories, flag)).transpose()? == Some(true) {
                break;
            }
        }
        Ok(enqueued)
    }

    fn says_stop(
        &self,
        driver: &D,
        memories: &[Memory<D>],
        Flag { memory, bytes, stops_at_zero }: Flag,
    ) -> Result<bool> {
        let mut element = vec![0; bytes];
        memories[self.places[memory]].download(driver, 0, &mut element)?;
        Ok(element.iter().all(|byte| *byte == 0) == stops_at_zero)
    }

    /// Moves each swapped memory's contents to where its name now points.
    pub fn settle(&mut self, driver: &D, memories: &[Memory<D>]) -> Result<()> {
        for name in 0..self.places.len() {
            let holder = self.places[name];
            if holder != name {
                memories[name].exchange(driver, &memories[holder])?;
                let displaced = self.places.iter().position(|&it| it == name).unwrap_or(name);
                self.places.swap(name, displaced);
            }
        }
        Ok(())
    }
}

impl<D: Driver> Enqueued<D> {
    /// One for each launch. A loop's time runs from its first start to its last end, since what the host does
    /// between launches is part of it. Its launches share that time as they share their first pass.
    pub fn stamps(&self, driver: &D) -> Result<Vec<Stamps>> {
        let of =
            |event: &Option<D::Event>| event.as_ref().map_or(Ok(Stamps::LEFT_OUT), |it| driver.stamps(it));
        let mut all = self.first.iter().map(of).collect::<Result<Vec<_>>>()?;
        let ran = || all.iter().filter(|it| !it.is_left_out);
        let duration = |it: &Stamps| it.ended.saturating_sub(it.started) as f64;
        let (started, busy) =
            (ran().map(|it| it.started).min().unwrap_or(0), ran().map(duration).sum::<f64>());
        let ended = ran().map(|it| it.ended).chain([of(&self.last)?.ended]).max().unwrap_or(0);
        if self.is_loop && busy > 0.0 {
            for it in all.iter_mut().filter(|it| !it.is_left_out) {
                it.ended =
                    it.started + (duration(it) / busy * ended.saturating_sub(started) as f64).round() as u64;
            }
        }
        Ok(all)
    }
}
