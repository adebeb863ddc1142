//! Arguments that are not buffers: numbers, vectors, structs and samplers.

use crate::job::node::{Kind, Node};
use clpace_base::error::{Place, Result};
use clpace_source::kernel::{Addressing, Sampler};
use clpace_source::types::Layout;

/// The node for each field of `layout`, from one value for all, a list in order, or a table of members.
pub fn per_field<'a>(node: &'a Node, layout: &Layout) -> Result<Vec<&'a Node>> {
    let count = layout.fields.len();
    let miscount = |place: &Place, given: usize| {
        place
            .error(format!("`{}` has {count} number(s), but {given} are given", layout.name))
            .fix("give one for each, in the order of declaration")
    };
    match (&node.kind, &layout.members) {
        (Kind::Table(_), Some(offsets)) => {
            let mut fields = vec![None; count];
            for (member, value) in members(node) {
                let offset = offsets.get(&member).copied();
                let first = layout.fields.iter().position(|field| Some(field.offset) == offset);
                let first =
                    first.ok_or_else(|| value.place.error(format!("`{}` has no `{member}`", layout.name)))?;
                for (index, item) in (first..).zip(leaves(value)) {
                    match fields.get_mut(index) {
                        Some(free @ None) => *free = Some(item),
                        _ => return Err(item.place.error(format!("`{member}` is given too many numbers"))),
                    }
                }
            }
            let given = fields.iter().flatten().count();
            fields.into_iter().collect::<Option<_>>().ok_or_else(|| miscount(&node.place, given))
        }
        (Kind::Table(_), None) => Err(node.mismatch(&format!("a value of type `{}`", layout.name))),
        (Kind::Scalar(_), _) => Ok(vec![node; count]),
        (Kind::List(_), _) => match leaves(node) {
            leaves if leaves.len() == count => Ok(leaves),
            leaves => Err(miscount(&node.place, leaves.len())),
        },
    }
}

/// The members that a table names, with dots between nested ones.
pub fn members(node: &Node) -> Vec<(String, &Node)> {
    let Kind::Table(table) = &node.kind else { return Vec::new() };
    let mut found = Vec::new();
    for (key, value) in table {
        match value.kind {
            Kind::Table(_) => {
                found.extend(members(value).into_iter().map(|(inner, it)| (format!("{key}.{inner}"), it)))
            }
            _ => found.push((key.clone(), value)),
        }
    }
    found
}

fn leaves(node: &Node) -> Vec<&Node> {
    if let Kind::List(items) = &node.kind { items.iter().flat_map(leaves).collect() } else { vec![node] }
}

pub fn sampler(node: &Node) -> Result<Sampler> {
    node.allow_keys(&["normalized", "address", "filter"])?;
    let addressing = [
        ("clamp_to_edge", Addressing::ClampToEdge),
        ("clamp", Addressing::Clamp),
        ("repeat", Addressing::Repeat),
        ("mirrored_repeat", Addressing::MirroredRepeat),
        ("none", Addressing::None),
    ];
    Ok(Sampler {
        normalized: node.get("normalized").map_or(Ok(false), Node::flag)?,
        address: node.get("address").map_or(Ok(Addressing::ClampToEdge), |it| it.choice(&addressing))?,
        linear: node
            .get("filter")
            .map_or(Ok(false), |it| it.choice(&[("nearest", false), ("linear", true)]))?,
    })
}
