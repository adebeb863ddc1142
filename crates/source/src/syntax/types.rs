//! The types of OpenCL C.

use std::sync::Arc;

use super::Expr;

/// A type of single numbers, in the order of C's conversion ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is the OpenCL type of its name")]
pub enum Number {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

impl Number {
    const NAMES: [(Self, &str); 12] = [
        (Self::Bool, "bool"),
        (Self::Char, "char"),
        (Self::UChar, "uchar"),
        (Self::Short, "short"),
        (Self::UShort, "ushort"),
        (Self::Int, "int"),
        (Self::UInt, "uint"),
        (Self::Long, "long"),
        (Self::ULong, "ulong"),
        (Self::Half, "half"),
        (Self::Float, "float"),
        (Self::Double, "double"),
    ];

    /// As the source spells it.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// Whether it is `half`, `float` or `double`.
    pub fn is_float(self) -> bool {
        self >= Self::Half
    }

    /// Its size.
    pub fn bytes(self) -> u32 {
        match self {
            Self::Bool | Self::Char | Self::UChar => 1,
            Self::Short | Self::UShort | Self::Half => 2,
            Self::Int | Self::UInt | Self::Float => 4,
            Self::Long | Self::ULong | Self::Double => 8,
        }
    }

    /// The type in which C computes with it and `other`.
    pub fn common(self, other: Self) -> Self {
        self.max(other).max(Self::Int)
    }

    /// The signed or unsigned integer of its size.
    pub fn integer_of_its_size(self, is_signed: bool) -> Self {
        let pair = match self.bytes() {
            1 => [Self::UChar, Self::Char],
            2 => [Self::UShort, Self::Short],
            4 => [Self::UInt, Self::Int],
            _ => [Self::ULong, Self::Long],
        };
        pair[usize::from(is_signed)]
    }

    /// An integer's least and greatest value.
    pub fn limits(self) -> Option<(i128, i128)> {
        let span = 1i128 << (8 * self.bytes());
        match self {
            Self::Bool => Some((0, 1)),
            Self::Char | Self::Short | Self::Int | Self::Long => Some((-span / 2, span / 2 - 1)),
            Self::UChar | Self::UShort | Self::UInt | Self::ULong => Some((0, span - 1)),
            Self::Half | Self::Float | Self::Double => None,
        }
    }
}

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the qualifier of its name")]
pub enum Space {
    Private,
    Global,
    Local,
    Constant,
    Generic,
}

/// What a type is, apart from its qualifiers.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum TypeKind {
    /// Of a name or a call that neither the source nor OpenCL defines.
    #[default]
    Unknown,
    /// No value.
    Void,
    /// A single number.
    Number(Number),
    /// So many numbers.
    Vector(Number, u8),
    /// A pointer to this.
    Pointer(Arc<Type>),
    /// An array of this, with its length where that is written.
    Array(Arc<Type>, Option<Arc<Expr>>),
    /// The struct or union at this place in [`Unit::records`](super::Unit::records).
    Record(usize),
    /// An image, a sampler, an event or an atomic, by its name.
    Opaque(Arc<str>),
}

/// The words that qualify a type.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "each is the qualifier of its name")]
pub struct Qualifiers {
    pub space: Option<Space>,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// An image's or a pipe's words, such as `read_only`.
    pub access: Vec<Arc<str>>,
}

/// A type as the source wrote it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Type {
    /// With typedefs followed.
    pub kind: TypeKind,
    /// With those that a typedef brings.
    pub qualifiers: Qualifiers,
    /// The typedef or the enum that named it, and the qualifiers which that name already has.
    pub alias: Option<Arc<(Arc<str>, Qualifiers)>>,
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl From<Number> for Type {
    fn from(number: Number) -> Self {
        TypeKind::Number(number).into()
    }
}

