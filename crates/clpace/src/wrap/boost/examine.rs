//! A group's kernel is built again and put to the proof, and its capture becomes a job.

use std::ops::RangeInclusive;

use clpace_job::description::JobDescription;
use clpace_source::safety::{Launches, Safe};
use clpace_source::types::Layout;
use tempfile::TempDir;

use super::group::{Case, Group};
use super::proof::prove;
use crate::stress::Varied;
use crate::worker::ManagedWorker;
use crate::wrap::capture::{self, NotKept, RebuiltKernel, cannot};
use crate::wrap::recording::Recording;
use crate::wrap::winner::{self, Lookup};
use crate::{Result, scratch};

/// A group whose work-items are proved to be independent.
pub struct Examined<'a> {
    pub group: &'a Group<'a>,
    pub rebuilt: RebuiltKernel,
    pub lookups: Vec<Lookup>,
    pub safe: Safe,
    /// For each argument that is an integer.
    pub integers: Vec<Option<Integer>>,
    /// The first is the one that is tuned on.
    pub cases: Vec<Case>,
    pub job: JobDescription,
    pub folder: TempDir,
}

pub struct Integer {
    pub is_signed: bool,
    /// Over the whole run.
    pub values: RangeInclusive<i128>,
}

impl<'a> Examined<'a> {
    pub fn new(group: &'a Group<'a>, recording: &Recording, worker: &mut ManagedWorker) -> Result<Self> {
        let rebuilt = RebuiltKernel::of(group.shapes[0], worker)?;
        let Some(capture) = group.capture() else {
            return cannot(
                "was not captured: it is a task, or it came after too many other kernels and sizes",
            );
        };
        if capture.aliased {
            return cannot("has arguments that alias each other");
        }
        capture::check_written(recording, capture).or_else(left_alone)?;
        let integer = |(index, layout): (usize, Option<Layout>)| {
            if rebuilt.kernel.parameters[index].kind.is_memory() {
                return None;
            }
            let scalar = layout?.single_integer()?;
            let is_signed = scalar.int_of(u64::MAX >> (64 - 8 * scalar.size)) < 0;
            Some(Integer { is_signed, values: group.values(index, scalar)? })
        };
        let integers: Vec<_> = rebuilt.layouts(worker)?.into_iter().enumerate().map(integer).collect();
        let sizes = group.global().into_iter().take(capture.launched.sizes.axes);
        let launches = Launches {
            global: sizes.map(|it| *it.start() as u64..=*it.end() as u64).collect(),
            local: capture.launched.local(),
            integers: integers.iter().map(|it| Some(it.as_ref()?.values.clone())).collect(),
        };
        let (lookups, safe) = (winner::lookups(&rebuilt.source)?, prove(&rebuilt, &launches, worker)?);
        if safe.needs_whole_groups && !group.shapes.iter().all(|it| it.has_whole_groups()) {
            return cannot("reads its local size, and some of its launches end with a smaller group");
        }
        let (cases, folder) = (group.cases(capture), scratch::folder()?);
        let job =
            rebuilt.save_inputs(recording, &cases[0].capture, worker, folder.path()).or_else(left_alone)?;
        Ok(Self { group, rebuilt, lookups, safe, integers, cases, job, folder })
    }

    /// What may be generated for it.
    pub fn varied(&self) -> Varied {
        if self.safe.is_steered_by_data { Varied::FloatsInMemory } else { Varied::AllData }
    }
}

fn left_alone<T>(why: NotKept) -> Result<T> {
    match why {
        NotKept::Unwritten(why) => cannot(format!("was not captured: {why}")),
        NotKept::Failed(error) => Err(error),
    }
}
