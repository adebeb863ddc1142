//! As much of a type as decides what becomes of a value in it, and the types that rule out a proof.

use std::collections::{HashMap, HashSet};

use super::doubt::{Doubt, Proof};
use crate::syntax::{Number, Space, Type, TypeKind, Unit, Variable};

/// What a pointer to unnamed arrays points to. No type has this name, and offsets through it are not followed.
const ARRAY_VIEW: &str = "an array";
/// The opaque types that every version of OpenCL C has, and that say nothing of a work-group.
const OPAQUE: &str =
    "sampler_t image1d_t image1d_buffer_t image1d_array_t image2d_t image2d_array_t image3d_t";
const ENUM: &str = "enum ";

/// Whether it names a type that no source can define as another outside a function.
pub fn is_builtin(word: &str) -> bool {
    Type::builtin(word).is_some_and(|it| it.numbers().is_some()) || is_known_opaque(word)
}

fn is_known_opaque(name: &str) -> bool {
    OPAQUE.split(' ').any(|it| it == name)
}

pub fn has_storage(variable: &Variable, word: &str) -> bool {
    variable.storage.iter().any(|it| &**it == word)
}

pub fn is_vector(ty: &Type) -> bool {
    matches!(ty.kind, TypeKind::Vector(..))
}

fn is_pointer_or_image(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Pointer(_) => true,
        TypeKind::Opaque(name) => name.starts_with("image"),
        _ => false,
    }
}

/// What a pointer points to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum View {
    /// Numbers or vectors of this size. An offset counts bytes, so it outlasts a cast to other such numbers.
    Bytes(i128),
    /// A type whose size the device chooses. An offset counts its elements.
    Named(String),
}

impl View {
    /// What one element adds to an offset.
    pub fn step(&self) -> i128 {
        if let Self::Bytes(size) = self { *size } else { 1 }
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Named(name) if name == ARRAY_VIEW)
    }

    pub fn counts_like(&self, other: &Self) -> bool {
        self == other || matches!((self, other), (Self::Bytes(_), Self::Bytes(_)))
    }
}

/// What the walk can know of a value of some type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holds {
    /// Its least and greatest value, and its numbers.
    Integers(i128, i128, usize),
    /// What it points to, and whether that is in global memory.
    Pointer(View, bool),
    Array,
    Other,
}

/// A program's typedefs. The tree gives an enum or a `size_t` one width and sign, where a compiler may
/// choose another, so a name for one of those has to be told from a name for an `int` or a `ulong`.
pub struct Typedefs<'a>(HashMap<&'a str, String>);

impl<'a> Typedefs<'a> {
    /// Also checks each type that the program declares.
    pub fn of(unit: &'a Unit) -> Proof<Self> {
        let mut tags = HashSet::new();
        for record in &unit.records {
            if !record.tag.is_empty() && !tags.insert(&record.tag) {
                return Err(Doubt::StructDefinedTwice);
            }
            for field in &record.fields {
                check(&field.ty)?;
                // Pointers are followed only in variables of their own.
                if is_pointer_or_image(field.ty.innermost()) {
                    return Err(Doubt::PointerInStruct);
                }
            }
        }
        let mut typedefs = Self(HashMap::new());
        for variable in &unit.variables {
            check(&variable.ty)?;
            if has_storage(variable, "typedef") {
                typedefs.define(variable)?;
            }
        }
        Ok(typedefs)
    }

    fn define(&mut self, Variable { name, ty, .. }: &'a Variable) -> Proof<()> {
        let meaning = match self.view(ty) {
            view if view == ARRAY_VIEW => format!("{:?}", ty.kind),
            view => view,
        };
        // An alias in the tree has no scope, so a name has to mean one type everywhere.
        let builtin = if is_builtin(name) { Type::builtin(name).map(|it| self.view(&it)) } else { None };
        if self.0.insert(name, meaning.clone()).or(builtin).is_some_and(|earlier| earlier != meaning) {
            return Err(Doubt::TypeDefinedTwice(name.to_string()));
        }
        Ok(())
    }

    /// A name that two types share only if they have one size on every device.
    fn view(&self, ty: &Type) -> String {
        match (&ty.alias, &ty.kind) {
            (Some(alias), _) => self.0.get(&*alias.0).cloned().unwrap_or_else(|| alias.0.to_string()),
            (None, TypeKind::Array(..)) => ARRAY_VIEW.into(),
            (None, kind) => format!("{kind:?}"),
        }
    }

    /// In bytes, if it is the same on every device. A vector of three takes the room of four.
    pub fn size(&self, ty: &Type) -> Option<i128> {
        let (number, count) = ty.numbers()?;
        let is_plain = number != Number::Bool && self.view(ty) == self.view(&ty.kind.clone().into());
        is_plain.then(|| i128::from(number.bytes()) * i128::from(count.next_power_of_two()))
    }

    pub fn is_enum(&self, ty: &Type) -> bool {
        ty.alias.is_some() && self.view(ty).starts_with(ENUM)
    }

    pub fn holds(&self, ty: &Type) -> Holds {
        match &ty.kind {
            TypeKind::Array(..) => Holds::Array,
            TypeKind::Pointer(target) => Holds::Pointer(
                self.size(target).map_or_else(|| View::Named(self.view(target)), View::Bytes),
                target.innermost().qualifiers.space == Some(Space::Global),
            ),
            TypeKind::Opaque(name) if is_pointer_or_image(ty) => {
                Holds::Pointer(View::Named(name.to_string()), true)
            }
            _ if self.is_enum(ty) => Holds::Other,
            _ => match (integer_limits(ty), ty.numbers()) {
                (Some((least, most)), Some((_, count))) => Holds::Integers(least, most, count.into()),
                _ => Holds::Other,
            },
        }
    }
}

/// Of an integer or a vector of them. A `bool` has none, since it takes any value.
pub fn integer_limits(ty: &Type) -> Option<(i128, i128)> {
    match ty.numbers()?.0 {
        Number::Bool => None,
        number => number.limits(),
    }
}

/// Whether the proof models values of this type.
pub fn check(ty: &Type) -> Proof<()> {
    match &ty.kind {
        TypeKind::Unknown => Err(Doubt::UnknownType),
        TypeKind::Opaque(name) if !is_known_opaque(name) => Err(Doubt::UnknownType),
        TypeKind::Pointer(inner) | TypeKind::Array(inner, _) if is_pointer_or_image(inner) => {
            Err(Doubt::NestedPointer)
        }
        TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => check(inner),
        _ => Ok(()),
    }
}
