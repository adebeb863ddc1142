//! The flags of the commands that choose among devices.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use clpace::{Depth, PickOptions, SplitOptions};
use clpace::{Requirements, Weights};
use clpace_results::device::DeviceInfo;

use crate::args::JobFlags;

#[derive(Args)]
pub struct Pick {
    /// Rank by running this job on each device
    #[arg(conflicts_with_all = ["estimate", "probe", "work"])]
    pub job: Option<PathBuf>,
    /// Rank by properties alone: of the devices here, or of those in a JSON list
    #[arg(long, value_name = "FILE", num_args = 0..=1, conflicts_with = "probe")]
    pub estimate: Option<Option<PathBuf>>,
    /// Probe the devices that have no stored probe
    #[arg(long)]
    probe: bool,
    /// compute, fp64, memory, transfer, or weights such as compute=2,memory=1 [default: compute]
    #[arg(long, alias = "weights")]
    work: Option<String>,
    /// fp64, opencl=2.0, memory=8G, or an extension
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    require: Vec<String>,
    /// The job's data stays on the device, so transfers do not count
    #[arg(long, requires = "job")]
    resident: bool,
    /// Pick at each of these sizes, and give the crossover
    #[arg(long, value_name = "NAME=V1,V2", requires = "job")]
    pub over: Vec<String>,
    /// Make this device every command's default
    #[arg(long, value_name = "DEVICE")]
    pub pin: Option<String>,
    /// Remove the pin
    #[arg(long, conflicts_with = "pin")]
    pub unpin: bool,
    /// Print only the pick, for another program
    #[arg(long, value_name = "FORM", conflicts_with = "json")]
    pub print: Option<Form>,
    #[command(flatten)]
    pub flags: JobFlags,
}

impl Pick {
    pub fn options(&self) -> clpace::Result<PickOptions> {
        Ok(PickOptions {
            requirements: self
                .require
                .iter()
                .try_fold(Requirements::default(), |all, text| all.with(text))?,
            weights: self.work.as_deref().map_or(Ok(Weights::default()), Weights::parse)?,
            depth: match (self.probe, &self.estimate) {
                (true, _) => Depth::Probe,
                (_, Some(_)) => Depth::Estimate,
                _ => Depth::Known,
            },
            resident: self.resident,
        })
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Form {
    /// For CLPACE_DEVICE
    Index,
    /// PLATFORM:DEVICE, as the loader numbers them
    Indices,
    /// For PYOPENCL_CTX; the platform by name, since pyopencl brings a loader of its own
    Pyopencl,
    Name,
}

impl Form {
    pub fn of(self, device: &DeviceInfo) -> String {
        match self {
            Self::Index => device.index.to_string(),
            Self::Indices => format!("{}:{}", device.platform_index, device.device_index),
            Self::Pyopencl => {
                format!("{}:{}", device.platform.split(':').next().unwrap_or_default(), device.device_index)
            }
            Self::Name => device.name.clone(),
        }
    }
}

#[derive(Args)]
pub struct Split {
    /// A .toml job, or a file of OpenCL C
    pub job: PathBuf,
    #[command(flatten)]
    pub team: TeamFlags,
    #[command(flatten)]
    pub flags: JobFlags,
}

#[derive(Args)]
pub struct TeamFlags {
    /// The devices to use, each as for --device [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    devices: Vec<String>,
    /// Use sub-devices of one device, with these numbers of compute units
    #[arg(long, value_name = "N,N", value_delimiter = ',', conflicts_with = "devices")]
    partition: Vec<u64>,
}

impl TeamFlags {
    pub fn options(&self) -> SplitOptions {
        SplitOptions { devices: self.devices.clone(), partition: self.partition.clone() }
    }
}

#[derive(Args)]
pub struct Portability {
    /// A .toml job, or a file of OpenCL C
    pub job: PathBuf,
    #[command(flatten)]
    pub team: TeamFlags,
    #[command(flatten)]
    pub search: crate::args::SearchFlags,
    #[command(flatten)]
    pub flags: JobFlags,
}
