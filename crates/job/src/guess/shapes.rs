//! The launches that are worth trying.

use clpace_source::syntax::{ExprKind, Stmt};

use super::{Amount, Kernel};

const SIZE_NAMES: [&[&str]; 3] = [&["n"], &["width", "height"], &["width", "height", "depth"]];
/// For launches of one, two and three axes. The first of each is preferred.
const SIDES: [&[u64]; 3] = [&[1 << 20, 1 << 14, 1024, 256, 64], &[1024, 512, 256, 64], &[64, 32, 16]];
const LOCAL_SIZES: [&[&[u64]]; 3] = [
    &[&[64], &[256], &[128], &[32], &[16], &[512]],
    &[&[16, 16], &[8, 8], &[32, 8], &[32, 32], &[64, 1], &[1, 64], &[4, 4]],
    &[&[4, 4, 4], &[8, 8, 4], &[16, 16, 1], &[8, 8, 8]],
];

/// How many work-items there are along the first axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spread {
    /// As many as its size says.
    Plain,
    /// One for each cell of a square.
    Square,
    /// A whole group for each.
    Grouped,
}

/// The job's sizes and its launch.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// One for each axis.
    pub sizes: Vec<u64>,
    pub local: Vec<u64>,
    pub spread: Spread,
    /// The kernel's result may depend on its local size.
    pub sees_group: bool,
}

impl Shape {
    /// The preferred one. `axes` counts those that the source's text shows.
    pub fn first(kernel: &Kernel, axes: usize) -> Self {
        let calls = builtin_calls(kernel);
        let ids = calls.iter().filter(|(name, _)| name.starts_with("get_") && name.ends_with("_id"));
        let last = ids.filter_map(|(_, axis)| *axis).filter(|axis| *axis < 3).max().unwrap_or(axes - 1);
        let of_groups = |name: &str| ["_local_", "group", "barrier"].iter().any(|part| name.contains(part));
        let local = match &kernel.info.required_local {
            Some(required) => &required[..=last],
            None => LOCAL_SIZES[last][0],
        };
        Self {
            sizes: vec![SIDES[last][0]; last + 1],
            local: local.to_vec(),
            spread: Spread::Plain,
            sees_group: kernel.info.uses_local_memory() || calls.iter().any(|(name, _)| of_groups(name)),
        }
    }

    /// Those with other sizes, and those with another local size.
    pub fn neighbours(&self, kernel: &Kernel) -> Vec<Self> {
        let axes = self.sizes.len();
        let mut all = Vec::new();
        for spread in [Spread::Plain, Spread::Square, Spread::Grouped] {
            let sides = match spread {
                Spread::Plain => SIDES[axes - 1],
                Spread::Square if axes == 1 => SIDES[1],
                Spread::Grouped if axes == 1 && self.sees_group => SIDES[1],
                _ => &[],
            };
            all.extend(sides.iter().map(|&side| Self { sizes: vec![side; axes], spread, ..self.clone() }));
        }
        if self.sees_group && kernel.info.required_local.is_none() {
            all.extend(
                LOCAL_SIZES[axes - 1].iter().map(|local| Self { local: local.to_vec(), ..self.clone() }),
            );
        }
        all
    }

    pub fn names(&self) -> &'static [&'static str] {
        SIZE_NAMES[self.sizes.len() - 1]
    }

    pub fn global(&self) -> Vec<u64> {
        let mut global = self.sizes.clone();
        match self.spread {
            Spread::Plain => {}
            Spread::Square => global[0] *= self.sizes[0],
            Spread::Grouped => global[0] *= self.local[0],
        }
        global.iter().zip(&self.local).map(|(size, local)| size.next_multiple_of(*local)).collect()
    }

    /// The formula for each axis.
    pub fn global_formulas(&self) -> Vec<String> {
        let formula = |(axis, name): (usize, &&str)| {
            let local = self.local[axis];
            let (items, count) = match self.spread {
                Spread::Plain => ((*name).to_owned(), self.sizes[axis]),
                Spread::Square => (format!("{name} * {name}"), self.sizes[axis].pow(2)),
                Spread::Grouped => (format!("{local} * {name}"), local),
            };
            if count.is_multiple_of(local) { items } else { format!("ceil({items} / {local}) * {local}") }
        };
        self.names().iter().enumerate().map(formula).collect()
    }

    pub fn image_side(&self, axis: usize) -> Amount {
        if self.sizes.len() > 1 && axis < self.sizes.len() { Amount::Size(axis) } else { Amount::Fixed(64.0) }
    }
}

/// The built-ins that the kernel and its helpers call, each with its first argument where that is a plain number.
fn builtin_calls<'a>(kernel: &Kernel<'a>) -> Vec<(&'a str, Option<usize>)> {
    let Some(unit) = kernel.unit else { return Vec::new() };
    let (mut functions, mut calls, mut next) =
        (Vec::from_iter(unit.function(&kernel.info.name)), Vec::new(), 0);
    while let Some(function) = functions.get(next).copied() {
        for expr in Stmt::all_expressions(function.body.as_deref().unwrap_or_default()) {
            let ExprKind::Call(name, arguments) = &expr.kind else { continue };
            match unit.function(name) {
                Some(helper) if functions.iter().all(|it| it.name != helper.name) => functions.push(helper),
                Some(_) => {}
                None => calls
                    .push((&**name, arguments.first().and_then(|it| it.as_integer()).map(|it| it as usize))),
            }
        }
        next += 1;
    }
    calls
}
