//! The type of each expression, as far as conversions and the order of evaluation depend on it.

use std::collections::HashMap;

use lang_c::ast::BinaryOperator::*;
use lang_c::ast::*;

use super::bounds::Bounds;
use super::changes::compound;
use super::doubt::{Doubt, Proof};
use super::types::name_of;
use crate::types::{Class, Layout};

const GIVE_INT: [&str; 7] = ["is", "signbit", "ilogb", "any", "all", "get_image_", "read_imagei"];
const GIVE_FLOAT: [&str; 6] = ["read_image", "vload_half", "vloada_half", "nan", "__builtin_", "ldexp"];
const GIVE_SCALAR: [&str; 8] =
    ["any", "all", "dot", "length", "distance", "fast_length", "fast_distance", "get_global_id"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    Float,
    /// Its least and greatest value.
    Integer(i128, i128),
    /// A struct or a union, by its place among `Kinds::records`.
    Record(usize),
    /// It takes any value, as `bool` and `void` do.
    Other,
}

pub const INT: Element = Element::Integer(i32::MIN as i128, i32::MAX as i128);
pub const UINT: Element = Element::Integer(0, u32::MAX as i128);
const LONG: Element = Element::Integer(i64::MIN as i128, i64::MAX as i128);
const ULONG: Element = Element::Integer(0, u64::MAX as i128);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind {
    pub element: Element,
    pub is_vector: bool,
    /// How many pointers and arrays lead to the element.
    pub depth: usize,
}

impl Kind {
    fn scalar(element: Element) -> Self {
        Self { element, is_vector: false, depth: 0 }
    }

    fn builtin(name: &str) -> Option<Self> {
        let layout = Layout::builtin(name)?;
        let scalar = layout.uniform_scalar()?;
        let span = 1i128 << (8 * scalar.size);
        let element = match scalar.class {
            Class::Float => Element::Float,
            Class::Signed => Element::Integer(-span / 2, span / 2 - 1),
            Class::Unsigned => Element::Integer(0, span - 1),
        };
        Some(Self { element, is_vector: layout.fields.len() > 1, depth: 0 })
    }

    /// For a function, the type of its result.
    pub fn with(self, declarator: Option<&Declarator>) -> Self {
        let derived = declarator.iter().flat_map(|it| &it.derived);
        let levels = derived
            .filter(|it| matches!(it.node, DerivedDeclarator::Pointer(_) | DerivedDeclarator::Array(_)));
        Self { depth: self.depth + levels.count(), ..self }
    }

    pub fn is_float(self) -> bool {
        self.element == Element::Float && self.depth == 0
    }

    fn pointed_at(self) -> Self {
        Self { depth: self.depth.saturating_sub(1), is_vector: self.is_vector && self.depth > 0, ..self }
    }

    /// What C converts both operands of an operator to.
    fn common(self, other: Self) -> Self {
        let element = match (self.element, other.element) {
            _ if self.depth > 0 => return self,
            _ if other.depth > 0 => return other,
            (Element::Float, _) | (_, Element::Float) => Element::Float,
            (Element::Record(_), _) => self.element,
            (a, b) => [ULONG, LONG, UINT].into_iter().find(|wide| [a, b].contains(wide)).unwrap_or(INT),
        };
        Self { element, is_vector: self.is_vector || other.is_vector, depth: 0 }
    }
}

/// A variable or a type's name.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub name: &'a str,
    pub kind: Kind,
    /// Of a variable that keeps its first value.
    pub bounds: Option<Bounds>,
}

/// The declarations that are in force at one place.
#[derive(Default)]
pub struct Kinds<'a> {
    /// The innermost last.
    pub names: Vec<Named<'a>>,
    /// Each function's result and parameters.
    pub functions: HashMap<&'a str, (Kind, Vec<Named<'a>>)>,
    pub records: Vec<Vec<(&'a str, Kind)>>,
    tags: HashMap<&'a str, usize>,
    known: HashMap<usize, Kind>,
}

/// Tells one expression of a tree from all others.
pub fn place_of(expression: &Expression) -> usize {
    std::ptr::from_ref(expression).addr()
}

