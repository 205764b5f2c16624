//! Prints operators, and keeps track of which bits of which signals are read.
//!
//! Verilog widens operands to suit their context. Here every operand already has the width that its context gives
//! it, so an expression may be written inside another without changing its value.

use super::hierarchy::Shape;
use crate::netlist::{Binary, Net, Op, Ram};
use crate::{bits_for, mask};
use cranelift_entity::SecondaryMap;
use std::ops::Range;

/// How a signal is written where it is read.
#[derive(Clone, Default)]
pub struct Term {
    pub text: String,
    /// It needs brackets to be an operand.
    pub compound: bool,
}

impl Term {
    pub fn simple(text: String) -> Self {
        Self { text, compound: false }
    }

    fn compound(text: String) -> Self {
        Self { text, compound: true }
    }
}

pub struct Expressions<'a> {
    shape: &'a Shape<'a>,
    pub terms: SecondaryMap<Net, Term>,
    pub rams: SecondaryMap<Ram, String>,
    read: SecondaryMap<Net, Vec<Range<u32>>>,
}

/// The operands of which `op` may take only some bits, so that they must be names or constants.
pub fn indexed_operands(op: &Op) -> Vec<Net> {
    match *op {
        Op::Slice { of: net, .. } | Op::Read { address: net, .. } | Op::ClockedRead { address: net, .. } => vec![net],
        Op::Binary(Binary::Mul | Binary::MulSigned, a, b) => vec![a, b],
        _ => vec![],
    }
}

pub fn literal(bits: u64, width: u32) -> String {
    match bits {
        _ if width == 1 => format!("1'b{bits}"),
        0..256 => format!("{width}'d{bits}"),
        _ => format!("{width}'h{bits:x}"),
    }
}

impl<'a> Expressions<'a> {
    pub fn new(shape: &'a Shape<'a>) -> Self {
        Self { shape, terms: SecondaryMap::new(), rams: SecondaryMap::new(), read: SecondaryMap::new() }
    }

    /// The value of a combinational `op` that is `width` wide.
    pub fn of(&mut self, op: &Op, width: u32) -> Term {
        match *op {
            Op::Constant(bits) => Term::simple(literal(bits, width)),
            Op::Not(a) => {
                let operand = self.operand(a);
                // `~~` is not Verilog, and `& ~` with no brackets reads best.
                Term::simple(if operand.starts_with('~') { format!("~({operand})") } else { format!("~{operand}") })
            }
            Op::Binary(op, a, b) => self.binary(op, a, b, width),
            Op::Mux(nets) => {
                let [select, if_set, if_clear] = nets.map(|net| self.operand(net));
                Term::compound(format!("{select} ? {if_set} : {if_clear}"))
            }
            Op::Slice { of, low } => Term::simple(self.bits(of, low..low + width)),
            Op::Concat(ref parts) => {
                Term::simple(format!("{{{}}}", list(parts.iter().rev().map(|&part| self.whole(part)))))
            }
            Op::Read { ram, address } => Term::simple(self.word(ram, address)),
            _ => unreachable!("{op:?} is not combinational"),
        }
    }

    fn binary(&mut self, op: Binary, a: Net, b: Net, width: u32) -> Term {
        let symbol = match op {
            Binary::And => "&",
            Binary::Or => "|",
            Binary::Xor => "^",
            Binary::Add => "+",
            Binary::Sub => "-",
            Binary::Equal => "==",
            Binary::Less => "<",
            Binary::ShiftLeft => "<<",
            Binary::ShiftRight => ">>",
            Binary::Mul => return Term::compound(format!("{} * {}", self.resized(a, width), self.resized(b, width))),
            Binary::MulSigned => {
                return Term::simple(format!("$unsigned({} * {})", self.doubled_signed(a), self.doubled_signed(b)));
            }
            // `$unsigned` keeps an unsigned context from turning the shift into a logical one.
            Binary::ShiftRightSigned => {
                return Term::simple(format!("$unsigned($signed({}) >>> {})", self.whole(a), self.operand(b)));
            }
        };
        Term::compound(format!("{} {symbol} {}", self.operand(a), self.operand(b)))
    }

    /// A word of a memory. An address past the end gives some other word, or X.
    pub fn word(&mut self, ram: Ram, address: Net) -> String {
        let last = u64::from(self.shape.rams[ram].depth.saturating_sub(1));
        let width = bits_for(last).max(1);
        let index = match self.constant(address) {
            Some(bits) => literal(bits.min(last), width),
            None => self.resized(address, width),
        };
        format!("{}[{index}]", self.rams[ram])
    }

    /// Whether a write happens: it is enabled and inside the memory.
    pub fn write_condition(&mut self, ram: Ram, enable: Net, address: Net) -> String {
        let depth = u64::from(self.shape.rams[ram].depth);
        let width = self.shape.signals[address].width;
        if mask(width) < depth {
            return self.whole(enable);
        }
        format!("{} && {} < {}", self.operand(enable), self.operand(address), literal(depth, width))
    }

    /// A signal where no operator binds to it.
    pub fn whole(&mut self, net: Net) -> String {
        self.read[net].push(0..self.shape.signals[net].width);
        self.terms[net].text.clone()
    }

    pub fn operand(&mut self, net: Net) -> String {
        let text = self.whole(net);
        if self.terms[net].compound { format!("({text})") } else { text }
    }

    fn resized(&mut self, net: Net, width: u32) -> String {
        match (width.checked_sub(self.shape.signals[net].width), self.constant(net)) {
            (_, Some(bits)) => literal(bits & mask(width), width),
            (None | Some(0), _) => self.bits(net, 0..width),
            (Some(extra), _) => format!("{{{}, {}}}", literal(0, extra), self.whole(net)),
        }
    }

    /// A signed operand of twice the width of `net`.
    fn doubled_signed(&mut self, net: Net) -> String {
        let width = self.shape.signals[net].width;
        format!("$signed({{{{{width}{{{}}}}}, {}}})", self.bits(net, width - 1..width), self.whole(net))
    }

    fn bits(&mut self, net: Net, range: Range<u32>) -> String {
        self.read[net].push(range.clone());
        let name = &self.terms[net].text;
        let width = range.end - range.start;
        match self.constant(net) {
            Some(bits) => literal(bits.unbounded_shr(range.start) & mask(width), width),
            None if width == self.shape.signals[net].width => name.clone(),
            None if width == 1 => format!("{name}[{}]", range.start),
            None => format!("{name}[{}:{}]", range.end - 1, range.start),
        }
    }

    fn constant(&self, net: Net) -> Option<u64> {
        if let Some(Op::Constant(bits)) = self.shape.signals[net].op { Some(bits) } else { None }
    }

    /// The parts of a named signal that nothing has read.
    pub fn unread(&mut self, net: Net) -> Vec<String> {
        let mut read = std::mem::take(&mut self.read[net]);
        let width = self.shape.signals[net].width;
        read.push(width..width);
        read.sort_by_key(|range| range.start);
        let mut covered = 0;
        let mut gaps = Vec::new();
        for range in read {
            gaps.extend((covered < range.start).then(|| self.bits(net, covered..range.start)));
            covered = covered.max(range.end);
        }
        gaps
    }
}

/// `items` with commas between, on as many lines as they need.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    const LINE: usize = 90;
    let mut text = String::new();
    let mut line_start = 0;
    for item in items {
        if !text.is_empty() && text.len() - line_start + item.len() > LINE {
            text += ",\n    ";
            line_start = text.len();
        } else if !text.is_empty() {
            text += ", ";
        }
        text += &item;
    }
    text
}
