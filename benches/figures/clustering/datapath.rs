//! Cuts the datapath out of an accelerator.

use hdl_lib::netlist::{Net, Netlist, Node, Op, Port, Scope};
use std::collections::{BTreeMap, BTreeSet};

/// The slices of `design` without their FIFOs, with a port for each net that crosses their border.
///
/// The kernel must have no array on chip.
pub fn of(design: &Netlist) -> Netlist {
    let is_inside = |node: &Node| {
        let scopes = std::iter::successors(Some(node.scope), |&scope| design.scopes[scope].parent);
        let mut names = scopes.map(|scope| &design.scopes[scope].name);
        names.find(|name| *name == "queue" || name.ends_with("_slice")).is_some_and(|name| name != "queue")
    };
    let read = |inside: bool| -> BTreeSet<Net> {
        design.nodes.values().filter(|node| is_inside(node) == inside).flat_map(|node| node.op.operands()).collect()
    };
    let (read_inside, mut read_outside) = (read(true), read(false));
    let writes = design.rams.values().filter_map(|ram| ram.write);
    read_outside.extend(writes.flat_map(|write| [write.enable, write.address, write.data]));

    let top: Scope = design.scopes.keys().next().expect("a top module");
    let (mut cut, mut nets) = (Netlist { scopes: design.scopes.clone(), ..Netlist::default() }, BTreeMap::new());
    for (old, node) in &design.nodes {
        let port = |net: Net| Port { name: old.to_string(), net };
        if is_inside(node) || read_inside.contains(&old) && matches!(node.op, Op::Constant(_)) {
            let net = cut.nodes.push(Node { scope: top, ..node.clone() });
            nets.insert(old, net);
            cut.outputs.extend(read_outside.contains(&old).then(|| port(net)));
        } else if read_inside.contains(&old) {
            let input = Node { op: Op::Input, scope: top, name: Some(old.to_string().into()), ..node.clone() };
            let net = cut.nodes.push(input);
            nets.insert(old, net);
            cut.inputs.push(port(net));
        }
    }
    cut.nodes.values_mut().for_each(|node| node.op.for_each_operand(|net| *net = nets[net]));
    cut
}
