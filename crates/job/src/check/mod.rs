//! The one checker: whether a buffer holds the right answer.

mod norm;
mod precision;
mod record;
#[cfg(test)]
mod record_tests;
mod rounding;
mod sensitivity;
mod sum;
#[cfg(test)]
mod tests;
mod unordered;

use rayon::prelude::*;

use clpace_source::types::{Class, Field, Scalar};
pub use clpace_source::types::{Layout, Pattern};
pub use precision::{differ_only_in_precision, relative_error};
pub use record::{buffer_record, written};
use rounding::Allowance;
pub use sensitivity::{Perturbation, Sensitivity};
pub use sum::Terms;
pub use unordered::sorted;

/// Elements that one thread compares at a time.
const BLOCK: usize = 1 << 14;
/// Elements that are enough to tell the data's magnitude.
const MAGNITUDE_SAMPLE: usize = 4096;

/// How an output is compared with the right answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Element by element.
    Elements,
    /// The sum of the written elements, for outputs such as one partial sum for each work-group.
    Sum,
    /// Element by element, after both are sorted.
    Unordered,
    /// By the length of the difference, against that of the right answer.
    Norm,
    /// Not at all.
    Skip,
}

/// What the job says about a buffer's check.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rule {
    /// `None` where the job does not say.
    pub method: Option<Method>,
    /// The relative tolerance, where the job gives one.
    pub rtol: Option<f64>,
    /// The absolute tolerance, where the job gives one.
    pub atol: Option<f64>,
    /// Compares what looks like padding too: it may belong to a union's later members.
    pub with_padding: bool,
    /// What a sum is made of.
    pub terms: Terms,
    /// The right answer of a sum is one total, not partial sums with rounding errors of their own.
    pub expects_total: bool,
}

/// A buffer after a launch.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    /// Its elements.
    pub bytes: &'a [u8],
    /// What an element holds if nothing wrote it.
    pub blank: Blank<'a>,
}

/// What an element holds while nothing has written it.
#[derive(Clone, Copy)]
pub enum Blank<'a> {
    /// Every element counts as written.
    Nothing,
    /// The pattern that an output was filled with.
    Pattern(Pattern),
    /// The starting contents of the buffer.
    Data(&'a [u8]),
}

impl Contents<'_> {
    /// The bits of a field, or `None` where it is still blank.
    #[inline]
    pub(crate) fn written(&self, element_offset: usize, field: &Field) -> Option<u64> {
        let offset = element_offset + field.offset;
        let bits = field.scalar.read_bits(&self.bytes[offset..]);
        let blank = match self.blank {
            Blank::Nothing => return Some(bits),
            Blank::Pattern(pattern) => pattern.bits_at(offset, field.scalar),
            Blank::Data(data) => field.scalar.read_bits(&data[offset..]),
        };
        if bits == blank { None } else { Some(bits) }
    }

    fn values<'s>(
        &'s self,
        layout: &Layout,
        field: &'s Field,
        step: usize,
    ) -> impl Iterator<Item = u64> + 's {
        (0..self.bytes.len()).step_by(step * layout.size).filter_map(|offset| self.written(offset, field))
    }

    /// Copies the elements that the kernel wrote, and leaves the others of `into` alone.
    pub fn copy_written(&self, layout: &Layout, into: &mut [u8]) {
        into.par_chunks_exact_mut(layout.size).with_min_len(BLOCK).enumerate().for_each(
            |(index, element)| {
                for field in &layout.fields {
                    if let Some(bits) = self.written(index * layout.size, field) {
                        field.scalar.write_bits(bits, &mut element[field.offset..]);
                    }
                }
            },
        );
    }

    /// Of a sample of the elements, the share of which something is written.
    pub fn written_share(&self, layout: &Layout) -> f64 {
        let offsets = (0..self.bytes.len()).step_by(sampling_step(self, layout) * layout.size);
        let is_written = |offset: &usize| layout.fields.iter().any(|it| self.written(*offset, it).is_some());
        offsets.clone().filter(is_written).count() as f64 / offsets.len() as f64
    }

    /// Whether every written number passes `test`, and there is one.
    pub fn all_written(&self, layout: &Layout, test: impl Fn(f64) -> bool) -> bool {
        let number = |field| self.values(layout, field, 1).map(|bits| field.scalar.number_of(bits));
        let mut numbers = layout.fields.iter().flat_map(number).peekable();
        numbers.peek().is_some() && numbers.all(test)
    }
}

/// Where `expected` is zero and `output` was left alone, makes `expected` ask for just that: a file made
/// with `np.zeros` has zeros in the border that a stencil skips.
pub fn accept_untouched_zeros(layout: &Layout, expected: &mut [u8], output: Contents) {
    let elements = expected.par_chunks_exact_mut(layout.size).with_min_len(BLOCK).enumerate();
    elements.for_each(|(index, element)| {
        let start = index * layout.size;
        for field in layout.fields.iter().filter(|field| output.written(start, field).is_none()) {
            if field.scalar.read_bits(&element[field.offset..]) == 0 {
                let left = field.scalar.read_bits(&output.bytes[start + field.offset..]);
                field.scalar.write_bits(left, &mut element[field.offset..]);
            }
        }
    });
}

