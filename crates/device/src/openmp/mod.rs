//! C with OpenMP as a back end: built by the system's compiler, and called in the worker.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ops::Range;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clpace_base::bulk;
use clpace_results::clock::Stamps;
use clpace_results::device::{Backend, DeviceInfo, DeviceType};
use clpace_source::kernel::{KernelInfo, Launch, Parameter, ParameterKind};
use clpace_source::types::Pattern;
use libloading::Library;
use memmap2::MmapMut;

use crate::driver::{self, Driver, Ranges};
use crate::protocol::{Failure, MemorySetup, Result};

/// Full optimisation for this host, and the liberties with floats that OpenCL takes by default.
const FLAGS: [&str; 7] = [
    "-O3",
    "-march=native",
    "-ffp-contract=fast",
    "-fno-math-errno",
    "-fPIC",
    "-shared",
    "-Werror=implicit-function-declaration",
];

const USE_THREADS: &str = "#ifdef _OPENMP
void omp_set_num_threads(int);
#define clpace_use_threads omp_set_num_threads
#else
#define clpace_use_threads (void)
#endif";

type Entry = unsafe extern "C" fn(arguments: *const *const c_void, threads: i32, items: u64);

pub struct OpenMp {
    threads: u64,
    epoch: Instant,
}

impl OpenMp {
    pub fn new(threads: u64) -> Self {
        // Starts our own threads now: later, they would inherit the one core that OpenMP binds this thread to.
        rayon::current_num_threads();
        Self { threads, epoch: Instant::now() }
    }
}

/// With no core to spare, any other busy process pushes two threads onto one core, where each spins away
/// milliseconds while it waits for the other.
pub fn thread_binding(info: &DeviceInfo) -> Option<(&'static str, &'static str)> {
    const VARIABLE: &str = "OMP_PROC_BIND";
    let takes_every_core = info.backend == Backend::OpenMp && info.compute_units == info.max_sub_devices;
    if takes_every_core && std::env::var_os(VARIABLE).is_none() { Some((VARIABLE, "spread")) } else { None }
}

/// As for `make`, `CC` may have arguments.
fn compiler() -> Command {
    let line = std::env::var("CC").unwrap_or_default();
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("cc"));
    command.args(words);
    command
}

/// The host as a device, with the compiler as its driver. It holds whatever `opencl` does.
pub fn host(threads: Option<u64>, opencl: &DeviceInfo) -> Result<DeviceInfo> {
    let absent = |cause| {
        Failure::Refused(format!(
            "OpenMP needs a C compiler, and `{}` does not run: {cause}",
            compiler().get_program().display()
        ))
    };
    let version = compiler().arg("--version").output().map_err(absent)?.stdout;
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    let threads = threads.unwrap_or(cores);
    Ok(DeviceInfo {
        index: opencl.index,
        backend: Backend::OpenMp,
        name: format!("OpenMP on {threads} thread{}", if threads == 1 { "" } else { "s" }),
        kind: DeviceType::Cpu,
        platform: "OpenMP".into(),
        driver: String::from_utf8_lossy(&version).lines().next().unwrap_or_default().into(),
        compute_units: threads,
        max_sub_devices: cores,
        unified_memory: true,
        max_group_size: 1,
        global_memory_bytes: opencl.global_memory_bytes,
        max_buffer_bytes: opencl.max_buffer_bytes,
        max_constant_bytes: opencl.max_constant_bytes,
        ..DeviceInfo::default()
    })
}

/// Gives every function one signature, so that the C compiler passes the arguments and not we. An OpenCL
/// kernel is called once for each work-item.
fn entry(kernel: &KernelInfo, is_opencl: bool) -> String {
    let argument = |(index, Parameter { type_name, kind, .. }): (usize, &Parameter)| {
        let c_type = match type_name.as_str() {
            _ if *kind != ParameterKind::Value => "void *",
            "uchar" => "unsigned char",
            "ushort" => "unsigned short",
            "uint" => "unsigned",
            "long" => "long long",
            "ulong" => "unsigned long long",
            same => same,
        };
        format!("*({c_type} *)arguments[{index}]")
    };
    let name = &kernel.name;
    let arguments = kernel.parameters.iter().enumerate().map(argument).collect::<Vec<_>>().join(", ");
    let each =
        "_Pragma(\"omp parallel for schedule(dynamic)\") for (size_t i = 0; i < items; i++) clpace_item = i,";
    format!(
        "void clpace_{name}(void **arguments, int threads, unsigned long long items) {{
            clpace_use_threads(threads); {} {name}({arguments}); }}\n",
        if is_opencl { each } else { "" }
    )
}

impl Driver for OpenMp {
    type Buffer = RefCell<MmapMut>;
    type View = u64;
    type Compiled = &'static Library;
    type Ready = (Entry, Vec<Vec<u128>>, u64);
    type Event = Stamps;

    const IS_HOST: bool = true;

