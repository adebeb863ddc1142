//! One launch as a body that a local size divides, and the remainders around it.

/// The offset and the size of each part, the body first. They cover every work-item once.
pub fn parts(global: [usize; 3], local: [usize; 3]) -> impl Iterator<Item = ([usize; 3], [usize; 3])> {
    let body = [0, 1, 2].map(|axis| global[axis] - global[axis].checked_rem(local[axis]).unwrap_or(0));
    let remainder = move |cut: usize| {
        let size = |axis: usize| {
            if axis == cut {
                global[axis] - body[axis]
            } else if axis < cut {
                body[axis]
            } else {
                global[axis]
            }
        };
        ([0, 1, 2].map(|axis| if axis == cut { body[axis] } else { 0 }), [0, 1, 2].map(size))
    };
    [([0; 3], body)].into_iter().chain((0..3).map(remainder)).filter(|(_, size)| !size.contains(&0))
}

/// For a part: along each axis, `local`'s size where that divides it, and else the part's own, which is less.
pub fn local_for(size: [usize; 3], local: [usize; 3]) -> [usize; 3] {
    let fit = |axis: usize| (1..=local[axis]).rev().find(|it| size[axis].is_multiple_of(*it)).unwrap_or(1);
    [0, 1, 2].map(fit)
}

#[cfg(test)]
mod tests {
    #[test]
    fn parts_cover_each_item_once_with_legal_local_sizes() {
        for (global, local) in [([13, 1, 1], [4, 1, 1]), ([7, 5, 3], [2, 2, 2]), ([8, 5, 1], [4, 4, 1])] {
            let mut visits = vec![0; global.iter().product()];
            for (offset, size) in super::parts(global, local) {
                let own = super::local_for(size, local);
                assert!((0..3).all(|axis| size[axis] % own[axis] == 0 && own[axis] <= local[axis]));
                for nth in 0..size.iter().product() {
                    let [x, y, z] = [nth % size[0], nth / size[0] % size[1], nth / size[0] / size[1]];
                    visits[((z + offset[2]) * global[1] + y + offset[1]) * global[0] + x + offset[0]] += 1;
                }
            }
            assert!(visits.iter().all(|&count| count == 1), "{global:?}");
        }
    }
}
