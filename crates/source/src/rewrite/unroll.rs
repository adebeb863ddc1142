//! Asking the compiler to write out loops, from the innermost outwards. It needs no fact.

use super::analysis::Values;
use super::build::UNROLL;
use super::scope::Scope;
use crate::syntax::{Loop, Stmt};

/// Of a loop that is too long to write out whole.
const MOST_PASSES_AT_ONCE: i128 = 64;

/// No statement gets more than `copies` copies.
pub fn unroll(scope: &Scope, body: &mut [Stmt], copies: i128) {
    hint(&Values::of(scope, body), body, copies);
}

/// Gives the most copies that a statement in `block` now has, or `None` where a loop remains in it.
fn hint(values: &Values, block: &mut [Stmt], copies: i128) -> Option<i128> {
    let mut most = Some(1);
    for stmt in block {
        let own = match stmt {
            Stmt::Loop(it) => hint_loop(values, it, copies),
            _ => {
                let each: Vec<_> =
                    stmt.blocks_mut().into_iter().map(|inner| hint(values, inner, copies)).collect();
                each.into_iter().fold(Some(1), greater)
            }
        };
        most = greater(most, own);
    }
    most
}

fn greater(first: Option<i128>, second: Option<i128>) -> Option<i128> {
    Some(first?.max(second?))
}

fn hint_loop(values: &Values, it: &mut Loop, copies: i128) -> Option<i128> {
    let inner = hint(values, &mut it.body, copies)?;
    if let Some(trips) = values.counted(it).and_then(|it| it.trips).filter(|trips| trips * inner <= copies) {
        it.hints = vec![UNROLL.into()];
        return Some(trips.max(1) * inner);
    }
    let passes = (copies / inner).min(MOST_PASSES_AT_ONCE);
    if passes > 1 {
        it.hints = vec![format!("{UNROLL} {}", 1 << passes.ilog2()).into()];
    }
    None
}

/// Roughly the expressions that a compiler sees once it has followed the hints.
pub fn unrolled_size(values: &Values, block: &[Stmt]) -> i128 {
    let size = |stmt: &Stmt| {
        let own: usize = stmt.expressions().into_iter().map(|it| it.all().len()).sum();
        let inner: i128 = stmt.blocks().into_iter().map(|inner| unrolled_size(values, inner)).sum();
        let copies = if let Stmt::Loop(it) = stmt { hinted_copies(values, it) } else { None };
        inner.saturating_mul(copies.unwrap_or(1)).min(i64::MAX.into()) + own as i128
    };
    block.iter().map(size).sum()
}

fn hinted_copies(values: &Values, it: &Loop) -> Option<i128> {
    let count = it.hints.iter().find_map(|hint| hint.strip_prefix(UNROLL))?;
    count.trim().parse().ok().or_else(|| values.counted(it)?.trips)
}
