//! Comparing configurations that differ from the right answer with each other.

use clpace_results::Answer;
use clpace_space::expr::Value;

use super::right_answer::{Evidence, Expectation, RightAnswer};
use super::robustness::AnswerSource;
use super::{PreparedJob, reference};
use crate::worker::{Candidate, ManagedWorker};
use crate::{Error, Result};

impl PreparedJob {
    /// Whether the job names neither a reference nor an expected output.
    pub fn answer_is_the_defaults(&self) -> bool {
        self.problem.device.backend == clpace_results::device::Backend::OpenCl
            && self.problem.job.default_is_the_answer()
    }

    /// The indices of the largest group of `others` that give one output. Empty if any gives the right answer.
    pub fn largest_agreeing_group(
        &self,
        worker: &mut ManagedWorker,
        others: &[Vec<Value>],
    ) -> Result<Vec<usize>> {
        let mut groups: Vec<(RightAnswer, Vec<usize>)> = Vec::new();
        'others: for (index, values) in others.iter().enumerate() {
            let launched = self.load(worker, values).and_then(|it| Ok((worker.run(&it, self.setups())?, it)));
            let (ran, candidate) = match launched {
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Ok((ran, candidate)) if !ran.memories.iter().any(|it| it.overran()) => (ran, candidate),
                _ => continue,
            };
            let evidence = Evidence { ran: &ran, setups: self.setups(), blanked: None };
            if self.reference.right_answer.verdict(worker, &self.problem.memories, &evidence)?.is_none() {
                return Ok(Vec::new());
            }
            for (right_answer, members) in &mut groups {
                if right_answer.verdict(worker, &self.problem.memories, &evidence)?.is_none() {
                    members.push(index);
                    continue 'others;
                }
            }
            let mut right_answer =
                reference::snapshot(&self.answer_source(candidate), worker, &self.buffers, &ran, None)?;
            for (own, right) in
                right_answer.expectations.iter_mut().zip(&self.reference.right_answer.expectations)
            {
                if matches!(right, Expectation::Anything) {
                    *own = Expectation::Anything;
                }
            }
            // To write nothing is no answer.
            if (0..self.setups().len()).any(|memory| right_answer.expected(memory).is_some()) {
                groups.push((right_answer, vec![index]));
            }
        }
        Ok(groups.into_iter().map(|(_, members)| members).max_by_key(Vec::len).unwrap_or_default())
    }

    fn answer_source<'a>(&'a self, candidate: Candidate<'a>) -> AnswerSource<'a> {
        AnswerSource {
            problem: &self.problem,
            steps: &self.problem.steps,
            candidate,
            answer: Answer::DefaultConfiguration,
            may_need_local: false,
            perturbed: self.perturbed.clone(),
        }
    }
}
