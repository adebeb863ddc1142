//! Expressions: their values, and the memory that they touch.

use super::bounds::is_in_digits;
use super::changes::increment;
use super::doubt::{Doubt, Proof};
use super::sum::Sum;
use super::walk::{Pointer, Value, Walk};
use crate::syntax::Binary::{self, *};
use crate::syntax::{Expr, ExprKind, Number, Unary};

enum Place {
    Variable(usize),
    /// A member of a variable, which is `value` if that is known.
    Member(usize, Value),
    Private,
    Element(Pointer),
    /// A member of an element.
    Within(Pointer),
}

impl<'a> Walk<'a> {
    pub fn value(&mut self, expression: &'a Expr) -> Proof<Value> {
        let value = match &expression.kind {
            ExprKind::Integer(value, text) if is_in_digits(text) => self.number(Sum::of(*value)),
            ExprKind::Constant(text) if is_in_digits(text) => Value::Unknown,
            // A string, a character, an enumerator, or one of OpenCL's constants.
            ExprKind::Integer(..) | ExprKind::Constant(_) => Value::Private,
            ExprKind::OfType(query, ty) if &**query == "sizeof" && self.knows_sizes => {
                self.typedefs.size(ty).map_or(Value::Unknown, |it| Value::Number(Sum::of(it)))
            }
            ExprKind::OfType(..) => Value::Unknown,
            ExprKind::Variable(_) | ExprKind::Member(..) | ExprKind::Index(..) => self.read(expression)?,
            ExprKind::Call(name, arguments) => self.call(name, arguments)?,
            ExprKind::Cast(literal) if matches!(literal.kind, ExprKind::List(_)) => {
                self.value(literal)?;
                Value::Unknown
            }
            ExprKind::List(_) => Value::Vector(self.operands(expression)?),
            ExprKind::Cast(_) | ExprKind::Vector(_) => {
                let mut parts = self.operands(expression)?;
                let value = if parts.len() == 1 { parts.remove(0) } else { Value::Vector(parts) };
                self.convert(value, &self.typedefs.holds(&expression.ty))
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                // A vector's condition runs both sides, and only a scalar's can rule one out.
                let unmet = self.split(condition)?;
                let one = self.value(then)?;
                let met = std::mem::replace(&mut self.state, unmet);
                let other = self.value(otherwise)?;
                self.state.merge(met);
                one.merged(&other)
            }
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, expression)?,
            ExprKind::Assign(operator, target, value) => self.assignment(*operator, target, value)?,
            ExprKind::Binary(And | Or, ..) => {
                let otherwise = self.split(expression)?;
                self.state.merge(otherwise);
                Value::Unknown
            }
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                if *operator == Comma { right } else { self.combine(*operator, left, right) }
            }
        };
        // Below zero, a `uint` is a large number, which a wider type would keep.
        let may_wrap = expression.ty.number() == Some(Number::UInt)
            && value.number().is_some_and(|it| !self.is_natural(it));
        Ok(if may_wrap { Value::Unknown } else { value })
    }

    fn operands(&mut self, expression: &'a Expr) -> Proof<Vec<Value>> {
        expression.operands().into_iter().map(|it| self.value(it)).collect()
    }

    fn read(&mut self, expression: &'a Expr) -> Proof<Value> {
        let place = self.place(expression)?;
        self.load(&place)
    }

    /// What an assignment or an increment gives. A `Place::Member` has the value from before it.
    fn stored(&mut self, place: &Place) -> Proof<Value> {
        if let Place::Variable(_) = place { self.load(place) } else { Ok(Value::Unknown) }
    }

    fn unary(&mut self, operator: Unary, operand: &'a Expr, whole: &'a Expr) -> Proof<Value> {
        if let Some(amount) = increment(operator) {
            let place = self.place(operand)?;
            let before = self.load(&place)?;
            let after = self.combine(Add, before.clone(), Value::Number(Sum::of(amount)));
            self.store(&place, after)?;
            let is_after = matches!(operator, Unary::PostIncrement | Unary::PostDecrement);
            return if is_after { Ok(before) } else { self.stored(&place) };
        }
        Ok(match operator {
            Unary::Dereference => self.read(whole)?,
            Unary::Address => match self.place(operand)? {
                Place::Element(pointer) => Value::Pointer(pointer),
                Place::Within(pointer) => Value::Pointer(Pointer { offset: None, ..pointer }),
                _ => Value::Private,
            },
            Unary::Negate => {
                self.value(operand).map(|it| self.combine(Subtract, Value::Number(Sum::of(0)), it))?
            }
            _ => self.value(operand).map(|_| Value::Unknown)?,
        })
    }

    fn assignment(&mut self, operator: Option<Binary>, target: &'a Expr, value: &'a Expr) -> Proof<Value> {
        let mut value = self.value(value)?;
        let place = self.place(target)?;
        if let Some(operator) = operator {
            let before = self.load(&place)?;
            value = self.combine(operator, before, value);
        }
        self.store(&place, value)?;
        self.stored(&place)
    }

    pub fn combine(&mut self, operator: Binary, left: Value, right: Value) -> Value {
        let moved = |pointer: Pointer, sign, by: Value| {
            Value::Pointer(pointer.moved(by.number().map(|it| it.scaled(sign)).as_ref()))
        };
        match (operator, left, right) {
            (Subtract, _, Value::Pointer(_)) => Value::Unknown,
            (Add, Value::Pointer(pointer), by) | (Add, by, Value::Pointer(pointer)) => moved(pointer, 1, by),
            (Subtract, Value::Pointer(pointer), by) => moved(pointer, -1, by),
            // An unknown addend could itself be the pointer.
            (Add | Subtract, Value::Private, Value::Number(_) | Value::Private) => Value::Private,
            (_, Value::Number(a), Value::Number(b)) => self.arithmetic(operator, &a, &b),
            _ => Value::Unknown,
        }
    }

    fn place(&mut self, expression: &'a Expr) -> Proof<Place> {
        let pointed_at = |value| match value {
            Value::Pointer(pointer) => Ok(Place::Element(pointer)),
            Value::Within(pointer) => Ok(Place::Within(pointer)),
            Value::Private => Ok(Place::Private),
            _ => Err(Doubt::LostPointer),
        };
        match &expression.kind {
            ExprKind::Variable(id) => self.find(*id).map(Place::Variable).ok_or(Doubt::UnknownExpression),
            ExprKind::Unary(Unary::Dereference, pointer) => pointed_at(self.value(pointer)?),
            ExprKind::Index(base, index) => {
                match (self.value(base)?, self.value(index)?) {
                    (_, Value::Pointer(_)) => Err(Doubt::LostPointer),
                    (base @ Value::Pointer(_), index) => pointed_at(self.combine(Add, base, index)),
                    // Nothing shows that an index keeps within the array of one element.
                    (Value::Within(pointer), _) => Ok(Place::Within(Pointer { offset: None, ..pointer })),
                    (base, index) => {
                        self.found.is_steered_by_data |= index.number().is_none();
                        pointed_at(base)
                    }
                }
            }
            ExprKind::Member(whole, name) => Ok(match self.place(whole)? {
                Place::Variable(index) => {
                    let nth =
                        ["x", "y", "z", "w", "s0", "s1", "s2", "s3"].iter().position(|it| *it == &**name);
                    let part = if let Value::Vector(parts) = &self.state.variables[index].value {
                        nth.and_then(|nth| parts.get(nth % 4))
                    } else {
                        None
                    };
                    Place::Member(index, part.cloned().unwrap_or(Value::Private))
                }
                Place::Member(index, _) => Place::Member(index, Value::Private),
                Place::Element(pointer) | Place::Within(pointer) => Place::Within(pointer),
                Place::Private => Place::Private,
            }),
            _ => self.value(expression).map(|_| Place::Private),
        }
    }

    fn load(&mut self, place: &Place) -> Proof<Value> {
        Ok(match place {
            Place::Variable(index) if self.state.is_reached && !self.state.variables[*index].is_set => {
                return Err(Doubt::ReadBeforeSet(self.name(self.state.variables[*index].id)));
            }
            Place::Variable(index) => self.state.variables[*index].value.clone(),
            Place::Member(_, value) => value.clone(),
            Place::Private => Value::Private,
            Place::Element(pointer) | Place::Within(pointer) => {
                self.access(pointer.clone(), 1, false);
                Value::Within(pointer.clone())
            }
        })
    }

    fn store(&mut self, place: &Place, value: Value) -> Proof<()> {
        match place {
            Place::Variable(index) => self.set(*index, value),
            Place::Member(index, _) => self.set(*index, Value::Unknown),
            Place::Private if matches!(value, Value::Pointer(_)) => return Err(Doubt::LostPointer),
            Place::Private => {}
            Place::Element(pointer) | Place::Within(pointer) => self.access(pointer.clone(), 1, true),
        }
        Ok(())
    }
}
