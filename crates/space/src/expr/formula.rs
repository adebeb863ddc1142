//! Expressions reduced to plain arithmetic on a problem's sizes, which a C header can evaluate.

use super::operators::{Binary, Comparison, Unary};
use super::tree::Tree;
use super::{Expr, Value};
use clpace_results::{Formula, Operator};

/// JSON readers refuse much deeper nesting.
const MOST_DEPTH: usize = 32;

/// What an expression's slots stand for: first the known values, then the sizes.
struct Reducer<'a> {
    values: &'a [Value],
    sizes: &'a [String],
    of: &'a Expr,
}

impl Expr {
    /// Its value, where the first slots hold `values` and the rest are `sizes`. `None` where that takes
    /// more than arithmetic.
    pub fn value_formula(&self, values: &[Value], sizes: &[String]) -> Option<Formula> {
        Reducer { values, sizes, of: self }.number(&self.tree)
    }

    /// As [`value_formula`](Self::value_formula), for whether it is true.
    pub fn truth_formula(&self, values: &[Value], sizes: &[String]) -> Option<Formula> {
        Reducer { values, sizes, of: self }.truth(&self.tree)
    }
}

impl Reducer<'_> {
    /// The value of a part that no size enters.
    fn constant(&self, tree: &Tree) -> Option<Value> {
        let part = Expr::new(tree.clone(), self.of.text.clone(), &self.of.place);
        if part.slots.iter().any(|&slot| slot >= self.values.len()) {
            return None;
        }
        part.eval(self.values).ok()
    }

    fn truth(&self, tree: &Tree) -> Option<Formula> {
        if let Some(value) = self.constant(tree) {
            return Some(Formula::Number(f64::from(value.is_true())));
        }
        match tree {
            Tree::And(operands) => self.short_circuit(Operator::And, operands, false),
            Tree::Or(operands) => self.short_circuit(Operator::Or, operands, true),
            Tree::Unary(Unary::Not, operand) => Some(self.truth(operand)?.is_zero()),
            Tree::Compare(..) => self.number(tree),
            Tree::Conditional(parts) => {
                let [test, then, otherwise] = &**parts;
                if let Some(test) = self.constant(test) {
                    return self.truth(if test.is_true() { then } else { otherwise });
                }
                let then = join(self.truth(test)?, Operator::And, self.truth(then)?)?;
                join(
                    then,
                    Operator::Or,
                    join(self.truth(test)?.is_zero(), Operator::And, self.truth(otherwise)?)?,
                )
            }
            _ => join(self.number(tree)?, Operator::NotEqual, Formula::Number(0.0)),
        }
    }

    /// Operands after a constant one that is `decisive` are never evaluated, and may be invalid.
    fn short_circuit(&self, operator: Operator, operands: &[Tree], decisive: bool) -> Option<Formula> {
        let mut all = Formula::Number(f64::from(!decisive));
        for operand in operands {
            match self.constant(operand) {
                Some(value) if value.is_true() == decisive => {
                    return Some(Formula::Number(f64::from(decisive)));
                }
                Some(_) => {}
                None if matches!(all, Formula::Number(_)) => all = self.truth(operand)?,
                None => all = join(all, operator, self.truth(operand)?)?,
            }
        }
        Some(all)
    }

    fn number(&self, tree: &Tree) -> Option<Formula> {
        if let Some(value) = self.constant(tree) {
            return number_of(&value);
        }
        match tree {
            Tree::Slot(slot) => {
                Some(Formula::Size(self.sizes.get(slot.checked_sub(self.values.len())?)?.clone()))
            }
            Tree::Unary(Unary::Plus, operand) => self.number(operand),
            Tree::Unary(Unary::Negate, operand) => Some(self.number(operand)?.negated()),
            Tree::Chain(first, rest) => {
                let mut left = self.number(first)?;
                for (operator, right) in rest {
                    left = join(left, arithmetic(*operator)?, self.number(right)?)?;
                }
                Some(left)
            }
            Tree::Compare(first, rest) => {
                let lefts = std::iter::once(&**first).chain(rest.iter().map(|(_, right)| right));
                let tests =
                    lefts.zip(rest).map(|(left, (comparison, right))| self.test(left, *comparison, right));
                join_all(Operator::And, tests)
            }
            Tree::Call(name, _, arguments) => match (*name, &arguments[..]) {
                ("floor", [only]) => Some(self.number(only)?.floor()),
                ("ceil", [only]) => Some(self.number(only)?.negated().floor().negated()),
                ("min", [_, _, ..]) => join_all(Operator::Min, arguments.iter().map(|it| self.number(it))),
                ("max", [_, _, ..]) => join_all(Operator::Max, arguments.iter().map(|it| self.number(it))),
                _ => None,
            },
            _ => None,
        }
    }

    fn test(&self, left: &Tree, comparison: Comparison, right: &Tree) -> Option<Formula> {
        let (operator, left, right) = match comparison {
            Comparison::Equal => (Operator::Equal, left, right),
            Comparison::NotEqual => (Operator::NotEqual, left, right),
            Comparison::Less => (Operator::Less, left, right),
            Comparison::LessOrEqual => (Operator::LessOrEqual, left, right),
            Comparison::Greater => (Operator::Less, right, left),
            Comparison::GreaterOrEqual => (Operator::LessOrEqual, right, left),
            Comparison::In => return self.is_among(left, right),
            Comparison::NotIn => return Some(self.is_among(left, right)?.is_zero()),
        };
        join(self.number(left)?, operator, self.number(right)?)
    }

    fn is_among(&self, item: &Tree, list: &Tree) -> Option<Formula> {
        let (item, Value::List(list)) = (self.number(item)?, self.constant(list)?) else { return None };
        join_all(Operator::Or, list.iter().map(|it| join(item.clone(), Operator::Equal, number_of(it)?)))
    }
}

fn number_of(value: &Value) -> Option<Formula> {
    let number = value.as_f64()?;
    if number.is_finite() { Some(Formula::Number(number)) } else { None }
}

fn arithmetic(operator: Binary) -> Option<Operator> {
    Some(match operator {
        Binary::Add => Operator::Add,
        Binary::Subtract => Operator::Subtract,
        Binary::Multiply => Operator::Multiply,
        Binary::Divide => Operator::Divide,
        Binary::FloorDivide => Operator::FloorDivide,
        Binary::Modulo => Operator::Modulo,
        Binary::BitAnd => Operator::BitAnd,
        _ => return None,
    })
}

fn join(left: Formula, operator: Operator, right: Formula) -> Option<Formula> {
    let joined = left.with(operator, right);
    if joined.depth() <= MOST_DEPTH { Some(joined) } else { None }
}

fn join_all(operator: Operator, mut operands: impl Iterator<Item = Option<Formula>>) -> Option<Formula> {
    let first = operands.next()??;
    operands.try_fold(first, |all, operand| join(all, operator, operand?))
}
