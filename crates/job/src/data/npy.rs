//! NumPy's `.npy` files.

use std::io::{BufReader, Read, Seek};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};

use super::{DataFile, Extent};
use clpace_base::error::Result;
use clpace_source::types::{Class, Layout, Scalar};

pub struct Array<'a> {
    file: &'a DataFile,
    layout: &'a Layout,
    header: NpyHeader,
    header_bytes: u64,
    elements: u64,
    /// The file's numbers; `None` where its bytes are the buffer's as they stand.
    numbers: Option<Numbers>,
}

struct Numbers {
    scalar: Scalar,
    big_endian: bool,
    /// Numbers in the file for each element: four where a `float3` comes with its padding.
    stride: usize,
    /// Numbers for each item of the array: two in a complex one.
    parts: usize,
}

impl<'a> Array<'a> {
    pub fn open(file: &'a DataFile, layout: &'a Layout) -> Result<Self> {
        let (header, header_bytes) = start(file)?;
        let items = header.shape().iter().try_fold(1u64, |all, &size| all.checked_mul(size));
        let items = items.ok_or_else(|| file.error("the array is too large"))?;
        let mismatch = || {
            file.error(format!(
                "{} holds {}, but the kernel takes `{}`",
                file.noun(),
                describe(&header.dtype()),
                layout.name
            ))
            .fix(match layout.uniform_scalar() {
                Some(scalar) if describe(&header.dtype()).starts_with("complex") => {
                    format!("convert it with `.astype(np.complex{})`", 16 * scalar.size)
                }
                Some(scalar) => format!("convert it with `.astype(np.{})`", numpy_name(scalar)),
                None => format!("use little-endian records of {} bytes, with `align=True`", layout.size),
            })
        };
        let (elements, numbers) = match header.dtype() {
            DType::Plain(text) => {
                let (found, parts) = numbers_of(&text).ok_or_else(mismatch)?;
                let items = items.saturating_mul(parts as u64);
                let wanted = layout.uniform_scalar().ok_or_else(mismatch)?;
                let both_floats = found.is_float() && wanted.is_float();
                let signless = layout.members.is_some()
                    && found.size == wanted.size
                    && !found.is_float()
                    && !wanted.is_float();
                if !(found == wanted
                    || signless
                    || file.any_float && both_floats
                    || file.converts && parts == 1)
                {
                    return Err(mismatch());
                }
                let padded = layout.size / wanted.size;
                let stride = if header.shape().last() == Some(&(padded as u64)) {
                    padded
                } else {
                    layout.fields.len()
                };
                if items % stride as u64 != 0 {
                    return Err(
                        file.error(format!("{items} numbers are not a whole number of `{}`", layout.name))
                    );
                }
                let big_endian = text.endianness() == Endianness::Big;
                (items / stride as u64, Some(Numbers { scalar: found, big_endian, stride, parts }))
            }
            records => {
                let mut fields = Vec::new();
                let in_order = header.order() == Order::C || header.shape().len() < 2;
                // Further fields can only lie in the padding, as the fourth number of a `float3` does.
                let mut wanted =
                    layout.fields.iter().map(|it| (it.offset, it.scalar.size, it.scalar.is_float()));
                if !in_order
                    || flatten(&records, 0, &mut fields) != Some(layout.size)
                    || !wanted.all(|it| fields.contains(&it))
                {
                    return Err(mismatch());
                }
                (items, None)
            }
        };
        Ok(Self { file, layout, header, header_bytes, elements, numbers })
    }

    pub fn extent(&self) -> Extent {
        let mut shape: Vec<u64> = self.header.shape().iter().rev().copied().collect();
        if shape.iter().product::<u64>() != self.elements && !shape.is_empty() {
            shape.remove(0);
        }
        let covers = shape.iter().product::<u64>() == self.elements && !shape.is_empty();
        Extent { elements: self.elements, shape: if covers { Some(shape) } else { None } }
    }

    pub fn read(self, out: &mut [u8]) -> Result<()> {
        let read = |bytes: &mut [u8]| self.file.copy(self.header_bytes, bytes);
        let Some(Numbers { scalar, big_endian, stride, parts }) = self.numbers else { return read(out) };
        let (wanted, width) = (self.layout.fields[0].scalar, self.layout.fields.len());
        let in_order = self.header.order() == Order::C;
        let keeps_bits = if self.file.converts { scalar == wanted } else { scalar.size == wanted.size };
        if in_order && !big_endian && keeps_bits && stride * scalar.size == self.layout.size {
            return read(out);
        }
        let mut stored = vec![0; self.elements as usize * stride * scalar.size];
        read(&mut stored)?;
        if big_endian {
            stored.chunks_exact_mut(scalar.size).for_each(<[u8]>::reverse);
        }
        if self.file.converts && !wanted.is_float() {
            let mut numbers =
                stored.chunks_exact(scalar.size).map(|it| scalar.number_of(scalar.read_bits(it)));
            if let Some(number) = numbers.find(|&it| wanted.number_of(wanted.bits_of(it)) != it) {
                let error =
                    self.file.error(format!("{number} does not fit the kernel's `{}`", wanted.name()));
                return Err(error.fix("give the kernel's parameter a type that holds it"));
            }
        }
        super::set_numbers(self.layout, out, |nth| {
            let mut position = nth / width * stride + nth % width;
            if !in_order {
                let axes = self.header.shape().iter().zip(self.header.strides()).rev();
                let step = |(rest, sum), (&size, &stride)| (rest / size, sum + rest % size * stride);
                position =
                    axes.fold(((position / parts) as u64, 0), step).1 as usize * parts + position % parts;
            }
            let bits = scalar.read_bits(&stored[position * scalar.size..]);
            if keeps_bits { bits } else { wanted.bits_of(scalar.number_of(bits)) }
        });
        Ok(())
    }
}

