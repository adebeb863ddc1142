//! Statements. A loop's body is run once, with all that the loop changes made unknown, or tied to a counter.

use lang_c::ast::*;
use lang_c::span::Node;
use lang_c::visit::Visit;

use super::affine::Affine;
use super::changes::{Changes, increment};
use super::doubt::{Doubt, Proof};
use super::types::{Type, name_of};
use super::walk::{Pointer, Value, Walk};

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
            let name = name_of(&declarator.node).unwrap_or_default();
            let own = base.with(Some(&declarator.node))?;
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
                return Err(Doubt::SharedVariable(name.into()));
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
                if let Some(otherwise) = else_statement {
                    self.statement(&otherwise.node)?;
                }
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
            Statement::Labeled(_) | Statement::Goto(_) | Statement::Asm(_) => {
                return Err(Doubt::Label);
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
        match expression {
            Some(expression) => self.value(&expression.node),
            None => Ok(Value::Unknown),
        }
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

    /// After a `switch`, or a loop's iteration that has run. Its paths are not followed one by one.
    fn assume_set(&mut self, changes: &Changes) {
        for name in &changes.replaced {
            if let Some(index) = self.find(name) {
                self.state.variables[index].is_set = true;
            }
        }
    }

    fn switch(&mut self, switch: &'a SwitchStatement) -> Proof<()> {
        let Statement::Compound(items) = &switch.statement.node else {
            return Err(Doubt::SwitchWithoutBlock);
        };
        self.value(&switch.expression.node)?;
        let changes = Changes::within(&switch.statement.node);
        self.forget(&changes);
        let entry = self.state.clone();
        for item in items {
            let BlockItem::Statement(statement) = &item.node else {
                return Err(Doubt::DeclarationInSwitch);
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
        let before = self.state.clone();
        let mut changes = Changes::within(body);
        if let Some(condition) = condition {
            changes.visit_expression(&condition.node, &condition.span);
        }
        let mut counter = None;
        if let Some(step) = step {
            if let Some((name, stride)) = stepped(&step.node)
                && !changes.replaced.contains(name)
                && !changes.moved.contains(name)
            {
                counter = Some((name, stride));
            }
            changes.visit_expression(&step.node, &step.span);
        }
        self.forget(&changes);
        let any_iteration = self.state.clone();
        // `continue` can reach the step from anywhere, so that is run from the state that covers them all.
        self.assume_set(&changes);
        self.optional(step)?;
        self.state = any_iteration.clone();
        let mut is_counted = false;
        if let Some((name, stride)) = counter
            && let Some(condition) = condition
        {
            let index = self.find(name);
            let stride = match stride {
                Stride::Expression(expression) => {
                    self.value(expression)?.number().and_then(Affine::as_constant)
                }
                Stride::Unit(unit) => Some(unit),
            };
            // The step does not run before the first iteration.
            self.state = any_iteration.clone();
            if let Some(index) = index
                && let Some(stride) = stride
                && before.variables[index].value.number().is_some()
            {
                self.count(index, &before.variables[index].value, stride, &condition.node)?;
                is_counted = self.state.variables[index].value.number().is_some();
            }
        }
        self.found.is_steered_by_data |= !is_counted;
        if let Some(condition) = condition {
            self.split(&condition.node)?;
        }
        self.statement(body)?;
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
            let iterations = (limit.plus(-1, start).range(ranges).1 - margin).max(0) / stride;
            let counter = start.plus(stride, &Affine::unknown(self.unknowns));
            self.state.ranges.insert(self.unknowns, (0, iterations));
            self.unknowns += 1;
            self.assign(index, self.number(counter));
        }
        Ok(())
    }
}

/// What a loop's step adds to its counter.
enum Stride<'a> {
    /// 1 or -1, from `++` or `--`.
    Unit(i128),
    Expression(&'a Expression),
}

/// The variable that a loop's step adds to, and the amount.
fn stepped(step: &Expression) -> Option<(&str, Stride<'_>)> {
    let (target, amount) = match step {
        Expression::UnaryOperator(unary) => {
            (&unary.node.operand, Stride::Unit(increment(&unary.node.operator.node)?))
        }
        Expression::BinaryOperator(binary) if binary.node.operator.node == BinaryOperator::AssignPlus => {
            (&binary.node.lhs, Stride::Expression(&binary.node.rhs.node))
        }
        _ => return None,
    };
    if let Expression::Identifier(name) = &target.node { Some((&name.node.name, amount)) } else { None }
}
