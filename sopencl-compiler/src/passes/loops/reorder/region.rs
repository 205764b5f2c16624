//! One or a few nests in a row, and the *pieces* that they are cut into.
//!
//! A piece is a backward slice: some stores and checks, with all the statements and loops that give their operands. So
//! no value passes from one piece to another. They share loads and arithmetic, which each repeats for itself, and
//! otherwise depend on each other only through memory.

use crate::analysis::{Nests, Pair, Reference};
use crate::config::tuning::passes::MOST_REORDERED_STORES;
use crate::ir::{Access, Counter, Kernel, Loop, Stmt, StmtKind, Value};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ptr;

/// The number of a statement in its region, in program order.
pub type Position = usize;

pub struct Region<'n, 'k> {
    pub kernel: &'k Kernel,
    pub nests: &'n Nests<'k>,
    /// The loops around it, the outermost first.
    pub outer: Vec<&'k Loop>,
    pub nodes: Vec<Node<'k>>,
    /// The accesses to the memories that it writes.
    pub references: BTreeMap<Position, Reference<'k>>,
    origins: HashMap<Value, Origin>,
}

pub struct Node<'k> {
    pub stmt: &'k Stmt,
    /// The region's loops around it, the outermost first.
    pub nest: Vec<Position>,
}

#[derive(Clone, Copy)]
struct Origin {
    position: Position,
    /// A bit for each loop around the value in which it may change, by that loop's depth in the region.
    moves: u64,
}

#[derive(Clone, Default)]
pub struct Piece {
    pub nodes: BTreeSet<Position>,
    /// The loops whose carried values it needs.
    pub carriers: BTreeSet<Position>,
    /// The loops whose counters it reads.
    pub counted: BTreeSet<Position>,
}

/// How a piece whose stores all stand in one body can be arranged.
#[derive(Clone, PartialEq, Eq)]
pub struct Shape {
    /// The loops around the stores.
    pub nest: Vec<Position>,
    /// Those of them that move an address.
    pub band: Vec<Position>,
    /// The others, which update one word again and again.
    pub reduction: Vec<Position>,
    /// A loop beside the stores, which only carries values.
    pub inner: Option<Position>,
}

impl Shape {
    pub fn is_sum(&self) -> bool {
        !self.reduction.is_empty() || self.inner.is_some()
    }
}

impl Piece {
    pub fn with(&self, other: &Self) -> Self {
        let (nodes, carriers) = (&self.nodes | &other.nodes, &self.carriers | &other.carriers);
        Self { nodes, carriers, counted: &self.counted | &other.counted }
    }
}

