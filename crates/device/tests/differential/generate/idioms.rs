//! Patterns of several statements that real kernels are made of, and that the rewrites look for.

use clpace_source::kernel::Argument;

use super::int::{Int, IntType};
use super::{Generator, Real};

impl Generator {
    pub fn idiom(&mut self) {
        let result = match self.dice.below(27) {
            0..=5 => self.product(),
            6..=8 => self.stencil(),
            9 => self.private_array(),
            10 => self.running_pointer(),
            11 => self.structs(),
            12 => self.modified_parameters(),
            13 | 14 => return self.global_accumulator(),
            15 | 16 => self.repeated_product(),
            _ => self.snippet(),
        };
        // The block may end here, and take the result with it.
        let Real { name: outermost, .. } = self.scope.reals[0].clone();
        if self.scope.depth > 0 && outermost != result {
            self.line(format!("{outermost} += {result};"));
        }
    }

    /// A load that depends on the counter and on at most one axis, so that work-items share it.
    fn shared_load(&mut self, counter: &Int) -> String {
        let step = counter.shifted(-counter.low.min(0));
        let index = match (self.dice.below(8), self.dice.pick(&self.scope.axes)) {
            (0, _) => step,
            (1, (place, _)) => place.plus(&step),
            (2..=4, (place, _)) => place.times(&self.size(step.high + 1)).plus(&step),
            (_, (place, extent)) => step.times(&extent).plus(&place),
        };
        let buffer = self.real_input();
        self.item(buffer, &index)
    }

    fn product_term(&mut self, counter: &Int) -> String {
        let (a, b) = (self.shared_load(counter), self.shared_load(counter));
        match self.dice.below(6) {
            0 => {
                let difference = self.keep_real(&format!("{a} - {b}"));
                format!("{difference} * {difference}")
            }
            1 => format!("{} * {a} * {b}", self.real(1, 0)),
            _ => format!("{a} * {b}"),
        }
    }

    fn product(&mut self) -> String {
        let sum = self.keep_real("0");
        let most = self.scope.trips.max(if self.scope.counters.is_empty() { 14 } else { 2 });
        let (outer, counter) = self.open_counted_loop(self.dice.between(most * 2 / 3, most * 3 / 2));
        if self.dice.percent(20) {
            self.statement();
        }
        let term = self.product_term(&counter);
        let condition =
            if self.dice.percent(15) { format!("if {} ", self.condition(0)) } else { String::new() };
        self.line(format!("{condition}{sum} += {term};"));
        self.close(outer);
        sum
    }

    /// Reads the same short rows in each round, as a search for the nearest centre does.
    fn repeated_product(&mut self) -> String {
        let total = self.keep_real("0");
        let (outermost, round) = self.open_counted_loop(self.dice.between(1, 3));
        let sum = self.keep_real("0");
        if self.dice.percent(25) {
            self.statement();
        }
        let (outer, counter) = self.open_counted_loop(self.dice.between(2, 9));
        let (term, weight) = (self.product_term(&counter), self.shared_load(&round));
        self.line(format!("{sum} += {term} * {weight};"));
        if self.dice.percent(25) {
            self.statement();
        }
        self.close(outer);
        self.line(self.assignment(&total, &sum));
        self.close(outermost);
        total
    }

    fn global_accumulator(&mut self) {
        let Some(slot) = self.own_real() else { return };
        if self.dice.percent(50) {
            self.line(self.dice.pick(&[format!("{slot} = 0;"), format!("{slot} *= {};", self.literal())]));
        }
        let (outer, counter) = self.open_counted_loop(self.trip_count());
        let term = self.product_term(&counter);
        self.line(format!("{slot} += {term};"));
        if self.dice.percent(35) {
            self.statement();
        }
        self.close(outer);
    }

    fn stencil(&mut self) -> String {
        let (sum, buffer) = (self.keep_real("0"), self.real_input());
        let (mut blocks, mut tests) = (Vec::new(), Vec::new());
        let mut index: Option<Int> = None;
        let is_guarded = self.dice.percent(45);
        for (place, extent) in self.scope.axes.clone().into_iter().rev() {
            let neighbour = if self.scope.trips >= 3 && self.dice.percent(75) {
                let reach = if self.scope.trips >= 15 { self.dice.between(1, 3) } else { 1 };
                let (name, radius) = (self.fresh("d"), self.size(reach).cast(IntType::Int));
                let offset = Int::new(&name, IntType::Int, -reach, reach);
                let head = format!("for (int {name} = -{radius}; {name} <= {radius}; {name}++)");
                blocks.push(self.open_loop(head, &offset, 2 * reach + 1));
                place.plus(&offset)
            } else {
                place.shifted(self.dice.between(-2, 2))
            };
            let neighbour = self.keep_int("near", &neighbour);
            let inside = if is_guarded {
                let (test, inside) = self.bounds_check(&neighbour, &extent);
                tests.push(test);
                inside
            } else {
                self.fit(&neighbour, &extent)
            };
            index = Some(index.map_or(inside.clone(), |rows| rows.times(&extent).plus(&inside)));
        }
        let term = format!("{} * {}", self.item(buffer, &index.unwrap()), self.real(1, 0));
        let test = tests.join(" && ");
        self.line(match self.dice.below(3) {
            _ if !is_guarded => format!("{sum} += {term};"),
            0 if !blocks.is_empty() => format!("if (!({test})) continue; {sum} += {term};"),
            1 => format!("{sum} += {test} ? {term} : 0;"),
            _ => format!("if ({test}) {sum} += {term};"),
        });
        while let Some(outer) = blocks.pop() {
            self.close(outer);
        }
        sum
    }

