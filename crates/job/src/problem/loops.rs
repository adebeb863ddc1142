//! From a job's host loops to what each pass launches.

use clpace_base::error::{Result, suggest};
use clpace_base::limits;
use clpace_results::device::DeviceInfo;
use clpace_source::kernel::Launch;
use clpace_source::repetition::{Changing, Flag, HostLoop, Repetition, Series};
use clpace_space::expr::{Expr, Value};

use super::{Binding, BoundStep, Memory};
use crate::description::Text;
use crate::job::Loop;

/// A loop with its buffers found. Each configuration gives it its own number of passes.
pub(super) fn bind(given: &Loop, memories: &[Memory]) -> Result<HostLoop> {
    let find = |name: &Text| match memories.iter().position(|it| it.name == name.value) {
        Some(index) if memories[index].image.is_none() => Ok(index),
        Some(_) => {
            Err(name.place.error(format!("`{}` is an image, and a loop can use only buffers", name.value)))
        }
        None => Err(name
            .place
            .error(format!("no kernel takes a buffer `{}`", name.value))
            .fix(suggest(&name.value, memories.iter().map(|it| &it.name)))),
    };
    let swap = |[a, b]: &[Text; 2]| {
        let pair = [find(a)?, find(b)?];
        let [first, second] = pair.map(|it| format!("{} `{}`", memories[it].len, memories[it].layout.name));
        if first != second {
            let error = a.place.error(format!(
                "`{}` has {first} and `{}` has {second}, so they cannot change places",
                a.value, b.value
            ));
            return Err(error.fix("give both one type and one length"));
        }
        Ok(pair)
    };
    let flag = |(name, stops_at_zero): &(Text, bool)| {
        find(name).map(|memory| Flag {
            memory,
            bytes: memories[memory].layout.size,
            stops_at_zero: *stops_at_zero,
        })
    };
    Ok(HostLoop {
        launches: given.steps,
        passes: 0,
        clears: given.clears.iter().map(find).collect::<Result<_>>()?,
        swaps: given.swaps.iter().map(swap).collect::<Result<_>>()?,
        flag: given.flag.as_ref().map(flag).transpose()?,
    })
}

/// A whole number of 0 or more.
fn whole(expr: &Expr, values: &[Value]) -> Result<u64> {
    if expr.eval(values)?.as_whole() == Some(0) { Ok(0) } else { expr.count(values) }
}

impl BoundStep {
    /// `first` is the launch of pass 0, and `values` are those that gave it.
    pub(super) fn repetition(
        &self,
        first: &Launch,
        values: &[Value],
        device: &DeviceInfo,
    ) -> Result<Repetition> {
        let in_passes = &self.step.in_passes;
        let passes = in_passes.repeat.as_ref().map_or(Ok(1), |repeat| match whole(repeat, values)? {
            passes if passes > limits::PASSES => {
                Err(repeat.error(format!("{passes} passes are more than the limit of {}", limits::PASSES)))
            }
            passes => Ok(passes),
        })?;
        let (mut values, slot) = (values.to_vec(), in_passes.slot);
        values.resize(values.len().max(slot + 1), Value::Int(0));
        let mut series = |number: &mut dyn FnMut(u64, &[Value]) -> Result<u64>| -> Result<Series> {
            let of_pass = |pass: u64| {
                values[slot] = pass.into();
                number(pass, &values)
            };
            (0..passes).map(of_pass).collect()
        };
        let mut changes = Vec::new();
        let has_work = |values: &[Value]| {
            let is_on =
                in_passes.conditions.iter().try_fold(true, |is_on, it| Ok(is_on && it.is_true(values)?))?;
            in_passes.global.iter().try_fold(is_on, |has_work, it| Ok(has_work && whole(it, values)? > 0))
        };
        let may_be_left_out = !in_passes.conditions.is_empty() || !in_passes.global.is_empty();
        let runs = if may_be_left_out {
            Some(series(&mut |_, values| has_work(values).map(u64::from))?)
        } else {
            None
        };
        // A pass that is left out may have no values.
        let mut where_it_runs = |number: &mut dyn FnMut(u64, &[Value]) -> Result<u64>| {
            series(&mut |pass, values| {
                if runs.as_ref().is_none_or(|it| it.at(pass) != 0) { number(pass, values) } else { Ok(0) }
            })
        };

        if !in_passes.global.is_empty() {
            let sizes = |values: &[Value]| -> Result<[Vec<u64>; 2]> {
                let counts =
                    |sizes: &[Expr]| sizes.iter().map(|it| it.count(values)).collect::<Result<Vec<_>>>();
                let mut global = counts(&in_passes.global)?;
                let local = if in_passes.local.is_empty() {
                    first.local.clone().unwrap_or_default()
                } else {
                    counts(&in_passes.local)?
                };
                if !local.is_empty() {
                    self.fit(&mut global, &local, device)?;
                }
                Ok([global, local])
            };
            for axis in 0..first.global.len() {
                changes.push((
                    Changing::Global(axis),
                    where_it_runs(&mut |_, values| Ok(sizes(values)?[0][axis]))?,
                ));
            }
            for (axis, size) in in_passes.local.iter().enumerate() {
                changes.push((Changing::Local(axis), where_it_runs(&mut |_, values| size.count(values))?));
            }
        }
        for (name, binding) in &self.bindings_in_passes {
            match binding {
                Binding::Local { len, element_bytes, .. } => {
                    let bytes = where_it_runs(&mut |_, values| {
                        Ok(len.count(values)?.saturating_mul(*element_bytes))
                    })?;
                    changes.push((Changing::LocalBytes(name.clone()), bytes));
                }
                Binding::Value { layout, fields } => {
                    for (field, expr) in
                        layout.fields.iter().zip(fields).filter(|(_, expr)| expr.slots().contains(&slot))
                    {
                        let bits = where_it_runs(&mut |_, values| {
                            super::launch::bits_of(name, layout, field, expr, values)
                        })?;
                        changes.push((
                            Changing::Field {
                                name: name.clone(),
                                bytes: field.offset..field.offset + field.scalar.size,
                            },
                            bits,
                        ));
                    }
                }
                _ => {}
            }
        }
        changes.extend(runs.filter(|it| !it.is_always(1)).map(|runs| (Changing::Runs, runs)));
        Ok(Repetition { starts: self.starts.clone().map(|it| HostLoop { passes, ..it }), changes })
    }
}
