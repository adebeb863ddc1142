//! What clpace refuses, set well above what real jobs bring. `docs/jobs.md` lists them.

/// Bytes in a job file.
pub const JOB_FILE_BYTES: u64 = 4 << 20;
/// Bytes in one source file or header.
pub const SOURCE_FILE_BYTES: u64 = 16 << 20;
/// Bytes in a result file or another tuner's cache, after unpacking.
pub(crate) const RESULT_FILE_BYTES: u64 = 2 << 30;
/// Headers that one job's sources may include.
pub const HEADERS: usize = 4096;
/// Bytes in one expression.
pub const EXPRESSION_BYTES: usize = 1 << 20;
/// Levels of nesting in an expression; the parser and the evaluator recurse once for each.
pub const EXPRESSION_DEPTH: usize = 100;
/// Items in a list, and items that all the lists of one expression may produce.
pub const LIST_ITEMS: usize = 100_000;
/// Tunable parameters in a job.
pub const PARAMETERS: usize = 256;
/// Of one host loop.
pub const PASSES: u64 = 1 << 24;
/// Numbers in one struct.
pub const STRUCT_FIELDS: usize = 4096;
/// Bytes in a table or a TSPLIB file. A `.npy` file for an objective holds a quarter as many numbers.
pub const DATA_FILE_BYTES: u64 = 1 << 30;
/// Rows, columns or entries of a sparse matrix.
pub const MATRIX_ENTRIES: u64 = 1 << 28;
/// Of an objective.
pub const DIMENSIONS: usize = 1000;
/// In the plane. The ants' kernels hold a city in 17 bits.
pub const CITIES: usize = 131_000;
/// Where the device needs every length.
pub const CITIES_IN_MATRIX: usize = 16_000;
/// The size of a city's coordinate or an explicit length. Doubles hold whole numbers exactly up to here.
pub const COORDINATE: f64 = 1e15;
