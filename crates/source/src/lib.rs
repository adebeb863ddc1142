//! OpenCL C: a program's text, its kernels' signatures and types, and what can be proved of them.
//!
//! [`text::Source`] is a job's files with their headers. [`kernel::KernelInfo`] is a kernel's signature as a
//! driver reports it, and [`kernel::Launch`] is one call of it. [`types::Layout`] says where the numbers of a
//! type lie, and [`type_probe::TypeProbe`] asks a driver for the layout of a user's type. [`safety::examine`]
//! proves that a launch's local size does not matter, or gives a [`safety::Doubt`]. [`instrument::Instrumented`]
//! is a kernel that counts and checks what it does. [`sample::run`] follows a few work-items on the host.

#![deny(missing_docs)]

pub mod instrument;
pub mod kernel;
mod raw_string;
pub mod repetition;
pub mod rewrite;
pub mod safety;
pub mod sample;
pub mod syntax;
pub mod text;
pub mod type_probe;
pub mod types;
