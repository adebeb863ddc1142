//! Random sparse matrices.

use clpace_base::error::Result;
use clpace_space::expr::Scope;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::csr::{Csr, check_size};
use crate::description::ArgumentTable;

/// Each row has `per_row` values from 0 to 1, in different columns.
pub fn generate(keys: &ArgumentTable, scope: &Scope) -> Result<Csr> {
    keys.allow_keys(&["file", "rows", "columns", "per_row", "seed"])?;
    let count = |key: &str| keys.members.get(key).map(|it| it.expr(scope)?.count(&[])).transpose();
    let (Some(rows), Some(per_row)) = (count("rows")?, count("per_row")?) else {
        let error = keys.place.error("a matrix needs a `file`, or `rows` and `per_row`");
        return Err(error.fix("write `{ file = \"a.mtx\" }` or `{ rows = 4096, per_row = 16 }`"));
    };
    let columns = count("columns")?.unwrap_or(rows);
    if per_row > columns {
        let error = keys.place.error(format!("{per_row} entries do not fit a row of {columns} columns"));
        return Err(error.fix("lower `per_row`"));
    }
    check_size(rows, columns, rows.saturating_mul(per_row), &keys.place)?;
    let seed = match keys.members.get("seed") {
        Some(seed) => {
            seed.expr(scope)?.eval(&[])?.as_whole().ok_or_else(|| seed.mismatch("a whole number"))?
        }
        None => 1,
    };
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
    let mut entries = Vec::new();
    for row in 0..rows as u32 {
        for column in rand::seq::index::sample(&mut rng, columns as usize, per_row as usize) {
            entries.push((row, column as u32, rng.random::<f32>().into()));
        }
    }
    Ok(Csr::new(rows, columns, entries))
}
