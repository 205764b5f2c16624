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
//!
//! Between the two there may be a *fold*: a loop that carries something which the reduction does not read, as when it
//! seeks the least of the sums. To the array, its counter is one more dimension of the band.

use super::sums;
use crate::Site;
use crate::analysis::{Definitions, Effects, Nests, Patterns, cost, defined_in, from_arrays};
use crate::config::tuning::analysis::cost::MULTIPLY;
use crate::ir::*;
use cranelift_entity::EntitySet;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

/// A set of dimensions, with a bit for each.
pub type Dimensions = u32;

/// More would make the search for a shape slow.
const MOST_DIMENSIONS: usize = 8;

/// Each with its site, the outermost first.
type Loops<'k> = [(&'k Loop, Site)];

/// Why a nest with a reduction gets no array. It completes "..., as".
pub type Refusal = &'static str;

/// What is worked out once for the whole kernel.
pub struct Facts<'k> {
    pub nests: Nests<'k>,
    pub patterns: Patterns<'k>,
    pub definitions: Definitions,
    /// The values that may be unwritten on a path that is not taken.
    pub from_arrays: EntitySet<Value>,
}

impl<'k> Facts<'k> {
    pub fn of(kernel: &'k Kernel) -> Self {
        let nests = Nests::of(kernel);
        Self {
            patterns: Patterns::of(kernel, &nests.ranges),
            definitions: Definitions::of(kernel),
            nests,
            from_arrays: from_arrays(kernel),
        }
    }
}

