//! Arguments that are not buffers: numbers, vectors, structs and samplers.

use crate::description::{ArgumentTable, Form, Setting};
use clpace_base::error::{Place, Result};
use clpace_source::kernel::{Addressing, Sampler};
use clpace_source::types::Layout;

/// The setting for each field of `layout`, from one value for all, a list in order, or a table of members.
pub fn per_field<'a>(setting: &'a Setting, layout: &Layout) -> Result<Vec<&'a Setting>> {
    let count = layout.fields.len();
    let miscount = |place: &Place, given: usize| {
        place
            .error(format!("`{}` has {count} number(s), but {given} are given", layout.name))
            .fix("give one for each, in the order of declaration")
    };
    match (&setting.form, &layout.members) {
        (Form::Table(_), Some(offsets)) => {
            let mut fields = vec![None; count];
            for (member, value) in members(setting) {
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
            fields.into_iter().collect::<Option<_>>().ok_or_else(|| miscount(&setting.place, given))
        }
        (Form::Table(_), None) => Err(setting.mismatch(&format!("a value of type `{}`", layout.name))),
        (Form::Scalar(_), _) => Ok(vec![setting; count]),
        (Form::List(_), _) => match leaves(setting) {
            leaves if leaves.len() == count => Ok(leaves),
            leaves => Err(miscount(&setting.place, leaves.len())),
        },
    }
}

/// The members that a table names, with dots between nested ones.
pub fn members(setting: &Setting) -> Vec<(String, &Setting)> {
    let Form::Table(table) = &setting.form else { return Vec::new() };
    let mut found = Vec::new();
    for (key, value) in table {
        match value.form {
            Form::Table(_) => {
                found.extend(members(value).into_iter().map(|(inner, it)| (format!("{key}.{inner}"), it)))
            }
            _ => found.push((key.clone(), value)),
        }
    }
    found
}

fn leaves(setting: &Setting) -> Vec<&Setting> {
    if let Form::List(items) = &setting.form {
        items.iter().flat_map(leaves).collect()
    } else {
        vec![setting]
    }
}

pub fn sampler(keys: &ArgumentTable) -> Result<Sampler> {
    keys.allow_keys(&["normalized", "address", "filter"])?;
    let addressing = [
        ("clamp_to_edge", Addressing::ClampToEdge),
        ("clamp", Addressing::Clamp),
        ("repeat", Addressing::Repeat),
        ("mirrored_repeat", Addressing::MirroredRepeat),
        ("none", Addressing::None),
    ];
    Ok(Sampler {
        normalized: keys.normalized.as_ref().map_or(Ok(false), Setting::flag)?,
        address: keys.address.as_ref().map_or(Ok(Addressing::ClampToEdge), |it| it.choice(&addressing))?,
        linear: keys
            .filter
            .as_ref()
            .map_or(Ok(false), |it| it.choice(&[("nearest", false), ("linear", true)]))?,
    })
}
