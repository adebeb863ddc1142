//! A job's sizes as whole numbers, by which winners are kept and found.

use indexmap::IndexMap;

use super::{AXES, Job, JobDraft};
use clpace_base::error::Result;
use clpace_space::expr::Value;

impl Job {
    /// The problem's size: the job's whole-number sizes and arguments or, in the short form, the work-items too.
    pub fn size_vector(&self) -> Result<IndexMap<String, u64>> {
        let whole = |value: &Value| u64::try_from(value.as_int()?).ok();
        let plain = self.args.iter().filter_map(|(name, argument)| Some((name, argument.as_scalar()?)));
        let mut sizes: IndexMap<String, u64> = self
            .sizes
            .iter()
            .chain(plain)
            .filter_map(|(name, value)| Some((name.clone(), whole(value)?)))
            .collect();
        if self.short_form || self.sizes.values().all(|size| whole(size).is_none()) {
            for (axis, global) in AXES.iter().zip(&self.steps[0].global) {
                sizes.insert(format!("global_{axis}"), global.count(&self.whole_default()?)?);
            }
        }
        Ok(sizes)
    }

    /// The job with these values for the items of its `size_vector`. Other names are passed over.
    pub fn with_sizes(&self, wanted: &IndexMap<String, u64>) -> Result<Self> {
        // The work-items may follow from the other sizes, and their formula should then stay.
        self.with_some_sizes(wanted, false)?.with_some_sizes(wanted, true)
    }

    fn with_some_sizes(&self, wanted: &IndexMap<String, u64>, work_items_too: bool) -> Result<Self> {
        let mut draft = None;
        for (name, own) in self.size_vector()? {
            let is_setting = self.sizes.contains_key(&name) || self.args.contains_key(&name);
            if let Some(size) = wanted.get(&name)
                && *size != own
                && (is_setting || work_items_too)
            {
                let before = draft.unwrap_or_else(|| JobDraft::clone(&self.draft));
                draft = Some(before.vary(&name, &size.to_string())?);
            }
        }
        draft.map_or_else(|| Ok(self.clone()), |draft| draft.validate())
    }
}
