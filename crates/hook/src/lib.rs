//! The library that clpace puts inside another OpenCL program, and the files through which the two talk.
//!
//! clpace writes [`LIBRARY`] and its settings into a folder, and has the program's OpenCL loader load it.
//! [`mod@format`] lays out that folder's files, with [`format::Record`] to write a line and [`format::Fields`]
//! to read one. [`cache`] holds built programs between runs. [`split`] divides a launch that a local size
//! does not divide, and [`staging`] a large copy. The code that runs in the program
//! is private, under `inside/`, where `call_table.rs` lists each call that it intercepts.

#![deny(missing_docs)]

pub mod cache;
pub mod format;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[allow(unsafe_code)]
#[cfg_attr(not(injected), allow(dead_code))]
mod inside;
pub mod split;
#[allow(unsafe_code)]
pub mod staging;

/// The shared library. It is empty on systems where there is none.
#[cfg(not(injected))]
pub const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/hook.so"));
