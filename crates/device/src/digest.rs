//! Digests of a buffer's contents and of the guards on either side.
//!
//! Most configurations give the same bits as one that was already compared, and a digest shows that
//! without a download.

use std::ops::Range;

use clpace_base::bulk;

use crate::driver::Ranges;
use crate::protocol::Result;

/// It has the kernel `digest`, and builds as OpenCL and as CUDA.
pub const SOURCE: &str = include_str!("helpers.cl");
/// Words that the work-items of one range add into. Several, to spread the atomics.
const SUMS: usize = 256;
pub const SUMS_BYTES: usize = 3 * 4 * SUMS;
const WORK_ITEMS: usize = 1 << 17;
/// Hashing this much on the host costs less than building a kernel would.
pub const SMALL_BYTES: usize = 1 << 20;

pub fn build_options() -> String {
    format!("-DSUMS={SUMS}")
}

pub fn on_host(bytes: &[u8], ranges: Ranges) -> [u64; 3] {
    ranges.map(|range| bulk::hash(&bytes[range]))
}

/// The sums start as zeros. `launch` takes a range, its slot and the work-items, which are a power of two.
pub fn on_device(
    ranges: Ranges,
    mut launch: impl FnMut(Range<u64>, u32, usize) -> Result<()>,
    read_sums: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<[u64; 3]> {
    for (slot, range) in (0..).zip(ranges) {
        let items = (range.len() / 256).next_power_of_two().min(WORK_ITEMS);
        launch(range.start as u64..range.end as u64, slot, items)?;
    }
    let mut sums = [[0; 4 * SUMS]; 3];
    read_sums(sums.as_flattened_mut())?;
    Ok(sums.map(|sums| bulk::hash(&sums)))
}
