//! Orders the pieces of a region, and groups them into new nests.
//!
//! Every step keeps the order of any two accesses that may touch one word, where one of them writes:
//!
//! - **Distribution.** A piece leads to another if one of its accesses may come before such an access of the other.
//!   Pieces that lead to each other become one. The rest run one after another, each behind all that lead to it.
//! - **Interchange.** The loops of a sum's band go outside, and its reduction loops keep their order inside. This needs
//!   accesses that meet only at one point of the band. A load that stood between the loops moves into the innermost, so
//!   it must not meet its piece's stores at all.
//! - **Fusion.** A neighbour in the order joins the band of a sum, if the accesses of both still meet only at one
//!   point.
//!
//! Checks may then fail in another order. Of several bounds checks any may be named, and each access has its own range
//! check. A nest in which another kind of check can fail is left alone.

use super::region::{Piece, Position, Region, Shape};
use crate::ir::{Expr, Operator, StmtKind};
use crate::{ErrorKind, Site};
use std::collections::BTreeSet;
use std::fmt;

pub struct Plan<'r, 'k> {
    pub region: &'r Region<'r, 'k>,
    pub nests: Vec<Nest>,
}

pub enum Nest {
    /// In the loops that it had.
    Plain(Piece),
    /// In one band. Exactly one of them is a sum.
    Contraction(Vec<Member>),
}

#[derive(Clone)]
pub struct Member {
    pub piece: Piece,
    pub shape: Shape,
}

/// Why the sums of a region cannot become contractions. There is no reason where reordering was not what they lacked.
pub type Refusal = Option<&'static str>;

impl<'r, 'k> Plan<'r, 'k> {
    /// Gives nothing if the region has no sum.
    pub fn of(region: &'r Region<'r, 'k>) -> Option<Result<Self, Refusal>> {
        let stores = region.references.iter().filter(|(_, reference)| reference.writes());
        let mut pieces: Vec<Piece> = stores.map(|(&store, _)| region.piece(store)).collect();
        let sums: Vec<Member> =
            pieces.iter().filter_map(|it| region.member(it)).filter(|it| it.shape.is_sum()).collect();
        if sums.is_empty() {
            return None;
        }
        region.share_out_checks(&mut pieces);
        let plan = region.group(region.in_order(&pieces), &sums).map(|nests| Self { region, nests });
        let is_of_bounds = |check| match *region.kind(check) {
            StmtKind::Check { fault, .. } => region.kernel.faults[fault].kind == ErrorKind::OutOfBounds,
            _ => true,
        };
        let plan = plan.and_then(|plan| match plan.changes_nothing() || region.checks().all(is_of_bounds) {
            true => Ok(plan),
            false => Err("a check in it that is not for bounds may fail"),
        });
        Some(plan.map_err(|why| sums.iter().any(|sum| region.moves_loops(sum)).then_some(why)))
    }

    /// The nests that do more than check.
    fn storing(&self) -> impl Iterator<Item = &Nest> {
        self.nests.iter().filter(|it| !matches!(it, Nest::Plain(piece) if self.region.stores(piece).next().is_none()))
    }

    fn only_contraction(&self) -> Option<&[Member]> {
        match self.storing().collect::<Vec<_>>()[..] {
            [Nest::Contraction(members)] => Some(members),
            _ => None,
        }
    }

    fn contractions(&self) -> impl Iterator<Item = &[Member]> {
        self.nests.iter().filter_map(|it| if let Nest::Contraction(members) = it { Some(&members[..]) } else { None })
    }

    fn sums(&self) -> impl Iterator<Item = &Member> {
        self.contractions().flatten().filter(|it| it.shape.is_sum())
    }

    /// That of the old nest of its first sum.
    pub fn site(&self) -> Site {
        let first = self.sums().next().expect("a plan has a sum");
        self.region.nodes[first.shape.nest[0]].stmt.site
    }

    /// The site of the outermost loop of each contraction.
    pub fn bands(&self) -> impl Iterator<Item = Site> {
        self.sums().map(|sum| self.region.nodes[sum.shape.band[0]].stmt.site)
    }

    /// An array skips the blocks that a triangle in its band leaves out, but takes every step of a reduction.
    pub fn fills_out_a_reduction(&self) -> bool {
        let is_filled_out =
            |sum: &Member, it: Position| !sum.shape.band.contains(&it) && !self.region.is_rectangular(it);
        self.sums().any(|sum| self.region.loops(sum).any(|it| is_filled_out(sum, it)))
    }

