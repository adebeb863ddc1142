//! Copying a kernel and its helpers, with a mark at the start of each block and at each barrier.

use std::collections::HashMap;
use std::sync::Arc;

use super::accesses::Wrapper;
use super::regions::Regions;
use super::sites::{Barrier, Block, LoopSpan, Sites};
use super::sizes::Sizes;
use super::uniform::Varying;
use super::{Goal, operations};
use crate::syntax::{
    Binary, Expr, ExprKind, Function, Location, Loop, Number, Stmt, Type, TypeKind, Unit, VariableId,
};

pub struct Marker<'a> {
    pub unit: &'a Unit,
    pub regions: &'a Regions,
    pub sizes: &'a Sizes<'a>,
    pub goal: Goal,
    pub sites: Sites,
    /// One for each of the sites' accesses that is checked.
    pub wrappers: Vec<Wrapper>,
    /// The block that the code being read belongs to.
    pub block: usize,
    /// The first block of each function that has been copied, and whether it reaches a barrier.
    copied: HashMap<Arc<str>, (usize, bool)>,
    /// The loops around the code being read, the innermost last.
    pub loops: Vec<OpenLoop>,
    /// How many of the function's barriers are still to come.
    barriers_ahead: usize,
    is_kernel: bool,
    varying: Varying,
}

pub struct OpenLoop {
    pub first_block: usize,
    pub is_fixed: bool,
    has_barrier: bool,
}

/// Text of our own in the place of an expression.
pub fn written(text: String) -> Expr {
    Expr::new(ExprKind::Constant(text.into()), Type::default())
}

/// A call that gets the state first.
pub fn with_state(name: &str, arguments: impl IntoIterator<Item = Expr>, ty: Type) -> Expr {
    Expr::new(
        ExprKind::Call(name.into(), [written("clpace".into())].into_iter().chain(arguments).collect()),
        ty,
    )
}

pub fn copy_name(function: &str) -> String {
    format!("clpace_copy_{function}")
}

fn after(mark: Expr, expr: &mut Expr) {
    *expr = Expr { at: expr.at, ..mark.binary(Binary::Comma, expr.clone()) };
}

fn waits_for_group(name: &str) -> bool {
    name == "barrier" || name == "wait_group_events" || name.starts_with("work_group_")
}

impl<'a> Marker<'a> {
    pub fn new(
        unit: &'a Unit,
        regions: &'a Regions,
        sizes: &'a Sizes<'a>,
        varying: Varying,
        goal: Goal,
    ) -> Self {
        Self {
            unit,
            regions,
            sizes,
            goal,
            varying,
            sites: Sites { regions: regions.all.clone(), ..Sites::default() },
            wrappers: Vec::new(),
            block: 0,
            copied: HashMap::new(),
            loops: Vec::new(),
            barriers_ahead: 0,
            is_kernel: false,
        }
    }

    /// The marked body. Its helpers have been marked before.
    pub fn function(&mut self, function: &Function, is_kernel: bool) -> Vec<Stmt> {
        let body = function.body.clone().unwrap_or_default();
        (self.is_kernel, self.barriers_ahead) = (is_kernel, self.barriers_in(&body));
        let mut marked = vec![Stmt::Expr(self.start_block(None, None))];
        self.copied.insert(function.name.clone(), (self.block, self.barriers_ahead > 0));
        self.sites.entry = self.block;
        self.sites.functions.push(function.at);
        if is_kernel {
            marked.extend(function.parameters.iter().filter_map(|id| self.register(*id, "")));
        }
        marked.extend(self.statements(body));
        marked
    }

    fn register(&self, id: VariableId, operator: &str) -> Option<Stmt> {
        let (region, name) = (self.regions.of_variable.get(&id)?, &self.unit.variables[id.0].name);
        Some(Stmt::Expr(written(format!("clpace->base[{region}] = (size_t){operator}{name}"))))
    }

    fn is_barrier(&self, expr: &Expr) -> bool {
        let ExprKind::Call(name, _) = &expr.kind else { return false };
        self.copied.get(name).map_or_else(|| waits_for_group(name), |(_, has_barrier)| *has_barrier)
    }

    fn barriers_in(&self, block: &[Stmt]) -> usize {
        Stmt::all_expressions(block).into_iter().filter(|it| self.is_barrier(it)).count()
    }

