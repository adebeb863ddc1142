//! How a job divides along one dimension, for running on several devices.

use std::ops::Range;

use super::{Memory, Problem};
use clpace_base::error::{InputError, Result};
use clpace_results::Role;
use clpace_source::kernel::Launch;

/// The work-items along x of a group that clpace has to choose.
const GROUP: u64 = 256;

/// What the job says about a buffer, in elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slicing {
    /// How it divides.
    pub stride: Stride,
    /// Read before and after a chunk's own slice.
    pub halo: [u64; 2],
}

/// Elements for each work-item along the axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stride {
    /// An output divides evenly, and an input is copied whole.
    #[default]
    Unsaid,
    /// Every device gets all of it.
    Whole,
    /// It divides evenly among the work-items.
    Even,
    /// This many elements.
    Given(u64),
}

/// A launch and its buffers, cut into rows of work-groups.
pub struct Division {
    /// The whole launch, with a local size: a driver's own choice would change with each chunk.
    pub launch: Launch,
    /// The dimension that is divided.
    pub axis: usize,
    /// Rows of work-groups along the axis.
    pub units: u64,
    /// For each memory, its elements for each unit; `None` for one that every device gets whole.
    strides: Vec<Option<u64>>,
}

/// The bytes of one memory that a chunk reads, and those that are its own.
pub struct Slices {
    /// Its own bytes with the halo.
    pub read: Range<usize>,
    /// The bytes that no other chunk writes.
    pub own: Range<usize>,
}

impl Division {
    /// `max_group_size` is the smallest among the devices.
    pub fn new(
        problem: &Problem,
        values: &[clpace_space::expr::Value],
        roles: &[Role],
        max_group_size: u64,
    ) -> Result<Self> {
        let job = &problem.job;
        let [step] = &problem.steps[..] else {
            return Err(job.place.error("a job of several steps cannot be split"));
        };
        if step.step.conditions().next().is_some() {
            return Err(job.place.error("a job with `repeat` or `when` cannot be split"));
        }
        let items = step.sizes(values)?.0;
        let mut launch = step.launch(values, std::slice::from_ref(&step.kernel), &problem.device)?;
        let axis = job.split_axis.unwrap_or(items.len() - 1);
        if axis >= items.len() {
            return Err(job
                .place
                .error(format!("`split_axis` is {axis}, but the launch has {} dimension(s)", items.len())));
        }
        let local = launch.local.get_or_insert_with(|| {
            let fits = |size: &u64| step.step.pad || items[0].is_multiple_of(*size);
            let most = GROUP.min(max_group_size).min(if axis == 0 { items[0] / 16 } else { items[0] });
            let best =
                (1..=most).filter(fits).max_by_key(|size| (size.trailing_zeros().min(4), *size)).unwrap_or(1);
            (0..items.len()).map(|at| if at == 0 { best } else { 1 }).collect()
        });
        step.step.round_up(&mut launch.global, local)?;
        let stride = |(memory, role): (&Memory, &Role)| stride(memory, *role, items[axis], local[axis]);
        let strides = problem.memories.iter().zip(roles).map(stride).collect::<Result<_>>()?;
        Ok(Self { units: launch.global[axis] / local[axis], launch, axis, strides })
    }

    /// The launch of these rows.
    pub fn launch_of(&self, chunk: &Range<u64>) -> Launch {
        let (mut launch, group) = (self.launch.clone(), self.launch.global[self.axis] / self.units);
        launch.global[self.axis] = (chunk.end - chunk.start) * group;
        launch.offset = (0..launch.global.len())
            .map(|at| if at == self.axis { chunk.start * group } else { 0 })
            .collect();
        launch
    }

    /// `None` for a memory that is not divided.
    pub fn slices(&self, index: usize, memory: &Memory, chunk: &Range<u64>) -> Option<Slices> {
        let stride = self.strides[index]?;
        let at = |unit: u64| {
            if unit == self.units { memory.len } else { unit.saturating_mul(stride).min(memory.len) }
        };
        let bytes =
            |start: u64, end: u64| start as usize * memory.layout.size..end as usize * memory.layout.size;
        let ((start, end), [before, after]) = ((at(chunk.start), at(chunk.end)), memory.slicing.halo);
        Some(Slices {
            own: bytes(start, end),
            read: bytes(start.saturating_sub(before), end.saturating_add(after).min(memory.len)),
        })
    }

    /// Makes a chunk's built-ins say what they would in the whole launch.
    pub fn prelude(&self) -> String {
        let size = |axis: usize| self.launch.global.get(axis).copied().unwrap_or(1);
        format!(
            "size_t clpace_size(uint d) {{ return d == 0 ? {}UL : d == 1 ? {}UL : d == 2 ? {}UL : 1; }}
size_t clpace_group(uint d) {{ return get_group_id(d) + get_global_offset(d) / get_local_size(d); }}
#undef get_global_size\n#define get_global_size(d) clpace_size(d)
#undef get_group_id\n#define get_group_id(d) clpace_group(d)
#undef get_num_groups\n#define get_num_groups(d) (clpace_size(d) / get_local_size(d))
#undef get_global_linear_id
#define get_global_linear_id() \
((get_global_id(2) * clpace_size(1) + get_global_id(1)) * clpace_size(0) + get_global_id(0))
#undef get_global_offset\n#define get_global_offset(d) ((size_t)0)\n",
            size(0),
            size(1),
            size(2)
        )
    }
}

/// Elements for each row of `group` work-items.
fn stride(memory: &Memory, role: Role, items: u64, group: u64) -> Result<Option<u64>> {
    let refuse = |why: &str| -> InputError { memory.place.error(format!("`{}` {why}", memory.name)) };
    let has_halo = memory.slicing.halo != [0, 0];
    match (memory.slicing.stride, role) {
        (Stride::Unsaid | Stride::Whole, Role::Input) if !has_halo => Ok(None),
        _ if memory.image.is_some() => Err(refuse("is an image, which cannot be divided")),
        (Stride::Whole, _) => Err(refuse("is written or has a halo, so it must be divided").fix("remove `split = false`")),
        (Stride::Given(stride), _) => Ok(Some(stride.saturating_mul(group))),
        _ if memory.len.is_multiple_of(items) => Ok(Some(memory.len / items * group)),
        _ if memory.len.is_multiple_of(items.div_ceil(group)) && items > group => Ok(Some(memory.len / items.div_ceil(group))),
        _ => Err(refuse(&format!("has {} elements, which do not divide among {items} work-items", memory.len))
            .fix("give its elements for each work-item along the axis, as in `split = \"width\"`; an output that all share cannot be split")),
    }
}
