//! Measuring one device's ceilings.

use std::path::Path;

use crate::timer::{Clock, Sample};
use clpace_device::Blob;
use clpace_device::protocol::{MemorySetup, TimeMode};
use clpace_job::Macros;
use clpace_job::check::Pattern;
use clpace_results::device::DeviceInfo;
use clpace_results::stats::median;
use clpace_results::{Probe, Role};
use clpace_source::kernel::{Argument, Launch};
use clpace_source::text::{Source, SourceFile};

use crate::Result;
use crate::error::out_of_memory;
use crate::worker::{Candidate, ManagedWorker, ProgramSource};

/// As in the kernels: multiply-adds side by side and in a row in one round, loads in one, and a tile's length.
const CHAINS: u64 = 12;
const STEPS: u64 = 32;
const LOADS: u64 = 8;
const TILE: u64 = 256;
/// A launch is made this long, so that its start and its tail do not count.
const LAUNCH_NS: f64 = 5e6;
/// A ceiling is the best of these launches: noise only ever slows one down.
const LAUNCHES: usize = 8;
/// Far beyond any cache. A GPU needs the more, to run long enough.
const CPU_DATA_BYTES: u64 = 512 << 20;
const GPU_DATA_BYTES: u64 = 2 << 30;
const TRANSFER_BYTES: u64 = 16 << 20;
const OUT_BYTES: usize = 4096;

struct Prober<'a> {
    worker: &'a mut ManagedWorker,
    program: ProgramSource<'a>,
    setups: Vec<MemorySetup>,
    /// Work-items in a group, and groups that fill the device evenly.
    group: u64,
    groups: u64,
}

/// Lanes of each vector type: a CPU needs its full registers, and a GPU has lanes of its own.
struct Widths {
    float: u64,
    double: u64,
    half: u64,
    load: u64,
}

impl Widths {
    fn of(device: &DeviceInfo) -> Self {
        let float =
            device.float_vector_width.next_power_of_two().clamp(if device.is_cpu() { 4 } else { 1 }, 16);
        Self { float, double: float.div_ceil(2), half: (2 * float).min(16), load: float.max(4) }
    }

    fn options(&self, device: &DeviceInfo) -> String {
        let vector =
            |name: &str, width: u64| if width == 1 { name.to_owned() } else { format!("{name}{width}") };
        let mut macros = vec![
            ("FLOAT", vector("float", self.float)),
            ("UINT", vector("uint", self.float)),
            ("LOAD", vector("uint", self.load)),
        ];
        macros.extend(
            [("CHAINS", CHAINS), ("STEPS", STEPS), ("LOADS", LOADS), ("TILE", TILE)]
                .map(|(name, count)| (name, count.to_string())),
        );
        if device.has_fp64() {
            macros.push(("DOUBLE", vector("double", self.double)));
        }
        if device.has_fp16() {
            macros.push(("HALF", vector("half", self.half)));
        }
        macros.iter().map(|(name, text)| format!("-D{name}={text} ")).collect()
    }
}

pub fn measure(info: &DeviceInfo, worker: &mut ManagedWorker) -> Result<Probe> {
    let widths = Widths::of(info);
    let file = SourceFile { path: "probe.cl".into(), text: include_str!("probe.cl").into() };
    let source = Source::new(vec![file], &widths.options(info), Path::new(""))?;
    let program = ProgramSource::new(&source, Macros::default());
    worker.start()?;
    // Mali's limit for a kernel is below its device's.
    let limits = worker.build(&program)?.kernels.iter().filter_map(|it| it.max_group_size).min();
    let most = limits.unwrap_or(u64::MAX).min(info.max_group_size);
    let group = if info.is_cpu() { 1 } else { 1 << most.clamp(1, 256).ilog2() };
    let mut prober = Prober {
        worker,
        program,
        setups: vec![MemorySetup::plain(OUT_BYTES, Pattern(0), Role::Output)],
        group,
        groups: info.compute_units.max(1) * if info.is_cpu() { 32 } else { 48 },
    };
    let mut arithmetic = |kernel, width: u64| prober.rate(kernel, (2 * CHAINS * STEPS * width) as f64);
    Ok(Probe {
        fp32_gflops: arithmetic("fp32", widths.float)?,
        fp64_gflops: if info.has_fp64() { Some(arithmetic("fp64", widths.double)?) } else { None },
        fp16_gflops: if info.has_fp16() { Some(arithmetic("fp16", widths.half)?) } else { None },
        int32_gops: arithmetic("int32", widths.float)?,
        computes_correctly: prober.computes_correctly()?,
        local_gbps: prober.rate("read_local", (4 * widths.load * LOADS) as f64)?,
        launch_ns: median(&Clock::Wall.times(&prober.time("nothing", 1, 0, 200)?)),
        transfers: prober
            .worker
            .process()?
            .probe_transfers(TRANSFER_BYTES.min(info.max_buffer_bytes) as usize)?,
        global_gbps: prober.global_bandwidth(info, 4 * widths.load)?,
    })
}

