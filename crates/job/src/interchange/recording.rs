//! A measured space, from a Kernel Tuner cache, T4 results or a result of our own.
//!
//! These files reach hundreds of megabytes and are often cut short, so they are read as a stream of
//! entries, and what came before an early end is kept.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::t4;
use clpace_base::error::{Place, Result};
use clpace_base::files;
use clpace_results::{Status, Trial};
use clpace_space::expr::Value;
use clpace_space::{Dimension, Point};

/// Kernel Tuner once marked a failure with a time of 1e20.
const FAILURE_MS: f64 = 1e19;

/// What became of one configuration.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recorded {
    /// Whether it ran and was right.
    pub status: Status,
    /// Its time, where it has one.
    pub time_ns: Option<f64>,
}

impl Recorded {
    /// A time that cannot be one is a failure.
    pub(super) fn timed(ns: f64) -> Self {
        match ns > 0.0 && ns < FAILURE_MS * 1e6 {
            true => Self { status: Status::Ok, time_ns: Some(ns) },
            false => Self::failed(Status::LaunchFailed),
        }
    }

    pub(super) fn failed(status: Status) -> Self {
        Self { status, time_ns: None }
    }
}

/// The recorded trials of a tuning.
#[derive(Debug, Default)]
pub struct Recording {
    /// The file.
    pub place: Place,
    /// The device's name.
    pub device: String,
    /// The kernel's name.
    pub kernel: String,
    /// The parameters with their values.
    pub dimensions: Vec<Dimension>,
    /// Each configuration with its outcome.
    pub entries: Vec<(Point, Recorded)>,
    /// The file ends early, as that of an interrupted tuner does.
    pub cut_short: bool,
}

impl Recording {
    /// Reads a Kernel Tuner cache, T4 results or a saved tuning.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_json_text(path)?, Place::new(path.display()))
    }

    pub(super) fn parse(text: &str, place: Place) -> Result<Self> {
        let mut reader = Reader::default();
        let cut_short = match serde_json::Deserializer::from_str(text).deserialize_map(&mut reader) {
            Ok(()) => false,
            // A word that is cut in two is a syntax error, but on the last line.
            Err(cause)
                if cause.is_eof()
                    || cause.is_syntax()
                        && !text.trim_end().ends_with('}')
                        && cause.line() >= text.lines().count() =>
            {
                true
            }
            Err(cause) => return Err(place.error(format!("not a tuner's cache or results: {cause}"))),
        };
        let Reader { device, kernel, names, mut entries, unit_ns, .. } = reader;
        if entries.is_empty() {
            let why =
                if cut_short { "it is cut short before its first result" } else { "it holds no results" };
            return Err(place.error(why).fix(
                "give a Kernel Tuner cache, T4 results, or what `clpace tune --out` saved for one size",
            ));
        }
        for (_, recorded) in &mut entries {
            recorded.time_ns = recorded.time_ns.map(|ns| ns * unit_ns.map_or(1.0, |unit| unit / 1e6));
        }
        let dimension = |(name, texts): (String, IndexSet<String>)| {
            let values = texts
                .iter()
                .map(|text| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.as_str())));
            Dimension { name, values: values.collect() }
        };
        Ok(Self {
            place,
            device,
            kernel,
            dimensions: names.into_iter().map(dimension).collect(),
            entries,
            cut_short,
        })
    }
}

#[derive(Default)]
struct Reader {
    device: String,
    kernel: String,
    /// Each parameter's values, as JSON, in the order in which they were met.
    names: IndexMap<String, IndexSet<String>>,
    entries: Vec<(Point, Recorded)>,
    /// Where the file's times are not in milliseconds.
    unit_ns: Option<f64>,
}

