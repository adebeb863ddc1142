//! The energy of an NVIDIA board, through NVML.

use clpace_results::device::{DeviceInfo, pci_address};
use nvml_wrapper::Nvml;
use nvml_wrapper::error::NvmlError;

/// The name that comes with the driver. The one without a version needs the toolkit.
const LIBRARY: &str = if cfg!(windows) { "nvml.dll" } else { "libnvidia-ml.so.1" };

pub struct NvidiaCounter {
    nvml: Nvml,
    index: u32,
}

fn cause(error: NvmlError) -> String {
    format!("NVML ({LIBRARY}) failed: {error}")
}

impl NvidiaCounter {
    pub fn open(device: &DeviceInfo) -> Result<Self, String> {
        let nvml = Nvml::builder().lib_path(LIBRARY.as_ref()).init().map_err(cause)?;
        let count = nvml.device_count().map_err(cause)?;
        // NVML and OpenCL may number the boards differently.
        let is_device = |&index: &u32| {
            let pci = nvml.device_by_index(index).and_then(|board| board.pci_info());
            pci.is_ok_and(|pci| device.pci_address == Some(pci_address(pci.domain, pci.bus, pci.device)))
        };
        let index = match (0..count).filter(is_device).collect::<Vec<_>>()[..] {
            [index] => index,
            [] if count == 1 => 0,
            _ => return Err(format!("its PCI address does not single out one of NVML's {count} boards")),
        };
        Ok(Self { nvml, index })
    }

    pub fn joules(&self) -> Result<f64, String> {
        let board = self.nvml.device_by_index(self.index).map_err(cause)?;
        Ok(board.total_energy_consumption().map_err(cause)? as f64 / 1e3)
    }
}
