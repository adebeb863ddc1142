//! What the store holds.

use clpace_results::units::{self, nanoseconds};
use clpace_results::{StoreListing, StoredTuning};

use crate::text::columns;

pub fn render(listing: &StoreListing) -> String {
    let StoreListing { path, tunings, .. } = listing;
    if let Some(aside) = &listing.set_aside {
        return format!("The store was damaged. It is now {aside}, and a new one will be started.\n");
    }
    let trials: usize = tunings.iter().map(|tuning| tuning.trials).sum();
    let total = format!("{} tuning(s) with {trials} trial(s)", tunings.len());
    if listing.cleared || tunings.is_empty() {
        return format!(
            "{} {total} {} {path}\n",
            if listing.cleared { "Removed" } else { "There are" },
            if listing.cleared { "from" } else { "in" }
        );
    }
    let row = |tuning: &StoredTuning| {
        let best =
            tuning.winner.as_ref().map(|it| format!("{}  {}", nanoseconds(it.median_ns), it.configuration));
        let StoredTuning { kernels, device, trials, updated, .. } = tuning.clone();
        [
            kernels,
            units::sizes(&tuning.sizes),
            device,
            trials.to_string(),
            updated,
            best.unwrap_or("none yet".into()),
        ]
    };
    let header = ["kernel", "sizes", "device", "trials", "updated (UTC)", "best"].map(String::from);
    format!("{total} in {path}\n{}", columns([header].into_iter().chain(tunings.iter().map(row))))
}
