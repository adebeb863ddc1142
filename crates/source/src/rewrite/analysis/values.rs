//! What is known of a body's variables: which of them never change, and what they stand for.

use std::collections::{BTreeSet, HashMap};

use super::{Linear, Range, accesses, changed_in, escaped_in};
use crate::rewrite::scope::Scope;
use crate::syntax::{Expr, Stmt, TypeKind, VariableId};

/// Definitions that name each other twice double with each one.
const MOST_EXPANDED_NODES: usize = 300;

pub struct Values {
    /// Those that may hold two values within their scope. A counted loop's counter holds one in each pass.
    changing: BTreeSet<VariableId>,
    pub(super) escaped: BTreeSet<VariableId>,
    /// Of integers and pointers that are computed once, from no memory and from nothing that changes.
    pub(super) definitions: HashMap<VariableId, Expr>,
    pub(super) ranges: HashMap<VariableId, Range>,
    pub(super) forms: HashMap<VariableId, Linear>,
    pub(super) helpers: std::sync::Arc<super::Helpers>,
}

impl Values {
    pub fn of(scope: &Scope, body: &[Stmt]) -> Self {
        let escaped = escaped_in(body);
        let mut changing = changed_in(body);
        changing.extend(&escaped);
        let mut values = Self {
            changing,
            escaped,
            definitions: HashMap::new(),
            ranges: scope.known.iter().map(|(id, range)| (*id, *range)).collect(),
            forms: HashMap::new(),
            helpers: scope.helpers.clone(),
        };
        values.read(scope, body);
        values
    }

    fn read(&mut self, scope: &Scope, block: &[Stmt]) {
        for stmt in block {
            match stmt {
                Stmt::Declare(id, Some(value)) if !self.changing.contains(id) => {
                    self.define(scope, *id, value)
                }
                Stmt::Loop(it) => {
                    self.read(scope, &it.init);
                    if let Some(counted) = self.counted(it) {
                        self.changing.remove(&counted.counter);
                        self.ranges.insert(counted.counter, counted.range);
                    }
                    self.read(scope, &it.body);
                }
                _ => stmt.blocks().into_iter().for_each(|inner| self.read(scope, inner)),
            }
        }
    }

    fn define(&mut self, scope: &Scope, id: VariableId, value: &Expr) {
        let ty = scope.ty(id);
        if ty.qualifiers.is_volatile || !ty.is_integer() && !matches!(ty.kind, TypeKind::Pointer(_)) {
            return;
        }
        let value = if ty.is_integer() { value.clone().converted(ty) } else { value.clone() };
        if ty.is_integer() {
            self.ranges.insert(id, self.range(&value));
        }
        // A float's last bit may depend on where it is computed.
        let reads_a_float =
            |it: &&Expr| it.ty.is_integer() && it.operands().iter().any(|it| it.ty.has_floats());
        if self.is_stable(&value) && !value.all().iter().any(reads_a_float) {
            if ty.is_integer() {
                self.forms.insert(id, self.linear(&value));
            }
            if ty.element().map(|it| &it.kind) == value.ty.element().map(|it| &it.kind) {
                self.definitions.insert(id, value);
            }
        }
    }

    pub fn changes(&self, id: VariableId) -> bool {
        self.changing.contains(&id)
    }

    /// Whether it has one value wherever its variables are in scope.
    pub fn is_stable(&self, expr: &Expr) -> bool {
        self.helpers.is_pure(expr)
            && accesses(expr).is_empty()
            && !expr.variables().any(|id| self.changes(id))
    }

    /// It with definitions in the place of the variables that `is_expanded` accepts. `None` if that is too long.
    pub fn expanded(&self, expr: &Expr, is_expanded: &impl Fn(VariableId) -> bool) -> Option<Expr> {
        let mut expr = expr.clone();
        loop {
            let mut has_changed = false;
            expr.change(&mut |it| {
                let id = it.as_variable().filter(|id| is_expanded(*id));
                if let Some(definition) = id.and_then(|id| self.definitions.get(&id)) {
                    (*it, has_changed) = (definition.clone(), true);
                }
            });
            if expr.all().len() > MOST_EXPANDED_NODES {
                return None;
            }
            if !has_changed {
                return Some(expr);
            }
        }
    }
}
