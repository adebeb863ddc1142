//! Code whose result OpenCL C leaves to the compiler, or which the walk would misread. A driver may compile
//! each local size anew, so such code can give other bits even where no work-items meet.

use std::collections::HashSet;

use lang_c::ast::BinaryOperator::*;
use lang_c::ast::*;
use lang_c::span::Span;
use lang_c::visit::{self, Visit};

use super::changes::{Changes, compound, increment, root};
use super::kinds::{Element, INT, Kind, Kinds, Named, UINT, callee, place_of};
use super::types::{name_of, parameters_of};

use super::doubt::{Doubt, Proof};

const NOWHERE: Span = Span { start: 0, end: 0 };

/// What the types tell of code that has no hazard.
#[derive(Default)]
pub struct Typing {
    pub uses_floats: bool,
    /// The places of the expressions of type `uint`, which wrap round below zero.
    pub unsigned: HashSet<usize>,
}

#[derive(Default)]
struct HazardFinder<'a> {
    kinds: Kinds<'a>,
    typing: Typing,
    doubt: Option<Doubt>,
    /// Of the function that is being searched: its result, and the variables that it changes.
    function: Option<(Kind, Changes<'a>)>,
    /// The expressions that may be evaluated before or after the present one.
    unordered: Vec<&'a Expression>,
}

pub fn check(unit: &TranslationUnit) -> Proof<Typing> {
    let mut finder = HazardFinder::default();
    let mut definitions = Vec::new();
    // The first declaration only tells the parser of OpenCL's types.
    for item in unit.0.iter().skip(1) {
        match &item.node {
            ExternalDeclaration::Declaration(declaration) => finder.declaration(&declaration.node)?,
            ExternalDeclaration::FunctionDefinition(function) => {
                definitions.push((finder.signature(&function.node)?, &function.node.statement));
            }
            ExternalDeclaration::StaticAssert(_) => {}
        }
    }
    let outer = finder.kinds.names.len();
    for ((result, parameters), body) in definitions {
        finder.kinds.names.extend(parameters);
        finder.function = Some((result, Changes::within(&body.node)));
        finder.visit_statement(&body.node, &body.span);
        finder.kinds.names.truncate(outer);
    }
    match finder.doubt {
        Some(doubt) => Err(doubt),
        None => Ok(finder.typing),
    }
}

impl<'a> HazardFinder<'a> {
    fn signature(&mut self, function: &'a FunctionDefinition) -> Proof<(Kind, Vec<Named<'a>>)> {
        let declarator = &function.declarator.node;
        let result = self.kinds.of_declaration(&function.specifiers)?.with(Some(declarator));
        let mut parameters = Vec::new();
        for parameter in parameters_of(function) {
            let own = parameter.declarator.as_ref().map(|it| &it.node);
            let kind = self.kinds.of_declaration(&parameter.specifiers)?.with(own);
            parameters.push(Named { name: own.and_then(name_of).unwrap_or_default(), kind, bounds: None });
        }
        self.kinds.functions.insert(name_of(declarator).unwrap_or_default(), (result, parameters.clone()));
        Ok((result, parameters))
    }

    fn declaration(&mut self, declaration: &'a Declaration) -> Proof<()> {
        let base = self.kinds.of_declaration(&declaration.specifiers)?;
        for specifier in &declaration.specifiers {
            self.visit_declaration_specifier(&specifier.node, &specifier.span);
        }
        for InitDeclarator { declarator, initializer } in declaration.declarators.iter().map(|it| &it.node) {
            let name = name_of(&declarator.node).unwrap_or_default();
            let kind = base.with(Some(&declarator.node));
            let index = self.kinds.names.len();
            self.kinds.names.push(Named { name, kind, bounds: None });
            let Some(initializer) = initializer else { continue };
            self.initialise(kind, &initializer.node)?;
            self.visit_initializer(&initializer.node, &initializer.span);
            let is_changed = self.function.as_ref().is_some_and(|(_, changes)| changes.include(name));
            if let Initializer::Expression(value) = &initializer.node
                && kind.is_float()
                && !is_changed
            {
                self.kinds.names[index].bounds = self.kinds.bounds(&value.node);
            }
        }
        Ok(())
    }

