//! Every OpenCL call that the hook makes or intercepts.

use std::ffi::c_void;

use super::Handle;

pub type In = *const c_void;
pub type Out = *mut c_void;
pub type Extent = *const usize;
pub type Events = *const Handle;

/// Gives the table to the macro `$define`. An entry has a call's slot in the dispatch table, its name in OpenCL,
/// its name in `api`, and its signature. After `=>` comes what the hook does in its place, whose names are
/// those that `intercept` imports.
macro_rules! with_calls {
    ($define:ident) => {
        $define! {
            1 clGetPlatformInfo platform_info(platform, name: u32, size: usize, value: Out, needed: *mut usize) -> i32;
            3 clGetDeviceInfo device_info(device, name: u32, size: usize, value: Out, needed: *mut usize) -> i32;
            6 clRetainContext retain_context(context) -> i32 => contexts::retain(context);
            7 clReleaseContext release_context(context) -> i32 => contexts::release(context);

            9 clCreateCommandQueue create_queue(context, device: Handle, flags: u64, status: *mut i32) -> Handle
                => queues::create(context, device, flags, status);
            123 clCreateCommandQueueWithProperties create_queue_with(context, device: Handle, list: *const u64, status: *mut i32) -> Handle
                => queues::create_with(context, device, list, status);
            11 clReleaseCommandQueue release_queue(queue) -> i32 => synced(release_queue(queue));
            12 clGetCommandQueueInfo queue_info(queue, name: u32, size: usize, value: Out, needed: *mut usize) -> i32
                => queues::info(queue, name, size, value, needed);
            46 clFlush flush(queue) -> i32;
            47 clFinish finish(queue) -> i32 => waited(Kind::Finish, || finish(queue));

            14 clCreateBuffer create_buffer(context, flags: u64, size: usize, host: Out, status: *mut i32) -> Handle
                => new_memory(create_buffer(context, flags, size, host, status));
            146 clCreateBufferWithProperties create_buffer_with(context, list: In, flags: u64, size: usize, host: Out, status: Out) -> Handle
                => new_memory(create_buffer_with(context, list, flags, size, host, status));
            82 clCreateSubBuffer create_sub_buffer(buffer, flags: u64, kind: u32, region: In, status: Out) -> Handle
                => new_memory(create_sub_buffer(buffer, flags, kind, region, status));
            96 clCreateImage create_image(context, flags: u64, format: In, shape: In, host: Out, status: Out) -> Handle
                => new_memory(create_image(context, flags, format, shape, host, status));
            147 clCreateImageWithProperties create_image_with(context, list: In, flags: u64, format: In, shape: In, host: Out, status: Out) -> Handle
                => new_memory(create_image_with(context, list, flags, format, shape, host, status));
            15 clCreateImage2D create_image_2d(context, flags: u64, format: In, x: usize, y: usize, row: usize, host: Out, status: Out) -> Handle
                => new_memory(create_image_2d(context, flags, format, x, y, row, host, status));
            16 clCreateImage3D create_image_3d(context, flags: u64, format: In, x: usize, y: usize, z: usize, row: usize, slice: usize, host: Out, status: Out) -> Handle
                => new_memory(create_image_3d(context, flags, format, x, y, z, row, slice, host, status));
            18 clReleaseMemObject release_memory(memory) -> i32;
            20 clGetMemObjectInfo memory_info(memory, name: u32, size: usize, value: Out, needed: *mut usize) -> i32;
            21 clGetImageInfo image_info(image, name: u32, size: usize, value: Out, needed: *mut usize) -> i32;
            22 clCreateSampler create_sampler(context, normalized: u32, addressing: u32, filter: u32, status: Out) -> Handle
                => capture::new_sampler(create_sampler(context, normalized, addressing, filter, status));
            133 clCreateSamplerWithProperties create_sampler_with(context, list: In, status: Out) -> Handle
                => capture::new_sampler(create_sampler_with(context, list, status));
            25 clGetSamplerInfo sampler_info(sampler, name: u32, size: usize, value: Out, needed: *mut usize) -> i32;

            26 clCreateProgramWithSource create_from_source(context, count: u32, texts: *const *const u8, lengths: Extent, status: Out) -> Handle;
            27 clCreateProgramWithBinary create_from_binary(context, count: u32, devices: *const Handle, lengths: Extent, binaries: *const *const u8, statuses: Out, status: Out) -> Handle
                => origins::loaded(create_from_binary(context, count, devices, lengths, binaries, statuses, status), count, lengths, binaries);
            138 clCreateProgramWithIL create_from_il(context, code: In, length: usize, status: Out) -> Handle
                => origins::forget(create_from_il(context, code, length, status));
            28 clRetainProgram retain_program(program) -> i32 => kept_builds::retain_program(program);
            29 clReleaseProgram release_program(program) -> i32 => kept_builds::release_program(program);
            30 clBuildProgram build(program, count: u32, devices: *const Handle, options: *const c_char, notify: In, data: Out) -> i32
                => builds::build(program, count, devices, options, notify, data);
            98 clCompileProgram compile(program, count: u32, devices: In, options: In, headers: u32, texts: In, names: In, notify: In, data: Out) -> i32
                => kept_builds::discard(program).unwrap_or_else(|| built(|| compile(program, count, devices, options, headers, texts, names, notify, data)));
            99 clLinkProgram link(context, count: u32, devices: In, options: In, inputs: u32, programs: In, notify: In, data: Out, status: Out) -> Handle
                => kernels::start_program(origins::forget(built(|| link(context, count, devices, options, inputs, programs, notify, data, status))), Default::default());
            32 clGetProgramInfo program_info(program, name: u32, size: usize, value: Out, needed: *mut usize) -> i32
                => kept_builds::asked_of_program(program, name, size, value, needed);
            33 clGetProgramBuildInfo build_info(program, device: Handle, name: u32, size: usize, value: Out, needed: *mut usize) -> i32
                => kept_builds::build_info(program, device, name, size, value, needed);

            34 clCreateKernel create_kernel(program, name: *const c_char, status: Out) -> Handle
                => kernels::new_kernel(create_kernel(kept_builds::in_place_of(program), name, status), program, 0);
            35 clCreateKernelsInProgram create_kernels(program, capacity: u32, all: *mut Handle, count: *mut u32) -> i32
                => kernels::create_all(program, capacity, all, count);
            137 clCloneKernel clone_kernel(kernel, status: Out) -> Handle
                => kernels::new_kernel(clone_kernel(kernel, status), kept_builds::program_of(kernel).unwrap_or(0), kernel);
            36 clRetainKernel retain_kernel(kernel) -> i32 => kept_builds::retain_kernel(kernel);
            37 clReleaseKernel release_kernel(kernel) -> i32 => kept_builds::release_kernel(kernel);
            38 clSetKernelArg set_argument(kernel, index: u32, size: usize, value: In) -> i32
                => kernels::argument_set(set_argument(kernel, index, size, value), kernel, index, size, value.cast());
            134 clSetKernelArgSVMPointer set_pointer(kernel, index: u32, pointer: In) -> i32
                => kernels::shares_memory(set_pointer(kernel, index, pointer), kernel);
            135 clSetKernelExecInfo set_execution(kernel, name: u32, size: usize, value: In) -> i32
                => kernels::shares_memory(set_execution(kernel, name, size, value), kernel);
            39 clGetKernelInfo kernel_info(kernel, name: u32, size: usize, value: Out, needed: *mut usize) -> i32
                => kept_builds::kernel_info(kernel, name, size, value, needed);

            42 clGetEventInfo event_info(event, name: u32, size: usize, value: Out, needed: *mut usize) -> i32
                => timing::event_info(event, name, size, value, needed);
            43 clRetainEvent retain_event(event) -> i32 => { super::boost::count_reference(event, 1); retain_event(event) };
            44 clReleaseEvent release_event(event) -> i32 => { super::boost::count_reference(event, -1); release_event(event) };
            81 clSetEventCallback set_callback(event, status: i32, function: In, data: Out) -> i32
                => staging::set_callback(event, status, function, data);
            84 clCreateUserEvent create_user_event(context, status: Out) -> Handle => staging::user_event_made(create_user_event(context, status));
            85 clSetUserEventStatus set_user_event(event, status: i32) -> i32 => staging::user_event_set(set_user_event(event, status));
            45 clGetEventProfilingInfo profiling_info(event, name: u32, size: usize, value: Out, needed: *mut usize) -> i32
                => queues::profiling_info(event, name, size, value, needed);

            59 clEnqueueNDRangeKernel enqueue(queue, kernel: Handle, axes: u32, offset: Extent, global: Extent, local: Extent, count: u32, waits: Events, event: *mut Handle) -> i32
                => launch::enqueue(Call { queue, kernel, axes, offset, global, local, count, waits }, event);
            60 clEnqueueTask enqueue_task(queue, kernel: Handle, count: u32, waits: Events, event: *mut Handle) -> i32
                => launch::task(queue, kernel, event, |event| enqueue_task(queue, kernel, count, waits, event));

            48 clEnqueueReadBuffer read(queue, buffer: Handle, block: u32, at: usize, size: usize, host: Out, count: u32, waits: Events, event: *mut Handle) -> i32
                => staging::copy(Transfer { is_upload: false, queue, buffer, at, size, host: host as usize }, block, count, waits, event)
                    .unwrap_or_else(|| transfer(queue, Kind::Download, || size, event, |event| read(queue, buffer, block, at, size, host, count, waits, event)));
            49 clEnqueueWriteBuffer write(queue, buffer: Handle, block: u32, at: usize, size: usize, host: In, count: u32, waits: Events, event: *mut Handle) -> i32
                => staging::copy(Transfer { is_upload: true, queue, buffer, at, size, host: host as usize }, block, count, waits, event)
                    .unwrap_or_else(|| transfer(queue, Kind::Upload, || size, event, |event| write(queue, buffer, block, at, size, host, count, waits, event)));
            50 clEnqueueCopyBuffer copy(queue, from: Handle, to: Handle, start: usize, at: usize, size: usize, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Copy, || size, event, |event| copy(queue, from, to, start, at, size, count, waits, event));
            102 clEnqueueFillBuffer fill(queue, buffer: Handle, pattern: In, width: usize, at: usize, size: usize, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Fill, || size, event, |event| fill(queue, buffer, pattern, width, at, size, count, waits, event));
            86 clEnqueueReadBufferRect read_box(queue, buffer: Handle, block: u32, start: Extent, at: Extent, region: Extent, a: usize, b: usize, c: usize, d: usize, host: Out, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Download, || query::volume(region), event, |event| read_box(queue, buffer, block, start, at, region, a, b, c, d, host, count, waits, event));
            87 clEnqueueWriteBufferRect write_box(queue, buffer: Handle, block: u32, start: Extent, at: Extent, region: Extent, a: usize, b: usize, c: usize, d: usize, host: In, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Upload, || query::volume(region), event, |event| write_box(queue, buffer, block, start, at, region, a, b, c, d, host, count, waits, event));
            88 clEnqueueCopyBufferRect copy_box(queue, from: Handle, to: Handle, start: Extent, at: Extent, region: Extent, a: usize, b: usize, c: usize, d: usize, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Copy, || query::volume(region), event, |event| copy_box(queue, from, to, start, at, region, a, b, c, d, count, waits, event));
            51 clEnqueueReadImage read_image(queue, image: Handle, block: u32, at: Extent, region: Extent, row: usize, slice: usize, host: Out, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Download, || query::pixel_bytes(image, region), event, |event| read_image(queue, image, block, at, region, row, slice, host, count, waits, event));
            52 clEnqueueWriteImage write_image(queue, image: Handle, block: u32, at: Extent, region: Extent, row: usize, slice: usize, host: In, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Upload, || query::pixel_bytes(image, region), event, |event| write_image(queue, image, block, at, region, row, slice, host, count, waits, event));
            53 clEnqueueCopyImage copy_image(queue, from: Handle, to: Handle, start: Extent, at: Extent, region: Extent, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Copy, || query::pixel_bytes(from, region), event, |event| copy_image(queue, from, to, start, at, region, count, waits, event));
            54 clEnqueueCopyImageToBuffer image_to_buffer(queue, from: Handle, to: Handle, start: Extent, region: Extent, at: usize, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Copy, || query::pixel_bytes(from, region), event, |event| image_to_buffer(queue, from, to, start, region, at, count, waits, event));
            55 clEnqueueCopyBufferToImage buffer_to_image(queue, from: Handle, to: Handle, start: usize, at: Extent, region: Extent, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Copy, || query::pixel_bytes(to, region), event, |event| buffer_to_image(queue, from, to, start, at, region, count, waits, event));
            103 clEnqueueFillImage fill_image(queue, image: Handle, colour: In, at: Extent, region: Extent, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Fill, || query::pixel_bytes(image, region), event, |event| fill_image(queue, image, colour, at, region, count, waits, event));
            129 clEnqueueSVMMemcpy copy_shared(queue, block: u32, to: Out, from: In, size: usize, count: u32, waits: Events, event: *mut Handle) -> i32
                => transfer(queue, Kind::Copy, || size, event, |event| copy_shared(queue, block, to, from, size, count, waits, event));
            56 clEnqueueMapBuffer map(queue, buffer: Handle, block: u32, flags: u64, at: usize, size: usize, count: u32, waits: Events, event: *mut Handle, status: Out) -> Handle
                => staging::mapped(timing::mapping(queue, || size, event, |event| map(queue, buffer, block, flags, at, size, count, waits, event, status)), size);
            57 clEnqueueMapImage map_image(queue, image: Handle, block: u32, flags: u64, at: Extent, region: Extent, row: Out, slice: Out, count: u32, waits: Events, event: *mut Handle, status: Out) -> Handle
                => timing::mapping(queue, || query::pixel_bytes(image, region), event, |event| map_image(queue, image, block, flags, at, region, row, slice, count, waits, event, status));
            58 clEnqueueUnmapMemObject unmap(queue, memory: Handle, host: Out, count: u32, waits: Events, event: *mut Handle) -> i32
                => { staging::unmapped(host as usize); transfer(queue, Kind::Unmap, || 0, event, |event| unmap(queue, memory, host, count, waits, event)) };

            61 clEnqueueNativeKernel native(queue, function: In, block: Out, size: usize, number: u32, memories: In, places: In, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || native(queue, function, block, size, number, memories, places, count, waits, event));
            62 clEnqueueMarker marker(queue, event: Out) -> i32
                => queue_lock::shared(queue, || marker(queue, event));
            63 clEnqueueWaitForEvents await_events(queue, count: u32, waits: Events) -> i32
                => queue_lock::shared(queue, || await_events(queue, count, waits));
            64 clEnqueueBarrier barrier(queue) -> i32
                => queue_lock::shared(queue, || barrier(queue));
            72 clEnqueueAcquireGLObjects acquire_gl(queue, number: u32, memories: In, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || acquire_gl(queue, number, memories, count, waits, event));
            73 clEnqueueReleaseGLObjects release_gl(queue, number: u32, memories: In, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || release_gl(queue, number, memories, count, waits, event));
            104 clEnqueueMigrateMemObjects migrate(queue, number: u32, memories: In, flags: u64, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || migrate(queue, number, memories, flags, count, waits, event));
            105 clEnqueueMarkerWithWaitList marker_after(queue, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || marker_after(queue, count, waits, event));
            106 clEnqueueBarrierWithWaitList barrier_after(queue, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || barrier_after(queue, count, waits, event));
            120 clEnqueueAcquireEGLObjectsKHR acquire_egl(queue, number: u32, memories: In, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || acquire_egl(queue, number, memories, count, waits, event));
            121 clEnqueueReleaseEGLObjectsKHR release_egl(queue, number: u32, memories: In, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || release_egl(queue, number, memories, count, waits, event));
            128 clEnqueueSVMFree free_shared(queue, number: u32, pointers: In, function: In, data: Out, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || free_shared(queue, number, pointers, function, data, count, waits, event));
            130 clEnqueueSVMMemFill fill_shared(queue, to: Out, pattern: In, width: usize, size: usize, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || fill_shared(queue, to, pattern, width, size, count, waits, event));
            131 clEnqueueSVMMap map_shared(queue, block: u32, flags: u64, at: Out, size: usize, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || map_shared(queue, block, flags, at, size, count, waits, event));
            132 clEnqueueSVMUnmap unmap_shared(queue, at: Out, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || unmap_shared(queue, at, count, waits, event));
            139 clEnqueueSVMMigrateMem migrate_shared(queue, number: u32, pointers: In, sizes: In, flags: u64, count: u32, waits: Events, event: Out) -> i32
                => queue_lock::shared(queue, || migrate_shared(queue, number, pointers, sizes, flags, count, waits, event));
            107 clGetExtensionFunctionAddressForPlatform extension(platform, name: *const c_char) -> Handle
                => queue_lock::extension_found(name, extension(platform, name));
        }
    };
}

pub(super) use with_calls;
