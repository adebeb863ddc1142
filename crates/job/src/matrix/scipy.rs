//! The `.npz` archives that `scipy.sparse.save_npz` writes.

use clpace_base::error::{InputError, Result};
use npyz::NpyFile;

use super::csr::{Csr, check_size};
use crate::data::{DataFile, npz};

pub fn read(file: &DataFile) -> Result<Csr> {
    let member = |name: &str| DataFile { member: Some(name.into()), ..file.clone() };
    let numbers = |name: &str| member(name).read_numbers();
    let format = format(&member("format"))?;
    if !["csr", "csc", "coo"].contains(&format.as_str()) {
        return Err(unfit(file, &format!("its format is `{format}`")));
    }
    let [rows, columns] = numbers("shape")?[..] else { return Err(unfit(file, "it does not have two axes")) };
    let data = numbers("data").map_err(|error| error.fix("save a matrix of real numbers"))?;
    check_size(rows as u64, columns as u64, data.len() as u64, &file.place)?;
    let expanded = |size| {
        let offsets = numbers("indptr")?;
        expand(&offsets, size, data.len())
            .ok_or_else(|| unfit(file, "its `indptr` does not fit its shape and data"))
    };
    let (row_of, column_of) = match format.as_str() {
        "csr" => (expanded(rows)?, numbers("indices")?),
        "csc" => (numbers("indices")?, expanded(columns)?),
        _ => (numbers("row")?, numbers("col")?),
    };
    let fits = |indices: &[f64], size: f64| {
        indices.len() == data.len() && indices.iter().all(|index| (0.0..size.floor()).contains(index))
    };
    if !fits(&row_of, rows) || !fits(&column_of, columns) {
        return Err(unfit(file, "its indices do not fit its shape and data"));
    }
    let entries = (0..data.len()).map(|nth| (row_of[nth] as u32, column_of[nth] as u32, data[nth]));
    Ok(Csr::new(rows as u64, columns as u64, entries.collect()))
}

fn unfit(file: &DataFile, why: &str) -> InputError {
    let error =
        file.place.error(format!("{} is no sparse matrix that clpace reads: {why}", file.path.display()));
    error.fix(SAVING)
}

const SAVING: &str = "write it with `scipy.sparse.save_npz(path, matrix.tocsr())`";

fn format(member: &DataFile) -> Result<String> {
    let name = npz::with_member(member, |reader| {
        let name = NpyFile::new(reader).ok().and_then(|array| array.data::<String>().ok()?.next()?.ok());
        name.ok_or_else(|| unfit(member, "its `format` is not text"))
    });
    name.map_err(|error| error.fix(SAVING))
}

/// The row or column of each entry, from where each of `size` starts.
fn expand(offsets: &[f64], size: f64, entries: usize) -> Option<Vec<f64>> {
    let spans_all = offsets.first() == Some(&0.0) && offsets.last() == Some(&(entries as f64));
    if !spans_all || offsets.len() as f64 != size + 1.0 || !offsets.is_sorted() {
        return None;
    }
    let run = |(nth, ends): (usize, &[f64])| std::iter::repeat_n(nth as f64, (ends[1] - ends[0]) as usize);
    Some(offsets.windows(2).enumerate().flat_map(run).collect())
}
