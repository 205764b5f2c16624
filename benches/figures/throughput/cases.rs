//! A workload for each kernel. Each run is verified, so it has a floor.

use super::kernels::*;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::{Kernel, Result, prelude::*};

fn random<T>(n: usize, mut draw: impl FnMut(&mut SmallRng) -> T) -> Vec<T> {
    let mut random = SmallRng::seed_from_u64(n as u64);
    (0..n).map(|_| draw(&mut random)).collect()
}

fn reals<T: From<f32>>(n: usize) -> Vec<T> {
    random(n, |random| random.random_range(-1.0f32..1.0).into())
}

fn wide(lanes: u32) -> Config {
    Config::default().lanes(lanes).bus_bits(512)
}

pub fn saxpy_f32(dram: Option<Dram>, n: usize, lanes: u32) -> Result<Run> {
    let design = saxpy::compile(&Config::default().lanes(lanes))?;
    testbench(&design, dram).verify(NdRange::over(n), (2.0, &reals(n), &mut reals(n)))
}

/// Both arrays cross one 512-bit bus. The ideal memory is 100 cycles away.
pub fn saxpy_on_8_lanes(dram: Option<Dram>, n: usize) -> Result<Run> {
    let design = saxpy::compile(&wide(8))?;
    let bench = dram.map_or(design.testbench().read_latency(100), |dram| design.testbench().dram(dram));
    bench.verify(NdRange::over(n), (2.0, &reals(n), &mut reals(n)))
}

pub fn plain_transpose(dram: Option<Dram>, n: usize) -> Result<Run> {
    let design = transpose::compile(&Config::default())?;
    testbench(&design, dram).verify(NdRange::over([n, n]), (&reals(n * n), &mut vec![0.0; n * n], n))
}

pub fn gemv_on_4_lanes(dram: Option<Dram>, n: usize) -> Result<Run> {
    let design = gemv::compile(&Config::default().lanes(4))?;
    testbench(&design, dram).verify(NdRange::over(n), (&reals(n * n), &reals(n), &mut vec![0.0; n], n))
}

pub fn gemm_f32(dram: Option<Dram>, n: usize) -> Result<Run> {
    let (a, b, mut c) = (reals(n * n), reals(n * n + 1), vec![0.0; n * n]);
    let design = gemm::<f32>::compile(&Config::default())?;
    testbench(&design, dram).verify(NdRange::new([n, n], [16, 16]), (&a, &b, &mut c, n))
}

pub fn gemm_f64_on_16_lanes(dram: Option<Dram>, n: usize) -> Result<Run> {
    let (a, b, mut c) = (reals(n * n), reals(n * n + 1), vec![0.0; n * n]);
    let design = gemm::<f64>::compile(&wide(16))?;
    testbench(&design, dram).verify(NdRange::new([n, n], [16, 16]), (&a, &b, &mut c, n))
}

pub fn jacobi_step(dram: Option<Dram>, n: usize, lanes: u32) -> Result<Run> {
    let design = jacobi::compile(&Config::default().lanes(lanes))?;
    testbench(&design, dram).verify(NdRange::over([n, n]), (&reals(n * n), &mut vec![0.0; n * n], n))
}

pub fn stencil2d(dram: Option<Dram>, rows: usize) -> Result<Run> {
    let [image, taps] = [64 * rows, 9].map(|n| random(n, |random| random.random_range(0..1000)));
    let design = filter3x3::compile(&Config::default())?;
    testbench(&design, dram).verify(NdRange::over([62, rows - 2]), (&image, &taps, &mut vec![0; 64 * rows]))
}

pub fn ellpack(dram: Option<Dram>, rows: usize, width: usize) -> Result<Run> {
    let columns = random(rows * width, |random| random.random_range(0..rows as u32));
    let (values, x, mut y) = (reals(rows * width), reals(rows), vec![0.0; rows]);
    let design = spmv_ellpack::compile(&Config::default())?;
    testbench(&design, dram).verify(NdRange::over(rows), (&values, &columns, &x, &mut y, width))
}

/// The entries fall into rows at random.
pub fn crs(dram: Option<Dram>, rows: usize, entries: usize) -> Result<Run> {
    let columns = random(entries, |random| random.random_range(0..rows as u32));
    let starts: Vec<u32> =
        (0..=rows as u32).map(|row| columns.iter().filter(|&&drawn| drawn < row).count() as u32).collect();
    let (values, x, mut y) = (reals(entries), reals(rows), vec![0.0; rows]);
    let design = spmv_crs::compile(&Config::default())?;
    testbench(&design, dram).verify(NdRange::over(rows), (&values, &columns, &starts, &x, &mut y))
}

pub fn mandelbrot_rows(dram: Option<Dram>, rows: usize) -> Result<Run> {
    let mut steps = vec![0; 128 * rows];
    let design = mandelbrot::compile(&Config::default())?;
    testbench(&design, dram).verify(NdRange::over([128, rows]), (&mut steps,))
}

/// A third of the pixels fall into one bin.
pub fn skewed_histogram(dram: Option<Dram>, n: usize) -> Result<Run> {
    let pixels = random(n, |random| random.random::<u8>() & random.random::<u8>() & random.random::<u8>());
    let design = histogram::compile(&Config::default())?;
    testbench(&design, dram).verify(NdRange::over(n), (&pixels, &mut [0; 256]))
}

pub fn prefix_sum(dram: Option<Dram>, n: usize) -> Result<Run> {
    let design = running_sum::compile(&Config::default())?;
    testbench(&design, dram).verify(NdRange::single(), (&vec![3; n], &mut vec![5; n]))
}

pub fn early_exit(dram: Option<Dram>, iterations: usize) -> Result<Run> {
    let (n, limit) = (2 * iterations, 2 * (iterations as i32 - 1));
    let (a, b, mut out) = (vec![2; n], (0..n as i32).collect::<Vec<_>>(), vec![0; n]);
    let design = products_up_to::compile(&Config::default())?;
    testbench(&design, dram).verify(NdRange::single(), (limit, &a, &b, &mut out))
}

fn testbench<K: Kernel>(design: &Design<K>, dram: Option<Dram>) -> Testbench<'_, K> {
    dram.map_or(design.testbench(), |dram| design.testbench().dram(dram))
}
