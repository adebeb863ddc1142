//! The commented job that `clpace init` writes from a kernel's signature.

use std::fmt::Write;

use super::Job;
use clpace_source::kernel::{KernelInfo, Parameter, ParameterKind};
use clpace_source::types::Layout;

const SIZE_NAMES: [&[&str]; 3] = [&["n"], &["width", "height"], &["width", "height", "depth"]];
const SIZE_VALUES: [u64; 3] = [1 << 20, 1024, 64];

/// What `init` knows about the kernel.
pub struct Outline<'a> {
    /// The source's path as the job should spell it.
    pub path: &'a str,
    /// The short form of the source.
    pub job: &'a Job,
    /// Its signature.
    pub kernel: &'a KernelInfo,
    /// The layout of each parameter that has one.
    pub layouts: Vec<Option<Layout>>,
}

/// The text of the job file.
pub fn write(outline: &Outline) -> String {
    let (source, kernel) = (&outline.job.source, outline.kernel);
    let axes = source.find_in(&kernel.name, r"get_(?:global|group|local)_id\s*\(\s*([012])\s*\)");
    let last_axis = axes.iter().filter_map(|axis| axis.parse::<usize>().ok()).max().unwrap_or(0);
    let sizes = SIZE_NAMES[last_axis];
    let quote = |text: &str| toml::Value::from(text).to_string();
    let list = |items: Vec<String>| format!("[{}]", items.join(", "));
    let global = list(sizes.iter().map(|size| quote(size)).collect());

    let mut job = format!(
        "# Time it with `clpace bench`, or tune it with `clpace tune`.\nsource = {}\n",
        quote(outline.path)
    );
    let _ = writeln!(job, "kernel = {}", quote(&kernel.name));
    job += &match source.options.as_str() {
        "" => "# options = \"-cl-mad-enable\"\n".into(),
        options => format!("options = {}\n", quote(options)),
    };
    let _ = writeln!(job, "global = {global}  # work-items, not groups");
    let local =
        list([["64"; 1].as_slice(), &["16"; 2], &["4"; 3]][last_axis].iter().map(|&it| it.into()).collect());
    if kernel.uses_local_memory() && kernel.required_local.is_none() {
        let _ =
            writeln!(job, "default_local = {local}  # check this: the size that the kernel was written for");
    }
    let _ = writeln!(job, "# local = {local}  # left out, `tune` searches the legal sizes");
    job += "# pad = true  # the kernel checks its bounds, so `global` may be rounded up\n";
    let _ = writeln!(job, "# flops = \"2 * {}\"  # with `bytes`, gives rates", sizes.join(" * "));
    job += "# constraints = [\"TILE <= 8\"]\n\n[sizes]  # `--set NAME=VALUE` overrides one\n";
    sizes.iter().for_each(|size| job += &format!("{size} = {}\n", SIZE_VALUES[last_axis]));
    job += "\n[params]  # macros to tune; the first value is the default\n# TILE = [1, 2, 4, 8]\n";
    for param in &outline.job.params {
        let _ = writeln!(job, "{} = {}", param.name, serde_json::json!(param.values));
    }
    job += "\n[args]  # check each length and value: these are guesses\n";
    for (parameter, layout) in kernel.parameters.iter().zip(&outline.layouts) {
        let Parameter { name, type_name, .. } = parameter;
        let (setting, remark) = argument(parameter, layout.as_ref(), sizes, &global);
        job += &match setting {
            Some(setting) => format!("{name} = {setting}  # {type_name}{remark}\n"),
            None => format!("# {name}: {type_name}{remark}\n"),
        };
    }
    job
}

fn argument(
    parameter: &Parameter,
    layout: Option<&Layout>,
    sizes: &[&str],
    global: &str,
) -> (Option<String>, &'static str) {
    let items = sizes.join(" * ");
    let integers = layout.is_some_and(Layout::has_wide_integers);
    let fill = if integers { "range = [0, 16]" } else { "fill = \"random\"" };
    let (setting, remark) = match parameter.kind {
        ParameterKind::Value if sizes.contains(&parameter.name.as_str()) => {
            return (None, ", takes the size of that name");
        }
        ParameterKind::Unsupported => return (None, ", which clpace cannot make"),
        ParameterKind::Value => match layout.map_or(1, |layout| layout.fields.len()) {
            1 if integers => (format!("\"{}\"", size_for(&parameter.name, sizes)), ""),
            1 => ("1".into(), ""),
            fields => (format!("[{}]", vec!["1"; fields].join(", ")), ", its numbers in order"),
        },
        ParameterKind::Global { writable: true } => (
            format!("{{ len = \"{items}\", {fill} }}"),
            " *, writable: drop the fill if it is only an output",
        ),
        ParameterKind::Global { .. } => {
            (format!("{{ len = \"{items}\", {fill} }}"), " *, an input; or file = \"x.npy\"")
        }
        ParameterKind::Constant => (format!("{{ len = 256, {fill} }}"), " *, constant"),
        ParameterKind::Local => ("{ len = \"local_size\" }".into(), " *, local"),
        ParameterKind::Image { dimensions, .. } => {
            let shape =
                if dimensions == sizes.len() { global.into() } else { format!("{:?}", vec![64; dimensions]) };
            (format!("{{ shape = {shape}, channels = 4 }}"), "; add `format` or `file` as needed")
        }
        ParameterKind::Sampler => {
            ("{ normalized = false, address = \"clamp_to_edge\", filter = \"nearest\" }".into(), "")
        }
    };
    (Some(setting), remark)
}

/// The size that an integer's name suggests, as `ny` and `rows` do the height.
fn size_for<'a>(name: &str, sizes: &[&'a str]) -> &'a str {
    let name = name.to_lowercase();
    let is = |axis: char, words: [&str; 2]| name.ends_with(axis) || words.contains(&name.as_str());
    let axis = [is('y', ["h", "rows"]), is('z', ["d", "slices"])].iter().position(|it| *it);
    axis.and_then(|axis| sizes.get(axis + 1)).unwrap_or(&sizes[0])
}
