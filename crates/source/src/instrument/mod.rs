//! A kernel that counts what it does, and checks each access to memory, on any driver.
//!
//! [`Instrumented`] is a copy of a kernel with three more arguments. The `marker` divides it into the blocks of
//! [`Sites`], and `accesses` puts a check in the place of each load and store. `runtime.cl` does the work on the
//! device, where `layout` says. Afterwards a [`Report`] has the counts, the faults, and traces of some work-items,
//! which [`Report::replay`] plays again as a device would run them.

mod accesses;
mod layout;
mod marker;
mod operations;
mod program;
mod regions;
mod replay;
mod report;
mod requests;
mod sites;
mod sizes;
mod uniform;

use std::fmt;

use clpace_results::device::DeviceInfo;
use clpace_results::units::product;

use crate::kernel::{Argument, Launch};
use crate::syntax::{ExprKind, Function, Printer, Stmt, Unit};
use layout::Layout;
use marker::Marker;
use regions::Regions;
pub use replay::Replay;
pub use report::{Fault, FaultKind, Report};
pub use requests::{CACHE_LINE_BYTES, SECTOR_BYTES, Traffic};
pub use sites::{Access, Action, Barrier, Block, LoopSpan, Operations, Region, Sites};
use sizes::Sizes;
use uniform::Varying;

/// The report, the shadow and the [`Plan`].
const PARAMETERS: [&str; 3] = ["clpace_results", "clpace_shadow", "clpace_plan"];

/// What an instrumented kernel finds out. The less, the quicker it builds and runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// How often each block runs.
    Counts,
    /// Accesses out of bounds, races, and work-items that part ways before a barrier.
    Faults,
    /// Both, and traces.
    Everything,
    /// How often each work-item comes to each barrier. None waits there, so its data may be wrong.
    Barriers,
}

impl Goal {
    fn counts(self) -> bool {
        matches!(self, Self::Counts | Self::Everything)
    }

    fn checks(self) -> bool {
        matches!(self, Self::Faults | Self::Everything)
    }

    fn checks_bounds(self) -> bool {
        self != Self::Counts
    }
}

/// Why a kernel cannot be instrumented.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The front end did not find it.
    NoKernel(String),
    /// This function calls itself.
    Recursive(String),
    /// The size of this local variable is not known.
    UnknownSize(String),
    /// It has too many of these.
    TooLarge(&'static str),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoKernel(name) => write!(f, "`{name}` was not found in the source"),
            Self::Recursive(name) => write!(f, "`{name}` calls itself"),
            Self::UnknownSize(name) => write!(f, "the size of `{name}` is not known"),
            Self::TooLarge(what) => write!(f, "it has too many {what}"),
        }
    }
}

/// Which part of the work one launch does.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// One pair of groups in so many runs. With 0 none does, and the report has only the local size.
    pub period: u32,
    /// Which part of global memory is watched, from 0 to below [`Instrumented::phases`].
    pub phase: u32,
    /// Work-items in a group.
    pub group_size: u64,
}

/// One launch's kernel, instrumented.
pub struct Instrumented {
    /// The whole program.
    pub text: String,
    /// What it counts and checks.
    pub sites: Sites,
    layout: Layout,
    launch: Launch,
}

