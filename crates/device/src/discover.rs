//! Finding devices, even beside a driver that crashes or hangs.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use clpace_results::BrokenDriver;
use clpace_results::device::{Backend, DeviceInfo};
use tempfile::TempDir;

use crate::process::Process;
use crate::protocol::{Failure, Part, Position, Request, Result};
use crate::worker::{HOUSEKEEPING, Limits, Worker};
use crate::{Cancel, Resets, os};

/// Healthy drivers answer within a second or two. After this, each is asked alone.
const TOGETHER: Duration = Duration::from_secs(5);
const ALONE: Duration = Duration::from_secs(10);

/// A loader, as a worker sees it.
struct Loader {
    /// Names one driver, where another would bring the whole loader down.
    confinement: Option<TempDir>,
    /// The worker that listed the devices has started its drivers already.
    spare: Mutex<Option<Process>>,
}

/// A device on which workers can be started.
#[derive(Clone)]
pub struct Device {
    /// What its driver says of it.
    pub info: DeviceInfo,
    position: Position,
    part: Option<Part>,
    /// For another back end, the OpenCL device that gives the signatures and the right answer.
    pub opencl: Option<Box<Device>>,
    /// What has reset it.
    pub resets: Arc<Resets>,
    loader: Arc<Loader>,
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.info.fmt(f)
    }
}

impl Device {
    /// The same GPU through CUDA, or the host through OpenMP with `threads` or all of its cores.
    pub fn through(&self, backend: Backend, threads: Option<u64>) -> Result<Self> {
        let info = match backend {
            Backend::OpenCl => return Ok(self.clone()),
            Backend::Cuda if self.info.compute_capability.is_none() => {
                return Err(Failure::Refused(format!(
                    "CUDA needs an NVIDIA GPU, which {} is not",
                    self.info.name
                )));
            }
            Backend::Cuda => {
                DeviceInfo { name: format!("{} (CUDA)", self.info.name), backend, ..self.info.clone() }
            }
            Backend::OpenMp => crate::openmp::host(threads, &self.info)?,
        };
        Ok(Self { info, opencl: Some(self.clone().into()), ..self.clone() })
    }
    /// The nth of the sub-devices with these numbers of compute units.
    #[must_use]
    pub fn part(&self, units: &[u64], nth: usize) -> Self {
        let info = DeviceInfo { compute_units: units[nth], ..self.info.clone() };
        Self { info, part: Some(Part { units: units.to_vec(), nth }), ..self.clone() }
    }
    /// A worker with a context on this device. Its compiler runs in `folder`.
    pub fn open(&self, folder: &Path, limits: Limits) -> Result<Worker> {
        let variable = crate::openmp::thread_binding(&self.info);
        // The spare process has started already, so it cannot be given a variable.
        let spare = match self.loader.spare.lock() {
            Ok(mut spare) if variable.is_none() => spare.take(),
            _ => None,
        };
        let mut process = match spare {
            Some(process) => process,
            None => Process::start(self.loader.confinement.as_ref().map(TempDir::path), variable)?,
        };
        let folder = std::path::absolute(Path::new(".").join(folder))?;
        process.call::<()>(
            &Request::Open {
                info: self.info.clone().into(),
                position: self.position,
                part: self.part.clone(),
                folder,
            },
            HOUSEKEEPING,
            &limits.cancel,
        )?;
        Ok(Worker { process, limits, signature: Vec::new(), backend: self.info.backend })
    }
}

/// What the installed drivers offer.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Discovery {
    /// The devices of the drivers that work.
    pub devices: Vec<Device>,
    /// The drivers that crashed or hung.
    pub broken: Vec<BrokenDriver>,
}

/// Every device of every platform, in the loader's order.
pub fn discover(cancel: &Cancel) -> Discovery {
    let drivers = os::installed_drivers();
    let limit = if drivers.is_empty() { TOGETHER + ALONE } else { TOGETHER };
    let listings = match list(None, limit, cancel) {
        Err(Failure::Crashed(_) | Failure::Killed(_) | Failure::Timeout(_)) if !drivers.is_empty() => {
            std::thread::scope(|scope| {
                let alone = |library: &str| list(Some(confine(library)?), ALONE, cancel);
                let asking: Vec<_> = drivers
                    .iter()
                    .map(|(name, library)| (name, scope.spawn(move || alone(library))))
                    .collect();
                asking
                    .into_iter()
                    .filter_map(|(name, thread)| Some((name.clone(), thread.join().ok()?)))
                    .collect()
            })
        }
        listing => vec![("the OpenCL loader".to_owned(), listing)],
    };
    let mut all = Discovery::default();
    for (driver, listing) in listings {
        match listing {
            Ok(found) => {
                all.devices.extend(found.devices);
                all.broken.extend(found.broken);
            }
            Err(Failure::Timeout(limit)) => {
                all.broken.push(BrokenDriver { driver, problem: format!("it hung: no answer in {limit:?}") });
            }
            Err(failure) => all.broken.push(BrokenDriver { driver, problem: failure.to_string() }),
        }
    }
    all.devices.iter_mut().enumerate().for_each(|(index, device)| device.info.index = index);
    all
}

fn confine(library: &str) -> Result<TempDir> {
    let folder = TempDir::with_prefix("clpace")?;
    std::fs::write(folder.path().join("only.icd"), library)?;
    Ok(folder)
}

fn list(confinement: Option<TempDir>, limit: Duration, cancel: &Cancel) -> Result<Discovery> {
    let mut process = Process::start(confinement.as_ref().map(TempDir::path), None)?;
    let (found, broken): (Vec<(Position, DeviceInfo)>, _) = process.call(&Request::List, limit, cancel)?;
    let loader = Arc::new(Loader { confinement, spare: Mutex::new(Some(process)) });
    let device = |(position, info)| Device {
        info,
        position,
        part: None,
        opencl: None,
        resets: Arc::default(),
        loader: loader.clone(),
    };
    Ok(Discovery { devices: found.into_iter().map(device).collect(), broken })
}
