//! Which source a program's binary came from, so that a program with its own cache is known again.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Mutex;

use super::{Handle, Map, api, disk_space, empty, items, kept_builds, lock, query, settings, shared};
use crate::cache::Origin;
use crate::format::Record;

/// Of the programs that were made from a binary that is known.
static ORIGINS: Mutex<Map<Handle, Origin>> = Mutex::new(empty());

/// Its source is empty where that is not known.
pub fn of(program: Handle, device: Handle) -> Origin {
    const OPTIONS: u32 = 0x1182;
    let source = query::source(program);
    if let Some(origin) = lock(&ORIGINS).get(&program).filter(|_| source.is_empty()) {
        return origin.clone();
    }
    let options = query::text(|size, value, needed| {
        kept_builds::build_info(program, device, OPTIONS, size, value, needed)
    });
    Origin { source, options }
}

/// A new program may have the handle of one that was released.
pub fn forget(program: Handle) -> Handle {
    lock(&ORIGINS).remove(&program);
    program
}

pub fn loaded(program: Handle, count: u32, lengths: *const usize, binaries: *const *const u8) -> Handle {
    forget(program);
    if program != 0
        && let ([length], [binary]) = (items(lengths, count as usize), items(binaries, count as usize))
        && let Some(origin) =
            settings::get().cache.as_ref().and_then(|cache| cache.origin(items(*binary, *length)))
    {
        lock(&ORIGINS).insert(program, origin);
    }
    program
}

/// After the driver has given the program its binaries. A binary with headers in it is not remembered, since
/// those may have changed by the time that it is loaded.
pub fn handed_out(program: Handle, binaries: *const *const u8) -> Option<()> {
    const SIZES: u32 = 0x1165;
    const BINARY_TYPE: u32 = 0x1184;
    const EXECUTABLE: u32 = 4;
    let cache = settings::get().cache.as_ref()?;
    let size = query::number(kept_builds::program_info, program, SIZES)?;
    let (device, mut kind) = (query::only_device(program)?, 0u32);
    let built = kept_builds::in_place_of(program);
    api::build_info(
        built,
        device,
        BINARY_TYPE,
        size_of::<u32>(),
        (&raw mut kind).cast(),
        std::ptr::null_mut(),
    );
    let (origin, binary) = (of(program, device), items(*items(binaries, 1).first()?, size));
    if kind != EXECUTABLE || binary.is_empty() || origin.source.is_empty() || !origin.is_self_contained() {
        return None;
    }
    if settings::get().capture.is_some() {
        shared::log(Record::new("exported").bytes(&origin.source));
    }
    let (path, contents) = cache.origin_file(&origin, binary);
    let draft = path.with_extension(std::process::id().to_string());
    if path.exists() || !disk_space::can_spare(&cache.0, contents.len() as u64) {
        return None;
    }
    let mut file = std::fs::File::options().write(true).create_new(true).mode(0o600).open(&draft).ok()?;
    let saved = file.write_all(&contents).and_then(|()| std::fs::rename(&draft, path));
    saved.or_else(|_| std::fs::remove_file(&draft)).ok()
}
