//! Statements. A loop's body is run once, with all that the loop changes made unknown, or tied to a counter.

use super::changes::{Changes, increment};
use super::doubt::{Doubt, Proof};
use super::facts::Unknown;
use super::numbers::LARGEST;
use super::sum::Sum;
use super::types::{Holds, has_storage};
use super::walk::{Pointer, Value, Walk};
use crate::syntax::{Binary, Expr, ExprKind, Loop, Space, Stmt, VariableId};

type Optional<'a> = Option<&'a Expr>;

impl<'a> Walk<'a> {
    fn declare(&mut self, id: VariableId, value: Optional<'a>) -> Proof<()> {
        let variable = &self.unit.variables[id.0];
        if has_storage(variable, "typedef") {
            return Ok(());
        }
        let qualifiers = &variable.ty.innermost().qualifiers;
        let is_constant = qualifiers.is_const || qualifiers.space == Some(Space::Constant);
        let is_shared =
            self.frames.is_empty() || has_storage(variable, "static") || has_storage(variable, "extern");
        if is_shared && (!is_constant || matches!(self.typedefs.holds(&variable.ty), Holds::Pointer(..))) {
            return Err(Doubt::SharedVariable(self.name(id)));
        }
        let index = self.add_variable(id)?;
        if let Some(value) = value {
            let value = self.value(value)?;
            self.set(index, value);
        }
        Ok(())
    }

    pub fn block(&mut self, block: &'a [Stmt]) -> Proof<()> {
        let count = self.state.variables.len();
        block.iter().try_for_each(|it| self.statement(it))?;
        self.state.variables.truncate(count);
        Ok(())
    }

    pub fn statement(&mut self, statement: &'a Stmt) -> Proof<()> {
        match statement {
            Stmt::Declare(id, value) => self.declare(*id, value.as_ref())?,
            // No pragma reaches the tree, so a remark only declares a struct's tag.
            Stmt::Record(_) | Stmt::Enum(..) | Stmt::Remark(_) => {}
            Stmt::Block(block) => self.block(block)?,
            Stmt::Expr(expression) => _ = self.value(expression)?,
            Stmt::If(condition, then, otherwise) => {
                let unmet = self.split(condition)?;
                self.block(then)?;
                let then = std::mem::replace(&mut self.state, unmet);
                self.block(otherwise)?;
                self.state.merge(then);
            }
            Stmt::Loop(repeat) => {
                let Loop { init, test, step, body, tests_last, .. } = &**repeat;
                let count = self.state.variables.len();
                init.iter().try_for_each(|it| self.statement(it))?;
                let (before, after) =
                    if *tests_last { (None, test.as_ref()) } else { (test.as_ref(), step.as_ref()) };
                self.repeat(before, body, after)?;
                self.state.variables.truncate(count);
            }
            Stmt::Switch(selector, body) => self.switch(selector, body)?,
            Stmt::Break | Stmt::Continue => self.state.is_reached = false,
            Stmt::Return(expression) => {
                let value = self.optional(expression.as_ref())?;
                if self.state.is_reached
                    && let Some(frame) = self.frames.last_mut()
                {
                    frame.result = Some(match &frame.result {
                        Some(earlier) => earlier.merged(&value),
                        None => value,
                    });
                }
                self.state.is_reached = false;
            }
            Stmt::Case(_) | Stmt::Label(_) | Stmt::Goto(_) | Stmt::Assembly(..) => return Err(Doubt::Label),
        }
        Ok(())
    }

    fn optional(&mut self, expression: Optional<'a>) -> Proof<Value> {
        match expression {
            Some(expression) => self.value(expression),
            None => Ok(Value::Unknown),
        }
    }

    fn forget(&mut self, changes: &Changes) {
        for &id in changes.replaced.union(&changes.moved) {
            let Some(index) = self.find(id) else { continue };
            let value = match &self.state.variables[index].value {
                _ if changes.replaced.contains(&id) => Value::Unknown,
                Value::Pointer(pointer) => Value::Pointer(Pointer { offset: None, ..pointer.clone() }),
                Value::Private => Value::Private,
                _ => Value::Unknown,
            };
            self.assign(index, value);
        }
    }

    /// After a `switch`, or a loop's iteration that has run. Its paths are not followed one by one.
    fn assume_set(&mut self, changes: &Changes) {
        for &id in &changes.replaced {
            if let Some(index) = self.find(id) {
                self.state.variables[index].is_set = true;
            }
        }
    }

