//! The built-in functions that can take whole vectors.

use super::Vectorizer;
use crate::syntax::{Expr, ExprKind, Number, Stmt, is_among};

/// These round each element of a vector as they round a scalar, or do not round.
const EXACT: &str = "fabs floor ceil trunc rint round copysign fmin fmax min max clamp sqrt fma mul24 mad24";
/// These do on most drivers. `exp` and its like do not on PoCL, so they are called for each element.
const MATHS: &str = "rsqrt mad native_sqrt native_rsqrt native_recip native_divide";

/// Whether it calls a function whose vector form may round differently.
pub fn has_maths(body: &[Stmt]) -> bool {
    let is_maths = |it: &&Expr| matches!(&it.kind, ExprKind::Call(name, _) if is_among(MATHS, name));
    Stmt::all_expressions(body).iter().any(is_maths)
}

impl Vectorizer<'_> {
    /// The function's name for vectors, and the number that it takes.
    pub(super) fn vector_function(
        &self,
        name: &str,
        arguments: &[Expr],
        (number, count): (Number, u8),
    ) -> Option<(String, Number)> {
        let first = arguments.first()?.ty.numbers().filter(|_| !self.scope.helpers.defines(name))?;
        if is_among(EXACT, name) || self.has_vector_maths && is_among(MATHS, name) {
            return Some((name.into(), number));
        }
        if name == "abs" {
            return Some((name.into(), first.0));
        }
        let (prefix, rest) = name.split_once('_').filter(|(prefix, _)| ["convert", "as"].contains(prefix))?;
        let modes = rest.find('_').map_or("", |start| &rest[start..]);
        let name = format!("{prefix}_{}{}{modes}", number.name(), self.width);
        (first.1 == count && first.0 != Number::Bool).then_some((name, first.0))
    }
}
