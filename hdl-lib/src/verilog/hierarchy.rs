//! Cuts the flat netlist into modules: finds the ports of each scope, and merges scopes that have the same logic.
//!
//! Inside a [`Shape`], a [`Net`] or a [`Ram`] is an index into the shape's own lists.

use crate::netlist::{Net, Netlist, Op, Ram, Scope, Site, Write};
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use std::collections::HashMap;
use std::iter;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(u32);
entity_impl!(ModuleId);

/// The logic of one or more scopes, and the names that all of them agree on.
pub struct Module<'a> {
    pub shape: Shape<'a>,
    pub name: &'a str,
    pub comment: &'a str,
    pub labels: Labels<'a>,
    pub is_top: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape<'a> {
    /// Each comes after its operands, unless it is clocked.
    pub signals: PrimaryMap<Net, Signal>,
    pub rams: PrimaryMap<Ram, RamShape<'a>>,
    pub inputs: Vec<Net>,
    pub outputs: Vec<Net>,
    pub instances: Vec<Instance>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signal {
    /// `None` for an input, and for an output of an instance.
    pub op: Option<Op>,
    pub width: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RamShape<'a> {
    pub width: u32,
    pub depth: u32,
    pub contents: &'a [u64],
    /// Enable, address and data.
    pub write: Option<[Net; 3]>,
    pub reads_first: bool,
    pub in_blocks: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    pub module: ModuleId,
    pub inputs: Vec<Net>,
    pub outputs: Vec<Net>,
}

/// Text for the lists of a [`Shape`]; empty where there is none.
#[derive(Default)]
pub struct Labels<'a> {
    pub signals: Vec<&'a str>,
    pub rams: Vec<&'a str>,
    pub instances: Vec<&'a str>,
    pub instance_comments: Vec<&'a str>,
    /// The line that a signal or an instance was built for, where that is not the whole module's.
    pub signal_sites: Vec<Option<Site>>,
    pub instance_sites: Vec<Option<Site>>,
}

impl<'a> Module<'a> {
    /// Takes in an earlier scope of the same shape.
    fn merge(&mut self, other: &Module<'a>) {
        self.name = other.name;
        let ours = &mut self.labels;
        let theirs = &other.labels;
        let pairs = iter::zip(&mut ours.signals, &theirs.signals)
            .chain(iter::zip(&mut ours.rams, &theirs.rams))
            .chain(iter::zip(&mut ours.instances, &theirs.instances))
            .chain(iter::zip(&mut ours.instance_comments, &theirs.instance_comments))
            .chain([(&mut self.comment, &other.comment)]);
        pairs.filter(|(ours, theirs)| *ours != *theirs).for_each(|(ours, _)| *ours = "");
        let sites = iter::zip(&mut ours.signal_sites, &theirs.signal_sites)
            .chain(iter::zip(&mut ours.instance_sites, &theirs.instance_sites));
        sites.filter(|(ours, theirs)| *ours != *theirs).for_each(|(ours, _)| *ours = None);
    }
}

/// How one scope maps to its module.
#[derive(Clone)]
pub struct Use {
    pub module: ModuleId,
    /// The netlist's net behind each signal of the shape.
    pub nets: HashMap<Net, Net>,
    /// The scope behind each instance of the shape.
    pub children: Vec<Scope>,
}

/// The distinct modules, each after those that it holds. Logic that feeds only probes is left out.
pub fn modules(netlist: &Netlist) -> (PrimaryMap<ModuleId, Module<'_>>, SecondaryMap<Scope, Option<Use>>) {
    let mut uses = SecondaryMap::new();
    let mut contents = contents(netlist);
    let mut modules: PrimaryMap<ModuleId, Module<'_>> = PrimaryMap::new();
    let mut known: HashMap<Shape<'_>, ModuleId> = HashMap::new();
    for (scope, data) in netlist.scopes.iter().rev() {
        let content = std::mem::take(&mut contents[scope]);
        if data.parent.is_some() && content.outputs.is_empty() {
            continue;
        }
        let Cutter { shape, labels, inputs, signals, .. } = Cutter::cut(netlist, scope, &content);
        let module = Module { shape, labels, name: &data.name, comment: &data.comment, is_top: data.parent.is_none() };
        let id = match known.get(&module.shape) {
            Some(&id) if !module.is_top => {
                modules[id].merge(&module);
                id
            }
            _ => {
                known.insert(module.shape.clone(), modules.next_key());
                modules.push(module)
            }
        };
        let nets = signals.into_iter().map(|(net, signal)| (signal, net)).collect();
        let children = content.children.iter().rev().map(|&(child, _)| child).collect();
        uses[scope] = Some(Use { module: id, nets, children });
        if let Some(parent) = data.parent {
            contents[parent].children.push((scope, Instance { module: id, inputs, outputs: content.outputs }));
        }
    }
    (modules, uses)
}

