//! The variables that a loop changes only by adding to them.

use std::collections::BTreeMap;

use super::changes::{increment, root};
use crate::syntax::{Binary, Expr, ExprKind, Loop, Stmt, VariableId};

/// The group of the steps that every iteration takes.
pub const ALWAYS: usize = 0;

/// An addition that runs at most once in an iteration.
pub struct Step<'a> {
    pub sign: i128,
    /// `None` is 1.
    pub amount: Option<&'a Expr>,
    /// When an iteration starts, the steps of one group have all been taken equally often.
    pub group: usize,
}

struct StepFinder<'a> {
    steps: BTreeMap<VariableId, Vec<Step<'a>>>,
    groups: usize,
    /// A `continue` can come between any two steps of the body.
    may_skip: bool,
}

/// Each variable that has steps, and no other change.
pub fn of(repeat: &Loop) -> BTreeMap<VariableId, Vec<Step<'_>>> {
    let may_skip = Stmt::all(&repeat.body).contains(&&Stmt::Continue);
    let mut finder = StepFinder { steps: BTreeMap::new(), groups: 0, may_skip };
    finder.block(&repeat.body, ALWAYS);
    if let Some(step) = &repeat.step {
        finder.expression(step, ALWAYS);
    }
    let mut all = Stmt::all_expressions(&repeat.body);
    all.extend(repeat.test.iter().chain(&repeat.step).flat_map(Expr::all));
    let changed: Vec<VariableId> = all.into_iter().filter_map(target).filter_map(root).collect();
    finder.steps.retain(|id, steps| changed.iter().filter(|it| *it == id).count() == steps.len());
    finder.steps
}

/// What an expression itself changes.
pub fn target(expression: &Expr) -> Option<&Expr> {
    match &expression.kind {
        ExprKind::Assign(_, place, _) => Some(place),
        ExprKind::Unary(operator, place) if operator.is_step() => Some(place),
        _ => None,
    }
}

impl<'a> StepFinder<'a> {
    fn new_group(&mut self) -> usize {
        self.groups += 1;
        self.groups
    }

    fn block(&mut self, block: &'a [Stmt], group: usize) {
        for statement in block {
            let group = if self.may_skip { self.new_group() } else { group };
            match statement {
                Stmt::Expr(expression) | Stmt::Declare(_, Some(expression)) => {
                    self.expression(expression, group)
                }
                Stmt::Block(inner) => self.block(inner, group),
                Stmt::If(_, then, otherwise) => {
                    for branch in [then, otherwise] {
                        let group = self.new_group();
                        self.block(branch, group);
                    }
                }
                _ => {}
            }
        }
    }

    fn expression(&mut self, expression: &'a Expr, group: usize) {
        if let Some(id) = target(expression).and_then(Expr::as_variable)
            && let Some((sign, amount)) = addition(expression, id)
        {
            self.steps.entry(id).or_default().push(Step { sign, amount, group });
        }
        // These may leave an operand out, as a list does whose designators repeat.
        let may_skip = matches!(
            expression.kind,
            ExprKind::Conditional(..) | ExprKind::Binary(Binary::And | Binary::Or, ..) | ExprKind::List(_)
        );
        if !may_skip {
            expression.operands().into_iter().for_each(|it| self.expression(it, group));
        }
    }
}

/// The sign and the amount of `++id`, `id += amount`, `id = id + amount` and their like.
fn addition(expression: &Expr, id: VariableId) -> Option<(i128, Option<&Expr>)> {
    let (operator, amount) = match &expression.kind {
        ExprKind::Unary(operator, _) => return Some((increment(*operator)?, None)),
        ExprKind::Assign(Some(operator), _, amount) => (operator, amount),
        ExprKind::Assign(None, _, value) => match &value.kind {
            ExprKind::Binary(operator, own, amount) if own.as_variable() == Some(id) => (operator, amount),
            _ => return None,
        },
        _ => return None,
    };
    match operator {
        Binary::Add => Some((1, Some(amount))),
        Binary::Subtract => Some((-1, Some(amount))),
        _ => None,
    }
}
