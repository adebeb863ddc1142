use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use clpace_results::Agreement;
use clpace_results::Agreement::{Different, NotCompared, Same, Unclear};
use clpace_results::outputs::{BufferRecord, End, Outputs};

/// Saved and read again, as a result is.
fn record<T: bytemuck::Pod>(type_name: &str, rule: Rule, numbers: &[T]) -> Outputs {
    let contents =
        Contents { bytes: bytemuck::cast_slice(numbers), blank: Blank::Pattern(Pattern::usual(0)) };
    let output = buffer_record("y", None, written(&Layout::builtin(type_name).unwrap(), &rule, contents));
    let text = serde_json::to_string(&Outputs { buffers: vec![output], dependable: true }).unwrap();
    assert!(text.len() < 10_000);
    serde_json::from_str(&text).unwrap()
}

fn floats(numbers: &[f32]) -> Outputs {
    record("float", Rule::default(), numbers)
}

fn verdict(old: &[f32], new: &[f32]) -> Agreement {
    floats(old).compare(&floats(new)).verdict
}

fn random(rng: &mut Xoshiro256PlusPlus, count: usize, low: f32) -> Vec<f32> {
    (0..count).map(|_| rng.random_range(low..1.0)).collect()
}

fn rounded(rng: &mut Xoshiro256PlusPlus, numbers: &[f32]) -> Vec<f32> {
    numbers.iter().map(|&it| if rng.random() { it.next_up() } else { it }).collect()
}

#[test]
fn one_wrong_number_among_millions_of_rounded_ones_shows() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let old = random(rng, 1 << 21, 0.1);
    let (mut new, old) = (rounded(rng, &old), floats(&old));
    assert_eq!(old.compare(&floats(&new)).verdict, Same);
    new[1_234_567] *= 1.02;
    assert_eq!(old.compare(&floats(&new)).verdict, Different);
}

#[test]
fn faults_show_at_every_length() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(2);
    for count in [2, 3, 100, 256, 257, 1000, 20_000] {
        let mut old = random(rng, count, 0.5);
        old[0] = 0.25;
        let faults: [fn(&mut [f32]); 7] = [
            |all| all[1] = -all[1],
            |all| all[1] = f32::NAN,
            |all| all[1] = f32::INFINITY,
            |all| all[1] = f32::from_bits(Pattern::usual(0).0),
            |all| all.swap(0, 1),
            |all| all.fill(0.0),
            |all| all.iter_mut().for_each(|it| *it *= 1.002),
        ];
        assert_eq!(verdict(&old, &rounded(rng, &old)), Same, "{count}");
        for (nth, fault) in faults.iter().enumerate() {
            let mut new = rounded(rng, &old);
            fault(&mut new);
            assert_eq!(verdict(&old, &new), Different, "fault {nth} among {count}");
        }
    }
}

#[test]
fn a_number_that_is_rounded_onto_the_blank_pattern_is_no_difference() {
    let blank = f32::from_bits(Pattern::usual(0).0);
    let mut old = random(&mut Xoshiro256PlusPlus::seed_from_u64(5), 100_000, 0.0);
    let mut new = old.clone();
    (old[1], new[1]) = (blank.next_up(), blank);
    assert_eq!(verdict(&old, &new), Same);
}

#[test]
fn errors_within_the_tolerance_are_never_called_different() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(3);
    for _ in 0..150 {
        let (count, share, size) =
            (rng.random_range(1..8000), rng.random::<f64>().powi(4), 10f32.powi(rng.random_range(-20..20)));
        let old: Vec<f32> = random(rng, count, -1.0).iter().map(|it| it * size).collect();
        let new: Vec<f32> =
            old.iter().map(|it| if rng.random_bool(share) { it * 1.000_099 } else { *it }).collect();
        assert_ne!(verdict(&old, &new), Different, "{count} {share} {size}");
    }
}

