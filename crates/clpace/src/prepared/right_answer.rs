//! The right answer, and the verdict on a launch.

use std::collections::HashMap;
use std::sync::Arc;

use clpace_device::Blob;
use clpace_device::protocol::{self, Fingerprint, MemorySetup, Ran};
use clpace_job::CheckFunction;
use clpace_job::check::{self, Blank, Checker, Contents, Method, Rule};
use clpace_job::problem::{Count, Memory, Problem};
use clpace_results::Answer;
use clpace_source::types::Layout;
use parking_lot::Mutex;

use super::buffers::blank;
use super::perturbed::PerturbedRuns;

use crate::worker::ManagedWorker;

/// What one memory must hold after a launch.
pub enum Expectation {
    Anything,
    Unchanged,
    Contents(Box<Expected>),
}

pub struct Expected {
    pub bytes: Blob,
    pub answer: Answer,
    blank: Blank<'static>,
    checker: Checker,
    memory: usize,
    perturbed: Arc<PerturbedRuns>,
    /// The bytes at its start that are checked, where the job says.
    counted_bytes: Option<usize>,
    /// The caller's function with the type that it gets, which takes the checker's place.
    function: Option<(CheckFunction, Layout)>,
    /// The reference changed it, so a kernel that does not is wrong, however small the change was.
    must_change: bool,
    /// The verdict on each digest so far. Most configurations give the same bits.
    verdicts: Mutex<HashMap<u64, Option<String>>>,
}

impl Expected {
    /// `digest` is that of `bytes`, where a launch produced them.
    pub fn new(
        bytes: Blob,
        digest: Option<u64>,
        answer: Answer,
        problem: &Problem,
        perturbed: &Arc<PerturbedRuns>,
        memory: usize,
        setup: &MemorySetup,
    ) -> Box<Self> {
        let Memory { layout, rule, .. } = &problem.memories[memory];
        let expects_total = rule.expects_total && answer == Answer::ExpectFile;
        let mut rule = Rule { expects_total, ..*rule };
        if rule.method == Some(Method::Sum) {
            rule.terms = problem.terms();
        }
        let checker = Checker::new(layout, &rule, Contents { bytes: &bytes, blank: blank(setup) });
        let verdicts = Mutex::new(digest.into_iter().map(|digest| (digest, None)).collect());
        Box::new(Self {
            bytes,
            answer,
            blank: blank(setup),
            checker,
            memory,
            perturbed: perturbed.clone(),
            counted_bytes: None,
            function: None,
            must_change: digest.is_some(),
            verdicts,
        })
    }

    pub fn contents(&self) -> Contents<'_> {
        Contents { bytes: &self.bytes, blank: self.blank }
    }

    pub fn difference(&self, found: Contents) -> Option<String> {
        self.difference_from(self.contents(), found)
    }

    fn difference_from(&self, wanted: Contents, found: Contents) -> Option<String> {
        let [wanted, found] = [wanted, found].map(|it| match self.counted_bytes {
            // An element that is counted was written, whatever it holds.
            Some(bytes) => Contents { bytes: &it.bytes[..bytes.min(it.bytes.len())], blank: Blank::Nothing },
            None => it,
        });
        if let Some((function, layout)) = &self.function {
            return function.0(layout, found.bytes, wanted.bytes).err();
        }
        self.checker.difference(wanted, found, || self.perturbed.sensitivity(self.memory))
    }
}

pub struct RightAnswer {
    pub expectations: Vec<Expectation>,
    /// Outputs with a new digest pass through here one at a time, so the host holds one, not one a worker.
    scratch: Mutex<Blob>,
}

/// A launch, with what its memories started from.
pub struct Evidence<'a> {
    pub ran: &'a Ran,
    pub setups: &'a [MemorySetup],
    /// A memory whose data the reference started from, where this launch started from a pattern.
    pub blanked: Option<(usize, &'a [u8])>,
}

impl RightAnswer {
    pub fn new(expectations: Vec<Expectation>) -> std::io::Result<Self> {
        let bytes = |it: &Expectation| {
            if let Expectation::Contents(expected) = it { expected.bytes.len() } else { 1 }
        };
        let scratch = Mutex::new(Blob::new(expectations.iter().map(bytes).max().unwrap_or(1))?);
        Ok(Self { expectations, scratch })
    }

