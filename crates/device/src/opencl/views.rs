//! What a kernel is given: the middle of a guarded buffer, an image, or a sampler.

use std::ptr::{null, null_mut};

use cl3::command_queue::{enqueue_copy_buffer_to_image, enqueue_copy_image_to_buffer};
use cl3::memory::*;
use cl3::sampler::{create_sampler, release_sampler};
use cl3::types::{cl_buffer_region, cl_image_desc, cl_image_format};
use clpace_source::kernel::{Addressing, ImageFormat, Sampler};
use clpace_source::types::Class;

use super::handle::{DriverResult, Handle};
use super::queue::{Event, Queue};
use crate::protocol::{MemorySetup, Result};

pub fn copy_image(
    queue: &Queue,
    whole: &Handle,
    view: &Handle,
    setup: &MemorySetup,
    to_image: bool,
) -> Result<()> {
    let Some(format) = &setup.image else { return Ok(()) };
    let origin = [0usize; 3];
    let region = extent(format);
    let image = view.raw();
    let buffer = whole.raw();
    let offset = setup.guard_bytes;
    // SAFETY: The origin and the region have three sizes each, and the driver checks them.
    unsafe {
        let event = if to_image {
            enqueue_copy_buffer_to_image(
                queue.raw(),
                buffer,
                image,
                offset,
                origin.as_ptr(),
                region.as_ptr(),
                0,
                null(),
            )
        } else {
            enqueue_copy_image_to_buffer(
                queue.raw(),
                image,
                buffer,
                origin.as_ptr(),
                region.as_ptr(),
                offset,
                0,
                null(),
            )
        };
        Event::of(event, "copy an image").map(drop)
    }
}

pub fn middle(whole: &Handle, setup: &MemorySetup) -> Result<Handle> {
    let region = cl_buffer_region { origin: setup.guard_bytes, size: setup.bytes };
    // SAFETY: `region` is the structure that this kind of sub-buffer takes, and the sub-buffer is new.
    unsafe {
        let part = create_sub_buffer(
            whole.raw(),
            CL_MEM_READ_WRITE,
            CL_BUFFER_CREATE_TYPE_REGION,
            (&raw const region).cast(),
        );
        Ok(Handle::new(part.or_refused("make a sub-buffer")?, release_mem_object))
    }
}

fn extent(format: &ImageFormat) -> [usize; 3] {
    [0, 1, 2].map(|axis| format.shape.get(axis).map_or(1, |&size| size as usize))
}

pub fn image(queue: &Queue, format: &ImageFormat) -> Result<Handle> {
    let image_channel_order = match format.channels {
        1 => CL_R,
        2 => CL_RG,
        _ => CL_RGBA,
    };
    let by_size = match (format.scalar.class, format.normalized) {
        (Class::Float, _) => [CL_HALF_FLOAT, CL_HALF_FLOAT, CL_FLOAT],
        (Class::Unsigned, true) => [CL_UNORM_INT8, CL_UNORM_INT16, CL_UNORM_INT16],
        (Class::Signed, true) => [CL_SNORM_INT8, CL_SNORM_INT16, CL_SNORM_INT16],
        (Class::Unsigned, false) => [CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32],
        (Class::Signed, false) => [CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32],
    };
    let channels = cl_image_format {
        image_channel_order,
        image_channel_data_type: by_size[(format.scalar.size / 2).min(2)],
    };
    // SAFETY: Zero is "none" in each field of the description. No host pointer is given, and the image is new.
    unsafe {
        let mut description: cl_image_desc = std::mem::zeroed();
        description.image_type =
            if format.shape.len() == 3 { CL_MEM_OBJECT_IMAGE3D } else { CL_MEM_OBJECT_IMAGE2D };
        [description.image_width, description.image_height, description.image_depth] = extent(format);
        let image = create_image(
            queue.context.raw(),
            CL_MEM_READ_WRITE,
            &raw const channels,
            &raw const description,
            null_mut(),
        );
        Ok(Handle::new(image.or_refused("make an image of this size and format")?, release_mem_object))
    }
}

pub fn sampler(queue: &Queue, wanted: Sampler) -> Result<Handle> {
    use cl3::ext::*;
    let addressing = match wanted.address {
        Addressing::None => CL_ADDRESS_NONE,
        Addressing::ClampToEdge => CL_ADDRESS_CLAMP_TO_EDGE,
        Addressing::Clamp => CL_ADDRESS_CLAMP,
        Addressing::Repeat => CL_ADDRESS_REPEAT,
        Addressing::MirroredRepeat => CL_ADDRESS_MIRRORED_REPEAT,
    };
    let filter = if wanted.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
    let sampler = create_sampler(queue.context.raw(), wanted.normalized.into(), addressing, filter)
        .or_refused("make a sampler")?;
    // SAFETY: The sampler is new.
    Ok(unsafe { Handle::new(sampler, release_sampler) })
}
