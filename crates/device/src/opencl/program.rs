//! Building programs, and describing and feeding their kernels.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use cl3::kernel::*;
use cl3::program::*;
use clpace_source::kernel::{KernelInfo, POCL_PREFIX, Parameter, ParameterKind};
use clpace_source::text::{captures, relocate_log};

use super::handle::{DriverResult, Handle, number, sizes, text};
use super::includes::Includes;
use super::queue::Queue;
use crate::protocol::{Failure, Result};

pub struct ProgramHandle {
    handle: Handle,
    /// The names that the source itself starts with PoCL's prefix.
    prefixed: Vec<String>,
    pub log: String,
}

impl ProgramHandle {
    pub fn build(queue: &Queue, source: &str, options: &str) -> Result<Self> {
        let includes = Includes::of(options);
        let options = c_string(&with_own_options(queue, &includes.options))?;
        let program =
            create_program_with_source(queue.context.raw(), &[source]).or_refused("take the source")?;
        // SAFETY: The program is new.
        let handle = unsafe { Handle::new(program, release_program) };
        let built = build_program(program, &[queue.device], &options, None, null_mut());
        let prefixed = own_prefixed_names(source);
        let log = text(get_program_build_data(program, queue.device, CL_PROGRAM_BUILD_LOG));
        let log = relocate_log(source, &as_written(&includes.restore_names(log), &prefixed));
        match built {
            Ok(()) => Ok(Self { handle, prefixed, log }),
            Err(cl3::error_codes::CL_BUILD_PROGRAM_FAILURE) if !log.is_empty() => Err(Failure::Build(log)),
            Err(code) => {
                Err(Failure::Build(format!("{} ({code})\n{log}", cl3::error_codes::error_text(code))))
            }
        }
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let own = c_string(name)?;
        let renamed = c_string(&format!("{POCL_PREFIX}{name}"))?;
        let kernel = create_kernel(self.handle.raw(), &own)
            .or_else(|code| create_kernel(self.handle.raw(), &renamed).map_err(|_| code))
            .or_refused(&format!("find the kernel `{name}`"))?;
        // SAFETY: The kernel is new.
        Ok(Kernel(unsafe { Handle::new(kernel, release_kernel) }))
    }

    pub fn describe(&self, queue: &Queue) -> Result<Vec<KernelInfo>> {
        // PoCL's list of names is garbage where there are none.
        if number(get_program_data(self.handle.raw(), CL_PROGRAM_NUM_KERNELS)) == 0 {
            return Ok(Vec::new());
        }
        let names = text(get_program_data(self.handle.raw(), CL_PROGRAM_KERNEL_NAMES));
        let names = as_written(&names, &self.prefixed);
        let names = names.split(';').filter(|name| !name.is_empty());
        names.map(|name| self.kernel(name)?.describe(name, queue.device, &self.prefixed)).collect()
    }
}