    fn buffer(&self, bytes: usize) -> Result<Self::Buffer> {
        Ok(MmapMut::map_anon(bytes)?.into())
    }

    fn view(&self, whole: &Self::Buffer, setup: &MemorySetup) -> Result<u64> {
        driver::plain_view(whole.borrow_mut().as_mut_ptr().expose_provenance() as u64, setup)
    }

    fn fill(&self, buffer: &Self::Buffer, range: Range<usize>, pattern: Pattern) -> Result<()> {
        bulk::in_pieces(&mut buffer.borrow_mut()[range], |_, it| {
            it.as_chunks_mut().0.fill(pattern.0.to_le_bytes())
        });
        Ok(())
    }

    fn write(&self, buffer: &Self::Buffer, offset: usize, data: &[u8]) -> Result<()> {
        bulk::copy(data, &mut buffer.borrow_mut()[offset..][..data.len()]);
        Ok(())
    }

    fn read(&self, buffer: &Self::Buffer, offset: usize, data: &mut [u8]) -> Result<()> {
        bulk::copy(&buffer.borrow()[offset..], data);
        Ok(())
    }

    fn copy(&self, from: (&Self::Buffer, usize), to: (&Self::Buffer, usize), bytes: usize) -> Result<()> {
        // On this thread alone, since others would still be spinning when the timed launch starts.
        to.0.borrow_mut()[to.1..][..bytes].copy_from_slice(&from.0.borrow()[from.1..][..bytes]);
        Ok(())
    }

    fn digests(&self, buffer: &Self::Buffer, ranges: Ranges) -> Result<[u64; 3]> {
        Ok(crate::digest::on_host(&buffer.borrow(), ranges))
    }

    fn build(
        &self,
        source: &str,
        options: &str,
        signature: Vec<KernelInfo>,
    ) -> Result<(&'static Library, Vec<KernelInfo>, String)> {
        let folder = tempfile::TempDir::with_prefix("clpace")?;
        let library = folder.path().join(libloading::library_filename("kernel"));
        let is_opencl = source.contains("\n__kernel");
        let mut cc = compiler();
        cc.args(FLAGS).arg("-I.");
        // Apple's compiler has no OpenMP, and one thread needs none.
        if self.threads > 1 || ["pragma omp", "omp.h"].iter().any(|it| source.contains(it)) {
            cc.arg("-fopenmp");
        }
        if driver::relaxes_math(options) {
            cc.arg("-ffast-math");
        }
        // From a file, since a compiler that ends early would break a pipe.
        let input = folder.path().join("kernel.c");
        cc.arg(&input);
        cc.args(driver::common_options(options)).arg("-lm").arg("-o").arg(&library);
        cc.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let header = if is_opencl { include_str!("opencl.h") } else { "" };
        let entries: String = signature.iter().map(|kernel| entry(kernel, is_opencl)).collect();
        std::fs::write(input, format!("{header}{source}\n{USE_THREADS}\n{entries}"))?;
        // From a thread that OpenMP has not bound to one core.
        let output = rayon::scope(|_| cc.output())?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        if !output.status.success() {
            return Err(Failure::Build(log));
        }
        // SAFETY: This runs the user's code, which is what a worker is for.
        let library = unsafe { Library::new(&library) }.map_err(|error| Failure::Build(error.to_string()))?;
        // Never unloaded: that could take the OpenMP runtime away from under its own threads.
        Ok((Box::leak(library.into()), signature, log))
    }

    fn bind(
        &mut self,
        library: &mut &'static Library,
        _: usize,
        kernel: &KernelInfo,
        launch: &Launch,
        views: &[&u64],
    ) -> Result<Self::Ready> {
        // SAFETY: `entry` defined this symbol with this signature.
        let function = unsafe { library.get::<Entry>(format!("clpace_{}", kernel.name)) };
        Ok((
            *function.map_err(|error| Failure::Refused(error.to_string()))?,
            driver::plain_arguments(kernel, launch, views)?,
            launch.global.iter().product(),
        ))
    }

    fn enqueue(&self, (function, arguments, items): &Self::Ready) -> Result<Stamps> {
        let pointers: Vec<*const c_void> = arguments.iter().map(|bytes| bytes.as_ptr().cast()).collect();
        let now = || self.epoch.elapsed().as_nanos() as u64;
        let started = now();
        // SAFETY: There is a pointer for each argument, and no buffer is borrowed. What the function does
        // is confined to this process.
        unsafe { function(pointers.as_ptr(), self.threads as i32, *items) };
        Ok(Stamps { started, ended: now(), ..Stamps::default() })
    }

    /// The call has returned by now. One that never does is ended by the worker's caller.
    fn wait_within(&self, event: &Stamps, limit: Duration) -> Result<()> {
        if Duration::from_nanos(event.ended - event.started) > limit {
            Err(Failure::Timeout(limit))
        } else {
            Ok(())
        }
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn stamps(&self, event: &Stamps) -> Result<Stamps> {
        Ok(*event)
    }
}
