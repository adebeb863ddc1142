//! Statements for a vector of work-items.

use super::{Mask, Vectorizer};
use crate::rewrite::analysis::{as_assignment, may_fault, variable_of};
use crate::rewrite::build::when;
use crate::syntax::{Binary, Expr, ExprKind, Loop, Number, Stmt, Type, TypeKind, Unary, VariableId};

impl Vectorizer<'_> {
    pub(super) fn block(&mut self, block: &[Stmt], mask: Mask) -> Option<Vec<Stmt>> {
        let mut made = Vec::new();
        block.iter().try_for_each(|stmt| self.stmt(stmt, mask, &mut made))?;
        Some(made)
    }

    pub(super) fn stmt(&mut self, stmt: &Stmt, mask: Mask, made: &mut Vec<Stmt>) -> Option<()> {
        let stmt = match stmt {
            Stmt::Declare(id, value) if self.strides.of(*id).is_none() => {
                return self.declare(*id, value.as_ref(), mask, made);
            }
            Stmt::Expr(expr) => return self.effect(expr, mask, made),
            Stmt::Block(inner) => Stmt::Block(self.block(inner, mask)?),
            Stmt::If(test, then, otherwise) if self.is_shared(test) => {
                Stmt::If(test.clone(), self.block(then, mask)?, self.block(otherwise, mask)?)
            }
            Stmt::If(test, then, otherwise) => {
                let holds = self.truth(test, mask, made)?;
                let holds = self.scope.bind("holds", holds, made);
                self.arm(then, holds.clone(), mask, made)?;
                return self.arm(otherwise, Expr::unary(Unary::Invert, holds), mask, made);
            }
            Stmt::Loop(it) => return self.any_loop(it, mask, made),
            Stmt::Declare(..) | Stmt::Remark(_) | Stmt::Record(_) | Stmt::Enum(..) => stmt.clone(),
            _ => return None,
        };
        made.push(stmt);
        Some(())
    }

    /// Shared values are computed whatever the mask, so code that could fault needs an element in it.
    fn arm(&mut self, arm: &[Stmt], holds: Expr, outer: Mask, made: &mut Vec<Stmt>) -> Option<()> {
        if arm.is_empty() {
            return Some(());
        }
        let mask = outer.into_iter().fold(holds, |holds, outer| outer.clone().binary(Binary::BitAnd, holds));
        let mask = self.held("active", mask, made);
        let is_risky = |stmt: &&Stmt| {
            matches!(stmt, Stmt::Loop(_))
                || stmt.expressions().into_iter().any(|it| may_fault(it, &self.scope.helpers))
        };
        let needs_one = Stmt::all(arm).iter().any(is_risky);
        let body = self.block(arm, Some(&mask))?;
        made.push(if needs_one { when(Expr::builtin("any", vec![mask]), body) } else { Stmt::Block(body) });
        Some(())
    }

    fn any_loop(&mut self, it: &Loop, mask: Mask, made: &mut Vec<Stmt>) -> Option<()> {
        let mut init = self.block(&it.init, mask)?;
        if init != it.init {
            made.append(&mut init);
        }
        let mut each = Loop { hints: it.hints.clone(), init, ..Loop::default() };
        let own_mask = match &it.test {
            Some(test) if !self.is_shared(test) => {
                let all = mask.cloned().unwrap_or_else(|| self.splat(Expr::int(-1), Number::Int));
                Some((self.scope.bind("looping", all, made), test))
            }
            test => {
                (each.test, each.tests_last) = (test.clone(), it.tests_last);
                None
            }
        };
        let mask = own_mask.as_ref().map(|(mask, _)| mask).or(mask);
        let mut check = Vec::new();
        if let Some((mask, test)) = &own_mask {
            let holds = self.truth(test, Some(mask), &mut check)?;
            check.push(Stmt::Expr(mask.clone().assign(Some(Binary::BitAnd), holds)));
            check.push(when(Expr::builtin("any", vec![mask.clone()]).negated(), vec![Stmt::Break]));
        }
        let mut body = self.block(&it.body, mask)?;
        if let Some(step) = &it.step {
            let mut steps = Vec::new();
            self.effect(step, mask, &mut steps)?;
            match &steps[..] {
                [Stmt::Expr(only)] => each.step = Some(only.clone()),
                _ => body.append(&mut steps),
            }
        }
        each.body = if it.tests_last { [body, check] } else { [check, body] }.concat();
        made.push(Stmt::Loop(each.into()));
        Some(())
    }

    /// A vector of the user's becomes an array, with a vector for each of its components.
    fn type_for(&self, ty: &Type) -> Option<Type> {
        match &ty.kind {
            TypeKind::Number(Number::Half) | TypeKind::Vector(Number::Half, _) => None,
            TypeKind::Number(number) => Some(self.vector_type(*number)),
            TypeKind::Vector(number, count) => Some(self.vector_type(*number).array((*count).into())),
            TypeKind::Array(element, length) => {
                Some(TypeKind::Array(self.type_for(element)?.into(), length.clone()).into())
            }
            _ => None,
        }
    }

    pub(super) fn declare(
        &mut self,
        id: VariableId,
        value: Option<&Expr>,
        mask: Mask,
        made: &mut Vec<Stmt>,
    ) -> Option<()> {
        let ty = self.scope.ty(id).clone();
        let vector = self.scope.retyped(id, self.type_for(&ty)?);
        let list = |items: Vec<Expr>| {
            Expr::new(
                ExprKind::List(items.into_iter().map(|it| ("".into(), it)).collect()),
                TypeKind::Unknown,
            )
        };
        let value = match (value, ty.numbers()) {
            (Some(Expr { kind: ExprKind::List(items), .. }), _) => {
                let (number, count) = ty.element().unwrap_or(&ty).numbers()?;
                let are_scalars =
                    items.iter().all(|(designator, it)| designator.is_empty() && it.ty.number().is_some());
                if !are_scalars || ty.element().is_some() && count > 1 {
                    return None;
                }
                let items = items.iter().map(|(_, it)| self.scalar_as(it, number, mask, made));
                list(items.collect::<Option<_>>()?)
            }
            (Some(value), Some((number, 1))) => self.scalar_as(value, number, mask, made)?,
            (Some(value), Some(numbers)) => list(self.components_as(value, numbers, mask, made)?),
            (Some(_), None) => return None,
            // A masked assignment reads the old value.
            (None, Some((number, 1))) => self.zeros(number),
            (None, _) => list(vec![self.zeros(ty.innermost().numbers()?.0)]),
        };
        made.push(Stmt::Declare(vector, Some(value)));
        self.vectors.insert(id, (self.scope.read(vector), mask.cloned()));
        Some(())
    }

    fn effect(&mut self, expr: &Expr, mask: Mask, made: &mut Vec<Stmt>) -> Option<()> {
        let Some((place, value)) = as_assignment(expr) else {
            return self.each_element(expr, mask, made).map(drop);
        };
        let Some(id) = variable_of(place) else { return self.store(place, &value, mask, made) };
        let Some((_, declared_under)) = self.vectors.get(&id) else {
            made.push(Stmt::Expr(expr.clone()));
            return Some(());
        };
        let needed = mask.filter(|_| declared_under.as_ref() != mask);
        let mut components = self.components_as(&value, place.ty.numbers()?, mask, made)?;
        if components.len() > 1 {
            components = components.into_iter().map(|it| self.scope.bind("next", it, made)).collect();
        }
        for (old, new) in self.variable_components(place)?.into_iter().zip(components) {
            let new = needed.into_iter().fold(new, |new, mask| self.select(mask, new, old.clone()));
            made.push(old.set(new));
        }
        Some(())
    }
}