/// With those that make the driver describe its kernels.
pub fn with_own_options(queue: &Queue, options: &str) -> String {
    // NVIDIA then logs each kernel's registers.
    let is_nvidia = queue.info.extensions.iter().any(|it| it == "cl_nv_compiler_options");
    format!("{options} -cl-kernel-arg-info {}", if is_nvidia { "-cl-nv-verbose" } else { "" })
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Comments and quoted text, such as a file's path, hold no names.
fn own_prefixed_names(source: &str) -> Vec<String> {
    if !source.contains(POCL_PREFIX) {
        return Vec::new();
    }
    captures(&format!(r#"//.*|(?s:/\*.*?\*/)|"[^"\n]*"|\b({POCL_PREFIX}\w*)"#), source)
}

/// A driver's text with the names as the source has them. Those in `prefixed` are the source's own.
fn as_written(text: &str, prefixed: &[String]) -> String {
    let mut written = String::new();
    for piece in text.split_inclusive(|c| !is_in_word(c)) {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        written += match piece.strip_prefix(POCL_PREFIX) {
            Some(own) if !prefixed.iter().any(|it| it == word) => own,
            _ => piece,
        };
    }
    written
}

pub fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Failure::Build("a name or an option holds a NUL character".into()))
}

pub struct Kernel(pub Handle);

impl Kernel {
    pub fn set_bytes(&self, index: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: The driver copies `bytes` before it returns.
        unsafe { self.set(index, bytes.len(), bytes.as_ptr().cast()) }
    }

    /// For a memory object or a sampler.
    pub fn set_object(&self, index: usize, object: &Handle) -> Result<()> {
        self.set_bytes(index, &object.raw().expose_provenance().to_ne_bytes())
    }

    pub fn set_local(&self, index: usize, bytes: usize) -> Result<()> {
        // SAFETY: A `__local` argument has a size and no value.
        unsafe { self.set(index, bytes, null()) }
    }

    /// # Safety
    /// `value` is null or points to `bytes` bytes.
    unsafe fn set(&self, index: usize, bytes: usize, value: *const c_void) -> Result<()> {
        // SAFETY: As the caller promised.
        unsafe { set_kernel_arg(self.0.raw(), index as u32, bytes, value) }
            .or_refused(&format!("set argument {index}"))
    }

    fn describe(&self, name: &str, device: *mut c_void, prefixed: &[String]) -> Result<KernelInfo> {
        let query = |name| get_kernel_work_group_data(self.0.raw(), device, name);
        let count = number(get_kernel_data(self.0.raw(), CL_KERNEL_NUM_ARGS)) as u32;
        let required = <[u64; 3]>::try_from(sizes(query(CL_KERNEL_COMPILE_WORK_GROUP_SIZE))).ok();
        Ok(KernelInfo {
            name: name.into(),
            parameters: (0..count).map(|index| self.parameter(index, prefixed)).collect::<Result<_>>()?,
            required_local: required.filter(|sizes| !sizes.contains(&0)),
            local_memory_bytes: number(query(CL_KERNEL_LOCAL_MEM_SIZE)),
            private_memory_bytes: number(query(CL_KERNEL_PRIVATE_MEM_SIZE)),
            max_group_size: Some(number(query(CL_KERNEL_WORK_GROUP_SIZE))).filter(|&size| size > 0),
        })
    }

    fn parameter(&self, index: u32, prefixed: &[String]) -> Result<Parameter> {
        let query = |name| get_kernel_arg_data(self.0.raw(), index, name);
        let name = text(Ok(query(CL_KERNEL_ARG_NAME).or_refused("name a kernel's arguments")?));
        let declared = as_written(&text(query(CL_KERNEL_ARG_TYPE_NAME)), prefixed);
        let type_name = declared.strip_suffix('*').unwrap_or(&declared).trim().to_owned();
        let access = number(query(CL_KERNEL_ARG_ACCESS_QUALIFIER)) as u32;
        let qualifiers = number(query(CL_KERNEL_ARG_TYPE_QUALIFIER)) as u32;
        let image = |dimensions| ParameterKind::Image {
            dimensions,
            readable: access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            writable: [CL_KERNEL_ARG_ACCESS_WRITE_ONLY, CL_KERNEL_ARG_ACCESS_READ_WRITE].contains(&access),
        };
        let pointer = declared.ends_with('*');
        let kind = match (
            type_name.rsplit(' ').next().unwrap_or_default(),
            number(query(CL_KERNEL_ARG_ADDRESS_QUALIFIER)) as u32,
        ) {
            ("image2d_t", _) => image(2),
            ("image3d_t", _) => image(3),
            ("sampler_t", _) => ParameterKind::Sampler,
            ("queue_t", _) => ParameterKind::Unsupported,
            _ if access != CL_KERNEL_ARG_ACCESS_NONE && !pointer => ParameterKind::Unsupported,
            (_, CL_KERNEL_ARG_ADDRESS_GLOBAL) => {
                ParameterKind::Global { writable: qualifiers & CL_KERNEL_ARG_TYPE_CONST == 0 }
            }
            (_, CL_KERNEL_ARG_ADDRESS_CONSTANT) => ParameterKind::Constant,
            (_, CL_KERNEL_ARG_ADDRESS_LOCAL) => ParameterKind::Local,
            _ => ParameterKind::Value,
        };
        Ok(Parameter { name: as_written(&name, prefixed), type_name, kind })
    }
}
