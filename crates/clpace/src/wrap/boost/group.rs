//! The launches that one winner is to serve, and what varies among them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use clpace_hook::format::{extremes, row};
use clpace_results::TraceResult;
use clpace_source::types::Scalar;
use indexmap::IndexMap;

use crate::wrap::recording::{Activity, Argument, Capture, Launched, Recording, Sample};
use crate::wrap::summary;

/// A kernel with more global sizes than the hook is sure to capture gets one winner for all of them.
const MOST_SHAPES_APART: usize = 4;
/// The launches that stand for a whole run.
const SAMPLES: u64 = 7;

/// One kernel at one local size.
pub struct Group<'a> {
    recording: &'a Recording,
    /// Its places in a result's `kernels`.
    pub kernels: Vec<usize>,
    pub shapes: Vec<&'a Launched>,
    /// The recording's rows, each with its shape.
    rows: Vec<(usize, &'a Launched)>,
    pub launches: u64,
    pub total_ns: f64,
}

/// Launches that are alike, as a capture with their sizes and scalars.
pub struct Case {
    pub capture: Capture,
    /// Of the group's launches.
    pub share: f64,
}

/// The costliest first.
pub fn groups<'a>(recording: &'a Recording, result: &TraceResult) -> Vec<Group<'a>> {
    let (shapes, mut families) = (summary::launched(recording), IndexMap::<_, Vec<usize>>::new());
    for (index, it) in shapes.iter().enumerate() {
        families.entry((&it.program, &it.name, it.sizes.axes, it.sizes.local)).or_default().push(index);
    }
    let mut rows = IndexMap::<&Launched, Vec<usize>>::new();
    for (row, activity) in &recording.activities {
        if let Activity::Kernel(launched) = activity {
            rows.entry(launched).or_default().push(*row);
        }
    }
    let group = |kernels: Vec<usize>| {
        let shapes: Vec<&Launched> = kernels.iter().map(|&index| shapes[index]).collect();
        let mut rows: Vec<_> =
            shapes.iter().flat_map(|&it| rows[it].iter().map(move |row| (*row, it))).collect();
        rows.sort_by_key(|(row, _)| *row);
        let launches = kernels.iter().map(|&index| result.kernels[index].launches).sum();
        let total_ns = kernels.iter().map(|&index| result.kernels[index].times.total_ns).sum();
        Group { recording, kernels, shapes, rows, launches, total_ns }
    };
    let divide = |family: Vec<usize>| match family.len() {
        ..=MOST_SHAPES_APART => family.into_iter().map(|only| vec![only]).collect(),
        _ => vec![family],
    };
    let mut all: Vec<Group> = families.into_values().flat_map(divide).map(group).collect();
    all.sort_by(|a, b| b.total_ns.total_cmp(&a.total_ns));
    all
}

