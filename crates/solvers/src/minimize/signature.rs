//! The objective's parameters, by name. Drivers describe only kernels, so they are read from the text.
//! The program declares what is found here, so the compiler refuses any misreading.

use regex_lite::Regex;

use super::float;
use clpace_base::error::{Place, Result};
use clpace_source::text::{Source, captures, has_word};
use clpace_source::types::{SCALARS, Scalar};

pub struct Signature {
    pub real: Scalar,
    /// What constraints may call the point: the objective's own name for it, and `x` unless an array has that.
    pub point_names: Vec<String>,
    pub arrays: Vec<(String, Scalar)>,
}

pub fn read(source: &Source, dim: usize, fp64: bool, place: &Place) -> Result<Signature> {
    const EXAMPLE: &str = "define `float objective(const float *x)`";
    let comments = Regex::new(r"//[^\n]*|(?s:/\*.*?\*/)").expect("the pattern is a valid constant");
    let text: String = source.all_files().map(|file| comments.replace_all(&file.text, " ") + "\n").collect();
    let found = captures(r"\bobjective\s*\(([^(){};]*)\)\s*\{", &text).into_iter().next();
    let found = found.ok_or_else(|| place.error("the source has no function `objective`").fix(EXAMPLE))?;
    let (point, others) = found.split_once(',').unwrap_or((&found, ""));
    if !has_word(point, "const") || !point.contains(['*', '[']) || point.contains("global") {
        return Err(place.error(format!("the objective takes `{}`", point.trim())).fix(EXAMPLE));
    }
    // A source with no DIM is written for one number of dimensions.
    let body = captures(r"(?s)\bobjective\s*\([^(){};]*\)\s*\{(.*?)(?:\n\}|$)", &text).concat();
    let name = captures(r"(\w+)\s*(?:\[.*)?$", point).concat();
    let last = captures(&format!(r"[^\w.]{name}\s*\[\s*(\d+)\s*\]"), &body)
        .iter()
        .flat_map(|it| it.parse::<usize>())
        .max();
    if let Some(last) = last.filter(|&last| last >= dim && !source.mentions("DIM")) {
        let error =
            place.error(format!("the objective reads {name}[{last}], but there are {dim} dimension(s)"));
        return Err(error.fix(format!("give bounds for {}", last.saturating_add(1))));
    }
    let scalar_of = |declaration: &str| {
        let named = |word: &str| SCALARS.iter().find(|(name, _)| has_word(word, name)).map(|it| it.1);
        // One plain typedef or macro is followed.
        let word = captures(r"^(?:\s*(?:const|(?:__)?global|__private)\b)*\s*(\w+)", declaration).pop()?;
        let meanings = captures(&format!(r"typedef\s+(\w+)\s+{word}\s*;|#\s*define\s+{word}\s+(\w+)"), &text);
        match (named(&declaration.replace("unsigned ", "u")), &meanings[..]) {
            (None, [meaning]) => named(meaning),
            (scalar, _) => scalar,
        }
    };
    let real = scalar_of(point).unwrap_or(float(fp64));
    if real != float(true) && real != float(fp64) {
        let error =
            place.error(format!("the objective takes `{}`, not `{}`", real.name(), float(fp64).name()));
        return Err(error.fix("write `double` there, or `REAL`, which follows `--fp64`"));
    }
    let array = |declaration: &str| {
        let is_array =
            declaration.contains("global") && has_word(declaration, "const") && declaration.contains('*');
        if is_array && let Some(name) = captures(r"(\w+)\s*$", declaration).pop() {
            return Ok((name, scalar_of(declaration).unwrap_or(real)));
        }
        let error = place.error(format!("the objective takes `{}`", declaration.trim()));
        Err(error.fix("take each array as `__global const float *NAME`; its length is the macro `NAME_len`"))
    };
    let arrays: Vec<_> =
        others.split(',').filter(|it| !it.trim().is_empty()).map(array).collect::<Result<_>>()?;
    let is_x_free = name != "x" && arrays.iter().all(|it| it.0 != "x");
    let mut point_names = vec![name];
    if is_x_free {
        point_names.push("x".into());
    }
    Ok(Signature { real, arrays, point_names })
}
