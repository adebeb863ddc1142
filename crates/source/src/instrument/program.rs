//! The text of an instrumented program.

use std::fmt::Write;

use super::accesses::Wrapper;
use super::layout::{Layout, REGION_SHIFT};
use super::marker::{copy_name, written};
use super::sites::{Access, Sites};
use super::{Goal, PARAMETERS};
use crate::kernel::Launch;
use crate::syntax::{Function, Printer, Space, Stmt, TypeKind, Unit};

/// A helper's copy takes the state first, and a kernel's takes the added arguments last. No copy is `static`: a
/// compiler would then name a kernel's local array in it, which PoCL gets wrong.
pub fn copy(printer: &Printer, function: &Function, body: Vec<Stmt>, launch: Option<&Launch>) -> String {
    let mut parameters: Vec<String> =
        function.parameters.iter().map(|id| printer.variable(&printer.variables[id.0])).collect();
    let head = printer.typed(&function.result.unqualified(), &copy_name(&function.name));
    let Some(launch) = launch else {
        parameters.insert(0, "CLPACE_STATE".into());
        return format!("\n{head}({})\n{{\n{}}}\n", parameters.join(", "), printer.block(&body, 1));
    };
    let [report, shadow, plan] = PARAMETERS;
    parameters.extend([
        format!("__global uint *{report}"),
        format!("__global ulong *{shadow}"),
        format!("uint4 {plan}"),
    ]);
    // The compiler then keeps to the registers that a group of this size can have.
    let required = launch.local.as_ref().map_or(String::new(), |local| {
        let [x, y, z] = [0, 1, 2].map(|axis| local.get(axis).unwrap_or(&1));
        format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) ")
    });
    let body: Vec<Stmt> =
        body.into_iter().chain([Stmt::Expr(written("clpace_finish(clpace)".into()))]).collect();
    format!(
        "\n__kernel {required}{head}({})\n{{\n    clpace_state clpace_own = {{0}};\n    CLPACE_STATE = &clpace_own;\n    \
         if (!clpace_start(clpace, {report}, {shadow}, {plan}))\n        return;\n{}}}\n",
        parameters.join(", "),
        printer.block(&body, 1)
    )
}

/// The user's program, with only these of its kernels.
pub fn original(unit: &Unit, printer: &Printer, kernels: &[&str]) -> String {
    let is_kept = |item: &&crate::syntax::Item| match item {
        crate::syntax::Item::Function(function) => {
            !kernels.is_empty() && (!function.is_kernel || kernels.contains(&&*function.name))
        }
        crate::syntax::Item::Declaration(_) => true,
    };
    unit.items.iter().filter(is_kept).map(|item| printer.item(item)).collect()
}

/// What a work-item does last. It is written out, so that the state can stay in registers.
pub fn finish(sites: &Sites, goal: Goal) -> String {
    let (function, count) = match goal {
        Goal::Barriers => ("clpace_agree", sites.barriers.len()),
        Goal::Faults => ("", 0),
        Goal::Counts | Goal::Everything => ("clpace_total", sites.blocks.len()),
    };
    let calls: String = (0..count).map(|nth| format!("    {function}(clpace, {nth});\n")).collect();
    format!("\nCLPACE_INLINE void clpace_finish(CLPACE_STATE)\n{{\n{calls}}}\n")
}

/// An access outside its regions is reported and left out, and a load then gives zeros.
pub fn wrapper(
    printer: &Printer,
    site: usize,
    access: &Access,
    wrapper: &Wrapper,
    sites: &Sites,
    layout: &Layout,
) -> String {
    let parameters =
        wrapper.parameters.iter().enumerate().map(|(nth, ty)| printer.typed(ty, &format!("clpace_{nth}")));
    let is_void = wrapper.result.kind == TypeKind::Void;
    let operation = printer.expr(&wrapper.operation);
    let done =
        if is_void { format!("{operation};\n        return;") } else { format!("return {operation};") };
    let mut text = format!(
        "\nCLPACE_INLINE {}(CLPACE_STATE, {})\n{{\n    const size_t clpace_address = {};\n    size_t clpace_offset;\n    \
         ulong clpace_distance = ULONG_MAX;\n    long clpace_beyond = 0;\n    uint clpace_nearest = 0;\n",
        printer.typed(&wrapper.result, &format!("clpace_access_{site}")),
        Vec::from_iter(parameters).join(", "),
        wrapper.address,
    );
    for &region in &access.regions {
        let (room, bytes, position) = (sites.regions[region].bytes, access.bytes, access.position);
        let _ = write!(
            text,
            "    if (CLPACE_HOLDS({region}, {room}ul, {bytes}ul)) {{\n        \
             clpace_note(clpace, {position}, {region}ul << {REGION_SHIFT} | clpace_offset);\n{}        {done}\n    }}\n    \
             CLPACE_BLAME({region}, {room}ul)\n",
            watching(site, access, wrapper, region, layout),
        );
    }
    if wrapper.may_be_elsewhere {
        return text + &format!("    {done}\n}}\n");
    }
    let _ = writeln!(
        text,
        "    clpace_report(clpace->report, {site} * CLPACE_KINDS + CLPACE_OUTSIDE, clpace->item, 0, clpace_nearest, clpace_beyond);"
    );
    if !is_void {
        let (name, field) =
            (printer.typed(&wrapper.result, ""), printer.typed(&wrapper.result, "clpace_value"));
        let _ = writeln!(
            text,
            "    union {{ uchar clpace_bytes[sizeof({name})]; {field}; }} clpace_zeros = {{{{0}}}};\n    return clpace_zeros.clpace_value;"
        );
    }
    text + "}\n"
}

/// The function that all stores, or all loads, of a region call. One copy of each keeps the build short.
pub fn watchers(sites: &Sites, layout: &Layout) -> String {
    let mut text = String::new();
    for (region, watched) in
        layout.watched.iter().enumerate().filter_map(|(region, it)| Some((region, (*it)?)))
    {
        for stores in [false, true] {
            let _ = writeln!(
                text,
                "CLPACE_APART void clpace_watch_{region}_{stores}(clpace_watcher by, ulong offset, uint bytes, __private const uchar *value)\n\
                 {{\n    clpace_watch(by, {region}, {}, {}, {}, {stores}, offset, bytes, value);\n}}",
                sites.regions[region].space == Space::Local,
                watched.grain,
                watched.width
            );
        }
    }
    text
}

fn watching(site: usize, access: &Access, wrapper: &Wrapper, region: usize, layout: &Layout) -> String {
    let Some(watched) = layout.watched[region] else { return String::new() };
    let value = wrapper.stored.map_or("0".into(), |nth| format!("(__private const uchar *)&clpace_{nth}"));
    format!(
        "        clpace_watch_{region}_{}(clpace_watcher_of(clpace, {}, {}ul, {site}{}), clpace_offset, {}, {value});\n",
        access.action.stores(),
        access.space == Space::Local,
        watched.cells_at,
        if access.action.is_atomic() { " | CLPACE_ATOMIC" } else { "" },
        access.bytes,
    )
}
