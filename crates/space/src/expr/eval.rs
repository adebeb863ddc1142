//! Evaluating a resolved tree.

use super::Value;
use super::outcome::{Evaluated, too_long};
use super::tree::Tree;
use clpace_base::limits;

/// A list is copied a few times on its way through a comprehension and `list()`.
const ITEMS_HANDLED: usize = 10 * limits::LIST_ITEMS;

pub struct Evaluator<'a> {
    slots: &'a [Value],
    loop_variables: Vec<Value>,
    /// Bounds the work of nested comprehensions, whose lists may each be short.
    items_left: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(slots: &'a [Value]) -> Self {
        Self { slots, loop_variables: Vec::new(), items_left: ITEMS_HANDLED }
    }

    pub fn is_true(&mut self, tree: &Tree) -> Result<bool, String> {
        match self.small_comparison(tree) {
            Some(holds) => Ok(holds),
            None => Ok(self.eval(tree)?.is_true()),
        }
    }

    pub fn eval(&mut self, tree: &Tree) -> Evaluated {
        if let Some(int) = self.small_int(tree) {
            return Ok(Value::Int(int.into()));
        }
        let value = match tree {
            Tree::Constant(value) => return Ok(value.clone()),
            Tree::Name(name) => return Err(format!("unknown name `{name}`")),
            Tree::Slot(slot) => self.slots.get(*slot).cloned().ok_or("the value is not known here")?,
            Tree::LoopVariable(outwards) => {
                self.loop_variables.iter().rev().nth(*outwards).cloned().ok_or("no such loop")?
            }
            Tree::Unary(operator, operand) => operator.apply(&self.eval(operand)?)?,
            Tree::Chain(first, rest) => {
                let mut value = self.eval(first)?;
                for (operator, operand) in rest {
                    value = operator.apply(&value, &self.eval(operand)?)?;
                    self.charge(&value)?;
                }
                return Ok(value);
            }
            Tree::Compare(first, rest) => {
                let mut left = self.eval(first)?;
                for (comparison, operand) in rest {
                    let right = self.eval(operand)?;
                    if !comparison.holds(&left, &right)? {
                        return Ok(Value::Bool(false));
                    }
                    left = right;
                }
                Value::Bool(true)
            }
            Tree::And(operands) => return self.first_that_is(false, operands),
            Tree::Or(operands) => return self.first_that_is(true, operands),
            Tree::Conditional(parts) => {
                let [test, yes, no] = &**parts;
                let chosen = if self.is_true(test)? { yes } else { no };
                return self.eval(chosen);
            }
            Tree::List(items) => Value::List(self.each(items)?.into()),
            Tree::Call(_, function, arguments) => function(&self.each(arguments)?)?,
            Tree::ForEach(_, parts) => self.for_each(&parts[0], &parts[1])?,
        };
        self.charge(&value)?;
        Ok(value)
    }

    /// Builds each constant list once, where a fill would build it for every element. Within a `for`, a list
    /// stays as it is, and so counts against the limit on each pass.
    pub fn fold_lists(&mut self, tree: &mut Tree) {
        if matches!(tree, Tree::List(_) | Tree::ForEach(..) | Tree::Call(..))
            && let Ok(value) = self.eval(tree)
        {
            *tree = Tree::Constant(value);
        } else if !matches!(tree, Tree::ForEach(..)) {
            for child in tree.children() {
                self.fold_lists(child);
            }
        }
    }

    /// Constraints are evaluated millions of times, and nearly all are plain integer arithmetic.
    #[inline(always)]
    fn small_int(&self, tree: &Tree) -> Option<i64> {
        let value = match tree {
            Tree::Slot(slot) => self.slots.get(*slot)?,
            Tree::Constant(value) => value,
            _ => return self.small_chain(tree),
        };
        if let Value::Int(int) = value { i64::try_from(*int).ok() } else { None }
    }

    fn small_chain(&self, tree: &Tree) -> Option<i64> {
        let Tree::Chain(first, rest) = tree else { return None };
        let mut value = self.small_int(first)?;
        for (operator, operand) in rest {
            value = operator.on_small_ints(value, self.small_int(operand)?)?;
        }
        Some(value)
    }

    fn small_comparison(&self, tree: &Tree) -> Option<bool> {
        let Tree::Compare(first, rest) = tree else { return None };
        let mut left = self.small_int(first)?;
        for (comparison, operand) in rest {
            let right = self.small_int(operand)?;
            if !comparison.accepts(left.cmp(&right))? {
                return Some(false);
            }
            left = right;
        }
        Some(true)
    }

    fn each(&mut self, trees: &[Tree]) -> Result<Vec<Value>, String> {
        trees.iter().map(|tree| self.eval(tree)).collect()
    }

    fn first_that_is(&mut self, truth: bool, operands: &[Tree]) -> Evaluated {
        let mut value = Value::Bool(!truth);
        for operand in operands {
            value = self.eval(operand)?;
            if value.is_true() == truth {
                break;
            }
        }
        Ok(value)
    }

    fn for_each(&mut self, source: &Tree, body: &Tree) -> Evaluated {
        let source = self.eval(source)?;
        self.charge(&source)?;
        let Value::List(source) = source else { return Err("`for` needs a list".into()) };
        let mut joined = Vec::new();
        for item in source.iter() {
            self.loop_variables.push(item.clone());
            let items = self.eval(body);
            self.loop_variables.pop();
            if let Value::List(items) = items? {
                joined.extend_from_slice(&items);
            }
            if joined.len() > limits::LIST_ITEMS {
                return Err(too_long());
            }
        }
        Ok(Value::List(joined.into()))
    }

    /// Lists inside lists count too: repeating one is cheap, but comparing or printing it is not.
    fn charge(&mut self, value: &Value) -> Result<(), String> {
        if let Value::List(items) = value {
            self.items_left = self.items_left.checked_sub(items.len()).ok_or_else(too_long)?;
            items.iter().try_for_each(|item| self.charge(item))?;
        }
        Ok(())
    }
}
