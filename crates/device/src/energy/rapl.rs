//! The energy of the processor's packages, through Linux's powercap files.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const FOLDER: &str = "/sys/class/powercap";
/// Names another folder, such as the host's where it is mounted in a container.
const FOLDER_VARIABLE: &str = "CLPACE_POWERCAP";

struct Package {
    counter: PathBuf,
    /// The counter starts again from 0 after this many microjoules.
    range: u64,
    last: u64,
}

pub struct RaplCounter {
    packages: Vec<Package>,
    microjoules: u64,
}

fn read_number(path: &Path) -> Result<u64, String> {
    let text = std::fs::read_to_string(path).map_err(|error| match error.kind() {
        ErrorKind::PermissionDenied => format!("only root may read {}", path.display()),
        _ => format!("cannot read {}: {error}", path.display()),
    })?;
    text.trim().parse().map_err(|_| format!("{} holds no number", path.display()))
}

/// Other zones are parts of a package, or the same package through another driver.
fn is_package(zone: &Path) -> bool {
    zone.file_name().is_some_and(|name| name.to_string_lossy().starts_with("intel-rapl:"))
        && std::fs::read_to_string(zone.join("name")).is_ok_and(|name| name.starts_with("package"))
}

impl RaplCounter {
    pub fn open() -> Result<Self, String> {
        Self::in_folder(&std::env::var_os(FOLDER_VARIABLE).map_or(FOLDER.into(), PathBuf::from))
    }

    fn in_folder(folder: &Path) -> Result<Self, String> {
        let zones = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut packages = Vec::new();
        for zone in zones.filter(|zone| is_package(zone)) {
            let counter = zone.join("energy_uj");
            let (last, range) = (read_number(&counter)?, read_number(&zone.join("max_energy_range_uj"))?);
            packages.push(Package { counter, range, last });
        }
        if packages.is_empty() {
            return Err(format!("{} has no RAPL counter", folder.display()));
        }
        Ok(Self { packages, microjoules: 0 })
    }

    pub fn joules(&mut self) -> Result<f64, String> {
        for package in &mut self.packages {
            let now = read_number(&package.counter)?;
            let wrapped = package.range.saturating_sub(package.last).saturating_add(now);
            self.microjoules =
                self.microjoules.saturating_add(now.checked_sub(package.last).unwrap_or(wrapped));
            package.last = now;
        }
        Ok(self.microjoules as f64 / 1e6)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_are_summed_across_a_wrap_and_their_parts_are_left_out() {
        let folder = tempfile::tempdir().unwrap();
        let set = |zone: &str, name: &str, joules: u64| {
            let zone = folder.path().join(zone);
            std::fs::create_dir_all(&zone).unwrap();
            std::fs::write(zone.join("name"), name).unwrap();
            std::fs::write(zone.join("max_energy_range_uj"), "100000000\n").unwrap();
            std::fs::write(zone.join("energy_uj"), format!("{joules}000000\n")).unwrap();
        };
        let set_all = |[first, second, part]: [u64; 3]| {
            set("intel-rapl:0", "package-0", first);
            set("intel-rapl-mmio:0", "package-0", first);
            set("intel-rapl:1", "package-1", second);
            set("intel-rapl:0:0", "core", part);
        };
        set_all([10, 98, 1]);
        let mut counter = RaplCounter::in_folder(folder.path()).unwrap();
        set_all([13, 2, 50]);
        assert_eq!(counter.joules(), Ok(7.0));
    }
}