impl<'n, 'k> Region<'n, 'k> {
    /// The loops of `run`. Gives nothing unless they are plain counted loops, which leave their results in memory.
    pub fn of(kernel: &'k Kernel, nests: &'n Nests<'k>, outer: &[&'k Loop], run: &'k [Stmt]) -> Option<Self> {
        let (nodes, references, origins) = Default::default();
        let mut region = Self { kernel, nests, outer: outer.to_vec(), nodes, references, origins };
        let written = nests.written_in(outer, run).into_values().collect::<Option<Vec<_>>>()?;
        let mut references = written.into_iter().flatten().map(|it| (ptr::from_ref(it.stmt), it)).collect();
        for stmt in run {
            if let StmtKind::Loop(root) = &stmt.kind {
                root.carried.is_empty().then_some(())?;
                region.number(stmt, &[], &mut references)?;
            }
        }
        let stores = region.references.values().filter(|it| it.writes()).count();
        (stores <= MOST_REORDERED_STORES).then_some(region)
    }

    fn number(
        &mut self,
        stmt: &'k Stmt,
        nest: &[Position],
        references: &mut HashMap<*const Stmt, Reference<'k>>,
    ) -> Option<()> {
        let position = self.nodes.len();
        self.nodes.push(Node { stmt, nest: nest.to_vec() });
        let own_bit = 1u64.checked_shl(nest.len() as u32)?;
        let mut moves = 0;
        stmt.kind.for_each_operand(|&operand| moves |= self.moves(operand));
        if let Some(reference) = references.remove(&ptr::from_ref(stmt)) {
            self.references.insert(position, reference);
            moves = own_bit - 1;
        }
        match &stmt.kind {
            StmtKind::Let { .. } | StmtKind::Load { .. } | StmtKind::Store { .. } | StmtKind::Check { .. } => {}
            StmtKind::Loop(repeat) => {
                let &[Counter { index, .. }] = &repeat.counters[..] else { return None };
                (repeat.is_sequential() && self.kernel.values.as_constant(repeat.stop) == Some(0)).then_some(())?;
                moves = own_bit - 1;
                self.origins.insert(index, Origin { position, moves: own_bit });
                self.origins.extend(repeat.currents().map(|it| (it, Origin { position, moves: moves | own_bit })));
                let nest = [nest, &[position]].concat();
                repeat.body.iter().try_for_each(|inner| self.number(inner, &nest, references))?;
            }
            _ => return None,
        }
        stmt.kind.for_each_result(|&result| _ = self.origins.insert(result, Origin { position, moves }));
        Some(())
    }

    fn moves(&self, value: Value) -> u64 {
        self.origins.get(&value).map_or(0, |origin| origin.moves)
    }

    /// Where the region defines `value`, if it does.
    pub fn definer(&self, value: Value) -> Option<Position> {
        self.origins.get(&value).map(|origin| origin.position)
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.definer(value).is_none()
    }

    pub fn kind(&self, position: Position) -> &'k StmtKind {
        &self.nodes[position].stmt.kind
    }

    pub fn repeat(&self, position: Position) -> &'k Loop {
        let StmtKind::Loop(repeat) = self.kind(position) else { unreachable!("a nest lists only loops") };
        repeat
    }

    pub fn counter(&self, position: Position) -> Counter {
        self.repeat(position).counters[0]
    }

    /// Adds a statement to `piece`, with all that it needs.
    pub fn add(&self, piece: &mut Piece, position: Position) {
        let (mut statements, mut values) = (vec![position], Vec::new());
        loop {
            if let Some(position) = statements.pop() {
                if piece.nodes.insert(position) {
                    statements.extend(self.nodes[position].nest.last());
                    match self.kind(position) {
                        StmtKind::Loop(repeat) => values.extend(repeat.control()),
                        kind => kind.for_each_operand(|&operand| values.push(operand)),
                    }
                }
                continue;
            }
            let Some(value) = values.pop() else { return };
            let Some(position) = self.definer(value) else { continue };
            statements.push(position);
            if let StmtKind::Loop(repeat) = self.kind(position) {
                if value == repeat.counters[0].index {
                    piece.counted.insert(position);
                } else if piece.carriers.insert(position) {
                    values.extend(repeat.inits().chain(repeat.nexts()));
                }
            }
        }
    }

    /// The accesses of `piece` to the memories that the region writes.
    pub fn accesses<'a>(&'a self, piece: &'a Piece) -> impl Iterator<Item = Position> + Clone + 'a {
        self.references.keys().copied().filter(|position| piece.nodes.contains(position))
    }

    pub fn stores<'a>(&'a self, piece: &'a Piece) -> impl Iterator<Item = Position> + Clone + 'a {
        self.accesses(piece).filter(|position| self.references[position].writes())
    }

    /// Whether two accesses name one word in the same way, as `registers` needs it.
    pub fn is_same_word(&self, first: Position, second: Position) -> bool {
        let [first, second] = [first, second].map(|position| {
            let reference = &self.references[&position];
            let Access { memory, index, in_range, .. } = *reference.access;
            (memory, index, in_range, self.kernel.values.width(reference.value()))
        });
        first == second
    }

    pub fn shape(&self, piece: &Piece) -> Option<Shape> {
        let nest = &self.nodes[self.stores(piece).next()?].nest;
        let is_in_one_body = self.stores(piece).all(|store| self.nodes[store].nest == *nest)
            && piece.carriers.iter().all(|&carrier| self.nodes[carrier].nest.starts_with(nest));
        let mut beside = piece.carriers.iter().copied().filter(|&carrier| self.nodes[carrier].nest == *nest);
        let inner = beside.next();
        let addresses = self.stores(piece).map(|store| self.references[&store].access);
        let moves = addresses.fold(0, |moves, access| moves | self.moves(access.index) | self.moves(access.in_range));
        let (band, reduction): (Vec<_>, Vec<_>) =
            nest.iter().partition(|&&it| moves >> self.nodes[it].nest.len() & 1 == 1);
        let is_update = |store| self.accesses(piece).any(|other| other != store && self.is_same_word(store, other));
        (is_in_one_body
            && beside.next().is_none()
            && !band.is_empty()
            && (reduction.is_empty() || self.stores(piece).any(is_update)))
        .then(|| Shape { nest: nest.clone(), band, reduction, inner })
    }

    /// Two accesses anywhere in the region, unless they never conflict: they read only, or touch two memories.
    pub fn conflict(&self, first: Position, second: Position) -> Option<Pair<'n>> {
        let (first, second) = (&self.references[&first], &self.references[&second]);
        let conflicts = first.access.memory == second.access.memory && (first.writes() || second.writes());
        conflicts.then(|| self.nests.pair_within(self.outer.len(), first, second))
    }

    /// Whether `second` may depend on `first`: it touches the same word later, and one of them writes.
    pub fn leads_to(&self, first: Position, second: Position) -> bool {
        let Some(mut pair) = self.conflict(first, second) else { return false };
        let both = self.nodes[first].nest.iter().zip(&self.nodes[second].nest);
        for (&common, _) in both.take_while(|(own, other)| own == other) {
            let distance = pair.distance(self.counter(common).index);
            if pair.clone().with_at_least(&distance, 1).may_meet() {
                return true;
            }
            pair = pair.with_zero(distance);
        }
        first < second && pair.may_meet()
    }
}
