//! Improving a guess, one choice at a time.

use clpace_source::kernel::ParameterKind;
use clpace_source::sample::Origins;
use clpace_source::types::Field;

use super::{Amount, Choice, Guess, Kernel, ROW_LENGTH, Shape, flaws, names};

const ROUNDS: usize = 12;
/// Of a launch in which even nested loops over the sizes end soon.
const SMALL_SIDE: u64 = 64;
/// The sum of the samples' mean steps at which a descent stops, after a second or two.
const MOST_STEPS: f64 = 2e6;
/// The weights of a choice that goes against its first guess, and of halving the work-items.
const CHANGE: f64 = 1.0;
const HALVING: f64 = 0.1;
/// Larger values come first, so that a tie does not empty a loop.
const INTEGERS: [f64; 8] = [256.0, 16.0, 8.0, 4.0, 3.0, 2.0, 1.0, 0.0];
const FLOATS: [f64; 6] = [1.0, 0.5, 2.0, 0.1, 100.0, 0.0];
/// Integers that are neither indices nor offsets stay below this, so that a loop over one is short.
const SMALL: Amount = Amount::Fixed(16.0);

/// `axes` counts those that the source's text shows.
pub fn best(kernel: &Kernel, axes: usize) -> Guess {
    let first = first_guess(kernel, Shape::first(kernel, axes));
    if kernel.unit.is_none() {
        return first;
    }
    let mut best = (first.clone(), f64::INFINITY);
    // One change may lead from no work to endless work. From a small launch, or with small scalars, it does not.
    let mut small = first.clone();
    small.shape.sizes.fill(SMALL_SIDE);
    let modest = with_small_scalars(kernel, small.clone());
    for start in [first.clone(), small, modest] {
        let found = descend(kernel, &first, start);
        if found.1 < best.1 {
            best = found;
        }
        if best.1 < flaws::WEAK {
            break;
        }
    }
    best.0
}

/// Gives the best guess that single changes lead to, and its weight.
fn descend(kernel: &Kernel, first: &Guess, start: Guess) -> (Guess, f64) {
    let (mut best, mut least, mut steps) = (start.clone(), f64::INFINITY, 0.0);
    let mut tried = vec![start];
    for _ in 0..ROUNDS {
        let before = least;
        for guess in tried {
            // No flaws at all could not make up for a greater distance.
            if distance(first, &guess) >= least || steps > MOST_STEPS {
                continue;
            }
            let outcome = kernel.sample(&guess);
            steps += outcome.steps + flaws::when(outcome.is_cut_short, MOST_STEPS / 1000.0);
            let weight = flaws::weigh(kernel, &guess, &outcome) + distance(first, &guess);
            if weight < least - 1e-6 {
                (best, least) = (guess, weight);
            }
        }
        if least == before {
            break;
        }
        tried = neighbours(kernel, &best);
    }
    (best, least)
}

/// Only the scalars that are named like sizes keep their size.
fn with_small_scalars(kernel: &Kernel, mut guess: Guess) -> Guess {
    for (parameter, choice) in kernel.info.parameters.iter().zip(&mut guess.choices) {
        if let Choice::Numbers(amounts) = choice
            && !names::is_size(&parameter.name)
        {
            amounts
                .iter_mut()
                .filter(|it| matches!(it, Amount::Size(_)))
                .for_each(|it| *it = Amount::Fixed(2.0));
        }
    }
    guess
}

fn distance(first: &Guess, guess: &Guess) -> f64 {
    let items = |it: &Guess| it.shape.global().iter().product::<u64>() as f64;
    let changes = first.choices.iter().zip(&guess.choices).filter(|(first, own)| first != own).count();
    let (own, other) = (&first.shape, &guess.shape);
    let reshapings = f64::from(own.local != other.local) + f64::from(own.spread != other.spread);
    CHANGE * (changes as f64 + reshapings) + HALVING * (items(first) / items(guess)).log2().abs()
}

