//! The worker's side: answers requests until its caller goes away.

use std::io::Write;
use std::sync::mpsc;

use serde::Serialize;
use serde_json::Value as Json;

use crate::opencl::{self, Session};
use crate::os;
use crate::protocol::{Failure, REPLY_MARK, Request, Result};

pub fn serve() -> ! {
    os::die_with_parent();
    let (forward, requests) = mpsc::channel();
    // Its own thread, so that the end of the input is seen even while a kernel hangs.
    std::thread::spawn(move || {
        std::io::stdin().lines().map_while(std::io::Result::ok).for_each(|line| drop(forward.send(line)));
        os::exit_at_once()
    });
    let mut session = None;
    for line in requests {
        let request = serde_json::from_str(&line).map_err(|error| Failure::Crashed(error.to_string()));
        let reply = serde_json::to_string(&request.and_then(|request| answer(request, &mut session)));
        let mut output = std::io::stdout().lock();
        let _ = output.write_all(format!("\n{REPLY_MARK}{}\n", reply.unwrap_or_default()).as_bytes());
        let _ = output.flush();
    }
    os::exit_at_once()
}

fn answer(request: Request, session: &mut Option<Session>) -> Result<Json> {
    match (request, session) {
        (Request::List, _) => json(opencl::list()?),
        (Request::Open { position, part, folder }, session) => {
            std::env::set_current_dir(folder)?;
            *session = Some(Session::open(position, part)?);
            json(())
        }
        (_, None) => Err(Failure::Refused("no device is open".into())),
        (Request::Build { source, options }, Some(session)) => json(session.build(&source, &options)?),
        (Request::Release(program), Some(session)) => {
            session.release(program);
            json(())
        }
        (Request::Prepare(memories), Some(session)) => json(session.prepare(memories)?),
        (Request::Run { program, launches, limit }, Some(session)) => {
            json(session.run(program, &launches, limit)?)
        }
        (Request::Time { program, launches, count, mode }, Some(session)) => {
            json(session.time(program, &launches, count, mode)?)
        }
        (Request::Download { memory, into }, Some(session)) => {
            json(session.download(memory, &mut into.open()?)?)
        }
        (Request::ProbeTransfers { bytes }, Some(session)) => json(session.probe_transfers(bytes)?),
        (Request::WorkOn { program, chunk }, Some(session)) => json(session.work_on(program, chunk)?),
        (Request::TimeTransfers, Some(session)) => json(session.time_transfers()?),
    }
}

fn json(value: impl Serialize) -> Result<Json> {
    serde_json::to_value(value).map_err(|error| Failure::Crashed(error.to_string()))
}
