//! What clpace asks of the hook.

use std::sync::OnceLock;

use super::boost::Winner;
use super::ledger;
use crate::format::{self, Fields};

#[derive(Default)]
pub struct Orders {
    pub drivers: Vec<Vec<u8>>,
    pub timing: bool,
    /// No command is left untimed.
    pub every: bool,
    pub capture: Option<Capture>,
    pub winners: Vec<Winner>,
    /// Some winner launches in parts.
    pub has_parts: bool,
}

pub struct Capture {
    /// For all captures together.
    pub most_bytes: u64,
    /// A kernel, and which of its launches. `None` takes those that seem to matter.
    pub only: Option<(Vec<u8>, u64)>,
}

pub fn get() -> &'static Orders {
    static ORDERS: OnceLock<Orders> = OnceLock::new();
    ORDERS.get_or_init(|| {
        let text =
            ledger::get().and_then(|ledger| std::fs::read_to_string(ledger.folder.join(format::ORDERS)).ok());
        let mut orders = Orders::default();
        format::records(&text.unwrap_or_default()).for_each(|(kind, fields)| _ = orders.take(kind, fields));
        orders.has_parts = orders.winners.iter().any(Winner::has_parts);
        orders
    })
}

impl Orders {
    fn take(&mut self, kind: &str, mut fields: Fields) -> Option<()> {
        match kind {
            "driver" => self.drivers.push(fields.bytes()?),
            "time" => (self.timing, self.every) = (true, fields.field()?),
            "capture" => {
                self.capture =
                    Some(Capture { most_bytes: fields.field()?, only: fields.bytes().zip(fields.field()) })
            }
            "winner" => self.winners.push(Winner::read(fields)?),
            _ => {}
        }
        Some(())
    }
}
