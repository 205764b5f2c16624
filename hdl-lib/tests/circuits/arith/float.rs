//! The functional units for floats, against the CPU.

use super::operands::{Floats, Source};
use super::{CLOCKS_MHZ, Case, check, variables, with_constant};
use hdl_lib::arith::Operator::{self, *};
use hdl_lib::arith::{Operand, Rounding, Word};
use hdl_lib::mask;
use std::sync::LazyLock;

static MILLION_PAIRS: LazyLock<Vec<Case>> = LazyLock::new(|| Floats(32).pairs(1_000_000));

const ARITHMETIC: [Operator; 7] = [FloatAdd, FloatAddMagnitudes, FloatSub, FloatMul, FloatDiv, FloatMin, FloatMax];
const COMPARISONS: [Operator; 3] = [FloatEqual, FloatLess, FloatLessEqual];

fn check_pairs(operator: Operator, width: u32, clock_mhz: u32, cases: &[Case]) {
    let result = if COMPARISONS.contains(&operator) { 1 } else { width };
    check(&variables(operator, &[width, width], result), clock_mhz, cases);
}

#[test]
fn f32_sums_on_a_million_pairs() {
    check_pairs(FloatAdd, 32, 100, &MILLION_PAIRS);
    check_pairs(FloatSub, 32, 100, &MILLION_PAIRS);
}

#[test]
fn f32_products_and_quotients_on_a_million_pairs() {
    check_pairs(FloatMul, 32, 100, &MILLION_PAIRS);
    check_pairs(FloatDiv, 32, 100, &MILLION_PAIRS);
}

#[test]
fn f32_comparisons_on_a_million_pairs() {
    COMPARISONS.into_iter().for_each(|operator| check_pairs(operator, 32, 100, &MILLION_PAIRS));
}

#[test]
fn binary_operators_in_both_formats_at_every_depth() {
    for width in [32, 64] {
        let cases = Floats(width).pairs(60_000);
        for operator in ARITHMETIC.into_iter().chain(COMPARISONS) {
            for (part, clock_mhz) in cases.chunks(cases.len().div_ceil(CLOCKS_MHZ.len())).zip(CLOCKS_MHZ) {
                check_pairs(operator, width, clock_mhz, part);
            }
        }
    }
}

#[test]
fn a_constant_operand_changes_no_result() {
    for width in [32, 64] {
        let cases = &Floats(width).pairs(400)[5000..];
        let constants = Floats(width).edges().into_iter().step_by(if width == 32 { 3 } else { 8 });
        for (count, constant) in constants.enumerate() {
            for operator in [FloatAdd, FloatAddMagnitudes, FloatMul, FloatDiv, FloatEqual, FloatLessEqual] {
                let spec =
                    variables(operator, &[width, width], if COMPARISONS.contains(&operator) { 1 } else { width });
                check(&with_constant(&spec, usize::from(count % 3 != 2), constant), 100, cases);
            }
        }
    }
}

/// Each constant gives a shifter of another reach, to the left or to the right.
#[test]
fn products_with_constants_of_every_size() {
    let cases = &Floats(32).pairs(1500)[5000..];
    let spec = variables(FloatMul, &[32; 2], 32);
    for power in [-126, -26, -25, -24, -23, -16, -8, -4, -3, -2, -1, 0, 1, 2, 3, 4, 7, 8, 16, 22, 23, 24, 25, 127] {
        for factor in [1.0, -1.5, 1.9999999] {
            check(&with_constant(&spec, 1, (factor * 2f32.powi(power)).to_bits().into()), 100, cases);
        }
    }
}

/// Roots of awkward numbers have squares at both ends of the range.
#[test]
fn squares() {
    for width in [32, 64] {
        let root = |bits: u64| FloatSqrt.evaluate(&[Word { bits: bits & mask(width - 1), width }], width);
        let pairs = Floats(width).pairs(20_000).into_iter();
        let cases: Vec<Case> = pairs
            .flat_map(|[a, b, _]| [a, root(a), root(a) ^ b & 3, root(a).saturating_sub(b & mask(width - 8))])
            .map(|a| [a; 3])
            .collect();
        let mut spec = variables(FloatMul, &[width; 2], width);
        spec.operands[1] = Operand::Repeated;
        check(&spec, 100, &cases);
    }
}

