use std::collections::HashSet;
use std::sync::Arc;

use super::Guided;
use clpace_space::expr::Value;
use clpace_space::{Dimension, Domain, Effort, Point, Space};

/// Every combination of the values.
fn domain(lists: Vec<Vec<Value>>) -> Arc<Domain> {
    let dimensions = lists.into_iter().map(|values| Dimension { name: String::new(), values }).collect();
    Arc::new(Domain::new(Space::new(dimensions, [], &Default::default()), Effort::Quick).unwrap())
}

fn cube(dimensions: usize, side: i128) -> Arc<Domain> {
    domain(vec![(1..=side).map(Value::Int).collect(); dimensions])
}

/// Takes 1 where every index is 3, and fails where the first is above 7.
fn bowl(point: &Point) -> Option<f64> {
    (point[0] <= 7).then(|| 1.0 + point.iter().map(|&index| (f64::from(index) - 3.0).powi(2)).sum::<f64>())
}

fn run(
    search: &mut Guided,
    batches: usize,
    width: usize,
    time: impl Fn(&Point) -> Option<f64>,
) -> Vec<Point> {
    let mut asked = Vec::new();
    for _ in 0..batches {
        let batch: Vec<Point> = (0..width).map_while(|_| search.ask(|_| true)).collect();
        for point in &batch {
            search.tell(point, time(point));
        }
        asked.extend(batch);
    }
    asked
}

#[test]
fn finds_the_bottom_of_a_bowl_among_a_hundred_thousand_points() {
    for (batches, width) in [(80, 1), (8, 16)] {
        let asked = run(&mut Guided::new(cube(5, 10), 1), batches, width, bowl);
        assert!(asked.contains(&vec![3; 5]), "{width} at a time");
    }
}

#[test]
fn covers_a_space_of_awkward_values_exactly_once() {
    let awkward = domain(vec![
        [3, -6, 0, 3, i64::MIN.into()].map(Value::Int).into(),
        [0.5, f64::NAN, 1e300].map(Value::Float).into(),
        ["a", "b", "c"].map(|name| Value::Str(name.into())).into(),
        [true, false].map(Value::Bool).into(),
        vec![Value::Int(7)],
    ]);
    let times: [fn(&Point) -> Option<f64>; 4] =
        [bowl, |_| None, |_| Some(1.0), |point| Some(f64::from(point[0]).ln())];
    for time in times {
        let mut search = Guided::new(awkward.clone(), 2);
        let asked = run(&mut search, 30, 4, time);
        assert_eq!((asked.len(), asked.iter().collect::<HashSet<_>>().len()), (90, 90));
        assert_eq!(search.ask(|_| true), None);
    }
}

#[test]
fn a_space_of_one_point_is_asked_once() {
    assert_eq!(run(&mut Guided::new(cube(2, 1), 0), 3, 1, bowl), [vec![0, 0]]);
}

#[test]
fn learns_from_stored_results_and_never_repeats_them() {
    let domain = cube(3, 15);
    let mut search = Guided::new(domain.clone(), 3);
    let stored: Vec<Point> = domain.list(usize::MAX).into_iter().filter(|point| point[1] != 3).collect();
    for point in &stored {
        search.tell(point, bowl(point));
    }
    let asked = run(&mut search, 5, 1, bowl);
    assert!(asked.contains(&vec![3; 3]));
    assert!(asked.iter().all(|point| point[1] == 3));
}

#[test]
fn the_seed_decides_the_answers_on_any_thread() {
    let answers = |seed| {
        let mut search = Guided::new(cube(12, 10), seed);
        std::thread::spawn(move || run(&mut search, 6, 4, bowl)).join().unwrap()
    };
    assert_eq!(answers(4), answers(4));
    assert_ne!(answers(4), answers(5));
}
