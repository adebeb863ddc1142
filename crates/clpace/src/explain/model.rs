//! From counts and traces to times. They are rough: they rank the findings, and predict nothing.

use clpace_results::Probe;
use clpace_results::device::DeviceInfo;
use clpace_source::instrument::{Access, CACHE_LINE_BYTES, Operations, Replay, SECTOR_BYTES, Traffic};
use clpace_source::syntax::Space;

use crate::inspection::InspectedStep;

/// The last cache is taken to be this much faster than memory.
const CACHE_SPEED: f64 = 2.0;
/// What it takes to convert to `double` and back, in instructions on a GPU and on a CPU.
const CONVERSIONS: [f64; 2] = [16.0, 2.0];
/// One atomic operation on an address that others want too.
const CONTENDED_NS: [f64; 2] = [2.0, 10.0];
/// An address that so many atomics share is contended.
const CROWD: f64 = 8.0;
/// A load after a store to its address waits this many instructions on a CPU.
const FORWARDING: f64 = 8.0;

/// The lanes that run together on a device. `None` for a CPU.
pub fn own_warp(device: &DeviceInfo) -> Option<u32> {
    if device.is_cpu() {
        return None;
    }
    let is_gcn = device.name.starts_with("gfx") && !device.name.starts_with("gfx1");
    Some(if is_gcn { 64 } else { 32 })
}

/// What each thing costs the whole device, in nanoseconds.
pub struct Costs {
    /// 1 on a CPU.
    pub lanes: f64,
    /// The figures are those of a middling GPU, and not of the device.
    pub is_assumed: bool,
    pub units: f64,
    /// For one warp.
    pub instruction: f64,
    pub double: f64,
    /// Of the first cache or of local memory.
    pub turn: f64,
    /// From memory, and from the last cache.
    pub memory_byte: f64,
    pub cached_byte: f64,
}

impl Costs {
    pub fn new(device: &DeviceInfo, probe: &Probe, warp: Option<u32>) -> Self {
        let is_assumed = device.is_cpu() && warp.is_some();
        let middling = Probe {
            fp32_gflops: 20e3,
            fp64_gflops: Some(625.0),
            global_gbps: 600.0,
            local_gbps: 10e3,
            ..Probe::default()
        };
        let (probe, units) =
            if is_assumed { (&middling, 80.0) } else { (probe, device.compute_units.max(1) as f64) };
        let (lanes, memory_byte) = (f64::from(warp.unwrap_or(1)), probe.global_gbps.recip());
        let (instruction, double, turn) = match warp {
            Some(_) => (
                2.0 * lanes / probe.fp32_gflops,
                1.5 * lanes / probe.fp64_gflops.unwrap_or(probe.fp32_gflops),
                128.0 / probe.local_gbps,
            ),
            None => {
                // Two instructions in a cycle, on each core.
                let instruction = 500.0 / (units * (device.clock_mhz as f64).max(1000.0));
                (instruction, instruction, instruction)
            }
        };
        Self {
            lanes,
            is_assumed,
            units,
            instruction,
            double,
            turn,
            memory_byte,
            cached_byte: memory_byte / CACHE_SPEED,
        }
    }

    pub fn is_cpu(&self) -> bool {
        self.lanes == 1.0
    }

    fn either(&self, [gpu, cpu]: [f64; 2]) -> f64 {
        if self.is_cpu() { cpu } else { gpu }
    }
}

/// One access in the whole launch.
pub struct AccessModel<'a> {
    pub access: &'a Access,
    pub traffic: &'a Traffic,
    /// From the traced requests to all.
    pub scale: f64,
    /// In the first cache or local memory, and what that would be with the best addresses.
    pub near_ns: f64,
    pub least_near_ns: f64,
    /// Beyond that cache.
    pub far_ns: f64,
    /// Waiting for other atomics, or for the work-item's own store.
    pub waiting_ns: f64,
}

impl AccessModel<'_> {
    pub fn ns(&self) -> f64 {
        self.near_ns + self.far_ns + self.waiting_ns
    }
}

/// One step in the whole launch.
pub struct StepModel<'a> {
    pub step: &'a InspectedStep,
    pub costs: &'a Costs,
    pub replay: Replay,
    /// As it was timed.
    pub measured_ns: f64,
}

impl<'a> StepModel<'a> {
    pub fn new(step: &'a InspectedStep, costs: &'a Costs, measured_ns: f64) -> Self {
        Self { step, costs, replay: step.report().replay(costs.lanes as usize), measured_ns }
    }

