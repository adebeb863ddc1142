//! Comparing the vector form of an objective with the scalar form.

use clpace_solvers::minimize::{Checked, Score};

/// How far two programs' scores may differ by rounding alone.
pub struct Tolerance {
    relative: f64,
    /// Near a minimum of 0, what is left is the rounding of far larger terms.
    absolute: [f64; 2],
}

impl Tolerance {
    pub fn new(problem: &Checked, sample: &[Score]) -> Self {
        let (relative, epsilon) =
            if problem.real.size == 8 { (1e-9, f64::EPSILON) } else { (1e-4, f32::EPSILON.into()) };
        let rounding = |part: fn(&Score) -> f64| {
            let least = sample.iter().map(|it| part(it).abs()).filter(|it| it.is_normal()).reduce(f64::min);
            16.0 * epsilon * least.unwrap_or(0.0)
        };
        Self { relative, absolute: [rounding(|it| it.violation), rounding(|it| it.value)] }
    }

    pub fn allows(&self, one: &Score, other: &Score) -> bool {
        let near = |a: f64, b: f64, absolute: f64| {
            a == b || (a - b).abs() <= absolute + self.relative * a.abs().min(b.abs())
        };
        near(one.violation, other.violation, self.absolute[0])
            && near(one.value, other.value, self.absolute[1])
    }
}
