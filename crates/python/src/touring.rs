//! The request for a short tour.

use std::path::PathBuf;

use clpace::{Cities, Options, Result, SolveOptions, TspOptions};
use clpace_results::Outcome;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum CitiesSpec {
    File(PathBuf),
    Cities(Vec<[f64; 2]>),
}

#[derive(Deserialize)]
pub struct Tsp {
    cities: CitiesSpec,
    ants: Option<u64>,
    tours: Option<f64>,
    target: Option<f64>,
    local_search: bool,
}

impl Tsp {
    pub fn paths(&self) -> Vec<PathBuf> {
        match &self.cities {
            CitiesSpec::File(path) => vec![path.clone()],
            CitiesSpec::Cities(_) => Vec::new(),
        }
    }

    pub fn run(self, options: &Options) -> Result<Outcome> {
        let cities = match self.cities {
            CitiesSpec::File(path) => Cities::read(path)?,
            CitiesSpec::Cities(points) => Cities::in_plane(points)?,
        };
        let solve =
            SolveOptions { work: self.tours.map(|it| it as u64), target: self.target, ..Default::default() };
        let settings = TspOptions { ants: self.ants, skip_local_search: !self.local_search, solve };
        Ok(Outcome::Tsp(clpace::tsp(&cities, options, &settings)?.into()))
    }
}
