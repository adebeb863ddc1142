//! Variables take the place of the calls that ask where a work-item is, so that the launch may change.

use std::collections::BTreeMap;

use super::region::Axis;
use crate::rewrite::LaunchFacts;
use crate::rewrite::analysis::{Range, Values};
use crate::rewrite::scope::Scope;
use crate::syntax::{Binary, Expr, ExprKind, Number, Stmt, VariableId};

const NAMES: [&str; 3] = ["id_x", "id_y", "id_z"];

/// Gives an axis for each dimension of the launch. A call whose dimension is not a constant stays.
/// `sizes` has the parameter for each global size that varies.
pub fn name_ids(
    scope: &mut Scope,
    body: &mut [Stmt],
    launch: &LaunchFacts,
    sizes: &BTreeMap<usize, VariableId>,
) -> Vec<Axis> {
    let mut axes = Vec::new();
    for (dimension, (name, own)) in NAMES.iter().zip(&launch.global).enumerate() {
        let len = *launch.largest_global.get(&dimension).unwrap_or(own);
        let id = scope.add(name, Number::Int);
        scope.known.insert(id, Range::new(0, i128::from(len) - 1));
        axes.push(Axis { id, start: 0, len: len.into() });
    }
    // A launch that leaves its groups to the driver may have groups of one.
    let group_size =
        |dimension: usize| launch.local.iter().flatten().nth(dimension).map_or(1, |it| i128::from(*it));
    Stmt::change_expressions(body, &mut |expr| {
        let ExprKind::Call(name, arguments) = &expr.kind else { return };
        if &**name == "get_work_dim" {
            *expr = Expr::integer_as(axes.len() as i128, &expr.ty);
            return;
        }
        let Some(dimension) = arguments.first().and_then(Expr::as_integer).map(|it| it as usize) else {
            return;
        };
        let (id, len) = axes.get(dimension).map_or((Expr::int(0), 1), |axis| (scope.read(axis.id), axis.len));
        let size = sizes.get(&dimension).map(|size| scope.read(*size));
        let value = match &**name {
            "get_global_id" => id,
            "get_global_size" => size.unwrap_or(Expr::int(len)),
            "get_global_offset" => Expr::int(0),
            _ if len % group_size(dimension) != 0 => return,
            "get_group_id" => id.over(group_size(dimension)),
            "get_local_id" => id.modulo(group_size(dimension)),
            "get_local_size" => Expr::int(group_size(dimension)),
            "get_num_groups" => {
                size.map_or(Expr::int(len / group_size(dimension)), |it| it.over(group_size(dimension)))
            }
            _ => return,
        };
        *expr = value.converted(&expr.ty);
    });
    join_groups(scope, body, &axes, &group_size);
    axes
}

/// Turns `group * size + local` into the global id.
fn join_groups(scope: &Scope, body: &mut [Stmt], axes: &[Axis], group_size: &impl Fn(usize) -> i128) {
    let values = Values::of(scope, body);
    Stmt::change_expressions(body, &mut |expr| {
        if !matches!(expr.kind, ExprKind::Binary(Binary::Add, ..))
            || !expr.ty.is_integer()
            || !values.is_stable(expr)
        {
            return;
        }
        for (dimension, axis) in axes.iter().enumerate().filter(|(dimension, _)| group_size(*dimension) > 1) {
            let (id, size, sum) = (scope.read(axis.id), group_size(dimension), values.linear(expr));
            let [group, local] = [id.clone().over(size), id.clone().modulo(size)];
            let factor = |term: &Expr| sum.terms.iter().find(|it| it.0 == *term).map(|it| it.1);
            if let Some(each) = factor(&local).filter(|each| factor(&group) == Some(each * size)) {
                let apart = sum
                    .clone()
                    .plus(&values.linear(&group), -each * size)
                    .plus(&values.linear(&local), -each);
                *expr = apart.plus(&values.linear(&id), each).to_expr(&expr.ty);
            }
        }
    });
}
