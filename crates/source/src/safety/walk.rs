//! Running a kernel once for all of its work-items, with sums of ids in place of numbers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;

use lang_c::ast::*;

use super::affine::{AXES, Affine, Ranges};
use super::changes::Changes;
use super::doubt::{Doubt, Proof};
use super::hazards::Typing;
use super::races::Access;
use super::types::{ARRAY_VIEW, Type, Typedefs, name_of, parameters_of};

/// Within this, no integer type of 32 bits or more wraps round.
pub const LARGEST: i128 = i32::MAX as i128;
const MOST_CALLS: usize = 20_000;
const DEEPEST_CALL: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// If it is a pointer, it may point anywhere.
    Unknown,
    Number(Affine),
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
    pub view: String,
    pub offset: Option<Affine>,
}

#[derive(Clone)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub own: Type,
    pub value: Value,
    /// It has been given a value on every path to here.
    pub is_set: bool,
}

/// What holds at one place in the code.
#[derive(Clone)]
pub struct State<'a> {
    /// The innermost last.
    pub variables: Vec<Variable<'a>>,
    pub ranges: Ranges,
    pub is_reached: bool,
}

impl State<'_> {
    pub fn merge(&mut self, other: Self) {
        if !self.is_reached {
            *self = other;
        } else if other.is_reached {
            for (own, theirs) in self.variables.iter_mut().zip(other.variables) {
                own.value = own.value.merged(&theirs.value);
                own.is_set &= theirs.is_set;
            }
            // An unknown that only one path has is gone, with every value that used it.
            self.ranges.retain(|which, own| {
                let Some(&(low, high)) = other.ranges.get(which) else { return false };
                *own = (own.0.min(low), own.1.max(high));
                true
            });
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

    pub fn number(&self) -> Option<&Affine> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }
}

/// A function that is being run.
#[derive(Default)]
pub struct Frame<'a> {
    /// Its first variable.
    pub base: usize,
    /// Those whose address it takes anywhere, and which can therefore change unseen.
    pub exposed: HashSet<&'a str>,
    pub result: Option<Value>,
}

pub struct Walk<'a> {
    pub typedefs: Typedefs,
    pub functions: HashMap<&'a str, &'a FunctionDefinition>,
    pub state: State<'a>,
    pub frames: Vec<Frame<'a>>,
    /// The variables outside any function.
    pub outer: usize,
    pub ids: &'a [RangeInclusive<u64>],
    pub unknowns: usize,
    /// The unknown for each dividend and divisor.
    pub quotients: BTreeMap<(Affine, i128), usize>,
    calls: usize,
    pub typing: &'a Typing,
    pub found: Walked,
}

#[derive(Default)]
pub struct Walked {
    pub accesses: BTreeSet<Access>,
    /// Some index, or the length of some loop, is not known.
    pub is_steered_by_data: bool,
}

pub fn run(
    unit: &TranslationUnit,
    typing: &Typing,
    kernel: &str,
    ids: &[RangeInclusive<u64>],
    integers: &[Option<i128>],
) -> Proof<Walked> {
    let range = |axis| {
        ids.get(axis).map_or((0, 0), |it: &RangeInclusive<u64>| ((*it.start()).into(), (*it.end()).into()))
    };
    let state = State {
        variables: Vec::new(),
        ranges: (0..AXES).map(|axis| (axis, range(axis))).collect(),
        is_reached: true,
    };
    let (typedefs, functions, frames, quotients, found) = Default::default();
    let mut walk = Walk {
        typedefs,
        functions,
        state,
        frames,
        outer: 0,
        ids,
        unknowns: AXES,
        quotients,
        calls: 0,
        typing,
        found,
    };
    // The first declaration only tells the parser of OpenCL's types.
    for item in unit.0.iter().skip(1) {
        match &item.node {
            ExternalDeclaration::Declaration(declaration) => walk.declare(&declaration.node)?,
            ExternalDeclaration::FunctionDefinition(function) => {
                let name = name_of(&function.node.declarator.node).unwrap_or_default();
                if walk.functions.insert(name, &function.node).is_some() {
                    return Err(Doubt::Overloaded(name.into()));
                }
            }
            ExternalDeclaration::StaticAssert(_) => {}
        }
    }
    walk.outer = walk.state.variables.len();
    let function = *walk.functions.get(kernel).ok_or(Doubt::KernelNotFound)?;
    let argument = |(index, (name, own)): (usize, (&str, Type))| match own {
        Type::Pointer(view, _) => {
            let offset = if view == ARRAY_VIEW { None } else { Some(Affine::default()) };
            Value::Pointer(Pointer { memory: name.into(), view, offset })
        }
        _ => integers.get(index).copied().flatten().map_or(Value::Unknown, |it| walk.number(Affine::of(it))),
    };
    let arguments = walk.parameters(function)?.into_iter().enumerate().map(argument).collect();
    walk.run(function, arguments)?;
    Ok(walk.found)
}

