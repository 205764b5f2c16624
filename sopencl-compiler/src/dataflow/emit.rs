//! Appends nodes to a region, folding what is trivial.

use super::{Dataflow, Node, NodeKind};
use crate::Site;
use crate::ir::{Operator, Value};
use std::collections::HashMap;

/// The results so far, by their operator, inputs and width.
type Known = HashMap<(Operator, Vec<Value>, u32), Value>;

/// Computations that the loops add to the launch region, because all their operands are fixed.
#[derive(Default)]
pub(super) struct Prologue {
    pub nodes: Vec<Node>,
    known: Known,
}

pub(super) struct Emitter<'f> {
    pub flow: &'f mut Dataflow,
    pub nodes: Vec<Node>,
    pub site: Site,
    prologue: &'f mut Prologue,
    known: Known,
}

impl<'f> Emitter<'f> {
    pub fn new(flow: &'f mut Dataflow, prologue: &'f mut Prologue, site: Site) -> Self {
        Self { flow, nodes: Vec::new(), site, prologue, known: HashMap::new() }
    }

    /// Adds a node that has no effect.
    pub fn define(&mut self, operator: Operator, inputs: Vec<Value>, result: Value) {
        self.known.insert((operator, inputs.clone(), self.flow.values.width(result)), result);
        let kind = NodeKind::Apply(operator);
        self.nodes.push(Node { kind, inputs, after: vec![], outputs: vec![result], done: None, site: self.site });
    }

    /// Adds a node, and returns its token.
    pub fn effect(&mut self, kind: NodeKind, inputs: Vec<Value>, after: Vec<Value>, outputs: Vec<Value>) -> Value {
        let done = self.flow.values.fresh(0);
        self.nodes.push(Node { kind, inputs, after, outputs, done: Some(done), site: self.site });
        done
    }

    pub fn join(&mut self, tokens: Vec<Value>) -> Value {
        self.effect(NodeKind::Join, vec![], tokens, vec![])
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        self.flow.values.as_constant(value)
    }

    pub fn is_fixed(&self, value: Value) -> bool {
        self.constant(value).is_some() || self.flow.fixed.contains(value)
    }

    pub fn apply(&mut self, operator: Operator, inputs: &[Value], width: u32) -> Value {
        if let Some(constant) = self.flow.values.evaluate(operator, inputs, width) {
            return constant;
        }
        let is_fixed = inputs.iter().all(|&input| self.is_fixed(input));
        let (nodes, known) = if is_fixed {
            (&mut self.prologue.nodes, &mut self.prologue.known)
        } else {
            (&mut self.nodes, &mut self.known)
        };
        *known.entry((operator, inputs.to_vec(), width)).or_insert_with(|| {
            let kind = NodeKind::Apply(operator);
            let result = self.flow.values.fresh(width);
            nodes.push(Node {
                kind,
                inputs: inputs.to_vec(),
                after: vec![],
                outputs: vec![result],
                done: None,
                site: self.site,
            });
            if is_fixed {
                self.flow.fixed.insert(result);
            }
            result
        })
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        match (self.constant(a), self.constant(b)) {
            (Some(1), _) | (_, Some(0)) => b,
            (Some(_), _) | (_, Some(_)) => a,
            _ if a == b => a,
            _ => self.apply(Operator::And, &[a, b], 1),
        }
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        match (self.constant(a), self.constant(b)) {
            (Some(0), _) | (_, Some(1)) => b,
            (Some(_), _) | (_, Some(_)) => a,
            _ if a == b => a,
            _ => self.apply(Operator::Or, &[a, b], 1),
        }
    }

    pub fn not(&mut self, bit: Value) -> Value {
        self.apply(Operator::Not, &[bit], 1)
    }

    pub fn select(&mut self, condition: Value, if_set: Value, if_clear: Value) -> Value {
        match self.constant(condition) {
            _ if if_set == if_clear => if_set,
            Some(0) => if_clear,
            Some(_) => if_set,
            None => self.apply(Operator::Select, &[condition, if_set, if_clear], self.flow.values.width(if_set)),
        }
    }

    /// Combines `items`, in order, in a tree of least depth.
    pub fn reduce<T: Copy>(&mut self, mut items: Vec<T>, merge: impl Fn(&mut Self, T, T) -> T) -> Option<T> {
        while items.len() > 1 {
            items =
                items.chunks(2).map(|pair| pair.get(1).map_or(pair[0], |&next| merge(self, pair[0], next))).collect();
        }
        items.pop()
    }
}
