//! The body of a flat loop: the code before the inner loop, one iteration of that, and the code after it.
//!
//! The first part acts only where an instance of the inner loop *begins*, the second only where that is *live*, and the
//! third only where it *ends*. So each effect happens just as often as it did, and in the same order.
//!
//! Where a part does not act, it may compute with words that the program never has, for which a proved `in_range` need
//! not hold. So its loads, which may run ahead under that alone, add the part's guard to it.

use super::nest::{Lifetimes, Nest};
use crate::Site;
use crate::ir::{Access, Carried, Memory, Stmt, StmtKind, Value};
use crate::passes::rewrite::Rewriter;
use std::collections::BTreeMap;

pub struct Body<'n, 'k> {
    nest: &'n Nest<'k>,
    lifetimes: Lifetimes,
    /// The carried values of the two loops that need registers.
    outer: Vec<Carried>,
    inner: Vec<Carried>,
    /// For each of `inner`, the position of its register. The first registers are those of `outer`.
    places: Vec<usize>,
    /// The current words of the registers. The last ones are for the values that are held.
    registers: Vec<Value>,
    /// What each of `inner` starts from, where an instance begins.
    inits: Vec<Value>,
    /// For each array, its last store, if nothing has touched the array since.
    pending: BTreeMap<Memory, Store>,
}

struct Store {
    access: Access,
    value: Value,
    site: Site,
}

/// Where the inner loop stands in an iteration of the flat one.
#[derive(Clone, Copy)]
pub struct Phase {
    pub live: Value,
    pub ends: Value,
    /// An instance that has had iterations may still end with one that is not live.
    pub tests_first: bool,
}

impl<'n, 'k> Body<'n, 'k> {
    /// Also gives the initial words of the registers.
    pub fn new(r: &mut Rewriter, nest: &'n Nest<'k>, outer: Vec<Carried>, inner: Vec<Carried>) -> (Self, Vec<Value>) {
        let lifetimes = nest.lifetimes(r.old, &outer, &inner);
        let mut inits = r.get_all(outer.iter().map(|carried| carried.init));
        let mut add_register = |like: Value| {
            inits.push(r.new.constant(0, r.old.values.width(like)));
            inits.len() - 1
        };
        let partners = nest.partners(r.old, &outer, &inner, &lifetimes.lasting).into_iter().zip(&inner);
        let places = partners.map(|(partner, own)| partner.unwrap_or_else(|| add_register(own.init))).collect();
        lifetimes.held.iter().for_each(|&value| _ = add_register(value));
        (
            Self {
                nest,
                lifetimes,
                outer,
                inner,
                places,
                registers: Vec::new(),
                inits: Vec::new(),
                pending: BTreeMap::new(),
            },
            inits,
        )
    }

    /// Copies the code before the inner loop, and starts that where it `begins`.
    pub fn before(&mut self, r: &mut Rewriter, registers: Vec<Value>, begins: Value) {
        r.define_all(self.outer.iter().map(|carried| carried.current), registers.iter().copied());
        self.registers = registers;
        for stmt in self.nest.before {
            let mut is_repeated = is_ruled_out(r, stmt);
            stmt.kind.for_each_result(|&result| is_repeated |= self.lifetimes.lasting.contains(result));
            self.copy(r, stmt, if is_repeated { r.new.yes } else { begins });
            if stmt.kind.access().is_some() {
                stmt.kind.for_each_result(|&result| self.hold(r, result, begins));
            }
        }
        r.new.site = self.nest.inner_site;
        self.inits = r.get_all(self.inner.iter().map(|carried| carried.init));
        for ((carried, &init), &place) in self.inner.iter().zip(&self.inits).zip(&self.places) {
            let current = r.new.select(begins, init, self.registers[place]);
            r.define(carried.current, current);
        }
        self.lifetimes.held.iter().for_each(|&value| self.hold(r, value, begins));
    }

    /// Copies the inner loop's body. Where it is `in_bounds`, each of its values is one that its range allows.
    pub fn inner(&mut self, r: &mut Rewriter, live: Value, in_bounds: Value) {
        for stmt in &self.nest.inner.body {
            self.copy(r, stmt, if reads_on_chip(r, stmt) { in_bounds } else { live });
        }
        r.new.site = self.nest.inner_site;
    }

