//! Writing helper functions into the kernel, so that their loops and indices can be rewritten with it.

use std::collections::{BTreeSet, HashMap};

use super::declarations::{flatten, length_variables, needs_its_block};
use super::jumps::remove_returns;
use crate::rewrite::analysis::{changed_in, declared_in, escaped_in};
use crate::rewrite::build::{change_blocks, replace_in};
use crate::rewrite::scope::Scope;
use crate::syntax::{Binary, Expr, ExprKind, Function, Space, Stmt, TypeKind, Unary, Unit, VariableId};

/// Calls stay calls once so many expressions have been copied.
const MOST_COPIED: usize = 6000;

pub fn inline_calls(scope: &mut Scope, unit: &Unit, body: &mut Vec<Stmt>) {
    let mut inliner = Inliner { scope, unit, copied: 0, escaped: escaped_in(body) };
    change_blocks(body, &mut |block| {
        let mut next = 0;
        while next < block.len() {
            let before = inliner.first_call(&mut block[next]);
            // What was put in may have calls of its own.
            match before {
                Some(before) => drop(block.splice(next..next, before)),
                None => next += 1,
            }
        }
    });
    Stmt::change_expressions(body, &mut |expr| {
        if let ExprKind::Unary(Unary::Dereference, pointer) = &expr.kind
            && let ExprKind::Unary(Unary::Address, place) = &pointer.kind
        {
            *expr = (**place).clone();
        }
    });
}

struct Inliner<'a> {
    scope: &'a mut Scope,
    unit: &'a Unit,
    copied: usize,
    /// The variables that a helper could change.
    escaped: BTreeSet<VariableId>,
}

impl<'a> Inliner<'a> {
    /// Replaces one call in the statement's own expressions, and gives what must run before it.
    fn first_call(&mut self, stmt: &mut Stmt) -> Option<Vec<Stmt>> {
        let runs_once = !matches!(stmt, Stmt::Loop(_) | Stmt::Case(_));
        stmt.expressions_mut().into_iter().find_map(|expr| self.first_call_in(expr, runs_once))
    }

    fn first_call_in(&mut self, expr: &mut Expr, runs_once: bool) -> Option<Vec<Stmt>> {
        let is_ordered = matches!(
            expr.kind,
            ExprKind::Conditional(..) | ExprKind::Binary(Binary::And | Binary::Or | Binary::Comma, ..)
        );
        for (nth, operand) in expr.operands_mut().into_iter().enumerate() {
            if let Some(before) = self.first_call_in(operand, runs_once && (nth == 0 || !is_ordered)) {
                return Some(before);
            }
        }
        let ExprKind::Call(name, arguments) = &expr.kind else { return None };
        let function = self.inlinable(name).filter(|it| it.parameters.len() == arguments.len())?;
        let (value, before) = match self.formula(function, arguments) {
            Some(value) => (value, Vec::new()),
            None if runs_once => self.statements(function, arguments),
            None => return None,
        };
        self.copied += value.all().len() + Stmt::all_expressions(&before).len();
        self.escaped.extend(escaped_in(&before));
        *expr = value;
        Some(before)
    }