    pub fn is_one_contraction(&self) -> bool {
        self.only_contraction().is_some()
    }

    /// Whether the region is a contraction as it stands.
    pub fn changes_nothing(&self) -> bool {
        self.only_contraction().is_some_and(|members| {
            members.iter().all(|it| it.shape.band == members[0].shape.band && !self.region.moves_loops(it))
        })
    }
}

impl fmt::Display for Plan<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (region, sums) = (self.region, Vec::from_iter(self.sums()));
        let is_fused = |members: &[Member]| members.iter().any(|it| it.shape.band != members[0].shape.band);
        let steps = [
            (self.storing().count() > 1, "distribution"),
            (sums.iter().any(|sum| !sum.shape.nest.starts_with(&sum.shape.band)), "interchange"),
            (self.contractions().any(is_fused), "fusion"),
            (sums.iter().any(|sum| region.has_triangle(sum)), "filling out a triangle"),
            (self.contractions().flatten().any(|it| region.is_interrupted(it)), "moving guards and checks"),
        ];
        let steps: Vec<&str> = steps.into_iter().filter_map(|(is_taken, step)| is_taken.then_some(step)).collect();
        let (last, others) = steps.split_last().expect("a plan that is built changes something");
        write!(f, "{}: becomes ", self.site())?;
        match sums.len() {
            1 => write!(f, "a contraction by ")?,
            count => write!(f, "{count} contractions by ")?,
        }
        if others.is_empty() { write!(f, "{last}") } else { write!(f, "{} and {last}", others.join(", ")) }
    }
}

impl Region<'_, '_> {
    fn piece(&self, position: Position) -> Piece {
        let mut piece = Piece::default();
        self.add(&mut piece, position);
        piece
    }

    fn member(&self, piece: &Piece) -> Option<Member> {
        self.shape(piece).map(|shape| Member { piece: piece.clone(), shape })
    }

