//! The launch, the ids and the guard that stand around a kernel's statements.

use super::int::{Int, IntType};
use super::{Generator, ITERATIONS, Scope};

struct Shape {
    /// Of the problem. The launch may be flat, and larger.
    extents: Vec<i128>,
    global: Vec<i128>,
    local: Option<Vec<i128>>,
}

impl Generator {
    /// Writes the body, and gives the global and the local size.
    pub fn kernel_body(&mut self) -> (Vec<u64>, Option<Vec<u64>>) {
        let has_barriers = self.dice.percent(5);
        let mut shape = self.shape(has_barriers);
        self.scope.trips = (ITERATIONS / shape.global.iter().product::<i128>()).clamp(9, 100);
        self.scope.can_return = !has_barriers;
        if shape.extents.len() == 1 && !has_barriers && self.dice.percent(10) {
            shape.global[0] =
                self.padded(shape.extents[0] / 3 + 1, shape.local.as_ref().map_or(1, |it| it[0]));
            self.grid_stride_loop(&shape);
        } else {
            self.one_point_each(&shape, has_barriers);
        }
        let unsigned = |sizes: Vec<i128>| sizes.into_iter().map(|size| size as u64).collect();
        (unsigned(shape.global), shape.local.map(unsigned))
    }

    fn shape(&self, needs_local: bool) -> Shape {
        let dice = &self.dice;
        let mut extents = match dice.below(20) {
            0 => vec![dice.between(300, 1500)],
            1..=5 => vec![dice.between(5, 300)],
            6 | 7 => vec![dice.between(40, 150), dice.between(2, 6)],
            8 => vec![dice.between(2, 6), dice.between(40, 150)],
            9..=16 => vec![dice.between(5, 36), dice.between(5, 22)],
            _ => vec![dice.between(4, 22), dice.between(3, 10), dice.between(2, 7)],
        };
        if dice.percent(20) {
            extents.iter_mut().filter(|it| **it >= 8).for_each(|it| *it -= *it % 8);
        }
        let is_flat = dice.percent(15);
        let mut global = if is_flat { vec![extents.iter().product()] } else { extents.clone() };
        let sides: &[i128] = [&[4, 7, 16, 32, 64][..], &[1, 2, 3, 4, 8, 16], &[1, 2, 4]][global.len() - 1];
        let local: Vec<i128> = global.iter().map(|_| dice.pick(sides)).collect();
        if !needs_local && dice.percent(35) {
            return Shape { extents, global, local: None };
        }
        for (size, side) in global.iter_mut().zip(&local) {
            *size = self.padded(*size, *side);
        }
        Shape { extents, global, local: (needs_local || dice.percent(60)).then_some(local) }
    }

    fn padded(&self, size: i128, side: i128) -> i128 {
        (size + side - 1) / side * side + if self.dice.percent(10) { side } else { 0 }
    }

    fn global_id(&mut self, shape: &Shape, axis: usize) -> Int {
        let text = match (self.dice.below(12), &shape.local) {
            (0, _) => format!("(get_group_id({axis}) * get_local_size({axis}) + get_local_id({axis}))"),
            (1, _) => format!("(get_local_id({axis}) + get_local_size({axis}) * get_group_id({axis}))"),
            (2, Some(local)) => format!("(get_group_id({axis}) * {} + get_local_id({axis}))", local[axis]),
            _ => format!("get_global_id({axis})"),
        };
        let id = Int::new(text, IntType::Size, 0, shape.global[axis] - 1);
        if self.dice.percent(4) { id } else { self.keep_int("id", &id) }
    }

    fn grid_stride_loop(&mut self, shape: &Shape) {
        let (first, extent) = (self.global_id(shape, 0), self.size(shape.extents[0]));
        let kind = self.dice.pick(&[IntType::Int, IntType::Uint, IntType::Size]);
        let outer = self.open(format!("for ({kind} at = {first}; at < {extent}; at += get_global_size(0))"));
        self.enter_axes(vec![(Int::new("at", kind, 0, extent.high - 1), extent)]);
        self.scope.can_continue = true;
        self.work();
        self.close(outer);
    }

