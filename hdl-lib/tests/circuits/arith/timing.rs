//! What functional units promise about their delays and their area.

use super::operands::Source;
use super::{CLOCKS_MHZ, integer, variables, with_constant};
use cranelift_entity::PrimaryMap;
use hdl_lib::arith::Operator::*;
use hdl_lib::arith::{Timing, Unit, delay_ps, logic_budget_ps};
use hdl_lib::estimate::estimate_area;
use hdl_lib::netlist::{Builder, Net, Netlist};
use hdl_lib::target::Area;
use hdl_lib::target::Target::{Ecp5, Xilinx7};

/// For each net, the longest path to it from an input or a register.
fn arrivals(netlist: &Netlist) -> PrimaryMap<Net, u32> {
    let mut arrivals: PrimaryMap<Net, u32> = PrimaryMap::new();
    for (net, node) in &netlist.nodes {
        let operands = if node.op.is_clocked() { Vec::new() } else { node.op.operands() };
        arrivals.push(operands.iter().map(|&net| arrivals[net]).max().unwrap_or(0) + delay_ps(Ecp5, netlist, net));
    }
    arrivals
}

#[test]
fn no_path_is_longer_than_the_budget_unless_one_node_is() {
    let mut specs = integer::specs(32, &mut Source(8));
    specs.extend([FloatAdd, FloatMul, FloatDiv].map(|operator| variables(operator, &[32; 2], 32)));
    specs.push(variables(FloatMulAdd, &[64; 3], 64));
    for (spec, clock_mhz) in specs.iter().flat_map(|spec| CLOCKS_MHZ.map(|clock_mhz| (spec, clock_mhz))) {
        let unit = Unit::new(spec, Ecp5, clock_mhz);
        let (netlist, timing) = (unit.netlist(), unit.timing());
        let slowest_node = netlist.nodes.keys().map(|net| delay_ps(Ecp5, &netlist, net)).max().unwrap();
        let allowed = logic_budget_ps(Ecp5, clock_mhz).max(slowest_node);
        let arrivals = arrivals(&netlist);
        assert!(arrivals.values().all(|&ps| ps <= allowed), "{spec:?} at {clock_mhz} MHz");
        let to_result = if timing.latency == 0 { timing.before_ps } else { timing.after_ps };
        assert!(arrivals[netlist.outputs[0].net] <= to_result, "{spec:?} at {clock_mhz} MHz");
    }
}

#[test]
fn the_clock_sets_the_depth() {
    let latency = |clock_mhz| Unit::new(&variables(FloatAdd, &[32; 2], 32), Ecp5, clock_mhz).timing().latency;
    assert_eq!(latency(10), 0);
    assert!(0 < latency(100) && latency(100) < latency(200));
}

#[test]
fn powers_of_two_make_wiring() {
    for operator in [Mul, Div, Rem, ShiftLeft, ShiftRight] {
        let unit = Unit::new(&with_constant(&variables(operator, &[32; 2], 32), 1, 16), Ecp5, 100);
        assert_eq!((unit.timing(), unit.area()), (Timing::default(), Area::default()), "{operator:?}");
    }
}

#[test]
fn products_take_the_dsp_blocks_that_their_operands_need() {
    let dsps = |spec| Unit::new(&spec, Ecp5, 100).area().dsps;
    assert_eq!(dsps(variables(FloatMul, &[32; 2], 32)), 2);
    assert_eq!(dsps(variables(Mul, &[32; 2], 32)), 3);
    assert_eq!(dsps(variables(MulSigned, &[16; 2], 32)), 1);
    assert_eq!(dsps(with_constant(&variables(Mul, &[32; 2], 32), 1, 1000)), 0);
    assert_eq!(dsps(with_constant(&variables(FloatDiv, &[32; 2], 32), 1, 4f32.to_bits().into())), 0);
}

#[test]
fn float_units_keep_their_size_and_their_latency() {
    let pair = |operator| variables(operator, &[32; 2], 32);
    let limits = [
        (pair(FloatAdd), 580, 3),
        (pair(FloatAddMagnitudes), 420, 2),
        (pair(FloatMul), 440, 3),
        (with_constant(&pair(FloatMul), 1, 0.5f32.to_bits().into()), 120, 1),
        (pair(FloatDiv), 950, 9),
        (variables(FloatSqrt, &[32], 32), 580, 7),
    ];
    for (spec, luts, latency) in limits {
        let unit = Unit::new(&spec, Ecp5, 100);
        let area = estimate_area(&unit.netlist(), Ecp5);
        assert!(area.luts <= luts && unit.timing().latency <= latency, "{spec:?}: {area}, {:?}", unit.timing());
    }
}

/// Designs for the default target are often synthesized for Xilinx devices.
#[test]
fn an_f32_product_for_the_ecp5_suits_xilinx_blocks_too() {
    let netlist = Unit::new(&variables(FloatMul, &[32; 2], 32), Ecp5, 100).netlist();
    assert_eq!([Ecp5, Xilinx7].map(|target| estimate_area(&netlist, target).dsps), [4, 2]);
}

#[test]
fn long_delays_and_large_memories_leave_the_flip_flops() {
    let hw = Builder::new("top", "");
    let (address, data) = (hw.input("address", 10), hw.input("data", 36));
    let ram = hw.ram("words", 36, 1024);
    ram.write(hw.bit(true), address.delayed(2), data.delayed(20));
    hw.output("word", ram.clocked_read(hw.bit(true), address));
    assert_eq!(
        estimate_area(&hw.finish().unwrap(), Xilinx7),
        Area { luts: 36, flip_flops: 20, dsps: 0, block_rams: 2 }
    );
}
