//! The contents of buffers: fills, and `.npy`, raw and image files.

mod fill;
mod held;
mod npy;
pub(crate) mod npz;
mod picture;
#[cfg(test)]
mod tests;
mod text;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use rayon::prelude::*;

use clpace_base::bulk::{self, PIECE_BYTES};
use clpace_base::error::{InputError, Place, Result};
use clpace_base::files::{self, unreadable};
use clpace_source::types::{Layout, Scalar};
pub use fill::{FieldFill, Fill};
pub use held::{Borrower, HeldArray};

/// Elements that one thread converts at a time.
const BLOCK: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Npy,
    Picture,
    Raw,
}

/// A file that holds, or will hold, a buffer's elements.
#[derive(Clone, Debug)]
pub struct DataFile {
    /// Its extension decides the format.
    pub path: PathBuf,
    /// The setting that names it.
    pub place: Place,
    /// Colour channels of a picture, where they are not one element's fields.
    pub channels: Option<usize>,
    /// Floats of another width are converted: an expected result is often computed in doubles.
    pub any_float: bool,
    /// Takes the file's place, and `path` then only names it.
    pub held: Option<HeldArray>,
    /// The array's name in an `.npz` archive.
    pub member: Option<String>,
    /// Numbers of any type are converted, if they fit: a matrix has no type that its user chose.
    pub converts: bool,
}

/// How much a file holds.
#[derive(Debug)]
pub struct Extent {
    /// Elements of the buffer's type.
    pub elements: u64,
    /// Where the file says it; the fastest-changing dimension first.
    pub shape: Option<Vec<u64>>,
}

/// Of a raw file that may look like text, as memory that was never initialised may.
pub const DUMP_EXTENSION: &str = "dump";

impl DataFile {
    /// The file that the setting at `place` names.
    pub fn new(path: impl Into<PathBuf>, place: Place) -> Self {
        let (path, member) = npz::split(path.into());
        Self { path, place, channels: None, any_float: false, held: None, member, converts: false }
    }

