//! A problem: a job bound to its kernels' signatures and to a device's limits.

mod bind;
mod division;
mod frozen;
mod image;
mod launch;
mod local_sizes;
mod loops;
mod memory;
mod retyped;
mod values;

use std::collections::BTreeMap;

use crate::check::Terms;
use crate::description::Edit;
use crate::job::{Job, Step};
pub use bind::type_probe;
use clpace_base::error::{Result, quoted_list, suggest};
use clpace_results::device::DeviceInfo;
use clpace_results::units;
use clpace_source::kernel::{KernelInfo, Sampler};
use clpace_source::repetition::HostLoop;
use clpace_source::types::Layout;
use clpace_space::expr::Expr;
pub use division::Division;
pub use frozen::{Frozen, FrozenJob, FrozenStep};
pub(crate) use image::format_for_accessor;
pub use local_sizes::{is_awkward, round_sizes};
pub use memory::{Count, Memory};
pub use retyped::ArgumentTypes;

/// The terms that a work-item is taken to add where it computes them, and so no input tells their number.
const UNSEEN_TERMS: u64 = 4096;

/// The kernels of the default configuration: one for each step, and the reference's.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Kernels {
    /// One for each step of the job.
    pub steps: Vec<KernelInfo>,
    /// The reference's, where the job has one.
    pub reference: Option<KernelInfo>,
}

/// The kernel that `step` names among those of a program.
pub fn find_kernel<'a>(step: &Step, kernels: &'a [KernelInfo]) -> Result<&'a KernelInfo> {
    let names = || kernels.iter().map(|kernel| &kernel.name);
    match (&step.kernel, kernels) {
        (_, []) => Err(step.place.error("the source has no kernel").fix("mark a function with `__kernel`")),
        (None, [only]) => Ok(only),
        (None, _) => Err(step
            .place
            .error(format!("the source has several kernels: {}", quoted_list(names())))
            .fix(format!("name one with {}", step.author.example(Edit::Kernel)))),
        (Some(name), _) => kernels.iter().find(|kernel| kernel.name == *name).ok_or_else(|| {
            step.place.error(format!("the source has no kernel `{name}`")).fix(suggest(name, names()))
        }),
    }
}

/// A job whose arguments are matched with its kernels, on one device.
#[derive(Clone, Debug)]
pub struct Problem {
    /// What was bound.
    pub job: Job,
    /// The device whose limits apply.
    pub device: DeviceInfo,
    /// The buffers and images of all steps.
    pub memories: Vec<Memory>,
    /// One for each step of the job.
    pub steps: Vec<BoundStep>,
    /// The reference's, where the job has one.
    pub reference: Option<BoundStep>,
    /// The types that only the compiler knows, by name.
    pub layouts: BTreeMap<String, Layout>,
}

impl Problem {
    /// `layouts` answers the probe that [`type_probe`] gave.
    pub fn bind(
        job: Job,
        kernels: Kernels,
        layouts: BTreeMap<String, Layout>,
        device: DeviceInfo,
    ) -> Result<Self> {
        bind::bind(job, kernels, layouts, device, Vec::new())
    }

    /// The same buffers and arguments, with the implementation of `job` for the back end of `device`.
    pub fn port(self, job: &Job, device: DeviceInfo) -> Result<Self> {
        let job = job.on_device(&self.device)?.for_backend(device.backend)?;
        let kernel = |(bound, step): (&BoundStep, &Step)| KernelInfo {
            name: step.kernel.clone().unwrap_or(bound.kernel.name.clone()),
            // The default configuration's required size would refuse every other's.
            required_local: if step.local_slots().is_empty() { None } else { bound.kernel.required_local },
            ..bound.kernel.clone()
        };
        let steps = self.steps.iter().zip(&job.steps).map(kernel).collect();
        let kernels = Kernels { steps, reference: self.reference.map(|it| it.kernel) };
        bind::bind(job, kernels, self.layouts, device, self.memories)
    }

