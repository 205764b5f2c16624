//! A circuit of one-bit gates, which folds constants and builds equal gates once.

use crate::netlist::Scope;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use std::ops::Not;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Gate(u32);
entity_impl!(Gate);

/// The output of a gate, or its inverse. An inverter merges into a neighbouring LUT, so it is no gate of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Signal(u32);

pub const LOW: Signal = Signal(0);
pub const HIGH: Signal = Signal(1);

impl Signal {
    pub fn gate(self) -> Gate {
        Gate(self.0 >> 1)
    }

    pub fn is_constant(self) -> bool {
        self.0 < 2
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    fn plain(self) -> Self {
        Self(self.0 & !1)
    }

    pub fn inverted_if(self, inverts: bool) -> Self {
        Self(self.0 ^ u32::from(inverts))
    }
}

impl Not for Signal {
    type Output = Self;
    fn not(self) -> Self {
        self.inverted_if(true)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    And,
    Xor,
    /// Its inputs are the select, the bit if that is set, and the bit if it is clear.
    Mux,
    /// A column of a carry chain. Its inputs are the two operands and the column below.
    Sum,
    Comparison,
    /// Its inputs are the data, the enable, and the synchronous set or reset.
    FlipFlop,
    /// An output of a multiplier.
    Product,
    /// An input of the design, an output of a RAM, or a bundle of what such a cell reads. It costs nothing itself.
    Pin,
}

#[derive(Clone, Copy)]
pub struct GateData {
    pub kind: Kind,
    /// Those that it lacks are low. Only a flip-flop or a pin may read a later gate.
    pub inputs: [Signal; 3],
    pub scope: Scope,
}

impl GateData {
    /// Whether it goes into a LUT.
    pub fn is_logic(&self) -> bool {
        matches!(self.kind, Kind::And | Kind::Xor | Kind::Mux)
    }
}

pub struct Gates {
    pub gates: PrimaryMap<Gate, GateData>,
    /// That of the gates that are made from now on.
    pub scope: Scope,
    known: FxHashMap<(Kind, [Signal; 3]), Signal>,
}

impl Gates {
    pub fn new(scope: Scope) -> Self {
        let constant = GateData { kind: Kind::Pin, inputs: [LOW; 3], scope };
        Self { gates: PrimaryMap::from_iter([constant]), scope, known: FxHashMap::default() }
    }

    /// A gate that equals no other.
    pub fn fresh(&mut self, kind: Kind, inputs: [Signal; 3]) -> Signal {
        Signal(self.gates.push(GateData { kind, inputs, scope: self.scope }).0 << 1)
    }

    pub fn shared(&mut self, kind: Kind, inputs: [Signal; 3]) -> Signal {
        let Self { gates, scope, known } = self;
        *known
            .entry((kind, inputs))
            .or_insert_with(|| Signal(gates.push(GateData { kind, inputs, scope: *scope }).0 << 1))
    }

    pub fn and(&mut self, a: Signal, b: Signal) -> Signal {
        match (a.min(b), a.max(b)) {
            (LOW, _) => LOW,
            (HIGH, other) => other,
            (a, b) if a == b => a,
            (a, b) if a == !b => LOW,
            (a, b) => self.shared(Kind::And, [a, b, LOW]),
        }
    }

    pub fn or(&mut self, a: Signal, b: Signal) -> Signal {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Signal, b: Signal) -> Signal {
        let plain = match (a.plain().min(b.plain()), a.plain().max(b.plain())) {
            (LOW, other) => other,
            (a, b) if a == b => LOW,
            (a, b) => self.shared(Kind::Xor, [a, b, LOW]),
        };
        plain.inverted_if(a.is_inverted() != b.is_inverted())
    }

    pub fn mux(&mut self, select: Signal, if_set: Signal, if_clear: Signal) -> Signal {
        match (select, if_set, if_clear) {
            _ if select.is_inverted() => self.mux(!select, if_clear, if_set),
            _ if select == LOW || if_set == if_clear => if_clear,
            (_, LOW, _) => self.and(!select, if_clear),
            (_, HIGH, _) => self.or(select, if_clear),
            (.., LOW) => self.and(select, if_set),
            (.., HIGH) => self.or(!select, if_set),
            _ => self.shared(Kind::Mux, [select, if_set, if_clear]),
        }
    }

    /// Whether all of `bits` are set, in a tree of least depth.
    pub fn all(&mut self, mut bits: Vec<Signal>) -> Signal {
        bits.retain(|&bit| bit != HIGH);
        while bits.len() > 1 {
            bits = bits.chunks(2).map(|pair| self.and(pair[0], pair[pair.len() - 1])).collect();
        }
        bits.pop().unwrap_or(HIGH)
    }

    /// One signal that needs all of `bits`, for a cell that reads them.
    pub fn bundle(&mut self, bits: impl IntoIterator<Item = Signal>) -> Signal {
        bits.into_iter().fold(LOW, |earlier, bit| self.fresh(Kind::Pin, [bit, earlier, LOW]))
    }
}
