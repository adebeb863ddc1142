//! The pure functions that expressions may call.

use std::cmp::Ordering;

use super::Value;
use super::operators::{Binary, OVERFLOW};
use super::outcome::{Evaluated, too_long};
use clpace_base::limits;

pub type Function = fn(&[Value]) -> Evaluated;

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("abs", |args| match one(args)?.as_int() {
        Some(int) => Ok(Value::Int(int.checked_abs().ok_or(OVERFLOW)?)),
        None => real(args, f64::abs),
    }),
    ("all", |args| Ok(Value::Bool(list(args)?.iter().all(Value::is_true)))),
    ("any", |args| Ok(Value::Bool(list(args)?.iter().any(Value::is_true)))),
    ("bool", |args| Ok(Value::Bool(one(args)?.is_true()))),
    ("ceil", |args| rounded(args, f64::ceil)),
    ("cos", |args| real(args, f64::cos)),
    ("exp", |args| real(args, f64::exp)),
    ("float", |args| match one(args)? {
        Value::Str(text) => text.parse().map(Value::Float).map_err(|_| format!("`{text}` is not a number")),
        _ => real(args, |x| x),
    }),
    ("floor", |args| rounded(args, f64::floor)),
    ("gcd", gcd),
    ("int", |args| rounded(args, f64::trunc)),
    ("len", |args| Ok(Value::Int(list(args)?.len() as i128))),
    ("list", |args| Ok(Value::List(list(args)?.into()))),
    ("log", |args| match args {
        [_, _] => Binary::Divide.apply(&real(&args[..1], f64::ln)?, &real(&args[1..], f64::ln)?),
        _ => real(args, f64::ln),
    }),
    ("log10", |args| real(args, f64::log10)),
    ("log2", |args| real(args, f64::log2)),
    ("max", |args| extreme(args, Ordering::Greater)),
    ("min", |args| extreme(args, Ordering::Less)),
    ("pow", |args| match args {
        [base, exponent] => Binary::Power.apply(base, exponent),
        _ => Err("`pow` takes two arguments".into()),
    }),
    ("prod", |args| list(args)?.iter().try_fold(Value::Int(1), |a, b| Binary::Multiply.apply(&a, b))),
    ("range", range),
    ("round", |args| rounded(args, f64::round_ties_even)),
    ("sin", |args| real(args, f64::sin)),
    ("sqrt", |args| real(args, f64::sqrt)),
    ("sum", |args| list(args)?.iter().try_fold(Value::Int(0), |a, b| Binary::Add.apply(&a, b))),
];

fn one(args: &[Value]) -> Result<&Value, String> {
    match args {
        [only] => Ok(only),
        _ => Err(format!("this function takes one argument, not {}", args.len())),
    }
}

fn list(args: &[Value]) -> Result<&[Value], String> {
    match one(args)? {
        Value::List(items) => Ok(items),
        other => Err(format!("expected a list, found {}", other.type_name())),
    }
}

fn number(args: &[Value]) -> Result<f64, String> {
    let value = one(args)?;
    value.as_f64().ok_or_else(|| format!("expected a number, found {}", value.type_name()))
}

fn ints(args: &[Value]) -> Result<Vec<i128>, String> {
    let int = |arg: &Value| arg.as_int().ok_or_else(|| format!("expected an integer, found {arg}"));
    args.iter().map(int).collect()
}

fn real(args: &[Value], function: fn(f64) -> f64) -> Evaluated {
    let argument = number(args)?;
    match function(argument) {
        result if result.is_finite() || !argument.is_finite() => Ok(Value::Float(result)),
        _ => Err(format!("the function has no finite value at {argument}")),
    }
}

fn rounded(args: &[Value], round: fn(f64) -> f64) -> Evaluated {
    if let Some(int) = one(args)?.as_int() {
        return Ok(Value::Int(int));
    }
    let whole = round(number(args)?);
    if whole.abs() < i128::MAX as f64 { Ok(Value::Int(whole as i128)) } else { Err(OVERFLOW.into()) }
}

fn extreme(args: &[Value], wanted: Ordering) -> Evaluated {
    let items = if args.len() == 1 { list(args)? } else { args };
    let (first, rest) = items.split_first().ok_or("an empty list has no minimum or maximum")?;
    rest.iter().try_fold(first.clone(), |best, item| match item.partial_cmp(&best) {
        Some(order) => Ok(if order == wanted { item.clone() } else { best }),
        None => Err(format!("cannot compare {item} with {best}")),
    })
}

fn gcd(args: &[Value]) -> Evaluated {
    let euclid = |mut a: u128, mut b: u128| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    };
    let divisor = ints(args)?.into_iter().map(i128::unsigned_abs).fold(0, euclid);
    Ok(Value::Int(divisor.try_into().map_err(|_| OVERFLOW)?))
}

fn range(args: &[Value]) -> Evaluated {
    let (start, stop, step) = match ints(args)?[..] {
        [stop] => (0, stop, 1),
        [start, stop] => (start, stop, 1),
        [start, stop, step] if step != 0 => (start, stop, step),
        _ => return Err("`range` takes one to three integers, and a step that is not 0".into()),
    };
    let items: Vec<Value> = std::iter::successors(Some(start), |item| item.checked_add(step))
        .take_while(|&item| if step > 0 { item < stop } else { item > stop })
        .take(limits::LIST_ITEMS + 1)
        .map(Value::Int)
        .collect();
    if items.len() > limits::LIST_ITEMS { Err(too_long()) } else { Ok(Value::List(items.into())) }
}
