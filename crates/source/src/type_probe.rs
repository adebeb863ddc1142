//! Asks the driver's own compiler what a typedef or a struct is, since macros decide that.
//!
//! A probe kernel copies out two constants of each type, with every number set to -1 and to 1. Their bytes
//! show where each field lies and whether it is an integer or a float.

use std::collections::{BTreeMap, BTreeSet};

use crate::types::{Field, Layout, SCALARS, Scalar};
use clpace_base::limits::STRUCT_FIELDS;

/// The probe kernel's name.
pub const KERNEL: &str = "clpace_probe";
/// The name of its one parameter.
pub const OUTPUT: &str = "clpace_out";

/// Room for one constant, and for the words before it.
const SECTION: usize = 16 * STRUCT_FIELDS;

/// Each type's name, with the members whose offsets are wanted.
#[derive(Clone, Debug, Default)]
pub struct TypeProbe(pub BTreeMap<String, BTreeSet<String>>);

impl TypeProbe {
    /// The size of the buffer that the kernel needs.
    pub fn output_bytes(&self) -> usize {
        3 * SECTION * self.0.len()
    }

    /// To follow the user's source. It has more initialisers than fields, so build it without warnings.
    pub fn source(&self) -> String {
        let all = |number| [number; STRUCT_FIELDS].join(",");
        let mut constants = String::new();
        let mut body = String::new();
        for (index, (name, members)) in self.0.iter().enumerate() {
            let start = 3 * SECTION * index;
            constants += &format!("struct clpace_{index} {{ {name} clpace_value; }};\n");
            for (section, sign, number) in [(1, "minus", "-1"), (2, "plus", "1")] {
                constants += &format!(
                    "__constant struct clpace_{index} clpace_{sign}{index} = {{{}}};\n",
                    all(number)
                );
                body += &format!(
                    "for (uint clpace_i = 0; clpace_i < sizeof({name}) && clpace_i < {SECTION}; clpace_i++) \
                     {OUTPUT}[{} + clpace_i] = ((__constant uchar *)&clpace_{sign}{index})[clpace_i];\n",
                    start + section * SECTION
                );
            }
            // Floats show in the bytes, and naming `half` or `double` would need their extensions.
            let integers = Layout::builtins().enumerate().filter(|(_, it)| !it.fields[0].scalar.is_float());
            let which = integers
                .map(|(nth, it)| format!("{} * __builtin_types_compatible_p({name}, {})", nth + 1, it.name));
            let offsets = members.iter().map(|member| format!("__builtin_offsetof({name}, {member})"));
            let words = [format!("sizeof({name})"), which.collect::<Vec<_>>().join(" + ")];
            for (word, value) in words.into_iter().chain(offsets).take(STRUCT_FIELDS).enumerate() {
                body += &format!("((__global uint *){OUTPUT})[{}] = {value};\n", start / 4 + word);
            }
        }
        format!("{constants}__kernel void {KERNEL}(__global uchar *{OUTPUT}) {{\n{body}}}\n")
    }

    /// The layouts in the kernel's output, or the name of a type that is past the limit.
    pub fn read(&self, output: &[u8]) -> Result<BTreeMap<String, Layout>, String> {
        let layout = |((name, members), bytes): ((&String, &BTreeSet<String>), &[u8])| {
            let word = |index: usize| {
                Scalar::new(crate::types::Class::Unsigned, 4).read_bits(&bytes[4 * index..]) as usize
            };
            if let Some(builtin) = word(1).checked_sub(1).and_then(|nth| Layout::builtins().nth(nth)) {
                return Ok((name.clone(), builtin));
            }
            let size = word(0);
            let constant = |section: usize| &bytes[section * SECTION..][..size.min(SECTION)];
            let fields = fields(constant(1), constant(2));
            if size > SECTION || fields.is_empty() || fields.len() >= STRUCT_FIELDS {
                return Err(name.clone());
            }
            let floats = |it: &Layout| it.size == size && it.fields == fields && fields[0].scalar.is_float();
            let layout = match Layout::builtins().find(floats) {
                Some(vector) if members.is_empty() => vector,
                _ => {
                    let offsets = members.iter().cloned().zip((2..STRUCT_FIELDS).map(word));
                    Layout { name: name.clone(), size, fields, members: Some(offsets.collect()) }
                }
            };
            Ok((name.clone(), layout))
        };
        self.0.iter().zip(output.chunks(3 * SECTION)).map(layout).collect()
    }
}

fn fields(minus_one: &[u8], one: &[u8]) -> Vec<Field> {
    let mut fields = Vec::new();
    let mut offset = 0;
    while offset < one.len() {
        let holds = |scalar: Scalar, bytes: &[u8], number| {
            bytes.len() >= offset + scalar.size
                && scalar.number_of(scalar.read_bits(&bytes[offset..])) == number
        };
        let mut scalars = SCALARS.iter().rev().map(|&(_, scalar)| scalar);
        let number = scalars.find(|&it| holds(it, minus_one, -1.0) && holds(it, one, 1.0));
        let scalar = match number {
            // A `bool` turns -1 into 1, and counts as a `uchar`.
            None if minus_one[offset] == 1 => Some(SCALARS[1].1),
            number => number,
        };
        fields.extend(scalar.map(|scalar| Field { offset, scalar }));
        offset += scalar.map_or(1, |scalar| scalar.size);
    }
    fields
}