    fn switch(&mut self, selector: &'a Expr, body: &'a [Stmt]) -> Proof<()> {
        self.value(selector)?;
        let changes = Changes::within(body);
        self.forget(&changes);
        let entry = self.state.clone();
        for statement in body {
            match statement {
                Stmt::Declare(..) => return Err(Doubt::DeclarationInSwitch),
                Stmt::Case(_) => self.state = entry.clone(),
                _ => self.statement(statement)?,
            }
        }
        self.state = entry;
        self.assume_set(&changes);
        Ok(())
    }

    fn repeat(&mut self, condition: Optional<'a>, body: &'a [Stmt], step: Optional<'a>) -> Proof<()> {
        let before = self.state.clone();
        let mut changes = Changes::within(body);
        if let Some(condition) = condition {
            changes.add(condition);
        }
        let mut counter = None;
        if let Some(step) = step {
            if let Some((id, stride)) = stepped(step)
                && !changes.replaced.contains(&id)
                && !changes.moved.contains(&id)
            {
                counter = Some((id, stride));
            }
            changes.add(step);
        }
        self.forget(&changes);
        let any_iteration = self.state.clone();
        // `continue` can reach the step from anywhere, so that is run from the state that covers them all.
        self.assume_set(&changes);
        self.optional(step)?;
        self.state = any_iteration.clone();
        let mut is_counted = false;
        if let Some((id, stride)) = counter
            && let Some(condition) = condition
        {
            let index = self.find(id);
            let stride = match stride {
                Stride::Expression(expression) => self.value(expression)?.number().and_then(Sum::as_constant),
                Stride::Unit(unit) => Some(unit),
            };
            // The step does not run before the first iteration.
            self.state = any_iteration.clone();
            if let Some(index) = index
                && let Some(stride) = stride
                && before.variables[index].value.number().is_some()
            {
                self.count(index, &before.variables[index].value, stride, condition)?;
                is_counted = self.state.variables[index].value.number().is_some();
            }
        }
        self.found.is_steered_by_data |= !is_counted;
        if let Some(condition) = condition {
            self.split(condition)?;
        }
        self.block(body)?;
        // The test is also made once more than the body runs.
        self.state = any_iteration.clone();
        self.optional(condition)?;
        self.state = any_iteration;
        if condition.is_none() {
            self.assume_set(&changes);
        }
        Ok(())
    }

    /// Makes a variable `start + stride * iterations`, where the condition bounds it from above.
    fn count(&mut self, index: usize, start: &Value, stride: i128, mut condition: &'a Expr) -> Proof<()> {
        while let ExprKind::Binary(Binary::And, first, _) = &condition.kind {
            condition = first;
        }
        let ExprKind::Binary(operator, left, right) = &condition.kind else { return Ok(()) };
        let is_counter = left.as_variable() == Some(self.state.variables[index].id);
        let margin = match operator {
            Binary::Less if is_counter && stride > 0 => 1,
            Binary::LessOrEqual if is_counter && stride > 0 => 0,
            _ => return Ok(()),
        };
        let limit = self.value(right)?;
        let (Some(start), Some(limit), &Holds::Integers(_, most, 1)) =
            (start.number(), limit.number(), &self.state.variables[index].own)
        else {
            return Ok(());
        };
        if self.is_natural(start)
            && self.is_natural(limit)
            && self.range(limit).1 + stride <= most.min(LARGEST)
        {
            let range = (0, (self.range(&limit.minus(start)).1 - margin).max(0) / stride);
            let counter =
                start.plus(stride, &self.add_unknown(Unknown { range, is_shared: false, facts: Vec::new() }));
            self.assign(index, self.number(counter));
        }
        Ok(())
    }
}

/// What a loop's step adds to its counter.
enum Stride<'a> {
    /// 1 or -1, from `++` or `--`.
    Unit(i128),
    Expression(&'a Expr),
}

/// The variable that a loop's step adds to, and the amount.
fn stepped(step: &Expr) -> Option<(VariableId, Stride<'_>)> {
    match &step.kind {
        ExprKind::Unary(operator, target) => {
            Some((target.as_variable()?, Stride::Unit(increment(*operator)?)))
        }
        ExprKind::Assign(Some(Binary::Add), target, amount) => {
            Some((target.as_variable()?, Stride::Expression(amount)))
        }
        _ => None,
    }
}
