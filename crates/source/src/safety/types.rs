//! As much of a declaration's type as decides what becomes of a value in it.

use std::collections::HashMap;

use lang_c::ast::*;
use lang_c::span::Node;

use super::doubt::{Doubt, Proof};
use crate::types::{Class, Layout, SCALARS};

const OTHERS: &str = "bool size_t ptrdiff_t intptr_t uintptr_t sampler_t image1d_t image1d_buffer_t image1d_array_t \
    image2d_t image2d_array_t image3d_t";

/// What a pointer to arrays points to. No type has this name, and offsets through it are not followed.
pub const ARRAY_VIEW: &str = "an array";

/// OpenCL C's types that C lacks.
pub fn builtin_names() -> Vec<String> {
    let in_c = ["char", "short", "int", "long", "float", "double"];
    let numbers = Layout::builtins().map(|it| it.name).filter(|name| !in_c.contains(&name.as_str()));
    let mut names: Vec<String> = numbers.chain(OTHERS.split_whitespace().map(Into::into)).collect();
    names.sort();
    names.dedup();
    names
}

pub fn is_builtin(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    SCALARS.iter().any(|it| it.0 == stem) && Layout::builtin(word).is_some()
        || OTHERS.split_whitespace().any(|it| it == word)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// Its least and greatest value, and its numbers.
    Integers(i128, i128, usize),
    /// The name of what it points to, and whether that is in global memory.
    Pointer(String, bool),
    Array,
    Other,
}

/// What a declaration's specifiers say.
#[derive(Clone)]
pub struct Base {
    name: String,
    own: Type,
    is_global: bool,
    /// Where the `typedef` that gave it stands.
    place: usize,
}

#[derive(Default)]
pub struct Typedefs(HashMap<String, Base>);

pub fn name_of(declarator: &Declarator) -> Option<&str> {
    match &declarator.kind.node {
        DeclaratorKind::Identifier(name) => Some(&name.node.name),
        DeclaratorKind::Declarator(inner) => name_of(&inner.node),
        DeclaratorKind::Abstract => None,
    }
}

pub fn parameters_of(function: &FunctionDefinition) -> impl Iterator<Item = &ParameterDeclaration> {
    let lists =
        function.declarator.node.derived.iter().filter_map(|it| {
            if let DerivedDeclarator::Function(list) = &it.node { Some(list) } else { None }
        });
    lists.flat_map(|list| &list.node.parameters).map(|it| &it.node)
}

impl Typedefs {
    pub fn define(&mut self, name: &str, base: &Base, declarator: &Declarator) -> Proof<()> {
        let own = base.with(Some(declarator))?;
        let is_alias = declarator.derived.is_empty();
        let alias = if is_alias { base.name.clone() } else { name.into() };
        // Scopes are not followed, so a name has to mean one type everywhere.
        let is_changed = match self.0.get(name) {
            Some(earlier) if !is_alias => earlier.place != declarator.kind.span.start,
            Some(earlier) => earlier.own != own || earlier.name != alias,
            None => is_builtin(name) && alias != name,
        };
        if is_changed {
            return Err(Doubt::TypeDefinedTwice(name.into()));
        }
        self.0.insert(
            name.into(),
            Base { name: alias, own, place: declarator.kind.span.start, ..base.clone() },
        );
        Ok(())
    }

    pub fn of_declaration(&self, specifiers: &[Node<DeclarationSpecifier>]) -> Proof<Base> {
        let is_global = specifiers.iter().any(|it| matches!(&it.node, DeclarationSpecifier::TypeQualifier(it) if it.node == TypeQualifier::Volatile));
        let types = specifiers.iter().filter_map(|it| {
            if let DeclarationSpecifier::TypeSpecifier(it) = &it.node { Some(it) } else { None }
        });
        self.base(types, is_global)
    }

    fn of_list(&self, specifiers: &[Node<SpecifierQualifier>]) -> Proof<Base> {
        let is_global = specifiers.iter().any(|it| matches!(&it.node, SpecifierQualifier::TypeQualifier(it) if it.node == TypeQualifier::Volatile));
        let types = specifiers.iter().filter_map(|it| {
            if let SpecifierQualifier::TypeSpecifier(it) = &it.node { Some(it) } else { None }
        });
        self.base(types, is_global)
    }

