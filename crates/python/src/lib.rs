//! `clpace._native`. Requests and results cross as JSON, and the Python package gives them their shape.

#![deny(missing_docs)]

mod callbacks;
mod comparing;
mod request;
mod touring;
mod tracing;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clpace::{Cancel, Error, HeldArray, Transport};
use clpace_base::overwrites::{FileUse, Output};
use clpace_results::Document;
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use request::{JobSpec, Request, Settings};
use serde::de::DeserializeOwned;

pyo3::import_exception!(clpace._errors, InputError);
pyo3::import_exception!(clpace._errors, CheckError);
pyo3::import_exception!(clpace._errors, NoDeviceError);

/// How soon Ctrl-C is noticed.
const POLL: Duration = Duration::from_millis(50);

fn raised(error: Error) -> PyErr {
    match error {
        Error::Input(_) | Error::Unsaved { .. } => InputError::new_err(error.to_string()),
        Error::NoDevice(message) => NoDeviceError::new_err(message),
        Error::Interrupted => pyo3::exceptions::PyKeyboardInterrupt::new_err(()),
        // A failed check, and any kind of error that has no exception of its own.
        _ => CheckError::new_err(error.to_string()),
    }
}

/// An error names the argument as the caller wrote it, without the request's own levels.
fn parsed<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    let value: serde_json::Value =
        serde_json::from_str(json).map_err(|cause| InputError::new_err(cause.to_string()))?;
    serde_path_to_error::deserialize(value).map_err(|cause| {
        let path = cause.path().to_string();
        let own = path.rsplit_once("table.").or(path.rsplit_once('.')).map_or(&*path, |it| it.1);
        InputError::new_err(format!("`{own}`: {}", cause.inner()).replace("null", "None"))
    })
}

/// Each array's `.npy` header and bytes.
type Arrays = Vec<(Vec<u8>, Py<PyArray1<u8>>)>;

fn held(arrays: Arrays) -> Vec<HeldArray> {
    let hold = |(header, array): (Vec<u8>, Py<PyArray1<u8>>)| {
        HeldArray::new(&header, move |borrower| {
            Python::attach(|py| {
                if let Ok(view) = array.bind(py).try_readonly()
                    && let Ok(bytes) = view.as_slice()
                {
                    py.detach(|| borrower(bytes));
                }
            });
        })
    };
    arrays.into_iter().map(hold).collect()
}

/// The document, the check that failed, the bad input or the file that was not saved, and the files that the call used.
type Answer = (String, Option<String>, Option<String>, Vec<PathBuf>);

#[pyfunction]
#[pyo3(signature = (request, arrays, nodes = 0, courier = None))]
fn call(
    py: Python<'_>,
    request: &str,
    arrays: Arrays,
    nodes: usize,
    courier: Option<Py<PyAny>>,
) -> PyResult<Answer> {
    let (request, cancel): (Request, _) = (parsed(request)?, Cancel::default());
    let options = request.settings.options(cancel.clone()).map_err(raised)?;
    let paths = request.paths().into_iter().flat_map(std::path::absolute).collect();
    let (report, mut outcomes) = mpsc::channel();
    // Python runs signal handlers only in its main thread, so that one only waits.
    std::thread::spawn(move || {
        let carry = |node, message| {
            Python::attach(|py| courier.as_ref()?.call1(py, (node, message)).ok()?.extract(py).ok())
        };
        let _ = report.send(request.run(
            held(arrays),
            &options,
            if courier.is_some() { Some((nodes, &carry as Transport)) } else { None },
        ));
    });
    let mut signal = None;
    let outcome = loop {
        let waiting = &mut outcomes;
        match py.detach(move || waiting.recv_timeout(POLL)) {
            Ok(outcome) => break outcome,
            Err(RecvTimeoutError::Disconnected) => {
                break Err(Error::Check(clpace::CheckError::Panicked));
            }
            // The workers are stopped first, unless a second signal comes.
            Err(RecvTimeoutError::Timeout) => match (py.check_signals(), &signal) {
                (Err(second), Some(_)) => return Err(second),
                (Err(first), None) => {
                    cancel.request();
                    signal = Some(first);
                }
                (Ok(()), _) => {}
            },
        }
    };
    let (outcome, unsaved) = match (signal, outcome) {
        (Some(signal), _) => return Err(signal),
        (None, Ok(outcome)) => (outcome, None),
        (None, Err(Error::Unsaved { cause, outcome })) => (*outcome, Some(cause.to_string())),
        (None, Err(error)) => return Err(raised(error)),
    };
    let failure = outcome.failure();
    let refusal = if outcome.has_bad_input() { failure.clone() } else { unsaved };
    let document = serde_json::to_string(&clpace::record(outcome, Vec::new()));
    Ok((document.map_err(|cause| CheckError::new_err(cause.to_string()))?, failure, refusal, paths))
}

#[pyfunction]
fn text(document: &str) -> PyResult<String> {
    Ok(clpace_report::render(&parsed::<Document>(document)?.outcome))
}

#[pyfunction]
fn page(document: &str) -> PyResult<String> {
    clpace_report::page_of(&parsed(document)?).map_err(CheckError::new_err)
}

#[pyfunction]
fn save(document: &str, path: PathBuf, used: Vec<PathBuf>) -> PyResult<()> {
    FileUse { inputs: used, outputs: vec![Output::new("save", &path)] }
        .check()
        .and_then(|()| clpace_base::files::write_atomically(&path, document.as_bytes()))
        .map_err(|error| raised(error.into()))
}

#[pyfunction]
fn like_devices(machines: &str, settings: &str) -> PyResult<Vec<(usize, usize)>> {
    let wanted = parsed::<Settings>(settings)?.options(Cancel::default()).map_err(raised)?.device;
    clpace::like_devices(&parsed::<Vec<_>>(machines)?, wanted.as_deref()).map_err(raised)
}

#[pyclass(module = "clpace._native")]
struct ClusterWorkerHandle(clpace::ClusterWorker);

#[pymethods]
impl ClusterWorkerHandle {
    #[new]
    fn new(job: &str, arrays: Arrays, settings: &str) -> PyResult<Self> {
        let (job, settings): (JobSpec, Settings) = (parsed(job)?, parsed(settings)?);
        let open = || {
            Ok(clpace::ClusterWorker::new(
                job.draft(held(arrays))?.validate()?,
                settings.options(Cancel::default())?,
            ))
        };
        open().map(Self).map_err(raised)
    }

    fn answer(&self, py: Python<'_>, request: &str) -> Option<String> {
        py.detach(|| self.0.answer(request))
    }
}

#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| clpace_cli::main(arguments))
}

#[pyfunction]
fn start_workers_with(command: Vec<OsString>) {
    clpace::start_workers_with(command);
}

#[pyfunction]
fn serve_worker() {
    clpace::serve_worker()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        ClusterWorkerHandle, call, command, like_devices, page, save, serve_worker, start_workers_with, text,
    };
}
