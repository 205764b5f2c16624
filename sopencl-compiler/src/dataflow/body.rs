//! Turns the statements of one predicated block into nodes.

use super::emit::Emitter;
use super::facts::{self, Facts};
use super::order::{MemoryUse, Order};
use super::trail::Trail;
use super::transfers::Transfers;
use super::{Action, BufferAccess, KnownBits, LAUNCH, NodeKind, Obstacle, Route};
use crate::analysis::Effects;
use crate::ir::{
    Access, Carries, Expr, Fault, Loop, LoopKind, Memory, MemoryKind, Operator, Stmt, StmtKind, Transfer, Value,
};
use crate::{Error, Result, Site};
use std::collections::HashMap;

/// What the statements of a region run under.
pub(super) struct Conditions<'a> {
    /// The region's loop and those around it, the outermost first.
    pub nest: &'a [&'a Loop],
    /// The instance is not empty.
    pub live: Value,
    /// The iteration is not past the loop's exit. Only under speculation is it not `live`.
    pub real: Value,
    pub slots: &'a HashMap<Memory, Value>,
    /// Iterations pass through the region in program order.
    pub in_order: bool,
    /// The memories in which its iterations need no order of their own.
    pub free: &'a [Memory],
}

/// A loop whose own region is yet to be laid out.
pub(super) struct Inner<'k> {
    pub repeat: &'k Loop,
    pub site: Site,
    /// The token of its node.
    pub done: Value,
    pub live: Value,
    /// The memories that its instances must reach in order.
    pub ordered: Vec<Memory>,
    pub trails: Vec<Trail>,
}

pub(super) struct Body<'a, 'k> {
    pub emit: Emitter<'a>,
    pub order: Order,
    pub inner: Vec<Inner<'k>>,
    facts: &'a Facts<'k>,
    conditions: Conditions<'a>,
    unreported: Vec<(Value, Fault)>,
    /// How many of those the operations on channels have looked at, and whether the quick ones among them hold.
    obeyed: usize,
    has_not_failed: Value,
    /// The last report, and the loops since then that can fault: what the next report follows.
    reported: Option<Value>,
    faulting_loops: Vec<Value>,
    transfers: Transfers,
    /// The latest node that may wait for an item for ever. No later check may report before it is past.
    receipt: Option<Value>,
    /// Where the launch may starve: the stores, and the loops with any, since the last operation on a channel.
    stored: Vec<Value>,
}

impl<'a, 'k> Body<'a, 'k> {
    pub fn lay_out(
        emit: Emitter<'a>,
        facts: &'a Facts<'k>,
        conditions: Conditions<'a>,
        block: &'k [Stmt],
    ) -> Result<Self> {
        let has_not_failed = emit.flow.values.bit(true);
        let mut body = Self {
            obeyed: 0,
            has_not_failed,
            emit,
            order: Order::new(conditions.nest.last().copied()),
            inner: Vec::new(),
            facts,
            conditions,
            unreported: Vec::new(),
            reported: None,
            faulting_loops: Vec::new(),
            transfers: Transfers::default(),
            receipt: None,
            stored: Vec::new(),
        };
        let site = body.emit.site;
        block.iter().try_for_each(|stmt| body.statement(stmt))?;
        body.emit.site = site;
        body.report();
        Ok(body)
    }

    fn statement(&mut self, stmt: &'k Stmt) -> Result<()> {
        self.emit.site = stmt.site;
        match &stmt.kind {
            StmtKind::Let { result, expr: Expr::Apply(operator, operands) } => {
                self.emit.define(*operator, operands.clone(), *result);
            }
            StmtKind::Let { result, expr } => {
                self.emit.flow.settings.insert(*result, expr.clone());
                self.emit.flow.fixed.insert(*result);
            }
            StmtKind::Load { result, access } => self.access(access, Action::Read, &[], Some(*result)),
            StmtKind::Store { access, value } => self.access(access, Action::Write, &[*value], None),
            StmtKind::Atomic { result, access, op, operands } => {
                self.access(access, Action::Update(*op), operands, Some(*result));
            }
            StmtKind::Transfer(transfer) => self.transfer(transfer),
            StmtKind::Check { ok, fault } => self.unreported.push((*ok, *fault)),
            StmtKind::Declare(_) => {}
            StmtKind::Loop(repeat) => self.inner_loop(stmt, repeat),
            StmtKind::Barrier | StmtKind::If(_) => {
                return Err(Error::internal(stmt.site, "control flow survived predication"));
            }
        }
        Ok(())
    }

