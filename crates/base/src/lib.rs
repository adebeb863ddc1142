//! What every part needs of files and errors: where a mistake is, limits, atomic writes, and bulk copies.
//!
//! [`error::InputError`] is a mistake in a user's input, at an [`error::Place`]. [`files`] reads within the
//! [`limits`] and writes atomically. [`overwrites::FileUse`] refuses work whose outputs would replace its
//! inputs. [`bulk`] copies and hashes large buffers on several threads.

#![deny(missing_docs)]

pub mod bulk;
pub mod error;
pub mod files;
pub mod limits;
pub mod overwrites;
