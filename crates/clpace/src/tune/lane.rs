//! One worker's part of a tuning: build, check and time, until the search has no more.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::timer::{self, Clock};
use clpace_device::Limits;
use clpace_device::protocol::Failure;
use clpace_device::protocol::TimeMode;
use clpace_results::stats::Timing;
use clpace_results::{Status, Trial};

use super::campaign::{Campaign, Ticket};
use crate::rig::{Rig, inspect};
use crate::station::{Candidate, Station};
use crate::{Error, Result};

/// Programs that a worker holds before it lets the losers go.
const MOST_PROGRAMS: usize = 48;
/// On a CPU each round of timing idles the builders, so rounds grow rarer as the tuning goes on.
const ROUND: std::ops::RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_secs(8);

/// A trial whose output is right.
struct Checked<'a> {
    ticket: Ticket,
    candidate: Candidate<'a>,
    trial: Trial,
}

pub struct Lane<'l, 'a> {
    campaign: &'l Campaign<'a>,
    rig: &'a Rig,
    station: &'l mut Station,
    waiting: Vec<Checked<'a>>,
    last_round: Instant,
}

impl<'l, 'a> Lane<'l, 'a> {
    /// A lane that cannot get a worker leaves its tickets to the others, and says why.
    pub fn run(campaign: &'l Campaign<'a>, rig: &'a Rig, station: &'l mut Station) -> Result<Option<Error>> {
        let mut lane = Self { campaign, rig, station, waiting: Vec::new(), last_round: Instant::now() };
        match lane.work() {
            Err(Error::Interrupted) => {
                campaign.ledger.lock().out_of_time |= !campaign.options.cancel.is_requested();
                Ok(None)
            }
            Err(lost @ Error::NoDevice(_)) => {
                campaign.give_back(lane.waiting.into_iter().map(|checked| checked.ticket));
                Ok(Some(lost))
            }
            outcome => outcome.map(|()| None),
        }
    }

    fn work(&mut self) -> Result<()> {
        let mut tickets = Vec::new().into_iter();
        while let Some(ticket) = tickets.next().or_else(|| {
            tickets = self.campaign.next_tickets().into_iter();
            tickets.next()
        }) {
            if self.campaign.is_over(&ticket) {
                break;
            }
            let limits = self.campaign.schedule.limits.clone();
            let first = ticket.number == 0;
            self.station.set_limits(if first {
                Limits { cancel: self.campaign.options.cancel.clone(), ..limits }
            } else {
                limits
            });
            if let Err(error) = self.check(ticket.clone()) {
                self.campaign.give_back([ticket].into_iter().chain(tickets));
                return Err(error);
            }
            if first || self.round_is_due() {
                self.time_waiting()?;
            }
        }
        self.time_waiting()
    }

    fn is_cpu(&self) -> bool {
        self.rig.problem.device.is_cpu()
    }

    fn round_is_due(&self) -> bool {
        let Campaign { gate, opening, schedule, .. } = self.campaign;
        let round = (schedule.started.elapsed() / 2).clamp(*ROUND.start(), *ROUND.end());
        match self.is_cpu() {
            _ if self.waiting.len() >= schedule.most_waiting => true,
            true => gate.is_timing() || self.last_round.elapsed() > round || schedule.deadline.is_some(),
            false => opening.load(Relaxed) == 0,
        }
    }

    fn open(&mut self) -> Result<()> {
        let (campaign, setups) = (self.campaign, self.rig.setups());
        if self.station.is_ready(setups) {
            return Ok(());
        }
        campaign.opening.fetch_add(1, Relaxed);
        let permit = campaign.gate.share();
        let opened = self.station.start().and_then(|()| {
            self.station.prepare(setups).map_err(|failure| match failure {
                Failure::Cancelled => Error::Interrupted,
                failure => Error::NoDevice(format!("a worker could not hold the buffers: {failure}")),
            })
        });
        drop(permit);
        campaign.opening.fetch_sub(1, Relaxed);
        opened
    }

