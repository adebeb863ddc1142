//! One work-item does the work of several. They share each loop and each value that is the same for them.
//!
//! It needs work-items that do not wait for each other. The body is written for one of them, in terms of a
//! lane counter for each axis. A variable that depends on counters becomes an array over them, and a statement
//! that does is put in loops over them.

use std::collections::{BTreeSet, HashMap};
use std::slice::from_ref;

use super::analysis::{changed_in, declared_in, escaped_in, has_own};
use super::build::{replace_in, unrolled};
use super::scope::Scope;
use crate::syntax::{Binary, Expr, ExprKind, Stmt, TypeKind, VariableId};

/// The work-items that merge along one axis.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub counter: VariableId,
    pub count: i128,
}

/// A bit for each of the [`Lanes`] that something depends on.
type Axes = u8;

/// `lanes` has the fastest axis first. Loops of `element_counter` go over a vector, and are not worth sharing.
pub fn merge(
    scope: &mut Scope,
    body: &[Stmt],
    lanes: &[Lanes],
    element_counter: Option<VariableId>,
) -> Vec<Stmt> {
    let axes = lanes.iter().enumerate().map(|(bit, it)| (it.counter, 1 << bit)).collect();
    let escaped = escaped_in(body).into_iter().filter(|id| !scope.ty(*id).innermost().qualifiers.is_const);
    let escaped: BTreeSet<_> = &escaped.collect() & &declared_in(body);
    let mut merger = Merger { scope, lanes, element_counter, escaped, axes, elements: HashMap::new() };
    merger.axes.extend(merger.escaped.iter().map(|id| (*id, (1 << lanes.len()) - 1)));
    while merger.spread(body) {}
    merger.block(body)
}

struct Merger<'a> {
    scope: &'a mut Scope,
    lanes: &'a [Lanes],
    element_counter: Option<VariableId>,
    escaped: BTreeSet<VariableId>,
    axes: HashMap<VariableId, Axes>,
    /// For each variable in scope that has become an array, the element of the present lanes.
    elements: HashMap<VariableId, Expr>,
}

