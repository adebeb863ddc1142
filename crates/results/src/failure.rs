//! Failures that were seen later or elsewhere, and what they mean for a winner.

use super::{Configuration, Fallback, Fingerprint, Status, Trial, Tuned};

/// A configuration whose output was wrong, or that crashed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Of the job for which it failed.
    pub fingerprint: Fingerprint,
    /// The device on which it failed.
    pub device: String,
    /// The parameters and the launch.
    pub configuration: Configuration,
    /// Why it failed.
    pub message: String,
    /// It says nothing of a job with other data or another right answer.
    pub only_for_its_data: bool,
}

impl Failure {
    /// `None` for a trial that does not speak against its configuration's output.
    pub fn of(trial: &Trial, device: &str, fingerprint: &Fingerprint) -> Option<Self> {
        if trial.killed_from_outside || !matches!(trial.status, Status::Wrong | Status::Crashed) {
            return None;
        }
        Some(Self {
            fingerprint: fingerprint.clone(),
            device: device.into(),
            configuration: trial.configuration.clone(),
            message: trial.message.clone().unwrap_or_default(),
            only_for_its_data: false,
        })
    }

    /// Whether it is of this configuration, whatever the sizes, for a job like `asked`.
    pub fn is_of(&self, configuration: &Configuration, device: &str, asked: &Fingerprint) -> bool {
        let own = &self.fingerprint;
        let concerns_job = if self.only_for_its_data {
            own.answers_like(asked)
        } else {
            own.checks_like(asked) && (own.launch.is_none() || own.launches_like(asked))
        };
        concerns_job
            && self.device == device
            && self.configuration.params == configuration.params
            && self.configuration.locals() == configuration.locals()
    }
}

impl Tuned {
    /// Drops a winner that failed at its own sizes, and confines to them one that failed at a multiple.
    pub fn heed(winners: &mut Vec<Self>, failures: &[Failure], asked: &Fingerprint) {
        winners.retain_mut(|tuned| {
            for failure in failures.iter().filter(|it| it.is_of(&tuned.configuration, &tuned.device, asked)) {
                if failure.fingerprint.sizes == tuned.fingerprint.sizes {
                    return false;
                }
                tuned.failed_at_other_sizes |= tuned.fingerprint.divides(&failure.fingerprint);
            }
            true
        });
    }
}

impl Fallback {
    /// A default that has failed at some size is served at none.
    pub fn heed(&mut self, failures: &[Failure], asked: &Fingerprint) {
        if failures.iter().any(|it| it.is_of(&self.choice.configuration, &it.device, asked)) {
            self.conditions = Some(Self::nowhere());
        }
    }
}
