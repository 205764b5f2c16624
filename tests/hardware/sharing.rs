//! Operations that take turns on a unit, and macro units.

#[path = "../../benches/figures/clustering/kernels.rs"]
mod kernels;

use crate::common::*;
use kernels::*;
use sopencl::{Result, prelude::*};

const N: usize = 40;

fn rows<T, const LENGTH: usize>(seed: u64, element: impl Fn(u32) -> T) -> Vec<[T; LENGTH]> {
    words(N * LENGTH, seed).chunks(LENGTH).map(|row| std::array::from_fn(|k| element(row[k]))).collect()
}

fn interval(ii: u32) -> Config {
    Config::default().target_ii(ii)
}

#[track_caller]
fn assert_reports(report: &Report, lines: &[&str]) {
    let text = report.to_string();
    assert!(lines.iter().all(|line| text.contains(line)), "{lines:?} in\n{text}");
}

/// Verifies a kernel under stalls at each interval, and that clustering adds no area. Gives whether it ever saved any.
macro_rules! clusters {
    ($kernel:ident, $intervals:expr, $arguments:expr) => {{
        let mut saves = false;
        for ii in $intervals {
            let [with, without] =
                [true, false].map(|clustering| $kernel::compile(&interval(ii).clustering(clustering)));
            let (with, without) = (with?, without?);
            with.testbench().random_stalls(ii.into()).verify(NdRange::over(N), $arguments)?;
            assert_eq!(with.report().intervals(), [ii]);
            let [with, without] = [with, without].map(|design| design.estimate(Target::Xilinx7));
            assert!(with.luts <= without.luts && with.dsps <= without.dsps, "{with:?} against {without:?}");
            saves |= with.luts < without.luts;
        }
        saves
    }};
}

#[test]
fn macro_units_keep_results_and_save_area() -> Result<()> {
    let (pixels, others) = (rows(1, |word| word as u8), rows(2, |word| word as u8));
    let (samples, lines) = (rows(3, |word| word as i16 >> 4), rows(4, |word| word as i16 >> 8));
    assert!(clusters!(scramble, [3, 4], (&mut rows(5, |word| word),)));
    assert!(clusters!(half_samples, [8], (&pixels, &mut [[0; 8]; N])));
    assert!(clusters!(block_distance, [4], (&pixels, &others, &mut [0; N])));
    assert!(clusters!(sort8, [5], (&mut rows(6, |word| word as u16),)));
    assert!(clusters!(
        transform4x4,
        [4],
        (&mut lines.iter().map(|&line| [line, lines[0], lines[1], line]).collect::<Vec<_>>(),)
    ));
    clusters!(dct8, [2, 8], (&samples, &mut [[0; 8]; N]));
    Ok(())
}

#[test]
fn the_report_lists_macro_units() -> Result<()> {
    assert_reports(scramble::compile(&interval(4))?.report(), &["macro units", "× add", "× xor", "4 turns"]);
    for config in [interval(1), interval(4).clustering(false)] {
        assert!(!scramble::compile(&config)?.report().to_string().contains("macro units"));
    }
    Ok(())
}

#[kernel]
fn polynomial(coefficients: [f32; 17], v: &mut [f32]) {
    let x = v[global_id(0)];
    let mut sum = coefficients[0];
    #[unroll]
    for k in 1..17 {
        sum = sum * x + coefficients[k];
    }
    v[global_id(0)] = sum;
}

#[test]
fn an_interval_of_eight_needs_an_eighth_of_the_float_units() -> Result<()> {
    let design = polynomial::compile(&interval(8))?;
    assert_reports(design.report(), &["II 8", "2 × float_add, 32", "2 × float_mul, 32"]);
    let run = design.verify(NdRange::over(256), (std::array::from_fn(|k| k as f32), &mut floats(256, 1)))?;
    assert_near_floor(&run, 8 * 256, 400);
    Ok(())
}

