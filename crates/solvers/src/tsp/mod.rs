//! Cities, the lengths between them, and tours.

mod candidates;
mod coordinates;
mod metric;
#[cfg(test)]
mod tests;
mod tsplib;

use std::path::Path;

use rayon::prelude::*;

use crate::sheet::Sheet;
use clpace_base::error::{Place, Result};
use clpace_base::files;
use clpace_base::limits;
use clpace_results::TspResult;
use metric::Metric;
pub use tsplib::tour_text;

/// A device's lengths stay below this, so that floats hold them and a move's gain fits 32 bits.
const LONGEST: f64 = (1 << 23) as f64;

/// The cities of a tour, and how the lengths between them are measured.
#[derive(Clone, Debug)]
pub struct Cities {
    /// What the file calls the problem, or else the file's own name.
    pub name: String,
    /// What the file calls each city.
    numbers: Vec<i64>,
    metric: Metric,
    /// Empty where the lengths are explicit.
    points: Vec<[f64; 3]>,
    /// Where to draw each city, if that is known.
    display: Vec<[f64; 2]>,
}

/// What a device computes its lengths from.
pub enum Geometry {
    /// The length between each two cities, row by row.
    Matrix(Vec<i32>),
    /// The Euclidean distance, rounded up or to the nearest.
    Plane {
        /// Each city's coordinates.
        points: Vec<[f32; 2]>,
        /// A length is rounded up, and not to the nearest.
        rounds_up: bool,
    },
}

/// The greatest of two pairs' values, and the greatest below that. Each pair has its greater value first.
fn two_greatest(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    let greatest = a[0].max(b[0]);
    [greatest, a.into_iter().chain(b).filter(|&it| it < greatest).fold(0.0, f64::max)]
}

/// Refuses a table far past the limit before it is parsed, which takes many times its size in memory.
fn check_row_count(text: &str, place: &Place) -> Result<()> {
    let is_row = |line: &&str| !line.starts_with("# ") && line.contains(|c: char| c.is_ascii_digit());
    if text.split(['\n', '\r']).filter(is_row).nth(2 * limits::CITIES).is_some() {
        return Err(place.error(format!("the table has more cities than the limit of {}", limits::CITIES)));
    }
    Ok(())
}

