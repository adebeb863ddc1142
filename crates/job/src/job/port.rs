//! A job's other implementations. Each becomes a job of its own, with the same data and arguments.

use clpace_base::error::Result;
use clpace_results::device::Backend;

use super::Job;
use crate::description::{BackendVersion, List, Term};
use crate::draft::JobDraft;

impl Job {
    /// The job's version for a back end. Without a `[cuda]` table, CUDA builds the OpenCL source.
    pub fn for_backend(&self, backend: Backend) -> Result<Self> {
        let Some(version) = self.draft.description.version_for(backend) else {
            if backend == Backend::OpenMp {
                let error = self.place.error("the job has no C version");
                return Err(error.fix("add `[openmp]` with `source = \"kernel.c\"`"));
            }
            return Ok(self.clone());
        };
        let mut draft = JobDraft::clone(&self.draft);
        if version.source.is_some() {
            draft.inline_source = None;
            draft.description.source = version.source.clone();
        } else if backend == Backend::OpenMp {
            return Err(version
                .place
                .error("the C version names no source")
                .fix("add `source = \"kernel.c\"`"));
        }
        if backend == Backend::OpenMp {
            self.drop_launch_choices(version, &mut draft)?;
        }
        let job = &mut draft.description;
        if version.kernel.is_some() {
            job.launch.kernel = version.kernel.clone();
        }
        // The job's own options stay, so that both sides treat floats alike.
        append(&mut job.options, &version.options);
        append(&mut job.constraints, &version.constraints);
        job.params.extend(version.params.clone());
        draft.validate()
    }

    /// A C function has no work-groups, and the kernel's parameters are constants to it.
    fn drop_launch_choices(&self, version: &BackendVersion, draft: &mut JobDraft) -> Result<()> {
        draft.fixed_local = None;
        let job = &mut draft.description;
        for (param, value) in self.params.iter().zip(self.default_values()?) {
            if !version.params.contains_key(&param.name) && param.values[0].as_f64().is_some() {
                job.sizes.insert(param.name.clone(), Term::new(value, &self.place));
            }
        }
        job.params.clear();
        (job.constraints, job.launch.local, job.launch.default_local) = (None, None, None);
        let one = Some(List::of([1u64], &self.place));
        if job.steps.is_empty() {
            (job.launch.global, job.launch.local) = (one.clone(), one.clone());
        }
        for step in job.steps.iter_mut().flat_map(|it| it.launched_mut()) {
            (step.launch.global, step.launch.local) = (one.clone(), one.clone());
        }
        Ok(())
    }
}

fn append<T: Clone>(list: &mut Option<List<T>>, more: &Option<List<T>>) {
    match (list.as_mut(), more) {
        (Some(list), Some(more)) => list.items.extend_from_slice(&more.items),
        (None, _) => *list = more.clone(),
        (_, None) => {}
    }
}
