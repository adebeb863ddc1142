//! Precision as a parameter. Each other precision gets a prepared job of its own, whose data and right answer
//! are converted from the default's.

use std::collections::HashSet;

use clpace_device::Blob;
use clpace_device::protocol::{self, Start};
use clpace_job::check::{self, Blank, Contents, Method};
use clpace_job::problem::{Memory, Problem};
use clpace_job::{Job, Objectives};
use clpace_results::Configuration;
use clpace_results::device::Backend;
use clpace_source::kernel::{KernelInfo, Launch};
use clpace_source::syntax;
use clpace_space::expr::Value;
use parking_lot::Mutex;

use super::buffers::{Buffers, blank};
use super::reference::Reference;
use super::right_answer::{Expectation, Expected, RightAnswer};
use super::{PreparedJob, types};
use crate::Result;
use crate::error::out_of_memory;
use crate::trials::Subject;
use crate::worker::{Candidate, ManagedWorker, ProgramKey, ProgramSource};

/// Each holds a copy of the data. A parameter with more values than this is not looked at either.
const MOST_PRECISIONS: usize = 16;

pub struct Precision {
    /// The slots of the parameters that choose types, with their values.
    choices: Vec<(usize, Value)>,
    /// The programs that launches were made for. A candidate is known by its program alone.
    programs: Mutex<HashSet<ProgramKey>>,
    prepared: PreparedJob,
}

/// The kinds of number that the kernels take, as the front end reads them. That spares a build for each value.
fn numbers_taken(job: &Job, values: &[Value]) -> Option<Vec<Option<syntax::Number>>> {
    let program = ProgramSource::of_job(job, values).ok()?;
    let unit = syntax::parse(&program.source, &program.macros.values).ok()?;
    let parameters = unit.functions().filter(|it| it.is_kernel).flat_map(|kernel| &kernel.parameters);
    let types = parameters.map(|id| &unit.variables[id.0].ty);
    Some(types.map(|ty| Some(ty.element().unwrap_or(ty).numbers()?.0)).collect())
}

/// Each combination of the parameters that change a type.
fn combinations(job: &Job, default: &[Value]) -> Vec<Vec<(usize, Value)>> {
    let mut texts = job.params.iter().flat_map(|param| &param.values).map(Value::to_c);
    let types = ["half", "float", "double"];
    let is_named = texts.any(|text| types.iter().any(|name| text.starts_with(name)));
    if !is_named && !job.source.mentions("double") && !job.source.mentions("half") {
        return Vec::new();
    }
    let Some(usual) = numbers_taken(job, default) else { return Vec::new() };
    let mut all = vec![Vec::new()];
    for slot in job.build_slots() {
        let Some(param) = job.params.get(slot).filter(|it| it.values.len() <= MOST_PRECISIONS) else {
            continue;
        };
        let changes_type = |value: &Value| {
            let mut values = default.to_vec();
            values[slot] = value.clone();
            *value != default[slot] && numbers_taken(job, &values).is_some_and(|taken| taken != usual)
        };
        if param.values.iter().any(changes_type) {
            let extended =
                |choices: &Vec<_>, value: &Value| [&choices[..], &[(slot, value.clone())]].concat();
            let each =
                all.iter().flat_map(|choices| param.values.iter().map(|value| extended(choices, value)));
            all = each.take(MOST_PRECISIONS).collect();
        }
    }
    all.retain(|choices| choices.iter().any(|(slot, value)| default[*slot] != *value));
    all
}

impl PreparedJob {
    /// Makes the configurations whose arguments have another precision fit to be tried.
    pub fn add_precisions(&mut self, worker: &mut ManagedWorker) -> Result<()> {
        if self.problem.device.backend != Backend::OpenCl || !self.precisions.is_empty() {
            return Ok(());
        }
        for choices in combinations(&self.problem.job, &self.answer_values) {
            let mut values = self.answer_values.clone();
            for (slot, value) in &choices {
                values[*slot] = value.clone();
            }
            // One that does not build fails as a trial, and one that cannot be converted is refused by the audit.
            let Some(types) = types::types_at(&self.problem.job, &values, worker)? else { continue };
            let Some(problem) = self.problem.retyped(&types) else { continue };
            let prepared = self.converted(problem, values)?;
            self.precisions.push(Precision { choices, programs: Mutex::default(), prepared });
        }
        Ok(())
    }

