//! A formula for each buffer's length, from how its reach changes with the sizes.

use clpace_source::kernel::ParameterKind;
use clpace_source::sample::Outcome;

use super::{Guess, Kernel};

/// Terms that depend on the sizes, before a constant takes the rest.
const MOST_TERMS: usize = 2;
/// A reach that is this far above a whole multiple is taken for that multiple and a border.
const BORDER: f64 = 0.2;

/// For each parameter, or `None` where no sample reached it. `outcome` is that of the guess itself.
pub fn lengths(kernel: &Kernel, guess: &Guess, outcome: &Outcome) -> Vec<Option<String>> {
    let halved = |axis: usize| {
        let mut smaller = guess.clone();
        smaller.shape.sizes[axis] /= 2;
        kernel.sample(&smaller)
    };
    let smaller: Vec<Outcome> = (0..guess.shape.sizes.len()).map(halved).collect();
    let length = |nth: usize| {
        let reach = outcome.parameters[nth].reach;
        if reach == 0 {
            return None;
        }
        if kernel.info.parameters[nth].kind == ParameterKind::Local {
            return Some(times(reach.div_ceil(guess.shape.local.iter().product()) as f64, "local_size"));
        }
        let is_table = smaller.iter().all(|it| it.parameters[nth].reach > reach / 4 * 3);
        let usage = &outcome.parameters[nth];
        if is_table && usage.stored_reach == 0 && usage.sure_reach < reach {
            // Made-up data chose its indices, and real data may go a little further.
            return Some((reach + 1).next_power_of_two().to_string());
        }
        let halves = smaller.iter().map(|it| it.parameters[nth].reach as f64).collect();
        Some(formula(reach as f64, halves, &guess.shape.sizes, guess.shape.names()))
    };
    (0..guess.choices.len()).map(length).collect()
}

/// It gives at least `reach` at `sizes`. `halves` has the reach with each size halved.
fn formula(mut reach: f64, mut halves: Vec<f64>, sizes: &[u64], names: &[&str]) -> String {
    let mut terms = Vec::new();
    while terms.len() < MOST_TERMS && reach > 0.0 {
        let power =
            |half: &f64| if *half > 0.0 { (reach / half).log2().round().clamp(0.0, 3.0) as usize } else { 1 };
        let powers: Vec<usize> = halves.iter().map(power).collect();
        let factors: Vec<usize> = (0..sizes.len()).flat_map(|axis| vec![axis; powers[axis]]).collect();
        if factors.is_empty() {
            break;
        }
        let product: f64 = factors.iter().map(|&axis| sizes[axis] as f64).product();
        let ratio = reach / product;
        let factor =
            if ratio > 0.75 { (ratio - BORDER).ceil() } else { (ratio.log2() - BORDER).ceil().exp2() };
        terms.push(times(factor, &factors.iter().map(|&axis| names[axis]).collect::<Vec<_>>().join(" * ")));
        reach -= (factor * product).floor();
        for (half, power) in halves.iter_mut().zip(powers) {
            *half -= factor * product / f64::from(1 << power);
        }
    }
    if reach > 0.0 {
        terms.push(reach.to_string());
    }
    terms.join(" + ")
}

fn times(factor: f64, product: &str) -> String {
    if factor == 1.0 {
        product.into()
    } else if factor > 1.0 {
        format!("{factor} * {product}")
    } else {
        format!("{product} // {}", 1.0 / factor)
    }
}
