//! The flags of `minimize` and `tsp`, and the files that they write.

use std::path::{Path, PathBuf};

use clap::Args;
use clpace::{
    Cities, Error, Method, MinimizeOptions, Objective, Options, Problem, Result, SolveOptions, TspOptions,
};
use clpace_base::error::Place;
use clpace_base::files::{Identity, write_atomically};
use clpace_results::Outcome;
use clpace_solvers::minimize::{Data, spread_bounds};
use clpace_solvers::tsp::tour_text;

#[derive(Args)]
#[command(next_help_heading = "The run")]
pub struct RunFlags {
    /// Stop at this value or below
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, value_parser = finite)]
    target: Option<f64>,
    /// Stop after this many generations or iterations without a better answer
    #[arg(long, value_name = "N", value_parser = count)]
    stagnation: Option<u64>,
    /// Tune the launch shape first [default: with a `--time` of 30 or more, once]
    #[arg(long)]
    tune: bool,
    /// Fix the launch shape
    #[arg(long = "set", value_name = "LANES=N|GROUP=N")]
    shape: Vec<String>,
    /// Save the convergence chart, or the drawing of the tour, as .svg or .png
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
}

impl RunFlags {
    fn options(&self, work: Option<u64>) -> Result<SolveOptions> {
        self.chart.as_deref().map(clpace_report::check_chart_path).transpose()?;
        let (target, stagnation, shape) = (self.target, self.stagnation, self.shape.clone());
        Ok(SolveOptions { work, target, stagnation, tune: if self.tune { Some(true) } else { None }, shape })
    }
}

fn finite(text: &str) -> std::result::Result<f64, &'static str> {
    text.trim().parse().ok().filter(|it: &f64| it.is_finite()).ok_or("expected a finite number")
}

/// Also takes `1e9`.
fn count(text: &str) -> std::result::Result<u64, &'static str> {
    let whole = finite(text).ok().filter(|it| *it >= 1.0 && it.fract() == 0.0);
    whole.map(|it| it as u64).ok_or("expected a whole number above 0")
}

fn interval(text: &str) -> std::result::Result<(f64, f64), &'static str> {
    let (low, high) = text.split_once(':').ok_or("expected LO:HI, as in -5:5")?;
    Ok((finite(low)?, finite(high)?))
}

#[derive(Args)]
pub struct Minimize {
    /// OpenCL C with `float objective(const float *x)`, or rastrigin, rosenbrock, ackley, griewank or schwefel
    pub objective: PathBuf,
    /// The dimensions, which the source has as DIM [default: the pairs in `--bounds`, if several]
    #[arg(long, value_name = "N")]
    dim: Option<usize>,
    /// One pair for all dimensions, or one for each, as in 0:1,-5:5
    #[arg(long, value_name = "LO:HI", allow_hyphen_values = true, value_delimiter = ',', value_parser = interval)]
    bounds: Vec<(f64, f64)>,
    /// An inequality in OpenCL C, as in 'x[0] + x[1] <= 1'
    #[arg(long = "constraint", value_name = "A<=B", allow_hyphen_values = true)]
    constraints: Vec<String>,
    /// A .npy or CSV file for the objective's parameter NAME. Without NAME, a CSV file's columns go by theirs
    #[arg(long, value_name = "[NAME=]FILE")]
    data: Vec<String>,
    /// A point to start from
    #[arg(long, value_name = "X0,X1", allow_hyphen_values = true, value_delimiter = ',', value_parser = finite)]
    start: Option<Vec<f64>>,
    /// Make REAL a double. An objective that takes `double` needs no flag
    #[arg(long)]
    fp64: bool,
    /// Build options
    #[arg(long, allow_hyphen_values = true, default_value = "", hide_default_value = true)]
    options: String,
    /// Move a built-in's minimum by this much in each dimension
    #[arg(long, value_name = "X", allow_hyphen_values = true, value_parser = finite)]
    shift: Option<f64>,
    /// Turn a built-in about its minimum
    #[arg(long)]
    rotate: bool,
    /// pso, sa, de or ga
    #[arg(long, default_value = "de")]
    method: Method,
    /// Rounded up to a multiple of 32 [default: what fills the device]
    #[arg(long, value_name = "N", value_parser = count)]
    population: Option<u64>,
    /// Stop within this many evaluations. The same seed then gives the same answer
    #[arg(long, alias = "budget", value_name = "N", value_parser = count)]
    evaluations: Option<u64>,
    /// Leave out the local descents from the best point
    #[arg(long)]
    no_polish: bool,
    #[command(flatten)]
    pub run: RunFlags,
}

