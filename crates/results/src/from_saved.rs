//! What `compare` and `export` take from a saved result.

use crate::{Choice, Export, Failure, Fallback, Measured, NoteKind, Outcome, Tuned};

impl Measured {
    /// From a saved `bench`, or the winner of a saved `tune`.
    pub fn of(saved: Outcome) -> Option<Self> {
        let conditions = |clock, cold| {
            format!("{clock:?} clock, {} cache", if cold { "cold" } else { "warm" }).to_lowercase()
        };
        let measured = match saved {
            Outcome::Bench(it) => {
                let conditions = conditions(it.clock, it.cold_cache);
                Self {
                    device: it.device,
                    job: it.job,
                    configuration: it.configuration,
                    kernel: it.kernel,
                    samples_ns: it.samples_ns,
                    conditions,
                    cold_cache: it.cold_cache,
                    wrong: it.wrong,
                    outputs: it.outputs,
                    notes: it.notes,
                }
            }
            Outcome::Tune(it) => {
                let (best, conditions) = (it.best?, conditions(it.clock, false));
                Self {
                    device: it.device,
                    job: it.job,
                    configuration: best.configuration,
                    kernel: best.kernel,
                    samples_ns: Vec::new(),
                    conditions,
                    cold_cache: false,
                    wrong: None,
                    outputs: it.outputs,
                    notes: it.notes,
                }
            }
            _ => return None,
        };
        let is_timed = measured.kernel.ci_low_ns > 0.0 && measured.kernel.min_ns > 0.0;
        if is_timed { Some(measured) } else { None }
    }
}

impl Export {
    /// From a saved tuning, at one size or several. The last size is the export's own.
    pub fn of(saved: &Outcome) -> Option<Self> {
        let tunings = match saved {
            Outcome::Tune(result) => std::slice::from_ref(&**result),
            Outcome::TuneSizes(all) => &all.tunings,
            _ => &[],
        };
        let (last, winner) = tunings.iter().rev().find_map(|it| Some((it, it.tuned.clone()?)))?;
        let mut failures = Vec::new();
        for tuning in tunings {
            let Some(Tuned { device, fingerprint, .. }) = &tuning.tuned else { continue };
            failures.extend(tuning.trials.iter().filter_map(|trial| Failure::of(trial, device, fingerprint)));
        }
        // They are all one job's, at several sizes.
        for failure in &mut failures {
            failure.fingerprint.launch = None;
        }
        let mut tuned = tunings.iter().filter_map(|it| it.tuned.clone()).collect();
        Tuned::heed(&mut tuned, &failures, &winner.fingerprint);
        let (mut default, mut notes) = (last.default.clone()?, Vec::new());
        if default.conditions.is_none() {
            default.conditions = Some(Fallback::only_at(&winner.fingerprint.sizes));
            notes.push(NoteKind::NotTuned.says(
                "the result does not hold its job's constraints, so a header serves only the tuned sizes; export the job for more",
            ));
        }
        default.heed(&failures, &winner.fingerprint);
        Some(Self {
            name: last.job.kernels.first()?.clone(),
            device: last.device.clone(),
            best: Choice {
                origin: winner.origin(),
                configuration: winner.configuration,
                build_options: winner.build_options,
            },
            sizes: winner.fingerprint.sizes,
            default,
            tuned,
            notes,
        })
    }
}