/// What one scope holds, in the netlist's numbering.
#[derive(Clone, Default)]
struct Content {
    nodes: Vec<Net>,
    outputs: Vec<Net>,
    /// The last first.
    children: Vec<(Scope, Instance)>,
}

fn contents(netlist: &Netlist) -> SecondaryMap<Scope, Content> {
    // For each live net, the innermost scope that holds it and all of its readers.
    let top = Scope::new(0);
    let mut reach = SecondaryMap::<Net, Option<Scope>>::new();
    let mut uses: Vec<(Net, Scope)> = netlist.outputs.iter().map(|port| (port.net, top)).collect();
    while let Some((net, user)) = uses.pop() {
        let node = &netlist.nodes[net];
        if reach[net].is_none() {
            uses.extend(node.op.operands().into_iter().map(|operand| (operand, node.scope)));
            if let Op::Read { ram, .. } | Op::ClockedRead { ram, .. } = node.op {
                let written = netlist.rams[ram].write.into_iter().flat_map(Write::nets);
                uses.extend(written.map(|operand| (operand, node.scope)));
            }
        }
        reach[net] = Some(common_ancestor(netlist, reach[net].unwrap_or(node.scope), user));
    }

    let mut contents: SecondaryMap<Scope, Content> = SecondaryMap::new();
    let mut live: Vec<Net> = netlist.nodes.keys().filter(|&net| reach[net].is_some()).collect();
    live.sort_by_key(|&net| netlist.nodes[net].serial);
    for net in live.into_iter().filter(|&net| !matches!(netlist.nodes[net].op, Op::Constant(_))) {
        let home = netlist.nodes[net].scope;
        contents[home].nodes.push(net);
        let crossed = iter::successors(Some(home), |&scope| netlist.scopes[scope].parent);
        crossed.take_while(|&scope| Some(scope) != reach[net]).for_each(|scope| contents[scope].outputs.push(net));
    }
    contents[top].outputs = netlist.outputs.iter().map(|port| port.net).collect();
    contents
}

/// A parent always has a lower number than its children.
fn common_ancestor(netlist: &Netlist, mut a: Scope, mut b: Scope) -> Scope {
    while a != b {
        (a, b) = (a.min(b), netlist.scopes[a.max(b)].parent.expect("only the first scope has no parent"));
    }
    a
}

/// Numbers the signals of one scope in an order that depends only on how that scope was built.
struct Cutter<'a> {
    netlist: &'a Netlist,
    scope: Scope,
    shape: Shape<'a>,
    labels: Labels<'a>,
    signals: HashMap<Net, Net>,
    constants: HashMap<(u64, u32), Net>,
    rams: Vec<Ram>,
    /// The netlist's nets behind the shape's inputs.
    inputs: Vec<Net>,
}

impl<'a> Cutter<'a> {
    fn cut(netlist: &'a Netlist, scope: Scope, content: &Content) -> Self {
        let (shape, labels, signals, constants) = Default::default();
        let mut cutter =
            Self { netlist, scope, shape, labels, signals, constants, rams: Vec::new(), inputs: Vec::new() };
        if netlist.scopes[scope].parent.is_none() {
            netlist.inputs.iter().for_each(|port| _ = cutter.local(port.net));
        }
        let children = || content.children.iter().rev();
        children().flat_map(|(_, child)| &child.outputs).for_each(|&net| _ = cutter.add(net, None));
        let own = operands_first(netlist, scope, &content.nodes);
        own.iter().for_each(|&net| cutter.node(net));
        own.iter().filter(|&&net| netlist.nodes[net].op.is_clocked()).for_each(|&net| cutter.clocked_node(net));
        cutter.write_ports();
        children().for_each(|(scope, child)| cutter.instance(*scope, child));
        cutter.shape.outputs = cutter.locals(&content.outputs);
        cutter
    }

