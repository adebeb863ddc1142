//! One launch of a job: a kernel and its sizes.

use indexmap::IndexMap;

use super::node::Node;
use clpace_base::error::{InputError, Place, Result};
use clpace_results::units;
use clpace_space::expr::{Expr, Scope, Value};

pub const KEYS: [&str; 5] = ["kernel", "global", "local", "default_local", "pad"];
pub const AXES: [&str; 3] = ["x", "y", "z"];

#[derive(Clone, Debug)]
pub struct Step {
    pub place: Place,
    /// `None` where the source should have only one.
    pub kernel: Option<String>,
    pub global: Vec<Expr>,
    pub local: Local,
    /// The kernel checks its bounds, so `global` may be rounded up.
    pub pad: bool,
    /// The kernel's parameters that take a job argument of another name.
    pub renames: IndexMap<String, Node>,
}

#[derive(Clone, Debug)]
pub enum Local {
    Given(Vec<Expr>),
    /// Searched. It fills one slot for each dimension, and zeros there leave the choice to the driver.
    Open {
        first_slot: usize,
        default: Option<Vec<Expr>>,
    },
}

impl Step {
    /// `outer` holds what a step leaves out. An open local size takes slots from `next_slot` on.
    pub(super) fn read(node: &Node, outer: &Node, scope: &Scope, next_slot: &mut usize) -> Result<Self> {
        let inherited = |key| node.get(key).or(outer.get(key));
        let global = inherited("global").ok_or_else(|| {
            node.place.error("the global size is missing").fix(
                "give the work-items along each dimension, as in `--global 1024x768` or `global = [1024, 768]`",
            )
        })?;
        let dimensions = global.items().len();
        if !(1..=AXES.len()).contains(&dimensions) {
            return Err(global.place.error(format!("a launch has 1 to 3 dimensions, not {dimensions}")));
        }
        let sizes = |key| node.get(key).map(|sizes| local_sizes(sizes, dimensions, scope)).transpose();
        let local = match sizes("local")? {
            Some(given) => Local::Given(given),
            None => {
                *next_slot += dimensions;
                Local::Open { first_slot: *next_slot - dimensions, default: sizes("default_local")? }
            }
        };
        Ok(Self {
            place: node.get("kernel").unwrap_or(node).place.clone(),
            kernel: inherited("kernel").map(|name| name.text().map(str::to_owned)).transpose()?,
            global: global.exprs(scope)?,
            local,
            pad: inherited("pad").map_or(Ok(false), Node::flag)?,
            renames: IndexMap::new(),
        })
    }

    /// The slots of an open local size.
    pub fn local_slots(&self) -> std::ops::Range<usize> {
        if let Local::Open { first_slot, .. } = self.local {
            first_slot..first_slot + self.global.len()
        } else {
            0..0
        }
    }

    /// An error about this local size, at the setting that gave it.
    pub fn refuse_local(&self, local: &[u64], why: &str) -> InputError {
        let place = match &self.local {
            Local::Given(sizes) | Local::Open { default: Some(sizes), .. } => sizes[0].place(),
            Local::Open { .. } => &self.place,
        };
        place.error(format!("the local size {} {why}", units::extent(local)))
    }

    /// Makes `global` a multiple of `local`, or fails where it is none and may not be padded.
    pub fn round_up(&self, global: &mut [u64], local: &[u64]) -> Result<()> {
        if local.contains(&0)
            || !self.pad && global.iter().zip(local).any(|(global, local)| global % local != 0)
        {
            return Err(self
                .refuse_local(local, &format!("does not divide the global size {}", units::extent(global)))
                .fix(
                    "choose one that does or, if the kernel checks its bounds, add `--pad` or `pad = true`",
                ));
        }
        global
            .iter_mut()
            .zip(local)
            .for_each(|(global, &local)| *global = global.div_ceil(local).saturating_mul(local));
        Ok(())
    }

    /// Defines `local_x`, `local_y`, `local_z` and their product `local_size`, each after `prefix`.
    /// The job's own names win.
    pub fn name_local_size(&self, prefix: &str, scope: &mut Scope) -> Result<()> {
        let mut axes = Scope::default();
        for (axis, name) in AXES.iter().enumerate() {
            match &self.local {
                _ if axis >= self.global.len() => axes.constant(name, Value::Int(1)),
                Local::Given(sizes) => axes.alias(name, &sizes[axis]),
                Local::Open { first_slot, .. } => axes.slot(name, first_slot + axis),
            }
        }
        for (suffix, text) in [("x", "x"), ("y", "y"), ("z", "z"), ("size", "x * y * z")] {
            let name = format!("{prefix}local_{suffix}");
            if !scope.has(&name) {
                scope.alias(&name, &Expr::parse(text, &axes, &self.place)?);
            }
        }
        Ok(())
    }
}

pub(super) fn local_sizes(node: &Node, dimensions: usize, scope: &Scope) -> Result<Vec<Expr>> {
    match node.items().len() {
        given if given == dimensions => node.exprs(scope),
        given => Err(node
            .place
            .error(format!("the local size has {given} dimension(s), but the global size has {dimensions}"))
            .fix("give one size for each dimension")),
    }
}
