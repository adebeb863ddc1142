//! The work-items outside the tiles. Those of the new launch share them out, and run each by itself.

use super::build::{comment, counting};
use super::prepare::Axis;
use super::scope::Scope;
use super::tiles::linear_id;
use crate::syntax::{Expr, Loop, Number, Stmt};

/// The ids that lie outside `covered` along one axis, and inside it along each axis before that one.
struct Slab {
    axis: usize,
    sizes: Vec<i128>,
}

/// `whole` and `covered` have their axes in one order. Gives nothing where they are equal.
pub fn edges(
    scope: &mut Scope,
    whole: &[Axis],
    covered: &[Axis],
    global: &[i128],
    body: &[Stmt],
) -> Vec<Stmt> {
    let slab = |axis: usize| {
        let size = |other: usize| match other.cmp(&axis) {
            std::cmp::Ordering::Less => covered[other].len,
            std::cmp::Ordering::Equal => whole[other].len - covered[other].len,
            std::cmp::Ordering::Greater => whole[other].len,
        };
        Slab { axis, sizes: (0..whole.len()).map(size).collect() }
    };
    let slabs: Vec<Slab> = (0..whole.len()).map(slab).filter(|it| it.count() > 0).collect();
    let total: i128 = slabs.iter().map(Slab::count).sum();
    if total == 0 {
        return Vec::new();
    }
    let counter = scope.add("edge", Number::Int);
    let (edge, mut end, mut choice) = (scope.read(counter), total, Vec::new());
    for slab in slabs.iter().rev() {
        let own = slab.set_ids(scope, edge.clone().offset(slab.count() - end), whole, covered);
        choice = if choice.is_empty() { own } else { vec![Stmt::If(edge.clone().below(end), own, choice)] };
        end -= slab.count();
    }
    let declarations = whole.iter().map(|axis| Stmt::Declare(axis.id, None));
    let body = declarations.chain(choice).chain(body.iter().cloned()).collect();
    let shared_out = Loop {
        init: vec![Stmt::Declare(counter, Some(linear_id("get_global_id", global)))],
        ..counting(scope, counter, total, global.iter().product(), body)
    };
    vec![comment("The original work-items at the edges, one at a time."), Stmt::Loop(shared_out.into())]
}

impl Slab {
    fn count(&self) -> i128 {
        self.sizes.iter().product()
    }

    fn set_ids(&self, scope: &Scope, number: Expr, whole: &[Axis], covered: &[Axis]) -> Vec<Stmt> {
        let set = |(index, digit): (usize, Expr)| {
            let (outer, inner) = (whole[index], covered[index]);
            let (before, after) =
                (digit.clone().offset(outer.start), digit.clone().offset(outer.start + inner.len));
            let id = match index.cmp(&self.axis) {
                std::cmp::Ordering::Less => digit.offset(inner.start),
                std::cmp::Ordering::Equal if inner.start == outer.start => after,
                std::cmp::Ordering::Equal => digit.below(inner.start - outer.start).choose(before, after),
                std::cmp::Ordering::Greater => before,
            };
            scope.read(outer.id).set(id)
        };
        number.digits(&self.sizes).into_iter().enumerate().map(set).collect()
    }
}
