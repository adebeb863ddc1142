//! Integer expressions that know their range. It keeps indices in bounds and signed arithmetic from overflowing.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IntType {
    // In the order of C's usual conversions.
    Uchar,
    Short,
    Int,
    Uint,
    Long,
    Ulong,
    Size,
}

impl IntType {
    pub fn bytes(self) -> usize {
        match self {
            Self::Uchar => 1,
            Self::Short => 2,
            Self::Int | Self::Uint => 4,
            Self::Long | Self::Ulong | Self::Size => 8,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Short | Self::Int | Self::Long)
    }

    pub fn range(self) -> (i128, i128) {
        let count = 1 << (8 * self.bytes());
        if self.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }

    pub fn holds(self, low: i128, high: i128) -> bool {
        self.range().0 <= low && high <= self.range().1
    }

    pub fn promoted(self) -> Self {
        self.max(Self::Int)
    }
}

impl fmt::Display for IntType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["uchar", "short", "int", "uint", "long", "ulong", "size_t"][*self as usize])
    }
}

/// Its text can be an operand without more parentheses.
#[derive(Clone, Debug)]
pub struct Int {
    pub text: String,
    pub kind: IntType,
    pub low: i128,
    pub high: i128,
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Int {
    /// A range that the type cannot hold wraps around, and may then be anything.
    pub fn new(text: impl Into<String>, kind: IntType, low: i128, high: i128) -> Self {
        let (low, high) = if kind.holds(low, high) { (low, high) } else { kind.range() };
        Self { text: text.into(), kind, low, high }
    }

    pub fn literal(value: i128) -> Self {
        let text = if value < 0 { format!("({value})") } else { value.to_string() };
        Self::new(text, IntType::Int, value, value)
    }

    /// The same value as a variable of this type.
    pub fn stored(&self, name: &str, kind: IntType) -> Self {
        Self::new(name, kind, self.low, self.high)
    }

    pub fn cast(&self, kind: IntType) -> Self {
        if kind == self.kind { self.clone() } else { self.stored(&format!("(({kind}){self})"), kind) }
    }

    /// For a place that is reached only within this range.
    pub fn within(&self, low: i128, high: i128) -> Self {
        let low = self.low.max(low).min(high);
        Self { low, high: self.high.min(high).max(low), ..self.clone() }
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.apply("+", other)
    }

    pub fn times(&self, other: &Self) -> Self {
        self.apply("*", other)
    }

    pub fn shifted(&self, by: i128) -> Self {
        match by {
            0 => self.clone(),
            1.. => self.plus(&Self::literal(by)),
            _ => self.apply("-", &Self::literal(-by)),
        }
    }

    /// Gives `self` alone where the operation could be undefined.
    pub fn apply(&self, operator: &str, other: &Self) -> Self {
        let is_shift = matches!(operator, "<<" | ">>");
        let kind = if is_shift { self.kind } else { self.kind.max(other.kind) }.promoted();
        let (left, right) = (self.cast(kind), other.cast(kind));
        match range_of(operator, &left, &right) {
            Some((low, high)) if kind.holds(low, high) || !kind.is_signed() => {
                Self::new(format!("({self} {operator} {other})"), kind, low, high)
            }
            _ => self.clone(),
        }
    }

    pub fn min(&self, other: &Self) -> Self {
        self.call("min", other, i128::min)
    }

    pub fn max(&self, other: &Self) -> Self {
        self.call("max", other, i128::max)
    }

    fn call(&self, name: &str, other: &Self, choose: fn(i128, i128) -> i128) -> Self {
        let kind = self.kind.max(other.kind).promoted();
        let (a, b) = (self.cast(kind), other.cast(kind));
        Self::new(format!("{name}({a}, {b})"), kind, choose(a.low, b.low), choose(a.high, b.high))
    }

    pub fn either(condition: &str, yes: &Self, no: &Self) -> Self {
        let kind = yes.kind.max(no.kind).promoted();
        let (a, b) = (yes.cast(kind), no.cast(kind));
        Self::new(format!("({condition} ? {yes} : {no})"), kind, a.low.min(b.low), a.high.max(b.high))
    }
}

fn range_of(operator: &str, left: &Int, right: &Int) -> Option<(i128, i128)> {
    let corners = |operation: fn(i128, i128) -> i128| {
        let [a, b] = [left.low, left.high].map(|it| [operation(it, right.low), operation(it, right.high)]);
        Some((a[0].min(a[1]).min(b[0]).min(b[1]), a[0].max(a[1]).max(b[0]).max(b[1])))
    };
    let is_shift_count = right.low >= 0 && right.high < 32;
    match operator {
        "+" => corners(|a, b| a + b),
        "-" => corners(|a, b| a - b),
        "*" => corners(i128::saturating_mul),
        "/" if right.low > 0 => corners(|a, b| a / b),
        "%" if right.low > 0 => Some((left.low.clamp(1 - right.high, 0), left.high.clamp(0, right.high - 1))),
        "<<" if is_shift_count && left.low >= 0 => corners(|a, b| a << b),
        ">>" if is_shift_count => corners(|a, b| a >> b),
        "&" if right.low >= 0 => Some((0, right.high)),
        "|" | "^" if left.low >= 0 && right.low >= 0 => {
            Some((0, (left.high.max(right.high) as u128 + 1).next_power_of_two() as i128 - 1))
        }
        "&" | "|" | "^" => Some(left.kind.range()),
        _ => None,
    }
}
