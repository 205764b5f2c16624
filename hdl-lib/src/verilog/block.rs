//! A module as a rust-hdl block that is built at run time.
//!
//! Every block is a `Verilog::Wrapper`, whose body names its own children. rust-hdl would otherwise print one module
//! for each instance, and drive children from `always @(*)`, which a constant never triggers.

use crate::netlist::Net;
use rust_hdl::core::ast::{Verilog, VerilogLiteral, Wrapper};
use rust_hdl::core::atom::{Atom, AtomKind};
use rust_hdl::core::block::Block;
use rust_hdl::core::constraint::PinConstraint;
use rust_hdl::core::logic::Logic;
use rust_hdl::core::module_defines::ModuleDefines;
use rust_hdl::core::probe::Probe;
use rust_hdl::core::signal::get_signal_id;
use rust_hdl::core::synth::VCDValue;
use rust_hdl::core::type_descriptor::{TypeDescriptor, TypeKind};

/// The remarks that rust-hdl makes in every module.
const BOILERPLATE: [&str; 3] = [
    "// v-- Setting output parameters to net type for wrapped code.",
    "// Module arguments",
    "// Update code (wrapper)",
];

pub struct ModuleBlock {
    pub name: String,
    /// The comment above the module.
    pub comment: String,
    /// The clock and the reset, as far as the module needs them.
    pub globals: Vec<BlockPort>,
    pub inputs: Vec<BlockPort>,
    pub outputs: Vec<BlockPort>,
    pub body: String,
    /// The names that the body declares.
    pub signals: Vec<(String, Net)>,
    pub instances: Vec<String>,
}

pub struct BlockPort {
    pub name: String,
    width: u32,
    kind: AtomKind,
    id: usize,
}

impl BlockPort {
    pub fn input(name: String, width: u32) -> Self {
        Self { name, width, kind: AtomKind::InputParameter, id: get_signal_id() }
    }

    pub fn output(name: String, width: u32) -> Self {
        Self { kind: AtomKind::OutputParameter, ..Self::input(name, width) }
    }
}

impl ModuleBlock {
    /// The module as rust-hdl prints it, tidied: one port to a line, and no remarks or double spaces.
    pub fn verilog(&self) -> String {
        let mut defines = ModuleDefines::default();
        self.accept(&self.name, &mut defines);
        let mut lines: Vec<String> = Vec::new();
        for line in defines.defines().lines().map(str::trim_end) {
            match line.trim_start() {
                text if BOILERPLATE.contains(&text) => {}
                "" if lines.last().is_none_or(String::is_empty) => {}
                text if text.starts_with("module ") => {
                    lines.push(text.replace('(', "(\n    ").replace(',', ",\n    ").replace(");", "\n);"));
                }
                text if text.starts_with("input ") || text.starts_with("output ") => {
                    lines.push(line.replace("wire  ", "wire "));
                }
                _ => lines.push(line.into()),
            }
        }
        format!("{}{}\n", self.comment, lines.join("\n").trim_end())
    }
}

/// A single module is only ever printed: the simulator runs the whole netlist, also inside a user's design.
impl Logic for ModuleBlock {
    fn update(&mut self) {}

    fn hdl(&self) -> Verilog {
        Verilog::Wrapper(Wrapper { code: self.body.clone(), cores: String::new() })
    }
}

impl Block for ModuleBlock {
    fn connect_all(&mut self) {}

    fn update_all(&mut self) {}

    fn has_changed(&self) -> bool {
        false
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        probe.visit_start_scope(name, self);
        let ports = self.globals.iter().chain(&self.inputs).chain(&self.outputs);
        ports.for_each(|port| probe.visit_atom(&port.name, port));
        probe.visit_end_scope(name, self);
    }
}

impl Atom for BlockPort {
    fn bits(&self) -> usize {
        self.width as usize
    }

    fn connected(&self) -> bool {
        true
    }

    fn changed(&self) -> bool {
        false
    }

    fn kind(&self) -> AtomKind {
        self.kind
    }

    fn descriptor(&self) -> TypeDescriptor {
        TypeDescriptor { name: format!("Bits<{}>", self.width), kind: TypeKind::Bits(self.bits()) }
    }

    fn vcd(&self) -> VCDValue {
        VCDValue::String("x".into())
    }

    fn id(&self) -> usize {
        self.id
    }

    fn verilog(&self) -> VerilogLiteral {
        false.into()
    }

    fn constraints(&self) -> Vec<PinConstraint> {
        Vec::new()
    }
}
