//! An id that the kernel takes apart with `/` and `%` becomes an axis for each part.

use std::collections::HashMap;

use super::{Axis, Region};
use crate::rewrite::analysis::Values;
use crate::rewrite::build::replace_in;
use crate::syntax::{Binary, ExprKind, Number, Stmt};

const MOST_AXES: usize = 6;

/// `None` where the kernel takes no id apart.
pub fn unflatten(region: &Region) -> Option<Region> {
    let mut region = split_once(region)?;
    while let Some(next) = split_once(&region).filter(|it| it.axes.len() <= MOST_AXES) {
        region = next;
    }
    Some(region)
}

fn split_once(region: &Region) -> Option<Region> {
    let (index, low_len) = smallest_part(region)?;
    let (mut split, whole) = (region.clone(), region.axes[index]);
    let [low, high] = [low_len, whole.len / low_len].map(|len| Axis {
        id: split.scope.add("id", Number::Int),
        start: 0,
        len,
    });
    let joined = split.scope.read(high.id).times(low_len).plus(split.scope.read(low.id));
    replace_in(&mut split.body, &HashMap::from([(whole.id, joined)]));
    split.axes.splice(index..=index, [low, high]);
    Some(split.within(split.axes.clone()))
}

/// An axis, and the length of its fastest part.
fn smallest_part(region: &Region) -> Option<(usize, i128)> {
    let (values, mut found) = (Values::of(&region.scope, &region.body), Vec::new());
    for expr in Stmt::all_expressions(&region.body) {
        let ExprKind::Binary(Binary::Divide | Binary::Modulo, dividend, divisor) = &expr.kind else {
            continue;
        };
        let Some(divisor) = values.constant(divisor).filter(|_| expr.ty.is_integer()) else { continue };
        let sum = values.linear(dividend);
        let axis_of =
            |term: &crate::syntax::Expr| region.axes.iter().position(|it| term.as_variable() == Some(it.id));
        if sum.constant != 0 || !sum.terms.iter().all(|(term, _)| axis_of(term).is_some()) {
            continue;
        }
        for (term, factor) in sum.terms.iter().filter(|(_, factor)| *factor > 0 && divisor % factor == 0) {
            let (index, part) = (axis_of(term)?, divisor / factor);
            let axis = region.axes[index];
            if axis.start == 0 && 1 < part && part < axis.len && axis.len % part == 0 {
                found.push((index, part));
            }
        }
    }
    found.into_iter().min_by_key(|(_, part)| *part)
}
