//! Visiting and changing the parts of a tree.

use super::{Expr, ExprKind, Stmt, VariableId};

/// The same match serves shared and mutable references.
macro_rules! parts {
    ($operands:ident, $expressions:ident, $blocks:ident, $iter:ident $(, $mutable:tt)?) => {
        impl Expr {
            /// Its direct operands.
            pub fn $operands(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                match &$($mutable)? self.kind {
                    ExprKind::Integer(..) | ExprKind::Constant(_) | ExprKind::Variable(_) | ExprKind::OfType(..) => Vec::new(),
                    ExprKind::Unary(_, only) | ExprKind::Cast(only) | ExprKind::Member(only, _) => vec![only],
                    ExprKind::Binary(_, left, right) | ExprKind::Assign(_, left, right) | ExprKind::Index(left, right) => vec![left, right],
                    ExprKind::Conditional(test, then, otherwise) => vec![test, then, otherwise],
                    ExprKind::Vector(items) | ExprKind::Call(_, items) => items.$iter().collect(),
                    ExprKind::List(items) => items.$iter().map(|(_, item)| item).collect(),
                }
            }
        }

        impl Stmt {
            /// Its own expressions, without those of the statements in it.
            pub fn $expressions(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                match self {
                    Self::Declare(_, value) | Self::Case(value) | Self::Return(value) => value.$iter().collect(),
                    Self::Expr(only) | Self::If(only, ..) | Self::Switch(only, _) => vec![only],
                    Self::Loop(it) => it.test.$iter().chain(it.step.$iter()).collect(),
                    Self::Assembly(_, operands) => operands.$iter().collect(),
                    _ => Vec::new(),
                }
            }

            /// The lists of statements directly in it.
            pub fn $blocks(&$($mutable)? self) -> Vec<&$($mutable)? Vec<Stmt>> {
                match self {
                    Self::Block(body) | Self::Switch(_, body) => vec![body],
                    Self::If(_, then, otherwise) => vec![then, otherwise],
                    Self::Loop(it) => vec![&$($mutable)? it.init, &$($mutable)? it.body],
                    _ => Vec::new(),
                }
            }
        }
    };
}

parts!(operands, expressions, blocks, iter);
parts!(operands_mut, expressions_mut, blocks_mut, iter_mut, mut);

impl Expr {
    /// It and every expression in it, outermost first.
    pub fn all(&self) -> Vec<&Self> {
        let (mut all, mut next) = (vec![self], 0);
        while let Some(expr) = all.get(next).copied() {
            all.extend(expr.operands());
            next += 1;
        }
        all
    }

    /// The variables that it names.
    pub fn variables(&self) -> impl Iterator<Item = VariableId> {
        self.all().into_iter().filter_map(Self::as_variable)
    }

    /// Changes every expression in it, innermost first.
    pub fn change(&mut self, change: &mut impl FnMut(&mut Self)) {
        for operand in self.operands_mut() {
            operand.change(change);
        }
        change(self);
    }

    /// It with `value` in each place of a variable.
    #[must_use]
    pub fn substituted(&self, variable: VariableId, value: &Self) -> Self {
        let mut copy = self.clone();
        copy.change(&mut |expr| {
            if expr.as_variable() == Some(variable) {
                *expr = value.clone();
            }
        });
        copy
    }
}

impl Stmt {
    /// These statements and every one in them, outermost first.
    pub fn all(block: &[Self]) -> Vec<&Self> {
        let (mut all, mut next) = (Vec::from_iter(block), 0);
        while let Some(stmt) = all.get(next).copied() {
            all.extend(stmt.blocks().into_iter().flatten());
            next += 1;
        }
        all
    }

    /// Every expression in these statements, at any depth.
    pub fn all_expressions(block: &[Self]) -> Vec<&Expr> {
        Self::all(block).into_iter().flat_map(Self::expressions).flat_map(Expr::all).collect()
    }

    /// Changes every expression in these statements, innermost first.
    pub fn change_expressions(block: &mut [Self], change: &mut impl FnMut(&mut Expr)) {
        for stmt in block {
            for expr in stmt.expressions_mut() {
                expr.change(change);
            }
            for inner in stmt.blocks_mut() {
                Self::change_expressions(inner, change);
            }
        }
    }

    /// Whether it names the variable, at any depth.
    pub fn mentions(&self, variable: VariableId) -> bool {
        Self::all_expressions(std::slice::from_ref(self)).iter().any(|it| it.as_variable() == Some(variable))
    }
}
