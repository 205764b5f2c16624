//! Turns what a builder made into a finished netlist: resolves forwards, drops dead nodes and sorts the rest.

use super::{Net, Netlist, Node, Op, Ram, RamData, Write};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use std::fmt;

/// A design that is not a circuit. Each variant holds the path of a net.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NetlistError {
    Undriven(String),
    CombinationalLoop(String),
}

impl fmt::Display for NetlistError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undriven(net) => write!(f, "nothing drives {net}"),
            Self::CombinationalLoop(net) => write!(f, "a combinational loop runs through {net}"),
        }
    }
}

impl std::error::Error for NetlistError {}

pub(super) fn finish(mut old: Netlist) -> Result<Netlist, NetlistError> {
    let order = live_in_order(&old)?;
    let mut nets: SecondaryMap<Net, Option<Net>> = SecondaryMap::new();
    let mut nodes: PrimaryMap<Net, Node> = PrimaryMap::new();
    for net in order {
        let node = old.nodes[net].clone();
        nets[net] = match node.op {
            Op::Forward(Some(driver)) => nets[driver].inspect(|&driver| {
                nodes[driver].name = nodes[driver].name.take().or(node.name);
            }),
            _ => Some(nodes.push(node)),
        };
    }
    let renumber = |net: &mut Net| *net = nets[*net].expect("operands of live nodes are live");

    let mut kept: SecondaryMap<Ram, Option<Ram>> = SecondaryMap::new();
    let mut rams: PrimaryMap<Ram, RamData> = PrimaryMap::new();
    for node in nodes.values_mut() {
        node.op.for_each_operand(renumber);
        if let Op::Read { ram, .. } | Op::ClockedRead { ram, .. } = &mut node.op {
            *ram = *kept[*ram].get_or_insert_with(|| rams.push(old.rams[*ram].clone()));
        }
    }
    for write in rams.values_mut().filter_map(|ram| ram.write.as_mut()) {
        [&mut write.enable, &mut write.address, &mut write.data].into_iter().for_each(renumber);
    }
    old.inputs.iter_mut().chain(&mut old.outputs).for_each(|port| renumber(&mut port.net));
    old.probes.values_mut().for_each(renumber);
    Ok(Netlist { nodes, rams, ..old })
}

/// The nets that a port or a probe depends on, each after its combinational operands.
fn live_in_order(netlist: &Netlist) -> Result<Vec<Net>, NetlistError> {
    #[derive(Clone, Copy, Default, PartialEq)]
    enum Mark {
        #[default]
        New,
        Open,
        Done,
    }
    let mut marks: SecondaryMap<Net, Mark> = SecondaryMap::new();
    let mut order = Vec::new();
    let ports = netlist.inputs.iter().chain(&netlist.outputs).map(|port| port.net);
    let mut roots: Vec<Net> = ports.chain(netlist.probes.values().copied()).rev().collect();
    while let Some(root) = roots.pop() {
        let mut stack = vec![(root, false)];
        while let Some((net, operands_done)) = stack.pop() {
            let op = &netlist.nodes[net].op;
            match marks[net] {
                Mark::Done => {}
                Mark::Open if operands_done => {
                    marks[net] = Mark::Done;
                    order.push(net);
                }
                Mark::Open => return Err(NetlistError::CombinationalLoop(path(netlist, net))),
                Mark::New if *op == Op::Forward(None) => return Err(NetlistError::Undriven(path(netlist, net))),
                Mark::New => {
                    marks[net] = Mark::Open;
                    stack.push((net, true));
                    if let Op::Read { ram, .. } | Op::ClockedRead { ram, .. } = op {
                        roots.extend(netlist.rams[*ram].write.into_iter().flat_map(Write::nets));
                    }
                    if op.is_clocked() {
                        roots.extend(op.operands());
                    } else {
                        stack.extend(op.operands().into_iter().rev().map(|operand| (operand, false)));
                    }
                }
            }
        }
    }
    Ok(order)
}

fn path(netlist: &Netlist, net: Net) -> String {
    let node = &netlist.nodes[net];
    let scopes = std::iter::successors(Some(node.scope), |&scope| netlist.scopes[scope].parent);
    let leaf = node.name.as_deref().map_or_else(|| net.to_string(), str::to_string);
    scopes.fold(leaf, |path, scope| format!("{}.{path}", netlist.scopes[scope].name))
}
