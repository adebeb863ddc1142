//! The body for a new launch: the rewrites that change which work-item does what, in their order.

use super::build::when;
use super::kernel::{Body, Launched};
use super::layouts::Layout;
use super::setting::{Level, Setting};
use super::tiles::{Grid, TileShape};
use super::{Refusal, Target, edges, merge, overlap, rows, stage, unroll, vector};
use crate::syntax::Stmt;

/// Ids and counts of work-items are held in an `int`.
pub const MOST_ITEMS: i128 = 1 << 30;

/// `local` takes the place of the setting's.
pub fn tiled(
    layout: &Layout,
    setting: &Setting,
    local: [u64; 2],
    target: &Target,
) -> Result<Launched, Refusal> {
    let domain = &layout.domain;
    let region = match setting.level {
        Level::Interior => domain.interior.as_ref().ok_or(Refusal::Unfit)?,
        _ => &domain.whole,
    };
    let (mut scope, mut body, axes) = (region.scope.clone(), region.body.clone(), layout.axes(region));
    let shapes = shapes(setting, local);
    if shapes.iter().skip(axes.len()).any(|it| it.local * it.size() > 1) {
        return Err(Refusal::Unfit);
    }
    let grid = Grid::new(&mut scope, &axes, shapes, domain.may_overlap)?;
    let (global, mut kernel) = (grid.global(), Vec::new());
    if global.iter().product::<i128>() > MOST_ITEMS {
        return Err(Refusal::Unfit);
    }

    if setting.keeps_rows && !rows::keep_rows(&mut scope, &mut body, &axes) {
        return Err(Refusal::Unfit);
    }
    if setting.unroll > 0 {
        unroll::unroll(&scope, &mut body, setting.unroll.into());
    }
    if let Some(is_owner) = &grid.is_owner {
        body = overlap::guarded(&mut scope, &body, is_owner).ok_or(Refusal::Unfit)?;
    }
    if setting.stage > 0 {
        kernel = stage::stage(&mut scope, &mut body, &grid, setting.stage.into(), target.local_memory_bytes)?;
    }
    let mut element_counter = None;
    if setting.width > 1 {
        let vectors =
            vector::vectorize(&mut scope, &body, axes[0].id, setting.width as u8, setting.has_vector_maths);
        let vectors = vectors.ok_or(Refusal::NoVectorForm)?;
        (body, element_counter) = (vectors.body, Some(vectors.element_counter));
    }
    body = [grid.declarations.clone(), body].concat();
    super::prepare::remove_unused(&scope, &mut body);
    if !grid.lanes.is_empty() {
        body = merge::merge(&mut scope, &body, &grid.lanes, element_counter);
    }

    let edges =
        edges::edges(&mut scope, &layout.axes(&domain.whole), &grid.covered(), &global, &domain.whole.body);
    match grid.has_tile.clone() {
        Some(test) => kernel.push(when(test, body)),
        None if edges.is_empty() => kernel.append(&mut body),
        None => kernel.push(Stmt::Block(body)),
    }
    kernel.extend(edges);
    let sizes = |sizes: Vec<i128>| sizes.into_iter().map(|it| it as u64).collect();
    Ok(Launched {
        body: Body { scope, statements: kernel },
        global: sizes(global),
        local: Some(sizes(grid.local())),
    })
}

fn shapes(setting: &Setting, local: [u64; 2]) -> [TileShape; 3] {
    [0, 1, 2].map(|dimension| {
        let (local, merge) =
            (local.get(dimension).map_or(1, |it| i128::from(*it)), setting.merge[dimension].into());
        let is_spread = dimension == 0 && setting.run > 0;
        TileShape {
            local,
            sharers: if is_spread || setting.stage > 0 { local } else { 1 },
            merge,
            run: if is_spread { setting.run.into() } else { merge },
            width: if dimension == 0 { setting.width.into() } else { 1 },
        }
    })
}
