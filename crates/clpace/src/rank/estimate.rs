//! A device's rates from its properties alone. `benchmarks/estimate_fit.py` gives the constants.

use super::Speeds;
use super::architecture::{Architecture, Family};
use clpace_results::Estimate;
use clpace_results::device::DeviceInfo;

/// How much wider the range is where the units, the clock or the lanes had to be assumed.
const ASSUMED_SPREAD: f64 = 2.0;
/// Bandwidth in GB/s is `scale × GFLOP/s ^ power`: for a device with its own memory, and one without.
const OWN_MEMORY: (f64, f64) = (0.081, 0.94);
const SHARED_MEMORY: (f64, f64) = (1.39, 0.51);
/// The data ends at about this fp32 rate. Since then, by vendors' figures, graphics memory has grown only with
/// this power of it, while data-centre cards have kept up through stacked memory.
const KNEE_GFLOPS: f64 = 14_000.0;
const POWER_PAST_KNEE: f64 = 0.4;
const STACKED_MEMORY: (f64, f64) = (0.25, 0.86);
/// A copy over PCIe from pageable memory.
const BUS_GBPS: f64 = 10.0;

/// The median share of its peak that a family reaches, and the factor either way that holds nine in ten.
fn fit(family: Family) -> (f64, f64) {
    match family {
        Family::Nvidia => (0.99, 1.2),
        Family::Amd => (0.83, 1.3),
        Family::IntelGpu => (0.94, 5.2),
        Family::OtherGpu => (0.88, 4.6),
        Family::Cpu => (0.21, 4.3),
        Family::ArmCpu => (0.26, 2.0),
    }
}

/// Also says how, in words.
pub fn estimate(device: &DeviceInfo) -> (Speeds, Estimate, String) {
    let architecture = Architecture::of(device);
    let Architecture { family, lanes, units, clock_mhz, assumed, integrated, .. } = architecture;
    let (share, spread) = fit(family);
    let (peak_gflops, spread) =
        (architecture.peak_gflops(), if assumed { spread * ASSUMED_SPREAD } else { spread });
    let fp32 = share * peak_gflops;
    let law = |(scale, power): (f64, f64), gflops: f64| scale * gflops.powf(power);
    let bandwidth = match fp32 / KNEE_GFLOPS {
        _ if integrated => law(SHARED_MEMORY, fp32),
        past if past > 0.5 && architecture.fp64_share > 0.25 => law(STACKED_MEMORY, fp32),
        past => law(OWN_MEMORY, fp32.min(KNEE_GFLOPS)) * past.max(1.0).powf(POWER_PAST_KNEE),
    };
    let fp64 =
        if device.extensions.is_empty() || device.has_fp64() { fp32 * architecture.fp64_share } else { 0.0 };
    // A copy within the host's memory reads and writes it.
    let transfer = if integrated { (bandwidth / 2.0).max(1.5 * BUS_GBPS) } else { BUS_GBPS };
    let how = format!(
        "{units:.0} units × {lanes} lanes at {clock_mhz} MHz{}",
        if assumed { ", partly assumed" } else { "" }
    );
    (
        Speeds { fp32, fp64, bandwidth, transfer },
        Estimate { family, peak_gflops, integrated, low_gflops: fp32 / spread, high_gflops: fp32 * spread },
        how,
    )
}
