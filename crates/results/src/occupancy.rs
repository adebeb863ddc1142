//! How many work-groups a compute unit can hold at once, and what limits that.

use serde::{Deserialize, Serialize};

use crate::device::DeviceInfo;

const WARP: u64 = 32;
/// NVIDIA hands out registers to a warp in blocks of this many.
const REGISTER_BLOCK: u64 = 256;

/// What one launch uses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resources {
    /// The kernel's name.
    pub kernel: String,
    /// For each work-item, where the compiler says.
    pub registers: Option<u64>,
    /// For each work-group, with the `__local` arguments.
    pub local_memory_bytes: u64,
    /// For each work-item.
    pub private_memory_bytes: u64,
    /// For each work-item, what does not fit in registers, where the compiler says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spilled_bytes: Option<u64>,
    /// `None` where the vendor publishes no rule, or the driver chooses the local size.
    pub occupancy: Option<Occupancy>,
}

/// How full a launch keeps a compute unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occupancy {
    /// Of the work-items that a compute unit can hold.
    pub share: f64,
    /// The work-groups that a unit holds at once.
    pub groups_per_unit: u64,
    /// What keeps it from holding more.
    pub limit: Limit,
    /// False for an estimate.
    pub exact: bool,
}

/// What limits the work-groups on a compute unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    /// No more groups of this size fit among the unit's work-items.
    WorkItems,
    /// The groups are so small that the unit holds as many as it can.
    Groups,
    /// The registers run out.
    Registers,
    /// The local memory runs out.
    LocalMemory,
}

/// A multiprocessor's capacities.
struct Unit {
    warps: u64,
    groups: u64,
    local_kib: u64,
    registers: u64,
    /// Each has its share of the registers.
    partitions: u64,
}

/// From the technical specifications in NVIDIA's CUDA programming guide. False where they are assumed.
fn nvidia_unit(capability: [u32; 2]) -> (Unit, bool) {
    let (warps, groups, local_kib, known) = match capability {
        [3, 7] => (64, 16, 112, true),
        [3, _] => (64, 16, 48, true),
        [5, 0 | 3] | [6, 0 | 2] => (64, 32, 64, true),
        [5, 2] | [6, 1] | [7, 0 | 2] => (64, 32, 96, true),
        [7, 5] => (32, 16, 64, true),
        [8, 0] => (64, 32, 164, true),
        [8, 6] => (48, 16, 100, true),
        [8, 7] => (48, 16, 164, true),
        [8, 9] => (48, 24, 100, true),
        [9 | 10, 0] => (64, 32, 228, true),
        _ => (48, 24, 100, false),
    };
    let registers = if capability == [3, 7] { 128 << 10 } else { 64 << 10 };
    (
        Unit { warps, groups, local_kib, registers, partitions: if capability == [6, 0] { 2 } else { 4 } },
        known,
    )
}

impl Occupancy {
    /// `None` where the device's vendor publishes no rule.
    pub fn of(
        device: &DeviceInfo,
        group_size: u64,
        registers: Option<u64>,
        local_bytes: u64,
    ) -> Option<Self> {
        match device.compute_capability {
            Some(capability) => Some(nvidia(capability, group_size, registers, local_bytes)),
            None => (!device.is_cpu() && device.vendor.contains("Advanced Micro"))
                .then(|| amd(group_size, local_bytes)),
        }
    }

    fn smallest(
        limits: &[(Limit, Option<u64>)],
        warps_in_group: u64,
        warps_in_unit: u64,
        exact: bool,
    ) -> Self {
        let known = limits.iter().filter_map(|&(limit, groups)| Some((limit, groups?)));
        let (limit, groups_per_unit) =
            known.min_by_key(|&(_, groups)| groups).unwrap_or((Limit::WorkItems, 0));
        Self {
            share: (groups_per_unit * warps_in_group) as f64 / warps_in_unit as f64,
            groups_per_unit,
            limit,
            exact,
        }
    }
}

