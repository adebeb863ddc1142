use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;

/// A folder to work in, with a store of its own.
pub struct Sandbox(tempfile::TempDir);

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// With `source` in `k.cl`. There, `I` is the work-item's index.
    pub fn new(source: &str) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("k.cl", format!("#define I get_global_id(0)\n{source}"));
        sandbox
    }

    /// Also with `job.toml`.
    pub fn with_job(source: &str, job: &str) -> Self {
        let sandbox = Self::new(source);
        sandbox.write("job.toml", format!("source = \"k.cl\"\n{job}"));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn write_floats(&self, name: &str, floats: impl IntoIterator<Item = f32>) {
        self.write(name, floats.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<_>>());
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn floats(&self, name: &str) -> Vec<f32> {
        std::fs::read(self.path(name))
            .unwrap()
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f32::from_le_bytes)
            .collect()
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let device = std::env::var("CLPACE_TEST_DEVICE").unwrap_or("Portable Computing Language".into());
        let mut command = Command::new(env!("CARGO_BIN_EXE_clpace"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command.env("CLPACE_DEVICE", device).env("CLPACE_HOME", self.path("home"));
        command
    }

    pub fn run(&self, line: &str) -> Output {
        Output::of(&mut self.command(line))
    }

    /// With these PoCL devices alone. The `basic` ones have one thread, and come first.
    pub fn on_several(&self, devices: &str, line: &str) -> Command {
        self.write("vendors/pocl.icd", std::fs::read("/etc/OpenCL/vendors/pocl.icd").unwrap());
        let mut command = self.command(line);
        command.env("POCL_DEVICES", devices).env("POCL_MAX_PTHREAD_COUNT", "4").env_remove("CLPACE_DEVICE");
        // Khronos's loader needs the closing slash.
        command.env("OCL_ICD_VENDORS", self.path("vendors/")).env_remove("OCL_ICD_FILENAMES");
        command
    }

    pub fn run_on_two(&self, line: &str) -> Output {
        Output::of(&mut self.on_several("basic pthread", line))
    }

    /// An OpenCL library in front of the real one, for `OPENCL_DYLIB_PATH`.
    pub fn wrap_opencl(&self, source: &str) -> PathBuf {
        self.compile("wrapper.so", source, &["-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl"])
    }

    /// The document of a command that must succeed.
    pub fn json(&self, line: &str) -> Json {
        self.run(&format!("{line} --json")).json(0)
    }

    /// Builds a shared library from C.
    pub fn compile(&self, name: &str, source: &str, flags: &[&str]) -> PathBuf {
        self.write("library.c", source);
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o", name, "library.c"]).args(flags).current_dir(self.0.path());
        assert!(cc.status().unwrap().success());
        self.path(name)
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn json(&self, code: i32) -> Json {
        assert_eq!(self.code, code, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, code: i32, parts: &[&str]) -> &Self {
        let named = parts.iter().all(|part| self.stderr.contains(part));
        assert!(
            self.code == code && named,
            "wanted {code} and {parts:?}, got {}: {}",
            self.code,
            self.stderr
        );
        self
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

pub fn items(list: &Json) -> &[Json] {
    list.as_array().unwrap()
}

pub fn number(json: &Json) -> f64 {
    json.as_f64().unwrap()
}

/// Each trial's status, with `slow` as `ok`: which of the two it is depends on timing.
pub fn statuses(result: &Json) -> Vec<&str> {
    items(&result["trials"])
        .iter()
        .map(|it| it["status"].as_str().unwrap())
        .map(|it| if it == "slow" { "ok" } else { it })
        .collect()
}

#[track_caller]
pub fn note<'a>(result: &'a Json, kind: &str) -> &'a str {
    let found = items(&result["notes"]).iter().find(|note| note["kind"] == kind);
    found.unwrap_or_else(|| panic!("no {kind} in {}", result["notes"]))["message"].as_str().unwrap()
}

pub fn example(name: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(name).display().to_string()
}

/// A job with the variants `V = 0..count` of a kernel `k(src, dst)`.
pub fn variants(body: &str, count: usize) -> Sandbox {
    Sandbox::with_job(
        &format!("kernel void k(global const float *src, global float *dst) {{\n{body}\n}}"),
        &format!(
            "global = 4096\nlocal = 64\n[params]\nV = \"range({count})\"\n[args]\nsrc = {{ len = 4096, fill = \"random\" }}\ndst = {{ len = 4096 }}"
        ),
    )
}

/// A library for `OPENCL_DYLIB_PATH` that presents PoCL's device as an NVIDIA GPU. `more` is C to add to it.
pub fn pretend_gpu(sandbox: &Sandbox, more: &str) -> PathBuf {
    let source = r#"#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdlib.h>
        #include <string.h>
        #define REAL(name) ((int (*)())dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))
        int clGetDeviceInfo(void *device, unsigned name, size_t size, void *value, size_t *written) {
            int status = REAL(clGetDeviceInfo)(device, name, size, value, written);
            if (value && name == 0x1000) *(long *)value = 4;
            if (value && name == 0x1004 && getenv("DEVICE_LIMIT")) *(long *)value = atol(getenv("DEVICE_LIMIT"));
            if (value && name == 0x101F) *(long *)value = 80L << 30;
            if (name == 0x102C && written) *written = 7;
            if (name == 0x102C && value) return strncpy(value, "NVIDIA", size), 0;
            return status;
        }
    "#;
    sandbox.wrap_opencl(&format!("{source}{more}"))
}
