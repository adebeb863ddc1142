//! Whether multiples of numbers, each within a range, can make a total.

use super::sum::{Range, gcd};

/// After these it may. An ordinary index takes a handful.
const MOST_STEPS: u32 = 20_000;

/// A factor, and the range of what it multiplies.
pub type Multiple = (i128, Range);

pub fn may_sum_to(terms: Vec<Multiple>, total: i128) -> bool {
    let positive = |(factor, (low, high)): Multiple| {
        if factor < 0 { (-factor, (-high, -low)) } else { (factor, (low, high)) }
    };
    let mut terms: Vec<Multiple> = terms.into_iter().filter(|it| it.0 != 0).map(positive).collect();
    terms.sort_unstable_by(|a, b| b.cmp(a));
    terms.dedup_by(|next, kept| {
        if next.0 == kept.0 {
            kept.1 = (kept.1.0 + next.1.0, kept.1.1 + next.1.1);
        }
        next.0 == kept.0
    });
    search(&terms, total, &mut 0)
}

/// The largest factor first, since the rest then leave it few values.
fn search(terms: &[Multiple], total: i128, steps: &mut u32) -> bool {
    let Some((&(factor, (low, high)), rest)) = terms.split_first() else { return total == 0 };
    let common = terms.iter().fold(0, |common, it| gcd(common, it.0));
    let (least, most) = rest
        .iter()
        .fold((0, 0), |(least, most), (factor, (low, high))| (least + factor * low, most + factor * high));
    let mut values =
        low.max(-(most - total).div_euclid(factor))..=high.min((total - least).div_euclid(factor));
    total % common == 0
        && values.any(|value| {
            *steps += 1;
            *steps > MOST_STEPS || search(rest, total - factor * value, steps)
        })
}
