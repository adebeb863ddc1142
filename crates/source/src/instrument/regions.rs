//! The buffers and local arrays of a launch, and which of them each pointer may point into.
//!
//! An access has to stay within what it was meant for, even where another array lies right behind that.

use std::collections::HashMap;

use super::Refusal;
use super::sites::Region;
use super::sizes::Sizes;
use crate::kernel::{Argument, Launch};
use crate::syntax::{Binary, Expr, ExprKind, Function, Space, Stmt, TypeKind, Unary, Unit, VariableId};

/// A set of regions has a bit for each, and this one for any other memory.
const ELSEWHERE: u64 = 1 << MOST_REGIONS;
const ANYWHERE: u64 = u64::MAX;
const MOST_REGIONS: usize = 63;

pub struct Regions {
    pub all: Vec<Region>,
    /// The region that each of the kernel's parameters and local variables stands for.
    pub of_variable: HashMap<VariableId, usize>,
    pointers: HashMap<VariableId, u64>,
    results: HashMap<String, u64>,
    /// Those in which the program has variables of its own.
    other_spaces: Vec<Space>,
}

impl Regions {
    /// `functions` ends with the kernel, and `memories` has the size of each of the job's.
    pub fn new(
        unit: &Unit,
        functions: &[&Function],
        launch: &Launch,
        memories: &[u64],
        sizes: &Sizes,
    ) -> Result<Self, Refusal> {
        let spaces = unit.variables.iter().filter_map(|it| it.ty.innermost().qualifiers.space);
        let mut regions = Self {
            all: Vec::new(),
            of_variable: HashMap::new(),
            pointers: HashMap::new(),
            results: HashMap::new(),
            other_spaces: spaces.filter(|it| *it != Space::Local).collect(),
        };
        if let Some(kernel) = functions.last() {
            regions.add_arguments(unit, kernel, launch, memories, sizes);
            regions.add_local_variables(unit, kernel, sizes)?;
        }
        if regions.all.len() > MOST_REGIONS {
            return Err(Refusal::TooLarge("buffers and local arrays"));
        }
        while regions.spread(unit, functions) {}
        Ok(regions)
    }

    fn add_arguments(
        &mut self,
        unit: &Unit,
        kernel: &Function,
        launch: &Launch,
        memories: &[u64],
        sizes: &Sizes,
    ) {
        let mut shared = HashMap::new();
        for &id in &kernel.parameters {
            let variable = &unit.variables[id.0];
            let Some(element) = variable.ty.element() else { continue };
            let Some(space) = element.innermost().qualifiers.space else { continue };
            let (bytes, index) = match launch.args.get(&*variable.name) {
                Some(Argument::Memory(memory)) => (
                    memories[*memory],
                    *shared.entry((*memory, space == Space::Constant)).or_insert(self.all.len()),
                ),
                Some(Argument::Local { bytes }) => (*bytes, self.all.len()),
                _ => (0, self.all.len()),
            };
            if index == self.all.len() {
                self.all.push(Region {
                    name: variable.name.to_string(),
                    space,
                    bytes,
                    element_bytes: sizes.bytes(element).unwrap_or(1).max(1),
                    is_distinct: variable.ty.qualifiers.is_restrict || space == Space::Constant,
                });
            }
            self.of_variable.insert(id, index);
            self.pointers.insert(id, 1 << index.min(MOST_REGIONS));
        }
    }

    fn add_local_variables(&mut self, unit: &Unit, kernel: &Function, sizes: &Sizes) -> Result<(), Refusal> {
        for stmt in Stmt::all(kernel.body.as_deref().unwrap_or_default()) {
            let Stmt::Declare(id, _) = stmt else { continue };
            let variable = &unit.variables[id.0];
            let is_type = variable.storage.iter().any(|it| &**it == "typedef");
            if variable.ty.innermost().qualifiers.space == Some(Space::Local) && !is_type {
                let bytes =
                    |ty| sizes.bytes(ty).ok_or_else(|| Refusal::UnknownSize(variable.name.to_string()));
                self.of_variable.insert(*id, self.all.len());
                self.all.push(Region {
                    name: variable.name.to_string(),
                    space: Space::Local,
                    bytes: bytes(&variable.ty)?,
                    element_bytes: bytes(variable.ty.innermost())?.max(1),
                    is_distinct: true,
                });
            }
        }
        Ok(())
    }