    fn initialise(&mut self, to: Kind, initializer: &'a Initializer) -> Proof<()> {
        match (initializer, to.element) {
            (Initializer::List(items), _) => self.initialise_parts(to, items),
            // Braces may be left out, so a number may be meant for any member.
            (Initializer::Expression(value), Element::Record(index))
                if self.kinds.of(&value.node)?.is_float() =>
            {
                let members = self.kinds.records[index].clone();
                members.into_iter().try_for_each(|(_, member)| self.initialise(member, initializer))
            }
            (Initializer::Expression(value), _) => self.convert(&value.node, to),
        }
    }

    fn initialise_parts(
        &mut self,
        to: Kind,
        items: &'a [lang_c::span::Node<InitializerListItem>],
    ) -> Proof<()> {
        let (Element::Record(index), 0) = (to.element, to.depth) else {
            let part = Kind { depth: to.depth.saturating_sub(1), ..to };
            return items.iter().try_for_each(|it| self.initialise(part, &it.node.initializer.node));
        };
        let members = self.kinds.records[index].clone();
        let is_in_order = members.len() == items.len()
            && items.iter().all(|it| it.node.designation.is_empty())
            && members.iter().all(|(_, kind)| kind.depth == 0 && !matches!(kind.element, Element::Record(_)));
        for (nth, item) in items.iter().enumerate() {
            for (_, member) in if is_in_order { &members[nth..=nth] } else { &members[..] } {
                self.initialise(*member, &item.node.initializer.node)?;
            }
        }
        Ok(())
    }

    /// C cuts off the fraction, so anything short of the next whole number fits.
    fn convert(&mut self, value: &'a Expression, to: Kind) -> Proof<()> {
        let Element::Integer(least, most) = to.element else { return Ok(()) };
        if !self.kinds.of(value)?.is_float() {
            return Ok(());
        }
        match self.kinds.bounds(value) {
            Some((low, high)) if low > (least - 1) as f64 && high < (most + 1) as f64 => Ok(()),
            _ => Err(Doubt::FloatOutOfRange),
        }
    }

    fn expression(&mut self, expression: &'a Expression) -> Proof<()> {
        let kind = self.kinds.of(expression)?;
        self.typing.uses_floats |= kind.is_float();
        if kind.element == UINT && kind.depth == 0 {
            self.typing.unsigned.insert(place_of(expression));
        }
        match expression {
            Expression::Cast(cast) => self.cast(&cast.node, kind)?,
            Expression::Call(call) => self.call(&call.node, kind)?,
            Expression::BinaryOperator(binary) => self.binary(&binary.node, kind)?,
            Expression::Conditional(choice) if self.kinds.of(&choice.node.condition.node)?.is_vector => {
                // A vector's condition runs both sides.
                let ConditionalExpression { condition, then_expression, else_expression } = &choice.node;
                self.in_any_order(&[&condition.node, &then_expression.node, &else_expression.node]);
            }
            other => {
                match other {
                    Expression::CompoundLiteral(it) => {
                        self.initialise_parts(kind, &it.node.initializer_list)?
                    }
                    Expression::UnaryOperator(it) if increment(&it.node.operator.node).is_some() => {
                        self.change(&it.node.operand.node)?;
                    }
                    _ => {}
                }
                visit::visit_expression(self, other, &NOWHERE);
            }
        }
        Ok(())
    }

    fn cast(&mut self, cast: &'a CastExpression, to: Kind) -> Proof<()> {
        let value = &cast.expression.node;
        if (self.kinds.of(value)?.depth > 0) != (to.depth > 0) && to.element != Element::Other {
            return Err(Doubt::PointerCast);
        }
        let parts = match value {
            Expression::Comma(parts) if to.is_vector => parts.iter().map(|it| &it.node).collect(),
            _ => vec![value],
        };
        parts.iter().try_for_each(|part| self.convert(part, to))?;
        self.visit_type_name(&cast.type_name.node, &NOWHERE);
        self.in_any_order(&parts);
        Ok(())
    }

