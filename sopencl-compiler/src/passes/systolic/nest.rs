//! Finds the parts of a contraction, and what each of its values depends on.
//!
//! ```text
//! loop (i in 0..m)                         the band: its iterations are independent
//!   loop (j in 0..n)
//!     sum = loop (k in 0..d) (s = start)   the reduction: it stores nothing, and carries the sums
//!       next s + a[i][k] * b[k][j]
//!     store c[i][j], sum
//! ```
//!
//! Each counter is a *dimension*, and no bound depends on another one. So the nest is a box.

use crate::Site;
use crate::analysis::{Definitions, Effects, Nests, cost, defined_in};
use crate::config::tuning::analysis::cost::MULTIPLY;
use crate::ir::*;
use cranelift_entity::EntitySet;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

/// A set of dimensions, with a bit for each.
pub type Dimensions = u32;

/// More would make the search for a shape slow.
const MOST_DIMENSIONS: usize = 8;

/// Why a nest with a reduction gets no array. It completes "..., as".
pub type Refusal = &'static str;

pub struct Nest<'k> {
    pub kernel: &'k Kernel,
    /// Each loop with its site, the outermost first.
    pub band: Vec<(&'k Loop, Site)>,
    pub reduction: Vec<(&'k Loop, Site)>,
    /// The slowest first. Those of the band are the first `rank`.
    pub counters: Vec<Counter>,
    pub rank: usize,
    pub sums: Vec<Carried>,
    /// All but the loops, in program order.
    pub stmts: Vec<&'k Stmt>,
    /// The positions of those in the reduction.
    pub inside: Range<usize>,
    definers: HashMap<Value, usize>,
    traits: HashMap<Value, Traits>,
    defined: EntitySet<Value>,
}

#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub dimensions: Dimensions,
    /// It comes from a load or from a large unit, so it is worth keeping in a tile.
    pub is_costly: bool,
    /// It depends on a sum.
    pub recurs: bool,
    /// It depends on a load that follows a store to its memory, and so cannot be computed ahead.
    pub is_pinned: bool,
}

impl Traits {
    fn with(self, other: Self) -> Self {
        Self {
            dimensions: self.dimensions | other.dimensions,
            is_costly: self.is_costly || other.is_costly,
            recurs: self.recurs || other.recurs,
            is_pinned: self.is_pinned || other.is_pinned,
        }
    }
}

/// The only loop in `block`, with its position.
fn only_loop(block: &[Stmt]) -> Option<(usize, &Loop)> {
    let mut loops = block.iter().enumerate().filter_map(|(at, stmt)| match &stmt.kind {
        StmtKind::Loop(repeat) => Some((at, repeat)),
        _ => None,
    });
    loops.next().filter(|_| loops.next().is_none())
}

impl<'k> Nest<'k> {
    /// The nest that begins with `stmt`, in the loops `around`. Nothing unless it has the outline of a contraction.
    pub fn find(kernel: &'k Kernel, nests: &Nests<'k>, around: &[&'k Loop], stmt: &'k Stmt) -> Option<Self> {
        let StmtKind::Loop(top) = &stmt.kind else { return None };
        let mut loops = vec![(top, stmt.site)];
        let (mut stmts, mut starts, mut after) = (Vec::new(), vec![0], Vec::new());
        let mut body = &top.body[..];
        while let Some((at, inner)) = only_loop(body) {
            stmts.extend(&body[..at]);
            starts.push(stmts.len());
            after.push(&body[at + 1..]);
            loops.push((inner, body[at].site));
            body = &inner.body;
        }
        stmts.extend(body);
        let depth = loops.iter().position(|(repeat, _)| !repeat.carried.is_empty()).filter(|&depth| depth > 0)?;
        let inside = starts[depth]..stmts.len();
        stmts.extend(after[depth - 1]);
        let is_pure = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let { .. });
        if Effects::of(body).has_loop
            || after[..depth - 1].iter().any(|rest| !rest.is_empty())
            || !after[depth..].iter().all(|rest| rest.iter().all(is_pure))
        {
            return None;
        }

        let counters_of = |loops: &[(&Loop, Site)]| -> Vec<Counter> {
            loops.iter().flat_map(|(repeat, _)| repeat.counters.iter().rev().copied()).collect()
        };
        let mut nest = Self {
            kernel,
            counters: counters_of(&loops),
            rank: counters_of(&loops[..depth]).len(),
            reduction: loops.split_off(depth),
            band: loops,
            sums: Vec::new(),
            stmts,
            inside,
            definers: HashMap::new(),
            traits: HashMap::new(),
            defined: defined_in(top),
        };
        let between = &nest.stmts[..starts[depth - 1]];
        (nest.is_box() && nest.may_repeat(nests, between) && nest.is_independent(nests, around)).then_some(())?;
        nest.trace();
        nest.sums = nest.whole_sums()?;
        Some(nest)
    }

