//! Fitting an axis to its data.

use std::sync::Arc;

use kuva::prelude::TickFormat;

use super::style::label;
use crate::document::chart::{Axis, Scale};

/// Of an axis, what is left free beyond the data.
const MARGIN: f64 = 0.05;
const MOST_TICKS: f64 = 9.0;

/// A logarithmic axis needs two ticks within its data. A narrower range gets a finer scale.
pub fn fitted(axis: &Axis, values: impl Iterator<Item = f64>) -> Axis {
    let (low, high) = values.fold((f64::INFINITY, 0.0f64), |(low, high), it| (low.min(it), high.max(it)));
    let holds_two_ticks = |log: fn(f64) -> f64| log(high).floor() > log(low).ceil();
    let scale = match axis.scale {
        Scale::Decades if holds_two_ticks(f64::log10) => Scale::Decades,
        Scale::Decades | Scale::Doublings if holds_two_ticks(f64::log2) => Scale::Doublings,
        Scale::Decades | Scale::Doublings => Scale::Linear,
        _ => axis.scale.clone(),
    };
    Axis::new(&axis.label, scale)
}

pub fn position(scale: &Scale, value: f64) -> f64 {
    match scale {
        Scale::Doublings => value.max(f64::MIN_POSITIVE).log2(),
        Scale::Decades => value.max(f64::MIN_POSITIVE).log10(),
        _ => value,
    }
}

fn superscript(base: u32, exponent: f64) -> String {
    let raised =
        |c: char| c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻');
    format!("{base}{}", (exponent as i64).to_string().chars().map(raised).collect::<String>())
}

/// The ends of an axis, the step between its ticks, and their text.
pub fn ticks(scale: &Scale, positions: impl Iterator<Item = f64>) -> (f64, f64, f64, TickFormat) {
    let (low, high) =
        positions.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), at| (low.min(at), high.max(at)));
    let (low, high) = if low <= high { (low, high) } else { (0.0, 1.0) };
    let custom = |text: Box<dyn Fn(f64) -> String + Send + Sync>| TickFormat::Custom(Arc::from(text));
    let powers = |base: u32, plain: std::ops::RangeInclusive<f64>| {
        let step = ((high.ceil() - low.floor()) / MOST_TICKS).ceil().max(1.0);
        let small = plain.contains(&low.floor()) && plain.contains(&high.ceil());
        let text = move |at: f64| {
            if small {
                f64::from(base).powi(at.round() as i32).to_string()
            } else if base == 2 && low >= -10.0 && high <= 13.0 {
                format!("{}{}", if at < -0.5 { "1/" } else { "" }, at.round().abs().exp2())
            } else {
                superscript(base, at.round())
            }
        };
        (low - MARGIN * (high - low), high + MARGIN * (high - low), step, custom(Box::new(text)))
    };
    match scale.clone() {
        Scale::Doublings => powers(2, -4.0..=13.0),
        Scale::Decades => powers(10, -3.0..=5.0),
        Scale::Names(names) => {
            let (count, most) = (names.len() as f64, (90 / names.len().max(1)).max(6));
            let name = move |at: f64| {
                names
                    .get(at.round() as usize)
                    .filter(|_| at > -0.1)
                    .map_or(String::new(), |name| label(name, most))
            };
            (-0.5, count - 0.5, (count / 12.0).ceil(), custom(Box::new(name)))
        }
        scale => {
            let from_zero = matches!(scale, Scale::FromZero);
            let low = if from_zero { 0.0 } else { low };
            // A single value stands in the middle.
            let room = if high > low {
                0.0
            } else if high == 0.0 {
                1.0
            } else {
                high.abs() / 10.0
            };
            let (low, high) = (if from_zero { low } else { low - room }, high + room);
            let span = high - low;
            let decade = 10f64.powf((span / MOST_TICKS).log10().floor());
            let step = [1.0, 2.0, 5.0, 10.0]
                .map(|times| times * decade)
                .into_iter()
                .find(|step| span / step < MOST_TICKS)
                .unwrap_or(decade);
            let decimals = (-step.log10()).ceil().max(0.0) as usize;
            (
                if from_zero { low } else { low - MARGIN * span },
                high + MARGIN * span,
                step,
                TickFormat::Fixed(decimals),
            )
        }
    }
}
