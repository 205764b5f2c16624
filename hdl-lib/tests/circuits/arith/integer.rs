//! The functional units for integers, against the CPU, at odd widths and with constant operands.

use super::operands::Source;
use super::{CLOCKS_MHZ, Case, check, variables, with_constant};
use hdl_lib::arith::Operator::*;
use hdl_lib::arith::{Operand, SerialDivider, UnitSpec, Word};
use hdl_lib::netlist::Builder;
use hdl_lib::sim::Simulator;
use hdl_lib::target::Target;
use hdl_lib::{bits_for, mask};

const WIDTHS: [u32; 9] = [1, 2, 3, 8, 13, 32, 33, 63, 64];

/// Every integer operator on a first operand of `width` bits, with any free width picked at random.
pub fn specs(width: u32, source: &mut Source) -> Vec<UnitSpec> {
    let mut any = |least: u32| least + source.below(65 - least);
    let mut specs = Vec::new();
    specs.extend(
        [And, Or, Xor, Add, Sub, Mul, Div, Rem, DivSigned, RemSigned].map(|op| variables(op, &[width; 2], width)),
    );
    specs.extend([Mul, MulSigned].map(|op| variables(op, &[width, any(1)], any(1))));
    specs.extend([ShiftLeft, ShiftRight, ShiftRightSigned].map(|op| variables(op, &[width, any(1)], width)));
    specs.extend([Equal, Less, LessSigned].map(|op| variables(op, &[width; 2], 1)));
    specs.extend([Not, ReverseBits].map(|op| variables(op, &[width], width)));
    specs.extend([CountOnes, LeadingZeros].map(|op| variables(op, &[width], any(bits_for(width.into())))));
    specs.push(variables(Select, &[1, width, width], width));
    specs.push(variables(Bits { low: any(0) as u8 }, &[width], any(1)));
    specs.push(variables(SignExtend, &[width], any(width)));
    specs.extend((width > 1).then(|| variables(Concat, &[width / 2, width - width / 2], width)));
    specs
}

fn cases(spec: &UnitSpec, count: usize, source: &mut Source) -> Vec<Case> {
    let mut operand = |index: usize| match spec.operands.get(index) {
        Some(&Operand::Variable { .. }) if source.below(8) == 0 => source.below(70).into(),
        Some(&Operand::Variable { width }) => source.integer(width),
        _ => 0,
    };
    (0..count).map(|_| [0, 1, 2].map(&mut operand)).collect()
}

#[test]
fn every_operator_at_odd_widths() {
    let mut source = Source(4);
    for (width, clock_mhz) in WIDTHS.into_iter().zip(CLOCKS_MHZ.into_iter().cycle()) {
        for spec in specs(width, &mut source) {
            check(&spec, clock_mhz, &cases(&spec, 1000, &mut source));
        }
    }
}

#[test]
fn every_operator_with_a_constant_operand() {
    let mut source = Source(5);
    for width in WIDTHS {
        for spec in specs(width, &mut source) {
            for index in 0..spec.operands.len() {
                let spec = with_constant(&spec, index, source.integer(width));
                check(&spec, 100, &cases(&spec, 200, &mut source));
            }
        }
    }
}

#[test]
fn products_of_any_three_widths() {
    let mut source = Source(6);
    for round in 0..400 {
        let [a, b, result] = [(); 3].map(|()| 1 + source.below(64));
        let spec = variables([Mul, MulSigned][round % 2], &[a, b], result);
        let spec = if round % 3 == 0 { spec } else { with_constant(&spec, 1, source.integer(b)) };
        check(&spec, CLOCKS_MHZ[round % 5], &cases(&spec, 100, &mut source));
    }
}

#[test]
fn division_of_every_six_bit_number_by_every_constant() {
    let dividends: Vec<Case> = (0..64).map(|bits| [bits; 3]).collect();
    for operator in [Div, Rem, DivSigned, RemSigned] {
        for divisor in 0..64 {
            check(&with_constant(&variables(operator, &[6; 2], 6), 1, divisor), 100, &dividends);
        }
    }
}

#[test]
fn division_by_wide_constants_beside_their_multiples() {
    let mut source = Source(7);
    for width in [32, 64] {
        for divisor in [3, 7, 10, 641, 1_000_000_007, hdl_lib::mask(width - 1), hdl_lib::mask(width) - 4] {
            let beside_multiple = |_| {
                let multiple = source.integer(width) / divisor * divisor;
                [multiple.wrapping_sub(source.bits() & 1); 3]
            };
            let dividends: Vec<Case> = (0..500).map(beside_multiple).collect();
            for operator in [Div, Rem, DivSigned, RemSigned] {
                check(&with_constant(&variables(operator, &[width; 2], width), 1, divisor), 100, &dividends);
            }
        }
    }
}

/// The operands change right after the start.
#[test]
fn a_serial_divider_gives_what_the_pipelined_one_does() {
    let mut source = Source(6);
    for (operator, width) in [Div, Rem, DivSigned, RemSigned].into_iter().flat_map(|it| [(it, 13), (it, 32), (it, 64)])
    {
        let spec = variables(operator, &[width; 2], width);
        let divider = SerialDivider::new(&spec, Target::Ecp5, 100).unwrap();
        let hw = Builder::new("divider", "");
        hw.output("result", divider.build(hw.input("start", 1), hw.input("a", width), hw.input("b", width)));
        let mut sim = Simulator::new(&hw.finish().unwrap());
        let [start, a, b, result] = ["start", "a", "b", "result"].map(|name| sim.port(name));
        let ends = [0, 1, mask(width), 1 << (width - 1), mask(width - 1)];
        let corners = ends.into_iter().flat_map(|a| ends.map(|b| [a, b, 0]));
        for [dividend, divisor, _] in corners.chain(cases(&spec, 300, &mut source)) {
            let words = [dividend, divisor].map(|bits| Word { bits: bits & mask(width), width });
            for cycle in 0..=divider.timing().latency {
                let [dividend, divisor] = words.map(|word| if cycle == 0 { word.bits } else { source.integer(width) });
                sim.set(start, (cycle == 0).into());
                sim.set(a, dividend);
                sim.set(b, divisor);
                sim.clock();
            }
            assert_eq!(sim.get(result), operator.evaluate(&words, width), "{operator:?} of {words:x?}");
        }
    }
}
