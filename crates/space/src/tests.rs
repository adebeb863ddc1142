use std::collections::HashSet;

use proptest::prelude::*;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use clpace_testing::seeded;

fn space(sizes: &[u64], constraints: &[&str]) -> Space {
    crate::testing::counting_space(sizes, constraints).unwrap()
}

fn domain(sizes: &[u64], constraints: &[&str]) -> Result<Domain> {
    Domain::new(space(sizes, constraints), Effort::Quick)
}

#[test]
fn independent_parts_of_a_huge_space_are_counted_exactly() {
    let domain = domain(&[10; 14], &["p0 + p1 < 10", "p2 <= p3 and p3 <= p4"]).unwrap();
    assert_eq!(domain.exact_size(), Some(55 * 220 * 10u128.pow(9)));
}

#[test]
fn a_space_tied_together_by_one_constraint_is_estimated_and_sampled() {
    let sum = (0..12).map(|it| format!("p{it}")).collect::<Vec<_>>().join("+");
    let even = domain(&[10; 12], &[&format!("({sum}) % 2 == 0")]).unwrap();
    let Size::Estimated(size) = even.size() else { panic!("counted") };
    assert!((size / 5e11 - 1.0).abs() < 0.02, "{size}");

    let rare = domain(&[10; 12], &[&format!("{sum} >= 104")]).unwrap();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let points: HashSet<Point> = (0..20).map(|_| rare.sample(&mut rng).unwrap()).collect();
    assert!(points.len() > 5 && points.iter().all(|point| point.iter().sum::<u32>() >= 104));
    assert_eq!(rare.list(3).iter().filter(|point| rare.contains(point)).count(), 3);
}

#[test]
fn a_division_by_zero_counts_only_where_no_constraint_guards_it() {
    assert_eq!(domain(&[4, 3], &["6 % p1 == 0", "p0 < p1"]).unwrap().exact_size(), Some(3));
    let error = domain(&[4, 3], &["p0 % p1 == 0"]).unwrap_err().to_string();
    assert!(
        error.contains("job:1") && error.contains("division by zero") && error.contains("p1 = 0"),
        "{error}"
    );
}

#[test]
fn the_constraint_that_leaves_nothing_is_named() {
    let error = domain(&[4, 4], &["p0 > 1", "p0 + p1 < 2", "p1 > 0"]).unwrap_err();
    assert_eq!(error.place.line(), Some(2));
    assert_eq!(domain(&[4], &["p0 > 1", "1 > 2"]).unwrap_err().place.line(), Some(2));
}

#[test]
fn the_first_choice_moves_the_last_parameters_first() {
    assert_eq!(domain(&[3, 3, 3], &["p0 + p1 + p2 >= 3"]).unwrap().first_choice(), [0, 1, 2]);
}

#[test]
fn samples_are_uniform() {
    let domain = domain(&[4, 4], &["p1 <= p0"]).unwrap();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let corner = (0..10_000).filter(|_| domain.sample(&mut rng).unwrap() == [0, 0]).count();
    assert!((900..1100).contains(&corner), "{corner}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_diagram_holds_what_filtering_the_product_gives(
        sizes in prop::collection::vec(1u64..5, 5),
        rules in prop::collection::vec(r"p[0-4] [+*-] p[0-4] (<=|!=|>|% 2 ==) (p[0-4]|[0-3])", 0..4),
    ) {
        let rules: Vec<&str> = rules.iter().map(String::as_str).collect();
        let constrained = space(&sizes, &rules);
        let valid = |point: &Point| constrained.constraints.iter().all(|it| it.is_true(&constrained.values(point)).unwrap());
        let expected: HashSet<Point> = domain(&sizes, &[]).unwrap().list(usize::MAX).into_iter().filter(valid).collect();
        let listed = domain(&sizes, &rules).map_or(Vec::new(), |domain| domain.list(usize::MAX));
        prop_assert_eq!(listed.len(), expected.len());
        prop_assert_eq!(listed.into_iter().collect::<HashSet<_>>(), expected);
    }
}
