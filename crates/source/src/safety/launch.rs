//! The launches that a proof is for, and the built-ins that ask about them.

use std::ops::RangeInclusive;

use super::facts::Unknown;
use super::numbers::LARGEST;
use super::sum::{Range, Sum};
use super::walk::{Value, Walk};

pub const AXES: usize = 3;
/// So many of the first unknowns tell one work-item from another: the local ids, and then the group ids.
/// Where the groups do not matter, the launch counts as one group.
pub const IDS: usize = 2 * AXES;

/// The launches that a proof is for: any combination of these sizes and values, with no global offset.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launches {
    /// The global sizes along each axis.
    pub global: Vec<RangeInclusive<u64>>,
    /// The program's own local size.
    pub local: Option<Vec<u64>>,
    /// The values of each argument that is an integer.
    pub integers: Vec<Option<RangeInclusive<i128>>>,
}

impl Launches {
    fn sizes(&self, axis: usize) -> Range {
        let size = |it: &u64| i128::from(*it).max(1);
        self.global.get(axis).map_or((1, 1), |it| (size(it.start().min(it.end())), size(it.end())))
    }

    fn local_size(&self, axis: usize) -> Option<i128> {
        Some(self.local.as_ref()?.get(axis).map_or(1, |it| i128::from(*it).max(1)))
    }

    /// The nearest launches that have a local size, and only whole groups of it.
    pub(super) fn in_whole_groups(&self) -> Self {
        let local = self.local.clone().unwrap_or_default();
        let rounded = |(axis, sizes): (usize, &RangeInclusive<u64>)| {
            let whole =
                |size: &u64| size.checked_next_multiple_of(*local.get(axis).unwrap_or(&1)).unwrap_or(*size);
            whole(sizes.start())..=whole(sizes.end())
        };
        let global = self.global.iter().enumerate().map(rounded).collect();
        Self { global, local: Some(local), integers: self.integers.clone() }
    }
}

#[derive(Clone)]
pub struct Axis {
    id: Sum,
    size: Sum,
    /// The local size, where it is known and matters.
    local: Option<i128>,
}

impl Walk<'_> {
    /// Makes the first unknowns.
    pub fn add_axes(&mut self, launches: &Launches, sees_group: bool) {
        let local_size = |axis| launches.local_size(axis).filter(|it| sees_group && *it <= LARGEST);
        for which in 0..IDS {
            let last = launches.sizes(which % AXES).1 - 1;
            let local = local_size(which % AXES).unwrap_or(last + 1);
            let range = (0, if which < AXES { last.min(local - 1) } else { last / local });
            self.add_unknown(Unknown { range, is_shared: false, facts: Vec::new() });
        }
        for axis in 0..AXES {
            let local = local_size(axis);
            let id = self.id(axis).plus(local.unwrap_or(0), &self.id(AXES + axis));
            let size = self.shared(launches.sizes(axis));
            let is_inside = id.minus(&size).raised(1);
            if self.range(&is_inside).1 > 0 {
                self.unknowns[axis].facts.push(is_inside.clone());
                self.unknowns[AXES + axis].facts.push(is_inside);
            }
            self.axes.push(Axis { id, size, local });
        }
    }

    fn id(&self, which: usize) -> Sum {
        if self.unknowns[which].range == (0, 0) { Sum::of(0) } else { Sum::unknown(which) }
    }

    fn shared(&mut self, range: Range) -> Sum {
        if range.0 == range.1 {
            return Sum::of(range.0);
        }
        self.add_unknown(Unknown { range, is_shared: true, facts: Vec::new() })
    }

    pub fn integer_argument(&mut self, values: &RangeInclusive<i128>) -> Value {
        let (low, high) = (*values.start(), *values.end());
        if -LARGEST <= low && low <= high && high <= LARGEST {
            Value::Number(self.shared((low, high)))
        } else {
            Value::Unknown
        }
    }

    /// What a function such as `get_global_id` gives.
    pub fn launch_query(&mut self, name: &str, axis: &Value) -> Option<Value> {
        let nth = usize::try_from(axis.number()?.as_constant()?).ok()?;
        let Axis { id, size, local } = self.axes.get(nth)?.clone();
        let answer = match (name, local) {
            ("get_global_id", _) => id,
            ("get_global_size", _) => size,
            ("get_global_offset", _) => Sum::of(0),
            ("get_local_id", Some(_)) => self.id(nth),
            ("get_group_id", Some(_)) => self.id(AXES + nth),
            ("get_enqueued_local_size", Some(local)) => Sum::of(local),
            ("get_num_groups", Some(local)) => {
                let padded = self.number(size.raised(local - 1));
                self.divide(padded.number()?, &Sum::of(local))?.0
            }
            // A last group that is not whole has another size.
            ("get_local_size", Some(local)) => {
                let (least, most) = self.range(&size);
                if least % local != 0 || most % local != 0 {
                    return None;
                }
                self.found.needs_whole_groups |= least != most && local > 1;
                Sum::of(local)
            }
            _ => return None,
        };
        Some(self.number(answer))
    }
}
