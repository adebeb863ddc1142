//! A device's queried properties, and choosing a device by index, kind or name.

use serde::{Deserialize, Serialize};

use crate::error::{Place, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceType {
    Gpu,
    Cpu,
    #[default]
    Accelerator,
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

    /// Orders devices where nothing was measured. Units and clocks compare only within a class.
    fn strength(&self) -> (bool, bool, u64) {
        (self.kind == DeviceType::Gpu, !self.unified_memory, self.compute_units * self.clock_mhz.max(1))
    }
}

/// The strongest of the devices that `wanted` fits: an index, `gpu`, `cpu` or part of a name.
pub fn select<'a>(devices: &'a [DeviceInfo], wanted: Option<&str>) -> Result<&'a DeviceInfo> {
    let text = wanted.unwrap_or_default().trim().to_lowercase();
    let index = text.parse::<usize>().ok().filter(|_| text.len() <= 2);
    let fits = |device: &&DeviceInfo| match (text.as_str(), index) {
        (_, Some(index)) => device.index == index,
        ("gpu", _) => device.kind == DeviceType::Gpu,
        ("cpu", _) => device.is_cpu(),
        _ => [&device.name, &device.vendor, &device.platform]
            .iter()
            .any(|it| it.to_lowercase().contains(&text)),
    };
    devices.iter().filter(fits).rev().max_by_key(|device| device.strength()).ok_or_else(|| {
        let known: Vec<String> = devices.iter().map(|it| format!("{} ({})", it.index, it.name)).collect();
        Place::default()
            .error(format!("no device matches `{text}`"))
            .fix(format!("use one of {}", known.join(", ")))
    })
}
