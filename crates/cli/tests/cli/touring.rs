//! `tsp`, on real kernels.

use serde_json::json;

use crate::support::*;

/// A shuffled grid of 12 by 12, numbered from 101. Its shortest tour has length 1440.
fn grid() -> Sandbox {
    let line = |nth: usize| format!("{} {} {}\n", 101 + nth, nth * 55 % 144 / 12 * 10, nth * 55 % 12 * 10);
    let sandbox = Sandbox::new("");
    let cities: String = (0..144).map(line).collect();
    sandbox
        .write("grid.tsp", format!("DIMENSION: 144\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n{cities}"));
    sandbox
}

#[test]
fn the_shortest_tour_is_found_written_and_drawn_and_no_file_is_replaced() {
    let sandbox = grid();
    sandbox.write("grid.tour", "mine");
    let result = sandbox.json("tsp grid.tsp --target 1440 --tours 1e5 --out r.json");
    let mut tour: Vec<u64> = result["tour"].as_array().unwrap().iter().flat_map(|it| it.as_u64()).collect();
    tour.sort_unstable();
    assert_eq!((&result["length"], tour), (&json!(1440), (101..245).collect()));
    assert_eq!(sandbox.read("grid.tour"), "mine");
    assert_eq!(sandbox.json("tsp grid.tsp --measure grid-2.tour")["tour"], result["tour"]);
    assert!(sandbox.read("grid-2.svg").contains("length 1440"));
    assert!(sandbox.json("report r.json")["findings"][0].as_str().unwrap().contains("length 1440"));
}

#[test]
fn a_work_group_for_each_ant_gives_the_same_tour() {
    let sandbox = grid();
    let [usual, shared] =
        ["", "--set LANES=32"].map(|it| sandbox.json(&format!("tsp grid.tsp --ants 4 --tours 20 {it}")));
    assert_eq!((&usual["tour"], &usual["tours"]), (&shared["tour"], &json!(20)));
}

#[test]
fn trails_alone_shorten_the_tours() {
    let sandbox = grid();
    let length = |tours| {
        sandbox.json(&format!("tsp grid.tsp --no-local-search --ants 32 --tours {tours}"))["length"].as_u64()
    };
    assert!(length(32) > Some(1700) && length(32_000) < Some(1560));
}

#[test]
fn tiny_and_degenerate_maps_and_matrices_work() {
    let sandbox = Sandbox::new("");
    let matrix =
        "DIMENSION: 5\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n";
    for (text, length) in [
        ("x,y\n3,4\n".to_owned(), 0.0),
        ("0,0\n0.5,0\n0.125,0\n0.125,0\n0.25,0\n0,0\n".into(), 1.0),
        (format!("{matrix}9 1 1 9 9 1 1 9 1 9"), 5.0),
    ] {
        sandbox.write("cities.txt", text);
        assert_eq!(sandbox.json("tsp cities.txt --tours 500")["length"].as_f64(), Some(length));
    }
}

#[test]
fn a_huge_weight_for_forbidden_edges_leaves_the_other_lengths_their_precision() {
    // The ring through every seventh city has edges of 1, and no other tour is as short.
    let weight = |a: usize, b: usize| match (a + 40 - b) % 40 {
        0 => 0,
        7 | 33 => 1,
        _ if (a + b).is_multiple_of(3) => i32::MAX as usize,
        _ => 2 + a * b % 50,
    };
    let weights: String = (0..1600).map(|at| format!("{}\n", weight(at / 40, at % 40))).collect();
    let sandbox = Sandbox::new("");
    let header =
        "DIMENSION: 40\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION";
    sandbox.write("ring.tsp", format!("{header}\n{weights}"));
    assert_eq!(sandbox.json("tsp ring.tsp --tours 2000")["length"], 40);
}

#[test]
fn edges_that_are_rounded_to_zero_get_a_note() {
    let sandbox = Sandbox::new("");
    let cities: String = (1..=9).map(|nth| format!("{nth} 0.0{nth} 0.0{}\n", nth * nth % 10)).collect();
    sandbox
        .write("unit.tsp", format!("DIMENSION: 9\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n{cities}"));
    assert!(note(&sandbox.json("tsp unit.tsp --tours 100"), "rounded-to-zero").contains("scale"));
}
