//! Builds this crate a second time, as the shared library that the first one embeds. Cargo installs only
//! executables, and cannot yet depend on another crate's shared library. So the hook has no dependencies.

use std::env::var;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src\ncargo::rustc-check-cfg=cfg(injected)");
    let library = Path::new(&var("OUT_DIR")?).join("hook.so");
    if var("CARGO_CFG_TARGET_OS")? != "linux" || var("CARGO_CFG_TARGET_POINTER_WIDTH")? != "64" {
        return Ok(std::fs::write(library, [])?);
    }
    let mut rustc = Command::new(var("RUSTC")?);
    rustc.args([
        "src/lib.rs",
        "--crate-name=clpace_hook",
        "--crate-type=cdylib",
        "--edition=2024",
        "--cfg=injected",
    ]);
    rustc.args(["-Copt-level=3", "-Clto", "-Cpanic=abort", "-Cstrip=symbols", "--cap-lints=allow"]);
    // A loader unloads a driver that has no platforms, and the drivers' tables would then point nowhere.
    rustc
        .arg("-Clink-arg=-Wl,-z,nodelete")
        .args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let status = rustc.arg("--target").arg(var("TARGET")?).arg("-o").arg(library).status()?;
    if status.success() { Ok(()) } else { Err("the hook does not build".into()) }
}