impl<'a> Walk<'a> {
    fn parameters(&self, function: &'a FunctionDefinition) -> Proof<Vec<(&'a str, Type)>> {
        let describe = |ParameterDeclaration { specifiers, declarator, .. }: &'a ParameterDeclaration| {
            let declarator = declarator.as_ref().map(|it| &it.node);
            Ok((
                declarator.and_then(name_of).unwrap_or_default(),
                self.typedefs.of_declaration(specifiers)?.as_parameter(declarator)?,
            ))
        };
        parameters_of(function).map(describe).collect()
    }

    pub fn run(&mut self, function: &'a FunctionDefinition, arguments: Vec<Value>) -> Proof<Value> {
        self.calls += 1;
        if self.calls > MOST_CALLS || self.frames.len() > DEEPEST_CALL {
            return Err(Doubt::TooManyCalls);
        }
        let caller = self.state.clone();
        let exposed = Changes::within(&function.statement.node).exposed;
        self.frames.push(Frame { base: caller.variables.len(), exposed, result: None });
        for ((name, own), value) in self.parameters(function)?.into_iter().zip(arguments) {
            let index = self.add_variable(name, own)?;
            self.set(index, value);
        }
        self.statement(&function.statement.node)?;
        let result = self.frames.pop().and_then(|frame| frame.result).unwrap_or(Value::Unknown);
        self.state = caller;
        let own =
            self.typedefs.of_declaration(&function.specifiers)?.with(Some(&function.declarator.node))?;
        Ok(self.convert(result, &own))
    }

    /// Gives its index. It has no value yet.
    pub fn add_variable(&mut self, name: &'a str, own: Type) -> Proof<usize> {
        if matches!(own, Type::Pointer(..)) && self.is_exposed(name) {
            return Err(Doubt::AddressOfPointer(name.into()));
        }
        // What is stored through a pointer is not followed.
        let index = self.state.variables.len();
        let is_set = own == Type::Array || self.is_exposed(name);
        self.state.variables.push(Variable { name, own, value: Value::Unknown, is_set });
        self.assign(index, Value::Unknown);
        Ok(index)
    }

    pub fn set(&mut self, index: usize, value: Value) {
        self.state.variables[index].is_set = true;
        self.assign(index, value);
    }

    fn is_exposed(&self, name: &str) -> bool {
        self.frames.last().is_some_and(|frame| frame.exposed.contains(name))
    }

    pub fn assign(&mut self, index: usize, value: Value) {
        let Variable { name, own, .. } = &self.state.variables[index];
        let value = if self.is_exposed(name) && *own != Type::Array {
            Value::Unknown
        } else {
            self.convert(value, own)
        };
        self.state.variables[index].value = value;
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let base = self.frames.last().map_or(0, |frame| frame.base);
        let count = self.state.variables.len();
        (0..self.outer).chain(base..count).rev().find(|&index| self.state.variables[index].name == name)
    }

    /// Unknown where it could wrap round.
    pub fn number(&self, number: Affine) -> Value {
        let (low, high) = number.range(&self.state.ranges);
        let is_small =
            -LARGEST <= low && high <= LARGEST && number.terms.values().all(|it| it.abs() <= LARGEST);
        if is_small { Value::Number(number) } else { Value::Unknown }
    }

    pub fn convert(&self, value: Value, to: &Type) -> Value {
        match (value, to) {
            (_, Type::Array) | (Value::Private, Type::Pointer(_, false)) => Value::Private,
            (Value::Number(number), &Type::Integers(least, most, 1)) => {
                let (low, high) = number.range(&self.state.ranges);
                if least <= low && high <= most { Value::Number(number) } else { Value::Unknown }
            }
            (Value::Vector(parts), &Type::Integers(least, most, count)) if parts.len() == count => {
                Value::Vector(
                    parts.into_iter().map(|it| self.convert(it, &Type::Integers(least, most, 1))).collect(),
                )
            }
            (Value::Pointer(pointer), Type::Pointer(view, _)) => {
                let counts_alike = *view == pointer.view || pointer.offset == Some(Affine::of(0));
                let offset = if counts_alike && view != ARRAY_VIEW { pointer.offset } else { None };
                Value::Pointer(Pointer { view: view.clone(), offset, memory: pointer.memory })
            }
            _ => Value::Unknown,
        }
    }

    pub fn access(&mut self, Pointer { memory, view, offset }: Pointer, stores: bool) {
        let is_used =
            |which: &usize| *which < AXES || offset.as_ref().is_some_and(|it| it.terms.contains_key(which));
        let ranges: Ranges = self
            .state
            .ranges
            .iter()
            .filter(|it| is_used(it.0))
            .map(|(which, range)| (*which, *range))
            .collect();
        let offset = offset.filter(|it| it.terms.keys().all(|which| ranges.contains_key(which)));
        self.found.is_steered_by_data |= offset.is_none();
        if self.state.is_reached {
            self.found.accesses.insert(Access { memory, stores, view, offset, ranges });
        }
    }
}
