//! Integer expressions, indices and conditions.

use super::Generator;
use super::arguments::{Element, LARGEST_DATUM};
use super::int::{Int, IntType};

/// Keeps buffers small.
const LARGEST_INDEX: i128 = 20_000;

impl Generator {
    pub fn int_type(&self) -> IntType {
        use IntType::{Int, Long, Short, Size, Uchar, Uint};
        self.dice.pick(&[Int, Int, Int, Int, Int, Int, Int, Uint, Uint, Size, Size, Long, Short, Uchar])
    }

    /// Puts a value into a new variable that holds it exactly, and is never assigned again.
    pub fn keep_int(&mut self, stem: &str, value: &Int) -> Int {
        let kind = Some(self.int_type()).filter(|it| it.holds(value.low, value.high)).unwrap_or(value.kind);
        let name = self.fresh(stem);
        match self.dice.below(6) {
            0 => {
                self.hoisted += &format!("    {kind} {name};\n");
                self.line(format!("{name} = {value};"));
            }
            1 | 2 => self.line(format!("const {kind} {name} = {value};")),
            _ => self.line(format!("{kind} {name} = {value};")),
        }
        value.stored(&name, kind)
    }

    pub fn int_variable(&mut self) -> Int {
        let Self { dice, scope, .. } = &*self;
        let variables = if dice.percent(25) { &scope.changing_ints } else { &scope.ints };
        dice.pick_recent(variables).or_else(|| dice.pick_recent(&scope.ints)).unwrap_or(Int::literal(1))
    }

    pub fn int(&mut self, depth: usize) -> Int {
        if depth == 0 {
            return match self.dice.below(10) {
                0 => self.size(self.dice.between(-3, 20)),
                1 => Int::literal(self.dice.between(0, 9)),
                _ => self.int_variable(),
            };
        }
        let left = self.int(depth - 1);
        match self.dice.below(18) {
            0..=3 => left.apply(self.dice.pick(&["+", "+", "-", "-", "*"]), &self.int(depth - 1)),
            4 | 5 => left.shifted(self.dice.between(-4, 4)),
            6..=8 => left.apply(self.dice.pick(&["/", "%", "*"]), &self.size(self.dice.between(1, 17))),
            9 => left.apply(self.dice.pick(&["<<", ">>"]), &Int::literal(self.dice.between(1, 4))),
            10 => left.apply(self.dice.pick(&["&", "|", "^"]), &self.int(0)),
            11 => left.min(&self.int(depth - 1)),
            12 => left.max(&self.int(depth - 1)),
            13 => left.cast(self.int_type()),
            14 => Int::either(&self.condition(depth - 1), &left, &self.int(0)),
            15 => self.unusual_int(&left),
            _ => self.loaded_int(),
        }
    }

    fn unusual_int(&mut self, operand: &Int) -> Int {
        match self.dice.below(6) {
            0 => operand.times(&Int::new("2654435761u", IntType::Uint, 2_654_435_761, 2_654_435_761)),
            1 => Int::new(self.condition(0), IntType::Int, 0, 1),
            2 if operand.kind == IntType::Int && operand.low > -1 << 31 => {
                Int::new(format!("abs({operand})"), IntType::Uint, 0, operand.high.max(-operand.low))
            }
            3 => Int::new(format!("(~{operand})"), operand.kind.promoted(), !operand.high, !operand.low),
            // The divisor may be zero where the condition fails.
            4 => {
                let divisor = self.int_variable();
                let quotient = operand.apply("/", &divisor.within(1, divisor.high.max(1)));
                Int::either(&format!("{divisor} > 0"), &quotient, &Int::literal(0))
            }
            _ => {
                let (real, cast) = (self.real(1, 0), self.real);
                let text = format!("((int)fmin(fmax({real} * 8, ({cast})-5), ({cast})9))");
                Int::new(text, IntType::Int, -5, 9)
            }
        }
    }

    pub fn loaded_int(&mut self) -> Int {
        if self.scope.helper_input.is_some() {
            return self.int_variable();
        }
        let kind =
            self.dice.pick(&[IntType::Int, IntType::Int, IntType::Uint, IntType::Uchar, IntType::Short]);
        let buffer = self.input(&kind.to_string(), Element::Integer { bytes: kind.bytes() }, 1);
        let index = self.regular_index();
        Int::new(self.item(buffer, &index), kind, 0, LARGEST_DATUM)
    }

