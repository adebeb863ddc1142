//! A prepared job on another back end. The data and the right answer stay those of OpenCL.

use clpace_job::Job;
use clpace_results::device::Backend;
use clpace_source::kernel::KernelInfo;

use super::{PreparedJob, inspect};
use crate::Result;
use crate::worker::ManagedWorker;

impl PreparedJob {
    /// `job` is the one that it was made from, but for its other implementations.
    pub fn port(mut self, job: &Job, worker: &mut ManagedWorker) -> Result<Self> {
        let device = worker.device().info.clone();
        self.problem = self.problem.port(job, device)?;
        let mut signature: Vec<KernelInfo> =
            self.problem.steps.iter().map(|step| step.kernel.clone()).collect();
        signature.sort_by(|a, b| a.name.cmp(&b.name));
        signature.dedup_by(|a, b| a.name == b.name);
        let source = &self.problem.job.source;
        if let Some(KernelInfo { name, .. }) = signature.iter().find(|it| !source.may_use(&it.name)) {
            let table = self.problem.device.backend.name();
            let error = job.place.error(format!("the source of `[{table}]` has no function `{name}`"));
            return Err(error.fix("name it there, with `kernel = \"NAME\"`").into());
        }
        worker.signature = signature;
        self.default = self.problem.default_values()?;
        self.default_build_ns = inspect::build(worker, &self.program(&self.default)?)?.build_ns;
        self.sees_group &= self.problem.device.backend == Backend::Cuda;
        // OpenCL's time says nothing about this back end's.
        (self.reference.first_launch_ns, self.reference.launch_ns) = (0.0, 0.0);
        Ok(self)
    }
}
