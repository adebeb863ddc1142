//! A device's queried properties.

use serde::{Deserialize, Serialize};

/// The kind of device, as its driver reports it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceType {
    /// A graphics processor.
    Gpu,
    /// The host's processor.
    Cpu,
    /// Any other device.
    #[default]
    Accelerator,
}

/// The interface through which a kernel runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// An OpenCL driver.
    #[default]
    OpenCl,
    /// A C compiler with OpenMP.
    OpenMp,
    /// NVIDIA's CUDA driver.
    Cuda,
}

impl Backend {
    /// Every back end.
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

/// What a device says about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeviceInfo {
    /// What `--device` takes.
    pub index: usize,
    /// The device's name.
    pub name: String,
    /// Who makes it.
    pub vendor: String,
    /// GPU, CPU or accelerator.
    #[serde(rename = "type")]
    pub kind: DeviceType,
    /// The back end.
    pub backend: Backend,
    /// The name of its OpenCL platform.
    pub platform: String,
    /// The driver's version.
    pub driver: String,
    /// The version of OpenCL that it supports.
    pub opencl_version: String,
    /// Its cores or multiprocessors.
    pub compute_units: u64,
    /// Its highest clock rate.
    pub clock_mhz: u64,
    /// The size of its global memory.
    pub global_memory_bytes: u64,
    /// It shares its memory with the host.
    pub unified_memory: bool,
    /// The largest buffer that it allocates.
    pub max_buffer_bytes: u64,
    /// The largest `__constant` buffer.
    pub max_constant_bytes: u64,
    /// The local memory that a work-group may use.
    pub local_memory_bytes: u64,
    /// The size of its global memory's cache.
    pub cache_bytes: u64,
    /// The most work-items in a work-group.
    pub max_group_size: u64,
    /// The largest local size along each dimension.
    pub max_local_sizes: Vec<u64>,
    /// The width of its vectors of floats.
    pub float_vector_width: u64,
    /// Into how many sub-devices it can be divided.
    pub max_sub_devices: u64,
    /// NVIDIA's, as major and minor.
    pub compute_capability: Option<[u32; 2]>,
    /// Bus and slot, after the domain unless that is 0, where the driver gives them.
    pub pci_address: Option<String>,
    /// How long a launch may take, where a display's watchdog may reset the GPU.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watchdog_ms: Option<u64>,
    /// Its place in the loader's list of platforms, and in that platform's list of devices.
    pub platform_index: usize,
    /// Its place in its platform's list of devices.
    pub device_index: usize,
    /// The OpenCL extensions that it supports.
    pub extensions: Vec<String>,
}

/// The form of [`DeviceInfo::pci_address`].
pub fn pci_address(domain: u32, bus: u32, slot: u32) -> String {
    if domain == 0 { format!("{bus:02x}:{slot:02x}") } else { format!("{domain:04x}:{bus:02x}:{slot:02x}") }
}

impl DeviceInfo {
    /// Whether it is the host's processor.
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

    /// Whether it computes in double precision.
    pub fn has_fp64(&self) -> bool {
        self.extensions.iter().any(|name| name == "cl_khr_fp64")
    }

    /// Whether it computes in half precision.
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