impl Cities {
    /// A TSPLIB file, or a table of coordinates.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = files::read_text(path, limits::DATA_FILE_BYTES)?;
        let place = Place::new(path.display());
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let is_tsplib =
            path.extension().is_some_and(|it| it.eq_ignore_ascii_case("tsp")) || text.contains("_SECTION");
        let cities = match is_tsplib {
            true => tsplib::read(&text, &place)?,
            false => {
                check_row_count(&text, &place)?;
                coordinates::read(&Sheet::parse(&text, place.clone())?, &place)?
            }
        };
        Ok(Self { name, ..cities })
    }

    /// With Euclidean lengths that are not rounded. The cities are numbered from 1.
    pub fn in_plane(points: Vec<[f64; 2]>) -> Result<Self> {
        let numbers = (1..=points.len() as i64).collect();
        Self::new(
            numbers,
            Metric::Exact,
            points.iter().map(|&[x, y]| [x, y, 0.0]).collect(),
            &Place::default(),
        )
    }

    fn new(numbers: Vec<i64>, metric: Metric, points: Vec<[f64; 3]>, place: &Place) -> Result<Self> {
        metric.check_count(numbers.len(), place)?;
        if let Some(far) = points.iter().flatten().find(|it| it.is_nan() || it.abs() > limits::COORDINATE) {
            return Err(
                place.error(format!("the coordinate {far:e} is not within ±{:e}", limits::COORDINATE))
            );
        }
        let display = points.iter().map(|point| metric.on_paper(point)).collect();
        Ok(Self { name: "cities".into(), numbers, metric, points, display })
    }

    /// How many cities there are.
    #[allow(clippy::len_without_is_empty, reason = "there is always a city")]
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    fn distance(&self, a: usize, b: usize) -> f64 {
        if a == b { 0.0 } else { self.metric.between(&self.points, a, b) }
    }

    /// `order` has the cities' places in the file, from 0. With any other number, the length is NaN.
    pub fn length(&self, order: &[u32]) -> f64 {
        if order.iter().any(|&it| it as usize >= self.len()) {
            return f64::NAN;
        }
        let next = order.iter().cycle().skip(1);
        order.iter().zip(next).map(|(&a, &b)| self.distance(a as usize, b as usize)).sum()
    }

    /// Whether `order` visits every city once.
    pub fn is_tour(&self, order: &[u32]) -> bool {
        let mut sorted = order.to_vec();
        sorted.sort_unstable();
        sorted.into_iter().eq(0..self.len() as u32)
    }

    /// It starts at the first city, and goes the way of that city's earlier neighbour.
    pub fn describe(&self, order: &[u32]) -> TspResult {
        let mut order = order.to_vec();
        let first = order.iter().position(|&city| city == 0).unwrap_or(0);
        order.rotate_left(first);
        if order.get(1) > order.last() {
            order[1..].reverse();
        }
        TspResult {
            name: self.name.clone(),
            metric: self.metric.name().into(),
            length: self.length(&order),
            tour: order.iter().map(|&city| self.numbers[city as usize]).collect(),
            coordinates: order.iter().filter_map(|&city| self.display.get(city as usize).copied()).collect(),
            search: None,
            files: Vec::new(),
        }
    }

    /// Whether most edges of the tour join different places, and yet have a length of 0.
    pub fn is_mostly_rounded_to_zero(&self, order: &[u32]) -> bool {
        let edges = order.iter().zip(order.iter().cycle().skip(1)).map(|(&a, &b)| (a as usize, b as usize));
        let vanished =
            edges.filter(|&(a, b)| self.points.get(a) != self.points.get(b) && self.distance(a, b) == 0.0);
        2 * vanished.count() > order.len()
    }

    /// The tour in a TSPLIB `.tour` file.
    pub fn measure(&self, path: &Path) -> Result<TspResult> {
        let text = files::read_text(path, limits::DATA_FILE_BYTES)?;
        Ok(self.describe(&tsplib::read_tour(&text, &self.numbers, &Place::new(path.display()))?))
    }

    /// Lengths that are whole and small enough are kept, and any others are scaled to fill the range.
    pub fn geometry(&self) -> Geometry {
        let scale =
            |longest: f64| if self.metric.is_whole() && longest <= LONGEST { 1.0 } else { LONGEST / longest };
        let Some((unit, rounds_up)) = self.metric.in_plane() else {
            let row = |a: usize| (0..self.len()).map(move |b| self.distance(a, b));
            let rows = || (0..self.len()).into_par_iter().flat_map_iter(row);
            let [longest, other] = rows().map(|it| [it.abs(), 0.0]).reduce(|| [0.0; 2], two_greatest);
            // One huge weight marks forbidden edges. It orders the tours alike as long as it outweighs any
            // difference in their other edges, and no more of the range need go to it.
            let most = if other >= 1.0 { longest.min(other * (2 * self.len() + 1) as f64) } else { longest };
            let scale = scale(most.max(f64::MIN_POSITIVE.sqrt()));
            return Geometry::Matrix(
                rows().map(|length| (length.clamp(-most, most) * scale).round() as i32).collect(),
            );
        };
        let [(left, width), (bottom, height)] = [0, 1].map(|axis| {
            let [low, high] =
                [f64::min, f64::max].map(|pick| self.points.iter().map(|it| it[axis]).reduce(pick));
            (low.unwrap_or(0.0), high.unwrap_or(0.0) - low.unwrap_or(0.0))
        });
        let scale = unit * scale(unit * width.hypot(height).max(f64::MIN_POSITIVE.sqrt()));
        let moved = |point: &[f64; 3]| [point[0] - left, point[1] - bottom].map(|it| (it * scale) as f32);
        Geometry::Plane { points: self.points.iter().map(moved).collect(), rounds_up }
    }
}
