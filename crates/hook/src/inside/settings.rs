//! What clpace asks of the hook.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::sync::OnceLock;

use super::shared;
use super::winner::Winner;
use crate::cache::Cache;
use crate::format::{self, Fields};

#[derive(Default)]
pub struct Settings {
    pub drivers: Vec<Vec<u8>>,
    pub timing: bool,
    pub times_every_command: bool,
    pub capture: Option<CaptureRequest>,
    pub winners: Vec<Winner>,
    pub cache: Option<Cache>,
    /// Kept builds take the place of the program's.
    pub serves_builds: bool,
    /// Large copies may go through pinned memory.
    pub stages: bool,
    /// Some launch or copy may go as several commands.
    pub has_parts: bool,
}

pub struct CaptureRequest {
    /// For all captures together.
    pub most_bytes: u64,
    /// A kernel, and which of its launches. `None` takes those that seem to matter.
    pub only: Option<(Vec<u8>, u64)>,
}

pub fn get() -> &'static Settings {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    SETTINGS.get_or_init(|| {
        let mut settings = Settings::default();
        let Some(folder) = shared::get() else { return settings };
        let Ok(text) = std::fs::read_to_string(folder.path.join(format::SETTINGS)) else { return settings };
        for (kind, fields) in format::records(&text) {
            settings.read(kind, fields);
        }
        settings.has_parts = settings.stages || settings.winners.iter().any(Winner::may_have_parts);
        settings
    })
}

impl Settings {
    /// A record that is cut short changes nothing, and gives `None`.
    fn read(&mut self, kind: &str, mut fields: Fields) -> Option<()> {
        match kind {
            "driver" => self.drivers.push(fields.bytes()?),
            "time" => {
                self.times_every_command = fields.field()?;
                self.timing = true;
            }
            "capture" => {
                self.capture = Some(CaptureRequest {
                    most_bytes: fields.field()?,
                    only: fields.bytes().zip(fields.field()),
                })
            }
            "cache" => self.cache = Some(Cache(OsString::from_vec(fields.bytes()?).into())),
            "builds" => self.serves_builds = true,
            "stage" => self.stages = true,
            "winner" => self.winners.push(Winner::read(fields)?),
            _ => {}
        }
        Some(())
    }
}