    fn access(&mut self, access: &Access, action: Action, operands: &[Value], result: Option<Value>) {
        let Access { memory, index, .. } = *access;
        let addresses = &self.facts.addresses;
        let data = &self.facts.kernel.memories[memory];
        let element_bits = self.emit.flow.values.width(result.unwrap_or_else(|| operands[0]));
        let address = addresses.address(self.conditions.nest, data, index, element_bits);
        let is_buffer = data.is_buffer();
        let mut inputs = vec![index, self.enable(access, action, is_buffer)];
        let kind = if is_buffer {
            let follows_stores = result.is_some_and(|result| self.facts.follows_stores.contains(result));
            let stride = address.stride;
            let pattern = addresses.patterns.pattern(self.conditions.nest, memory, index, element_bits);
            let pattern = self.emit.flow.patterns.push(pattern);
            // The accesses of a loop get their routes once its layout is final.
            let route = Route::OnDemand(Obstacle::Once);
            NodeKind::Buffer(BufferAccess {
                memory,
                action,
                element_bits,
                elements: 1,
                follows_stores,
                stride,
                reach: addresses.ranges.get(index).max.saturating_add(1).saturating_mul(address.size as u64),
                pattern,
                route,
            })
        } else {
            inputs.push(
                self.conditions.slots.get(&memory).copied().unwrap_or_else(|| self.emit.flow.values.constant(0, 0)),
            );
            // Only the bits that address the array should travel to it.
            if let MemoryKind::Array { length, .. } = data.kind {
                let bits = hdl_lib::bits_for(u64::from(length).saturating_sub(1)).max(1);
                if bits < self.emit.flow.values.width(index) {
                    inputs[0] = self.emit.apply(Operator::Bits { low: 0 }, &[index], bits);
                }
            }
            let range = addresses.ranges.get(index);
            let mask = range.known_zeros | range.known_ones | !hdl_lib::mask(self.emit.flow.values.width(index));
            NodeKind::Array { memory, action, pattern: KnownBits { mask, bits: range.known_ones } }
        };
        inputs.extend(operands);
        let writes = action != Action::Read;
        let after = self.receipt.filter(|_| writes && is_buffer && self.may_starve());
        let done = self.emit.effect(kind, inputs, Vec::from_iter(after), result.into_iter().collect());
        self.stored.extend((writes && is_buffer && self.may_starve()).then_some(done));
        let node = self.emit.nodes.len() - 1;
        self.order.add(
            &mut self.emit,
            addresses,
            memory,
            MemoryUse { address: Some(address), writes, keeps_order: true, node },
        );
    }

    /// Memory must then show just the stores before the receive that starves.
    fn may_starve(&self) -> bool {
        self.facts.kernel.signature.may_starve()
    }

    fn enable(&mut self, access: &Access, action: Action, is_buffer: bool) -> Value {
        let Conditions { live, real, .. } = self.conditions;
        let when = match action {
            // A read on chip harms nothing. It is masked only where its unwritten word could reach the bus.
            Action::Read if !is_buffer && live == real => return access.in_range,
            // `in_range` holds on any path, so a load can run ahead of the loop's exit.
            Action::Read if is_buffer => live,
            _ => real,
        };
        let allowed = self.emit.and(access.guard, access.in_range);
        self.emit.and(allowed, when)
    }

    /// A fault must not wait behind a later operation, which may never end. In the launch the operation follows its
    /// report. In a loop that would cost the interval, so there the operation is switched off by the quick checks.
    fn transfer(&mut self, transfer: &Transfer) {
        let mut enable = self.enable(&transfer.access, Action::Write, false);
        let is_once = self.conditions.nest.is_empty();
        if is_once {
            self.report();
        }
        for &(ok, _) in &self.unreported[self.obeyed..] {
            if self.transfers.holds_steadily(&self.emit, &self.facts.definitions, ok) {
                self.has_not_failed = self.emit.and(self.has_not_failed, ok);
            }
        }
        self.obeyed = self.unreported.len();
        enable = self.emit.and(enable, self.has_not_failed);
        let after = self.stored.drain(..).chain(self.reported).filter(|_| is_once).collect();
        self.transfers.add(&mut self.emit, &self.facts.definitions, transfer, enable, after);
        if transfer.op.reads() {
            self.receipt = self.transfers.latest;
        }
    }

