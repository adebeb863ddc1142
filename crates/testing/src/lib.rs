//! Shared by the other crates' tests.

use proptest::test_runner::{Config, RngSeed};

/// Property tests that are quick and the same on every run.
pub fn seeded() -> Config {
    Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
