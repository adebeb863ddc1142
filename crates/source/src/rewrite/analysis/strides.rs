//! How an integer or a pointer differs between neighbouring work-items.

use super::{Range, Values};
use crate::syntax::{Binary, Expr, ExprKind, Number, Type, TypeKind, Unary, VariableId};

/// Sixteen lanes of a larger stride could overflow an `int`.
const MOST_STRIDE: i128 = 1 << 26;

/// The stride of each variable. `None` is for values that follow no stride.
pub type Strides<'a> = &'a dyn Fn(VariableId) -> Option<i128>;

impl Values {
    /// The constant that each neighbour adds, in the arithmetic of the expression's type. A pointer's
    /// counts elements, and any value that neighbours share has 0.
    pub fn stride(&self, expr: &Expr, strides: Strides) -> Option<i128> {
        let is_shared = |it: &Expr| {
            !self.helpers.call_acts(it) && it.as_variable().is_none_or(|id| strides(id) == Some(0))
        };
        if expr.all().into_iter().all(is_shared) {
            return Some(0);
        }
        let of = |operand: &Expr| self.stride_as(operand, &expr.ty, strides);
        // A value may be constant by its range, and still name a variable that is a vector.
        let constant = |it: &Expr| self.constant(it).filter(|_| it.all().into_iter().all(is_shared));
        let stride = match &expr.kind {
            ExprKind::Variable(id) => strides(*id)?,
            _ if !expr.ty.is_integer() && !matches!(expr.ty.kind, TypeKind::Pointer(_)) => return None,
            ExprKind::Unary(Unary::Address, place) => self.stride_of_place(place, strides)?,
            ExprKind::Cast(inner) => of(inner)?,
            ExprKind::Unary(Unary::Negate, inner) => -of(inner)?,
            ExprKind::Binary(Binary::Add, left, right) => of(left)? + of(right)?,
            ExprKind::Binary(Binary::Subtract, left, right) => of(left)? - of(right)?,
            ExprKind::Binary(Binary::Multiply, left, right) => match constant(right) {
                Some(factor) => of(left)?.checked_mul(factor)?,
                None => of(right)?.checked_mul(constant(left)?)?,
            },
            ExprKind::Binary(Binary::ShiftLeft, left, right) => {
                of(left)? << constant(right).filter(|it| (0..31).contains(it))?
            }
            _ => return None,
        };
        // A sum whose strides cancel still names variables that differ.
        Some(stride).filter(|it| it.abs() <= MOST_STRIDE)
    }

    /// The stride after a conversion to `ty`, or of an offset that is added to a pointer of that type.
    pub fn stride_as(&self, expr: &Expr, ty: &Type, strides: Strides) -> Option<i128> {
        let stride = self.stride(expr, strides)?;
        if stride == 0 {
            return Some(0);
        }
        if let Some(from) = expr.ty.element() {
            let (from, to) = (element_bytes(from), element_bytes(ty.element()?));
            let is_same = expr.ty.element().map(|it| &it.kind) == ty.element().map(|it| &it.kind);
            return if is_same {
                Some(stride)
            } else {
                Some(stride * from? / to?).filter(|it| it * to.unwrap_or(0) == stride * from.unwrap_or(0))
            };
        }
        let (from, to) =
            (expr.ty.number()?, if ty.element().is_some() { Number::Long } else { ty.number()? });
        // A lane that has wrapped around in one type is no neighbour in another.
        // A variable that may hold any value of its type may hold one that has wrapped.
        let is_unwrapped = matches!(from, Number::Int | Number::Long)
            || self.is_exact(expr) && self.range(expr) != Range::of_type(&expr.ty);
        let is_kept = match to {
            Number::UInt => true,
            Number::Int => from == to || self.range(expr).fits(ty),
            Number::Long | Number::ULong => from.bytes() == 8 || is_unwrapped,
            _ => false,
        };
        if is_kept { Some(stride) } else { None }
    }

    /// The elements between the places of neighbours, where a place is `pointer[index]` or `*pointer`.
    pub fn stride_of_place(&self, place: &Expr, strides: Strides) -> Option<i128> {
        match &place.kind {
            ExprKind::Unary(Unary::Dereference, pointer) => self.stride(pointer, strides),
            ExprKind::Index(pointer, index) if matches!(pointer.ty.kind, TypeKind::Pointer(_)) => {
                Some(self.stride(pointer, strides)? + self.stride_as(index, &pointer.ty, strides)?)
            }
            _ => None,
        }
    }

    /// How far a place moves when one variable grows by 1, for ranking layouts.
    pub fn stride_along(&self, place: &Expr, variable: VariableId) -> Option<i128> {
        let mut place = &self.expanded(place, &|_| true)?;
        if !place.variables().any(|id| id == variable) {
            return Some(0);
        }
        while let ExprKind::Member(whole, _) = &place.kind {
            place = whole;
        }
        let strides = |id| Some(i128::from(id == variable));
        match &place.kind {
            ExprKind::Index(pointer, index) => {
                Some(self.stride(pointer, &strides)? + self.stride(index, &strides)?)
            }
            _ => self.stride_of_place(place, &strides),
        }
    }
}

fn element_bytes(element: &Type) -> Option<i128> {
    let (number, count) = element.numbers()?;
    Some(i128::from(number.bytes()) * i128::from(count.next_power_of_two()))
}
