//! The kernel of `examples/radio` agrees with a model in `f64`, at a sample a cycle and within its area.

#[path = "../examples/radio/kernel.rs"]
mod kernel;
#[path = "../examples/radio/measure.rs"]
mod measure;

use measure::Measurement;
use sopencl::prelude::*;

const SAMPLES: usize = 2048;

#[test]
fn the_radio_keeps_one_station_of_two() -> sopencl::Result<()> {
    let design = measure::compile()?;
    let Measurement { cycles, error, gains: [wanted, unwanted] } = measure::measure(&design, SAMPLES)?;
    // Four steps of the output.
    assert!(error < 4.0 / 16384.0, "{error}");
    assert!(wanted.abs() < 0.1 && unwanted < -60.0, "{wanted} dB and {unwanted} dB");
    assert!(cycles <= (SAMPLES + kernel::TAPS + 100) as u64, "{cycles}");
    let area = design.estimate(Target::Ecp5_25k);
    assert!(area.luts <= 4500 && area.dsps <= 16, "{area}");
    Ok(())
}
