//! The finals of a search for other objectives: measuring the contenders, and checking those on the front.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use clpace_device::protocol::TimeMode;
use clpace_job::Objectives;
use clpace_results::stats::{Timing, median};
use clpace_results::{Contender, Finalist, Measures, NoteKind, Rates, Status, Tradeoffs};

use super::{Workers, faults};
use crate::objectives::{Entrant, Field, Meter};
use crate::prepared::PreparedJob;
use crate::timer::{self, Clock, Sample};
use crate::trials::{FinalsResult, SharedSearch};
use crate::{Error, Event, Result};

/// Steps of the energy counter for each contender, and for each later turn of the closest.
const FIRST_STEPS: usize = 3;
const TURN_STEPS: usize = 5;
const TURNS: usize = 2;
const MOST_IN_TURNS: usize = 3;
const MOST_CONTENDERS: usize = 48;
/// For timing a contender where no power is measured.
const TIMING: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Readings {
    samples: Vec<Sample>,
    watts: Vec<f64>,
}

struct Contest<'c, 'a> {
    shared: &'c SharedSearch<'a>,
    prepared: &'c PreparedJob,
    workers: &'c mut Workers,
    meter: Option<Meter>,
    field: Field<'c>,
    /// By the trial's number.
    readings: HashMap<usize, Readings>,
    /// Trials that passed the fault check, and how many did not.
    sound: HashSet<usize>,
    faulty: usize,
}

/// The finalists are the front, and the first of them is the winner.
pub fn hold(
    shared: &SharedSearch,
    prepared: &PreparedJob,
    workers: &mut Workers,
    objectives: &Objectives,
    meter: Option<Meter>,
) -> Result<FinalsResult> {
    workers.set_limits(&shared.options.limits());
    let mut entrants = Vec::new();
    for (&number, entry) in &shared.progress.lock().entries {
        let Some(time_ns) = entry.trial.time_ns() else { continue };
        let (values, measures) =
            (entry.assignment.values.clone(), Measures::new(time_ns, None, entry.trial.error));
        entrants.push(Entrant { number, values, measures, scores: None });
    }
    let field = Field { objectives, entrants };
    let (readings, sound) = Default::default();
    let mut contest = Contest { shared, prepared, workers, meter, field, readings, sound, faulty: 0 };
    match contest.run() {
        // What was measured before an interrupt is still a result.
        Ok(()) | Err(Error::Interrupted) => contest.result(),
        Err(error) => Err(error),
    }
}

impl Contest<'_, '_> {
    fn run(&mut self) -> Result<()> {
        if self.meter.is_some() {
            self.shared.options.report(Event::Stage("measuring the contenders' energy"));
        }
        self.measure_contenders()?;
        // A reader wants to know what the winner gains over the default.
        let is_default = |it: &Entrant| it.values == self.shared.default && it.scores.is_none();
        if let Some(default) = self.field.entrants.iter().find(|it| is_default(it))
            && !self.is_late()
        {
            self.measure(default.number, FIRST_STEPS)?;
        }
        self.measure_closest_in_turns()?;
        while self.disqualify_one_faulty()? {
            if self.faulty == faults::MOST_WINNERS {
                self.note(
                    NoteKind::Fault,
                    "the best configurations all have faults; each trial's message names its own",
                );
                self.field.entrants.retain(|it| self.sound.contains(&it.number));
                break;
            }
            self.measure_contenders()?;
        }
        if self.field.front().is_empty() && !self.field.entrants.is_empty() {
            self.note(
                NoteKind::NoFiniteScore,
                "no configuration that is right has a finite value of every objective",
            );
        }
        Ok(())
    }