    fn is_box(&self) -> bool {
        let constant = |value: Value| self.kernel.values.as_constant(value);
        let is_counted = |repeat: &Loop| !repeat.counters.is_empty() && constant(repeat.stop) == Some(0);
        let is_plain = |it: &Counter| !self.varies(it.start) && !self.varies(it.end) && constant(it.step) == Some(1);
        self.counters.len() <= MOST_DIMENSIONS
            && self.counters.iter().all(is_plain)
            && self.band.iter().chain(&self.reduction).all(|(repeat, _)| is_counted(repeat))
            && self.band.iter().all(|(repeat, _)| !self.varies(repeat.guard) && repeat.kind != LoopKind::Groups)
    }

    /// Whether the statements `between` the band's loops may run once for each innermost iteration, or for none.
    fn may_repeat(&self, nests: &Nests<'k>, between: &[&Stmt]) -> bool {
        let written = Effects::of(&self.band[0].0.body).writes;
        between.iter().all(|stmt| match &stmt.kind {
            StmtKind::Let { .. } => true,
            StmtKind::Load { access, .. } => !written.contains(&access.memory),
            &StmtKind::Check { ok, fault } => self.kernel.faults[fault].is_ruled_out() || nests.ranges.get(ok).min == 1,
            _ => false,
        })
    }