    /// Follows each assignment, call and return once. Says whether anything was learnt.
    fn spread(&mut self, unit: &Unit, functions: &[&Function]) -> bool {
        let before = (self.pointers.clone(), self.results.clone());
        for function in functions {
            let body = function.body.as_deref().unwrap_or_default();
            let mut flows: Vec<(VariableId, u64)> = Vec::new();
            for stmt in Stmt::all(body) {
                match stmt {
                    Stmt::Declare(id, Some(value)) => flows.push((*id, self.of_pointer(value))),
                    Stmt::Return(Some(value)) => {
                        let returned = self.of_pointer(value);
                        *self.results.entry(function.name.to_string()).or_default() |= returned;
                    }
                    _ => {}
                }
            }
            for expr in Stmt::all_expressions(body) {
                match &expr.kind {
                    ExprKind::Assign(None, place, value) => {
                        flows.extend(place.as_variable().zip(Some(self.of_pointer(value))))
                    }
                    ExprKind::Unary(Unary::Address, place) => {
                        flows.extend(place.as_variable().zip(Some(ANYWHERE)))
                    }
                    ExprKind::Call(name, arguments) => {
                        let parameters = unit.function(name).into_iter().flat_map(|it| &it.parameters);
                        flows.extend(parameters.zip(arguments).map(|(id, it)| (*id, self.of_pointer(it))));
                    }
                    _ => {}
                }
            }
            for (id, set) in flows {
                *self.pointers.entry(id).or_default() |= set;
            }
        }
        before.0 != self.pointers || before.1 != self.results
    }

    /// For a value that is a pointer, or an array.
    pub fn of_pointer(&self, expr: &Expr) -> u64 {
        let is_array = matches!(expr.ty.kind, TypeKind::Array(..));
        match &expr.kind {
            ExprKind::Integer(0, _) => 0,
            ExprKind::Constant(name) if &**name == "NULL" => 0,
            _ if expr.ty.element().is_none() => ANYWHERE,
            // A parameter that is written as an array is a pointer.
            ExprKind::Variable(id) if is_array && !self.of_variable.contains_key(id) => {
                self.pointers.get(id).copied().unwrap_or(0) | ELSEWHERE
            }
            _ if is_array => self.of_place(expr),
            ExprKind::Variable(id) => self.pointers.get(id).copied().unwrap_or(0),
            ExprKind::Unary(Unary::Address, place) => self.of_place(place),
            ExprKind::Unary(operator, operand) if operator.is_step() => self.of_pointer(operand),
            ExprKind::Cast(operand) | ExprKind::Binary(Binary::Comma, _, operand) => self.of_pointer(operand),
            ExprKind::Binary(_, left, right) => {
                self.of_pointer(if left.ty.element().is_some() { left } else { right })
            }
            ExprKind::Assign(_, place, _) => self.of_pointer(place),
            ExprKind::Conditional(_, then, otherwise) => self.of_pointer(then) | self.of_pointer(otherwise),
            ExprKind::Call(name, _) => self.results.get(&**name).copied().unwrap_or(ANYWHERE),
            _ => ANYWHERE,
        }
    }

    pub fn of_place(&self, place: &Expr) -> u64 {
        match &place.kind {
            ExprKind::Variable(id) => self.of_variable.get(id).map_or(ELSEWHERE, |index| 1 << index),
            ExprKind::Index(left, right) => {
                self.of_pointer(if left.ty.element().is_some() { left } else { right })
            }
            ExprKind::Unary(Unary::Dereference, pointer) => self.of_pointer(pointer),
            ExprKind::Member(whole, _) => self.of_place(whole),
            _ => ELSEWHERE,
        }
    }

    /// Those of a set that lie in `space`, and whether the set may also reach a variable of the program's there.
    pub fn within(&self, set: u64, space: Space) -> (Vec<usize>, bool) {
        let regions = (0..self.all.len()).filter(|&it| set >> it & 1 == 1 && self.all[it].space == space);
        (regions.collect(), set & ELSEWHERE != 0 && self.other_spaces.contains(&space))
    }
}
