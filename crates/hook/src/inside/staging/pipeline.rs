//! One copy in chunks. While the device moves one chunk, threads copy the next between the program's memory
//! and a pinned slot.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use super::super::{Handle, SUCCESS, api};
use super::Transfer;

const SLOTS: usize = 3;
const SLOT_BYTES: usize = 8 << 20;
pub const PINNED_BYTES: usize = SLOTS * SLOT_BYTES;
/// What a thread copies at a time.
const PIECE_BYTES: usize = 256 << 10;
/// Even a short copy has so many chunks, so that the device and the threads overlap.
const LEAST_CHUNKS: usize = 6;
const MOST_THREADS: usize = 8;

struct Pipeline {
    transfer: Transfer,
    pinned: usize,
    chunk_bytes: usize,
    /// The threads may copy the chunks below this one.
    open_chunks: AtomicUsize,
    next_piece: AtomicUsize,
    /// Of each chunk.
    copied_bytes: Vec<AtomicUsize>,
    is_abandoned: AtomicBool,
}

/// Gives the first and the last command's events once all is copied. After `None`, nothing is in flight.
pub fn run(transfer: Transfer, pinned: usize) -> Option<[Handle; 2]> {
    let chunk_bytes = (transfer.size / LEAST_CHUNKS).next_multiple_of(PIECE_BYTES).min(SLOT_BYTES);
    let pipeline = Pipeline {
        transfer,
        pinned,
        chunk_bytes,
        open_chunks: AtomicUsize::new(if transfer.is_upload { SLOTS } else { 0 }),
        next_piece: AtomicUsize::new(0),
        copied_bytes: (0..transfer.size.div_ceil(chunk_bytes)).map(|_| AtomicUsize::new(0)).collect(),
        is_abandoned: AtomicBool::new(false),
    };
    let mut events = Vec::new();
    let is_done = thread::scope(|scope| {
        // The device starts on a download while the threads do.
        let is_started = transfer.is_upload
            || (0..SLOTS).try_for_each(|chunk| pipeline.send(chunk, &mut events)).is_some();
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let started = (0..threads)
            .filter(|_| thread::Builder::new().spawn_scoped(scope, || pipeline.copy_pieces()).is_ok());
        let is_done = is_started && started.count() > 0 && pipeline.move_chunks(&mut events).is_some();
        pipeline.is_abandoned.store(!is_done, Relaxed);
        is_done
    });
    let failures = events.iter().filter(|event| api::wait_for(**event) != SUCCESS).count();
    let ends =
        if is_done && failures == 0 { events.first().copied().zip(events.last().copied()) } else { None };
    let kept = ends.map(<[Handle; 2]>::from);
    events
        .into_iter()
        .filter(|it| kept.is_none_or(|kept| !kept.contains(it)))
        .for_each(|it| _ = api::release_event(it));
    kept
}

impl Pipeline {
    fn bytes_of(&self, chunk: usize) -> Range<usize> {
        chunk * self.chunk_bytes..self.transfer.size.min((chunk + 1) * self.chunk_bytes)
    }

    fn slot_of(&self, chunk: usize) -> usize {
        self.pinned + chunk % SLOTS * SLOT_BYTES
    }

    /// A chunk past the last needs no command.
    fn send(&self, chunk: usize, events: &mut Vec<Handle>) -> Option<()> {
        let mut event = 0;
        if chunk < self.copied_bytes.len() {
            let status =
                self.transfer.part(self.bytes_of(chunk), self.slot_of(chunk)).send(false, &raw mut event);
            (status == SUCCESS).then(|| events.push(event))?;
            api::flush(self.transfer.queue);
        }
        Some(())
    }

    fn wait_until_copied(&self, chunk: usize) {
        while self.copied_bytes[chunk].load(Acquire) < self.bytes_of(chunk).len() {
            thread::yield_now();
        }
    }

    fn move_chunks(&self, events: &mut Vec<Handle>) -> Option<()> {
        let wait = |event: Handle| (api::wait_for(event) == SUCCESS).then_some(());
        for chunk in 0..self.copied_bytes.len() {
            let before = chunk.checked_sub(1);
            if self.transfer.is_upload {
                self.wait_until_copied(chunk);
                self.send(chunk, events)?;
                before.map_or(Some(()), |before| wait(events[before]))?;
                self.open_chunks.store(chunk + SLOTS, Release);
            } else {
                wait(events[chunk])?;
                self.open_chunks.store(chunk + 1, Release);
                if let Some(before) = before {
                    self.wait_until_copied(before);
                    self.send(before + SLOTS, events)?;
                }
            }
        }
        Some(())
    }

    fn copy_pieces(&self) {
        loop {
            let start = self.next_piece.fetch_add(1, Relaxed) * PIECE_BYTES;
            let (chunk, bytes) =
                (start / self.chunk_bytes, PIECE_BYTES.min(self.transfer.size.saturating_sub(start)));
            if bytes == 0 {
                return;
            }
            while self.open_chunks.load(Acquire) <= chunk {
                if self.is_abandoned.load(Relaxed) {
                    return;
                }
                thread::yield_now();
            }
            let (own, slot) = (self.transfer.host + start, self.slot_of(chunk) + start % self.chunk_bytes);
            let (from, to) = if self.transfer.is_upload { (own, slot) } else { (slot, own) };
            // SAFETY: OpenCL requires the program's memory to hold the whole copy. The piece lies within its
            // slot, which no command uses while its chunk is open, and no other thread has this piece.
            unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes) };
            self.copied_bytes[chunk].fetch_add(bytes, Release);
        }
    }
}
