//! Running every job of a suite beside its older self.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clpace_base::error::Place;
use clpace_base::files::folder_of;
use clpace_device::Device;
use clpace_results::{Agreement, Change, CompareResult, JobChange, Note, NoteKind, SuiteComparison};

use super::older::OlderTree;
use super::slowdown::{RETEST_LENGTHS, SlowdownTest};
use super::{Suite, broken, jobs_in};
use crate::device_job::{DeviceJob, WorkerPool};
use crate::{CheckError, Event, Options, Result, compare, devices};

/// The most that a job's first round takes, where the caller gives no time.
const FIRST_ROUND: Duration = Duration::from_millis(250);

/// What fails [`compare_against`].
#[derive(Clone, Debug)]
pub struct GateOptions {
    /// The slowdown that fails a job, as a share. By default 0.05.
    pub fail_if_slower: f64,
    /// Lets outputs that differ pass, for a change that is meant.
    pub allow_different_outputs: bool,
}

impl Default for GateOptions {
    fn default() -> Self {
        Self { fail_if_slower: 0.05, allow_different_outputs: false }
    }
}

/// Runs each job in turns with itself as it was at the git `revision`. The working tree and the index stay as they
/// are. [`SuiteComparison::failure`] says whether a job is slower, gives another output, or is broken.
pub fn compare_against(
    suite: &Suite,
    revision: &str,
    options: &Options,
    gate: &GateOptions,
) -> Result<SuiteComparison> {
    let older = OlderTree::new(&suite.folder, revision)?;
    suite.check_not_empty()?;
    let old_jobs = if older.folder.is_dir() { jobs_in(&older.folder)? } else { BTreeSet::new() };
    let (device, mut notes) = devices::choose(options)?;
    let shared = suite.jobs.intersection(&old_jobs).count();
    if shared == 0 {
        let message = format!("{revision} has none of these jobs, so nothing was compared");
        notes.push(NoteKind::NoBaseline.says(message));
    }
    let first_time = options.with_time_divided(shared).time.unwrap_or(FIRST_ROUND);
    let test = SlowdownTest { limit: gate.fail_if_slower, jobs: shared, first_time };
    let mut run = GateRun { suite, older: &older, device: &device, options, gate, test, notes, pools: None };
    let mut jobs = Vec::new();
    for job in suite.jobs.union(&old_jobs) {
        let (path, started) = (suite.folder.join(job), Instant::now());
        options.report(Event::Stage(&path.to_string_lossy()));
        let change = match run.examine(job, old_jobs.contains(job)) {
            Ok(change) => change,
            Err(error) => {
                let fault = broken(&path, error)?;
                JobChange { bad_input: fault.bad_input, ..untimed(&path, Change::Broken, fault.message) }
            }
        };
        let message = older.without_copy_paths(&change.message);
        jobs.push(JobChange { message, seconds: started.elapsed().as_secs_f64(), ..change });
    }
    Ok(SuiteComparison {
        folder: suite.folder.display().to_string(),
        against: revision.into(),
        against_commit: older.commit.clone(),
        device: device.info.clone(),
        fail_if_slower: gate.fail_if_slower,
        jobs,
        notes: run.notes,
    })
}

struct GateRun<'a> {
    suite: &'a Suite<'a>,
    older: &'a OlderTree,
    device: &'a Device,
    options: &'a Options,
    gate: &'a GateOptions,
    test: SlowdownTest,
    notes: Vec<Note>,
    /// The old and the new side's worker, and the folder whose jobs they serve.
    pools: Option<(PathBuf, [WorkerPool; 2])>,
}

