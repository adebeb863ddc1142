//! Laying work-items over a box: each dimension of the new launch covers one axis with tiles.

use super::Refusal;
use super::merge::Lanes;
use super::prepare::Axis;
use super::scope::Scope;
use crate::syntax::{Binary, Expr, Number, Stmt};

const NAMES: [&str; 3] = ["x", "y", "z"];

/// What is asked of one dimension.
#[derive(Clone, Copy)]
pub struct TileShape {
    pub local: i128,
    /// The work-items of the group that share one tile: 1, or all along this dimension.
    pub sharers: i128,
    pub merge: i128,
    /// So many of a work-item's lanes are neighbours. The next work-item's come after them.
    pub run: i128,
    /// The elements of a vector, which are neighbours within one lane.
    pub width: i128,
}

impl TileShape {
    pub fn size(&self) -> i128 {
        self.sharers * self.merge * self.width
    }
}

pub struct Tiling {
    /// What the tiles cover.
    pub axis: Axis,
    pub shape: TileShape,
    pub count: i128,
    /// The first id of the tile.
    pub origin: Expr,
    /// The distance of a lane's id from the origin.
    pub offset: Expr,
}

pub struct Grid {
    pub tilings: Vec<Tiling>,
    /// Axes past the third share its dimension.
    pub others: Vec<Axis>,
    pub lanes: Vec<Lanes>,
    /// They come before the body, and give each id its value.
    pub declarations: Vec<Stmt>,
    /// Whether a lane is not also one of the tile before. `None` where tiles do not overlap.
    pub is_owner: Option<Expr>,
    /// Whether a work-item has a tile. `None` where each does.
    pub has_tile: Option<Expr>,
}

impl Grid {
    /// Where the tiles do not fill an axis, the last one moves back if `may_overlap`, and is left out if not.
    pub fn new(
        scope: &mut Scope,
        axes: &[Axis],
        shapes: [TileShape; 3],
        may_overlap: bool,
    ) -> Result<Self, Refusal> {
        let others = axes.get(3..).unwrap_or_default().to_vec();
        let mut grid = Self {
            tilings: Vec::new(),
            others,
            lanes: Vec::new(),
            declarations: Vec::new(),
            is_owner: None,
            has_tile: None,
        };
        let mut places = Vec::new();
        for (dimension, (&axis, shape)) in axes.iter().zip(shapes).enumerate() {
            let size = shape.size();
            if size > axis.len || shape.merge % shape.run != 0 {
                return Err(Refusal::Unfit);
            }
            let count = if may_overlap { (axis.len + size - 1) / size } else { axis.len / size };
            let axis = Axis { len: axis.len.min(count * size), ..axis };
            let mut tile =
                Expr::query(if shape.sharers > 1 { "get_group_id" } else { "get_global_id" }, dimension);
            if shape.sharers == 1 && count % shape.local != 0 {
                and(&mut grid.has_tile, tile.clone().below(count));
            }
            if dimension == 2 && !grid.others.is_empty() {
                let sizes: Vec<i128> =
                    [count].into_iter().chain(grid.others.iter().map(|it| it.len)).collect();
                let mut digits = tile.digits(&sizes);
                tile = digits.remove(0);
                let others = grid.others.iter().zip(digits);
                grid.declarations
                    .extend(others.map(|(it, digit)| Stmt::Declare(it.id, Some(digit.offset(it.start)))));
            }
            let origin = grid.origin(scope, dimension, axis, tile.times(size).offset(axis.start), size);
            let offset = grid.offset(scope, dimension, shape, &mut places);
            places.push(Stmt::Declare(axis.id, Some(origin.clone().plus(offset.clone()))));
            grid.tilings.push(Tiling { axis, shape, count, origin, offset });
        }
        grid.declarations.append(&mut places);
        Ok(grid)
    }

    fn origin(&mut self, scope: &mut Scope, dimension: usize, axis: Axis, first: Expr, size: i128) -> Expr {
        if size == 1 {
            return first;
        }
        let first = scope.bind(&format!("first_{}", NAMES[dimension]), first, &mut self.declarations);
        if axis.len % size == 0 {
            return first;
        }
        and(&mut self.is_owner, scope.read(axis.id).binary(Binary::GreaterOrEqual, first.clone()));
        let moved_back = Expr::builtin("min", vec![first, Expr::int(axis.start + axis.len - size)]);
        scope.bind(&format!("origin_{}", NAMES[dimension]), moved_back, &mut self.declarations)
    }

    fn offset(
        &mut self,
        scope: &mut Scope,
        dimension: usize,
        shape: TileShape,
        block: &mut Vec<Stmt>,
    ) -> Expr {
        let TileShape { sharers, merge, run, width, .. } = shape;
        let mut offset =
            if sharers > 1 { Expr::query("get_local_id", dimension).times(run) } else { Expr::int(0) };
        if merge > 1 {
            let counter = scope.add(&format!("lane_{}", NAMES[dimension]), Number::Int);
            self.lanes.push(Lanes { counter, count: merge });
            let digits = scope.read(counter).digits(&[run, merge / run]).into_iter();
            offset = digits
                .zip([1, run * sharers])
                .fold(offset, |sum, (digit, weight)| sum.plus(digit.times(weight)));
        }
        match offset.as_integer() {
            Some(_) => offset,
            None => scope.bind(&format!("offset_{}", NAMES[dimension]), offset.times(width), block),
        }
    }

    /// Every axis, as far as the tiles cover it.
    pub fn covered(&self) -> Vec<Axis> {
        self.tilings.iter().map(|it| it.axis).chain(self.others.iter().copied()).collect()
    }

    pub fn local(&self) -> Vec<i128> {
        self.tilings.iter().map(|it| it.shape.local).collect()
    }

    pub fn global(&self) -> Vec<i128> {
        let items = |(dimension, it): (usize, &Tiling)| {
            let padded = (it.count * it.shape.sharers + it.shape.local - 1) / it.shape.local * it.shape.local;
            if dimension == 2 {
                padded * self.others.iter().map(|it| it.len).product::<i128>()
            } else {
                padded
            }
        };
        self.tilings.iter().enumerate().map(items).collect()
    }
}

fn and(all: &mut Option<Expr>, test: Expr) {
    *all = Some(match all.take() {
        Some(before) => before.binary(Binary::And, test),
        None => test,
    });
}

/// The place of a work-item among `sizes`, by the function that gives its place along each dimension.
pub fn linear_id(function: &str, sizes: &[i128]) -> Expr {
    let (mut id, mut weight) = (Expr::int(0), 1);
    for (dimension, size) in sizes.iter().enumerate().filter(|(_, size)| **size > 1) {
        id = id.plus(Expr::query(function, dimension).times(weight));
        weight *= size;
    }
    id
}
