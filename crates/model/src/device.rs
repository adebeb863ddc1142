//! A device's queried properties.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::error::{Place, Result};
use crate::{files, limits};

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

    /// A JSON list of devices that need not be present, or what `clpace devices --json` printed.
    pub fn read_list(path: &Path) -> Result<Vec<Self>> {
        let place = Place::new(path.display());
        let unfit = |cause: &dyn std::fmt::Display| {
            place
                .error(format!("not a list of devices: {cause}"))
                .fix("give each a `name`, `vendor`, `type`, `compute_units` and `clock_mhz`")
        };
        let json: Json = serde_json::from_str(&files::read_text(path, limits::SOURCE_FILE_BYTES)?)
            .map_err(|cause| unfit(&cause))?;
        let list = json
            .get("devices")
            .unwrap_or(&json)
            .as_array()
            .filter(|list| !list.is_empty())
            .ok_or_else(|| unfit(&"it lists none"))?;
        let read = |(index, device): (usize, &Json)| {
            let given = device.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
            let tidy = |(key, value): (&String, &Json)| match (key.as_str(), value) {
                ("type", Json::String(kind)) => (key.clone(), kind.to_lowercase().into()),
                ("opencl_version", Json::Number(version)) => (key.clone(), version.to_string().into()),
                (_, Json::Number(number)) if number.is_f64() => {
                    (key.clone(), (number.as_f64().unwrap_or(0.0).round() as u64).into())
                }
                _ => (key.clone(), value.clone()),
            };
            // Other keys are welcome, but one of these misspelt would leave its value to be assumed.
            let squashed = |key: &str| key.to_lowercase().replace(['_', '-', ' '], "").replace("max", "");
            for wanted in
                ["compute_units", "clock_mhz"].into_iter().filter(|wanted| device.get(wanted).is_none())
            {
                let alike =
                    |key: &&String| strsim::normalized_levenshtein(&squashed(key), &squashed(wanted)) > 0.6;
                if let Some(key) = device.as_object().into_iter().flat_map(|it| it.keys()).find(alike) {
                    return Err(place
                        .error(format!("device {index} has `{key}`"))
                        .fix(format!("did you mean `{wanted}`?")));
                }
            }
            match serde_json::from_value::<Self>(Json::Object(given.map(tidy).collect())) {
                Ok(_) if ["name", "type"].iter().any(|key| device[key].is_null()) => {
                    Err(unfit(&format!("device {index} lacks a `name` or a `type`")))
                }
                Ok(device) => Ok(Self { index, ..device }),
                Err(cause) => Err(unfit(&format!("in device {index}, {cause}"))),
            }
        };
        list.iter().enumerate().map(read).collect()
    }
}
