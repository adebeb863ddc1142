//! Statements. A loop's body is run once, with all that the loop changes made unknown, or tied to a counter.

use lang_c::ast::*;
use lang_c::span::Node;
use lang_c::visit::Visit;

use super::Proof;
use super::affine::Affine;
use super::expressions::increment;
use super::types::{Type, name_of};
use super::walk::{Changes, Pointer, Value, Walk};

type Optional<'a> = Option<&'a Node<Expression>>;

impl<'a> Walk<'a> {
    pub fn declare(&mut self, declaration: &'a Declaration) -> Proof<()> {
        let base = self.typedefs.of_declaration(&declaration.specifiers)?;
        let has = |class| {
            declaration
                .specifiers
                .iter()
                .any(|it| matches!(&it.node, DeclarationSpecifier::StorageClass(it) if it.node == class))
        };
        for InitDeclarator { declarator, initializer } in declaration.declarators.iter().map(|it| &it.node) {
            let (name, own) =
                (name_of(&declarator.node).unwrap_or_default(), base.with(Some(&declarator.node))?);
            let is_constant = declaration.specifiers.iter().any(|it| matches!(&it.node, DeclarationSpecifier::TypeQualifier(it) if it.node == TypeQualifier::Const));
            let is_function = declarator.node.derived.iter().any(|it| {
                matches!(it.node, DerivedDeclarator::Function(_) | DerivedDeclarator::KRFunction(_))
            });
            let is_shared = self.frames.is_empty()
                || has(StorageClassSpecifier::Static)
                || has(StorageClassSpecifier::Extern);
            if has(StorageClassSpecifier::Typedef) {
                self.typedefs.define(name, &base, &declarator.node)?;
            } else if is_shared && !is_function && (!is_constant || matches!(own, Type::Pointer(..))) {
                return Err(format!("has the variable `{name}`, which all work-items share"));
            } else if !is_function {
                let index = self.add_variable(name, own)?;
                if let Some(initializer) = initializer {
                    let value = self.initial(&initializer.node)?;
                    self.set(index, value);
                }
            }
        }
        Ok(())
    }

    pub fn initial(&mut self, initializer: &'a Initializer) -> Proof<Value> {
        match initializer {
            Initializer::Expression(expression) => self.value(&expression.node),
            Initializer::List(items) => items
                .iter()
                .map(|it| self.initial(&it.node.initializer.node))
                .collect::<Proof<_>>()
                .map(Value::Vector),
        }
    }

    pub fn statement(&mut self, statement: &'a Statement) -> Proof<()> {
        let count = self.state.variables.len();
        match statement {
            Statement::Compound(items) => items.iter().try_for_each(|item| self.item(&item.node))?,
            Statement::Expression(expression) => _ = self.optional(expression.as_deref())?,
            Statement::If(choice) => {
                let IfStatement { condition, then_statement, else_statement } = &choice.node;
                let otherwise = self.split(&condition.node)?;
                self.statement(&then_statement.node)?;
                let then = std::mem::replace(&mut self.state, otherwise);
                else_statement.iter().try_for_each(|it| self.statement(&it.node))?;
                self.state.merge(then);
            }
            Statement::For(repeat) => {
                let ForStatement { initializer, condition, step, statement } = &repeat.node;
                match &initializer.node {
                    ForInitializer::Declaration(declaration) => self.declare(&declaration.node)?,
                    ForInitializer::Expression(expression) => _ = self.value(&expression.node)?,
                    _ => {}
                }
                self.repeat(condition.as_deref(), &statement.node, step.as_deref())?;
            }
            Statement::While(repeat) => {
                self.repeat(Some(&repeat.node.expression), &repeat.node.statement.node, None)?
            }
            Statement::DoWhile(repeat) => {
                self.repeat(None, &repeat.node.statement.node, Some(&repeat.node.expression))?
            }
            Statement::Switch(switch) => self.switch(&switch.node)?,
            Statement::Break | Statement::Continue => self.state.is_reached = false,
            Statement::Return(expression) => {
                let value = self.optional(expression.as_deref())?;
                if let Some(frame) = self.frames.last_mut().filter(|_| self.state.is_reached) {
                    frame.result =
                        Some(frame.result.as_ref().map_or(value.clone(), |earlier| earlier.merged(&value)));
                }
                self.state.is_reached = false;
            }
            Statement::Labeled(_) | Statement::Goto(_) | Statement::Asm(_) => {
                return Err("has a label that clpace does not follow".into());
            }
        }
        self.state.variables.truncate(count);
        Ok(())
    }

    fn item(&mut self, item: &'a BlockItem) -> Proof<()> {
        match item {
            BlockItem::Declaration(declaration) => self.declare(&declaration.node),
            BlockItem::Statement(statement) => self.statement(&statement.node),
            BlockItem::StaticAssert(_) => Ok(()),
        }
    }

    fn optional(&mut self, expression: Optional<'a>) -> Proof<Value> {
        expression.map_or(Ok(Value::Unknown), |it| self.value(&it.node))
    }

    fn forget(&mut self, changes: &Changes) {
        for name in changes.replaced.union(&changes.moved) {
            let Some(index) = self.find(name) else { continue };
            let value = match &self.state.variables[index].value {
                _ if changes.replaced.contains(name) => Value::Unknown,
                Value::Pointer(pointer) => Value::Pointer(Pointer { offset: None, ..pointer.clone() }),
                Value::Private => Value::Private,
                _ => Value::Unknown,
            };
            self.assign(index, value);
        }
    }

