//! Conditions on a problem's sizes, as C that needs no maths library.

use clpace_results::{Formula, Operator};

/// Python's operators that C lacks, each after those that it calls. `@` stands for the header's prefix.
const HELPERS: [(&str, &str); 5] = [
    (
        "floor_divide",
        "double x = a / b, whole = x > -9e15 && x < 9e15 ? (double)(long long)x : x;\n    return whole > x ? whole - 1 : whole;",
    ),
    ("modulo", "return a - b * @_floor_divide(a, b);"),
    ("bit_and", "return (double)((long long)a & (long long)b);"),
    ("min", "return a < b ? a : b;"),
    ("max", "return a > b ? a : b;"),
];

pub struct FormulaWriter<'a> {
    /// What the header's names start with.
    pub prefix: &'a str,
    /// The names of the items of the C array `sizes`.
    pub sizes: &'a [&'a String],
}

impl FormulaWriter<'_> {
    /// A C expression that is true where all of the conditions are.
    pub fn all_of(&self, conditions: &[Formula]) -> String {
        let test = |condition: &Formula| match condition {
            Formula::Number(number) => u8::from(*number != 0.0).to_string(),
            _ => self.write(condition).unwrap_or("0".into()),
        };
        conditions.iter().map(test).collect::<Vec<_>>().join(" && ")
    }

    /// The definitions of the helpers that `code` calls.
    pub fn helpers_for(&self, code: &str) -> String {
        let (mut definitions, prefix) = (String::new(), self.prefix);
        for (name, body) in HELPERS.into_iter().rev() {
            let call = format!("{prefix}_{name}(");
            if code.contains(&call) || definitions.contains(&call) {
                let body = body.replace('@', prefix);
                definitions = format!(
                    "static inline double {call}double a, double b) {{\n    {body}\n}}\n\n{definitions}"
                );
            }
        }
        definitions
    }

    /// `None` where it names a size that the caller does not pass.
    fn write(&self, formula: &Formula) -> Option<String> {
        let (operator, left, right) = match formula {
            Formula::Number(number) => return Some(format!("{number:?}")),
            Formula::Size(name) => {
                return Some(format!("(double)sizes[{}]", self.sizes.iter().position(|it| *it == name)?));
            }
            Formula::Apply(operator, left, right) => (operator, self.write(left)?, self.write(right)?),
        };
        let infix = |symbol| format!("({left} {symbol} {right})");
        let call = |helper| format!("{}_{helper}({left}, {right})", self.prefix);
        Some(match operator {
            Operator::Add => infix("+"),
            Operator::Subtract => infix("-"),
            Operator::Multiply => infix("*"),
            // A comparison gives an `int`.
            Operator::Divide => infix("/ (double)"),
            Operator::Equal => infix("=="),
            Operator::NotEqual => infix("!="),
            Operator::Less => infix("<"),
            Operator::LessOrEqual => infix("<="),
            Operator::And => infix("&&"),
            Operator::Or => infix("||"),
            Operator::FloorDivide => call("floor_divide"),
            Operator::Modulo => call("modulo"),
            Operator::BitAnd => call("bit_and"),
            Operator::Min => call("min"),
            Operator::Max => call("max"),
        })
    }
}
