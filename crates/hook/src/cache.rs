//! The folder of built programs that clpace and the hook share.
//!
//! Each file has records that say what it is for, and then a driver's binary. A file is found by a digest,
//! and is used only if it holds exactly what was asked for.

use std::path::{Path, PathBuf};

use crate::format::{Fields, Record, records};

/// What a driver's binary was built from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The whole text.
    pub source: Vec<u8>,
    /// As the build was given them.
    pub options: Vec<u8>,
}

impl Origin {
    /// Whether each build of it gives the same program: it reads no file and no clock.
    pub fn is_self_contained(&self) -> bool {
        let text = String::from_utf8_lossy(&self.source).replace("\\\r\n", "").replace("\\\n", "");
        let options = String::from_utf8_lossy(&self.options);
        // A directive starts with `#`, a digraph or a trigraph, and a comment may follow that.
        let is_directive = |word| {
            text.match_indices(word).any(|(at, _)| text[..at].trim_end().ends_with(['#', ':', '=', '/']))
        };
        let names = |word| text.contains(word) || options.contains(word);
        let has_forced_header = options
            .split_whitespace()
            .any(|it| ["-include", "--include", "-imacros"].iter().any(|flag| it.starts_with(flag)));
        !["include", "import", "embed"].into_iter().any(is_directive)
            && !["__has_include", "__DATE__", "__TIME"].into_iter().any(names)
            && !has_forced_header
    }

    fn record(&self, kind: &str) -> Record {
        Record::new(kind).bytes(&self.source).bytes(&self.options)
    }
}

/// Each path at which a driver may look for a source's headers, with its contents where there was one.
#[derive(Clone, Debug, Default)]
pub struct Headers(pub Vec<(String, Option<Vec<u8>>)>);

impl Headers {
    /// Adds them to a record.
    pub fn write(&self, record: Record) -> Record {
        record.list(&self.0, |record, (path, contents)| record.bytes(path).list(contents, Record::bytes))
    }

    /// What [`Self::write`] added.
    pub fn read(fields: &mut Fields) -> Option<Self> {
        fields.list(|it| Some((it.text()?, it.list(Fields::bytes)?.pop()))).map(Self)
    }

    /// Whether a build would get the same ones now.
    pub fn are_unchanged(&self) -> bool {
        self.0.iter().all(|(path, contents)| {
            let path = Path::new(path);
            match contents {
                // Reading a pipe would take from the program what was meant for it.
                Some(contents) => path.is_file() && std::fs::read(path).is_ok_and(|now| now == *contents),
                None => !path.exists() || path.is_dir(),
            }
        })
    }
}

/// A driver's binary, with what its build read.
#[derive(Default)]
pub struct KeptBuild {
    /// As the driver gave it out.
    pub binary: Vec<u8>,
    /// Empty for a source that includes none.
    pub headers: Headers,
    /// The working directory, which matters only to a source with headers.
    pub folder: Vec<u8>,
}

/// The folder.
pub struct Cache(pub PathBuf);

impl Cache {
    /// The path and the contents of the file that keeps a build for `device`.
    pub fn build_file(&self, device: &str, origin: &Origin, build: &KeptBuild) -> (PathBuf, Vec<u8>) {
        let line = origin.record("build").bytes(device).line();
        let inputs = build.headers.write(Record::new("headers").bytes(&build.folder)).line();
        (self.path("build", line.as_bytes()), [line.as_bytes(), inputs.as_bytes(), &build.binary].concat())
    }

    /// The binary that was kept for this build, if it is made from `folder` now.
    pub fn binary(&self, device: &str, origin: &Origin, folder: &[u8]) -> Option<Vec<u8>> {
        let line = origin.record("build").bytes(device).line();
        let contents = std::fs::read(self.path("build", line.as_bytes())).ok()?;
        let rest = contents.strip_prefix(line.as_bytes())?;
        let (inputs, binary) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
        let ("headers", mut fields) = records(std::str::from_utf8(inputs).ok()?).next()? else { return None };
        let (own_folder, headers) = (fields.bytes()?, Headers::read(&mut fields)?);
        let is_current = headers.0.is_empty() || own_folder == folder && headers.are_unchanged();
        is_current.then(|| binary.to_vec())
    }

    /// The path and the contents of the file that says what a program's own binary came from.
    pub fn origin_file(&self, origin: &Origin, binary: &[u8]) -> (PathBuf, Vec<u8>) {
        (self.path("origin", binary), [origin.record("origin").line().as_bytes(), binary].concat())
    }

    /// What this binary was seen to come from.
    pub fn origin(&self, binary: &[u8]) -> Option<Origin> {
        let contents = std::fs::read(self.path("origin", binary)).ok()?;
        let line = std::str::from_utf8(contents.strip_suffix(binary)?).ok()?;
        let read = |mut fields: Fields| Some(Origin { source: fields.bytes()?, options: fields.bytes()? });
        records(line).next().and_then(|(_, fields)| read(fields))
    }

    fn path(&self, kind: &str, key: &[u8]) -> PathBuf {
        // FNV-1a, which stays the same from one release of Rust to the next.
        let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
        self.0.join(format!("{kind}-{:016x}", key.iter().fold(0xcbf2_9ce4_8422_2325, step)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_that_may_read_a_file_or_the_clock_is_not_self_contained() {
        let is = |source: &str, options: &str| {
            Origin { source: source.into(), options: options.into() }.is_self_contained()
        };
        assert!(is("// This may include more.\nkernel void k() {}", "-I /usr/include -DA=1"));
        for source in [
            "#include <a.h>",
            " # /* */ include \"a\"",
            "#inc\\\nlude <a>",
            "%:include <a>",
            "__TIME__",
            "#if __has_include(<a>)",
        ] {
            assert!(!is(source, ""), "{source}");
        }
        assert!(!is("", "-include a.h") && !is("", "-DWHEN=__DATE__"));
    }
}
