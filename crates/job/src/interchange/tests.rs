use std::io::Write;

use proptest::prelude::*;

use super::*;
use clpace_base::error::Place;
use clpace_results::stats::Timing;
use clpace_results::{Configuration, Status, Trial};

const CACHE: &str = r#"{"device_name": "Card", "kernel_name": "k", "tune_params": {"a": [4, 8], "t": ["x", "y"]},
"cache": {
"8,x": {"a": 8, "t": "x", "time": 1.5, "times": [1.5], "rate": Infinity},
"4,x": {"a": 4, "t": "x", "time": "CompilationFailedConfig", "rate": NaN},
"8,y": {"a": 8, "t": "y", "time": "InvalidConfig"},
"4,y": {"t": "y", "a": 4, "time": 1e20}}
}"#;

fn read(name: &str, bytes: &[u8]) -> clpace_base::error::Result<Recording> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    Recording::read(&folder.path().join(name))
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_cache_gives_its_times_and_failures() {
    for recording in [read("c.json", CACHE.as_bytes()).unwrap(), read("c.json.gz", &gzipped(CACHE)).unwrap()]
    {
        assert_eq!((recording.device.as_str(), recording.cut_short), ("Card", false));
        assert_eq!(recording.dimensions[1].values, ["x".into(), "y".into()]);
        let failed = Recorded::failed;
        let expected = [
            (vec![1, 0], Recorded::timed(1.5e6)),
            (vec![0, 0], failed(Status::BuildFailed)),
            (vec![0, 1], failed(Status::LaunchFailed)),
        ];
        assert_eq!(recording.entries, expected);
    }
}

#[test]
fn t4_reads_back_what_was_written() {
    let trial = |tile: u64, status, ns: Option<f64>| Trial {
        kernel: ns.map(|ns| Timing::of(&[ns])),
        ..Trial::new(
            Configuration { params: [("TILE".into(), tile.into())].into(), ..Configuration::default() },
            status,
        )
    };
    let written =
        t4::write(&[trial(2, Status::Slow, Some(2500.0)), trial(4, Status::Wrong, None)]).to_string();
    let entries = |text: &str| Recording::parse(text, Place::default()).unwrap().entries;
    assert_eq!(
        entries(&written),
        [(vec![0], Recorded::timed(2500.0)), (vec![1], Recorded::failed(Status::Wrong))]
    );
    assert_eq!(entries(&written.replace("milliseconds", "Seconds"))[0].1, Recorded::timed(2.5e6));
}

proptest! {
    #![proptest_config(clpace_testing::seeded())]

    #[test]
    fn a_cache_that_is_cut_anywhere_keeps_its_whole_entries(length in 0..CACHE.len(), zipped: bool) {
        const GZIP_HEADER: usize = 15;
        let whole = CACHE[..length].lines().filter(|line| line.contains("time") && line.contains('}') && !line.contains("Invalid")).count();
        let cut = if zipped { read("c.gz", &gzipped(CACHE)[..GZIP_HEADER + length]) } else { read("c", &CACHE.as_bytes()[..length]) };
        prop_assert_eq!(cut.map_or(0, |it| it.entries.len() * usize::from(it.cut_short)), whole);
    }
}