impl GateRun<'_> {
    /// An error is the present version's.
    fn examine(&mut self, job: &Path, has_older: bool) -> Result<JobChange> {
        let (old_path, path) = (self.older.folder.join(job), self.suite.folder.join(job));
        if !path.exists() {
            return Ok(untimed(&path, Change::Removed, "the job is no longer there"));
        }
        let [old_pool, new_pool] = &pools_for(&mut self.pools, &old_path, &path, self.device, self.options);
        let open = |pool, path: &Path| open_checked(self.suite, path, pool, self.options);
        if !has_older {
            open(new_pool, &path)?;
            return Ok(untimed(&path, Change::New, "the job runs, and has no older version"));
        }
        let (mut old, new) = std::thread::scope(|scope| {
            let old = scope.spawn(|| open(old_pool, &old_path));
            let new = open(new_pool, &path);
            (old.join().unwrap_or(Err(CheckError::Panicked.into())), new)
        });
        let mut new = new?;
        let mut notes = Vec::new();
        // Only a job that cannot do without them gets today's files, since a new header could hide an old one.
        if old.is_err() {
            let borrowed = self.older.borrow(new.prepared().problem.job.files().inputs);
            if !borrowed.is_empty() {
                let message =
                    format!("the revision lacks {}, so both versions use today's", listed(&borrowed));
                notes.push(NoteKind::Unlike.says(message));
                // A worker remembers that a build has failed.
                old = open(&WorkerPool::single(self.device, folder_of(&old_path), self.options), &old_path);
            }
        }
        let mut old = match old {
            Ok(old) => old,
            Err(error) => {
                let cause = self.older.without_copy_paths(&broken(&old_path, error)?.message);
                let message = format!("the older version does not run, so nothing was compared: {cause}");
                self.note(&path, NoteKind::NoBaseline.says(&message));
                return Ok(untimed(&path, Change::NoBaseline, message));
            }
        };
        let mut present = old.prepared().problem.job.files().inputs;
        present.retain(|file| self.older.is_in_working_tree(file));
        if !present.is_empty() {
            let message =
                format!("the older version reads today's {}; name it by a relative path", listed(&present));
            notes.push(NoteKind::Unlike.says(message));
        }
        let change = self.time(&path, &mut old, &mut new)?;
        for note in notes.into_iter().chain(change.comparison.iter().flat_map(|it| it.notes.clone())) {
            self.note(&path, note);
        }
        Ok(change)
    }

    fn time(&self, path: &Path, old: &mut DeviceJob, new: &mut DeviceJob) -> Result<JobChange> {
        let mut result = compare::in_turns(old, new, Vec::new(), |pair, _| self.test.first_round(pair))?;
        let mut first_ratio = None;
        let has_changed =
            result.outputs.verdict == Agreement::Different && !self.gate.allow_different_outputs;
        if !has_changed && self.test.suspects(result.ratio) {
            first_ratio = Some(result.ratio);
            result = self.retest(old, new)?;
        }
        result =
            result.gated(Some(self.test.limit)).allowing_different_outputs(self.gate.allow_different_outputs);
        result.old.job.name = self.older.without_copy_paths(&result.old.job.name);
        let status =
            if has_changed { Change::OutputChanged } else { self.test.change(result.ratio, result.verdict) };
        let message = match status {
            Change::OutputChanged => {
                format!("{}\n  fix: if that is meant, add `--allow-different-outputs`", result.outputs)
            }
            Change::Slower => format!(
                "it is {:.1}% slower, which is more than is allowed",
                100.0 * (result.ratio.median - 1.0)
            ),
            Change::Unclear => {
                "the times vary too much to rule out a slowdown; give it more `--time`, or a quieter machine"
                    .into()
            }
            _ => String::new(),
        };
        if status == Change::Unclear {
            result.notes.push(NoteKind::Noisy.says(&message));
        }
        if has_changed {
            // The message says it.
            let said = result.outputs.to_string();
            result.notes.retain(|note| note.message != said);
        }
        Ok(JobChange { comparison: Some(result), first_ratio, ..untimed(path, status, message) })
    }

    fn retest(&self, old: &mut DeviceJob, new: &mut DeviceJob) -> Result<CompareResult> {
        let mut round = |length| {
            // Where code and buffers happen to lie can favour one side for as long as a worker lives.
            old.with_worker().1.close();
            new.with_worker().1.close();
            compare::in_turns(old, new, Vec::new(), |pair, _| self.test.retest(pair, length))
        };
        let [short, long] = RETEST_LENGTHS;
        let result = round(short)?;
        if self.test.is_open(result.ratio, result.verdict) { round(long) } else { Ok(result) }
    }

    fn note(&mut self, job: &Path, note: Note) {
        self.notes.push(note.kind.says(format!("{}: {}", job.display(), note.message)));
    }
}

/// A worker's builds start at its folder, so the jobs of one folder can share it.
fn pools_for<'a>(
    kept: &'a mut Option<(PathBuf, [WorkerPool; 2])>,
    old: &Path,
    new: &Path,
    device: &Device,
    options: &Options,
) -> &'a [WorkerPool; 2] {
    kept.take_if(|(folder, _)| folder != folder_of(new));
    let pools = || [old, new].map(|job| WorkerPool::single(device, folder_of(job), options));
    &kept.get_or_insert_with(|| (folder_of(new).to_owned(), pools())).1
}

/// Builds a job and checks its output, so that a fault is known to be this version's.
fn open_checked(suite: &Suite, path: &Path, pool: &WorkerPool, options: &Options) -> Result<DeviceJob> {
    let job = suite.job(path)?;
    // A program is known by the headers that clpace can see, so an earlier job's must not be taken for this one's.
    pool.take().lead().release_all_but(&HashSet::new())?;
    let mut job = DeviceJob::on_one_worker(pool, &job, options)?;
    if job.prepared().has_outside_answer()
        && let Some(fault) = job.check(&job.default_values())?
    {
        return Err(CheckError::WrongJob { job: Place::new(path.display()).into(), fault }.into());
    }
    Ok(job)
}

fn untimed(path: &Path, status: Change, message: impl Into<String>) -> JobChange {
    let (job, message) = (path.display().to_string(), message.into());
    JobChange { job, status, message, bad_input: false, comparison: None, first_ratio: None, seconds: 0.0 }
}

fn listed(files: &[PathBuf]) -> String {
    files.iter().map(|file| file.display().to_string()).collect::<Vec<_>>().join(", ")
}
