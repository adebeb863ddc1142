//! What a build's options, and the source before preprocessing, may hide from the proof.

use super::Safe;
use super::doubt::{Doubt, Proof};
use crate::text::{Source, captures};

/// They let a compiler compute differently for each local size.
const FAST_MATHS: [&str; 4] =
    ["-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-cl-finite-math-only", "-cl-no-signed-zeros"];
/// The starts of the options that change no more than the preprocessed text shows, or than is compared.
const KNOWN: &str = "-D -I -U -w -W -g -cl-std=CL1 -cl-std=CL2 -cl-std=CL3 -cl-kernel-arg-info -cl-opt-disable \
    -cl-single-precision-constant -cl-fp32-correctly-rounded-divide-sqrt -cl-denorms-are-zero -cl-mad-enable \
    -cl-strict-aliasing -cl-uniform-work-group-size -cl-nv-verbose -cl-nv-maxrregcount=";
/// Other spellings of `#`; macros that have other values in the text that is examined; and names that
/// could not be told from those that PoCL gives to built-ins.
const MISREAD: &str = r"(%:|\?\?[=/]|\b__LINE__\b|\b__COUNTER__\b|\b_cl_\w*)";

/// Whether the text that the proof reads is the one that the driver compiles.
pub fn check_source(source: &Source) -> Proof<()> {
    if source.has_unknown_headers {
        return Err(Doubt::HiddenHeader);
    }
    match source.find(MISREAD).into_iter().chain(captures(MISREAD, &source.options)).next() {
        Some(word) => Err(Doubt::MisreadWord(word)),
        None => Ok(()),
    }
}

/// Whether the proof of `safe` holds for a build with these options.
pub fn check_options(options: &str, safe: &Safe) -> Proof<()> {
    for option in captures(r#"-[DIU]\s+(?:"[^"]*"|\S)+|((?:"[^"]*"|\S)+)"#, options) {
        if FAST_MATHS.contains(&option.as_str()) {
            if safe.uses_floats {
                return Err(Doubt::FastMaths(option));
            }
        } else if option.starts_with("-Wp,")
            || !KNOWN.split_whitespace().any(|start| option.starts_with(start))
        {
            return Err(Doubt::UnknownOption(option));
        }
    }
    Ok(())
}
