//! Which trials are worth a long measurement, and which of those are on the front. It launches nothing.

use clpace_job::Objectives;
use clpace_results::Measures;
use clpace_space::expr::Value;

use crate::Result;

/// A trial's short timing may be this much too long.
const TIME_DOUBT: f64 = 1.03;
/// A configuration's power is taken to be within this factor of the range that others have shown.
const POWER_DOUBT: f64 = 1.15;
/// Until one is measured, the same for all.
const ASSUMED_WATTS: f64 = 100.0;
/// A short measurement that is this close to the best may be ahead of it after all.
const CLOSE: f64 = 0.03;

/// A trial that was right.
pub struct Entrant {
    pub number: usize,
    pub values: Vec<Value>,
    pub measures: Measures,
    /// Once it has been measured again.
    pub scores: Option<Vec<f64>>,
}

/// What a guided search is told of a trial. Its power is not known yet, and the search wants a positive number.
pub fn search_score(
    objectives: &Objectives,
    values: &[Value],
    time_ns: f64,
    error: Option<f64>,
) -> Option<f64> {
    let score = objectives.scores(values, &Measures::new(time_ns, Some(ASSUMED_WATTS), error)).ok()?[0];
    // Only the order counts.
    Some(if score > 0.0 { 1e-100 + score } else { 1e-100 / (1.0 - score) })
}

/// Scores and a time. Between equal scores, the faster wins.
type Standing<'a> = (&'a [f64], f64);

fn beats((ours, our_ns): Standing, (theirs, their_ns): Standing) -> bool {
    ours.iter().zip(theirs).all(|(our, their)| our <= their) && (ours != theirs || our_ns < their_ns)
}

pub struct Field<'a> {
    pub objectives: &'a Objectives,
    pub entrants: Vec<Entrant>,
}

impl Field<'_> {
    fn standing(&self, index: usize) -> Option<Standing<'_>> {
        let entrant = &self.entrants[index];
        Some((entrant.scores.as_deref()?, entrant.measures.time_ns))
    }

    fn is_out(&self, standing: Standing) -> bool {
        standing.0.contains(&f64::INFINITY)
            || (0..self.entrants.len())
                .filter_map(|it| self.standing(it))
                .any(|other| !other.0.contains(&f64::INFINITY) && beats(other, standing))
    }

    /// Those that were measured again and have finite scores, by the first objective.
    pub fn measured(&self) -> Vec<usize> {
        let is_finite =
            |&index: &usize| self.standing(index).is_some_and(|it| !it.0.contains(&f64::INFINITY));
        let mut all: Vec<usize> = (0..self.entrants.len()).filter(is_finite).collect();
        all.sort_by(|&a, &b| {
            self.standing(a).partial_cmp(&self.standing(b)).unwrap_or(std::cmp::Ordering::Equal)
        });
        all
    }

    /// Those that nothing beats. With one objective, that is the winner.
    pub fn front(&self) -> Vec<usize> {
        let mut front = self.measured();
        front.retain(|&index| self.standing(index).is_some_and(|it| !self.is_out(it)));
        front
    }

    /// The winner, and those that a short measurement cannot tell from it.
    pub fn close_to_winner(&self) -> Vec<usize> {
        let mut close = self.measured();
        let first = |index: usize| self.standing(index).map_or(f64::INFINITY, |it| it.0[0]);
        let best = close.first().map_or(0.0, |&index| first(index));
        close.retain(|&index| first(index) <= best + CLOSE * best.abs());
        close
    }

    /// The most promising of those that would reach the front if their time and power turned out at their best.
    pub fn next_contender(&self) -> Result<Option<usize>> {
        let seen = || self.entrants.iter().filter_map(|it| it.measures.power_w);
        let powers = match seen().reduce(f64::min).zip(seen().reduce(f64::max)) {
            Some((least, most)) => [least / POWER_DOUBT, most * POWER_DOUBT],
            None => [0.01 * ASSUMED_WATTS, ASSUMED_WATTS],
        };
        let mut best: Option<(usize, (Vec<f64>, f64))> = None;
        for (index, entrant) in self.entrants.iter().enumerate().filter(|(_, it)| it.scores.is_none()) {
            let time_ns = entrant.measures.time_ns / TIME_DOUBT;
            let at = |watts| {
                self.objectives
                    .scores(&entrant.values, &Measures::new(time_ns, Some(watts), entrant.measures.error))
            };
            let hopes: Vec<f64> =
                at(powers[0])?.into_iter().zip(at(powers[1])?).map(|(a, b)| a.min(b)).collect();
            let hoped = (hopes, time_ns);
            if !self.is_out((&hoped.0, time_ns)) && best.as_ref().is_none_or(|(_, best)| hoped < *best) {
                best = Some((index, hoped));
            }
        }
        Ok(best.map(|(index, _)| index))
    }
}

#[cfg(test)]
mod tests {
    use clpace_job::JobDraft;

    use super::*;

    /// Each trial is its time and its true power. Gives those that were measured, and the front.
    fn contest(objectives: &[&str], trials: &[(f64, f64)]) -> (Vec<usize>, Vec<usize>) {
        let job = JobDraft::from_toml("global = 1").unwrap().with_source("").validate().unwrap();
        let asked: Vec<String> = objectives.iter().map(|it| it.to_string()).collect();
        let objectives = &job.objectives(&asked).unwrap().unwrap();
        let entrant = |(number, (ns, _)): (usize, &(f64, f64))| Entrant {
            number,
            values: Vec::new(),
            measures: Measures::new(*ns, None, None),
            scores: None,
        };
        let mut field = Field { objectives, entrants: trials.iter().enumerate().map(entrant).collect() };
        let mut measured = Vec::new();
        while let Some(next) = field.next_contender().unwrap() {
            let entrant = &mut field.entrants[next];
            entrant.measures = Measures::new(trials[next].0, Some(trials[next].1), None);
            entrant.scores = Some(objectives.scores(&[], &entrant.measures).unwrap());
            measured.push(next);
        }
        (measured, field.front())
    }

    #[test]
    fn only_contenders_are_measured_and_a_slower_one_can_win() {
        let trials = [(500.0, 300.0), (110.0, 340.0), (100.0, 400.0), (105.0, 400.0), (200.0, 300.0)];
        assert_eq!(contest(&["energy"], &trials), (vec![2, 3, 1], vec![1]));
        assert_eq!(contest(&["time", "energy"], &trials).1, [2, 1]);
        assert_eq!(contest(&["time if power < 350 else float('inf')"], &trials).1, [1]);
    }
}
