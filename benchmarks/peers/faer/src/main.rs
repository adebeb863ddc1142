//! Prints the median time of faer's fp32 product of two square matrices, on every core.

use std::time::Instant;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};

const SAMPLES: usize = 201;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let side: usize = std::env::args().nth(1).ok_or("give the matrices' side")?.parse()?;
    let input = Mat::from_fn(side, side, |row, column| ((row * 31 + column * 17) % 101) as f32 / 101.0);
    let (other, mut product) = (input.transpose().to_owned(), Mat::zeros(side, side));
    let mut time = || {
        let started = Instant::now();
        matmul(&mut product, Accum::Replace, &input, &other, 1.0, Par::rayon(0));
        started.elapsed().as_nanos()
    };
    let mut times: Vec<u128> = (0..SAMPLES).map(|_| time()).collect();
    times.sort_unstable();
    println!("{{\"median_ns\": {}}}", times[SAMPLES / 2]);
    Ok(())
}
