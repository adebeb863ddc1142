//! Writing to global memory without races.

use clpace_source::kernel::Argument;

use super::Generator;
use super::arguments::Element;
use super::int::{Int, IntType};

#[derive(Clone, Copy)]
enum Contents {
    Reals { width: usize },
    Integers(IntType),
}

/// A buffer in which each work-item has `count` slots of its own.
#[derive(Clone)]
pub struct Output {
    buffer: usize,
    contents: Contents,
    first_slot: Int,
    stride: Int,
    count: i128,
    /// Another parameter that is given the same buffer.
    alias: Option<String>,
}

impl Generator {
    /// A number that differs for each point of the problem, and how many such numbers there are.
    pub fn own_place(&mut self) -> (Int, Int) {
        let mut axes = self.scope.axes.clone();
        if self.dice.percent(25) {
            axes.reverse();
        }
        let (mut place, mut total) = axes.pop().unwrap();
        if self.dice.percent(8) {
            place = total.shifted(-1).apply("-", &place);
        }
        while let Some((inner, extent)) = axes.pop() {
            let pitch = if self.dice.percent(15) { self.size(extent.high + 3) } else { extent };
            let rows = place.times(&pitch);
            place = if self.dice.percent(70) { rows.plus(&inner) } else { inner.plus(&rows) };
            total = total.times(&pitch);
        }
        (if self.dice.percent(50) { self.keep_int("index", &place) } else { place }, total)
    }

    pub fn declare_output(&mut self) {
        let (contents, type_name, element, numbers) = if self.scope.outputs.is_empty()
            || self.dice.percent(40)
        {
            let width = self.real_width();
            (Contents::Reals { width }, self.real_type(width), self.real_element(), width.next_power_of_two())
        } else {
            let kind = self.int_type().min(IntType::Ulong);
            (Contents::Integers(kind), kind.to_string(), Element::Integer { bytes: kind.bytes() }, 1)
        };
        // The padding of a vector of three may be overwritten with anything.
        if let Contents::Reals { width: 3 } = contents {
            return self.declare_output();
        }
        let buffer = self.new_buffer(&type_name, element, numbers, true);
        let (place, total) = self.own_place();
        let count = self.dice.pick(&[1, 1, 1, 2, 3]);
        let (first_slot, stride) = if count == 1 || self.dice.percent(50) {
            (place, total)
        } else {
            (place.times(&Int::literal(count)), Int::literal(1))
        };
        let alias = self.arguments.aliased.then(|| self.fresh("same"));
        if let Some(name) = &alias {
            self.arguments.add(&format!("__global {type_name} *"), name, Argument::Memory(buffer));
        }
        self.scope.outputs.push(Output { buffer, contents, first_slot, stride, count, alias });
    }

    fn slot(&mut self, output: &Output) -> String {
        let mut index = output.first_slot.clone();
        if output.count > 1 && self.dice.percent(70) {
            let value = if self.dice.percent(50) { self.int_variable() } else { Int::literal(1) };
            index = index.plus(&self.fit(&value, &Int::literal(output.count)).times(&output.stride));
        }
        let item = self.item(output.buffer, &index);
        match &output.alias {
            Some(alias) if self.dice.percent(50) => format!("{alias}[{index}]"),
            _ => item,
        }
    }

    /// A scalar in one of the work-item's own slots.
    pub fn own_real(&mut self) -> Option<String> {
        let output = self.dice.pick_recent(&self.scope.outputs)?;
        match output.contents {
            Contents::Reals { width: 1 } => Some(self.slot(&output)),
            Contents::Reals { width } => Some(format!("{}.{}", self.slot(&output), self.swizzle(width, 1))),
            Contents::Integers(_) => None,
        }
    }

    pub fn store(&mut self) {
        let Some(output) = self.dice.pick_recent(&self.scope.outputs) else { return };
        let slot = self.slot(&output);
        let text = match output.contents {
            Contents::Reals { width } => {
                let value = self.real(width, 1);
                self.assignment(&slot, &value)
            }
            Contents::Integers(kind) => {
                let operator = self.dice.pick(&["=", "^=", if kind.is_signed() { "|=" } else { "+=" }]);
                format!("{slot} {operator} ({kind}){};", self.int(2))
            }
        };
        self.line(text);
    }

    /// Makes the variables that are left show in the outputs.
    pub fn store_results(&mut self) {
        for output in self.scope.outputs.clone() {
            let slot = self.slot(&output);
            let mut terms = Vec::new();
            let operator = match output.contents {
                Contents::Reals { width } => {
                    for real in &self.scope.reals {
                        terms.push(match real.width {
                            own if own == 1 || own == width => real.name.clone(),
                            own => format!("{0}.x - {0}.{1}", real.name, ["y", "z", "w"][own - 2]),
                        });
                    }
                    let changing = self.scope.changing_ints.iter();
                    terms.extend(changing.map(|it| format!("({})({it} % 61)", self.real)));
                    self.dice.pick(&["=", "+="])
                }
                Contents::Integers(_) => {
                    terms.push(format!("(ulong){}", self.int(2)));
                    let variables = self.scope.changing_ints.iter().chain(self.scope.ints.last());
                    terms.extend(variables.map(Int::to_string));
                    self.dice.pick(&["=", "^="])
                }
            };
            self.line(format!("{slot} {operator} {};", terms.join(" + ")));
        }
    }

    /// Each has a buffer to itself, because different operations do not commute.
    pub fn atomic(&mut self) {
        let buffer = self.new_buffer("uint", Element::Integer { bytes: 4 }, 1, true);
        let index = self.index(1);
        let bin = self.item(buffer, &index);
        let text = match self.dice.pick(&["inc", "add", "add", "max", "xor"]) {
            "inc" => format!("atomic_inc(&{bin});"),
            operation => format!("atomic_{operation}(&{bin}, (uint){});", self.int(1)),
        };
        self.line(text);
    }
}
