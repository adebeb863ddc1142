//! What a job gives for one parameter of a kernel.

use clpace_base::error::{Place, Result};
use clpace_space::expr::Value;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::setting::{Form, Setting};

/// An argument. Only the kernel's signature tells which form is right, so it is checked when the job is bound.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged)]
pub enum Argument {
    /// A buffer, an image, local memory, a sampler, or a struct by its members.
    Table(Box<ArgumentTable>),
    /// A number, an expression or a list of them. For a buffer, `"random"`, `"null"` or a file.
    Value(Setting),
}

/// The keys of an argument.
#[derive(Clone, Debug, Default, JsonSchema)]
pub struct ArgumentTable {
    /// Where the table starts.
    #[schemars(skip)]
    pub place: Place,
    /// Elements of the pointer's type.
    pub len: Option<Setting>,
    /// Sizes, width first.
    pub shape: Option<Setting>,
    /// An image's or a picture's colour channels: 1, 2 or 4.
    pub channels: Option<Setting>,
    /// An image's format, such as `"float"` or `"unorm8"`.
    pub format: Option<Setting>,
    /// `"random"`, a number, or an expression in `i`. A list or a table gives one for each field.
    pub fill: Option<Setting>,
    /// `[low, high]` for random values, which stay below `high`.
    pub range: Option<Setting>,
    /// A file with the starting contents.
    pub file: Option<Setting>,
    /// A file with the right answer, `{ fill = ... }`, or the total of a sum.
    pub expect: Option<Setting>,
    /// Where to write the output.
    pub save: Option<Setting>,
    /// `"elements"`, `"sum"`, `"unordered"`, `"norm"` or `false`.
    pub check: Option<Setting>,
    /// How many elements are checked: a number, or a buffer whose first element says.
    pub count: Option<Setting>,
    /// The relative tolerance.
    pub rtol: Option<Setting>,
    /// The absolute tolerance.
    pub atol: Option<Setting>,
    /// Whether `split` divides the buffer, or its elements for each work-item along the axis.
    pub split: Option<Setting>,
    /// Elements that a chunk reads beyond its own slice: a number, or `[before, after]`.
    pub halo: Option<Setting>,
    /// Whether a sampler's coordinates run from 0 to 1.
    pub normalized: Option<Setting>,
    /// A sampler's addressing mode, such as `"clamp_to_edge"`.
    pub address: Option<Setting>,
    /// A sampler's filter: `"nearest"` or `"linear"`.
    pub filter: Option<Setting>,
    /// The other keys, which only a struct can have.
    #[schemars(skip)]
    pub members: IndexMap<String, Setting>,
    /// The keys as they were written. Stored fingerprints depend on their order.
    #[schemars(skip)]
    pub key_order: Vec<String>,
}

/// Converts between the fields and the keys of their names.
macro_rules! keys {
    ($($key:ident),*) => {
        impl ArgumentTable {
            fn insert(&mut self, key: String, setting: Setting) {
                match key.as_str() {
                    $(stringify!($key) => self.$key = Some(setting),)*
                    _ => drop(self.members.insert(key.clone(), setting)),
                }
                self.key_order.push(key);
            }

            /// Each key that is given, with its setting.
            pub(crate) fn entries(&self) -> Vec<(&str, &Setting)> {
                let mut entries = Vec::new();
                $(entries.extend(self.$key.iter().map(|it| (stringify!($key), it)));)*
                entries.extend(self.members.iter().map(|(key, it)| (key.as_str(), it)));
                entries.sort_by_cached_key(|(key, _)| {
                    self.key_order.iter().position(|it| it == key).unwrap_or(usize::MAX)
                });
                entries
            }
        }
    };
}
keys!(
    len, shape, channels, format, fill, range, file, expect, save, check, count, rtol, atol, split, halo,
    normalized, address, filter
);

impl ArgumentTable {
    /// A table with no keys.
    pub fn at(place: &Place) -> Self {
        Self { place: place.clone(), ..Self::default() }
    }

    /// What a buffer's `"random"` or `"in.npy"` stands for.
    pub(crate) fn from_short_form(short: &Setting, folder: &std::path::Path) -> Option<Self> {
        let mut table = Self::at(&short.place);
        match short.as_text()? {
            "random" => table.insert("fill".into(), short.clone()),
            path if crate::data::DataFile::new(folder.join(path), short.place.clone()).path.is_file() => {
                table.insert("file".into(), short.clone())
            }
            _ => return None,
        }
        Some(table)
    }

    /// Fails for a key that this kind of argument does not have.
    pub(crate) fn allow_keys(&self, known: &[&str]) -> Result<()> {
        self.to_setting().allow_keys(known)
    }

    fn to_setting(&self) -> Setting {
        let entries = self.entries().into_iter().map(|(key, it)| (key.to_owned(), it.clone()));
        Setting { place: self.place.clone(), form: Form::Table(entries.collect()) }
    }
}

impl Argument {
    /// Where it was given.
    pub fn place(&self) -> &Place {
        match self {
            Self::Table(table) => &table.place,
            Self::Value(setting) => &setting.place,
        }
    }

    pub(crate) fn as_table(&self) -> Option<&ArgumentTable> {
        match self {
            Self::Table(table) => Some(table),
            Self::Value(_) => None,
        }
    }

    pub(crate) fn table(&self) -> Result<&ArgumentTable> {
        match self {
            Self::Table(table) => Ok(table),
            Self::Value(setting) => Err(setting.mismatch("a table")),
        }
    }

    pub(crate) fn as_scalar(&self) -> Option<&Value> {
        match self {
            Self::Value(Setting { form: Form::Scalar(value), .. }) => Some(value),
            _ => None,
        }
    }

    /// Whether it stands for a null pointer.
    pub(crate) fn is_null(&self) -> bool {
        matches!(self.as_scalar(), Some(Value::Str(text)) if &**text == "null")
    }

    pub(crate) fn text(&self) -> Result<&str> {
        match self.as_scalar() {
            Some(Value::Str(text)) => Ok(text),
            _ => Err(self.to_setting().mismatch("text in quotes")),
        }
    }

    pub(crate) fn mentions(&self, word: &str) -> bool {
        self.to_setting().mentions(word)
    }

    /// As it was written. A struct is read so, since its members may be named like any key.
    pub(crate) fn to_setting(&self) -> Setting {
        match self {
            Self::Table(table) => table.to_setting(),
            Self::Value(setting) => setting.clone(),
        }
    }

    /// Tables are merged, and anything else is replaced.
    pub(crate) fn merge(&mut self, change: Setting) {
        let mut merged = self.to_setting();
        merged.put(&[], change);
        *self = merged.into();
    }
}

impl From<ArgumentTable> for Argument {
    fn from(table: ArgumentTable) -> Self {
        Self::Table(table.into())
    }
}

impl From<Setting> for Argument {
    fn from(setting: Setting) -> Self {
        let Form::Table(entries) = setting.form else { return Self::Value(setting) };
        let mut table = ArgumentTable::at(&setting.place);
        for (key, entry) in entries {
            table.insert(key, entry);
        }
        table.into()
    }
}

impl Serialize for Argument {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.to_setting().serialize(serializer)
    }
}
