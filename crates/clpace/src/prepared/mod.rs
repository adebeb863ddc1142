//! A job made ready on a device: its data, its right answer, and the means to launch any configuration.

mod agreement;
mod binding;
mod buffers;
mod comparing;
mod diagnosis;
mod guesses;
pub mod inspect;
mod order;
mod perturbed;
mod port;
mod precisions;
mod reference;
mod resources;
mod right_answer;
mod robustness;
mod saving;
mod summary;
mod types;
mod unchecked;

use std::sync::Arc;

use clpace_device::protocol::{self, Built, MemorySetup};

use clpace_job::problem::Problem;
use clpace_job::{Job, Local};

use clpace_results::occupancy::Resources;
use clpace_results::{Answer, Note};
use clpace_space::expr::Value;

use crate::Result;
use crate::inspection::{self, Target};
use crate::worker::{Candidate, ManagedWorker, ProgramSource};
use buffers::Buffers;
use perturbed::PerturbedRuns;
use reference::Reference;
pub use resources::resources;
use right_answer::Evidence;
use robustness::AnswerSource;
pub use unchecked::UncheckedJob;

pub struct PreparedJob {
    pub problem: Problem,
    /// The default configuration's values.
    pub default: Vec<Value>,
    /// The values that the right answer is computed with. They differ from `default` where `--set` narrows the job.
    pub answer_values: Vec<Value>,
    pub default_build_ns: f64,
    /// The source reaches a work-group built-in, and the job leaves a local size open.
    pub sees_group: bool,
    pub buffers: Buffers,
    pub reference: Reference,
    pub seed: u64,
    /// The macros and launches that gave the right answer, as JSON.
    pub answer_launch: String,
    perturbed: Arc<PerturbedRuns>,
    /// The same job with other types, once `add_precisions` has looked for them.
    pub precisions: Vec<precisions::Precision>,
}

impl PreparedJob {
    pub fn new(job: &Job, seed: u64, worker: &mut ManagedWorker) -> Result<Self> {
        let Some(opencl) = worker.device().opencl.clone() else {
            return Self::on_opencl(job, seed, worker);
        };
        job.for_backend(worker.device().info.backend)?;
        let mut base = worker.beside(&opencl);
        base.start()?;
        Self::on_opencl(job, seed, &mut base)?.port(job, worker)
    }

    fn on_opencl(job: &Job, seed: u64, worker: &mut ManagedWorker) -> Result<Self> {
        let device = &worker.device().info.clone();
        let job = &types::with_set_types(&job.on_device(device)?, worker)?;
        let (problem, sees_group, reference_sees_group) = binding::bind(job, device, worker)?;
        let (default, answer_values) = (problem.default_values()?, problem.answer_values()?);
        let built = inspect::build(worker, &ProgramSource::of_job(job, &default)?)?;
        let program = ProgramSource::of(&problem, &answer_values)?;

        let by_files = reference::is_given_by_files(&problem);
        let answer_steps = problem.reference.as_ref().map_or(&problem.steps[..], std::slice::from_ref);
        let unknown = problem.steps.iter().filter(|step| step.needs_known_local());
        let tiled = answer_steps
            .iter()
            .filter(|step| !by_files && step.kernel.uses_local_memory() || step.needs_known_local());
        if let Some(step) = unknown.chain(tiled).find(|step| robustness::is_left_to_driver(step)) {
            return Err(robustness::local_size_needed(&problem.job, step).into());
        }
        problem.launches(&default, &built.kernels)?;
        let (candidate, answer, sees) = match &problem.reference {
            None => {
                let launches =
                    problem.launches(&answer_values, &inspect::build(worker, &program)?.kernels)?;
                (Candidate { program, launches }, Answer::DefaultConfiguration, sees_group)
            }
            Some(step) => {
                let mut values = answer_values.clone();
                if let Local::Open { default: Some(sizes), .. } = &step.step.local {
                    values.extend(
                        sizes
                            .iter()
                            .map(|size| size.eval(&answer_values))
                            .collect::<std::result::Result<Vec<_>, _>>()?,
                    );
                }
                let launches = vec![step.launch(&values, std::slice::from_ref(&step.kernel), device)?];
                let program = ProgramSource::new(problem.reference_source(), program.macros);
                (Candidate { program, launches }, Answer::ReferenceKernel, reference_sees_group)
            }
        };
        let answer_launch =
            serde_json::json!([candidate.program.macros.values, candidate.launches]).to_string();
        let may_need_local = sees && !by_files && answer_steps.iter().any(robustness::is_left_to_driver);
        let perturbed = PerturbedRuns::new(&problem, &candidate, seed, worker);
        let answer_source = AnswerSource {
            problem: &problem,
            steps: answer_steps,
            candidate,
            answer,
            may_need_local,
            perturbed: perturbed.clone(),
        };
        let mut buffers = Buffers::generate(&problem, seed)?;
        let reference = reference::establish(&answer_source, worker, &mut buffers)
            .map_err(|error| guesses::explain(error, &answer_source, &buffers, worker))?;
        Ok(Self {
            default,
            answer_values,
            perturbed,
            default_build_ns: built.build_ns,
            sees_group,
            buffers,
            reference,
            seed,
            answer_launch,
            precisions: Vec::new(),
            problem,
        })
    }

