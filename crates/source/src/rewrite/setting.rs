//! The knobs of a search, and one value of each.

use super::{Knob, RewriteKind, Target};

/// How far a kernel is taken from its original. Each level has those below it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    #[default]
    Original,
    NoOverlap,
    Constants,
    /// The launch changes, and the kernel computes its old ids.
    Tiled,
    /// The tiles cover only the interior.
    Interior,
}

const LEVELS: [Level; 5] =
    [Level::Original, Level::NoOverlap, Level::Constants, Level::Tiled, Level::Interior];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    pub level: Level,
    /// Which order of the axes. The first is the kernel's own.
    pub layout: u64,
    /// The first is 0 for the launch's own local size.
    pub local: [u64; 2],
    pub merge: [u64; 3],
    /// The merged work-items along the first dimension that are neighbours. 0 is all.
    pub run: u64,
    /// The elements of a vector.
    pub width: u64,
    pub has_vector_maths: bool,
    /// The passes of a loop whose data is staged at once. 0 is none.
    pub stage: u64,
    /// The most copies of a statement. 0 leaves that to the compiler.
    pub unroll: u64,
    pub keeps_rows: bool,
    /// 0 is no cap.
    pub registers: u64,
}

/// What a kernel leaves open.
pub struct Freedom {
    pub level: Level,
    pub layouts: usize,
    pub axes: usize,
    pub may_change_local: bool,
    pub has_loops: bool,
    pub has_vector_form: bool,
    pub has_rows: bool,
    pub has_maths: bool,
    pub may_stage: bool,
}

impl Setting {
    pub const UNCHANGED: Self = Self {
        level: Level::Original,
        layout: 0,
        local: [0, 1],
        merge: [1; 3],
        run: 0,
        width: 1,
        has_vector_maths: false,
        stage: 0,
        unroll: 0,
        keeps_rows: false,
        registers: 0,
    };

    /// In the order of [`Self::numbers`].
    pub fn knobs(freedom: &Freedom, target: &Target) -> Vec<Knob> {
        let (is_tiled, is_gpu) = (freedom.level >= Level::Tiled, !target.is_cpu);
        let knob = |name, is_open: bool, values: &[u64]| Knob {
            name,
            values: values[..if is_open { values.len() } else { 1 }].to_vec(),
        };
        let merges = [1, 2, 3, 4, 5, 6, 7, 8, 16];
        vec![
            knob("level", true, &Vec::from_iter(0..=freedom.level as u64)),
            knob("layout", is_tiled, &Vec::from_iter(0..freedom.layouts.max(1) as u64)),
            knob("local_x", freedom.may_change_local, &[0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512]),
            knob("local_y", freedom.may_change_local && freedom.axes > 1, &[1, 2, 4, 8, 16, 32]),
            knob("merge_x", is_tiled, &merges),
            knob("merge_y", is_tiled && freedom.axes > 1, &merges),
            knob("merge_z", is_tiled && freedom.axes > 2, &[1, 2, 4, 8, 16]),
            knob("run", is_tiled && is_gpu, &[0, 1, 2, 4]),
            knob("width", freedom.has_vector_form, &[1, 4, 8, 16]),
            knob("vector_maths", freedom.has_vector_form && freedom.has_maths, &[0, 1]),
            knob("stage", freedom.may_stage, &[0, 8, 16, 32, 64, 128]),
            knob("unroll", freedom.has_loops, &[0, 4, 16, 64, 256]),
            knob("rows", freedom.has_rows, &[0, 1]),
            knob("registers", target.is_nvidia && freedom.has_loops, &[0, 64, 128]),
        ]
    }

    pub fn numbers(&self) -> Vec<u64> {
        let (maths, rows) = (self.has_vector_maths.into(), self.keeps_rows.into());
        let rest = [self.run, self.width, maths, self.stage, self.unroll, rows, self.registers];
        [&[self.level as u64, self.layout][..], &self.local, &self.merge, &rest].concat()
    }

    pub fn of_numbers(numbers: &[u64]) -> Option<Self> {
        let &[
            level,
            layout,
            local_x,
            local_y,
            merge_x,
            merge_y,
            merge_z,
            run,
            width,
            maths,
            stage,
            unroll,
            rows,
            registers,
        ] = numbers
        else {
            return None;
        };
        Some(Self {
            level: *LEVELS.get(level as usize)?,
            layout,
            local: [local_x, local_y],
            merge: [merge_x, merge_y, merge_z],
            run,
            width,
            has_vector_maths: maths == 1,
            stage,
            unroll,
            keeps_rows: rows == 1,
            registers,
        })
    }

    /// Whether each knob that is set has what it builds on.
    pub fn is_coherent(&self) -> bool {
        let needs_tiles =
            self.layout > 0 || self.merge != [1; 3] || self.width > 1 || self.stage > 0 || self.keeps_rows;
        (!needs_tiles || self.level >= Level::Tiled)
            && (self.level > Level::Original || self.unroll == 0)
            && (self.local[0] > 0 || self.local[1] == 1)
            && (self.run == 0 || self.run < self.merge[0])
            && (self.width > 1 || !self.has_vector_maths)
    }

    /// The settings that lead to it, each with the rewrite that it adds to the one before.
    pub fn ladder(&self) -> Vec<(RewriteKind, Self)> {
        let (mut ladder, mut rung) = (Vec::new(), Self::UNCHANGED);
        let mut add = |kind, change: &dyn Fn(Self) -> Self| {
            let next = change(rung);
            if next != std::mem::replace(&mut rung, next) {
                ladder.push((kind, next));
            }
        };
        let up_to = |level: Level| self.level.min(level);
        let tiled = |it: Self, is_needed: bool| Self {
            level: if is_needed { it.level.max(Level::Tiled) } else { it.level },
            ..it
        };
        add(RewriteKind::NoOverlap, &|it| Self { level: up_to(Level::NoOverlap), ..it });
        add(RewriteKind::Constants, &|it| Self { level: up_to(Level::Constants), ..it });
        add(RewriteKind::Order, &|it| Self { layout: self.layout, ..tiled(it, self.layout > 0) });
        add(RewriteKind::Interior, &|it| {
            if self.level == Level::Interior { Self { level: self.level, ..it } } else { it }
        });
        add(RewriteKind::Rows, &|it| Self { keeps_rows: self.keeps_rows, ..tiled(it, self.keeps_rows) });
        add(RewriteKind::Vectors, &|it| Self { width: self.width, ..tiled(it, self.width > 1) });
        add(RewriteKind::VectorMaths, &|it| Self { has_vector_maths: self.has_vector_maths, ..it });
        add(RewriteKind::Merge, &|it| Self { merge: self.merge, ..tiled(it, self.merge != [1; 3]) });
        add(RewriteKind::LocalSize, &|it| Self { local: self.local, run: self.run, level: self.level, ..it });
        add(RewriteKind::Stage, &|it| Self { stage: self.stage, ..it });
        add(RewriteKind::Unroll, &|it| Self { unroll: self.unroll, ..it });
        add(RewriteKind::RegisterCap, &|it| Self { registers: self.registers, ..it });
        ladder
    }
}
