//! Neighbouring work-items become the elements of vectors, which is what a CPU needs.
//!
//! It needs work-items that do not wait for each other, and variables that are numbers, vectors, or arrays of
//! them. A value that neighbours share stays a scalar. So does one that grows by a constant from each to the
//! next, and it then holds the first one's. Branches and loops that differ run under a mask.

mod functions;
mod memory;
mod pointers;
mod statements;
mod strides;
mod values;

use std::collections::HashMap;

use super::analysis::Values;
use super::prepare::{remove_breaks, remove_unused};
use super::scope::Scope;
use crate::syntax::{Expr, ExprKind, Number, Stmt, Type, VariableId};

pub use functions::has_maths;

/// The elements that take part, as -1 in a vector of `int`. `None` is all of them.
type Mask<'a> = Option<&'a Expr>;

pub struct Vectorized {
    pub body: Vec<Stmt>,
    /// Of the loops that go over the elements of a vector.
    pub element_counter: VariableId,
}

/// The body for `width` neighbours from `id` on, if it can be had. With `has_vector_maths`, functions such as
/// `rsqrt` are called on vectors, which not every driver rounds as it does the scalar ones.
pub fn vectorize(
    scope: &mut Scope,
    body: &[Stmt],
    id: VariableId,
    width: u8,
    has_vector_maths: bool,
) -> Option<Vectorized> {
    let mut body = body.to_vec();
    pointers::write_out(scope, &mut body);
    strides::separate_steps(scope, &mut body)?;
    let values = Values::of(scope, &body);
    remove_breaks(scope, &mut body);
    let strides = strides::of_variables(scope, &values, &body, id)?;
    let element_counter = scope.add("element", Number::Int);
    let mut vectorizer = Vectorizer {
        element: scope.read(element_counter),
        element_counter,
        scope,
        values,
        strides,
        width,
        has_vector_maths,
        vectors: HashMap::new(),
    };
    let mut body = vectorizer.block(&body, None)?;
    remove_unused(scope, &mut body);
    Some(Vectorized { body, element_counter })
}

struct Vectorizer<'a> {
    scope: &'a mut Scope,
    values: Values,
    strides: strides::Strides,
    width: u8,
    has_vector_maths: bool,
    element_counter: VariableId,
    element: Expr,
    /// What stands for each variable that follows no stride, and the mask under which it was declared.
    vectors: HashMap<VariableId, (Expr, Option<Expr>)>,
}

impl Vectorizer<'_> {
    fn stride(&self, expr: &Expr) -> Option<i128> {
        self.values.stride(expr, &|id| self.strides.of(id))
    }

    fn is_shared(&self, expr: &Expr) -> bool {
        self.stride(expr) == Some(0)
    }

    /// A `bool` is held as 0 or 1 in an `int`.
    fn vector_type(&self, number: Number) -> Type {
        Type::of_numbers(if number == Number::Bool { Number::Int } else { number }, self.width)
    }

    fn splat(&self, scalar: Expr, number: Number) -> Expr {
        Expr::new(ExprKind::Vector(vec![scalar.converted(&number.into())]), self.vector_type(number))
    }

    fn zeros(&self, number: Number) -> Expr {
        Expr::new(ExprKind::Vector(vec![Expr::int(0)]), self.vector_type(number))
    }

    fn convert(&self, vector: Expr, number: Number) -> Expr {
        let ty = self.vector_type(number);
        if vector.ty.kind == ty.kind {
            return vector;
        }
        Expr::builtin(&format!("convert_{}{}", number.name(), self.width), vec![vector])
    }

    /// `then` where the mask is set.
    fn select(&self, mask: &Expr, then: Expr, otherwise: Expr) -> Expr {
        let number = then.ty.numbers().map_or(Number::Int, |(number, _)| number.integer_of_its_size(true));
        Expr::builtin("select", vec![otherwise, then, self.convert(mask.clone(), number)])
    }

    /// The value as a variable, so that it is computed once and is rounded before its use.
    fn held(&mut self, name: &str, value: Expr, block: &mut Vec<Stmt>) -> Expr {
        if value.as_variable().is_some() { value } else { self.scope.bind(name, value, block) }
    }
}
