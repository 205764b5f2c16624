//! Prints a netlist as self-contained Verilog-2005.
//!
//! `hierarchy` cuts the flat netlist into modules and merges the equal ones, `body` prints the logic of each, and
//! `block` hands it to rust-hdl's module generator. `embed`, `harness` and `registered` wrap the result for a user's
//! design, an outside simulator and a timing analysis. `signals` leads from its names back to the source. `tool` has
//! the error of any outside program that is given the Verilog.

mod block;
mod body;
mod embed;
mod expression;
mod harness;
mod hierarchy;
mod names;
mod registered;
mod signals;
pub(crate) mod tool;
mod update;

pub use body::range;
pub use embed::wrapper;
pub(crate) use harness::{HARNESS, harness};
pub(crate) use names::Namer;
pub use names::{escaped, identifier};
pub(crate) use registered::{REGISTERED, REGISTERED_CORE, registered};
pub(crate) use signals::Signals;

use crate::netlist::{CLOCK, Netlist, RESET_N};
use block::ModuleBlock;
use cranelift_entity::PrimaryMap;
use hierarchy::{Module, ModuleId};

/// Vitis requires a port of this name, and Verilator objects to it, since some C++ compilers reserve the word.
const INTERRUPT: &str = "output wire interrupt;";

/// The top module and every module under it. The same netlist always gives the same text.
pub fn generate(netlist: &Netlist) -> String {
    let blocks = blocks(netlist, &hierarchy::modules(netlist).0);
    let texts = blocks.values().rev().map(ModuleBlock::verilog);
    let waived = format!("/* verilator lint_off SYMRSVDWORD */ {INTERRUPT} /* verilator lint_on SYMRSVDWORD */");
    let text = texts.collect::<Vec<_>>().join("\n").replacen(INTERRUPT, &waived, 1);
    format!("`default_nettype none\n\n{text}\n`default_nettype wire\n")
}

fn blocks(netlist: &Netlist, modules: &PrimaryMap<ModuleId, Module<'_>>) -> PrimaryMap<ModuleId, ModuleBlock> {
    let top = top_name(netlist);
    let mut namer = Namer::default();
    let mut blocks: PrimaryMap<_, ModuleBlock> = PrimaryMap::new();
    for module in modules.values() {
        let name = match module.is_top {
            true => names::escaped(&top),
            false => namer.fresh(&format!("{top}__{}", identifier(module.name))),
        };
        blocks.push(body::print(netlist, module, name, &blocks));
    }
    blocks
}

/// Whether the top module has the name of one of its ports, or of its inner reset. Verilator refuses such a module.
pub fn hides_a_port(netlist: &Netlist) -> bool {
    let top = top_name(netlist);
    let mut ports = netlist.inputs.iter().chain(&netlist.outputs);
    [CLOCK, RESET_N, body::RESET, body::WAS_RESET].contains(&&*top) || ports.any(|port| identifier(&port.name) == top)
}

/// The name of the top module: the netlist's own, if Verilog has the characters for it.
pub fn top_name(netlist: &Netlist) -> String {
    identifier(netlist.scopes.values().next().map_or("", |top| &top.name))
}
