//! Comparing configurations that differ from the right answer with each other.

use clpace_results::Answer;
use clpace_space::expr::Value;

use super::oracle::{Evidence, Expectation, Oracle};
use super::traps::Subject;
use super::{Rig, reference};
use crate::station::{Candidate, Station};
use crate::{Error, Result};

impl Rig {
    /// Whether the job names neither a reference nor an expected output.
    pub fn answer_is_the_defaults(&self) -> bool {
        self.problem.device.backend == clpace_results::device::Backend::OpenCl
            && self.problem.job.default_is_the_answer()
    }

    /// The indices of the largest group of `rivals` that give one output. Empty if any gives the right answer.
    pub fn largest_agreeing_group(&self, station: &mut Station, rivals: &[Vec<Value>]) -> Result<Vec<usize>> {
        let mut groups: Vec<(Oracle, Vec<usize>)> = Vec::new();
        'rivals: for (index, values) in rivals.iter().enumerate() {
            let launched =
                self.load(station, values).and_then(|it| Ok((station.run(&it, self.setups())?, it)));
            let (ran, candidate) = match launched {
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Ok((ran, candidate)) if !ran.memories.iter().any(|it| it.overran()) => (ran, candidate),
                _ => continue,
            };
            let evidence = Evidence { ran: &ran, setups: self.setups(), blanked: None };
            if self.reference.oracle.verdict(station, &self.problem.memories, &evidence)?.is_none() {
                return Ok(Vec::new());
            }
            for (oracle, members) in &mut groups {
                if oracle.verdict(station, &self.problem.memories, &evidence)?.is_none() {
                    members.push(index);
                    continue 'rivals;
                }
            }
            let mut oracle =
                reference::snapshot(&self.subject(candidate), station, &self.buffers, &ran, None)?;
            for (own, right) in oracle.expectations.iter_mut().zip(&self.reference.oracle.expectations) {
                if matches!(right, Expectation::Anything) {
                    *own = Expectation::Anything;
                }
            }
            // To write nothing is no answer.
            if (0..self.setups().len()).any(|memory| oracle.expected(memory).is_some()) {
                groups.push((oracle, vec![index]));
            }
        }
        Ok(groups.into_iter().map(|(_, members)| members).max_by_key(Vec::len).unwrap_or_default())
    }

    fn subject<'a>(&'a self, candidate: Candidate<'a>) -> Subject<'a> {
        Subject {
            problem: &self.problem,
            steps: &self.problem.steps,
            candidate,
            answer: Answer::DefaultConfiguration,
            may_need_local: false,
            perturbed: self.perturbed.clone(),
        }
    }
}
