//! Holds the functional units to the CPU, on the simulator, and to their stated timing.

mod float;
mod integer;
mod operands;
mod timing;

use hdl_lib::arith::{Operand, Operator, Unit, UnitSpec, Word};
use hdl_lib::sim::Simulator;
use hdl_lib::target::Target;

/// The operands of one operation; those that the operator lacks are ignored.
type Case = [u64; 3];

const CLOCKS_MHZ: [u32; 5] = [100, 1, 400, 160, 45];

fn variables(operator: Operator, widths: &[u32], width: u32) -> UnitSpec {
    UnitSpec { operator, operands: widths.iter().map(|&width| Operand::Variable { width }).collect(), width }
}

/// `spec` with the variable operand at `index` fixed.
fn with_constant(spec: &UnitSpec, index: usize, bits: u64) -> UnitSpec {
    let mut spec = spec.clone();
    let Operand::Variable { width } = spec.operands[index] else { panic!("already a constant") };
    spec.operands[index] = Operand::Constant(Word { bits: bits & hdl_lib::mask(width), width });
    spec
}

/// Feeds the functional unit one case a cycle, and compares each result when it is due.
fn check(spec: &UnitSpec, clock_mhz: u32, cases: &[Case]) {
    let unit = Unit::new(spec, Target::Ecp5, clock_mhz);
    let latency = unit.timing().latency as usize;
    let mut sim = Simulator::new(&unit.netlist());
    let (mut words, mut inputs) = (Vec::new(), Vec::new());
    for (index, operand) in spec.operands.iter().enumerate() {
        words.push(match *operand {
            Operand::Constant(word) => word,
            Operand::Repeated => words[0],
            Operand::Variable { width } => {
                inputs.push((index, sim.port(["a", "b", "c"][index]), hdl_lib::mask(width)));
                Word { bits: 0, width }
            }
        });
    }
    let result = sim.port("result");
    for cycle in 0..cases.len() + latency {
        for &(index, pin, mask) in &inputs {
            sim.set(pin, cases[cycle % cases.len()][index]);
            words[index].bits = cases[cycle.saturating_sub(latency)][index] & mask;
        }
        if spec.operands.contains(&Operand::Repeated) {
            words[1] = words[0];
        }
        sim.clock();
        let (got, expected) = (sim.get(result), spec.operator.evaluate(&words, spec.width));
        assert!(
            cycle < latency || got == expected,
            "{spec:?} at {clock_mhz} MHz: {words:x?} gave {got:x}, not {expected:x}"
        );
    }
}
