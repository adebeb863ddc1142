use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

const START: Pattern = Pattern(0x3FA5_3C11);
const UNTOUCHED: f32 = f32::from_bits(START.0);

fn differ(type_name: &str, rule: Rule, expected: &[u8], found: &[u8]) -> Option<String> {
    let unmeasured = Sensitivity::default();
    let contents = |bytes| Contents { bytes, blank: Blank::Pattern(START) };
    Checker::new(&Layout::builtin(type_name).unwrap(), &rule, contents(expected)).difference(
        contents(expected),
        contents(found),
        || &unmeasured,
    )
}

fn bytes(floats: &[f32]) -> Vec<u8> {
    floats.iter().flat_map(|it| it.to_le_bytes()).collect()
}

fn floats_differ(rule: Rule, expected: &[f32], found: &[f32]) -> bool {
    differ("float", rule, &bytes(expected), &bytes(found)).is_some()
}

#[test]
fn the_float_tolerance_follows_the_data() {
    let differ = |expected: &[f32], found: &[f32]| floats_differ(Rule::default(), expected, found);
    assert!(!differ(&[1e9, 2e9], &[1.00001e9, 2e9]));
    assert!(differ(&[1e-20, 2e-20], &[0.0, 0.0]), "zeros passed for tiny values");
    assert!(differ(&[1e30, 1.0, 1.0, 1.0], &[1e30, 1.0, 0.0, 1.0]), "one huge value hid an error");
    assert!(differ(&[1e-20, UNTOUCHED, UNTOUCHED], &[0.0, UNTOUCHED, UNTOUCHED]));
    assert!(differ(&[1.0, 2.0, 3.0, 1e-8], &[1.0, 2.0, 3.0, 0.0]), "zero passed for one tiny value");
    let rounded = [1.0000001, 2.0000002, 3.0, -1e-7];
    assert!(!differ(&[1.0, 2.0, 3.0, 1e-8], &rounded), "an error that the others share was refused");
    assert!(differ(&[1.0], &[f32::NAN]) && differ(&[f32::INFINITY], &[1e38]));
    assert!(!differ(&[f32::NAN, 0.0], &[-f32::NAN, -0.0]));
    assert!(differ(&[UNTOUCHED + 1e-6], &[UNTOUCHED]), "an unwritten element passed");
}

#[test]
fn integers_are_exact_to_the_last_bit() {
    let found = differ("ulong", Rule::default(), &u64::MAX.to_le_bytes(), &(u64::MAX - 1).to_le_bytes());
    assert_eq!(
        found.unwrap(),
        "1 of 1 elements differ; element 0 is 18446744073709551614, not 18446744073709551615"
    );
}

#[test]
fn a_sum_skips_untouched_elements() {
    let by_sum = Rule { method: Some(Method::Sum), ..Rule::default() };
    assert!(!floats_differ(by_sum, &[3.0, 7.0, UNTOUCHED, UNTOUCHED], &[1.0, 2.0, 3.0, 4.0]));
    assert!(floats_differ(by_sum, &[3.0, 7.0, UNTOUCHED, UNTOUCHED], &[1.0, 2.0, 3.0, UNTOUCHED]));
}

#[test]
fn the_two_patterns_differ_in_every_byte() {
    for buffer in 0..256 {
        let (usual, other) = (Pattern::usual(buffer).0.to_le_bytes(), Pattern::other(buffer).0.to_le_bytes());
        assert!(usual.iter().zip(other).all(|(a, b)| *a != b), "{buffer}");
    }
}

/// A reference kernel on the host, with its right answer for one input.
struct Answer {
    bytes: Vec<u8>,
    sensitivity: Sensitivity,
}

impl Answer {
    fn new(input: &[f32], kernel: impl Fn(&[f32]) -> Vec<f32>) -> Self {
        let (layout, base) = (Layout::builtin("float").unwrap(), bytes(&kernel(input)));
        let mut sensitivity = Sensitivity::new([(&layout, &bytes(input)[..])].into_iter());
        for perturbation in Perturbation::ALL {
            let mut data = bytes(input);
            perturbation.apply(0, &layout, &mut data);
            let changed: Vec<f32> = data.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            sensitivity.observe(perturbation, &layout, &base, &bytes(&kernel(&changed)));
        }
        Self { bytes: base, sensitivity }
    }

