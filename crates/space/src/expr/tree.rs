//! The syntax tree of an expression.

use super::Value;
use super::functions::Function;
use super::operators::{Binary, Comparison, Unary};

#[derive(Clone, Debug)]
pub enum Tree {
    Constant(Value),
    /// A name that has not been resolved yet.
    Name(String),
    /// One of the values given to `eval`.
    Slot(usize),
    /// The variable of the nth enclosing `for`, counted from the inside.
    LoopVariable(usize),
    Unary(Unary, Box<Tree>),
    /// Operators of one precedence, applied from the left. Flat, so that a long sum is not deep.
    Chain(Box<Tree>, Vec<(Binary, Tree)>),
    Compare(Box<Tree>, Vec<(Comparison, Tree)>),
    And(Vec<Tree>),
    Or(Vec<Tree>),
    /// The test, then the value if it holds, then the value if not.
    Conditional(Box<[Tree; 3]>),
    List(Vec<Tree>),
    Call(&'static str, Function, Vec<Tree>),
    /// One `for` of a comprehension: the source list, then a body whose lists are joined.
    ForEach(String, Box<[Tree; 2]>),
}

impl Tree {
    pub fn children(&mut self) -> Vec<&mut Tree> {
        match self {
            Self::Constant(_) | Self::Name(_) | Self::Slot(_) | Self::LoopVariable(_) => Vec::new(),
            Self::Unary(_, operand) => vec![operand],
            Self::Chain(first, rest) => first_and_rest(first, rest),
            Self::Compare(first, rest) => first_and_rest(first, rest),
            Self::And(items) | Self::Or(items) | Self::List(items) | Self::Call(_, _, items) => {
                items.iter_mut().collect()
            }
            Self::Conditional(parts) => parts.iter_mut().collect(),
            Self::ForEach(_, parts) => parts.iter_mut().collect(),
        }
    }
}

fn first_and_rest<'a, Operator>(first: &'a mut Tree, rest: &'a mut [(Operator, Tree)]) -> Vec<&'a mut Tree> {
    std::iter::once(first).chain(rest.iter_mut().map(|(_, operand)| operand)).collect()
}
