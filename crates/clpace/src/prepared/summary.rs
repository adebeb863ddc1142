//! What a result says about its job.

use clpace_job::Local;
use clpace_job::check::{Blank, Contents, Method};
use clpace_job::description::Edit;
use clpace_job::problem::{Memory, Problem};
use clpace_results::{Answer, BufferSummary, JobSummary, Note, NoteKind};
use clpace_space::expr::Expr;

use super::PreparedJob;
use super::buffers::Buffers;

/// `answer_of` says what a memory is checked against.
pub fn job(
    problem: &Problem,
    buffers: &Buffers,
    seed: u64,
    answer_of: impl Fn(usize) -> Option<Answer>,
) -> JobSummary {
    let buffer = |(index, memory): (usize, &Memory)| BufferSummary {
        name: memory.name.clone(),
        type_name: memory.layout.name.clone(),
        len: memory.len,
        bytes: memory.bytes(),
        guessed: memory.len_is_guessed,
        role: buffers.setups[index].role,
        checked_against: answer_of(index),
    };
    let mut filled = problem.memories.iter().zip(&buffers.data).filter(|(_, data)| data.is_some());
    JobSummary {
        name: problem.job.place.to_string(),
        kernels: problem.steps.iter().map(|step| step.kernel.name.clone()).collect(),
        source_digest: Some(problem.job.source.digest.into()),
        options: problem.job.source.options.clone(),
        sizes: problem.job.sizes.clone(),
        seed,
        has_float_arithmetic: !problem.job.source.find(r"\b(float|double|half)\d*\b").is_empty(),
        synthetic_data: filled.any(|(memory, _)| memory.fill.as_ref().is_some_and(|fill| fill.is_random())),
        buffers: problem.memories.iter().enumerate().map(buffer).collect(),
    }
}

pub fn notes(prepared: &PreparedJob) -> Vec<Note> {
    [guessed_lengths(&prepared.problem), moved_default(prepared)]
        .into_iter()
        .flatten()
        .chain(unused_parameters(prepared))
        .chain(weak_checks(prepared))
        .chain(mostly_untouched(prepared))
        .collect()
}

pub fn guessed_lengths(problem: &Problem) -> Option<Note> {
    let memories = problem.memories.iter().filter(|memory| memory.len_is_guessed);
    let locals = problem.guessed_local_arguments().map(|name| format!("{name} = local_size"));
    let guesses: Vec<String> = memories.map(|it| format!("{} = {}", it.name, it.len)).chain(locals).collect();
    if guesses.is_empty() {
        return None;
    }
    let example = problem.job.example(Edit::Key("NAME", "len", "N"));
    let message = format!("guessed lengths: {}; change one with {example}", guesses.join(", "));
    Some(NoteKind::GuessedLength.says(message))
}

fn moved_default(prepared: &PreparedJob) -> Option<Note> {
    let params = &prepared.problem.job.params;
    if params.iter().zip(&prepared.default).all(|(param, value)| param.values[0] == *value) {
        return None;
    }
    let default = prepared.problem.configuration(&prepared.default, None);
    let message =
        format!("the parameters' first values are not allowed together, so the default is {default}");
    Some(NoteKind::DefaultMoved.says(message))
}

fn unused_parameters(prepared: &PreparedJob) -> Vec<Note> {
    let job = &prepared.problem.job;
    let sizes = job.steps.iter().flat_map(|step| {
        step.global.iter().chain(if let Local::Given(sizes) = &step.local { &sizes[..] } else { &[] })
    });
    let sizes = sizes.chain(job.steps.iter().flat_map(|step| step.conditions()));
    let mut used: Vec<usize> = sizes.flat_map(Expr::slots).copied().chain(job.build_slots()).collect();
    used.extend(prepared.problem.steps.iter().flat_map(|step| step.argument_slots()));
    let unused =
        job.params.iter().enumerate().filter(|(slot, param)| param.values.len() > 1 && !used.contains(slot));
    let note = |name| {
        format!("the parameter `{name}` appears in no source, size or argument, so it changes nothing")
    };
    unused.map(|(_, param)| NoteKind::UnusedParameter.says(note(&param.name))).collect()
}

fn weak_checks(prepared: &PreparedJob) -> Vec<Note> {
    let memories = prepared.problem.memories.iter().enumerate();
    let outputs: Vec<_> = memories
        .filter_map(|(index, memory)| Some((memory, prepared.reference.right_answer.expected(index)?)))
        .collect();
    if outputs.is_empty() && prepared.reference.doubt.is_none() {
        return vec![
            NoteKind::WeakCheck.says("no output is checked, so a wrong configuration would go unnoticed"),
        ];
    }
    let zeros = outputs
        .iter()
        .filter(|(memory, it)| it.contents().all_written(&memory.layout, |number| number == 0.0));
    let note =
        |name| format!("the right answer for `{name}` is all zeros, which is a weak check; try other inputs");
    zeros.map(|(memory, _)| NoteKind::WeakCheck.says(note(&memory.name))).collect()
}

/// A launch that covers too little of its output passes every check, and looks fast.
fn mostly_untouched(prepared: &PreparedJob) -> Option<Note> {
    let is_untouched = |&(index, memory): &(usize, &Memory)| {
        let Some(expected) = prepared.reference.right_answer.expected(index) else { return false };
        // An update in place may well be sparse.
        let (contents, most) = match &prepared.buffers.data[index] {
            Some(data) => (Contents { bytes: &expected.bytes, blank: Blank::Data(data) }, 0.01),
            None => (expected.contents(), 0.5),
        };
        memory.rule.method != Some(Method::Sum) && contents.written_share(&memory.layout) <= most
    };
    let name = &prepared.problem.memories.iter().enumerate().find(is_untouched)?.1.name;
    let follows_parameters = |it: &Expr| !it.slots().is_empty();
    let advice =
        match prepared.problem.reference.iter().any(|it| it.step.global.iter().any(follows_parameters)) {
            true => {
                "the reference's global size follows the parameters, so give `[reference]` its own `global`"
            }
            false => "if that is not meant, check the global size and the scalar arguments",
        };
    Some(
        NoteKind::PartlyWritten
            .says(format!("the right answer leaves half or more of `{name}` untouched; {advice}")),
    )
}
