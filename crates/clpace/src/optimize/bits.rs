//! Whether a candidate leaves the original's bits, on the job's data and on generated data.

use std::time::Duration;

use clpace_device::Blob;
use clpace_device::protocol::{self, Fingerprint};
use clpace_job::check::Method;
use clpace_source::types::Layout;

use crate::error::out_of_memory;
use crate::prepared::PreparedJob;
use crate::stress::{DataSet, Generated, Varied};
use crate::trials::in_parallel;
use crate::worker::{Candidate, ManagedWorker};
use crate::{CheckError, Error, Result};

/// Up to this size of a job's buffers, all sets of generated data are made at once and kept.
const MOST_KEPT_BYTES: u64 = 1 << 30;

/// The original, and what it leaves of the job's data.
pub struct Original<'a> {
    pub prepared: &'a PreparedJob,
    pub candidate: Candidate<'a>,
    /// One launch, by the wall clock.
    pub launch: Duration,
    /// `None` for a memory that the job does not check, and that varies by itself.
    prints: Vec<Option<Fingerprint>>,
}

impl<'a> Original<'a> {
    /// Fails where the job has a right answer that its default configuration does not give.
    pub fn run(prepared: &'a PreparedJob, worker: &mut ManagedWorker) -> Result<Self> {
        let (problem, candidate) = (&prepared.problem, prepared.load(worker, &prepared.default)?);
        if prepared.has_outside_answer()
            && let Some(fault) = prepared.check(worker, &candidate)?
        {
            return Err(CheckError::WrongJob { job: problem.job.place.clone().into(), fault }.into());
        }
        let ran = worker.run(&candidate, prepared.setups())?;
        let is_unchecked = |index: usize| problem.memories[index].rule.method == Some(Method::Skip);
        let mut prints: Vec<_> = ran.memories.into_iter().map(Some).collect();
        if (0..prints.len()).any(is_unchecked) {
            for (index, again) in worker.run(&candidate, prepared.setups())?.memories.into_iter().enumerate()
            {
                prints[index].take_if(|first| is_unchecked(index) && *first != again);
            }
        }
        Ok(Self { prepared, candidate, launch: Duration::from_nanos(ran.wall_ns as u64), prints })
    }

    /// Launches `candidate` on the job's data, and says where it leaves other bits.
    pub fn difference(
        &self,
        worker: &mut ManagedWorker,
        candidate: &Candidate,
    ) -> protocol::Result<Option<String>> {
        let found = worker.run(candidate, self.prepared.setups())?.memories;
        for ((memory, wanted), found) in self.prepared.problem.memories.iter().zip(&self.prints).zip(found) {
            if found.overran() {
                return Ok(Some(format!("it wrote outside `{}`", memory.name)));
            }
            if wanted.is_some_and(|wanted| wanted != found) {
                return Ok(Some(format!("it gives other bits in `{}`", memory.name)));
            }
        }
        Ok(None)
    }
}

/// What the original leaves of one set of generated data.
struct Answer<'a> {
    data: Generated<'a>,
    prints: Vec<Fingerprint>,
    /// The contents of each memory that it changed.
    outputs: Vec<Option<Blob>>,
}

