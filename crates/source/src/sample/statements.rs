//! Running statements.

use super::Machine;
use super::value::{Address, Origins, Value};
use crate::syntax::{Expr, ExprKind, Loop, Stmt, Type, TypeKind, VariableId};

/// How a statement ended.
pub enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl Machine<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) -> Flow {
        for statement in block {
            match self.statement(statement) {
                Flow::Next => {}
                other => return other,
            }
        }
        Flow::Next
    }

    pub(super) fn statement(&mut self, statement: &Stmt) -> Flow {
        if self.fuel == 0 {
            return Flow::Return(Value::Unknown);
        }
        match statement {
            Stmt::Declare(variable, first) => self.declare(*variable, first.as_ref()),
            Stmt::Expr(expr) => drop(self.value(expr)),
            Stmt::Block(block) => return self.block(block),
            Stmt::If(test, then, otherwise) => {
                let holds = self.value(test).lane(0) != 0.0;
                return self.block(if holds { then } else { otherwise });
            }
            Stmt::Loop(it) => return self.repeat(it),
            Stmt::Switch(test, body) => return self.switch(test, body),
            Stmt::Break => return Flow::Break,
            Stmt::Continue => return Flow::Continue,
            Stmt::Return(Some(result)) => return Flow::Return(self.value(result)),
            Stmt::Return(None) | Stmt::Goto(_) => return Flow::Return(Value::Unknown),
            _ => {}
        }
        Flow::Next
    }

    fn declare(&mut self, variable: VariableId, first: Option<&Expr>) {
        let ty = &self.unit.variables[variable.0].ty;
        if !matches!(ty.kind, TypeKind::Array(..)) {
            self.variables[variable.0] = first.map_or(Value::Unknown, |first| self.value(first).to(ty));
            return;
        }
        self.variables[variable.0] = Value::start_of(variable);
        let len = self.size_of(ty) / self.size_of(ty.innermost());
        if len > 1 {
            self.outcome.arrays.entry(variable).or_default().0 = len as u64;
        }
        if let Some(first) = first {
            self.initialize(Address { base: variable, offset: 0, origins: Origins::default() }, ty, first);
        }
    }

    fn initialize(&mut self, mut at: Address, ty: &Type, first: &Expr) {
        let (ExprKind::List(items), Some(element)) = (&first.kind, ty.element()) else {
            let value = self.value(first);
            self.cells.insert((at.base, at.offset), value);
            return;
        };
        for (_, item) in items {
            self.initialize(at, element, item);
            at.offset = at.offset.saturating_add(self.size_of(element));
        }
    }

    fn repeat(&mut self, it: &Loop) -> Flow {
        self.block(&it.init);
        let mut skips_test = it.tests_last;
        while self.fuel > 0 {
            self.fuel -= 1;
            if !std::mem::take(&mut skips_test) && it.test.as_ref().is_some_and(|test| !self.goes_on(test)) {
                break;
            }
            match self.block(&it.body) {
                Flow::Break => break,
                Flow::Return(value) => return Flow::Return(value),
                Flow::Next | Flow::Continue => {}
            }
            if let Some(step) = &it.step {
                self.value(step);
            }
        }
        Flow::Next
    }

    fn goes_on(&mut self, test: &Expr) -> bool {
        let value = match &test.kind {
            ExprKind::Binary(operator, left, right) if operator.compares() => {
                let (first, second) = (self.value(left), self.value(right));
                let shared = first.origins().shared_with(second.origins());
                self.outcome.loop_ranges = self.outcome.loop_ranges.with(shared);
                self.binary(*operator, (first, &left.ty), (second, &right.ty), &test.ty)
            }
            _ => self.value(test),
        };
        self.outcome.loop_bounds = self.outcome.loop_bounds.with(value.origins());
        value.lane(0) != 0.0
    }

    fn switch(&mut self, test: &Expr, body: &[Stmt]) -> Flow {
        let wanted = self.value(test).lane(0);
        let is_wanted =
            |it: &Stmt| matches!(it, Stmt::Case(Some(case)) if self.value(case).lane(0) == wanted);
        let start = body.iter().position(is_wanted).or(body.iter().position(|it| *it == Stmt::Case(None)));
        match self.block(&body[start.unwrap_or(body.len())..]) {
            Flow::Break => Flow::Next,
            other => other,
        }
    }
}
