//! Functions of the caller's that a job may have: one that makes its source, and those that judge its outputs.

use std::fmt;
use std::sync::Arc;

use clpace_source::types::Layout;
use clpace_space::expr::Value;
use indexmap::IndexMap;

use super::JobDraft;

type Judge = dyn Fn(&Layout, &[u8], &[u8]) -> Result<(), String> + Send + Sync;
type Writer = dyn Fn(&IndexMap<String, Value>) -> Result<String, String> + Send + Sync;

/// Takes an output's type, its bytes and the right answer's, and says what is wrong.
#[derive(Clone)]
pub struct CheckFunction(pub Arc<Judge>);

/// Takes the parameters by name, and gives OpenCL C.
#[derive(Clone)]
pub struct SourceFunction(pub Arc<Writer>);

impl fmt::Debug for CheckFunction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("CheckFunction")
    }
}

impl fmt::Debug for SourceFunction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("SourceFunction")
    }
}

impl JobDraft {
    /// Judges a buffer by `check`, in place of comparing it. That gets the output and the job's right answer,
    /// and its error says what is wrong. Equal outputs are judged once.
    #[must_use]
    pub fn check_with<T: bytemuck::Pod>(
        self,
        buffer: &str,
        check: impl Fn(&[T], &[T]) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.check_bytes_with(buffer, move |layout, found, expected| {
            if layout.size % size_of::<T>() != 0 {
                return Err(format!(
                    "its function takes `{}`, but it holds `{}`",
                    std::any::type_name::<T>(),
                    layout.name
                ));
            }
            check(&bytemuck::pod_collect_to_vec(found), &bytemuck::pod_collect_to_vec(expected))
        })
    }

    /// As [`Self::check_with`], for a buffer of any type.
    #[must_use]
    pub fn check_bytes_with(
        mut self,
        buffer: &str,
        check: impl Fn(&Layout, &[u8], &[u8]) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.check_functions.insert(buffer.into(), CheckFunction(Arc::new(check)));
        self
    }

    /// Has `write` make each configuration's OpenCL C from its parameters. An error costs that trial.
    #[must_use]
    pub fn source_from(
        self,
        write: impl Fn(&IndexMap<String, Value>) -> Result<String, String> + Send + Sync + 'static,
    ) -> Self {
        Self { source_function: Some(SourceFunction(Arc::new(write))), ..self }
    }
}
