//! One way to run a job: a configuration, with some of its parts rewritten.

use std::sync::Arc;

use clpace_base::error::{Place, Result};
use clpace_job::problem::Problem;
use clpace_results::{Configuration, LaunchSize};
use clpace_source::kernel::{Argument, KernelInfo, Launch};
use clpace_source::rewrite::{RewriteKind, Rewritten};
use clpace_source::text::{Source, SourceFile};
use clpace_space::expr::Value;

use super::parts::Part;
use crate::worker::{Candidate, ManagedWorker, ProgramSource};

/// What a compiler's log and the written job call the rewritten source.
pub const SOURCE_NAME: &str = "optimized.cl";

#[derive(Clone)]
pub struct Plan {
    /// The job's own slots.
    pub values: Vec<Value>,
    pub changes: Vec<Arc<Change>>,
}

/// A part with one setting of its knobs.
pub struct Change {
    pub part: Arc<Part>,
    pub setting: Vec<u64>,
    pub rewritten: Rewritten,
}

impl Plan {
    pub fn configured(values: &[Value]) -> Self {
        Self { values: values.to_vec(), changes: Vec::new() }
    }

    /// This plan with one more part rewritten.
    pub fn with(&self, part: &Arc<Part>, setting: Vec<u64>) -> Result<Self> {
        let mut rewritten = part.rewriter.rewrite(&setting).map_err(|why| Place::default().error(why))?;
        if let Some(name) = &part.new_name {
            rewritten = rewritten.renamed(name);
        }
        let mut plan = self.clone();
        plan.changes.push(Change { part: part.clone(), setting, rewritten }.into());
        Ok(plan)
    }

    /// The rewrites of the latest part.
    pub fn kinds(&self) -> &[RewriteKind] {
        self.changes.last().map_or(&[], |change| &change.rewritten.kinds)
    }

    /// The whole source, unless nothing is rewritten.
    pub fn text(&self) -> Option<String> {
        let kernels: Vec<&Rewritten> = self.changes.iter().map(|change| &change.rewritten).collect();
        Some(self.changes.first()?.part.rewriter.program(&kernels))
    }

    /// The build options that follow the job's own. A program has one set, so the latest part's hold.
    pub fn options(&self) -> &str {
        let mut all = self.changes.iter().map(|change| change.rewritten.options.trim());
        all.rfind(|options| !options.is_empty()).unwrap_or_default()
    }

    pub fn program<'a>(&self, problem: &'a Problem) -> Result<ProgramSource<'a>> {
        let Some(text) = self.text() else { return ProgramSource::of(problem, &self.values) };
        let job = &problem.job;
        let file = SourceFile { path: job.folder.join(SOURCE_NAME), text };
        let options = format!("{} {}", job.source.options, self.options());
        Ok(ProgramSource::generated(Source::new(vec![file], options.trim(), &job.folder)?))
    }

    /// `built` holds the kernels of the plan's program, once there is one.
    pub fn launches(&self, problem: &Problem, built: &[KernelInfo]) -> Result<Vec<Launch>> {
        let Some(first) = self.changes.first() else { return problem.launches(&self.values, built) };
        let mut launches = first.part.launches.clone();
        for Change { part, rewritten, .. } in self.changes.iter().map(Arc::as_ref) {
            for &step in &part.steps {
                let launch = &mut launches[step];
                launch.kernel.clone_from(part.new_name.as_ref().unwrap_or(&part.kernel));
                *launch = relaunched(launch, rewritten);
            }
        }
        Ok(launches)
    }

    /// Builds it in `worker`, unless that has it.
    pub fn load<'a>(&self, problem: &'a Problem, worker: &mut ManagedWorker) -> crate::Result<Candidate<'a>> {
        let program = self.program(problem)?;
        let launches = self.launches(problem, &worker.build(&program)?.kernels)?;
        Ok(Candidate { program, launches })
    }

    pub fn change_of(&self, step: usize) -> Option<&Change> {
        self.changes.iter().map(Arc::as_ref).find(|change| change.part.steps.contains(&step))
    }
}

/// The launch of a rewritten kernel that does the work of `original`.
pub fn relaunched(original: &Launch, rewritten: &Rewritten) -> Launch {
    let mut launch = Launch { local: rewritten.local.clone(), ..original.clone() };
    if rewritten.has_new_launch {
        launch.global.clone_from(&rewritten.global);
    }
    for (name, axis) in &rewritten.size_parameters {
        launch
            .args
            .insert(name.clone(), Argument::Bytes((original.global[*axis] as i32).to_le_bytes().into()));
    }
    launch
}

pub fn launch_sizes(launches: &[Launch]) -> Vec<LaunchSize> {
    launches.iter().map(|it| LaunchSize { global: it.global.clone(), local: it.local.clone() }).collect()
}

/// The job's parameters, with the sizes that were launched.
pub fn configuration(problem: &Problem, plan: &Plan, launches: &[Launch]) -> Configuration {
    problem.job.configuration(&plan.values, launch_sizes(launches))
}