    pub fn setups(&self) -> &[MemorySetup] {
        &self.buffers.setups
    }

    pub fn program(&self, values: &[Value]) -> Result<ProgramSource<'_>> {
        Ok(ProgramSource::of(&self.problem, values)?)
    }

    pub fn candidate(&self, values: &[Value], built: &Built) -> Result<Candidate<'_>> {
        Ok(Candidate {
            program: self.program(values)?,
            launches: self.problem.launches(values, &built.kernels)?,
        })
    }

    /// Builds a configuration that has to build.
    pub fn load(&self, worker: &mut ManagedWorker, values: &[Value]) -> Result<Candidate<'_>> {
        self.candidate(values, &*inspect::build(worker, &self.program(values)?)?)
    }

    /// Launches once, and says what is wrong with the output, if anything.
    pub fn check(
        &self,
        worker: &mut ManagedWorker,
        candidate: &Candidate,
    ) -> protocol::Result<Option<String>> {
        let ran = worker.run(candidate, self.setups())?;
        let evidence = Evidence { ran: &ran, setups: self.setups(), blanked: None };
        let fault = self.reference.right_answer.verdict(worker, &self.problem.memories, &evidence)?;
        if self.answer_is_the_defaults() && self.answer_values != self.default {
            let default = self.problem.configuration(&self.answer_values, None);
            return Ok(fault.map(|fault| format!("{fault}, by the job's own default, {default}")));
        }
        Ok(fault)
    }

    /// `load` and `check` together, for a caller that does not keep the candidate.
    pub fn fault_of(&self, worker: &mut ManagedWorker, values: &[Value]) -> Result<Option<String>> {
        let candidate = self.load(worker, values)?;
        Ok(self.check(worker, &candidate)?)
    }

    /// Whether something other than the default configuration gives the answer.
    pub fn has_outside_answer(&self) -> bool {
        !self.answer_is_the_defaults() || self.answer_values != self.default
    }

    /// As `clpace store` lists them.
    pub fn kernel_names(&self) -> String {
        self.problem.steps.iter().map(|step| step.kernel.name.as_str()).collect::<Vec<_>>().join(",")
    }

    /// Fails where the right answer is no basis for telling right from wrong.
    pub fn require_dependable(&self) -> Result<()> {
        match &self.reference.doubt {
            Some(doubt) => Err(doubt.clone().into()),
            None => Ok(()),
        }
    }

    pub fn notes(&self) -> Vec<Note> {
        summary::notes(self)
    }

    pub fn summary(&self) -> clpace_results::JobSummary {
        let answer_of = |index| self.reference.right_answer.expected(index).map(|expected| expected.answer);
        summary::job(&self.problem, &self.buffers, self.seed, answer_of)
    }

    pub fn resources(&self, worker: &mut ManagedWorker, values: &[Value]) -> Result<Vec<Resources>> {
        resources(&self.problem.device, &self.load(worker, values)?, worker)
    }

    /// The operations and bytes of a configuration: by the job's formulas, or else counted.
    pub fn counts(&self, worker: &mut ManagedWorker, values: &[Value]) -> Result<(Option<f64>, Option<f64>)> {
        let candidate = &self.load(worker, values)?;
        let target = Target { problem: &self.problem, setups: self.setups(), candidate };
        inspection::counts(target, self.problem.counts(values)?, worker)
    }
}
