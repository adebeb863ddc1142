//! A worker's process: sending it requests, and noticing when it dies or hangs.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;

use crate::protocol::{Failure, REPLY_MARK, Request, Result};
use crate::{Cancel, entry, os};

/// How soon a request to stop is noticed.
const POLL: Duration = Duration::from_millis(10);
/// Bytes of a worker's latest output that are kept to explain its end.
const LATEST_OUTPUT_BYTES: usize = 600;

pub struct Process {
    child: Child,
    requests: ChildStdin,
    replies: Receiver<String>,
    /// A reply that `has_reply` has taken already.
    early_reply: Option<String>,
    latest_output: Arc<Mutex<VecDeque<u8>>>,
    listener: JoinHandle<()>,
    alive: bool,
}

impl Process {
    /// `vendors` confines the worker's loader to the drivers named in that folder.
    pub fn start(vendors: Option<&Path>, variable: Option<(&str, &str)>) -> Result<Self> {
        Self::spawn(vendors, variable)
            .map_err(|error| Failure::Crashed(format!("cannot start a worker process: {error}")))
    }

    fn spawn(vendors: Option<&Path>, variable: Option<(&str, &str)>) -> io::Result<Self> {
        let mut command = entry::worker_command()?;
        if let Some(vendors) = vendors {
            command.env("OCL_ICD_VENDORS", vendors.join("")).env_remove("OCL_ICD_FILENAMES");
        }
        // Oclgrind takes the loader's place, and would crash a driver by catching that driver's own calls.
        let preloaded = std::env::var("LD_PRELOAD").unwrap_or_default();
        if let Some(oclgrind) = preloaded.split([':', ' ']).find(|it| it.contains("liboclgrind-rt")) {
            command.env("OPENCL_DYLIB_PATH", oclgrind);
        }
        command.envs(variable).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (hand_over, spawned) = mpsc::channel();
        let (reply, replies) = mpsc::channel();
        // Linux ties a worker's life to the thread that spawned it, so that is the thread that outlives it.
        thread::Builder::new().spawn(move || {
            let mut child = command.spawn().inspect(os::adopt);
            let output = child.as_mut().ok().and_then(|child| child.stdout.take());
            let _ = hand_over.send(child);
            for line in output
                .into_iter()
                .flat_map(|output| BufReader::new(output).split(b'\n'))
                .map_while(io::Result::ok)
            {
                if let Some(json) = line.strip_prefix(REPLY_MARK.as_bytes()) {
                    let _ = reply.send(String::from_utf8_lossy(json).into_owned());
                }
            }
        })?;
        let mut child = spawned.recv().map_err(io::Error::other)??;
        let (requests, mut errors) =
            child.stdin.take().zip(child.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let latest_output = Arc::new(Mutex::new(VecDeque::new()));
        let written = latest_output.clone();
        let listener = thread::Builder::new().spawn(move || {
            let mut chunk = [0; 4096];
            while let (Ok(length @ 1..), Ok(mut words)) = (errors.read(&mut chunk), written.lock()) {
                words.extend(&chunk[..length]);
                let excess = words.len().saturating_sub(LATEST_OUTPUT_BYTES);
                words.drain(..excess);
            }
        })?;
        Ok(Self { child, requests, replies, early_reply: None, latest_output, listener, alive: true })
    }

    pub fn is_alive(&self) -> bool {
        self.alive
    }

    /// After a fatal failure the process is gone.
    pub fn call<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<T> {
        let outcome = self.send(request).and_then(|()| self.await_reply(limit, cancel));
        self.stop_if_fatal(outcome)
    }

    /// The first half of a `call`. The worker answers requests in their order.
    pub fn begin(&mut self, request: &Request) -> Result<()> {
        let outcome = self.send(request);
        self.stop_if_fatal(outcome)
    }

    /// The second half, for the oldest request that was begun.
    pub fn finish<T: DeserializeOwned>(&mut self, limit: Duration, cancel: &Cancel) -> Result<T> {
        let outcome = self.await_reply(limit, cancel);
        self.stop_if_fatal(outcome)
    }

    /// Whether `finish` has its reply already.
    pub fn has_reply(&mut self) -> bool {
        if self.early_reply.is_none() {
            self.early_reply = self.replies.try_recv().ok();
        }
        self.early_reply.is_some()
    }

    fn stop_if_fatal<T>(&mut self, outcome: Result<T>) -> Result<T> {
        if outcome.as_ref().is_err_and(Failure::is_fatal) {
            self.stop();
        }
        outcome
    }

    fn send(&mut self, request: &Request) -> Result<()> {
        if let Ok(mut words) = self.latest_output.lock() {
            words.clear();
        }
        let line =
            serde_json::to_string(request).map_err(|error| Failure::Refused(error.to_string()))? + "\n";
        if self.requests.write_all(line.as_bytes()).is_err() {
            return Err(self.exit_failure());
        }
        Ok(())
    }

    fn await_reply<T: DeserializeOwned>(&mut self, limit: Duration, cancel: &Cancel) -> Result<T> {
        let mut waited = Duration::ZERO;
        while waited < limit {
            if cancel.is_due() {
                return Err(if cancel.is_requested() { Failure::Cancelled } else { Failure::OutOfTime });
            }
            let before = Instant::now();
            match self.early_reply.take().map_or_else(|| self.replies.recv_timeout(POLL), Ok) {
                Ok(json) => return serde_json::from_str(&json).map_err(|_| self.exit_failure())?,
                Err(RecvTimeoutError::Disconnected) => return Err(self.exit_failure()),
                // Time spent suspended, as by Ctrl-Z, is not the worker's fault.
                Err(RecvTimeoutError::Timeout) => waited += before.elapsed().min(100 * POLL),
            }
        }
        Err(Failure::Timeout(limit))
    }

    fn exit_failure(&mut self) -> Failure {
        // Its streams close a moment before it can be reaped, and killing it then would hide how it ended.
        let reaped = |child: &mut Child| {
            child.try_wait().ok().flatten().or_else(|| {
                thread::sleep(POLL / 10);
                None
            })
        };
        let status = (0..2000).find_map(|_| reaped(&mut self.child));
        let how = status
            .map_or("for no known reason".into(), |status| format!("with {}", os::describe_exit(status)));
        let deadline = Instant::now() + 10 * POLL;
        while !self.listener.is_finished() && Instant::now() < deadline {
            thread::sleep(POLL / 10);
        }
        let words = self
            .latest_output
            .lock()
            .map(|mut words| String::from_utf8_lossy(words.make_contiguous()).into_owned());
        let failure = if status.is_some_and(os::was_killed) { Failure::Killed } else { Failure::Crashed };
        failure(match words.unwrap_or_default().trim() {
            "" => format!("the worker process ended {how}"),
            words => format!("the worker process ended {how}, after printing: {words}"),
        })
    }

    pub fn stop(&mut self) -> Option<std::process::ExitStatus> {
        self.alive = false;
        let _ = self.child.kill();
        self.child.wait().ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}
