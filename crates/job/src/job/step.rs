//! One launch of a job: a kernel and its sizes.

use indexmap::IndexMap;

use super::loops::{self, ITERATION, Loop};
use crate::description::{Argument, Caller, Edit, List, StepDescription, Term};
use crate::draft::{AXES, JobDraft};
use clpace_base::error::{InputError, Place, Result};
use clpace_results::units;
use clpace_space::expr::{Expr, Scope, Value};

/// One launch of a job.
#[derive(Clone, Debug)]
pub struct Step {
    /// The kernel's name, or else the start of the step.
    pub place: Place,
    /// `None` where the source should have only one.
    pub kernel: Option<String>,
    /// Work-items along each dimension.
    pub global: Vec<Expr>,
    /// The work-group size.
    pub local: Local,
    /// The kernel checks its bounds, so `global` may be rounded up.
    pub pad: bool,
    /// The kernel's parameters that take a job argument of another name.
    pub(crate) renames: IndexMap<String, Argument>,
    /// Whose words a fix uses.
    pub(crate) author: Caller,
    /// The host loop that it is the first step of.
    pub(crate) starts: Option<Loop>,
    pub(crate) in_passes: InPasses,
}

/// What decides a step's launch in each pass of its loop. Everywhere else, `iteration` is 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct InPasses {
    /// The slot of `iteration` in these expressions.
    pub slot: usize,
    /// `None` outside a loop.
    pub repeat: Option<Expr>,
    /// Its own `when`, and its group's.
    pub conditions: Vec<Expr>,
    /// Empty unless a size follows `iteration`.
    pub global: Vec<Expr>,
    /// Empty unless the local size does.
    pub local: Vec<Expr>,
}

/// A step's local size.
#[derive(Clone, Debug)]
pub enum Local {
    /// Stated by the job, for each dimension.
    Given(Vec<Expr>),
    /// Searched. It fills one slot for each dimension, and zeros there leave the choice to the driver.
    Open {
        /// The slot of the first dimension.
        first_slot: usize,
        /// The size whose output is right.
        default: Option<Vec<Expr>>,
    },
}

impl Step {
    /// The steps of a group, or else the one step. An open local size takes slots from `next_slot` on.
    pub(super) fn read_all(
        given: &StepDescription,
        draft: &JobDraft,
        scope: &Scope,
        next_slot: &mut usize,
    ) -> Result<Vec<Self>> {
        if !given.steps.is_empty() {
            loops::check_group(given)?;
        }
        let mut starts = Loop::read(given, scope)?;
        let repeat = starts.as_ref().map(|it| it.repeat.clone());
        // It lies beyond the slots of any step's local size.
        let slot = *next_slot + AXES.len() * given.launched().len();
        let (mut first_pass, mut any_pass) = (scope.clone(), scope.clone());
        if starts.is_some() {
            first_pass.constant(ITERATION, Value::Int(0));
            any_pass.slot(ITERATION, slot);
        }
        let read = |step: &StepDescription| {
            let own = Self::read(step, draft, &first_pass, next_slot)?;
            let changing = |sizes: Option<&List<Term>>| {
                sizes.filter(|it| repeat.is_some() && it.mentions(ITERATION)).is_some()
            };
            let (global, local) = (
                step.launch.global.as_ref().or(draft.description.launch.global.as_ref()),
                step.launch.local.as_ref(),
            );
            let exprs = |sizes: Option<&List<Term>>, changes: bool| {
                sizes.filter(|_| changes).map_or(Ok(Vec::new()), |it| it.exprs(&any_pass))
            };
            let of_group = given.repetition.when.iter().filter(|_| !given.steps.is_empty());
            let in_passes = InPasses {
                slot,
                repeat: repeat.clone(),
                conditions: of_group
                    .chain(&step.repetition.when)
                    .map(|it| it.expr(&any_pass))
                    .collect::<Result<_>>()?,
                global: exprs(global, changing(global) || changing(local))?,
                local: exprs(local, changing(local))?,
            };
            Ok(Self { starts: starts.take(), in_passes, ..own })
        };
        given.launched().iter().map(read).collect()
    }