impl Minimize {
    /// `run` reports the problem's faults.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        let Ok(objective) = Objective::open(&self.objective) else { return Vec::new() };
        self.with_files(objective, Vec::new()).input_paths()
    }

    fn with_files(&self, objective: Objective, bounds: Vec<(f64, f64)>) -> Problem {
        let data = self.data.iter().map(|text| Data::parse(text)).collect();
        Problem { data, build_options: self.options.clone(), ..Problem::new(objective, bounds) }
    }

    fn problem(&self) -> Result<Problem> {
        let (mut objective, mut bounds) = (Objective::open(&self.objective)?, self.bounds.clone());
        if let Objective::BuiltIn(built_in) = &mut objective {
            (built_in.shift, built_in.rotated) = (self.shift.unwrap_or(0.0), self.rotate);
            if bounds.is_empty() {
                bounds.push(built_in.customary_bounds());
            }
        } else if self.shift.is_some() || self.rotate {
            return Err(Place::default().error("`--shift` and `--rotate` are for the built-ins").into());
        }
        let needed = |what: &str, fix: &str| {
            Err(Place::default().error(format!("{what} are not given")).fix(fix).into())
        };
        match (bounds.len(), self.dim) {
            (0, _) => needed("the bounds", "add `--bounds=LO:HI`"),
            (1, None) => needed("the dimensions", "add `--dim N`, or list each one's bounds"),
            _ => Ok(Problem {
                constraints: self.constraints.clone(),
                start: self.start.clone(),
                fp64: self.fp64,
                ..self.with_files(objective, spread_bounds(&bounds, self.dim)?)
            }),
        }
    }

    pub fn run(&self, options: &Options) -> Result<Outcome> {
        let (method, population, solve) = (self.method, self.population, self.run.options(self.evaluations)?);
        let settings = MinimizeOptions { method, population, skip_polish: self.no_polish, solve };
        let outcome = Outcome::Minimize(clpace::minimize(&self.problem()?, options, &settings)?.into());
        match self.run.chart.iter().try_for_each(|path| clpace_report::write_chart(&outcome, path)) {
            Ok(()) => Ok(outcome),
            Err(cause) => Err(Error::from(cause).keeping(outcome)),
        }
    }
}

#[derive(Args)]
pub struct Tsp {
    /// A symmetric TSPLIB problem, or a CSV file of coordinates
    pub cities: PathBuf,
    /// Where to write the tour [default: a new NAME.tour, with its drawing in NAME.svg]
    #[arg(long, value_name = "FILE")]
    pub tour: Option<PathBuf>,
    /// Only measure the tour in this file; needs no device
    #[arg(long, value_name = "FILE", conflicts_with_all = ["tour", "ants", "tours", "no_local_search"])]
    pub measure: Option<PathBuf>,
    /// In all colonies [default: what fills the device]
    #[arg(long, value_name = "N", value_parser = count)]
    ants: Option<u64>,
    /// Stop within this many tours
    #[arg(long, alias = "budget", value_name = "N", value_parser = count)]
    tours: Option<u64>,
    /// Leave the ants' tours as they are
    #[arg(long)]
    no_local_search: bool,
    #[command(flatten)]
    pub run: RunFlags,
}

impl Tsp {
    /// `out` is where the result will be saved.
    pub fn run(&self, options: &Options, out: Option<&Path>) -> Result<Outcome> {
        let (cities, solve) = (Cities::read(&self.cities)?, self.run.options(self.tours)?);
        let (mut tour, mut chart) = (self.tour.clone(), self.run.chart.clone());
        let mut result = match &self.measure {
            Some(path) => cities.measure(path)?,
            None => {
                let settings = TspOptions { ants: self.ants, skip_local_search: self.no_local_search, solve };
                clpace::tsp(&cities, options, &settings)?
            }
        };
        if self.measure.is_none() && tour.is_none() {
            let [new_tour, new_chart] = unused_paths(&cities.name, &[out, chart.as_deref()]);
            (tour, chart) = (Some(new_tour), chart.or(Some(new_chart)));
        }
        let mut writes =
            Vec::from_iter(tour.map(|path| (write_atomically(&path, tour_text(&result).as_bytes()), path)));
        let drawn = Outcome::Tsp(result.clone().into());
        writes.extend(chart.map(|path| (clpace_report::write_chart(&drawn, &path), path)));
        result.files.extend(writes.iter().filter(|it| it.0.is_ok()).map(|it| it.1.display().to_string()));
        let outcome = Outcome::Tsp(result.into());
        match writes.into_iter().try_for_each(|it| it.0) {
            Ok(()) => Ok(outcome),
            Err(cause) => Err(Error::from(cause).keeping(outcome)),
        }
    }
}

/// For a tour and its drawing. An earlier tour may be the better one, and `planned` files are yet to be written.
fn unused_paths(name: &str, planned: &[Option<&Path>]) -> [PathBuf; 2] {
    let planned: Vec<_> = planned.iter().flatten().filter_map(|path| Identity::of(path)).collect();
    let is_free = |path: &PathBuf| {
        path.symlink_metadata().is_err() && Identity::of(path).is_none_or(|it| !planned.contains(&it))
    };
    let paths = |stem: String| ["tour", "svg"].map(|extension| PathBuf::from(format!("{stem}.{extension}")));
    let mut choices =
        [name.to_owned()].into_iter().chain((2..).map(|nth| format!("{name}-{nth}"))).map(paths);
    choices.find(|paths| paths.iter().all(is_free)).unwrap_or_default()
}
