//! Which work-items are followed.

use xxhash_rust::xxh3::xxh3_64;

/// Work-items from all over the launch, besides those at its corners.
const SCATTERED: usize = 16;

/// Each id once, with the share of the launch that it stands for. The last work-item comes first, since it is the
/// likeliest to run out of fuel.
pub fn choose(global: &[u64], local: &[u64]) -> Vec<([u64; 3], f64)> {
    let padded = |sizes: &[u64]| [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size.max(1)));
    let (global, local) = (padded(global), padded(local));
    let along = |id: &dyn Fn(usize) -> u64| [0, 1, 2].map(|axis| id(axis).min(global[axis] - 1));
    let mut special = vec![along(&|_| u64::MAX), along(&|axis| global[axis].saturating_sub(local[axis]))];
    for corner in 0..8 {
        special.push(along(&|axis| if corner >> axis & 1 == 1 { u64::MAX } else { 0 }));
        special.push(along(&|axis| corner >> axis & 1));
    }
    // A stencil leaves out a border, and reaches furthest from just inside it.
    for border in [1, 2, 4] {
        special.push(along(&|axis| global[axis].saturating_sub(1 + border)));
    }
    special.push(along(&|axis| local[axis] - 1));

    let mut chosen: Vec<([u64; 3], f64)> = Vec::new();
    let mut add = |id: [u64; 3], share: f64| match chosen.iter_mut().find(|it| it.0 == id) {
        Some(known) => known.1 += share,
        None => chosen.push((id, share)),
    };
    special.into_iter().for_each(|id| add(id, 0.0));
    // A group's first work-item often does what no other does, such as storing the group's sum.
    let first_share = 1.0 / local.iter().map(|&size| size as f64).product::<f64>();
    add(along(&|axis| global[axis] / 2 / local[axis] * local[axis]), first_share);
    for nth in 0..SCATTERED {
        let mut id = along(&|axis| xxh3_64(&[nth as u8, axis as u8]) % global[axis]);
        if (0..3).all(|axis| id[axis] % local[axis] == 0) {
            id[0] += local[0].min(global[0] - id[0]) - 1;
        }
        add(id, (1.0 - first_share) / SCATTERED as f64);
    }
    chosen
}
