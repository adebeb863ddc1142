//! Numbers that know their units. People read `10.3 ms`, and CSV gets `10298000`.

use std::fmt;

use clpace_results::stats::{Interval, Timing};
use clpace_results::units::{bytes, nanoseconds, significant};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Nanoseconds,
    Bytes,
    Megahertz,
    GigabytesPerSecond,
    Gigaflops,
    GigaoperationsPerSecond,
    /// So many times as much.
    Ratio,
    /// A share of 1, which people read in percent.
    Share,
    /// A number without a unit.
    Number,
}

impl Unit {
    pub fn of(self, value: f64) -> Quantity {
        Quantity { value, bounds: None, unit: self }
    }

    pub fn within(self, interval: Interval) -> Quantity {
        Quantity { value: interval.median, bounds: interval.bounds(), unit: self }
    }

    /// The symbol of the unit in which values are kept.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Nanoseconds => "ns",
            Self::Bytes => "B",
            Self::Megahertz => "MHz",
            Self::GigabytesPerSecond => "GB/s",
            Self::Gigaflops => "GFLOP/s",
            Self::GigaoperationsPerSecond => "GOP/s",
            Self::Ratio => "×",
            Self::Share | Self::Number => "",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    pub value: f64,
    /// The ends of its 95% interval, where it has one.
    pub bounds: Option<(f64, f64)>,
    pub unit: Unit,
}

impl Quantity {
    pub fn time(ns: f64) -> Self {
        Unit::Nanoseconds.of(ns)
    }

    /// The median, with its interval.
    pub fn timing(timing: Timing) -> Self {
        Unit::Nanoseconds.within(timing.interval())
    }

    /// The value with its unit, and without its interval.
    pub fn brief(&self) -> String {
        let value = self.value;
        match self.unit {
            Unit::Nanoseconds => nanoseconds(value),
            Unit::Bytes => bytes(value as u64),
            Unit::Megahertz => format!("{value:.0} MHz"),
            Unit::Ratio => format!("{}×", significant(value)),
            Unit::Share if value == 0.0 || value.abs() >= 0.0995 => format!("{:.0}%", 100.0 * value),
            Unit::Share if value.abs() >= 0.001 => format!("{:.1}%", 100.0 * value),
            Unit::Share => format!("{}%", significant(100.0 * value)),
            Unit::Number => significant(value),
            rate => format!("{} {}", significant(value), rate.symbol()),
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.brief())?;
        match self.bounds {
            Some((low, high)) if low < high => {
                let percent = 50.0 * (high - low) / self.value;
                let decimals = usize::from(percent < 0.95);
                write!(f, " ±{percent:.decimals$}%")
            }
            _ => Ok(()),
        }
    }
}

/// A quantity with a name.
pub struct Measurement {
    pub name: &'static str,
    pub quantity: Quantity,
    /// What it covers, or how sure it is.
    pub remark: String,
}

impl Measurement {
    pub fn new(name: &'static str, quantity: Quantity, remark: impl Into<String>) -> Self {
        Self { name, quantity, remark: remark.into() }
    }
}