#[derive(Clone, Copy, Debug)]
struct Tolerance {
    relative: f64,
    absolute: f64,
    /// The job gives no `atol`, so a float may also be off by what the rounding of its terms explains.
    follows_terms: bool,
    /// The size of the output's smaller numbers.
    magnitude: f64,
}

impl Tolerance {
    #[inline]
    fn allows(self, expected: f64, difference: f64) -> bool {
        expected.is_finite() && difference.abs() <= self.absolute + self.relative * expected.abs()
    }
}

/// Compares outputs with one right answer.
pub struct Checker {
    layout: Layout,
    rule: Rule,
    /// One for each field.
    tolerances: Vec<Tolerance>,
}

impl Checker {
    /// A checker for which `expected` is right.
    pub fn new(layout: &Layout, rule: &Rule, expected: Contents) -> Self {
        let mut layout = layout.clone();
        if rule.with_padding {
            let covered = |offset: &usize| {
                layout.fields.iter().any(|it| (it.offset..it.offset + it.scalar.size).contains(offset))
            };
            let byte = |offset| Field { offset, scalar: Scalar::new(Class::Unsigned, 1) };
            let padding: Vec<Field> = (0..layout.size).filter(|offset| !covered(offset)).map(byte).collect();
            layout.fields.extend(padding);
        }
        let layout = &layout;
        let tolerance = |field: &Field| {
            let relative = rule.rtol.unwrap_or(default_rtol(field.scalar));
            if !field.scalar.is_float() || rule.atol.is_some() || relative == 0.0 {
                let absolute = rule.atol.unwrap_or(0.0);
                return Tolerance { relative, absolute, follows_terms: false, magnitude: 0.0 };
            }
            let magnitude = magnitude(layout, field, expected);
            let absolute =
                rounding::underflow(field.scalar).min(relative * largest_of_sample(layout, field, expected));
            Tolerance { relative, absolute, follows_terms: true, magnitude }
        };
        let tolerances = layout.fields.iter().map(tolerance).collect();
        Self { layout: layout.clone(), rule: *rule, tolerances }
    }

    /// The same rule, for another right answer.
    #[must_use]
    pub fn for_answer(&self, expected: Contents) -> Self {
        Self::new(&self.layout, &self.rule, expected)
    }

