//! Digests of buffers, taken where the data lies, and emptying the caches.

use std::cell::OnceCell;

use clpace_source::types::Pattern;

use super::handle::Handle;
use super::program::{Kernel, ProgramHandle};
use super::queue::Queue;
use crate::digest::{self, SMALL_BYTES, SUMS_BYTES};
use crate::driver::Ranges;
use crate::protocol::Result;

/// NVIDIA reports only its first-level caches, so a GPU's largest cache is assumed.
const LEAST_EVICTED_BYTES: usize = 256 << 20;

struct Kernels {
    digest: Kernel,
    evict: Kernel,
    sums: Handle,
}

#[derive(Default)]
pub struct Helpers {
    kernels: OnceCell<Kernels>,
    zeros: OnceCell<Handle>,
}

fn cached<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

impl Helpers {
    fn kernels(&self, queue: &Queue) -> Result<&Kernels> {
        cached(&self.kernels, || {
            let program = ProgramHandle::build(queue, digest::SOURCE, &digest::build_options())?;
            Ok(Kernels {
                digest: program.kernel("digest")?,
                evict: program.kernel("evict")?,
                sums: queue.buffer(SUMS_BYTES)?,
            })
        })
    }

    pub fn digests(&self, queue: &Queue, buffer: &Handle, ranges: Ranges) -> Result<[u64; 3]> {
        let end = ranges[2].end;
        let hash = |bytes: &[u8]| digest::on_host(bytes, ranges.clone());
        if queue.info.is_cpu() {
            queue.map(buffer, end, cl3::memory::CL_MAP_READ, |bytes| hash(bytes))
        } else if end <= SMALL_BYTES {
            let mut bytes = vec![0; end];
            queue.read(buffer, 0, &mut bytes).map(|()| hash(&bytes))
        } else {
            self.digests_on_device(queue, buffer, ranges)
        }
    }

    fn digests_on_device(&self, queue: &Queue, buffer: &Handle, ranges: Ranges) -> Result<[u64; 3]> {
        let Kernels { digest: kernel, sums, .. } = self.kernels(queue)?;
        queue.fill(sums, 0..SUMS_BYTES, Pattern(0))?;
        kernel.set_object(0, buffer)?;
        kernel.set_object(3, sums)?;
        let launch = |range: std::ops::Range<u64>, slot: u32, items| {
            kernel.set_bytes(1, &range.start.to_ne_bytes())?;
            kernel.set_bytes(2, &range.end.to_ne_bytes())?;
            kernel.set_bytes(4, &slot.to_ne_bytes())?;
            queue.launch(&kernel.0, &[items], &[], &[]).map(drop)
        };
        digest::on_device(ranges, launch, |bytes| queue.read(sums, 0, bytes))
    }

    pub fn evict_caches(&self, queue: &Queue) -> Result<()> {
        let wanted = (4 * queue.info.cache_bytes as usize).max(LEAST_EVICTED_BYTES);
        let bytes = 1 << wanted.min(queue.info.max_buffer_bytes as usize / 2).max(4096).ilog2();
        let zeros = cached(&self.zeros, || {
            let zeros = queue.buffer(bytes)?;
            queue.fill(&zeros, 0..bytes, Pattern(0)).map(|()| zeros)
        })?;
        let evict = &self.kernels(queue)?.evict;
        evict.set_object(0, zeros)?;
        queue.launch(&evict.0, &[bytes / 16], &[], &[]).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Position;

    /// CPU devices hash on the host, so nothing else runs this kernel on one.
    #[test]
    fn the_digest_kernel_sees_each_byte_in_its_own_range() {
        let (device, info) = crate::opencl::info::find(Position { platform: 0, device: 0 }).unwrap();
        let queue = Queue::new(device, info).unwrap();
        let helpers = Helpers::default();
        let buffer = queue.buffer(1100).unwrap();
        let ranges = [0..16, 16..1043, 1043..1100];
        let digests = |bytes: &[u8]| {
            queue.write(&buffer, 0, bytes).unwrap();
            helpers.digests_on_device(&queue, &buffer, ranges.clone()).unwrap()
        };
        let mut bytes: Vec<u8> = (0..1100).map(|at| (at / 4) as u8).collect();
        let before = digests(&bytes);
        let changed =
            |bytes: &[u8]| digests(bytes).iter().zip(before).map(|(a, b)| *a != b).collect::<Vec<_>>();
        for at in [0, 15, 16, 500, 1040, 1042, 1043, 1099] {
            bytes[at] ^= 0x80;
            assert_eq!(changed(&bytes), ranges.clone().map(|range| range.contains(&at)), "byte {at}");
            bytes[at] ^= 0x80;
        }
        bytes[32..96].rotate_left(32);
        assert_eq!(changed(&bytes), [false, true, false], "words that changed places");
    }
}
