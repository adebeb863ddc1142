//! The valid points of a space, ready to be counted, listed and sampled.

use clpace_results::SpaceCount;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashSet;

use super::diagram::{Diagram, Stop};
use super::order::{self, Level, Walk};
use super::{Dimension, Point, Space};
use crate::expr::Value;
use clpace_base::error::{InputError, Result, excerpt};

/// Steps are evaluations of a constraint, at some 30 ns each. This keeps the first trial a blink away.
const DIAGRAM_STEPS: u64 = 4_000_000;
/// For a count that was asked for: a few seconds.
const COUNT_STEPS: u64 = 100_000_000;
/// For one attempt at finding a valid point where random draws find none.
const WALK_STEPS: u64 = 20_000;
const WALKS: usize = 2_000;
/// Random draws that are tried before walking, and that estimate a size.
const DRAWS_FOR_A_POINT: usize = 200;
const DRAWS_FOR_AN_ESTIMATE: usize = 200_000;

/// How hard to try for an exact size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Settles soon for an estimate.
    Quick,
    /// Works longer before it does.
    Thorough,
}

/// How many points meet the constraints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    /// Every point was counted.
    Exact(u128),
    /// From random draws.
    Estimated(f64),
}

#[derive(Debug)]
enum Form {
    Diagram(Diagram),
    /// The constraints tie too much together for a diagram. Holds one valid point.
    Implicit(Point),
    /// The points are given, as in a recording, and no rule describes them.
    Listed(Vec<Point>, FxHashSet<Point>),
}

/// Never empty.
#[derive(Debug)]
pub struct Domain {
    space: Space,
    levels: Vec<Level>,
    form: Form,
    size: Size,
}

impl Domain {
    /// Counts the space's points. It fails where a constraint cannot be evaluated.
    pub fn new(space: Space, effort: Effort) -> Result<Self> {
        let constants = (0..space.constraints.len()).filter(|&it| space.constraints[it].slots().is_empty());
        if !space.admits(constants, &[])? {
            return Err(nothing_left(&space));
        }
        let levels = order::pruning_order(&space);
        match Diagram::build(&space, &levels, DIAGRAM_STEPS) {
            Ok(diagram) if diagram.points() == 0 => Err(nothing_left(&space)),
            Ok(diagram) => {
                Ok(Self { size: Size::Exact(diagram.points()), form: Form::Diagram(diagram), space, levels })
            }
            Err(Stop::Invalid(error)) => Err(error),
            Err(Stop::OutOfSteps) => Self::implicit(space, levels, effort),
        }
    }

    /// Those of `points` that meet the constraints of `space`.
    pub fn listed(space: Space, points: impl IntoIterator<Item = Point>) -> Result<Self> {
        let mut list = Vec::new();
        let mut set = FxHashSet::default();
        for point in points {
            if space.admits(0..space.constraints.len(), &space.values(&point))? && set.insert(point.clone()) {
                list.push(point);
            }
        }
        if list.is_empty() {
            return Err(nothing_left(&space));
        }
        Ok(Self {
            size: Size::Exact(list.len() as u128),
            form: Form::Listed(list, set),
            space,
            levels: vec![],
        })
    }

