//! Loads and stores for a vector of work-items, and whatever else is done one element at a time.

use super::{Mask, Vectorizer};
use crate::rewrite::build::{unrolled, when};
use crate::syntax::{Binary, Expr, ExprKind, Number, Stmt, Unary};

impl Vectorizer<'_> {
    /// The address of the first element, where the others follow it.
    fn first_address(&self, place: &Expr) -> Option<Expr> {
        let is_plain =
            place.ty.number().is_some_and(|it| it != Number::Bool) && !place.ty.qualifiers.is_volatile;
        let stride = self.values.stride_of_place(place, &|id| self.strides.of(id))?;
        (is_plain && stride == 1).then(|| Expr::unary(Unary::Address, place.clone()))
    }

    /// It takes any expression that has no vector form.
    pub(super) fn load(&mut self, place: &Expr, mask: Mask, made: &mut Vec<Stmt>) -> Option<Vec<Expr>> {
        let Some(address) = self.first_address(place) else { return self.each_element(place, mask, made) };
        let whole = Expr::builtin(&format!("vload{}", self.width), vec![Expr::int(0), address]);
        let Some(mask) = mask else { return Some(vec![whole]) };
        let loaded = self.scope.bind("loaded", self.zeros(place.ty.number()?), made);
        let one = loaded.clone().index(self.element.clone()).set(self.of_element(place, Some(mask), made)?);
        made.push(self.whole_or_each(loaded.clone().set(whole), one, mask));
        Some(vec![loaded])
    }

    pub(super) fn store(
        &mut self,
        place: &Expr,
        value: &Expr,
        mask: Mask,
        made: &mut Vec<Stmt>,
    ) -> Option<()> {
        let Some(address) = self.first_address(place) else {
            let one = self.of_element(place, mask, made)?.set(self.value_of_element(value, mask, made)?);
            made.push(self.for_each_element(vec![one], mask));
            return Some(());
        };
        let stored = self.scalar_as(value, place.ty.number()?, mask, made)?;
        let stored = self.held("stored", stored, made);
        let arguments = vec![stored.clone(), Expr::int(0), address];
        let whole = Stmt::Expr(Expr::builtin(&format!("vstore{}", self.width), arguments));
        let one = self.of_element(place, mask, made)?.set(stored.index(self.element.clone()));
        made.push(mask.into_iter().fold(whole, |whole, mask| self.whole_or_each(whole, one.clone(), mask)));
        Some(())
    }

    fn whole_or_each(&self, whole: Stmt, one: Stmt, mask: &Expr) -> Stmt {
        let each = self.for_each_element(vec![one], Some(mask));
        Stmt::If(Expr::builtin("all", vec![mask.clone()]), vec![whole], vec![each])
    }

    fn for_each_element(&self, body: Vec<Stmt>, mask: Mask) -> Stmt {
        let body = mask
            .into_iter()
            .fold(body, |body, mask| vec![when(mask.clone().index(self.element.clone()), body)]);
        unrolled(self.scope, self.element_counter, self.width.into(), body)
    }

    /// Applies the outermost operator to each element, and gives the components of its value, if it has one.
    pub(super) fn each_element(
        &mut self,
        expr: &Expr,
        mask: Mask,
        made: &mut Vec<Stmt>,
    ) -> Option<Vec<Expr>> {
        let one = self.of_element(expr, mask, made)?;
        let Some((number, count)) = expr.ty.numbers() else {
            made.push(self.for_each_element(vec![Stmt::Expr(one)], mask));
            return Some(Vec::new());
        };
        let mut body = Vec::new();
        let one = if count > 1 { self.scope.bind("value", one, &mut body) } else { one };
        let mut components = Vec::new();
        for nth in 0..count {
            let gathered = self.scope.bind("gathered", self.zeros(number), made);
            let part = Expr::new(ExprKind::Member(one.clone().into(), format!("s{nth:x}").into()), number);
            body.push(gathered.clone().index(self.element.clone()).set(if count > 1 {
                part
            } else {
                one.clone()
            }));
            components.push(gathered);
        }
        made.push(self.for_each_element(body, mask));
        Some(components)
    }

    /// The outermost operator on one element of each operand. A place stays a place.
    fn of_element(&mut self, expr: &Expr, mask: Mask, made: &mut Vec<Stmt>) -> Option<Expr> {
        let is_of_place = matches!(expr.kind, ExprKind::Unary(Unary::Address, _) | ExprKind::Member(..));
        let may_skip = matches!(
            expr.kind,
            ExprKind::Conditional(..) | ExprKind::Binary(Binary::And | Binary::Or | Binary::Comma, ..)
        );
        if may_skip && expr.ty.numbers().is_none_or(|(_, count)| count == 1) || expr.as_variable().is_some() {
            return None;
        }
        let mut one = expr.clone();
        for operand in one.operands_mut() {
            *operand = match &operand.kind {
                ExprKind::Index(..) | ExprKind::Unary(..) | ExprKind::Member(..) if is_of_place => {
                    self.of_element(operand, mask, made)?
                }
                _ => self.value_of_element(operand, mask, made)?,
            };
        }
        Some(one)
    }

    fn value_of_element(&mut self, expr: &Expr, mask: Mask, made: &mut Vec<Stmt>) -> Option<Expr> {
        if let Some(stride) = self.stride(expr) {
            return Some(if stride == 0 {
                expr.clone()
            } else {
                expr.clone().plus(self.element.clone().times(stride))
            });
        }
        if expr.ty.numbers().is_none() {
            return self.of_element(expr, mask, made);
        }
        let mut parts = Vec::new();
        for component in self.components(expr, mask, made)? {
            parts.push(self.held("each", component, made).index(self.element.clone()));
        }
        let ty = expr.ty.unqualified();
        Some(if parts.len() == 1 {
            parts.pop()?.converted(&ty)
        } else {
            Expr::new(ExprKind::Vector(parts), ty)
        })
    }
}