    fn start_block(&mut self, parent: Option<usize>, branch: Option<Location>) -> Expr {
        let position = self.sites.next_position();
        self.block = self.sites.blocks.len();
        self.sites.blocks.push(Block { position, parent, branch, starts_loop: None });
        written(format!("clpace_block(clpace, {}, {position})", self.block))
    }

    fn arm(&mut self, body: Vec<Stmt>, parent: usize, branch: Location) -> Vec<Stmt> {
        if body.is_empty() {
            return body;
        }
        let mark = Stmt::Expr(self.start_block(Some(parent), Some(branch)));
        [mark].into_iter().chain(self.statements(body)).collect()
    }

    fn statements(&mut self, block: Vec<Stmt>) -> Vec<Stmt> {
        let mut marked = Vec::new();
        for stmt in block {
            let (before, at) = (self.block, stmt.expressions().first().map(|it| it.at));
            let mut calls = stmt.expressions().into_iter().flat_map(Expr::all);
            let calls_helper =
                calls.any(|it| matches!(&it.kind, ExprKind::Call(name, _) if self.copied.contains_key(name)));
            let joins = calls_helper
                || matches!(
                    stmt,
                    Stmt::If(..) | Stmt::Loop(_) | Stmt::Switch(..) | Stmt::Case(_) | Stmt::Label(_)
                );
            self.statement(stmt, &mut marked);
            if joins {
                marked.push(Stmt::Expr(self.start_block(Some(before), at)));
            }
        }
        marked
    }

    fn statement(&mut self, mut stmt: Stmt, marked: &mut Vec<Stmt>) {
        let decides_barrier = self.decides_barrier(&stmt);
        match &mut stmt {
            // A pragma about rounding has to open its block, where there is now a mark.
            Stmt::Remark(line) if !line.contains("EXTENSION") => return,
            Stmt::Declare(id, value) => {
                value.iter_mut().for_each(|it| self.value(it));
                let registered = self.register(*id, "&");
                marked.push(stmt);
                return marked.extend(registered);
            }
            Stmt::Expr(value) | Stmt::Return(Some(value)) => self.value(value),
            Stmt::Return(None) if self.is_kernel => {
                marked.push(Stmt::Expr(written("clpace_finish(clpace)".into())))
            }
            Stmt::Block(body) => *body = self.statements(std::mem::take(body)),
            Stmt::If(test, then, otherwise) => {
                self.test(test, decides_barrier);
                let parent = self.block;
                for arm in [then, otherwise] {
                    *arm = self.arm(std::mem::take(arm), parent, test.at);
                }
            }
            Stmt::Switch(value, body) => {
                self.value(value);
                let (parent, first) = (self.block, self.sites.blocks.len());
                *body = self.statements(std::mem::take(body));
                for block in
                    self.sites.blocks[first..].iter_mut().filter(|it| it.branch.is_none_or(|at| at.line == 0))
                {
                    (block.parent, block.branch) = (Some(parent), Some(value.at));
                }
                if decides_barrier {
                    *value = with_state("clpace_decide", [value.clone()], Number::Long.into());
                }
            }
            Stmt::Loop(it) => {
                let before = self.any_loop(it, decides_barrier);
                return marked.push(Stmt::Block(before.into_iter().chain([stmt]).collect()));
            }
            Stmt::Assembly(text, _) => {
                self.sites.has_hidden_order |= text.contains("sync") || text.contains("bar")
            }
            _ => {}
        }
        marked.push(stmt);
    }

    /// Whether work-items that go different ways here may come to different barriers.
    fn decides_barrier(&self, stmt: &Stmt) -> bool {
        let may_differ = stmt.expressions().first().is_some_and(|test| self.varying.may_differ(test));
        if !self.goal.checks()
            || !may_differ
            || !matches!(stmt, Stmt::If(..) | Stmt::Loop(_) | Stmt::Switch(..))
        {
            return false;
        }
        let whole = std::slice::from_ref(stmt);
        let skips_one = |inner: &&Stmt| match inner {
            Stmt::Return(_) | Stmt::Goto(_) => {
                self.barriers_ahead > 0 || self.loops.iter().any(|it| it.has_barrier)
            }
            Stmt::Break | Stmt::Continue => {
                !matches!(stmt, Stmt::Loop(_)) && self.loops.last().is_some_and(|it| it.has_barrier)
            }
            _ => false,
        };
        self.barriers_in(whole) > 0 || Stmt::all(whole).iter().any(skips_one)
    }