    fn is_independent(&self, nests: &Nests<'k>, around: &[&'k Loop]) -> bool {
        let mut path = around.to_vec();
        self.band.iter().all(|&(repeat, _)| {
            path.push(repeat);
            !repeat.is_sequential() || nests.carries(&path).values().all(|&carries| carries == Carries::Nothing)
        })
    }

    fn trace(&mut self) {
        for (dimension, counter) in self.counters.iter().enumerate() {
            self.traits.insert(counter.index, Traits { dimensions: 1 << dimension, ..Traits::default() });
        }
        let sum = Traits { dimensions: self.all(), is_costly: true, recurs: true, is_pinned: false };
        for (repeat, _) in &self.reduction {
            self.traits.extend(repeat.currents().chain(repeat.results()).map(|value| (value, sum)));
        }
        let mut stored = BTreeSet::new();
        for (at, stmt) in self.stmts.iter().enumerate() {
            let mut own = Traits { is_costly: cost(&stmt.kind) >= MULTIPLY, ..Traits::default() };
            match stmt.kind {
                StmtKind::Store { access, .. } => _ = stored.insert(access.memory),
                StmtKind::Load { access, .. } => own.is_pinned = stored.contains(&access.memory),
                _ => {}
            }
            let traits = sources(&stmt.kind).into_iter().fold(own, |all, source| all.with(self.traits(source)));
            stmt.kind.for_each_result(|&result| {
                self.traits.insert(result, traits);
                self.definers.insert(result, at);
            });
        }
    }

    /// The sums as if the reduction were one loop. Each outer loop must pass them on as they are, or add up what an
    /// inner one adds up from zero, which is the same for integers.
    fn whole_sums(&self) -> Option<Vec<Carried>> {
        let definitions = || Definitions::of(self.kernel);
        let (innermost, _) = self.reduction.last()?;
        let mut sums = innermost.carried.clone();
        let mut read = EntitySet::new();
        self.stmts[self.inside.clone()].iter().for_each(|it| it.kind.for_each_operand(|&value| _ = read.insert(value)));
        read.extend(innermost.nexts().chain(self.reduction.iter().map(|(repeat, _)| repeat.guard)));
        let are_additive = || innermost.carried.iter().all(|it| self.adds_to(it.next, it.current));
        for (outer, _) in self.reduction.iter().rev().skip(1) {
            let mut others = outer.carried.clone();
            for sum in &mut sums {
                let continues = |it: &Carried| it.current == sum.init && it.next == sum.result;
                let adds = |it: &Carried| {
                    let terms = definitions().operands(it.next, Operator::Add);
                    (terms == Some([it.current, sum.result]) || terms == Some([sum.result, it.current]))
                        && self.kernel.values.as_constant(sum.init) == Some(0)
                        && are_additive()
                };
                let own = others.swap_remove(others.iter().position(|it| continues(it) || adds(it))?);
                *sum = Carried { init: own.init, result: own.result, ..*sum };
            }
            (others.is_empty() && !outer.currents().any(|current| read.contains(current))).then_some(())?;
        }
        Some(sums)
    }

    /// Whether `value` is `sum` plus terms that depend on no sum.
    fn adds_to(&self, value: Value, sum: Value) -> bool {
        let recurs = |value: Value| self.traits(value).recurs;
        match self.definer(value).map(|stmt| &stmt.kind) {
            Some(StmtKind::Let { expr: Expr::Apply(operator, operands), .. }) => match (operator, &operands[..]) {
                (Operator::Add | Operator::Sub, &[a, b]) if !recurs(b) => self.adds_to(a, sum),
                (Operator::Add, &[a, b]) if !recurs(a) => self.adds_to(b, sum),
                _ => false,
            },
            _ => value == sum,
        }
    }

    /// Fails if the reduction, or what it starts from, cannot run ahead of the rest of its iteration.
    pub fn check_order(&self) -> Result<(), Refusal> {
        let is_early = |value: Value| !self.traits(value).is_pinned && !self.traits(value).recurs;
        let guards = || self.reduction.iter().skip(1).map(|(repeat, _)| repeat.guard);
        for (at, stmt) in self.stmts.iter().enumerate() {
            match stmt.kind {
                StmtKind::Atomic { .. } => return Err("it has an atomic operation"),
                StmtKind::Declare(_) => return Err("each iteration has an array of its own"),
                StmtKind::Store { .. } if self.inside.contains(&at) => return Err("its inner loop stores"),
                _ => {}
            }
        }
        match self.sums.iter().all(|sum| is_early(sum.init) && !self.traits(sum.next).is_pinned)
            && guards().all(is_early)
        {
            true => Ok(()),
            false => Err("its inner loop reads what was stored just before it"),
        }
    }

    pub fn all(&self) -> Dimensions {
        (1 << self.counters.len()) - 1
    }

    pub fn site(&self) -> Site {
        self.band[0].1
    }

    /// Whether `value` is defined in the nest.
    pub fn varies(&self, value: Value) -> bool {
        self.defined.contains(value)
    }

    pub fn traits(&self, value: Value) -> Traits {
        self.traits.get(&value).copied().unwrap_or_default()
    }

    pub fn definer(&self, value: Value) -> Option<&'k Stmt> {
        self.definers.get(&value).map(|&at| self.stmts[at])
    }

    /// Whether some iterations of the band may skip the reduction, or a part of it. Its loads then run all the same.
    pub fn is_speculative(&self) -> bool {
        self.reduction.iter().any(|(repeat, _)| self.varies(repeat.guard))
    }

    /// The positions of the statements that compute `values`, but for the guards of loads.
    pub fn slice(&self, values: impl IntoIterator<Item = Value>) -> BTreeSet<usize> {
        let mut pending = Vec::from_iter(values);
        let mut slice = BTreeSet::new();
        while let Some(value) = pending.pop() {
            if let Some(&at) = self.definers.get(&value).filter(|&&at| slice.insert(at)) {
                pending.extend(sources(&self.stmts[at].kind));
            }
        }
        slice
    }

    /// The user's name for a dimension.
    pub fn name(&self, dimension: usize) -> Option<&str> {
        let index = self.counters[dimension].index;
        let copies = self.stmts.iter().filter_map(|stmt| match &stmt.kind {
            StmtKind::Let { result, expr } if expr.operands() == [index] => Some(*result),
            _ => None,
        });
        [index].into_iter().chain(copies).find_map(|value| self.kernel.values.name(value)).map(|name| &**name)
    }
}

/// What the result of a statement depends on. A load's guard is left out, as its word means nothing where that is clear.
pub fn sources(kind: &StmtKind) -> Vec<Value> {
    match kind {
        StmtKind::Let { expr, .. } => expr.operands().to_vec(),
        StmtKind::Load { access, .. } => vec![access.index, access.in_range],
        _ => Vec::new(),
    }
}
