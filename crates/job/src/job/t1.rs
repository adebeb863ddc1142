//! T1 problems, as drafts of ordinary jobs. Keys that mean nothing here are ignored.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::job::JobDraft;
use crate::job::node::Node;
use clpace_base::error::{Place, Result};
use clpace_base::files;
use clpace_space::expr::{Expr, Scope, Value};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Problem {
    configuration_space: ConfigurationSpace,
    #[serde(default)]
    kernel_specification: Json,
    #[serde(default)]
    budget: Vec<Json>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ConfigurationSpace {
    tuning_parameters: Vec<Parameter>,
    #[serde(default)]
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Parameter {
    name: String,
    values: Value,
    default: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Condition {
    expression: String,
}

pub fn read(path: &Path) -> Result<JobDraft> {
    let place = Place::new(path.display());
    let problem: Problem =
        serde_json::from_str(&files::read_text(path, clpace_base::limits::JOB_FILE_BYTES)?).map_err(
            |cause| {
                let error = place.at_line(cause.line()).error(format!("not a T1 problem: {cause}"));
                error.fix(
            "a job is a `.toml` file, OpenCL C, or T1 as `.json`; for a tuner's results, use `tune --replay`",
        )
            },
        )?;
    let (folder, spec) = (path.parent().unwrap_or(Path::new("")), &problem.kernel_specification);
    let mut job = json!({ "global": 1, "local": 1, "params": {}, "sizes": {} });
    // In an argument's size, a parameter stands for the list of its values.
    let mut lists = Scope::default();
    if let Some(size) = Value::from_json(&spec["ProblemSize"]) {
        job["sizes"]["ProblemSize"] = json!(size.to_string());
        lists.constant("ProblemSize", size);
    }
    for Parameter { name, values, default } in problem.configuration_space.tuning_parameters {
        let values = if let Value::Str(text) = &values {
            Expr::parse(text, &lists, &place)?.eval(&[])?
        } else {
            values
        };
        let mut list = if let Value::List(items) = &values { items.to_vec() } else { vec![values.clone()] };
        list.sort_by_key(|value| Some(value) != default.as_ref());
        job["params"][&name] = json!(list);
        lists.constant(&name, values);
    }
    job["constraints"] = problem.configuration_space.conditions.into_iter().map(|it| it.expression).collect();
    if let Some(count) = problem.budget.iter().find(|it| it["Type"] == "ConfigurationCount") {
        job["budget"] = count["BudgetValue"].clone();
    }

    let mut runnable = job.clone();
    let draft = |job: &Json| JobDraft::from_t1(Node::from_json(job, &place), folder);
    Ok(match add_kernel(&mut runnable, spec, &lists, folder, &place) {
        Ok(()) => draft(&runnable),
        Err(error) => draft(&job).only_countable(error),
    })
}

fn add_kernel(job: &mut Json, spec: &Json, lists: &Scope, folder: &Path, place: &Place) -> Result<()> {
    if spec["Language"] != "OpenCL" {
        let error = place.error(format!("the kernel's language is {}, not OpenCL", spec["Language"]));
        return Err(error.fix("its space can still be counted, with `--count`"));
    }
    let file = spec["KernelFile"].as_str().unwrap_or_default();
    if !folder.join(file).is_file() {
        return Err(place
            .error(format!("the kernel file `{file}` is not there"))
            .fix("give its path from the T1 file"));
    }
    job["source"] = json!(file);
    job["kernel"] = spec["KernelName"].clone();
    job["options"] = json!(list(&spec["CompilerOptions"]));
    let axes = ["X", "Y", "Z"].into_iter().enumerate();
    let mut sizes: Vec<(String, String)> = axes.map(|(index, axis)| launch_size(spec, index, axis)).collect();
    while sizes.len() > 1 && sizes.pop_if(|(global, local)| global == "1" && local == "1").is_some() {}
    let (global, local): (Vec<_>, Vec<_>) = sizes.into_iter().unzip();
    (job["global"], job["local"]) = (json!(global), json!(local));

    job["args"] = json!({});
    for (index, argument) in list(&spec["Arguments"]).iter().enumerate() {
        let name = argument["Name"].as_str().map_or(format!("argument{index}"), str::to_owned);
        job["args"][name] = setting(argument, lists, place)?;
    }
    for reference in list(&spec["ReferenceArguments"]) {
        let name = text(&reference["TargetName"], "");
        let Some(target) = job["args"].get_mut(&name).filter(|target| target.is_object()) else {
            return Err(place.error(format!("the reference's target `{name}` is no buffer")));
        };
        target["expect"] = match contents(reference, place)? {
            ("file", path) => path,
            (key, fill) => json!({ key: fill }),
        };
        if let Some(threshold) = reference["ValidationThreshold"].as_f64() {
            target[if reference["ValidationMethod"] == "SideBySideRelativeComparison" {
                "rtol"
            } else {
                "atol"
            }] = json!(threshold);
        }
    }
    Ok(())
}

/// The expressions for the work-items and the local size along one axis.
fn launch_size(spec: &Json, index: usize, axis: &str) -> (String, String) {
    let (global, local) = (text(&spec["GlobalSize"][axis], "1"), text(&spec["LocalSize"][axis], "1"));
    let divisors: Vec<String> =
        list(&spec[format!("GridDiv{axis}")]).iter().map(|it| format!("({})", text(it, "1"))).collect();
    // Kernel Tuner's own keys come first: files that have them do not keep `GlobalSize` right.
    let items = if !divisors.is_empty() && index < list(&spec["ProblemSize"]).len() {
        format!("-(-ProblemSize[{index}] // ({})) * ({local})", divisors.join(" * "))
    } else if spec["GlobalSizeType"].as_str().is_some_and(|unit| unit != "OpenCL") && local != "1" {
        format!("({global}) * ({local})")
    } else {
        global
    };
    (items, local)
}

fn setting(argument: &Json, lists: &Scope, place: &Place) -> Result<Json> {
    let size = text(&argument["Size"], "1");
    let fixed = Expr::parse(&size, lists, place).and_then(|size| size.count(&[]));
    let mut buffer = json!({ "len": fixed.map_or(json!(size), |len| json!(len)) });
    match argument["MemoryType"].as_str() {
        Some("Scalar") => return Ok(argument["FillValue"].clone()),
        Some("Local") => {}
        Some("Vector") if argument["AccessType"] == "WriteOnly" => {}
        Some("Vector") => {
            let (key, value) = contents(argument, place)?;
            buffer[key] = value;
        }
        _ => {
            return Err(place.error(format!(
                "an argument's MemoryType is {}, which OpenCL lacks",
                argument["MemoryType"]
            )));
        }
    }
    Ok(buffer)
}

fn contents(argument: &Json, place: &Place) -> Result<(&'static str, Json)> {
    match argument["FillType"].as_str().unwrap_or("Constant") {
        "Constant" => {
            Ok(("fill", Some(&argument["FillValue"]).filter(|it| !it.is_null()).cloned().unwrap_or(json!(0))))
        }
        "Random" => Ok(("fill", json!("random"))),
        "Generator" => Ok(("fill", argument["DataSource"].clone())),
        "BinaryRaw" => Ok(("file", argument["DataSource"].clone())),
        other => Err(place
            .error(format!("the FillType {other} is not supported"))
            .fix("save the data as BinaryRaw")),
    }
}

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn text(json: &Json, missing: &str) -> String {
    match json {
        Json::Null => missing.into(),
        Json::String(text) => text.trim().into(),
        other => other.to_string(),
    }
}
