//! The launches that a proof is for, and the built-ins that ask about them.

use std::ops::RangeInclusive;

use super::facts::Unknown;
use super::numbers::LARGEST;
use super::sum::{Range, Sum};
use super::walk::{Value, Walk};

pub const AXES: usize = 3;
/// So many of the first unknowns tell one work-item from another.
pub const IDS: usize = AXES;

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
}

#[derive(Clone)]
pub struct Axis {
    id: Sum,
    size: Sum,
}

impl Walk<'_> {
    /// Makes the first unknowns.
    pub fn add_axes(&mut self, launches: &Launches) {
        for axis in 0..AXES {
            let range = (0, launches.sizes(axis).1 - 1);
            self.unknowns.push(Unknown { range, is_shared: false, facts: Vec::new() });
        }
        for axis in 0..AXES {
            let (id, size) = (self.id(axis), self.shared(launches.sizes(axis)));
            if size.as_constant().is_none() {
                self.unknowns[axis].facts.push(id.minus(&size).raised(1));
            }
            self.axes.push(Axis { id, size });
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
        let axis = self.axes.get(nth)?.clone();
        let answer = match name {
            "get_global_id" => axis.id,
            "get_global_size" => axis.size,
            "get_global_offset" => Sum::of(0),
            _ => return None,
        };
        Some(self.number(answer))
    }
}