    fn converted(&self, problem: Problem, values: Vec<Value>) -> Result<Self> {
        let mut buffers = Buffers { setups: self.setups().to_vec(), data: Vec::new() };
        let mut expectations = Vec::new();
        for (index, (old, new)) in self.problem.memories.iter().zip(&problem.memories).enumerate() {
            let convert = |contents: Contents| -> Result<Blob> {
                let mut blob = Blob::new(new.bytes() as usize).map_err(out_of_memory)?;
                contents.convert(&old.layout, &new.layout, &mut blob);
                Ok(blob)
            };
            let setup = &mut buffers.setups[index];
            setup.bytes = new.bytes() as usize;
            let data = self.buffers.data[index].as_ref();
            let data = data.map(|bytes| convert(Contents { bytes, blank: Blank::Nothing })).transpose()?;
            if let Some(data) = &data {
                setup.start = Start::Data(data.path());
            }
            buffers.data.push(data);
            let right_answer = &self.reference.right_answer;
            expectations.push(match right_answer.expected(index) {
                Some(it) => {
                    let bytes = convert(it.contents())?;
                    Expectation::Contents(Expected::new(
                        bytes,
                        None,
                        it.answer,
                        &problem,
                        &self.perturbed,
                        index,
                        setup,
                    ))
                }
                None if right_answer.is_left_alone(index) => Expectation::Unchanged,
                None => Expectation::Anything,
            });
        }
        let mut right_answer = RightAnswer::new(expectations).map_err(out_of_memory)?;
        right_answer.apply_counts(&problem.memories, &buffers.data);
        right_answer.apply_functions(&problem.memories, true);
        Ok(Self {
            problem,
            default: values.clone(),
            answer_values: values,
            buffers,
            reference: Reference { right_answer, doubt: None, ..self.reference },
            answer_launch: self.answer_launch.clone(),
            perturbed: self.perturbed.clone(),
            precisions: Vec::new(),
            ..*self
        })
    }

    /// This job, and those that were converted from it.
    pub fn in_each_precision(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.precisions.iter().map(|it| &it.prepared))
    }

    fn precision_of(&self, values: &[Value]) -> Option<&Precision> {
        self.precisions.iter().find(|it| it.choices.iter().all(|(slot, value)| values[*slot] == *value))
    }

    /// Whether a configuration runs on converted buffers.
    pub fn is_converted(&self, values: &[Value]) -> bool {
        self.precision_of(values).is_some()
    }

    /// The job whose buffers have the types that a configuration takes.
    pub fn with_types_of(&self, values: &[Value]) -> &Self {
        self.precision_of(values).map_or(self, |it| &it.prepared)
    }

    /// Likewise, for a candidate whose launches came from this job as a [`Subject`].
    pub fn with_types_for(&self, candidate: &Candidate) -> &Self {
        let is_its = |it: &&Precision| it.programs.lock().contains(&candidate.program.key());
        self.precisions.iter().find(is_its).map_or(self, |it| &it.prepared)
    }

    /// Fails where an objective needs the error of an output whose elements have no fixed places.
    pub fn require_measurable_error(&self, objectives: &Objectives) -> Result<()> {
        let has_no_places = |it: &&Memory| it.count.is_some() || it.rule.method == Some(Method::Unordered);
        match objectives.needing_error().zip(self.problem.memories.iter().find(has_no_places)) {
            Some((expr, Memory { name, .. })) => {
                let error =
                    expr.error(format!("`{name}` is unordered or has a `count`, so it has no `error`"));
                Err(error.fix("choose another objective").into())
            }
            None => Ok(()),
        }
    }

    /// The largest relative error among the outputs that `worker` has just got from `candidate`. The right answer
    /// keeps its own precision here.
    pub fn error_of(&self, worker: &mut ManagedWorker, candidate: &Candidate) -> protocol::Result<f64> {
        let (typed, mut largest) = (self.with_types_for(candidate), 0.0_f64);
        for (index, (memory, setup)) in self.problem.memories.iter().zip(typed.setups()).enumerate() {
            let Some(expected) = self.reference.right_answer.expected(index) else { continue };
            let mut bytes = Blob::new(setup.bytes)?;
            worker.process()?.download(index, &mut bytes)?;
            let found =
                (Contents { bytes: &bytes, blank: blank(setup) }, &typed.problem.memories[index].layout);
            largest = largest.max(check::relative_error(
                memory.rule.method,
                (expected.contents(), &memory.layout),
                found,
            ));
        }
        Ok(largest)
    }
}

/// Like its problem, but that arguments get each configuration's own types.
impl Subject for PreparedJob {
    fn check_sizes(&self, values: &[Value]) -> clpace_base::error::Result<()> {
        self.with_types_of(values).problem.check_sizes(values)
    }

    fn program(&self, values: &[Value]) -> clpace_base::error::Result<ProgramSource<'_>> {
        ProgramSource::of(&self.problem, values)
    }

    fn launches(&self, values: &[Value], built: &[KernelInfo]) -> clpace_base::error::Result<Vec<Launch>> {
        if let Some(precision) = self.precision_of(values) {
            precision.programs.lock().insert(ProgramSource::of(&self.problem, values)?.key());
        }
        self.with_types_of(values).problem.launches(values, built)
    }

    fn configuration(&self, values: &[Value], launches: Option<&[Launch]>) -> Configuration {
        self.problem.configuration(values, launches)
    }
}
