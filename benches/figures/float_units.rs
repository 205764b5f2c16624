//! The float adders and multipliers, as Yosys maps them.

use crate::options::Rows;
use crate::table::{Table, grouped};
use crate::{Outcome, machine};
use hdl_lib::arith::{Operand, Operator, Unit, UnitSpec};
use hdl_lib::synthesis::synthesize;
use hdl_lib::target::Target;

const CLOCK_MHZ: u32 = 100;
const UNITS: [(&str, Operator, u32); 4] = [
    ("`f32` sum", Operator::FloatAdd, 32),
    ("`f32` product", Operator::FloatMul, 32),
    ("`f64` sum", Operator::FloatAdd, 64),
    ("`f64` product", Operator::FloatMul, 64),
];

pub fn measure(rows: &Rows) -> Outcome<String> {
    let version = machine::versions(&[("yosys", "-V")])?;
    let mut table = Table::new("unit", "cycles | LUTs | DSPs");
    for (name, operator, width) in UNITS.into_iter().filter(|(name, ..)| rows.include(name)) {
        let spec = UnitSpec { operator, operands: vec![Operand::Variable { width }; 2], width };
        let unit = Unit::new(&spec, Target::Ecp5, CLOCK_MHZ);
        let area = synthesize(&unit.netlist(), Target::Xilinx7)?;
        table.row(format!("{name} | {} | {} | {}", unit.timing().latency, grouped(area.luts), area.dsps));
    }
    Ok(format!("{version}\n\n{table}"))
}
