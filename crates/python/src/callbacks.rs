//! Calling the functions of a job in Python, from whichever thread needs them.

use clpace::model::expr::Value;
use clpace::model::job::check::Layout;
use indexmap::IndexMap;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

const MODULE: &str = "clpace._callbacks";

pub fn source(function: u64, params: &IndexMap<String, Value>) -> Result<String, String> {
    let params = serde_json::to_string(params).map_err(|cause| cause.to_string())?;
    Python::attach(|py| py.import(MODULE)?.call_method1("write_source", (function, params))?.extract())
        .map_err(|error: PyErr| error.to_string())
}

pub fn check(function: u64, layout: &Layout, found: &[u8], expected: &[u8]) -> Result<(), String> {
    let (number, width) = layout
        .uniform_scalar()
        .map_or(("uchar".into(), layout.size), |it| (it.name().to_string(), layout.size / it.size));
    let judge = |py: Python| {
        let arguments = (function, number, width, PyBytes::new(py, found), PyBytes::new(py, expected));
        py.import(MODULE)?.call_method1("judge", arguments)?.extract::<Option<String>>()
    };
    Python::attach(judge).map_err(|error: PyErr| error.to_string())?.map_or(Ok(()), Err)
}