    fn difference(&self, rule: Rule, found: &[f32]) -> Option<String> {
        let (expected, found) = (Contents { bytes: &self.bytes, blank: Blank::Nothing }, bytes(found));
        let checker = Checker::new(&Layout::builtin("float").unwrap(), &rule, expected);
        checker.difference(expected, Contents { bytes: &found, ..expected }, || &self.sensitivity)
    }

    #[track_caller]
    fn accepts(&self, found: &[f32], case: impl std::fmt::Debug) {
        assert_eq!(self.difference(Rule::default(), found), None, "{case:?}");
    }

    #[track_caller]
    fn refuses(&self, found: &[f32], case: impl std::fmt::Debug) {
        assert!(self.difference(Rule::default(), found).is_some(), "{case:?}");
    }
}

fn random(seed: u64, len: usize, range: std::ops::Range<f32>) -> Vec<f32> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..len).map(|_| rng.random_range(range.clone())).collect()
}

fn in_sequence(terms: &[f32]) -> f32 {
    terms.iter().sum()
}

fn backwards(terms: &[f32]) -> f32 {
    terms.iter().rev().sum()
}

fn in_lanes(terms: &[f32]) -> f32 {
    (0..8).map(|lane| terms.iter().skip(lane).step_by(8).sum::<f32>()).sum()
}

fn in_doubles(terms: &[f32]) -> f32 {
    terms.iter().map(|it| f64::from(*it)).sum::<f64>() as f32
}

const ORDERS: [fn(&[f32]) -> f32; 4] = [in_sequence, backwards, in_lanes, in_doubles];

fn row_sums(input: &[f32], row: usize, order: fn(&[f32]) -> f32) -> Vec<f32> {
    input.chunks(row).map(order).collect()
}

#[test]
fn reordered_sums_pass_however_they_cancel() {
    for seed in 0..36 {
        let row = [4, 64, 1024][seed as usize % 3];
        let mut input = random(seed, 1 << 13, -1.0..1.0);
        for terms in input.chunks_mut(row) {
            let (first, second) = terms.split_at_mut(row / 2);
            match seed / 3 % 3 {
                0 => {}
                // The right answer is zero, so the output is nothing but rounding.
                1 => first.iter().zip(second).for_each(|(a, b)| *b = -a),
                _ => first.iter_mut().zip(second).for_each(|(a, b)| (*a, *b) = (a.abs(), -a.abs())),
            }
        }
        let answer = Answer::new(&input, |input| row_sums(input, row, ORDERS[seed as usize / 9]));
        for order in ORDERS {
            answer.accepts(&row_sums(&input, row, order), seed);
        }
        let without_last: Vec<f32> = input.chunks(row).map(|terms| in_sequence(&terms[1..])).collect();
        answer.refuses(&without_last, seed);
    }
}

#[test]
fn sums_that_cancel_for_any_input_pass() {
    for (seed, reference) in (0..).zip(ORDERS) {
        let input = random(seed, 1 << 13, 0.0..1.0);
        let centred = |input: &[f32], order: fn(&[f32]) -> f32| -> Vec<f32> {
            let sum = |row: &[f32]| {
                let mean = order(row) / 32.0;
                order(&row.iter().map(|it| it - mean).collect::<Vec<_>>())
            };
            input.chunks(32).map(sum).collect()
        };
        let answer = Answer::new(&input, |input| centred(input, reference));
        answer.accepts(&centred(&input, in_lanes), seed);
        answer.refuses(&[1e-3; 256], seed);
    }
}

#[test]
fn a_few_tiny_values_among_large_ones_must_be_right() {
    for seed in 0..48 {
        let (scale, every) = (10f32.powi(-5 - seed as i32 % 16), [8, 100, 1024][seed as usize % 3]);
        let mut input = random(seed, 16 * 1024, if seed % 2 == 0 { -1.0..1.0 } else { 0.0..1.0 });
        input.chunks_mut(16).step_by(every).flatten().for_each(|term| *term *= scale);
        let answer = Answer::new(&input, |input| row_sums(input, 16, in_sequence));
        for order in ORDERS {
            let right = row_sums(&input, 16, order);
            answer.accepts(&right, seed);
            for (factor, error) in [(0.0, 0.0), (1.0, 0.02 * scale)] {
                let mut wrong = right.clone();
                wrong.iter_mut().step_by(every).for_each(|sum| *sum = *sum * factor + error);
                answer.refuses(&wrong, (seed, factor));
            }
        }
    }
}

