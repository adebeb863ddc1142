//! Types, variables and functions.

use std::sync::Arc;

use super::{Meaning, Parsed, Parser};
use crate::syntax::tokens::Kind;
use crate::syntax::{
    Expr, ExprKind, Function, Item, Number, Qualifiers, Record, Space, Stmt, Type, TypeKind, Variable,
    VariableId, condition,
};

const STORAGE: [&str; 8] =
    ["typedef", "static", "extern", "inline", "__inline", "__inline__", "register", "auto"];
const INTEGER_WORDS: [&str; 6] = ["signed", "unsigned", "char", "short", "int", "long"];

/// What stands before a declaration's names.
#[derive(Default)]
struct Specifiers {
    base: Variable,
    is_kernel: bool,
}

/// Adds the qualifier that `word` is, and says whether it is one.
fn qualify(qualifiers: &mut Qualifiers, word: &Arc<str>) -> bool {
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

/// An array's qualifiers are its elements'.
fn qualified(mut ty: Type, added: Qualifiers) -> Type {
    if let (TypeKind::Array(element, _), true) = (&mut ty.kind, added != Qualifiers::default()) {
        *element = qualified(Type::clone(element), added.clone()).into();
    }
    let own = &mut ty.qualifiers;
    own.space = added.space.or(own.space);
    own.is_const |= added.is_const;
    own.is_volatile |= added.is_volatile;
    own.is_restrict |= added.is_restrict;
    own.access.extend(added.access);
    ty
}

fn integer_type(words: &[Arc<str>]) -> Number {
    let has = |word| words.iter().any(|it| &**it == word);
    let sizes = [("char", Number::Char), ("short", Number::Short), ("long", Number::Long)];
    sizes
        .iter()
        .find(|(word, _)| has(*word))
        .map_or(Number::Int, |it| it.1)
        .integer_of_its_size(!has("unsigned"))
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
                || ["struct", "union", "enum", "__attribute__"].contains(&word)
                || qualify(&mut Qualifiers::default(), &token.text)
                || self.named_type(word).is_some())
    }

    pub(super) fn attributes(&mut self, into: &mut Vec<Arc<str>>) -> Parsed<()> {
        while self.eat("__attribute__") || self.eat("__attribute") {
            into.push(self.bracketed_text(self.next - 1)?);
        }
        Ok(())
    }

    fn specifiers(&mut self) -> Parsed<Specifiers> {
        let (mut found, mut qualifiers) = (Specifiers::default(), Qualifiers::default());
        let (mut ty, mut integer_words) = (None, Vec::new());
        loop {
            self.attributes(&mut found.base.attributes)?;
            let word = self.peek().text.clone();
            match &*word {
                "kernel" | "__kernel" => found.is_kernel = true,
                "struct" | "union" | "enum" => {
                    self.take();
                    ty = Some(if &*word == "enum" {
                        self.enumeration()?
                    } else {
                        self.nested(|it| it.record(&*word == "union"))?
                    });
                    continue;
                }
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
            None if !integer_words.is_empty() => integer_type(&integer_words).into(),
            None => return Err(self.unexpected("a type")),
        };
        found.base.ty = qualified(ty, qualifiers);
        Ok(found)
    }

    fn record(&mut self, is_union: bool) -> Parsed<Type> {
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
            let tag = tag.clone().unwrap_or_else(|| format!("unnamed_{index}").into());
            self.scope().records.insert(tag.clone(), index);
            self.unit.records.push(Record { is_union, tag, ..Record::default() });
        }
        if !self.eat("{") {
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
        let record = &mut self.unit.records[index];
        (record.fields, record.attributes) = (fields, attributes);
        if tag.is_none() && self.tokens[self.next].is(";") {
            record.tag = "".into();
        } else {
            self.definitions.push(Stmt::Record(index));
        }
        Ok(TypeKind::Record(index).into())
    }

    fn enumeration(&mut self) -> Parsed<Type> {
        let tag: Arc<str> =
            if self.peek().is("{") { format!("unnamed_enum_{}", self.next).into() } else { self.word()? };
        if self.eat("{") {
            let (mut names, mut next) = (Vec::new(), Some(0));
            while !self.eat("}") {
                let name = self.word()?;
                let value = if self.eat("=") { Some(self.assignment()?) } else { None };
                let number = value.as_ref().map_or(next, condition::value);
                self.scope().names.insert(name.clone(), Meaning::Enumerator(number));
                next = number.and_then(|it| it.checked_add(1));
                names.push((name, value));
                if !self.peek().is("}") {
                    self.expect(",")?;
                }
            }
            self.definitions.push(Stmt::Enum(tag.clone(), names));
        }
        Ok(Type::from(Number::Int).named(&format!("enum {tag}")))
    }

    /// The name may be missing.
    fn declarator(&mut self, base: &Variable) -> Parsed<Variable> {
        self.nested(|it| it.declarator_within_limit(base.clone()))
    }

    fn declarator_within_limit(&mut self, mut variable: Variable) -> Parsed<Variable> {
        while self.eat("*") {
            self.descend()?;
            variable.ty = variable.ty.pointer();
            while qualify(&mut variable.ty.qualifiers, &self.tokens[self.next].text) {
                self.take();
            }
        }
        self.attributes(&mut variable.attributes)?;
        // In `(*name)[4]`, what follows the brackets applies first.
        let inner = if self.peek().is("(") && self.ahead(1).is("*") { Some(self.next + 1) } else { None };
        if inner.is_some() {
            self.bracketed_text(self.next)?;
        } else if self.peek().kind == Kind::Word {
            variable.name = self.take().text;
        }
        let mut lengths = Vec::new();
        while self.eat("[") {
            self.descend()?;
            lengths.push(if self.peek().is("]") { None } else { Some(Arc::new(self.assignment()?)) });
            self.expect("]")?;
        }
        for length in lengths.into_iter().rev() {
            variable.ty = TypeKind::Array(variable.ty.into(), length).into();
        }
        if let Some(inner) = inner {
            let after = std::mem::replace(&mut self.next, inner);
            variable = self.declarator(&variable)?;
            self.expect(")")?;
            self.next = after;
        }
        self.attributes(&mut variable.attributes)?;
        Ok(variable)
    }

    pub(super) fn type_name(&mut self) -> Parsed<Type> {
        let base = self.specifiers()?.base;
        Ok(self.declarator(&base)?.ty)
    }

    fn declare(&mut self, mut variable: Variable) -> VariableId {
        let id = VariableId(self.unit.variables.len());
        variable.shadows = self.meaning(&variable.name).is_some();
        let meaning = if variable.storage.iter().any(|it| &**it == "typedef") {
            Meaning::Type(typedef_meaning(&variable).named(&variable.name))
        } else {
            Meaning::Variable(id)
        };
        self.scope().names.insert(variable.name.clone(), meaning);
        self.unit.variables.push(variable);
        id
    }

    /// Reads up to and with the `;`, or a function's body. A function goes to the unit's items.
    pub(super) fn declaration(&mut self, into: &mut Vec<Stmt>) -> Parsed<()> {
        let Specifiers { base, is_kernel } = self.specifiers()?;
        into.append(&mut self.definitions);
        while !self.peek().is(";") {
            let at = self.peek().at;
            let variable = self.declarator(&base)?;
            if variable.name.is_empty() {
                return Err(self.unexpected("a name"));
            }
            if self.eat("(") {
                let Variable { name, ty: result, storage, attributes, .. } = variable;
                let head = Function {
                    name,
                    is_kernel,
                    storage,
                    attributes,
                    result,
                    parameters: Vec::new(),
                    body: None,
                    at,
                };
                let function = self.scoped(|it| it.function(head))?;
                let has_body = function.body.is_some();
                if self.scopes.len() == 1 {
                    self.unit.items.extend(into.drain(..).map(Item::Declaration));
                }
                self.unit.items.push(Item::Function(function));
                if has_body {
                    return Ok(());
                }
            } else {
                let id = self.declare(variable);
                let ty = self.unit.variables[id.0].ty.clone();
                into.push(Stmt::Declare(id, if self.eat("=") { Some(self.initializer(ty)?) } else { None }));
            }
            if !self.eat(",") {
                break;
            }
        }
        self.expect(";")
    }

    fn function(&mut self, mut function: Function) -> Parsed<Function> {
        if self.peek().is("void") && self.ahead(1).is(")") {
            self.take();
        }
        let mut types = Vec::new();
        while !self.eat(")") {
            let base = self.specifiers()?.base;
            let mut parameter = self.declarator(&base)?;
            if let TypeKind::Array(element, _) = &parameter.ty.kind {
                parameter.ty = Type::clone(element).pointer();
            }
            types.push(parameter.ty.clone());
            function.parameters.push(self.declare(parameter));
            if !self.peek().is(")") {
                self.expect(",")?;
            }
        }
        self.attributes(&mut function.attributes)?;
        self.functions.entry(function.name.clone()).or_default().push((types, function.result.clone()));
        if self.scopes.len() == 2 && self.eat("{") {
            function.body = Some(self.rest_of_block()?);
        }
        Ok(function)
    }

    pub(super) fn initializer(&mut self, ty: Type) -> Parsed<Expr> {
        let at = self.peek().at;
        if !self.eat("{") {
            return self.assignment();
        }
        let mut items = Vec::new();
        while !self.eat("}") {
            let start = self.next;
            if self.peek().is(".") || self.peek().is("[") {
                while !self.eat("=") {
                    if self.take().kind == Kind::End {
                        return Err(self.unexpected("`=`"));
                    }
                }
            }
            let designator = crate::syntax::tokens::spell(&self.tokens[start..self.next]);
            let inner = ty.element().unwrap_or(&ty).clone();
            items.push((designator.into(), self.nested(|it| it.initializer(inner))?));
            if !self.peek().is("}") {
                self.expect(",")?;
            }
        }
        Ok(Expr { kind: ExprKind::List(items), ty, at })
    }
}

/// An attribute can make a typedef a vector, or a type that clpace does not know.
fn typedef_meaning(typedef: &Variable) -> Type {
    let Some(attribute) = typedef.attributes.iter().find(|it| it.contains("vector") || it.contains("mode"))
    else {
        return typedef.ty.clone();
    };
    let width = crate::text::captures(r"ext_vector_type\s*\(\s*(\d+)\s*\)", attribute).pop();
    match (typedef.ty.number(), width.and_then(|it| it.parse().ok())) {
        (Some(number), Some(width)) => TypeKind::Vector(number, width).into(),
        _ => Type::default(),
    }
}
