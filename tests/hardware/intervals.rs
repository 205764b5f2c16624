//! The interval that the report forecasts is the one that a run sees, for slow loops too.

use crate::common::*;
use sopencl::{Kernel, Result, prelude::*};

/// How far a run may lie outside the forecast.
const TOLERANCE: f64 = 1.25;
/// A range that is wider than this says too little, unless data decides.
const NARROW: f64 = 1.5;

/// The fewest and the most cycles that the report allows for its last loop.
fn forecast(report: &str, iterations: usize, instances: usize) -> [f64; 2] {
    let (_, line) = report.rsplit_once(": II ").unwrap();
    let (line, _) = line.split_once(", depth").unwrap();
    let (interval, pause) = line.trim_end_matches(" an instance").split_once(", plus ").unwrap_or((line, "0"));
    let [interval, pause] = [interval, pause].map(|range| {
        let (least, most) = range.split_once(" to ").unwrap_or((range, range));
        [least, most].map(|number| number.parse::<f64>().unwrap())
    });
    [0, 1].map(|at| interval[at] * iterations as f64 + pause[at] * instances as f64)
}

#[track_caller]
fn assert_forecast<K: Kernel>(design: &Design<K>, run: &Run, iterations: usize, instances: usize, widest: f64) {
    let report = design.report().to_string();
    let [least, most] = forecast(&report, iterations, instances);
    let is_near = (least / TOLERANCE..most * TOLERANCE).contains(&(run.cycles() as f64));
    assert!(is_near && most <= least * widest, "{} cycles, forecast as {least} to {most} by {report}", run.cycles());
}

#[track_caller]
fn assert_says<K: Kernel>(design: &Design<K>, said: &[&str], unsaid: &[&str]) {
    let report = design.report().to_string();
    assert!(said.iter().all(|words| report.contains(words)), "{report}");
    assert!(!unsaid.iter().any(|words| report.contains(words)), "{report}");
}

/// A permutation of `0..n` with one cycle, for a power of two.
fn scattered(n: u32) -> Vec<u32> {
    (0..n).map(|i| i.wrapping_mul(1_664_525).wrapping_add(1_013_904_223) % n).collect()
}

#[test]
fn a_chain_of_float_operations() -> Result<()> {
    #[kernel(group = [1])]
    fn filter(x: &[f32], y: &mut [f32]) {
        let mut level = 0.0;
        for i in 0..x.len() {
            let kept = level * 0.7;
            level = kept + x[i];
            y[i] = level;
        }
    }
    const LINE: u32 = line!() - 5;
    let design = filter::compile(&Config::default())?;
    let run = design.verify(NdRange::single(), (&floats(1000, 1), &mut [0.0; 1000]))?;
    assert_forecast(&design, &run, 1000, 1, 1.0);
    let chain = format!("its chain is float_mul ({0}:{LINE}) → float_add ({0}:{1})", file!(), LINE + 1);
    assert_says(&design, &["through `level`", &chain], &["in a variable"]);
    Ok(())
}

#[test]
fn addresses_that_data_decides() -> Result<()> {
    #[kernel(group = [1])]
    fn deposit(bins: &[u32], weights: &[f32], totals: &mut [f32]) {
        for i in 0..bins.len() {
            totals[bins[i] as usize] += weights[i];
        }
    }
    let design = deposit::compile(&Config::default())?;
    let [least, most] = forecast(&design.report().to_string(), 1024, 1);
    let cycles = |bins: &[u32]| {
        let run = design.verify(NdRange::single(), (bins, &floats(1024, 1), &mut [0.0; 1024]))?;
        assert_forecast(&design, &run, 1024, 1, f64::INFINITY);
        Ok::<_, sopencl::Error>(run.cycles() as f64)
    };
    assert!(cycles(&Vec::from_iter(0..1024))? < 3.0 * least && cycles(&[7; 1024])? > most / NARROW);
    assert_says(&design, &["only where their addresses match", "load of `totals` → float_add"], &["in a variable"]);
    Ok(())
}

#[test]
fn a_chase_of_pointers() -> Result<()> {
    #[kernel(group = [1])]
    fn near(next: &[u32; 256], steps: usize, out: &mut [u32]) {
        let mut at = 0;
        for _ in 0..steps {
            at = next[at as usize];
        }
        out[0] = at;
    }
    #[kernel(group = [1])]
    fn far(next: &[u32], steps: usize, out: &mut [u32]) {
        let mut at = 0;
        for _ in 0..steps {
            at = next[at as usize];
        }
        out[0] = at;
    }
    let design = near::compile(&Config::default())?;
    let run = design.verify(NdRange::single(), (&scattered(256).try_into().unwrap(), 1000, &mut [0]))?;
    assert_forecast(&design, &run, 1000, 1, NARROW);
    let design = far::compile(&Config::default())?;
    for n in [64, 1 << 16] {
        let run = design.verify(NdRange::single(), (&scattered(n), 1000, &mut [0]))?;
        assert_forecast(&design, &run, 1000, 1, 8.0);
    }
    assert_says(&design, &["load of `next`"], &["in a variable"]);
    Ok(())
}