#[test]
fn cancellation_is_no_difference_but_zeroed_small_numbers_are() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(4);
    // A third has a full mantissa, so the sums round.
    let terms: Vec<f32> = random(rng, 16 * 50_000, -1.0).iter().map(|it| it / 3.0).collect();
    let forwards: Vec<f32> = terms.chunks(16).map(|it| it.iter().sum()).collect();
    let backwards: Vec<f32> = terms.chunks(16).map(|it| it.iter().rev().sum()).collect();
    assert_eq!(verdict(&forwards, &backwards), Unclear);

    let (mut old, mut new) = (forwards.clone(), forwards);
    (old[77], new[77]) = (1e-12, 0.0);
    assert_eq!(verdict(&old, &new), Different);
}

#[test]
fn each_type_and_rule_keeps_its_own_strictness() {
    let exact = Rule::default();
    let compare = |old: Outputs, new: Outputs| old.compare(&new).verdict;
    assert_eq!(
        compare(record("ulong", exact, &[u64::MAX]), record("ulong", exact, &[u64::MAX - 1])),
        Different
    );
    assert_eq!(
        compare(record("double", exact, &[1.0, 2.0]), record("double", exact, &[1.0, 2.0 + 1e-15])),
        Same
    );
    assert_eq!(
        compare(record("double", exact, &[1.0, 2.0]), record("double", exact, &[1.0, 2.0 + 1e-8])),
        Different
    );
    assert_eq!(compare(floats(&[1.0, 2.0]), record("float2", exact, &[1f32, 2.0])), Same);
    assert_eq!(verdict(&[0.0, f32::NAN, f32::MAX], &[-0.0, -f32::NAN, f32::MAX]), Same);

    let loose = Rule { atol: Some(1.0), ..exact };
    assert_ne!(
        compare(record("uchar", loose, &[90u8, 100]), record("uchar", loose, &[91u8, 100])),
        Different
    );
    assert_eq!(
        compare(record("uchar", loose, &[90u8, 100]), record("uchar", loose, &[190u8, 100])),
        Different
    );

    let by_sum = Rule { method: Some(Method::Sum), ..exact };
    assert_eq!(compare(record("float", by_sum, &[1f32, 2.0, 3.0]), record("float", by_sum, &[6f32])), Same);
    assert_eq!(compare(record("int", by_sum, &[1, -2, 3]), record("int", by_sum, &[2])), Same);
    assert_eq!(compare(record("int", by_sum, &[1, -2, 3]), record("int", by_sum, &[3])), Different);
}

#[test]
fn buffers_are_paired_and_need_the_same_inputs() {
    let with_input = |input: &[u8], output: BufferRecord| Outputs {
        buffers: vec![buffer_record("x", Some(input), End::Unchanged), output],
        dependable: true,
    };
    let output =
        |name: &str, numbers: &[f32]| BufferRecord { name: name.into(), ..floats(numbers).buffers.remove(0) };
    let old = with_input(b"1", output("y", &[1.0, 2.0]));
    assert_eq!(old.compare(&with_input(b"1", output("renamed", &[1.0, 2.0]))).verdict, Same);
    assert_eq!(old.compare(&with_input(b"1", output("renamed", &[1.0, 3.0]))).verdict, Different);
    assert_eq!(old.compare(&with_input(b"1", output("y", &[1.0]))).verdict, Different);
    assert_eq!(old.compare(&with_input(b"1", buffer_record("y", None, End::Unchanged))).verdict, Different);
    assert_eq!(old.compare(&with_input(b"2", output("y", &[1.0, 3.0]))).verdict, NotCompared);

    let varying = Outputs { dependable: false, ..old };
    assert_eq!(varying.compare(&with_input(b"1", output("y", &[2.0, 1.0]))).verdict, Unclear);
    assert_eq!(varying.compare(&with_input(b"1", output("y", &[0.0, 0.0]))).verdict, Different);
}
