//! An output's error as a whole: the length of its difference from the right answer.

use clpace_results::units::significant;

use super::{Checker, Contents, default_rtol};

impl Checker {
    pub(super) fn norm_difference(&self, expected: Contents, found: Contents) -> Option<String> {
        let (mut error, mut size) = (0f64, 0f64);
        for offset in (0..expected.bytes.len()).step_by(self.layout.size) {
            for field in self
                .layout
                .fields
                .iter()
                .filter(|it| expected.written(offset, it).or(found.written(offset, it)).is_some())
            {
                let [wanted, got] = [expected, found].map(|it| {
                    field.scalar.number_of(field.scalar.read_bits(&it.bytes[offset + field.offset..]))
                });
                if wanted.is_finite() && got.is_finite() {
                    // Summed so, no square overflows.
                    (error, size) = (error.hypot(got - wanted), size.hypot(wanted));
                } else if wanted != got && !(wanted.is_nan() && got.is_nan()) {
                    return Some(format!("element {} is {got}, not {wanted}", offset / self.layout.size));
                }
            }
        }
        let usual = self.layout.fields.iter().map(|it| default_rtol(it.scalar)).fold(0.0, f64::max);
        let allowed = self.rule.atol.unwrap_or(0.0) + self.rule.rtol.unwrap_or(usual) * size;
        if error <= allowed {
            return None;
        }
        let [error, size, allowed] = [error, size, allowed].map(significant);
        Some(format!("the error's norm is {error} and the right answer's {size}, where {allowed} is allowed"))
    }
}