    fn call(&mut self, call: &'a CallExpression, result: Kind) -> Proof<()> {
        let name = callee(call)?;
        let arguments = Vec::from_iter(call.arguments.iter().map(|it| &it.node));
        let as_int = Kind { element: INT, ..result };
        let conversions: Vec<(&Expression, Kind)> = match (self.kinds.functions.get(name), &arguments[..]) {
            (Some((_, parameters)), _) => {
                arguments.iter().copied().zip(parameters.iter().map(|it| it.kind)).collect()
            }
            (_, &[value]) if name.starts_with("convert_") && !name.contains("_sat") => {
                // Another way of rounding can reach the next whole number.
                let element = match result.element {
                    Element::Integer(least, most) if name.contains("_rt") => {
                        Element::Integer(least + 1, most - 1)
                    }
                    same => same,
                };
                vec![(value, Kind { element, ..result })]
            }
            (_, &[_, power]) if ["ldexp", "pown", "rootn"].contains(&name) => vec![(power, as_int)],
            (_, &[.., index, _]) if name.starts_with("vload") || name.starts_with("vstore") => {
                vec![(index, as_int)]
            }
            _ => Vec::new(),
        };
        conversions.into_iter().try_for_each(|(value, to)| self.convert(value, to))?;
        self.in_any_order(&arguments);
        Ok(())
    }

    fn binary(&mut self, binary: &'a BinaryOperatorExpression, result: Kind) -> Proof<()> {
        let (left, right) = (&binary.lhs.node, &binary.rhs.node);
        let given = self.kinds.of(right)?;
        match &binary.operator.node {
            LogicalAnd | LogicalOr if !result.is_vector => {
                self.visit_expression(left, &NOWHERE);
                self.visit_expression(right, &NOWHERE);
                return Ok(());
            }
            LogicalAnd | LogicalOr if !self.kinds.of(left)?.is_vector => {
                return Err(Doubt::MixedCondition);
            }
            Index if given.depth > 0 => return Err(Doubt::LostPointer),
            Assign => {
                self.change(left)?;
                self.convert(right, result)?;
            }
            operator if compound(operator).is_some() => {
                self.change(left)?;
                if given.is_float() && result.element != Element::Float {
                    return Err(Doubt::FloatOutOfRange);
                }
            }
            _ => {}
        }
        self.in_any_order(&[left, right]);
        Ok(())
    }

    fn in_any_order(&mut self, parts: &[&'a Expression]) {
        let before = self.unordered.len();
        for (nth, part) in parts.iter().enumerate() {
            self.unordered.extend(parts[..nth].iter().chain(&parts[nth + 1..]));
            self.visit_expression(part, &NOWHERE);
            self.unordered.truncate(before);
        }
    }

    fn change(&self, target: &'a Expression) -> Proof<()> {
        let Some(name) = root(target) else { return Ok(()) };
        for other in &self.unordered {
            // As in `p.x = p.y = 0`.
            let are_other_members = match (target, other) {
                (Expression::Member(a), Expression::Member(b)) if root(other).is_some() => {
                    a.node.identifier.node != b.node.identifier.node
                }
                _ => false,
            };
            let mut mention = Mention { name, is_found: false };
            mention.visit_expression(other, &NOWHERE);
            if mention.is_found && !are_other_members {
                return Err(Doubt::UnorderedChange(name.into()));
            }
        }
        Ok(())
    }

    fn note(&mut self, outcome: Proof<()>) {
        if self.doubt.is_none() {
            self.doubt = outcome.err();
        }
    }
}

impl<'a> Visit<'a> for HazardFinder<'a> {
    fn visit_expression(&mut self, expression: &'a Expression, _: &'a Span) {
        let outcome = self.expression(expression);
        self.note(outcome);
    }

    fn visit_declaration(&mut self, declaration: &'a Declaration, _: &'a Span) {
        let outcome = self.declaration(declaration);
        self.note(outcome);
    }

    fn visit_statement(&mut self, statement: &'a Statement, span: &'a Span) {
        if let (Statement::Return(Some(value)), Some((result, _))) = (statement, &self.function) {
            let outcome = self.convert(&value.node, *result);
            self.note(outcome);
        }
        let outer = self.kinds.names.len();
        visit::visit_statement(self, statement, span);
        self.kinds.names.truncate(outer);
    }

    /// It could hide a variable.
    fn visit_enumerator(&mut self, enumerator: &'a Enumerator, _: &'a Span) {
        if self.function.is_some() {
            self.note(Err(Doubt::LocalEnumerator(enumerator.identifier.node.name.clone())));
        }
    }
}

struct Mention<'a> {
    name: &'a str,
    is_found: bool,
}

impl<'a> Visit<'a> for Mention<'a> {
    fn visit_expression(&mut self, expression: &'a Expression, span: &'a Span) {
        self.is_found |= matches!(expression, Expression::Identifier(it) if it.node.name == self.name);
        visit::visit_expression(self, expression, span);
    }
}
