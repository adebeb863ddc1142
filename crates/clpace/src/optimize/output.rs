//! The folder that `optimize` writes: a job, its source, and a copy of the original.

use std::path::{Path, PathBuf};

use clpace_base::error::{InputError, Place};
use clpace_base::overwrites::{FileUse, Output};
use clpace_base::{files, limits};
use clpace_job::Job;
use clpace_job::problem::{Frozen, FrozenStep};
use clpace_results::OptimizeResult;
use clpace_results::units::significant;
use clpace_source::rewrite::Assumption;
use clpace_source::text::captures;

use super::bits::Original;
use super::optimizer::Leader;
use super::plan::SOURCE_NAME;

const JOB_NAME: &str = "job.toml";
const ORIGINAL_NAME: &str = "original.cl";
/// A block comment, or a run of line comments.
const COMMENT: &str = r"((?s:/\*.*?\*/)|//.*(?:\s*//.*)*)";
/// A rewritten source keeps each comment that has one of these.
const NOTICE_WORDS: [&str; 2] = ["copyright", "licen"];
/// On the first line of each file. Only a file that has it is replaced.
const MARK: &str = "Written by `clpace optimize`";

type Result<T> = std::result::Result<T, InputError>;

pub struct Folder(PathBuf);

impl Folder {
    pub fn new(job: &Job, into: Option<&Path>) -> Self {
        let name = job.name().replace(['<', '>'], "");
        Self(into.map_or_else(|| format!("{name}-optimized").into(), Path::to_owned))
    }

    pub fn job_file(&self) -> PathBuf {
        self.0.join(JOB_NAME)
    }

    pub fn source_file(&self) -> PathBuf {
        self.0.join(SOURCE_NAME)
    }

    pub fn outputs(&self) -> Vec<Output> {
        [JOB_NAME, SOURCE_NAME, ORIGINAL_NAME].map(|name| Output::new("--into", self.0.join(name))).into()
    }

    /// Fails where a file would take the place of one of the job's, or of one that `optimize` did not write.
    pub fn check(&self, job: &Job) -> Result<()> {
        let elsewhere = |error: InputError| error.fix("choose another folder with `--into`");
        let mut files = job.files();
        files.outputs.extend(self.outputs());
        files.check().map_err(elsewhere)?;
        for Output { path, .. } in self.outputs().iter().filter(|it| it.path.exists()) {
            let text = files::read_text(path, limits::SOURCE_FILE_BYTES).unwrap_or_default();
            if !text.lines().next().is_some_and(|line| line.contains(MARK)) {
                let error =
                    Place::new(path.display()).error("`optimize` did not write this, so it is not replaced");
                return Err(elsewhere(error));
            }
        }
        Ok(())
    }

    /// Makes the folder, so that one that cannot be written fails before the search.
    pub fn create(&self) -> Result<()> {
        std::fs::create_dir_all(&self.0).map_err(|cause| {
            Place::new(self.0.display()).error(format!("cannot make the folder: {cause}"))
        })?;
        files::check_writable(&self.job_file())
    }

    pub fn write(&self, original: &Original, leader: &Leader, result: &OptimizeResult) -> Result<()> {
        let (prepared, plan) = (original.prepared, &leader.plan);
        let (problem, job) = (&prepared.problem, &prepared.problem.job);
        let step = |(index, launch)| {
            let change = plan.change_of(index);
            let assumptions = change.iter().flat_map(|change| &change.rewritten.assumptions);
            let integers = assumptions.filter_map(|assumption| match assumption {
                Assumption::Integer { name, value } => Some((name.clone(), *value)),
                _ => None,
            });
            FrozenStep { launch, is_rewritten: change.is_some(), integers: integers.collect() }
        };
        // The reference is built with the new job's macros, and those may need their own launch.
        let keeps_parameters = plan.values[..job.params.len()] == prepared.default[..job.params.len()];
        let reference_launches = match plan.changes.first() {
            _ if keeps_parameters => &original.candidate.launches,
            Some(change) => &change.part.launches,
            None => &leader.candidate.launches,
        };
        let frozen = problem.frozen(&Frozen {
            values: &plan.values,
            source: SOURCE_NAME,
            options: plan.options(),
            steps: leader.candidate.launches.iter().enumerate().map(step).collect(),
            original: ORIGINAL_NAME,
            reference: if let [only] = &reference_launches[..] { Some(only) } else { None },
            data: prepared.buffers.data.iter().map(Option::as_deref).collect(),
        })?;

        let texts: Vec<&str> = job.source.files.iter().map(|file| file.text.as_str()).collect();
        let (own, header) = (texts.join("\n"), header(result));
        let source = plan.text().map_or_else(|| own.clone(), |text| notices(job) + &text);
        let mut all = frozen.files;
        // The job comes last, so that it never names a file that is missing.
        for (name, text) in [
            (ORIGINAL_NAME, format!("// {MARK}: a copy of the original source.\n{own}")),
            (SOURCE_NAME, commented("//", &header) + &source),
            (JOB_NAME, commented("#", &header) + &frozen.description.to_toml()),
        ] {
            all.push((name.into(), text.into_bytes()));
        }
        let outputs = all.iter().map(|(name, _)| Output::new("--into", self.0.join(name))).collect();
        FileUse { inputs: job.files().inputs, outputs }.check()?;
        self.check(job)?;
        all.iter().try_for_each(|(name, bytes)| files::write_atomically(&self.0.join(name), bytes))
    }
}

fn notices(job: &Job) -> String {
    let comments = job.source.all_files().flat_map(|file| captures(COMMENT, &file.text));
    let is_notice = |comment: &String| NOTICE_WORDS.iter().any(|word| comment.to_lowercase().contains(word));
    comments.filter(is_notice).map(|comment| comment + "\n\n").collect()
}

fn header(result: &OptimizeResult) -> Vec<String> {
    let mut lines = vec![format!("{MARK} from {}.", result.job.name)];
    if result.rewrites.is_empty() {
        lines.push(format!("Nothing was clearly faster on {}, so this is the original.", result.device.name));
        return lines;
    }
    let gain = significant(result.gain);
    lines.push(format!("On {} it is {gain} times as fast, with the same bits.", result.device.name));
    lines.extend([String::new(), "Rewrites:".into()]);
    lines.extend(result.rewrites.iter().map(|rewrite| match &rewrite.kernel {
        Some(kernel) => format!("- {kernel}: {}", rewrite.description),
        None => format!("- {}", rewrite.description),
    }));
    if !result.assumptions.is_empty() {
        lines.extend([String::new(), "It assumes:".into()]);
        lines.extend(result.assumptions.iter().map(|assumption| format!("- {assumption}")));
    }
    lines
}

/// A file's name may hold a line break or a backslash, which must not end or extend the comment.
fn commented(sign: &str, lines: &[String]) -> String {
    let plain = |line: &String| line.replace(|c: char| c.is_control() || c == '\\', "/");
    lines
        .iter()
        .map(|line| format!("{sign} {}", plain(line)).trim_end().to_owned() + "\n")
        .collect::<String>()
        + "\n"
}