impl<'a> Group<'a> {
    pub fn name(&self) -> &'a str {
        &self.shapes[0].name
    }

    /// The processes that launch it, each of which loads a rewritten kernel once.
    pub fn processes(&self) -> usize {
        self.rows.iter().filter(|(_, shape)| *shape == self.shapes[0]).count()
    }

    /// Along each of the three axes.
    pub fn global(&self) -> [RangeInclusive<usize>; 3] {
        let sizes = |axis: usize| self.shapes.iter().map(move |it| it.sizes.global[axis]);
        [0, 1, 2].map(|axis| sizes(axis).min().unwrap_or(1)..=sizes(axis).max().unwrap_or(1))
    }

    /// For each axis whose global size varies.
    pub fn largest_global(&self) -> BTreeMap<usize, u64> {
        let varying = self.global().into_iter().enumerate().filter(|(_, sizes)| sizes.start() != sizes.end());
        varying.map(|(axis, sizes)| (axis, *sizes.end() as u64)).collect()
    }

    /// The values that an integer argument had, where the hook followed it.
    pub fn values(&self, index: usize, scalar: Scalar) -> Option<RangeInclusive<i128>> {
        let of_row = |(row, _): &(usize, _)| {
            let words = self.recording.rows.get(*self.recording.extremes.get(row)?)?;
            extremes::range(*words.as_chunks().0.get(index)?)
        };
        let all: Vec<(i128, i128)> = self.rows.iter().map(of_row).collect::<Option<_>>()?;
        let (least, greatest) = (all.iter().map(|it| it.0).min()?, all.iter().map(|it| it.1).max()?);
        // The hook reads each as signed.
        let own = |value: i128| scalar.int_of(value as u64 & (u64::MAX >> (64 - 8 * scalar.size)));
        Some(if own(least) <= own(greatest) && (own(least) == least) == (own(greatest) == greatest) {
            own(least)..=own(greatest)
        } else {
            0..=own(-1)
        })
    }

    /// Each sampled launch with its shape and the launches that it stands for, in the order of the run.
    fn samples(&self) -> Vec<(&'a Sample, &'a Launched, u64)> {
        let mut all = Vec::new();
        for &(row, shape) in &self.rows {
            let samples = self.recording.samples.get(&row).map_or(&[][..], Vec::as_slice);
            let ends =
                samples.iter().skip(1).map(|it| it.before).chain([self.recording.rows[row][row::COUNT]]);
            all.extend(samples.iter().zip(ends).map(|(it, end)| (it, shape, end.saturating_sub(it.before))));
        }
        all
    }

    /// The one whose buffers suit the most launches, among those that have no obstacle.
    pub fn capture(&self) -> Option<&'a Capture> {
        let samples = self.samples();
        let suited = |capture| samples.iter().filter(|it| suits(capture, it.0)).map(|it| it.2).sum::<u64>();
        let own = self.recording.captures.iter().filter(|it| self.shapes.contains(&&it.launched));
        own.rev().max_by_key(|it| (it.obstacle == "none", !it.aliased, suited(it)))
    }

    /// Of the launches, those with no offset and no arguments that share memory.
    pub fn plain_share(&self) -> f64 {
        let plain: u64 = self.samples().iter().filter(|it| it.0.is_plain).map(|it| it.2).sum();
        (plain as f64 / self.launches as f64).min(1.0)
    }

    /// Launches from evenly spaced points of the run, on the capture's data. The middle one comes first.
    pub fn cases(&self, capture: &Capture) -> Vec<Case> {
        let mut samples = self.samples();
        samples.retain(|it| suits(capture, it.0));
        let whole: u64 = samples.iter().map(|it| it.2).sum();
        let mut cases: Vec<Case> = Vec::new();
        for point in (0..SAMPLES).map(|nth| (nth + SAMPLES / 2) % SAMPLES) {
            let (wanted, mut passed) = (whole * (2 * point + 1) / (2 * SAMPLES), 0);
            let found = samples.iter().find(|it| {
                passed += it.2;
                passed > wanted
            });
            let capture = found
                .map_or_else(|| capture.clone(), |(sample, shape, _)| with_values(capture, sample, shape));
            let is_alike = |it: &&mut Case| {
                it.capture.launched == capture.launched && it.capture.arguments == capture.arguments
            };
            match cases.iter_mut().find(is_alike) {
                Some(known) => known.share += 1.0 / SAMPLES as f64,
                None => cases.push(Case { capture, share: 1.0 / SAMPLES as f64 }),
            }
        }
        cases
    }
}

/// Whether the sampled launch can run on the capture's buffers.
fn suits(capture: &Capture, sample: &Sample) -> bool {
    let fits = |(captured, sampled): (&Argument, &Argument)| match captured {
        Argument::Buffer(_) | Argument::Image(..) => captured == sampled,
        _ => true,
    };
    sample.is_plain && capture.arguments.iter().zip(&sample.arguments).all(fits)
}

fn with_values(capture: &Capture, sample: &Sample, shape: &Launched) -> Capture {
    let mut capture = Capture { launched: shape.clone(), ..capture.clone() };
    for (own, sampled) in capture.arguments.iter_mut().zip(&sample.arguments) {
        if let (Argument::Value(own), Argument::Value(sampled)) = (own, sampled) {
            own.clone_from(sampled);
        }
    }
    capture
}
