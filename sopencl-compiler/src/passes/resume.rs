//! Brings barriers under control that may diverge into one loop that cannot.
//!
//! ```text
//! items                        items
//!   if me < 2                    loop
//!     a                            run from the barrier in `parked` to the next one, or to the end
//!     barrier            =>        store reached[0], parked
//!     b                            barrier
//!                                  check that reached[0] is the same barrier
//!                                  stop if reached[0] == 0
//! ```
//!
//! To resume, a work-item goes through the whole body with everything switched off until it meets its barrier. What
//! it computed earlier waits in variables, which then become values that the loop carries.
//!
//! Each round of the new loop takes every work-item from one barrier to its next, which is all that a barrier promises.
//! All work-items then read the same `reached`, so they agree on whether there is another round, as `fission` needs.
//! One that stopped at another barrier than `reached` says ends the launch with a fault.

use super::promote;
use super::rewrite::{Arm, Pass, Rewriter, rewrite};
use crate::analysis::{Effects, Uniformity, for_each_use};
use crate::ir::*;
use crate::{ErrorKind, Site};
use cranelift_entity::SecondaryMap;
use hdl_lib::bits_for;
use std::collections::BTreeMap;

/// Gives nothing if all control around barriers is uniform.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let diverges = kernel.has_loop(|items| {
        let has_barrier = items.kind == LoopKind::Items && Effects::of(&items.body).has_barrier;
        has_barrier && Uniformity::of(kernel, items).has_divergent_barrier
    });
    diverges.then(|| promote::run(&rewrite(kernel, &mut Resume)))
}

struct Resume;

impl<'k> Pass<'k> for Resume {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(items @ Loop { kind: LoopKind::Items, .. }) = &stmt.kind else { return self.copy(r, stmt) };
        log::debug!("{}: runs the work-items in rounds, as they may disagree on the way to a barrier", stmt.site);
        let width = bits_for(count_barriers(&items.body) + 1);
        let reached = r.new.array_at(r.new.level(), "reached", width, 1, Sharing::Local);
        let new = r.open_loop(items, r.get(items.guard), &[]);
        let level = r.new.level();
        let [sought, parked] = ["sought", "parked"].map(|name| r.new.array_at(level, name, width, 1, Sharing::Private));
        let mut machine =
            StateMachine { level, width, sought, parked, barriers: Vec::new(), variables: SecondaryMap::new() };
        machine.rounds(r, &items.body, reached);
        r.close_loop(items, new, &[]);
    }
}

fn count_barriers(block: &[Stmt]) -> u64 {
    let mut count = 0;
    walk(block, &mut |stmt| count += u64::from(matches!(stmt.kind, StmtKind::Barrier)));
    count
}

/// Builds the state machine of one work-item. Barriers are numbered from one, in the order of the code.
struct StateMachine {
    /// The level of the work-item's body, outside the rounds.
    level: usize,
    width: u32,
    /// Zero while the work-item runs; before that the barrier that it resumes at, and after that all ones.
    sought: Memory,
    /// The barrier that it stopped at, or zero for its start and its end.
    parked: Memory,
    barriers: Vec<Site>,
    /// The variable that holds an old value.
    variables: SecondaryMap<Value, Option<Memory>>,
}

impl StateMachine {
    fn rounds<'k>(&mut self, r: &mut Rewriter<'k>, body: &'k [Stmt], reached: Memory) {
        let zero = r.new.constant(0, self.width);
        r.new.store(r.new.variable(self.parked), zero);
        let rounds = r.new.open_loop(LoopKind::Sequential(Unroll::By(1)), r.new.yes, &[], &[]);
        let resume_at = self.read(r, self.parked);
        r.new.store(r.new.variable(self.sought), resume_at);
        r.new.store(r.new.variable(self.parked), zero);
        self.spine(r, body);