    /// Records a trial that fails, and leaves one that is right waiting for its timing.
    fn check(&mut self, ticket: Ticket) -> Result<()> {
        let (campaign, rig) = (self.campaign, self.rig);
        let mut trial = Trial::new(rig.problem.configuration(&ticket.values, None), Status::Ok);
        let program = match rig
            .problem
            .check_sizes(&ticket.values)
            .map_err(Error::from)
            .and_then(|()| rig.program(&ticket.values))
        {
            Ok(program) => program,
            Err(error) => return self.fail(ticket, trial, Status::LaunchFailed, &error),
        };
        self.open()?;
        let permit = self.is_cpu().then(|| campaign.gate.share());
        let before_ns = self.station.build_ns;
        let built = self.station.build(&program);
        trial.build_ns = self.station.build_ns - before_ns;
        drop(permit);
        let candidate = match built.map(|built| rig.candidate(&ticket.values, &built)) {
            Ok(Ok(candidate)) => candidate,
            Ok(Err(error)) => return self.fail(ticket, trial, Status::LaunchFailed, &error),
            Err(failure @ Failure::Crashed(_)) => {
                return self.fail(ticket, trial, Status::BuildFailed, &failure);
            }
            Err(failure) => return self.fail_with(ticket, trial, failure),
        };
        trial.configuration = rig.problem.configuration(&ticket.values, Some(&candidate.launches));
        if self.is_cpu() && campaign.gate.is_timing() {
            self.time_waiting()?;
        }
        let permit =
            if campaign.schedule.check_alone { campaign.gate.alone() } else { campaign.gate.share() };
        let verdict = rig.check(self.station, &candidate);
        drop(permit);
        match verdict {
            Ok(None) => {
                self.waiting.push(Checked { ticket, candidate, trial });
                Ok(())
            }
            Ok(Some(fault)) => self.fail(ticket, trial, Status::Wrong, &fault),
            Err(failure) => self.fail_with(ticket, trial, failure),
        }
    }

    fn time_waiting(&mut self) -> Result<()> {
        let campaign = self.campaign;
        if !self.waiting.is_empty() {
            self.open()?;
            let _permit = campaign.gate.alone();
            for checked in std::mem::take(&mut self.waiting) {
                self.time(checked)?;
            }
        }
        self.last_round = Instant::now();
        if self.station.programs_held() > MOST_PROGRAMS {
            let mut keep = campaign.leading_programs();
            keep.insert(self.rig.program(&self.rig.default)?.key());
            // A worker that dies here is replaced at its next use.
            let _ = self.station.release_all_but(&keep);
        }
        Ok(())
    }

    fn time(&mut self, Checked { ticket, candidate, mut trial }: Checked) -> Result<()> {
        let campaign = self.campaign;
        let clock = campaign.ledger.lock().clock.unwrap_or(Clock::Events);
        let launch = |count| self.station.time(&candidate, self.rig.setups(), count, TimeMode::Warm);
        match timer::screen(launch, clock, campaign.best_ns()) {
            Ok(screening) => {
                trial.samples_ns = campaign.clock_for(&screening.samples).times(&screening.samples);
                trial.kernel = Some(Timing::of(&trial.samples_ns));
                trial.status = if screening.slow { Status::Slow } else { Status::Ok };
                campaign.record(ticket, trial)
            }
            Err(failure) => self.fail_with(ticket, trial, failure),
        }
    }

    fn fail_with(&self, ticket: Ticket, trial: Trial, failure: Failure) -> Result<()> {
        let trial = Trial { killed_from_outside: matches!(failure, Failure::Killed(_)), ..trial };
        self.fail(ticket, trial, status_of(&failure).ok_or(Error::Interrupted)?, &failure)
    }

    fn fail(
        &self,
        ticket: Ticket,
        trial: Trial,
        status: Status,
        cause: &dyn std::fmt::Display,
    ) -> Result<()> {
        self.campaign
            .record(ticket, Trial { status, message: Some(inspect::shortened(&cause.to_string())), ..trial })
    }
}

/// `None` for an interruption, which says nothing about the trial.
pub fn status_of(failure: &Failure) -> Option<Status> {
    match failure {
        Failure::Build(_) => Some(Status::BuildFailed),
        Failure::Refused(_) => Some(Status::LaunchFailed),
        Failure::Crashed(_) | Failure::Killed(_) => Some(Status::Crashed),
        Failure::Timeout(_) => Some(Status::Timeout),
        Failure::Cancelled => None,
    }
}
