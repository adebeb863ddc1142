//! How many ants there are, and their program and memories.

use clpace_base::error::Place;
use clpace_results::device::DeviceInfo;
use clpace_solvers::tsp::{Cities, Geometry};
use clpace_source::types::{Class, Scalar};

use super::TspOptions;
use crate::Result;
use crate::solver::{Memory, Plan, enclosed, macros};

/// Of the kernels' `Colony`, which starts with its record.
pub const COLONY_BYTES: usize = 24;
/// Candidates for each city. With the guide's two, an ant's choices fill a cache line.
const NEAR: usize = 14;
/// Of them, those that the local search tries for its second new edge.
const DEEP: usize = 8;
const MOST_ANTS: u64 = 1 << 20;

pub struct Colonies {
    pub colonies: u64,
    /// In each colony.
    ants: u64,
    pub local_search: bool,
    pub city: Scalar,
    /// The work-items that update one colony's trails.
    pub laying_lanes: u64,
    small_tour: bool,
}

impl Colonies {
    pub fn new(cities: &Cities, device: &DeviceInfo, settings: &TspOptions) -> Result<Self> {
        let count = cities.len() as u64;
        let city = Scalar::new(Class::Unsigned, if count <= u16::MAX.into() { 2 } else { 4 });
        // Below five cities there is no 3-opt move.
        let local_search = !settings.skip_local_search && count >= 5;
        // Its tour, its places and its bits, with room for the sums.
        let ant_bytes = 2 * count * city.size as u64 + count / 8 + 1024;
        let small_tour = ant_bytes <= device.local_memory_bytes;
        let (for_each_unit, in_colony) = match device.is_cpu() {
            true => (8, 64),
            // A unit has several times the local memory that one work-group may use.
            false if small_tour && local_search => ((4 * device.local_memory_bytes / ant_bytes).min(24), 64),
            false => (if local_search { 8 } else { 32 }, 256),
        };
        let tours = settings.solve.work.unwrap_or(u64::MAX);
        let wanted = match settings.ants {
            Some(ants) if (1..=MOST_ANTS.min(tours)).contains(&ants) => ants,
            Some(_) => {
                return Err(Place::new("--ants")
                    .error(format!("expected 1 to {}", MOST_ANTS.min(tours)))
                    .into());
            }
            None => (device.compute_units * for_each_unit).max(16).min(tours.div_ceil(100).max(1)),
        };
        if tours == 0 {
            return Err(Place::new("--tours").error("expected at least 1").into());
        }
        let colonies = wanted.div_ceil(in_colony);
        let laying_lanes = if device.is_cpu() { 1 } else { device.max_group_size.min(256) };
        Ok(Self { colonies, ants: wanted / colonies, local_search, city, laying_lanes, small_tour })
    }

    pub fn all_ants(&self) -> u64 {
        self.colonies * self.ants
    }

    pub fn plan(&self, cities: &Cities, device: &DeviceInfo, build_options: &str) -> Result<Plan> {
        let count = cities.len();
        let (geometry, rounding) = match cities.geometry() {
            Geometry::Matrix(lengths) => (Memory::of("geometry", &lengths)?, None),
            Geometry::Plane { points, rounds_up } => {
                (Memory::of("geometry", &points)?, Some(if rounds_up { "ceil(x)" } else { "((x) + 0.5f)" }))
            }
        };
        let settings = macros(&[
            ("CITIES", &count),
            ("CITY", &self.city.name()),
            ("ANTS", &self.ants),
            ("NEAR", &NEAR),
            ("DEEP", &DEEP),
            ("MATRIX", &u8::from(rounding.is_none())),
            ("GEOMETRY", &if rounding.is_none() { "int" } else { "float" }),
            ("ROUNDED(x)", &rounding.unwrap_or_default()),
            ("LOCAL_SEARCH", &u8::from(self.local_search)),
            ("SMALL_TOUR", &u8::from(self.small_tour)),
            ("WARP_MINIMUM", &u8::from(device.compute_capability.is_some_and(|it| it >= [8, 0]))),
            // Cities looked at by one local search, which is about a tenth of a second on a GPU.
            ("EFFORT", &(count + 30_000)),
            // A large map cannot afford many iterations of nearly random tours.
            ("EVAPORATION", &format!("{:?}f", (count as f64 / 3000.0).clamp(0.2, 1.0))),
            ("LEAST_TRAIL", &format!("{:?}f", 0.5 / count as f64)),
            ("RECALL", &5),
            // Iterations with no better tour, after which a colony starts afresh.
            ("PATIENCE", &(250 + count / 2)),
        ]);
        let (ants, colonies) = (self.all_ants() as usize, self.colonies as usize);
        let lanes = if device.is_cpu() { &[1, 32][..] } else { &[32, 64] };
        Ok(Plan {
            place: Place::new(&cities.name),
            source: enclosed(&[
                &settings,
                include_str!("colony.cl"),
                include_str!("ant.cl"),
                include_str!("improve.cl"),
                include_str!("kernels.cl"),
            ]),
            build_options: build_options.into(),
            kernel: "walk",
            items: self.all_ants(),
            lanes: lanes.iter().copied().filter(|&it| it <= device.max_group_size).collect(),
            groups: vec![1],
            memories: vec![
                geometry,
                Memory::of("neighbours", &cities.candidates(NEAR))?,
                Memory::zeros("colonies", colonies, COLONY_BYTES)?,
                Memory::zeros("choices", colonies * count * (NEAR + 2), 4)?,
                Memory::zeros("trails", colonies * count * (NEAR + 2), 4)?,
                Memory::zeros("guides", colonies * count * 2, 4)?,
                Memory::zeros("records", colonies * count, self.city.size)?,
                Memory::zeros("bests", colonies * count, self.city.size)?,
                Memory::zeros("tours", ants * count, self.city.size)?,
                Memory::zeros(
                    "scratch_places",
                    usize::from(self.local_search) * ants * count,
                    self.city.size,
                )?,
                Memory::zeros("lengths", ants, 8)?,
            ],
        })
    }
}