    /// How `found` differs from `expected`, if it does. An element that both leave alone is no difference.
    /// `sensitivity` costs launches, so it is called only where the verdict may depend on it.
    pub fn difference<'a>(
        &self,
        expected: Contents,
        found: Contents,
        sensitivity: impl Fn() -> &'a Sensitivity,
    ) -> Option<String> {
        match self.rule.method {
            Some(Method::Sum) => self.sum_difference(expected, found, sensitivity),
            Some(Method::Norm) => self.norm_difference(expected, found),
            Some(Method::Unordered) => self.unordered_difference(expected, found),
            _ => self.element_difference(expected, found, Some(sensitivity)),
        }
    }

    fn unordered_difference(&self, expected: Contents, found: Contents) -> Option<String> {
        let sorted = [expected, found].map(|it| sorted(&self.layout, it));
        let [wanted, got] = sorted.each_ref().map(|it| it.len() / self.layout.size);
        if wanted != got {
            return Some(format!("{got} elements are written, not {wanted}"));
        }
        let [expected, found] = sorted.each_ref().map(|bytes| Contents { bytes, blank: Blank::Nothing });
        // What is known of each element's terms goes by its place, which it has lost.
        let how = self.element_difference(expected, found, None::<fn() -> &'static Sensitivity>)?;
        Some(format!("once sorted, {how}"))
    }

    /// The offset and field of the first wrong number, and how many elements are wrong.
    fn wrong_elements(
        &self,
        expected: Contents,
        found: Contents,
        allowances: &[Option<Allowance>],
    ) -> Option<((usize, usize), usize)> {
        let block_bytes = BLOCK * self.layout.size;
        let wrong_in_block = |block: usize| {
            let range = block * block_bytes..((block + 1) * block_bytes).min(expected.bytes.len());
            let suspects =
                if expected.bytes[range.clone()] == found.bytes[range.clone()] { 0..0 } else { range };
            let wrong =
                |offset| self.wrong_field(offset, expected, found, allowances).map(|field| (offset, field));
            let mut wrong = suspects.step_by(self.layout.size).filter_map(wrong);
            wrong.next().map(|first| (first, 1 + wrong.count()))
        };
        let blocks = (0..expected.bytes.len().div_ceil(block_bytes)).into_par_iter();
        blocks.filter_map(wrong_in_block).reduce_with(|a, b| (a.0, a.1 + b.1))
    }

    fn element_difference<'a>(
        &self,
        expected: Contents,
        found: Contents,
        sensitivity: Option<impl Fn() -> &'a Sensitivity>,
    ) -> Option<String> {
        let ((mut offset, mut nth), mut count) = self.wrong_elements(expected, found, &[])?;
        let is_finite = |it: Contents| {
            let field = &self.layout.fields[nth];
            it.written(offset, field).is_some_and(|bits| field.scalar.number_of(bits).is_finite())
        };
        if let Some(sensitivity) = sensitivity
            && self.tolerances[nth].follows_terms
            && is_finite(expected)
            && is_finite(found)
        {
            let allowance = |(nth, tolerance): (usize, &Tolerance)| match tolerance.follows_terms {
                true => Some(Allowance::new(&self.layout, nth, *tolerance, sensitivity(), [expected, found])),
                false => None,
            };
            let allowances: Vec<_> = self.tolerances.iter().enumerate().map(allowance).collect();
            ((offset, nth), count) = self.wrong_elements(expected, found, &allowances)?;
        }
        let field = &self.layout.fields[nth];
        let show = |it: Contents| {
            it.written(offset, field).map_or("unwritten".into(), |bits| field.scalar.show(bits))
        };
        let part = if self.layout.fields.len() > 1 { format!(" field {nth}") } else { String::new() };
        Some(format!(
            "{count} of {} elements differ; element {}{part} is {}, not {}",
            expected.bytes.len() / self.layout.size,
            offset / self.layout.size,
            show(found),
            show(expected),
        ))
    }

    #[inline]
    fn wrong_field(
        &self,
        offset: usize,
        expected: Contents,
        found: Contents,
        allowances: &[Option<Allowance>],
    ) -> Option<usize> {
        self.layout.fields.iter().zip(&self.tolerances).enumerate().position(|(nth, (field, tolerance))| {
            let scalar = field.scalar;
            let bits = |it: Contents| scalar.read_bits(&it.bytes[offset + field.offset..]);
            let close = |a: u64, b: u64| {
                let (x, y) = (scalar.number_of(a), scalar.number_of(b));
                let difference =
                    if scalar.is_float() { y - x } else { (scalar.int_of(b) - scalar.int_of(a)) as f64 };
                let mut tolerance = *tolerance;
                if let Some(Some(allowance)) = allowances.get(nth) {
                    tolerance.absolute += allowance.at(offset / self.layout.size, x);
                }
                tolerance.allows(x, difference) || x.is_nan() && y.is_nan()
            };
            bits(expected) != bits(found)
                && match (expected.written(offset, field), found.written(offset, field)) {
                    (None, None) => false,
                    (Some(a), Some(b)) => !close(a, b),
                    // A narrow number often equals the pattern by chance, and so does one float among millions.
                    _ if scalar.size <= 2 => !close(bits(expected), bits(found)),
                    _ if scalar.is_float() && expected.bytes.len() >= LEAST_BYTES_FOR_CHANCE => {
                        let ratio = scalar.number_of(bits(found)) / scalar.number_of(bits(expected));
                        !((0.5..2.0).contains(&ratio) && close(bits(expected), bits(found)))
                    }
                    _ => true,
                }
        })
    }
}

/// In a smaller output, a float that equals the blank pattern was almost surely not written.
const LEAST_BYTES_FOR_CHANCE: usize = 1024;

/// About a thousand roundings, which a reordered sum or a fused multiply-add stays within.
pub(crate) fn default_rtol(scalar: Scalar) -> f64 {
    match scalar.size {
        _ if !scalar.is_float() => 0.0,
        2 => 1e-2,
        4 => 1e-4,
        _ => 1e-11,
    }
}

/// An odd step does not fall in line with the rows of a matrix.
fn sampling_step(contents: &Contents, layout: &Layout) -> usize {
    (contents.bytes.len() / layout.size / MAGNITUDE_SAMPLE) | 1
}

fn largest_of_sample(layout: &Layout, field: &Field, expected: Contents) -> f64 {
    let sample = expected.values(layout, field, sampling_step(&expected, layout));
    sample.map(|bits| field.scalar.number_of(bits).abs()).filter(|size| size.is_finite()).fold(0.0, f64::max)
}

/// The lower quartile of the sizes of the values that are not zero. A few huge values cannot raise it.
fn magnitude(layout: &Layout, field: &Field, expected: Contents) -> f64 {
    let sizes = |step| {
        let sizes = expected.values(layout, field, step).map(|bits| field.scalar.number_of(bits).abs());
        sizes.filter(|size| size.is_finite() && *size > 0.0).take(2 * MAGNITUDE_SAMPLE).collect::<Vec<_>>()
    };
    let mut sample = sizes(sampling_step(&expected, layout));
    if sample.len() < MAGNITUDE_SAMPLE / 256 {
        sample = sizes(1);
    }
    sample.sort_by(f64::total_cmp);
    sample.get(sample.len() / 4).copied().unwrap_or(0.0)
}
