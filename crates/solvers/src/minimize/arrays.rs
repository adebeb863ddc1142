//! The data that an objective reads.

use std::path::{Path, PathBuf};

use super::float;
use crate::sheet::Sheet;
use clpace_base::error::{Place, Result, quoted_list};
use clpace_base::limits;
use clpace_job::data::{DataFile, HeldArray};
use clpace_source::types::{Layout, Scalar};

/// Numbers, row by row.
#[derive(Clone, Debug)]
pub struct Array {
    /// The first row, then the second, and so on.
    pub values: Vec<f64>,
    /// Numbers in a row.
    pub columns: usize,
}

/// Numbers for an objective's further parameters.
#[derive(Clone, Debug)]
pub enum Data {
    /// Of any type of numbers, for the parameter of this name.
    Held(String, HeldArray),
    /// For the parameter of this name.
    Array(String, Array),
    /// A whole `.npy` or CSV file, for the parameter of this name.
    File(String, PathBuf),
    /// A CSV file whose columns are for the parameters named in its header.
    Columns(PathBuf),
}

impl Data {
    /// The file that it is read from, if any.
    pub fn path(&self) -> Option<&Path> {
        if let Self::File(_, path) | Self::Columns(path) = self { Some(path) } else { None }
    }

    /// `NAME=FILE` or `FILE`.
    pub fn parse(text: &str) -> Self {
        match text.split_once('=') {
            Some((name, path)) if name.chars().all(|c| c.is_alphanumeric() || c == '_') => {
                Self::File(name.into(), path.into())
            }
            _ => Self::Columns(text.into()),
        }
    }
}

/// In the type that the objective takes.
pub struct Encoded {
    /// The parameter that takes it.
    pub name: String,
    /// The type of its numbers.
    pub scalar: Scalar,
    /// How many rows it has.
    pub rows: usize,
    /// Numbers in a row.
    pub columns: usize,
    /// As the device holds them.
    pub bytes: Vec<u8>,
}

fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("npy"))
}

fn read(path: &Path) -> Result<Array> {
    if !is_npy(path) {
        let sheet = Sheet::read(path)?;
        let columns = (0..sheet.width).map(|column| sheet.numbers(column)).collect::<Result<Vec<_>>>()?;
        let rows = 0..columns.first().map_or(0, Vec::len);
        let values = rows.flat_map(|row| columns.iter().map(move |column| column[row])).collect();
        return Ok(Array { values, columns: sheet.width });
    }
    read_npy(&DataFile::new(path, Place::new("--data")))
}

fn read_npy(file: &DataFile) -> Result<Array> {
    let scalar = file.npy_scalar()?;
    let layout = Layout::vector(scalar, 1);
    let extent = file.extent(&layout)?;
    if extent.elements > limits::DATA_FILE_BYTES / 4 {
        let message = format!("more numbers than the limit of {}", limits::DATA_FILE_BYTES / 4);
        return Err(Place::new(file.path.display()).error(message));
    }
    let mut bytes = vec![0; extent.elements as usize * scalar.size];
    file.read(&layout, &mut bytes)?;
    let rows = extent.shape.and_then(|shape| shape.last().copied()).unwrap_or(extent.elements);
    let values = bytes.chunks_exact(scalar.size).map(|it| scalar.number_of(scalar.read_bits(it))).collect();
    Ok(Array { values, columns: (extent.elements / rows) as usize })
}

pub(super) fn bytes_of(numbers: &[f64], scalar: Scalar) -> Vec<u8> {
    let mut bytes = vec![0; numbers.len() * scalar.size];
    for (number, room) in numbers.iter().zip(bytes.chunks_exact_mut(scalar.size)) {
        scalar.write_bits(scalar.bits_of(*number), room);
    }
    bytes
}

/// Every parameter needs data, and all data a parameter.
pub(super) fn encode(data: &[&Data], wanted: &[(String, Scalar)], objective: &Place) -> Result<Vec<Encoded>> {
    let flag = Place::new("--data");
    let mut given = Vec::new();
    let mut columns_seen = Vec::new();
    for item in data {
        match item {
            Data::Array(name, array) => given.push((name.clone(), array.clone())),
            Data::Held(name, array) => {
                let file = DataFile {
                    held: Some(array.clone()),
                    ..DataFile::new(format!("`{name}`"), Place::default())
                };
                given.push((name.clone(), read_npy(&file)?));
            }
            Data::File(name, path) => given.push((name.clone(), read(path)?)),
            Data::Columns(path) => {
                let sheet = if is_npy(path) { None } else { Some(Sheet::read(path)?) };
                let known = given.len();
                for (name, _) in wanted {
                    if let Some(sheet) = &sheet
                        && let Some(column) = sheet.find(name)
                    {
                        given.push((name.clone(), Array { values: sheet.numbers(column)?, columns: 1 }));
                    }
                }
                columns_seen.extend(sheet.into_iter().flat_map(|it| it.header));
                match wanted {
                    _ if given.len() > known => {}
                    [(only, _)] => given.push((only.clone(), read(path)?)),
                    _ => {
                        return Err(Place::new(path.display())
                            .error("no column has the name of one of the objective's parameters")
                            .fix(
                                "name the columns in a header, or give the whole file as `--data NAME=FILE`",
                            ));
                    }
                }
            }
        }
    }
    for (nth, (name, _)) in given.iter().enumerate() {
        if wanted.iter().all(|it| it.0 != *name) {
            let error = flag.error(format!("the objective takes no `{name}`"));
            return Err(error.fix(format!("add the parameter `__global const float *{name}`")));
        } else if given[..nth].iter().any(|it| it.0 == *name) {
            return Err(flag.error(format!("`{name}` is given twice")));
        }
    }
    let encode = |(name, scalar): &(String, Scalar)| {
        let (_, array) = given.iter().find(|it| it.0 == *name).ok_or_else(|| {
            let error = objective.error(format!("the objective's `{name}` has no data"));
            match &columns_seen[..] {
                [] => error.fix(format!("add `--data {name}=FILE`")),
                columns => error.fix(format!("name it after one of the columns {}", quoted_list(columns))),
            }
        })?;
        let fits = |number: f64| match scalar.number_of(scalar.bits_of(number)) {
            stored if scalar.is_float() => stored.is_finite() == number.is_finite() || *scalar == float(true),
            stored => stored == number,
        };
        if let Some(number) = array.values.iter().find(|number| !fits(**number)) {
            return Err(flag.error(format!("`{name}` holds {number:?}, which a `{}` cannot", scalar.name())));
        }
        let len = array.values.len();
        let columns = array.columns;
        if len == 0 || columns == 0 || len % columns != 0 {
            return Err(flag.error(format!("`{name}` has {len} numbers, which make no rows of {columns}")));
        }
        let bytes = bytes_of(&array.values, *scalar);
        Ok(Encoded { name: name.clone(), scalar: *scalar, rows: len / columns, columns, bytes })
    };
    wanted.iter().map(encode).collect()
}
