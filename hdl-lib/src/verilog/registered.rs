//! A wrapper with a register on every port, so that a timing analysis sees the paths from and to the ports.

use super::body::range;
use super::{identifier, names, top_name};
use crate::netlist::{CLOCK, Netlist, Port, RESET_N};

/// The wrapper's name, which no kernel can have.
pub const REGISTERED: &str = "timed$";
/// The name of the design's instance in the wrapper.
pub const REGISTERED_CORE: &str = "core";

pub fn registered(netlist: &Netlist) -> String {
    let port = |port: &Port| (identifier(&port.name), range(netlist.nodes[port.net].width));
    let inputs = [(RESET_N.into(), String::new())].into_iter().chain(netlist.inputs.iter().map(port));
    let (mut ports, mut pins) = (vec![format!("input {CLOCK}")], vec![format!(".{CLOCK}({CLOCK})")]);
    let mut body = String::new();
    for (name, range) in inputs {
        ports.push(format!("input {range}{name}"));
        body += &format!("reg {range}{name}_inner; always @(posedge {CLOCK}) {name}_inner <= {name};\n");
        pins.push(format!(".{name}({name}_inner)"));
    }
    for (name, range) in netlist.outputs.iter().map(port) {
        ports.push(format!("output reg {range}{name}"));
        body += &format!("wire {range}{name}_inner; always @(posedge {CLOCK}) {name} <= {name}_inner;\n");
        pins.push(format!(".{name}({name}_inner)"));
    }
    let top = names::escaped(&top_name(netlist));
    let ports = ports.join(", ");
    let pins = pins.join(", ");
    format!("module {REGISTERED}({ports});\n{body}{top} {REGISTERED_CORE}({pins});\nendmodule\n")
}
