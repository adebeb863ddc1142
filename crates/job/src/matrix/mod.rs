//! A job's sparse matrices, which its buffers take as the three arrays of the CSR format.

mod csr;
mod market;
mod random;
mod scipy;
#[cfg(test)]
mod tests;

use clpace_base::error::{Place, Result, suggest};
use clpace_base::{files, limits};
use clpace_space::expr::Scope;
use indexmap::IndexMap;

use crate::JobDraft;
use crate::data::{DataFile, HeldArray, npz};
use crate::description::{Argument, JobDescription, Setting};
use csr::Csr;

/// For someone who gave a matrix's file to a buffer.
pub const ADVICE: &str = "name the file under `[matrices]`, as in `A = \"a.mtx\"`, and give a buffer `file = \"A.indptr\"`, `\"A.indices\"` or `\"A.data\"`";
/// The arrays have SciPy's names.
const PARTS: [&str; 3] = ["indptr", "indices", "data"];
/// Expressions have these after a matrix's name and `_`.
const SIZES: [&str; 3] = ["rows", "columns", "nonzeros"];

/// The arrays of each matrix that has been read.
#[derive(Clone, Debug, Default)]
pub struct Matrices(IndexMap<String, [HeldArray; 3]>);

impl Matrices {
    /// Reads each matrix with a size that `is_wanted`, and defines its sizes.
    pub fn load(
        &mut self,
        draft: &JobDraft,
        scope: &mut Scope,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<()> {
        for (name, given) in &draft.description.matrices {
            let sizes = SIZES.map(|size| format!("{name}_{size}"));
            if self.0.contains_key(name) || !sizes.iter().any(|size| is_wanted(size)) {
                continue;
            }
            let matrix = read(given, draft, scope)?;
            for (size, value) in sizes.iter().zip([matrix.rows, matrix.columns, matrix.data.len() as u64]) {
                scope.constant(size, value.into());
            }
            self.0.insert(name.clone(), [matrix.indptr.into(), matrix.indices.into(), matrix.data.into()]);
        }
        Ok(())
    }

    /// The array that a name such as `A.indptr` stands for.
    pub fn array(&self, name: &str, place: &Place) -> Result<Option<HeldArray>> {
        let Some((matrix, part)) = name.split_once('.') else { return Ok(None) };
        match (self.0.get(matrix), PARTS.iter().position(|it| *it == part)) {
            (Some(arrays), Some(nth)) => Ok(Some(arrays[nth].clone())),
            // Anything else with a dot may be a file.
            (None, Some(0 | 1)) => {
                let fix = if self.0.is_empty() { ADVICE.into() } else { suggest(matrix, self.0.keys()) };
                Err(place.error(format!("the job has no matrix `{matrix}`")).fix(fix))
            }
            _ => Ok(None),
        }
    }
}

/// Whether a name is that of an array of one of the job's matrices.
pub fn is_part(job: &JobDescription, name: &str) -> bool {
    name.split_once('.')
        .is_some_and(|(matrix, part)| job.matrices.contains_key(matrix) && PARTS.contains(&part))
}

/// For a job that moves to another folder.
pub fn change_paths(job: &mut JobDescription, change: impl Fn(&str) -> String) {
    for matrix in job.matrices.values_mut() {
        if let Some(path) = file_of(matrix).and_then(Setting::as_text) {
            *matrix = Argument::Value(Setting::scalar(&*change(path), matrix.place()));
        }
    }
}

fn file_of(matrix: &Argument) -> Option<&Setting> {
    match matrix {
        Argument::Value(path) => Some(path),
        Argument::Table(table) => table.file.as_ref(),
    }
}

fn read(given: &Argument, draft: &JobDraft, scope: &Scope) -> Result<Csr> {
    let Some(path) = file_of(given) else { return random::generate(given.table()?, scope) };
    if let Some(table) = given.as_table() {
        table.allow_keys(&["file"])?;
    }
    let file = DataFile::new(draft.folder.join(path.text()?), path.place.clone());
    if npz::is_archive(&file) {
        return scipy::read(&file);
    }
    let text =
        files::read_text(&file.path, limits::DATA_FILE_BYTES).map_err(|cause| path.place.error(cause))?;
    market::parse(&text, &Place::new(file.path.display()))
}
