//! Code whose result OpenCL C leaves to the compiler, or which the walk would misread. A driver may compile
//! each local size anew, so such code can give other bits even where no work-items meet.

use std::sync::Arc;

use super::bounds::KnownBounds;
use super::changes::{Changes, root};
use super::doubt::{Doubt, Proof};
use super::types::{self, Typedefs, integer_limits, is_vector};
use crate::syntax::{Binary, Expr, ExprKind, Item, Number, Stmt, Type, TypeKind, Unit};

struct HazardFinder<'a> {
    unit: &'a Unit,
    typedefs: &'a Typedefs<'a>,
    bounds: KnownBounds<'a>,
    uses_floats: bool,
    /// Of the function that is being searched: its result, and the variables that it changes.
    function: Option<(&'a Type, Changes)>,
    /// The expressions that may be evaluated before or after the present one.
    unordered: Vec<&'a Expr>,
}

/// Gives whether the code computes with floats.
pub fn check(unit: &Unit, typedefs: &Typedefs) -> Proof<bool> {
    let bounds = KnownBounds::new(unit);
    let mut finder =
        HazardFinder { unit, typedefs, bounds, uses_floats: false, function: None, unordered: Vec::new() };
    for item in &unit.items {
        match item {
            Item::Declaration(declaration) => finder.statement(declaration)?,
            Item::Function(function) => {
                let body = function.body.as_deref().unwrap_or_default();
                types::check(&function.result)?;
                finder.function = Some((&function.result, Changes::within(body)));
                body.iter().try_for_each(|it| finder.statement(it))?;
                finder.function = None;
            }
        }
    }
    Ok(finder.uses_floats)
}

/// Innermost first, since a part of unknown type leaves the whole unknown.
fn check_types(expr: &Expr) -> Proof<()> {
    for part in expr.all().into_iter().rev() {
        match (&part.kind, &part.ty.kind) {
            // PoCL's `as_float` passes its type as an argument.
            (ExprKind::Constant(name), TypeKind::Unknown) if types::is_builtin(name) => {}
            (ExprKind::Call(name, _), TypeKind::Unknown) => {
                return Err(Doubt::UnknownFunction(name.to_string()));
            }
            (ExprKind::Member(_, name), TypeKind::Unknown) => {
                return Err(Doubt::UnknownMember(name.to_string()));
            }
            (ExprKind::Cast(_), _) | (_, TypeKind::Unknown) => types::check(&part.ty)?,
            _ => {}
        }
    }
    Ok(())
}

/// Such as `void`, `bool`, and the `void *` in `NULL`.
fn takes_any_value(ty: &Type) -> bool {
    match ty.element() {
        Some(element) => takes_any_value(element),
        None => matches!(ty.kind, TypeKind::Void | TypeKind::Number(Number::Bool) | TypeKind::Opaque(_)),
    }
}

impl<'a> HazardFinder<'a> {
    fn statement(&mut self, stmt: &'a Stmt) -> Proof<()> {
        // A loop's test and step come after its first part, which may declare what they use.
        if let Stmt::Loop(it) = stmt {
            it.init.iter().try_for_each(|it| self.statement(it))?;
        }
        for expr in stmt.expressions() {
            check_types(expr)?;
            self.expression(expr)?;
        }
        match (stmt, &self.function) {
            (Stmt::Declare(id, Some(value)), function) => {
                let ty = &self.unit.variables[id.0].ty;
                self.initialise(ty, value)?;
                if ty.has_floats() && !function.as_ref().is_some_and(|(_, changes)| changes.include(*id)) {
                    self.bounds.fix(*id, value);
                }
                Ok(())
            }
            (Stmt::Return(Some(value)), Some((result, _))) => self.convert(value, result),
            (Stmt::Enum(tag, names), Some(_)) => {
                Err(Doubt::LocalEnumerator(names.first().map_or(tag, |it| &it.0).to_string()))
            }
            (Stmt::Loop(it), _) => it.body.iter().try_for_each(|it| self.statement(it)),
            _ => stmt.blocks().into_iter().flatten().try_for_each(|it| self.statement(it)),
        }
    }

    fn initialise(&self, to: &Type, value: &Expr) -> Proof<()> {
        match (&value.kind, &to.innermost().kind) {
            (ExprKind::List(items), _) => self.initialise_parts(to, items),
            // Braces may be left out, so a number may be meant for any member.
            (_, TypeKind::Record(index)) if value.ty.has_floats() => {
                self.unit.records[*index].fields.iter().try_for_each(|it| self.initialise(&it.ty, value))
            }
            _ => self.convert(value, to.innermost()),
        }
    }

    fn initialise_parts(&self, to: &Type, items: &[(Arc<str>, Expr)]) -> Proof<()> {
        let TypeKind::Record(index) = to.kind else {
            return items.iter().try_for_each(|(_, item)| self.initialise(to.element().unwrap_or(to), item));
        };
        let members = &self.unit.records[index].fields;
        let is_in_order = members.len() == items.len()
            && items.iter().all(|(designator, _)| designator.is_empty())
            && members.iter().all(|it| it.ty.numbers().is_some());
        for (nth, (_, item)) in items.iter().enumerate() {
            for member in if is_in_order { &members[nth..=nth] } else { &members[..] } {
                self.initialise(&member.ty, item)?;
            }
        }
        Ok(())
    }

