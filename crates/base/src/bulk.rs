//! Work on large runs of bytes. Most of its time is page faults, which threads take side by side.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

/// What one thread takes at a time. Anything smaller starts no threads.
pub const PIECE_BYTES: usize = 4 << 20;
const PAGE_BYTES: usize = 4096;

/// Pieces start at multiples of [`PIECE_BYTES`], which `work` is given.
pub fn in_pieces(bytes: &mut [u8], work: impl Fn(usize, &mut [u8]) + Sync) {
    if bytes.len() <= PIECE_BYTES {
        return work(0, bytes);
    }
    bytes.par_chunks_mut(PIECE_BYTES).enumerate().for_each(|(nth, piece)| work(nth * PIECE_BYTES, piece));
}

/// `from` is at least as long as `to`.
pub fn copy(from: &[u8], to: &mut [u8]) {
    in_pieces(to, |start, piece| piece.copy_from_slice(&from[start..][..piece.len()]));
}

/// Maps the pages of a shared file, which a driver would then fault in one after another.
pub fn map_pages(bytes: &mut [u8]) {
    in_pieces(bytes, |_, piece| {
        piece.iter().step_by(PAGE_BYTES).for_each(|byte| _ = std::hint::black_box(*byte))
    });
}

/// Likewise for new memory, whose contents do not matter yet.
pub fn allocate_pages(bytes: &mut [u8]) {
    in_pieces(bytes, |_, piece| piece.iter_mut().step_by(PAGE_BYTES).for_each(|byte| *byte = 1));
}

/// A quick digest, which is the same for any number of threads.
pub fn hash(bytes: &[u8]) -> u64 {
    if bytes.len() <= PIECE_BYTES {
        return xxh3_64(bytes);
    }
    xxh3_64(bytemuck::cast_slice(&bytes.par_chunks(PIECE_BYTES).map(xxh3_64).collect::<Vec<_>>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_whole_and_a_hash_sees_every_piece_in_its_place() {
        let bytes: Vec<u8> = (0..2 * PIECE_BYTES + 5).map(|at| (at % 251) as u8).collect();
        let mut other = vec![0; bytes.len()];
        copy(&bytes, &mut other);
        assert!(other == bytes && hash(&other) == hash(&bytes));
        other[2 * PIECE_BYTES + 4] ^= 1;
        assert_ne!(hash(&other), hash(&bytes));
        copy(&bytes, &mut other);
        other[..2 * PIECE_BYTES].rotate_left(PIECE_BYTES);
        assert_ne!(hash(&other), hash(&bytes));
    }
}
