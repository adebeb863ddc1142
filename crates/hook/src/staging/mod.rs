//! A large copy between pageable memory and a device, in chunks that pass through pinned memory.
//!
//! While the device moves one chunk, threads copy the next. The hook and clpace's own workers both do this, each
//! with a [`Mover`] of its own, and each only where its [`Choice`] has measured a gain.

mod choice;
mod threads;

use std::ops::Range;

pub use choice::{Choice, Way};

/// A smaller copy is left to the driver.
pub const LEAST_BYTES: usize = 4 << 20;
/// The pinned memory that a copy needs.
pub const PINNED_BYTES: usize = SLOTS * SLOT_BYTES;
const SLOTS: usize = 3;
const SLOT_BYTES: usize = 8 << 20;
/// Even a short copy has so many chunks, so that the device and the threads overlap.
const LEAST_CHUNKS: usize = 5;
const LEAST_CHUNK_BYTES: usize = 1 << 20;

/// The commands between pinned memory and one buffer, on an in-order queue.
pub trait Mover {
    /// Of one command.
    type Event;

    /// Starts to move these bytes of the copy from or to the address `pinned`, and does not wait.
    fn send(&self, bytes: Range<usize>, pinned: usize) -> Option<Self::Event>;
    /// Whether the command succeeded.
    fn wait(&self, event: &Self::Event) -> bool;
}

/// One copy. Its memories are given by their addresses.
#[derive(Clone, Copy)]
pub struct Copy {
    /// It goes to the device.
    pub is_upload: bool,
    /// The pageable memory.
    pub host: usize,
    /// How many bytes it has.
    pub size: usize,
    /// The pinned memory.
    pub pinned: usize,
}

impl Copy {
    /// Says whether all was copied. Either way, each command's event is in `events`, and none is in flight.
    ///
    /// # Safety
    /// `host` holds `size` bytes, and `pinned` holds [`PINNED_BYTES`]. Nothing else writes to them meanwhile.
    pub unsafe fn run<M: Mover>(self, mover: &M, events: &mut Vec<M::Event>) -> bool {
        let is_sent = match self.is_upload {
            true => self.upload(mover, events),
            false => self.download(mover, events),
        };
        let failures = events.iter().filter(|event| !mover.wait(event)).count();
        is_sent.is_some() && failures == 0
    }

    fn chunk_bytes(&self) -> usize {
        (self.size / LEAST_CHUNKS).next_multiple_of(4096).clamp(LEAST_CHUNK_BYTES, SLOT_BYTES)
    }

    fn chunks(&self) -> usize {
        self.size.div_ceil(self.chunk_bytes())
    }

    fn bytes_of(&self, chunk: usize) -> Range<usize> {
        chunk * self.chunk_bytes()..self.size.min((chunk + 1) * self.chunk_bytes())
    }

    fn slot_of(&self, chunk: usize) -> usize {
        self.pinned + chunk % SLOTS * SLOT_BYTES
    }

    fn upload<M: Mover>(&self, mover: &M, events: &mut Vec<M::Event>) -> Option<()> {
        for chunk in 0..self.chunks() {
            if chunk >= SLOTS && !mover.wait(&events[chunk - SLOTS]) {
                return None;
            }
            let bytes = self.bytes_of(chunk);
            // SAFETY: The chunk lies within the host's memory and fits its slot, whose last command has ended.
            unsafe { threads::copy(self.host + bytes.start, self.slot_of(chunk), bytes.len()) };
            events.push(mover.send(bytes, self.slot_of(chunk))?);
        }
        Some(())
    }

    fn download<M: Mover>(&self, mover: &M, events: &mut Vec<M::Event>) -> Option<()> {
        for chunk in 0..self.chunks() {
            for next in events.len()..self.chunks().min(chunk + SLOTS) {
                events.push(mover.send(self.bytes_of(next), self.slot_of(next))?);
            }
            threads::wake();
            if !mover.wait(&events[chunk]) {
                return None;
            }
            let bytes = self.bytes_of(chunk);
            // SAFETY: As for an upload. The slot's next command is sent only after this.
            unsafe { threads::copy(self.slot_of(chunk), self.host + bytes.start, bytes.len()) };
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    /// Moves a chunk only when it is waited for, as late as a device may.
    struct LateDevice {
        is_upload: bool,
        contents: RefCell<Vec<u8>>,
        refuses_from: usize,
    }

    impl Mover for LateDevice {
        type Event = RefCell<Option<(Range<usize>, usize)>>;

        fn send(&self, bytes: Range<usize>, pinned: usize) -> Option<Self::Event> {
            (bytes.start < self.refuses_from).then(|| Some((bytes, pinned)).into())
        }

        fn wait(&self, event: &Self::Event) -> bool {
            let Some((bytes, pinned)) = event.take() else { return true };
            // SAFETY: `copied` keeps the pinned memory, which no thread uses while its caller waits.
            let slot = unsafe { std::slice::from_raw_parts_mut(pinned as *mut u8, bytes.len()) };
            let own = &mut self.contents.borrow_mut()[bytes];
            if self.is_upload {
                own.copy_from_slice(slot)
            } else {
                slot.copy_from_slice(own)
            }
            true
        }
    }

    fn copied(is_upload: bool, size: usize, refuses_from: usize) -> Option<bool> {
        let (data, zeros) = ((0..size).map(|at| (at % 251) as u8).collect::<Vec<_>>(), vec![0; size]);
        let (mut host, contents) = if is_upload { (data.clone(), zeros) } else { (zeros, data.clone()) };
        let device = LateDevice { is_upload, contents: contents.into(), refuses_from };
        let mut pinned = vec![0u8; PINNED_BYTES];
        let copy =
            Copy { is_upload, host: host.as_mut_ptr() as usize, size, pinned: pinned.as_mut_ptr() as usize };
        // SAFETY: Both vectors have the sizes that are needed, and outlive the call.
        let is_done = unsafe { copy.run(&device, &mut Vec::new()) };
        is_done.then(|| host == data && *device.contents.borrow() == data)
    }

    #[test]
    fn every_byte_arrives_or_the_copy_says_that_it_failed() {
        for is_upload in [true, false] {
            for size in [1, LEAST_BYTES, LEAST_BYTES + 1, 9 * SLOT_BYTES - 3] {
                assert_eq!(copied(is_upload, size, usize::MAX), Some(true), "{size}");
            }
            assert_eq!(copied(is_upload, LEAST_BYTES, LEAST_BYTES / 2), None);
        }
    }
}