    /// The source that the reference kernel is in.
    pub fn reference_source(&self) -> &clpace_source::text::Source {
        self.job.reference.as_ref().and_then(|it| it.source.as_ref()).unwrap_or(&self.job.source)
    }

    /// What a sum over the inputs is made of, as far as their lengths and the launch tell.
    pub fn terms(&self) -> Terms {
        let inputs = || self.memories.iter().filter(|it| it.fill.is_some() && it.rule.method.is_none());
        let numbers = inputs().map(|it| it.len.saturating_mul(it.layout.fields.len() as u64)).max();
        let default = self.answer_values().unwrap_or_default();
        let items = self.steps.iter().filter_map(|step| Some(units::product(&step.sizes(&default).ok()?.0)));
        let items = items.max().unwrap_or(1);
        let count = match numbers {
            Some(numbers) if numbers >= items => numbers,
            _ => items.saturating_mul(UNSEEN_TERMS),
        };
        let mut fills = inputs().flat_map(|it| &it.fill);
        Terms { count, irregular: fills.any(|fill| fill.is_random() || fill.file().is_some()) }
    }

    /// The `__local` arguments whose length was guessed.
    pub fn guessed_local_arguments(&self) -> impl Iterator<Item = &str> {
        let bindings = self.steps.iter().flat_map(|step| &step.bindings);
        bindings
            .filter(|(_, it)| matches!(it, Binding::Local { guessed: true, .. }))
            .map(|(name, _)| name.as_str())
    }
}

/// A step with an argument for each parameter of its kernel.
#[derive(Clone, Debug)]
pub struct BoundStep {
    /// Its sizes.
    pub step: Step,
    /// Its signature.
    pub kernel: KernelInfo,
    bindings: Vec<(String, Binding)>,
    /// Those that follow `iteration`, with its slot in their expressions.
    bindings_in_passes: Vec<(String, Binding)>,
    starts: Option<HostLoop>,
}

impl BoundStep {
    /// Whether the memory of this index is among its arguments.
    pub fn takes(&self, memory: usize) -> bool {
        self.bindings.iter().any(|(_, binding)| matches!(binding, Binding::Memory(it) if *it == memory))
    }

    /// The memories that end up with the older contents after its loop's swaps: each that is written while its
    /// partner is only read.
    pub fn stale_after_swaps<'a>(&'a self, steps: &'a [Self]) -> impl Iterator<Item = usize> {
        let is_written = move |memory: usize| {
            let mut all = steps
                .iter()
                .filter(|it| it.step.is_repeated())
                .flat_map(|it| it.kernel.parameters.iter().zip(&it.bindings));
            all.any(|(parameter, (_, binding))| {
                parameter.kind.is_writable() && matches!(binding, Binding::Memory(it) if *it == memory)
            })
        };
        let pairs = self.starts.iter().flat_map(|it| &it.swaps).flat_map(|&[a, b]| [(a, b), (b, a)]);
        pairs.filter(move |&(own, partner)| is_written(own) && !is_written(partner)).map(|(own, _)| own)
    }

    /// Whether an argument is computed from the local size, which then cannot be left to the driver.
    pub fn needs_known_local(&self) -> bool {
        let crate::job::Local::Open { first_slot, .. } = self.step.local else { return false };
        self.kernel.required_local.is_none() && self.argument_slots().any(|slot| slot >= first_slot)
    }

    /// The slots that its arguments are computed from.
    pub fn argument_slots(&self) -> impl Iterator<Item = usize> {
        let exprs = self.bindings.iter().flat_map(|(_, binding)| match binding {
            Binding::Value { fields, .. } => &fields[..],
            Binding::Local { len, .. } => std::slice::from_ref(len),
            Binding::Memory(_) | Binding::Sampler(_) => &[],
        });
        exprs.flat_map(Expr::slots).copied()
    }
}

#[derive(Clone, Debug)]
enum Binding {
    Memory(usize),
    Value { layout: Layout, fields: Vec<Expr> },
    Local { len: Expr, element_bytes: u64, guessed: bool },
    Sampler(Sampler),
}
