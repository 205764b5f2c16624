//! Finds the fastest design of a polynomial kernel in a fifth of an ECP5, and plots the alternatives.
//!
//! `cargo run --release --example explore [-- --confirm]`, where `--confirm` checks the choice with Yosys.

use sopencl::{Result, prelude::*};

const POINTS: usize = 4096;
const PLOT: &str = "target/explore/polynomial.svg";

#[kernel]
fn polynomial(coefficients: [f32; 5], x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] = coefficients[1..].iter().fold(coefficients[0], |sum, coefficient| sum * x[i] + coefficient);
}

fn main() -> Result<()> {
    let x: Vec<f32> = (0..POINTS).map(|i| i as f32 / POINTS as f32).collect();
    let workload = |design: &Design<polynomial>| {
        let coefficients = [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
        Ok(design.verify(NdRange::over(POINTS), (coefficients, &x, &mut vec![0.0; POINTS]))?.cycles())
    };
    let budget = Area { luts: 16_000, ..Target::Ecp5.capacity() };
    let found = Explorer::new(polynomial::compile, &Config::default()).budget(budget).run(workload)?;
    found.plot(PLOT)?;
    println!("{found}\nplotted in {PLOT}");

    if std::env::args().any(|argument| argument == "--confirm") {
        let (best, synthesis) = found.confirm()?;
        println!("confirmed at {} cycles on the {synthesis}", best.cycles());
    }
    Ok(())
}