    fn implicit(space: Space, levels: Vec<Level>, effort: Effort) -> Result<Self> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut valid = 0;
        for _ in 0..DRAWS_FOR_AN_ESTIMATE {
            let values = space.values(&draw(&space, &mut rng));
            valid += usize::from(space.admits(0..space.constraints.len(), &values)?);
        }
        let product: f64 = space.dimensions.iter().map(|it| it.values.len() as f64).product();
        let mut size = Size::Estimated(product * valid.max(1) as f64 / DRAWS_FOR_AN_ESTIMATE as f64);
        let example = search(&space, &levels, &mut rng);
        if effort == Effort::Thorough {
            match Diagram::count(&space, &levels, COUNT_STEPS) {
                Ok(points) => size = Size::Exact(points),
                Err(Stop::Invalid(error)) => return Err(error),
                Err(Stop::OutOfSteps) => {}
            }
        }
        let example =
            example.or_else(|| Walk::new(&space, vec![0; levels.len()], COUNT_STEPS).first(&levels));
        let example = example.ok_or_else(|| nothing_left(&space))?;
        Ok(Self { space, levels, form: Form::Implicit(example), size })
    }

    /// In the order of a point's indices.
    pub fn dimensions(&self) -> &[Dimension] {
        &self.space.dimensions
    }

    /// How many points it has.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The size, unless that is an estimate.
    pub fn exact_size(&self) -> Option<u128> {
        if let Size::Exact(points) = self.size { Some(points) } else { None }
    }

    /// Each dimension's value at `point`.
    pub fn values(&self, point: &[u32]) -> Vec<Value> {
        self.space.values(point)
    }

    /// The valid point that has these values.
    pub fn locate(&self, values: &[Value]) -> Option<Point> {
        let index = |(dimension, value): (&Dimension, &Value)| {
            Some(dimension.values.iter().position(|known| known == value)? as u32)
        };
        let point: Point = self.dimensions().iter().zip(values).map(index).collect::<Option<_>>()?;
        if point.len() == self.dimensions().len() && self.contains(&point) { Some(point) } else { None }
    }

    /// Whether `point` meets the constraints.
    pub fn contains(&self, point: &[u32]) -> bool {
        match &self.form {
            Form::Listed(_, set) => set.contains(point),
            _ => self.space.admits(0..self.space.constraints.len(), &self.values(point)) == Ok(true),
        }
    }

    /// A valid point. Uniform, except where valid points are too rare to be hit by chance.
    pub fn sample(&self, rng: &mut impl Rng) -> Option<Point> {
        match &self.form {
            Form::Diagram(diagram) => Some(diagram.nth(&self.levels, rng.random_range(0..diagram.points()))),
            Form::Listed(list, _) => Some(list[rng.random_range(0..list.len())].clone()),
            Form::Implicit(_) => (0..DRAWS_FOR_A_POINT)
                .map(|_| draw(&self.space, rng))
                .find(|point| self.contains(point))
                .or_else(|| search(&self.space, &self.levels, rng)),
        }
    }

    /// The first `most` valid points, in an order that is the same on every run.
    pub fn list(&self, most: usize) -> Vec<Point> {
        match &self.form {
            Form::Diagram(diagram) => {
                (0..diagram.points().min(most as u128)).map(|rank| diagram.nth(&self.levels, rank)).collect()
            }
            Form::Listed(list, _) => list.iter().take(most).cloned().collect(),
            // From a point known to be valid, so that the first results come at once.
            Form::Implicit(example) => {
                Walk::new(&self.space, example.clone(), u64::MAX).list(&self.levels, most)
            }
        }
    }

    /// The valid point that keeps the earliest dimensions at their earliest values.
    pub fn first_choice(&self) -> Point {
        let defaults = vec![0; self.dimensions().len()];
        let declared = order::levels(&self.space, 0..defaults.len());
        let walked = match self.form {
            Form::Listed(..) => None,
            _ => Walk::new(&self.space, defaults.clone(), DIAGRAM_STEPS).first(&declared),
        };
        walked.or_else(|| self.list(1).pop()).unwrap_or(defaults)
    }
}

fn draw(space: &Space, rng: &mut impl Rng) -> Point {
    space.dimensions.iter().map(|it| rng.random_range(0..it.values.len() as u32)).collect()
}

/// Short walks from random starts. Each start leans on a common index, since a constraint that ties many
/// dimensions together mostly wants them all small or all large.
fn search(space: &Space, levels: &[Level], rng: &mut impl Rng) -> Option<Point> {
    (0..WALKS).find_map(|_| {
        let (lean, spread): (f64, f64) = (rng.random(), rng.random());
        let index = |it: &Dimension| {
            let share = (lean + spread * (rng.random::<f64>() - 0.5)).clamp(0.0, 1.0);
            (share * (it.values.len() - 1) as f64).round() as u32
        };
        Walk::new(space, space.dimensions.iter().map(index).collect(), WALK_STEPS).first(levels)
    })
}

/// Blames the first constraint that, with those before it, leaves no point.
fn nothing_left(space: &Space) -> InputError {
    let leaves_nothing = |&count: &usize| {
        let part = Space { constraints: space.constraints[..count].to_vec(), ..space.clone() };
        let constant_false =
            part.constraints.iter().any(|it| it.slots().is_empty() && it.is_true(&[]) == Ok(false));
        constant_false || matches!(Diagram::count(&part, &order::pruning_order(&part), DIAGRAM_STEPS), Ok(0))
    };
    let counts: Vec<usize> = (1..=space.constraints.len()).collect();
    let first = counts.partition_point(|count| !leaves_nothing(count));
    match space.constraints.get(first).or(space.constraints.last()) {
        Some(culprit) => culprit
            .place()
            .error(format!("no configuration is left after the constraint `{}`", excerpt(culprit.text())))
            .fix("use sizes and parameters that meet it, or loosen it if the kernel is right without it"),
        None => space.place.error("there are no configurations"),
    }
}

impl From<Size> for SpaceCount {
    fn from(size: Size) -> Self {
        let about = |size: f64| {
            serde_json::Number::from_f64(size.round().min(f64::MAX)).expect("`min` leaves a count finite")
        };
        let (configurations, exact) = match size {
            Size::Exact(size) => {
                u64::try_from(size).map_or((about(size as f64), false), |it| (it.into(), true))
            }
            Size::Estimated(size) if size < u64::MAX as f64 => ((size.round() as u64).into(), false),
            Size::Estimated(size) => (about(size), false),
        };
        Self { configurations, exact, without_local_sizes: false }
    }
}