#[test]
fn a_bus_that_cannot_keep_up() -> Result<()> {
    #[kernel]
    fn blend(a: &[u64], b: &[u64], c: &[u64], out: &mut [u64]) {
        let i = global_id(0);
        out[i] = a[i] ^ b[i] ^ c[i];
    }
    let x = Vec::from_iter(0..2000);
    for (bus_bits, said) in [(32, "II 6,"), (128, "II 1.5,"), (256, "II 1,")] {
        let design = blend::compile(&Config::default().bus_bits(bus_bits))?;
        let run = design.verify(NdRange::over(2000), (&x, &x, &x, &mut [0; 2000]))?;
        assert_forecast(&design, &run, 2000, 1, 1.0);
        assert_says(&design, &[said], &[]);
        assert_eq!(design.report().to_string().contains("raise bus_bits"), bus_bits < 256);
    }
    Ok(())
}

#[test]
fn ports_that_take_turns() -> Result<()> {
    #[kernel]
    fn count_four(words: &[u32], counts: &mut [u32; 256]) {
        for byte in words[global_id(0)].to_le_bytes() {
            atomic_add(&mut counts[byte as usize], 1);
        }
    }
    let design = count_four::compile(&Config::default())?;
    let words = Vec::from_iter((0..2000u32).map(|i| i.wrapping_mul(2_654_435_761)));
    let run = design.verify(NdRange::over(2000), (&words, &mut [0; 256]))?;
    assert_forecast(&design, &run, 2000, 1, NARROW);
    assert_says(&design, &["4 turns an iteration at the ordering point of `counts`"], &[]);
    Ok(())
}

#[test]
fn short_instances_that_wait_for_each_other() -> Result<()> {
    #[kernel(group = [1])]
    fn descend(rows: &[[u32; 12]; 64], steps: usize, out: &mut [u32]) {
        let mut row = 0;
        for _ in 0..steps {
            let mut hash = 0u32;
            for column in 0..12 {
                hash = hash.rotate_left(5) ^ rows[row][column];
            }
            row = hash as usize % 64;
        }
        out[0] = row as u32;
    }
    let design = descend::compile(&Config::default())?;
    let rows = std::array::from_fn(|row| std::array::from_fn(|column| (row * 977 + column * column * 31) as u32));
    let run = design.verify(NdRange::single(), (&rows, 200, &mut [0]))?;
    assert_forecast(&design, &run, 200 * 12, 200, NARROW);
    Ok(())
}

#[test]
fn iterations_that_share_an_array() -> Result<()> {
    #[kernel(group = [1])]
    fn pick(keys: &[u32], out: &mut [u32]) {
        for i in 0..keys.len() {
            let mut table = [0; 40];
            for k in 0..40 {
                table[k] = keys[i].rotate_left(k as u32);
            }
            out[i] = table[keys[i] as usize % 32];
        }
    }
    let design = pick::compile(&Config::default())?;
    let run = design.verify(NdRange::single(), (&scattered(128), &mut [0; 128]))?;
    let cycles = f64::from(design.report().intervals()[0]) * 128.0;
    assert!((cycles / TOLERANCE..cycles * TOLERANCE).contains(&(run.cycles() as f64)), "{}", design.report());
    Ok(())
}

#[test]
fn an_exit_that_data_decides() -> Result<()> {
    #[kernel(group = [1])]
    fn settle(start: f32, out: &mut [u32]) {
        let (mut level, mut steps) = (start, 0);
        while level > 1.0 {
            level /= 1.01;
            steps += 1;
        }
        out[0] = steps;
    }
    let (design, mut steps) = (settle::compile(&Config::default())?, [0]);
    let run = design.verify(NdRange::single(), (1e3, &mut steps))?;
    assert_forecast(&design, &run, steps[0] as usize, 1, NARROW);
    Ok(())
}

#[test]
fn a_recurrence_through_memory_at_a_distance_that_a_launch_gives() -> Result<()> {
    #[kernel(group = [1])]
    fn echo(x: &mut [f32], delay: usize) {
        for i in delay..x.len() {
            x[i] += 0.3 * x[i - delay];
        }
    }
    let design = echo::compile(&Config::default())?;
    for delay in [1, 4, 500] {
        let run = design.verify(NdRange::single(), (&mut floats(2000, 1), delay))?;
        assert_forecast(&design, &run, 2000 - delay, 1, f64::INFINITY);
    }
    Ok(())
}

#[test]
fn a_pass_tells_what_it_did_under_its_loop() -> Result<()> {
    #[kernel]
    fn transpose(from: &[f32], to: &mut [f32], n: usize) {
        to[global_id(0) * n + global_id(1)] = from[global_id(1) * n + global_id(0)];
    }
    let report = transpose::compile(&Config::default())?.report().to_string();
    let mut after_loop = report.lines().skip_while(|line| !line.contains(": II ")).skip(1);
    assert!(after_loop.next().unwrap().starts_with("    - interchanged, so that"), "{report}");
    Ok(())
}
