//! The text of a solver's program.

use std::fmt::Display;

use clpace_source::kernel::{KernelInfo, Parameter, ParameterKind};
use clpace_source::text::captures;

const RANDOM: &str = include_str!("random.cl");
const INLINE: &str = "#define INLINE static inline __attribute__((always_inline))\n";

pub fn macros(values: &[(&str, &dyn Display)]) -> String {
    values.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect()
}

/// Our kernels, such that a user's source may follow them and use any name. Our functions, types and
/// constants get the prefix `clpace_`, and our macros end here.
pub fn enclosed(parts: &[&str]) -> String {
    let text = [&[INLINE, RANDOM], parts].concat().join("\n");
    let names = captures(r"(?m)^(?:static|INLINE|__constant|void) [\w ]*?(\w+)[(\[]|^\} (\w+);", &text);
    let renamed: String = names.iter().map(|name| format!("#define {name} clpace_{name}\n")).collect();
    let ours = captures(r"(?m)^#define (\w+)", &text).into_iter().chain(names);
    let ended: String =
        ours.chain(["LANES".into(), "GROUP".into()]).map(|name| format!("#undef {name}\n")).collect();
    format!("{renamed}{text}\n{ended}")
}

/// For the C compiler, which cannot describe them. Our kernels take only pointers and `uint`.
pub fn signatures(text: &str) -> Vec<KernelInfo> {
    let parameter = |declaration: &str| Parameter {
        name: declaration.rsplit([' ', '*']).next().unwrap_or_default().into(),
        type_name: "uint".into(),
        kind: match declaration.contains('*') {
            true => ParameterKind::Global { writable: !declaration.contains("const") },
            false => ParameterKind::Value,
        },
    };
    let kernel = |declaration: &String| {
        let (name, parameters) = declaration.split_once('(')?;
        Some(KernelInfo {
            name: format!("clpace_{name}"),
            parameters: parameters.split(',').map(parameter).collect(),
            required_local: None,
            local_memory_bytes: 0,
            private_memory_bytes: 0,
            max_group_size: None,
        })
    };
    let ours = text.split("#undef LANES").next().unwrap_or_default();
    captures(r"(?m)^__kernel.*\nvoid (\w+\([^)]*)\)", ours).iter().filter_map(kernel).collect()
}
