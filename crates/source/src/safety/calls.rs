//! Calls: the source's own functions are run, and built-ins are known by name.

use super::doubt::{Doubt, Proof};
use super::items::GROUP_QUERIES;
use super::launch::AXES;
use super::numbers::{Operation, is_int};
use super::sum::Sum;
use super::types::View;
use super::walk::{Pointer, Value, Walk};
use crate::syntax::{Binary, Expr};

/// Their results depend on their arguments alone, and they take no pointer.
const PURE: &str = "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh atanpi \
    bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance divide dot erf erfc exp exp10 exp2 \
    expm1 fabs fdim floor fma fmax fmin fmod get_work_dim hadd hypot ilogb isequal isfinite isgreater \
    isgreaterequal isinf isless islessequal islessgreater isnan isnormal isnotequal isordered isunordered ldexp length \
    lgamma log log10 log1p log2 logb mad mad_hi mad_sat max maxmag min minmag mix mul_hi nan nextafter normalize popcount \
    pow pown powr radians recip remainder rhadd rint rootn rotate round rsqrt select shuffle shuffle2 sign signbit sin sinh \
    sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma trunc upsample mul24 mad24 \
    __builtin_astype __builtin_inff __builtin_huge_valf __builtin_huge_val __builtin_nanf";
const PURE_STARTS: [&str; 3] = ["convert_", "as_", "get_image_"];
const GLOBAL_QUERIES: [&str; 4] =
    ["get_global_id", "get_global_size", "get_global_offset", "get_global_linear_id"];
const FAST_FORMS: [&str; 3] = ["native_", "half_", "fast_"];
/// They also store through their last argument.
const STORING: &str = "fract frexp lgamma_r modf remquo sincos";

impl<'a> Walk<'a> {
    pub fn call(&mut self, name: &str, arguments: &'a [Expr]) -> Proof<Value> {
        let are_ints = arguments.iter().all(is_int);
        let arguments = arguments.iter().map(|it| self.value(it)).collect::<Proof<Vec<_>>>()?;
        if let Some(function) = self.functions.get(name) {
            return self.run(function, arguments);
        }
        if GLOBAL_QUERIES.contains(&name) || GROUP_QUERIES.contains(&name) {
            return Ok(arguments
                .first()
                .and_then(|axis| self.launch_query(name, axis))
                .unwrap_or(Value::Unknown));
        }
        // `mul24` and `mad24` are exact only for 24 bits.
        let is_short =
            |value: &Value| value.number().is_some_and(|it| self.is_within(it, (0, (1 << 23) - 1)));
        let stem = FAST_FORMS.iter().find_map(|form| name.strip_prefix(form)).unwrap_or(name);
        Ok(match (name, &arguments[..]) {
            ("mul24" | "mad24", [a, b, addend @ ..]) if is_short(a) && is_short(b) => {
                let product = self.combine(Binary::Multiply, a.clone(), b.clone());
                addend.iter().fold(product, |sum, addend| self.combine(Binary::Add, sum, addend.clone()))
            }
            ("min" | "max", [Value::Number(a), Value::Number(b)])
                if self.compare_as_they_are(a, b, are_ints) =>
            {
                let operation = if name == "min" { Operation::Least } else { Operation::Greatest };
                Value::Number(self.extreme(operation, a, b))
            }
            (_, [.., index, pointer]) if name.starts_with("vload") || name.starts_with("vstore") => {
                let digits: String = name.chars().filter(char::is_ascii_digit).collect();
                let count = digits.parse().unwrap_or(1);
                // The aligned forms of three numbers take the room of four.
                let count = if count == 3 && name.contains("a_half") { 4 } else { count };
                let is_misread = name.contains("_half")
                    && matches!(pointer, Value::Pointer(it) if it.view != View::Bytes(2));
                let start = index.number().filter(|_| !is_misread).map(|it| it.scaled(count));
                self.touch(pointer, start.as_ref(), count, name.starts_with("vstore"))?;
                Value::Unknown
            }
            (_, [image, ..]) if name.starts_with("read_image") => {
                self.touch(image, None, 1, false)?;
                Value::Unknown
            }
            (_, [image, at, _]) if name.starts_with("write_image") => {
                let parts = if let Value::Vector(parts) = at {
                    &parts[..parts.len().min(AXES)]
                } else {
                    std::slice::from_ref(at)
                };
                let pixel = parts
                    .iter()
                    .rev()
                    .try_fold(Sum::of(0), |rest, part| Some(part.number()?.plus(1 << 33, &rest)));
                self.touch(image, pixel.as_ref(), 1, true)?;
                Value::Unknown
            }
            (_, [.., pointer]) if STORING.split(' ').any(|it| it == name) => {
                self.touch(pointer, Some(&Sum::of(0)), 1, true)?;
                Value::Unknown
            }
            _ if PURE.split_whitespace().any(|it| it == stem)
                || PURE_STARTS.iter().any(|it| name.starts_with(it)) =>
            {
                Value::Unknown
            }
            _ => return Err(Doubt::UnknownFunction(name.into())),
        })
    }

    fn touch(&mut self, pointer: &Value, ahead: Option<&Sum>, count: i128, stores: bool) -> Proof<()> {
        match pointer {
            Value::Pointer(pointer) => self.access(pointer.moved(ahead), count, stores),
            Value::Within(pointer) => self.access(Pointer { offset: None, ..pointer.clone() }, count, stores),
            Value::Private => {}
            _ => return Err(Doubt::LostPointer),
        }
        Ok(())
    }
}
