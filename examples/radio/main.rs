//! Tunes a simulated radio to a weak station beside a strong one, and gives its speed, its accuracy and its area.
//!
//! `cargo run --release --example radio --features radio [-- --route]`

mod kernel;
mod measure;

use measure::Measurement;
use sopencl::prelude::*;
use std::process::ExitCode;

const SAMPLES: usize = 1 << 16;

type Failure = Box<dyn std::error::Error>;

fn main() -> ExitCode {
    match routes().and_then(listen) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("error: {failure}");
            ExitCode::FAILURE
        }
    }
}

fn routes() -> Result<bool, Failure> {
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [] => Ok(false),
        [flag] if flag == "--route" => Ok(true),
        _ => Err("usage: radio [--route]".into()),
    }
}

fn listen(routes: bool) -> Result<(), Failure> {
    let design = measure::compile()?;
    println!("{}\n", design.report());
    let Measurement { cycles, error, gains: [wanted, unwanted] } = measure::measure(&design, SAMPLES)?;
    println!("{} samples took {cycles} cycles.", SAMPLES + kernel::TAPS);
    println!("No output is more than {error:.1e} from that of a model in `f64`.");
    println!("The gain is {wanted:.1} dB for the station in the channel, and {unwanted:.1} dB for the one beside it.");
    println!("Estimated for an ECP5: {}", design.estimate(Target::Ecp5_25k));
    if routes {
        println!("{}", design.place_and_route(Target::Ecp5_25k)?);
    }
    Ok(())
}