    /// After a `switch`, or a loop's turn that has run. Its paths are not followed one by one.
    fn assume_set(&mut self, changes: &Changes) {
        for name in &changes.replaced {
            if let Some(index) = self.find(name) {
                self.state.variables[index].is_set = true;
            }
        }
    }

    fn switch(&mut self, switch: &'a SwitchStatement) -> Proof<()> {
        let Statement::Compound(items) = &switch.statement.node else {
            return Err("has a `switch` with no block".into());
        };
        self.value(&switch.expression.node)?;
        let changes = Changes::within(&switch.statement.node);
        self.forget(&changes);
        let entry = self.state.clone();
        for item in items {
            let BlockItem::Statement(statement) = &item.node else {
                return Err("declares a variable in a `switch`".into());
            };
            let mut statement = &statement.node;
            while let Statement::Labeled(labelled) = statement {
                (self.state, statement) = (entry.clone(), &labelled.node.statement.node);
            }
            self.statement(statement)?;
        }
        self.state = entry;
        self.assume_set(&changes);
        Ok(())
    }

    fn repeat(&mut self, condition: Optional<'a>, body: &'a Statement, step: Optional<'a>) -> Proof<()> {
        let (before, mut changes) = (self.state.clone(), Changes::within(body));
        condition.iter().for_each(|it| changes.visit_expression(&it.node, &it.span));
        let counter = step
            .and_then(|it| stepped(&it.node))
            .filter(|(name, _)| !changes.replaced.contains(name) && !changes.moved.contains(name));
        step.iter().for_each(|it| changes.visit_expression(&it.node, &it.span));
        self.forget(&changes);
        let any_turn = self.state.clone();
        // `continue` can reach the step from anywhere, so that is run from the state that covers them all.
        self.assume_set(&changes);
        self.optional(step)?;
        self.state = any_turn.clone();
        let mut is_counted = false;
        if let Some(((name, stride), condition)) = counter.zip(condition) {
            let index = self.find(name).filter(|&index| before.variables[index].value.number().is_some());
            let stride = match stride {
                Ok(expression) => self.value(expression)?.number().and_then(Affine::as_constant),
                Err(unit) => Some(unit),
            };
            // The step does not run before the first turn.
            self.state = any_turn.clone();
            if let Some((index, stride)) = index.zip(stride) {
                self.count(index, &before.variables[index].value, stride, &condition.node)?;
                is_counted = self.state.variables[index].value.number().is_some();
            }
        }
        self.found.is_steered_by_data |= !is_counted;
        condition.map(|it| self.split(&it.node)).transpose()?;
        self.statement(body)?;
        // The test is also made once more than the body runs.
        self.state = any_turn.clone();
        self.optional(condition)?;
        self.state = any_turn;
        if condition.is_none() {
            self.assume_set(&changes);
        }
        Ok(())
    }

    /// Makes a variable `start + stride * turns`, where the condition bounds it from above.
    fn count(
        &mut self,
        index: usize,
        start: &Value,
        stride: i128,
        mut condition: &'a Expression,
    ) -> Proof<()> {
        while let Expression::BinaryOperator(both) = condition
            && both.node.operator.node == BinaryOperator::LogicalAnd
        {
            condition = &both.node.lhs.node;
        }
        let Expression::BinaryOperator(test) = condition else { return Ok(()) };
        let is_counter = matches!(&test.node.lhs.node, Expression::Identifier(it) if self.find(&it.node.name) == Some(index));
        let margin = match test.node.operator.node {
            BinaryOperator::Less if is_counter && stride > 0 => 1,
            BinaryOperator::LessOrEqual if is_counter && stride > 0 => 0,
            _ => return Ok(()),
        };
        let limit = self.value(&test.node.rhs.node)?;
        let (Some(start), Some(limit), &Type::Integers(_, most, 1)) =
            (start.number(), limit.number(), &self.state.variables[index].own)
        else {
            return Ok(());
        };
        let ranges = &self.state.ranges;
        let is_plain = start.range(ranges).0 >= 0
            && limit.range(ranges).0 >= 0
            && limit.range(ranges).1 + stride <= most;
        if is_plain {
            let turns = (limit.plus(-1, start).range(ranges).1 - margin).max(0) / stride;
            let counter = start.plus(stride, &Affine::unknown(self.unknowns));
            self.state.ranges.insert(self.unknowns, (0, turns));
            self.unknowns += 1;
            self.assign(index, self.number(counter));
        }
        Ok(())
    }
}

/// The variable that a loop's step adds to, and an expression for the amount, or else the amount.
fn stepped(step: &Expression) -> Option<(&str, Result<&Expression, i128>)> {
    let (target, amount) = match step {
        Expression::UnaryOperator(unary) => (&unary.node.operand, Err(increment(&unary.node.operator.node)?)),
        Expression::BinaryOperator(binary) if binary.node.operator.node == BinaryOperator::AssignPlus => {
            (&binary.node.lhs, Ok(&binary.node.rhs.node))
        }
        _ => return None,
    };
    if let Expression::Identifier(name) = &target.node { Some((&name.node.name, amount)) } else { None }
}
