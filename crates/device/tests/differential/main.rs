//! Rewritten kernels must give the bits of their originals, on generated kernels, launches and settings.
//!
//! `CLPACE_TEST_ROUNDS` is the number of cases, and `CLPACE_TEST_VERSIONS` how many of them share a kernel. Each
//! kernel has a seed, and they count up from `CLPACE_TEST_SEED`. `CLPACE_TEST_DEVICE` chooses the driver: see
//! `docs/optimize.md` for a run on Oclgrind.

#![allow(clippy::unwrap_used)]

mod dice;
mod generate;
mod runner;
mod versions;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use clpace_source::kernel::Launch;
use clpace_source::rewrite::Rewriter;

use dice::Dice;
use generate::Generated;
use runner::{Outcome, Runner};
use versions::Version;

const QUICK_CASES: u64 = 24;
/// A long run goes on after a fault, to show different ones.
const MOST_FAULTS: usize = 20;

#[derive(Default)]
struct Tally {
    kernels: u64,
    cases: u64,
    cases_by_rewrite: BTreeMap<String, u64>,
    kernels_by_refusal: BTreeMap<String, u64>,
    /// One for each case whose difference is due to the driver's optimizer.
    seeds_rounded_otherwise: Vec<u64>,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}

#[test]
fn rewritten_kernels_give_the_bits_of_their_originals() {
    let (first_seed, cases) = (setting("CLPACE_TEST_SEED", 1), setting("CLPACE_TEST_ROUNDS", QUICK_CASES));
    let (mut runner, mut tally, mut failed_seeds) = (Runner::new(), Tally::default(), Vec::new());
    while tally.cases < cases && failed_seeds.len() < MOST_FAULTS {
        assert!(
            tally.kernels < cases + 20,
            "hardly any kernel is rewritten: {:#?}",
            tally.kernels_by_refusal
        );
        let seed = first_seed + tally.kernels;
        tally.kernels += 1;
        let kernel = generate::generate(seed);
        let checked = catch_unwind(AssertUnwindSafe(|| check_kernel(&kernel, seed, &mut runner, &mut tally)));
        if let Err(fault) = checked.unwrap_or_else(|_| Err("the panic above".into())) {
            let Generated { source, launch, integers, aliased, .. } = &kernel;
            println!("Seed {seed} fails: {fault}");
            println!("The original has global {:?} and local {:?}.", launch.global, launch.local);
            println!("The rewriter knows {integers:?}, and aliased is {aliased}.\n{source}");
            failed_seeds.push(seed);
            runner.restart();
        }
    }
    println!("{} cases of {} kernels on {}", tally.cases, tally.kernels, runner.device_name());
    tally.cases_by_rewrite.iter().for_each(|(rewrite, count)| println!("{count:>6} cases use {rewrite}"));
    tally
        .kernels_by_refusal
        .iter()
        .for_each(|(reason, count)| println!("{count:>6} kernels refused: {reason}"));
    println!("Seeds of cases that the optimizer rounds otherwise: {:?}", tally.seeds_rounded_otherwise);
    assert!(failed_seeds.is_empty(), "repeat each with CLPACE_TEST_SEED and one round: {failed_seeds:?}");
}

fn check_kernel(kernel: &Generated, seed: u64, runner: &mut Runner, tally: &mut Tally) -> Outcome<()> {
    let dice = Dice::new(!seed);
    let rewriter = match versions::rewriter(kernel, &versions::draw_target(&dice)) {
        Ok(rewriter) => rewriter,
        Err(reason) => {
            *tally.kernels_by_refusal.entry(reason).or_default() += 1;
            return Ok(());
        }
    };
    let versions = versions::draw_versions(&rewriter, &dice, setting("CLPACE_TEST_VERSIONS", 2) as usize);
    runner.prepare(&kernel.buffers);
    // Built from the generator's own text, so that the parser and the printer are tested too.
    let expected = runner.run_once(&kernel.source, "", &kernel.launch, &kernel.buffers);
    let expected = expected.map_err(|fault| format!("in the original, {fault}"))?;
    for together in versions.chunk_by(|a, b| a.rewritten.options == b.rewritten.options) {
        let source = rewriter.program(&together.iter().map(|it| &it.rewritten).collect::<Vec<_>>());
        let built = runner.build(&source, &together[0].rewritten.options);
        let program = built.map_err(|fault| format!("{fault}\n{source}"))?;
        for version in together {
            tally.cases += 1;
            for kind in &version.rewritten.kinds {
                *tally.cases_by_rewrite.entry(format!("{kind:?}")).or_default() += 1;
            }
            let described = |fault| format!("{fault}\n{}", version.describe(&rewriter));
            let found = runner.run(program, &version.launch(kernel), &kernel.buffers).map_err(described)?;
            if let Err(difference) = runner::compare(&kernel.buffers, &expected, &found) {
                if !is_due_to_the_optimizer(kernel, version, &rewriter, runner) {
                    return Err(described(difference));
                }
                tally.seeds_rounded_otherwise.push(seed);
            }
        }
        runner.release(program);
    }
    Ok(())
}

/// An optimizer that learns both factors of a product rounds it early, where it would have fused it with a sum.
/// No rewrite can rule that out. Such a difference goes away without contraction, and also without the optimizer.
fn is_due_to_the_optimizer(
    kernel: &Generated,
    version: &Version,
    rewriter: &Rewriter,
    runner: &mut Runner,
) -> bool {
    let rewritten = rewriter.program(&[&version.rewritten]);
    [("#pragma OPENCL FP_CONTRACT OFF\n", ""), ("", "-cl-opt-disable")].into_iter().all(
        |(pragma, options)| {
            let mut run = |source: &str, launch: &Launch| {
                runner.run_once(&format!("{pragma}{source}"), options, launch, &kernel.buffers)
            };
            match (run(&kernel.source, &kernel.launch), run(&rewritten, &version.launch(kernel))) {
                (Ok(expected), Ok(found)) => runner::compare(&kernel.buffers, &expected, &found).is_ok(),
                _ => false,
            }
        },
    )
}
