//! Declarations, assignments and branches.

use super::int::{Int, IntType};
use super::{Generator, Real};

const DEEPEST: usize = 4;

impl Generator {
    pub fn statement(&mut self) {
        let is_in_kernel = self.scope.helper_input.is_none();
        match self.dice.below(if self.scope.depth < DEEPEST { 26 } else { 13 }) {
            0 | 1 => self.declare_real(),
            2 | 3 => self.declare_int(),
            4 | 5 => self.assign_int(),
            6 | 7 => self.store(),
            8 | 9 => self.jump(),
            10 if is_in_kernel && self.dice.percent(50) => self.atomic(),
            13..=15 => self.branch(),
            16..=19 => self.any_loop(),
            20 => self.switch(),
            21 => self.shadow(),
            22 | 23 if is_in_kernel => self.call_helper(),
            24 | 25 if is_in_kernel => self.idiom(),
            _ => self.assign_real(),
        }
    }

    /// Ends with an effect on something outside, so that the block matters.
    pub fn block_contents(&mut self) {
        let outer_reals = self.scope.reals.clone();
        for _ in 0..self.dice.pick(&[0, 0, 1, 1, 2]) {
            self.statement();
        }
        match self.dice.pick_recent(&outer_reals) {
            Some(target) if self.scope.outputs.is_empty() || self.dice.percent(80) => self.update(&target),
            _ => self.store(),
        }
    }

    pub fn real_width(&self) -> usize {
        if self.uses_vectors { 1 + self.dice.below(4) } else { 1 }
    }

    pub fn declare_real(&mut self) {
        let (name, width) = (self.fresh("v"), self.real_width());
        let (type_name, value) = (self.real_type(width), self.real(width, self.dice.below(3)));
        match self.dice.below(8) {
            0 => {
                self.hoisted += &format!("    {type_name} {name};\n");
                self.line(format!("{name} = {value};"));
            }
            1 => {
                let (condition, other) = (self.condition(1), self.real(width, 1));
                self.line(format!("{type_name} {name};"));
                self.line(format!("if {condition} {name} = {value}; else {name} = {other};"));
            }
            2 => self.line(format!("{type_name} {name} = 0;")),
            _ => self.line(format!("{type_name} {name} = {value};")),
        }
        self.scope.reals.push(Real { name, width });
    }

    /// Declares a scalar that later statements, and the final store, will use.
    pub fn keep_real(&mut self, value: &str) -> String {
        let name = self.fresh("sum");
        self.line(format!("{} {name} = {value};", self.real));
        self.scope.reals.push(Real { name: name.clone(), width: 1 });
        name
    }

    fn assign_real(&mut self) {
        match self.dice.pick_recent(&self.scope.reals) {
            Some(target) => self.update(&target),
            None => self.declare_real(),
        }
    }

    fn update(&mut self, Real { name, width }: &Real) {
        let (target, width) = match self.dice.below(4) {
            0 if *width > 1 => (format!("{name}.{}", self.swizzle(*width, 1)), 1),
            1 if *width > 1 => (format!("{name}.yx"), 2),
            _ => (name.clone(), *width),
        };
        let value = self.real(width, 1 + self.dice.below(2));
        self.line(self.assignment(&target, &value));
    }

    pub fn assignment(&self, target: &str, value: &str) -> String {
        match self.dice.below(10) {
            0 => format!("{target} = {value};"),
            1 => format!("{target} -= {value};"),
            2 => format!("{target} = {target} * {} + {value};", self.literal()),
            3 => format!("{target} = {value} + {target};"),
            4 => format!("{target} *= {}; {target} += {value};", self.literal()),
            _ => format!("{target} += {value};"),
        }
    }

    fn declare_int(&mut self) {
        let value = self.int(1 + self.dice.below(2));
        let (name, kind) = (self.fresh("m"), self.int_type());
        match self.dice.below(4) {
            0 => {
                self.line(format!("uint {name} = {value};"));
                self.scope.changing_ints.push(Int::new(name, IntType::Uint, 0, u32::MAX.into()));
            }
            1 => {
                let count = Int::literal(self.dice.between(2, 60));
                let start = self.fit(&value, &count);
                self.line(format!("{kind} {name} = {start};"));
                self.scope.changing_ints.push(Int::new(name, kind, 0, count.high - 1));
            }
            _ => {
                self.line(format!("{kind} {name} = {value};"));
                self.scope.ints.push(value.stored(&name, kind));
            }
        }
    }

    fn assign_int(&mut self) {
        let Some(target) = self.dice.pick_recent(&self.scope.changing_ints) else {
            return self.declare_int();
        };
        let value = self.int(1);
        let text = if target.high == u32::MAX.into() {
            self.dice.pick(&[
                format!("{target} = {target} * 1664525u + (uint){value};"),
                format!("{target} ^= {target} >> 7; {target} -= (uint){value};"),
                format!("{target}--;"),
            ])
        } else if self.dice.percent(40) {
            format!("if (++{target} > {}) {target} = 0;", target.high)
        } else {
            format!("{target} = {};", self.fit(&value, &Int::literal(target.high + 1)))
        };
        self.line(text);
    }

    fn jump(&mut self) {
        let leave = if self.scope.can_continue && self.dice.percent(50) {
            "continue;".into()
        } else if self.scope.can_break && self.dice.percent(70) {
            "break;".into()
        } else if self.scope.helper_input.is_some() {
            format!("return {};", self.real(1, 1))
        } else if self.scope.can_return {
            "return;".into()
        } else {
            return self.assign_real();
        };
        let condition = self.condition(self.dice.below(2));
        let outer = self.open(format!("if {condition}"));
        if leave == "return;" || self.dice.percent(30) {
            self.store();
        }
        self.line(leave);
        self.close(outer);
    }

    fn branch(&mut self) {
        let condition = self.condition(self.dice.below(3));
        let mut heads = vec![format!("if {condition}")];
        if self.dice.percent(15) {
            heads.push(format!("else if {}", self.condition(0)));
        }
        if self.dice.percent(40) {
            heads.push("else".into());
        }
        for head in heads {
            let outer = self.open(head);
            self.block_contents();
            self.close(outer);
        }
    }

    fn switch(&mut self) {
        let value = self.int(1);
        let selector = self.fit(&value, &Int::literal(4));
        let around = self.open(format!("switch ({selector})"));
        self.scope.can_break = true;
        for label in ["case 0:", self.dice.pick(&["case 1:", "case 1: case 3:"]), "default:"] {
            let outer = self.open(label);
            self.block_contents();
            if self.dice.percent(80) {
                self.line("break;");
            }
            self.close(outer);
        }
        self.close(around);
    }

    /// A block in which an outer name means something else.
    fn shadow(&mut self) {
        let outer = self.open("");
        let value = self.int(1);
        let inner = self.keep_int("t", &value);
        if let Some(hidden) = self.scope.changing_ints.pop() {
            self.line(format!("{} {hidden} = {inner};", inner.kind));
            self.scope.ints.push(inner.stored(&hidden.text, inner.kind));
        } else if self.scope.reals.len() > 1 {
            let hidden = self.scope.reals.remove(0);
            self.line(format!("{} {} = {inner};", inner.kind, hidden.name));
            self.scope.ints.push(inner.stored(&hidden.name, inner.kind));
        }
        self.block_contents();
        self.close(outer);
    }
}
