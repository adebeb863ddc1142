//! Reading the results that `--out` saved.

use std::path::Path;

use clpace_base::error::{Place, Result};
use clpace_results::{Document, Export, FORMAT_VERSION, Measured, Outcome};
use serde::Deserialize;

/// Whether `path` holds a result rather than a job. Both may be JSON, but only T1 has a `ConfigurationSpace`.
pub fn is_result_file(path: &Path) -> bool {
    let json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    json && !clpace_base::files::read_text(path, clpace_base::limits::JOB_FILE_BYTES)
        .is_ok_and(|text| text.contains("\"ConfigurationSpace\""))
}

/// Reads a saved result as one side of a comparison.
pub fn read_measured(path: &Path) -> Result<Measured> {
    measured(read_result(path)?, &Place::new(path.display()))
}

/// A result as one side of a comparison. `place` is where it came from.
pub fn measured(document: Document, place: &Place) -> Result<Measured> {
    Measured::of(document.outcome).ok_or_else(|| {
        place.error("the result has no single kernel time").fix("save one with `bench` or `tune`")
    })
}

/// The winners of a tuning's result. `place` is where it came from.
pub fn winners(saved: &Outcome, place: &Place) -> Result<Export> {
    Export::of(saved).ok_or_else(|| place.error("the result has no winner that was tuned on a device, for time alone and with the default's types"))
}

/// Reads what `--out` saved.
pub fn read_result(path: &Path) -> Result<Document> {
    #[derive(Deserialize)]
    struct Version {
        format_version: u32,
    }
    let (place, text) = (Place::new(path.display()), clpace_base::files::read_json_text(path)?);
    let unreadable = |cause: serde_json::Error| match cause.is_eof() {
        true => place.error("the result is cut short").fix("run its command again with `--out`"),
        false => {
            place.error(format!("not a result of clpace: {cause}")).fix("give a file that `--out` saved")
        }
    };
    match serde_json::from_str::<Version>(&text).map_err(unreadable)?.format_version {
            version if version > FORMAT_VERSION => Err(place
                .error(format!("the result is from a newer clpace: it has format version {version}, and this one reads up to {FORMAT_VERSION}"))
                .fix("upgrade clpace")),
            _ => serde_json::from_str(&text).map_err(unreadable),
        }
}
