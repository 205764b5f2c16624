//! Prints one module: its names, declarations, wires, instances and clocked logic, in that order.

use super::block::{BlockPort, ModuleBlock};
use super::expression::{Expressions, Term, indexed_operands, list, literal};
use super::hierarchy::{Instance, Labels, Module, ModuleId, Shape};
use super::names::{Namer, comment, identifier};
use super::update::update;
use crate::mask;
use crate::netlist::{CLOCK, Net, Netlist, Op, RESET_N, Site};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use std::collections::HashMap;
use std::iter;

/// The longest expression that is written inside another.
const LONGEST_INLINE: usize = 48;
/// Quartus refuses a loop of more than 5,000 iterations.
const LONGEST_LOOP: usize = 4096;
/// The reset inside the design, which is active high, and the register that the top module makes it with.
pub(super) const RESET: &str = "ap_rst";
pub(super) const WAS_RESET: &str = "ap_rst_held";
/// Stops synthesis from merging equal registers. Vivado looks for it on their declarations, and Yosys on their block.
const KEEP: &str = "(* keep = \"true\" *) ";

struct Printer<'a> {
    shape: &'a Shape<'a>,
    labels: &'a Labels<'a>,
    blocks: &'a PrimaryMap<ModuleId, ModuleBlock>,
    namer: Namer,
    expressions: Expressions<'a>,
    /// The signals that have a name of their own.
    declared: Vec<Net>,
}

/// `blocks` holds the modules that this one has instances of.
pub fn print(
    netlist: &Netlist,
    module: &Module<'_>,
    name: String,
    blocks: &PrimaryMap<ModuleId, ModuleBlock>,
) -> ModuleBlock {
    let (shape, labels) = (&module.shape, &module.labels);
    let expressions = Expressions::new(shape);
    let mut printer = Printer { shape, labels, blocks, namer: Namer::default(), expressions, declared: Vec::new() };
    [CLOCK, RESET_N, RESET, WAS_RESET].iter().for_each(|name| _ = printer.namer.fresh(name));
    let (inputs, outputs) = printer.ports(module.is_top.then_some(netlist));
    printer.namer.fresh(&identifier(&name));

    let needed = printer.needed_globals();
    let instances = printer.instance_names();
    let mut sections = Vec::from_iter(module.is_top.then(active_high_reset));
    sections.extend([printer.declarations(&instances), printer.wires()]);
    sections.extend(instances.iter().enumerate().map(|(index, name)| printer.instance(index, name)));
    sections.extend([printer.registers(false), printer.registers(true), printer.memories()]);
    let assign =
        |(port, &net): (&BlockPort, _)| format!("assign {} = {};\n", port.name, printer.expressions.whole(net));
    sections.push(iter::zip(&outputs, &shape.outputs).map(assign).collect());
    sections.push(printer.unread((module.is_top && !needed.contains(&RESET)).then_some(RESET)));

    sections.retain(|section| !section.is_empty());
    let globals = if module.is_top { vec![CLOCK, RESET_N] } else { needed };
    let globals = globals.into_iter().map(|name| BlockPort::input(name.into(), 1)).collect();
    let mut signals: Vec<_> =
        printer.declared.iter().map(|&net| (printer.expressions.terms[net].text.clone(), net)).collect();
    signals.extend(iter::zip(&outputs, &shape.outputs).map(|(port, &net)| (port.name.clone(), net)));
    let comment = comment(module.comment);
    let body = sections.join("\n");
    ModuleBlock { name, comment, globals, inputs, outputs, body, signals, instances }
}

/// Yosys folds a plain inverter into the flip-flops, then builds one for each of them. The register stops that.
fn active_high_reset() -> String {
    format!(
        "// Reset lasts one cycle longer inside, in which AXI allows no transfer yet.\n\
         reg {WAS_RESET};\n\
         always @(posedge {CLOCK}) {WAS_RESET} <= ~{RESET_N};\n\
         wire {RESET} = ~{RESET_N} | {WAS_RESET};\n"
    )
}

