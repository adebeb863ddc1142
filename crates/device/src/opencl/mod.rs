//! OpenCL, inside a worker. A fault here costs one process, so a launch is allowed to do anything.

mod digest;
mod handle;
mod info;
mod memory;
mod program;
mod queue;
mod session;

pub use info::list;
pub use session::Session;
