//! Host loops, and the checks that whole algorithms need.

use crate::support::{Sandbox, example, items, note, number, statuses};

/// One of the examples, with a parameter `WRONG` that makes this change to its source.
fn with_planted_fault(name: &str, right: &str, wrong: &str) -> Sandbox {
    let read =
        |extension: &str| std::fs::read_to_string(example(&format!("loops/{name}.{extension}"))).unwrap();
    let sandbox = Sandbox::new("");
    assert!(read("cl").contains(right));
    sandbox.write(&format!("{name}.cl"), read("cl").replace(right, &format!("(WRONG ? {wrong} : {right})")));
    sandbox.write("job.toml", read("toml").replace("[params]", "[params]\nWRONG = [0, 1]"));
    sandbox
}

#[test]
fn whole_algorithms_tune_and_their_wrong_variants_lose() {
    for (name, right, wrong) in [
        ("search", "edge < degree", "edge < degree - 1"),
        ("jacobi", "0.25f", "0.24f"),
        ("total", "numbers[at]", "numbers[at] | 1"),
    ] {
        let result = with_planted_fault(name, right, wrong).json("tune job.toml");
        for (trial, status) in items(&result["trials"]).iter().zip(statuses(&result)) {
            assert_eq!(status, if trial["params"]["WRONG"] == 0 { "ok" } else { "wrong" }, "{name}: {trial}");
        }
        assert_eq!((statuses(&result).len(), &result["best"]["params"]["WRONG"]), (6, &0.into()));
        assert!(note(&result, "unlike").contains("--over WRONG=0,1"));
    }
}

const ADD: &str = "kernel void add(global const float *a, global float *b, int by) { b[I] = a[I] + by; }
    kernel void twice(global float *a) { a[I] *= 2; }
    kernel void done(global const float *a, global int *flag) { if (I == 0) flag[0] = a[0] > 50; }";
const BUFFERS: &str = "[args]\na = { len = 64, fill = 0, save = \"a.bin\" }\nb = { len = 64 }";

fn newest(steps: &str) -> f32 {
    let sandbox = Sandbox::with_job(ADD, &format!("global = 64\n{BUFFERS}\n{steps}"));
    sandbox.json("bench job.toml --time 0.01");
    sandbox.floats("a.bin")[63]
}

#[test]
fn the_first_name_ends_as_the_newest() {
    let add = "[[steps]]\nkernel = \"add\"\nswap = [\"a\", \"b\"]\nargs = { by = \"iteration ** 2 + 1\" }";
    assert_eq!([1, 4, 5].map(|passes| newest(&format!("{add}\nrepeat = {passes}"))), [1.0, 18.0, 35.0]);
    assert_eq!(newest(&format!("{add}\nrepeat = 3\n[[steps]]\nkernel = \"twice\"")), 16.0);
    assert_eq!(newest(&format!("{add}\nrepeat = 3\n[[steps]]\nkernel = \"twice\"\nwhen = \"1 > 2\"")), 8.0);
}

#[test]
fn a_group_repeats_until_its_flag_or_its_bound() {
    let group = |bound: u64| {
        newest(&format!(
            "flag = {{ len = 1 }}\n[[steps]]\nrepeat = {bound}\nuntil = \"flag\"\nswap = [\"a\", \"b\"]
            [[steps.steps]]\nkernel = \"twice\"\nwhen = \"iteration % 2\"
            [[steps.steps]]\nkernel = \"done\"
            [[steps.steps]]\nkernel = \"add\"\nargs = {{ by = 3 }}"
        ))
    };
    assert_eq!([group(3), group(1_000_000)], [12.0, 63.0]);
}

#[test]
fn a_loop_is_counted_and_rewritten_as_a_whole() {
    let job = format!(
        "global = 64\n{BUFFERS}\n[[steps]]\nkernel = \"add\"\nrepeat = 7\nswap = [\"a\", \"b\"]\nargs = {{ by = \"iteration\" }}"
    );
    let sandbox = Sandbox::with_job(ADD, &job);
    assert_eq!(number(&sandbox.json("explain job.toml --no-rewrites")["flops"]), 7.0 * 64.0);
    sandbox.json("optimize job.toml --time 3 --into new");
    assert!(sandbox.json("bench new/job.toml --time 0.01")["wrong"].is_null());
    assert_eq!(sandbox.floats("a.bin"), [21.0; 64]);
}

