//! How close a kernel comes to what the device allows.

use clpace_results::occupancy::{Limit, Resources};
use clpace_results::roofline::{Bound, Roofline};
use clpace_results::units::{bytes, significant};

pub fn resources(it: &Resources) -> String {
    let registers = it.registers.map_or("unknown registers".into(), |count| format!("{count} registers"));
    let occupancy = it.occupancy.map_or("occupancy unknown".into(), |occupancy| {
        let limit = match occupancy.limit {
            Limit::WorkItems => "the work-items that a unit holds",
            Limit::Groups => "the number of groups",
            Limit::Registers => "registers",
            Limit::LocalMemory => "local memory",
        };
        let how = if occupancy.exact { "occupancy" } else { "estimated occupancy" };
        format!(
            "{how} {:.0}% ({} groups a unit), limited by {limit}",
            100.0 * occupancy.share,
            occupancy.groups_per_unit
        )
    });
    format!(
        "{} has {registers}, {} local and {} private; {occupancy}.\n",
        it.kernel,
        bytes(it.local_memory_bytes),
        bytes(it.private_memory_bytes)
    )
}

pub fn roofline(roofline: Option<&Roofline>) -> String {
    let Some(it) = roofline else { return "Run `clpace probe` to see its share of the roofline.\n".into() };
    let bound = match it.bound {
        Bound::Memory => format!("bound by memory ({} GB/s)", significant(it.peak_gbps)),
        Bound::Compute => {
            format!("bound by compute ({} GFLOP/s {})", significant(it.peak_gflops), it.arithmetic)
        }
        Bound::Launch | Bound::Transfer => "bound by the cost of launching".into(),
        Bound::Unknown => {
            "so memory does not explain the time; give `flops` to see whether compute does".into()
        }
        Bound::Neither => "so neither memory nor compute explains the time".into(),
    };
    let assumed = if it.bytes_assumed { ", if each buffer moves once" } else { "" };
    let cached = if it.share > 1.0 { " Above 100%, its data comes from a cache." } else { "" };
    let transfers =
        if it.bound_with_transfers == Bound::Transfer { " With transfers, they bound it." } else { "" };
    format!(
        "It reaches {}% of the roofline{assumed}, {bound}.{cached}{transfers}\n",
        significant(100.0 * it.share)
    )
}
