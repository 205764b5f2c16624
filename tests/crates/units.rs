//! The circuits of the narrow float formats, against `half`.

use crate::awkward;
use half::{bf16, f16};
use hdl_lib::arith::{Format, Operand, Operator, Unit, UnitSpec, Word};
use hdl_lib::sim::Simulator;
use hdl_lib::target::Target;

/// Holds the unit and [`Operator::evaluate`] to `expected`, where all NaNs are alike.
fn check(operator: Operator, operands: &[Operand], width: u32, cases: &[[u64; 2]], expected: impl Fn([u64; 2]) -> u64) {
    let spec = UnitSpec { operator, operands: operands.to_vec(), width };
    let mut sim = Simulator::new(&Unit::new(&spec, Target::Ecp5, 1).netlist());
    let variables = operands.iter().filter(|operand| matches!(operand, Operand::Variable { .. })).count();
    let pins: Vec<_> = ["a", "b"][..variables].iter().map(|name| sim.port(name)).collect();
    let (Operand::Variable { width: operand_width }, result) = (operands[0], sim.port("result")) else {
        unreachable!()
    };
    for &case in cases {
        pins.iter().zip(case).for_each(|(&pin, bits)| sim.set(pin, bits));
        sim.clock();
        let expected =
            Format::find(width).map_or(expected(case), |format| format.encode(format.decode(expected(case))));
        let evaluated = operator.evaluate(&case.map(|bits| Word { bits, width: operand_width }), width);
        assert_eq!([sim.get(result), evaluated], [expected; 2], "{spec:?} of {case:x?}");
    }
}

macro_rules! formats {
    ($($module:ident: $T:ident, $format:expr;)*) => {$(
        mod $module {
            use super::*;

            const WIDTH: u32 = 16 + $format.padding;
            const VARIABLE: Operand = Operand::Variable { width: WIDTH };

            fn word(float: $T) -> u64 {
                u64::from(float.to_bits()) << $format.padding
            }

            fn float(word: u64) -> $T {
                $T::from_bits((word >> $format.padding) as u16)
            }

            fn every_word() -> impl Iterator<Item = u64> {
                (0..=u16::MAX).map(|bits| word($T::from_bits(bits)))
            }

            const ARITHMETIC: [(Operator, fn($T, $T) -> $T); 5] = [
                (Operator::FloatAdd, |a, b| a + b),
                (Operator::FloatAddMagnitudes, |a, b| a.copysign($T::ONE) + b.copysign($T::ONE)),
                (Operator::FloatSub, |a, b| a - b),
                (Operator::FloatMul, |a, b| a * b),
                (Operator::FloatDiv, |a, b| a / b),
            ];

            /// Each number meets an awkward one, one of its own size, and one of any size.
            #[test]
            fn every_number_with_three_others() {
                let partners = |(a, (odd, near)): (u64, ($T, u16))| {
                    let any = $T::from_bits(float(a).to_bits().wrapping_mul(40_503));
                    [[word(odd), a], [a, a ^ word($T::from_bits(near & 0x8fff))], [a, word(any)]]
                };
                let cases: Vec<_> = every_word().zip(awkward(1 << 16)).flat_map(partners).collect();
                for (operator, apply) in ARITHMETIC {
                    check(operator, &[VARIABLE; 2], WIDTH, &cases, |[a, b]| word(apply(float(a), float(b))));
                }
                check(Operator::FloatEqual, &[VARIABLE; 2], 1, &cases, |[a, b]| (float(a) == float(b)).into());
                check(Operator::FloatLess, &[VARIABLE; 2], 1, &cases, |[a, b]| (float(a) < float(b)).into());
                check(Operator::FloatLessEqual, &[VARIABLE; 2], 1, &cases, |[a, b]| (float(a) <= float(b)).into());
            }

            /// Each of these has a shifter of another reach.
            #[test]
            fn constants_and_squares() {
                let all: Vec<_> = every_word().map(|a| [a; 2]).collect();
                check(Operator::FloatMul, &[VARIABLE, Operand::Repeated], WIDTH, &all, |[a,
                    _]| word(float(a) * float(a)));
                let powers = [-14, -11, -8, -3, -1, 0, 1, 4, 9, 15].map(|power| 2f32.powi(power));
                let usual = powers.into_iter().flat_map(|power| [power, -1.7 * power]).map($T::from_f32);
                for constant in usual.chain([$T::MAX, $T::MIN_POSITIVE, $T::MAX_SUBNORMAL, $T::ZERO, $T::INFINITY]) {
                    let cases: Vec<_> = every_word().step_by(29).map(|a| [a, word(constant)]).collect();
                    let operands = [VARIABLE, Operand::Constant(Word { bits: word(constant), width: WIDTH })];
                    for (operator, apply) in ARITHMETIC {
                        check(operator, &operands, WIDTH, &cases, |[a, _]| word(apply(float(a), constant)));
                    }
                }
            }

            #[test]
            fn conversions_of_every_number_and_tie() {
                let all: Vec<_> = every_word().map(|a| [a; 2]).collect();
                check(Operator::FloatConvert, &[VARIABLE], 32, &all, |[a, _]| float(a).to_f32().to_bits().into());
                check(Operator::FloatConvert, &[VARIABLE], 64, &all, |[a, _]| float(a).to_f64().to_bits());

                let half_step = 1 << (22 - $format.fraction);
                let around =
                    |a| [0, half_step - 1, half_step, half_step + 1].map(|more| float(a).to_f32().to_bits() + more);
                let singles = every_word().filter(|&a| !float(a).is_nan()).flat_map(around).chain(awkward(50_000));
                let singles: Vec<_> = singles.map(|bits| [u64::from(bits); 2]).collect();
                let single = |bits: u64| f32::from_bits(bits as u32);
                let from = |width| [Operand::Variable { width }];
                check(Operator::FloatConvert, &from(32), WIDTH, &singles, |[a, _]| word($T::from_f32(single(a))));
                let doubles: Vec<_> =
                    singles.iter().step_by(3).map(|&[a, _]| [f64::from(single(a)).to_bits(); 2]).collect();
                let expected = |[a, _]: [u64; 2]| word($T::from_f32(f64::from_bits(a) as f32));
                check(Operator::FloatConvert, &from(64), WIDTH, &doubles, expected);
            }
        }
    )*};
}

formats! {
    binary16: f16, Format::HALF;
    bfloat16: bf16, Format::BRAIN;
}