impl Prober<'_> {
    fn time(&mut self, kernel: &str, groups: u64, rounds: u64, count: usize) -> Result<Vec<Sample>> {
        // Floats settle near this constant, far from overflow and from denormals. An integer takes 3.
        let constant: f32 = if kernel == "int32" { 3.0 } else { 0.125 };
        let args = [
            ("out", Argument::Memory(0)),
            ("data", Argument::Memory(1)),
            ("rounds", Argument::Bytes((rounds as i32).to_le_bytes().into())),
            ("constant_", Argument::Bytes(constant.to_le_bytes().into())),
        ];
        let (global, local, args) = (
            vec![groups * self.group],
            Some(vec![self.group]),
            args.map(|(name, it)| (name.into(), it)).into(),
        );
        let launches = vec![Launch { kernel: kernel.into(), global, local, args, ..Launch::default() }];
        Ok(self.worker.time(
            &Candidate { program: self.program.clone(), launches },
            &self.setups,
            count,
            TimeMode::Warm,
        )?)
    }

    fn quickest(&mut self, kernel: &str, groups: u64, rounds: u64, count: usize) -> Result<f64> {
        let samples = self.time(kernel, groups, rounds, count)?;
        Ok(Clock::choose(&samples).0.times(&samples).into_iter().fold(f64::INFINITY, f64::min))
    }

    /// In billions a second, where a work-item does `each_round` in a round.
    fn rate(&mut self, kernel: &str, each_round: f64) -> Result<f64> {
        const MOST_ROUNDS: u64 = 1 << 24;
        let mut rounds = 1;
        let mut ns = self.quickest(kernel, self.groups, rounds, 2)?;
        while ns < LAUNCH_NS / 2.0 && rounds < MOST_ROUNDS {
            rounds = ((rounds as f64 * (LAUNCH_NS / ns).min(64.0)) as u64).min(MOST_ROUNDS);
            ns = self.quickest(kernel, self.groups, rounds, 2)?;
        }
        let ns = ns.min(self.quickest(
            kernel,
            self.groups,
            rounds,
            if ns < 10.0 * LAUNCH_NS { LAUNCHES } else { 1 },
        )?);
        Ok((self.groups * self.group * rounds) as f64 * each_round / ns)
    }

    /// The integer kernel's result is exact, so the host can repeat it.
    fn computes_correctly(&mut self) -> Result<bool> {
        self.time("int32", 1, 2, 1)?;
        let mut out = Blob::new(OUT_BYTES).map_err(out_of_memory)?;
        self.worker.process()?.download(0, &mut out)?;
        let chain = |start: u32| (0..2 * STEPS).fold(start, |x, _| x.wrapping_mul(x).wrapping_add(3));
        Ok(out[..4] == (0..CHAINS as u32).map(chain).fold(0, u32::wrapping_add).to_le_bytes())
    }

    /// The best of a few block lengths.
    fn global_bandwidth(&mut self, device: &DeviceInfo, load_bytes: u64) -> Result<f64> {
        let wanted = if device.is_cpu() || device.unified_memory { CPU_DATA_BYTES } else { GPU_DATA_BYTES };
        let bytes = 1
            << wanted
                .min(device.max_buffer_bytes / 2)
                .min(device.global_memory_bytes / 8)
                .max(1 << 20)
                .ilog2();
        self.setups.push(MemorySetup::plain(bytes as usize, Pattern::usual(0), Role::Input));
        let lengths: &[u64] = if device.is_cpu() { &[2048] } else { &[1, 2, 8] };
        lengths.iter().try_fold(0.0, |best: f64, &rounds| {
            let groups = bytes / (load_bytes * LOADS * rounds * self.group);
            Ok(best.max(bytes as f64 / self.quickest("read_global", groups, rounds, LAUNCHES)?))
        })
    }
}
