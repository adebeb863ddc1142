//! A function to minimise: its source, bounds, constraints and data.

mod arrays;
mod built_in;
mod polish;
mod signature;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

pub use arrays::{Array, Data, Encoded};
pub use built_in::BuiltIn;
use clpace_base::error::{Place, Result, excerpt, suggest};
use clpace_base::limits;
use clpace_job::header_paths;
pub use clpace_results::Method;
use clpace_source::text::{Source, SourceFile};
use clpace_source::types::{Class, Scalar};
pub use polish::polish;

/// The function whose least value is sought.
#[derive(Clone, Debug)]
pub enum Objective {
    /// OpenCL C that defines `objective`.
    Source(SourceFile),
    /// A standard test function.
    BuiltIn(BuiltIn),
}

impl Objective {
    /// From OpenCL C that is in no file.
    pub fn from_source(text: &str) -> Self {
        Self::Source(SourceFile { path: "<source>".into(), text: text.into() })
    }

    /// A file, or else the built-in of this name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, name) = (path.as_ref(), path.as_ref().to_string_lossy());
        if path.is_file() || name.contains(['.', '/']) {
            return SourceFile::read(path.into()).map(Self::Source);
        }
        let unknown =
            || Place::new(&name).error("no such file or built-in").fix(suggest(&name, BuiltIn::names()));
        BuiltIn::named(&name).map(Self::BuiltIn).ok_or_else(unknown)
    }
}

/// What to minimize, and where.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The function.
    pub objective: Objective,
    /// The least and the greatest value in each dimension.
    pub bounds: Vec<(f64, f64)>,
    /// OpenCL C of the form `A <= B` or `A >= B`, over the point, the arrays and the source's functions.
    pub constraints: Vec<String>,
    /// The objective's further parameters take these, by name.
    pub data: Vec<Data>,
    /// A first guess, with one number for each dimension or one for all.
    pub start: Option<Vec<f64>>,
    /// Makes `REAL` a `double`. An objective that names its own type needs no such setting.
    pub fp64: bool,
    /// For the driver's compiler.
    pub build_options: String,
}

impl Problem {
    /// With no constraints, data or start.
    pub fn new(objective: Objective, bounds: Vec<(f64, f64)>) -> Self {
        Self {
            objective,
            bounds,
            constraints: Vec::new(),
            data: Vec::new(),
            start: None,
            fp64: false,
            build_options: String::new(),
        }
    }

    /// The objective's file, its headers and the data files.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = self.data.iter().filter_map(Data::path).map(Into::into).collect();
        if let Objective::Source(file) = &self.objective {
            paths.push(file.path.clone());
            paths.extend(header_paths(vec![file.clone()], &self.build_options, "", Path::new(".")));
        }
        paths
    }

    /// Everything that needs no device.
    pub fn check(&self) -> Result<Checked> {
        let dim = self.bounds.len();
        check_dimensions(dim)?;
        let (file, own_data) = match &self.objective {
            Objective::Source(file) => (file.clone(), Vec::new()),
            Objective::BuiltIn(built_in) => built_in.source(&self.bounds, self.fp64)?,
        };
        let place = Place::new(file.path.display());
        let source = Source::new(vec![file], &self.build_options, Path::new("."))?;
        let signature = signature::read(&source, dim, self.fp64, &place)?;
        let real = signature.real;
        let bounds =
            self.bounds.iter().map(|&given| representable(given, real)).collect::<Result<Vec<_>>>()?;
        let data: Vec<&Data> = self.data.iter().chain(&own_data).collect();
        Ok(Checked {
            start: self.start.as_ref().map(|start| self.starting_point(start, &bounds)).transpose()?,
            constraints: self
                .constraints
                .iter()
                .map(|text| inequality(text, dim, &signature.point_names))
                .collect::<Result<_>>()?,
            arrays: arrays::encode(&data, &signature.arrays, &place)?,
            given_bounds: self.bounds.clone(),
            point_names: signature.point_names,
            bounds,
            real,
            source,
            place,
        })
    }

    fn starting_point(&self, start: &[f64], bounds: &[(f64, f64)]) -> Result<Vec<f64>> {
        let place = Place::new("--start");
        let dim = bounds.len();
        if ![1, dim].contains(&start.len()) {
            return Err(place.error(format!("{} numbers for {dim} dimensions", start.len())));
        }
        let inside = |d: usize| {
            let (x, (low, high)) = (start[d % start.len()], self.bounds[d]);
            if !(low..=high).contains(&x) {
                return Err(place.error(format!("{x} lies outside its bounds, {low} to {high}")));
            }
            Ok(x.clamp(bounds[d].0, bounds[d].1))
        };
        (0..dim).map(inside).collect()
    }
}

fn check_dimensions(dim: usize) -> Result<()> {
    match dim {
        1..=limits::DIMENSIONS => Ok(()),
        _ => {
            Err(Place::new("--dim").error(format!("{dim} dimensions; expected 1 to {}", limits::DIMENSIONS)))
        }
    }
}

/// One pair for each dimension, from as many pairs or from one for all.
pub fn spread_bounds(bounds: &[(f64, f64)], dim: Option<usize>) -> Result<Vec<(f64, f64)>> {
    let dim = dim.unwrap_or(bounds.len());
    check_dimensions(dim)?;
    match bounds {
        [one] => Ok(vec![*one; dim]),
        each if each.len() == dim => Ok(each.to_vec()),
        _ => Err(Place::new("--bounds").error(format!("{} pairs for {dim} dimensions", bounds.len()))),
    }
}

