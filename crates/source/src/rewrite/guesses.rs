//! The settings that a search tries first. They depend on the device and the axes, never on the algorithm.

use super::Target;
use super::layouts::Layout;
use super::setting::{Freedom, Level, Setting};

/// A local size, the merges, the run, the staged passes and the unrolling.
type Shape = ([u64; 2], [u64; 3], u64, u64, u64);

/// For a loop whose loads are shared along both axes, large tiles hold the most in registers.
const GPU_STAGED_PLANE: [Shape; 8] = [
    ([16, 16], [8, 8, 1], 4, 8, 0),
    ([16, 8], [4, 8, 1], 0, 16, 0),
    ([16, 16], [4, 4, 1], 0, 16, 0),
    ([16, 8], [8, 8, 1], 4, 8, 0),
    ([16, 16], [4, 8, 1], 0, 16, 0),
    ([16, 8], [4, 4, 1], 2, 8, 0),
    ([16, 16], [2, 2, 1], 0, 32, 0),
    ([32, 8], [1, 1, 1], 0, 32, 0),
];
/// With few work-items, only a long fetch keeps the memory busy.
const GPU_STAGED_LINE: [Shape; 6] = [
    ([32, 1], [1, 1, 1], 0, 64, 0),
    ([64, 1], [1, 1, 1], 0, 64, 0),
    ([32, 1], [1, 1, 1], 0, 32, 0),
    ([32, 1], [1, 1, 1], 0, 128, 0),
    ([128, 1], [2, 1, 1], 1, 32, 0),
    ([128, 1], [1, 1, 1], 0, 64, 0),
];
const GPU_LINE: [Shape; 8] = [
    ([128, 1], [1, 1, 1], 0, 0, 64),
    ([128, 1], [2, 1, 1], 1, 0, 64),
    ([128, 1], [3, 1, 1], 0, 0, 256),
    ([32, 1], [1, 1, 1], 0, 0, 64),
    ([128, 1], [7, 1, 1], 0, 0, 256),
    ([128, 1], [4, 1, 1], 1, 0, 64),
    ([64, 1], [2, 1, 1], 1, 0, 16),
    ([128, 1], [8, 1, 1], 1, 0, 4),
];
const GPU_PLANE: [Shape; 8] = [
    ([32, 4], [1, 4, 1], 0, 0, 256),
    ([8, 8], [8, 8, 1], 1, 0, 4),
    ([32, 4], [1, 8, 1], 0, 0, 256),
    ([32, 4], [3, 4, 1], 0, 0, 256),
    ([64, 2], [2, 2, 1], 0, 0, 16),
    ([32, 4], [4, 4, 1], 1, 0, 16),
    ([128, 1], [1, 2, 1], 0, 0, 16),
    ([32, 8], [1, 1, 1], 0, 0, 16),
];
const GPU_SPACE: [Shape; 5] = [
    ([32, 4], [1, 1, 4], 0, 0, 16),
    ([32, 2], [2, 8, 4], 0, 0, 16),
    ([32, 4], [1, 2, 8], 0, 0, 16),
    ([32, 4], [1, 8, 4], 0, 0, 16),
    ([8, 4], [1, 8, 8], 0, 0, 16),
];
const CPU_LINE: [Shape; 4] = [
    ([8, 1], [4, 1, 1], 0, 0, 0),
    ([8, 1], [1, 1, 1], 0, 0, 0),
    ([8, 1], [8, 1, 1], 0, 0, 0),
    ([8, 1], [2, 1, 1], 0, 0, 4),
];
const CPU_PLANE: [Shape; 4] = [
    ([8, 1], [2, 4, 1], 0, 0, 0),
    ([64, 1], [1, 1, 1], 0, 0, 16),
    ([1, 8], [1, 8, 1], 0, 0, 0),
    ([4, 1], [4, 4, 1], 0, 0, 0),
];
/// Layouts beyond the best get only the first few shapes, and only if they look nearly as good.
const SHAPES_FOR_OTHERS: usize = 3;
const NEARLY: f64 = 2.5;
/// Fewer groups for each core leave a CPU's cores idle at the end.
const GROUPS_FOR_CORE: i128 = 8;

