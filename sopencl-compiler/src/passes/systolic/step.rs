//! What each lane of the array computes in one step of the reduction.
//!
//! A value that depends on only some dimensions is the same for many lanes. If it is costly, it is computed once, ahead
//! of the array, and waits in a tile: it is *staged*. That holds for `a[i][k]`, and for `alpha * a[i][k]` too. The
//! array gets only what joins such values, and what depends on the sums.
//!
//! A step names no value of its nest, so two nests with equal steps can share one array.

use super::nest::{Dimensions, Nest, Refusal, sources};
use crate::Site;
use crate::analysis::cost;
use crate::ir::{Expr, Memory, MemoryKind, Operator, StmtKind, Value};
use std::collections::HashMap;

#[derive(PartialEq)]
pub struct Step {
    /// Each after those that it reads. They are named by their positions.
    pub nodes: Vec<Node>,
    /// For each sum, its next value.
    pub nexts: Vec<usize>,
    /// Unless all these are set, the step leaves the sums as they are. None depends on the fastest dimension.
    pub guards: Vec<usize>,
}

#[derive(PartialEq)]
pub struct Node {
    pub kind: Kind,
    pub width: u32,
    pub dimensions: Dimensions,
    pub recurs: bool,
    pub cost: u64,
}

#[derive(PartialEq)]
pub enum Kind {
    Constant(u64),
    Counter(usize),
    Sum(usize),
    /// These two are positions in the [`Bindings`].
    Fixed(usize),
    Staged(usize),
    Apply(Operator, Vec<usize>),
    Lookup {
        table: Memory,
        index: usize,
        in_range: usize,
    },
}

/// What the nodes of a step stand for in one nest.
#[derive(Default)]
pub struct Bindings {
    /// Values from outside the nest.
    pub fixed: Vec<Value>,
    pub staged: Vec<Value>,
    /// For each node.
    pub sites: Vec<Site>,
}

pub fn extract(nest: &Nest<'_>) -> Result<(Step, Bindings), Refusal> {
    let mut extractor = Extractor {
        nest,
        is_in_array: HashMap::new(),
        positions: HashMap::new(),
        nodes: Vec::new(),
        bindings: Bindings::default(),
    };
    extractor.classify();
    let nexts = nest.sums.iter().map(|sum| extractor.node(sum.next)).collect::<Result<_, _>>()?;
    let guards = nest.conditions().map(|condition| extractor.node(condition)).collect::<Result<_, _>>()?;
    Ok((Step { nodes: extractor.nodes, nexts, guards }, extractor.bindings))
}

struct Extractor<'n, 'k> {
    nest: &'n Nest<'k>,
    /// For each costly value.
    is_in_array: HashMap<Value, bool>,
    positions: HashMap<Value, usize>,
    nodes: Vec<Node>,
    bindings: Bindings,
}

impl Extractor<'_, '_> {
    fn classify(&mut self) {
        let nest = self.nest;
        for stmt in &nest.stmts[..nest.inside.end] {
            let (result, is_pure) = match stmt.kind {
                StmtKind::Let { result, .. } => (result, true),
                StmtKind::Load { result, access } => {
                    (result, matches!(nest.kernel.memories[access.memory].kind, MemoryKind::Table { .. }))
                }
                _ => continue,
            };
            let traits = nest.traits(result);
            let costly = Vec::from_iter(sources(&stmt.kind).into_iter().filter(|&it| nest.traits(it).is_costly));
            let joins = costly.len() > 1 && costly.iter().all(|&it| nest.traits(it).dimensions != traits.dimensions);
            let follows_array = costly.iter().any(|it| self.is_in_array.get(it) == Some(&true));
            let is_in_array = is_pure && (traits.dimensions == nest.all() || joins || follows_array);
            self.is_in_array.extend(traits.is_costly.then_some((result, is_in_array)));
        }
    }

    fn node(&mut self, value: Value) -> Result<usize, Refusal> {
        if let Some(&position) = self.positions.get(&value) {
            return Ok(position);
        }
        let kind = self.kind(value)?;
        let (traits, definer) = (self.nest.traits(value), self.nest.definer(value));
        let is_computed = matches!(kind, Kind::Apply(..) | Kind::Lookup { .. });
        self.nodes.push(Node {
            kind,
            width: self.nest.kernel.values.width(value),
            dimensions: traits.dimensions,
            recurs: traits.recurs,
            cost: definer.filter(|_| is_computed).map_or(0, |stmt| cost(&stmt.kind)),
        });
        self.bindings.sites.push(definer.map_or(self.nest.site(), |stmt| stmt.site));
        self.positions.insert(value, self.nodes.len() - 1);
        Ok(self.nodes.len() - 1)
    }

    fn kind(&mut self, value: Value) -> Result<Kind, Refusal> {
        let nest = self.nest;
        let values = &nest.kernel.values;
        if let Some(bits) = values.as_constant(value) {
            return Ok(Kind::Constant(bits));
        }
        if let Some(dimension) = nest.counters.iter().position(|counter| counter.index == value) {
            return Ok(Kind::Counter(dimension));
        }
        if let Some(sum) = nest.sums.iter().position(|sum| sum.current == value) {
            return Ok(Kind::Sum(sum));
        }
        let Some(stmt) = nest.definer(value) else {
            self.bindings.fixed.push(value);
            return Ok(Kind::Fixed(self.bindings.fixed.len() - 1));
        };
        let is_computed = self.is_in_array.get(&value) != Some(&false);
        match &stmt.kind {
            // A tile keeps the narrow word.
            StmtKind::Let { expr: Expr::Apply(operator, operands), .. }
                if is_computed
                    || operands.len() == 1
                        && operator.is_wiring()
                        && values.width(operands[0]) < values.width(value) =>
            {
                let mut operands = operands.clone();
                if matches!(operator, Operator::Add | Operator::Mul | Operator::FloatAdd | Operator::FloatMul) {
                    operands.sort_by_key(|&operand| (nest.traits(operand).recurs, nest.traits(operand).dimensions));
                }
                Ok(Kind::Apply(*operator, operands.into_iter().map(|it| self.node(it)).collect::<Result<_, _>>()?))
            }
            StmtKind::Load { access, .. } if is_computed => Ok(Kind::Lookup {
                table: access.memory,
                index: self.node(access.index)?,
                in_range: self.node(access.in_range)?,
            }),
            _ if nest.traits(value).recurs => Err("an index depends on what its inner loop carries"),
            _ => {
                self.bindings.staged.push(value);
                Ok(Kind::Staged(self.bindings.staged.len() - 1))
            }
        }
    }
}
