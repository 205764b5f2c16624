//! The listings of `docs/internals/walkthrough.md` are real output.
//!
//! A listing names its stage after its language, as in "```text promote". Its lines must occur in that stage's output,
//! in order and whatever their indentation. A line of `..` stands for lines that are left out.

use sopencl::Result;
use sopencl::prelude::*;
use std::collections::BTreeMap;
use std::fs;

#[kernel]
fn moving_sum(x: &[f32], width: usize, y: &mut [f32]) {
    let i = global_id(0);
    let mut sum = 0.0;
    for k in 0..width {
        sum += x[i + k];
    }
    y[i] = sum;
}

const PAGE: &str = include_str!("../../docs/internals/walkthrough.md");

/// Each stage's output by name. A pass that runs more than once gives that of its last run.
fn outputs(design: &Design<moving_sum>) -> Result<BTreeMap<&'static str, String>> {
    let accelerator = design.accelerator();
    let folder = tempfile::tempdir().unwrap();
    let verilog = fs::read_to_string(design.export(&folder)?.verilog()).unwrap();
    let passes = accelerator.tasks[0].stages.iter().map(|(pass, kernel)| (*pass, kernel.to_string()));
    let others = [
        ("source", include_str!("walkthrough.rs").to_owned()),
        ("slices", accelerator.tasks[0].plan.slices()),
        ("schedules", accelerator.tasks[0].plan.schedules()),
        ("report", design.report().to_string()),
        ("verilog", verilog),
    ];
    Ok(passes.chain(others).collect())
}

/// The stage and the text of each fenced listing.
fn listings() -> impl Iterator<Item = (&'static str, &'static str)> {
    PAGE.split("\n```").skip(1).step_by(2).map(|fenced| {
        let (heading, text) = fenced.split_once('\n').expect("a listing has lines");
        let (_language, stage) = heading.trim_end().split_once(' ').expect("a listing names its stage");
        (stage, text)
    })
}

#[test]
fn every_listing_is_real_output() -> Result<()> {
    let outputs = outputs(&moving_sum::compile(&Config::default())?)?;
    assert!(listings().count() > 0);
    for (stage, text) in listings() {
        let output = outputs.get(stage).unwrap_or_else(|| panic!("`{stage}` is none of {:?}", outputs.keys()));
        let mut rest = output.lines().map(str::trim);
        for line in text.lines().map(str::trim).filter(|&line| line != "..") {
            assert!(rest.any(|real| real == line), "{output}\n\nis the output of `{stage}`, and lacks: {line}");
        }
    }
    Ok(())
}

#[test]
fn the_kernel_adds_a_term_in_nearly_every_cycle() -> Result<()> {
    let (width, mut y) = (16, vec![0.0; 1024]);
    let (x, terms) = (vec![0.5; y.len() + width - 1], (y.len() * width) as u64);
    let run = moving_sum::compile(&Config::default())?.verify(NdRange::over(y.len()), (&x, width, &mut y))?;
    assert_eq!(y, [8.0; 1024]);
    assert!(run.cycles() < terms + terms / 20, "{}", run.profile());
    Ok(())
}