    pub fn active_lanes(&self, block: usize) -> f64 {
        self.replay.active_lanes[block].unwrap_or(1.0)
    }

    /// How often warps run a block.
    pub fn runs(&self, block: usize) -> f64 {
        self.step.counts[block] / (self.active_lanes(block) * self.costs.lanes)
    }

    pub fn costly_ns(&self, it: &Operations, instructions: u32) -> f64 {
        // Such a function on doubles is made of operations on doubles.
        self.runs(it.block)
            * f64::from(instructions)
            * if it.floats[2] > 0 { self.costs.double } else { self.costs.instruction }
    }

    pub fn accidental_double_ns(&self, it: &Operations) -> f64 {
        if it.accidental_doubles == 0 {
            return 0.0;
        }
        let converting = self.costs.either(CONVERSIONS) * self.costs.instruction;
        self.runs(it.block) * (f64::from(it.accidental_doubles) * self.costs.double + converting)
    }

    pub fn arithmetic_ns(&self, it: &Operations) -> f64 {
        let meant_doubles = f64::from(it.floats[2] - it.accidental_doubles) * self.costs.double;
        self.runs(it.block) * (f64::from(it.instructions) * self.costs.instruction + meant_doubles)
            + self.accidental_double_ns(it)
            + it.costly.iter().map(|(_, instructions)| self.costly_ns(it, *instructions)).sum::<f64>()
    }

    /// Those that a traced work-item made.
    pub fn accesses(&self) -> impl Iterator<Item = AccessModel<'_>> {
        let all = self.step.sites().accesses.iter().zip(&self.replay.traffic);
        all.filter(|(_, traffic)| traffic.requests > 0).map(|(access, traffic)| self.access(access, traffic))
    }

    fn access(&self, access: &'a Access, traffic: &'a Traffic) -> AccessModel<'a> {
        let (costs, scale) = (self.costs, self.step.counts[access.block] / traffic.all_lanes as f64);
        let [turns, fewest] =
            if costs.is_cpu() { [traffic.requests; 2] } else { [traffic.turns, traffic.fewest_turns] };
        // A GPU's first cache passes each store on.
        let far_bytes = match access.space {
            Space::Local => 0,
            _ if costs.is_cpu() => traffic.new_lines * CACHE_LINE_BYTES,
            _ if access.action.stores() => traffic.sectors * SECTOR_BYTES,
            _ => traffic.new_sectors * SECTOR_BYTES,
        };
        let crowd = traffic.lanes as f64 / traffic.new_addresses.max(1) as f64;
        let replays = traffic.collisions.saturating_sub(traffic.requests) as f64 * 2.0 * costs.turn;
        let waiting = match (access.action.is_atomic(), access.space) {
            (true, Space::Local) => replays,
            (true, _) if crowd >= CROWD => {
                replays.max(costs.either([crowd, traffic.lanes as f64]) * costs.either(CONTENDED_NS))
            }
            (false, _) if costs.is_cpu() && access.action.stores() => {
                traffic.own_repeats as f64 * FORWARDING * costs.instruction
            }
            _ => 0.0,
        };
        AccessModel {
            access,
            traffic,
            scale,
            near_ns: scale * turns as f64 * costs.turn,
            least_near_ns: scale * fewest as f64 * costs.turn,
            far_ns: scale * far_bytes as f64 * costs.cached_byte,
            waiting_ns: scale * waiting,
        }
    }

    pub fn all_arithmetic_ns(&self) -> f64 {
        self.step.sites().operations.iter().map(|it| self.arithmetic_ns(it)).sum()
    }

    pub fn all_accesses_ns(&self) -> f64 {
        self.accesses().map(|it| it.ns()).sum()
    }

    /// What the operations on floats take at the least.
    pub fn floats_ns(&self) -> f64 {
        let [half, float, double, _] = self.step.operations();
        ((half + float) / 2.0 * self.costs.instruction + double * self.costs.double) / self.costs.lanes
    }

    /// What the bytes that must move take at the least.
    pub fn memory_ns(&self) -> f64 {
        self.step.least_bytes().iter().sum::<f64>() * self.costs.memory_byte
    }

    pub fn total_ns(&self) -> f64 {
        (self.all_arithmetic_ns() + self.all_accesses_ns()).max(self.memory_ns()).max(f64::MIN_POSITIVE)
    }
}
