//! The search over a recorded space, with no device.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use crate::timer::Clock;
use clpace_base::error::Place;
use clpace_job::description::{Caller, Edit};
use clpace_job::interchange::Recording;
use clpace_results::device::DeviceInfo;
use clpace_results::stats::Timing;
use clpace_results::{
    Configuration, Finalist, Gain, JobSummary, NoteKind, Rates, SearchSummary, Trial, TuneResult,
};
use clpace_search::{self as search, Search, Settings};
use clpace_space::expr::{Expr, Scope};
use clpace_space::{Domain, Point, Space};

use crate::{Options, Result, TuneOptions, trials};

/// The search learns a time only by trying its configuration. `filters` are conditions, as for `--where`.
///
/// `tune.workers` trials are in flight at once, one by default, and they finish in the order that they began.
pub fn replay(
    recording: &Recording,
    filters: &[String],
    options: &Options,
    tune: &TuneOptions,
) -> Result<TuneResult> {
    if !tune.objectives.is_empty() {
        let error = recording.place.error("a recording is replayed for time alone");
        return Err(error.fix("leave out the objective").into());
    }
    let domain = Arc::new(domain(recording, filters)?);
    let recorded: HashMap<&Point, _> =
        recording.entries.iter().map(|(point, recorded)| (point, recorded)).collect();
    let default = vec![0; recording.dimensions.len()];
    let first = if domain.contains(&default) { vec![default.clone()] } else { Vec::new() };
    let started = Instant::now();
    let mut search = Search::new(domain.clone(), Settings { first, ..tune.settings(options) });
    let out_of_time = || options.time.is_some_and(|time| started.elapsed() > time);

    let (mut points, mut trials) = (Vec::new(), Vec::new());
    let workers = tune.workers.unwrap_or(1).max(1);
    let mut in_flight = VecDeque::new();
    loop {
        while in_flight.len() < workers
            && let Some(point) = search.ask()
        {
            in_flight.push_back(point);
        }
        let Some(point) = in_flight.pop_front() else { break };
        let recorded = recorded.get(&point).expect("the domain lists only recorded points");
        search.tell(&point, recorded.time_ns);
        let names = domain.dimensions().iter().map(|it| it.name.clone());
        let configuration = Configuration::new(names.zip(domain.values(&point)).collect(), Vec::new());
        trials.push(Trial {
            kernel: recorded.time_ns.map(|ns| Timing::of(&[ns])),
            ..Trial::new(configuration, recorded.status)
        });
        points.push(point);
        if out_of_time() || options.cancel.is_requested() {
            break;
        }
    }
    let seconds = started.elapsed().as_secs_f64();

    let timed = || trials.iter().filter_map(|trial| Some((trial.configuration.clone(), trial.kernel?)));
    let best =
        timed().min_by(|a, b| a.1.median_ns.total_cmp(&b.1.median_ns)).map(|(configuration, kernel)| {
            Finalist {
                configuration,
                kernel,
                wall: None,
                rates: Rates::default(),
                tie: false,
                build_options: String::new(),
            }
        });
    let gain = |best: &Finalist| {
        if points.first() != Some(&default) {
            return None;
        }
        let trial = &trials[0];
        let baseline_ns = trial.time_ns()?;
        let speedup = baseline_ns / best.kernel.median_ns;
        Some(Gain {
            baseline: trial.configuration.clone(),
            baseline_ns,
            speedup,
            ci_low: speedup,
            ci_high: speedup,
            confidence: Some(0.0),
            tie: speedup == 1.0,
        })
    };
    let or = |name: &str, missing: &str| if name.is_empty() { missing } else { name }.to_owned();
    let stop = trials::stop(&domain, trials.len(), out_of_time(), options);
    let mut notes = Vec::new();
    if recording.cut_short {
        let message =
            format!("the file is cut short; its {} whole results are used", recording.entries.len());
        notes.push(NoteKind::CutShort.says(message));
    }
    // A recording has no job to say who called.
    let longer = Caller::CommandLine.example(Edit::LongerSearch);
    notes.extend(tune.default_budget_note(stop, trials.len(), &longer));
    Ok(TuneResult {
        device: DeviceInfo { name: or(&recording.device, "an unnamed device"), ..DeviceInfo::default() },
        job: JobSummary {
            name: recording.place.to_string(),
            kernels: vec![or(&recording.kernel, "An unnamed kernel")],
            seed: options.seed,
            ..JobSummary::default()
        },
        clock: Clock::Events,
        gain_over_default: best.as_ref().and_then(gain),
        gain_over_null: None,
        tuned: None,
        objectives: None,
        outputs: None,
        resources: Vec::new(),
        default: None,
        finalists: best.iter().cloned().collect(),
        best,
        importance: search::what_mattered(domain.dimensions(), points.into_iter().zip(&trials)),
        search: SearchSummary {
            strategy: search.strategy(),
            space: domain.size().into(),
            stop,
            builds: 0,
            workers: 0,
            seconds,
        },
        notes,
        trials,
    })
}

/// The recorded configurations that meet `filters`.
pub fn domain(recording: &Recording, filters: &[String]) -> Result<Domain> {
    let mut scope = Scope::default();
    recording.dimensions.iter().enumerate().for_each(|(slot, it)| scope.slot(&it.name, slot));
    let filters = filters.iter().map(|text| Expr::parse(text, &scope, &Place::new("--where")));
    let space = Space::new(
        recording.dimensions.clone(),
        filters.collect::<std::result::Result<Vec<_>, _>>()?,
        &recording.place,
    );
    Ok(Domain::listed(space, recording.entries.iter().map(|(point, _)| point.clone()))?)
}
