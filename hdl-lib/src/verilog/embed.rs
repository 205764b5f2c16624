//! A whole design as a child of someone else's rust-hdl block.

use super::names::identifier;
use super::{generate, top_name};
use crate::netlist::{CLOCK, Netlist, Port, RESET_N};
use rust_hdl::core::ast::Wrapper;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// The body of a block around `netlist`, and the modules that it needs.
///
/// `signal` gives the name and the width of the block's signal for each port, which is at least as wide as the port.
/// rust-hdl repeats the modules for each instance, so they are guarded, and named after their text.
pub fn wrapper(netlist: &Netlist, signal: impl Fn(&str) -> (String, u32)) -> Wrapper {
    let mut renamed = netlist.clone();
    let name = format!("{}_{:08x}", top_name(netlist), FxBuildHasher.hash_one(generate(netlist)) as u32);
    renamed.rename(&name);
    let top = top_name(&renamed);

    let mut pins = format!("    .{CLOCK}({CLOCK}),\n    .{RESET_N}({RESET_N})");
    let mut padding = String::new();
    let ports = netlist.inputs.iter().map(|port| (port, false)).chain(netlist.outputs.iter().map(|port| (port, true)));
    for (Port { name, net }, is_output) in ports {
        let (signal, wide) = signal(name);
        let width = netlist.nodes[*net].width;
        let bits = if width < wide { format!("[{}:0]", width - 1) } else { String::new() };
        pins += &format!(",\n    .{}({signal}{bits})", identifier(name));
        if is_output && width < wide {
            padding += &format!("assign {signal}[{}:{width}] = 0;\n", wide - 1);
        }
    }
    Wrapper {
        code: format!("{top} accelerator (\n{pins}\n);\n{padding}"),
        cores: format!("\n`ifndef SOPENCL_{top}\n`define SOPENCL_{top}\n{}`endif\n", generate(&renamed)),
    }
}
