//! Draws rewritten versions of a generated kernel.

use std::collections::BTreeSet;
use std::path::Path;

use clpace_source::kernel::Launch;
use clpace_source::rewrite::{Knob, LaunchFacts, Rewriter, Rewritten, Target};
use clpace_source::syntax;
use clpace_source::text::{Source, SourceFile};

use crate::dice::Dice;
use crate::generate::{Generated, KERNEL_NAME};

/// Many settings are refused.
const MOST_DRAWS: usize = 300;

pub struct Version {
    pub name: String,
    /// The knobs and their values, in words.
    pub setting: String,
    pub rewritten: Rewritten,
}

impl Version {
    pub fn launch(&self, original: &Generated) -> Launch {
        let Rewritten { global, local, .. } = &self.rewritten;
        Launch {
            kernel: self.name.clone(),
            global: global.clone(),
            local: local.clone(),
            ..original.launch.clone()
        }
    }

    pub fn describe(&self, rewriter: &Rewriter) -> String {
        let Rewritten { global, local, kinds, .. } = &self.rewritten;
        format!(
            "The setting is {}.\nThe version has global {global:?}, local {local:?} and {kinds:?}.\n{}",
            self.setting,
            rewriter.program(&[&self.rewritten])
        )
    }
}

/// A CPU gives vector lanes and a GPU gives staging, whichever device runs the result.
pub fn draw_target(dice: &Dice) -> Target {
    let is_cpu = dice.percent(50);
    Target {
        is_cpu,
        is_nvidia: false,
        vector_width: if is_cpu { dice.pick(&[4, 8, 16]) } else { 1 },
        compute_units: dice.pick(&[1, 2, 8]),
        local_memory_bytes: 32 << 10,
        max_group_size: 256,
    }
}

/// The error is the rewriter's reason to leave this kernel alone.
pub fn rewriter(kernel: &Generated, target: &Target) -> Result<Rewriter, String> {
    let file = SourceFile { path: "generated.cl".into(), text: kernel.source.clone() };
    let source = Source::new(vec![file], "", Path::new(".")).unwrap();
    let unit = syntax::parse(&source, &[]).unwrap();
    let facts = LaunchFacts {
        largest_global: Default::default(),
        kernel: KERNEL_NAME.into(),
        global: kernel.launch.global.clone(),
        local: kernel.launch.local.clone(),
        integers: kernel.integers.clone(),
        aliased: kernel.aliased,
    };
    Rewriter::new(unit, &facts, target).map_err(|refusal| refusal.to_string())
}

/// No two have the same source. A larger `count` gives the same ones first.
pub fn draw_versions(rewriter: &Rewriter, dice: &Dice, count: usize) -> Vec<Version> {
    let knobs = rewriter.knobs();
    // Guesses are slow to make and to build.
    let guesses = if dice.percent(12) { rewriter.guesses() } else { Vec::new() };
    let (mut versions, mut seen) = (Vec::new(), BTreeSet::new());
    for _ in 0..MOST_DRAWS {
        let mut setting: Vec<u64> = knobs.iter().map(|knob| draw_value(knob, dice)).collect();
        if !guesses.is_empty() && dice.percent(50) {
            for (value, guessed) in setting.iter_mut().zip(dice.pick(&guesses)) {
                if dice.percent(85) {
                    *value = guessed;
                }
            }
        }
        let Ok(rewritten) = rewriter.rewrite(&setting) else { continue };
        if rewritten.kinds.is_empty() || !seen.insert(rewriter.program(&[&rewritten])) {
            continue;
        }
        let name = format!("version{}", versions.len());
        let words: Vec<String> =
            knobs.iter().zip(&setting).map(|(knob, value)| format!("{}={value}", knob.name)).collect();
        versions.push(Version { rewritten: rewritten.renamed(&name), name, setting: words.join(" ") });
        if versions.len() == count {
            break;
        }
    }
    versions
}

/// Favours what applies the most rewrites, and otherwise small values, which fit small launches.
fn draw_value(knob: &Knob, dice: &Dice) -> u64 {
    let values = &knob.values[..];
    let small = |values: &[u64]| values[dice.below(values.len()).min(dice.below(values.len()))];
    match knob.name {
        "level" if dice.percent(60) => values[values.len() - 1],
        "level" if values.len() > 4 && dice.percent(90) => values[3],
        "stage" | "width" | "rows" if values.len() > 1 && dice.percent(90) => small(&values[1..]),
        _ => small(values),
    }
}
