//! Tests of the front end as a whole.

mod errors;
mod language;
mod limits;
mod properties;

use std::path::Path;

use clpace_base::error::Result;

use super::{Unit, parse, print};
use crate::text::{Source, SourceFile};

const SAMPLE: &str = include_str!("sample.cl");

fn source(text: &str, options: &str) -> Source {
    let file = SourceFile { path: "k.cl".into(), text: text.into() };
    Source::new(vec![file], options, Path::new(".")).unwrap()
}

fn read(text: &str) -> Result<Unit> {
    parse(&source(text, ""), &[])
}

fn printed(text: &str) -> String {
    print(&read(text).unwrap_or_else(|error| panic!("{error}\n{text}")))
}

fn refusal(text: &str) -> String {
    read(text).map(drop).unwrap_err().to_string()
}

/// Reads the first of these files, each a name and its text, from a folder that has them all.
fn read_files(files: &[(&str, &str)]) -> Result<Unit> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let first = SourceFile::read(folder.path().join(files[0].0))?;
    parse(&Source::new(vec![first], "", folder.path())?, &[])
}
