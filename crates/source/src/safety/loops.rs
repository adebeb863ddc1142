//! Loops. The body is run once, for any iteration.
//!
//! Where a counter bounds the iterations, their number so far is an unknown, and each variable that moves by
//! fixed steps is a sum of it. All else that the loop changes is forgotten.

use std::collections::BTreeMap;

use super::changes::Changes;
use super::doubt::Proof;
use super::facts::Unknown;
use super::numbers::{LARGEST, is_int};
use super::steps::{self, ALWAYS, Step};
use super::sum::Sum;
use super::types::Holds;
use super::walk::{State, Value, Walk};
use crate::syntax::{Binary, Expr, ExprKind, Loop, Stmt};

/// A variable that moves by the same amounts in every iteration.
struct Runner {
    index: usize,
    start: Value,
    /// For each group of steps.
    strides: BTreeMap<usize, Sum>,
}

/// What a comparison in a loop's test shows.
struct Bound<'r> {
    counter: &'r Runner,
    most_iterations: i128,
    /// 1 if it counts up, and -1 if down.
    direction: i128,
    /// The counter times the direction never passes this, even at the test that fails.
    furthest: i128,
}

impl<'a> Walk<'a> {
    pub fn repeat(&mut self, repeat: &'a Loop) -> Proof<()> {
        let (test, body) = (repeat.test.as_ref(), &repeat.body[..]);
        let (condition, step) = if repeat.tests_last { (None, test) } else { (test, repeat.step.as_ref()) };
        let before = self.state.clone();
        let mut changes = Changes::within(body);
        condition.into_iter().chain(step).for_each(|it| changes.add(it));
        self.forget(&changes);
        let any_iteration = self.state.clone();
        // `continue` can reach the step from anywhere, so that is run from the state that covers them all.
        self.assume_set(&changes);
        self.optional(step)?;
        self.state = any_iteration.clone();

        let runners = self.runners(repeat, &before);
        let tests = condition.map(conjuncts).unwrap_or_default();
        let bound = tests.iter().find_map(|test| self.bound(test, &runners));
        if let Some(bound) = &bound {
            self.count(&runners, bound);
        }
        let data_conditions = self.data_conditions;
        let ended = condition.map(|it| self.split(it)).transpose()?;
        self.block(body)?;

        let may_skip_steps = runners.iter().any(|it| it.strides.keys().any(|group| *group != ALWAYS));
        self.found.is_steered_by_data |=
            bound.is_none() || may_skip_steps && self.data_conditions > data_conditions;
        let ends_by_count = bound.is_some() && tests.len() == 1 && !Stmt::all(body).contains(&&Stmt::Break);
        let is_used_later = |runner: &Runner| {
            let id = before.variables[runner.index].id;
            !repeat.init.iter().any(|it| matches!(it, Stmt::Declare(own, _) if *own == id))
        };
        self.state =
            ended.filter(|_| ends_by_count && runners.iter().any(is_used_later)).unwrap_or(any_iteration);
        if condition.is_none() {
            self.assume_set(&changes);
        }
        Ok(())
    }

    fn runners(&mut self, repeat: &'a Loop, before: &State) -> Vec<Runner> {
        let runner = |(id, steps): (_, Vec<Step<'a>>)| {
            let index = self.find(id)?;
            let mut strides: BTreeMap<usize, Sum> = BTreeMap::new();
            for step in steps {
                let amount = step.amount.map_or(Some(Sum::of(1)), |it| self.invariant(it))?;
                let stride = strides.entry(step.group).or_default();
                *stride = stride.plus(step.sign, &amount);
            }
            Some(Runner { index, start: before.variables[index].value.clone(), strides })
        };
        steps::of(repeat).into_iter().filter_map(runner).collect()
    }