    /// Brings a value into `0..count`, in one of the ways that people do.
    pub fn fit(&mut self, value: &Int, count: &Int) -> Int {
        let (zero, last) = (Int::literal(0), count.shifted(-1));
        if value.low >= 0 && value.high <= last.high && self.dice.percent(70) {
            return value.clone();
        }
        let kind = value.kind.promoted();
        let (value, count, last) = (value.cast(kind), count.cast(kind), last.cast(kind));
        let text = match self.dice.below(7) {
            0 => format!("clamp({value}, {}, {last})", zero.cast(kind)),
            1 => format!("({value} < 0 ? 0 : {value} >= {count} ? {last} : {value})"),
            2 | 3 if value.low >= 0 => return value.apply("%", &count),
            2 | 3 if value.low >= -count.low && value.high < 1 << 30 => {
                format!("(({value} + {count}) % {count})")
            }
            2 => format!("(({value} % {count} + {count}) % {count})"),
            4 => return value.apply("&", &last),
            _ => return value.max(&zero).min(&last),
        };
        Int::new(text, kind, 0, last.high)
    }

    /// A sum of places and counters with strides, as most indices are.
    pub fn regular_index(&mut self) -> Int {
        let places = self.scope.axes.iter().map(|(place, _)| place);
        let mut terms: Vec<Int> =
            places.chain(&self.scope.counters).filter(|_| self.dice.percent(65)).cloned().collect();
        let mut index = Int::literal(self.dice.between(0, 3));
        let mut is_first = true;
        while !terms.is_empty() {
            let term = terms.remove(self.dice.below(terms.len()));
            let term = term.shifted(-term.low.min(0));
            let longer = if is_first {
                term
            } else if self.dice.percent(15) {
                index.plus(&term)
            } else {
                let known = self.scope.axes.iter().find(|(place, _)| place.text == term.text).cloned();
                let stride = known.map_or_else(|| self.size(term.high.min(LARGEST_INDEX) + 1), |it| it.1);
                index.times(&stride).plus(&term)
            };
            if longer.low >= 0 && longer.high <= LARGEST_INDEX {
                (index, is_first) = (longer, false);
            }
        }
        index
    }

    pub fn index(&mut self, depth: usize) -> Int {
        if self.dice.percent(55) {
            return self.regular_index();
        }
        let value = self.int(depth);
        if value.low > -LARGEST_INDEX && value.high < LARGEST_INDEX && self.dice.percent(70) {
            return value.shifted(-value.low.min(0));
        }
        let count = self.size(self.dice.between(2, 90));
        self.fit(&value, &count)
    }

    /// A test that `value` lies in `0..count`, and the value where it has passed.
    pub fn bounds_check(&self, value: &Int, count: &Int) -> (String, Int) {
        let test = match self.dice.below(5) {
            0 if value.kind == IntType::Int => format!("((uint){value} < (uint){count})"),
            1 => format!("(!({value} < 0 || {value} >= {count}))"),
            _ => format!("({value} >= 0 && {value} < {count})"),
        };
        (test, value.within(0, count.high - 1))
    }

    /// In parentheses.
    pub fn condition(&mut self, depth: usize) -> String {
        let comparison = self.dice.pick(&["<", "<", "<=", ">", ">=", "==", "!="]);
        match self.dice.below(if depth == 0 { 7 } else { 12 }) {
            0..=2 => {
                // Limits at the ends of the range find analyses that are off by one.
                let value = self.int(depth.max(self.dice.below(2)));
                let (low, high) = (value.low.clamp(-50, 5000), value.high.clamp(-50, 5000));
                let limit = self.dice.pick(&[low, low + 1, high - 1, high, self.dice.between(low, high)]);
                format!("({value} {comparison} {})", self.size(limit))
            }
            3 => format!("({} {comparison} {})", self.int(depth), self.int(0)),
            4 => format!("({} % {} == 0)", self.int_variable(), self.dice.between(2, 5)),
            5 | 6 => format!("({} {} {})", self.real(1, depth), self.dice.pick(&["<", ">="]), self.literal()),
            7 => format!("({} && {})", self.condition(depth - 1), self.condition(depth - 1)),
            8 => format!("({} || {})", self.condition(depth - 1), self.condition(depth - 1)),
            9 => format!("(!{})", self.int(depth)),
            _ => {
                let (test, load) = self.guarded_load();
                self.dice.pick(&[format!("({test} && {load} > 0)"), format!("(!{test} || {load} < 0)")])
            }
        }
    }
}
