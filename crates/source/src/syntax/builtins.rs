//! OpenCL's built-in functions and constants: their types, and what a call can do.

use super::typing::truth_of;
use super::{Expr, ExprKind, Number, Type, TypeKind};

/// They give a value of their widest argument's type.
const LIKE_ARGUMENTS: &str = "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt ceil copysign cos \
    cosh cospi erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 logb mad \
    maxmag minmag nextafter pow powr remainder rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc \
    add_sat clamp clz ctz hadd mad24 mad_hi mad_sat max min mul24 mul_hi popcount rhadd rotate sub_sat \
    degrees mix radians sign smoothstep step bitselect cross normalize fast_normalize";
const LIKE_FIRST: &str = "ldexp pown rootn select";
/// They are like their first argument, and also write through a pointer.
const WITH_SECOND_RESULT: &str = "fract frexp lgamma_r modf remquo sincos";
const LENGTHS: &str = "dot length distance fast_length fast_distance";
const TESTS: &str = "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite isinf isnan \
    isnormal isordered isunordered signbit";
const LAUNCH_QUERIES: &str =
    "get_global_id get_global_size get_global_offset get_global_linear_id get_work_dim";
const GROUP_QUERIES: &str =
    "get_local_id get_local_size get_group_id get_num_groups get_enqueued_local_size get_local_linear_id";
const FENCES: &str =
    "barrier work_group_barrier sub_group_barrier mem_fence read_mem_fence write_mem_fence wait_group_events";

/// What a call can do beyond giving a value, the most harmless first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It may read through its arguments.
    None,
    /// It writes through a pointer or to an image.
    Writes,
    /// It asks where in the launch it runs.
    SeesLaunch,
    /// Its order among work-items shows, as with atomics and `printf`.
    Ordered,
    /// It sees or waits for its work-group.
    SeesGroup,
}

pub(crate) fn is_among(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|word| word == name)
}

/// A function that OpenCL does not define may do anything.
pub fn effect_of_builtin(call: &Expr, name: &str) -> Effect {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    if is_among(GROUP_QUERIES, name)
        || is_among(FENCES, name)
        || name.contains("_group")
        || call.ty.kind == TypeKind::Unknown
    {
        Effect::SeesGroup
    } else if is_among(LAUNCH_QUERIES, name) {
        Effect::SeesLaunch
    } else if name == "printf" || starts(&["atomic_", "atom_"]) {
        Effect::Ordered
    } else if is_among(WITH_SECOND_RESULT, name) || starts(&["vstore", "write_image"]) {
        Effect::Writes
    } else {
        Effect::None
    }
}

pub(super) fn result_of(name: &str, arguments: &[Expr]) -> Option<Type> {
    let first = arguments.first().map(|it| it.ty.unqualified());
    let width = first.as_ref().and_then(Type::numbers).map_or(1, |(_, width)| width);
    let of_first =
        |change: fn(Number) -> Number| Some(Type::of_numbers(change(first.as_ref()?.numbers()?.0), width));
    let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    if let Some(target) = after(&["convert_", "as_"]) {
        return Type::builtin(target).or_else(|| Type::builtin(target.split('_').next()?));
    }
    if let Some(count) = after(&["vloada_half", "vload_half"]) {
        return Type::builtin(&format!("float{count}"));
    }
    if let Some(count) = after(&["vload"]) {
        return Some(Type::of_numbers(arguments.get(1)?.ty.element()?.number()?, count.parse().ok()?));
    }
    if let Some(suffix) = after(&["read_image"]) {
        let number = [("f", Number::Float), ("i", Number::Int), ("ui", Number::UInt), ("h", Number::Half)];
        let is_depth = matches!(&first?.kind, TypeKind::Opaque(image) if image.contains("depth"));
        return Some(Type::of_numbers(
            number.iter().find(|it| it.0 == suffix)?.1,
            if is_depth { 1 } else { 4 },
        ));
    }
    if let Some(operation) = after(&["atomic_", "atom_"]) {
        return atomic_result(operation, first?.element());
    }
    if is_among(FENCES, name) || name == "prefetch" || after(&["vstore", "write_image"]).is_some() {
        return Some(TypeKind::Void.into());
    }
    if name == "mad24" || name == "mul24" {
        // These take only 32-bit integers, to which a `size_t` converts.
        let is_unsigned = arguments.iter().any(|it| matches!(it.ty.numbers(), Some((Number::UInt, _))));
        return Some(Type::of_numbers(
            if is_unsigned { Number::UInt } else { Number::Int },
            widest(arguments)?.numbers()?.1,
        ));
    }
    if is_among(LIKE_ARGUMENTS, name) || after(&["native_", "half_"]).is_some() {
        return widest(arguments);
    }
    match name {
        "select" => {
            Some(Type::of_numbers(widest(arguments.get(..2)?)?.numbers()?.0, widest(arguments)?.numbers()?.1))
        }
        _ if is_among(LIKE_FIRST, name) || is_among(WITH_SECOND_RESULT, name) => first,
        _ if is_among(LENGTHS, name) => Some(widest(arguments)?.numbers()?.0.into()),
        _ if is_among(TESTS, name) => Some(truth_of(&widest(arguments)?)),
        "get_work_dim" => Some(Number::UInt.into()),
        _ if is_among(LAUNCH_QUERIES, name) || is_among(GROUP_QUERIES, name) => Some(Type::size()),
        "abs" | "abs_diff" => of_first(|it| it.integer_of_its_size(false)),
        "ilogb" => of_first(|_| Number::Int),
        "nan" => of_first(|it| if it.bytes() == 8 { Number::Double } else { Number::Float }),
        "upsample" => of_first(|it| match it {
            Number::Char => Number::Short,
            Number::UChar => Number::UShort,
            Number::Short => Number::Int,
            Number::UShort => Number::UInt,
            Number::Int => Number::Long,
            _ => Number::ULong,
        }),
        "shuffle" | "shuffle2" => {
            Some(Type::of_numbers(first?.numbers()?.0, arguments.last()?.ty.numbers()?.1))
        }
        "get_image_dim" => {
            let is_3d = first?.kind == TypeKind::Opaque("image3d_t".into());
            Some(Type::of_numbers(Number::Int, if is_3d { 4 } else { 2 }))
        }
        "get_image_array_size" => Some(Type::size()),
        "any" | "all" | "printf" | "read_pipe" | "write_pipe" => Some(Number::Int.into()),
        "get_pipe_num_packets" | "get_pipe_max_packets" | "get_fence" => Some(Number::UInt.into()),
        "sub_group_ballot" => Some(Type::of_numbers(Number::UInt, 4)),
        // A driver's `INFINITY`, `NAN` and `as_float` expand to these.
        "__builtin_inff" | "__builtin_huge_valf" | "__builtin_nanf" => Some(Number::Float.into()),
        "__builtin_huge_val" => Some(Number::Double.into()),
        "__builtin_astype" => match &arguments.get(1)?.kind {
            ExprKind::Constant(target) => Type::builtin(target),
            _ => None,
        },
        "__builtin_expect" => Some(Number::Long.into()),
        "ATOMIC_VAR_INIT" => first,
        _ if name.starts_with("get_image_") => Some(Number::Int.into()),
        _ if name.starts_with("get_") && name.contains("sub_group") => Some(Number::UInt.into()),
        _ if name.starts_with("async_work_group") => Type::builtin("event_t"),
        _ if after(&["work_group_", "sub_group_", "intel_sub_group_shuffle", "to_"]).is_some() => first,
        _ => None,
    }
}

