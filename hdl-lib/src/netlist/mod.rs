//! A word-level netlist with one clock and one synchronous reset.
//!
//! The netlist is flat. Each node names the [`Scope`] it was built in; a scope becomes a module on export, with a
//! port for every net that crosses its border.

mod builder;
mod finish;
mod wire;

pub use builder::{Builder, Forward, Memory, Register};
pub use finish::NetlistError;
pub use wire::Wire;

use cranelift_entity::{PrimaryMap, entity_impl};
use std::fmt;

/// The output of one node.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Net(u32);
entity_impl!(Net, "n");

/// A RAM or a ROM.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ram(u32);
entity_impl!(Ram, "ram");

/// One instance of a module. The first is the top module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scope(u32);
entity_impl!(Scope, "scope");

/// A one-bit net that a simulator can read and count. Probes are not exported.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Probe(u32);
entity_impl!(Probe, "probe");

/// A line of the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    pub file: &'static str,
    pub line: u32,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A finished design: no dead node, no [`Op::Forward`], no combinational loop, and no net of width zero.
///
/// Every node but a register or a clocked read comes after its operands.
#[derive(Clone, Debug, Default)]
pub struct Netlist {
    pub nodes: PrimaryMap<Net, Node>,
    pub rams: PrimaryMap<Ram, RamData>,
    pub scopes: PrimaryMap<Scope, ScopeData>,
    /// The top module's ports beside [`CLOCK`] and [`RESET_N`].
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub probes: PrimaryMap<Probe, Net>,
}

impl Netlist {
    /// Gives the top module another name.
    pub fn rename(&mut self, name: &str) {
        self.scopes[Scope(0)].name = name.into();
    }
}

/// The top module's clock port.
pub const CLOCK: &str = "ap_clk";
/// The top module's reset port: synchronous, active low.
pub const RESET_N: &str = "ap_rst_n";

#[derive(Clone, Debug)]
pub struct Port {
    pub name: String,
    pub net: Net,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub width: u32,
    pub scope: Scope,
    /// A hint for readers: any text, not unique.
    pub name: Option<Box<str>>,
    /// Counts up in the order of building, which is the order in which a module reads best.
    pub serial: u32,
    /// What the node was built for.
    pub site: Option<Site>,
}

#[derive(Clone, Debug)]
pub struct ScopeData {
    /// Any text, not unique.
    pub name: String,
    /// Printed above the module; may be empty.
    pub comment: String,
    pub parent: Option<Scope>,
    pub site: Option<Site>,
}

/// Words of any width. A read past `depth`, or of a word that was never given a value, gives unspecified bits.
#[derive(Clone, Debug)]
pub struct RamData {
    pub name: String,
    pub width: u32,
    pub depth: u32,
    pub scope: Scope,
    /// The words at power-on, which are at most 64 bits wide; empty if they are unspecified.
    pub contents: Vec<u64>,
    /// A write past `depth` is dropped.
    pub write: Option<Write>,
    /// A clocked read of the word that is written on the same edge gives the old word. Otherwise its bits are
    /// unspecified, and the simulators invert them so that tests notice.
    pub reads_first: bool,
    /// It is a table that synthesis is told to make of block RAM.
    pub in_blocks: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub enable: Net,
    pub address: Net,
    pub data: Net,
}

impl Write {
    pub fn nets(self) -> [Net; 3] {
        [self.enable, self.address, self.data]
    }
}

/// Operands and results are unsigned and of any width, unless a variant says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Input,
    /// Zero-extended to the node's width.
    Constant(u64),
    Not(Net),
    Binary(Binary, Net, Net),
    /// `[select, if_set, if_clear]`.
    Mux([Net; 3]),
    /// The node's width of bits from `low` up.
    Slice {
        of: Net,
        low: u32,
    },
    /// Least significant part first.
    Concat(Vec<Net>),
    /// Reset wins over `enable`. Without a `reset` value the contents start unspecified.
    Register {
        next: Net,
        enable: Option<Net>,
        reset: Option<u64>,
        /// Other registers hold the same for other readers, and synthesis is told not to merge it with them.
        is_replica: bool,
    },
    /// The word at `address` in this cycle.
    Read {
        ram: Ram,
        address: Net,
    },
    /// A register that takes the word at `address` when enabled. See [`RamData::reads_first`].
    ClockedRead {
        ram: Ram,
        address: Net,
        enable: Net,
    },
    /// A net used before it is driven. Only a [`Builder`] holds these.
    Forward(Option<Net>),
}

/// Both operands and the result have one width, except as noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    And,
    Or,
    Xor,
    Add,
    Sub,
    /// Operands of any widths; the result keeps the low bits of the product, at most 64.
    Mul,
    /// The whole product of two signed operands, each of half the result's width. It takes one DSP block.
    MulSigned,
    /// One bit.
    Equal,
    /// One bit.
    Less,
    /// The distance has any width up to 32; bits shifted past the end are lost.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
}

impl Binary {
    /// The result on operands of at most 64 bits, where the result is `width` wide.
    pub fn evaluate(self, a: u64, b: u64, width: u32) -> u64 {
        let bits = match self {
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::MulSigned => (crate::signed(a, width / 2) * crate::signed(b, width / 2)) as u64,
            Self::Equal => u64::from(a == b),
            Self::Less => u64::from(a < b),
            Self::ShiftLeft => a.unbounded_shl(b as u32),
            Self::ShiftRight => a.unbounded_shr(b as u32),
            Self::ShiftRightSigned => (crate::signed(a, width) >> b.min(63)) as u64,
        };
        bits & crate::mask(width)
    }
}

impl Op {
    /// Whether the node's value changes only on a clock edge.
    pub fn is_clocked(&self) -> bool {
        matches!(self, Self::Register { .. } | Self::ClockedRead { .. })
    }

    pub fn operands(&self) -> Vec<Net> {
        let mut operands = Vec::new();
        self.clone().for_each_operand(|net| operands.push(*net));
        operands
    }

    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Net)) {
        match self {
            Self::Input | Self::Constant(_) => {}
            Self::Not(net) | Self::Slice { of: net, .. } | Self::Read { address: net, .. } => visit(net),
            Self::Binary(_, a, b) | Self::ClockedRead { address: a, enable: b, .. } => {
                visit(a);
                visit(b);
            }
            Self::Mux(nets) => nets.iter_mut().for_each(visit),
            Self::Concat(nets) => nets.iter_mut().for_each(visit),
            Self::Register { next, enable, .. } => {
                visit(next);
                enable.iter_mut().for_each(visit);
            }
            Self::Forward(net) => net.iter_mut().for_each(visit),
        }
    }
}