/// The header, and its length in the file.
pub fn start(file: &DataFile) -> Result<(NpyHeader, u64)> {
    match &file.held {
        Some(held) => NpyHeader::from_reader(&held.header[..]).map(|header| (header, 0)),
        None if super::npz::is_archive(file) => super::npz::with_member(file, |reader| {
            let mut counted = reader.take(u64::MAX);
            Ok(NpyHeader::from_reader(&mut counted).map(|header| (header, u64::MAX - counted.limit())))
        })?,
        None => {
            let mut reader = BufReader::new(file.open()?);
            NpyHeader::from_reader(&mut reader).and_then(|header| Ok((header, reader.stream_position()?)))
        }
    }
    .map_err(|cause| file.error(format!("not a readable `.npy` file: {cause}")))
}

pub fn stored_scalar(file: &DataFile) -> Result<Scalar> {
    let dtype = start(file)?.0.dtype();
    let scalar = if let DType::Plain(text) = &dtype { scalar_of(text) } else { None };
    scalar.ok_or_else(|| file.error(format!("{} holds {}, not real numbers", file.noun(), describe(&dtype))))
}

/// The type of an item's numbers, and how many it has.
fn numbers_of(text: &npyz::TypeStr) -> Option<(Scalar, usize)> {
    match (text.type_char(), text.num_bytes()?) {
        (TypeChar::Complex, bytes @ ..=16) => Some((Scalar::new(Class::Float, bytes / 2), 2)),
        _ => scalar_of(text).map(|scalar| (scalar, 1)),
    }
}

fn scalar_of(text: &npyz::TypeStr) -> Option<Scalar> {
    let class = match text.type_char() {
        TypeChar::Int => Class::Signed,
        TypeChar::Uint | TypeChar::Bool => Class::Unsigned,
        TypeChar::Float => Class::Float,
        _ => return None,
    };
    text.num_bytes().filter(|&size| size <= 8).map(|size| Scalar::new(class, size))
}

/// Lists the offset, size and floatness of each number in `dtype`, and gives where it ends.
fn flatten(dtype: &DType, start: usize, fields: &mut Vec<(usize, usize, bool)>) -> Option<usize> {
    match dtype {
        DType::Plain(text) if text.endianness() == Endianness::Big => None,
        DType::Plain(text) => {
            fields.extend(scalar_of(text).map(|scalar| (start, scalar.size, scalar.is_float())));
            start.checked_add(text.num_bytes()?)
        }
        DType::Array(count, _) if *count > clpace_base::limits::STRUCT_FIELDS as u64 => None,
        DType::Array(count, item) => (0..*count).try_fold(start, |offset, _| flatten(item, offset, fields)),
        DType::Record(members) => {
            members.iter().try_fold(start, |offset, it| flatten(&it.dtype, offset, fields))
        }
    }
}

fn describe(dtype: &DType) -> String {
    match dtype {
        DType::Plain(text) => match numbers_of(text) {
            Some((scalar, 2)) => format!("complex{}", 16 * scalar.size),
            found => found.map_or(text.to_string(), |(scalar, _)| numpy_name(scalar)),
        },
        _ => format!("records of {}", clpace_base::error::excerpt(&dtype.descr())),
    }
}

fn numpy_name(scalar: Scalar) -> String {
    let class = match scalar.class {
        Class::Signed => "int",
        Class::Unsigned => "uint",
        Class::Float => "float",
    };
    format!("{class}{}", 8 * scalar.size)
}

pub fn scalar(file: &DataFile, layout: &Layout) -> Result<Scalar> {
    let mixed = || file.error(format!("`{}` mixes types", layout.name)).fix("save its raw bytes, as `.bin`");
    layout.uniform_scalar().ok_or_else(mixed)
}

pub fn encode(file: &DataFile, layout: &Layout, shape: Option<&[u64]>, bytes: &[u8]) -> Result<Vec<u8>> {
    let scalar = scalar(file, layout)?;
    let elements = (bytes.len() / layout.size) as u64;
    let mut shape = shape.map_or(vec![elements], |shape| shape.iter().rev().copied().collect());
    shape.extend(Some(layout.fields.len() as u64).filter(|&width| width > 1));
    let numbers = super::numbers(layout, bytes);
    match (scalar.class, scalar.size) {
        (Class::Signed, 1) => write(&shape, numbers.map(|bits| bits as i8)),
        (Class::Signed, 2) => write(&shape, numbers.map(|bits| bits as i16)),
        (Class::Signed, 4) => write(&shape, numbers.map(|bits| bits as i32)),
        (Class::Signed, _) => write(&shape, numbers.map(|bits| bits as i64)),
        (Class::Unsigned, 1) => write(&shape, numbers.map(|bits| bits as u8)),
        (Class::Unsigned, 2) => write(&shape, numbers.map(|bits| bits as u16)),
        (Class::Unsigned, 4) => write(&shape, numbers.map(|bits| bits as u32)),
        (Class::Unsigned, _) => write(&shape, numbers),
        (Class::Float, 2) => write(&shape, numbers.map(|bits| half::f16::from_bits(bits as u16))),
        (Class::Float, 4) => write(&shape, numbers.map(|bits| f32::from_bits(bits as u32))),
        (Class::Float, _) => write(&shape, numbers.map(f64::from_bits)),
    }
    .map_err(|cause| file.error(cause))
}

fn write<T: npyz::AutoSerialize>(
    shape: &[u64],
    numbers: impl Iterator<Item = T>,
) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(shape).writer(&mut bytes).begin_nd()?;
    writer.extend(numbers)?;
    writer.finish()?;
    Ok(bytes)
}
