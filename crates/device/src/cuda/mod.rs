//! CUDA as a back end, loaded at run time. Everything goes on the default stream.

mod compile;
mod digests;

use std::ffi::{CString, c_void};
use std::ops::Range;
use std::time::{Duration, Instant};

use clpace_results::clock::Stamps;
use clpace_results::device::{DeviceInfo, pci_address};
use clpace_source::kernel::{KernelInfo, Launch};
use clpace_source::types::Pattern;
use cudarc::driver::result::{self as cu, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};

use crate::digest::{self, SMALL_BYTES};
use crate::driver::{self, Driver, Ranges};
use crate::protocol::{Failure, MemorySetup, Result};

/// CUDA has no choice of its own for an open local size, so this stands in for OpenCL's.
const USUAL_BLOCK: u64 = 256;

fn refused(error: DriverError) -> Failure {
    Failure::Refused(format!("CUDA refused: {:?}", error.0))
}

fn faulted(error: DriverError) -> Failure {
    Failure::Crashed(format!("the device faulted: {:?}", error.0))
}

/// One of CUDA's objects, with the call that frees it.
pub struct Owned<T: Copy>(T, unsafe fn(T) -> std::result::Result<(), DriverError>);

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: Each is made from a new object and the function for its type.
        let _ = unsafe { self.1(self.0) };
    }
}

pub struct Cuda {
    capability: [i32; 2],
    epoch: Instant,
    digester: std::cell::OnceCell<Result<digests::Digester>>,
}

pub struct Ready {
    function: sys::CUfunction,
    grid: [u32; 3],
    block: [u32; 3],
    arguments: Vec<Vec<u128>>,
}

pub struct Event {
    enqueued_ns: u64,
    around: [Owned<sys::CUevent>; 2],
}

impl Cuda {
    /// The CUDA device that is the OpenCL device `wanted`.
    pub fn open(wanted: &DeviceInfo) -> Result<Self> {
        // SAFETY: These only look for the libraries, without which cudarc would panic.
        if !unsafe { sys::is_culib_present() && cudarc::nvrtc::sys::is_culib_present() } {
            return Err(Failure::Refused(
                "CUDA's driver or NVRTC is not installed, or not on the library path".into(),
            ));
        }
        cu::init().map_err(refused)?;
        let devices = (0..cu::device::get_count().map_err(refused)?)
            .filter_map(|ordinal| cu::device::get(ordinal).ok());
        // SAFETY: The device is one that CUDA has just listed.
        let attribute = |device, name| unsafe { cu::device::get_attribute(device, name) }.unwrap_or(0);
        let is_it = |&device: &sys::CUdevice| {
            let [domain, bus, slot] = [
                Attribute::CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID,
                Attribute::CU_DEVICE_ATTRIBUTE_PCI_BUS_ID,
                Attribute::CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID,
            ]
            .map(|name| attribute(device, name) as u32);
            wanted.pci_address.as_ref().is_none_or(|address| *address == pci_address(domain, bus, slot))
        };
        let device = devices
            .into_iter()
            .find(is_it)
            .ok_or_else(|| Failure::Refused("CUDA does not see this device".into()))?;
        // SAFETY: Likewise, and the context lives as long as the worker.
        unsafe { cu::primary_ctx::retain(device).and_then(|context| cu::ctx::set_current(context)) }
            .map_err(refused)?;
        let names = [
            Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
            Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        ];
        Ok(Self {
            capability: names.map(|name| attribute(device, name)),
            epoch: Instant::now(),
            digester: Default::default(),
        })
    }
}

impl Driver for Cuda {
    type Buffer = Owned<sys::CUdeviceptr>;
    type View = u64;
    type Compiled = Owned<sys::CUmodule>;
    type Ready = Ready;
    type Event = Event;

    fn buffer(&self, bytes: usize) -> Result<Self::Buffer> {
        // SAFETY: The memory is filled before it is read.
        Ok(Owned(unsafe { cu::malloc_sync(bytes) }.map_err(refused)?, cu::free_sync))
    }

    fn view(&self, whole: &Self::Buffer, setup: &MemorySetup) -> Result<u64> {
        driver::plain_view(whole.0, setup)
    }

    fn fill(&self, buffer: &Self::Buffer, range: Range<usize>, pattern: Pattern) -> Result<()> {
        // SAFETY: The range is within the buffer, on the device.
        unsafe { sys::cuMemsetD32_v2(buffer.0 + range.start as u64, pattern.0, range.len() / 4) }
            .result()
            .map_err(refused)
    }

    fn write(&self, buffer: &Self::Buffer, offset: usize, data: &[u8]) -> Result<()> {
        // SAFETY: The call is done with `data` when it returns.
        unsafe { cu::memcpy_htod_sync(buffer.0 + offset as u64, data) }.map_err(refused)
    }

    fn read(&self, buffer: &Self::Buffer, offset: usize, data: &mut [u8]) -> Result<()> {
        // SAFETY: The call blocks, and writes no more than `data` holds.
        unsafe { cu::memcpy_dtoh_sync(data, buffer.0 + offset as u64) }.map_err(refused)
    }

    fn copy(&self, from: (&Self::Buffer, usize), to: (&Self::Buffer, usize), bytes: usize) -> Result<()> {
        // SAFETY: Both ranges are within their buffers, on the device.
        unsafe { cu::memcpy_dtod_sync(to.0.0 + to.1 as u64, from.0.0 + from.1 as u64, bytes) }
            .map_err(refused)
    }

