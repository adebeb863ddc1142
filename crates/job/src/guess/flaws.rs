//! How bad a guess is, by what its samples did. Only the order of the weights matters: a fault outweighs idle
//! work-items, and those outweigh a value that goes against its name.

use clpace_source::kernel::ParameterKind;
use clpace_source::sample::{Origins, Outcome, Usage};
use clpace_source::syntax::Space;

use super::{Choice, Guess, Kernel};

const ENDLESS: f64 = 200.0;
const NO_WORK: f64 = 60.0;
const FAULT: f64 = 30.0;
const RACE: f64 = 20.0;
pub const WEAK: f64 = 8.0;
const IDLE: f64 = 2.0;

/// Expressions in a launch that two cores get through in a fraction of a second.
const MOST_WORK: f64 = 4e9;
/// What nearly every device allows.
const GLOBAL_BYTES: f64 = (64 << 20) as f64;
const CONSTANT_BYTES: f64 = (64 << 10) as f64;
const LOCAL_BYTES: f64 = (32 << 10) as f64;
/// Stores for each element of an output. More means a race, and fewer leaves much of it unwritten.
const DENSITY: std::ops::Range<f64> = 0.6..1.6;

pub fn weigh(kernel: &Kernel, guess: &Guess, outcome: &Outcome) -> f64 {
    if outcome.is_cut_short {
        return ENDLESS;
    }
    let items = guess.shape.global().iter().product::<u64>() as f64;
    let mut flaws = beyond(outcome.steps * items, MOST_WORK, IDLE);
    flaws += when(outcome.divides_by_zero, FAULT) + when(outcome.busy_share < 0.25, IDLE);
    flaws += when(outcome.busy_share == 0.0, NO_WORK);
    for (variable, (len, usage)) in &outcome.arrays {
        flaws += when(usage.is_underrun || usage.sure_reach > *len, FAULT);
        let space = kernel.unit.and_then(|unit| unit.variables[variable.0].ty.innermost().qualifiers.space);
        flaws += when(space == Some(Space::Local) && usage.sure_reach > usage.stored_reach, WEAK);
    }
    for (nth, (parameter, usage)) in kernel.info.parameters.iter().zip(&outcome.parameters).enumerate() {
        let bytes = usage.reach as f64 * kernel.element_bytes(nth) as f64;
        flaws += when(usage.is_underrun, FAULT);
        flaws += match parameter.kind {
            ParameterKind::Global { .. } => {
                beyond(bytes, GLOBAL_BYTES, FAULT) + when(usage.reach == 0, IDLE) + of_output(guess, usage)
            }
            ParameterKind::Constant => beyond(bytes, CONSTANT_BYTES, FAULT),
            ParameterKind::Local => beyond(bytes, LOCAL_BYTES, FAULT),
            ParameterKind::Image { writable: true, .. } => {
                when(usage.stored_elements < DENSITY.start * items, WEAK) + when(!usage.has_content, WEAK)
            }
            _ => 0.0,
        };
    }
    flaws
}

fn of_output(guess: &Guess, usage: &Usage) -> f64 {
    if usage.stored_reach == 0 || usage.is_atomic {
        return 0.0;
    }
    let scatters = |(nth, choice): (usize, &Choice)| {
        matches!(choice, Choice::Below(_) | Choice::Random)
            && usage.stores_indexed_by.has(Origins::parameter(nth))
    };
    let density = usage.stored_elements / usage.reach as f64;
    when(usage.is_contested || guess.choices.iter().enumerate().any(scatters), RACE)
        + when(!usage.has_content, WEAK)
        + beyond(density, DENSITY.end, WEAK).min(RACE)
        + beyond(DENSITY.start, density, WEAK).min(RACE)
}

pub fn when(holds: bool, weight: f64) -> f64 {
    if holds { weight } else { 0.0 }
}

/// It grows with the excess, so that a step in the right direction counts.
fn beyond(amount: f64, limit: f64, weight: f64) -> f64 {
    when(amount > limit, weight + (amount / limit).log2())
}
