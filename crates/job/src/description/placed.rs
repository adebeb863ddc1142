//! The typed values of settings, each with the place that it came from.

use std::borrow::Cow;

use clpace_base::error::{InputError, Place, Result};
use clpace_source::text::has_word;
use clpace_space::expr::{Expr, Scope, Value};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use super::setting::Setting;

/// A value, and the line, flag or field that gave it.
#[derive(Clone, Debug)]
pub struct Placed<T> {
    /// The value.
    pub value: T,
    /// Where errors about it point.
    pub place: Place,
}

/// A name, a path or build options.
pub type Text = Placed<String>;

/// A number, or text that holds an expression.
pub type Term = Placed<Value>;

/// Several values. In a job file, a single one needs no brackets.
#[derive(Clone, Debug)]
pub struct List<T> {
    /// The values, in order.
    pub items: Vec<T>,
    /// Where errors about the whole list point.
    pub place: Place,
}

/// The values of a parameter.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged)]
pub enum Values {
    /// Numbers, or the texts of the macro.
    Listed(#[schemars(with = "Vec<Term>")] List<Term>),
    /// An expression that gives a list, or a single number.
    Computed(Term),
}

impl<T> Placed<T> {
    /// `value`, as given at `place`.
    pub fn new(value: impl Into<T>, place: &Place) -> Self {
        Self { value: value.into(), place: place.clone() }
    }
}

impl<T> List<Placed<T>> {
    /// Values that were all given at `place`.
    pub fn of(values: impl IntoIterator<Item = impl Into<T>>, place: &Place) -> Self {
        Self { items: values.into_iter().map(|it| Placed::new(it, place)).collect(), place: place.clone() }
    }
}

impl List<Text> {
    pub(crate) fn joined(&self) -> String {
        self.items.iter().map(|it| it.value.as_str()).collect::<Vec<_>>().join(" ")
    }
}

impl Term {
    pub(crate) fn expr(&self, scope: &Scope) -> Result<Expr> {
        self.to_setting().expr(scope)
    }

    pub(crate) fn mentions(&self, word: &str) -> bool {
        matches!(&self.value, Value::Str(text) if has_word(text, word))
    }

    pub(crate) fn mismatch(&self, expected: &str) -> InputError {
        self.to_setting().mismatch(expected)
    }

    pub(crate) fn to_setting(&self) -> Setting {
        Setting::scalar(self.value.clone(), &self.place)
    }
}

impl List<Term> {
    pub(crate) fn exprs(&self, scope: &Scope) -> Result<Vec<Expr>> {
        self.items.iter().map(|item| item.expr(scope)).collect()
    }

    pub(crate) fn mentions(&self, word: &str) -> bool {
        self.items.iter().any(|item| item.mentions(word))
    }
}

impl Values {
    pub(crate) fn place(&self) -> &Place {
        match self {
            Self::Listed(list) => &list.place,
            Self::Computed(term) => &term.place,
        }
    }

    pub(crate) fn terms(&self) -> &[Term] {
        match self {
            Self::Listed(list) => &list.items,
            Self::Computed(term) => std::slice::from_ref(term),
        }
    }

    pub(crate) fn mentions(&self, word: &str) -> bool {
        self.terms().iter().any(|term| term.mentions(word))
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl Serialize for Term {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.to_setting().serialize(serializer)
    }
}

impl<T: Serialize> Serialize for List<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match &self.items[..] {
            [only] => only.serialize(serializer),
            items => items.serialize(serializer),
        }
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self {
            // Without its brackets, a macro's text would be read as an expression.
            Self::Listed(list) => list.items.serialize(serializer),
            Self::Computed(term) => term.serialize(serializer),
        }
    }
}

impl JsonSchema for Text {
    fn schema_name() -> Cow<'static, str> {
        "Text".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string" })
    }
}

impl JsonSchema for Term {
    fn schema_name() -> Cow<'static, str> {
        "Term".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean"] })
    }
}

impl<T: JsonSchema> JsonSchema for List<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}List", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<T>>()] })
    }
}
