//! Pictures. Floats run from 0 to 1, 16-bit integers to 65535, and other integers to 255.

use std::io::{BufReader, Cursor};

use image::{DynamicImage, ExtendedColorType, ImageFormat, ImageReader};

use super::{DataFile, Extent};
use clpace_base::error::Result;
use clpace_source::types::{Layout, Scalar};

fn white(scalar: Scalar) -> f64 {
    match scalar.size {
        _ if scalar.is_float() => 1.0,
        2 => 65535.0,
        _ => 255.0,
    }
}

/// The type of the numbers, and how many make a pixel.
fn pixel(file: &DataFile, layout: &Layout) -> Result<(Scalar, usize)> {
    let channels = file.channels.unwrap_or(layout.fields.len());
    match layout.uniform_scalar() {
        Some(scalar) if (1..=4).contains(&channels) && channels.is_multiple_of(layout.fields.len()) => {
            Ok((scalar, channels))
        }
        _ => Err(file.error(format!("a picture of {channels} channel(s) does not fit `{}`", layout.name))),
    }
}

fn reader(file: &DataFile) -> Result<ImageReader<BufReader<std::fs::File>>> {
    ImageReader::new(BufReader::new(file.open()?)).with_guessed_format().map_err(|cause| file.error(cause))
}

pub fn extent(file: &DataFile, layout: &Layout) -> Result<Extent> {
    let (width, height) = reader(file)?.into_dimensions().map_err(|cause| file.error(cause))?;
    let row = u64::from(width) * (pixel(file, layout)?.1 / layout.fields.len()) as u64;
    Ok(Extent { elements: row.saturating_mul(height.into()), shape: Some(vec![row, height.into()]) })
}

pub fn read(file: &DataFile, layout: &Layout, out: &mut [u8]) -> Result<()> {
    let (scalar, channels) = pixel(file, layout)?;
    let picture: DynamicImage = reader(file)?.decode().map_err(|cause| file.error(cause))?;
    let levels = match channels {
        1 => picture.into_luma16().into_raw(),
        2 => picture.into_luma_alpha16().into_raw(),
        3 => picture.into_rgb16().into_raw(),
        _ => picture.into_rgba16().into_raw(),
    };
    if levels.len() != out.len() / layout.size * layout.fields.len() {
        return Err(file.error("the picture changed while it was read"));
    }
    super::set_numbers(layout, out, |nth| scalar.bits_of(f64::from(levels[nth]) / 65535.0 * white(scalar)));
    Ok(())
}

/// Width, height and channels.
pub fn frame(
    file: &DataFile,
    layout: &Layout,
    elements: u64,
    shape: Option<&[u64]>,
) -> Result<(u32, u32, usize)> {
    let channels = pixel(file, layout)?.1;
    let Some(&[_, height]) = shape else {
        return Err(file
            .error("the picture's size is not known")
            .fix("give the buffer `shape = [width, height]`"));
    };
    let width = elements * layout.fields.len() as u64 / channels as u64 / height;
    match (width.try_into(), height.try_into()) {
        (Ok(width), Ok(height)) => Ok((width, height, channels)),
        _ => Err(file.error("the picture is too large")),
    }
}

pub fn writable_format(file: &DataFile) -> Result<ImageFormat> {
    let format = ImageFormat::from_path(&file.path).ok().filter(ImageFormat::writing_enabled);
    format.ok_or_else(|| file.error("pictures cannot be saved in this format").fix("use `.png`"))
}

pub fn encode(file: &DataFile, layout: &Layout, shape: Option<&[u64]>, bytes: &[u8]) -> Result<Vec<u8>> {
    let scalar = pixel(file, layout)?.0;
    let (width, height, channels) = frame(file, layout, (bytes.len() / layout.size) as u64, shape)?;
    let format = writable_format(file)?;
    // JPEG has no alpha channel.
    let kept =
        if format == ImageFormat::Jpeg && channels.is_multiple_of(2) { channels - 1 } else { channels };
    let level = |bits| (scalar.number_of(bits) / white(scalar) * 255.0).round() as u8;
    let numbers = super::numbers(layout, bytes).enumerate().filter(|(nth, _)| nth % channels < kept);
    let levels: Vec<u8> =
        numbers.map(|(_, bits)| level(bits)).take(width as usize * height as usize * kept).collect();
    let colours =
        [ExtendedColorType::L8, ExtendedColorType::La8, ExtendedColorType::Rgb8, ExtendedColorType::Rgba8];
    let mut encoded = Cursor::new(Vec::new());
    image::write_buffer_with_format(&mut encoded, &levels, width, height, colours[kept - 1], format)
        .map_err(|cause| file.error(cause))?;
    Ok(encoded.into_inner())
}
