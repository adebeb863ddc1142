//! OpenCL, inside a worker. A fault here costs one process, so a launch is allowed to do anything.

mod backend;
mod binary;
mod digest;
mod handle;
mod in_process;
mod includes;
mod info;
mod program;
mod queue;
mod staging;
mod transfers;
mod views;

pub use backend::OpenCl;
pub use in_process::{OwnEvent, ReadyDevice};
pub use info::list;
