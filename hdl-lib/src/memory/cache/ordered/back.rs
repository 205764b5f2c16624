//! The data of the ordering point: carries out the plans in order, one a cycle, as their lines arrive.
//!
//! **Ports.** Plans, with their turns, and lines are pushed into two queues, and cannot be refused. A plan goes once its line has
//! arrived, if it fetches one, and there is room for its eviction, if it makes one. Two cycles later it retires, and
//! its port gets the line as it was before the access. Evictions leave as [`Stores`].
//!
//! **Invariant.** Each set holds a line and a mask of its dirty parts, as all earlier accesses left them.
//!
//! An access is one update of that word. It evicts the old line if the plan says so, fills the parts that are not dirty
//! from the line that arrived, writes its own data or its atomic's result, and marks that dirty. The [`Table`] forwards
//! each update to the next, so accesses to one set can follow each other in consecutive cycles.

use super::front::{self, Plan, STAMP_BITS};
use super::{Accessor, AtomicUpdate};
use crate::memory::cache::table::Table;
use crate::memory::lines::{Acks, Arrivals, Coalescing, Stores};
use crate::memory::plumbing::{Arbiter, bits, chunks, count, is_quiet, overlay, queue, staged_queue, unpack};
use crate::netlist::Wire;
use crate::parts::{Credits, Fifo};
use crate::tuning::cache::{QUEUED_EVICTIONS, WRITE_BACK_TIMEOUT};

pub struct Back<'h> {
    /// Pulses as an access is over.
    pub retires: Wire<'h>,
    pub write_backs: Stores<'h>,
    /// How many evictions have been answered.
    pub written_back: Wire<'h>,
}

/// Write-backs gather into long bursts, unless one `is_awaited`.
pub(super) fn build<'h>(
    accessors: &[Accessor<'h>],
    turn: &Arbiter<'h>,
    strobes: Wire<'h>,
    plan: &Plan<'h>,
    depth: u32,
    arrivals: Arrivals<'h>,
    is_awaited: Wire<'h>,
) -> Back<'h> {
    let hw = plan.valid.builder();
    hw.module("data", "Holds the lines and their dirty masks, and runs the atomics.", || {
        let payload = turn.select(accessors.iter().map(|accessor| accessor.payload));
        let [who, strobes, payload] = [turn.index, strobes, payload].map(|wire| wire.delayed(front::LATENCY));
        let planned = [who, strobes, payload, plan.set, plan.keeps, plan.evicts, plan.old_line, plan.fetches];
        let (plans, [who, strobes, payload, set, keeps, evicts, old_line, fetches]) =
            staged_queue("plans", depth, plan.valid, planned);
        let lines = Fifo::unchecked("lines", depth, *arrivals.valid, *arrivals.data);

        let room = hw.forward(1);
        let goes = plans.valid & (lines.valid | !fetches) & (*room | !evicts);
        plans.ready.drive(goes);
        lines.ready.drive(goes & fetches);
        let reserves = goes & evicts;

        let table = Table::new("lines", lines.data.width() + strobes.width(), goes, set, hw.bit(true));
        let [who, strobes, payload, keeps, old_line, fetches, arrived] =
            [who, strobes, payload, keeps, old_line, fetches, lines.data].map(|wire| wire.delayed(Table::LATENCY));
        let [old_data, old_dirty] = unpack(table.old, [arrived, strobes]);
        let dirty = keeps.mux(old_dirty, old_dirty.like(0));
        let data = overlay(fetches.mux(!dirty, dirty.like(0)), arrived, old_data);
        let updates: Vec<_> = accessors.iter().map(|accessor| update(accessor, data, strobes, payload)).collect();
        table.new.drive(hw.concat([overlay(strobes, who.pick(&updates), data), dirty | strobes]));
        for (index, accessor) in (0..).zip(accessors) {
            accessor.arrivals.into_iter().for_each(|arrivals| arrivals.drive(table.valid & who.is(index), data));
        }

        let evicts = reserves.delayed_state(Table::LATENCY);
        let eviction = Eviction { line: old_line, data: old_data, dirty: old_dirty };
        let (write_backs, written_back) = write_back(evicts, eviction, is_awaited);
        room.drive(Credits::new(QUEUED_EVICTIONS, reserves, write_backs.lines.moves()).available);
        Back { retires: table.valid, write_backs, written_back }
    })
}

/// What `accessor` writes to the strobed parts of `line`.
fn update<'h>(accessor: &Accessor<'h>, line: Wire<'h>, strobes: Wire<'h>, payload: Wire<'h>) -> Wire<'h> {
    let Some(AtomicUpdate { atomic, element_bits }) = accessor.atomic else { return payload.resize(line.width()) };
    let hw = line.builder();
    let elements = line.width() / element_bits;
    let chosen = bits(strobes).into_iter().step_by((strobes.width() / elements) as usize);
    let old = hw.one_hot(chosen.zip(chunks(line, elements)));
    let operands = atomic.operand_count();
    let new = atomic.build(old, &chunks(payload.resize(operands * element_bits), operands));
    hw.concat((0..elements).map(|_| new))
}

struct Eviction<'h> {
    line: Wire<'h>,
    data: Wire<'h>,
    dirty: Wire<'h>,
}

/// Queues evictions. Gives them as stores, and how many have been answered.
fn write_back<'h>(evicts: Wire<'h>, eviction: Eviction<'h>, is_awaited: Wire<'h>) -> (Stores<'h>, Wire<'h>) {
    let hw = evicts.builder();
    let (head, [line, data, strobes]) =
        queue("evictions", QUEUED_EVICTIONS, evicts, [eviction.line, eviction.data, eviction.dirty]);
    let mark = count("sent", STAMP_BITS, head.moves()) + 1;
    let acks = Acks::pending(hw, STAMP_BITS);
    let coalescing = Coalescing { quiet: is_awaited & is_quiet(head.valid), timeout: WRITE_BACK_TIMEOUT };
    let written_back = hw.state("written_back", STAMP_BITS, 0).set_when(*acks.valid, *acks.mark);
    (Stores { lines: head.with_data(line), data, strobes, mark, coalescing, acks }, written_back)
}
