//! A short row that each pass of an outer loop reads again is copied into a private array before that loop.
//!
//! It needs a read-only buffer, and an inner loop of a constant length that each pass runs.

use std::collections::HashMap;
use std::slice::from_ref;

use super::analysis::{Buffers, Values, accesses, changed_in, declared_in, has_own, is_addressed};
use super::build::{change_blocks, counting};
use super::prepare::Axis;
use super::scope::Scope;
use crate::syntax::{Expr, Number, Stmt, VariableId};

const LONGEST_ROW: i128 = 128;

/// Says whether it found such a row.
pub fn keep_rows(scope: &mut Scope, body: &mut Vec<Stmt>, axes: &[Axis]) -> bool {
    let finder = Finder { values: Values::of(scope, body), buffers: Buffers::of(scope, body), axes };
    let mut has_found = false;
    change_blocks(body, &mut |block| {
        for mut stmt in std::mem::take(block) {
            while let Some(row) = finder.first_row(scope, &stmt) {
                block.extend(row.copy(scope, &mut stmt));
                has_found = true;
            }
            block.push(stmt);
        }
    });
    has_found
}

struct Finder<'a> {
    values: Values,
    buffers: Buffers,
    axes: &'a [Axis],
}

struct Row {
    buffer: VariableId,
    /// As the inner loop names it, and as code before the outer loop can.
    element: Expr,
    outside: Expr,
    counter: VariableId,
    first: i128,
    len: i128,
}

impl Finder<'_> {
    fn first_row(&self, scope: &Scope, stmt: &Stmt) -> Option<Row> {
        let Stmt::Loop(outer) = stmt else { return None };
        let (own, changed) = (declared_in(from_ref(stmt)), changed_in(from_ref(stmt)));
        let reached = outer.body.iter().take_while(|it| !has_own(from_ref(*it), &Stmt::Break));
        let inner_loops =
            reached.filter_map(|it| if let Stmt::Loop(inner) = it { Some(inner) } else { None });
        inner_loops.filter(|_| self.values.always_runs(outer)).find_map(|inner| {
            let counted = self
                .values
                .counted(inner)
                .filter(|it| it.step == 1 && !has_own(&inner.body, &Stmt::Break))?;
            let len = counted.trips.filter(|len| (2..=LONGEST_ROW).contains(len))?;
            let (counter, first) = (counted.counter, self.values.constant(&counted.start)?);
            let moves =
                |id| id != counter && (own.contains(&id) || changed.contains(&id) || self.values.changes(id));
            self.values.certain(&inner.body).into_iter().find_map(|access| {
                let outside = self.values.expanded(access.expr, &|id| own.contains(&id))?;
                // A row that all work-items share is in a cache already.
                let is_own = self.axes.iter().any(|it| self.values.stride_along(&outside, it.id) != Some(0));
                let is_row = self.buffers.is_read_only(&access)
                    && outside.ty.numbers().is_some()
                    && outside.variables().any(|id| id == counter)
                    && !outside.variables().any(moves)
                    && scope.helpers.is_pure(&outside)
                    && accesses(&outside).len() == 1
                    && !is_addressed(&inner.body, access.expr);
                let (buffer, element) = (self.buffers.root(access.pointer)?, access.expr.clone());
                (is_own && is_row).then_some(Row { buffer, element, outside, counter, first, len })
            })
        })
    }
}

impl Row {
    /// Makes the loop read the array, and gives the statements that fill it.
    fn copy(self, scope: &mut Scope, outer: &mut Stmt) -> [Stmt; 2] {
        let ty = self.element.ty.unqualified().array(self.len as u64);
        let array = scope.add(&format!("{}_row", scope.name(self.buffer)), ty);
        let kept = scope.read(array).index(scope.read(self.counter).offset(-self.first));
        Stmt::change_expressions(std::slice::from_mut(outer), &mut |expr| {
            if *expr == self.element {
                *expr = kept.clone();
            }
        });
        let (place, mut source) = (scope.add(&scope.name(self.counter), Number::Int), self.outside);
        let counter = scope.read(place).offset(self.first).converted(scope.ty(self.counter));
        source.replace(&HashMap::from([(self.counter, counter)]));
        let fill = scope.read(array).index(scope.read(place)).set(source);
        [Stmt::Declare(array, None), Stmt::Loop(counting(scope, place, self.len, 1, vec![fill]).into())]
    }
}
