//! Expressions: their values, the memory that they touch, and what a condition says of the ids.

use lang_c::ast::BinaryOperator::*;
use lang_c::ast::*;

use super::affine::{AXES, Affine};
use super::changes::{compound, increment};
use super::doubt::{Doubt, Proof};
use super::kinds::place_of;
use super::types::Type;
use super::walk::{Pointer, State, Value, Walk};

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
    pub fn value(&mut self, expression: &'a Expression) -> Proof<Value> {
        Ok(match expression {
            Expression::Constant(constant) => {
                let Constant::Integer(Integer { base, number, .. }) = &constant.node else {
                    return Ok(Value::Unknown);
                };
                let radix = match base {
                    IntegerBase::Decimal => 10,
                    IntegerBase::Octal => 8,
                    IntegerBase::Hexadecimal => 16,
                    IntegerBase::Binary => 2,
                };
                i128::from_str_radix(number, radix).map_or(Value::Unknown, |it| self.number(Affine::of(it)))
            }
            Expression::StringLiteral(_) => Value::Private,
            Expression::SizeOfTy(_) | Expression::SizeOfVal(_) | Expression::AlignOf(_) => Value::Unknown,
            Expression::Identifier(_) | Expression::Member(_) => self.read(expression)?,
            Expression::Call(call) => self.call(&call.node)?,
            Expression::Comma(parts) => {
                parts.iter().try_fold(Value::Unknown, |_, part| self.value(&part.node))?
            }
            Expression::CompoundLiteral(literal) => {
                literal
                    .node
                    .initializer_list
                    .iter()
                    .try_for_each(|it| self.initial(&it.node.initializer.node).map(drop))?;
                Value::Unknown
            }
            Expression::Cast(cast) => {
                let to = self.typedefs.of_cast(&cast.node.type_name.node)?;
                let value = match (&cast.node.expression.node, &to) {
                    (Expression::Comma(parts), Type::Integers(.., 2..)) => {
                        Value::Vector(parts.iter().map(|it| self.value(&it.node)).collect::<Proof<_>>()?)
                    }
                    (expression, _) => self.value(expression)?,
                };
                self.convert(value, &to)
            }
            Expression::Conditional(choice) => {
                // A vector's condition runs both sides, and only a scalar's can rule one out.
                let otherwise = self.split(&choice.node.condition.node)?;
                let one = self.value(&choice.node.then_expression.node)?;
                let then = std::mem::replace(&mut self.state, otherwise);
                let other = self.value(&choice.node.else_expression.node)?;
                self.state.merge(then);
                one.merged(&other)
            }
            Expression::UnaryOperator(unary) => {
                let value = self.unary(&unary.node, expression)?;
                self.unless_wrapped(value, expression)
            }
            Expression::BinaryOperator(binary) if binary.node.operator.node == Modulo => {
                self.binary(&binary.node, expression)?
            }
            Expression::BinaryOperator(binary) => {
                let value = self.binary(&binary.node, expression)?;
                self.unless_wrapped(value, expression)
            }
            _ => return Err(Doubt::UnknownExpression),
        })
    }

    /// Below zero, a `uint` is a large number, which a wider type would keep.
    fn unless_wrapped(&self, value: Value, expression: &Expression) -> Value {
        let is_negative = value.number().is_some_and(|it| it.range(&self.state.ranges).0 < 0);
        if is_negative && self.typing.unsigned.contains(&place_of(expression)) {
            Value::Unknown
        } else {
            value
        }
    }

    fn read(&mut self, expression: &'a Expression) -> Proof<Value> {
        let place = self.place(expression)?;
        self.load(&place)
    }

    /// What an assignment or an increment gives. A `Place::Member` has the value from before it.
    fn stored(&mut self, place: &Place) -> Proof<Value> {
        if let Place::Variable(_) = place { self.load(place) } else { Ok(Value::Unknown) }
    }

    fn unary(
        &mut self,
        UnaryOperatorExpression { operator, operand }: &'a UnaryOperatorExpression,
        whole: &'a Expression,
    ) -> Proof<Value> {
        if let Some(amount) = increment(&operator.node) {
            let place = self.place(&operand.node)?;
            let before = self.load(&place)?;
            self.store(&place, self.combine(&Plus, before.clone(), Value::Number(Affine::of(amount))))?;
            let is_after =
                matches!(operator.node, UnaryOperator::PostIncrement | UnaryOperator::PostDecrement);
            return if is_after { Ok(before) } else { self.stored(&place) };
        }
        Ok(match operator.node {
            UnaryOperator::Indirection => self.read(whole)?,
            UnaryOperator::Address => match self.place(&operand.node)? {
                Place::Element(pointer) => Value::Pointer(pointer),
                Place::Within(pointer) => Value::Pointer(Pointer { offset: None, ..pointer }),
                _ => Value::Private,
            },
            UnaryOperator::Minus => {
                self.value(&operand.node).map(|it| self.combine(&Minus, Value::Number(Affine::of(0)), it))?
            }
            _ => self.value(&operand.node).map(|_| Value::Unknown)?,
        })
    }

    fn binary(
        &mut self,
        BinaryOperatorExpression { operator, lhs, rhs }: &'a BinaryOperatorExpression,
        whole: &'a Expression,
    ) -> Proof<Value> {
        Ok(match (&operator.node, compound(&operator.node)) {
            (Index, _) => self.read(whole)?,
            (LogicalAnd | LogicalOr, _) => {
                let otherwise = self.split(whole)?;
                self.state.merge(otherwise);
                Value::Unknown
            }
            (Assign, applied) | (_, applied @ Some(_)) => {
                let value = self.value(&rhs.node)?;
                let place = self.place(&lhs.node)?;
                let value = match applied {
                    Some(operator) => {
                        self.load(&place).map(|before| self.combine(&operator, before, value))?
                    }
                    None => value,
                };
                self.store(&place, value)?;
                self.stored(&place)?
            }
            (operator, _) => {
                let (left, right) = (self.value(&lhs.node)?, self.value(&rhs.node)?);
                self.divide(operator, &left, &right).unwrap_or_else(|| self.combine(operator, left, right))
            }
        })
    }

    /// A quotient of ids is an unknown of its own, so that `id / n * n + id % n` is the id again.
    fn divide(&mut self, operator: &BinaryOperator, left: &Value, right: &Value) -> Option<Value> {
        let dividend = left.number()?;
        let divisor = right.number()?.as_constant()?;
        let is_of_ids = dividend.terms.keys().max().is_some_and(|last| *last < AXES);
        let (low, high) = dividend.range(&self.state.ranges);
        if !matches!(operator, Divide | Modulo) || !is_of_ids || low < 0 || divisor <= 0 {
            return None;
        }
        let which = *self.quotients.entry((dividend.clone(), divisor)).or_insert(self.unknowns);
        self.unknowns += 1;
        self.state.ranges.insert(which, (low / divisor, high / divisor));
        let quotient = Affine::unknown(which);
        Some(self.number(if *operator == Divide { quotient } else { dividend.plus(-divisor, &quotient) }))
    }

    pub fn combine(&self, operator: &BinaryOperator, left: Value, right: Value) -> Value {
        let moved = |pointer: Pointer, sign, by: Value| {
            let offset = pointer.offset.as_ref().zip(by.number()).map(|(offset, by)| offset.plus(sign, by));
            Value::Pointer(Pointer { offset, ..pointer })
        };
        match (operator, left, right) {
            (Minus, _, Value::Pointer(_)) => Value::Unknown,
            (Plus, Value::Pointer(pointer), by) | (Plus, by, Value::Pointer(pointer)) => {
                moved(pointer, 1, by)
            }
            (Minus, Value::Pointer(pointer), by) => moved(pointer, -1, by),
            // An unknown addend could itself be the pointer.
            (Plus | Minus, Value::Private, Value::Number(_) | Value::Private) => Value::Private,
            (_, Value::Number(a), Value::Number(b)) => {
                let times = |number: &Affine, factor| Affine::default().plus(factor, number);
                let result = match (operator, a.as_constant(), b.as_constant()) {
                    (Plus, ..) => a.plus(1, &b),
                    (Minus, ..) => a.plus(-1, &b),
                    (Multiply, Some(factor), _) => times(&b, factor),
                    (Multiply, _, Some(factor)) => times(&a, factor),
                    (ShiftLeft, _, Some(bits @ 0..31)) => times(&a, 1 << bits),
                    (ShiftRight, Some(a @ 0..), Some(bits @ 0..31)) => Affine::of(a >> bits),
                    (Divide, Some(a @ 0..), Some(b @ 1..)) => Affine::of(a / b),
                    (Modulo, Some(a @ 0..), Some(b @ 1..)) => Affine::of(a % b),
                    _ => return Value::Unknown,
                };
                self.number(result)
            }
            _ => Value::Unknown,
        }
    }

    fn place(&mut self, expression: &'a Expression) -> Proof<Place> {
        let pointed_at = |value| match value {
            Value::Pointer(pointer) => Ok(Place::Element(pointer)),
            Value::Within(pointer) => Ok(Place::Within(pointer)),
            Value::Private => Ok(Place::Private),
            _ => Err(Doubt::LostPointer),
        };
        match expression {
            // What is not declared is an enumerator, or one of OpenCL's constants.
            Expression::Identifier(name) => {
                Ok(self.find(&name.node.name).map_or(Place::Private, Place::Variable))
            }
            Expression::UnaryOperator(unary) if unary.node.operator.node == UnaryOperator::Indirection => {
                pointed_at(self.value(&unary.node.operand.node)?)
            }
            Expression::BinaryOperator(binary) if binary.node.operator.node == Index => {
                match (self.value(&binary.node.lhs.node)?, self.value(&binary.node.rhs.node)?) {
                    (_, Value::Pointer(_)) => Err(Doubt::LostPointer),
                    (base @ Value::Pointer(_), index) => pointed_at(self.combine(&Plus, base, index)),
                    // Nothing shows that an index keeps within the array of one element.
                    (Value::Within(pointer), _) => Ok(Place::Within(Pointer { offset: None, ..pointer })),
                    (base, index) => {
                        self.found.is_steered_by_data |= index.number().is_none();
                        pointed_at(base)
                    }
                }
            }
            Expression::Member(member) => {
                let MemberExpression { operator, expression, identifier } = &member.node;
                let is_direct = operator.node == MemberOperator::Direct;
                let whole = if is_direct {
                    self.place(&expression.node)?
                } else {
                    pointed_at(self.value(&expression.node)?)?
                };
                Ok(match whole {
                    Place::Variable(index) => {
                        let nth = ["x", "y", "z", "w", "s0", "s1", "s2", "s3"]
                            .iter()
                            .position(|it| *it == identifier.node.name);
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
                })
            }
            other => self.value(other).map(|_| Place::Private),
        }
    }

    fn load(&mut self, place: &Place) -> Proof<Value> {
        Ok(match place {
            Place::Variable(index) if self.state.is_reached && !self.state.variables[*index].is_set => {
                return Err(Doubt::ReadBeforeSet(self.state.variables[*index].name.into()));
            }
            Place::Variable(index) => self.state.variables[*index].value.clone(),
            Place::Member(_, value) => value.clone(),
            Place::Private => Value::Private,
            Place::Element(pointer) | Place::Within(pointer) => {
                self.access(pointer.clone(), false);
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
            Place::Element(pointer) | Place::Within(pointer) => self.access(pointer.clone(), true),
        }
        Ok(())
    }

    /// Leaves the state in which a condition holds, and gives the one in which it does not.
    pub fn split(&mut self, condition: &'a Expression) -> Proof<State<'a>> {
        let (operator, left, right) = match condition {
            Expression::UnaryOperator(not) if not.node.operator.node == UnaryOperator::Negate => {
                let otherwise = self.split(&not.node.operand.node)?;
                return Ok(std::mem::replace(&mut self.state, otherwise));
            }
            Expression::BinaryOperator(both) if both.node.operator.node == LogicalAnd => {
                let mut otherwise = self.split(&both.node.lhs.node)?;
                otherwise.merge(self.split(&both.node.rhs.node)?);
                return Ok(otherwise);
            }
            Expression::BinaryOperator(either) if either.node.operator.node == LogicalOr => {
                let not_first = self.split(&either.node.lhs.node)?;
                let first = std::mem::replace(&mut self.state, not_first);
                let otherwise = self.split(&either.node.rhs.node)?;
                self.state.merge(first);
                return Ok(otherwise);
            }
            Expression::BinaryOperator(test)
                if matches!(
                    test.node.operator.node,
                    Less | LessOrEqual | Greater | GreaterOrEqual | Equals | NotEquals
                ) =>
            {
                (&test.node.operator.node, self.value(&test.node.lhs.node)?, self.value(&test.node.rhs.node)?)
            }
            other => (&NotEquals, self.value(other)?, Value::Number(Affine::of(0))),
        };
        let mut otherwise = self.state.clone();
        // A negative number would compare differently if the other side were unsigned.
        let is_natural = |number: &Affine| number.range(&self.state.ranges).0 >= 0;
        if let (Some(left), Some(right)) = (left.number(), right.number())
            && is_natural(left)
            && is_natural(right)
        {
            let at_most = |state: &mut State, small: &Affine, large: &Affine, gap| {
                state.is_reached &= small.plus(-1, large).plus(gap, &Affine::of(1)).narrow(&mut state.ranges);
            };
            let (holds, fails) = if matches!(operator, Less | Greater | Equals) {
                (&mut self.state, &mut otherwise)
            } else {
                (&mut otherwise, &mut self.state)
            };
            let (small, large) =
                if matches!(operator, Less | GreaterOrEqual) { (left, right) } else { (right, left) };
            let is_order = !matches!(operator, Equals | NotEquals);
            at_most(holds, small, large, is_order.into());
            at_most(if is_order { fails } else { holds }, large, small, 0);
        }
        Ok(otherwise)
    }
}
