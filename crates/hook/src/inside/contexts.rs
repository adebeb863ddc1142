//! The program's references to its contexts. With the last one goes what the hook made in that context.

use std::sync::Mutex;

use super::{Handle, Map, api, empty, lock, staging, substitute, timing};

/// Those beyond the first.
static REFERENCES: Mutex<Map<Handle, usize>> = Mutex::new(empty());

pub fn retain(context: Handle) -> i32 {
    *lock(&REFERENCES).entry(context).or_default() += 1;
    api::retain_context(context)
}

pub fn release(context: Handle) -> i32 {
    timing::collect_finished();
    let mut all = lock(&REFERENCES);
    match all.get_mut(&context).filter(|further| **further > 0) {
        Some(further) => {
            *further -= 1;
            drop(all);
        }
        None => {
            all.remove(&context);
            drop(all);
            substitute::release_all(context);
            staging::release_all(context);
        }
    }
    api::release_context(context)
}
