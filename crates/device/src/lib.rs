//! Devices behind one "build, launch, time" interface, served by worker processes.
//!
//! Drivers, compilers and users' kernels crash and hang, so none of them runs in the caller's process.
//!
//! [`discover`] lists the [`Device`]s, and [`Device::open`] starts a [`Worker`] on one. A worker builds, runs and
//! times kernels within its [`Limits`], and a [`Cancel`] stops it. [`protocol`] has what passes to and from it,
//! and a [`Blob`] carries bulk data. Only a [`ReadyDevice`] loads a driver into the caller's own process.

#![deny(missing_docs)]

#[allow(unsafe_code)]
mod blob;
mod cancel;
#[allow(unsafe_code)]
mod cuda;
mod digest;
mod discover;
mod driver;
mod energy;
#[allow(unsafe_code)]
mod entry;
mod memory;
#[allow(unsafe_code)]
mod opencl;
#[allow(unsafe_code)]
mod openmp;
#[allow(unsafe_code)]
mod os;
mod passes;
mod process;
pub mod protocol;
mod server;
mod session;
mod watchdog;
mod worker;

pub use blob::Blob;
pub use cancel::Cancel;
pub use discover::{Device, Discovery, discover};
pub use energy::EnergyCounter;
pub use entry::start_workers_with;
pub use opencl::{OwnEvent, ReadyDevice};
pub use os::{INSTALL_ADVICE, installed_drivers};
pub use server::serve as serve_worker;
pub use watchdog::Resets;
pub use worker::{Limits, Worker};
