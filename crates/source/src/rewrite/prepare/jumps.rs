//! Turning `return`, `continue` and `break` into branches, so that work-items can share the code around them.

use std::slice::from_ref;

use crate::rewrite::analysis::{changed_place, declared_in, has_own, may_fault};
use crate::rewrite::build::{change_blocks, prepend, when};
use crate::rewrite::scope::Scope;
use crate::syntax::{Binary, Expr, Loop, Number, Stmt};

/// Any value that they return must have been stored before.
pub fn remove_returns(scope: &mut Scope, body: &mut Vec<Stmt>) {
    remove(scope, body, &Stmt::Return(None), "returned");
}

pub fn remove_continues(scope: &mut Scope, body: &mut Vec<Stmt>) {
    change_blocks(body, &mut |block| {
        for stmt in block {
            if let Stmt::Loop(it) = stmt {
                remove(scope, &mut it.body, &Stmt::Continue, "skipped");
            }
        }
    });
}

/// The body must have no `continue`.
pub fn remove_breaks(scope: &mut Scope, body: &mut Vec<Stmt>) {
    change_blocks(body, &mut |block| {
        for mut stmt in std::mem::take(block) {
            if let Stmt::Loop(it) = &mut stmt
                && has_own(&it.body, &Stmt::Break)
            {
                let flag = scope.bind("stopped", Expr::int(0), block);
                end_by_flag(scope, it, flag);
            }
            block.push(stmt);
        }
    });
}

fn end_by_flag(scope: &Scope, it: &mut Loop, flag: Expr) {
    // A step that only moves the loop's own counters may run once too often.
    let own = declared_in(&it.init);
    let is_harmless = |step: &Expr| {
        let is_own = |place: &Expr| place.as_variable().is_some_and(|id| own.contains(&id));
        step.all().into_iter().filter_map(changed_place).all(is_own) && !may_fault(step, &scope.helpers)
    };
    it.body.extend(it.step.take_if(|step| !is_harmless(step)).map(Stmt::Expr));
    it.body = Removal { jump: &Stmt::Break, flag: &flag }.block(std::mem::take(&mut it.body));
    it.test = Some(match it.test.take() {
        Some(test) => flag.negated().binary(Binary::And, test),
        None => flag.negated(),
    });
}

fn remove(scope: &mut Scope, block: &mut Vec<Stmt>, jump: &Stmt, flag_name: &str) {
    if has_own(block, jump) {
        let flag = scope.add(flag_name, Number::Int);
        *block = Removal { jump, flag: &scope.read(flag) }.block(std::mem::take(block));
        prepend(block, Stmt::Declare(flag, Some(Expr::int(0))));
    }
}

/// Each jump sets `flag`, which is removed later where nothing tests it.
struct Removal<'a> {
    jump: &'a Stmt,
    flag: &'a Expr,
}

impl Removal<'_> {
    fn always_jumps(&self, block: &[Stmt]) -> bool {
        block.iter().any(|stmt| match stmt {
            Stmt::If(_, then, otherwise) => self.always_jumps(then) && self.always_jumps(otherwise),
            _ => stmt == self.jump,
        })
    }

    fn block(&self, mut block: Vec<Stmt>) -> Vec<Stmt> {
        let Some(first) = block.iter().position(|it| has_own(from_ref(it), self.jump)) else { return block };
        let mut rest = block.split_off(first + 1);
        match &mut block[first] {
            Stmt::If(test, then, otherwise) => {
                if self.always_jumps(then) {
                    *test = test.clone().negated();
                    std::mem::swap(then, otherwise);
                }
                if self.always_jumps(otherwise) {
                    then.append(&mut rest);
                }
                [then, otherwise].into_iter().for_each(|arm| *arm = self.block(std::mem::take(arm)));
            }
            Stmt::Block(inner) => *inner = self.block(std::mem::take(inner)),
            Stmt::Loop(it) => self.leave_by_break(&mut it.body),
            Stmt::Switch(_, cases) => self.leave_by_break(cases),
            jump => {
                *jump = self.flag.clone().set(Expr::int(1));
                rest.clear();
            }
        }
        if !rest.is_empty() {
            block.push(when(self.flag.clone().negated(), self.block(rest)));
        }
        block
    }

    /// For the body of a loop or a `switch` that the jump leaves.
    fn leave_by_break(&self, block: &mut Vec<Stmt>) {
        for mut stmt in std::mem::take(block) {
            if stmt == *self.jump {
                block.extend([self.flag.clone().set(Expr::int(1)), Stmt::Break]);
                continue;
            }
            let has_jump = has_own(from_ref(&stmt), self.jump);
            let takes_breaks = matches!(stmt, Stmt::Loop(_) | Stmt::Switch(..));
            if has_jump {
                stmt.blocks_mut().into_iter().for_each(|inner| self.leave_by_break(inner));
            }
            block.push(stmt);
            if has_jump && takes_breaks {
                block.push(when(self.flag.clone(), vec![Stmt::Break]));
            }
        }
    }
}
