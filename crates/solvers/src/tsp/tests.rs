use proptest::prelude::*;

use super::*;

fn parse(text: &str) -> Result<Cities> {
    tsplib::read(text, &Place::new("t.tsp"))
}

fn pair(kind: &str, a: &str, b: &str) -> f64 {
    let text = format!("DIMENSION : 2\r\nEDGE_WEIGHT_TYPE: {kind}\r\nNODE_COORD_SECTION\r\n01 {a}\r\n02 {b}");
    parse(&text).unwrap().distance(0, 1)
}

#[test]
fn each_weight_type_rounds_in_its_own_way() {
    let lengths = ["EUC_2D", "CEIL_2D", "ATT", "MAN_2D", "MAX_2D"].map(|kind| pair(kind, "0 0", "1e1 -10.2"));
    assert_eq!(lengths, [14.0, 15.0, 5.0, 20.0, 10.0]);
    assert_eq!(pair("EUC_3D", "0 0 0", "2 3 6"), 7.0);
    // 55 minutes of the equator are 102.05 km. Rounding the degrees would make them 15 minutes.
    assert_eq!(pair("GEO", "0 0", "0 0.55"), 103.0);
}

#[test]
fn every_matrix_form_gives_the_same_lengths() {
    for (formats, weights) in [
        ("FULL_MATRIX", "0 1 2 3\n1 0 4 5 2 4 0 6\n3 5 6 0"),
        ("UPPER_ROW LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW LOWER_DIAG_COL", "9 1 2 3 9 4 5 9 6 9"),
        ("LOWER_DIAG_ROW UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ] {
        for format in formats.split(' ') {
            let head = "TYPE: TSP (a remark)\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT:";
            let cities = parse(&format!("{head} {format}\nEDGE_WEIGHT_SECTION\n{weights}\nEOF\n")).unwrap();
            let lengths =
                [(0, 1), (2, 0), (0, 3), (1, 2), (3, 1), (2, 3)].map(|(a, b)| cities.distance(a, b));
            assert_eq!(lengths, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0], "{format}");
        }
    }
}

#[test]
fn faults_are_named_with_their_line() {
    let plane = "DIMENSION: 2\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n";
    let matrix =
        "DIMENSION: 2\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n";
    for (text, message) in [
        (format!("{plane}2 1 nan"), ":5: `nan` is no usable number"),
        (format!("{plane}\n2 1"), ":6: expected a city's number and 2 coordinates"),
        (format!("{plane}1 1 1"), ":5: city 1 is already on line 4"),
        (format!("{plane}2 1 1\n3 2 2"), ":6: more cities"),
        (format!("{plane}EOF"), ":4: the section ends after 1 cities"),
        (format!("{plane}2 1 1\nFIXED_EDGES_SECTION\n1 2\n-1"), ":6: FIXED_EDGES_SECTION is not supported"),
        (format!("TYPE: ATSP\n{plane}"), ":1: TYPE `ATSP` is not supported"),
        (plane.replace("EUC_2D", "XRAY1"), ":2: EDGE_WEIGHT_TYPE `XRAY1` is not supported"),
        (plane.replace(": 2", ": 99999999999"), ":1: 99999999999 cities are more than the limit"),
        (format!("{matrix}0 1\n2 0"), ":6: asymmetric"),
        (format!("{matrix}0 1 1"), ":5: the section ends after 3 weights"),
    ] {
        let error = parse(&text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_table_gives_its_own_numbers_and_true_lengths() {
    let read =
        |text: &str| coordinates::read(&Sheet::parse(text, Place::default()).unwrap(), &Place::default());
    let cities = read("name;Y;id;X\nA;0;30;0\nB;0,4;10;0,3\n").unwrap();
    assert_eq!((cities.describe(&[1, 0]).tour, cities.length(&[1, 0])), (vec![30, 10], 1.0));
    assert_eq!(read("1,0,0\n0,3,4\n").unwrap().numbers, [1, 0]);
    assert_eq!(read("lon_deg,Lat (N)\n10,0\n77,90\n").unwrap().distance(0, 1).round(), 10008.0);
    assert!(read("id,x\n1,5\n2,6\n").is_err() && read("id,x,y\n1,5,5\n1,6,6\n").is_err());
    assert!(read("5,0,0\n5,3,4\n").unwrap_err().message.contains("unclear"));
}

#[test]
fn angles_are_never_taken_as_a_plane() {
    let read = |head: &str| {
        let sheet = Sheet::parse(&format!("{head}\nA,0,10\nB,90,77\nC,0,0\n"), Place::default())?;
        coordinates::read(&sheet, &Place::default()).map(|cities| cities.distance(0, 1).round())
    };
    for head in [
        "stop_name,stop_lat,stop_lon",
        "name,decimalLatitude,decimalLongitude",
        "name,GPS Lat (deg),GPS Long (deg)\n,,",
        "Stops,of the,city\nname,stop_lat,stop_lon",
        "name,lat,lon\ntext,deg,deg\nwhat,north,east",
    ] {
        assert_eq!(read(head), Ok(10008.0), "{head}");
    }
    for head in ["name,INTPTLAT,INTPTLONG", "name,lat_rad,lon_rad", "name,a_lat,b_lat", "# name,lat,lon"] {
        assert!(read(head).unwrap_err().message.contains("latitude or longitude"), "{head}");
    }
    for row in ["Depot,,", "Depot", "Depot,n/a,n/a", "Depot,,,closed"] {
        assert_eq!(read(&format!("name,lat,lon,note\n{row}")).unwrap_err().place.line(), Some(2), "{row}");
    }
    assert_eq!(read("name,east,north"), Ok(112.0));
}

proptest! {
    #![proptest_config(clpace_testing::seeded())]

    /// On so small a grid, cities share spots and lines.
    #[test]
    fn candidates_are_distinct_sorted_and_start_with_the_nearest(points in prop::collection::vec([0..6u8, 0..3], 2..30)) {
        let cities = Cities::in_plane(points.iter().map(|it| it.map(f64::from)).collect()).unwrap();
        for (city, list) in cities.candidates(14).chunks(14).enumerate() {
            let others: Vec<usize> = list.iter().map(|&it| it as usize).take_while(|&it| it != city).collect();
            prop_assert_eq!(others.iter().collect::<std::collections::HashSet<_>>().len(), 14.min(cities.len() - 1));
            prop_assert!(others.is_sorted_by_key(|&other| cities.distance(city, other)));
            let nearest = (0..cities.len()).filter(|&it| it != city).map(|it| cities.distance(city, it)).reduce(f64::min);
            prop_assert_eq!(Some(cities.distance(city, others[0])), nearest);
        }
    }

    #[test]
    fn a_written_tour_reads_back(order in Just((0..9u32).collect::<Vec<_>>()).prop_shuffle()) {
        let cities = Cities::in_plane((0..9).map(|it| [f64::from(it * it % 7), it.into()]).collect()).unwrap();
        let result = cities.describe(&order);
        let read = tsplib::read_tour(&tour_text(&result), &cities.numbers, &Place::default()).unwrap();
        prop_assert!(cities.is_tour(&read) && (cities.length(&read) - cities.length(&order)).abs() < 1e-9);
    }

    #[test]
    fn damage_never_panics(at in 0..90usize, junk in "[0-9 :\n\rA-Zé-]{0,6}") {
        let text = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n1 0.5 0.25\n2 10.5 3.75\n3 7.5 8.25\nEOF\n";
        let cities = parse(&format!("{}{junk}{}", &text[..at], &text[at + 1..]));
        prop_assert!(cities.map_or(true, |it| it.len() == 3));
    }
}
