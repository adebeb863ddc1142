//! Showing that linear inequalities have no solution in whole numbers.
//!
//! This is Fourier-Motzkin elimination, with each row rounded to whole numbers and equations solved exactly.
//! Every row follows from those before it, so a contradiction is a proof. Finding none shows nothing.

use std::collections::BTreeMap;

use super::sum::gcd;

/// A row with a larger number is dropped, so that two rows can be combined without overflow.
const LARGEST_ENTRY: i128 = 1 << 60;
const MOST_ROWS: usize = 600;
const MOST_ROUNDS: usize = 200;

/// The factor of each variable, and a constant. Their sum is at most 0.
pub type Row = (Vec<i128>, i128);
/// The greatest constant for each list of factors.
type Rows = BTreeMap<Vec<i128>, i128>;

pub fn contradict(mut next: Vec<Row>) -> bool {
    for _ in 0..MOST_ROUNDS {
        let Some(rows) = rounded(next).and_then(without_implied) else { return true };
        let mut equations = Vec::new();
        for (factors, constant) in &rows {
            let opposite: Vec<i128> = factors.iter().map(|it| -it).collect();
            match rows.get(&opposite).map(|other| constant + other) {
                Some(1..) => return true,
                Some(0) => equations.push((&factors[..], *constant)),
                _ => {}
            }
        }
        next = match equations.into_iter().min_by_key(|(factors, _)| smallest(factors).1) {
            Some(equation) => solved(&rows, equation),
            None => match cheapest(&rows) {
                Some(variable) => eliminated(&rows, variable),
                None => return false,
            },
        };
    }
    false
}

/// Divides each row by what its factors have in common. `None` if one is false by itself.
fn rounded(rows: Vec<Row>) -> Option<Rows> {
    let mut kept = Rows::new();
    for (mut factors, mut constant) in rows {
        match factors.iter().fold(0, |common, it| if common == 1 { 1 } else { gcd(*it, common) }) {
            0 if constant > 0 => return None,
            0 => continue,
            1 => {}
            common => {
                factors.iter_mut().for_each(|it| *it /= common);
                constant = -(-constant).div_euclid(common);
            }
        }
        if factors.iter().chain([&constant]).all(|it| it.abs() <= LARGEST_ENTRY) {
            let greatest = kept.entry(factors).or_insert(constant);
            *greatest = constant.max(*greatest);
        }
    }
    Some(kept)
}

fn used(factors: &[i128]) -> impl Iterator<Item = (usize, i128)> {
    factors.iter().copied().enumerate().filter(|it| it.1 != 0)
}

/// Drops the rows that follow from the bounds of single variables. `None` if those rule one out.
fn without_implied(mut rows: Rows) -> Option<Rows> {
    let mut bounds = BTreeMap::new();
    for (factors, constant) in &rows {
        if used(factors).count() == 1 {
            bounds.extend(used(factors).map(|signed_variable| (signed_variable, -constant)));
        }
    }
    let greatest = |factors: &[i128], sign: i128| {
        used(factors).try_fold(0i128, |total, (variable, factor)| {
            total.checked_add(factor.abs() * bounds.get(&(variable, sign * factor.signum()))?)
        })
    };
    if rows.iter().any(|(factors, constant)| greatest(factors, -1).is_some_and(|it| it < *constant)) {
        return None;
    }
    rows.retain(|factors, constant| {
        used(factors).count() == 1 || greatest(factors, 1).is_none_or(|it| it > -*constant)
    });
    Some(rows)
}

/// The variable with the smallest factor, and the size of that.
fn smallest(factors: &[i128]) -> (usize, i128) {
    used(factors).map(|(variable, factor)| (variable, factor.abs())).min_by_key(|it| it.1).unwrap_or((0, 1))
}

/// Removes a variable whose factor in the equation is 1 or -1. If there is none, it changes variables as in
/// Euclid's algorithm, which makes the equation's factors smaller.
fn solved(rows: &Rows, (equation, constant): (&[i128], i128)) -> Vec<Row> {
    let (variable, size) = smallest(equation);
    let mut shares: Vec<i128> = equation.iter().map(|it| it / equation[variable]).collect();
    if size > 1 {
        shares[variable] = 0;
    }
    let share_of_constant = constant / equation[variable];
    let change = |(factors, constant): (&Vec<i128>, &i128)| {
        let own = factors[variable];
        let factors = factors.iter().zip(&shares).map(|(factor, share)| factor - own * share).collect();
        (factors, constant - own * share_of_constant)
    };
    rows.iter().map(change).collect()
}

/// Small factors go first, so that the large ones are left to be rounded.
fn cheapest(rows: &Rows) -> Option<usize> {
    let cost = |variable: usize| {
        let side = |sign: i128| {
            let sizes = rows.keys().map(|it| sign * it[variable]).filter(|it| *it > 0);
            sizes.fold((0, 0), |(count, largest), size| (count + 1, size.max(largest)))
        };
        let (above, below) = (side(1), side(-1));
        let new_rows: usize = above.0 * below.0;
        (above.0 + below.0 > 0 && new_rows <= MOST_ROWS).then_some((above.1.min(below.1), new_rows, variable))
    };
    let variables = if rows.len() > MOST_ROWS { 0 } else { rows.keys().next()?.len() };
    (0..variables).filter_map(cost).min().map(|it| it.2)
}

fn eliminated(rows: &Rows, variable: usize) -> Vec<Row> {
    let with = |sign: i128| rows.iter().filter(move |(factors, _)| factors[variable].signum() == sign);
    let mut next: Vec<Row> = with(0).map(|(factors, constant)| (factors.clone(), *constant)).collect();
    for (upper, upper_constant) in with(1) {
        for (lower, lower_constant) in with(-1) {
            let mix = |a: &i128, b: &i128| b * upper[variable] - a * lower[variable];
            let factors = upper.iter().zip(lower).map(|(a, b)| mix(a, b)).collect();
            next.push((factors, mix(upper_constant, lower_constant)));
        }
    }
    next
}
