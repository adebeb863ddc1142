//! Reading a job's source, and dividing its steps into parts that are rewritten one by one.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use clpace_job::problem::{BoundStep, Problem};
use clpace_results::device::DeviceInfo;
use clpace_source::kernel::{Argument, Launch};
use clpace_source::repetition::Changing;
use clpace_source::rewrite::{LaunchFacts, Rewriter, Target};
use clpace_source::types::Layout;

use crate::Result;
use crate::prepared::inspect;
use crate::worker::{Candidate, ManagedWorker};

/// How the launches that a rewritten kernel has to serve differ from the job's.
#[derive(Default)]
pub struct Variation {
    /// Those that may have any value.
    pub arguments: Vec<String>,
    /// For each axis whose global size varies.
    pub largest_global: BTreeMap<usize, u64>,
}

/// The steps that launch one kernel in one way.
pub struct Part {
    pub rewriter: Rewriter,
    pub kernel: String,
    /// For the rewritten kernel, where other steps launch the original in another way.
    pub new_name: Option<String>,
    pub steps: Vec<usize>,
    /// The launches of the whole job, before any rewrite.
    pub launches: Vec<Launch>,
}

/// What can be rewritten in one configuration of a job.
#[derive(Default)]
pub struct Parts {
    pub parts: Vec<Arc<Part>>,
    /// Why the other steps cannot be.
    pub refusals: Vec<String>,
}

impl Parts {
    pub fn read(
        problem: &Problem,
        original: &Candidate,
        variation: &Variation,
        worker: &mut ManagedWorker,
    ) -> Result<Self> {
        let (launches, unit) = match inspect::parse(worker, &original.program)? {
            Ok(unit) => (&original.launches, unit),
            Err(error) => {
                let why = format!("the source is not rewritten: {}: {}", error.place, error.message);
                return Ok(Self { parts: Vec::new(), refusals: vec![why] });
            }
        };
        let mut resized = Vec::new();
        let mut groups: Vec<(LaunchFacts, Vec<usize>)> = Vec::new();
        for (index, (step, launch)) in problem.steps.iter().zip(launches).enumerate() {
            if launch.repetition.changes_sizes() {
                resized.push(format!(
                    "`{}` is not rewritten: its sizes change from pass to pass",
                    launch.kernel
                ));
                continue;
            }
            let facts = facts(problem, step, launch, variation);
            match groups.iter_mut().find(|(known, _)| *known == facts) {
                Some((_, steps)) => steps.push(index),
                None => groups.push((facts, vec![index])),
            }
        }
        let mut all = Self { parts: Vec::new(), refusals: resized };
        for (facts, steps) in groups {
            let kernel = facts.kernel.clone();
            match Rewriter::new(unit.clone(), &facts, &target(&problem.device)) {
                Ok(rewriter) => {
                    let is_shared = launches.iter().filter(|it| it.kernel == kernel).count() > steps.len();
                    let new_name =
                        if is_shared { Some(format!("{kernel}_step{}", steps[0] + 1)) } else { None };
                    all.parts
                        .push(Part { rewriter, kernel, new_name, steps, launches: launches.clone() }.into());
                }
                Err(refusal) => all.refusals.push(format!("`{kernel}` is not rewritten: {refusal}")),
            }
        }
        Ok(all)
    }

    /// Whether generated integers could send an index or a loop astray.
    pub fn may_be_steered_by_data(&self) -> bool {
        !self.refusals.is_empty() || self.parts.iter().any(|part| part.rewriter.is_steered_by_data())
    }
}

fn facts(problem: &Problem, step: &BoundStep, launch: &Launch, variation: &Variation) -> LaunchFacts {
    let (mut integers, mut memories, mut aliased) = (BTreeMap::new(), HashSet::new(), false);
    for parameter in &step.kernel.parameters {
        match launch.args.get(&parameter.name) {
            Some(Argument::Memory(index)) => aliased |= !memories.insert(index),
            Some(Argument::Bytes(bytes)) => {
                let name = &parameter.type_name;
                if let Some(layout) = Layout::builtin(name).or_else(|| problem.layouts.get(name).cloned())
                    && let Some(scalar) = layout.single_integer()
                {
                    integers.insert(parameter.name.clone(), scalar.int_of(scalar.read_bits(bytes)));
                }
            }
            _ => {}
        }
    }
    let Launch { kernel, global, local, .. } = launch.clone();
    let changes = |name: &String| {
        launch
            .repetition
            .changes
            .iter()
            .any(|(what, _)| matches!(what, Changing::Field { name: own, .. } if own == name))
    };
    integers.retain(|name, _| !variation.arguments.contains(name) && !changes(name));
    LaunchFacts { kernel, global, local, integers, aliased, largest_global: variation.largest_global.clone() }
}

fn target(device: &DeviceInfo) -> Target {
    Target {
        is_cpu: device.is_cpu(),
        is_nvidia: device.compute_capability.is_some(),
        vector_width: device.float_vector_width,
        compute_units: device.compute_units,
        local_memory_bytes: device.local_memory_bytes,
        max_group_size: device.max_group_size,
    }
}
