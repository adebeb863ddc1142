//! Getting between the program and its drivers. Every way to OpenCL ends in a loader, which is asked to load
//! the hook twice over: as a layer and as a driver.
//!
//! A loader that has layers hands over its dispatch table. One that has none finds a driver with no
//! platforms, which meanwhile has put the same functions into the real drivers' tables.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Once, OnceLock};

use super::dispatch::{DRIVERS, LAYER, SLOTS, Table, table_of};
use super::{Handle, SUCCESS, give, intercept, items, query, settings, shared};
use crate::format::Record;

const NO_PLATFORM: i32 = -1001;
const INVALID_VALUE: i32 = -30;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> usize;
    fn mprotect(page: usize, bytes: usize, access: c_int) -> c_int;
    fn getpagesize() -> c_int;
}

/// A driver lets a loader that has layers keep the table for it.
static HAS_MANAGED_DRIVER: AtomicBool = AtomicBool::new(false);

fn patched() -> impl Iterator<Item = &'static (usize, Table)> {
    DRIVERS.iter().map_while(OnceLock::get)
}

/// Writes each slot of a driver's table that the driver fills and the hook has a function for.
fn write_slots(address: usize, before: &Table, value: impl Fn(usize, usize) -> usize) {
    for (slot, hook) in intercept::hooks().into_iter().filter(|(slot, _)| before[*slot] != 0) {
        give((address as *mut usize).wrapping_add(slot), value(slot, hook));
    }
}

fn copy_of(table: &[usize]) -> Table {
    std::array::from_fn(|slot| table.get(slot).copied().unwrap_or(0))
}

#[cfg_attr(injected, unsafe(export_name = "clGetLayerInfo"))]
extern "C" fn layer_info(name: u32, size: usize, value: *mut u32, needed: *mut usize) -> i32 {
    const API_VERSION: (u32, u32) = (0x4240, 100);
    if name != API_VERSION.0 || !value.is_null() && size < size_of::<u32>() {
        return INVALID_VALUE;
    }
    give(value, API_VERSION.1);
    give(needed, size_of::<u32>());
    SUCCESS
}

#[cfg_attr(injected, unsafe(export_name = "clInitLayer"))]
extern "C" fn start_layer(
    count: u32,
    below: *const usize,
    own_count: *mut u32,
    own: *mut *const usize,
) -> i32 {
    // The loader fills the empty slots from the table below.
    let mut table = vec![0; (count as usize).max(SLOTS)];
    if HAS_MANAGED_DRIVER.load(Relaxed) {
        // The loader would call such a driver past its table, so the layer has to take all of them over.
        patched().for_each(|(address, before)| write_slots(*address, before, |slot, _| before[slot]));
    }
    if (patched().next().is_none() || HAS_MANAGED_DRIVER.load(Relaxed)) && shared::get().is_some() {
        // A second loader in the process passes calls to the same drivers, so the first one's table serves.
        let below = LAYER.get_or_init(|| copy_of(items(below, count as usize)));
        for (slot, hook) in intercept::hooks() {
            if below[slot] != 0 {
                table[slot] = hook;
            }
        }
        keep_loaded(below[1]);
        shared::log(Record::new("hooked").field("layer"));
    }
    give(own_count, count);
    give(own, table.leak().as_ptr());
    SUCCESS
}

/// From 2.3.5 on, ocl-icd takes only layers that have this form.
#[cfg_attr(injected, unsafe(export_name = "clInitLayerWithProperties"))]
extern "C" fn start_layer_with(
    count: u32,
    below: *const usize,
    own_count: *mut u32,
    own: *mut *const usize,
    _properties: *const u64,
) -> i32 {
    start_layer(count, below, own_count, own)
}

#[cfg_attr(injected, unsafe(export_name = "clDeinitLayer"))]
extern "C" fn end_layer() -> i32 {
    SUCCESS
}

/// The hook calls the loader at exit, so a program's `dlclose` must not take that away.
fn keep_loaded(function: usize) {
    const LAZY_IF_LOADED_FOR_GOOD: c_int = 0x1 | 0x4 | 0x1000;
    if let Some(path) =
        shared::library_of(function).and_then(|it| CString::new(it.into_os_string().into_vec()).ok())
    {
        // SAFETY: The path is a C string, and the library is loaded already.
        unsafe { dlopen(path.as_ptr(), LAZY_IF_LOADED_FOR_GOOD) };
    }
}

