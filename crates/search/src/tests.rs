use std::collections::HashSet;

use proptest::prelude::{prop_assert, prop_assert_eq, proptest};

use super::*;
use clpace_space::Effort;

fn search(sizes: &[u64], settings: Settings) -> Search {
    let space = clpace_space::testing::counting_space(sizes, &["p0 + p1 != 3"]).unwrap();
    Search::new(Arc::new(Domain::new(space, Effort::Quick).unwrap()), settings)
}

#[test]
fn the_default_is_exhaustive_only_where_the_budget_covers_the_space() {
    let plan = |sizes, budget, timed| {
        let search = search(sizes, Settings { budget, timed, ..Settings::default() });
        (search.strategy(), search.planned())
    };
    assert_eq!(plan(&[10, 10], None, false), (Strategy::Exhaustive, Some(96)));
    assert_eq!(plan(&[10, 10], Some(95), false), (Strategy::Guided, Some(95)));
    assert_eq!(plan(&[10, 10], None, true), (Strategy::Guided, Some(96)));
    assert_eq!(plan(&[100, 100], None, false), (Strategy::Guided, Some(DEFAULT_BUDGET)));
}

#[test]
fn a_sweep_keeps_the_points_of_one_build_together() {
    let mut search = search(&[2, 3, 5], Settings { build_slots: vec![2], ..Settings::default() });
    let first = search.ask().unwrap();
    let siblings: Vec<Point> = std::iter::from_fn(|| search.ask_sibling(&first)).collect();
    assert!(siblings.len() == 4 && siblings.iter().all(|point| point[2] == first[2]));
}

#[test]
fn unwanted_points_are_passed_over_and_cost_no_budget() {
    let first = vec![vec![9, 9], vec![8, 8]];
    let mut search = search(&[10, 10], Settings { budget: Some(20), first, ..Settings::default() });
    let mut tried = Vec::new();
    while let Some(point) = search.ask_where(|point| point[0] % 4 == 0) {
        search.tell(&point, Some(f64::from(point[1] + 1)));
        tried.push(point);
    }
    assert_eq!((tried.len(), &tried[0][..]), (20, &[8, 8][..]));
    assert!(tried.iter().all(|point| point[0] % 4 == 0));
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 40, ..clpace_testing::seeded() })]

    #[test]
    fn no_point_is_repeated_and_the_budget_holds(strategy in 0usize..3, budget in 2usize..30, seed: u64, batch in 1usize..5) {
        let strategy = Some([Strategy::Exhaustive, Strategy::Guided, Strategy::Random][strategy]);
        let (first, hints) = (vec![vec![4, 4]], vec![vec![4, 4], vec![1, 1], vec![2, 2]]);
        let mut search = search(&[5, 5], Settings { strategy, budget: Some(budget), seed, first, hints, ..Settings::default() });
        search.tell(&vec![1, 1], Some(1.0));
        let mut tried = vec![vec![1, 1]];
        while let points @ [_, ..] = &(0..batch).map_while(|_| search.ask()).collect::<Vec<_>>()[..] {
            points.iter().for_each(|point| search.tell(point, Some(f64::from(point[0] + 1))));
            tried.extend_from_slice(points);
        }
        prop_assert_eq!(&tried[1], &[4, 4]);
        prop_assert_eq!((tried.len(), tried.iter().collect::<HashSet<_>>().len()), (budget.min(21), budget.min(21)));
        prop_assert!(tried.iter().all(|point| point[0] + point[1] != 3));
    }
}
