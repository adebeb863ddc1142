//! The same problem for a build whose arguments have another precision.

use std::collections::BTreeMap;

use clpace_source::types::Layout;

use super::{Binding, Problem};
use crate::check::{default_rtol, differ_only_in_precision};

/// The type of each argument, by its step and its name.
pub type ArgumentTypes = BTreeMap<(usize, String), Layout>;

impl Problem {
    /// Every buffer keeps its number of elements. `None` where a type differs in more than its precision.
    pub fn retyped(&self, types: &ArgumentTypes) -> Option<Self> {
        let mut problem = self.clone();
        for (nth, step) in problem.steps.iter_mut().enumerate() {
            for (name, binding) in &mut step.bindings {
                let Some(new) = types.get(&(nth, name.clone())) else { continue };
                let layout = match binding {
                    Binding::Memory(index) => &mut problem.memories[*index].layout,
                    Binding::Value { layout, .. } => layout,
                    Binding::Local { element_bytes, .. } => {
                        *element_bytes = new.size as u64;
                        continue;
                    }
                    _ => continue,
                };
                if !differ_only_in_precision(layout, new) {
                    return None;
                }
                layout.clone_from(new);
            }
        }
        for (new, old) in problem.memories.iter_mut().zip(&self.memories) {
            // A wider type cannot be held closer to the right answer than that answer's own type allows.
            if new.rule.rtol.is_none() && new.layout.size > old.layout.size {
                new.rule.rtol = old.layout.fields.iter().map(|it| default_rtol(it.scalar)).reduce(f64::max);
            }
        }
        Some(problem)
    }
}
