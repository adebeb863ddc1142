//! A local descent by BFGS, shaped for a device: a gradient is one batch of points, and so is a line search.

use super::{Checked, Score, Scored};

/// Tried at once along a direction, each √2 shorter than the last.
pub const STEP_LENGTHS: usize = 32;
const LONGEST_STEP: f64 = 8.0;
/// A step that fails makes the differences this much finer, and so many in a row end the descent.
const REFINEMENT: f64 = 8.0;
const FAILURES: u32 = 3;

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// `score` sees every point, so it keeps the best. It ends the descent by giving `None`.
pub fn polish(
    problem: &Checked,
    mut at: Scored,
    score: &mut impl FnMut(&[Vec<f64>]) -> Option<Vec<Score>>,
) -> Option<Scored> {
    let bounds = &problem.bounds;
    let real = problem.real;
    let dim = problem.bounds.len();
    let admit = |x: f64, d: usize| real.number_of(real.bits_of(x.max(bounds[d].0).min(bounds[d].1)));
    let epsilon = if real.size == 8 { f64::EPSILON } else { f32::EPSILON.into() };
    let mut fineness = epsilon.cbrt();
    let mut failures = 0;
    // The inverse Hessian, with the point and the gradient that it last learned from.
    let mut model: Option<(Vec<f64>, Vec<f64>, Vec<f64>)> = None;
    while failures <= FAILURES {
        let beside = |nth: usize| {
            let d = nth / 2;
            let mut point = at.point.clone();
            let step = fineness.max(epsilon) * point[d].abs().max((bounds[d].1 - bounds[d].0) / 1000.0);
            point[d] = admit(point[d] + [-step, step][nth % 2], d);
            point
        };
        let mut points: Vec<Vec<f64>> = (0..2 * dim).map(beside).collect();
        let mut scores = score(&points)?;
        let slope = |d: usize| {
            let sides = [2 * d, 2 * d + 1].map(|nth| (points[nth][d], scores[nth].value));
            slope_and_scale((at.point[d], at.score.value), sides, bounds[d])
        };
        let (gradient, scales): (Vec<f64>, Vec<f64>) = (0..dim).map(slope).unzip();
        let inverse = match model.take() {
            Some((inverse, point, earlier)) => {
                learn(inverse, &less(&at.point, &point), &less(&gradient, &earlier))
            }
            None => {
                (0..dim * dim).map(|nth| if nth % (dim + 1) == 0 { scales[nth / dim] } else { 0.0 }).collect()
            }
        };
        let direction: Vec<f64> = inverse.chunks_exact(dim).map(|row| -dot(row, &gradient)).collect();
        let along = |nth: usize| {
            let length = LONGEST_STEP * 0.5f64.powf(nth as f64 / 2.0);
            (0..dim).map(|d| admit(at.point[d] + length * direction[d], d)).collect()
        };
        let line: Vec<Vec<f64>> = (0..STEP_LENGTHS).map(along).collect();
        scores.extend(score(&line)?);
        points.extend(line);
        // The gradient's own points count too, which gets it round corners.
        let (point, best) = points.into_iter().zip(scores).min_by(|a, b| a.1.rank(&b.1))?;
        if best.rank(&at.score).is_lt() {
            model =
                Some((inverse, std::mem::replace(&mut at, Scored { point, score: best }).point, gradient));
            failures = 0;
        } else {
            failures += 1;
            fineness /= REFINEMENT;
        }
    }
    Some(at)
}

fn less(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// The slope along one dimension, or 0 where it leads out of bounds, and a guess at the inverse curvature.
fn slope_and_scale(middle: (f64, f64), sides: [(f64, f64); 2], (low, high): (f64, f64)) -> (f64, f64) {
    let [left, right] = sides.map(|side| if side.1.is_finite() { side } else { middle });
    let secant = |a: (f64, f64), b: (f64, f64)| (b.1 - a.1) / (b.0 - a.0);
    let slope = secant(left, right);
    let blocked = middle.0 <= low && slope > 0.0 || middle.0 >= high && slope < 0.0;
    let curvature = 2.0 * (secant(middle, right) - secant(left, middle)) / (right.0 - left.0);
    let scale = [1.0 / curvature, (high - low) / 100.0 / slope.abs()]
        .into_iter()
        .find(|it| it.is_normal() && *it > 0.0);
    (if blocked || !slope.is_finite() { 0.0 } else { slope }, scale.unwrap_or(0.0))
}

/// The BFGS update, where the step showed a positive curvature.
fn learn(mut inverse: Vec<f64>, step: &[f64], change: &[f64]) -> Vec<f64> {
    let curvature = dot(step, change);
    if curvature.is_normal() && curvature > 0.0 {
        let mapped: Vec<f64> = inverse.chunks_exact(step.len()).map(|row| dot(row, change)).collect();
        let gain = 1.0 + dot(change, &mapped) / curvature;
        for (i, row) in inverse.chunks_exact_mut(step.len()).enumerate() {
            let by_step = (gain * step[i] - mapped[i]) / curvature;
            let by_mapped = step[i] / curvature;
            row.iter_mut()
                .enumerate()
                .for_each(|(j, entry)| *entry += by_step * step[j] - by_mapped * mapped[j]);
        }
    }
    inverse
}