enum Known<'a> {
    Nothing,
    Data(Generated<'a>),
    Answer(Answer<'a>),
    /// The original fails on it, so it can show nothing.
    Unusable,
}

/// The original's answers on generated data. Each is computed when it is first needed.
pub struct Stress<'a> {
    original: &'a Original<'a>,
    varied: Varied,
    sets: Vec<(DataSet, Known<'a>)>,
}

impl<'a> Stress<'a> {
    pub fn new(original: &'a Original<'a>, varied: Varied) -> Self {
        Self { original, varied, sets: DataSet::ALL.into_iter().map(|set| (set, Known::Nothing)).collect() }
    }

    /// The sets on which the original itself failed.
    pub fn unusable(&self) -> impl Iterator<Item = DataSet> {
        self.sets.iter().filter(|(_, known)| matches!(known, Known::Unusable)).map(|(set, _)| *set)
    }

    fn keeps_data(&self) -> bool {
        self.original.prepared.buffers.device_bytes() <= MOST_KEPT_BYTES
    }

    /// Makes the sets that are missing, unless they are too large to keep.
    pub fn generate(&mut self) -> Result<()> {
        let (prepared, varied, keeps) = (self.original.prepared, self.varied, self.keeps_data());
        let missing = self.sets.iter_mut().filter(|(_, known)| keeps && matches!(known, Known::Nothing));
        let generate = |(set, known): &mut (DataSet, Known<'a>)| {
            Generated::new(prepared, *set, varied).map(|data| *known = Known::Data(data))
        };
        in_parallel(missing, generate).into_iter().collect()
    }

    /// The first set on which `candidate` fails or leaves other bits. Any NaN counts as equal to any other,
    /// since OpenCL leaves their payloads open.
    pub fn first_difference(
        &mut self,
        worker: &mut ManagedWorker,
        candidate: &Candidate,
    ) -> Result<Option<DataSet>> {
        let (prepared, varied) = (self.original.prepared, self.varied);
        let keeps = self.keeps_data();
        self.generate()?;
        for index in 0..self.sets.len() {
            let set = self.sets[index].0;
            let known = match std::mem::replace(&mut self.sets[index].1, Known::Nothing) {
                Known::Nothing => self.answer(worker, Generated::new(prepared, set, varied)?)?,
                Known::Data(data) => self.answer(worker, data)?,
                known => known,
            };
            let agrees = match &known {
                Known::Answer(answer) => self.agrees(worker, answer, candidate)?,
                _ => true,
            };
            if keeps || matches!(known, Known::Unusable) {
                self.sets[index].1 = known;
            }
            if !agrees {
                // The next candidate is most likely to fail in the same way.
                self.sets[..=index].rotate_right(1);
                return Ok(Some(set));
            }
        }
        Ok(None)
    }

    fn answer(&self, worker: &mut ManagedWorker, data: Generated<'a>) -> Result<Known<'a>> {
        let prints = match launch(worker, &data, &self.original.candidate)? {
            Some(prints) => prints,
            None => return Ok(Known::Unusable),
        };
        let mut outputs = Vec::new();
        for (index, print) in prints.iter().enumerate() {
            outputs.push(if print.changed { Some(download(worker, &data, index)?) } else { None });
        }
        Ok(Known::Answer(Answer { data, prints, outputs }))
    }

    fn agrees(&self, worker: &mut ManagedWorker, answer: &Answer, candidate: &Candidate) -> Result<bool> {
        let Some(prints) = launch(worker, &answer.data, candidate)? else { return Ok(false) };
        for (index, memory) in self.original.prepared.problem.memories.iter().enumerate() {
            if prints[index].digest == answer.prints[index].digest || self.original.prints[index].is_none() {
                continue;
            }
            let Some(wanted) = &answer.outputs[index] else { return Ok(false) };
            if !are_equal_but_for_nans(&memory.layout, wanted, &download(worker, &answer.data, index)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// `None` where the launch fails, or writes outside its memories.
fn launch(
    worker: &mut ManagedWorker,
    data: &Generated,
    candidate: &Candidate,
) -> Result<Option<Vec<Fingerprint>>> {
    match worker.run(&data.adapt(candidate), &data.setups) {
        Ok(ran) if !ran.memories.iter().any(Fingerprint::overran) => Ok(Some(ran.memories)),
        Err(failure) if failure.is_stop() => Err(Error::Interrupted),
        _ => Ok(None),
    }
}

fn download(worker: &mut ManagedWorker, data: &Generated, memory: usize) -> Result<Blob> {
    let mut contents = Blob::new(data.setups[memory].bytes).map_err(out_of_memory)?;
    worker.process()?.download(memory, &mut contents)?;
    Ok(contents)
}

fn are_equal_but_for_nans(layout: &Layout, first: &[u8], second: &[u8]) -> bool {
    let mut patched = vec![0; layout.size];
    let elements = first.chunks_exact(layout.size).zip(second.chunks_exact(layout.size));
    elements.filter(|(first, second)| first != second).all(|(first, second)| {
        patched.copy_from_slice(second);
        for field in &layout.fields {
            let [wanted, found] = [first, second].map(|it| field.scalar.read_bits(&it[field.offset..]));
            if [wanted, found].iter().all(|&bits| field.scalar.number_of(bits).is_nan()) {
                field.scalar.write_bits(wanted, &mut patched[field.offset..]);
            }
        }
        patched == first
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_payloads_of_nans_may_differ() {
        let layout = Layout::builtin("float2").unwrap();
        let are_equal = |first: [f32; 2], second: [f32; 2]| {
            are_equal_but_for_nans(&layout, bytemuck::cast_slice(&first), bytemuck::cast_slice(&second))
        };
        let other_nan = f32::from_bits(0xffc0_1234);
        assert!(are_equal([f32::NAN, 1.0], [other_nan, 1.0]));
        assert!(!are_equal([f32::NAN, 0.0], [other_nan, -0.0]));
        assert!(!are_equal([f32::NAN, 1.0], [f32::INFINITY, 1.0]));
        let integers = Layout::builtin("uint").unwrap();
        assert!(!are_equal_but_for_nans(&integers, &f32::NAN.to_le_bytes(), &other_nan.to_le_bytes()));
    }
}