impl Printer<'_> {
    /// Those of the top module have the netlist's names.
    fn ports(&mut self, top: Option<&Netlist>) -> (Vec<BlockPort>, Vec<BlockPort>) {
        let shape = self.shape;
        let output = |(index, &net): (usize, &Net)| {
            let name = match (top, self.label(net)) {
                (Some(netlist), _) => identifier(&netlist.outputs[index].name),
                (None, Some(label)) => format!("{label}_out"),
                (None, None) => "out".into(),
            };
            BlockPort::output(self.namer.fresh(&name), shape.signals[net].width)
        };
        let outputs = shape.outputs.iter().enumerate().map(output).collect();
        let input = |&net: &Net| BlockPort::input(self.name(net, "in"), shape.signals[net].width);
        (shape.inputs.iter().map(input).collect(), outputs)
    }

    fn needed_globals(&self) -> Vec<&'static str> {
        let ops = || self.shape.signals.values().filter_map(|signal| signal.op.as_ref());
        let clocked = ops().any(Op::is_clocked) || self.shape.rams.values().any(|ram| ram.write.is_some());
        let resets = ops().any(|op| matches!(op, Op::Register { reset: Some(_), .. }));
        let inner = || self.shape.instances.iter().flat_map(|instance| &self.blocks[instance.module].globals);
        let needed = |(name, own)| (own || inner().any(|port| port.name == name)).then_some(name);
        [(CLOCK, clocked), (RESET, resets)].into_iter().filter_map(needed).collect()
    }

    fn instance_names(&mut self) -> Vec<String> {
        let name = |label: &&str| {
            self.namer.fresh(&format!("u_{}", identifier(if label.is_empty() { "part" } else { label })))
        };
        self.labels.instances.iter().map(name).collect()
    }

    /// Registers, memories and the outputs of instances, any of which a wire may read.
    fn declarations(&mut self, instances: &[String]) -> String {
        let shape = self.shape;
        let mut text = String::new();
        for (net, signal) in shape.signals.iter().filter(|(_, signal)| signal.op.as_ref().is_some_and(Op::is_clocked)) {
            let keep = if matches!(signal.op, Some(Op::Register { is_replica: true, .. })) { KEEP } else { "" };
            text += &format!("{keep}reg {}{};\n", range(signal.width), self.name(net, &self.delay_name(net)));
        }
        for ((ram, data), label) in iter::zip(&shape.rams, &self.labels.rams) {
            let name = self.namer.fresh(&identifier(if label.is_empty() { "words" } else { label }));
            // Yosys would split a memory with only constant addresses into registers, some of them undriven.
            let attributes = if data.reads_first { "nomem2reg" } else { "nomem2reg, no_rw_check" };
            let style = if data.in_blocks { ", rom_style = \"block\"" } else { "" };
            let last = data.depth.saturating_sub(1);
            text += &format!("(* {attributes}{style} *) reg {}{name} [0:{last}];\n", range(data.width));
            self.expressions.rams[ram] = name;
        }
        // A label that several signals have, such as `valid`, says little without its instance.
        let mut uses: HashMap<&str, usize> = HashMap::new();
        self.labels.signals.iter().for_each(|label| *uses.entry(label).or_default() += 1);
        for (instance, name) in iter::zip(&shape.instances, instances) {
            for &net in &instance.outputs {
                let part = name.trim_start_matches("u_");
                let label = self.labels.signals[net.index()];
                let name = match uses[label] {
                    2.. if !label.is_empty() => self.declare(net, &identifier(&format!("{part}_{label}"))),
                    _ => self.name(net, &format!("{part}_out")),
                };
                text += &format!("wire {}{name};\n", range(shape.signals[net].width));
            }
        }
        text
    }

    /// For a register with no name: that of the signal which it delays, and by how many cycles.
    fn delay_name(&self, net: Net) -> String {
        let source = |&net: &Net| match self.shape.signals[net].op {
            Some(Op::Register { next, .. }) => Some(next),
            _ => None,
        };
        let mut chain = iter::successors(Some(net), source).take(100).enumerate();
        chain.find_map(|(cycles, net)| Some(format!("{}_d{cycles}", self.label(net)?))).unwrap_or_else(|| "r".into())
    }

    /// A short expression with no name and one reader is written where it is read. So are slices and constants.
    fn wires(&mut self) -> String {
        let shape = self.shape;
        let mut text = String::new();
        let (readers, indexed) = readers(shape);
        for (net, signal) in shape.signals.iter() {
            let Some(op) = signal.op.as_ref().filter(|op| !op.is_clocked()) else { continue };
            let term = self.expressions.of(op, signal.width);
            let short = matches!(op, Op::Slice { .. }) || readers[net] == 1 && term.text.len() <= LONGEST_INLINE;
            if matches!(op, Op::Constant(_)) || short && !indexed[net] && self.label(net).is_none() {
                self.expressions.terms[net] = term;
            } else {
                let name = self.name(net, "n");
                let cited = citation(self.labels.signal_sites[net.index()]);
                text += &format!("wire {}{name} = {};{cited}\n", range(signal.width), term.text);
            }
        }
        text
    }

    fn instance(&mut self, index: usize, name: &str) -> String {
        let Instance { module, inputs, outputs } = &self.shape.instances[index];
        let block = &self.blocks[*module];
        let mut pins: Vec<_> = block.globals.iter().map(|port| (port, port.name.clone())).collect();
        pins.extend(iter::zip(&block.inputs, inputs).map(|(port, &net)| (port, self.expressions.whole(net))));
        pins.extend(
            iter::zip(&block.outputs, outputs).map(|(port, &net)| (port, self.expressions.terms[net].text.clone())),
        );
        let pins: Vec<String> = pins.iter().map(|(port, value)| format!("    .{}({value})", port.name)).collect();
        let own_comment = if block.comment.is_empty() { self.labels.instance_comments[index] } else { "" };
        let cited = citation(self.labels.instance_sites[index]);
        format!("{}{} {name} ({cited}\n{}\n);\n", comment(own_comment), block.name, pins.join(",\n"))
    }

    /// One block for the registers that have a reset, and one for the others. Replicas have blocks of their own.
    fn registers(&mut self, of_replicas: bool) -> String {
        let mut resets = Vec::new();
        let mut state = Vec::new();
        let mut data = Vec::new();
        for (net, signal) in self.shape.signals.iter() {
            let name = self.expressions.terms[net].text.clone();
            let (update, reset) = match signal.op {
                Some(Op::Register { next, enable, reset, is_replica }) if is_replica == of_replicas => {
                    (update(&mut self.expressions, self.shape, &name, next, enable), reset)
                }
                Some(Op::ClockedRead { ram, address, enable }) if !of_replicas => {
                    let word = self.expressions.word(ram, address);
                    (format!("if ({}) {name} <= {word};", self.expressions.whole(enable)), None)
                }
                _ => continue,
            };
            resets.extend(reset.map(|bits| format!("{name} <= {};", literal(bits, signal.width))));
            let cited = citation(self.labels.signal_sites[net.index()]);
            let lines = if reset.is_some() { &mut state } else { &mut data };
            lines.push(update + &cited);
        }
        let keep = if of_replicas { KEEP } else { "" };
        let edge = format!("{keep}always @(posedge {CLOCK})");
        block(&format!("{edge} if ({RESET})"), &resets) + &block("else", &state) + &block(&edge, &data)
    }

    /// The contents at power-on and the write ports, in the forms that synthesis tools infer memories from.
    fn memories(&mut self) -> String {
        let mut text = String::new();
        for (ram, data) in self.shape.rams.iter() {
            let name = self.expressions.rams[ram].clone();
            let word = |(index, bits): (usize, &u64)| {
                format!("{name}[{index}] = {};", literal(bits & mask(data.width), data.width))
            };
            let contents = if data.contents.is_empty() && data.write.is_none() { &[0] } else { data.contents };
            if contents.len() > 1 && contents.iter().all(|&bits| bits == 0) {
                let at = self.namer.fresh("at");
                let zero = literal(0, data.width);
                let clear = |first: usize| {
                    let words = (contents.len() - first).min(LONGEST_LOOP);
                    format!("for ({at} = 0; {at} < {words}; {at} = {at} + 1) {name}[{first} + {at}] = {zero};")
                };
                text += &format!("integer {at};\n");
                text += &block("initial", &(0..contents.len()).step_by(LONGEST_LOOP).map(clear).collect::<Vec<_>>());
            } else {
                text += &block("initial", &contents.iter().enumerate().map(word).collect::<Vec<_>>());
            }
            if let Some([enable, address, value]) = data.write {
                let condition = self.expressions.write_condition(ram, enable, address);
                let word = self.expressions.word(ram, address);
                let value = self.expressions.whole(value);
                text += &format!("always @(posedge {CLOCK}) if ({condition}) {word} <= {value};\n");
            }
        }
        text
    }

    /// Linters take a wire of this name to mean that its inputs are left unread on purpose.
    fn unread(&mut self, global: Option<&str>) -> String {
        let mut parts = Vec::from_iter(global.map(String::from));
        parts.extend(self.declared.iter().flat_map(|&net| self.expressions.unread(net)));
        if parts.is_empty() {
            String::new()
        } else {
            format!("wire {} = &{{1'b0, {}}};\n", self.namer.fresh("unused"), list(parts))
        }
    }

    fn label(&self, net: Net) -> Option<String> {
        Some(self.labels.signals[net.index()]).filter(|label| !label.is_empty()).map(identifier)
    }

    fn name(&mut self, net: Net, otherwise: &str) -> String {
        self.declare(net, &self.label(net).unwrap_or_else(|| identifier(otherwise)))
    }

    fn declare(&mut self, net: Net, wanted: &str) -> String {
        let name = self.namer.fresh(wanted);
        self.expressions.terms[net] = Term::simple(name.clone());
        self.declared.push(net);
        name
    }
}

