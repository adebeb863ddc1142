//! A job's one identity. Stored trials, winners and picks are all recognised by it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use xxhash_rust::xxh3::xxh3_128;

/// A hash of JSON or of bytes, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    /// The hash of this JSON's text.
    pub fn of(json: &Json) -> Self {
        Self::from(xxh3_128(json.to_string().as_bytes()))
    }

    /// Its hexadecimal digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<u128> for Digest {
    fn from(hash: u128) -> Self {
        Self(format!("{hash:032x}"))
    }
}

/// Each part answers one question, so that an edit costs only the results that it touches. A part that is
/// `None` is unknown, and matches nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// 0 in what clpace 0.1 wrote, which has no `launch` and no `data`.
    #[serde(default, rename = "fingerprint_version")]
    pub version: u32,
    /// The sources, their headers, the options and the kernels' names.
    pub program: String,
    /// How a configuration becomes a launch at any sizes: the defines, the formulas for the global and
    /// local sizes, and the arguments that follow a parameter. Unknown where a header cannot be seen.
    #[serde(default)]
    pub launch: Option<Digest>,
    /// The problem's sizes, by name.
    pub sizes: IndexMap<String, u64>,
    /// The other arguments with their files' contents, and what gives the right answer.
    #[serde(default)]
    pub data: Option<Digest>,
    /// For each argument that the job names, the settings that loosen or tighten its check.
    #[serde(default)]
    pub tolerances: Option<IndexMap<String, String>>,
}

impl Fingerprint {
    /// Whether both launch a configuration in the same way, given the same sizes.
    pub fn launches_like(&self, other: &Self) -> bool {
        self.version == other.version
            && self.program == other.program
            && self.launch.is_some()
            && self.launch == other.launch
    }

    /// Whether both have the same right answer too, given the same sizes.
    pub fn answers_like(&self, other: &Self) -> bool {
        self.launches_like(other) && self.data.is_some() && self.data == other.data && self.checks_like(other)
    }

    /// Whether it has the tolerances that `asked` names. A job that is only looked up need not name its buffers.
    pub fn checks_like(&self, asked: &Self) -> bool {
        let (Some(own), Some(asked)) = (&self.tolerances, &asked.tolerances) else { return true };
        asked.iter().all(|(name, rule)| own.get(name).map_or("", String::as_str) == rule)
    }

    /// Whether each size that `asked` names is a multiple of its own. Whatever divides its sizes, such as a
    /// tile or a vector's width, then divides those.
    pub fn divides(&self, asked: &Self) -> bool {
        let is_multiple = |name, size: &u64| {
            self.sizes.get(name).is_some_and(|own| size >= own && size.is_multiple_of(*own))
        };
        asked.sizes.iter().all(|(name, size)| is_multiple(name, size))
    }

    /// A key for results that also depend on `circumstances`, such as a device and a seed.
    pub fn key(&self, circumstances: Json) -> Digest {
        Digest::of(&json!([self, circumstances]))
    }
}
