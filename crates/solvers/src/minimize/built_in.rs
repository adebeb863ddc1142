//! The classic test functions.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Array, Data};
use clpace_base::error::{Place, Result};
use clpace_source::text::SourceFile;

/// Each one's name, its customary bound on either side, and where its minimum lies in every dimension.
const FUNCTIONS: [(&str, f64, f64); 5] = [
    ("rastrigin", 5.12, 0.0),
    ("rosenbrock", 30.0, 1.0),
    ("ackley", 32.768, 0.0),
    ("griewank", 600.0, 0.0),
    ("schwefel", 500.0, 420.968_746_359_982_1),
];

/// A standard test function, which may be shifted and rotated.
#[derive(Clone, Debug)]
pub struct BuiltIn {
    function: (&'static str, f64, f64),
    /// Moves the minimum by this much in every dimension.
    pub shift: f64,
    /// Turns the function about its minimum, by a rotation that depends only on the dimensions.
    pub rotated: bool,
}

/// Rastrigin's function.
impl Default for BuiltIn {
    fn default() -> Self {
        Self { function: FUNCTIONS[0], shift: 0.0, rotated: false }
    }
}

impl BuiltIn {
    /// What [`BuiltIn::named`] takes.
    pub fn names() -> [&'static str; 5] {
        FUNCTIONS.map(|it| it.0)
    }

    /// The function of this name, in its standard form.
    pub fn named(name: &str) -> Option<Self> {
        let function = FUNCTIONS.into_iter().find(|it| it.0.eq_ignore_ascii_case(name))?;
        Some(Self { function, ..Self::default() })
    }

    /// The bounds that the literature uses in each dimension.
    pub fn customary_bounds(&self) -> (f64, f64) {
        (-self.function.1, self.function.1)
    }

    pub(super) fn source(&self, bounds: &[(f64, f64)], fp64: bool) -> Result<(SourceFile, Vec<Data>)> {
        let name = self.function.0;
        let minimum = self.function.2 + self.shift;
        if !(minimum as f32).is_finite() {
            return Err(Place::new("--shift").error("expected a finite number"));
        }
        let (low, high) = self.customary_bounds();
        if bounds.iter().all(|it| *it == (low, high)) && !(low..=high).contains(&minimum) {
            let error = Place::new("--shift")
                .error(format!("the minimum would lie at {minimum}, outside {low}:{high}"));
            return Err(error.fix("shift it less, or give wider `--bounds`"));
        }
        let (parameters, data) = match self.rotated {
            true => (
                ", __global const REAL *rotation",
                vec![Data::Array("rotation".into(), rotation(bounds.len()))],
            ),
            false => ("", Vec::new()),
        };
        let text = format!(
            "#define FUNCTION {name}\n#define MINIMUM {minimum:e}{}\n#define ROTATED {}\n{}",
            if fp64 { "" } else { "f" },
            u8::from(self.rotated),
            include_str!("functions.cl").replace("/* and a rotation */", parameters)
        );
        Ok((SourceFile { path: name.into(), text }, data))
    }
}

/// Random rows, made orthonormal by Gram and Schmidt's process.
pub(super) fn rotation(dim: usize) -> Array {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(dim as u64);
    let mut values: Vec<f64> = Vec::with_capacity(dim * dim);
    for _ in 0..dim {
        let mut row: Vec<f64> = (0..dim).map(|_| random.random_range(-1.0..1.0)).collect();
        for earlier in values.chunks_exact(dim) {
            let overlap = super::polish::dot(&row, earlier);
            row.iter_mut().zip(earlier).for_each(|(own, other)| *own -= overlap * other);
        }
        let length = super::polish::dot(&row, &row).sqrt();
        values.extend(row.iter().map(|it| it / length));
    }
    Array { values, columns: dim }
}