/// How often each signal is read, and whether some reader picks bits of it.
fn readers(shape: &Shape<'_>) -> (SecondaryMap<Net, u32>, SecondaryMap<Net, bool>) {
    let mut readers = SecondaryMap::new();
    let mut indexed = SecondaryMap::new();
    let ops = || shape.signals.values().filter_map(|signal| signal.op.as_ref());
    let writes = || shape.rams.values().filter_map(|ram| ram.write);
    let ports = shape.instances.iter().flat_map(|instance| &instance.inputs).chain(&shape.outputs).copied();
    ops().flat_map(Op::operands).chain(writes().flatten()).chain(ports).for_each(|net| readers[net] += 1);
    ops().flat_map(indexed_operands).chain(writes().map(|[_, address, _]| address)).for_each(|net| indexed[net] = true);
    (readers, indexed)
}

/// A comment for the end of a line.
fn citation(site: Option<Site>) -> String {
    site.map_or_else(String::new, |site| format!(" {}", comment(&site.to_string()).trim_end()))
}

pub fn range(width: u32) -> String {
    if width == 1 { String::new() } else { format!("[{}:0] ", width - 1) }
}

fn block(head: &str, lines: &[String]) -> String {
    if lines.is_empty() { String::new() } else { format!("{head} begin\n    {}\nend\n", lines.join("\n    ")) }
}
