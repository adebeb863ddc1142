//! The shared counters, and the log.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::room;
use crate::format::{self, ROW_WORDS, ROWS, Record, SPAN_WORDS, WORDS, header};

pub struct Ledger {
    pub folder: PathBuf,
    words: &'static [AtomicU64],
}

unsafe extern "C" {
    fn mmap(at: *mut c_void, bytes: usize, access: c_int, flags: c_int, file: c_int, offset: i64) -> isize;
}

/// `None` where clpace has gone, as it has for a daemon that the program left behind.
pub fn get() -> Option<&'static Ledger> {
    static LEDGER: OnceLock<Option<Ledger>> = OnceLock::new();
    let open = || {
        const READ_AND_WRITE: c_int = 3;
        const SHARED: c_int = 1;
        let (folder, bytes) = (PathBuf::from(std::env::var_os(format::VARIABLE)?), WORDS * size_of::<u64>());
        let file = File::options().read(true).write(true).open(folder.join(format::COUNTERS)).ok()?;
        (file.metadata().ok()?.len() == bytes as u64).then_some(())?;
        // SAFETY: The file has this length and never shrinks. It stays mapped, and is only used as atomics.
        let words = unsafe {
            let address = mmap(std::ptr::null_mut(), bytes, READ_AND_WRITE, SHARED, file.as_raw_fd(), 0);
            (address != -1).then(|| std::slice::from_raw_parts(address as *const AtomicU64, WORDS))?
        };
        Some(Ledger { folder, words })
    };
    LEDGER.get_or_init(open).as_ref()
}

/// One append, so that processes' lines do not mix. No descriptor is kept, since programs close them.
pub fn log(record: Record) {
    let Some(ledger) = get() else { return };
    let Ok(mut file) = File::options().append(true).open(ledger.folder.join(format::LOG)) else { return };
    let line = record.line();
    if file.metadata().is_ok_and(|it| room::allows_file_of(it.len() + line.len() as u64)) {
        let _ = file.write_all(line.as_bytes());
    }
}

fn word(index: usize) -> &'static AtomicU64 {
    static NOWHERE: AtomicU64 = AtomicU64::new(0);
    get().and_then(|ledger| ledger.words.get(index)).unwrap_or(&NOWHERE)
}

/// The header is row 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Row(pub usize);

pub const HEADER: Row = Row(0);

impl Row {
    /// `describe` adds to the record that says what the row counts.
    pub fn new(kind: &str, describe: impl FnOnce(Record) -> Record) -> Option<Self> {
        let number = Some(HEADER.add(header::ROWS, 1) as usize + 1).filter(|number| *number < ROWS)?;
        log(describe(Record::new(kind).field(number)));
        Some(Self(number))
    }

    pub fn word(self, index: usize) -> &'static AtomicU64 {
        word(self.0 * ROW_WORDS + index)
    }

    pub fn get(self, index: usize) -> u64 {
        self.word(index).load(Relaxed)
    }

    /// Gives the value before.
    pub fn add(self, index: usize, amount: u64) -> u64 {
        self.word(index).fetch_add(amount, Relaxed)
    }
}

/// Unique among the program's processes.
pub fn new_number() -> u64 {
    HEADER.add(header::NUMBERS, 1) + 1
}

/// Those beyond the timeline's room are only counted.
pub fn add_span(span: [u64; SPAN_WORDS]) {
    let first = ROWS * ROW_WORDS + HEADER.add(header::SPANS, 1) as usize * SPAN_WORDS;
    (first..).zip(span).for_each(|(index, value)| word(index).store(value, Relaxed));
    HEADER.word(header::END).fetch_max(span[2].saturating_add(span[3]), Relaxed);
}