#[test]
fn other_ways_to_compute_a_function_pass() {
    type Function = fn(f32) -> f32;
    let pairs: [(Function, Function); 5] = [
        (|x| 1.0 - (-x).exp(), |x| -(-x).exp_m1()),
        (|x| x.ln_1p(), |x| (1.0 + x).ln()),
        (|x| x * x - 0.25, |x| x.mul_add(x, -0.25)),
        // A sine with an absolute error, as a GPU's native one has.
        (|x| x.sin(), |x| (x.sin() * 2e6).round() / 2e6),
        // A huge range, whose end is flushed to zero.
        (|x| (-100.0 * x).exp(), |x| if x > 0.874 { 0.0 } else { (-144.2695 * x).exp2() }),
    ];
    for (seed, (plain, other)) in (0..).zip(pairs) {
        let input = random(seed, 1 << 16, 0.0..1.0);
        let map = |input: &[f32], function: Function| input.iter().copied().map(function).collect::<Vec<_>>();
        Answer::new(&input, |input| map(input, plain)).accepts(&map(&input, other), seed);
    }
}

#[test]
fn a_gradient_of_whole_levels_may_be_reordered() {
    let gradients = |input: &[f32], order: fn(&[f32]) -> f32| -> Vec<f32> {
        let gradient = |pixels: &[f32]| {
            let weighted = pixels.iter().zip([1.0, 2.0, 1.0, -1.0, -2.0, -1.0]);
            order(&weighted.map(|(it, weight)| weight * (4.0 * it).floor() / 255.0).collect::<Vec<_>>())
        };
        input.windows(6).map(gradient).collect()
    };
    let input = random(0, 4096, 0.0..1.0);
    Answer::new(&input, |input| gradients(input, in_sequence)).accepts(&gradients(&input, backwards), ());
}

#[test]
fn a_jump_is_not_taken_for_large_terms() {
    let input: Vec<f32> = (0..256).map(|index| f32::from(index % 8 == 0)).collect();
    let kernel = |input: &[f32], tiny| input.iter().map(|&it| if it == 1.0 { tiny } else { 5.0 }).collect();
    let wrong: Vec<f32> = kernel(&input, 0.0);
    Answer::new(&input, |input| kernel(input, 1e-6)).refuses(&wrong, ());
}

#[test]
fn a_sum_allows_any_grouping_but_no_lost_term() {
    const LEN: usize = 1 << 13;
    let partials = |input: &[f32], row, order| {
        let mut sums = row_sums(input, row, order);
        sums.resize(LEN, 0.0);
        sums
    };
    for seed in 0..12 {
        let (mut input, irregular) = match seed % 4 {
            0 => (random(seed, LEN, 0.0..1.0), true),
            1 => (random(seed, LEN, -1.0..1.0), true),
            2 => (vec![0.1 * seed as f32; LEN], false),
            _ => (vec![1.0; LEN], false),
        };
        if irregular {
            input[0] = 0.5;
        }
        let terms = Terms { count: LEN as u64, irregular };
        let rule = Rule { method: Some(Method::Sum), terms, ..Rule::default() };
        let by_parts = Answer::new(&input, |input| partials(input, 1 << (seed / 2), in_sequence));
        let total =
            Answer { bytes: bytes(&partials(&input, LEN, in_doubles)), sensitivity: Default::default() };
        for (answer, rule) in [(by_parts, rule), (total, Rule { expects_total: true, ..rule })] {
            for (row, order) in [1, 4, 64, 4096].into_iter().flat_map(|row| ORDERS.map(|order| (row, order)))
            {
                assert_eq!(answer.difference(rule, &partials(&input, row, order)), None, "{seed} {row}");
                let lost = answer.difference(rule, &partials(&input[1..], row, order));
                assert!(lost.is_some() || row == 4096 && !irregular, "{seed} {row}");
            }
        }
    }
}
