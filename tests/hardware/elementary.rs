//! The elementary functions in hardware: the native run's bits, a result in every cycle, and their sizes.

use crate::common::{assert_near_floor, floats, words};
use sopencl::{Result, prelude::*};

/// Holds each function of `x` and `y` to the most DSP blocks of an ECP5 that it may take in each format.
macro_rules! functions {
    ($($name:ident($($second:ident)?): $single:literal, $double:literal;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            functions!(@format $name($($second)?), f32, $single);
            functions!(@format $name($($second)?), f64, $double);
            Ok(())
        }
    )*};
    (@format $name:ident($($second:ident)?), $real:ident, $dsps:literal) => {{
        #[kernel]
        fn apply(pairs: &[[$real; 2]], out: &mut [$real]) {
            $(let $second = pairs[global_id(0)][1];)?
            out[global_id(0)] = pairs[global_id(0)][0].$name($($second)?);
        }
        let edges = [0.0, 1.0, 0.5, $real::from_bits(5), $real::MIN_POSITIVE, $real::MAX, $real::INFINITY, $real::NAN];
        let any = words(60, 1).into_iter().map(|word| f32::from_bits(word) as $real);
        let usual = floats(420, 2).into_iter().zip([1.0, 9.0, 800.0].repeat(140)).map(|(x, scale)| x as $real * scale / 1.1);
        let all: Vec<$real> = edges.into_iter().flat_map(|x| [x, -x]).chain(any).chain(usual).collect();
        let pairs: Vec<_> = (0..all.len()).map(|at| [all[at], all[at * 7 % all.len()]]).collect();
        let design = apply::compile(&Config::default())?;
        let run = design.verify(NdRange::over(pairs.len()), (&pairs, &mut vec![0.0; pairs.len()]))?;
        assert_near_floor(&run, pairs.len(), 300);
        let area = design.estimate(Target::Ecp5);
        println!("{} of {}: {area}, {} cycles", stringify!($name), stringify!($real), run.cycles());
        assert!(area.dsps <= $dsps, "{area}");
    }};
}

functions! {
    exp2(): 10, 50;
    exp_m1(): 34, 154;
    log2(): 18, 89;
    log10(): 23, 103;
    ln_1p(): 22, 133;
    log(base): 29, 227;
    tan(): 24, 102;
    asin(): 20, 89;
    acos(): 20, 89;
    atan(): 27, 123;
    atan2(run): 27, 123;
    sinh(): 34, 154;
    cosh(): 30, 145;
    tanh(): 26, 96;
    hypot(other): 18, 62;
    cbrt(): 14, 80;
    exp(): 11, 70;
    ln(): 11, 103;
}

#[test]
fn a_loop_with_a_bounded_float_may_carry_values_of_other_widths() -> Result<()> {
    #[kernel(group = [1])]
    fn peaks(x: &[f32], out: &mut [f32]) {
        let (mut is_odd, mut count) = (false, 0u8);
        for i in 0..x.len() {
            (is_odd, count) = (is_odd != (x[i] > 0.0), count.wrapping_add(3));
            out[i] = x[i].max(0.5) * if is_odd { f32::from(count) } else { 1.0 };
        }
    }
    peaks::compile(&Config::default())?.verify(NdRange::single(), (&floats(20, 3), &mut [0.0; 20])).map(drop)
}
