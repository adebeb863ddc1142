//! One job on several devices at once.

mod payoff;
mod together;

use std::time::Duration;

use clpace_base::error::{Place, suggest};
use clpace_device::Device;
use clpace_device::protocol::Start;
use clpace_job::Job;
use clpace_job::check::Pattern;
use clpace_job::problem::Division;

use clpace_results::{Note, Outcome, SplitResult};

use crate::error::out_of_memory;
use crate::prepared::PreparedJob;
use crate::worker::ManagedWorker;
use crate::{CheckError, Error, Event, Options, PickOptions, Result, devices, rank};
use together::{Member, Work, alive};

/// For comparing the devices alone and together, where the caller gives no time.
const DEFAULT_TIME: Duration = Duration::from_secs(2);
/// The devices that a job is split over.
#[derive(Clone, Debug, Default)]
pub struct SplitOptions {
    /// Each as `--device` takes it. Empty for every distinct device.
    pub devices: Vec<String>,
    /// Divides one device into sub-devices with these numbers of compute units, and uses those.
    pub partition: Vec<u64>,
}

/// Checks the merged output against one device's, and measures whether splitting pays.
pub fn split(job: &Job, options: &Options, split: &SplitOptions) -> Result<SplitResult> {
    let mut splitter = Splitter::new(job, options, split)?;
    if splitter.work.prepared.problem.memories.iter().any(|memory| memory.save.is_some()) {
        splitter.run()?;
    }
    let mut saved = Ok(());
    for memory in &splitter.work.prepared.problem.memories {
        if let Some(file) = &memory.save {
            saved = saved.and(file.write(
                &memory.layout,
                memory.shape.as_deref(),
                splitter.output(&memory.name)?,
            ));
        }
    }
    Error::unless_unsaved(splitter.result, saved.err(), |result| Outcome::Split(result.into()))
}

/// A job that is ready to run on several devices, as often as needed and on the caller's own data.
///
/// ```
/// let source = "kernel void twice(global const uchar *x, global uchar *y) {
///     y[get_global_id(0)] = 2 * x[get_global_id(0)];
/// }";
/// let job = clpace::JobDraft::from_source(source).global("4096").arg("x.split=true")?.validate()?;
/// let options = clpace::Options { time: Some(std::time::Duration::from_millis(50)), ..Default::default() };
/// let mut splitter = clpace::Splitter::new(&job, &options, &Default::default())?;
/// splitter.input_mut("x")?.fill(21);
/// splitter.run()?;
/// assert_eq!(splitter.output("y")?, [42; 4096]);
/// # Ok::<(), clpace::Error>(())
/// ```
pub struct Splitter {
    work: Work,
    members: Vec<Member>,
    /// The members that `run` uses.
    chosen: Vec<usize>,
    /// What was measured, on the job's own data.
    pub result: SplitResult,
}

impl Splitter {
    /// Checks the merged output, and measures whether splitting pays.
    pub fn new(job: &Job, options: &Options, split: &SplitOptions) -> Result<Self> {
        job.check_runnable()?;
        job.check_set_sizes_are_used(None)?;
        let (devices, notes) = chosen_devices(options, split)?;
        Self::on(job, devices, notes, options)
    }

    /// The first device gives the right answer.
    pub(crate) fn on(
        job: &Job,
        devices: Vec<Device>,
        mut notes: Vec<Note>,
        options: &Options,
    ) -> Result<Self> {
        let member = |device: Device| Member {
            worker: ManagedWorker::new(&device, &job.folder, options.limits()),
            device,
            pace: None,
            failure: None,
            units_done: 0,
        };
        let mut members: Vec<Member> = devices.into_iter().map(member).collect();
        let mut work = prepare(job, &mut members, options)?;
        options.report(Event::Stage("checking the merged output"));
        verify(&work, &mut members)?;
        options.report(Event::Stage("timing the devices alone and together"));
        notes.extend(work.prepared.notes());
        let (result, chosen) =
            payoff::measure(&work, &mut members, options.time.unwrap_or(DEFAULT_TIME), notes)?;
        // From here on, what a kernel leaves unwritten is zero.
        work.setups.iter_mut().for_each(|setup| setup.start = Start::Pattern(Pattern(0)));
        Ok(Self { work, members, chosen, result })
    }

    fn index_of(&self, name: &str) -> Result<usize> {
        let names = || self.work.prepared.problem.memories.iter().map(|memory| &memory.name);
        Ok(names().position(|known| known == name).ok_or_else(|| {
            Place::default().error(format!("the job has no buffer `{name}`")).fix(suggest(name, names()))
        })?)
    }

    /// The bytes that the next run starts from.
    pub fn input_mut(&mut self, name: &str) -> Result<&mut [u8]> {
        let index = self.index_of(name)?;
        Ok(self.work.prepared.buffers.data[index]
            .as_deref_mut()
            .ok_or_else(|| Place::default().error(format!("`{name}` is only an output")))?)
    }