    fn digests(&self, buffer: &Self::Buffer, ranges: Ranges) -> Result<[u64; 3]> {
        if ranges[2].end <= SMALL_BYTES {
            let mut bytes = vec![0; ranges[2].end];
            return self.read(buffer, 0, &mut bytes).map(|()| digest::on_host(&bytes, ranges));
        }
        let digester = self.digester.get_or_init(|| digests::Digester::new(self));
        digester.as_ref().map_err(Clone::clone)?.digests(self, buffer.0, ranges)
    }

    fn build(
        &self,
        source: &str,
        options: &str,
        signature: Vec<KernelInfo>,
    ) -> Result<(Self::Compiled, Vec<KernelInfo>, String)> {
        let (ptx, log) = compile::to_ptx(source, options, self.capability)?;
        // SAFETY: `ptx` is a C string.
        let module = unsafe { cu::module::load_data(ptx.as_ptr().cast()) };
        Ok((
            Owned(module.map_err(|error| Failure::Build(format!("{log}{:?}", error.0)))?, cu::module::unload),
            signature,
            log,
        ))
    }

    fn bind(
        &mut self,
        module: &mut Self::Compiled,
        _: usize,
        kernel: &KernelInfo,
        launch: &Launch,
        views: &[&u64],
    ) -> Result<Ready> {
        let absent =
            || Failure::Refused(format!("the CUDA source has no `extern \"C\"` kernel `{}`", kernel.name));
        // SAFETY: The module is loaded.
        let function =
            unsafe { cu::module::get_function(module.0, CString::new(&*kernel.name).map_err(|_| absent())?) };
        let items = |axis: usize| launch.global.get(axis).copied().unwrap_or(1);
        let block = [0, 1, 2].map(|axis| match &launch.local {
            Some(local) => local.get(axis).copied().unwrap_or(1),
            None if axis == 0 => {
                (1..=USUAL_BLOCK).rev().find(|size| items(0).is_multiple_of(*size)).unwrap_or(1)
            }
            None => 1,
        });
        let narrow = |size: u64| u32::try_from(size).unwrap_or(u32::MAX);
        let grid = [0, 1, 2].map(|axis| narrow(items(axis) / block[axis]));
        Ok(Ready {
            function: function.map_err(|_| absent())?,
            grid,
            block: block.map(narrow),
            arguments: driver::plain_arguments(kernel, launch, views)?,
        })
    }

    fn enqueue(&self, ready: &Ready) -> Result<Event> {
        let event = || {
            cu::event::create(sys::CUevent_flags::CU_EVENT_DEFAULT)
                .map(|it| Owned(it, cu::event::destroy))
                .map_err(refused)
        };
        let around = [event()?, event()?];
        let stream = cu::stream::null();
        let mut pointers: Vec<*mut c_void> =
            ready.arguments.iter().map(|bytes| bytes.as_ptr().cast_mut().cast()).collect();
        let enqueued_ns = self.epoch.elapsed().as_nanos() as u64;
        // SAFETY: There is a pointer for each argument, which CUDA only reads. What the kernel does is
        // confined to this process.
        unsafe {
            cu::event::record(around[0].0, stream).map_err(refused)?;
            cu::launch_kernel(
                ready.function,
                ready.grid.into(),
                ready.block.into(),
                0,
                stream,
                &mut pointers,
            )
            .map_err(refused)?;
            cu::event::record(around[1].0, stream).map_err(refused)?;
        }
        Ok(Event { enqueued_ns, around })
    }

    fn wait_within(&self, event: &Event, limit: Duration) -> Result<()> {
        let started = Instant::now();
        loop {
            // SAFETY: The event is live.
            match unsafe { cu::event::query(event.around[1].0) } {
                Err(DriverError(sys::CUresult::CUDA_ERROR_NOT_READY)) if started.elapsed() > limit => {
                    return Err(Failure::Timeout(limit));
                }
                Err(DriverError(sys::CUresult::CUDA_ERROR_NOT_READY)) => {
                    std::thread::sleep(Duration::from_micros(200))
                }
                outcome => return outcome.map_err(faulted),
            }
        }
    }

    fn finish(&self) -> Result<()> {
        cu::ctx::synchronize().map_err(faulted)
    }

    /// CUDA gives only the time between two events, so the start is the host's.
    fn stamps(&self, Event { enqueued_ns, around: [start, end] }: &Event) -> Result<Stamps> {
        let mut ms = 0.0;
        // SAFETY: Both events are live and were recorded, and the signature is that of CUDA's header.
        unsafe {
            // cudarc would call `cuEventElapsedTime_v2`, which drivers before CUDA 12.8 lack.
            let elapsed = sys::culib()
                .get::<unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> sys::CUresult>(
                    b"cuEventElapsedTime\0",
                )
                .map_err(|cause| Failure::Refused(cause.to_string()))?;
            elapsed(&raw mut ms, start.0, end.0).result().map_err(faulted)?;
        }
        Ok(Stamps {
            is_left_out: false,
            started: *enqueued_ns,
            ended: enqueued_ns + (f64::from(ms) * 1e6) as u64,
            ..Stamps::default()
        })
    }
}
