//! The tags of the ordering point: decides what each access evicts and fetches.
//!
//! **Ports.** It takes an [`Access`] in any cycle in which it has room, and gives its [`Plan`] [`LATENCY`] cycles later.
//! Fetches leave on a stream, in the order of their plans.
//!
//! **Invariant.** No line is fetched while its write-back is unanswered. AXI4 would let the read overtake the write.
//!
//! **Why it holds.** Searching all write-backs in flight would be costly. But they are answered in order, so it is
//! enough to number the evictions and to know which number a fetch must wait for. A line is evicted only from its own
//! set. Each set keeps the numbers of its last two evictions, the *stamps*, and some bits of the tag of its last
//! *victim*:
//!
//! - If those bits match, the line may be that victim, and the fetch waits for the later stamp.
//! - Otherwise the line left at the earlier stamp or before it, if ever, and the fetch waits for that. It has usually
//!   been answered long ago, so a plain miss does not wait for the line that was evicted just before.
//!
//! Numbers wrap, which at worst makes a fetch wait for some other earlier eviction.

use crate::memory::cache::sets::{Flags, Sets};
use crate::memory::cache::table::Table;
use crate::memory::plumbing::{Stage, count, is_quiet, staged_queue, unpack};
use crate::netlist::Wire;
use crate::parts::{Credits, Fifo, Stream};
use crate::tuning::cache::{QUEUED_PLANS, VICTIM_BITS};

/// The width of an eviction's number. All that are planned but unanswered must have different numbers. The queues on
/// their way hold fewer than 2,000 of them: see `DEEPEST_QUEUE`, and `UNANSWERED_WRITES` bursts.
pub const STAMP_BITS: u32 = 13;

/// Cycles from an access to its plan.
pub const LATENCY: u32 = 2 + Table::LATENCY;

/// A turn. One that neither reads nor writes is a flush.
pub struct Access<'h> {
    pub valid: Wire<'h>,
    pub line: Wire<'h>,
    pub reads: Wire<'h>,
    pub writes: Wire<'h>,
    /// The parts of the line that it writes.
    pub strobes: Wire<'h>,
}

/// What the back is to do for an access.
pub struct Plan<'h> {
    pub valid: Wire<'h>,
    pub line: Wire<'h>,
    pub set: Wire<'h>,
    /// The set holds this line already.
    pub keeps: Wire<'h>,
    /// The dirty bytes of the set go to `old_line` first.
    pub evicts: Wire<'h>,
    pub old_line: Wire<'h>,
    /// The bytes that are not dirty come from the next line to arrive.
    pub fetches: Wire<'h>,
}

pub struct Front<'h> {
    pub plan: Plan<'h>,
    /// It may be given an access.
    pub has_room: Wire<'h>,
    /// The plan is not for a flush.
    pub is_access: Wire<'h>,
    pub fetches: Stream<'h>,
    /// No fetch is on its way.
    pub quiet: Wire<'h>,
    /// A fetch waits for a write-back.
    pub is_waiting: Wire<'h>,
    /// A line of each set that has been written in this launch.
    pub dirty: Stream<'h>,
    /// How many evictions have been planned.
    pub evicted: Wire<'h>,
}

/// A pulse on `clear` empties the cache. `written_back` counts the evictions that have been answered.
pub fn build<'h>(access: Access<'h>, sets: Sets, clear: Wire<'h>, written_back: Wire<'h>) -> Front<'h> {
    let hw = clear.builder();
    hw.module("tags", "Decides what each access evicts and fetches.", || {
        let Access { valid, line, reads, writes, strobes } = access;
        let signature = |line: Wire<'h>| sets.tag(line).resize(VICTIM_BITS);
        let layout = [line, signature(line), written_back, written_back, strobes, writes, writes];
        let width = layout.iter().map(|field| field.width()).sum();
        let table =
            Table::new("tags", width, valid.delayed_state(2), sets.of(line.delayed(1)).delayed(1), hw.bit(true));
        let [line, reads, writes, strobes] = [line, reads, writes, strobes].map(|wire| wire.delayed(LATENCY));
        // `known` has the parts of the line that were fetched or stored; `dirty` says that any was stored; and `listed`
        // that the set is queued for the flush.
        let [old_line, victim, later, earlier, known, dirty, listed] = unpack(table.old, layout);

        let used = Flags::raise(sets, clear, table.valid, table.address);
        let is_access = reads | writes;
        let keeps = used & is_access & old_line.equals(line);
        let evicts = used & dirty & !keeps;
        let listed = used & listed;
        let fetches = reads & !(keeps & (!known).is(0));
        let known = reads.spread(known.width()) | keeps.mux(known | strobes, strobes);
        let evicted = count("evicted", STAMP_BITS, table.valid & evicts);
        let [later, earlier] = [later, earlier].map(|stamp| used.mux(stamp, written_back));
        let stamp = (used & victim.equals(signature(line))).mux(later, earlier);
        let history = evicts.mux(
            hw.concat([signature(old_line), evicted + 1, later]),
            hw.concat([used.mux(victim, victim.like(0)), later, earlier]),
        );
        table.new.drive(hw.concat([line, history, known, writes | (keeps & dirty), writes | listed]));

        let plan = Plan { valid: table.valid, line, set: table.address, keeps, evicts, old_line, fetches };
        let dirty = Fifo::unchecked("dirty", sets.count(), table.valid & writes & !listed, line);
        let queued = [plan.fetches, line, stamp, evicted];
        let (head, [is_fetch, line, stamp, planned]) = staged_queue("fetches", QUEUED_PLANS, plan.valid, queued);
        let has_room = Credits::new(QUEUED_PLANS, valid, (head.valid & *head.ready).delayed_state(1)).available;

        // No later eviction can pass this fetch, so `written_back` is at most what was `planned` before it. Comparing
        // distances back from that then tells whether `stamp <= written_back`, although the numbers wrap.
        let is_safe = !(planned - stamp).less(planned - written_back);
        let safe = Stage::new("fetching", head.valid & is_fetch & is_safe);
        head.ready.drive(!is_fetch | (safe.advances & is_safe));
        let fetches = safe.stream(safe.hold("fetched_line", line));
        let is_waiting = (head.valid & is_fetch & !is_safe).delayed_state(1);
        let quiet = is_quiet(table.valid | fetches.valid);
        Front { plan, has_room, is_access, fetches, quiet, is_waiting, dirty, evicted }
    })
}
