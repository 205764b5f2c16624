//! Keeps the operations on channels of one iteration in the order of the program.
//!
//! ```text
//! a, x = recv 0                 t1, a, x = transfer recv 0
//! check a                =>     t2 = loop after t1
//! loop { send 1, x }            t3 = transfer send 2 if a, after t2
//! send 2, x
//! ```
//!
//! Each waits for the token of the one before, and so does an inner loop that has any. `slice/baton.rs` orders those of
//! different iterations.

use super::emit::Emitter;
use super::{Dataflow, Node, NodeKind, Region};
use crate::analysis::Definitions;
use crate::ir::{ChannelOp, End, Transfer, Value};
use hdl_lib::arith::Word;
use std::collections::HashMap;

/// What a [`NodeKind::Transfer`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub op: ChannelOp,
    pub channel: usize,
    /// It happens in every iteration, as long as no stream has ended.
    pub is_steady: bool,
}

impl Operation {
    /// Whether the two must take turns, as one changes what the other would see.
    pub fn conflicts_with(self, other: Self) -> bool {
        let ends = Option::<End>::zip(self.op.end(), other.op.end());
        self.channel == other.channel && ends.is_none_or(|(own, other)| own == other)
    }
}

impl Node {
    pub fn operation(&self) -> Option<Operation> {
        if let NodeKind::Transfer(operation) = self.kind { Some(operation) } else { None }
    }
}

impl Dataflow {
    /// Those of `node`, and of all loops in it.
    pub fn operations(&self, node: &Node) -> Vec<Operation> {
        let inside = |region: Region| self.regions[region].nodes.iter().flat_map(|node| self.operations(node));
        if let NodeKind::Loop(inner) = node.kind { inside(inner).collect() } else { Vec::from_iter(node.operation()) }
    }
}

#[derive(Default)]
pub(super) struct Transfers {
    /// The token of the latest node that may wait on a channel.
    pub latest: Option<Value>,
    /// The bits that follow from every stream having its item, and from nothing else.
    steady: HashMap<Value, Option<u64>>,
}

impl Transfers {
    /// Adds the node of `transfer`, after `tokens` too.
    pub fn add(
        &mut self,
        emit: &mut Emitter<'_>,
        definitions: &Definitions,
        transfer: &Transfer,
        enable: Value,
        tokens: Vec<Value>,
    ) {
        let is_steady = self.holds_steadily(emit, definitions, transfer.access.guard);
        let operation = Operation { op: transfer.op, channel: transfer.number(&emit.flow.values), is_steady };
        let inputs = [&[enable], &transfer.words[..]].concat();
        let after = self.latest.into_iter().chain(tokens).collect();
        self.latest = Some(emit.effect(NodeKind::Transfer(operation), inputs, after, transfer.results.clone()));
        self.steady.extend(transfer.results.first().map(|&has_item| (has_item, Some(1))));
    }

    /// Whether `condition` is set as long as no stream has ended, like that of `recv().unwrap()`.
    pub fn holds_steadily(&mut self, emit: &Emitter<'_>, definitions: &Definitions, condition: Value) -> bool {
        let mut pending = vec![condition];
        while let Some(&value) = pending.last() {
            let is_logic = |(_, operands): &(_, &[Value])| operands.iter().all(|&it| emit.flow.values.width(it) == 1);
            let gate = definitions.get(value).filter(is_logic);
            let unknown = gate.iter().flat_map(|(_, operands)| *operands).find(|it| !self.steady.contains_key(it));
            if let Some(&operand) = unknown {
                pending.push(operand);
                continue;
            }
            let evaluated = gate.and_then(|(operator, operands)| {
                let words = operands.iter().map(|operand| Some(Word { bits: self.steady[operand]?, width: 1 }));
                Some(operator.evaluate(&words.collect::<Option<Vec<_>>>()?, 1))
            });
            self.steady.entry(value).or_insert(emit.constant(value).or(evaluated));
            pending.pop();
        }
        self.steady[&condition] == Some(1)
    }
}
