//! Numbers that bring out differences between two builds of one computation.

use clpace_source::types::{Layout, Scalar};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One number in so many is a special one: often in the first half of a memory, and seldom in the second,
/// so that long sums over it can stay finite.
const SPECIAL_ONE_IN: [u64; 2] = [8, 4096];

/// A kind of generated data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataSet {
    /// Positive and near 1, with every digit in use, so that any change in rounding shows.
    FullMantissas,
    /// Of both signs, and up to beyond any integer.
    Large,
    /// With zeros of both signs, subnormal numbers, the largest numbers and infinities.
    Infinities,
    /// With NaNs of many bit patterns, and infinities among them.
    Nan,
}

impl DataSet {
    pub const ALL: [Self; 4] = [Self::FullMantissas, Self::Large, Self::Infinities, Self::Nan];

    /// To follow "data with".
    pub fn description(self) -> &'static str {
        match self {
            Self::FullMantissas => "full mantissas",
            Self::Large => "large values",
            Self::Infinities => "infinities and tiny values",
            Self::Nan => "NaN",
        }
    }

    /// Replaces the floats in `bytes`, which holds elements of `layout`, and the integers too if so asked.
    pub fn overwrite(self, layout: &Layout, with_integers: bool, seed: u64, bytes: &mut [u8]) {
        let half = bytes.len() / 2;
        for (index, element) in bytes.chunks_exact_mut(layout.size).enumerate() {
            for field in layout.fields.iter().filter(|it| with_integers || it.scalar.is_float()) {
                let at = index * layout.size + field.offset;
                let digits = xxh3_64_with_seed(&at.to_le_bytes(), seed ^ self as u64);
                let choice = xxh3_64_with_seed(&digits.to_le_bytes(), seed);
                let is_special = (choice >> 32).is_multiple_of(SPECIAL_ONE_IN[usize::from(at >= half)]);
                let bits = if field.scalar.is_float() {
                    self.float(field.scalar, digits, choice, is_special)
                } else {
                    self.integer(field.scalar, digits, choice, is_special)
                };
                field.scalar.write_bits(bits, &mut element[field.offset..]);
            }
        }
    }

    fn float(self, scalar: Scalar, digits: u64, choice: u64, is_special: bool) -> u64 {
        let mantissa_bits = match scalar.size {
            2 => 10,
            4 => 23,
            _ => 52,
        };
        let sign_bit = 1u64 << (8 * scalar.size - 1);
        let (sign, mantissa) = (digits & sign_bit, digits & ((1 << mantissa_bits) - 1));
        let top_exponent = (sign_bit >> mantissa_bits) - 1;
        let (infinity, bias) = (top_exponent << mantissa_bits, top_exponent / 2);
        // From 1/16 up, over so many powers of two.
        let spread = |powers: u64| (bias - 4 + choice % powers.min(bias + 5)) << mantissa_bits | mantissa;
        match (self, is_special) {
            (Self::FullMantissas, _) => spread(6),
            (Self::Large, true) => sign | spread(72),
            (Self::Large, false) => sign | spread(24),
            (Self::Infinities, true) => sign | [0, mantissa, infinity - 1, infinity][(choice % 4) as usize],
            (Self::Nan, true) if choice.is_multiple_of(4) => sign | infinity,
            (Self::Nan, true) => sign | infinity | 1 << (mantissa_bits - 1) | mantissa,
            (Self::Infinities | Self::Nan, false) => sign | spread(8),
        }
    }

    fn integer(self, scalar: Scalar, digits: u64, choice: u64, is_special: bool) -> u64 {
        let top_bit = 1u64 << (8 * scalar.size - 1);
        match (self, is_special) {
            (Self::Large, _) => digits,
            (Self::Infinities, true) => [0, u64::MAX, top_bit, top_bit - 1][(choice % 4) as usize],
            _ => digits % 1000,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_set_has_its_numbers_in_every_width() {
        for name in ["half", "float", "double"] {
            let layout = Layout::builtin(name).unwrap();
            let scalar = layout.fields[0].scalar;
            let [full, large, infinities, nan] = DataSet::ALL.map(|set| {
                let mut bytes = vec![0; 4096 * layout.size];
                set.overwrite(&layout, false, 1, &mut bytes);
                Vec::from_iter(bytes.chunks(layout.size).map(|it| scalar.number_of(scalar.read_bits(it))))
            });
            assert!(full.iter().all(|it| (0.0625..4.0).contains(it)));
            assert!(full.iter().filter(|it| scalar.bits_of(**it) % 2 == 1).count() > 1800);
            assert!(large.iter().all(|it| it.is_finite()) && large.iter().any(|it| *it < -30_000.0));
            assert!(infinities.contains(&f64::INFINITY) && infinities.contains(&f64::NEG_INFINITY));
            assert!(infinities.contains(&0.0) && !infinities.iter().any(|it| it.is_nan()));
            assert!(nan.iter().any(|it| it.is_nan()) && nan.iter().any(|it| it.is_infinite()));
        }
    }

    #[test]
    fn integers_are_kept_unless_they_are_asked_for() {
        let (layout, mut bytes) = (Layout::builtin("int").unwrap(), [7; 64]);
        DataSet::Large.overwrite(&layout, false, 1, &mut bytes);
        assert_eq!(bytes, [7; 64]);
        DataSet::Large.overwrite(&layout, true, 1, &mut bytes);
        assert_ne!(bytes, [7; 64]);
    }
}
