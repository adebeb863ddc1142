//! Loops, in their many spellings. Each repeats a bounded number of times.

use super::int::{Int, IntType};
use super::{Generator, Scope};

impl Generator {
    pub fn any_loop(&mut self) {
        let trips = self.trip_count();
        match self.dice.below(10) {
            0 => self.while_loop(trips),
            1 => self.do_loop(trips),
            _ => {
                let (outer, _) = match self.dice.below(9) {
                    0 | 1 => self.open_loop_down(trips),
                    2..=4 => self.open_varying_loop(trips),
                    _ => self.open_counted_loop(trips),
                };
                self.block_contents();
                self.close(outer);
            }
        }
    }

    pub fn trip_count(&self) -> i128 {
        let most = self.scope.trips.max(2);
        match self.dice.below(10) {
            0 => 1,
            1..=4 => self.dice.between(2, most.min(6)),
            _ => self.dice.between(most / 2, most),
        }
    }

    /// A counter's name and type, and the start of its first assignment.
    fn counter(&mut self, kind: IntType) -> (String, String) {
        let name = self.fresh("k");
        if self.dice.percent(20) {
            self.hoisted += &format!("    {kind} {name};\n");
            return (name.clone(), name);
        }
        (name.clone(), format!("{kind} {name}"))
    }

    pub fn open_loop(&mut self, head: String, counter: &Int, trips: i128) -> Scope {
        let outer = self.open(head);
        self.scope.trips /= trips.max(1);
        self.scope.ints.push(counter.clone());
        self.scope.counters.push(counter.clone());
        (self.scope.can_break, self.scope.can_continue) = (true, true);
        outer
    }

    /// Counts from 0 to `trips`, by ones.
    pub fn open_plain_loop(&mut self, trips: i128) -> (Scope, Int) {
        let (kind, end) = (self.int_type(), self.size(trips));
        let (k, declared) = self.counter(kind);
        let step = self.dice.pick(&[format!("{k}++"), format!("++{k}"), format!("{k} += 1")]);
        let counter = Int::new(&k, kind, 0, trips - 1);
        (self.open_loop(format!("for ({declared} = 0; {k} < {end}; {step})"), &counter, trips), counter)
    }

    pub fn open_counted_loop(&mut self, trips: i128) -> (Scope, Int) {
        if self.dice.percent(55) {
            return self.open_plain_loop(trips);
        }
        let (first, step) = (self.dice.between(-3, 5), self.dice.pick(&[1, 1, 2, 3, 4]));
        let last = first + (trips - 1) * step;
        let kind = Some(self.int_type()).filter(|it| it.holds(first, last + step)).unwrap_or(IntType::Int);
        let (k, declared) = self.counter(kind);
        let end = last + self.dice.between(1, step);
        let test = match self.dice.below(5) {
            0 => format!("{k} != {}", self.size(last + step).cast(kind)),
            1 => format!("{k} <= {}", self.size(end - 1).cast(kind)),
            2 => format!("{} > {k}", self.size(end).cast(kind)),
            _ => format!("{k} < {}", self.size(end).cast(kind)),
        };
        let next = self.dice.pick(&[format!("{k} += {step}"), format!("{k} = {k} + {step}")]);
        let counter = Int::new(&k, kind, first, last);
        if self.dice.percent(10) {
            self.line("#pragma unroll 2");
        }
        (self.open_loop(format!("for ({declared} = {first}; {test}; {next})"), &counter, trips), counter)
    }

    fn open_loop_down(&mut self, trips: i128) -> (Scope, Int) {
        let style = self.dice.below(5);
        let kind = [IntType::Int, IntType::Int, self.int_type(), IntType::Uint, self.int_type()][style];
        let (k, declared) = self.counter(kind);
        let count = self.size(trips);
        let (head, low) = match style {
            0 | 1 => (format!("for ({declared} = {count} - 1; {k} >= 0; {k} -= {})", style + 1), 0),
            2 => (format!("for ({declared} = {count}; {k}-- > 0;)"), 0),
            // It ends by wrapping around.
            3 => (format!("for ({declared} = {count} - 1; {k} < {count}; {k}--)"), 0),
            _ => (format!("for ({declared} = {count}; {k} > 0; {k} >>= 1)"), 1),
        };
        let counter = Int::new(&k, kind, low, trips - 1 + low);
        (self.open_loop(head, &counter, trips), counter)
    }

    fn open_varying_loop(&mut self, trips: i128) -> (Scope, Int) {
        let (value, count) = (self.int(1), self.size(trips + 1));
        let bound = self.fit(&value, &count).cast(IntType::Int);
        let (k, declared) = self.counter(IntType::Int);
        // The body may change what the bound is made of, but the bound stays within its range.
        let (head, low, high) = match (self.dice.below(3), self.dice.pick_recent(&self.scope.axes)) {
            (0, Some((place, extent))) => {
                let (place, reach) = (place.cast(IntType::Int), Int::literal((trips / 2).min(3)));
                let first = place.apply("-", &reach).max(&Int::literal(0));
                let last = place.plus(&reach).min(&extent.cast(IntType::Int).shifted(-1));
                (format!("for ({declared} = {first}; {k} <= {last}; {k}++)"), 0, last.high)
            }
            (1, _) => (format!("for ({declared} = {bound}; {k} < {count}; {k}++)"), 0, trips),
            _ => (format!("for ({declared} = 0; {k} < {bound}; {k}++)"), 0, trips - 1),
        };
        let counter = Int::new(&k, IntType::Int, low, high);
        (self.open_loop(head, &counter, trips), counter)
    }

    fn while_loop(&mut self, trips: i128) {
        let (k, end) = (self.fresh("k"), self.size(trips));
        self.line(format!("int {k} = 0;"));
        let counter = Int::new(&k, IntType::Int, 0, trips);
        let style = self.dice.below(3);
        let head = match style {
            0 => format!("while ({k} < {end})"),
            1 => format!("while ({k} < {end} && {})", self.condition(1)),
            _ => self.dice.pick(&["while (1)", "for (;;)"]).into(),
        };
        let outer = self.open_loop(head, &counter, trips);
        if style == 2 {
            self.line(format!("if ({k}++ >= {end}) break;"));
            self.block_contents();
        } else {
            self.scope.can_continue = false;
            self.block_contents();
            self.line(format!("{k}++;"));
        }
        self.close(outer);
        self.scope.ints.push(Int::new(k, IntType::Int, 0, trips + 1));
    }

    fn do_loop(&mut self, trips: i128) {
        let (k, value) = (self.fresh("k"), self.int(1));
        let end = self.fit(&value, &Int::literal(trips + 1));
        self.line(format!("int {k} = 0;"));
        let outer = self.open_loop("do".into(), &Int::new(&k, IntType::Int, 0, trips - 1), trips);
        self.block_contents();
        self.scope = outer;
        self.line(format!("}} while (++{k} < {end});"));
        self.scope.ints.push(Int::new(k, IntType::Int, 0, trips));
    }
}
