//! A problem's space: its parameters, and the local sizes that its device allows.

use std::collections::BTreeSet;

use super::{BoundStep, Problem};
use crate::draft::AXES;
use crate::job::{Local, step_prefix};
use clpace_base::error::Result;
use clpace_space::expr::{Expr, Scope, Value};
use clpace_space::{Dimension, Space};

/// Lanes in a GPU's warp. Its multiples are worth trying even where they are no power of two.
const WARP: u64 = 32;

impl Problem {
    /// The first setting whose sizes the device allows, with each open local size at its default.
    pub fn default_values(&self) -> Result<Vec<Value>> {
        self.first_launchable(&self.job.settings()?)
    }

    /// The values at which the right answer is computed: the default of the whole job, whatever `--set` chose.
    pub fn answer_values(&self) -> Result<Vec<Value>> {
        self.first_launchable(&self.job.whole_settings()?).or_else(|_| self.default_values())
    }

    fn first_launchable(&self, settings: &[Vec<Value>]) -> Result<Vec<Value>> {
        let complete = |mut values: Vec<Value>| -> Result<Vec<Value>> {
            for BoundStep { step, .. } in &self.steps {
                let Local::Open { default, .. } = &step.local else { continue };
                for axis in 0..step.global.len() {
                    values.push(default.as_ref().map_or(Ok(0), |sizes| sizes[axis].count(&values))?.into());
                }
            }
            self.check_sizes(&values).map(|()| values)
        };
        let mut candidates = settings.iter().cloned().map(complete);
        match candidates.next() {
            Some(Err(error)) => candidates.find(Result::is_ok).unwrap_or(Err(error)),
            first => first.unwrap_or(Ok(Vec::new())),
        }
    }

    /// Says why a configuration cannot be launched, where that shows without a build.
    pub fn check_sizes(&self, values: &[Value]) -> Result<()> {
        self.steps.iter().try_for_each(|step| match step.sizes(values)? {
            (mut global, Some(local)) => step.fit(&mut global, &local, &self.device),
            (_, None) => Ok(()),
        })
    }

    /// Every configuration that the search may try.
    pub fn space(&self) -> Result<Space> {
        let job = &self.job;
        let (settings, default) = (job.settings()?, self.default_values()?);
        let mut dimensions = job.params.clone();
        let mut constraints: Vec<Expr> = job.constraints.iter().chain(&job.filters).cloned().collect();
        for (index, bound) in self.steps.iter().enumerate() {
            let Local::Open { first_slot, .. } = bound.step.local else { continue };
            for (axis, global) in bound.step.global.iter().enumerate() {
                let globals: BTreeSet<u64> = settings.iter().filter_map(|it| global.count(it).ok()).collect();
                let first = default[first_slot + axis].clone();
                let mut values = vec![first.clone()];
                values.extend(
                    self.candidates(bound, axis, &globals)
                        .into_iter()
                        .map(Value::from)
                        .filter(|it| *it != first),
                );
                let name = format!("{}local_{}", step_prefix(index, self.steps.len()), AXES[axis]);
                dimensions.push(Dimension { name, values });
            }
            constraints.extend(self.legality(bound, first_slot)?);
        }
        Ok(Space::new(dimensions, constraints, &job.place))
    }

    /// Zero leaves the choice to the driver, or to the kernel's required size.
    fn candidates(&self, bound: &BoundStep, axis: usize, globals: &BTreeSet<u64>) -> Vec<u64> {
        if bound.kernel.required_local.is_some() {
            return if matches!(bound.step.local, Local::Open { default: None, .. }) {
                vec![0]
            } else {
                vec![]
            };
        }
        let most = self.device.max_local_sizes.get(axis).map_or(1, |&it| it.min(self.device.max_group_size));
        let largest = globals.last().copied().unwrap_or(1);
        let one_dimension = bound.step.global.len() == 1;
        let worth_trying = |size: u64| {
            let divides = || globals.iter().any(|global| global % size == 0);
            let round = [1, 3].contains(&(size >> size.trailing_zeros()))
                || one_dimension && size.is_multiple_of(WARP) && size <= WARP * WARP;
            if bound.step.pad {
                round && size < largest.saturating_mul(2) || one_dimension && divides()
            } else {
                divides()
            }
        };
        (u64::from(bound.needs_known_local())..=most)
            .filter(|&size| size == 0 || worth_trying(size))
            .collect()
    }

    fn legality(&self, bound: &BoundStep, first_slot: usize) -> Result<Vec<Expr>> {
        let (mut scope, axes) = (Scope::default(), &AXES[..bound.step.global.len()]);
        let mut rules = vec![format!("{} <= {}", axes.join(" * "), self.device.max_group_size)];
        for (slot, (axis, global)) in (first_slot..).zip(axes.iter().zip(&bound.step.global)) {
            scope.slot(axis, slot);
            scope.alias(&format!("global_{axis}"), global);
            rules.push(format!("({axis} == 0) == (x == 0)"));
            if !bound.step.pad {
                rules.push(format!("{axis} == 0 or global_{axis} % {axis} == 0"));
            }
        }
        rules.iter().map(|rule| Expr::parse(rule, &scope, &bound.step.place)).collect()
    }
}

/// Whether a global size leaves no local size that fills a warp or a vector.
pub fn is_awkward(global: &[u64]) -> bool {
    const LARGEST: u64 = 1024;
    let largest_divisor = |size: u64| (1..=LARGEST).rev().find(|it| size.is_multiple_of(*it)).unwrap_or(1);
    let row = global.first().copied().unwrap_or(1);
    row > 4 * WARP
        && (largest_divisor(row) < WARP / 2 || (2..row.min(WARP * 8)).all(|it| !row.is_multiple_of(it)))
}

/// A few ordinary local sizes, each with `global` rounded down to fit it.
pub fn round_sizes(global: &[u64], max_group_size: u64) -> Vec<(Vec<u64>, Vec<u64>)> {
    let shapes: &[[u64; 3]] =
        if global.len() == 1 { &[[64, 1, 1], [256, 1, 1]] } else { &[[32, 8, 1], [128, 1, 1]] };
    let rounded = |shape: &[u64; 3]| {
        let local: Vec<u64> = shape.iter().zip(global).map(|(&size, &items)| size.min(items)).collect();
        (global.iter().zip(&local).map(|(items, size)| items / size * size).collect(), local)
    };
    shapes.iter().filter(|shape| shape.iter().product::<u64>() <= max_group_size).map(rounded).collect()
}
