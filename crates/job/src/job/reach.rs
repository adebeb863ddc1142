//! What becomes of a configuration at other sizes than the job's own.

use super::{Job, Local};
use clpace_base::error::Result;
use clpace_results::{Formula, Operator};
use clpace_space::expr::{Expr, Scope, Value};

/// The job's expressions read again with the sizes as unknowns, for one configuration.
pub struct Reach<'a> {
    job: &'a Job,
    values: &'a [Value],
    sizes: Vec<String>,
    /// The sizes take the slots after `values`.
    scope: Scope,
}

impl Job {
    /// `values` has the parameters and the open local sizes.
    pub fn reach<'a>(&'a self, values: &'a [Value]) -> Result<Reach<'a>> {
        let sizes: Vec<String> = self.size_vector()?.into_keys().collect();
        let mut scope = self.scope.clone();
        for (slot, name) in (values.len()..).zip(&sizes) {
            if self.params.iter().all(|param| param.name != *name) {
                scope.slot(name, slot);
            }
        }
        for (name, setting) in &self.draft.description.sizes {
            if !sizes.contains(name) {
                scope.alias(name, &setting.expr(&scope)?);
            }
        }
        for (index, step) in self.steps.iter().enumerate() {
            step.name_local_size(&super::step_prefix(index, self.steps.len()), &mut scope)?;
        }
        Ok(Reach { job: self, values, sizes, scope })
    }
}

impl Reach<'_> {
    /// Whether the macros or the local size would be others at other sizes.
    pub fn size_is_built_in(&self) -> bool {
        let locals = self.job.steps.iter().flat_map(|step| match &step.local {
            Local::Given(sizes) => &sizes[..],
            Local::Open { .. } => &[],
        });
        self.job.macros.expressions().chain(locals).any(|expr| self.follows_sizes(expr))
    }

    /// The job's constraints. `None` where one of them takes more than arithmetic.
    pub fn constraints(&self) -> Option<Vec<Formula>> {
        let mut all = Vec::new();
        for constraint in &self.job.constraints {
            for part in self.with_unknown_sizes(constraint)?.conjuncts() {
                all.push(part.truth_formula(self.values, &self.sizes)?);
            }
        }
        all.retain(|formula| *formula != Formula::Number(1.0));
        Some(all)
    }

    /// That each step's local size divides its global size, unless that may be padded.
    pub fn divisibility(&self, locals: &[Option<Vec<u64>>]) -> Option<Vec<Formula>> {
        let mut all = Vec::new();
        for (step, local) in self.job.steps.iter().zip(locals).filter(|(step, _)| !step.pad) {
            for (global, &local) in step.global.iter().zip(local.iter().flatten()) {
                if local > 1 && self.follows_sizes(global) {
                    let global = self.with_unknown_sizes(global)?.value_formula(self.values, &self.sizes)?;
                    all.push(global.with(Operator::Modulo, Formula::Number(local as f64)).is_zero());
                }
            }
        }
        Some(all)
    }

    /// `None` for an expression that clpace made from names of its own.
    fn with_unknown_sizes(&self, expr: &Expr) -> Option<Expr> {
        Expr::parse(expr.text(), &self.scope, expr.place()).ok()
    }

    fn follows_sizes(&self, expr: &Expr) -> bool {
        self.with_unknown_sizes(expr)
            .is_none_or(|it| it.slots().iter().any(|&slot| slot >= self.values.len()))
    }
}
