//! Helper functions, and calls of them.

use std::mem::{replace, take};

use super::int::Int;
use super::{Generator, Real, Scope};

impl Generator {
    pub fn call_helper(&mut self) {
        let input = self.real_input();
        let (place, count) = (self.int(1), Int::literal(self.dice.between(2, 60)));
        let has_out_parameter = self.dice.percent(35);
        let name = self.define_helper(input, &place, count.high, has_out_parameter);
        let data = self.arguments.name(input);
        let out = if has_out_parameter { format!(", &{}", self.keep_real("0")) } else { String::new() };
        let call = |this: &mut Self| {
            let value = this.int(1);
            format!("{name}({data}, {place}, {}, {}{out})", this.fit(&value, &count), this.real(1, 1))
        };
        let first = call(self);
        // An out-parameter's write must be ordered against the other operands' reads.
        let value = match self.dice.below(6) {
            0 => format!("{} ? {first} : {}", self.condition(0), self.literal()),
            1 => format!("{} && {first} > 0", self.condition(0)),
            2 if !has_out_parameter => format!("{first} * {} + {}", call(self), self.load()),
            3 if !has_out_parameter => format!("{} + {first}", self.real(1, 1)),
            _ => first,
        };
        let result = self.keep_real(&value);
        // The block may end here, and take the result with it.
        let outermost = self.scope.reals[0].name.clone();
        if outermost != result {
            self.line(format!("{outermost} += {result};"));
        }
    }

    fn define_helper(&mut self, input: usize, place: &Int, count: i128, has_out_parameter: bool) -> String {
        let (name, real, step_type) = (self.fresh("helper"), self.real, self.int_type());
        // One of the caller's names, which inlining must not confuse with the helper's.
        let value = self.scope.reals.first().map_or("value".into(), |it| it.name.clone());
        let mut scope = Scope {
            ints: vec![place.stored("place", place.kind)],
            changing_ints: vec![Int::new("turn", step_type, 0, count - 1)],
            reals: vec![Real { name: value.clone(), width: 1 }],
            helper_input: Some(input),
            trips: self.scope.trips,
            ..Scope::default()
        };
        scope.counters = scope.ints.clone();
        let caller = (replace(&mut self.scope, scope), take(&mut self.hoisted), take(&mut self.body));
        self.block_contents();
        if has_out_parameter {
            let extra = self.real(1, 1);
            self.line(self.assignment("*extra", &extra));
        }
        let factor = self.real(1, 1);
        self.line(format!("return {value} * {factor};"));
        let out = if has_out_parameter { format!(", {real} *extra") } else { String::new() };
        self.preamble += &format!(
            "{}{real} {name}(__global const {real} *data, {} place, {step_type} turn, {real} {value}{out}) {{\n{}{}}}\n",
            self.dice.pick(&["", "", "static ", "static inline "]),
            place.kind,
            self.hoisted,
            self.body,
        );
        (self.scope, self.hoisted, self.body) = caller;
        name
    }
}
