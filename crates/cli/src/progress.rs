//! The progress bar, on stderr where that is a terminal.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use clpace::{Event, Observer};
use clpace_results::Note;
use clpace_results::units::nanoseconds;
use indicatif::{ProgressBar, ProgressState, ProgressStyle};

pub struct Progress {
    bar: ProgressBar,
    time: Option<Duration>,
    warned: Arc<Mutex<Vec<Note>>>,
}

impl Progress {
    pub fn new(time: Option<Duration>) -> Self {
        Self {
            bar: ProgressBar::no_length().with_style(ProgressStyle::default_spinner()),
            time,
            warned: Arc::default(),
        }
    }

    /// Clears the bar, and gives the notes that were already printed.
    pub fn finish(self) -> Vec<Note> {
        self.bar.finish_and_clear();
        self.warned.lock().map(|notes| notes.clone()).unwrap_or_default()
    }

    pub fn observer(&self) -> Observer {
        let (bar, time, warned) = (self.bar.clone(), self.time, self.warned.clone());
        let [bounded, endless] =
            ["{bar:30} {percent}%  best {msg}", "{spinner} best {msg}"].map(|template| {
                ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
            });
        Arc::new(move |event| match event {
            Event::Using(device) => {
                bar.suspend(|| crate::output::warn("device", &format!("{} ({})", device.index, device.name)))
            }
            Event::Warning(note) => {
                bar.suspend(|| crate::output::warn("note", &note.message));
                warned.lock().iter_mut().for_each(|notes| notes.push(note.clone()));
            }
            Event::Stage(stage) => {
                bar.set_style(ProgressStyle::default_spinner());
                bar.set_message(stage.to_owned());
                bar.enable_steady_tick(Duration::from_millis(250));
            }
            Event::Solving { share, best } => {
                const STEPS: f64 = 1000.0;
                let style = if share.is_some() { &bounded } else { &endless };
                bar.set_style(style.clone());
                bar.set_length(STEPS as u64);
                bar.set_position((share.unwrap_or(0.0) * STEPS) as u64);
                bar.set_message(best.map_or("none yet".into(), |best| format!("{:?}", best as f32)));
            }
            Event::Progress { done, planned, best_ns } => {
                if done == 1 {
                    bar.reset_eta();
                    bar.set_style(trial_style(planned.is_some(), time));
                }
                planned.inspect(|&planned| bar.set_length(planned as u64));
                bar.set_position(done as u64);
                bar.set_message(best_ns.map_or("none yet".into(), nanoseconds));
            }
            _ => {}
        })
    }
}

fn trial_style(bounded: bool, time: Option<Duration>) -> ProgressStyle {
    let left = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let by_trials = state.len().map(|_| state.eta());
        let left = by_trials.into_iter().chain(time.map(|time| time.saturating_sub(state.elapsed()))).min();
        let _ = write!(out, "{:#}", indicatif::HumanDuration(left.unwrap_or_default()));
    };
    let trials = if bounded { "{bar:30} {pos}/{len}" } else { "{spinner} {pos} trials" };
    let style = ProgressStyle::with_template(&format!("{trials}  best {{msg}}  {{left}} left"));
    style.unwrap_or_else(|_| ProgressStyle::default_bar()).with_key("left", left)
}
