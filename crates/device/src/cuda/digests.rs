//! The digest kernel, through CUDA.

use std::ops::Range;

use clpace_source::types::Pattern;
use cudarc::driver::{result as cu, sys};

use super::{Cuda, Owned, Ready, USUAL_BLOCK, refused};
use crate::digest::{self, SUMS_BYTES};
use crate::driver::{Driver, Ranges};
use crate::protocol::Result;

pub struct Digester {
    /// Keeps `function` loaded.
    _module: Owned<sys::CUmodule>,
    function: sys::CUfunction,
    sums: Owned<sys::CUdeviceptr>,
}

impl Digester {
    pub fn new(cuda: &Cuda) -> Result<Self> {
        let (module, ..) = cuda.build(digest::SOURCE, &digest::build_options(), Vec::new())?;
        // SAFETY: The module is loaded.
        let function = unsafe { cu::module::get_function(module.0, c"digest".into()) }.map_err(refused)?;
        Ok(Self { _module: module, function, sums: cuda.buffer(SUMS_BYTES)? })
    }

    pub fn digests(&self, cuda: &Cuda, address: sys::CUdeviceptr, ranges: Ranges) -> Result<[u64; 3]> {
        cuda.fill(&self.sums, 0..SUMS_BYTES, Pattern(0))?;
        let launch = |range: Range<u64>, slot: u32, items: usize| {
            let (items, block) = (items as u32, USUAL_BLOCK.min(items as u64) as u32);
            let numbers = [address, range.start, range.end, self.sums.0, slot.into()];
            let arguments = numbers.map(|number| vec![number.into()]).into();
            let grid = [items / block, 1, 1];
            let block = [block, 1, 1];
            cuda.enqueue(&Ready { function: self.function, grid, block, arguments }).map(drop)
        };
        digest::on_device(ranges, launch, |bytes| cuda.read(&self.sums, 0, bytes))
    }
}
