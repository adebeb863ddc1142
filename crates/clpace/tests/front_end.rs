//! The front end against a real driver.

#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::time::Duration;

use clpace::{Cancel, JobDraft, Options};
use clpace_device::Limits;
use clpace_source::syntax;
use clpace_source::text::{Source, SourceFile};

const SAMPLE: &str = include_str!("../../source/src/syntax/tests/sample.cl");
const JOB: &str = r#"
source = "printed.cl"
global = [64]
args.in = { len = 64, fill = "random" }
args.out = { len = 64 }
reference = { source = "original.cl", kernel = "sample" }
"#;

/// With the name of the device that has them.
fn driver_macros(source: &Source) -> (String, Vec<(String, String)>) {
    let (cancel, limit) = (Cancel::default(), Duration::from_secs(60));
    let device = clpace_device::discover(&cancel).devices.remove(0);
    let mut worker = device.open(Path::new("."), Limits { build: limit, launch: limit, cancel }).unwrap();
    let names = syntax::driver_macros_used(source, &[]);
    let built = worker.build(syntax::macro_probe(&names), "").unwrap();
    let kernels: Vec<String> = built.kernels.into_iter().map(|kernel| kernel.name).collect();
    (device.info.name, syntax::read_macro_probe(&names, &kernels))
}

#[test]
fn a_printed_source_computes_what_the_original_does() {
    let folder = tempfile::tempdir().unwrap();
    let original = SourceFile { path: "original.cl".into(), text: SAMPLE.into() };
    let source = Source::new(vec![original], "", folder.path()).unwrap();
    let (device, macros) = driver_macros(&source);
    let printed = syntax::print(&syntax::parse(&source, &macros).unwrap());
    for (name, text) in [("original.cl", SAMPLE), ("printed.cl", &printed), ("job.toml", JOB)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }

    let job = JobDraft::open(folder.path().join("job.toml")).unwrap().validate().unwrap();
    let options =
        Options { device: Some(device), home: Some(folder.path().join("home")), ..Options::default() };
    assert_eq!(clpace::bench(&job, &options, &Default::default()).unwrap().wrong, None);
}
