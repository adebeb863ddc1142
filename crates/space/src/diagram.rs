//! The valid points as a decision diagram, which counts them and finds the nth without listing any.
//!
//! What can follow a partial assignment depends only on the dimensions that later constraints still read.
//! Assignments that agree on those share one node, so independent parts multiply instead of being walked.

use rustc_hash::FxHashMap;

use super::order::Level;
use super::{Point, Space};
use crate::expr::Value;
use clpace_base::error::InputError;

/// Bounds the memory that shared branches take.
const MOST_REMEMBERED: usize = 500_000;

/// A choice of one dimension's value, with the number of points that lie below it.
#[derive(Clone, Copy, Debug, Default)]
struct Branch {
    points: u128,
    first_edge: u32,
    edges: u32,
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    value: u32,
    child: u32,
}

#[derive(Debug)]
pub struct Diagram {
    branches: Vec<Branch>,
    edges: Vec<Edge>,
    root: Subspace,
}

pub enum Stop {
    OutOfSteps,
    Invalid(InputError),
}

#[derive(Clone, Copy, Debug)]
struct Subspace {
    points: u128,
    node: u32,
}

const COMPLETE: Subspace = Subspace { points: 1, node: 0 };

impl Diagram {
    pub fn build(space: &Space, levels: &[Level], steps: u64) -> Result<Self, Stop> {
        let mut builder = Builder::new(space, levels, steps, true);
        let root = builder.subspace(0)?;
        Ok(Self { branches: builder.branches, edges: builder.edges, root })
    }

    /// Keeps no branches, so it can afford many more steps.
    pub fn count(space: &Space, levels: &[Level], steps: u64) -> Result<u128, Stop> {
        Ok(Builder::new(space, levels, steps, false).subspace(0)?.points)
    }

    pub fn points(&self) -> u128 {
        self.root.points
    }

    /// The point of this rank, which is below `points()`.
    pub fn nth(&self, levels: &[Level], mut rank: u128) -> Point {
        let mut point = vec![0; levels.len()];
        let mut node = self.branches[self.root.node as usize];
        for level in levels {
            for edge in &self.edges[node.first_edge as usize..][..node.edges as usize] {
                node = self.branches[edge.child as usize];
                if rank < node.points {
                    point[level.dimension] = edge.value;
                    break;
                }
                rank -= node.points;
            }
        }
        point
    }
}

struct Builder<'a> {
    space: &'a Space,
    levels: &'a [Level],
    /// For each level, the earlier dimensions that still matter; `None` where nothing can be shared.
    still_read: Vec<Option<Vec<usize>>>,
    remembered: FxHashMap<(usize, u64), Subspace>,
    point: Point,
    values: Vec<Value>,
    steps_left: u64,
    keep_nodes: bool,
    branches: Vec<Branch>,
    edges: Vec<Edge>,
    /// The edges of the branches on the current path.
    open_edges: Vec<Edge>,
}

impl<'a> Builder<'a> {
    fn new(space: &'a Space, levels: &'a [Level], steps: u64, keep_nodes: bool) -> Self {
        let size = |dimension: usize| space.dimensions[dimension].values.len() as u64;
        let mut last_read = vec![0; levels.len()];
        for (depth, level) in levels.iter().enumerate() {
            let slots = level.constraints.iter().flat_map(|&index| space.constraints[index].slots());
            slots.chain([&level.dimension]).for_each(|&slot| last_read[slot] = depth);
        }
        let still_read = |depth: usize| {
            let earlier = levels[..depth].iter().map(|level| level.dimension).filter(|&it| size(it) > 1);
            let (read, done): (Vec<usize>, Vec<usize>) = earlier.partition(|&it| last_read[it] >= depth);
            read.iter().try_fold(1u64, |keys, &it| keys.checked_mul(size(it)))?;
            // Paths merge only just after a dimension stops mattering.
            if done.iter().any(|&it| last_read[it] + 1 == depth) { Some(read) } else { None }
        };
        let point = vec![0; levels.len()];
        Self {
            space,
            levels,
            still_read: (0..levels.len()).map(still_read).collect(),
            remembered: FxHashMap::default(),
            values: space.values(&point),
            point,
            steps_left: steps,
            keep_nodes,
            branches: vec![Branch { points: COMPLETE.points, ..Branch::default() }],
            edges: Vec::new(),
            open_edges: Vec::new(),
        }
    }

    #[inline]
    fn subspace(&mut self, depth: usize) -> Result<Subspace, Stop> {
        let Some(read) = self.still_read.get(depth) else { return Ok(COMPLETE) };
        let Some(read) = read else { return self.expand(depth) };
        let radix = |it: usize| self.space.dimensions[it].values.len() as u64;
        let key = (depth, read.iter().fold(0, |key, &it| key * radix(it) + u64::from(self.point[it])));
        if let Some(&known) = self.remembered.get(&key) {
            return Ok(known);
        }
        let subspace = self.expand(depth)?;
        if self.remembered.len() < MOST_REMEMBERED {
            self.remembered.insert(key, subspace);
        }
        Ok(subspace)
    }

    fn expand(&mut self, depth: usize) -> Result<Subspace, Stop> {
        let Level { dimension, constraints } = &self.levels[depth];
        let values = &self.space.dimensions[*dimension].values;
        let cost = (values.len() * constraints.len().max(1)) as u64;
        self.steps_left = self.steps_left.checked_sub(cost).ok_or(Stop::OutOfSteps)?;
        let opened = self.open_edges.len();
        let mut points = 0u128;
        for (index, value) in values.iter().enumerate() {
            self.point[*dimension] = index as u32;
            self.values[*dimension].clone_from(value);
            let admitted = self.space.admits(constraints.iter().copied(), &self.values);
            if matches!(admitted, Ok(false)) {
                continue;
            }
            let child = self.subspace(depth + 1)?;
            if child.points > 0 {
                admitted.map_err(Stop::Invalid)?;
                points = points.checked_add(child.points).ok_or(Stop::OutOfSteps)?;
                self.open_edges.push(Edge { value: index as u32, child: child.node });
            }
        }
        let edges = self.open_edges.drain(opened..);
        if self.keep_nodes && points > 0 {
            self.branches.push(Branch {
                points,
                first_edge: self.edges.len() as u32,
                edges: edges.len() as u32,
            });
            self.edges.extend(edges);
        }
        Ok(Subspace { points, node: self.branches.len() as u32 - 1 })
    }
}