impl Type {
    /// OpenCL's own type of this name. `size_t` and its like count as 64 bits wide.
    pub fn builtin(name: &str) -> Option<Self> {
        const OPAQUE: [&str; 12] = [
            "sampler_t",
            "event_t",
            "queue_t",
            "ndrange_t",
            "clk_event_t",
            "reserve_id_t",
            "memory_order",
            "memory_scope",
            "atomic_flag",
            "clk_profiling_info",
            "kernel_enqueue_flags_t",
            "atomic_size_t",
        ];
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        if let Some(&(number, _)) = Number::NAMES.iter().find(|(_, known)| *known == base) {
            return match &name[base.len()..] {
                "" => Some(number.into()),
                width @ ("2" | "3" | "4" | "8" | "16") if number != Number::Bool => {
                    Some(TypeKind::Vector(number, width.parse().ok()?).into())
                }
                _ => None,
            };
        }
        let is_image = ["image1d_", "image2d_", "image3d_"].iter().any(|it| name.starts_with(it))
            && name.ends_with("_t");
        let is_atomic = name
            .strip_prefix("atomic_")
            .is_some_and(|it| Self::builtin(it).is_some_and(|it| it.number().is_some()));
        match name {
            "void" => Some(TypeKind::Void.into()),
            "size_t" | "uintptr_t" => Some(Self::from(Number::ULong).named(name)),
            "ptrdiff_t" | "intptr_t" => Some(Self::from(Number::Long).named(name)),
            "cl_mem_fence_flags" => Some(Self::from(Number::UInt).named(name)),
            _ if is_image || is_atomic || OPAQUE.contains(&name) => {
                Some(TypeKind::Opaque(name.into()).into())
            }
            _ => None,
        }
    }

    /// `size_t`.
    pub fn size() -> Self {
        Self::from(Number::ULong).named("size_t")
    }

    /// The same type, printed as `name`.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { alias: Some(Arc::new((name.into(), self.qualifiers.clone()))), ..self }
    }

    /// The type of a value that is read from it, which may be assigned to.
    #[must_use]
    pub fn unqualified(&self) -> Self {
        let alias = self.alias.clone().filter(|alias| alias.1 == Qualifiers::default());
        Self { kind: self.kind.clone(), qualifiers: Qualifiers::default(), alias }
    }

    /// It with more qualifiers. An array's qualifiers are its elements'.
    pub(super) fn qualified(mut self, added: &Qualifiers) -> Self {
        if *added == Qualifiers::default() {
            return self;
        }
        if let TypeKind::Array(element, _) = &mut self.kind {
            *element = Self::clone(element).qualified(added).into();
        }
        let own = &mut self.qualifiers;
        own.space = added.space.or(own.space);
        own.is_const |= added.is_const;
        own.is_volatile |= added.is_volatile;
        own.is_restrict |= added.is_restrict;
        own.access.extend(added.access.iter().cloned());
        self
    }

    /// A pointer to it.
    #[must_use]
    pub fn pointer(self) -> Self {
        TypeKind::Pointer(self.into()).into()
    }

    /// An array of `len` of it.
    #[must_use]
    pub fn array(self, len: u64) -> Self {
        TypeKind::Array(self.into(), Some(Expr::int(len.into()).into())).into()
    }

    /// Its type, if it is a single number.
    pub fn number(&self) -> Option<Number> {
        if let TypeKind::Number(number) = self.kind { Some(number) } else { None }
    }

    /// The type of its numbers and how many it has, if it is a number or a vector.
    pub fn numbers(&self) -> Option<(Number, u8)> {
        match self.kind {
            TypeKind::Number(number) => Some((number, 1)),
            TypeKind::Vector(number, width) => Some((number, width)),
            _ => None,
        }
    }

    /// A number, or a vector of `width`.
    pub fn of_numbers(number: Number, width: u8) -> Self {
        if width == 1 { number.into() } else { TypeKind::Vector(number, width).into() }
    }

    /// Whether it is a single integer or a `bool`.
    pub fn is_integer(&self) -> bool {
        self.number().is_some_and(|number| !number.is_float())
    }

    /// Whether it is a float or a vector of them.
    pub fn has_floats(&self) -> bool {
        self.numbers().is_some_and(|(number, _)| number.is_float())
    }

    /// What a pointer points to, or an array holds.
    pub fn element(&self) -> Option<&Self> {
        match &self.kind {
            TypeKind::Pointer(element) | TypeKind::Array(element, _) => Some(element),
            _ => None,
        }
    }

    /// What an array of arrays finally holds. Any other type is its own.
    pub fn innermost(&self) -> &Self {
        if let TypeKind::Array(element, _) = &self.kind { element.innermost() } else { self }
    }
}
