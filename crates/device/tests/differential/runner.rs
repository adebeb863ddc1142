//! Builds and launches kernels on the chosen driver, and compares what they leave in memory.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clpace_device::protocol::{MemorySetup, ProgramId, Start};
use clpace_device::{Blob, Cancel, Device, Limits, Worker};
use clpace_results::Role;
use clpace_source::kernel::Launch;
use clpace_source::types::Pattern;

use crate::generate::{Buffer, Element};

const LIMIT: Duration = Duration::from_secs(120);

/// What went wrong, in words.
pub type Outcome<T> = Result<T, String>;

pub struct Runner {
    device: Device,
    worker: Worker,
    /// Where Oclgrind reports bad accesses and races.
    log: Option<PathBuf>,
    /// The worker reads the starting contents from these.
    blobs: Vec<Blob>,
}

impl Runner {
    pub fn new() -> Self {
        let wanted = std::env::var("CLPACE_TEST_DEVICE").unwrap_or("Portable Computing Language".into());
        let is_wanted = |device: &Device| {
            let is_named = |name: &str| name.to_lowercase().contains(&wanted.to_lowercase());
            is_named(&device.info.name)
                || is_named(&device.info.platform)
                || wanted == "gpu" && !device.info.is_cpu()
        };
        let devices = clpace_device::discover(&Cancel::default()).devices;
        let device = devices.into_iter().find(is_wanted).expect("no device matches CLPACE_TEST_DEVICE");
        let log = std::env::var_os("OCLGRIND_LOG").map(PathBuf::from);
        Self { worker: open(&device), device, log, blobs: Vec::new() }
    }

    pub fn device_name(&self) -> &str {
        &self.device.info.name
    }

    /// After a fault. A new worker also starts Oclgrind's log afresh.
    pub fn restart(&mut self) {
        self.worker.kill();
        self.worker = open(&self.device);
    }

    pub fn build(&mut self, source: &str, options: &str) -> Outcome<ProgramId> {
        let built = self.worker.build(source.into(), options);
        built.map(|it| it.program).map_err(|failure| format!("the build failed: {failure}"))
    }

    pub fn release(&mut self, program: ProgramId) {
        self.worker.release(program).unwrap();
    }

    pub fn prepare(&mut self, buffers: &[Buffer]) {
        self.blobs.clear();
        let mut setups = Vec::new();
        for (at, buffer) in buffers.iter().enumerate() {
            let mut blob = Blob::new(buffer.contents.len()).unwrap();
            blob.copy_from_slice(&buffer.contents);
            let mut setup = MemorySetup::plain(blob.len(), Pattern::usual(at), Role::InPlace);
            setup.start = Start::Data(blob.path());
            // Oclgrind would take a read of a guard for a read in bounds.
            if self.log.is_some() && !buffer.is_written {
                setup.guard_bytes = 0;
            }
            setups.push(setup);
            self.blobs.push(blob);
        }
        self.worker.prepare(&setups).unwrap();
    }

    pub fn run_once(
        &mut self,
        source: &str,
        options: &str,
        launch: &Launch,
        buffers: &[Buffer],
    ) -> Outcome<Vec<Vec<u8>>> {
        let program = self.build(source, options)?;
        let outputs = self.run(program, launch, buffers)?;
        self.release(program);
        Ok(outputs)
    }

    /// Gives the contents of the buffers that the kernel may write. Everything else must stay as it was.
    pub fn run(&mut self, program: ProgramId, launch: &Launch, buffers: &[Buffer]) -> Outcome<Vec<Vec<u8>>> {
        let ran = self.worker.run(program, std::slice::from_ref(launch));
        let ran = ran.map_err(|failure| format!("the launch failed: {failure}"))?;
        let log = self.log.as_ref().and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
        if !log.trim().is_empty() {
            let start: Vec<&str> = log.trim().lines().take(14).collect();
            return Err(format!("the driver reports: {}", start.join("\n")));
        }
        let mut outputs = Vec::new();
        for (at, (buffer, found)) in buffers.iter().zip(ran.memories).enumerate() {
            if found.overran() || found.changed && !buffer.is_written {
                return Err(format!("a stray write to `{}`: {found:?}", buffer.name));
            }
            if buffer.is_written {
                let mut contents = Blob::new(buffer.contents.len()).unwrap();
                self.worker.download(at, &mut contents).unwrap();
                outputs.push(contents.to_vec());
            }
        }
        Ok(outputs)
    }
}

fn open(device: &Device) -> Worker {
    device.open(Path::new("."), Limits { build: LIMIT, launch: LIMIT, cancel: Cancel::default() }).unwrap()
}

/// Any NaN equals any other, because OpenCL leaves a NaN's payload open.
pub fn compare(buffers: &[Buffer], expected: &[Vec<u8>], found: &[Vec<u8>]) -> Outcome<()> {
    let written = buffers.iter().filter(|it| it.is_written);
    for ((Buffer { name, element, .. }, expected), found) in written.zip(expected).zip(found) {
        let pairs = expected.chunks(element.bytes()).zip(found.chunks(element.bytes()));
        let wrong: Vec<_> = pairs
            .enumerate()
            .filter(|(_, (a, b))| a != b)
            .map(|(at, (a, b))| (at, number(*element, a), number(*element, b)))
            .filter(|(_, a, b)| a != "NaN" || b != "NaN")
            .collect();
        if let Some((at, expected, found)) = wrong.first() {
            return Err(format!(
                "{} numbers of `{name}` differ: number {at} is {found}, not {expected}",
                wrong.len()
            ));
        }
    }
    Ok(())
}

fn number(element: Element, bytes: &[u8]) -> String {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    match element {
        Element::Float => format!("{:?}", f32::from_bits(bits as u32)),
        Element::Double => format!("{:?}", f64::from_bits(bits)),
        Element::Integer { .. } => format!("{bits:#x}"),
    }
}