    fn one_point_each(&mut self, shape: &Shape, has_barriers: bool) {
        let ids: Vec<Int> = (0..shape.global.len()).map(|axis| self.global_id(shape, axis)).collect();
        let mut extents: Vec<Int> = shape.extents.iter().map(|&extent| self.size(extent)).collect();
        if shape.global == shape.extents && self.dice.percent(25) {
            for (axis, extent) in extents.iter_mut().enumerate() {
                let asked = extent.stored(&format!("get_global_size({axis})"), IntType::Size);
                *extent = self.keep_int("extent", &asked);
            }
        }
        let mut blocks = Vec::new();
        let places = if ids.len() == extents.len() {
            ids
        } else {
            let mut id = ids[0].clone();
            if !has_barriers && self.dice.percent(60) {
                let total = extents[1..].iter().fold(extents[0].clone(), |total, it| total.times(it));
                id = self.guard(&[(id, total)], &mut blocks).remove(0).0;
            }
            self.split_flat_id(id, &extents)
        };
        let axes: Vec<(Int, Int)> = places.into_iter().zip(extents).collect();
        self.enter_axes(axes.clone());
        if let Some(local) = &shape.local {
            if has_barriers {
                self.share_in_group(local);
            } else if self.dice.percent(5) {
                self.scope.ints.push(Int::new("get_local_id(0)", IntType::Size, 0, local[0] - 1));
            }
        }
        if self.dice.percent(15) {
            self.declare_real();
            self.statement();
        }
        let inside = self.guard(&axes, &mut blocks);
        self.enter_axes(inside);
        self.work();
        while let Some(outer) = blocks.pop() {
            self.close(outer);
        }
    }

    fn split_flat_id(&mut self, mut rest: Int, extents: &[Int]) -> Vec<Int> {
        let mut places = Vec::new();
        for extent in &extents[..extents.len() - 1] {
            let quotient = self.keep_int("row", &rest.apply("/", extent));
            let mut remainder = rest.apply("%", extent);
            if self.dice.percent(25) {
                let text = format!("({rest} - {quotient} * {extent})");
                remainder = remainder.stored(&text, remainder.kind.max(quotient.kind));
            }
            places.push(self.keep_int("column", &remainder));
            rest = quotient;
        }
        places.push(rest);
        places
    }

    /// Lets through only work-items inside the extents, or inside a border. Gives their narrowed places.
    fn guard(&mut self, axes: &[(Int, Int)], blocks: &mut Vec<Scope>) -> Vec<(Int, Int)> {
        let wanted_border = if self.dice.percent(15) { self.dice.between(1, 2) } else { 0 };
        let (mut inside, mut outside, mut narrowed) = (Vec::new(), Vec::new(), Vec::new());
        for (place, extent) in axes {
            let border = if extent.high > 2 * wanted_border { wanted_border } else { 0 };
            let end = extent.shifted(-border);
            if border > 0 {
                inside.push(format!("{place} >= {border}"));
                outside.push(format!("{place} < {border}"));
            }
            if place.high >= end.high || self.dice.percent(50) {
                let last = end.shifted(-1);
                inside.push(self.dice.pick(&[format!("{place} < {end}"), format!("{last} >= {place}")]));
                outside.push(self.dice.pick(&[format!("{place} >= {end}"), format!("{place} > {last}")]));
            }
            narrowed.push((place.within(border, end.high - 1), extent.clone()));
        }
        if !inside.is_empty() {
            match self.dice.below(8) {
                0..=2 => self.line(format!("if ({}) return;", outside.join(" || "))),
                3 => outside.iter().for_each(|test| self.line(format!("if ({test}) return;"))),
                4 => self.line(format!("if (!({})) {{ return; }}", inside.join(" && "))),
                5 => inside.iter().for_each(|test| blocks.push(self.open(format!("if ({test})")))),
                _ => blocks.push(self.open(format!("if ({})", inside.join(" && ")))),
            }
        }
        narrowed
    }

    fn enter_axes(&mut self, axes: Vec<(Int, Int)>) {
        for (place, _) in &axes {
            self.scope.ints.retain(|it| it.text != place.text);
            self.scope.ints.push(place.clone());
        }
        self.scope.axes = axes;
    }

    fn work(&mut self) {
        for _ in 0..self.dice.pick(&[1, 1, 2]) {
            self.declare_output();
        }
        self.declare_real();
        if self.dice.percent(80) {
            self.idiom();
        }
        for _ in 0..self.dice.pick(&[0, 0, 1, 1, 2, 3]) {
            self.statement();
        }
        self.store_results();
    }
}
