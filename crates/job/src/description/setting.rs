//! A value as it was written, with the place that it came from. Parsers give these, and the description keeps
//! one wherever only the kernel's signature can say what it should be.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use clpace_base::error::{InputError, Place, Result, excerpt, suggest};
use clpace_base::limits;
use clpace_space::expr::{Expr, Scope, Value};

type Table = IndexMap<String, Setting>;

/// A number, a text, a list or a table.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Where errors about it point.
    pub place: Place,
    /// What was written.
    pub form: Form,
}

/// The contents of a [`Setting`].
#[derive(Clone, Debug)]
pub enum Form {
    /// A number, a truth value or a text.
    Scalar(Value),
    /// Settings in order.
    List(Vec<Setting>),
    /// Settings by name.
    Table(IndexMap<String, Setting>),
}

impl Setting {
    /// `value`, as given at `place`.
    pub fn scalar(value: impl Into<Value>, place: &Place) -> Self {
        match value.into() {
            Value::List(items) => {
                Self::list_of(items.iter().map(|it| Self::scalar(it.clone(), place)), place)
            }
            value => Self { place: place.clone(), form: Form::Scalar(value) },
        }
    }

    /// A list that was given at `place`.
    pub fn list_of(items: impl IntoIterator<Item = Setting>, place: &Place) -> Self {
        Self { place: place.clone(), form: Form::List(items.into_iter().collect()) }
    }

    /// Says that it came from `place`, with all that is in it.
    pub fn move_to(&mut self, place: &Place) {
        self.place = place.clone();
        match &mut self.form {
            Form::Scalar(_) => {}
            Form::List(items) => items.iter_mut().for_each(|it| it.move_to(place)),
            Form::Table(table) => table.values_mut().for_each(|it| it.move_to(place)),
        }
    }

    pub(crate) fn empty_table(place: &Place) -> Self {
        Self { place: place.clone(), form: Form::Table(Table::new()) }
    }

    pub(crate) fn from_toml(text: &str, file: &Place) -> Result<Self> {
        let newlines: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let place_of = |offset| file.at_line(newlines.partition_point(|&newline| newline < offset) + 1);
        let table = DeTable::parse(text).map_err(|error| {
            let place = error.span().map_or(file.clone(), |span| place_of(span.start));
            let line = place.line().and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
            place
                .error(format!("{} in `{}`", error.message().trim(), excerpt(line.trim())))
                .fix("write TOML: `key = value` once for each key, with text and expressions in quotes")
        })?;
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        Ok(Self { place: file.clone(), ..convert(&root, &place_of)? })
    }

    /// JSON has no lines here, and `null` is an empty list.
    pub(crate) fn from_json(json: &serde_json::Value, place: &Place) -> Self {
        let form = match (json, Value::from_json(json)) {
            (serde_json::Value::Object(entries), _) => Form::Table(
                entries.iter().map(|(key, item)| (key.clone(), Self::from_json(item, place))).collect(),
            ),
            (serde_json::Value::Array(items), _) => {
                Form::List(items.iter().map(|item| Self::from_json(item, place)).collect())
            }
            (_, value) => value.map_or(Form::List(Vec::new()), Form::Scalar),
        };
        Self { place: place.clone(), form }
    }

    pub(crate) fn to_json(&self) -> serde_json::Value {
        match &self.form {
            Form::Scalar(value) => serde_json::to_value(value).unwrap_or_else(|_| value.to_string().into()),
            Form::List(items) => items.iter().map(Self::to_json).collect(),
            Form::Table(table) => {
                table.iter().map(|(key, setting)| (key.clone(), setting.to_json())).collect()
            }
        }
    }

    /// A flag's value: TOML where it is that, else the text itself.
    pub(crate) fn from_flag(text: &str, place: &Place) -> Result<Self> {
        match DeValue::parse(text.trim()) {
            Ok(value) if !value.get_ref().is_datetime() => convert(&value, &|_| place.clone()),
            Err(error) if text.trim_start().starts_with('{') => Err(place
                .error(error.message().trim())
                .fix("write a TOML table, with text and expressions in quotes")),
            _ => Ok(Self::scalar(text.trim(), place)),
        }
    }

