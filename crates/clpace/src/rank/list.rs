//! Devices that a file describes.

use std::path::Path;

use serde_json::Value as Json;

use clpace_base::error::{Place, Result};
use clpace_base::files;
use clpace_base::limits;
use clpace_results::device::DeviceInfo;

/// A JSON list of devices that need not be present, or what `clpace devices --json` printed.
pub fn read_devices(path: &Path) -> Result<Vec<DeviceInfo>> {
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
        for wanted in ["compute_units", "clock_mhz"].into_iter().filter(|wanted| device.get(wanted).is_none())
        {
            let alike =
                |key: &&String| strsim::normalized_levenshtein(&squashed(key), &squashed(wanted)) > 0.6;
            if let Some(key) = device.as_object().into_iter().flat_map(|it| it.keys()).find(alike) {
                return Err(place
                    .error(format!("device {index} has `{key}`"))
                    .fix(format!("did you mean `{wanted}`?")));
            }
        }
        match serde_json::from_value::<DeviceInfo>(Json::Object(given.map(tidy).collect())) {
            Ok(_) if ["name", "type"].iter().any(|key| device[key].is_null()) => {
                Err(unfit(&format!("device {index} lacks a `name` or a `type`")))
            }
            Ok(device) => Ok(DeviceInfo { index, ..device }),
            Err(cause) => Err(unfit(&format!("in device {index}, {cause}"))),
        }
    };
    list.iter().enumerate().map(read).collect()
}
