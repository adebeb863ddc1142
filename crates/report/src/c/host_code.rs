//! The lines that put a winner into the user's own host code.

use clpace_results::{Configuration, Finalist, LaunchSize};

use super::literal::c_string;

pub fn render(best: &Finalist) -> String {
    build_and_launch(&best.build_options, &best.configuration)
}

pub fn build_and_launch(build_options: &str, configuration: &Configuration) -> String {
    let mut lines = Vec::new();
    if !build_options.is_empty() {
        lines.push(format!("clBuildProgram(program, 1, &device, {}, NULL, NULL);", c_string(build_options)));
    }
    let launches = configuration.launches();
    for (index, LaunchSize { global, local }) in
        launches.iter().enumerate().filter(|(_, it)| !it.global.is_empty())
    {
        let suffix = if launches.len() == 1 { String::new() } else { (index + 1).to_string() };
        let array = |name, sizes: &[u64]| {
            format!(
                "const size_t {name}{suffix}[] = {{{}}};",
                sizes.iter().map(u64::to_string).collect::<Vec<_>>().join(", ")
            )
        };
        lines.push(array("global", global));
        lines.extend(local.as_ref().map(|local| array("local", local)));
        let local = if local.is_some() { format!("local{suffix}") } else { "NULL".into() };
        let axes = global.len();
        lines.push(format!("clEnqueueNDRangeKernel(queue, kernel{suffix}, {axes}, NULL, global{suffix}, {local}, 0, NULL, NULL);"));
    }
    lines.iter().map(|line| format!("  {line}\n")).collect()
}
