//! OpenCL C: a program's text, its kernels' signatures and types, and what can be proved of them.

pub mod kernel;
pub mod safety;
pub mod text;
pub mod type_probe;
pub mod types;
