//! Whether an output depends on the order in which work-items reach an atomic operation. A second launch may
//! repeat the first one's order by chance, so this one numbers the work-groups backwards.

use clpace_device::protocol::MemorySetup;

use super::right_answer::RightAnswer;
use super::robustness::{AnswerSource, Change};
use crate::CheckError;
use crate::Result;
use crate::worker::ManagedWorker;

/// Groups may run in any order, so a kernel cannot tell this from another schedule.
const GROUPS_BACKWARDS: &str = "\
size_t clpace_group_id(uint d) { return get_num_groups(d) - 1 - get_group_id(d); }
size_t clpace_global_id(uint d) {
    return get_global_id(d) + (clpace_group_id(d) - get_group_id(d)) * get_local_size(d);
}
#undef get_group_id
#undef get_global_id
#define get_group_id clpace_group_id
#define get_global_id clpace_global_id
";

/// For a kernel that knows only its global index. It also reverses a launch of one group.
const ITEMS_BACKWARDS: &str = "\
size_t clpace_global_id(uint d) { return get_global_size(d) - 1 - get_global_id(d); }
#undef get_global_id
#define get_global_id clpace_global_id
";

impl AnswerSource<'_> {
    /// Says how the output changes with the order of the work-items, if it does.
    pub fn check_order(
        &self,
        worker: &mut ManagedWorker,
        right_answer: &RightAnswer,
        setups: &[MemorySetup],
    ) -> Result<Option<CheckError>> {
        let source = &self.candidate.program.source;
        let has = |pattern| !source.find(pattern).is_empty();
        // The linear index would not follow the others.
        if !has(r"\b(atom(?:ic)?_\w+)") || source.mentions("get_global_linear_id") {
            return Ok(None);
        }
        let sees_group = has(r"\b(get_local_\w+|\w*group_\w+|barrier)\b");
        let mut backwards = self.clone();
        backwards.candidate.program.prelude = if sees_group { GROUPS_BACKWARDS } else { ITEMS_BACKWARDS };
        match backwards.outcome(worker, right_answer, setups, None)? {
            Err(Change::Output(fault)) => {
                Ok(Some(CheckError::AnswerVaries { answer_source: self.name(), fault }))
            }
            // A kernel that waits for earlier groups cannot run backwards, which says nothing about its output.
            Ok(_) | Err(Change::Failed(_)) => Ok(None),
        }
    }
}
