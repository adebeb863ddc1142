//! A job: kernels with their arguments, sizes and tunable parameters.

mod draft;
mod macros;
pub mod node;
pub mod source;
mod step;
pub mod template;
#[cfg(test)]
mod tests;
mod validate;

use std::path::PathBuf;

use indexmap::IndexMap;

use crate::error::{Place, Result};
use crate::expr::{Expr, Scope, Value};
use crate::space::{Dimension, Domain, Effort, Space};
pub use draft::JobDraft;
pub use macros::Macros;
use source::Source;
pub use step::{AXES, Local, Step};
pub(crate) use validate::step_prefix;

/// A validated job. Its expressions read slots: first the parameters, then the open local sizes.
#[derive(Clone, Debug)]
pub struct Job {
    pub place: Place,
    /// What paths in the job are relative to.
    pub folder: PathBuf,
    pub short_form: bool,
    pub source: Source,
    /// The launches that are timed as one, in order.
    pub steps: Vec<Step>,
    pub reference: Option<Reference>,
    pub sizes: IndexMap<String, Value>,
    pub params: Vec<Dimension>,
    pub constraints: Vec<Expr>,
    /// Constraints on the search that do not bind the default configuration.
    pub filters: Vec<Expr>,
    pub flops: Option<Expr>,
    pub bytes: Option<Expr>,
    /// Checked later, against the kernels' signatures.
    pub args: node::Table,
    pub scope: Scope,
    macros: macros::Definitions,
}

/// A kernel whose output is the right answer.
#[derive(Clone, Debug)]
pub struct Reference {
    /// `None` where it lives in the job's own source.
    pub source: Option<Source>,
    pub step: Step,
}

impl Job {
    /// The macros of the configuration whose slots hold `values`.
    pub fn macros(&self, values: &[Value]) -> Result<Macros> {
        self.macros.evaluate(values)
    }

    /// The parameters that may change the program. Configurations that agree on them share a build.
    pub fn build_slots(&self) -> Vec<usize> {
        self.macros.slots()
    }

    /// The settings of the parameters, apart from open local sizes, which depend on a device.
    pub fn parameter_space(&self, filtered: bool) -> Space {
        let filters = self.filters.iter().filter(|_| filtered);
        let constraints = self.constraints.iter().chain(filters).flat_map(Expr::conjuncts);
        let of_parameters = |expr: &Expr| expr.slots().iter().all(|&slot| slot < self.params.len());
        Space::new(self.params.clone(), constraints.filter(of_parameters), &self.place)
    }

    /// The first value of each parameter or, where the constraints forbid that, the nearest setting.
    pub fn default_values(&self) -> Result<Vec<Value>> {
        let domain = Domain::new(self.parameter_space(false), Effort::Quick)?;
        Ok(domain.values(&domain.first_choice()))
    }

    pub fn has_open_local(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.local, Local::Open { .. }))
    }
}
