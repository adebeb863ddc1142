//! Outputs whose elements may come in any order.

use clpace_source::types::Layout;
use rayon::prelude::*;

use super::Contents;

/// The written elements in a fixed order. Integers decide first, since two right outputs may round differently.
pub fn sorted(layout: &Layout, contents: Contents) -> Vec<u8> {
    let is_written = |offset: &usize| layout.fields.iter().any(|it| contents.written(*offset, it).is_some());
    let mut offsets: Vec<usize> = (0..contents.bytes.len()).step_by(layout.size).filter(is_written).collect();
    let mut fields: Vec<_> = layout.fields.iter().collect();
    fields.sort_by_key(|it| it.scalar.is_float());
    offsets.par_sort_unstable_by(|a, b| {
        let mut orders = fields.iter().map(|field| {
            let [a, b] =
                [a, b].map(|offset| field.scalar.read_bits(&contents.bytes[offset + field.offset..]));
            if field.scalar.is_float() {
                field.scalar.number_of(a).total_cmp(&field.scalar.number_of(b))
            } else {
                field.scalar.int_of(a).cmp(&field.scalar.int_of(b))
            }
        });
        orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
    });
    offsets.into_iter().flat_map(|offset| &contents.bytes[offset..offset + layout.size]).copied().collect()
}
