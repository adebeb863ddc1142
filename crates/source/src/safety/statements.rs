//! Statements, and the paths through them.

use super::changes::Changes;
use super::doubt::{Doubt, Proof};
use super::types::{Holds, has_storage};
use super::walk::{Pointer, Value, Walk};
use crate::syntax::{Expr, Space, Stmt, VariableId};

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
                let count = self.state.variables.len();
                repeat.init.iter().try_for_each(|it| self.statement(it))?;
                self.repeat(repeat)?;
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

    pub fn optional(&mut self, expression: Optional<'a>) -> Proof<Value> {
        match expression {
            Some(expression) => self.value(expression),
            None => Ok(Value::Unknown),
        }
    }

    pub fn forget(&mut self, changes: &Changes) {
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
    pub fn assume_set(&mut self, changes: &Changes) {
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
}
