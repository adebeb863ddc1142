//! Guessing a kernel's launch, scalars and data, for `init`.
//!
//! The parameters' names give a first [`Guess`]. Samples of the launch show what is wrong with it, and one choice
//! after another is changed for as long as that helps. The lengths follow from what the samples reach.

mod flaws;
mod lengths;
mod names;
mod search;
mod shapes;

use clpace_source::kernel::{KernelInfo, ParameterKind};
use clpace_source::sample::{self, Given, Outcome, Trial};
use clpace_source::syntax::{Number, Unit};
use clpace_source::types::Layout;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use lengths::lengths;
pub use search::best;
pub use shapes::Shape;

/// Expressions for each sampled work-item. That allows a loop of a thousand short passes.
const FUEL: u64 = 60_000;
/// The entries in each row, where a buffer holds the offsets of rows.
pub const ROW_LENGTH: u64 = 8;

/// What is known of the kernel.
pub struct Kernel<'a> {
    /// Its signature.
    pub info: &'a KernelInfo,
    /// The layout of each parameter that has one.
    pub layouts: Vec<Option<Layout>>,
    /// `None` where the front end cannot read the source.
    pub unit: Option<&'a Unit>,
}

/// A number in the job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    Fixed(f64),
    /// The nth of the job's sizes.
    Size(usize),
    /// The product of the first and the last of two sizes, or the square of the only one.
    Area,
}

/// What a parameter is given.
#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    /// One for each of a scalar's, a vector's or a struct's numbers.
    Numbers(Vec<Amount>),
    /// Floats from 0 to 1, or any narrow integers.
    Random,
    /// Random integers below this.
    Below(Amount),
    /// Each element's own index, times this.
    Ramp(u64),
    /// An image, a sampler or local memory.
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Guess {
    pub shape: Shape,
    /// One for each parameter.
    pub choices: Vec<Choice>,
}

impl Amount {
    fn value(self, sizes: &[u64]) -> f64 {
        match self {
            Self::Fixed(number) => number,
            Self::Size(nth) => sizes[nth] as f64,
            Self::Area => (sizes[0] * sizes[1 % sizes.len()]) as f64,
        }
    }

    /// As a job file has it.
    pub fn to_toml(self, names: &[&str]) -> String {
        match self {
            Self::Fixed(number) => number.to_string(),
            Self::Size(nth) => format!("\"{}\"", names[nth]),
            Self::Area => format!("\"{} * {}\"", names[0], names[1 % names.len()]),
        }
    }
}

impl Kernel<'_> {
    /// What some work-items do under a guess. Without a tree, they do nothing.
    pub fn sample(&self, guess: &Guess) -> Outcome {
        let function = self.unit.and_then(|unit| unit.function(&self.info.name));
        let function = function.filter(|it| it.parameters.len() == guess.choices.len());
        let Some((unit, function)) = self.unit.zip(function) else {
            return Outcome {
                parameters: vec![Default::default(); guess.choices.len()],
                ..Outcome::default()
            };
        };
        let arguments = (0..guess.choices.len()).map(|nth| self.given(guess, nth)).collect();
        let (global, local) = (guess.shape.global(), guess.shape.local.clone());
        sample::run(unit, function, &Trial { global, local, arguments, fuel: FUEL })
    }

    fn given(&self, guess: &Guess, nth: usize) -> Given<'static> {
        let sizes = &guess.shape.sizes;
        let random = |high: Option<f64>| {
            Given::Buffer(Box::new(move |offset, number| Some(random_number(nth, offset, number, high))))
        };
        match (&guess.choices[nth], self.info.parameters[nth].kind) {
            (Choice::Numbers(_), _) if self.layouts[nth].as_ref().is_some_and(|it| it.members.is_some()) => {
                Given::Other
            }
            (Choice::Numbers(amounts), _) => {
                Given::Numbers(amounts.iter().map(|it| it.value(sizes)).collect())
            }
            (Choice::Random, _) => random(None),
            (Choice::Below(high), _) => random(Some(high.value(sizes))),
            (&Choice::Ramp(step), _) => {
                let size = self.element_bytes(nth) as i64;
                Given::Buffer(Box::new(move |offset, _| Some((offset / size) as f64 * step as f64)))
            }
            (_, ParameterKind::Image { dimensions, .. }) => Given::Image(
                (0..dimensions).map(|axis| guess.shape.image_side(axis).value(sizes) as u64).collect(),
            ),
            _ => Given::Other,
        }
    }

    fn element_bytes(&self, nth: usize) -> u64 {
        self.layouts[nth].as_ref().map_or(4, |layout| layout.size.max(1) as u64)
    }
}

/// The ends of the range come often, since a whole launch would meet them.
fn random_number(buffer: usize, offset: i64, number: Number, high: Option<f64>) -> f64 {
    let hash = xxh3_64_with_seed(&offset.to_le_bytes(), buffer as u64);
    let share = match hash % 8 {
        0 => 1e-7,
        1 | 2 => 1.0 - 1e-7,
        _ => (hash >> 40) as f64 / f64::from(1 << 24),
    };
    match (number.limits(), high) {
        (None, _) => share,
        (_, Some(high)) => (share * high).floor(),
        (Some((least, most)), None) => (least as f64 + share * (most - least + 1) as f64).floor(),
    }
}
