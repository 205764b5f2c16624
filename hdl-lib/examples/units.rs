//! Lists the larger functional units at a clock, and writes each one's Verilog to `target/units`.
//!
//! `cargo run -p hdl-lib --example units -- [--synthesize] [MHZ] [NAME...]`
//!
//! They are cut for the ECP5, at 100 MHz by default. Areas are for the Xilinx 7 series: estimates, or with
//! `--synthesize` what Yosys makes. Names such as `FloatAdd32` pick among them.

use hdl_lib::arith::{Operand, Operator, Unit, UnitSpec};
use hdl_lib::synthesis::synthesize;
use hdl_lib::target::Target;
use std::{env, error::Error, fs, num::NonZeroU32};

const UNITS: [(Operator, usize); 7] = [
    (Operator::Mul, 2),
    (Operator::Div, 2),
    (Operator::FloatAdd, 2),
    (Operator::FloatMul, 2),
    (Operator::FloatDiv, 2),
    (Operator::FloatSqrt, 1),
    (Operator::FloatMulAdd, 3),
];

fn main() -> Result<(), Box<dyn Error>> {
    let (mut clock_mhz, mut synthesizes, mut names) = (100, false, Vec::new());
    for argument in env::args().skip(1) {
        match argument.as_str() {
            "--synthesize" => synthesizes = true,
            text if text.starts_with(char::is_alphabetic) => names.push(argument),
            number => clock_mhz = number.parse::<NonZeroU32>()?.get(),
        }
    }
    let (known, specs): (Vec<_>, Vec<_>) = units().unzip();
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return Err(format!("no unit is called {name}: give any of {}", known.join(", ")).into());
    }
    fs::create_dir_all("target/units")?;
    for (name, spec) in known.iter().zip(&specs).filter(|(name, _)| names.is_empty() || names.contains(name)) {
        let unit = Unit::new(spec, Target::default(), clock_mhz);
        let area = if synthesizes { synthesize(&unit.netlist(), Target::Xilinx7)? } else { unit.area() };
        println!("{name:14} latency {:2}  {area}", unit.timing().latency);
        fs::write(format!("target/units/{name}.v"), hdl_lib::verilog::generate(&unit.netlist()))?;
    }
    Ok(())
}

fn units() -> impl Iterator<Item = (String, UnitSpec)> {
    [32, 64].into_iter().flat_map(|width| {
        UNITS.map(|(operator, arity)| {
            let operands = vec![Operand::Variable { width }; arity];
            (format!("{operator:?}{width}"), UnitSpec { operator, operands, width })
        })
    })
}