/// The type to which a call converts its other arguments.
fn widest(arguments: &[Expr]) -> Option<Type> {
    let all = arguments.iter().map(|it| it.ty.numbers()).collect::<Option<Vec<_>>>()?;
    let (number, width) = all.into_iter().max_by_key(|&(number, width)| (width, number))?;
    Some(Type::of_numbers(number, width))
}

fn atomic_result(operation: &str, target: Option<&Type>) -> Option<Type> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| operation.starts_with(prefix));
    if starts(&["store", "init", "flag_clear", "work_item_fence"]) {
        return Some(TypeKind::Void.into());
    }
    if starts(&["compare_exchange", "flag_test"]) {
        return Some(Number::Bool.into());
    }
    match &target?.kind {
        TypeKind::Opaque(name) => Type::builtin(name.strip_prefix("atomic_")?),
        kind => Some(kind.clone().into()),
    }
}

/// The type of a constant that OpenCL defines.
pub(super) fn constant_type(name: &str) -> Option<Type> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let is_count = ["_DIG", "_EXP", "_RADIX"].iter().any(|suffix| name.ends_with(suffix));
    let number = match name {
        "NULL" => return Some(Type::from(TypeKind::Void).pointer()),
        "__FILE__" | "__func__" | "__FUNCTION__" => return Some(Type::from(Number::Char).pointer()),
        "true" | "false" => Number::Bool,
        "MAXFLOAT" | "HUGE_VALF" | "INFINITY" | "NAN" => Number::Float,
        "HUGE_VAL" => Number::Double,
        "UINT_MAX" => Number::UInt,
        "ULONG_MAX" => Number::ULong,
        "LONG_MAX" | "LONG_MIN" => Number::Long,
        _ if is_count && starts(&["FLT_", "DBL_", "HALF_"]) => Number::Int,
        _ if starts(&["FLT_"]) || starts(&["M_"]) && name.ends_with("_F") => Number::Float,
        _ if starts(&["HALF_"]) || starts(&["M_"]) && name.ends_with("_H") => Number::Half,
        _ if starts(&["DBL_", "M_"]) => Number::Double,
        _ if starts(&["CLK_", "CL_", "__OPENCL_", "FP_", "memory_order_", "memory_scope_"]) => Number::Int,
        _ if starts(&["CHAR_", "SCHAR_", "UCHAR_", "SHRT_", "USHRT_", "INT_"]) => Number::Int,
        _ => return None,
    };
    Some(number.into())
}

/// Whether a driver may have a macro of this name for one of OpenCL's constants or common functions.
pub(super) fn is_builtin(name: &str) -> bool {
    let lists = [LIKE_ARGUMENTS, LIKE_FIRST, WITH_SECOND_RESULT, LENGTHS, TESTS];
    constant_type(name).is_some() || name == "abs" || lists.iter().any(|list| is_among(list, name))
}

/// The value of an integer constant that is the same on every device.
pub(super) fn constant_value(name: &str) -> Option<i128> {
    let number = match name.split_once('_').map_or(name, |(start, _)| start) {
        "CHAR" | "SCHAR" => Number::Char,
        "UCHAR" => Number::UChar,
        "SHRT" => Number::Short,
        "USHRT" => Number::UShort,
        "INT" => Number::Int,
        "UINT" => Number::UInt,
        "LONG" => Number::Long,
        "ULONG" => Number::ULong,
        _ => return if name == "true" { Some(1) } else { None },
    };
    let (least, greatest) = number.limits()?;
    match name.split_once('_')?.1 {
        "MIN" if least < 0 => Some(least),
        "MAX" => Some(greatest),
        "BIT" if name == "CHAR_BIT" => Some(8),
        _ => None,
    }
}
