//! The format of an image argument, which a signature does not give.

use super::memory::Request;
use crate::description::{ArgumentTable, Edit, Setting};
use clpace_base::error::Result;
use clpace_results::units::product;
use clpace_source::kernel::ImageFormat;
use clpace_source::types::Class::{Float, Signed, Unsigned};
use clpace_source::types::Scalar;

/// Each name with its storage, and whether that is normalized.
const FORMATS: [(&str, (Scalar, bool)); 12] = [
    ("float", (Scalar::new(Float, 4), false)),
    ("half", (Scalar::new(Float, 2), false)),
    ("unorm8", (Scalar::new(Unsigned, 1), true)),
    ("unorm16", (Scalar::new(Unsigned, 2), true)),
    ("snorm8", (Scalar::new(Signed, 1), true)),
    ("snorm16", (Scalar::new(Signed, 2), true)),
    ("uint8", (Scalar::new(Unsigned, 1), false)),
    ("uint16", (Scalar::new(Unsigned, 2), false)),
    ("uint32", (Scalar::new(Unsigned, 4), false)),
    ("int8", (Scalar::new(Signed, 1), false)),
    ("int16", (Scalar::new(Signed, 2), false)),
    ("int32", (Scalar::new(Signed, 4), false)),
];

/// The format for each suffix of `read_image` and `write_image`.
const BY_ACCESSOR: [(&str, &str); 4] = [("f", "float"), ("h", "half"), ("ui", "uint8"), ("i", "int8")];

/// The format that suits `read_image` or `write_image` with this suffix.
pub fn format_for_accessor(suffix: &str) -> Option<&'static str> {
    BY_ACCESSOR.iter().find(|(known, _)| *known == suffix).map(|(_, format)| *format)
}

/// The format, with an empty shape.
pub fn format(request: &Request, keys: &ArgumentTable, dimensions: usize) -> Result<ImageFormat> {
    let (scalar, normalized) = match keys.format.as_ref() {
        Some(format) => format.choice(&FORMATS)?,
        None => Setting::scalar(guess(request, keys)?, &keys.place).choice(&FORMATS)?,
    };
    let array = keys
        .file
        .as_ref()
        .or(keys.expect.as_ref())
        .and_then(|it| request.job.data_file(it).ok()?.npy_shape());
    let given_shape = keys.shape.as_ref().and_then(|it| it.listed_exprs(&request.job.scope).ok());
    let given_shape =
        given_shape.and_then(|sizes| sizes.iter().map(|it| it.count(&[]).ok()).collect::<Option<Vec<_>>>());
    let channels = match (keys.channels.as_ref(), array, given_shape) {
        (Some(given), ..) => given.expr(&request.job.scope)?.count(&[])?,
        (None, Some(array), Some(shape)) if product(&array).is_multiple_of(product(&shape)) => {
            product(&array) / product(&shape)
        }
        (None, Some(array), None) if array.len() >= dimensions => product(&array[dimensions..]),
        _ => 4,
    };
    if ![1, 2, 4].contains(&channels) {
        return Err(keys.place.error(format!("an image has 1, 2 or 4 channels, not {channels}")));
    }
    Ok(ImageFormat { shape: Vec::new(), channels: channels as usize, scalar, normalized })
}

/// Reading an image through the wrong accessor is undefined, so in doubt this asks.
fn guess(
    &Request { name, kernel, writable, job, .. }: &Request,
    keys: &ArgumentTable,
) -> Result<&'static str> {
    let call = format!(r"\b{}_image(f|h|ui|i)", if writable { "write" } else { "read" });
    let mut suffixes = job.source.find_in(kernel, &format!(r"{call}\s*\(\s*{name}\b"));
    if suffixes.is_empty() {
        suffixes = job.source.find(&format!(r"{call}\b"));
    }
    let mut formats = BY_ACCESSOR.iter().filter(|(suffix, _)| suffixes.iter().any(|found| found == suffix));
    match (formats.next(), formats.next()) {
        (None, _) => Ok("float"),
        (Some((_, format)), None) => Ok(format),
        _ => Err(keys
            .place
            .error(format!("the source does not show which format the image `{name}` has"))
            .fix(format!(
                "say which, as in {} or `uint8`",
                job.example(Edit::Key(name, "format", "\"float\""))
            ))),
    }
}