pub struct Nest<'k> {
    pub kernel: &'k Kernel,
    /// Each loop with its site, the outermost first.
    pub band: Vec<(&'k Loop, Site)>,
    pub reduction: Vec<(&'k Loop, Site)>,
    pub fold: Option<Fold<'k>>,
    /// The slowest first. Those of the band are the first `rank`.
    pub counters: Vec<Counter>,
    pub rank: usize,
    pub sums: Vec<Carried>,
    /// All but the loops, in program order.
    pub stmts: Vec<&'k Stmt>,
    /// The positions of those in the reduction.
    pub inside: Range<usize>,
    /// Where the body of each loop of the reduction starts.
    starts: Vec<usize>,
    definers: HashMap<Value, usize>,
    traits: HashMap<Value, Traits>,
    defined: EntitySet<Value>,
}

pub struct Fold<'k> {
    pub repeat: &'k Loop,
    pub site: Site,
    /// The positions of the statements in it.
    pub inside: Range<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub dimensions: Dimensions,
    /// It comes from a load or from a large unit, so it is worth keeping in a tile.
    pub is_costly: bool,
    /// It depends on a sum.
    pub recurs: bool,
    /// It cannot be computed ahead, as it depends on what a fold carries, or on a load that follows a store.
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

/// A loop, and the statements on either side of the one loop in it.
struct Level<'k> {
    repeat: &'k Loop,
    site: Site,
    before: &'k [Stmt],
    after: &'k [Stmt],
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
    pub fn find(kernel: &'k Kernel, facts: &Facts<'k>, around: &[&'k Loop], stmt: &'k Stmt) -> Option<Self> {
        let StmtKind::Loop(top) = &stmt.kind else { return None };
        let mut levels = vec![Level { repeat: top, site: stmt.site, before: &top.body, after: &[] }];
        while let Some(outer) = levels.last_mut()
            && let Some((at, repeat)) = only_loop(outer.before)
        {
            let body = outer.before;
            (outer.before, outer.after) = (&body[..at], &body[at + 1..]);
            levels.push(Level { repeat, site: body[at].site, before: &repeat.body, after: &[] });
        }
        let depth = levels.iter().position(|level| !level.repeat.carried.is_empty()).filter(|&depth| depth > 0)?;
        let (innermost, outer) = (&levels[levels.len() - 1], &levels[..depth - 1]);
        if Effects::of(innermost.before).has_loop || outer.iter().any(|level| !level.after.is_empty()) {
            return None;
        }
        let nest = Self::new(kernel, facts, &levels, depth, depth)
            .or_else(|| Self::new(kernel, facts, &levels, depth, depth + 1))?;
        let between = Vec::from_iter(outer.iter().flat_map(|level| level.before));
        (nest.may_repeat(&facts.nests, &between) && nest.is_independent(&facts.nests, around)).then_some(nest)
    }

    /// With so many `levels` in the band, and the reduction from `start` on.
    fn new(kernel: &'k Kernel, facts: &Facts<'k>, levels: &[Level<'k>], depth: usize, start: usize) -> Option<Self> {
        let is_pure = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let { .. });
        if start == levels.len() || !levels[start..].iter().all(|level| level.after.iter().all(is_pure)) {
            return None;
        }
        let before = levels.iter().flat_map(|level| level.before);
        let stmts: Vec<&Stmt> = before.chain(levels[..start].iter().rev().flat_map(|level| level.after)).collect();
        let first = |depth: usize| levels[..depth].iter().map(|level| level.before.len()).sum::<usize>();
        let counters = |levels: &[Level<'_>]| -> Vec<Counter> {
            levels.iter().flat_map(|level| level.repeat.counters.iter().rev().copied()).collect()
        };
        let loops = |levels: &[Level<'k>]| levels.iter().map(|level| (level.repeat, level.site)).collect();
        let end = first(levels.len());
        let fold =
            |it: &Level<'k>| Fold { repeat: it.repeat, site: it.site, inside: first(depth)..end + it.after.len() };
        let mut nest = Self {
            kernel,
            band: loops(&levels[..depth]),
            reduction: loops(&levels[start..]),
            fold: levels[depth..start].first().map(fold),
            counters: counters(levels),
            rank: counters(&levels[..start]).len(),
            sums: Vec::new(),
            starts: (start..levels.len()).map(first).collect(),
            stmts,
            inside: first(start)..end,
            definers: HashMap::new(),
            traits: HashMap::new(),
            defined: defined_in(levels[0].repeat),
        };
        nest.is_box().then_some(())?;
        nest.trace();
        nest.sums = sums::join(&nest, &facts.definitions)?;
        Some(nest)
    }

    fn is_box(&self) -> bool {
        let constant = |value: Value| self.kernel.values.as_constant(value);
        let is_counted = |repeat: &Loop| !repeat.counters.is_empty() && constant(repeat.stop) == Some(0);
        let is_plain = |it: &Counter| !self.varies(it.start) && !self.varies(it.end) && constant(it.step) == Some(1);
        self.counters.len() <= MOST_DIMENSIONS
            && self.counters.iter().all(is_plain)
            && self.fold.iter().all(|fold| is_counted(fold.repeat) && !self.varies(fold.repeat.guard))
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
        for Fold { repeat, .. } in self.fold.iter() {
            let carried = Traits { recurs: false, is_pinned: true, ..sum };
            self.traits.extend(repeat.currents().chain(repeat.results()).map(|value| (value, carried)));
        }
        let mut in_range = EntitySet::new();
        in_range.extend(self.stmts.iter().filter_map(|stmt| Some(stmt.kind.access()?.in_range)));
        let mut stored = BTreeSet::new();
        for (at, stmt) in self.stmts.iter().enumerate() {
            let mut own = Traits { is_costly: cost(&stmt.kind) >= MULTIPLY, ..Traits::default() };
            match stmt.kind {
                StmtKind::Store { access, .. } | StmtKind::Atomic { access, .. } => _ = stored.insert(access.memory),
                // The load's own fill computes it anyway.
                StmtKind::Let { result, .. } => own.is_costly |= in_range.contains(result),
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

    /// Fails if the reduction, or what it starts from, cannot run ahead of the rest of its iteration.
    pub fn check_order(&self) -> Result<(), Refusal> {
        let is_early = |value: Value| !self.traits(value).is_pinned && !self.traits(value).recurs;
        let loops = self.fold.as_ref().map_or(&self.inside, |fold| &fold.inside);
        let mut is_ahead = self.sums.iter().all(|sum| is_early(sum.init) && !self.traits(sum.next).is_pinned)
            && self.conditions().all(is_early)
            && self.fold.iter().flat_map(|fold| fold.repeat.inits()).all(is_early);
        let mut stored = BTreeSet::new();
        for (at, stmt) in self.stmts.iter().enumerate() {
            match stmt.kind {
                StmtKind::Declare(_) => return Err("each iteration has an array of its own"),
                StmtKind::Transfer(_) => return Err("it uses a channel"),
                StmtKind::Store { .. } | StmtKind::Atomic { .. } if loops.contains(&at) => {
                    return Err("its inner loop stores");
                }
                StmtKind::Store { access, .. } | StmtKind::Atomic { access, .. } => _ = stored.insert(access.memory),
                // A fold runs ahead of the stores before it, too.
                StmtKind::Load { access, .. } if self.fold.is_some() && at < loops.end => {
                    is_ahead &= !stored.contains(&access.memory);
                }
                _ => {}
            }
        }
        match (is_ahead, self.atomics_commute()) {
            (false, _) => Err("its inner loop needs what the code before it has just stored or carried"),
            (_, false) => Err("its atomic operations would show the order of the work-items"),
            _ => Ok(()),
        }
    }

    fn atomics_commute(&self) -> bool {
        let mut read = EntitySet::new();
        self.stmts.iter().for_each(|stmt| stmt.kind.for_each_operand(|&value| _ = read.insert(value)));
        let mut kinds = HashMap::new();
        self.stmts.iter().all(|stmt| match stmt.kind {
            StmtKind::Atomic { op: Atomic::Exchange | Atomic::CompareExchange, .. } => false,
            StmtKind::Atomic { result, access, op, .. } => {
                !read.contains(result) && *kinds.entry(access.memory).or_insert(op) == op
            }
            _ => true,
        })
    }

    /// How many dimensions have independent iterations.
    pub fn independent(&self) -> usize {
        self.rank - usize::from(self.fold.is_some())
    }

    /// The outermost first.
    pub fn loops(&self) -> impl Iterator<Item = &'k Loop> {
        let fold = self.fold.iter().map(|fold| fold.repeat);
        self.band.iter().map(|it| it.0).chain(fold).chain(self.reduction.iter().map(|it| it.0))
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

    pub fn reads(&self, value: Value) -> bool {
        let mut reads = self.sums.iter().any(|sum| sum.init == value || sum.next == value);
        self.stmts.iter().for_each(|stmt| stmt.kind.for_each_operand(|&operand| reads |= operand == value));
        reads
    }

    pub fn traits(&self, value: Value) -> Traits {
        self.traits.get(&value).copied().unwrap_or_default()
    }

    pub fn definer(&self, value: Value) -> Option<&'k Stmt> {
        self.definers.get(&value).map(|&at| self.stmts[at])
    }

    /// Unless all these are set, a step leaves the sums as they are. None changes along the fastest dimension.
    pub fn conditions(&self) -> impl Iterator<Item = Value> {
        self.reduction[1..].iter().map(|(repeat, _)| repeat.guard).filter(|&guard| self.varies(guard))
    }

    /// The parts of the reduction's guard that only compare counters, as in a triangle.
    pub fn cheap_guards(&self, definitions: &Definitions) -> Vec<Value> {
        let parts = definitions.parts(self.reduction[0].0.guard, Operator::And, |part| self.varies(part));
        parts.into_iter().filter(|&part| self.varies(part) && !self.traits(part).is_costly).collect()
    }

    /// The loops of the reduction that lie around the statement at `at`, and those further in.
    pub fn loops_around(&self, at: usize) -> (&Loops<'k>, &Loops<'k>) {
        self.reduction.split_at(self.starts.partition_point(|&start| start <= at))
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

    /// What the report calls a dimension.
    pub fn name(&self, dimension: usize) -> String {
        let index = self.counters[dimension].index;
        let copies = self.stmts.iter().filter_map(|stmt| match &stmt.kind {
            StmtKind::Let { result, expr } if expr.operands() == [index] => Some(*result),
            _ => None,
        });
        if let Some(name) = [index].into_iter().chain(copies).find_map(|value| self.kernel.values.name(value)) {
            return format!("`{name}`");
        }
        let fold = self.fold.iter().map(|fold| (fold.repeat, fold.site));
        let mut loops = self.band.iter().chain(&self.reduction).copied().chain(fold);
        let own = loops.find_map(|(repeat, site)| Some((repeat, site, repeat.indices().position(|it| it == index)?)));
        match own.expect("a counter has a loop") {
            (repeat, site, _) if repeat.is_sequential() => format!("the loop at {site}"),
            (.., position) => format!("dimension {position} of the range"),
        }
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