    fn test(&mut self, test: &mut Expr, decides_barrier: bool) {
        self.value(test);
        if decides_barrier {
            let truth = test.clone().binary(Binary::NotEqual, Expr::int(0));
            *test = Expr { at: test.at, ..with_state("clpace_decide", [truth], Number::Long.into()) };
        }
    }

    /// Gives the statements that have to come before it.
    fn any_loop(&mut self, it: &mut Loop, decides_barrier: bool) -> Vec<Stmt> {
        let is_fixed = self.is_fixed(it);
        let has_barrier = self.barriers_in(&it.body) > 0;
        // Written out, the added code would take long to build.
        it.hints.clear();
        let before = self.statements(std::mem::take(&mut it.init));
        let branch = it.test.as_ref().map(|test| test.at);
        self.start_block(Some(self.block), branch);
        let first_block = self.block;
        self.loops.push(OpenLoop { first_block, is_fixed, has_barrier });
        let mut test = it.test.take().unwrap_or_else(|| Expr::int(1));
        if !it.tests_last {
            self.test(&mut test, decides_barrier);
        }
        it.body = self.arm(std::mem::take(&mut it.body), first_block, branch.unwrap_or_default());
        let end_of_pass = self.start_block(Some(first_block), branch);
        if it.tests_last {
            self.test(&mut test, decides_barrier);
            after(end_of_pass, &mut test);
        } else if let Some(step) = &mut it.step {
            self.value(step);
            after(end_of_pass, step);
        } else {
            it.step = Some(end_of_pass);
        }
        self.loops.pop();
        let (end, start) = (self.sites.positions, &mut self.sites.blocks[first_block]);
        start.starts_loop = Some(LoopSpan { end, is_fixed });
        let mark = written(format!("clpace_loop(clpace, {first_block}, {}, {end})", start.position));
        if it.tests_last {
            it.body.insert(0, Stmt::Expr(mark));
        } else {
            after(mark, &mut test);
        }
        it.test = Some(test);
        before
    }

    fn is_fixed(&self, it: &Loop) -> bool {
        let first = match &it.init[..] {
            [Stmt::Declare(_, Some(first))] => first,
            [Stmt::Expr(Expr { kind: ExprKind::Assign(None, _, first), .. })] => &**first,
            _ => return false,
        };
        let Some(Expr { kind: ExprKind::Binary(_, counter, limit), .. }) = &it.test else { return false };
        counter.as_variable().is_some() && [first, limit].iter().all(|it| self.sizes.constant(it).is_some())
    }

    /// An operand that is evaluated only sometimes gets a block of its own, if it has anything to count.
    pub fn conditional_value(&mut self, operand: &mut Expr, branch: Location) {
        let has_work = |it: &&Expr| match it.kind {
            ExprKind::Index(..)
            | ExprKind::Call(..)
            | ExprKind::Assign(..)
            | ExprKind::Unary(..)
            | ExprKind::Member(..) => true,
            ExprKind::Binary(..) => it.ty.has_floats(),
            _ => false,
        };
        if operations::is_constant(operand) || !operand.all().iter().any(has_work) {
            return self.value(operand);
        }
        let outer = self.block;
        let mark = self.start_block(Some(outer), Some(branch));
        self.value(operand);
        after(mark, operand);
        self.block = outer;
    }

    /// Says whether it was a call of a helper or a barrier. Its arguments have been marked.
    pub fn helper_or_barrier(&mut self, call: &mut Expr) -> bool {
        self.barriers_ahead = self.barriers_ahead.saturating_sub(self.is_barrier(call).into());
        let ExprKind::Call(name, arguments) = &call.kind else { return false };
        if let Some(&(entry, _)) = self.copied.get(name) {
            self.sites.blocks[entry].parent.get_or_insert(self.block);
            call.kind = with_state(&copy_name(name), arguments.clone(), Type::default()).kind;
            return true;
        }
        self.sites.has_hidden_order |= name.contains("sub_group");
        if !waits_for_group(name) {
            return false;
        }
        let is_plain = name.ends_with("barrier");
        let fences = match arguments.first() {
            Some(fences) if is_plain => fences.clone(),
            _ => written("CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE".into()),
        };
        let (nth, position) = (self.sites.barriers.len() as i128, self.sites.next_position());
        self.sites.barriers.push(Barrier { position, at: call.at });
        let mark = with_state(
            "clpace_passed",
            [Expr::int(nth), Expr::int(position.into()), fences],
            TypeKind::Void.into(),
        );
        if self.goal == Goal::Barriers && is_plain {
            *call = mark;
        } else {
            after(mark, call);
        }
        true
    }
}
