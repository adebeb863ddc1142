//! The requests that take saved results or folders as well as jobs: `compare` and `export`.

use std::path::{Path, PathBuf};

use clpace::{Compared, Error, GateOptions, HeldArray, Options, Result, Suite};
use clpace_base::error::Place;
use clpace_base::files::{check_writable, write_atomically};
use clpace_base::overwrites::{FileUse, Output};
use clpace_job::description::Caller;
use clpace_results::{Document, Outcome};
use serde::Deserialize;

use crate::request::JobSpec;

/// A job, the path of a saved result, or a result's JSON.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum JobOrResult {
    Job(JobSpec),
    Result(String),
}

/// What a [`JobOrResult`] turns out to be.
enum Opened {
    Job(Box<clpace::Job>),
    Result(Box<Document>, Place),
}

impl JobOrResult {
    fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Job(JobSpec::File(path)) if clpace_report::is_result_file(path) => vec![path.clone()],
            Self::Job(job) => {
                job.draft(Vec::new()).map(|draft| draft.files().into_paths()).unwrap_or_default()
            }
            Self::Result(_) => Vec::new(),
        }
    }

    /// `keyword` is the argument that holds it.
    fn open(&self, keyword: &str, arrays: Vec<HeldArray>) -> Result<Opened> {
        Ok(match self {
            Self::Job(JobSpec::File(path)) if clpace_report::is_result_file(path) => {
                Opened::Result(clpace_report::read_result(path)?.into(), Place::new(path.display()))
            }
            Self::Job(job) => Opened::Job(job.draft(arrays)?.validate()?.into()),
            Self::Result(json) => {
                let place = Place::new(keyword);
                let damaged = |cause| place.error(format!("not a result of clpace: {cause}"));
                Opened::Result(serde_json::from_str(json).map_err(damaged)?, place)
            }
        })
    }
}

#[derive(Deserialize)]
pub struct Compare {
    old: JobOrResult,
    new: JobOrResult,
    /// So many of the arrays are the old job's. They come first.
    old_arrays: usize,
    fail_if_slower: Option<f64>,
    allow_different_outputs: bool,
}

impl Compare {
    pub fn paths(&self) -> Vec<PathBuf> {
        [self.old.paths(), self.new.paths()].concat()
    }

    pub fn run(self, mut arrays: Vec<HeldArray>, options: &Options) -> Result<Outcome> {
        let allowed = share(self.fail_if_slower)?;
        let new_arrays = arrays.split_off(self.old_arrays.min(arrays.len()));
        let side = |opened| -> Result<Compared> {
            Ok(match opened {
                Opened::Job(job) => Compared::Job(job),
                Opened::Result(saved, place) => {
                    Compared::Saved(clpace_report::measured(*saved, &place)?.into())
                }
            })
        };
        let (old, new) = (side(self.old.open("old", arrays)?)?, side(self.new.open("new", new_arrays)?)?);
        let gated = clpace::compare(old, new, options)?.gated(allowed);
        Ok(Outcome::Compare(gated.allowing_different_outputs(self.allow_different_outputs).into()))
    }
}

#[derive(Deserialize)]
pub struct Against {
    folder: PathBuf,
    against: String,
    fail_if_slower: Option<f64>,
    allow_different_outputs: bool,
}

impl Against {
    pub fn paths(&self) -> Vec<PathBuf> {
        suite(&self.folder).map(|suite| suite.paths()).unwrap_or_default()
    }

    pub fn run(self, options: &Options) -> Result<Outcome> {
        let gate = GateOptions {
            fail_if_slower: share(self.fail_if_slower)?.unwrap_or(GateOptions::default().fail_if_slower),
            allow_different_outputs: self.allow_different_outputs,
        };
        Ok(Outcome::CompareSuite(
            clpace::compare_against(&suite(&self.folder)?, &self.against, options, &gate)?.into(),
        ))
    }
}

pub fn suite(folder: &Path) -> Result<Suite<'static>> {
    Ok(Suite::open(folder)?.editing(|draft| Ok(draft.called_from(Caller::Python))))
}

/// A limit of 5 was surely meant as 5%, and would let every slowdown pass.
fn share(allowed: Option<f64>) -> Result<Option<f64>> {
    match allowed {
        Some(share) if !(0.0..1.0).contains(&share) => {
            let error = Place::new("fail_if_slower").error(format!("{share} is no share from 0 to below 1"));
            Err(error.fix("write 5% as 0.05").into())
        }
        _ => Ok(allowed),
    }
}

#[derive(Deserialize)]
pub struct Export {
    tuned: JobOrResult,
    header: Option<PathBuf>,
}

impl Export {
    pub fn paths(&self) -> Vec<PathBuf> {
        self.tuned.paths().into_iter().chain(self.header.clone()).collect()
    }

    pub fn run(self, arrays: Vec<HeldArray>, options: &Options) -> Result<Outcome> {
        if let Some(path) = &self.header {
            check_writable(path)?;
            FileUse { inputs: self.tuned.paths(), outputs: vec![Output::new("header", path)] }.check()?;
        }
        let export = match self.tuned.open("job", arrays)? {
            Opened::Job(job) => clpace::export(&job, options)?,
            Opened::Result(saved, place) => clpace_report::winners(&saved.outcome, &place)?,
        };
        let saved =
            self.header.map(|path| write_atomically(&path, clpace_report::c_header(&export).as_bytes()));
        let outcome = Outcome::Export(export.into());
        match saved {
            Some(Err(cause)) => Err(Error::from(cause).keeping(outcome)),
            _ => Ok(outcome),
        }
    }
}