fn first_guess(kernel: &Kernel, shape: Shape) -> Guess {
    let axes = shape.sizes.len();
    let choose = |nth: usize| {
        let (parameter, layout) = (&kernel.info.parameters[nth], kernel.layouts[nth].as_ref());
        let name = parameter.name.as_str();
        match (parameter.kind, layout) {
            (ParameterKind::Value, Some(layout)) => {
                let number =
                    |(lane, field): (usize, &Field)| match shape.names().iter().position(|it| *it == name) {
                        _ if layout.members.is_some() => Amount::Fixed(1.0),
                        _ if field.scalar.is_float() => names::float(name),
                        _ if !field.scalar.is_wide_integer() => Amount::Fixed(1.0),
                        Some(axis) => Amount::Size(axis),
                        None => names::integer(name, lane, axes),
                    };
                Choice::Numbers(layout.fields.iter().enumerate().map(number).collect())
            }
            (ParameterKind::Global { .. } | ParameterKind::Constant, Some(layout)) => {
                if layout.has_wide_integers() { Choice::Below(SMALL) } else { Choice::Random }
            }
            _ => Choice::Nothing,
        }
    };
    let choices = (0..kernel.layouts.len()).map(choose).collect();
    with_roles(kernel, Guess { shape, choices })
}

/// Fills each buffer of integers to suit what a small launch does with them.
fn with_roles(kernel: &Kernel, mut guess: Guess) -> Guess {
    let mut small = guess.clone();
    small.shape.sizes.fill(SMALL_SIDE);
    let outcome = kernel.sample(&small);
    for (nth, choice) in guess.choices.iter_mut().enumerate() {
        if *choice != Choice::Below(SMALL)
            || kernel.layouts[nth].as_ref().is_some_and(|it| it.members.is_some())
        {
            continue;
        }
        let own = Origins::parameter(nth);
        let mut targets = outcome.parameters.iter().filter(|it| !it.is_atomic);
        if outcome.parameters[nth].is_atomic {
            *choice = Choice::Ramp(0);
        } else if outcome.loop_ranges.has(own) {
            *choice = Choice::Ramp(ROW_LENGTH);
        } else if targets.clone().any(|it| it.stores_indexed_by.has(own)) {
            *choice = Choice::Ramp(1);
        } else if !outcome.loop_bounds.has(own) && targets.any(|it| it.indexed_by.has(own)) {
            *choice = Choice::Below(Amount::Size(0));
        }
    }
    guess
}

/// The guesses that differ from it in one choice.
fn neighbours(kernel: &Kernel, guess: &Guess) -> Vec<Guess> {
    let reshaped = guess.shape.neighbours(kernel).into_iter().map(|shape| Guess { shape, ..guess.clone() });
    let mut all: Vec<Guess> = reshaped.collect();
    for (nth, choice) in guess.choices.iter().enumerate() {
        let Some(layout) = kernel.layouts[nth].as_ref().filter(|it| it.members.is_none()) else { continue };
        let others = match choice {
            Choice::Numbers(amounts) => {
                let of_lane = |(lane, field): (usize, &Field)| {
                    let with = move |amount| {
                        Choice::Numbers([&amounts[..lane], &[amount], &amounts[lane + 1..]].concat())
                    };
                    candidates(field, &guess.shape).into_iter().map(with)
                };
                layout.fields.iter().enumerate().flat_map(of_lane).collect()
            }
            Choice::Below(_) | Choice::Ramp(_) => {
                let ranges = [Amount::Size(0), SMALL, Amount::Fixed(2.0)].map(Choice::Below);
                [&ranges[..], &[Choice::Ramp(1), Choice::Ramp(ROW_LENGTH)]].concat()
            }
            Choice::Random | Choice::Nothing => Vec::new(),
        };
        for other in others.into_iter().filter(|other| other != choice) {
            let mut changed = guess.clone();
            changed.choices[nth] = other;
            all.push(changed);
        }
    }
    all
}

fn candidates(field: &Field, shape: &Shape) -> Vec<Amount> {
    if field.scalar.is_float() {
        return FLOATS.map(Amount::Fixed).into();
    }
    if !field.scalar.is_wide_integer() {
        return INTEGERS[1..].iter().copied().map(Amount::Fixed).collect();
    }
    let mut all: Vec<Amount> = (0..shape.sizes.len()).map(Amount::Size).collect();
    if Amount::Area.value(&shape.sizes) < f64::from(i32::MAX) {
        all.push(Amount::Area);
    }
    all.extend(INTEGERS.map(Amount::Fixed));
    all
}