/// Rounded inwards, so that a point at a bound is still within the user's.
fn representable((low, high): (f64, f64), real: Scalar) -> Result<(f64, f64)> {
    let error = |why: &str| Err(Place::new("--bounds").error(format!("{low:?}:{high:?} {why}")));
    // The methods add a few differences of coordinates.
    let largest = if real.size == 8 { f64::MAX } else { f32::MAX.into() } / 16.0;
    if [low, high].iter().any(|end| end.is_nan() || end.abs() > largest) {
        return error(&format!("must be finite, and within ±{largest:.0e}"));
    }
    if low > high {
        return error("has its lower bound above its upper one");
    }
    let least = low as f32;
    let most = high as f32;
    let least = if f64::from(least) < low { least.next_up() } else { least };
    let most = if f64::from(most) > high { most.next_down() } else { most };
    Ok(match real.size {
        8 => (low, high),
        _ if least > most => ((low as f32).into(), (low as f32).into()),
        _ => (least.into(), most.into()),
    })
}

/// The side that has to be the smaller, and the other.
fn inequality(text: &str, dim: usize, point_names: &[String]) -> Result<(String, String)> {
    let place = Place::new(format!("--constraint {}", excerpt(text)));
    let line = text.replace(['\n', '\r'], " ");
    let mut depth = 0;
    let outside_brackets = |(_, c): &(usize, char)| {
        depth += i32::from("([".contains(*c)) - i32::from(")]".contains(*c));
        depth == 0 && "<>?&|".contains(*c)
    };
    let sides = match line.char_indices().filter(outside_brackets).collect::<Vec<_>>()[..] {
        [(at, sign @ ('<' | '>'))] => {
            let (left, right) = (line[..at].trim(), line[at + 1..].trim_start_matches('=').trim());
            Some(if sign == '<' { (left, right) } else { (right, left) })
        }
        _ => None,
    };
    for name in point_names {
        let indices = clpace_source::text::captures(&format!(r"\b{name}\s*\[\s*(\d+)\s*\]"), &line);
        if let Some(index) = indices.iter().find(|it| it.parse().is_ok_and(|index: usize| index >= dim)) {
            return Err(place.error(format!("there is no {name}[{index}]: the last is {name}[{}]", dim - 1)));
        }
    }
    let sides = sides.filter(|(small, large)| !small.is_empty() && !large.is_empty());
    sides.map(|(small, large)| (small.into(), large.into())).ok_or_else(|| {
        place
            .error("expected one inequality, as in `x[0] + x[1] <= 1`")
            .fix("give each its own `--constraint`")
    })
}

/// A problem that is ready to build.
pub struct Checked {
    /// Where errors about the objective point.
    pub place: Place,
    /// The objective's OpenCL C.
    pub source: Source,
    /// The type of a point's numbers.
    pub real: Scalar,
    /// As `real` holds them.
    pub bounds: Vec<(f64, f64)>,
    given_bounds: Vec<(f64, f64)>,
    /// The two sides of each constraint.
    pub constraints: Vec<(String, String)>,
    /// What the constraints may call the point.
    pub point_names: Vec<String>,
    /// In the order of the objective's parameters.
    pub arrays: Vec<Encoded>,
    /// The first guess, with a number for each dimension.
    pub start: Option<Vec<f64>>,
}

impl Checked {
    /// As C has it.
    pub fn literal(&self, number: f64) -> String {
        if self.real.size == 8 { format!("{number:e}") } else { format!("{:e}f", number as f32) }
    }

    /// Numbers as the device holds them.
    pub fn encode(&self, numbers: &[f64]) -> Vec<u8> {
        arrays::bytes_of(numbers, self.real)
    }

    /// The numbers in bytes from the device.
    pub fn decode(&self, bytes: &[u8]) -> Vec<f64> {
        bytes.chunks_exact(self.real.size).map(|it| self.real.number_of(self.real.read_bits(it))).collect()
    }

    /// The scores in bytes from the device.
    pub fn scores(&self, bytes: &[u8]) -> Vec<Score> {
        self.decode(bytes)
            .as_chunks()
            .0
            .iter()
            .map(|&[violation, value]| Score { violation, value })
            .collect()
    }

    /// Only bounds with no float between them change a point here, and it still rounds to the same one.
    pub fn reported(&self, point: &[f64]) -> Vec<f64> {
        point.iter().zip(&self.given_bounds).map(|(x, &(low, high))| x.clamp(low, high)).collect()
    }

    /// The most points that the polish asks for at once.
    pub fn most_probes(&self) -> usize {
        (2 * self.bounds.len()).max(polish::STEP_LENGTHS)
    }
}

/// Both are infinite where the objective or a constraint gave NaN or an infinity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The sum of the amounts by which constraints are broken.
    pub violation: f64,
    /// The objective's value.
    pub value: f64,
}

impl Score {
    /// The better one is the lesser.
    pub fn rank(&self, other: &Self) -> Ordering {
        (self.violation, self.value).partial_cmp(&(other.violation, other.value)).unwrap_or(Ordering::Equal)
    }
}

/// A point that has been evaluated.
#[derive(Clone, Debug)]
pub struct Scored {
    /// A number for each dimension.
    pub point: Vec<f64>,
    /// How good it is.
    pub score: Score,
}

const fn float(fp64: bool) -> Scalar {
    Scalar::new(Class::Float, if fp64 { 8 } else { 4 })
}
