//! Writes the nests of a plan. Each piece is a copy of the region without the statements of the other pieces.

use super::plan::{Member, Nest, Plan};
use super::region::{Piece, Position, Region, Shape};
use crate::ir::{Bounds, Loop, StmtKind, Value};
use crate::passes::rewrite::Rewriter;
use cranelift_entity::EntitySet;

pub fn build<'k>(r: &mut Rewriter<'k>, plan: &Plan<'_, 'k>, from_arrays: &EntitySet<Value>) {
    let (region, site) = (plan.region, r.new.site);
    for nest in &plan.nests {
        match nest {
            Nest::Plain(piece) => Writer { region, from_arrays, piece, fills_out: false }.block(r, None, r.new.yes),
            Nest::Contraction(members) => contraction(r, region, members, from_arrays),
        }
    }
    r.new.site = site;
}

fn contraction<'k>(r: &mut Rewriter<'k>, region: &Region<'_, 'k>, members: &[Member], from_arrays: &EntitySet<Value>) {
    let sum = &members.iter().find(|it| it.shape.is_sum()).expect("a contraction has a sum").shape;
    // The band may be long, or its end may have wrapped, where a loop that was around it does not run.
    let may_act = Vec::from_iter(members.iter().map(|it| may_act(r, region, &it.shape)));
    let guard = r.new.any(may_act);
    let mut band = open_hulls(r, region, &sum.band);
    band[0].1.guard = guard;
    for Member { piece, shape } in members {
        let indices = shape.band.iter().map(|&it| region.counter(it).index);
        r.define_all(indices, band.iter().flat_map(|(_, new)| new.indices()));
        let level = r.new.level();
        let mut reduction = open_hulls(r, region, &shape.reduction);
        let writer = Writer { region, from_arrays, piece, fills_out: true };
        let mut guard = r.new.yes;
        for (depth, &position) in shape.nest.iter().enumerate() {
            let own_guard = if depth == 0 { r.new.yes } else { r.get(region.repeat(position).guard) };
            for condition in [own_guard, is_inside(r, region, position)] {
                // What holds for a whole sum guards its loop. The builder has put such a condition before that.
                let whole = reduction.first_mut().filter(|_| r.new.level_of(condition) <= level);
                let guard = whole.map_or(&mut guard, |(_, new)| &mut new.guard);
                *guard = r.new.and(*guard, condition);
            }
            // Statements after a loop of the nest come along only as checks, which need nothing from that loop.
            for inner in writer.children(Some(position)).filter(|it| !shape.nest.contains(it)) {
                writer.stmt(r, inner, guard);
            }
        }
        close(r, region, reduction);
    }
    close(r, region, band);
}

/// Clear if the guard of a loop, or an empty reduction, keeps a piece from acting at any point of its band.
fn may_act(r: &mut Rewriter, region: &Region, shape: &Shape) -> Value {
    let guards = shape.nest.iter().map(|&it| region.repeat(it).guard).filter(|&guard| region.is_invariant(guard));
    let mut conditions = r.get_all(guards);
    for &position in &shape.reduction {
        let Bounds { start, end, .. } = hull_bounds(r, region, position);
        conditions.push(r.new.less(start, end));
    }
    conditions.into_iter().fold(r.new.yes, |all, condition| r.new.and(all, condition))
}

fn hull_bounds(r: &mut Rewriter, region: &Region, position: Position) -> Bounds {
    region.hull(position).expect("the plan has checked it").bounds(r)
}

fn open_hulls(r: &mut Rewriter, region: &Region, loops: &[Position]) -> Vec<(Position, Loop)> {
    let open = |&position: &Position| {
        let bounds = hull_bounds(r, region, position);
        let new = r.new.open_loop(region.repeat(position).kind, r.new.yes, &[bounds], &[]);
        r.define(region.counter(position).index, new.counters[0].index);
        (position, new)
    };
    loops.iter().map(open).collect()
}

fn close(r: &mut Rewriter, region: &Region, loops: Vec<(Position, Loop)>) {
    for (position, new) in loops.into_iter().rev() {
        r.new.site = region.nodes[position].stmt.site;
        r.new.close_loop(new, &[], r.new.no);
    }
}

/// Whether the index of a loop's hull is one that the loop itself has.
fn is_inside(r: &mut Rewriter, region: &Region, position: Position) -> Value {
    let counter = region.counter(position);
    if !region.is_invariant(counter.start) {
        let is_before = r.new.less(r.get(counter.index), r.get(counter.start));
        r.new.not(is_before)
    } else if !region.is_invariant(counter.end) {
        r.new.less(r.get(counter.index), r.get(counter.end))
    } else {
        r.new.yes
    }
}

struct Writer<'a, 'k> {
    region: &'a Region<'a, 'k>,
    from_arrays: &'a EntitySet<Value>,
    piece: &'a Piece,
    /// Whether loops run over their hulls.
    fills_out: bool,
}

impl<'k> Writer<'_, 'k> {
    fn children(&self, parent: Option<Position>) -> impl Iterator<Item = Position> {
        self.piece.nodes.iter().copied().filter(move |&it| self.region.nodes[it].nest.last().copied() == parent)
    }

    fn block(&self, r: &mut Rewriter<'k>, parent: Option<Position>, guard: Value) {
        self.children(parent).for_each(|position| self.stmt(r, position, guard));
    }

    fn stmt(&self, r: &mut Rewriter<'k>, position: Position, guard: Value) {
        let region = self.region;
        r.new.site = region.nodes[position].stmt.site;
        match region.kind(position) {
            StmtKind::Loop(old) => self.repeat(r, position, old, guard),
            // Its range check is enough for an operand, which lanes can then share whatever their guards are.
            kind @ StmtKind::Load { access, .. }
                if !region.references.contains_key(&position) && !access.depends_on(self.from_arrays) =>
            {
                let in_range = if guard == r.new.yes { guard } else { r.get(access.in_range) };
                r.copy_guarded(kind, in_range);
            }
            kind => r.copy_guarded(kind, guard),
        }
    }

    fn repeat(&self, r: &mut Rewriter<'k>, position: Position, old: &Loop, guard: Value) {
        let (region, piece) = (self.region, self.piece);
        let carried = if piece.carriers.contains(&position) { &old.carried[..] } else { &[] };
        // Checks that are the same in each iteration are made once.
        if carried.is_empty() && !piece.counted.contains(&position) && region.accesses(piece).next().is_none() {
            let runs = r.runs(old);
            let guard = r.new.and(guard, runs);
            return self.block(r, Some(position), guard);
        }
        let guard = r.new.and(guard, r.get(old.guard));
        let bounds = if self.fills_out { hull_bounds(r, region, position) } else { r.bounds(&old.counters[0]) };
        let new = r.new.open_loop(old.kind, guard, &[bounds], &r.get_all(carried.iter().map(|it| it.init)));
        r.define_all(old.indices().chain(old.currents()), new.indices().chain(new.currents()));
        let acts = if self.fills_out { is_inside(r, region, position) } else { r.new.yes };
        self.block(r, Some(position), acts);
        let nexts: Vec<Value> =
            carried.iter().map(|it| r.new.select(acts, r.get(it.next), r.get(it.current))).collect();
        r.new.site = region.nodes[position].stmt.site;
        let results = r.new.close_loop(new, &nexts, r.new.no);
        r.define_all(old.results(), results);
    }
}
