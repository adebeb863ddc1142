//! What a search's values stand for: a job's own configurations, or programs that are made from them.

use clpace_base::error::Result;
use clpace_job::problem::Problem;
use clpace_results::Configuration;
use clpace_source::kernel::{KernelInfo, Launch};
use clpace_space::expr::Value;

use crate::worker::ProgramSource;

/// Turns a point's values into a program and its launches.
pub trait Subject: Sync {
    /// Values that are not worth it get no trial, and do not count towards the budget.
    fn is_worth_trying(&self, _values: &[Value]) -> bool {
        true
    }

    /// Says why the values cannot be launched, where that shows without a build.
    fn check_sizes(&self, _values: &[Value]) -> Result<()> {
        Ok(())
    }

    fn program(&self, values: &[Value]) -> Result<ProgramSource<'_>>;

    /// `built` holds the kernels of the values' own program.
    fn launches(&self, values: &[Value], built: &[KernelInfo]) -> Result<Vec<Launch>>;

    /// How a trial names the values.
    fn configuration(&self, values: &[Value], launches: Option<&[Launch]>) -> Configuration;
}

impl Subject for Problem {
    fn check_sizes(&self, values: &[Value]) -> Result<()> {
        Problem::check_sizes(self, values)
    }

    fn program(&self, values: &[Value]) -> Result<ProgramSource<'_>> {
        ProgramSource::of(self, values)
    }

    fn launches(&self, values: &[Value], built: &[KernelInfo]) -> Result<Vec<Launch>> {
        Problem::launches(self, values, built)
    }

    fn configuration(&self, values: &[Value], launches: Option<&[Launch]>) -> Configuration {
        Problem::configuration(self, values, launches)
    }
}
