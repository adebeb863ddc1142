//! Random edits to a job between tunings. Whatever is exported afterwards must be right when it runs.

use std::collections::HashSet;
use std::process::Command;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::*;

/// The faster a configuration is, the more it assumes: that `T` divides `n`, that `U` divides `k`, and
/// with `U = 4` that the data is not negative.
const SOURCE: &str = "kernel void k(global const float *src, global float *dst, int k) {
    for (int row = I * T; row < I * T + T; row++) {
        float sum = 0, x = src[row * k];
        for (int j = 0; j + U <= k; j += U)
            for (int u = 0; u < U; u++) sum += U == 4 ? src[row * k + j + u] : fabs(src[row * k + j + u]);
        for (int i = 0; i < 4000 / (T * U * U); i++) x = sin(x);
        dst[row] = GAIN * sum + BIAS + (x > 2);
    }
}";

/// A constraint, and whether it allows `T` and `U` at `n` and `k`.
type Constraint = (&'static str, fn([u64; 4]) -> bool);

const CONSTRAINTS: [Constraint; 5] = [
    ("True", |_| true),
    ("U <= 2", |[_, u, _, _]| u <= 2),
    ("n * T <= 128", |[t, _, n, _]| n * t <= 128),
    ("T == 1 or n % 3 != 0", |[t, _, n, _]| t == 1 || n % 3 != 0),
    ("k in [8, 10, 16] and k // U >= 4", |[_, u, _, k]| [8, 10, 16].contains(&k) && k / u >= 4),
];

#[derive(Clone, Debug)]
struct Edited {
    n: u64,
    k: u64,
    gain: u64,
    bias: u64,
    low: i64,
    constraint: usize,
}

impl Edited {
    fn edit(&mut self, rng: &mut impl Rng) {
        match rng.random_range(0..6) {
            0 => self.n = *[32, 64, 66, 96].choose(rng).unwrap(),
            1 => self.k = *[8, 10, 16].choose(rng).unwrap(),
            2 => self.gain = 3 - self.gain,
            3 => self.bias = 1 - self.bias,
            4 => self.low = -1 - self.low,
            _ => self.constraint = rng.random_range(0..CONSTRAINTS.len()),
        }
    }

    fn data(&self) -> String {
        let Self { n, k, low, .. } = self;
        format!(
            "source = 'k.cl'\nsizes = {{ n = {n}, k = {k} }}\nargs.src = {{ len = 'n * k', range = [{low}, 1] }}\nargs.dst.len = 'n'\n"
        )
    }

    fn job(&self) -> String {
        let (Self { gain, bias, .. }, constraint) = (self, CONSTRAINTS[self.constraint].0);
        format!(
            "{}global = 'n // T'\nlocal = 2\noptions = '-DBIAS={bias}'\ndefines.GAIN = {gain}
            params = {{ T = [1, 4], U = [1, 2, 4] }}\nconstraints = ['{constraint}']",
            self.data()
        )
    }
}

/// Runs what was exported against a plain kernel that knows nothing of the job's macros.
struct Judge<'a> {
    sandbox: &'a Sandbox,
    passed: HashSet<String>,
}

impl Judge<'_> {
    fn assert_right(&mut self, job: &Edited, options: &str, [tile, unroll, local]: [u64; 3]) {
        let Edited { n, k, gain, bias, .. } = *job;
        assert!(CONSTRAINTS[job.constraint].1([tile, unroll, n, k]), "{options} is forbidden for {job:?}");
        let plain = format!("plain-{gain}-{bias}.cl");
        self.sandbox.write(
            &plain,
            format!(
                "kernel void plain(global const float *src, global float *dst, int k) {{
                    float sum = 0; size_t row = get_global_id(0);
                    for (int j = 0; j < k; j++) sum += fabs(src[row * k + j]);
                    dst[row] = {gain} * sum + {bias};
                }}"
            ),
        );
        let run = format!(
            "{}global = {}\nlocal = {local}\noptions = '{options}'\nreference = {{ source = '{plain}', options = '', global = 'n', local = 1 }}",
            job.data(),
            n / tile
        );
        if self.passed.insert(run.clone()) {
            self.sandbox.write("run.toml", run);
            let bench = self.sandbox.run("bench run.toml --time 0.001");
            assert_eq!(bench.code, 0, "{options} is wrong for {job:?}: {}", bench.stderr);
        }
    }
}

/// What the compiled header gives for each of `sizes`: the options, then `T`, `U` and the local size.
fn ask_header(sandbox: &Sandbox, sizes: &[(u64, u64)]) -> Vec<Option<(String, [u64; 3])>> {
    let calls: String = sizes.iter().map(|(n, k)| format!("show({n}, {k});")).collect();
    sandbox.write(
        "main.c",
        format!(
            r#"#include <stdio.h>
            #include "tuned.h"
            static void show(size_t n, size_t k) {{
                const size_t sizes[] = {{n, k}};
                const struct k_configuration *it = k_best(K_DEVICE, sizes);
                if (!it) puts("null");
                else printf("[\"%s\", [%lld, %lld, %zu]]\n", it->build_options, it->params[0], it->params[1], it->local[0][0]);
            }}
            int main(void) {{ {calls} }}"#
        ),
    );
    let flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "main.c"];
    assert!(Command::new("cc").args(flags).current_dir(sandbox.path("")).status().unwrap().success());
    let printed = Output::of(&mut Command::new(sandbox.path("a.out"))).stdout;
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn whatever_is_exported_after_random_edits_is_right() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let mut rng = rand::rngs::StdRng::seed_from_u64(setting("CLPACE_TEST_SEED", 1));
    let sandbox = Sandbox::new(SOURCE);
    let mut judge = Judge { sandbox: &sandbox, passed: HashSet::new() };
    let mut job = Edited { n: 32, k: 16, gain: 1, bias: 0, low: 0, constraint: 0 };
    let mut origins = HashSet::new();
    for round in 0..setting("CLPACE_TEST_ROUNDS", 10) {
        sandbox.write("job.toml", job.job());
        if round == 0 || rng.random_bool(0.4) {
            sandbox.run(&format!(
                "tune job.toml {}",
                ["", "", "--set U=4", "--where T>1"][rng.random_range(0..4) * round.min(1) as usize]
            ));
        }
        let best = &sandbox.json("export job.toml")["best"];
        origins.insert(best["origin"].to_string());
        let chosen =
            [&best["params"]["T"], &best["params"]["U"], &best["local"][0]].map(|it| it.as_u64().unwrap());
        judge.assert_right(&job, best["build_options"].as_str().unwrap(), chosen);

        assert_eq!(sandbox.run("export job.toml --out tuned.h").code, 0);
        let sizes = [(job.n, job.k), (3 * job.n, job.k), (2 * job.n, 2 * job.k), (34, 10)];
        for ((n, k), answer) in sizes.into_iter().zip(ask_header(&sandbox, &sizes)) {
            match answer {
                Some((options, chosen)) => judge.assert_right(&Edited { n, k, ..job }, &options, chosen),
                None => {
                    assert!(!CONSTRAINTS[job.constraint].1([1, 1, n, k]), "no answer at {n}, {k} for {job:?}")
                }
            }
        }
        job.edit(&mut rng);
    }
    assert!(origins.len() > 1, "the edits never changed the answer's origin: {origins:?}");
}