    /// Gives each output its count, and puts what does not matter out of sight of those who read the answer.
    /// `data` has what the memories start with.
    pub fn apply_counts(&mut self, memories: &[Memory], data: &[Option<Blob>]) {
        for (index, Memory { count, layout, rule, .. }) in memories.iter().enumerate() {
            let counted = |counter: usize| {
                let bytes = self.expected(counter).map(|it| &it.bytes).or(data[counter].as_ref())?;
                let scalar = memories[counter].layout.single_integer()?;
                Some(scalar.int_of(scalar.read_bits(bytes)).max(0) as u64)
            };
            let count = count.and_then(|count| match count {
                Count::Given(count) => Some(count),
                Count::InMemory(counter) => counted(counter),
            });
            let (Some(count), Expectation::Contents(expected)) = (count, &mut self.expectations[index])
            else {
                continue;
            };
            let bytes = (count as usize).saturating_mul(layout.size).min(expected.bytes.len());
            if rule.method == Some(Method::Unordered) {
                let sorted = check::sorted(
                    layout,
                    Contents { bytes: &expected.bytes[..bytes], blank: Blank::Nothing },
                );
                expected.bytes[..bytes].copy_from_slice(&sorted);
            }
            expected.bytes[bytes..].fill(0);
            // Tolerances follow the size of the numbers, and the rest may have had any.
            expected.checker = expected
                .checker
                .for_answer(Contents { bytes: &expected.bytes[..bytes], blank: Blank::Nothing });
            expected.counted_bytes = Some(bytes);
        }
    }

    /// Hands outputs over to the caller's functions. Without `even_if_wrong`, one that rejects the answer itself is
    /// left out, so that the answer can still be told from a changed one.
    pub fn apply_functions(&mut self, memories: &[Memory], even_if_wrong: bool) {
        for (memory, expectation) in memories.iter().zip(&mut self.expectations) {
            let (Some(function), Expectation::Contents(expected)) = (&memory.check_function, expectation)
            else {
                continue;
            };
            if expected.function.is_some() {
                continue;
            }
            expected.function = Some((function.clone(), memory.layout.clone()));
            if even_if_wrong {
                expected.verdicts.get_mut().clear();
            } else if expected.difference(expected.contents()).is_some() {
                expected.function = None;
            }
        }
    }

    pub fn expected(&self, memory: usize) -> Option<&Expected> {
        if let Expectation::Contents(expected) = self.expectations.get(memory)? {
            Some(expected)
        } else {
            None
        }
    }

    pub fn is_left_alone(&self, memory: usize) -> bool {
        matches!(self.expectations[memory], Expectation::Unchanged)
    }

    /// What is wrong with the launch that `worker` has just run, if anything.
    pub fn verdict(
        &self,
        worker: &mut ManagedWorker,
        memories: &[Memory],
        evidence: &Evidence,
    ) -> protocol::Result<Option<String>> {
        let found = || memories.iter().zip(&evidence.ran.memories);
        if let Some((memory, print)) = found().find(|(_, print)| print.overran()) {
            let side = if print.wrote_after { "past the end" } else { "before the start" };
            return Ok(Some(format!(
                "it wrote {side} of `{}`, which has {} elements",
                memory.name, memory.len
            )));
        }
        for (index, (Memory { name, .. }, print)) in found().enumerate() {
            let fault = match &self.expectations[index] {
                Expectation::Unchanged if print.changed => {
                    Some(format!("it changed `{name}`, which the reference leaves alone"))
                }
                Expectation::Contents(expected) if expected.must_change && !print.changed => {
                    Some(format!("it wrote nothing to `{name}`"))
                }
                Expectation::Contents(expected) => self
                    .compare(worker, index, expected, print, evidence)?
                    .map(|how| format!("in `{name}`, {how}")),
                _ => None,
            };
            if fault.is_some() {
                return Ok(fault);
            }
        }
        Ok(None)
    }

    fn compare(
        &self,
        worker: &mut ManagedWorker,
        memory: usize,
        expected: &Expected,
        print: &Fingerprint,
        evidence: &Evidence,
    ) -> protocol::Result<Option<String>> {
        let known = || expected.verdicts.lock().get(&print.digest).cloned();
        if let Some(verdict) = known() {
            return Ok(verdict);
        }
        let mut scratch = self.scratch.lock();
        // Another worker may have judged the same bits during the wait.
        if let Some(verdict) = known() {
            return Ok(verdict);
        }
        worker.process()?.download(memory, &mut scratch)?;
        let mut wanted = expected.contents();
        if let Some((_, data)) = evidence.blanked.filter(|(blanked, _)| *blanked == memory) {
            wanted.blank = Blank::Data(data);
        }
        let found =
            Contents { bytes: &scratch[..wanted.bytes.len()], blank: blank(&evidence.setups[memory]) };
        let verdict = expected.difference_from(wanted, found);
        if verdict.is_some() {
            expected.perturbed.check_not_interrupted()?;
        }
        expected.verdicts.lock().insert(print.digest, verdict.clone());
        Ok(verdict)
    }
}
