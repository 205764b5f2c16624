//! The page of figures: what the README repeats of it, and the parts of its benchmark that seldom run.

#[path = "../benches/figures/clustering/datapath.rs"]
mod datapath;

use hdl_lib::netlist::Op;
use sopencl::prelude::*;
use std::collections::HashSet;

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_digit() && c != ',' && c != '.');
    words.map(|word| word.trim_matches([',', '.'])).filter(|word| !word.is_empty())
}

#[test]
fn each_number_in_the_readmes_tables_is_on_the_page_of_figures() {
    let measured: HashSet<&str> = numbers(include_str!("../docs/figures.md")).collect();
    // Rows with links belong to the table of pages.
    let rows = include_str!("../README.md").lines().filter(|line| line.starts_with('|') && !line.contains("]("));
    let repeated: Vec<&str> = rows.flat_map(numbers).collect();
    assert!(!repeated.is_empty(), "the README has no table of figures");
    let missing = Vec::from_iter(repeated.into_iter().filter(|number| !measured.contains(number)));
    assert!(missing.is_empty(), "docs/figures.md lacks {missing:?}");
}

/// The cut goes by the names of modules, so it must follow when they change.
#[test]
fn the_datapath_is_cut_out_without_its_fifos() -> sopencl::Result<()> {
    #[kernel]
    fn square(x: &[u32], y: &mut [u32]) {
        let i = global_id(0);
        y[i] = x[i].wrapping_mul(x[i]);
    }
    let cut = datapath::of(&square::compile(&Config::default().target_ii(2))?.accelerator().netlist);
    assert!(!cut.outputs.is_empty());
    assert!(!cut.nodes.values().any(|node| matches!(node.op, Op::Read { .. } | Op::ClockedRead { .. })));
    Ok(())
}
