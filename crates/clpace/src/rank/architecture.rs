//! What a device's properties say about its peak rate: its family, and the lanes in a compute unit.
//!
//! Lanes are fp32 fused multiply-adds a clock, as the vendors' architecture guides give them.

pub use clpace_results::Family;
use regex_lite::Regex;

use clpace_results::device::{DeviceInfo, DeviceType};

/// The first pattern that matches the lower-case name gives the value.
type Rules = &'static [(&'static str, f64)];

const NVIDIA_LANES: Rules = &[
    (r"\b(a100|a30|a800|p100|gp100|v100|gv100|t4|t(400|500|550|600|1000|1200|2000))\b", 64.0),
    (r"titan (v|rtx)|rtx 20[678]0|quadro rtx|gtx 16|mx ?[45]50|xavier", 64.0),
    (r"gtx 7(45|50)\b|\bk(620|1200|2200)\b|titan x", 128.0),
    (r"gtx (465|470|480|570|580|590)\b|tesla [cm]20", 32.0),
    (r"gt[xs]? ([45]\d\d|6[123]0)m?\b", 48.0),
    (r"gtx? [67]\d\dm?x?\b|(tesla|quadro|grid) k\d|gtx titan", 192.0),
];

const AMD_LANES: Rules = &[
    // AMD's own drivers count a pair of RDNA's units as one. RDNA 3 issues two operations a lane.
    (r"gfx1[1-9]\d\d", 256.0),
    (r"gfx10\d\d|gfx90a|gfx9[45]\d|\bmi[23]\d\d|rx [79]\d\d\d|pro w7\d\d\d", 128.0),
    (r"cypress|juniper|redwood|barts|turks|caicos|sumo|beavercreek", 80.0),
    (r"cedar|loveland|palm", 40.0),
];

const INTEL_LANES: Rules = &[(r"\bb[3-9]\d\d\b|\b1[34]0v\b|pro b\d\d|gpu max|\((lnl|bmg)|0x64[2ab]0", 16.0)];

const OTHER_LANES: Rules = &[
    (r"apple|musa|mtt", 128.0),
    (r"mali-t", 8.0),
    (r"immortalis|mali-g\d\d\d", 64.0),
    (r"adreno.*([6-9]\d\d|x1)", 256.0),
    (r"adreno", 48.0),
    // Four threads share a core's 16 lanes.
    (r"many integrated core|xeon phi", 4.0),
];

/// Cards whose fp64 rate is half of their fp32 rate, or thereabouts.
const FULL_FP64: &str = r"\b(a100|a30|a800|gh200|h100|h200|h800|b100|b200|gb200|p100|gp100|v100|gv100|k[248]0\w?)\b|titan v|gfx9(06|08|0a|[45]\d)|\bmi\d\d|gpu max|many integrated";
const INTEGRATED: &str = r"tegra|orin|xavier|apple|mali|adreno|immortalis|iris|hd graphics|gen\d\b.*(graphics|\[)|radeon(\(tm\))? graphics|\b\d\d0m\b.*radeon|radeon.*\b[678][4689]0m\b|spectre|kalindi|loveland";

fn matches(pattern: &str, text: &str) -> bool {
    Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text))
}

fn lookup(rules: Rules, name: &str) -> Option<f64> {
    rules.iter().find(|(pattern, _)| matches(pattern, name)).map(|&(_, value)| value)
}

pub struct Architecture {
    pub family: Family,
    pub lanes: f64,
    pub units: f64,
    pub clock_mhz: f64,
    /// The device gave no usable count of units or clock, or its vendor is unknown.
    pub assumed: bool,
    pub fp64_share: f64,
    /// It shares the host's memory.
    pub integrated: bool,
}