    fn loops<'a>(&self, member: &'a Member) -> impl Iterator<Item = Position> + 'a {
        member.shape.nest.iter().chain(&member.piece.carriers).copied()
    }

    fn has_triangle(&self, member: &Member) -> bool {
        self.loops(member).any(|it| !self.is_rectangular(it))
    }

    /// Whether a piece needs other loops than it has, to be part of a contraction.
    fn moves_loops(&self, member: &Member) -> bool {
        !member.shape.nest.starts_with(&member.shape.band) || self.has_triangle(member) || self.is_interrupted(member)
    }

    /// Whether a guard that changes, or a check that may fail, stands between the loops of a piece's band.
    fn is_interrupted(&self, Member { shape, .. }: &Member) -> bool {
        let outer = &shape.band[..shape.band.len() - 1];
        shape.band.iter().any(|&it| !self.is_invariant(self.repeat(it).guard))
            || self.checks().any(|check| outer.starts_with(&self.nodes[check].nest))
    }

    /// The checks that may fail. No piece gets the others.
    fn checks(&self) -> impl Iterator<Item = Position> {
        let may_fail =
            |kind: &StmtKind| matches!(*kind, StmtKind::Check { ok, .. } if self.nests.ranges.get(ok).min == 0);
        (0..self.nodes.len()).filter(move |&position| may_fail(self.kind(position)))
    }

    /// Gives each check to the pieces that rely on it. One piece must make it in all its iterations, and a piece that
    /// lies in a further loop does not where that is empty. Then the check becomes a piece of its own too.
    fn share_out_checks(&self, pieces: &mut Vec<Piece>) {
        let storing = pieces.len();
        let always_runs = |&position: &Position| {
            let values = &self.kernel.values;
            values.as_constant(self.repeat(position).guard) == Some(1)
                && values.trips(self.counter(position).bounds()).is_some_and(|trips| trips > 0)
        };
        for check in self.checks() {
            let StmtKind::Check { ok, .. } = *self.kind(check) else { continue };
            let nest = &self.nodes[check].nest;
            // Under a guard, the condition is an `or`.
            let mut parts = Vec::from_iter(self.definer(ok));
            if let Some(StmtKind::Let { expr: Expr::Apply(Operator::Or, operands), .. }) =
                parts.first().map(|&it| self.kind(it))
            {
                parts.extend(operands.iter().filter_map(|&it| self.definer(it)));
            }
            let is_around = |piece: &Piece| nest.iter().all(|it| piece.nodes.contains(it));
            let covers = |piece: &Piece| {
                let further = |store: Position| self.nodes[store].nest.strip_prefix(&nest[..]).unwrap_or_default();
                is_around(piece) && self.stores(piece).all(|store| further(store).iter().all(always_runs))
            };
            let mut is_covered = false;
            for piece in &mut pieces[..storing] {
                if is_around(piece) && parts.iter().any(|part| piece.nodes.contains(part)) {
                    is_covered |= covers(piece);
                    self.add(piece, check);
                }
            }
            match pieces[..storing].iter().position(covers) {
                _ if is_covered => {}
                Some(host) => self.add(&mut pieces[host], check),
                None => pieces.push(self.piece(check)),
            }
        }
    }

    /// Joins the pieces that lead to each other, or that would repeat one sum, and sorts the result topologically.
    fn in_order(&self, pieces: &[Piece]) -> Vec<Piece> {
        let all = || self.references.keys().copied();
        let pairs = all().flat_map(|first| all().map(move |second| (first, second)));
        let dependences: Vec<_> =
            pairs.filter(|&(first, second)| first != second && self.leads_to(first, second)).collect();
        let leads = |from: &Piece, to: &Piece| {
            !from.carriers.is_disjoint(&to.carriers)
                || dependences.iter().any(|(first, second)| from.nodes.contains(first) && to.nodes.contains(second))
        };
        let mut reaches: Vec<BTreeSet<usize>> =
            pieces.iter().map(|from| (0..pieces.len()).filter(|&to| leads(from, &pieces[to])).collect()).collect();
        for through in 0..pieces.len() {
            let further = reaches[through].clone();
            reaches.iter_mut().filter(|it| it.contains(&through)).for_each(|it| it.extend(&further));
        }
        // Checks go first, where they part no sum from its start.
        let mut left: Vec<usize> = (0..pieces.len()).collect();
        left.sort_by_key(|&it| self.stores(&pieces[it]).next());
        let mut ordered = Vec::new();
        let is_ready = |left: &[usize], it: usize| {
            left.iter().all(|other| !reaches[*other].contains(&it) || reaches[it].contains(other))
        };
        while let Some(&next) = left.iter().find(|&&it| is_ready(&left, it)) {
            let cycle = left.extract_if(.., |it| *it == next || reaches[*it].contains(&next));
            ordered.push(cycle.fold(Piece::default(), |all, it| all.with(&pieces[it])));
        }
        ordered
    }

    /// Makes a contraction of each of `sums`, or says why one is none.
    fn group(&self, ordered: Vec<Piece>, sums: &[Member]) -> Result<Vec<Nest>, &'static str> {
        let mut nests: Vec<Nest> = Vec::new();
        for piece in ordered {
            let member = self.member(&piece);
            let has_sum = sums.iter().any(|sum| sum.piece.nodes.is_subset(&piece.nodes));
            if let Some((Nest::Contraction(members), member)) = nests.last_mut().zip(member.as_ref())
                && let Some(joined) = self.joined(members, member)
            {
                *members = joined;
            } else if has_sum {
                let mut members = vec![
                    member.filter(|it| it.shape.is_sum()).ok_or("a sum and the code around it depend on each other")?,
                ];
                self.fit(&members)?;
                while let Some(Nest::Plain(before)) = nests.last()
                    && let Some(before) = self.member(before).filter(|it| !it.shape.is_sum())
                    && self.fit(&[std::slice::from_ref(&before), &members].concat()).is_ok()
                {
                    nests.pop();
                    members.insert(0, before);
                }
                nests.push(Nest::Contraction(members));
            } else {
                nests.push(Nest::Plain(piece));
            }
        }
        // What is left shares its loops again. Mere checks do so only if they need the same ones.
        let only_checks = |piece: &Piece| self.stores(piece).next().is_none().then(|| piece.counted.clone());
        nests.dedup_by(|next, first| match (next, first) {
            (Nest::Plain(next), Nest::Plain(first)) if only_checks(next) == only_checks(first) => {
                *first = first.with(next);
                true
            }
            _ => false,
        });
        Ok(nests)
    }

    /// The contraction of `members` with `next` after them: as a further sum in the same loops, or as an epilogue.
    fn joined(&self, members: &[Member], next: &Member) -> Option<Vec<Member>> {
        let (last, others) = members.split_last()?;
        let joined = match next.shape.is_sum() {
            true => {
                [others, &[self.member(&last.piece.with(&next.piece)).filter(|it| it.shape == last.shape)?]].concat()
            }
            false => [members, std::slice::from_ref(next)].concat(),
        };
        self.fit(&joined).is_ok().then_some(joined)
    }

    /// Whether `members` may share a band in this order, and then are a contraction.
    fn fit(&self, members: &[Member]) -> Result<(), &'static str> {
        let band = |it: &Member| {
            (self.repeat(it.shape.nest[0]).guard, Vec::from_iter(it.shape.band.iter().map(|&it| self.hull(it))))
        };
        if !members.iter().all(|member| self.has_hull(member) && band(member) == band(&members[0])) {
            return Err("it is neither a rectangle nor a triangle with steps of one");
        }
        for (at, first) in members.iter().enumerate() {
            if !members[at..].iter().all(|second| self.meet_only_at_a_point(first, second)) {
                return Err("one sum may depend on another");
            }
            if !self.may_enter_loops(first) {
                return Err("a word that it updates may also be read in another way");
            }
        }
        let at = members.iter().position(|it| it.shape.is_sum()).expect("a contraction has a sum");
        let Member { piece, shape } = &members[at];
        let memory = |position| self.references[&position].access.memory;
        let is_inside = |&load: &Position| match shape.inner {
            Some(inner) if shape.reduction.is_empty() => self.nodes[load].nest.contains(&inner),
            _ => !self.stores(piece).any(|store| self.is_same_word(store, load)),
        };
        let operands: BTreeSet<_> = self.accesses(piece).filter(is_inside).map(memory).collect();
        match members[..at].iter().flat_map(|it| self.stores(&it.piece)).any(|store| operands.contains(&memory(store)))
        {
            true => Err("it stores the operands of its sums"),
            false => Ok(()),
        }
    }

    fn has_hull(&self, member: &Member) -> bool {
        let Member { piece, shape } = member;
        let is_innermost =
            |&carrier: &Position| piece.carriers.iter().all(|&it| !self.nodes[it].nest.contains(&carrier));
        let fills_out = |it| shape.nest.contains(&it) || is_innermost(&it);
        // Under `if i < n`, a loop may end at `n - 1`. It must not run on for ever once that guard has moved into it.
        let mut guarded = shape.nest.iter().skip_while(|&&it| self.is_invariant(self.repeat(it).guard));
        let may_wrap = |end| self.nests.ranges.get(end).max == hdl_lib::mask(self.kernel.values.width(end));
        self.loops(member).all(|it| self.hull(it).is_some() && (self.is_rectangular(it) || fills_out(it)))
            && !guarded.any(|&it| may_wrap(self.counter(it).end))
    }

    /// Whether the accesses of two pieces conflict only where all counters of their bands are equal.
    fn meet_only_at_a_point(&self, first: &Member, second: &Member) -> bool {
        let pairs = self.accesses(&first.piece).flat_map(|a| self.accesses(&second.piece).map(move |b| (a, b)));
        pairs.filter_map(|(a, b)| self.conflict(a, b)).all(|pair| {
            first.shape.band.iter().zip(&second.shape.band).all(|(&own, &other)| {
                let distance = pair.distance_between(self.counter(own).index, self.counter(other).index);
                !pair.clone().with_at_least(&distance, 1).may_meet()
                    && !pair.clone().with_at_most(&distance, -1).may_meet()
            })
        })
    }

    /// Whether the loads between the loops of a piece may move into them, and its sums may stay in registers.
    fn may_enter_loops(&self, Member { piece, shape }: &Member) -> bool {
        self.stores(piece).all(|store| {
            self.accesses(piece).all(|other| {
                let enters = self.nodes[other].nest.len() < shape.nest.len();
                let is_rival = !shape.reduction.is_empty() && !self.is_same_word(store, other);
                !((enters || is_rival) && self.conflict(store, other).is_some_and(|pair| pair.may_meet()))
            })
        })
    }
}