    fn node(&mut self, net: Net) {
        let op = &self.netlist.nodes[net].op;
        let op = (!op.is_clocked()).then(|| self.local_op(op));
        self.add(net, op);
    }

    fn clocked_node(&mut self, net: Net) {
        let op = self.local_op(&self.netlist.nodes[net].op);
        self.shape.signals[self.signals[&net]].op = Some(op);
    }

    fn write_ports(&mut self) {
        for ram in self.rams.clone() {
            let data = &self.netlist.rams[ram];
            let write = data.write.map(|write| write.nets().map(|net| self.local(net)));
            self.shape.rams.push(RamShape {
                width: data.width,
                depth: data.depth,
                contents: &data.contents,
                write,
                reads_first: data.reads_first,
                in_blocks: data.in_blocks,
            });
            self.labels.rams.push(&data.name);
        }
    }

    fn instance(&mut self, scope: Scope, child: &Instance) {
        let (inputs, outputs) = (self.locals(&child.inputs), self.locals(&child.outputs));
        self.shape.instances.push(Instance { module: child.module, inputs, outputs });
        self.labels.instances.push(&self.netlist.scopes[scope].name);
        self.labels.instance_comments.push(&self.netlist.scopes[scope].comment);
        self.labels.instance_sites.push(self.own_site(self.netlist.scopes[scope].site));
    }

    fn own_site(&self, site: Option<Site>) -> Option<Site> {
        site.filter(|&site| Some(site) != self.netlist.scopes[self.scope].site)
    }

    fn local_op(&mut self, op: &Op) -> Op {
        let mut op = op.clone();
        op.for_each_operand(|net| *net = self.local(*net));
        if let Op::Read { ram, .. } | Op::ClockedRead { ram, .. } = &mut op {
            let index = self.rams.iter().position(|known| known == ram).unwrap_or(self.rams.len());
            self.rams.extend((index == self.rams.len()).then_some(*ram));
            *ram = Ram::new(index);
        }
        op
    }

    fn locals(&mut self, nets: &[Net]) -> Vec<Net> {
        nets.iter().map(|&net| self.local(net)).collect()
    }

    /// The signal for `net`. One that is not known yet is a constant or comes from outside.
    fn local(&mut self, net: Net) -> Net {
        let node = &self.netlist.nodes[net];
        if let Op::Constant(bits) = node.op {
            return *self.constants.entry((bits, node.width)).or_insert_with(|| {
                self.labels.signals.push("");
                self.labels.signal_sites.push(None);
                self.shape.signals.push(Signal { op: Some(Op::Constant(bits)), width: node.width })
            });
        }
        self.signals.get(&net).copied().unwrap_or_else(|| {
            let input = self.add(net, None);
            self.shape.inputs.push(input);
            self.inputs.push(net);
            input
        })
    }

    fn add(&mut self, net: Net, op: Option<Op>) -> Net {
        let node = &self.netlist.nodes[net];
        let signal = self.shape.signals.push(Signal { op, width: node.width });
        // An input with no name is called after the part that it comes from.
        let is_from_beside = ![node.scope, self.scope].contains(&common_ancestor(self.netlist, node.scope, self.scope));
        let origin = if is_from_beside { &self.netlist.scopes[node.scope].name } else { "" };
        self.labels.signals.push(node.name.as_deref().unwrap_or(origin));
        self.labels.signal_sites.push(self.own_site(node.site));
        self.signals.insert(net, signal);
        signal
    }
}

/// The operators and registers among `nodes`, in that order, but each after its combinational operands in `scope`.
fn operands_first(netlist: &Netlist, scope: Scope, nodes: &[Net]) -> Vec<Net> {
    let mut order = Vec::new();
    let mut seen = EntitySet::new();
    let mut stack: Vec<(Net, bool)> = nodes.iter().rev().map(|&net| (net, false)).collect();
    while let Some((net, operands_done)) = stack.pop() {
        let node = &netlist.nodes[net];
        if operands_done {
            order.push(net);
        } else if node.scope == scope && !matches!(node.op, Op::Constant(_) | Op::Input) && seen.insert(net) {
            stack.push((net, true));
            if !node.op.is_clocked() {
                stack.extend(node.op.operands().into_iter().rev().map(|operand| (operand, false)));
            }
        }
    }
    order
}
