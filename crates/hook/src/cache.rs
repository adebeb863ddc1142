//! The folder of built programs that clpace and the hook share.
//!
//! Each file has one record that says what it is for, and then a driver's binary. A file is found by a digest,
//! and is used only if it holds exactly what was asked for.

use std::path::PathBuf;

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

/// The folder.
pub struct Cache(pub PathBuf);

impl Cache {
    /// The path and the contents of the file that keeps a build for `device`.
    pub fn build_file(&self, device: &str, origin: &Origin, binary: &[u8]) -> (PathBuf, Vec<u8>) {
        let line = origin.record("build").bytes(device).line();
        (self.path("build", line.as_bytes()), [line.as_bytes(), binary].concat())
    }

    /// The binary that was kept for this build.
    pub fn binary(&self, device: &str, origin: &Origin) -> Option<Vec<u8>> {
        let (path, line) = self.build_file(device, origin, &[]);
        Some(std::fs::read(path).ok()?.strip_prefix(&line[..])?.to_vec())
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
