//! Host memory that is held once, however many workers read it.

use std::fs::File;
use std::io;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::MmapMut;

use crate::os::SharedFile;
use crate::protocol::BlobPath;

static SERIAL: AtomicU64 = AtomicU64::new(0);

/// Starts as zeros.
#[derive(Debug)]
pub struct Blob {
    map: MmapMut,
    file: SharedFile,
    serial: u64,
}

impl Blob {
    /// A blob of this many zeros.
    pub fn new(bytes: usize) -> io::Result<Self> {
        let file = SharedFile::create()?;
        file.handle().set_len(bytes as u64)?;
        Ok(Self { map: map(file.handle())?, file, serial: SERIAL.fetch_add(1, Ordering::Relaxed) })
    }

    /// What a worker needs to open it.
    pub fn path(&self) -> BlobPath {
        BlobPath { path: self.file.path(), serial: self.serial }
    }
}

impl Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.map
    }
}

impl DerefMut for Blob {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.map
    }
}

impl BlobPath {
    pub(crate) fn open(&self) -> io::Result<MmapMut> {
        let mut bytes = map(&File::options().read(true).write(true).open(&self.path)?)?;
        clpace_base::bulk::map_pages(&mut bytes);
        Ok(bytes)
    }
}

fn map(file: &File) -> io::Result<MmapMut> {
    // SAFETY: The file is private to a caller and its workers, and never shrinks. A worker writes to it
    // only while its caller waits for it to: in `Worker::download`, or to its own slice in `Worker::work_on`.
    unsafe { MmapMut::map_mut(file) }
}
