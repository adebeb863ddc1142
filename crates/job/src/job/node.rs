//! A job's settings as a tree that remembers where each one came from.

use indexmap::IndexMap;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use clpace_base::error::{InputError, Place, Result, excerpt, suggest};
use clpace_base::limits;
use clpace_space::expr::{Expr, Scope, Value};

pub type Table = IndexMap<String, Node>;

#[derive(Clone, Debug)]
pub struct Node {
    pub place: Place,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Scalar(Value),
    List(Vec<Node>),
    Table(Table),
}

impl Node {
    pub fn scalar(value: impl Into<Value>, place: &Place) -> Self {
        Self { place: place.clone(), kind: Kind::Scalar(value.into()) }
    }

    pub fn list_of(items: impl IntoIterator<Item = Node>, place: &Place) -> Self {
        Self { place: place.clone(), kind: Kind::List(items.into_iter().collect()) }
    }

    pub fn empty_table(place: &Place) -> Self {
        Self { place: place.clone(), kind: Kind::Table(Table::new()) }
    }

    pub fn from_toml(text: &str, file: &Place) -> Result<Self> {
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
    pub fn from_json(json: &serde_json::Value, place: &Place) -> Self {
        let kind = match (json, Value::from_json(json)) {
            (serde_json::Value::Object(entries), _) => Kind::Table(
                entries.iter().map(|(key, item)| (key.clone(), Self::from_json(item, place))).collect(),
            ),
            (serde_json::Value::Array(items), _) => {
                Kind::List(items.iter().map(|item| Self::from_json(item, place)).collect())
            }
            (_, value) => value.map_or(Kind::List(Vec::new()), Kind::Scalar),
        };
        Self { place: place.clone(), kind }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.kind {
            Kind::Scalar(value) => serde_json::to_value(value).unwrap_or_else(|_| value.to_string().into()),
            Kind::List(items) => items.iter().map(Self::to_json).collect(),
            Kind::Table(table) => table.iter().map(|(key, node)| (key.clone(), node.to_json())).collect(),
        }
    }

    /// A flag's value: TOML where it is that, else the text itself.
    pub fn from_flag(text: &str, place: &Place) -> Result<Self> {
        match DeValue::parse(text.trim()) {
            Ok(value) if !value.get_ref().is_datetime() => convert(&value, &|_| place.clone()),
            Err(error) if text.trim_start().starts_with('{') => Err(place
                .error(error.message().trim())
                .fix("write a TOML table, with text and expressions in quotes")),
            _ => Ok(Self::scalar(text.trim(), place)),
        }
    }

    /// Puts `node` at `path` below this table. Tables are merged, and anything else is replaced.
    pub fn put(&mut self, path: &[&str], node: Node) {
        match (path, &mut self.kind, node.kind) {
            ([], Kind::Table(_), Kind::Table(entries)) => {
                entries.into_iter().for_each(|(key, entry)| self.put(&[&key], entry));
            }
            ([], _, kind) => *self = Self { place: node.place, kind },
            ([key, rest @ ..], Kind::Table(table), kind) => {
                let child = table.entry((*key).into()).or_insert_with(|| Self::empty_table(&node.place));
                child.put(rest, Self { place: node.place, kind });
            }
            (_, _, kind) => {
                *self = Self::empty_table(&node.place);
                self.put(path, Self { place: node.place, kind });
            }
        }
    }

    pub fn remove(&mut self, path: &[&str]) {
        match (path, &mut self.kind) {
            ([key], Kind::Table(table)) => drop(table.shift_remove(*key)),
            ([key, rest @ ..], Kind::Table(table)) => {
                table.get_mut(*key).into_iter().for_each(|child| child.remove(rest))
            }
            _ => {}
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        if let Kind::Table(table) = &self.kind { table.get(key) } else { None }
    }

    pub fn table(&self) -> Result<&Table> {
        if let Kind::Table(table) = &self.kind { Ok(table) } else { Err(self.mismatch("a table")) }
    }

    /// The table at `key`, or an empty one.
    pub fn section(&self, key: &str) -> Result<Table> {
        self.get(key).map_or(Ok(Table::new()), |node| node.table().cloned())
    }

    /// Fails unless this is a table with no key outside `known`.
    pub fn allow_keys(&self, known: &[&str]) -> Result<()> {
        match self.table()?.iter().find(|(key, _)| !known.contains(&key.as_str())) {
            Some((key, node)) => {
                Err(node.place.error(format!("unknown key `{}`", excerpt(key))).fix(suggest(key, known)))
            }
            None => Ok(()),
        }
    }

    /// A list's items, or this node as the only one.
    pub fn items(&self) -> &[Node] {
        if let Kind::List(items) = &self.kind { items } else { std::slice::from_ref(self) }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Kind::Scalar(Value::Str(text)) = &self.kind { Some(text) } else { None }
    }

    pub fn text(&self) -> Result<&str> {
        self.as_text().ok_or_else(|| self.mismatch("text in quotes"))
    }

    pub fn flag(&self) -> Result<bool> {
        match self.kind {
            Kind::Scalar(Value::Bool(flag)) => Ok(flag),
            _ => Err(self.mismatch("`true` or `false`")),
        }
    }

    /// The meaning of the word that this node holds.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let word = self.text()?;
        choices.iter().find(|(name, _)| *name == word).map(|&(_, meaning)| meaning).ok_or_else(|| {
            let advice = suggest(word, choices.iter().map(|(name, _)| name));
            self.place.error(format!("unknown value `{}`", excerpt(word))).fix(advice)
        })
    }

    /// A number, or text that holds an expression.
    pub fn expr(&self, scope: &Scope) -> Result<Expr> {
        match &self.kind {
            Kind::Scalar(Value::Str(text)) => Expr::parse(text, scope, &self.place),
            Kind::Scalar(value) => Ok(Expr::constant(value.clone(), &self.place)),
            _ => Err(self.mismatch("a number or an expression")),
        }
    }

    pub fn exprs(&self, scope: &Scope) -> Result<Vec<Expr>> {
        self.items().iter().map(|item| item.expr(scope)).collect()
    }

    /// Also where one expression gives the list, as a flag's `[width, width]` does.
    pub fn listed_exprs(&self, scope: &Scope) -> Result<Vec<Expr>> {
        Ok(self.exprs(scope)?.iter().flat_map(Expr::items).collect())
    }

    /// Whether any text in it has this word.
    pub fn mentions(&self, word: &str) -> bool {
        match &self.kind {
            Kind::Scalar(_) => self.as_text().is_some_and(|text| clpace_source::text::has_word(text, word)),
            Kind::List(items) => items.iter().any(|it| it.mentions(word)),
            Kind::Table(table) => table.values().any(|it| it.mentions(word)),
        }
    }

    pub fn mismatch(&self, expected: &str) -> InputError {
        let found = match &self.kind {
            Kind::Scalar(value) => format!("`{}`", excerpt(&value.to_string())),
            Kind::List(_) => "a list".into(),
            Kind::Table(_) => "a table".into(),
        };
        self.place.error(format!("expected {expected}, found {found}"))
    }
}

fn convert(value: &Spanned<DeValue>, place_of: &dyn Fn(usize) -> Place) -> Result<Node> {
    let place = place_of(value.span().start);
    let unfit = |what| place.error(format!("{what} cannot be used here"));
    let kind = match value.get_ref() {
        DeValue::String(text) => Kind::Scalar(text.as_ref().into()),
        DeValue::Boolean(flag) => Kind::Scalar(Value::Bool(*flag)),
        DeValue::Integer(int) => Kind::Scalar(Value::Int(
            i128::from_str_radix(int.as_str(), int.radix()).map_err(|_| unfit("so large a number"))?,
        )),
        DeValue::Float(float) => {
            Kind::Scalar(Value::Float(float.as_str().parse().map_err(|_| unfit("this number"))?))
        }
        DeValue::Datetime(_) => return Err(unfit("a date")),
        DeValue::Array(items) if items.len() > limits::LIST_ITEMS => {
            return Err(place.error(format!("more list items than the limit of {}", limits::LIST_ITEMS)));
        }
        DeValue::Array(items) => {
            Kind::List(items.iter().map(|item| convert(item, place_of)).collect::<Result<_>>()?)
        }
        DeValue::Table(table) => {
            let mut entries: Vec<_> = table.iter().collect();
            entries.sort_by_key(|(key, _)| key.span().start);
            let entries =
                entries.into_iter().map(|(key, item)| Ok((key.to_string(), convert(item, place_of)?)));
            Kind::Table(entries.collect::<Result<_>>()?)
        }
    };
    Ok(Node { place, kind })
}
