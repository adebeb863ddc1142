//! Ownership of the driver's objects, and its errors in words.

use std::ffi::c_void;

use cl3::error_codes::error_text;

use crate::protocol::{Failure, Result};

type Release = unsafe fn(*mut c_void) -> std::result::Result<(), i32>;

/// One reference to a driver's object.
pub struct Handle {
    raw: *mut c_void,
    release: Release,
}

impl Handle {
    /// # Safety
    /// `raw` is a reference that the caller owns, and `release` is the function for its type.
    pub unsafe fn new(raw: *mut c_void, release: Release) -> Self {
        Self { raw, release }
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: `new` took this reference over.
        let _ = unsafe { (self.release)(self.raw) };
    }
}

pub trait DriverResult<T> {
    /// For a call that fails without harm.
    fn or_refused(self, action: &str) -> Result<T>;
    /// For a wait, whose failure means that the device faulted and the context is lost.
    fn or_faulted(self) -> Result<T>;
}

impl<T> DriverResult<T> for std::result::Result<T, i32> {
    fn or_refused(self, action: &str) -> Result<T> {
        self.map_err(|code| {
            Failure::Refused(format!("the driver refused to {action}: {} ({code})", error_text(code)))
        })
    }

    fn or_faulted(self) -> Result<T> {
        self.map_err(|code| Failure::Crashed(format!("the device faulted: {} ({code})", error_text(code))))
    }
}

/// A query's answer as text.
pub fn text(bytes: std::result::Result<Vec<u8>, i32>) -> String {
    String::from_utf8_lossy(&bytes.unwrap_or_default())
        .trim_matches(|c: char| c == '\0' || c.is_whitespace())
        .into()
}

/// A query's answer as one number of any width; 0 where the driver has none.
pub fn number(bytes: std::result::Result<Vec<u8>, i32>) -> u64 {
    bytes.unwrap_or_default().iter().take(8).rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// A query's answer as a list of `size_t`.
pub fn sizes(bytes: std::result::Result<Vec<u8>, i32>) -> Vec<u64> {
    bytes.unwrap_or_default().chunks(size_of::<usize>()).map(|size| number(Ok(size.to_vec()))).collect()
}
