//! A kernel's buffer or image, between guards, with the means to put it back as it started.

use std::ptr::{null, null_mut};

use cl3::command_queue::{enqueue_copy_buffer_to_image, enqueue_copy_image_to_buffer};
use cl3::memory::*;
use cl3::types::{cl_buffer_region, cl_image_desc, cl_image_format};
use clpace_model::check::Pattern;
use clpace_model::kernel::ImageFormat;
use clpace_model::result::Role;
use clpace_model::types::Class;

use super::digest::Helpers;
use super::handle::{DriverResult, Handle};
use super::queue::{Event, Queue};
use crate::protocol::{Fingerprint, MemorySetup, Result, Start};

pub struct Memory {
    pub setup: MemorySetup,
    /// What a kernel gets: the middle of `whole`, or an image that is copied to and from there.
    pub argument: Handle,
    whole: Handle,
    /// The starting contents of a memory that is restored before every launch.
    pristine: Option<Handle>,
    /// Of the starting contents and the guards; `None` until they are in place.
    digests: Option<[u64; 3]>,
    contents_changed: bool,
    guards_changed: bool,
    /// Empty until transfers are timed.
    host_input: Vec<u8>,
    host_output: Vec<u8>,
}

impl Memory {
    /// Reuses `old` where it has the right size.
    pub fn new(queue: &Queue, setup: MemorySetup, old: Option<Self>) -> Result<Self> {
        let fits = |it: &MemorySetup| {
            (it.bytes, it.guard_bytes, &it.image) == (setup.bytes, setup.guard_bytes, &setup.image)
        };
        let (whole, argument) = match old.filter(|old| fits(&old.setup)) {
            Some(old) if (old.setup.guard, &old.setup.start) == (setup.guard, &setup.start) => {
                return Ok(Self { setup, ..old });
            }
            Some(old) => (old.whole, old.argument),
            None => {
                let whole = queue.buffer(whole_bytes(&setup))?;
                let argument = setup
                    .image
                    .as_ref()
                    .map_or_else(|| middle(&whole, &setup), |format| image(queue, format))?;
                (whole, argument)
            }
        };
        Ok(Self {
            setup,
            argument,
            whole,
            pristine: None,
            digests: None,
            contents_changed: true,
            guards_changed: true,
            host_input: Vec::new(),
            host_output: Vec::new(),
        })
    }

    /// Puts back whatever a launch changed.
    pub fn reset(&mut self, queue: &Queue, helpers: &Helpers) -> Result<()> {
        if !self.contents_changed && !self.guards_changed {
            return Ok(());
        }
        let MemorySetup { bytes, guard_bytes, guard, .. } = self.setup;
        if self.guards_changed {
            queue.fill(&self.whole, 0..whole_bytes(&self.setup), guard)?;
        }
        match (&self.setup.start, &self.pristine) {
            (Start::Pattern(pattern), _) => self.fill(queue, *pattern)?,
            (Start::Data(_), Some(pristine)) => {
                queue.copy((pristine, 0), (&self.whole, guard_bytes), bytes)?
            }
            (Start::Data(blob), None) => {
                queue.write(&self.whole, guard_bytes, &blob.open()?[..bytes])?;
                // Without room for a copy, restoring from the host is only slower.
                let keep =
                    |copy: Handle| queue.copy((&self.whole, guard_bytes), (&copy, 0), bytes).map(|()| copy);
                self.pristine = (self.setup.role == Role::InPlace)
                    .then(|| queue.buffer(bytes).and_then(keep).ok())
                    .flatten();
            }
        }
        self.copy_image(queue, true)?;
        if self.digests.is_none() {
            self.digests = Some(self.digest(queue, helpers)?);
        }
        (self.contents_changed, self.guards_changed) = (false, false);
        Ok(())
    }

    fn fill(&self, queue: &Queue, pattern: Pattern) -> Result<()> {
        let MemorySetup { bytes, guard_bytes, .. } = self.setup;
        let words_end = guard_bytes + bytes / 4 * 4;
        if bytes >= 4 {
            queue.fill(&self.whole, guard_bytes..words_end, pattern)?;
        }
        match bytes % 4 {
            0 => Ok(()),
            rest => queue.write(&self.whole, words_end, &pattern.0.to_le_bytes()[..rest]),
        }
    }

    /// After a launch that was not examined.
    pub fn assume_used(&mut self) {
        self.contents_changed |= self.setup.role != Role::Input;
    }

    /// What a timed launch needs of `reset`: an output may hold anything.
    pub fn restore(&mut self, queue: &Queue, helpers: &Helpers) -> Result<()> {
        if self.setup.role == Role::Output && !self.guards_changed {
            Ok(())
        } else {
            self.reset(queue, helpers)
        }
    }

    pub fn fingerprint(&mut self, queue: &Queue, helpers: &Helpers) -> Result<Fingerprint> {
        let now = self.digest(queue, helpers)?;
        let differs = |part: usize| self.digests.is_none_or(|start| start[part] != now[part]);
        let found = Fingerprint {
            digest: now[1],
            wrote_before: differs(0),
            changed: differs(1),
            wrote_after: differs(2),
        };
        (self.contents_changed, self.guards_changed) = (found.changed, found.overran());
        Ok(found)
    }

    fn digest(&self, queue: &Queue, helpers: &Helpers) -> Result<[u64; 3]> {
        let (start, end) = (self.setup.guard_bytes, self.setup.guard_bytes + self.setup.bytes);
        self.copy_image(queue, false)?;
        helpers.digests(queue, &self.whole, [0..start, start..end, end..whole_bytes(&self.setup)])
    }

    /// Fills `into` with the contents from `offset` on.
    pub fn download(&self, queue: &Queue, offset: usize, into: &mut [u8]) -> Result<()> {
        self.copy_image(queue, false)?;
        queue.read(&self.whole, self.setup.guard_bytes + offset, into)
    }

    pub fn upload(&mut self, queue: &Queue, offset: usize, from: &[u8]) -> Result<()> {
        self.contents_changed = true;
        queue.write(&self.whole, self.setup.guard_bytes + offset, from)?;
        self.copy_image(queue, true)
    }

    /// Uploads the starting data from ordinary host memory, as a program would.
    pub fn send_input(&mut self, queue: &Queue) -> Result<()> {
        let Start::Data(blob) = &self.setup.start else { return Ok(()) };
        if self.host_input.is_empty() {
            self.host_input = blob.open()?.to_vec();
        }
        queue.write(&self.whole, self.setup.guard_bytes, &self.host_input)?;
        self.copy_image(queue, true)
    }

    pub fn fetch_output(&mut self, queue: &Queue) -> Result<()> {
        if self.setup.role == Role::Input {
            return Ok(());
        }
        let mut host = std::mem::take(&mut self.host_output);
        host.resize(self.setup.bytes, 1);
        self.download(queue, 0, &mut host).map(|()| self.host_output = host)
    }

    fn copy_image(&self, queue: &Queue, to_image: bool) -> Result<()> {
        let Some(format) = &self.setup.image else { return Ok(()) };
        let (origin, region) = ([0usize; 3], extent(format));
        let (image, buffer, offset) = (self.argument.raw(), self.whole.raw(), self.setup.guard_bytes);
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
}

fn whole_bytes(setup: &MemorySetup) -> usize {
    (setup.bytes + 2 * setup.guard_bytes).next_multiple_of(64)
}

fn middle(whole: &Handle, setup: &MemorySetup) -> Result<Handle> {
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

fn image(queue: &Queue, format: &ImageFormat) -> Result<Handle> {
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
