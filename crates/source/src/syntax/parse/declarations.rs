//! Variables, typedefs and functions.

use std::sync::Arc;

use super::specifiers::{Specifiers, qualify};
use super::{Meaning, Parsed, Parser};
use crate::syntax::tokens::Kind;
use crate::syntax::{Expr, ExprKind, Function, Item, Stmt, Type, TypeKind, Variable, VariableId};

impl Parser {
    /// The name may be missing.
    pub(super) fn declarator(&mut self, base: &Variable) -> Parsed<Variable> {
        let variable = self.nested(|it| it.declarator_within_limit(base.clone()))?;
        self.check_size_of_type(&variable.ty)?;
        Ok(variable)
    }

    fn declarator_within_limit(&mut self, mut variable: Variable) -> Parsed<Variable> {
        while self.eat("*") {
            self.grow()?;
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
            self.grow()?;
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
                into.append(&mut self.definitions);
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
                let value = if self.eat("=") { Some(self.first_value(id)?) } else { None };
                into.append(&mut self.definitions);
                into.push(Stmt::Declare(id, value));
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

    /// It also gives an array the length that was left out, which `sizeof` needs.
    fn first_value(&mut self, id: VariableId) -> Parsed<Expr> {
        let ty = self.unit.variables[id.0].ty.clone();
        let mut value = self.nested(|it| it.initializer(ty))?;
        if let (TypeKind::Array(element, None), ExprKind::List(items), None) =
            (&value.ty.kind, &value.kind, &value.ty.alias)
            && !items.is_empty()
            && items.iter().all(|(designator, item)| designator.is_empty() && fills_one(element, item))
        {
            value.ty = Type::clone(element).array(items.len() as u64);
            self.unit.variables[id.0].ty = value.ty.clone();
        }
        Ok(value)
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
        self.grown(Expr { kind: ExprKind::List(items), ty, at })
    }
}

/// Where inner braces are left out, several items make up one element.
fn fills_one(element: &Type, item: &Expr) -> bool {
    match (&element.kind, &item.kind) {
        (_, ExprKind::List(_)) | (TypeKind::Pointer(_), _) => true,
        (TypeKind::Number(_), _) => item.ty.number().is_some(),
        _ => item.ty.kind == element.kind,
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