    /// Reports the first of the checks so far that fails.
    fn report(&mut self) {
        let coded = |(ok, fault): (Value, Fault)| {
            let (code, width) = self.facts.code(fault);
            (ok, self.emit.flow.values.constant(code, width))
        };
        let checks = self.unreported.drain(..).map(coded).collect();
        self.obeyed = 0;
        let first_failure = |emit: &mut Emitter<'_>, a: (Value, Value), b: (Value, Value)| {
            (emit.and(a.0, b.0), emit.select(a.0, b.1, a.1))
        };
        if let Some((ok, code)) = self.emit.reduce(checks, first_failure) {
            let idle = self.emit.not(self.conditions.real);
            let inputs = vec![self.emit.or(ok, idle), code];
            let after = self.faulting_loops.drain(..).chain(self.reported).chain(self.receipt).collect();
            self.reported = Some(self.emit.effect(NodeKind::Fault, inputs, after, vec![]));
        }
    }

    fn inner_loop(&mut self, stmt: &Stmt, repeat: &'k Loop) {
        // The loop might never end on what a failed access gave, so it waits for the checks before it.
        self.report();
        // A search surely ends, and harms nothing. So it waits neither for those, nor for the exit of this loop.
        let runs_ahead = self.facts.searches.contains(repeat) && !Effects::of(&repeat.body).has_check;
        let mut is_sure = self.conditions.nest.last().is_some_and(|outer| outer.kind == LoopKind::Tiled)
            && self.emit.constant(repeat.guard) == Some(1);
        let mut live =
            self.emit.and(if runs_ahead { self.conditions.live } else { self.conditions.real }, repeat.guard);
        for counter in &repeat.counters {
            let ranges = &self.facts.addresses.ranges;
            let may_be_empty = ranges.get(counter.start).max >= ranges.get(counter.end).min;
            if may_be_empty && !self.facts.strips.contains_key(&counter.index) {
                let runs = self.emit.apply(Operator::Less, &[counter.start, counter.end], 1);
                live = self.emit.and(live, runs);
                is_sure = false;
            }
        }
        let wanted: Vec<_> = repeat.carried.iter().filter(|carried| self.facts.used.contains(carried.result)).collect();
        let values = &mut self.emit.flow.values;
        let results: Vec<Value> = wanted.iter().map(|carried| values.fresh(values.width(carried.result))).collect();

        let mut inputs = facts::free_values(stmt);
        inputs.push(live);
        let effects = Effects::of(&repeat.body);
        let stores = self.may_starve() && effects.writes.iter().any(|&it| self.facts.kernel.memories[it].is_buffer());
        let waits = [
            (!runs_ahead, self.reported),
            (effects.has_transfer, self.transfers.latest),
            (effects.has_check || stores, self.receipt),
        ];
        let after = waits.into_iter().filter_map(|(does, token)| token.filter(|_| does)).collect();
        let done = self.emit.effect(NodeKind::Loop(LAUNCH), inputs, after, results.clone());
        self.stored.extend(stores.then_some(done));
        if effects.has_transfer {
            (self.transfers.latest, self.receipt) = (Some(done), Some(done));
        }
        let node = self.emit.nodes.len() - 1;
        let mut ordered = Vec::new();
        for (memory, traffic) in facts::traffic(&repeat.body) {
            if self.facts.kernel.memories[memory].kind == MemoryKind::Channels {
                continue;
            }
            // Instances need no drain between them if the loop can itself keep their accesses in order.
            let Conditions { nest, in_order, free, .. } = self.conditions;
            let pays = || !nest.last().is_some_and(|outer| self.facts.may_drain(outer, memory));
            let keeps_order = in_order
                && traffic.writes
                && !free.contains(&memory)
                && (traffic.accesses == 1
                    || repeat.carries.get(&memory) == Some(&Carries::Blocks)
                    || facts::can_gate(&self.facts.addresses, repeat, memory) && pays());
            ordered.extend(keeps_order.then_some(memory));
            let access = MemoryUse { address: None, writes: traffic.writes, keeps_order, node };
            self.order.add(&mut self.emit, &self.facts.addresses, memory, access);
        }
        for (carried, result) in wanted.into_iter().zip(results) {
            // A tiled loop that is not live stores nothing, whatever its results.
            match is_sure || self.emit.constant(live) == Some(1) {
                true => self.emit.define(Operator::Bits { low: 0 }, vec![result], carried.result),
                false => self.emit.define(Operator::Select, vec![live, result, carried.init], carried.result),
            }
        }
        self.faulting_loops.extend(effects.has_check.then_some(done));
        self.inner.push(Inner { repeat, site: stmt.site, done, live, ordered, trails: Vec::new() });
    }
}
