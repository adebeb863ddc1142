//! From CUDA, or OpenCL C under a header, to PTX through NVRTC.

use std::ffi::{CString, c_char};

use cudarc::nvrtc::result::{compile_program, create_program, destroy_program, get_program_log, get_ptx};

use crate::driver::{common_options, relaxes_math};
use crate::protocol::{Failure, Result};

/// A source is CUDA where it has CUDA's word for a kernel.
fn as_cuda(source: &str) -> String {
    if source.contains("__global__") {
        return source.into();
    }
    // C++ would read a vector literal as a comma expression.
    format!("{}\n{}", include_str!("opencl.cuh"), source.replace("(float4)(", "clpace_float4("))
}

/// Floats behave as they do in NVIDIA's OpenCL with the same options.
fn flags(options: &str, [major, minor]: [i32; 2]) -> Vec<String> {
    let exact = options.contains("-cl-fp32-correctly-rounded-divide-sqrt");
    let floats = if relaxes_math(options) {
        vec!["--use_fast_math".into()]
    } else {
        vec![format!("--prec-div={exact}"), format!("--prec-sqrt={exact}")]
    };
    [
        vec![format!("--gpu-architecture=compute_{major}{minor}"), "-default-device".into()],
        floats,
        common_options(options),
    ]
    .concat()
}

/// The PTX, with its closing NUL, and the log.
pub fn to_ptx(source: &str, options: &str, capability: [i32; 2]) -> Result<(Vec<c_char>, String)> {
    let failed = |error: &dyn std::fmt::Display| Failure::Build(error.to_string());
    let source = CString::new(as_cuda(source)).map_err(|error| failed(&error))?;
    let program = create_program(&source, None).map_err(|error| failed(&error))?;
    // SAFETY: The program is live until it is destroyed at the end, and `source` outlives it.
    unsafe {
        let compiled = compile_program(program, &flags(options, capability)).and_then(|()| get_ptx(program));
        let log: Vec<u8> = get_program_log(program)
            .unwrap_or_default()
            .iter()
            .map(|&byte| byte as u8)
            .take_while(|&byte| byte != 0)
            .collect();
        let _ = destroy_program(program);
        let log = String::from_utf8_lossy(&log).into_owned();
        compiled.map(|ptx| (ptx, log.clone())).map_err(|error| Failure::Build(format!("{log}{error}")))
    }
}