    /// The draft's own launch has what a step leaves out.
    fn read(step: &StepDescription, draft: &JobDraft, scope: &Scope, next_slot: &mut usize) -> Result<Self> {
        let (own, outer, author) = (&step.launch, &draft.description.launch, draft.author());
        let Some(global) = own.global.as_ref().or(outer.global.as_ref()) else {
            let fix =
                format!("give the work-items along each dimension, as in {}", author.example(Edit::Global));
            return Err(step.place.error("the global size is missing").fix(fix));
        };
        let dimensions = global.items.len();
        if !(1..=AXES.len()).contains(&dimensions) {
            return Err(global.place.error(format!("a launch has 1 to 3 dimensions, not {dimensions}")));
        }
        let sizes = |given: &Option<List<Term>>| {
            given.as_ref().map(|sizes| local_sizes(sizes, dimensions, scope)).transpose()
        };
        let local = match sizes(&own.local)? {
            Some(given) => Local::Given(given),
            None => {
                *next_slot += dimensions;
                Local::Open { first_slot: *next_slot - dimensions, default: sizes(&own.default_local)? }
            }
        };
        Ok(Self {
            place: own.kernel.as_ref().map_or(&step.place, |name| &name.place).clone(),
            kernel: own.kernel.as_ref().or(outer.kernel.as_ref()).map(|name| name.value.clone()),
            global: global.exprs(scope)?,
            local,
            pad: own.pad.or(outer.pad).unwrap_or(false),
            renames: step.args.clone(),
            author,
            starts: None,
            in_passes: InPasses::default(),
        })
    }

    /// Whether it is part of a host loop.
    pub fn is_repeated(&self) -> bool {
        self.in_passes.repeat.is_some()
    }

    /// What decides how often it runs.
    pub fn conditions(&self) -> impl Iterator<Item = &Expr> {
        self.in_passes.repeat.iter().chain(&self.in_passes.conditions)
    }

    /// The slots of an open local size.
    pub fn local_slots(&self) -> std::ops::Range<usize> {
        if let Local::Open { first_slot, .. } = self.local {
            first_slot..first_slot + self.global.len()
        } else {
            0..0
        }
    }

    /// An error about this local size, at the setting that gave it.
    pub fn refuse_local(&self, local: &[u64], why: &str) -> InputError {
        let place = match &self.local {
            Local::Given(sizes) | Local::Open { default: Some(sizes), .. } => sizes[0].place(),
            Local::Open { .. } => &self.place,
        };
        place.error(format!("the local size {} {why}", units::extent(local)))
    }

    /// Makes `global` a multiple of `local`, or fails where it is none and may not be padded.
    pub fn round_up(&self, global: &mut [u64], local: &[u64]) -> Result<()> {
        if local.contains(&0)
            || !self.pad && global.iter().zip(local).any(|(global, local)| global % local != 0)
        {
            return Err(self
                .refuse_local(local, &format!("does not divide the global size {}", units::extent(global)))
                .fix(format!(
                    "choose one that does or, if the kernel checks its bounds, add {}",
                    self.author.example(Edit::Pad)
                )));
        }
        global
            .iter_mut()
            .zip(local)
            .for_each(|(global, &local)| *global = global.div_ceil(local).saturating_mul(local));
        Ok(())
    }

    /// Defines `local_x`, `local_y`, `local_z` and their product `local_size`, each after `prefix`.
    /// The job's own names win.
    pub fn name_local_size(&self, prefix: &str, scope: &mut Scope) -> Result<()> {
        let mut axes = Scope::default();
        for (axis, name) in AXES.iter().enumerate() {
            match &self.local {
                _ if axis >= self.global.len() => axes.constant(name, Value::Int(1)),
                Local::Given(sizes) => axes.alias(name, &sizes[axis]),
                Local::Open { first_slot, .. } => axes.slot(name, first_slot + axis),
            }
        }
        for (suffix, text) in [("x", "x"), ("y", "y"), ("z", "z"), ("size", "x * y * z")] {
            let name = format!("{prefix}local_{suffix}");
            if !scope.has(&name) {
                scope.alias(&name, &Expr::parse(text, &axes, &self.place)?);
            }
        }
        Ok(())
    }
}

pub(super) fn local_sizes(sizes: &List<Term>, dimensions: usize, scope: &Scope) -> Result<Vec<Expr>> {
    match sizes.items.len() {
        given if given == dimensions => sizes.exprs(scope),
        given => Err(sizes
            .place
            .error(format!("the local size has {given} dimension(s), but the global size has {dimensions}"))
            .fix("give one size for each dimension")),
    }
}
