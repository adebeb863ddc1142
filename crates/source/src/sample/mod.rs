//! Following a few work-items of a launch on the host, to learn which elements the kernel reaches.
//!
//! The work-items at the launch's corners usually have the least and the greatest indices, so they are among those
//! followed. Each runs alone. What it would get from others, or from a built-in that is not modelled, is made up and
//! marked as [`Origins::MADE_UP`]. The outcome is an estimate, and never a proof.

mod builtins;
mod expressions;
mod memory;
mod statements;
#[cfg(test)]
mod tests;
mod value;
mod work_items;

use rustc_hash::FxHashMap;

use crate::syntax::{Function, Item, Number, Unit, VariableId};
pub use value::Origins;
use value::Value;

/// Gives a number in a buffer by its offset in bytes and its type, or `None` where that is not known.
pub type Reader<'a> = Box<dyn Fn(i64, Number) -> Option<f64> + 'a>;

/// What a launch gives to one parameter.
pub enum Given<'a> {
    /// A number, or those of a vector.
    Numbers(Vec<f64>),
    /// A buffer.
    Buffer(Reader<'a>),
    /// An image of this shape.
    Image(Vec<u64>),
    /// Local memory, a sampler or a struct.
    Other,
}

/// A launch to take samples of.
pub struct Trial<'a> {
    /// Work-items along each axis.
    pub global: Vec<u64>,
    /// The local size.
    pub local: Vec<u64>,
    /// One for each parameter.
    pub arguments: Vec<Given<'a>>,
    /// The expressions that one work-item may evaluate.
    pub fuel: u64,
}

/// What the work-items did with a parameter's memory, or with an array.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The elements from the start up to the last one that was loaded or stored.
    pub reach: u64,
    /// The same, of the accesses whose index owes nothing to made-up values.
    pub sure_reach: u64,
    /// The same, of the stores.
    pub stored_reach: u64,
    /// Some work-item read it.
    pub is_loaded: bool,
    /// Some work-item used an atomic function on it.
    pub is_atomic: bool,
    /// An index was negative.
    pub is_underrun: bool,
    /// Two work-items stored to one element.
    pub is_contested: bool,
    /// A number other than zero, infinity and NaN was stored.
    pub has_content: bool,
    /// How many elements the whole launch would store, judging by the samples.
    pub stored_elements: f64,
    /// What the indices were computed from.
    pub indexed_by: Origins,
    /// The same, of the stores.
    pub stores_indexed_by: Origins,
    /// The suffix of the `read_image` or `write_image` function that took it.
    pub accessor: Option<String>,
}

/// What the samples of a launch did.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// For each parameter.
    pub parameters: Vec<Usage>,
    /// For each array that the source declares, with its length.
    pub arrays: FxHashMap<VariableId, (u64, Usage)>,
    /// The share of the work-items that stored something to a buffer or an image.
    pub busy_share: f64,
    /// The mean number of expressions that a work-item evaluated.
    pub steps: f64,
    /// A work-item used up its fuel, so the rest were left out.
    pub is_cut_short: bool,
    /// An integer was divided by zero.
    pub divides_by_zero: bool,
    /// What the tests of loops were computed from.
    pub loop_bounds: Origins,
    /// What both sides of a loop's test were computed from, as with the offsets of a sparse matrix's rows.
    pub loop_ranges: Origins,
    /// A work-item used a built-in whose result depends on the local size.
    pub asks_about_group: bool,
}

/// One work-item after another.
struct Machine<'a> {
    unit: &'a Unit,
    kernel: &'a Function,
    trial: &'a Trial<'a>,
    id: [u64; 3],
    /// Counts the work-items.
    nth: usize,
    fuel: u64,
    depth: usize,
    variables: Vec<Value>,
    /// What this work-item has stored, by the place.
    cells: FxHashMap<(VariableId, i64), Value>,
    /// The last work-item that stored to each place in a buffer.
    writers: FxHashMap<(VariableId, i64), usize>,
    /// The work-items of the launch that this one stands for.
    weight: f64,
    is_busy: bool,
    outcome: Outcome,
}

/// Follows some work-items of `kernel`.
pub fn run(unit: &Unit, kernel: &Function, trial: &Trial) -> Outcome {
    let mut machine = Machine {
        unit,
        kernel,
        trial,
        id: [0; 3],
        nth: 0,
        fuel: trial.fuel,
        depth: 0,
        variables: vec![Value::Unknown; unit.variables.len()],
        cells: FxHashMap::default(),
        writers: FxHashMap::default(),
        weight: 0.0,
        is_busy: false,
        outcome: Outcome {
            parameters: vec![Usage::default(); kernel.parameters.len()],
            ..Outcome::default()
        },
    };
    for item in &unit.items {
        if let Item::Declaration(declaration) = item {
            machine.statement(declaration);
        }
    }
    let constants = machine.cells.clone();
    let all: f64 = trial.global.iter().map(|&size| size as f64).product();
    for (nth, (id, share)) in work_items::choose(&trial.global, &trial.local).into_iter().enumerate() {
        (machine.id, machine.nth, machine.weight) = (id, nth, share * all);
        (machine.fuel, machine.is_busy) = (trial.fuel, false);
        machine.cells.clone_from(&constants);
        machine.pass_arguments();
        machine.block(kernel.body.as_deref().unwrap_or_default());
        machine.outcome.steps += share * (trial.fuel - machine.fuel) as f64;
        if machine.is_busy {
            machine.outcome.busy_share += share;
        }
        if machine.fuel == 0 {
            machine.outcome.is_cut_short = true;
            break;
        }
    }
    machine.outcome
}

impl Machine<'_> {
    fn pass_arguments(&mut self) {
        for (nth, (&parameter, given)) in self.kernel.parameters.iter().zip(&self.trial.arguments).enumerate()
        {
            self.variables[parameter.0] = match given {
                Given::Numbers(numbers) => Value::of_lanes(numbers.clone(), Origins::parameter(nth)),
                Given::Other if self.unit.variables[parameter.0].ty.element().is_none() => Value::Unknown,
                _ => Value::start_of(parameter),
            };
        }
    }
}