/// Some may be refused, or have values that their knobs lack.
pub fn guesses(layouts: &[Layout], freedom: &Freedom, target: &Target) -> Vec<Setting> {
    let mut ranked: Vec<(usize, &Layout)> = layouts.iter().enumerate().collect();
    ranked.sort_by(|a, b| a.1.cost.total_cmp(&b.1.cost));
    let mut all = Vec::new();
    for (rank, &(index, layout)) in
        ranked.iter().enumerate().take_while(|it| it.1.1.cost <= NEARLY * ranked[0].1.cost)
    {
        let shapes = shapes(layout.order.len(), freedom, target);
        for (nth, shape) in
            shapes.into_iter().enumerate().filter(|(nth, _)| rank == 0 || *nth < SHAPES_FOR_OTHERS)
        {
            all.push((nth + rank * SHAPES_FOR_OTHERS, fitted(shape, index, layout, freedom, target)));
        }
    }
    all.sort_by_key(|(turn, _)| *turn);
    let mut all: Vec<Setting> = all.into_iter().map(|(_, setting)| setting).collect();
    if let Some(&first) = all.first() {
        // What the first guess takes for granted may change the bits, or cost more than it gains.
        let doubts = [
            Setting { keeps_rows: false, ..first },
            Setting { level: Level::Tiled, ..first },
            Setting { width: 1, has_vector_maths: false, ..first },
        ];
        all.extend(doubts);
        all.insert(1, Setting { has_vector_maths: false, ..first });
    }
    let level = freedom.level.min(Level::Constants);
    let in_place = [0, 16, 256].map(|unroll| Setting { level, unroll, ..Setting::UNCHANGED });
    all.insert(all.len().min(SHAPES_FOR_OTHERS), in_place[0]);
    all.extend(&in_place[1..]);
    all.push(Setting { level: Level::NoOverlap, ..Setting::UNCHANGED });
    all
}

/// Those of each family take turns.
fn shapes(axes: usize, freedom: &Freedom, target: &Target) -> Vec<Shape> {
    let mut families: Vec<&[Shape]> = match (target.is_cpu, axes) {
        (true, 1) => vec![&CPU_LINE],
        (true, _) => vec![&CPU_PLANE, &CPU_LINE[..1]],
        (false, 1) => vec![&GPU_STAGED_LINE, &GPU_LINE],
        (false, 2) => vec![&GPU_STAGED_PLANE, &GPU_PLANE],
        (false, _) => vec![&GPU_STAGED_PLANE, &GPU_PLANE, &GPU_SPACE],
    };
    families.retain(|family| freedom.may_stage || family.iter().all(|(.., stage, _)| *stage == 0));
    let longest = families.iter().map(|it| it.len()).max().unwrap_or(0);
    (0..longest).flat_map(|nth| families.iter().filter_map(move |family| family.get(nth).copied())).collect()
}

/// The shape as a setting, made smaller until its tiles fit the axes.
fn fitted(
    (local, merge, run, stage, unroll): Shape,
    index: usize,
    layout: &Layout,
    freedom: &Freedom,
    target: &Target,
) -> Setting {
    let lens: Vec<u64> = layout.axes(layout.domain.main()).iter().map(|it| it.len as u64).collect();
    let width =
        if freedom.has_vector_form { target.vector_width.clamp(4, 16).next_power_of_two() } else { 1 };
    let mut it = Setting {
        level: if layout.domain.interior.is_some() { Level::Interior } else { Level::Tiled },
        layout: index as u64,
        width: [width, width / 2, width / 4].into_iter().find(|it| (4..=lens[0]).contains(it)).unwrap_or(1),
        unroll: if freedom.has_loops { unroll } else { 0 },
        keeps_rows: freedom.has_rows && stage == 0,
        local,
        merge,
        run,
        stage,
        ..Setting::UNCHANGED
    };
    it.has_vector_maths = freedom.has_maths && it.width > 1;
    for (dimension, &len) in lens.iter().enumerate().take(3) {
        let (is_shared, width) =
            (stage > 0 || dimension == 0 && run > 0, if dimension == 0 { it.width } else { 1 });
        let sharers = it.local.get(dimension).filter(|_| is_shared).map_or(1, |it| *it);
        while it.merge[dimension] > 1 && sharers * it.merge[dimension] * width > len {
            it.merge[dimension] /= 2;
        }
        while dimension < 2
            && it.local[dimension] > 1
            && it.local[dimension] * it.merge[dimension] * width >= 2 * len
        {
            it.local[dimension] /= 2;
        }
    }
    it.run = if it.run < it.merge[0] { it.run } else { 0 };
    let items = lens.iter().map(|it| i128::from(*it)).product::<i128>()
        / i128::from(it.width * it.merge.iter().product::<u64>());
    let least_groups = GROUPS_FOR_CORE * i128::from(target.compute_units);
    while target.is_cpu && it.local != [1, 1] && items / i128::from(it.local[0] * it.local[1]) < least_groups
    {
        it.local = it.local.map(|size| size.div_ceil(2));
    }
    it
}
