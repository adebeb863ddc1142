//! Expressions for a vector of work-items. A value has one vector for each component of its own type.

use super::{Mask, Vectorizer};
use crate::rewrite::analysis::{may_fault, variable_of};
use crate::rewrite::prepare::is_product;
use crate::syntax::{Binary, Expr, ExprKind, Number, Stmt, Type, Unary};

impl Vectorizer<'_> {
    /// Any statements that it needs go into `made`.
    pub(super) fn components(&mut self, expr: &Expr, mask: Mask, made: &mut Vec<Stmt>) -> Option<Vec<Expr>> {
        let (number, count) = expr.ty.numbers().filter(|(number, _)| *number != Number::Half)?;
        // A shared product is still written out, so that it fuses with a sum as it did.
        if let Some(stride) = self.stride(expr).filter(|_| !is_product(expr)) {
            return Some(self.following(expr, stride, (number, count), made));
        }
        if variable_of(expr).is_some_and(|id| self.vectors.contains_key(&id)) {
            return self.variable_components(expr);
        }
        let numbers = (number, count);
        match &expr.kind {
            _ if is_test(expr) => Some(vec![Expr::unary(Unary::Negate, self.truth(expr, mask, made)?)]),
            ExprKind::Cast(inner) | ExprKind::Unary(Unary::Plus, inner) if inner.ty.numbers().is_some() => {
                self.components_as(inner, numbers, mask, made)
            }
            ExprKind::Unary(operator @ (Unary::Negate | Unary::Invert), inner) => {
                let all = self.components_as(inner, numbers, mask, made)?.into_iter();
                Some(all.map(|it| Expr::unary(*operator, it)).collect())
            }
            ExprKind::Binary(operator, left, right)
                if !operator.compares()
                    && !operator.short_circuits()
                    && *operator != Binary::Comma
                    && left.ty.numbers().is_some() =>
            {
                self.arithmetic(*operator, [left, right], numbers, mask, made)
            }
            ExprKind::Conditional(test, then, otherwise) if test.ty.number().is_some() => {
                self.choice([test, then, otherwise], numbers, mask, made)
            }
            ExprKind::Vector(items) if items.len() == 1 => self.rounded(&items[0], numbers, mask, made),
            ExprKind::Vector(items) => {
                let each = items.iter().map(|it| self.rounded(it, (number, it.ty.numbers()?.1), mask, made));
                Some(each.collect::<Option<Vec<_>>>()?.concat())
            }
            ExprKind::Member(whole, name) if whole.ty.numbers().is_some() => {
                swizzled(self.rounded(whole, whole.ty.numbers()?, mask, made)?, name)
            }
            ExprKind::Call(name, arguments)
                if let Some((name, given)) = self.vector_function(name, arguments, numbers) =>
            {
                let each = arguments.iter().map(|it| self.components_as(it, (given, count), mask, made));
                let all = each.collect::<Option<Vec<_>>>()?;
                let call = |nth: usize| Expr::builtin(&name, all.iter().map(|it| it[nth].clone()).collect());
                Some((0..count.into()).map(call).collect())
            }
            _ => self.load(expr, mask, made),
        }
    }

    /// The components after C's conversion to so many of this number.
    pub(super) fn components_as(
        &mut self,
        expr: &Expr,
        (number, count): (Number, u8),
        mask: Mask,
        made: &mut Vec<Stmt>,
    ) -> Option<Vec<Expr>> {
        let (own, own_count) = expr.ty.numbers()?;
        let all = match number {
            _ if own_count == 1 && own != number && self.is_shared(expr) => {
                vec![self.splat(expr.clone(), number)]
            }
            Number::Bool if own != number => vec![Expr::unary(Unary::Negate, self.truth(expr, mask, made)?)],
            Number::Bool => self.components(expr, mask, made)?,
            _ => self.components(expr, mask, made)?.into_iter().map(|it| self.convert(it, number)).collect(),
        };
        match &all[..] {
            // A scalar was rounded before it was widened.
            [scalar] if count > 1 => Some(vec![self.held("scalar", scalar.clone(), made); count.into()]),
            _ => Some(all).filter(|all| all.len() == usize::from(count)),
        }
    }

    pub(super) fn scalar_as(
        &mut self,
        expr: &Expr,
        number: Number,
        mask: Mask,
        made: &mut Vec<Stmt>,
    ) -> Option<Expr> {
        self.components_as(expr, (number, 1), mask, made)?.pop()
    }

    /// The components, of which none is a product that could now fuse with a sum.
    fn rounded(
        &mut self,
        expr: &Expr,
        numbers: (Number, u8),
        mask: Mask,
        made: &mut Vec<Stmt>,
    ) -> Option<Vec<Expr>> {
        let all = self.components_as(expr, numbers, mask, made)?.into_iter();
        Some(all.map(|it| if is_product(&it) { self.held("product", it, made) } else { it }).collect())
    }

    /// Of a value that follows a stride.
    fn following(
        &mut self,
        expr: &Expr,
        stride: i128,
        (number, count): (Number, u8),
        made: &mut Vec<Stmt>,
    ) -> Vec<Expr> {
        if count > 1 {
            let whole = self.held("shared", expr.clone(), made);
            let component = |nth: u8| {
                Expr::new(ExprKind::Member(whole.clone().into(), format!("s{nth:x}").into()), number)
            };
            return (0..count).map(|nth| self.splat(component(nth), number)).collect();
        }
        let first = self.splat(expr.clone(), number);
        let steps = (0..self.width).map(|nth| Expr::int(i128::from(nth) * stride));
        let steps = Expr::new(ExprKind::Vector(steps.collect()), self.vector_type(number));
        vec![if stride == 0 { first } else { first.binary(Binary::Add, steps) }]
    }

    /// The places that hold a variable, an element of it, or a swizzle of either.
    pub(super) fn variable_components(&self, place: &Expr) -> Option<Vec<Expr>> {
        if let ExprKind::Member(whole, name) = &place.kind {
            return swizzled(self.variable_components(whole)?, name);
        }
        let whole = self.variable_place(place)?;
        Some(match place.ty.numbers()? {
            (_, 1) => vec![whole],
            (_, count) => (0..count).map(|nth| whole.clone().index(Expr::int(nth.into()))).collect(),
        })
    }

    fn variable_place(&self, place: &Expr) -> Option<Expr> {
        match &place.kind {
            ExprKind::Variable(id) => Some(self.vectors.get(id)?.0.clone()),
            ExprKind::Index(array, index) if self.is_shared(index) => {
                Some(self.variable_place(array)?.index((**index).clone()))
            }
            _ => None,
        }
    }

    fn arithmetic(
        &mut self,
        operator: Binary,
        [left, right]: [&Expr; 2],
        numbers: (Number, u8),
        mask: Mask,
        made: &mut Vec<Stmt>,
    ) -> Option<Vec<Expr>> {
        let (lefts, rights) =
            (self.components_as(left, numbers, mask, made)?, self.components_as(right, numbers, mask, made)?);
        let may_trap = matches!(operator, Binary::Divide | Binary::Modulo)
            && !numbers.0.is_float()
            && self.values.constant(right).is_none_or(|it| it <= 0);
        let one = self.splat(Expr::int(1), numbers.0);
        let combine = |(left, right): (Expr, Expr)| match mask {
            Some(mask) if may_trap => left.binary(operator, self.select(mask, right, one.clone())),
            _ => left.binary(operator, right),
        };
        Some(lefts.into_iter().zip(rights).map(combine).collect())
    }

    fn choice(
        &mut self,
        [test, then, otherwise]: [&Expr; 3],
        numbers: (Number, u8),
        mask: Mask,
        made: &mut Vec<Stmt>,
    ) -> Option<Vec<Expr>> {
        // A compiler drops a constant test, and a product in the arm may then fuse with a sum.
        if self.is_constant_expression(test) {
            match self.values.truth(test) {
                Some(holds) => {
                    return self.components_as(if holds { then } else { otherwise }, numbers, mask, made);
                }
                None if is_product(then) || is_product(otherwise) => return None,
                None => {}
            }
        }
        if [then, otherwise].iter().any(|arm| may_fault(arm, &self.scope.helpers)) {
            let id = self.scope.add("chosen", Type::of_numbers(numbers.0, numbers.1));
            self.strides.needs_vector(id);
            self.declare(id, None, mask, made)?;
            let chosen = self.scope.read(id);
            let [then, otherwise] = [then, otherwise].map(|arm| vec![chosen.clone().set(arm.clone())]);
            self.stmt(&Stmt::If(test.clone(), then, otherwise), mask, made)?;
            return self.variable_components(&chosen);
        }
        let holds = self.truth(test, mask, made)?;
        let holds = if numbers.1 > 1 { self.held("holds", holds, made) } else { holds };
        let arms = self
            .components_as(then, numbers, mask, made)?
            .into_iter()
            .zip(self.components_as(otherwise, numbers, mask, made)?);
        Some(arms.map(|(then, otherwise)| self.select(&holds, then, otherwise)).collect())
    }

    /// Whether it names only literals, and `const` variables that are made of them.
    fn is_constant_expression(&self, expr: &Expr) -> bool {
        let expanded = self.values.expanded(expr, &|id| self.scope.ty(id).qualifiers.is_const);
        expanded.is_some_and(|it| it.variables().next().is_none())
    }

    /// The mask of the elements for which a scalar holds.
    pub(super) fn truth(&mut self, test: &Expr, mask: Mask, made: &mut Vec<Stmt>) -> Option<Expr> {
        if self.is_shared(test) {
            return Some(
                self.splat(Expr::unary(Unary::Negate, test.clone().negated().negated()), Number::Int),
            );
        }
        match &test.kind {
            ExprKind::Unary(Unary::Not, inner) => {
                Some(Expr::unary(Unary::Invert, self.truth(inner, mask, made)?))
            }
            ExprKind::Binary(operator, left, right) if operator.short_circuits() => {
                let is_and = *operator == Binary::And;
                if !may_fault(right, &self.scope.helpers) {
                    let (left, right) = (self.truth(left, mask, made)?, self.truth(right, mask, made)?);
                    return Some(left.binary(if is_and { Binary::BitAnd } else { Binary::BitOr }, right));
                }
                let (right, decided) = (Expr::clone(right).negated().negated(), Expr::int((!is_and).into()));
                let arms = if is_and { [&right, &decided] } else { [&decided, &right] };
                let value = self.choice([left, arms[0], arms[1]], (Number::Int, 1), mask, made)?.pop()?;
                Some(Expr::unary(Unary::Negate, value))
            }
            ExprKind::Binary(operator, left, right) if is_test(test) => {
                let number = left.ty.number()?.common(right.ty.number()?);
                let (left, right) =
                    (self.scalar_as(left, number, mask, made)?, self.scalar_as(right, number, mask, made)?);
                Some(self.convert(left.binary(*operator, right), Number::Int))
            }
            _ => {
                let number = test.ty.number()?.common(Number::Int);
                let differs =
                    self.scalar_as(test, number, mask, made)?.binary(Binary::NotEqual, self.zeros(number));
                Some(self.convert(differs, Number::Int))
            }
        }
    }
}

/// Whether it is a scalar comparison or a logical operator on numbers.
fn is_test(expr: &Expr) -> bool {
    expr.is_logic() && expr.operands().iter().all(|it| it.ty.number().is_some())
}

fn swizzled(whole: Vec<Expr>, name: &str) -> Option<Vec<Expr>> {
    let half = whole.len().div_ceil(2);
    let chosen: Vec<usize> = match (name, name.strip_prefix(['s', 'S'])) {
        ("lo", _) => (0..half).collect(),
        ("hi", _) => (half..2 * half).collect(),
        ("even", _) => (0..half).map(|nth| 2 * nth).collect(),
        ("odd", _) => (0..half).map(|nth| 2 * nth + 1).collect(),
        (_, Some(digits)) => {
            digits.chars().map(|it| Some(it.to_digit(16)? as usize)).collect::<Option<_>>()?
        }
        _ => name.chars().map(|it| "xyzw".find(it).or("rgba".find(it))).collect::<Option<_>>()?,
    };
    chosen.into_iter().map(|nth| whole.get(nth).cloned()).collect()
}
