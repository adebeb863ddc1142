//! Printing a document. Nothing here knows one command from another.

pub mod draw;
pub mod html;
pub mod markdown;
pub mod table;
pub mod text;

mod plain;

pub use plain::plain;
