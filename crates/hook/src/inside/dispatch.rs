//! The dispatch tables that the hook stands in front of.

use std::sync::OnceLock;

use super::{Handle, items};

/// In OpenCL 3.0's table.
pub const SLOTS: usize = 149;

pub type Table = [usize; SLOTS];

pub static LAYER: OnceLock<Table> = OnceLock::new();
/// Each driver's table by its address, as it was.
pub static DRIVERS: [OnceLock<(usize, Table)>; 32] = [const { OnceLock::new() }; 32];

/// Every object of an installable driver starts with the address of its table.
pub fn table_of(object: Handle) -> usize {
    items(object as *const usize, 1).first().copied().unwrap_or(0)
}

/// The function that the hook stands in front of.
pub fn next(object: Handle, slot: usize) -> usize {
    let table = LAYER.get().or_else(|| {
        let mut drivers = DRIVERS.iter().map_while(OnceLock::get);
        let own = drivers.clone().find(|(address, _)| *address == table_of(object));
        own.or(drivers.next()).map(|(_, table)| table)
    });
    table.and_then(|table| table.get(slot)).copied().unwrap_or(0)
}
