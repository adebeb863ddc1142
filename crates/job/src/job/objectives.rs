//! What a tuning minimises, where that is not time alone.

use clpace_base::error::Result;
use clpace_results::Measures;
use clpace_space::expr::{Expr, Value};

use super::Job;
use crate::description::Term;

/// Their slots follow the parameters', in this order.
const MEASURES: [&str; 4] = ["time", "energy", "power", "error"];
/// A front can be drawn for this many.
const MOST_OBJECTIVES: usize = 2;

/// One or two expressions over the measures, the parameters and the sizes.
#[derive(Clone, Debug)]
pub struct Objectives {
    /// The first decides the winner.
    pub exprs: Vec<Expr>,
    params: usize,
}

impl Job {
    /// The objectives that the caller has `asked` for, or else the job's own. `None` stands for time alone.
    pub fn objectives(&self, asked: &[String]) -> Result<Option<Objectives>> {
        let place = self.draft.caller.place_of_objective();
        let terms: Vec<Term> = match &self.draft.description.objective {
            Some(own) if asked.is_empty() => own.items.clone(),
            _ => asked.iter().map(|text| Term::new(text.as_str(), &place)).collect(),
        };
        if let Some(extra) = terms.get(MOST_OBJECTIVES) {
            let error = extra.place.error(format!("more objectives than the limit of {MOST_OBJECTIVES}"));
            return Err(error.fix("join some in one expression, such as `energy * time`"));
        }
        let (mut scope, params) = (self.scope.clone(), self.params.len());
        for (nth, name) in MEASURES.into_iter().enumerate() {
            scope.slot(name, params + nth);
        }
        let exprs = terms.iter().map(|term| term.expr(&scope)).collect::<Result<Vec<_>>>()?;
        if exprs.iter().all(|expr| expr.as_slot() == Some(params)) {
            return Ok(None);
        }
        if let Some(constant) = exprs.iter().find(|expr| expr.slots().is_empty()) {
            let error = constant.error("the objective is the same for every configuration");
            return Err(error.fix("use `time`, `energy`, `power`, `error` or a parameter"));
        }
        Ok(Some(Objectives { exprs, params }))
    }
}

impl Objectives {
    fn user_of(&self, measures: &[&str]) -> Option<&Expr> {
        let is_asked =
            |slot: &usize| slot.checked_sub(self.params).is_some_and(|nth| measures.contains(&MEASURES[nth]));
        self.exprs.iter().find(|expr| expr.slots().iter().any(is_asked))
    }

    /// The first objective that needs the device's power, if any does.
    pub fn needing_power(&self) -> Option<&Expr> {
        self.user_of(&["energy", "power"])
    }

    /// The first objective that needs the error against the right answer, if any does.
    pub fn needing_error(&self) -> Option<&Expr> {
        self.user_of(&["error"])
    }

    /// One for each objective, in seconds, joules and watts. What is no finite number counts as infinitely bad.
    pub fn scores(&self, values: &[Value], measures: &Measures) -> Result<Vec<f64>> {
        let measured = [Some(measures.time_ns / 1e9), measures.energy_j, measures.power_w, measures.error];
        let mut slots = values[..self.params].to_vec();
        slots.extend(measured.map(|it| Value::Float(it.unwrap_or(f64::INFINITY))));
        let score = |expr: &Expr| {
            let score = expr.number(&slots)?;
            Ok(if score.is_finite() { score } else { f64::INFINITY })
        };
        self.exprs.iter().map(score).collect()
    }
}