    /// Its value in every iteration. All that the loop changes must have been forgotten.
    fn invariant(&mut self, expression: &'a Expr) -> Option<Sum> {
        // A function may give the counter of a loop of its own, which can differ between calls. An element
        // would count as read at an index that is not known.
        let is_plain = |part: &Expr| match &part.kind {
            ExprKind::Call(name, _) => !self.functions.contains_key(&**name),
            _ => steps::target(part).is_none() && part.ty.element().is_none(),
        };
        if !expression.all().into_iter().all(is_plain) {
            return None;
        }
        // It may name a variable of the body. Any true doubt comes again when the body is run.
        let state = self.state.clone();
        let value = self.value(expression);
        self.state = state;
        value.ok()?.number().cloned()
    }

    fn bound<'r>(&mut self, test: &'a Expr, runners: &'r [Runner]) -> Option<Bound<'r>> {
        let ExprKind::Binary(operator, left, right) = &test.kind else { return None };
        let (direction, margin) = match operator {
            Binary::Less => (1, 1),
            Binary::LessOrEqual => (1, 0),
            Binary::Greater => (-1, 1),
            Binary::GreaterOrEqual => (-1, 0),
            _ => return None,
        };
        let index = self.find(left.as_variable()?)?;
        let counter = runners.iter().find(|it| it.index == index && it.strides.len() == 1)?;
        let (start, limit) = (counter.start.number()?, self.invariant(right)?);
        let (shortest, longest) = self.range(&counter.strides.get(&ALWAYS)?.scaled(direction));
        let Holds::Integers(least, most, 1) = self.state.variables[index].own else { return None };

        // Neither the counter nor its comparison may wrap round.
        let are_ints = is_int(left) && is_int(right);
        let least = if are_ints { least } else { 0 };
        let last = limit.scaled(direction).raised(-margin);
        let end_of_type = if direction > 0 { most } else { -least }.min(LARGEST);
        let furthest = self.range(&last).1.min(LARGEST) + longest;
        if shortest < 1 || furthest > end_of_type || !self.compare_as_they_are(start, &limit, are_ints) {
            return None;
        }
        let span = self.range(&last.plus(-direction, start)).1.min(2 * LARGEST);
        let most_iterations = (span.div_euclid(shortest) + 1).max(0);
        let furthest = furthest.max(self.range(&start.scaled(direction)).1.min(LARGEST));
        Some(Bound { counter, most_iterations, direction, furthest })
    }

    /// Gives each runner the value that it has at any of the loop's tests.
    fn count(&mut self, runners: &[Runner], bound: &Bound) {
        let unknown = |facts| Unknown { range: (0, bound.most_iterations), is_shared: false, facts };
        let iterations = self.add_unknown(unknown(Vec::new()));
        let mut times_taken = BTreeMap::from([(ALWAYS, iterations.clone())]);
        for group in runners.iter().flat_map(|it| it.strides.keys()) {
            times_taken.entry(*group).or_insert_with(|| {
                let is_no_more = Sum::unknown(self.unknowns.len()).minus(&iterations);
                self.add_unknown(unknown(vec![is_no_more]))
            });
        }
        let distance = |runner: &Runner| {
            runner
                .strides
                .iter()
                .fold(Sum::of(0), |sum, (group, it)| sum.plus(1, &it.times(&times_taken[group])))
        };
        if let Some(start) = bound.counter.start.number() {
            let fact =
                start.plus(1, &distance(bound.counter)).scaled(bound.direction).raised(-bound.furthest);
            self.state.is_reached &= self.state.conditions.assume(fact, &self.unknowns);
        }
        for runner in runners {
            match &runner.start {
                Value::Number(start) => {
                    self.assign(runner.index, self.number(start.plus(1, &distance(runner))))
                }
                Value::Pointer(start) => {
                    self.assign(runner.index, Value::Pointer(start.moved(Some(&distance(runner)))))
                }
                _ => {}
            }
        }
    }
}

/// The conditions that `&&` joins.
fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match &condition.kind {
        ExprKind::Binary(Binary::And, left, right) => [conjuncts(left), conjuncts(right)].concat(),
        _ => vec![condition],
    }
}
