//! The worker's side: answers requests until its caller goes away.

use std::io::Write;
use std::sync::mpsc;
use std::time::Duration;

use clpace_results::device::{Backend, DeviceInfo};
use serde::Serialize;
use serde_json::Value as Json;

use crate::cuda::Cuda;
use crate::driver::Driver;
use crate::opencl::{self, OpenCl};
use crate::openmp::OpenMp;
use crate::protocol::{Failure, REPLY_MARK, Request, Result};
use crate::session::Session;
use crate::{os, watchdog};

/// An open device, whatever its back end.
type Answerer = Box<dyn FnMut(Request) -> Result<Json>>;

/// Makes this process a worker.
pub fn serve() -> ! {
    os::die_with_parent();
    let (forward, requests) = mpsc::channel();
    // Its own thread, so that the end of the input is seen even while a kernel hangs.
    std::thread::spawn(move || {
        std::io::stdin().lines().map_while(std::io::Result::ok).for_each(|line| drop(forward.send(line)));
        os::exit_at_once()
    });
    let mut open = None;
    for line in requests {
        let request = serde_json::from_str(&line).map_err(|error| Failure::Crashed(error.to_string()));
        let reply = serde_json::to_string(&request.and_then(|request| answer(request, &mut open)))
            .expect("a reply is JSON already, or a failure");
        let mut output = std::io::stdout().lock();
        let _ = output.write_all(format!("\n{REPLY_MARK}{reply}\n").as_bytes());
        let _ = output.flush();
    }
    os::exit_at_once()
}

fn answer(request: Request, open: &mut Option<Answerer>) -> Result<Json> {
    match (request, open) {
        (Request::List, _) => json(opencl::list()?),
        (Request::Open { info, position, part, folder }, open) => {
            std::env::set_current_dir(folder)?;
            *open = Some(match info.backend {
                Backend::OpenCl => answerer(OpenCl::open(position, part)?, &info),
                Backend::OpenMp => answerer(OpenMp::new(info.compute_units), &info),
                Backend::Cuda => answerer(Cuda::open(&info)?, &info),
            });
            json(())
        }
        (request, Some(answerer)) => answerer(request),
        (_, None) => Err(Failure::Refused("no device is open".into())),
    }
}

fn answerer(driver: impl Driver + 'static, device: &DeviceInfo) -> Answerer {
    let watchdog = device.watchdog_ms.map(Duration::from_millis);
    let mut session = Session::new(driver, watchdog);
    Box::new(move |request| {
        act(&mut session, request).map_err(|failure| match watchdog {
            Some(limit) => watchdog::as_reset(failure, limit),
            None => failure,
        })
    })
}

fn act(session: &mut Session<impl Driver>, request: Request) -> Result<Json> {
    match request {
        Request::Build { source, options, signature } => json(session.build(&source, &options, signature)?),
        Request::Binary { source, options, is_own } => {
            json(session.driver.binary(&source, &options, is_own)?)
        }
        Request::Release(program) => {
            session.release(program);
            json(())
        }
        Request::Prepare(memories) => json(session.prepare(memories)?),
        Request::Run { program, launches, limit } => json(session.run(program, &launches, limit)?),
        Request::Time { program, launches, count, mode } => {
            json(session.time(program, &launches, count, mode)?)
        }
        Request::Download { memory, into } => json(session.download(memory, &mut into.open()?)?),
        Request::TimeTransfers => json(session.time_transfers()?),
        Request::ProbeTransfers { bytes } => json(session.driver.probe_transfers(bytes)?),
        Request::WorkOn { program, chunk } => json(session.work_on(program, chunk)?),
        Request::List | Request::Open { .. } => Err(Failure::Refused("a device is already open".into())),
    }
}

fn json(value: impl Serialize) -> Result<Json> {
    serde_json::to_value(value).map_err(|error| Failure::Crashed(error.to_string()))
}
