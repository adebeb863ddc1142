//! Tuned configurations as a C header.

use std::fmt::Write;

use clpace_results::Formula;
use clpace_results::{Configuration, Export};
use clpace_results::{Fallback, Tuned};

use super::formula::FormulaWriter;
use super::literal::c_string;

fn identifier(text: &str) -> String {
    let name = text.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("k{name}") }
}

fn braced(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    format!("{{{}}}", if items.is_empty() { "0".into() } else { items.join(", ") })
}

/// A C header with the winners, and a function that picks one for a device and sizes.
pub fn render(export: &Export) -> String {
    let name = identifier(&export.name).to_lowercase();
    let upper = name.to_uppercase();
    let best = &export.best;
    let mut text =
        format!("/* Written by `clpace export`. */\n#ifndef {upper}_TUNED_H\n#define {upper}_TUNED_H\n\n");
    text += "#include <stddef.h>\n#include <string.h>\n\n/* For the device and the sizes that the export was made for. */\n";
    let mut define = |suffix: &str, value: String| text += &format!("#define {upper}_{suffix} {value}\n");
    define("DEVICE", c_string(&export.device.name));
    define("BUILD_OPTIONS", c_string(&best.build_options));
    for (param, value) in &best.configuration.params {
        let literal = if value.as_f64().is_some() { value.to_c() } else { c_string(&value.to_string()) };
        define(&format!("PARAM_{}", identifier(param)), literal);
    }
    let launches = best.configuration.launches();
    for (index, launch) in launches.iter().enumerate() {
        let step = if launches.len() == 1 { String::new() } else { format!("STEP{}_", index + 1) };
        define(&format!("{step}GLOBAL"), braced(&launch.global));
        launch.local.iter().for_each(|local| define(&format!("{step}LOCAL"), braced(local)));
    }
    text + &table(export, &name) + "\n#endif\n"
}

/// Every winner, and a function that finds the one for a device and sizes.
fn table(export: &Export, name: &str) -> String {
    let tuned = &export.tuned;
    let names: Vec<&String> = export.sizes.keys().collect();
    if names.is_empty() {
        return String::new();
    }
    let default = &export.default.choice;
    let (count, steps) = (names.len(), export.best.configuration.launches().len());
    let params: Vec<&String> =
        default.configuration.params.iter().filter(|(_, it)| it.as_int().is_some()).map(|it| it.0).collect();
    let row = |device: String, sizes: String, options: &str, configuration: &Configuration, exact: bool| {
        let values = params
            .iter()
            .map(|param| configuration.params.get(*param).and_then(|it| it.as_int()).unwrap_or(0));
        let locals = configuration.launches().iter().map(|launch| braced(launch.local.iter().flatten()));
        let (options, exact) = (c_string(options), u8::from(exact));
        format!("    {{{device}, {sizes}, {options}, {}, {}, {exact}}},\n", braced(values), braced(locals))
    };
    let size_of =
        |it: &Tuned| braced(names.iter().map(|name| it.fingerprint.sizes.get(*name).copied().unwrap_or(0)));
    let mut rows = row("NULL".into(), "{0}".into(), &default.build_options, &default.configuration, false);
    rows.extend(tuned.iter().map(|it| {
        let exact = !it.serves_multiples() || it.conditions.is_none();
        row(c_string(&it.device), size_of(it), &it.build_options, &it.configuration, exact)
    }));

    let listed = |names: &[&String]| names.iter().map(|name| identifier(name)).collect::<Vec<_>>().join(", ");
    let default_conditions = export.default.conditions.clone().unwrap_or_else(Fallback::nowhere);
    let conditions = tuned.iter().map(|it| it.conditions.as_deref().unwrap_or_default());
    let allows = allows_function(name, &names, [&default_conditions[..]].into_iter().chain(conditions));
    let mut text = String::new();
    let _ = write!(
        text,
        "
struct {name}_configuration {{
    const char *device;
    size_t sizes[{count}]; /* {} */
    const char *build_options;
    long long params[{}]; /* {} */
    size_t local[{steps}][3]; /* for each step; 0 leaves it to the driver */
    int exact; /* it holds for these very sizes alone */
}};

/* The first is the default. */
static const struct {name}_configuration {name}_configurations[] = {{
{rows}}};

{allows}
/* The winner for the largest tuned sizes that divide `sizes`, so that its tiles fit; else the default.
   NULL where the job rules out both at these sizes. */
static inline const struct {name}_configuration *{name}_best(const char *device, const size_t sizes[{count}]) {{
    const struct {name}_configuration *best = NULL;
    double largest = 0;
    for (size_t row = 1; row < sizeof {name}_configurations / sizeof *{name}_configurations; row++) {{
        const struct {name}_configuration *it = {name}_configurations + row;
        double volume = strcmp(it->device, device) == 0;
        for (size_t at = 0; at < {count}; at++) {{
            size_t own = it->sizes[at];
            int is_multiple = !it->exact && own > 0 && sizes[at] > own && sizes[at] % own == 0;
            if (sizes[at] != own && !is_multiple) volume = 0;
            if (own > 0) volume *= (double)own;
        }}
        if (volume > largest && {name}_allows(row, sizes)) best = it, largest = volume;
    }}
    if (!best && {name}_allows(0, sizes)) best = {name}_configurations;
    return best;
}}
",
        listed(&names),
        params.len().max(1),
        listed(&params),
    );
    text
}

/// A C function that tests each row's conditions.
fn allows_function<'a>(name: &str, sizes: &[&String], rows: impl Iterator<Item = &'a [Formula]>) -> String {
    let writer = FormulaWriter { prefix: name, sizes };
    let mut cases = String::new();
    for (row, conditions) in rows.enumerate().filter(|(_, conditions)| !conditions.is_empty()) {
        let _ = writeln!(cases, "    if (row == {row}) return {};", writer.all_of(conditions));
    }
    format!(
        "{}/* Whether `sizes` meet the job's constraints for a row. */
static inline int {name}_allows(size_t row, const size_t sizes[{}]) {{
    (void)row, (void)sizes;
{cases}    return 1;
}}
",
        writer.helpers_for(&cases),
        sizes.len()
    )
}