impl Reader {
    /// A configuration with other parameters than the first one's is left out.
    fn add<'a>(&mut self, settings: impl Iterator<Item = (&'a str, Cow<'a, str>)>, recorded: Recorded) {
        let mut point = vec![u32::MAX; self.names.len()];
        let declared = !self.names.is_empty();
        for (name, text) in settings {
            if !declared {
                self.names.insert(name.to_owned(), IndexSet::new());
                point.resize(self.names.len(), 0);
            }
            if let Some((slot, _, known)) = self.names.get_full_mut(name) {
                point[slot] =
                    known.get_index_of(&*text).unwrap_or_else(|| known.insert_full(text.into_owned()).0)
                        as u32;
            }
        }
        if !point.is_empty() && !point.contains(&u32::MAX) {
            self.entries.push((point, recorded));
        }
    }

    fn add_cache_entry(&mut self, entry: &Fields) {
        let time = entry.0.iter().find(|(key, _)| key == "time").map_or("", |(_, time)| time.get());
        let recorded = match time.parse::<f64>() {
            Ok(ms) => Recorded::timed(ms * 1e6),
            Err(_) if time.contains("InvalidConfig") => return,
            Err(_) if time.contains("Compil") => Recorded::failed(Status::BuildFailed),
            Err(_) => Recorded::failed(Status::LaunchFailed),
        };
        if !self.names.is_empty() {
            self.add(entry.settings(), recorded);
        }
    }

    fn add_t4_result(&mut self, result: &t4::Read) {
        if let Some(recorded) = result.recorded() {
            self.add(result.configuration.settings(), recorded);
        }
    }

    fn add_trial(&mut self, trial: &Trial) {
        let settings = t4::settings(&trial.configuration);
        let texts = settings.iter().map(|(name, value)| (name.as_str(), value.to_string().into()));
        self.add(texts, trial.time_ns().map_or(Recorded::failed(trial.status), Recorded::timed));
    }
}

impl<'de> Visitor<'de> for &mut Reader {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<(), A::Error> {
        let text_at =
            |json: serde_json::Value, path| json.pointer(path).and_then(|it| it.as_str()).map(str::to_owned);
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "device_name" => self.device = map.next_value()?,
                "kernel_name" => self.kernel = map.next_value()?,
                "device" => self.device = text_at(map.next_value()?, "/name").unwrap_or_default(),
                "job" => self.kernel = text_at(map.next_value()?, "/kernels/0").unwrap_or_default(),
                "metadata" => {
                    self.unit_ns = text_at(map.next_value()?, "/timeunit").and_then(|unit| t4::unit_ns(&unit))
                }
                "tune_params" if self.entries.is_empty() => {
                    let params: IndexMap<String, Vec<&RawValue>> = map.next_value()?;
                    let texts =
                        |values: Vec<&RawValue>| values.iter().map(|it| it.get().to_owned()).collect();
                    self.names = params.into_iter().map(|(name, values)| (name, texts(values))).collect();
                }
                "cache" => map.next_value_seed(Each::new(|entry| self.add_cache_entry(&entry)))?,
                "results" => map.next_value_seed(Each::new(|result| self.add_t4_result(&result)))?,
                "trials" => map.next_value_seed(Each::new(|trial| self.add_trial(&trial)))?,
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

/// Hands on each item of a list, or each value of an object, as it is read.
struct Each<T, F>(F, std::marker::PhantomData<T>);

impl<T, F: FnMut(T)> Each<T, F> {
    fn new(take: F) -> Self {
        Self(take, std::marker::PhantomData)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T)> DeserializeSeed<'de> for Each<T, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> std::result::Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T)> Visitor<'de> for Each<T, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or an object of results")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> std::result::Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.0(item);
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> std::result::Result<(), A::Error> {
        while let Some((IgnoredAny, value)) = entries.next_entry()? {
            self.0(value);
        }
        Ok(())
    }
}

/// An object's keys with their values unparsed, since most are never looked at.
pub(super) struct Fields<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl Fields<'_> {
    fn settings(&self) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        self.0.iter().map(|(name, value)| (&**name, value.get().into()))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Fields<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
        struct Pairs;

        impl<'de> Visitor<'de> for Pairs {
            type Value = Fields<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Fields<'de>, A::Error> {
                let mut pairs = Vec::with_capacity(32);
                while let Some((Key(key), value)) = map.next_entry()? {
                    pairs.push((key, value));
                }
                Ok(Fields(pairs))
            }
        }
        deserializer.deserialize_map(Pairs)
    }
}