fn nvidia(capability: [u32; 2], group_size: u64, registers: Option<u64>, local_bytes: u64) -> Occupancy {
    let (unit, known) = nvidia_unit(capability);
    let warps = group_size.div_ceil(WARP).max(1);
    let by_registers = registers.and_then(|each| {
        let per_partition =
            (unit.registers / unit.partitions).checked_div((each * WARP).next_multiple_of(REGISTER_BLOCK))?;
        Some(per_partition * unit.partitions / warps)
    });
    // From Ampere on, the system keeps a kilobyte for each group.
    let (reserved, block) = if capability[0] >= 8 { (1024, 128) } else { (0, 256) };
    let limits = [
        (Limit::WorkItems, Some(unit.warps / warps)),
        (Limit::Groups, Some(unit.groups)),
        (Limit::Registers, by_registers),
        (
            Limit::LocalMemory,
            (unit.local_kib << 10).checked_div((local_bytes + reserved).next_multiple_of(block)),
        ),
    ];
    Occupancy::smallest(&limits, warps, unit.warps, known && registers.is_some())
}

/// By GCN's rules: 40 wavefronts of 64, and 64 KiB. Registers are not known, so this is an upper bound.
fn amd(group_size: u64, local_bytes: u64) -> Occupancy {
    let waves = group_size.div_ceil(64).max(1);
    let limits = [
        (Limit::WorkItems, Some(40 / waves)),
        (Limit::LocalMemory, (64u64 << 10).checked_div(local_bytes.next_multiple_of(512))),
    ];
    Occupancy::smallest(&limits, waves, 40, false)
}

/// The registers of `kernel` in the log of NVIDIA's `-cl-nv-verbose`.
pub fn registers_in_log(log: &str, kernel: &str) -> Option<u64> {
    let (_, after) = log.split_once(&format!("entry function '{kernel}'"))?;
    after.split_once("Used ")?.1.split_once(" registers")?.0.parse().ok()
}

/// The bytes that `kernel` keeps on its stack, in the same log.
pub fn spilled_in_log(log: &str, kernel: &str) -> Option<u64> {
    let (_, after) = log.split_once(&format!("Function properties for {kernel}\n"))?;
    after.split_once(" bytes stack frame")?.0.rsplit(' ').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_binds_on_hopper() {
        for (group, registers, local, groups, limit) in [
            (256, 32, 0, 8, Limit::WorkItems),
            (32, 16, 0, 32, Limit::Groups),
            (256, 33, 0, 6, Limit::Registers),
            (96, 168, 0, 4, Limit::Registers),
            (64, 16, 48 << 10, 4, Limit::LocalMemory),
            (1024, 65, 0, 0, Limit::Registers),
        ] {
            let found = nvidia([9, 0], group, Some(registers), local);
            assert_eq!(
                (found.groups_per_unit, found.limit, found.exact),
                (groups, limit, true),
                "{group} {registers} {local}"
            );
        }
        assert!(!nvidia([9, 0], 64, None, 0).exact && !nvidia([99, 0], 64, Some(8), 0).exact);
    }

    #[test]
    fn a_log_gives_each_kernel_its_own_registers() {
        let log = "ptxas info : Compiling entry function 'ab' for 'sm_90'\nptxas info : Used 40 registers\n\
                   ptxas info : Compiling entry function 'a' for 'sm_90'\nptxas info : Used 8 registers, 4 bytes smem";
        assert_eq!(["a", "ab", "b"].map(|kernel| registers_in_log(log, kernel)), [Some(8), Some(40), None]);
        let log =
            "ptxas info : Function properties for a\nptxas . 96 bytes stack frame, 64 bytes spill stores";
        assert_eq!(["a", "b"].map(|kernel| spilled_in_log(log, kernel)), [Some(96), None]);
    }
}
