//! Running a kernel once for all of its work-items, with sums of unknowns in place of numbers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::changes::Changes;
use super::doubt::{Doubt, Proof};
use super::facts::{Conditions, Unknown};
use super::items::Reached;
use super::launch::{Axis, Launches};
use super::numbers::{Derivation, LARGEST};
use super::races::Access;
use super::sum::Sum;
use super::types::{Holds, Typedefs, View};
use crate::syntax::{Function, Item, Unit, VariableId};

const MOST_CALLS: usize = 20_000;
const DEEPEST_CALL: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// If it is a pointer, it may point anywhere.
    Unknown,
    Number(Sum),
    Vector(Vec<Value>),
    Pointer(Pointer),
    /// Something from the work-item's own memory or from constants, or a pointer into those.
    Private,
    /// What was loaded from an element. If it is an array, it lies within that element.
    Within(Pointer),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    pub memory: String,
    pub view: View,
    pub offset: Option<Sum>,
}

impl Pointer {
    pub fn moved(&self, elements: Option<&Sum>) -> Self {
        let offset = self.offset.as_ref().zip(elements).map(|(offset, by)| offset.plus(self.view.step(), by));
        Self { offset, ..self.clone() }
    }
}

#[derive(Clone)]
pub struct Variable {
    pub id: VariableId,
    pub own: Holds,
    pub value: Value,
    /// It has been given a value on every path to here.
    pub is_set: bool,
}

/// What holds at one place in the code.
#[derive(Clone)]
pub struct State {
    /// The innermost last.
    pub variables: Vec<Variable>,
    pub conditions: Conditions,
    pub is_reached: bool,
}

impl State {
    pub fn merge(&mut self, other: Self) {
        if !self.is_reached {
            *self = other;
        } else if other.is_reached {
            for (own, theirs) in self.variables.iter_mut().zip(other.variables) {
                own.value = own.value.merged(&theirs.value);
                own.is_set &= theirs.is_set;
            }
            self.conditions.merge(&other.conditions);
        }
    }
}

impl Value {
    pub fn merged(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Pointer(a), Self::Pointer(b)) if a.memory == b.memory => {
                Self::Pointer(Pointer { offset: None, ..a.clone() })
            }
            _ => Self::Unknown,
        }
    }

    pub fn number(&self) -> Option<&Sum> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }
}

/// A function that is being run.
#[derive(Default)]
pub struct Frame {
    /// Its first variable.
    pub base: usize,
    /// Those whose address it takes anywhere, and which can therefore change unseen.
    pub exposed: HashSet<VariableId>,
    pub result: Option<Value>,
}

pub struct Walk<'a> {
    pub unit: &'a Unit,
    pub typedefs: &'a Typedefs<'a>,
    pub functions: HashMap<&'a str, &'a Function>,
    pub state: State,
    pub frames: Vec<Frame>,
    /// The variables outside any function.
    pub outer: usize,
    pub knows_sizes: bool,
    pub axes: Vec<Axis>,
    pub unknowns: Vec<Unknown>,
    /// The unknown for each result that has one.
    pub derived: BTreeMap<Derivation, usize>,
    /// How many conditions so far were not of known numbers.
    pub data_conditions: usize,
    calls: usize,
    pub found: Walked,
}

#[derive(Default)]
pub struct Walked {
    pub accesses: BTreeSet<Access>,
    pub unknowns: Vec<Unknown>,
    /// Some index, or the length of some loop, is not known.
    pub is_steered_by_data: bool,
    /// It took the local size for that of every group, though the global size varies.
    pub needs_whole_groups: bool,
}

pub fn run(reached: &Reached, typedefs: &Typedefs, kernel: &str, launches: &Launches) -> Proof<Walked> {
    let &Reached { ref unit, sees_group, knows_sizes, .. } = reached;
    let state = State { variables: Vec::new(), conditions: Conditions::default(), is_reached: true };
    let (functions, frames, axes, unknowns, derived, found) = Default::default();
    let mut walk = Walk {
        unit,
        typedefs,
        functions,
        state,
        frames,
        outer: 0,
        knows_sizes,
        axes,
        unknowns,
        derived,
        data_conditions: 0,
        calls: 0,
        found,
    };
    walk.add_axes(launches, sees_group);
    for item in &unit.items {
        if let Item::Declaration(declaration) = item {
            walk.statement(declaration)?;
        }
    }
    for function in unit.functions() {
        if walk.functions.insert(&function.name, function).is_some() {
            return Err(Doubt::Overloaded(function.name.to_string()));
        }
    }
    walk.outer = walk.state.variables.len();
    let function = *walk.functions.get(kernel).ok_or(Doubt::KernelNotFound)?;
    let argument = |(index, &id): (usize, &VariableId)| match typedefs.holds(&unit.variables[id.0].ty) {
        Holds::Pointer(view, _) => {
            let offset = if view.is_array() { None } else { Some(Sum::default()) };
            Value::Pointer(Pointer { memory: walk.name(id), view, offset })
        }
        _ => match launches.integers.get(index) {
            Some(Some(values)) => walk.integer_argument(values),
            _ => Value::Unknown,
        },
    };
    let arguments = function.parameters.iter().enumerate().map(argument).collect();
    walk.run(function, arguments)?;
    Ok(Walked { unknowns: walk.unknowns, ..walk.found })
}

