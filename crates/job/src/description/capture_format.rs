//! Captures are stored jobs, so every released form of them must open.

use clpace_source::kernel::POCL_PREFIX;
use clpace_space::expr::Value;
use indexmap::IndexMap;

use super::{Argument, Form, JobDescription, LaunchDescription, Setting};

/// The first line of a capture's job file.
pub const CAPTURE_HEADING: &str = "# A captured launch. Its .bin files hold the program's own data.";

/// clpace 0.1 captured a kernel and its arguments under PoCL's internal names, such as `_cl_step`.
pub fn restore_names(job: &mut JobDescription) {
    restore(&mut job.launch, &mut job.args);
    for step in &mut job.steps {
        restore(&mut step.launch, &mut step.args);
    }
}

fn restore(launch: &mut LaunchDescription, args: &mut IndexMap<String, Argument>) {
    if let Some(kernel) = &mut launch.kernel {
        kernel.value = own_name(&kernel.value).to_owned();
    }
    *args = args.drain(..).map(|(name, arg)| (own_name(&name).to_owned(), arg)).collect();
    for argument in args.values_mut() {
        // A step's argument may name another's buffer.
        if let Argument::Value(Setting { form: Form::Scalar(Value::Str(text)), .. }) = argument {
            *text = own_name(text).into();
        }
    }
}

fn own_name(name: &str) -> &str {
    name.strip_prefix(POCL_PREFIX).unwrap_or(name)
}