    fn convert(&self, value: &Expr, to: &Type) -> Proof<()> {
        // An enum may be signed or not.
        let limits = if self.typedefs.is_enum(to) { Some((0, i32::MAX.into())) } else { integer_limits(to) };
        self.fit(value, limits)
    }

    /// C cuts off the fraction, so anything short of the next whole number fits.
    fn fit(&self, value: &Expr, limits: Option<(i128, i128)>) -> Proof<()> {
        let Some((least, most)) = limits else { return Ok(()) };
        if !value.ty.has_floats() {
            return Ok(());
        }
        match self.bounds.of(value) {
            Some((low, high)) if low > (least - 1) as f64 && high < (most + 1) as f64 => Ok(()),
            _ => Err(Doubt::FloatOutOfRange),
        }
    }

    fn expression(&mut self, expr: &'a Expr) -> Proof<()> {
        self.uses_floats |= expr.ty.has_floats();
        let operands = expr.operands();
        match &expr.kind {
            ExprKind::Cast(value) => self.cast(value, &expr.ty)?,
            ExprKind::Vector(parts) => match &parts[..] {
                // One more pair of brackets is all that tells this from a list of parts.
                [Expr { kind: ExprKind::Binary(Binary::Comma, ..), .. }] => return Err(Doubt::UnknownSyntax),
                _ => parts.iter().try_for_each(|part| self.cast(part, &expr.ty))?,
            },
            ExprKind::Call(name, arguments) => self.call(name, arguments, &expr.ty)?,
            ExprKind::Binary(Binary::And | Binary::Or, left, _)
                if is_vector(&expr.ty) && !is_vector(&left.ty) =>
            {
                return Err(Doubt::MixedCondition);
            }
            ExprKind::Index(_, index) if index.ty.element().is_some() => return Err(Doubt::LostPointer),
            // The walk follows a variable's parts by their names alone.
            ExprKind::Index(whole, _) if is_vector(&whole.ty) && root(whole).is_some() => {
                return Err(Doubt::UnknownExpression);
            }
            ExprKind::Assign(operator, place, value) => {
                self.change(place)?;
                if operator.is_some() && value.ty.has_floats() && !place.ty.has_floats() {
                    return Err(Doubt::FloatOutOfRange);
                }
                self.convert(value, &place.ty)?;
            }
            ExprKind::Unary(operator, place) if operator.is_step() => self.change(place)?,
            _ => {}
        }
        // A vector's condition runs both sides.
        let is_ordered = match &expr.kind {
            ExprKind::Binary(Binary::Comma, ..) | ExprKind::List(_) => true,
            ExprKind::Binary(Binary::And | Binary::Or, test, _) | ExprKind::Conditional(test, ..) => {
                !is_vector(&test.ty)
            }
            _ => false,
        };
        let before = self.unordered.len();
        for (nth, operand) in operands.iter().enumerate() {
            if !is_ordered {
                self.unordered.extend(operands[..nth].iter().chain(&operands[nth + 1..]));
            }
            self.expression(operand)?;
            self.unordered.truncate(before);
        }
        Ok(())
    }

    fn cast(&self, value: &Expr, to: &Type) -> Proof<()> {
        if let ExprKind::List(items) = &value.kind {
            return self.initialise_parts(to, items);
        }
        if value.ty.element().is_some() != to.element().is_some() && !takes_any_value(to) {
            return Err(Doubt::PointerCast);
        }
        self.convert(value, to)
    }

    fn call(&self, name: &str, arguments: &[Expr], result: &Type) -> Proof<()> {
        if let Some(function) = self.unit.function(name) {
            let mut pairs = arguments.iter().zip(&function.parameters);
            return pairs.try_for_each(|(value, id)| self.convert(value, &self.unit.variables[id.0].ty));
        }
        match arguments {
            [value] if name.starts_with("convert_") && !name.contains("_sat") => {
                // Another way of rounding can reach the next whole number.
                let margin = i128::from(name.contains("_rt"));
                self.fit(value, integer_limits(result).map(|(least, most)| (least + margin, most - margin)))
            }
            [value, ..] if name.starts_with("as_") || name == "__builtin_astype" => {
                if value.ty.element().is_some() { Err(Doubt::PointerCast) } else { Ok(()) }
            }
            [_, power] if ["ldexp", "pown", "rootn"].contains(&name) => self.fit(power, Number::Int.limits()),
            [.., index, _] if name.starts_with("vload") || name.starts_with("vstore") => {
                self.fit(index, Number::Int.limits())
            }
            _ => Ok(()),
        }
    }

    fn change(&self, target: &Expr) -> Proof<()> {
        let Some(id) = root(target) else { return Ok(()) };
        for other in &self.unordered {
            // As in `p.x = p.y = 0`.
            let are_other_members = match (&target.kind, &other.kind) {
                (ExprKind::Member(_, a), ExprKind::Member(_, b)) => root(other).is_some() && a != b,
                _ => false,
            };
            if !are_other_members && other.variables().any(|it| it == id) {
                return Err(Doubt::UnorderedChange(self.unit.variables[id.0].name.to_string()));
            }
        }
        Ok(())
    }
}
