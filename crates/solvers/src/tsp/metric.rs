//! The ways to measure the length between two cities.

use clpace_base::error::{Place, Result};
use clpace_base::limits;

#[derive(Clone, Debug)]
pub enum Metric {
    /// Euclidean, as it comes out.
    Exact,
    /// Kilometres on a sphere, between latitudes and longitudes in degrees.
    GreatCircle,
    Euclidean2D,
    Euclidean3D,
    Ceiling,
    Att,
    Manhattan,
    Maximum,
    Geo,
    /// The lower triangle, by rows, with the diagonal.
    Explicit(Vec<f64>),
}

/// The place of a pair in a lower triangle.
pub fn in_triangle(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

impl Metric {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Exact => "Euclidean",
            Self::GreatCircle => "great-circle km",
            Self::Euclidean2D => "EUC_2D",
            Self::Euclidean3D => "EUC_3D",
            Self::Ceiling => "CEIL_2D",
            Self::Att => "ATT",
            Self::Manhattan => "Manhattan",
            Self::Maximum => "maximum",
            Self::Geo => "GEO",
            Self::Explicit(_) => "EXPLICIT",
        }
    }

    pub fn between(&self, points: &[[f64; 3]], a: usize, b: usize) -> f64 {
        let apart = || [0, 1, 2].map(|axis| (points[a][axis] - points[b][axis]).abs());
        let squared = || apart().iter().map(|it| it * it).sum::<f64>();
        match self {
            Self::Explicit(lengths) => lengths[in_triangle(a, b)],
            Self::Exact => squared().sqrt(),
            Self::Euclidean2D | Self::Euclidean3D => squared().sqrt().round(),
            Self::Ceiling => squared().sqrt().ceil(),
            Self::Att => (squared() / 10.0).sqrt().ceil(),
            Self::Manhattan => apart().iter().sum::<f64>().round(),
            Self::Maximum => apart().into_iter().fold(0.0, f64::max).round(),
            Self::GreatCircle => {
                const MEAN_RADIUS_KM: f64 = 6371.0088;
                let [north, east, _] = apart().map(|it| (it.to_radians() / 2.0).sin().powi(2));
                let across = points[a][0].to_radians().cos() * points[b][0].to_radians().cos();
                2.0 * MEAN_RADIUS_KM * (north + across * east).sqrt().min(1.0).asin()
            }
            Self::Geo => {
                // TSPLIB's own constants, on which its published lengths depend.
                #[allow(clippy::approx_constant)]
                const PI: f64 = 3.141592;
                const RADIUS_KM: f64 = 6378.388;
                let [a, b] = [a, b].map(|city| points[city].map(|it| PI * degrees(it) / 180.0));
                let [east, north, sum] = [a[1] - b[1], a[0] - b[0], a[0] + b[0]].map(f64::cos);
                let cosine = 0.5 * ((1.0 + east) * north - (1.0 - east) * sum);
                (RADIUS_KM * cosine.clamp(-1.0, 1.0).acos() + 1.0).trunc()
            }
        }
    }

    pub fn is_whole(&self) -> bool {
        match self {
            Self::Exact | Self::GreatCircle => false,
            Self::Explicit(lengths) => lengths.iter().all(|it| it.fract() == 0.0),
            _ => true,
        }
    }

    /// For a Euclidean distance in the plane: its unit, and whether it is rounded up.
    pub fn in_plane(&self) -> Option<(f64, bool)> {
        match self {
            Self::Exact | Self::Euclidean2D => Some((1.0, false)),
            Self::Ceiling => Some((1.0, true)),
            Self::Att => Some((0.1f64.sqrt(), true)),
            _ => None,
        }
    }

    pub fn on_paper(&self, &[first, second, _]: &[f64; 3]) -> [f64; 2] {
        match self {
            Self::Geo => [degrees(second), degrees(first)],
            Self::GreatCircle => [second, first],
            _ => [first, second],
        }
    }

    pub fn check_count(&self, cities: usize, place: &Place) -> Result<()> {
        let most = if self.in_plane().is_some() { limits::CITIES } else { limits::CITIES_IN_MATRIX };
        match cities {
            0 => Err(place.error("there are no cities")),
            _ if cities > most => {
                Err(place
                    .error(format!("{cities} cities are more than the limit of {most} for {}", self.name())))
            }
            _ => Ok(()),
        }
    }
}

/// From DDD.MM. The specification rounds the degrees, but the published lengths truncate them.
fn degrees(with_minutes: f64) -> f64 {
    with_minutes.trunc() + 5.0 * with_minutes.fract() / 3.0
}
