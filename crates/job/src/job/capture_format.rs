//! Captures are stored jobs, so every released form of them must open.

use super::node::{Kind, Node};
use clpace_source::kernel::POCL_PREFIX;
use clpace_space::expr::Value;

/// The first line of a capture's job file.
pub const CAPTURE_HEADING: &str = "# A captured launch. Its .bin files hold the program's own data.";

/// clpace 0.1 captured a kernel and its arguments under PoCL's internal names, such as `_cl_step`.
pub fn restore_names(job: &mut Node) {
    let Kind::Table(table) = &mut job.kind else { return };
    for (key, setting) in table {
        match (key.as_str(), &mut setting.kind) {
            ("kernel", _) => restore_text(setting),
            ("steps", Kind::List(steps)) => steps.iter_mut().for_each(restore_names),
            ("args", Kind::Table(args)) => {
                *args = args.drain(..).map(|(name, arg)| (own_name(&name).to_owned(), arg)).collect();
                // A step's argument may name another's buffer.
                args.values_mut().for_each(restore_text);
            }
            _ => {}
        }
    }
}

fn restore_text(setting: &mut Node) {
    if let Some(text) = setting.as_text() {
        setting.kind = Kind::Scalar(Value::from(own_name(text)));
    }
}

fn own_name(name: &str) -> &str {
    name.strip_prefix(POCL_PREFIX).unwrap_or(name)
}