#[test]
fn on_the_cpu_a_loop_that_never_ends_costs_one_trial() {
    let sandbox = Sandbox::with_job(
        "kernel void k(global int *x, global int *stop) { x[0] = 1; stop[0] = V == 0; }",
        "[params]\nV = [0, 1]\n[[steps]]\nglobal = 1\nlocal = 1\nrepeat = 16000000\nuntil = \"stop\"\n[args]\nx = { len = 1 }\nstop = { len = 1 }",
    );
    assert_eq!(statuses(&sandbox.json("tune job.toml --timeout 1")), ["ok", "timeout"]);
}

#[test]
fn a_bad_loop_names_its_place_and_its_fix() {
    for (keys, parts) in [
        ("until = \"b\"", ["job.toml:9", "add `repeat`"]),
        ("swap = [\"a\", \"c\"]", ["job.toml:9", "no kernel takes a buffer `c`"]),
        ("swap = [\"a\"]", ["job.toml:9", "two different buffers"]),
        ("repeat = -1", ["job.toml:9", "found -1"]),
        ("repeat = 1e12", ["job.toml:9", "limit"]),
        ("when = \"iteration\"", ["job.toml:9", "unknown name `iteration`"]),
        ("[[steps.steps]]", ["job.toml:", "no launch of its own"]),
    ] {
        let job = format!("global = 64\n{BUFFERS}\nby = 1\n[[steps]]\nkernel = \"add\"\n{keys}");
        Sandbox::with_job(ADD, &job).run("bench job.toml").fails(2, &parts);
    }
}

#[test]
fn an_unordered_output_is_its_first_elements_in_any_order() {
    let sandbox = Sandbox::with_job(
        "kernel void k(global const float *x, global float *kept, global int *count) {
            const float value = x[V == 1 ? 4095 - I : I];
            if (value > (V == 2 ? 0.6f : 0.5f)) kept[atomic_inc(count)] = V == 3 && I == 4095 - count[1] ? 7 : value;
        }",
        "global = 4096\nlocal = 64\n[params]\nV = [0, 1, 2, 3]\n[args]\nx = { len = 4096, fill = \"i / 4096\" }
        kept = { len = 4096, check = \"unordered\", count = \"count\" }\ncount = { len = 2, fill = 0 }",
    );
    assert_eq!(statuses(&sandbox.json("tune job.toml")), ["ok", "ok", "wrong", "wrong"]);
    sandbox.write_floats("kept.bin", (2049..4096).rev().map(|it| it as f32 / 4096.0));
    assert!(sandbox.json("bench job.toml --arg kept.expect=kept.bin --time 0.01")["wrong"].is_null());
    sandbox.run("bench job.toml --arg kept.count=x").fails(2, &["`x` is no other buffer of integers"]);
}

#[test]
fn a_norm_allows_a_large_error_in_one_small_element() {
    let sandbox = crate::support::variants("dst[I] = I == 0 ? V * 1e-3f : V == 2 ? 1.001f : 1;", 3);
    assert_eq!(statuses(&sandbox.json("tune job.toml --arg dst.check=norm")), ["ok", "ok", "wrong"]);
}

#[test]
fn expressions_reach_the_device() {
    let sandbox = Sandbox::with_job(
        "kernel void k(global float *y) { y[I] = I; }",
        "global = \"n\"\nlocal = 8\n[sizes]\nn = \"8 * compute_units\"",
    );
    let tuned = sandbox.json("tune job.toml");
    assert_eq!(number(&tuned["best"]["global"][0]), 8.0 * number(&tuned["device"]["compute_units"]));
    assert_eq!(sandbox.json("export job.toml")["best"]["global"], tuned["best"]["global"]);
}