impl Instrumented {
    /// For the last of `launches`. The program also has the kernels of the others, as they are. `memories` has the
    /// size of each of the job's.
    pub fn new(
        unit: &Unit,
        launches: &[Launch],
        memories: &[u64],
        goal: Goal,
        device: &DeviceInfo,
    ) -> Result<Self, Refusal> {
        let (launch, earlier) = launches.split_last().ok_or_else(|| Refusal::NoKernel(String::new()))?;
        let kernel = unit.function(&launch.kernel).ok_or_else(|| Refusal::NoKernel(launch.kernel.clone()))?;
        let (mut functions, sizes) = (Vec::new(), Sizes::new(unit));
        add_with_helpers(unit, kernel, &mut Vec::new(), &mut functions)?;
        let regions = Regions::new(unit, &functions, launch, memories, &sizes)?;
        let printer = Printer { variables: &unit.variables, records: &unit.records };
        let mut marker = Marker::new(unit, &regions, &sizes, Varying::new(unit, &functions), goal);
        let copy = |function: &&Function| {
            let is_kernel = function.name == kernel.name;
            program::copy(
                &printer,
                function,
                marker.function(function, is_kernel),
                is_kernel.then_some(launch),
            )
        };
        let copies: String = functions.iter().map(copy).collect();
        let Marker { mut sites, wrappers, .. } = marker;
        sites.may_signal = may_signal(&functions);
        if sites.accesses.len() > layout::MOST_ACCESSES
            || sites.positions >> (64 - layout::POSITION_SHIFT) > 0
        {
            return Err(Refusal::TooLarge("statements"));
        }
        if product(&launch.global) > u32::MAX.into() {
            return Err(Refusal::TooLarge("work-items"));
        }
        let layout = Layout::new(&sites, goal, device);
        let mut text = layout.macros(&sites, goal, device) + include_str!("runtime.cl");
        text += &(program::finish(&sites, goal) + &program::watchers(&sites, &layout));
        text +=
            &program::original(unit, &printer, &Vec::from_iter(earlier.iter().map(|it| it.kernel.as_str())));
        for (site, (access, wrapper)) in (1..).zip(sites.accesses.iter().zip(&wrappers)) {
            text += &program::wrapper(&printer, site, access, wrapper, &sites, &layout);
        }
        Ok(Self { text: text + &copies, sites, layout, launch: launch.clone() })
    }

    /// The sizes of the report and of the shadow. Both start as zeros.
    pub fn added_bytes(&self) -> [usize; 2] {
        [4 * self.layout.report_words, 8 * self.layout.shadow_cells as usize]
    }

    /// The launches that it takes to watch all of global memory for races.
    pub fn phases(&self) -> u32 {
        self.layout.fold as u32
    }

    /// The added buffers are the memory `first_added` and the next.
    pub fn launch(&self, first_added: usize, plan: Plan) -> Launch {
        let groups = product(&self.launch.global).div_ceil(plan.group_size);
        let fitting = |items: usize| (items as u64 / plan.group_size).max(1);
        // One group of each stratum is sampled, and one of so many of those is traced.
        let stratum = groups.div_ceil(fitting(self.layout.sampled_items));
        let traced = groups.div_ceil(stratum).div_ceil(fitting(self.layout.traced_items));
        let words = [plan.period, plan.phase, stratum as u32, traced as u32];
        let added = [
            Argument::Memory(first_added),
            Argument::Memory(first_added + 1),
            Argument::Bytes(words.map(u32::to_le_bytes).concat()),
        ];
        let mut launch = Launch { kernel: marker::copy_name(&self.launch.kernel), ..self.launch.clone() };
        launch.args.extend(PARAMETERS.map(String::from).into_iter().zip(added));
        launch
    }
}

/// Adds each helper before its callers.
fn add_with_helpers<'a>(
    unit: &'a Unit,
    function: &'a Function,
    callers: &mut Vec<&'a str>,
    all: &mut Vec<&'a Function>,
) -> Result<(), Refusal> {
    if callers.contains(&&*function.name) {
        return Err(Refusal::Recursive(function.name.to_string()));
    }
    if all.iter().any(|it| it.name == function.name) {
        return Ok(());
    }
    callers.push(&function.name);
    for expr in Stmt::all_expressions(function.body.as_deref().unwrap_or_default()) {
        if let ExprKind::Call(name, _) = &expr.kind
            && let Some(helper) = unit.function(name)
        {
            add_with_helpers(unit, helper, callers, all)?;
        }
    }
    callers.pop();
    all.push(function);
    Ok(())
}

fn may_signal(functions: &[&Function]) -> bool {
    let all: Vec<_> = functions
        .iter()
        .flat_map(|it| Stmt::all_expressions(it.body.as_deref().unwrap_or_default()))
        .collect();
    let calls =
        |part: &str| all.iter().any(|it| matches!(&it.kind, ExprKind::Call(name, _) if name.contains(part)));
    let is_volatile = || all.iter().any(|it| it.ty.qualifiers.is_volatile);
    calls("_fence") && (calls("atom") || is_volatile())
        || calls("atomic_load")
        || calls("atomic_fetch") && calls("atomic_store")
}
