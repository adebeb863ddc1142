//! Results that were saved before ratios had a `confidence`. Each ratio gets that of the timing behind it,
//! so that a report shows no interval that the samples could not give.

use clpace_results::stats::{Interval, Timing};
use clpace_results::{CompareResult, ScaleResult};

pub fn compare(result: &CompareResult) -> CompareResult {
    let mut result = result.clone();
    let fewer = std::cmp::min_by_key(result.old.kernel, result.new.kernel, |it| it.samples);
    fill_in(Some(&mut result.ratio), Some(fewer));
    result
}

pub fn scale(result: &ScaleResult) -> ScaleResult {
    let mut result = result.clone();
    for point in &mut result.points {
        fill_in(point.speedup.as_mut(), point.kernel);
        fill_in(point.speedup_with_transfers.as_mut(), point.total);
        fill_in(point.efficiency.as_mut(), point.kernel.or(point.total));
    }
    result
}

fn fill_in(ratio: Option<&mut Interval>, timing: Option<Timing>) {
    if let (Some(ratio), Some(timing)) = (ratio, timing) {
        ratio.confidence = ratio.confidence.or(timing.interval().confidence);
    }
}
