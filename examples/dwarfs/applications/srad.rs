//! Speckle-reducing anisotropic diffusion (Yu and Acton, 2002). Checked against a sequential version by fluxes.

use crate::bench::{Bench, Outcome, expect_close, random};
use rand::Rng;
use sopencl::prelude::*;

const TIME_STEP: f32 = 0.125;

/// This work-item's pixel and those north, south, west and east of it. The border repeats.
#[device]
fn stencil() -> [usize; 5] {
    let (x, y, width, height) = (global_id(0), global_id(1), global_size(0), global_size(1));
    let (north, south) = (y.saturating_sub(1), (y + 1).min(height - 1));
    let (west, east) = (x.saturating_sub(1), (x + 1).min(width - 1));
    [y * width + x, north * width + x, south * width + x, y * width + west, y * width + east]
}

/// How freely each pixel diffuses: fully where the image varies no more than speckle does, and hardly at an edge.
#[kernel]
fn srad_conductance(image: &[f32], conductance: &mut [f32], speckle: f32) {
    let [here, north, south, west, east] = stencil();
    let value = image[here];
    let [n, s, w, e] = [north, south, west, east].map(|at| image[at] - value);
    let gradient = (n * n + s * s + w * w + e * e) / (value * value);
    let laplacian = (n + s + w + e) / value;
    let mean = 1.0 + 0.25 * laplacian;
    let variation = (0.5 * gradient - 0.0625 * laplacian * laplacian) / (mean * mean);
    conductance[here] = (1.0 / (1.0 + (variation - speckle) / (speckle * (1.0 + speckle)))).clamp(0.0, 1.0);
}

#[kernel]
fn srad_diffuse(image: &[f32], conductance: &[f32], next: &mut [f32]) {
    let [here, north, south, west, east] = stencil();
    let value = image[here];
    let divergence = conductance[here] * (image[north] - value + image[west] - value)
        + conductance[south] * (image[south] - value)
        + conductance[east] * (image[east] - value);
    next[here] = value + TIME_STEP * divergence;
}

pub fn run(bench: &mut Bench) -> Outcome {
    let (n, steps) = bench.size((40, 2), (256, 8));
    bench.problem = format!("{n} × {n}, {steps} steps");
    // A bright disc, under multiplicative noise.
    let mut random = random();
    let is_in_disc = |at: usize| (at % n).abs_diff(n / 2).pow(2) + (at / n).abs_diff(n / 2).pow(2) < n * n / 16;
    let mut image: Vec<f32> =
        (0..n * n).map(|at| random.random_range(0.7..1.3) * if is_in_disc(at) { 3.0 } else { 1.0 }).collect();
    let expected = bench.on_cpu(|| (0..steps).fold(image.clone(), |image, _| diffuse(&image, n)));

    let (conduct, step) = (bench.compile(srad_conductance::compile)?, bench.compile(srad_diffuse::compile)?);
    let (mut conductance, mut next) = (vec![0.0; n * n], vec![0.0; n * n]);
    for _ in 0..steps {
        bench.launch(&conduct, NdRange::over([n, n]), (&image, &mut conductance, speckle(&image, n)))?;
        bench.launch(&step, NdRange::over([n, n]), (&image, &conductance, &mut next))?;
        std::mem::swap(&mut image, &mut next);
    }
    expect_close("image", &image, &expected, 1e-4)
}

/// The variance over the squared mean in the top rows, which hold only background.
fn speckle(image: &[f32], n: usize) -> f32 {
    let background = &image[..4 * n];
    let mean = background.iter().sum::<f32>() / background.len() as f32;
    background.iter().map(|value| (value / mean - 1.0).powi(2)).sum::<f32>() / background.len() as f32
}

fn diffuse(image: &[f32], n: usize) -> Vec<f32> {
    let (speckle, mut next) = (speckle(image, n), image.to_vec());
    for (y, x) in (0..n).flat_map(|y| (0..n).map(move |x| (y, x))) {
        let at = y * n + x;
        let neighbours = [(y > 0).then(|| at - n), (x > 0).then(|| at - 1)];
        let others = [(y + 1 < n).then(|| at + n), (x + 1 < n).then(|| at + 1)];
        let ratios = neighbours.iter().chain(&others).flatten().map(|&other| image[other] / image[at] - 1.0);
        let (sum, squares) = ratios.fold((0.0, 0.0), |(sum, squares), ratio| (sum + ratio, squares + ratio * ratio));
        let variation: f32 = (8.0 * squares - sum * sum) / (4.0f32 + sum).powi(2);
        let conductance = (speckle * (1.0 + speckle) / (speckle * speckle + variation)).min(1.0);
        for other in neighbours.into_iter().flatten() {
            let flux = TIME_STEP * conductance * (image[other] - image[at]);
            next[at] += flux;
            next[other] -= flux;
        }
    }
    next
}
