//! OpenCL, inside a worker. A fault here costs one process, so a launch is allowed to do anything.

mod digest;
mod handle;
mod in_process;
mod info;
mod memory;
mod program;
mod queue;
mod session;
mod transfers;

pub use in_process::ReadyDevice;
pub use info::list;
pub use session::Session;