    fn format(&self) -> Result<Format> {
        let extension = self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            _ if self.held.is_some() => Ok(Format::Npy),
            "npy" | "npz" => Ok(Format::Npy),
            "mtx" => Err(self.error("a matrix is several buffers").fix(crate::matrix::ADVICE)),
            _ if image::ImageFormat::from_extension(&extension).is_some() => Ok(Format::Picture),
            // Reading text or an archive as raw bytes would give wrong data without a sign.
            "csv" | "tsv" | "txt" | "json" | "gz" | "zip" | "mat" | "h5" | "xlsx" => Err(self
                .error(format!("`.{extension}` is not a format for buffers"))
                .fix("use `.npy`, a picture, or raw little-endian bytes as `.bin`")),
            _ => Ok(Format::Raw),
        }
    }

    fn check_not_text(&self, layout: &Layout) -> Result<()> {
        let mut start = Vec::new();
        self.open()?.take(text::SAMPLE_BYTES).read_to_end(&mut start).map_err(unreadable(&self.path))?;
        let named_raw = self.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("bin"));
        if text::would_be_misread(&start, layout, named_raw) {
            let error = self.error(format!("the file is text, not raw `{}` values", layout.name));
            return Err(
                error.fix("convert it to `.npy`, as `np.save` does, or to raw little-endian bytes as `.bin`")
            );
        }
        Ok(())
    }

    fn error(&self, message: impl std::fmt::Display) -> InputError {
        self.place.error(format!("{}: {message}", self.path.display()))
    }

    fn open(&self) -> Result<File> {
        File::open(&self.path).map_err(|cause| self.place.error(unreadable(&self.path)(cause)))
    }

    fn noun(&self) -> &'static str {
        if self.held.is_some() { "the array" } else { "the file" }
    }

    /// Fills `out` with what follows a header of this length.
    fn copy(&self, header_bytes: u64, out: &mut [u8]) -> Result<()> {
        let cut_short =
            |cause: &dyn std::fmt::Display| self.error(format!("{} is cut short: {cause}", self.noun()));
        if npz::is_archive(self) {
            return npz::with_member(self, |reader| {
                let skipped = std::io::copy(&mut reader.take(header_bytes), &mut std::io::sink());
                // The checksum is compared at the member's end.
                let read = skipped.and_then(|_| reader.read_exact(out)).and_then(|()| reader.read(&mut [0]));
                read.map(drop).map_err(|cause| cut_short(&cause))
            });
        }
        let Some(held) = &self.held else {
            return out.par_chunks_mut(PIECE_BYTES).enumerate().try_for_each(|(nth, piece)| {
                let mut file = self.open()?;
                let start = SeekFrom::Start(header_bytes + (nth * PIECE_BYTES) as u64);
                file.seek(start).and_then(|_| file.read_exact(piece)).map_err(|cause| cut_short(&cause))
            });
        };
        let copied = held.with_bytes(|bytes| bytes.get(..out.len()).map(|bytes| bulk::copy(bytes, out)));
        copied.flatten().ok_or_else(|| cut_short(&"it has fewer bytes than its shape"))
    }

    /// The type of a `.npy` file's numbers.
    pub fn npy_scalar(&self) -> Result<Scalar> {
        npy::stored_scalar(self)
    }

    /// The slowest-changing dimension first. `None` for anything but a readable array.
    pub fn npy_shape(&self) -> Option<Vec<u64>> {
        npy::start(self).ok().map(|(header, _)| header.shape().to_vec())
    }

    /// Reads no more than the file's header.
    pub fn extent(&self, layout: &Layout) -> Result<Extent> {
        let extent = match self.format()? {
            Format::Npy => npy::Array::open(self, layout)?.extent(),
            Format::Picture => picture::extent(self, layout)?,
            Format::Raw => {
                let bytes = self.open()?.metadata().map_err(unreadable(&self.path))?.len();
                if bytes > 0 && self.path.extension().is_none_or(|it| it != DUMP_EXTENSION) {
                    self.check_not_text(layout)?;
                }
                if bytes % layout.size as u64 != 0 {
                    return Err(
                        self.error(format!("{bytes} bytes are not a whole number of `{}`", layout.name))
                    );
                }
                Extent { elements: bytes / layout.size as u64, shape: None }
            }
        };
        if extent.elements == 0 {
            Err(self.error(format!("{} holds no data", self.noun())))
        } else {
            Ok(extent)
        }
    }

    /// `out` has the length that `extent` gave.
    pub fn read(&self, layout: &Layout, out: &mut [u8]) -> Result<()> {
        match self.format()? {
            Format::Npy => npy::Array::open(self, layout)?.read(out),
            Format::Picture => picture::read(self, layout, out),
            Format::Raw => self.copy(0, out),
        }
    }

    /// All numbers of an array of any real type.
    pub(crate) fn read_numbers(&self) -> Result<Vec<f64>> {
        let file = Self { converts: true, ..self.clone() };
        let layout = Layout::vector(Scalar::new(clpace_source::types::Class::Float, 8), 1);
        let array = npy::Array::open(&file, &layout)?;
        let count = array.extent().elements;
        if count > clpace_base::limits::MATRIX_ENTRIES {
            return Err(self.error("the array is too large"));
        }
        let mut numbers = vec![0.0; count as usize];
        array.read(bytemuck::cast_slice_mut(&mut numbers))?;
        Ok(numbers)
    }

    /// Fails now if `write` could not work later. `shape` covers `elements`, where it is known.
    pub fn check_writable(&self, layout: &Layout, elements: u64, shape: Option<&[u64]>) -> Result<()> {
        match self.format()? {
            Format::Npy if npz::is_archive(self) => {
                return Err(self.error("clpace does not write archives").fix("save the buffer as `.npy`"));
            }
            Format::Npy => npy::scalar(self, layout).map(drop)?,
            Format::Picture => {
                picture::writable_format(self).and(picture::frame(self, layout, elements, shape)).map(drop)?
            }
            Format::Raw => {}
        }
        files::check_writable(&self.path)
    }

    /// Saves a buffer in the file's format.
    pub fn write(&self, layout: &Layout, shape: Option<&[u64]>, bytes: &[u8]) -> Result<()> {
        let write = |encoded: &[u8]| files::write_atomically(&self.path, encoded);
        match self.format()? {
            Format::Npy => write(&npy::encode(self, layout, shape, bytes)?),
            Format::Picture => write(&picture::encode(self, layout, shape, bytes)?),
            Format::Raw => write(bytes),
        }
    }
}

/// Every number's bits, in order and without padding.
fn numbers<'a>(layout: &'a Layout, bytes: &'a [u8]) -> impl Iterator<Item = u64> + 'a {
    let of = |element: &'a [u8]| {
        layout.fields.iter().map(|field| field.scalar.read_bits(&element[field.offset..]))
    };
    bytes.chunks_exact(layout.size).flat_map(of)
}

/// Sets the nth number of `out` to `bits(n)`.
fn set_numbers(layout: &Layout, out: &mut [u8], bits: impl Fn(usize) -> u64 + Sync) {
    out.par_chunks_exact_mut(layout.size).with_min_len(BLOCK).enumerate().for_each(|(index, element)| {
        for (nth, field) in layout.fields.iter().enumerate() {
            field.scalar.write_bits(bits(index * layout.fields.len() + nth), &mut element[field.offset..]);
        }
    });
}
