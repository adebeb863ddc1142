//! What a device must have, and what kind of work it is wanted for.

use super::Speeds;
use clpace_base::error::{Place, Result, suggest};
use clpace_results::device::DeviceInfo;
use clpace_results::units;

/// What a device must have to be picked.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Requirements {
    /// The least OpenCL version, as major and minor.
    pub opencl: Option<(u32, u32)>,
    /// Double precision.
    pub fp64: bool,
    /// OpenCL extensions, by name.
    pub extensions: Vec<String>,
    /// The least global memory.
    pub memory_bytes: u64,
}

impl Requirements {
    /// Adds `fp64`, `opencl=2.0`, `memory=8G`, or an extension's name.
    pub fn with(mut self, text: &str) -> Result<Self> {
        let unfit = || {
            Place::new(format!("--require {text}"))
                .error("not a requirement")
                .fix("write `fp64`, `opencl=2.0`, `memory=8G`, or an extension such as `cl_khr_fp16`")
        };
        match text.trim().split_once('=').map(|(key, value)| (key.trim_end_matches('>'), value)) {
            None if text.trim() == "fp64" => self.fp64 = true,
            None if text.trim().starts_with("cl") => self.extensions.push(text.trim().into()),
            Some(("opencl", value)) => self.opencl = Some(version(value).ok_or_else(unfit)?),
            Some(("memory", value)) => self.memory_bytes = byte_count(value).ok_or_else(unfit)?,
            _ => return Err(unfit()),
        }
        Ok(self)
    }

    /// What `device` lacks, if anything.
    pub fn unmet_by(&self, device: &DeviceInfo) -> Option<String> {
        let unsaid = [
            ("opencl_version", self.opencl.is_some() && device.opencl_version.is_empty()),
            ("extensions", (self.fp64 || !self.extensions.is_empty()) && device.extensions.is_empty()),
            ("global_memory_bytes", self.memory_bytes > 0 && device.global_memory_bytes == 0),
        ];
        if let Some((key, _)) = unsaid.iter().find(|(_, unsaid)| *unsaid) {
            Some(format!("it gives no `{key}`"))
        } else if let Some((major, minor)) =
            self.opencl.filter(|least| version(&device.opencl_version).is_none_or(|has| has < *least))
        {
            Some(format!("it lacks OpenCL {major}.{minor}"))
        } else if self.fp64 && !device.has_fp64() {
            Some("it lacks fp64".into())
        } else if device.global_memory_bytes < self.memory_bytes {
            Some(format!("it has only {} of memory", units::bytes(device.global_memory_bytes)))
        } else {
            self.extensions
                .iter()
                .find(|name| !device.extensions.contains(name))
                .map(|name| format!("it lacks {name}"))
        }
    }
}

fn version(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
    Some((major.parse().ok()?, minor.parse().ok()?))
}

fn byte_count(text: &str) -> Option<u64> {
    let text = text.to_uppercase();
    let text = text.trim_end_matches(['I', 'B']);
    let power = "KMGT".find(text.chars().last()?).map_or(0, |index| index + 1);
    let number: f64 =
        text[..text.len() - usize::from(power > 0)].parse().ok().filter(|number| *number >= 0.0)?;
    Some((number * 1024f64.powi(power as i32)) as u64)
}

/// How much each rate counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights([f64; 4]);

const WEIGHT_NAMES: [&str; 4] = ["compute", "fp64", "memory", "transfer"];

impl Default for Weights {
    fn default() -> Self {
        Self([1.0, 0.0, 0.0, 0.0])
    }
}

impl Weights {
    /// One kind of work, such as `memory`, or a mix, such as `compute=2,memory=1`.
    pub fn parse(text: &str) -> Result<Self> {
        let (place, mut weights) = (Place::new(format!("--work {text}")), [0.0; 4]);
        for part in text.split(',') {
            let (name, weight) = part.split_once('=').unwrap_or((part, "1"));
            let name = if name.trim() == "fp32" { "compute" } else { name.trim() };
            let index = WEIGHT_NAMES.iter().position(|known| *known == name);
            let index = index.ok_or_else(|| {
                place.error(format!("unknown kind of work `{name}`")).fix(suggest(name, WEIGHT_NAMES))
            })?;
            let weight = weight.trim().parse().ok().filter(|it: &f64| it.is_finite() && *it > 0.0);
            weights[index] = weight.ok_or_else(|| place.error("a weight is a number above 0"))?;
        }
        Ok(Self(weights))
    }

    /// The weighted geometric mean, which does not depend on the rates' units.
    pub fn score(&self, speeds: &Speeds) -> f64 {
        let (rates, total) =
            ([speeds.fp32, speeds.fp64, speeds.bandwidth, speeds.transfer], self.0.iter().sum::<f64>());
        rates.iter().zip(self.0).map(|(rate, weight)| rate.powf(weight / total)).product()
    }

    /// The rates that count, in words.
    pub fn describe(&self, speeds: &Speeds) -> String {
        let rates = [
            (speeds.fp32, "GFLOP/s fp32"),
            (speeds.fp64, "GFLOP/s fp64"),
            (speeds.bandwidth, "GB/s memory"),
            (speeds.transfer, "GB/s transfer"),
        ];
        let counted = rates.iter().zip(self.0).filter(|(_, weight)| *weight > 0.0);
        counted
            .map(|((rate, unit), _)| format!("{} {unit}", units::significant(*rate)))
            .collect::<Vec<_>>()
            .join(", ")
    }
}
