//! Expressions with Python's syntax and meaning. They reach a scope's names and a few pure functions.

mod eval;
mod formula;
mod functions;
mod operators;
mod outcome;
mod parse;
#[cfg(test)]
mod tests;
mod tokens;
mod tree;

use std::sync::Arc;

use indexmap::IndexMap;

use clpace_base::error::{InputError, Place, Result, excerpt, suggest};
pub use clpace_results::Value;
use eval::Evaluator;
use tree::Tree;

/// The names that an expression may use.
#[derive(Clone, Debug, Default)]
pub struct Scope(IndexMap<String, Tree>);

impl Scope {
    /// Makes `name` stand for `value`.
    pub fn constant(&mut self, name: &str, value: Value) {
        self.0.insert(name.into(), Tree::Constant(value));
    }

    /// Makes `name` stand for the value at `slot` of those given to [`Expr::eval`].
    pub fn slot(&mut self, name: &str, slot: usize) {
        self.0.insert(name.into(), Tree::Slot(slot));
    }

    /// Makes `name` stand for `expr`.
    pub fn alias(&mut self, name: &str, expr: &Expr) {
        self.0.insert(name.into(), expr.tree.clone());
    }

    /// Keeps only the names whose values are the same in every configuration.
    pub fn forget_slots(&mut self) {
        self.0.retain(|_, meaning| matches!(meaning, Tree::Constant(_)));
    }

    /// Whether `name` is defined.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Replaces the names in `tree`, and gives back the first that is unknown.
    fn resolve(&self, tree: &mut Tree, loops: &mut Vec<String>) -> std::result::Result<(), String> {
        match tree {
            Tree::Name(name) => {
                *tree = match (loops.iter().rev().position(|variable| variable == name), self.0.get(name)) {
                    (Some(outwards), _) => Tree::LoopVariable(outwards),
                    (None, Some(meaning)) => meaning.clone(),
                    (None, None) if name == "pi" => Tree::Constant(Value::Float(std::f64::consts::PI)),
                    (None, None) => return Err(name.clone()),
                };
            }
            Tree::ForEach(variable, parts) => {
                self.resolve(&mut parts[0], loops)?;
                loops.push(variable.clone());
                self.resolve(&mut parts[1], loops)?;
                loops.pop();
            }
            _ => tree.children().into_iter().try_for_each(|child| self.resolve(child, loops))?,
        }
        Ok(())
    }
}

/// A parsed expression whose names are all known.
#[derive(Clone, Debug)]
pub struct Expr {
    tree: Tree,
    text: Arc<str>,
    place: Place,
    slots: Vec<usize>,
}

impl Expr {
    /// `scope` has the names that `text` may use, and `place` is where errors point.
    pub fn parse(text: &str, scope: &Scope, place: &Place) -> Result<Self> {
        let fault = |message| place.error(format!("in `{}`: {message}", excerpt(text)));
        let mut tree = parse::parse(text).map_err(fault)?;
        scope.resolve(&mut tree, &mut Vec::new()).map_err(|name| {
            fault(format!("unknown name `{}`", excerpt(&name))).fix(suggest(&name, scope.0.keys()))
        })?;
        Evaluator::new(&[]).fold_lists(&mut tree);
        Ok(Self::new(tree, text.into(), place))
    }

    /// An expression that always gives `value`.
    pub fn constant(value: Value, place: &Place) -> Self {
        let text = value.to_string().into();
        Self::new(Tree::Constant(value), text, place)
    }

    fn new(mut tree: Tree, text: Arc<str>, place: &Place) -> Self {
        let mut slots = Vec::new();
        let mut pending = vec![&mut tree];
        while let Some(tree) = pending.pop() {
            match tree {
                Tree::Slot(slot) => slots.push(*slot),
                _ => pending.extend(tree.children()),
            }
        }
        slots.sort_unstable();
        slots.dedup();
        Self { tree, text, place: place.clone(), slots }
    }

    /// As it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where it was written.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// The slots that it reads, in rising order.
    pub fn slots(&self) -> &[usize] {
        &self.slots
    }

    /// The slot that it is, if it is a bare name.
    pub fn as_slot(&self) -> Option<usize> {
        if let Tree::Slot(slot) = self.tree { Some(slot) } else { None }
    }

    /// The operands of an outermost `and`, each of which can prune a space by itself.
    pub fn conjuncts(&self) -> Vec<Self> {
        let part = |tree: &Tree| Self::new(tree.clone(), self.text.clone(), &self.place).conjuncts();
        match &self.tree {
            Tree::And(operands) => operands.iter().flat_map(part).collect(),
            _ => vec![self.clone()],
        }
    }

    /// The items of a list that is written out or constant, and otherwise itself.
    pub fn items(&self) -> Vec<Self> {
        let part = |tree| Self::new(tree, self.text.clone(), &self.place);
        match &self.tree {
            Tree::List(items) => items.iter().cloned().map(part).collect(),
            Tree::Constant(Value::List(items)) => {
                items.iter().cloned().map(Tree::Constant).map(part).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// The value, given the value of each slot.
    pub fn eval(&self, slots: &[Value]) -> Result<Value> {
        Evaluator::new(slots).eval(&self.tree).map_err(|message| self.error(message))
    }

    /// Whether the value counts as true.
    #[inline]
    pub fn is_true(&self, slots: &[Value]) -> Result<bool> {
        Evaluator::new(slots).is_true(&self.tree).map_err(|message| self.error(message))
    }

    /// The value, which must be a whole number of at least 1.
    pub fn count(&self, slots: &[Value]) -> Result<u64> {
        let value = self.eval(slots)?;
        match value.as_whole() {
            Some(whole) if whole > 0 => {
                whole.try_into().map_err(|_| self.error(format!("{whole} is too large")))
            }
            None if value.as_f64().is_some() => {
                Err(self.error(format!("{value} is not a whole number")).fix("divide with `//`"))
            }
            _ => {
                Err(self
                    .error(format!("expected a count of 1 or more, found {}", excerpt(&value.to_string()))))
            }
        }
    }

    /// The value, which must be a number.
    pub fn number(&self, slots: &[Value]) -> Result<f64> {
        let value = self.eval(slots)?;
        value.as_f64().ok_or_else(|| self.error(format!("expected a number, found {}", value.type_name())))
    }

    /// An error that quotes the expression.
    #[cold]
    pub fn error(&self, message: impl std::fmt::Display) -> InputError {
        self.place.error(format!("in `{}`: {message}", excerpt(&self.text)))
    }
}
