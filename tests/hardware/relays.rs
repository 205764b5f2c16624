//! Values that lanes share reach them through trees of registers.

use crate::common::*;
use hdl_lib::netlist::{Binary, Net, Netlist, Op};
use sopencl::{Kernel, Result, prelude::*};
use std::collections::{BTreeSet, HashMap};

/// The registers, RAMs and inputs that `net` is computed from within a cycle.
fn sources(netlist: &Netlist, net: Net) -> BTreeSet<Net> {
    match &netlist.nodes[net].op {
        Op::Constant(_) => BTreeSet::new(),
        op if op.is_clocked() || *op == Op::Input => BTreeSet::from([net]),
        op => op.operands().into_iter().flat_map(|operand| sources(netlist, operand)).collect(),
    }
}

/// The signed multipliers, and the most of them that one register feeds with a whole operand.
fn multipliers_and_fan_out<K: Kernel>(design: &Design<K>) -> (usize, usize) {
    let netlist = &design.accelerator().netlist;
    let is_product = |&net: &Net| matches!(netlist.nodes[net].op, Op::Binary(Binary::MulSigned, ..));
    let products: Vec<Net> = netlist.nodes.keys().filter(is_product).collect();
    let mut fed: HashMap<Net, usize> = HashMap::new();
    for source in products.iter().flat_map(|&product| sources(netlist, product)) {
        *fed.entry(source).or_default() += usize::from(netlist.nodes[source].width == 16);
    }
    (products.len(), fed.into_values().max().unwrap_or(0))
}

fn replicas<K: Kernel>(design: &Design<K>) -> usize {
    let nodes = design.accelerator().netlist.nodes.values();
    nodes.filter(|node| matches!(node.op, Op::Register { is_replica: true, .. })).count()
}

/// With two compute units, the lanes form no systolic array, whose shape would be the compiler's choice.
fn in_lockstep(lanes: u32) -> Config {
    Config::default().lanes(lanes).compute_units(2)
}

fn halves(n: usize, seed: u64) -> Vec<i16> {
    words(n, seed).into_iter().map(|word| word as i16).collect()
}

#[kernel]
fn amplify(gain: i16, x: &[i16], y: &mut [i32]) {
    y[global_id(0)] = gain as i32 * x[global_id(0)] as i32;
}

#[test]
fn an_argument_reaches_four_multipliers_from_each_register() -> Result<()> {
    let design = amplify::compile(&Config::default().lanes(16).bus_bits(512))?;
    assert_eq!(multipliers_and_fan_out(&design), (16, 4));
    let run = design.verify(NdRange::over(4096), (-1234, &halves(4096, 1), &mut vec![0; 4096]))?;
    assert_near_floor(&run, 4096 / 16, 200);
    Ok(())
}

#[kernel]
fn correlate(taps: &[i16], x: &[[i16; 16]], y: &mut [i32; 16]) {
    let mut sum = 0i32;
    for k in 0..taps.len() {
        sum = sum.wrapping_add(taps[k] as i32 * x[k][global_id(0)] as i32);
    }
    y[global_id(0)] = sum;
}

#[test]
fn so_does_a_loaded_word_at_the_same_pace() -> Result<()> {
    let (taps, x) = (halves(1000, 1), halves(16_000, 2));
    let arguments = |y| (&taps[..], x.as_chunks().0, y);
    let design = correlate::compile(&in_lockstep(16).bus_bits(512))?;
    assert_eq!(multipliers_and_fan_out(&design), (2 * 16, 4));
    let [mut steady, mut stalled] = [[0; 16]; 2];
    assert_near_floor(&design.verify(NdRange::over(16), arguments(&mut steady))?, 1000, 400);
    design.testbench().random_stalls(1).verify(NdRange::over(16), arguments(&mut stalled))?;
    Ok(())
}

#[kernel]
fn multiply(a: &[[i16; 64]; 64], b: &[[i16; 64]; 64], c: &mut [[i32; 64]; 64]) {
    let mut sum = 0i32;
    for k in 0..64 {
        sum = sum.wrapping_add(a[global_id(1)][k] as i32 * b[k][global_id(0)] as i32);
    }
    c[global_id(1)][global_id(0)] = sum;
}

#[test]
fn each_multiplier_of_an_array_lies_between_registers() -> Result<()> {
    let design = multiply::compile(&Config::default().lanes(64))?;
    assert_eq!(multipliers_and_fan_out(&design), (64, 1));
    let nodes = &design.accelerator().netlist.nodes;
    let is_product = |net: Net| matches!(nodes[net].op, Op::Binary(Binary::MulSigned, ..));
    for (net, node) in nodes {
        let operands = node.op.operands();
        assert!(!is_product(net) || operands.iter().all(|&it| matches!(nodes[it].op, Op::Register { .. })));
        assert!(!operands.into_iter().any(is_product) || node.op.is_clocked(), "{node:?} reads a product");
    }
    Ok(())
}

#[kernel]
fn feed_back(x: &[[i16; 8]], y: &mut [i16]) {
    let mut state = global_id(0) as i16;
    for row in x {
        let mut next = 0;
        #[unroll]
        for k in 0..8 {
            next ^= (state as i32 * row[k] as i32) >> 9;
        }
        state = next as i16 | 1;
    }
    y[global_id(0)] = state;
}

#[test]
fn a_value_in_a_recurrence_gets_no_relays() -> Result<()> {
    let x = halves(8 * 500, 1);
    let cycles = |lanes| -> Result<u64> {
        let design = feed_back::compile(&in_lockstep(lanes))?;
        Ok(design.verify(NdRange::over(1), (x.as_chunks().0, &mut [0]))?.cycles())
    };
    let (one, two) = (cycles(1)?, cycles(2)?);
    assert!(two <= one + 100, "{two} cycles against {one}");
    Ok(())
}

#[test]
fn one_lane_has_no_replicas() -> Result<()> {
    assert_eq!(replicas(&feed_back::compile(&Config::default())?), 0);
    Ok(())
}