impl<'a> Kinds<'a> {
    pub fn find(&self, name: &str) -> Option<&Named<'a>> {
        self.names.iter().rev().find(|it| it.name == name)
    }

    pub fn of_declaration(
        &mut self,
        specifiers: &'a [lang_c::span::Node<DeclarationSpecifier>],
    ) -> Proof<Kind> {
        self.of_specifiers(specifiers.iter().filter_map(|it| match &it.node {
            DeclarationSpecifier::TypeSpecifier(it) => Some(&it.node),
            _ => None,
        }))
    }

    fn of_list(&mut self, specifiers: &'a [lang_c::span::Node<SpecifierQualifier>]) -> Proof<Kind> {
        self.of_specifiers(specifiers.iter().filter_map(|it| match &it.node {
            SpecifierQualifier::TypeSpecifier(it) => Some(&it.node),
            _ => None,
        }))
    }

    pub fn of_name(&mut self, name: &'a TypeName) -> Proof<Kind> {
        Ok(self.of_list(&name.specifiers)?.with(name.declarator.as_ref().map(|it| &it.node)))
    }

    fn of_specifiers(&mut self, specifiers: impl Iterator<Item = &'a TypeSpecifier>) -> Proof<Kind> {
        let mut sign = "";
        let mut name = "int";
        for specifier in specifiers {
            match specifier {
                TypeSpecifier::Signed | TypeSpecifier::Int => {}
                TypeSpecifier::Unsigned => sign = "u",
                TypeSpecifier::Char if name == "int" => name = "char",
                TypeSpecifier::Short if name == "int" => name = "short",
                TypeSpecifier::Long if name == "int" => name = "long",
                TypeSpecifier::Float if name == "int" => name = "float",
                TypeSpecifier::Double if name == "int" => name = "double",
                TypeSpecifier::Void | TypeSpecifier::Bool => return Ok(Kind::scalar(Element::Other)),
                TypeSpecifier::Enum(_) => return Ok(Kind::scalar(UINT)),
                TypeSpecifier::Struct(record) => return self.of_record(&record.node),
                TypeSpecifier::TypedefName(own) => return Ok(self.of_typedef(&own.node.name)),
                _ => return Err(Doubt::UnknownType),
            }
        }
        Kind::builtin(&format!("{sign}{name}")).ok_or(Doubt::UnknownType)
    }

    fn of_typedef(&self, name: &str) -> Kind {
        match (self.find(name), name) {
            (Some(known), _) => known.kind,
            (_, "size_t" | "uintptr_t") => Kind::scalar(ULONG),
            (_, "ptrdiff_t" | "intptr_t") => Kind::scalar(LONG),
            _ => Kind::builtin(name).unwrap_or(Kind::scalar(Element::Other)),
        }
    }

    fn of_record(&mut self, record: &'a StructType) -> Proof<Kind> {
        let mut index = self.records.len();
        if let Some(tag) = &record.identifier {
            index = *self.tags.entry(&tag.node.name).or_insert(index);
        }
        if index == self.records.len() {
            self.records.push(Vec::new());
        }
        if record.declarations.is_some() && !self.records[index].is_empty() {
            return Err(Doubt::StructDefinedTwice);
        }
        for declaration in record.declarations.iter().flatten() {
            let StructDeclaration::Field(field) = &declaration.node else { continue };
            let base = self.of_list(&field.node.specifiers)?;
            for member in &field.node.declarators {
                let declarator = member.node.declarator.as_ref().map(|it| &it.node);
                self.records[index]
                    .push((declarator.and_then(name_of).unwrap_or_default(), base.with(declarator)));
            }
        }
        Ok(Kind::scalar(Element::Record(index)))
    }

    pub fn of(&mut self, expression: &'a Expression) -> Proof<Kind> {
        if let Some(kind) = self.known.get(&place_of(expression)) {
            return Ok(*kind);
        }
        let kind = match expression {
            // What is not declared is an enumerator, or one of OpenCL's constants.
            Expression::Identifier(name) => {
                self.find(&name.node.name).map_or(Kind::scalar(INT), |it| it.kind)
            }
            Expression::Constant(constant) => Kind::scalar(match &constant.node {
                Constant::Float(_) => Element::Float,
                Constant::Integer(integer) if integer.suffix.unsigned => UINT,
                _ => INT,
            }),
            Expression::StringLiteral(_) => Kind { depth: 1, ..Kind::scalar(INT) },
            Expression::SizeOfTy(_) | Expression::SizeOfVal(_) | Expression::AlignOf(_) => {
                Kind::scalar(ULONG)
            }
            Expression::Cast(cast) => self.of_name(&cast.node.type_name.node)?,
            Expression::CompoundLiteral(literal) => self.of_name(&literal.node.type_name.node)?,
            Expression::Member(member) => self.of_member(&member.node)?,
            Expression::Call(call) => self.of_call(&call.node)?,
            Expression::Comma(parts) => {
                parts.iter().try_fold(Kind::scalar(INT), |_, it| self.of(&it.node))?
            }
            Expression::Conditional(choice) => self
                .of(&choice.node.then_expression.node)?
                .common(self.of(&choice.node.else_expression.node)?),
            Expression::UnaryOperator(unary) => {
                let operand = self.of(&unary.node.operand.node)?;
                match unary.node.operator.node {
                    UnaryOperator::Address => Kind { depth: operand.depth + 1, ..operand },
                    UnaryOperator::Indirection => operand.pointed_at(),
                    UnaryOperator::Negate => Kind { element: INT, depth: 0, ..operand },
                    _ => operand.common(operand),
                }
            }
            Expression::BinaryOperator(binary) => self.of_binary(&binary.node)?,
            _ => return Err(Doubt::UnknownExpression),
        };
        self.known.insert(place_of(expression), kind);
        Ok(kind)
    }

    fn of_binary(&mut self, binary: &'a BinaryOperatorExpression) -> Proof<Kind> {
        let (left, right) = (self.of(&binary.lhs.node)?, self.of(&binary.rhs.node)?);
        Ok(match &binary.operator.node {
            Index => left.pointed_at(),
            Assign => left,
            operator if compound(operator).is_some() => left,
            ShiftLeft | ShiftRight => left.common(left),
            Minus if right.depth > 0 => Kind::scalar(LONG),
            Less | Greater | LessOrEqual | GreaterOrEqual | Equals | NotEquals | LogicalAnd | LogicalOr => {
                let is_vector = [left, right].iter().any(|it| it.is_vector && it.depth == 0);
                Kind { element: INT, is_vector, depth: 0 }
            }
            _ => left.common(right),
        })
    }

    fn of_member(&mut self, member: &'a MemberExpression) -> Proof<Kind> {
        let whole = self.of(&member.expression.node)?;
        let name = member.identifier.node.name.as_str();
        if let Element::Record(index) = whole.element {
            let found = self.records[index].iter().find(|it| it.0 == name);
            return found.map(|it| it.1).ok_or(Doubt::UnknownMember(name.into()));
        }
        let is_one = name.trim_start_matches(['s', 'S']).len() == 1;
        Ok(Kind { element: whole.element, is_vector: !is_one, depth: 0 })
    }

    fn of_call(&mut self, call: &'a CallExpression) -> Proof<Kind> {
        let name = callee(call)?;
        if let Some((result, _)) = self.functions.get(name) {
            return Ok(*result);
        }
        let typed = name.strip_prefix("convert_").or(name.strip_prefix("as_"));
        if let Some(typed) = typed {
            return Ok(self.of_typedef(typed.split('_').next().unwrap_or_default()));
        }
        let arguments = call.arguments.iter().map(|it| self.of(&it.node)).collect::<Proof<Vec<_>>>()?;
        let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let element = match &arguments[..] {
            _ if starts(&GIVE_INT) => INT,
            _ if name == "read_imageui" || name == "get_work_dim" => UINT,
            _ if name.starts_with("get_") => ULONG,
            _ if starts(&GIVE_FLOAT) => Element::Float,
            [.., pointer] if name.starts_with("vload") => pointer.element,
            [first, ..] if starts(&["select", "shuffle"]) => first.element,
            _ if arguments.iter().any(|it| it.element == Element::Float) => Element::Float,
            [first, ..] if starts(&["min", "max", "clamp"]) => first.element,
            // The other functions of integers have results whose range is not needed.
            _ => LONG,
        };
        let makes_vector = starts(&["vload", "read_image", "get_image_dim"]);
        let is_vector =
            makes_vector || !GIVE_SCALAR.contains(&name) && arguments.iter().any(|it| it.is_vector);
        Ok(Kind { element, is_vector, depth: 0 })
    }
}

pub fn callee(call: &CallExpression) -> Proof<&str> {
    match &call.callee.node {
        Expression::Identifier(name) => Ok(&name.node.name),
        _ => Err(Doubt::CallThroughPointer),
    }
}