    /// Puts `setting` at `path` below this table. Tables are merged, and anything else is replaced.
    pub(crate) fn put(&mut self, path: &[&str], setting: Setting) {
        match (path, &mut self.form, setting.form) {
            ([], Form::Table(_), Form::Table(entries)) => {
                entries.into_iter().for_each(|(key, entry)| self.put(&[&key], entry));
            }
            ([], _, form) => *self = Self { place: setting.place, form },
            ([key, rest @ ..], Form::Table(table), form) => {
                let child = table.entry((*key).into()).or_insert_with(|| Self::empty_table(&setting.place));
                child.put(rest, Self { place: setting.place, form });
            }
            (_, _, form) => {
                *self = Self::empty_table(&setting.place);
                self.put(path, Self { place: setting.place, form });
            }
        }
    }

    pub(crate) fn table(&self) -> Result<&Table> {
        if let Form::Table(table) = &self.form { Ok(table) } else { Err(self.mismatch("a table")) }
    }

    /// Fails unless this is a table with no key outside `known`.
    pub(crate) fn allow_keys(&self, known: &[&str]) -> Result<()> {
        match self.table()?.iter().find(|(key, _)| !known.contains(&key.as_str())) {
            Some((key, setting)) => {
                Err(setting.place.error(format!("unknown key `{}`", excerpt(key))).fix(suggest(key, known)))
            }
            None => Ok(()),
        }
    }

    /// A list's items, or this setting as the only one.
    pub(crate) fn items(&self) -> &[Setting] {
        if let Form::List(items) = &self.form { items } else { std::slice::from_ref(self) }
    }

    pub(crate) fn as_text(&self) -> Option<&str> {
        if let Form::Scalar(Value::Str(text)) = &self.form { Some(text) } else { None }
    }

    pub(crate) fn text(&self) -> Result<&str> {
        self.as_text().ok_or_else(|| self.mismatch("text in quotes"))
    }

    pub(crate) fn flag(&self) -> Result<bool> {
        match self.form {
            Form::Scalar(Value::Bool(flag)) => Ok(flag),
            _ => Err(self.mismatch("`true` or `false`")),
        }
    }

    /// The meaning of the word that this setting holds.
    pub(crate) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let word = self.text()?;
        choices.iter().find(|(name, _)| *name == word).map(|&(_, meaning)| meaning).ok_or_else(|| {
            let advice = suggest(word, choices.iter().map(|(name, _)| name));
            self.place.error(format!("unknown value `{}`", excerpt(word))).fix(advice)
        })
    }

    /// A number, or text that holds an expression.
    pub(crate) fn expr(&self, scope: &Scope) -> Result<Expr> {
        match &self.form {
            Form::Scalar(Value::Str(text)) => Expr::parse(text, scope, &self.place),
            Form::Scalar(value) => Ok(Expr::constant(value.clone(), &self.place)),
            _ => Err(self.mismatch("a number or an expression")),
        }
    }

    /// Also where one expression gives the list, as a flag's `[width, width]` does.
    pub(crate) fn listed_exprs(&self, scope: &Scope) -> Result<Vec<Expr>> {
        let exprs = self.items().iter().map(|item| item.expr(scope)).collect::<Result<Vec<_>>>()?;
        Ok(exprs.iter().flat_map(Expr::items).collect())
    }

    /// Whether any text in it has this word.
    pub(crate) fn mentions(&self, word: &str) -> bool {
        match &self.form {
            Form::Scalar(_) => self.as_text().is_some_and(|text| clpace_source::text::has_word(text, word)),
            Form::List(items) => items.iter().any(|it| it.mentions(word)),
            Form::Table(table) => table.values().any(|it| it.mentions(word)),
        }
    }

    pub(crate) fn mismatch(&self, expected: &str) -> InputError {
        let found = match &self.form {
            Form::Scalar(value) => format!("`{}`", excerpt(&value.to_string())),
            Form::List(_) => "a list".into(),
            Form::Table(_) => "a table".into(),
        };
        self.place.error(format!("expected {expected}, found {found}"))
    }
}

