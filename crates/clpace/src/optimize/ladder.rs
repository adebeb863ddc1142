//! What each rewrite contributed: the winner is built up one rewrite at a time, and each rung is timed.

use clpace_results::Rewrite;
use clpace_space::expr::Value;
use clpace_space::{Dimension, Space};

use super::optimizer::Optimizer;
use super::plan::Plan;
use super::search::Plans;
use crate::{Event, Result};

/// `original_ns` and `winner_ns` are the two ends, which have been timed already.
pub fn climb(optimizer: &mut Optimizer, original_ns: f64, winner_ns: f64) -> Result<Vec<Rewrite>> {
    let (mut rewrites, plans): (Vec<Rewrite>, Vec<Plan>) = rungs(optimizer)?.into_iter().unzip();
    let Some((top, below)) = rewrites.split_last_mut() else { return Ok(rewrites) };
    top.time_ns = Some(winner_ns);
    if !below.is_empty() {
        optimizer.options.report(Event::Stage("timing each rewrite"));
        let rung = |values: &[Value]| values[0].as_int().unwrap_or_default() as usize;
        let values: Vec<Value> = (0..below.len() as u64).map(Value::from).collect();
        // From the top, so that the slowest are left out when the time is short.
        let guesses = values.iter().rev().map(|value| vec![value.clone()]).collect();
        let place = &optimizer.original.prepared.problem.job.place;
        let plans = Plans {
            space: Space::new(vec![Dimension { name: "rung".into(), values }], [], place),
            plan_of: &|values| Ok(plans[rung(values)].clone()),
            guesses,
            budget: None,
        };
        for tried in optimizer.time_plans(&plans)? {
            below[rung(&tried.values)].time_ns = tried.trial.time_ns();
        }
    }
    let mut before = Some(original_ns);
    for rewrite in &mut rewrites {
        rewrite.gain = before.zip(rewrite.time_ns).map(|(before, after)| before / after);
        before = rewrite.time_ns;
    }
    Ok(rewrites)
}

fn rungs(optimizer: &Optimizer) -> Result<Vec<(Rewrite, Plan)>> {
    let (prepared, winner) = (optimizer.original.prepared, &optimizer.leader.plan);
    let untimed = |name: &str, description: String, kernel: Option<&String>| Rewrite {
        name: name.into(),
        description,
        kernel: kernel.cloned(),
        time_ns: None,
        gain: None,
    };
    let (mut rungs, mut plan) = (Vec::new(), Plan::configured(&winner.values));
    if winner.values != prepared.default {
        let params = prepared.problem.job.params.len();
        let name =
            if winner.values[..params] == prepared.default[..params] { "local-size" } else { "parameters" };
        let description = format!("tuned to {}", prepared.problem.configuration(&winner.values, None));
        rungs.push((untimed(name, description, None), plan.clone()));
    }
    for change in &winner.changes {
        let (part, ladder) = (&change.part, change.part.rewriter.ladder(&change.setting));
        if ladder.is_empty() {
            let description = "written out again".to_owned();
            rungs.push((
                untimed("reprint", description, Some(&part.kernel)),
                plan.with(part, change.setting.clone())?,
            ));
        }
        for (kind, setting) in ladder {
            rungs.push((
                untimed(kind.name(), kind.to_string(), Some(&part.kernel)),
                plan.with(part, setting)?,
            ));
        }
        plan.changes.push(change.clone());
    }
    Ok(rungs)
}