impl Architecture {
    pub fn of(device: &DeviceInfo) -> Self {
        let name = device.name.to_lowercase();
        let family = family(device, &name);
        let known_lanes = match family {
            Family::Nvidia => Some(
                device.compute_capability.map(nvidia_lanes).or(lookup(NVIDIA_LANES, &name)).unwrap_or(128.0),
            ),
            Family::Amd => Some(amd_lanes(device, &name)),
            // Lunar Lake shares this name with Meteor Lake, which has 112 units or more.
            Family::IntelGpu if name.contains("arc(tm) graphics") && device.compute_units <= 64 => Some(16.0),
            Family::IntelGpu => Some(lookup(INTEL_LANES, &name).unwrap_or(8.0)),
            Family::OtherGpu => lookup(OTHER_LANES, &name),
            Family::Cpu if device.float_vector_width >= 16 || name.contains("avx512") => Some(16.0),
            Family::Cpu => Some(8.0),
            Family::ArmCpu => Some(4.0),
        };
        let integrated = device.unified_memory || device.is_cpu() || matches(INTEGRATED, &name);
        // A clock below the first of these is an idle one, or none; the second is the family's usual one.
        let (idle, usual) = match family {
            Family::Nvidia | Family::Amd if !integrated => (450, 1000.0),
            Family::IntelGpu => (700, 1100.0),
            Family::Cpu => (1000, 2500.0),
            _ => (200, 600.0),
        };
        let mut units =
            if device.compute_units > 0 { device.compute_units as f64 } else { usual_units(family) };
        // Some drivers count the seven threads of each of an older Intel GPU's units.
        if family == Family::IntelGpu && integrated && units > 160.0 {
            units /= 7.0;
        }
        Self {
            family,
            lanes: known_lanes.unwrap_or(32.0),
            units,
            clock_mhz: if device.clock_mhz < idle { usual } else { device.clock_mhz as f64 },
            assumed: known_lanes.is_none() || device.compute_units == 0 || device.clock_mhz < idle,
            fp64_share: if device.is_cpu() || matches(FULL_FP64, &name) { 0.5 } else { 1.0 / 32.0 },
            integrated,
        }
    }

    pub fn peak_gflops(&self) -> f64 {
        2.0 * self.lanes * self.units * self.clock_mhz / 1000.0
    }
}

/// By the name first: a platform's vendor may run another maker's hardware.
fn family(device: &DeviceInfo, name: &str) -> Family {
    let vendor = device.vendor.to_lowercase();
    if device.is_cpu() {
        let small = matches(r"armv|cortex|^pthread$", name) || vendor == "arm";
        return if small { Family::ArmCpu } else { Family::Cpu };
    }
    let makers = [
        (r"mali|adreno|many integrated|^apple m|musa", Family::OtherGpu),
        (r"nvidia|geforce|quadro|tesla|titan|\b[gr]tx\b", Family::Nvidia),
        (r"\bamd\b|advanced micro|radeon|firepro|\bati\b|\bgfx\d", Family::Amd),
        (r"intel|\biris\b", Family::IntelGpu),
    ];
    let maker =
        |text: &str| makers.iter().find(|(pattern, _)| matches(pattern, text)).map(|&(_, family)| family);
    let by_vendor = if device.kind == DeviceType::Gpu { maker(&vendor) } else { None };
    maker(name).or(by_vendor).unwrap_or(Family::OtherGpu)
}

fn amd_lanes(device: &DeviceInfo, name: &str) -> f64 {
    let lanes = lookup(AMD_LANES, name).unwrap_or(64.0);
    // Mesa counts RDNA's units singly.
    let is_mesa = name.contains("radeonsi") || matches("rusticl|Clover", &device.platform);
    if is_mesa && matches(r"gfx1\d\d\d", name) { lanes / 2.0 } else { lanes }
}

fn usual_units(family: Family) -> f64 {
    match family {
        Family::IntelGpu => 16.0,
        Family::Amd => 8.0,
        _ => 4.0,
    }
}

/// From the table of arithmetic throughput in NVIDIA's CUDA programming guide.
fn nvidia_lanes(capability: [u32; 2]) -> f64 {
    match capability {
        [1, _] => 8.0,
        [2, 0] => 32.0,
        [2, _] => 48.0,
        [3, _] => 192.0,
        [6 | 8, 0] | [7, _] => 64.0,
        _ => 128.0,
    }
}