    fn note(&self, kind: NoteKind, message: &str) {
        let (note, notes) = (kind.says(message), &mut self.shared.progress.lock().notes);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    fn is_late(&self) -> bool {
        self.shared.schedule.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    fn measure_contenders(&mut self) -> Result<()> {
        while let Some(next) = self.field.next_contender()? {
            if (self.is_late() || self.readings.len() >= MOST_CONTENDERS) && !self.field.front().is_empty() {
                self.note(
                    NoteKind::StoppedEarly,
                    "not every contender was measured, so one that is better may be missing",
                );
                break;
            }
            self.measure(self.field.entrants[next].number, FIRST_STEPS)?;
        }
        Ok(())
    }

    /// A device warms up under load and then draws more, so the closest take turns.
    fn measure_closest_in_turns(&mut self) -> Result<()> {
        let closest = self.field.close_to_winner().into_iter().take(MOST_IN_TURNS);
        let mut numbers: Vec<usize> = closest.map(|index| self.field.entrants[index].number).collect();
        for _ in 0..TURNS {
            if self.is_late() {
                break;
            }
            for &number in &numbers {
                self.measure(number, TURN_STEPS)?;
            }
            numbers.reverse();
        }
        Ok(())
    }

    /// Adds to a trial's readings, or disqualifies it if it fails now.
    fn measure(&mut self, number: usize, steps: usize) -> Result<()> {
        let Some(index) = self.field.entrants.iter().position(|it| it.number == number) else {
            return Ok(());
        };
        let fault = match self.read(index, steps) {
            Ok(fault) => fault.map(|fault| (Status::Wrong, fault)),
            Err(Error::Check(failure)) => Some((Status::Crashed, failure.to_string())),
            Err(error) => return Err(error),
        };
        if let Some((status, cause)) = fault {
            return self.disqualify(index, status, format!("on a second run, {cause}"));
        }
        let Readings { samples, watts } = &self.readings[&number];
        let time_ns = median(&self.shared.clock_for(samples).times(samples));
        let entrant = &mut self.field.entrants[index];
        let power_w = if watts.is_empty() { None } else { Some(median(watts)) };
        entrant.measures = Measures::new(time_ns, power_w, entrant.measures.error);
        entrant.scores = Some(self.field.objectives.scores(&entrant.values, &entrant.measures)?);
        Ok(())
    }

    /// Says what is wrong with the output, if anything.
    fn read(&mut self, index: usize, steps: usize) -> Result<Option<String>> {
        let Entrant { number, values, .. } = &self.field.entrants[index];
        let prepared = self.prepared.with_types_of(values);
        let worker = self.workers.holding(prepared.program(values)?.key());
        let candidate = prepared.load(worker, values)?;
        if let Some(fault) = prepared.check(worker, &candidate)? {
            return Ok(Some(fault));
        }
        let mut launch = |count| worker.time(&candidate, prepared.setups(), count, TimeMode::Warm);
        let Readings { samples, watts } = self.readings.entry(*number).or_default();
        match &mut self.meter {
            Some(meter) => watts.push(meter.watts(steps, || {
                samples.extend(launch(timer::next_batch(samples))?);
                Ok(())
            })?),
            None => samples.extend(timer::measure(launch, Clock::Wall, TIMING.as_nanos() as f64)?.samples),
        }
        Ok(None)
    }

    fn disqualify(&mut self, index: usize, status: Status, message: String) -> Result<()> {
        let number = self.field.entrants.remove(index).number;
        // A failure that may have come from outside is not stored, so the next tuning tries again.
        self.shared.disqualify(number, status, message, status == Status::Crashed)
    }

    /// Checks the front for races and bounds, and says whether that changed it.
    fn disqualify_one_faulty(&mut self) -> Result<bool> {
        for index in self.field.front() {
            let (Entrant { number, values, .. }, mut notes) = (&self.field.entrants[index], Vec::new());
            if self.sound.contains(number) {
                continue;
            }
            if let Some(fault) = faults::fault_of(self.prepared, values, self.workers, &mut notes)? {
                self.faulty += 1;
                self.disqualify(index, Status::Wrong, fault.to_string())?;
                return Ok(true);
            }
            self.sound.insert(*number);
            notes.iter().for_each(|note| self.note(note.kind, &note.message));
        }
        Ok(false)
    }

    fn result(&self) -> Result<FinalsResult> {
        let (problem, front) = (self.shared.problem, self.field.front());
        let (mut finalists, mut contenders) = (Vec::new(), Vec::new());
        let others = self.field.measured().into_iter().filter(|index| !front.contains(index));
        for index in front.iter().copied().chain(others) {
            let Entrant { number, values, measures, scores } = &self.field.entrants[index];
            let configuration = self.shared.progress.lock().entries[number].trial.configuration.clone();
            let (samples, on_front) = (&self.readings[number].samples, front.contains(&index));
            if on_front {
                finalists.push(Finalist {
                    configuration: configuration.clone(),
                    kernel: Timing::of(&self.shared.clock_for(samples).times(samples)),
                    wall: Some(Timing::of(&Clock::Wall.times(samples))),
                    rates: Rates::new(problem.counts(values)?, measures.time_ns),
                    tie: false,
                    build_options: problem.job.macros(values)?.build_options(&problem.job.source),
                });
            }
            let scores = scores.clone().unwrap_or_default();
            contenders.push(Contender { configuration, measures: *measures, scores, on_front });
        }
        let tradeoffs = Tradeoffs {
            names: self.field.objectives.exprs.iter().map(|expr| expr.text().trim().into()).collect(),
            energy_counter: self.meter.as_ref().map(|meter| meter.name().into()),
            contenders,
        };
        let best_values = front.first().map(|&index| self.field.entrants[index].values.clone());
        Ok(FinalsResult { finalists, best_values, objectives: Some(tradeoffs), ..FinalsResult::default() })
    }
}
