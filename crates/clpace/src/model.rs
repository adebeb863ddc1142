//! The types behind the commands, for programs that read results or drive a search themselves.

pub use clpace_base::error;
pub use clpace_job as job;
pub use clpace_results as result;
pub use clpace_results::{device, stats, units};
/// The search, for your own measurements.
///
/// ```
/// use clpace::JobDraft;
/// use clpace::model::search::{Search, Settings};
/// use clpace::model::space::{Domain, Effort};
///
/// let job = JobDraft::from_source("").global("64").param("TILE=range(1, 100)")?.validate()?;
/// let domain = std::sync::Arc::new(Domain::new(job.parameter_space(true), Effort::Quick)?);
/// let mut search = Search::new(domain.clone(), Settings { budget: Some(12), ..Default::default() });
/// let mut trials = 0;
/// while let Some(point) = search.ask() {
///     let tile = domain.values(&point)[0].as_f64();
///     search.tell(&point, tile.map(|tile| 1.0 + (tile - 40.0).abs())); // your own measurement
///     trials += 1;
/// }
/// assert_eq!(trials, 12);
/// # Ok::<(), clpace::model::error::InputError>(())
/// ```
pub use clpace_search as search;
pub use clpace_solvers::{minimize, tsp};
pub use clpace_space as space;
pub use clpace_space::expr;
