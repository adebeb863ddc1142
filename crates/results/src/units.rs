//! Quantities as people read them.

/// Three significant digits, without an exponent.
pub fn significant(value: f64) -> String {
    let decimals = match value.abs() {
        size if size >= 99.95 => 0,
        size if size >= 9.995 => 1,
        size if size >= 0.1 || size == 0.0 => 2,
        _ => 4,
    };
    format!("{value:.decimals$}")
}

/// A time in the unit that suits it, as in `10.3 ms`.
pub fn nanoseconds(ns: f64) -> String {
    scaled(ns, 1000.0, &["ns", "µs", "ms", "s"])
}

/// An energy in the unit that suits it, as in `1.25 mJ`.
pub fn joules(joules: f64) -> String {
    scaled(joules * 1e6, 1000.0, &["µJ", "mJ", "J", "kJ"])
}

/// A size in the unit that suits it, as in `64.0 MiB`.
pub fn bytes(count: u64) -> String {
    match count {
        0..1024 => format!("{count} B"),
        _ => scaled(count as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"]),
    }
}

/// Sizes along each dimension, as in `16x16`.
pub fn extent(sizes: &[u64]) -> String {
    sizes.iter().map(u64::to_string).collect::<Vec<_>>().join("x")
}

/// Named sizes, as in `width=64 height=32`.
pub fn sizes(sizes: &indexmap::IndexMap<String, impl std::fmt::Display>) -> String {
    sizes.iter().map(|(name, size)| format!("{name}={size}")).collect::<Vec<_>>().join(" ")
}

/// A local size, where `None` leaves the choice to the driver.
pub fn local_size(local: Option<&[u64]>) -> String {
    local.map_or_else(|| "NULL".into(), extent)
}

fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs() >= step - 0.5 && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    format!("{} {}", significant(value), units[unit])
}

/// The items in an extent. Too many to count give the largest number, which fits nowhere.
pub fn product(sizes: &[u64]) -> u64 {
    sizes.iter().fold(1, |all, &size| all.saturating_mul(size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_take_the_unit_that_fits() {
        assert_eq!(nanoseconds(999.7), "1.00 µs");
        assert_eq!(nanoseconds(81_234.0), "81.2 µs");
        assert_eq!(nanoseconds(4.2e12), "4200 s");
        assert_eq!(bytes(324), "324 B");
        assert_eq!(bytes(64 << 20), "64.0 MiB");
    }
}
