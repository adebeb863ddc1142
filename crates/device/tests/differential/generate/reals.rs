//! Floating-point expressions, rich in the shapes that a compiler contracts.

use super::Generator;

impl Generator {
    pub fn literal(&self) -> String {
        let suffix = if self.real == "float" { "f" } else { "" };
        format!("({:.3}{suffix})", self.dice.real())
    }

    /// Has exactly this width, and can be an operand without more parentheses.
    pub fn real(&mut self, width: usize, depth: usize) -> String {
        if depth == 0 {
            return if width == 1 { self.scalar_leaf() } else { self.vector_leaf(width) };
        }
        let a = self.real(width, depth - 1);
        let operand = |this: &mut Self| this.real(width, this.dice.below(depth));
        let sign = self.dice.pick(&["+", "+", "-"]);
        match self.dice.below(20) {
            0..=2 => format!("({a} * {} {sign} {})", operand(self), operand(self)),
            3 | 4 => format!("({a} {sign} {} * {})", operand(self), self.real(1, 0)),
            5 => format!("({a} * {} {sign} {} * {})", operand(self), operand(self), operand(self)),
            6..=9 => format!("({a} * {})", operand(self)),
            10 | 11 => format!("({a} {sign} {})", operand(self)),
            12 => format!("({} ? {a} : {})", self.condition(depth - 1), operand(self)),
            13 => {
                let condition = self.condition(0);
                format!(
                    "(({condition} ? {a} * {} : {}) {sign} {})",
                    operand(self),
                    operand(self),
                    operand(self)
                )
            }
            14 => format!("({a} / (fabs({}) + 1))", operand(self)),
            15 => format!("(-({a} * {}) {sign} {})", operand(self), operand(self)),
            16 => format!("{}({a}, {}, {})", self.dice.pick(&["fma", "mad"]), operand(self), operand(self)),
            17 => format!("{}({a}, {})", self.dice.pick(&["fmin", "fmax"]), operand(self)),
            18 => self.dice.pick(&[
                format!("sqrt(fabs({a}))"),
                format!("exp(-fabs({a}))"),
                format!("sin({a})"),
                format!("floor({a} * 4)"),
            ]),
            _ if width == 1 => format!("(({1})({a} * 0.3 + {0}))", operand(self), self.real),
            _ => format!("(-{a})"),
        }
    }

    fn scalar_leaf(&mut self) -> String {
        let is_in_kernel = self.scope.helper_input.is_none();
        match self.dice.below(20) {
            0..=4 => match self.dice.pick_recent(&self.scope.reals) {
                Some(variable) if variable.width == 1 => variable.name,
                Some(variable) => format!("{}.{}", variable.name, self.swizzle(variable.width, 1)),
                None => self.literal(),
            },
            5 => self.literal(),
            6 if is_in_kernel => self.real_argument(),
            7 => {
                let value = self.int(self.dice.below(2));
                let count = self.size(self.dice.pick(&[3, 7, 100, 16_777_217]));
                let converted = format!("({} * {count} / {count})", self.literal());
                // A huge value would swallow every other term.
                if value.low < -5000 || value.high > 5000 {
                    return converted;
                }
                self.dice.pick(&[format!("(({}){value} / {count})", self.real), converted])
            }
            8 => {
                let (test, load) = self.guarded_load();
                format!("({test} ? {load} : {})", self.literal())
            }
            9 if self.uses_vectors => {
                let width = 2 + self.dice.below(3);
                format!("dot({}, {})", self.vector_leaf(width), self.vector_leaf(width))
            }
            10 if self.dice.percent(30) => self.table_entry(),
            11 => self.own_real().unwrap_or_else(|| self.load()),
            _ => self.load(),
        }
    }

    fn vector_leaf(&mut self, width: usize) -> String {
        let type_name = self.real_type(width);
        let vectors: Vec<_> = self.scope.reals.iter().filter(|it| it.width > 1).cloned().collect();
        match (self.dice.below(8), self.dice.pick_recent(&vectors)) {
            (0 | 1, Some(variable)) if variable.width == width => variable.name,
            (0..=2, Some(variable)) => format!("{}.{}", variable.name, self.swizzle(variable.width, width)),
            (3..=5, _) if self.scope.helper_input.is_none() => {
                let buffer = self.input(&type_name, self.real_element(), width.next_power_of_two());
                let index = self.index(1);
                self.item(buffer, &index)
            }
            (6, _) if self.scope.helper_input.is_none() => {
                let (buffer, index) = (self.real_input(), self.regular_index());
                let last = super::Int::literal((index.high + 1) * width as i128 - 1);
                self.arguments.reach(buffer, &last);
                format!("vload{width}({index}, {})", self.arguments.name(buffer))
            }
            _ => {
                let count = self.dice.pick(&[1, width]);
                let parts: Vec<String> = (0..count).map(|_| self.load()).collect();
                format!("(({type_name})({}))", parts.join(", "))
            }
        }
    }

    pub fn swizzle(&self, from: usize, width: usize) -> String {
        (0..width).map(|_| self.dice.pick(&['x', 'y', 'z', 'w'][..from])).collect()
    }

    pub fn load(&mut self) -> String {
        let (buffer, index) = (self.real_input(), self.index(1 + self.dice.below(2)));
        self.item(buffer, &index)
    }

    /// A test, and a load that is in bounds only where the test holds.
    pub fn guarded_load(&mut self) -> (String, String) {
        let value = self.int_variable().shifted(self.dice.between(-3, 3));
        let count = self.size((value.high - self.dice.between(0, 4)).clamp(1, 3000));
        let (test, index) = self.bounds_check(&value, &count);
        let buffer = self.real_input();
        (test, self.item(buffer, &index))
    }

    fn table_entry(&mut self) -> String {
        let (name, length) = (self.fresh("table"), self.dice.between(2, 9));
        let entries: Vec<String> = (0..length).map(|_| self.literal()).collect();
        self.preamble +=
            &format!("__constant {} {name}[{length}] = {{{}}};\n", self.real, entries.join(", "));
        let value = self.int_variable();
        format!("{name}[{}]", self.fit(&value, &super::Int::literal(length)))
    }
}
