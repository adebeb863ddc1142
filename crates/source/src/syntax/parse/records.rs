//! Structs, unions and enums.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Meaning, Parsed, Parser};
use crate::syntax::tokens::Token;
use crate::syntax::{Expr, Number, Record, Stmt, Type, TypeKind, condition};

/// How the tags start that we give to unnamed types.
const OUR_TAGS: &str = "unnamed_";

/// A source that was printed before has some of our tags already.
pub(super) fn taken_tags(tokens: &[Token]) -> HashSet<Arc<str>> {
    tokens.iter().filter(|it| it.text.starts_with(OUR_TAGS)).map(|it| it.text.clone()).collect()
}

impl Parser {
    fn new_tag(&mut self) -> Arc<str> {
        let mut number = self.taken_tags.len();
        loop {
            let tag: Arc<str> = format!("{OUR_TAGS}{number}").into();
            if self.taken_tags.insert(tag.clone()) {
                return tag;
            }
            number += 1;
        }
    }

    pub(super) fn record(&mut self, is_union: bool) -> Parsed<Type> {
        let mut attributes = Vec::new();
        self.attributes(&mut attributes)?;
        let tag = if self.peek().is("{") { None } else { Some(self.word()?) };
        let scopes = if self.peek().is("{") { &self.scopes[self.scopes.len() - 1..] } else { &self.scopes };
        let known = tag
            .as_ref()
            .and_then(|tag| scopes.iter().rev().find_map(|scope| scope.records.get(tag)))
            .copied();
        let index = known.unwrap_or(self.unit.records.len());
        if known.is_none() {
            if let Some(tag) = &tag {
                self.scope().records.insert(tag.clone(), index);
            }
            let tag = tag.clone().unwrap_or_else(|| self.new_tag());
            self.unit.records.push(Record { is_union, tag, ..Record::default() });
        }
        if !self.eat("{") {
            if known.is_none() && self.peek().is(";") {
                let keyword = if is_union { "union" } else { "struct" };
                self.definitions
                    .push(Stmt::Remark(format!("{keyword} {};", self.unit.records[index].tag).into()));
            }
            return Ok(TypeKind::Record(index).into());
        }
        let mut fields = Vec::new();
        while !self.eat("}") {
            if self.eat(";") {
                continue;
            }
            let base = self.specifiers()?.base;
            loop {
                fields.push(self.declarator(&base)?);
                if !self.eat(",") {
                    break;
                }
            }
            self.expect(";")?;
        }
        self.attributes(&mut attributes)?;
        self.grow()?;
        let record = &mut self.unit.records[index];
        (record.fields, record.attributes) = (fields, attributes);
        if tag.is_none() && self.tokens[self.next].is(";") {
            record.tag = "".into();
        } else {
            self.definitions.push(Stmt::Record(index));
        }
        Ok(TypeKind::Record(index).into())
    }

    pub(super) fn enumeration(&mut self) -> Parsed<Type> {
        let tag = if self.peek().is("{") { self.new_tag() } else { self.word()? };
        let type_name = format!("enum {tag}");
        if self.eat("{") {
            let (mut names, mut next) = (Vec::new(), Some(0));
            let (mut least, mut greatest) = (0, 0);
            while !self.eat("}") {
                let name = self.word()?;
                let value = if self.eat("=") { Some(self.assignment()?) } else { None };
                let number = value.as_ref().map_or(next, enumerator_value);
                (least, greatest) = (least.min(number.unwrap_or(0)), greatest.max(number.unwrap_or(0)));
                self.scope().names.insert(name.clone(), Meaning::Enumerator(number));
                next = number.and_then(|it| it.checked_add(1));
                names.push((name, value));
                if !self.peek().is("}") {
                    self.expect(",")?;
                }
            }
            self.definitions.push(Stmt::Enum(tag, names));
            // As in Clang, on which the drivers are built, an enum is unsigned unless it has a negative value.
            let ty = Type::from(first_to_hold([Number::UInt, Number::Int, Number::ULong], least, greatest));
            self.scope().names.insert(type_name.as_str().into(), Meaning::Type(ty.named(&type_name)));
        }
        match self.meaning(&type_name) {
            Some(Meaning::Type(ty)) => Ok(ty.clone()),
            _ => Ok(Type::from(Number::UInt).named(&type_name)),
        }
    }
}

/// Wrapped into its type, as `~0u` and `1 << 31` are.
fn enumerator_value(expr: &Expr) -> Option<i128> {
    let (least, greatest) = expr.ty.number()?.limits()?;
    Some(condition::value(expr)?.checked_sub(least)?.rem_euclid(greatest - least + 1) + least)
}

/// The first of these types that has both values, or else `long`.
pub(super) fn first_to_hold(types: [Number; 3], least: i128, greatest: i128) -> Number {
    let holds = |number: &Number| number.limits().is_some_and(|(low, high)| low <= least && greatest <= high);
    types.into_iter().find(holds).unwrap_or(Number::Long)
}
