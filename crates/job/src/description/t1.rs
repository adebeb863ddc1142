//! T1 problems, as descriptions of ordinary jobs. Keys that mean nothing here are ignored.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value as Json;

use super::{Argument, ArgumentTable, JobDescription, List, Setting, Term, Text, Values};
use clpace_base::error::{InputError, Place, Result};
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

/// The job and, where only its space can be counted, why it cannot run.
pub fn read(path: &Path) -> Result<(JobDescription, Option<InputError>)> {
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
    let mut job = JobDescription { place: place.clone(), ..Default::default() };
    job.launch.global = Some(List::of([1u64], &place));
    job.launch.local = job.launch.global.clone();
    // In an argument's size, a parameter stands for the list of its values.
    let mut lists = Scope::default();
    if let Some(size) = Value::from_json(&spec["ProblemSize"]) {
        job.sizes.insert("ProblemSize".into(), Term::new(&*size.to_string(), &place));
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
        job.params.insert(name.clone(), Values::Listed(List::of(list, &place)));
        lists.constant(&name, values);
    }
    let conditions = &problem.configuration_space.conditions;
    job.constraints = Some(List::of(conditions.iter().map(|it| it.expression.as_str()), &place));
    if let Some(count) = problem.budget.iter().find(|it| it["Type"] == "ConfigurationCount") {
        job.budget = Some(Term::from_setting(&Setting::from_json(&count["BudgetValue"], &place))?);
    }

    let mut runnable = job.clone();
    Ok(match add_kernel(&mut runnable, spec, &lists, folder, &place) {
        Ok(()) => (runnable, None),
        Err(error) => (job, Some(error)),
    })
}

fn add_kernel(
    job: &mut JobDescription,
    spec: &Json,
    lists: &Scope,
    folder: &Path,
    place: &Place,
) -> Result<()> {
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
    let quoted =
        |json: &Json| -> Result<Text> { Ok(Text::new(Setting::from_json(json, place).text()?, place)) };
    job.source = Some(List::of([file], place));
    job.launch.kernel = Some(quoted(&spec["KernelName"])?);
    let options = list(&spec["CompilerOptions"]).iter().map(quoted).collect::<Result<_>>()?;
    job.options = Some(List { items: options, place: place.clone() });
    let axes = ["X", "Y", "Z"].into_iter().enumerate();
    let mut sizes: Vec<(String, String)> = axes.map(|(index, axis)| launch_size(spec, index, axis)).collect();
    while sizes.len() > 1 && sizes.pop_if(|(global, local)| global == "1" && local == "1").is_some() {}
    job.launch.global = Some(List::of(sizes.iter().map(|(global, _)| global.as_str()), place));
    job.launch.local = Some(List::of(sizes.iter().map(|(_, local)| local.as_str()), place));

    for (index, argument) in list(&spec["Arguments"]).iter().enumerate() {
        let name = argument["Name"].as_str().map_or(format!("argument{index}"), str::to_owned);
        job.args.insert(name, read_argument(argument, lists, place)?);
    }
    for reference in list(&spec["ReferenceArguments"]) {
        let name = text(&reference["TargetName"], "");
        let Some(Argument::Table(target)) = job.args.get_mut(&name) else {
            return Err(place.error(format!("the reference's target `{name}` is no buffer")));
        };
        let expected = contents(reference, place)?;
        target.expect = match expected.file {
            Some(file) => Some(file),
            None => Some(Argument::from(expected).to_setting()),
        };
        if let Some(threshold) = reference["ValidationThreshold"].as_f64() {
            let tolerance = Some(Setting::scalar(Value::Float(threshold), place));
            if reference["ValidationMethod"] == "SideBySideRelativeComparison" {
                target.rtol = tolerance;
            } else {
                target.atol = tolerance;
            }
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

fn read_argument(argument: &Json, lists: &Scope, place: &Place) -> Result<Argument> {
    let size = text(&argument["Size"], "1");
    let len = match Expr::parse(&size, lists, place).and_then(|size| size.count(&[])) {
        Ok(fixed) => Setting::scalar(fixed, place),
        Err(_) => Setting::scalar(&*size, place),
    };
    let buffer = match argument["MemoryType"].as_str() {
        Some("Scalar") => return Ok(Setting::from_json(&argument["FillValue"], place).into()),
        Some("Local") => ArgumentTable::at(place),
        Some("Vector") if argument["AccessType"] == "WriteOnly" => ArgumentTable::at(place),
        Some("Vector") => contents(argument, place)?,
        _ => {
            return Err(place.error(format!(
                "an argument's MemoryType is {}, which OpenCL lacks",
                argument["MemoryType"]
            )));
        }
    };
    Ok(ArgumentTable { len: Some(len), ..buffer }.into())
}

/// A table with a fill or a file.
fn contents(argument: &Json, place: &Place) -> Result<ArgumentTable> {
    let filled = |fill| Ok(ArgumentTable { fill: Some(fill), ..ArgumentTable::at(place) });
    let source = Setting::from_json(&argument["DataSource"], place);
    match argument["FillType"].as_str().unwrap_or("Constant") {
        "Constant" if argument["FillValue"].is_null() => filled(Setting::scalar(0, place)),
        "Constant" => filled(Setting::from_json(&argument["FillValue"], place)),
        "Random" => filled(Setting::scalar("random", place)),
        "Generator" => filled(source),
        "BinaryRaw" => Ok(ArgumentTable { file: Some(source), ..ArgumentTable::at(place) }),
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
