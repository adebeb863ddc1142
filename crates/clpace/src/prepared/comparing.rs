//! Comparing a prepared job's data and right answer with another's.

use clpace_device::Blob;
use clpace_job::check::Contents;
use clpace_results::Role;
use clpace_results::device::Backend;

use super::{PreparedJob, buffers};

impl PreparedJob {
    /// How outputs that were gathered on the host differ from the right answer.
    pub fn difference_of(&self, outputs: &[Option<Blob>]) -> Option<String> {
        self.difference(|index| {
            Some(Contents { bytes: outputs[index].as_ref()?, blank: buffers::blank(&self.setups()[index]) })
        })
    }

    /// How the output of another job, or of this one elsewhere, differs from this one's. Only like-named
    /// outputs of equal size are compared, and only where the inputs are the same.
    pub fn disagreement_with(&self, other: &Self) -> Option<String> {
        let twin = |index: usize| {
            let own = &self.problem.memories[index];
            other
                .problem
                .memories
                .iter()
                .position(|it| (&it.name, it.bytes(), it.len) == (&own.name, own.bytes(), own.len))
        };
        let same_start = |index: usize| {
            twin(index).is_some_and(|twin| {
                self.buffers.data[index].as_deref() == other.buffers.data[twin].as_deref()
            })
        };
        let mut indices = 0..self.setups().len();
        if !indices.clone().all(|index| self.setups()[index].role == Role::Output || same_start(index)) {
            return None;
        }
        let written = |prepared: &Self, index| prepared.reference.right_answer.expected(index).is_some();
        let skipped = |&index: &usize| {
            written(self, index)
                && twin(index).is_some_and(|twin| other.reference.right_answer.is_left_alone(twin))
        };
        match indices.find(skipped) {
            Some(index) => Some(format!("nothing is written to `{}`", self.problem.memories[index].name)),
            None => {
                self.difference(|index| Some(other.reference.right_answer.expected(twin(index)?)?.contents()))
            }
        }
    }

    /// Whether the other's kernels can run in this one's worker, on its buffers.
    pub fn is_interchangeable_with(&self, other: &Self) -> bool {
        let shapes = |prepared: &Self| {
            prepared.setups().iter().map(|it| (it.bytes, it.image.clone(), it.role)).collect::<Vec<_>>()
        };
        let (own, others) = (&self.problem, &other.problem);
        // Relative paths in a build start at the worker's folder.
        let builds_here = own.job.folder == others.job.folder
            || others.job.source.all_files().count() == others.job.source.files.len()
                && !others.job.source.has_unknown_headers;
        let same_data = || {
            self.buffers.data.iter().map(Option::as_deref).eq(other.buffers.data.iter().map(Option::as_deref))
        };
        own.device == others.device
            && own.device.backend == Backend::OpenCl
            && builds_here
            && shapes(self) == shapes(other)
            && same_data()
    }

    fn difference<'a>(&self, found: impl Fn(usize) -> Option<Contents<'a>>) -> Option<String> {
        self.problem.memories.iter().enumerate().find_map(|(index, memory)| {
            Some(format!(
                "in `{}`, {}",
                memory.name,
                self.reference.right_answer.expected(index)?.difference(found(index)?)?
            ))
        })
    }
}
