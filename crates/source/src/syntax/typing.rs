//! Making expressions, each with the type that C gives it.

use super::{Binary, Expr, ExprKind, Number, Record, Type, TypeKind, Unary, builtins};

impl Expr {
    fn around(kind: impl FnOnce(Box<Self>) -> ExprKind, first: Self, ty: Type) -> Self {
        Self { at: first.at, kind: kind(first.into()), ty }
    }

    /// `OPERATOR operand`.
    pub fn unary(operator: Unary, operand: Self) -> Self {
        let ty = match operator {
            Unary::Dereference => operand.ty.element().cloned().unwrap_or_default(),
            Unary::Address => operand.ty.clone().pointer(),
            Unary::Not => truth_of(&operand.ty),
            Unary::Plus | Unary::Negate | Unary::Invert => arithmetic(&operand.ty, &operand.ty),
            _ => operand.ty.unqualified(),
        };
        Self::around(|operand| ExprKind::Unary(operator, operand), operand, ty)
    }

    /// `self OPERATOR right`.
    #[must_use]
    pub fn binary(self, operator: Binary, right: Self) -> Self {
        let ty = match (operator, self.ty.element(), right.ty.element()) {
            (Binary::Comma, ..) => right.ty.clone(),
            _ if operator.compares() || operator.short_circuits() => {
                truth_of(&arithmetic(&self.ty, &right.ty))
            }
            (_, Some(_), Some(_)) => Number::Long.into(),
            (_, Some(element), None) | (_, None, Some(element)) => element.clone().pointer(),
            (Binary::ShiftLeft | Binary::ShiftRight, ..) => arithmetic(&self.ty, &self.ty),
            _ => arithmetic(&self.ty, &right.ty),
        };
        Self::around(|left| ExprKind::Binary(operator, left, right.into()), self, ty)
    }

    /// `self = value`, or `self OPERATOR= value`.
    #[must_use]
    pub fn assign(self, operator: Option<Binary>, value: Self) -> Self {
        let ty = self.ty.unqualified();
        Self::around(|place| ExprKind::Assign(operator, place, value.into()), self, ty)
    }

    /// `self ? then : otherwise`.
    #[must_use]
    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        // `NULL` takes the type of the other pointer.
        let element = match (then.ty.element(), otherwise.ty.element()) {
            (Some(_), Some(other)) if then.kind == ExprKind::Constant("NULL".into()) => Some(other),
            (first, second) => first.or(second),
        };
        let ty = match (element, then.ty.numbers(), self.ty.numbers()) {
            (Some(element), ..) => element.clone().pointer(),
            (None, None, _) => then.ty.unqualified(),
            (None, Some(_), test) => match (arithmetic(&then.ty, &otherwise.ty), test) {
                (Type { kind: TypeKind::Number(number), .. }, Some((_, width))) => {
                    Type::of_numbers(number, width)
                }
                (common, _) => common,
            },
        };
        Self::around(|test| ExprKind::Conditional(test, then.into(), otherwise.into()), self, ty)
    }

    /// `(ty)self`.
    #[must_use]
    pub fn cast(self, ty: impl Into<Type>) -> Self {
        Self::around(ExprKind::Cast, self, ty.into())
    }

    /// It as a value of `ty`, with a cast only if it has another type.
    #[must_use]
    pub fn converted(self, ty: &Type) -> Self {
        if self.ty.kind == ty.kind { self } else { self.cast(ty.unqualified()) }
    }

    /// `self[index]`.
    #[must_use]
    pub fn index(self, index: Self) -> Self {
        let ty = match (&self.ty.kind, self.ty.element().or(index.ty.element())) {
            (TypeKind::Vector(number, _), _) => Type::from(*number).qualified(&self.ty.qualifiers),
            (_, element) => element.cloned().unwrap_or_default(),
        };
        Self::around(|array| ExprKind::Index(array, index.into()), self, ty)
    }

    /// `self.name`.
    pub(crate) fn member(self, name: &str, records: &[Record]) -> Self {
        let ty = match self.ty.kind {
            TypeKind::Vector(number, width) => Type::of_numbers(number, swizzle_width(name, width)),
            TypeKind::Record(record) => field_type(records, record, name).unwrap_or_default(),
            _ => Type::default(),
        };
        // A part lies where the whole does, and is as constant or volatile.
        let ty = ty.qualified(&self.ty.qualifiers);
        Self::around(|whole| ExprKind::Member(whole, name.into()), self, ty)
    }

    /// A call of one of OpenCL's own functions.
    pub fn builtin(name: &str, arguments: Vec<Self>) -> Self {
        let ty = builtins::result_of(name, &arguments).unwrap_or_default();
        Self::new(ExprKind::Call(name.into(), arguments), ty)
    }
}

fn arithmetic(left: &Type, right: &Type) -> Type {
    match (&left.kind, &right.kind) {
        (TypeKind::Vector(..), _) => left.kind.clone().into(),
        (_, TypeKind::Vector(..)) => right.kind.clone().into(),
        (TypeKind::Number(left), TypeKind::Number(right)) => left.common(*right).into(),
        _ => Type::default(),
    }
}

/// What a comparison of this type gives.
pub(super) fn truth_of(operand: &Type) -> Type {
    match operand.kind {
        TypeKind::Vector(number, width) => TypeKind::Vector(number.integer_of_its_size(true), width).into(),
        _ => Number::Int.into(),
    }
}

fn swizzle_width(name: &str, width: u8) -> u8 {
    match name {
        "lo" | "hi" | "even" | "odd" => width.div_ceil(2),
        _ => name.strip_prefix(['s', 'S']).unwrap_or(name).len().min(16) as u8,
    }
}

fn field_type(records: &[Record], record: usize, name: &str) -> Option<Type> {
    records[record].fields.iter().find_map(|field| match field.ty.kind {
        _ if &*field.name == name => Some(field.ty.clone()),
        TypeKind::Record(inner) if field.name.is_empty() && records[inner].tag.is_empty() => {
            field_type(records, inner, name)
        }
        _ => None,
    })
}