#[cfg_attr(injected, unsafe(export_name = "clGetExtensionFunctionAddress"))]
extern "C" fn extension(name: *const c_char) -> usize {
    // SAFETY: A loader asks by a C string.
    let wanted = !name.is_null() && unsafe { CStr::from_ptr(name) } == c"clIcdGetPlatformIDsKHR";
    if wanted { platforms as *const () as usize } else { 0 }
}

extern "C" fn platforms(_capacity: u32, _platforms: *mut Handle, count: *mut u32) -> i32 {
    static PATCHED: Once = Once::new();
    if LAYER.get().is_none() && shared::get().is_some() {
        PATCHED.call_once(|| {
            for name in &settings::get().drivers {
                for platform in platforms_of(name).unwrap_or_default() {
                    if !patch(platform) {
                        shared::log(Record::new("unhooked").bytes(name));
                    }
                }
            }
        });
    }
    give(count, 0);
    NO_PLATFORM
}

/// As the loader is about to find them.
fn platforms_of(driver: &[u8]) -> Option<Vec<Handle>> {
    const NOW: c_int = 2;
    let name = CString::new(driver).ok()?;
    // SAFETY: The loader loads this same library, and `cl_khr_icd` gives both functions' signatures.
    let list = unsafe {
        let library = dlopen(name.as_ptr(), NOW).as_mut()?;
        let find: Option<extern "C" fn(*const c_char) -> usize> =
            std::mem::transmute(dlsym(library, c"clGetExtensionFunctionAddress".as_ptr()));
        let list: Option<extern "C" fn(u32, *mut Handle, *mut u32) -> i32> =
            std::mem::transmute(find?(c"clIcdGetPlatformIDsKHR".as_ptr()));
        list?
    };
    let mut count = 0;
    if list(0, std::ptr::null_mut(), &raw mut count) != SUCCESS {
        return None;
    }
    let mut platforms = vec![0; count as usize];
    if list(count, platforms.as_mut_ptr(), std::ptr::null_mut()) != SUCCESS {
        return None;
    }
    Some(platforms)
}

/// Whether the hook now stands in the platform's table.
fn patch(platform: Handle) -> bool {
    const READ_AND_WRITE: c_int = 3;
    const VERSION: u32 = 0x0901;
    /// In the first slot of a driver that offers the loader to keep its table.
    const MANAGED: usize = 0x4F50_454E_434C_3331;
    let address = table_of(platform);
    if patched().any(|(other, _)| *other == address) {
        return true;
    }
    let &[first, info] = items(address as *const usize, 2) else { return false };
    HAS_MANAGED_DRIVER.fetch_or(first == MANAGED, Relaxed);
    // SAFETY: The second slot is `clGetPlatformInfo`.
    let info: Option<extern "C" fn(Handle, u32, usize, *mut c_void, *mut usize) -> i32> =
        unsafe { std::mem::transmute(info) };
    let Some(info) = info else { return false };
    // An older driver's table is shorter.
    let slots =
        match query::text(|size, value, needed| info(platform, VERSION, size, value, needed)).get(7..10) {
            Some(b"1.0" | b"1.1") | None => return false,
            Some(b"1.2") => 109,
            Some(b"2.0") => 137,
            Some(b"2.1" | b"2.2") => 144,
            Some(_) => SLOTS,
        };
    let before = copy_of(items(address as *const usize, slots));
    // SAFETY: This only lets the table's own pages be written. They hold data, not code.
    let is_writable = unsafe {
        let page = address - address % getpagesize() as usize;
        mprotect(page, address + slots * size_of::<usize>() - page, READ_AND_WRITE) == 0
    };
    let is_patched = is_writable && DRIVERS.iter().any(|free| free.set((address, before)).is_ok());
    if is_patched {
        write_slots(address, &before, |_, hook| hook);
        shared::log(Record::new("hooked").field("driver"));
    }
    is_patched
}