    /// The bytes after the latest run.
    pub fn output(&self, name: &str) -> Result<&[u8]> {
        let index = self.index_of(name)?;
        Ok(self.work.outputs[index]
            .as_deref()
            .or(self.work.prepared.buffers.data[index].as_deref())
            .expect("a buffer is an output or has data"))
    }

    /// Runs on all devices, or on the best alone where that was quicker. If devices fail, the rest go on.
    pub fn run(&mut self) -> Result<Duration> {
        // An element that this run leaves alone must not show the last run's value.
        self.members.iter_mut().for_each(|member| member.worker.forget_contents());
        let before: Vec<_> = self.members.iter().map(|it| (it.pace, it.failure.clone())).collect();
        let ran = together::run(&self.work, &mut self.members, &self.chosen).or_else(|_| {
            let others = alive(&self.members);
            together::run(&self.work, &mut self.members, &others).inspect(|_| self.chosen = others)
        });
        // Where every device fails, the data is at fault, and the next run may have better.
        if ran.is_err() {
            for (member, state) in self.members.iter_mut().zip(before) {
                (member.pace, member.failure) = state;
            }
        }
        Ok(Duration::from_nanos(ran? as u64))
    }
}

pub(crate) fn chosen_devices(options: &Options, split: &SplitOptions) -> Result<(Vec<Device>, Vec<Note>)> {
    if !split.partition.is_empty() {
        let (device, notes) = devices::choose(options)?;
        return Ok((devices::partition(&device, &split.partition)?, notes));
    }
    let (all, notes) = devices::all(options)?;
    let ranking = rank::rank_present(&all, options, &PickOptions::default())?.ranking;
    let mut indices: Vec<usize> = Vec::new();
    for wanted in &split.devices {
        let mut named = ranking
            .iter()
            .map(|it| &it.device)
            .chain(all.iter().map(|it| &it.info))
            .filter(|it| it.is_named_by(wanted));
        let absent = || match all.iter().any(|it| it.info.is_named_by(wanted)) {
            true => Place::new("--devices")
                .error(format!("`{wanted}` names a device that is already in the list"))
                .into(),
            false => devices::no_match(wanted, &all),
        };
        indices.push(named.find(|it| !indices.contains(&it.index)).ok_or_else(absent)?.index);
    }
    if indices.is_empty() {
        indices = ranking.iter().map(|it| it.device.index).collect();
    }
    Ok((indices.into_iter().map(|index| all[index].clone()).collect(), notes))
}

fn prepare(job: &Job, members: &mut [Member], options: &Options) -> Result<Work> {
    let max_group_size = members.iter().map(|it| it.device.info.max_group_size).min().unwrap_or(1);
    let (first, others) =
        members.split_first_mut().ok_or_else(|| Error::NoDevice("no device is fit for it".into()))?;
    let prepared = std::thread::scope(|scope| {
        others.iter_mut().for_each(|member| drop(scope.spawn(|| member.worker.start())));
        first.worker.start()?;
        PreparedJob::new(job, options.seed, &mut first.worker)
    })?;
    prepared.require_dependable()?;
    if prepared.has_outside_answer()
        && let Some(fault) = prepared.fault_of(&mut first.worker, &prepared.default)?
    {
        return Err(CheckError::WrongBeforeSplit { fault }.into());
    }
    prepared.check_start_from_zeros(&mut first.worker)?;
    let roles: Vec<_> = prepared.setups().iter().map(|setup| setup.role).collect();
    let division = Division::new(&prepared.problem, &prepared.default, &roles, max_group_size)?;
    let work = Work::new(prepared, division).map_err(out_of_memory)?;
    std::thread::scope(|scope| {
        members.iter_mut().for_each(|member| {
            drop(scope.spawn(|| member.warm_up(&work).inspect_err(|failure| member.fail(failure))))
        });
    });
    for member in members.iter_mut().filter(|member| member.failure.is_none()) {
        member.measure_pace(&work).unwrap_or_else(|failure| member.fail(&failure));
    }
    Ok(work)
}

/// A device whose own output is wrong is left out.
fn verify(work: &Work, members: &mut [Member]) -> Result<()> {
    let difference = |members: &mut [Member], chosen: &[usize]| {
        together::run_for_checking(work, members, chosen).map(|()| work.prepared.difference_of(&work.outputs))
    };
    let Some(mut fault) = difference(members, &alive(members))? else { return Ok(()) };
    // Where the first device is wrong in chunks too, the division is at fault.
    let suspects = if difference(members, &[0]).is_ok_and(|fault| fault.is_none()) {
        alive(members)
    } else {
        Vec::new()
    };
    for index in suspects.into_iter().skip(1) {
        if let Ok(Some(how)) = difference(members, &[index]) {
            members[index]
                .fail(&clpace_device::protocol::Failure::Refused(format!("its output is wrong: {how}")));
            match difference(members, &alive(members))? {
                Some(still) => fault = still,
                None => return Ok(()),
            }
        }
    }
    Err(CheckError::WrongMerge { fault }.into())
}