    fn private_array(&mut self) -> String {
        let (array, length) = (self.fresh("window"), Int::literal(self.dice.between(2, 5)));
        if self.dice.percent(40) {
            let first = self.load();
            self.line(format!("{} {array}[{length}] = {{{first}, {}}};", self.real, self.literal()));
        } else {
            self.line(format!("{} {array}[{length}];", self.real));
            let (outer, counter) = self.open_plain_loop(length.high);
            let value = self.real(1, 1);
            self.line(format!("{array}[{counter}] = {value};"));
            self.close(outer);
        }
        let entry = |this: &mut Self| {
            let value = this.int(this.dice.below(2));
            format!("{array}[{}]", this.fit(&value, &length))
        };
        let (target, value) = (entry(self), self.real(1, 1));
        self.line(self.assignment(&target, &value));
        let result = format!("{} * {array}[0] + {array}[1]", entry(self));
        self.keep_real(&result)
    }

    fn running_pointer(&mut self) -> String {
        let (sum, buffer, start) = (self.keep_real("0"), self.real_input(), self.regular_index());
        let (trips, stride) = (self.trip_count(), self.dice.pick(&[1, 1, 2, 7]));
        self.arguments.reach(buffer, &start.shifted(trips * stride - 1));
        let (pointer, name) = (self.fresh("p"), self.arguments.name(buffer));
        let address = self.dice.pick(&[format!("{name} + {start}"), format!("&{name}[{start}]")]);
        self.line(format!("__global const {} *{pointer} = {address};", self.real));
        let (outer, counter) = self.open_plain_loop(trips);
        if self.dice.percent(25) {
            self.statement();
        }
        let factor = self.real(1, 0);
        self.line(match self.dice.below(3) {
            0 => format!("{sum} += {pointer}[{counter} * {stride}] * {factor};"),
            _ if stride == 1 => format!("{sum} += *{pointer}++ * {factor};"),
            _ => format!("{sum} += *{pointer} * {factor}; {pointer} += {stride};"),
        });
        self.close(outer);
        sum
    }

    fn structs(&mut self) -> String {
        let (real, body) = (self.real, self.fresh("body"));
        if !self.preamble.contains("} Body;") {
            self.preamble += &format!(
                "typedef struct {{ {real} mass; {real} at[2]; }} Body;\n\
                 void push(Body *body, {real} by) {{ if (by < 0) return; body->at[1] += by * body->mass; }}\n"
            );
        }
        let (buffer, index) = (self.input("Body", self.real_element(), 3), self.index(1));
        let (item, value) = (self.item(buffer, &index), self.real(1, 1));
        self.line(self.dice.pick(&[
            format!("Body {body} = {item};"),
            format!("Body {body} = {{{item}.mass, {{{value}, 1}}}};"),
            format!("Body {body}; {body}.mass = (&{item})->at[0]; {body}.at[0] = 2; {body}.at[1] = {value};"),
        ]));
        let (condition, change) = (self.condition(0), self.real(1, 0));
        self.line(self.dice.pick(&[
            format!("push(&{body}, {change});"),
            format!("if {condition} {body}.mass += {change};"),
            format!("if {condition} {body} = {item};"),
        ]));
        self.keep_real(&format!("{body}.mass * {body}.at[0] + {body}.at[1]"))
    }

    fn modified_parameters(&mut self) -> String {
        // A parameter would go on changing in each round of a loop.
        if self.scope.can_continue || self.scope.can_break {
            return self.product();
        }
        let buffer = self.new_buffer(self.real, self.real_element(), 1, false);
        self.arguments.withdraw(buffer);
        let (start, trips) = (self.regular_index(), self.trip_count());
        let (count, scale) = (self.int_argument(IntType::Int, trips), self.real_argument());
        let (pointer, sum, factor) = (self.arguments.name(buffer), self.keep_real("0"), self.load());
        self.arguments.reach(buffer, &start.shifted(trips - 1));
        self.line(format!("{pointer} += {start};"));
        self.line(format!("{scale} *= {factor};"));
        self.line(self.dice.pick(&[
            format!("while ({count}--) {sum} += {scale} * *{pointer}++;"),
            format!("{count} -= 1; {sum} = {pointer}[{count}] * {scale};"),
        ]));
        sum
    }

    /// Passes values between the work-items of a group.
    pub fn share_in_group(&mut self, local: &[i128]) {
        let (real, size) = (self.real, local.iter().product::<i128>());
        if self.dice.percent(50) {
            self.hoisted += &format!("    __local {real} tile[{size}];\n");
        } else {
            let bytes = size as u64 * self.real_element().bytes() as u64;
            self.arguments.add(&format!("__local {real} *"), "tile", Argument::Local { bytes });
        }
        self.line(
            "int lane = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));",
        );
        self.scope.ints.push(Int::new("lane", IntType::Int, 0, size - 1));
        let sum = self.keep_real("0");
        let (outer, counter) = self.open_plain_loop(self.dice.between(1, 3));
        let value = self.real(1, 1);
        self.line(format!("tile[lane] = {value};"));
        self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        self.line(format!("{sum} += tile[(lane + {counter} + 1) % {size}] * tile[0];"));
        self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        self.close(outer);
    }
}
