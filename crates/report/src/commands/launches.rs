//! What `trace`, `boost` and `run` share: a program, and a table of its launches.

use std::collections::BTreeSet;

use clpace_results::units::{extent, local_size};
use clpace_results::{KernelTrace, TraceResult};

use crate::document::{Cell, Column, Section, Table};

/// Rows on a terminal. A page has them all.
const TERMINAL_ROWS: usize = 30;

pub fn section(title: &str, result: &TraceResult, finding: String) -> Section {
    let program = result.program.first().map_or("", String::as_str);
    let mut section = Section::new(format!("{title} {program}"), finding);
    for device in devices(result) {
        section.fact("Hardware", device);
    }
    section
}

pub fn devices(result: &TraceResult) -> BTreeSet<&str> {
    result.kernels.iter().map(|it| it.device.as_str()).collect()
}

/// A row for each kernel and launch shape, which goes on with these `columns`.
pub fn table<const N: usize>(
    title: &str,
    result: &TraceResult,
    columns: [Column; N],
    cells: fn(&KernelTrace) -> [Cell; N],
) -> Table {
    let mut table =
        Table::new(title, ["kernel", "global", "local"].map(Column::new).into_iter().chain(columns));
    table.terminal_rows = TERMINAL_ROWS;
    for kernel in &result.kernels {
        let global = if kernel.global.is_empty() { "others".into() } else { extent(&kernel.global) };
        let shape = [kernel.name.clone(), global, local_size(kernel.local.as_deref())];
        table.row(shape.map(Cell::Text).into_iter().chain(cells(kernel)));
    }
    table
}
