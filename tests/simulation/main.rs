//! The testbench, its engines, the HTML report and the rust-hdl block, as a user meets them.

mod broken;
mod dram;
mod embedded;
mod engines;
mod report;
mod runs;
mod walkthrough;
mod waveforms;

use sopencl::Result;
use sopencl::prelude::*;
use std::fmt::Debug;
use std::sync::LazyLock;

#[kernel]
fn scale(factor: u64, input: &[u16], output: &mut [u64]) {
    let i = global_id(0);
    output[i] = factor * input[i] as u64;
}

/// Beyond 32 bits, so that both of its registers matter.
const FACTOR: u64 = 0x3_0000_0005;

static SCALE: LazyLock<Design<scale>> = LazyLock::new(|| scale::compile(&Config::default()).unwrap());

/// Verifies `scale` on `n` elements. The output must be right after a success, and untouched after an error.
fn run_scale(bench: Testbench<'_, scale>, n: u16) -> Result<Run> {
    let (input, mut output): (Vec<u16>, _) = ((0..n).collect(), vec![7; n.into()]);
    let run = bench.verify(NdRange::over(input.len()), (FACTOR, &input, &mut output));
    assert_eq!(output, Vec::from_iter((0..n.into()).map(|i: u64| if run.is_ok() { FACTOR * i } else { 7 })));
    run
}

#[track_caller]
fn assert_fails(result: Result<impl Debug>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    words.iter().for_each(|word| assert!(error.to_string().contains(word), "no {word:?} in: {error}"));
}