fn convert(value: &Spanned<DeValue>, place_of: &dyn Fn(usize) -> Place) -> Result<Setting> {
    let place = place_of(value.span().start);
    let unfit = |what| place.error(format!("{what} cannot be used here"));
    let form = match value.get_ref() {
        DeValue::String(text) => Form::Scalar(text.as_ref().into()),
        DeValue::Boolean(flag) => Form::Scalar(Value::Bool(*flag)),
        DeValue::Integer(int) => Form::Scalar(Value::Int(
            i128::from_str_radix(int.as_str(), int.radix()).map_err(|_| unfit("so large a number"))?,
        )),
        DeValue::Float(float) => {
            Form::Scalar(Value::Float(float.as_str().parse().map_err(|_| unfit("this number"))?))
        }
        DeValue::Datetime(_) => return Err(unfit("a date")),
        DeValue::Array(items) if items.len() > limits::LIST_ITEMS => {
            return Err(place.error(too_many_items()));
        }
        DeValue::Array(items) => {
            Form::List(items.iter().map(|item| convert(item, place_of)).collect::<Result<_>>()?)
        }
        DeValue::Table(table) => {
            let mut entries: Vec<_> = table.iter().collect();
            entries.sort_by_key(|(key, _)| key.span().start);
            let entries =
                entries.into_iter().map(|(key, item)| Ok((key.to_string(), convert(item, place_of)?)));
            Form::Table(entries.collect::<Result<_>>()?)
        }
    };
    Ok(Setting { place, form })
}

impl Serialize for Setting {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match &self.form {
            Form::Scalar(Value::Int(int)) => match i64::try_from(*int) {
                Ok(int) => serializer.serialize_i64(int),
                // TOML's integers have 64 bits, but an expression's have more.
                Err(_) => serializer.collect_str(int),
            },
            Form::Scalar(value) => value.serialize(serializer),
            Form::List(items) => items.serialize(serializer),
            Form::Table(table) => table.serialize(serializer),
        }
    }
}

/// The result has no place until [`Setting::move_to`] gives it one.
impl<'de> Deserialize<'de> for Setting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Ok(Self { place: Place::default(), form: deserializer.deserialize_any(FormVisitor)? })
    }
}

struct FormVisitor;

impl<'de> Visitor<'de> for FormVisitor {
    type Value = Form;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, a string, a list or a table")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> std::result::Result<Form, E> {
        Ok(Form::Scalar(Value::Bool(value)))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> std::result::Result<Form, E> {
        Ok(Form::Scalar(Value::Int(value.into())))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> std::result::Result<Form, E> {
        Ok(Form::Scalar(value.into()))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> std::result::Result<Form, E> {
        Ok(Form::Scalar(Value::Float(value)))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> std::result::Result<Form, E> {
        Ok(Form::Scalar(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> std::result::Result<Form, A::Error> {
        let items = Vec::deserialize(de::value::SeqAccessDeserializer::new(items))?;
        if items.len() > limits::LIST_ITEMS {
            return Err(de::Error::custom(too_many_items()));
        }
        Ok(Form::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> std::result::Result<Form, A::Error> {
        Table::deserialize(de::value::MapAccessDeserializer::new(entries)).map(Form::Table)
    }
}

impl JsonSchema for Setting {
    fn schema_name() -> Cow<'static, str> {
        "Setting".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean", "array", "object"] })
    }
}

fn too_many_items() -> String {
    format!("more list items than the limit of {}", limits::LIST_ITEMS)
}
