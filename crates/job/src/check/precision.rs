//! The same numbers in another precision, and how far an output is from the right answer.

use clpace_source::types::Layout;
use rayon::prelude::*;

use super::{BLOCK, Blank, Contents, Method};

/// Whether two types hold the same numbers, but for the width of their floats.
pub fn differ_only_in_precision(a: &Layout, b: &Layout) -> bool {
    let mut pairs = a.fields.iter().zip(&b.fields).map(|(a, b)| (a.scalar, b.scalar));
    a.fields.len() == b.fields.len() && pairs.all(|(a, b)| a == b || a.is_float() && b.is_float())
}

impl Contents<'_> {
    /// Fills `into` with these elements as the type `to`. What is unwritten here is blank there too.
    pub fn convert(&self, from: &Layout, to: &Layout, into: &mut [u8]) {
        into.par_chunks_exact_mut(to.size).with_min_len(BLOCK).enumerate().for_each(|(index, element)| {
            for (old, new) in from.fields.iter().zip(&to.fields) {
                let bits = match (self.written(index * from.size, old), self.blank) {
                    (None, Blank::Pattern(pattern)) => {
                        pattern.bits_at(index * to.size + new.offset, new.scalar)
                    }
                    _ => {
                        let bits = old.scalar.read_bits(&self.bytes[index * from.size + old.offset..]);
                        if old.scalar == new.scalar {
                            bits
                        } else {
                            new.scalar.bits_of(old.scalar.number_of(bits))
                        }
                    }
                };
                new.scalar.write_bits(bits, &mut element[new.offset..]);
            }
        });
    }
}

/// The Euclidean norm of the difference over that of `expected`, where each has its own precision. It covers the
/// finite numbers that `expected` has written. An output that is checked by its sum is measured by that too.
pub fn relative_error(
    method: Option<Method>,
    expected: (Contents, &Layout),
    found: (Contents, &Layout),
) -> f64 {
    let ((wanted, wanted_type), (got, got_type)) = (expected, found);
    let squares = |nth: usize| {
        let (old, new) = (&wanted_type.fields[nth], &got_type.fields[nth]);
        if method == Some(Method::Sum) {
            let x: f64 = wanted.values(wanted_type, old, 1).map(|bits| old.scalar.number_of(bits)).sum();
            let y: f64 = got.values(got_type, new, 1).map(|bits| new.scalar.number_of(bits)).sum();
            return ((y - x).powi(2), x * x);
        }
        let of_element = |index: usize| {
            let x = old.scalar.number_of(wanted.written(index * wanted_type.size, old)?);
            let y =
                new.scalar.number_of(new.scalar.read_bits(&got.bytes[index * got_type.size + new.offset..]));
            if x.is_finite() { Some(((y - x).powi(2), x * x)) } else { None }
        };
        // Blocks are added in their order, so that equal outputs get equal errors.
        let elements = (0..wanted.bytes.len() / wanted_type.size).into_par_iter().map(of_element);
        let blocks = elements.fold_chunks(BLOCK, || (0.0, 0.0), |sums, it| add(sums, it.unwrap_or_default()));
        blocks.collect::<Vec<_>>().into_iter().fold((0.0, 0.0), add)
    };
    let (difference, size) = (0..wanted_type.fields.len()).map(squares).fold((0.0, 0.0), add);
    let error = if size > 0.0 { (difference / size).sqrt() } else { difference.sqrt() };
    // JSON has no infinity.
    if error.is_finite() { error } else { f64::MAX }
}

fn add(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    (a.0 + b.0, a.1 + b.1)
}
