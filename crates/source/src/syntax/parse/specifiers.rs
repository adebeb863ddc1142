//! What stands before a declaration's names: its base type, qualifiers and attributes.

use std::sync::Arc;

use super::{Meaning, Parsed, Parser};
use crate::syntax::tokens::Kind;
use crate::syntax::{Number, Qualifiers, Space, Type, Variable};

const STORAGE: [&str; 8] =
    ["typedef", "static", "extern", "inline", "__inline", "__inline__", "register", "auto"];
const TYPE_OF: [&str; 3] = ["typeof", "__typeof", "__typeof__"];
const INTEGER_WORDS: [&str; 6] = ["signed", "unsigned", "char", "short", "int", "long"];

/// What stands before a declaration's names.
#[derive(Default)]
pub(super) struct Specifiers {
    pub base: Variable,
    pub is_kernel: bool,
}

/// Adds the qualifier that `word` is, and says whether it is one.
pub(super) fn qualify(qualifiers: &mut Qualifiers, word: &Arc<str>) -> bool {
    match word.strip_prefix("__").map_or(&**word, |it| it.trim_end_matches("__")) {
        "const" => qualifiers.is_const = true,
        "volatile" => qualifiers.is_volatile = true,
        "restrict" => qualifiers.is_restrict = true,
        "global" => qualifiers.space = Some(Space::Global),
        "local" => qualifiers.space = Some(Space::Local),
        "constant" => qualifiers.space = Some(Space::Constant),
        "private" => qualifiers.space = Some(Space::Private),
        "generic" if word.starts_with("__") => qualifiers.space = Some(Space::Generic),
        "read_only" | "write_only" | "read_write" => qualifiers.access.push(word.clone()),
        _ => return false,
    }
    true
}

fn integer_type(words: &[Arc<str>]) -> Type {
    let has = |word| words.iter().any(|it| &**it == word);
    let sizes = [("char", Number::Char), ("short", Number::Short), ("long", Number::Long)];
    let number = sizes
        .iter()
        .find(|(word, _)| has(*word))
        .map_or(Number::Int, |it| it.1)
        .integer_of_its_size(!has("unsigned"));
    if words.iter().filter(|it| &***it == "long").count() < 2 {
        return number.into();
    }
    // OpenCL only reserves this type, and compilers differ on its width, so it keeps its name.
    Type::from(number).named(if has("unsigned") { "unsigned long long" } else { "long long" })
}

impl Parser {
    fn named_type(&self, name: &str) -> Option<Type> {
        match self.meaning(name) {
            Some(Meaning::Type(ty)) => Some(ty.clone()),
            Some(_) => None,
            None => Type::builtin(name),
        }
    }

    pub(super) fn starts_type(&self, ahead: usize) -> bool {
        let token = self.ahead(ahead);
        let word = &*token.text;
        token.kind == Kind::Word
            && (STORAGE.contains(&word)
                || INTEGER_WORDS.contains(&word)
                || self.starts_type_of(ahead)
                || ["struct", "union", "enum", "__attribute__"].contains(&word)
                || qualify(&mut Qualifiers::default(), &token.text)
                || word == "generic" && self.ahead(ahead + 1).kind == Kind::Word
                || self.named_type(word).is_some())
    }

    /// `typeof` is no keyword of OpenCL's, so it may be a name.
    fn starts_type_of(&self, ahead: usize) -> bool {
        let word = &*self.ahead(ahead).text;
        TYPE_OF.contains(&word) && self.ahead(ahead + 1).is("(") && !self.functions.contains_key(word)
    }

    pub(super) fn attributes(&mut self, into: &mut Vec<Arc<str>>) -> Parsed<()> {
        while self.eat("__attribute__") || self.eat("__attribute") {
            into.push(self.bracketed_text(self.next - 1)?);
            self.check_count(into.len())?;
        }
        Ok(())
    }

    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers> {
        let start = self.next;
        let (mut found, mut qualifiers) = (Specifiers::default(), Qualifiers::default());
        let (mut ty, mut integer_words) = (None, Vec::new());
        loop {
            self.attributes(&mut found.base.attributes)?;
            self.check_count(found.base.storage.len() + qualifiers.access.len())?;
            let word = self.peek().text.clone();
            match &*word {
                "kernel" | "__kernel" => found.is_kernel = true,
                "struct" | "union" | "enum" => {
                    self.take();
                    ty = Some(if &*word == "enum" {
                        self.nested(Self::enumeration)?
                    } else {
                        self.nested(|it| it.record(&*word == "union"))?
                    });
                    continue;
                }
                _ if self.starts_type_of(0) => {
                    self.take();
                    ty = Some(self.nested(|it| it.queried_type(Self::primary))?);
                    continue;
                }
                // These two are keywords only from OpenCL C 2.0 on.
                "generic" if ty.is_none() && self.starts_type(1) => qualifiers.space = Some(Space::Generic),
                "pipe" if ty.is_none() && self.starts_type(1) => qualifiers.access.push(word),
                text if STORAGE.contains(&text) => found.base.storage.push(word),
                text if INTEGER_WORDS.contains(&text) => integer_words.push(word),
                _ if qualify(&mut qualifiers, &word) => {}
                text => match self.named_type(text) {
                    Some(named) if ty.is_none() && integer_words.is_empty() => ty = Some(named),
                    _ => break,
                },
            }
            self.take();
        }
        let ty = match ty {
            Some(ty) => ty,
            None if !integer_words.is_empty() => integer_type(&integer_words),
            // Old C's `const x = 1`. Before another name or a star, an unknown word is a misspelt type.
            None if self.next > start
                && self.peek().kind == Kind::Word
                && ["=", ";", ",", "(", ")"].iter().any(|it| self.ahead(1).is(it)) =>
            {
                Number::Int.into()
            }
            None => return Err(self.unexpected("a type")),
        };
        found.base.ty = ty.qualified(&qualifiers);
        Ok(found)
    }
}