        let mine = self.read(r, self.parked);
        r.new.store(r.new.variable(reached), mine);
        r.new.push(StmtKind::Barrier);
        let theirs = self.read(r, reached);
        self.check_agreement(r, mine, theirs);
        r.new.push(StmtKind::Barrier);
        let is_done = r.new.equals(theirs, 0);
        r.new.close_loop(rounds, &[], is_done);
    }

    /// Copies of one barrier, as from unrolling, count as the same.
    fn check_agreement(&self, r: &mut Rewriter, mine: Value, theirs: Value) {
        let mut copies = BTreeMap::<Site, Vec<u64>>::new();
        self.barriers.iter().zip(1..).for_each(|(&site, number)| copies.entry(site).or_default().push(number));
        for (site, numbers) in copies {
            let is_here = [mine, theirs].map(|parked| {
                let matches: Vec<Value> = numbers.iter().map(|&number| r.new.equals(parked, number)).collect();
                r.new.any(matches)
            });
            let agree = r.new.apply(Operator::Equal, &is_here, 1);
            let data = FaultData { kind: ErrorKind::DivergentBarrier, site, message: DIVERGENT_BARRIER.into() };
            let fault = r.new.kernel.faults.push(data);
            r.new.check(agree, fault);
        }
    }

    fn read(&self, r: &mut Rewriter, variable: Memory) -> Value {
        r.new.load(r.new.variable(variable), self.width)
    }

    fn is_running(&self, r: &mut Rewriter) -> Value {
        let sought = self.read(r, self.sought);
        r.new.equals(sought, 0)
    }

    /// `condition` while running, and otherwise whether the barrier sought is in `block`, which is the next to copy.
    fn enters(&self, r: &mut Rewriter, condition: Value, block: &[Stmt]) -> Value {
        let sought = self.read(r, self.sought);
        let position = r.new.plus(sought, !(self.barriers.len() as u64));
        let count = r.new.constant(count_barriers(block), self.width);
        let is_inside = r.new.less(position, count);
        let is_running = r.new.equals(sought, 0);
        r.new.select(is_running, condition, is_inside)
    }

    /// Renames `old` to what its variable holds now, if it has one.
    fn refresh(&self, r: &mut Rewriter, old: Value) {
        if let Some(variable) = self.variables[old] {
            let value = r.new.load(r.new.variable(variable), r.old.values.width(old));
            r.define(old, value);
        }
    }

    fn fetch(&self, r: &mut Rewriter, old: Value) -> Value {
        self.refresh(r, old);
        r.get(old)
    }

    fn keep(&mut self, r: &mut Rewriter, old: Value, value: Value, guard: Value) {
        let width = r.old.values.width(old);
        let name = r.old.values.name(old).map_or("value", |name| name);
        let variable =
            *self.variables[old].get_or_insert_with(|| r.new.array_at(self.level, name, width, 1, Sharing::Private));
        r.new.store(Access { guard, ..r.new.variable(variable) }, value);
    }

    /// Sets all of `targets` at once to the old `sources`, if the work-item is running.
    fn assign(&mut self, r: &mut Rewriter, targets: impl Iterator<Item = Value>, sources: impl Iterator<Item = Value>) {
        let values: Vec<Value> = sources.map(|source| self.fetch(r, source)).collect();
        let is_running = self.is_running(r);
        targets.zip(values).for_each(|(target, value)| self.keep(r, target, value, is_running));
    }

    /// Copies a block that may hold barriers.
    fn spine<'k>(&mut self, r: &mut Rewriter<'k>, mut block: &'k [Stmt]) {
        loop {
            let length = block.iter().take_while(|stmt| !Effects::of_stmt(stmt).has_barrier).count();
            self.stretch(r, &block[..length]);
            let Some((stmt, rest)) = block[length..].split_first() else { return };
            r.new.site = stmt.site;
            match &stmt.kind {
                StmtKind::If(branch) => self.branch(r, branch),
                StmtKind::Loop(repeat) => self.repeat(r, repeat),
                _ => self.barrier(r, stmt.site),
            }
            block = rest;
        }
    }

    /// Code without barriers runs as a whole or not at all.
    fn stretch<'k>(&mut self, r: &mut Rewriter<'k>, stmts: &'k [Stmt]) {
        let is_running = self.is_running(r);
        r.new.open();
        for stmt in stmts {
            if let StmtKind::Declare(array) = stmt.kind {
                r.declare_at(self.level, array);
                continue;
            }
            for_each_use(stmt, |value| self.refresh(r, value));
            Resume.block(r, std::slice::from_ref(stmt));
            stmt.kind.for_each_result(|&result| {
                if r.new.level_of(r.get(result)) > self.level {
                    self.keep(r, result, r.get(result), r.new.yes);
                }
            });
        }
        let arm = r.new.close_arm(Vec::new());
        r.new.branch(is_running, arm, Arm::default());
    }

    fn barrier(&mut self, r: &mut Rewriter, site: Site) {
        self.barriers.push(site);
        let number = self.barriers.len() as u64;
        let [here, running, stopped] = [number, 0, u64::MAX].map(|state| r.new.constant(state, self.width));
        let sought = self.read(r, self.sought);
        let arrives = r.new.equals(sought, 0);
        let resumes = r.new.equals(sought, number);
        r.new.store(Access { guard: arrives, ..r.new.variable(self.parked) }, here);
        r.new.store(Access { guard: arrives, ..r.new.variable(self.sought) }, stopped);
        r.new.store(Access { guard: resumes, ..r.new.variable(self.sought) }, running);
    }

    fn branch<'k>(&mut self, r: &mut Rewriter<'k>, branch: &'k If) {
        let condition = self.fetch(r, branch.condition);
        let condition = self.enters(r, condition, &branch.then_block);
        let [then_arm, else_arm] = [true, false].map(|is_then| {
            let (block, values) = branch.arm(is_then);
            r.new.open();
            self.spine(r, block);
            self.assign(r, branch.results(), values);
            r.new.close_arm(Vec::new())
        });
        r.new.branch(condition, then_arm, else_arm);
    }

    fn repeat<'k>(&mut self, r: &mut Rewriter<'k>, old: &'k Loop) {
        let starts = old.counters.iter().map(|counter| counter.start);
        self.assign(r, old.indices().chain(old.currents()), starts.chain(old.inits()));
        for carried in &old.carried {
            self.variables[carried.result] = self.variables[carried.current];
        }
        for value in old.counters.iter().flat_map(|counter| [counter.start, counter.end]).chain([old.guard]) {
            self.refresh(r, value);
        }
        let runs = r.runs(old);
        let enters = self.enters(r, runs, &old.body);

        let new = r.new.open_loop(LoopKind::Sequential(Unroll::By(1)), enters, &[], &[]);
        self.spine(r, &old.body);
        let is_running = self.is_running(r);
        let stops = self.fetch(r, old.stop);
        let mut ends = vec![stops, r.new.not(is_running)];
        self.assign(r, old.currents(), old.nexts());
        for counter in &old.counters {
            let [index, step, end] = [counter.index, counter.step, counter.end].map(|value| self.fetch(r, value));
            let has_more = r.new.stays_below(index, step, end);
            let next = r.new.add(index, step);
            ends.push(r.new.not(has_more));
            self.keep(r, counter.index, next, is_running);
        }
        let stop = r.new.any(ends);
        r.new.close_loop(new, &[], stop);
    }
}