    fn inlinable(&self, name: &str) -> Option<&'a Function> {
        let mut named = self.unit.functions().filter(|it| &*it.name == name);
        let (function, overload) = (named.next()?, named.next());
        let is_movable = |stmt: &&Stmt| match stmt {
            Stmt::Goto(_) | Stmt::Label(_) | Stmt::Assembly(..) => false,
            Stmt::Case(_) => true,
            Stmt::Declare(id, _) => {
                let variable = &self.scope.variables[id.0];
                let is_private = matches!(variable.ty.qualifiers.space, None | Some(Space::Private));
                is_private && variable.storage.is_empty() && length_variables(self.scope, *id).is_empty()
            }
            _ => !needs_its_block(self.scope, stmt),
        };
        let is_plain = Stmt::all(function.body.as_deref()?).iter().all(is_movable);
        if is_plain && overload.is_none() && self.copied < MOST_COPIED { Some(function) } else { None }
    }

    /// The value of a function that only returns a formula of integers.
    fn formula(&self, function: &Function, arguments: &[Expr]) -> Option<Expr> {
        let [Stmt::Return(Some(value))] = function.body.as_deref()? else { return None };
        let is_simple =
            |it: &Expr| self.scope.helpers.is_pure(it) && it.all().iter().all(|it| it.ty.is_integer());
        if !is_simple(value) || !arguments.iter().all(is_simple) || !function.result.is_integer() {
            return None;
        }
        let given = function.parameters.iter().zip(arguments);
        let mut value = value.clone();
        value.replace(&given.map(|(id, it)| (*id, it.clone().converted(self.scope.ty(*id)))).collect());
        Some(value.converted(&function.result))
    }

    /// The call's value, and the statements that compute it.
    fn statements(&mut self, function: &Function, arguments: &[Expr]) -> (Expr, Vec<Stmt>) {
        let (mut body, mut before) = (function.body.clone().unwrap_or_default(), Vec::new());
        let (mut changed, mut replaced) = (changed_in(&body), HashMap::new());
        changed.extend(escaped_in(&body));
        for (&parameter, argument) in function.parameters.iter().zip(arguments) {
            let ty = self.scope.ty(parameter).unqualified();
            if !changed.contains(&parameter) && self.stands_for_itself(argument, parameter) {
                replaced.insert(parameter, argument.clone());
                continue;
            }
            // A variable keeps a product in the argument apart from a sum in the body, as the call did.
            let copy = self.scope.add(&self.scope.name(parameter), ty);
            before.push(Stmt::Declare(copy, Some(argument.clone())));
            replaced.insert(parameter, self.scope.read(copy));
        }
        let copies: HashMap<_, _> =
            declared_in(&body).into_iter().map(|id| (id, self.scope.copy(id))).collect();
        replaced.extend(copies.iter().map(|(id, copy)| (*id, self.scope.read(*copy))));
        replace_in(&mut body, &replaced);
        rename_declarations(&mut body, &copies);

        let mut value = Expr::int(0);
        if function.result.kind != TypeKind::Void {
            let result = self.scope.add(&format!("{}_result", function.name), function.result.unqualified());
            before.push(Stmt::Declare(result, None));
            value = self.scope.read(result);
        }
        change_blocks(&mut body, &mut |block| {
            for stmt in std::mem::take(block) {
                match stmt {
                    Stmt::Return(Some(returned)) if value.as_variable().is_some() => {
                        block.extend([value.clone().set(returned), Stmt::Return(None)]);
                    }
                    Stmt::Return(Some(call)) => block.extend([Stmt::Expr(call), Stmt::Return(None)]),
                    _ => block.push(stmt),
                }
            }
        });
        flatten(self.scope, &mut body);
        remove_returns(self.scope, &mut body);
        before.append(&mut body);
        (value, before)
    }

    /// Whether the argument is an address or a kernel's parameter, which no statement of the body can change.
    fn stands_for_itself(&self, argument: &Expr, parameter: VariableId) -> bool {
        let ty = self.scope.ty(parameter);
        let has_its_elements =
            ty.element().is_some_and(|it| Some(&it.kind) == argument.ty.element().map(|it| &it.kind));
        match &argument.kind {
            ExprKind::Unary(Unary::Address, place) => has_its_elements && self.is_fixed_place(place),
            ExprKind::Variable(_) if matches!(argument.ty.kind, TypeKind::Array(..)) => has_its_elements,
            _ if matches!(ty.kind, TypeKind::Opaque(_)) => self.scope.helpers.is_pure(argument),
            ExprKind::Variable(id) => {
                self.scope.parameters.contains(id) && (has_its_elements || ty.kind == argument.ty.kind)
            }
            _ => false,
        }
    }

    /// Whether it is a variable, or a part of one that no helper can make another part.
    fn is_fixed_place(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Member(whole, _) => self.is_fixed_place(whole),
            ExprKind::Index(array, index) if matches!(array.ty.kind, TypeKind::Array(..)) => {
                let is_plain = |it: &Expr| {
                    it.ty.is_integer() && it.as_variable().is_none_or(|id| !self.escaped.contains(&id))
                };
                self.is_fixed_place(array)
                    && self.scope.helpers.is_pure(index)
                    && index.all().into_iter().all(is_plain)
            }
            _ => place.as_variable().is_some(),
        }
    }
}

fn rename_declarations(block: &mut [Stmt], copies: &HashMap<VariableId, VariableId>) {
    for stmt in block {
        if let Stmt::Declare(id, _) = stmt {
            *id = copies[id];
        }
        stmt.blocks_mut().into_iter().for_each(|inner| rename_declarations(inner, copies));
    }
}
