//! A job's host loops, as far as they can be read without its kernels.

use clpace_base::error::{Place, Result};
use clpace_space::expr::{Expr, Scope};

use crate::description::{Form, Setting, StepDescription, Text};

/// The name of a pass's number.
pub const ITERATION: &str = "iteration";

/// The loop that a step starts. Buffers are given by their names.
#[derive(Clone, Debug)]
pub struct Loop {
    /// How many steps a pass has.
    pub steps: usize,
    /// The passes, or the most that there may be.
    pub repeat: Expr,
    /// These become zeros before each pass.
    pub clears: Vec<Text>,
    /// These change places after each pass.
    pub swaps: Vec<[Text; 2]>,
    /// A buffer whose first element ends the loop, and whether it does so by being zero.
    pub flag: Option<(Text, bool)>,
}

impl Loop {
    /// `None` for a step that runs once.
    pub(super) fn read(step: &StepDescription, scope: &Scope) -> Result<Option<Self>> {
        let given = &step.repetition;
        let flag = match (&given.until, &given.go_on_while) {
            (Some(_), Some(second)) => {
                return Err(second.place.error("a loop has both `until` and `while`").fix("keep one"));
            }
            (Some(name), None) => Some((name.clone(), false)),
            (None, name) => name.clone().map(|name| (name, true)),
        };
        let repeat = match (&given.repeat, &flag) {
            (Some(repeat), _) => repeat.expr(scope)?,
            (None, Some((name, _))) => {
                return Err(name
                    .place
                    .error("a loop that a flag ends needs a bound")
                    .fix("add `repeat` with the most passes that it may take"));
            }
            (None, None) if given.swap.is_none() && given.clear.is_none() => return Ok(None),
            (None, None) => Expr::constant(1u64.into(), &step.place),
        };
        let clears = given.clear.as_ref().map_or(Vec::new(), |list| list.items.clone());
        let swaps = given.swap.as_ref().map_or(Ok(Vec::new()), pairs)?;
        Ok(Some(Self { steps: step.steps.len().max(1), repeat, clears, swaps, flag }))
    }

    /// Each buffer that the host changes.
    pub fn changed_names(&self) -> impl Iterator<Item = &Text> {
        self.swaps.iter().flatten().chain(&self.clears)
    }
}

/// `["a", "b"]`, or a list of such pairs.
fn pairs(swap: &Setting) -> Result<Vec<[Text; 2]>> {
    let unfit = |place: &Place| {
        place
            .error("a swap has two different buffers")
            .fix("write `swap = [\"a\", \"b\"]`, or a list of such pairs")
    };
    let pair = |given: &Setting| match given.items() {
        [a, b] if a.text()? != b.text()? => {
            Ok([Text::new(a.text()?, &a.place), Text::new(b.text()?, &b.place)])
        }
        _ => Err(unfit(&given.place)),
    };
    match swap.items() {
        all @ [Setting { form: Form::List(_), .. }, ..] => all.iter().map(pair).collect(),
        _ => Ok(vec![pair(swap)?]),
    }
}

/// Fails for a group that has a kernel of its own, or a loop within it.
pub(super) fn check_group(group: &StepDescription) -> Result<()> {
    let own = &group.launch;
    if own.kernel.is_some()
        || own.global.is_some()
        || own.local.is_some()
        || own.default_local.is_some()
        || own.pad.is_some()
        || !group.args.is_empty()
    {
        return Err(group
            .place
            .error("a group of steps has no launch of its own")
            .fix("move its kernel, sizes and arguments to the steps in it"));
    }
    match group.steps.iter().find(|it| !it.steps.is_empty() || it.repetition.is_loop()) {
        Some(inner) => Err(inner
            .place
            .error("a step in a group cannot be a loop itself")
            .fix("move these keys to the group, or list the step several times")),
        None => Ok(()),
    }
}
