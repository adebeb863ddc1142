//! The arithmetic of one expression, without that of its operands.

use super::sites::Operations;
use super::sizes::Sizes;
use crate::syntax::{Binary, Expr, ExprKind, Number, Type, Unary, is_among};

/// Roughly the simple instructions that each takes at the precision that OpenCL asks for.
const COSTLY: [(&str, u32); 5] = [
    ("sqrt rsqrt exp exp2 exp10 expm1 length distance normalize", 8),
    ("log log2 log10 log1p cbrt hypot tanh sinh cosh asin acos atan erf sinpi cospi", 20),
    ("sin cos sincos tan tanpi atan2 asinh acosh atanh erfc", 30),
    ("fmod remainder remquo pown rootn", 40),
    ("pow powr tgamma lgamma", 60),
];
const FLOAT_DIVISION: u32 = 8;
const INTEGER_DIVISION: u32 = 20;
/// For `native_` and `half_` functions.
const APPROXIMATION: u32 = 4;

/// `is_unrolled` says that a compiler may work out the integers here.
pub fn add(total: &mut Operations, expr: &Expr, sizes: &Sizes, is_unrolled: bool) {
    let mut counter = Counter { total, expr, is_unrolled };
    match &expr.kind {
        _ if is_constant(expr) => {}
        ExprKind::Binary(Binary::Comma, ..) => {}
        ExprKind::Binary(operator, ..) if operator.compares() || operator.short_circuits() => {
            counter.overhead()
        }
        ExprKind::Binary(operator, left, right) => {
            counter.arithmetic(*operator, &expr.ty, [left, right], sizes)
        }
        ExprKind::Assign(Some(operator), place, value) => {
            let ty = Expr::clone(place).binary(*operator, Expr::clone(value)).ty;
            counter.arithmetic(*operator, &ty, [place, value], sizes);
        }
        ExprKind::Unary(operator, _) if operator.is_step() => counter.count(&expr.ty, 1, 1),
        ExprKind::Unary(Unary::Invert, _) => counter.count(&expr.ty, 1, 1),
        ExprKind::Call(name, arguments) => counter.builtin(name, arguments),
        _ => {}
    }
}

pub fn is_constant(expr: &Expr) -> bool {
    expr.all().iter().all(|it| !matches!(it.kind, ExprKind::Variable(_) | ExprKind::Call(..)))
}

/// Whether something in it is declared or cast as `double`.
fn is_meant_as_double(expr: &Expr) -> bool {
    let is_double = expr.ty.numbers().is_some_and(|(number, _)| number == Number::Double);
    match &expr.kind {
        ExprKind::Constant(_) => false,
        ExprKind::Call(name, _)
            if name.starts_with("convert_") || name.starts_with("as_") || name.starts_with("vload") =>
        {
            is_double
        }
        ExprKind::Unary(Unary::Dereference, _) => is_double,
        ExprKind::Binary(..)
        | ExprKind::Unary(..)
        | ExprKind::Conditional(..)
        | ExprKind::Assign(..)
        | ExprKind::Call(..) => {
            let has_literal = || {
                expr.all().iter().any(|it| {
                    matches!(it.kind, ExprKind::Constant(_)) && it.ty.number() == Some(Number::Double)
                })
            };
            is_double && !has_literal() || expr.operands().into_iter().any(is_meant_as_double)
        }
        _ => is_double,
    }
}

struct Counter<'a> {
    total: &'a mut Operations,
    expr: &'a Expr,
    is_unrolled: bool,
}

impl Counter<'_> {
    fn overhead(&mut self) {
        self.total.instructions += u32::from(!self.is_unrolled);
    }

    /// For each element of `ty`.
    fn count(&mut self, ty: &Type, operations: u32, instructions: u32) {
        let (number, width) =
            ty.numbers().map_or((Number::Long, 1), |(number, width)| (number, u32::from(width)));
        match number {
            Number::Half => self.total.floats[0] += operations * width,
            Number::Float => self.total.floats[1] += operations * width,
            Number::Double => self.total.floats[2] += operations * width,
            _ => self.total.integers += operations * width,
        }
        if number == Number::Double && !self.expr.operands().into_iter().any(is_meant_as_double) {
            self.total.accidental_doubles += operations * width;
        }
        if number != Number::Double && (number.is_float() || !self.is_unrolled) {
            self.total.instructions += instructions * width;
        }
    }

    fn costly(&mut self, name: &str, ty: &Type, instructions: u32) {
        self.count(ty, 1, 0);
        self.total.costly.push((name.into(), instructions * ty.numbers().map_or(1, |it| it.1.into())));
    }

    fn arithmetic(&mut self, operator: Binary, ty: &Type, operands: [&Expr; 2], sizes: &Sizes) {
        let is_product =
            |it: &&Expr| matches!(it.kind, ExprKind::Binary(Binary::Multiply, ..)) && !is_constant(it);
        match operator {
            Binary::Divide if ty.has_floats() => self.costly("/", ty, FLOAT_DIVISION),
            Binary::Divide | Binary::Modulo if sizes.constant(operands[1]).is_none() => {
                self.costly(if operator == Binary::Divide { "integer /" } else { "%" }, ty, INTEGER_DIVISION);
            }
            // It joins the product in one instruction.
            Binary::Add | Binary::Subtract if operands.iter().any(is_product) => self.count(ty, 1, 0),
            _ => self.count(ty, 1, 1),
        }
    }

    fn builtin(&mut self, name: &str, arguments: &[Expr]) {
        let (ty, first) =
            (&self.expr.ty.clone(), arguments.first().map(|it| it.ty.clone()).unwrap_or_default());
        if let Some((_, instructions)) = COSTLY.iter().find(|(names, _)| is_among(names, name)) {
            match name {
                "length" | "normalize" => self.count(&first, 2, 1),
                "distance" => self.count(&first, 3, 2),
                _ => {}
            }
            return self.costly(name, ty, *instructions);
        }
        match name {
            "fma" | "mad" | "mad24" | "mad_sat" | "mad_hi" => self.count(ty, 2, 1),
            "dot" | "fast_length" | "fast_normalize" => self.count(&first, 2, 1),
            "mix" | "cross" | "fast_distance" => self.count(&first, 3, 2),
            "mul24" | "mul_hi" | "rotate" | "popcount" | "clz" | "hadd" | "add_sat" | "sub_sat" => {
                self.count(ty, 1, 1)
            }
            _ if name.starts_with("native_") || name.starts_with("half_") => self.count(ty, 1, APPROXIMATION),
            _ if name.starts_with("get_") || name.starts_with("as_") => {}
            _ => self.count(ty, 0, 1),
        }
    }
}
