//! A device's queried properties.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceType {
    Gpu,
    Cpu,
    #[default]
    Accelerator,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    #[default]
    OpenCl,
    OpenMp,
    Cuda,
}

impl Backend {
    pub const ALL: [Self; 3] = [Self::OpenCl, Self::OpenMp, Self::Cuda];

    /// As flags and job files spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenCl => "opencl",
            Self::OpenMp => "openmp",
            Self::Cuda => "cuda",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeviceInfo {
    /// What `--device` takes.
    pub index: usize,
    pub name: String,
    pub vendor: String,
    #[serde(rename = "type")]
    pub kind: DeviceType,
    pub backend: Backend,
    pub platform: String,
    /// The driver's version.
    pub driver: String,
    pub opencl_version: String,
    pub compute_units: u64,
    pub clock_mhz: u64,
    pub global_memory_bytes: u64,
    pub unified_memory: bool,
    pub max_buffer_bytes: u64,
    pub max_constant_bytes: u64,
    pub local_memory_bytes: u64,
    pub cache_bytes: u64,
    pub max_group_size: u64,
    pub max_local_sizes: Vec<u64>,
    pub float_vector_width: u64,
    pub max_sub_devices: u64,
    /// NVIDIA's, as major and minor.
    pub compute_capability: Option<[u32; 2]>,
    /// Bus and slot, where the driver gives them.
    pub pci_address: Option<String>,
    /// Its place in the loader's list of platforms, and in that platform's list of devices.
    pub platform_index: usize,
    pub device_index: usize,
    pub extensions: Vec<String>,
}

impl DeviceInfo {
    pub fn is_cpu(&self) -> bool {
        self.kind == DeviceType::Cpu
    }

    /// What stored measurements of it depend on.
    pub fn identity(&self) -> String {
        format!("{} / {} / {} / {} units", self.platform, self.name, self.driver, self.compute_units)
    }

    /// Names it across changes of driver.
    pub fn place(&self) -> String {
        format!("{} / {} / {}", self.platform, self.device_index, self.name)
    }

    pub fn has_fp64(&self) -> bool {
        self.extensions.iter().any(|name| name == "cl_khr_fp64")
    }

    pub fn has_fp16(&self) -> bool {
        self.extensions.iter().any(|name| name == "cl_khr_fp16")
    }

    /// `wanted` is an index, `gpu`, `cpu` or part of a name.
    pub fn is_named_by(&self, wanted: &str) -> bool {
        let text = wanted.trim().to_lowercase();
        match (text.as_str(), text.parse::<usize>().ok().filter(|_| text.len() <= 2)) {
            (_, Some(index)) => self.index == index,
            ("gpu", _) => self.kind == DeviceType::Gpu,
            ("cpu", _) => self.is_cpu(),
            _ => {
                [&self.name, &self.vendor, &self.platform].iter().any(|it| it.to_lowercase().contains(&text))
            }
        }
    }

    /// For devices of two platforms: by their bus where both give it, and else by their name and size.
    pub fn is_same_gpu(&self, other: &Self) -> bool {
        let alike = match self.pci_address.as_ref().zip(other.pci_address.as_ref()) {
            Some((own, others)) => own == others,
            None => (&self.name, self.compute_units) == (&other.name, other.compute_units),
        };
        alike && [self, other].iter().all(|it| it.kind == DeviceType::Gpu)
    }
}