/// A last digit is corrected by the sign of a remainder, which is closest to zero for these.
#[test]
fn quotients_and_roots_beside_an_exact_result_or_a_tie() {
    let mut source = Source(4);
    for width in [32, 64] {
        let apply = |operator: Operator, a, b| operator.evaluate(&[a, b].map(|bits| Word { bits, width }), width);
        let (mut quotients, mut roots) = (Vec::new(), Vec::new());
        for [result, divisor, _] in Floats(width).pairs(15_000) {
            for operand in [result, result & !mask(width / 2)] {
                let step = source.bits() % 3;
                let beside = |bits: u64| bits.wrapping_add(step).wrapping_sub(1) & mask(width);
                quotients.push([beside(apply(FloatMul, operand, divisor)), divisor, 0]);
                roots.push([beside(apply(FloatMul, operand, operand ^ source.bits() & 1)), 0, 0]);
            }
        }
        check_pairs(FloatDiv, width, 100, &quotients);
        check(&variables(FloatSqrt, &[width], width), 100, &roots);
    }
}

/// An estimate is worst at the ends of each line of its table, and a digit is then worst for a large dividend.
#[test]
fn quotients_and_roots_at_the_ends_of_the_lines() {
    let mut source = Source(5);
    for (width, fraction) in [(32, 23), (64, 52)] {
        let one = mask(width - fraction - 2) << fraction;
        let case = |count: u64| {
            let end = one + ((count % 129) << (fraction - 6));
            let mut offset = || source.bits() & mask(fraction - 13);
            [end + offset() - offset(), one + mask(fraction) - 64 * offset()]
        };
        let cases: Vec<[u64; 2]> = (0..60_000).map(case).collect();
        check_pairs(FloatDiv, width, 100, &Vec::from_iter(cases.iter().map(|&[end, large]| [large, end, 0])));
        check(&variables(FloatSqrt, &[width], width), 100, &Vec::from_iter(cases.iter().map(|&[end, _]| [end; 3])));
    }
}

#[test]
fn multiply_add_rounds_once() {
    for width in [32, 64] {
        let product = |a, b| FloatMul.evaluate(&[a, b].map(|bits| Word { bits, width }), width);
        let cases = Floats(width).triples(&Floats(width).pairs(40_000), product);
        check(&variables(FloatMulAdd, &[width; 3], width), 100, &cases);
    }
}

#[test]
fn unary_operators_in_both_formats() {
    let roundings = [Rounding::Floor, Rounding::Ceil, Rounding::Trunc, Rounding::Round, Rounding::TiesEven];
    for (width, other) in [(32, 64), (64, 32)] {
        let cases = Floats(width).pairs(40_000);
        for operator in roundings.map(FloatRound).into_iter().chain([FloatSqrt]) {
            check(&variables(operator, &[width], width), 100, &cases);
        }
        check(&variables(FloatConvert, &[width], other), 100, &cases);
    }
}

#[test]
fn conversions_with_integers_of_any_width() {
    let mut source = Source(3);
    for float in [32, 64] {
        let random: Vec<u64> = (0..3000).map(|_| Floats(float).any(&mut source)).collect();
        let floats: Vec<Case> = Floats(float).edges().into_iter().chain(random).map(|bits| [bits; 3]).collect();
        for integer in [1, 2, 3, 8, 16, 24, 25, 26, 32, 33, 53, 54, 64] {
            let integers: Vec<Case> = (0..3000).map(|_| [source.integer(integer); 3]).collect();
            for signed in [false, true] {
                check(&variables(FloatToInt { signed }, &[float], integer), 100, &floats);
                check(&variables(IntToFloat { signed }, &[integer], float), 100, &integers);
            }
        }
    }
}
