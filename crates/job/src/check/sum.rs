//! Comparing the totals of two sets of partial sums.

use super::rounding::{TERM_SHARE, epsilon};
use super::{Checker, Contents, MAGNITUDE_SAMPLE, Sensitivity};
use clpace_source::types::Field;

/// Roundings by which every term may lean the same way, as where a function is approximated.
const BIASED_ROUNDINGS: f64 = 4.0;
/// Five standard deviations of the error of a sum in sequence, in roundings for each root of its terms.
const RANDOM_WALK: f64 = 0.6;
/// Roundings for each term where they all go the same way, as when one constant is added again and again.
const DRIFT: f64 = 0.25;

/// What goes into a sum.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Terms {
    /// About how many there are in all.
    pub count: u64,
    /// They come from random or measured data, so their rounding errors are independent.
    pub irregular: bool,
}

/// The partial sums in one field of an output, zeros apart.
#[derive(Default)]
struct Partials {
    count: usize,
    total: f64,
    sum_of_sizes: f64,
    sum_of_squares: f64,
    /// Some number has a fraction, or is too large for every whole number near it to be a float.
    may_be_rounded: bool,
    /// Most of them are alike, and so are their errors.
    repeat: bool,
}

impl Partials {
    fn of(numbers: impl Iterator<Item = f64>, epsilon: f64) -> Self {
        let (mut partials, mut lost, mut sample) = (Self::default(), 0.0, Vec::new());
        for number in numbers.filter(|number| *number != 0.0) {
            // Neumaier's summation, so that the checker's own rounding does not count against doubles.
            let (before, after) = (partials.total, partials.total + number);
            lost +=
                if before.abs() >= number.abs() { before - after + number } else { number - after + before };
            partials.total = after;
            partials.count += 1;
            partials.sum_of_sizes += number.abs();
            partials.sum_of_squares += number * number;
            partials.may_be_rounded |= number.fract() != 0.0 || number.abs() * epsilon > 1.0 / 64.0;
            if sample.len() < MAGNITUDE_SAMPLE {
                sample.push(number.to_bits());
            }
        }
        if partials.total.is_finite() {
            partials.total += lost;
        }
        let sampled = sample.len();
        sample.sort_unstable();
        sample.dedup();
        Self { repeat: 2 * sample.len() <= sampled, ..partials }
    }

    /// The error that adding `terms` into these partial sums can leave in their total.
    fn rounding(&self, terms: Terms, epsilon: f64) -> f64 {
        if !self.may_be_rounded {
            return 0.0;
        }
        let each = (terms.count as f64 / self.count as f64).max(1.0);
        let roundings = match (self.repeat, terms.irregular) {
            (true, _) => DRIFT * each * self.sum_of_sizes,
            (false, true) => RANDOM_WALK * (each * self.sum_of_squares).sqrt(),
            (false, false) => (RANDOM_WALK * each.sqrt()).max(DRIFT * each) * self.sum_of_squares.sqrt(),
        };
        epsilon * roundings
    }
}

impl Checker {
    pub(super) fn sum_difference<'a>(
        &self,
        expected: Contents,
        found: Contents,
        sensitivity: impl Fn() -> &'a Sensitivity,
    ) -> Option<String> {
        self.layout.fields.iter().enumerate().find_map(|(nth, field)| {
            let (wanted, got) = match field.scalar.is_float() {
                true => self.unequal_float_sums(nth, expected, found, &sensitivity)?,
                false => self.unequal_integer_sums(nth, expected, found)?,
            };
            Some(format!("the sum is {got}, not {wanted}"))
        })
    }

    fn unequal_integer_sums(&self, nth: usize, expected: Contents, found: Contents) -> Option<(f64, f64)> {
        let field @ Field { scalar, .. } = &self.layout.fields[nth];
        let sum =
            |it: Contents| it.values(&self.layout, field, 1).map(|bits| scalar.int_of(bits)).sum::<i128>();
        let (wanted, got) = (sum(expected), sum(found));
        // Partial sums may wrap around in different places.
        let wrapped = (got - wanted) % (1 << (8 * scalar.size)) == 0;
        let agree = wrapped || self.tolerances[nth].allows(wanted as f64, (got - wanted) as f64);
        if agree { None } else { Some((wanted as f64, got as f64)) }
    }

    fn unequal_float_sums<'a>(
        &self,
        nth: usize,
        expected: Contents,
        found: Contents,
        sensitivity: impl Fn() -> &'a Sensitivity,
    ) -> Option<(f64, f64)> {
        let (field, tolerance) = (&self.layout.fields[nth], self.tolerances[nth]);
        let epsilon = epsilon(field.scalar);
        let [wanted, got] = [expected, found].map(|it| {
            Partials::of(it.values(&self.layout, field, 1).map(|bits| field.scalar.number_of(bits)), epsilon)
        });
        let (error, totals) = ((got.total - wanted.total).abs(), Some((wanted.total, got.total)));
        if wanted.total == got.total {
            return None;
        }
        if !error.is_finite() {
            return totals;
        }
        // Terms that cancel leave rounding errors of their own size.
        let parts = if self.rule.expects_total { &got } else { &wanted };
        let by_rtol = tolerance.relative * wanted.total.abs().max(parts.sum_of_squares.sqrt());
        let mut allowed = tolerance.absolute;
        if self.rule.rtol.is_some() {
            allowed += by_rtol;
        } else {
            let mut rounding = got.rounding(self.rule.terms, epsilon);
            if !self.rule.expects_total {
                rounding = rounding.hypot(wanted.rounding(self.rule.terms, epsilon));
            }
            allowed += by_rtol.min(rounding + BIASED_ROUNDINGS * epsilon * parts.sum_of_sizes);
        }
        if error > allowed && tolerance.follows_terms {
            let (sensitivity, elements) = (sensitivity(), 0..expected.bytes.len() / self.layout.size);
            let sizes = elements.filter_map(|element| sensitivity.term_size(element, nth));
            // What did not cancel is in the partial sums, which are allowed for already.
            let cancelled = sizes.map(|size| size * size).sum::<f64>() - parts.sum_of_squares;
            allowed += TERM_SHARE * tolerance.relative * cancelled.max(0.0).sqrt();
        }
        if error <= allowed { None } else { totals }
    }
}
