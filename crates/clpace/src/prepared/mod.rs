//! A job made ready on a device: its data, its right answer, and the means to launch any configuration.

mod agreement;
mod buffers;
mod diagnosis;
pub mod inspect;
mod order;
mod perturbed;
mod port;
mod reference;
mod resources;
mod right_answer;
mod robustness;
mod saving;
mod summary;
mod types;

use std::sync::Arc;

use clpace_device::Blob;
use clpace_device::protocol::{self, Built, MemorySetup};
use clpace_job::check::Contents;
use clpace_job::problem::{self, Kernels, Problem};
use clpace_job::{Job, Local};
use clpace_results::device::{Backend, DeviceInfo};
use clpace_results::{Answer, Note, Role};
use clpace_space::expr::Value;

use crate::Result;
use crate::worker::{Candidate, ManagedWorker, ProgramSource};
use buffers::Buffers;
use perturbed::PerturbedRuns;
use reference::Reference;
use right_answer::Evidence;
use robustness::AnswerSource;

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
        let job = &types::with_set_types(job, worker)?;
        let (problem, sees_group, reference_sees_group) = bind(job, device, worker)?;
        let (default, answer_values) = (problem.default_values()?, problem.answer_values()?);
        let built = inspect::build(worker, &ProgramSource::new(&job.source, job.macros(&default)?))?;
        let program = ProgramSource::new(&problem.job.source, job.macros(&answer_values)?);

        let by_files = reference::is_given_by_files(&problem);
        let answer_steps = problem.reference.as_ref().map_or(&problem.steps[..], std::slice::from_ref);
        let unknown = problem.steps.iter().filter(|step| step.needs_known_local());
        let tiled = answer_steps
            .iter()
            .filter(|step| !by_files && step.kernel.uses_local_memory() || step.needs_known_local());
        if let Some(step) = unknown.chain(tiled).find(|step| robustness::is_left_to_driver(step)) {
            return Err(robustness::local_size_needed(step).into());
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
                let program = ProgramSource { source: problem.reference_source(), ..program };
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
        let reference = reference::establish(&answer_source, worker, &mut buffers)?;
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
        summary::job(self)
    }
}

/// Also says whether the job's source, and the reference's, reach a work-group built-in.
fn bind(job: &Job, device: &DeviceInfo, worker: &mut ManagedWorker) -> Result<(Problem, bool, bool)> {
    let own = ProgramSource::new(&job.source, job.macros(&job.default_values()?)?);
    let open_reference = job.reference.as_ref().is_some_and(|it| matches!(it.step.local, Local::Open { .. }));
    let answer_macros = job.macros(&job.whole_settings()?[0])?;
    let separate = match job.reference.as_ref().map(|it| &it.source) {
        Some(Some(source)) => Some(ProgramSource::new(source, answer_macros)),
        Some(None) if answer_macros != own.macros => Some(ProgramSource::new(&job.source, answer_macros)),
        _ => None,
    };
    let mut build = |program, open| match open {
        true => inspect::build_and_look_for_groups(worker, program),
        false => inspect::build(worker, program).map(|built| (built, false)),
    };
    let (built, sees_group) = build(&own, job.has_open_local() || open_reference && separate.is_none())?;
    let (reference_built, reference_sees_group) = separate
        .as_ref()
        .map_or(Ok((built.clone(), sees_group)), |program| build(program, open_reference))?;

    let steps = job.steps.iter().map(|step| problem::find_kernel(step, &built.kernels).cloned());
    let reference =
        job.reference.as_ref().map(|it| problem::find_kernel(&it.step, &reference_built.kernels).cloned());
    let kernels =
        Kernels { steps: steps.collect::<std::result::Result<_, _>>()?, reference: reference.transpose()? };
    let [own_types, reference_types] = problem::type_probe(job, &kernels)?;
    let mut layouts =
        inspect::layouts(worker, separate.as_ref().unwrap_or(&own), &reference_types, &job.place)?;
    layouts.extend(inspect::layouts(worker, &own, &own_types, &job.place)?);
    let problem = Problem::bind(job.clone(), kernels, layouts, device.clone())?;
    Ok((problem, sees_group && job.has_open_local(), reference_sees_group))
}
