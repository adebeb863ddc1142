use proptest::prelude::*;

use super::*;

fn problem(source: &str, bounds: &[(f64, f64)]) -> Problem {
    Problem::new(Objective::from_source(source), bounds.to_vec())
}

fn polished(bounds: &[(f64, f64)], start: &[f64], function: fn(&[f64]) -> f64) -> (Scored, usize) {
    let checked = problem("double objective(const double *x) {}", bounds).check().unwrap();
    let (score, mut count) = (|point: &[f64]| Score { violation: 0.0, value: function(point) }, 0);
    let end = polish(&checked, Scored { point: start.to_vec(), score: score(start) }, &mut |points| {
        count += points.len();
        Some(points.iter().map(|point| score(point)).collect())
    });
    (end.unwrap(), count)
}

#[test]
fn the_polish_follows_a_curved_valley_and_stops_at_bounds() {
    let valley = |x: &[f64]| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2);
    let (end, count) = polished(&[(-5.0, 5.0); 2], &[-1.2, 1.0], valley);
    assert!(end.score.value < 1e-15 && count < 5000, "{end:?} after {count}");
    let (end, _) = polished(&[(-5.0, 0.5), (-5.0, 5.0)], &[-1.2, 1.0], valley);
    assert!(end.point[0] == 0.5 && (end.point[1] - 0.25).abs() < 1e-6, "{end:?}");
}

#[test]
fn the_signature_gives_the_precision_and_the_arrays_in_order() {
    let source = "typedef double real; // objective(int wrong) {
        real objective(const real x[DIM], global const real *y /* a, b */, __global const unsigned int *restrict n) {}";
    let array = |name: &str| Data::Array(name.into(), Array { values: vec![1.0, 2.0], columns: 1 });
    let checked =
        Problem { data: vec![array("n"), array("y")], ..problem(source, &[(0.0, 1.0)]) }.check().unwrap();
    let arrays: Vec<_> = checked.arrays.iter().map(|it| (it.name.as_str(), it.scalar.name())).collect();
    assert_eq!((checked.real.name(), &arrays[..]), ("double", &[("y", "double"), ("n", "uint")][..]));
    assert_eq!(checked.arrays[1].bytes, [1, 0, 0, 0, 2, 0, 0, 0]);
}

#[test]
fn a_constraint_is_one_inequality() {
    assert_eq!(
        inequality("max(x[0], x[1] < 2) >= 1", 2, &[]),
        Ok(("1".into(), "max(x[0], x[1] < 2)".into()))
    );
    for text in ["x[0] == 1", "0 <= x[0] <= 1", "x[0] <=", "x[2] < 1", "x[0] < 1 || x[1]"] {
        assert!(inequality(text, 2, &["x".into()]).is_err(), "{text}");
    }
}

#[test]
fn a_rotation_keeps_lengths_and_angles() {
    let rows = built_in::rotation(7).values;
    for (i, j) in (0..49).map(|nth| (nth / 7, nth % 7)) {
        assert!((polish::dot(&rows[7 * i..][..7], &rows[7 * j..][..7]) - f64::from(i == j)).abs() < 1e-12);
    }
}

proptest! {
    #![proptest_config(clpace_testing::seeded())]

    #[test]
    fn rounded_bounds_give_points_within_the_given_ones(low in -1e6..1e6f64, digits in -12..3) {
        let high = low + 10f64.powi(digits);
        let checked = problem("float objective(const float *x) {}", &[(low, high)]).check().unwrap();
        for end in [checked.bounds[0].0, checked.bounds[0].1] {
            let reported = checked.reported(&[end])[0];
            prop_assert!((low..=high).contains(&reported) && f64::from(reported as f32) == end);
        }
    }
}