impl Merger<'_> {
    fn of_variable(&self, id: VariableId) -> Axes {
        self.axes.get(&id).copied().unwrap_or(0)
    }

    fn of_expr(&self, expr: &Expr) -> Axes {
        let own = |it: &Expr| match it.as_variable() {
            Some(id) => self.of_variable(id),
            // Only staging has put barriers here, and each is for the merged work-item.
            None if self.scope.helpers.conduct(it).waits => 0,
            None if self.scope.helpers.acts_on_memory(it) => (1 << self.lanes.len()) - 1,
            None => 0,
        };
        expr.all().into_iter().fold(0, |all, it| all | own(it))
    }

    /// Of the statement and of everything in it.
    fn of_stmt(&self, stmt: &Stmt) -> Axes {
        let own = if let Stmt::Declare(id, _) = stmt { self.of_variable(*id) } else { 0 };
        let own = stmt.expressions().into_iter().fold(own, |all, it| all | self.of_expr(it));
        stmt.blocks().into_iter().flatten().fold(own, |all, it| all | self.of_stmt(it))
    }

    /// Whether it runs once for all lanes. The statements in it may still not.
    fn is_shared(&self, stmt: &Stmt) -> bool {
        let is_head_shared = stmt.expressions().into_iter().all(|it| self.of_expr(it) == 0);
        match stmt {
            Stmt::Declare(..) => self.of_stmt(stmt) == 0,
            Stmt::Loop(it) => {
                is_head_shared
                    && it.init.iter().all(|it| self.is_shared(it))
                    && self.breaks_together(&it.body)
            }
            Stmt::Switch(_, cases) => is_head_shared && self.breaks_together(cases),
            _ => is_head_shared,
        }
    }

    fn breaks_together(&self, block: &[Stmt]) -> bool {
        let mut breaking = block.iter().filter(|it| has_own(from_ref(*it), &Stmt::Break));
        breaking
            .all(|it| self.is_shared(it) && it.blocks().into_iter().all(|inner| self.breaks_together(inner)))
    }

    /// What a statement of some lanes changes depends on those lanes. Says whether anything was learnt.
    fn spread(&mut self, block: &[Stmt]) -> bool {
        let mut has_grown = false;
        for stmt in block {
            if !self.is_shared(stmt) {
                let (axes, mut changed) = (self.of_stmt(stmt), changed_in(from_ref(stmt)));
                changed = &changed - &declared_in(from_ref(stmt));
                changed.extend(if let Stmt::Declare(id, _) = stmt { Some(*id) } else { None });
                for id in changed {
                    let known = self.of_variable(id);
                    has_grown |= axes & !known != 0;
                    self.axes.insert(id, known | axes);
                }
            }
            for inner in stmt.blocks() {
                has_grown |= self.spread(inner);
            }
        }
        has_grown
    }

    fn along(&self, axes: Axes) -> Vec<Lanes> {
        self.lanes.iter().enumerate().filter(|(bit, _)| axes >> bit & 1 == 1).map(|(_, it)| *it).collect()
    }

    fn block(&mut self, block: &[Stmt]) -> Vec<Stmt> {
        let (outer, mut merged, mut rest) = (self.elements.clone(), Vec::new(), block);
        while let Some(first) = rest.first() {
            let axes = self.of_stmt(first);
            let joins = |it: &&Stmt| {
                !self.is_shared(it)
                    && self.of_stmt(it) == axes
                    && !self.has_list(it)
                    && self.looping_arm(it).is_none()
            };
            let (run, after) = rest.split_at(rest.iter().take_while(joins).count().max(1));
            if self.is_shared(first) {
                merged.push(self.shared(first));
            } else if let Stmt::Declare(id, Some(value)) = first
                && self.has_list(first)
            {
                let value = self.list_of(value, &self.along(axes));
                merged.push(Stmt::Declare(self.array_for(*id), Some(value)));
            } else if let Some(arm) = self.looping_arm(first) {
                self.shared_where_all_agree(first, arm, &mut merged);
            } else {
                self.for_each_lane(run, after, &mut merged);
            }
            rest = after;
        }
        self.elements = outer;
        merged
    }

    fn shared(&mut self, stmt: &Stmt) -> Stmt {
        let mut stmt = stmt.clone();
        for inner in stmt.blocks_mut() {
            *inner = self.block(inner);
        }
        stmt
    }

    /// Whether it declares a variable with a first value that cannot be assigned.
    fn has_list(&self, stmt: &Stmt) -> bool {
        let Stmt::Declare(id, Some(value)) = stmt else { return false };
        matches!(value.kind, ExprKind::List(_)) || matches!(self.scope.ty(*id).kind, TypeKind::Array(..))
    }

    fn list_of(&self, value: &Expr, lanes: &[Lanes]) -> Expr {
        let mut value = value.clone();
        value.replace(&self.elements);
        for it in lanes {
            let items =
                (0..it.count).map(|lane| ("".into(), value.substituted(it.counter, &Expr::int(lane))));
            value = Expr::new(ExprKind::List(items.collect()), TypeKind::Unknown);
        }
        value
    }

    fn array_for(&mut self, id: VariableId) -> VariableId {
        let (lanes, ty) = (self.along(self.of_variable(id)), self.scope.ty(id));
        let element = if matches!(ty.kind, TypeKind::Array(..)) { ty.clone() } else { ty.unqualified() };
        let array = self.scope.retyped(id, lanes.iter().fold(element, |ty, it| ty.array(it.count as u64)));
        let index = |whole: Expr, it: &Lanes| whole.index(self.scope.read(it.counter));
        self.elements.insert(id, lanes.iter().rev().fold(self.scope.read(array), index));
        array
    }

    fn in_lane_loops(&self, mut body: Vec<Stmt>, axes: Axes) -> Vec<Stmt> {
        replace_in(&mut body, &self.elements);
        self.along(axes).iter().fold(body, |body, it| vec![unrolled(self.scope, it.counter, it.count, body)])
    }

    /// A variable that nothing `after` the run names stays as it is.
    fn for_each_lane(&mut self, run: &[Stmt], after: &[Stmt], merged: &mut Vec<Stmt>) {
        let mut body = Vec::new();
        for stmt in run {
            match stmt {
                Stmt::Declare(id, value)
                    if self.escaped.contains(id) || after.iter().any(|it| it.mentions(*id)) =>
                {
                    merged.push(Stmt::Declare(self.array_for(*id), None));
                    body.extend(value.clone().map(|value| self.scope.read(*id).set(value)));
                }
                _ => body.push(stmt.clone()),
            }
        }
        if !body.is_empty() {
            merged.extend(self.in_lane_loops(body, self.of_stmt(&run[0])));
        }
    }

    /// Which arm of an `if` has a loop that lanes could share: `true` for the first.
    fn looping_arm(&self, stmt: &Stmt) -> Option<bool> {
        let Stmt::If(test, then, otherwise) = stmt else { return None };
        let is_worth_sharing = |stmt: &&Stmt| match stmt {
            Stmt::Loop(it) => {
                self.is_shared(stmt)
                    && self.element_counter.is_none_or(|id| !declared_in(&it.init).contains(&id))
            }
            _ => false,
        };
        let arms = [(true, then), (false, otherwise)];
        let (holds, _) = arms.into_iter().find(|(_, arm)| Stmt::all(arm).iter().any(is_worth_sharing))?;
        self.scope.helpers.is_pure(test).then_some(holds)
    }

    /// Neighbours mostly take the same arm. Where they do not, each runs alone.
    fn shared_where_all_agree(&mut self, stmt: &Stmt, holds: bool, merged: &mut Vec<Stmt>) {
        let Stmt::If(test, then, otherwise) = stmt else { return };
        let agree = self.scope.bind("all_agree", Expr::int(1), merged);
        let wanted = if holds { test.clone() } else { test.clone().negated() };
        let vote = agree.clone().set(agree.clone().binary(Binary::And, wanted));
        merged.extend(self.in_lane_loops(vec![vote], self.of_expr(test)));
        let alone = self.in_lane_loops(vec![stmt.clone()], self.of_stmt(stmt));
        merged.push(Stmt::If(agree, self.block(if holds { then } else { otherwise }), alone));
    }
}