#[test]
fn a_unit_limit_sets_the_interval() -> Result<()> {
    let design = polynomial::compile(&Config::default().unit_limit(UnitKind::FloatMultiply, 3))?;
    assert_reports(design.report(), &["II 6", "unit_limit", "3 × float_mul, 32", "3 × float_add, 32"]);
    design.testbench().random_stalls(1).verify(NdRange::over(N), ([0.3; 17], &mut floats(N, 1)))?;
    let error = polynomial::compile(&Config::default().unit_limit(UnitKind::Divide, 0)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    Ok(())
}

#[kernel]
fn mixed(rows: &[[i16; 4]], reals: &mut [[f32; 4]], products: &mut [[i32; 2]]) {
    let i = global_id(0);
    let ([a, b, c, d], [w, x, y, z]) = (rows[i], reals[i]);
    reals[i] = [w + x, w - x, 1.5 - y, z - 2.5];
    products[i] = [i32::from(a) * i32::from(b), i32::from(c as i8) * i32::from(d as i8)];
}

#[test]
fn one_unit_adds_and_subtracts_and_another_multiplies_at_two_widths() -> Result<()> {
    let design = mixed::compile(&interval(4).unit_limit(UnitKind::Multiply, 1))?;
    assert_reports(design.report(), &["1 × float_add", "1 × mul"]);
    assert!(!design.report().to_string().contains("float_sub"));
    let (words, mut reals) = (rows(1, |word| word as i16), rows(2, |word| word as i32 as f32 / 1e9));
    design.verify(NdRange::over(N), (&words, &mut reals, &mut [[0; 2]; N]))?;
    Ok(())
}

#[kernel(group = [1])]
fn sum_of_fourth_powers(x: &[f32], out: &mut [f32; 1]) {
    let mut sum = 0.0;
    for &x in x {
        sum += x * x * x * x;
    }
    out[0] = sum;
}

#[test]
fn the_room_that_a_recurrence_leaves_is_used() -> Result<()> {
    let design = sum_of_fourth_powers::compile(&Config::default().clock_mhz(150))?;
    assert_reports(design.report(), &["1 × float_mul", "a recurrence"]);
    let ii = design.report().intervals().into_iter().max().unwrap() as usize;
    assert_near_floor(&design.verify(NdRange::over(1), (&floats(200, 1), &mut [0.0]))?, 200 * ii, 200);
    Ok(())
}

#[kernel]
fn scale(v: &mut [f32], a: f32, b: f32, c: f32) {
    v[global_id(0)] = v[global_id(0)] * (a / b) + b / c;
}

#[test]
fn what_runs_once_a_launch_shares_its_large_units() -> Result<()> {
    let design = scale::compile(&Config::default())?;
    assert_reports(design.report(), &["1 × float_div", "II 1"]);
    design.verify(NdRange::over(N), (&mut floats(N, 1), 3.0, 7.0, 11.0))?;
    Ok(())
}

/// A pattern inside a recurrence, beside a table and an exit that depends on the data.
#[kernel]
fn stir(seeds: &[u32], out: &mut [u32]) {
    let (mut a, mut b, mut seen) = (seeds[global_id(0)], 0x9e37_79b9u32, [0u32; 8]);
    for _ in 0..6 {
        #[unroll]
        for k in 1..5 {
            a = a.wrapping_mul(b | 1).wrapping_add(k) ^ (b >> 3);
            b = b.wrapping_sub(a).rotate_left(5);
        }
        seen[a as usize % 8] ^= b;
        if a % 16 == 0 {
            break;
        }
    }
    out[global_id(0)] = a ^ seen[b as usize % 8];
}

#[test]
fn sharing_keeps_results_in_loops_with_recurrences_and_lanes() -> Result<()> {
    let one_multiplier = Config::default().unit_limit(UnitKind::Multiply, 1);
    for config in [interval(2).lanes(2), interval(5).clock_mhz(250), interval(32), one_multiplier.lanes(2)] {
        let design = stir::compile(&config)?;
        assert!(design.accelerator().tasks[0].plan.shared_units().next().is_some(), "{config:?}");
        design.testbench().random_stalls(3).verify(NdRange::over(N), (&words(N, 1), &mut [0; N]))?;
    }
    Ok(())
}

#[kernel]
fn around_a_recurrence(x: &[f32], y: &mut [f32], by: [f32; 3]) {
    let (i, mut sum) = (global_id(0), 0.0);
    let start = x[i] / by[0] / by[1] / by[2];
    #[unroll(1)]
    for k in 0..3 {
        sum = (sum + start) * x[i + k] / start;
    }
    y[i] = sum;
}

#[test]
fn the_code_around_an_interleaved_loop_shares_at_full_rate() -> Result<()> {
    let design = around_a_recurrence::compile(&Config::default())?;
    let report = design.report().to_string();
    assert!(report.contains("interleaves") && report.contains("2 × float_div"), "{report}");
    let run = design.verify(NdRange::over(2000), (&floats(2002, 1), &mut [0.0; 2000], [0.3, 1.7, -5.0]))?;
    assert_near_floor(&run, 3 * 2000, 450);
    Ok(())
}
