//! The library that clpace puts inside another OpenCL program, and the files through which the two talk.

pub mod format;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[allow(unsafe_code)]
#[cfg_attr(not(injected), allow(dead_code))]
mod inside;
pub mod split;

/// The shared library. It is empty on systems where there is none.
#[cfg(not(injected))]
pub const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/hook.so"));
