//! Timing copies between the host and the device.

use cl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION};
use clpace_results::{Directions, TransferRates};

use super::queue::Queue;
use crate::protocol::Result;
use crate::session::transfer_ns;

pub fn probe(queue: &Queue, bytes: usize) -> Result<TransferRates> {
    let buffer = queue.buffer(bytes)?;
    let staging = queue.pinned_buffer(bytes)?;
    let mut host = vec![1; bytes];
    let rate = |copy: &mut dyn FnMut() -> Result<()>| {
        transfer_ns(|| copy().and_then(|()| queue.finish())).map(|ns| bytes as f64 / ns)
    };
    let copies = |host: &mut [u8]| {
        let upload_gbps = rate(&mut || queue.write(&buffer, 0, host))?;
        Ok(Directions { upload_gbps, download_gbps: rate(&mut || queue.read(&buffer, 0, host))? })
    };
    let pinned: Result<Directions> = queue.map(&staging, bytes, CL_MAP_READ | CL_MAP_WRITE, |pinned| {
        pinned.fill(1);
        copies(pinned)
    })?;
    let mapped = Directions {
        upload_gbps: rate(&mut || {
            queue.map(&buffer, bytes, CL_MAP_WRITE_INVALIDATE_REGION, |mapped| mapped.copy_from_slice(&host))
        })?,
        download_gbps: rate(&mut || {
            queue.map(&buffer, bytes, CL_MAP_READ, |mapped| host.copy_from_slice(mapped))
        })?,
    };
    Ok(TransferRates { pageable: copies(&mut host)?, pinned: pinned?, mapped })
}
