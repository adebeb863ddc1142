//! The variables of a kernel that is being rewritten.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::analysis::{Helpers, Range};
use crate::syntax::{Expr, ExprKind, Function, Item, Stmt, Type, Unit, Variable, VariableId};

/// Rewrites call these, so no variable may hide one.
const CALLED: [&str; 8] = ["min", "max", "all", "any", "select", "barrier", "step", "clamp"];

#[derive(Clone)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub parameters: Vec<VariableId>,
    /// The values that the launch allows to ids and to integer arguments.
    pub known: BTreeMap<VariableId, Range>,
    pub helpers: Arc<Helpers>,
    /// Two arguments may be one buffer.
    pub aliased: bool,
    names: HashSet<Arc<str>>,
}

impl Scope {
    pub fn new(unit: &Unit, kernel: &Function, aliased: bool) -> Self {
        let name = |id: &VariableId| unit.variables[id.0].name.clone();
        let mut names: HashSet<Arc<str>> = CALLED.into_iter().map(Arc::from).collect();
        names.extend(kernel.parameters.iter().map(name));
        for item in &unit.items {
            match item {
                Item::Function(function) => names.extend([function.name.clone()]),
                Item::Declaration(Stmt::Declare(id, _)) => names.extend([name(id)]),
                Item::Declaration(Stmt::Enum(_, all)) => names.extend(all.iter().map(|it| it.0.clone())),
                Item::Declaration(_) => {}
            }
        }
        for function in unit.functions() {
            for expr in Stmt::all_expressions(function.body.as_deref().unwrap_or_default()) {
                if let ExprKind::Call(called, _) = &expr.kind {
                    names.insert(called.clone());
                }
            }
        }
        Self {
            variables: unit.variables.clone(),
            parameters: kernel.parameters.clone(),
            known: BTreeMap::new(),
            helpers: Helpers::of(unit).into(),
            aliased,
            names,
        }
    }

    pub fn name(&self, id: VariableId) -> Arc<str> {
        self.variables[id.0].name.clone()
    }

    pub fn ty(&self, id: VariableId) -> &Type {
        &self.variables[id.0].ty
    }

    /// The variable as an expression.
    pub fn read(&self, id: VariableId) -> Expr {
        Expr::new(ExprKind::Variable(id), self.ty(id).clone())
    }

    /// `wanted`, with a number after it if it is taken.
    pub fn claim_name(&mut self, wanted: &str) -> Arc<str> {
        let (mut name, mut number) = (Arc::<str>::from(wanted), 1);
        while !self.names.insert(name.clone()) {
            number += 1;
            name = format!("{wanted}_{number}").into();
        }
        name
    }

    /// A variable with a name of its own.
    pub fn add(&mut self, name: &str, ty: impl Into<Type>) -> VariableId {
        let name = self.claim_name(name);
        self.push(Variable { name, ty: ty.into(), ..Variable::default() })
    }

    /// Another variable like `id`, with a name of its own.
    pub fn copy(&mut self, id: VariableId) -> VariableId {
        let name = self.claim_name(&self.name(id));
        self.push(Variable { name, ..self.variables[id.0].clone() })
    }

    /// A variable that prints with the name of `id`, and takes its place.
    pub fn retyped(&mut self, id: VariableId, ty: Type) -> VariableId {
        self.push(Variable { ty, ..self.variables[id.0].clone() })
    }

    /// Declares a variable that holds `value` at the end of `block`, and gives it.
    pub fn bind(&mut self, name: &str, value: Expr, block: &mut Vec<Stmt>) -> Expr {
        let id = self.add(name, value.ty.unqualified());
        block.push(Stmt::Declare(id, Some(value)));
        self.read(id)
    }

    fn push(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable);
        VariableId(self.variables.len() - 1)
    }
}
