//! The functional units for floats, against the CPU.

use super::operands::{Floats, Source};
use super::{CLOCKS_MHZ, Case, check, variables, with_constant};
use hdl_lib::arith::Operator::{self, *};
use hdl_lib::arith::{Rounding, Word};
use std::sync::LazyLock;

static MILLION_PAIRS: LazyLock<Vec<Case>> = LazyLock::new(|| Floats(32).pairs(1_000_000));

const ARITHMETIC: [Operator; 6] = [FloatAdd, FloatSub, FloatMul, FloatDiv, FloatMin, FloatMax];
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
            for operator in [FloatAdd, FloatMul, FloatDiv] {
                let spec = variables(operator, &[width, width], width);
                check(&with_constant(&spec, usize::from(count % 3 != 2), constant), 100, cases);
            }
        }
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
