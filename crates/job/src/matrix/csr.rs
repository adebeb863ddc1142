//! Compressed sparse rows.

use clpace_base::error::{Place, Result};
use clpace_base::limits::MATRIX_ENTRIES;
use rayon::prelude::*;

/// A row, a column and a value. Rows and columns count from 0.
pub type Entry = (u32, u32, f64);

#[derive(Debug, PartialEq)]
pub struct Csr {
    pub rows: u64,
    pub columns: u64,
    /// Where each row starts, and then where the last one ends.
    pub indptr: Vec<u32>,
    /// The column of each value.
    pub indices: Vec<u32>,
    pub data: Vec<f64>,
}

impl Csr {
    /// Each row is sorted by column, and entries at one place are added up. All lie within the matrix.
    pub fn new(rows: u64, columns: u64, mut entries: Vec<Entry>) -> Self {
        entries.par_sort_by_key(|&(row, column, _)| (row, column));
        let mut indptr = vec![0; rows as usize + 1];
        let (mut indices, mut data) = (Vec::new(), Vec::new());
        for same in entries.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            indptr[same[0].0 as usize + 1] += 1;
            indices.push(same[0].1);
            data.push(same.iter().map(|entry| entry.2).sum());
        }
        for row in 1..indptr.len() {
            indptr[row] += indptr[row - 1];
        }
        Self { rows, columns, indptr, indices, data }
    }
}

/// Comes before anything is allocated for a matrix.
pub fn check_size(rows: u64, columns: u64, entries: u64, place: &Place) -> Result<()> {
    if [rows, columns, entries].iter().all(|count| (1..=MATRIX_ENTRIES).contains(count)) {
        return Ok(());
    }
    let error = place.error(format!("the matrix has {rows} rows, {columns} columns and {entries} entries"));
    Err(error.fix(format!("use one with 1 to {MATRIX_ENTRIES} of each")))
}
