//! A kernel as it stands before any setting is applied: each of its levels, prepared once.

use std::collections::BTreeMap;

use super::analysis::{Buffers, Range, is_steered_by};
use super::build::when;
use super::layouts::{Layout, layouts};
use super::prepare::{self, Region, needs_its_block};
use super::registers::keep_in_registers;
use super::scope::Scope;
use super::tiled::MOST_ITEMS;
use super::{LaunchFacts, Refusal, obstacles};
use crate::syntax::{Binary, Expr, Function, Number, Space, Stmt, TypeKind, Unit, VariableId};

#[derive(Clone)]
pub struct Body {
    pub scope: Scope,
    pub statements: Vec<Stmt>,
}

/// A body with the launch that it needs.
pub struct Launched {
    pub body: Body,
    pub global: Vec<u64>,
    pub local: Option<Vec<u64>>,
}

pub struct Kernel {
    pub original: Body,
    /// For the original launch, with any arguments.
    pub without_overlap: Body,
    /// For the original launch. `None` where the body cannot be analysed.
    pub with_constants: Option<Body>,
    /// The parameters that are then constants.
    pub fixed: Vec<VariableId>,
    /// Empty where the launch must stay.
    pub layouts: Vec<Layout>,
    /// What has to stand first in the kernel, and is not in the layouts' bodies.
    pub preamble: Vec<Stmt>,
    pub may_change_local: bool,
    pub limits: Vec<Refusal>,
}

impl Kernel {
    pub fn new(unit: &Unit, function: &Function, launch: &LaunchFacts) -> Self {
        let scope = Scope::new(unit, function, launch.aliased);
        let original = Body { scope, statements: function.body.clone().unwrap_or_default() };
        let (scope, statements) = (&original.scope, &original.statements);
        let sees_group =
            Stmt::all_expressions(statements).iter().any(|it| scope.helpers.conduct(it).sees_group);
        let group_obstacle = obstacles::to_regrouping(unit, scope, statements);
        let body_obstacle = obstacles::to_analysis(statements);
        let mut kernel = Self {
            may_change_local: !sees_group
                && group_obstacle.is_none()
                && body_obstacle != Some(Refusal::Unstructured),
            without_overlap: original.clone(),
            original,
            with_constants: None,
            fixed: Vec::new(),
            layouts: Vec::new(),
            preamble: Vec::new(),
            limits: Vec::from_iter(launch.aliased.then_some(Refusal::Aliased)),
        };
        if let Some(obstacle) = body_obstacle {
            kernel.limits.push(obstacle);
            return kernel;
        }
        let mut plain = kernel.original.clone();
        prepare::simplify(&mut plain.scope, unit, &mut plain.statements, group_obstacle.is_some());
        kernel.without_overlap = plain.clone().with_registers();
        let mut fixed = plain.clone();
        kernel.fixed = prepare::fix_arguments(&mut fixed.scope, &mut fixed.statements, &launch.integers);
        prepare::fold(&mut fixed.scope, &mut fixed.statements);
        kernel.with_constants = Some(fixed.with_registers());
        let obstacle = group_obstacle.or_else(|| kernel.lay_out(unit, plain, launch).err());
        kernel.limits.extend(obstacle);
        kernel
    }

    fn lay_out(
        &mut self,
        unit: &Unit,
        Body { mut scope, mut statements }: Body,
        launch: &LaunchFacts,
    ) -> Result<(), Refusal> {
        let largest = launch
            .global
            .iter()
            .enumerate()
            .map(|(dimension, own)| launch.largest_global.get(&dimension).unwrap_or(own));
        let items = largest.fold(1i128, |all, it| all.saturating_mul((*it).into()));
        if launch.global.is_empty() || !(1..=MOST_ITEMS).contains(&items) {
            return Err(Refusal::TooLarge);
        }
        let mut sizes = BTreeMap::new();
        for (&dimension, &largest) in &launch.largest_global {
            let size = scope.add(&format!("global_size_{dimension}"), Number::Int);
            scope.known.insert(size, Range::new(1, largest.into()));
            scope.parameters.push(size);
            sizes.insert(dimension, size);
        }
        let axes = prepare::name_ids(&mut scope, &mut statements, launch, &sizes);
        if let Some(obstacle) = obstacles::to_relaunching(unit, &scope, &statements) {
            return Err(obstacle);
        }
        prepare::fix_arguments(&mut scope, &mut statements, &launch.integers);
        (self.preamble, statements) = statements.into_iter().partition(|it| stands_first(&scope, it));
        for (axis, size) in sizes.iter().filter_map(|(dimension, size)| Some((axes.get(*dimension)?, *size)))
        {
            statements = vec![when(scope.read(axis.id).binary(Binary::Less, scope.read(size)), statements)];
        }
        self.layouts = layouts(&Region { scope, axes, body: statements });
        Ok(())
    }

    /// Whether other integers in its buffers could make it crash or hang.
    pub fn is_steered_by_data(&self) -> bool {
        let Body { scope, statements } = &self.without_overlap;
        let buffers = Buffers::of(scope, statements);
        let is_given = |pointer: &Expr| {
            buffers
                .root(pointer)
                .is_none_or(|root| scope.parameters.contains(&root) || buffers.is_written(root))
        };
        self.with_constants.is_none()
            || is_steered_by(scope, statements, &|it| !it.expr.ty.has_floats() && is_given(it.pointer))
    }
}

impl Body {
    fn with_registers(mut self) -> Self {
        keep_in_registers(&mut self.scope, &mut self.statements);
        self
    }
}

/// Whether OpenCL allows it only in a kernel's outermost block, or it holds for all that follows it there.
fn stands_first(scope: &Scope, stmt: &Stmt) -> bool {
    let Stmt::Declare(id, value) = stmt else { return needs_its_block(scope, stmt) };
    let ty = scope.ty(*id);
    let is_literal = value.iter().all(|it| it.variables().next().is_none());
    let is_static =
        ty.innermost().qualifiers.space == Some(Space::Constant) || matches!(ty.kind, TypeKind::Opaque(_));
    needs_its_block(scope, stmt) || is_static && is_literal
}
