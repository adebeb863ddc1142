//! Times and tunes OpenCL kernels.
//!
//! Drivers and kernels run in worker processes, so a crash or a hang costs one trial. The workers are
//! copies of the calling executable, taken over before its `main`: there is nothing to install beside it.
//!
//! ```
//! let source = "kernel void twice(global const float *x, global float *y) {
//!     y[get_global_id(0)] = 2 * x[get_global_id(0)];
//! }";
//! let x: Vec<f32> = (0..4096).map(|it| it as f32).collect();
//! let y: Vec<f32> = x.iter().map(|it| 2.0 * it).collect();
//! let job = clpace::JobDraft::from_source(source).global("4096").input("x", x).expect("y", y).validate()?;
//! let search = clpace::TuneOptions { budget: Some(3), ..Default::default() };
//! let result = clpace::tune(&job, &clpace::Options::default(), &search)?;
//! assert_eq!(result.trials.len(), 3);
//! println!("{:?}", result.best.map(|best| best.configuration.launch.local));
//! # Ok::<(), clpace::Error>(())
//! ```

#![deny(missing_docs)]

mod bench;
mod ceilings;
mod check_error;
mod chunks;
mod compare;
mod device_job;
mod devices;
mod error;
mod explain;
mod export;
mod gallery;
mod git;
mod init;
mod inspection;
mod minimize;
pub mod model;
mod objectives;
mod optimize;
mod options;
mod outputs;
mod own_queue;
mod pick;
mod portability;
mod prepared;
mod probe;
mod rank;
mod record;
mod replay;
mod scale;
mod scratch;
mod solver;
mod split;
mod store;
mod stress;
mod suite;
mod timer;
mod trials;
mod tsp;
mod tune;
mod worker;
mod wrap;

pub use bench::{BenchOptions, bench};
pub use check_error::{BufferStart, CheckError};
pub use clpace_device::protocol::Failure as DeviceFailure;
pub use clpace_device::{Cancel, OwnEvent, ReadyDevice, serve_worker, start_workers_with};
pub use clpace_job::catalog::Catalog;
pub use clpace_job::data::HeldArray;
pub use clpace_job::{Job, JobDraft, Over};
pub use clpace_results::{Choice, Origin};
pub use clpace_search::Strategy;
pub use clpace_solvers::minimize::{Array, Method, Objective, Problem};
pub use clpace_solvers::tsp::Cities;
pub use compare::{Compared, compare};
pub use devices::{devices, on_device};
pub use error::{Error, Result};
pub use explain::{ExplainOptions, explain};
pub use export::{best, catalog, export};
pub use gallery::{GalleryOptions, copy_workload, gallery};
pub use init::init;
pub use minimize::{MinimizeOptions, minimize};
pub use optimize::{OptimizeOptions, optimize};
pub use options::{Event, Observer, Options};
pub use own_queue::time_launch;
pub use pick::{estimate, pick, pick_for, pin, ready_device};
pub use portability::portability;
pub use probe::probe;
pub use rank::{Depth, PickOptions, Requirements, Weights, read_devices};
pub use record::record;
pub use replay::{domain as recorded_space, replay};
pub use scale::{ScaleOptions, scale};
pub use solver::SolveOptions;
pub use split::{SplitOptions, Splitter, split};
pub use store::{clear as clear_store, list as list_store};
pub use suite::{GateOptions, Suite, bench_suite, compare_against};
pub use trials::TuneOptions;
pub use tsp::{TspOptions, tsp};
pub use tune::{ClusterWorker, Transport, count, like_devices, tune, tune_on_cluster, tune_sizes};
pub use wrap::{BoostOptions, CAPTURE_LIMIT, CaptureOptions, TraceOptions, Wrapped, boost, run, trace};