    pub fn of_cast(&self, name: &TypeName) -> Proof<Type> {
        self.of_list(&name.specifiers)?.with(name.declarator.as_ref().map(|it| &it.node))
    }

    fn base<'a>(
        &self,
        specifiers: impl Iterator<Item = &'a Node<TypeSpecifier>>,
        is_global: bool,
    ) -> Proof<Base> {
        let mut sign = "";
        let mut name = "int".to_owned();
        for specifier in specifiers {
            match &specifier.node {
                TypeSpecifier::Unsigned => sign = "u",
                TypeSpecifier::Signed | TypeSpecifier::Int => {}
                TypeSpecifier::TypedefName(own) => name.clone_from(&own.node.name),
                TypeSpecifier::Struct(record) => {
                    self.check_members(&record.node)?;
                    name =
                        record.node.identifier.as_ref().map_or(specifier.span.start.to_string(), |it| {
                            format!("struct {}", it.node.name)
                        });
                }
                TypeSpecifier::Enum(_) => name = "enum".into(),
                other => name = format!("{other:?}").to_lowercase(),
            }
        }
        let name = format!("{sign}{name}");
        if let Some(known) = self.0.get(&name) {
            return Ok(Base { is_global: is_global || known.is_global, ..known.clone() });
        }
        let layout = Layout::builtin(if name == "size_t" { "uint" } else { &name });
        let own = match layout.as_ref().and_then(|it| Some((it.uniform_scalar()?, it.fields.len()))) {
            _ if name.starts_with("image") => Type::Pointer(name.clone(), true),
            Some((scalar, count)) if scalar.class == Class::Signed => {
                Type::Integers(-1 << (8 * scalar.size - 1), (1 << (8 * scalar.size - 1)) - 1, count)
            }
            Some((scalar, count)) if scalar.class == Class::Unsigned => {
                Type::Integers(0, (1 << (8 * scalar.size)) - 1, count)
            }
            _ => Type::Other,
        };
        Ok(Base { name, own, is_global, place: 0 })
    }

    /// Pointers are followed only in variables of their own.
    fn check_members(&self, record: &StructType) -> Proof<()> {
        for member in record.declarations.iter().flatten() {
            let StructDeclaration::Field(field) = &member.node else { continue };
            let base = self.of_list(&field.node.specifiers)?;
            for declarator in &field.node.declarators {
                if let Type::Pointer(..) =
                    base.with(declarator.node.declarator.as_ref().map(|it| &it.node))?
                {
                    return Err(Doubt::PointerInStruct);
                }
            }
        }
        Ok(())
    }
}

impl Base {
    /// For a function, the type of its result.
    pub fn with(&self, declarator: Option<&Declarator>) -> Proof<Type> {
        let mut own = self.own.clone();
        if declarator.is_some_and(|it| matches!(it.kind.node, DeclaratorKind::Declarator(_))) {
            return Err(Doubt::UnknownDeclaration);
        }
        for derived in declarator.iter().flat_map(|it| &it.derived) {
            own = match (&derived.node, own) {
                (DerivedDeclarator::Function(_) | DerivedDeclarator::KRFunction(_), own) => own,
                (_, Type::Pointer(..)) => return Err(Doubt::NestedPointer),
                (DerivedDeclarator::Array(_), _) => Type::Array,
                _ => Type::Pointer(self.name.clone(), self.is_global),
            };
        }
        Ok(own)
    }

    /// An array is passed as a pointer.
    pub fn as_parameter(&self, declarator: Option<&Declarator>) -> Proof<Type> {
        let is_flat = declarator.is_some_and(|it| it.derived.len() == 1) && self.own != Type::Array;
        Ok(match self.with(declarator)? {
            Type::Array if is_flat => Type::Pointer(self.name.clone(), self.is_global),
            Type::Array => Type::Pointer(ARRAY_VIEW.into(), self.is_global),
            own => own,
        })
    }
}