    /// Copies the code after the inner loop, and gives the next words of the registers.
    pub fn after(&mut self, r: &mut Rewriter, Phase { live, ends, tests_first }: Phase) -> Vec<Value> {
        let stop = r.get(self.nest.inner.stop);
        let mut nexts = self.registers.clone();
        for ((carried, &init), &place) in self.inner.iter().zip(&self.inits).zip(&self.places) {
            let next = r.get(carried.next);
            nexts[place] = r.new.assuming(stop, false, next);
            let last = if tests_first { r.new.assuming(stop, true, next) } else { next };
            let result = r.new.select(live, last, if tests_first { r.get(carried.current) } else { init });
            r.define(carried.result, result);
        }
        for stmt in self.nest.after {
            // Where an instance tests first, its results may be out of their ranges until it ends.
            let is_harmless = reads_on_chip(r, stmt) && !tests_first || is_ruled_out(r, stmt);
            self.copy(r, stmt, if is_harmless { r.new.yes } else { ends });
        }
        std::mem::take(&mut self.pending).into_values().for_each(|store| store.emit(r));
        r.new.site = self.nest.site;
        for (place, carried) in self.outer.iter().enumerate() {
            let next = r.get(carried.next);
            let is_read_midway = self.places.contains(&place) || self.lifetimes.lasting.contains(carried.current);
            nexts[place] = if is_read_midway { r.new.select(ends, next, nexts[place]) } else { next };
        }
        let first_held = nexts.len() - self.lifetimes.held.len();
        nexts.splice(first_held.., r.get_all(self.lifetimes.held.iter().copied()));
        nexts
    }

    /// Defines the outer loop's results from those of the registers.
    pub fn finish(&self, r: &mut Rewriter, results: Vec<Value>) {
        r.define_all(self.outer.iter().map(|carried| carried.result), results);
    }

    /// If `value` is held, it comes from its register from here on, except where an instance `begins`.
    fn hold(&self, r: &mut Rewriter, value: Value, begins: Value) {
        let held = &self.lifetimes.held;
        if let Some(at) = held.iter().position(|&it| it == value) {
            let word = r.new.select(begins, r.get(value), self.registers[self.registers.len() - held.len() + at]);
            r.define(value, word);
        }
    }

    fn copy(&mut self, r: &mut Rewriter, stmt: &Stmt, acts: Value) {
        r.new.site = stmt.site;
        let Some(old) = stmt.kind.access() else { return r.copy_guarded(&stmt.kind, acts) };
        let guard = r.new.and(acts, r.get(old.guard));
        let may_run_ahead = matches!(stmt.kind, StmtKind::Load { .. });
        let in_range = if may_run_ahead { r.new.and(acts, r.get(old.in_range)) } else { r.get(old.in_range) };
        let access = Access { in_range, ..r.access_if(old, guard) };
        let earlier = self.pending.remove(&access.memory);
        match stmt.kind {
            StmtKind::Store { value, .. } if !r.old.memories[old.memory].is_buffer() => {
                let store = Store { access, value: r.get(value), site: stmt.site };
                self.pending.insert(access.memory, store.after(r, earlier));
            }
            _ => {
                earlier.into_iter().for_each(|store| store.emit(r));
                r.copy_access(&stmt.kind, access);
            }
        }
    }
}

/// Such a load harms nothing, so it need not wait to hear whether its part acts.
fn reads_on_chip(r: &Rewriter, stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Load { access, .. } if !r.old.memories[access.memory].is_buffer())
}

/// Such a check in the outer loop speaks only of its counter, so it holds throughout an instance.
fn is_ruled_out(r: &Rewriter, stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Check { fault, .. } if r.old.faults[fault].is_ruled_out())
}

impl Store {
    /// Two stores that never both happen become one, so that they need neither an order nor a second write port.
    fn after(self, r: &mut Rewriter, earlier: Option<Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        let (first, second) = (earlier.access, self.access);
        let is_second_off = r.new.not(second.guard);
        if !r.new.implies(first.guard, is_second_off) {
            earlier.emit(r);
            return self;
        }
        let width = r.new.width(first.index).max(r.new.width(second.index));
        let indices = [first.index, second.index].map(|index| r.new.resize(index, width));
        let access = Access {
            memory: first.memory,
            index: r.new.select(first.guard, indices[0], indices[1]),
            guard: r.new.or(first.guard, second.guard),
            in_range: r.new.select(first.guard, first.in_range, second.in_range),
        };
        Self { access, value: r.new.select(first.guard, earlier.value, self.value), site: earlier.site }
    }

    fn emit(self, r: &mut Rewriter) {
        let site = std::mem::replace(&mut r.new.site, self.site);
        r.new.store(self.access, self.value);
        r.new.site = site;
    }
}