impl<'a> Walk<'a> {
    pub fn name(&self, id: VariableId) -> String {
        self.unit.variables[id.0].name.to_string()
    }

    pub fn run(&mut self, function: &'a Function, arguments: Vec<Value>) -> Proof<Value> {
        self.calls += 1;
        if self.calls > MOST_CALLS || self.frames.len() > DEEPEST_CALL {
            return Err(Doubt::TooManyCalls);
        }
        let caller = self.state.clone();
        let body = function.body.as_deref().unwrap_or_default();
        let exposed = Changes::within(body).exposed;
        self.frames.push(Frame { base: caller.variables.len(), exposed, result: None });
        for (&id, value) in function.parameters.iter().zip(arguments) {
            let index = self.add_variable(id)?;
            self.set(index, value);
        }
        self.block(body)?;
        let result = self.frames.pop().and_then(|frame| frame.result).unwrap_or(Value::Unknown);
        self.state = caller;
        Ok(self.convert(result, &self.typedefs.holds(&function.result)))
    }

    /// Gives its index. It has no value yet.
    pub fn add_variable(&mut self, id: VariableId) -> Proof<usize> {
        let own = self.typedefs.holds(&self.unit.variables[id.0].ty);
        if matches!(own, Holds::Pointer(..)) && self.is_exposed(id) {
            return Err(Doubt::AddressOfPointer(self.name(id)));
        }
        // What is stored through a pointer is not followed.
        let index = self.state.variables.len();
        let is_set = own == Holds::Array || self.is_exposed(id);
        self.state.variables.push(Variable { id, own, value: Value::Unknown, is_set });
        self.assign(index, Value::Unknown);
        Ok(index)
    }

    pub fn set(&mut self, index: usize, value: Value) {
        self.state.variables[index].is_set = true;
        self.assign(index, value);
    }

    fn is_exposed(&self, id: VariableId) -> bool {
        self.frames.last().is_some_and(|frame| frame.exposed.contains(&id))
    }

    pub fn assign(&mut self, index: usize, value: Value) {
        let Variable { id, own, .. } = &self.state.variables[index];
        let value = if self.is_exposed(*id) && *own != Holds::Array {
            Value::Unknown
        } else {
            self.convert(value, own)
        };
        self.state.variables[index].value = value;
    }

    pub fn find(&self, id: VariableId) -> Option<usize> {
        let base = self.frames.last().map_or(0, |frame| frame.base);
        let count = self.state.variables.len();
        (0..self.outer).chain(base..count).rev().find(|&index| self.state.variables[index].id == id)
    }

    pub fn convert(&self, value: Value, to: &Holds) -> Value {
        match (value, to) {
            (_, Holds::Array) | (Value::Private, Holds::Pointer(_, false)) => Value::Private,
            (Value::Number(number), &Holds::Integers(least, most, 1)) => {
                let fits = (least <= -LARGEST || self.is_at_most(&Sum::of(least), &number))
                    && (most >= LARGEST || self.is_at_most(&number, &Sum::of(most)));
                if fits { Value::Number(number) } else { Value::Unknown }
            }
            (Value::Vector(parts), &Holds::Integers(least, most, count)) if parts.len() == count => {
                Value::Vector(
                    parts.into_iter().map(|it| self.convert(it, &Holds::Integers(least, most, 1))).collect(),
                )
            }
            (Value::Pointer(pointer), Holds::Pointer(view, _)) => {
                let counts_alike = view.counts_like(&pointer.view) || pointer.offset == Some(Sum::of(0));
                let offset = if counts_alike && !view.is_array() { pointer.offset } else { None };
                Value::Pointer(Pointer { view: view.clone(), offset, memory: pointer.memory })
            }
            _ => Value::Unknown,
        }
    }

    /// To `count` elements in a row.
    pub fn access(&mut self, Pointer { memory, view, offset }: Pointer, count: i128, stores: bool) {
        self.found.is_steered_by_data |= offset.is_none();
        if self.state.is_reached {
            let conditions = self.state.conditions.clone();
            self.found.accesses.insert(Access {
                memory,
                stores,
                width: count * view.step(),
                view,
                offset,
                conditions,
            });
        }
    }
}
