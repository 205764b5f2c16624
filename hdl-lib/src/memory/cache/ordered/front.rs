//! The tags of the ordering point: decides what each access evicts and fetches.
//!
//! **Ports.** It takes an [`Access`] in any cycle, gives its [`Plan`] four cycles later, and never stalls. Fetches
//! leave on a stream, in the order of their plans.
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
use crate::parts::{Fifo, Stream};
use crate::tuning::cache::VICTIM_BITS;

/// The width of an eviction's number. All that are planned but unanswered must have different numbers. The queues on
/// their way hold fewer than 2,000 of them: see `DEEPEST_QUEUE`, and `UNANSWERED_WRITES` bursts.
pub const STAMP_BITS: u32 = 13;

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
pub fn build<'h>(access: Access<'h>, sets: Sets, depth: u32, clear: Wire<'h>, written_back: Wire<'h>) -> Front<'h> {
    let hw = clear.builder();
    hw.module("tags", "Decides what each access evicts and fetches.", || {
        let Access { valid, line, reads, writes, strobes } = access;
        let signature = |line: Wire<'h>| sets.tag(line).resize(VICTIM_BITS);
        let layout = [line, signature(line), written_back, written_back, strobes, writes, writes];
        let width = layout.iter().map(|field| field.width()).sum();
        let table =
            Table::new("tags", width, valid.delayed_state(2), sets.of(line.delayed(1)).delayed(1), hw.bit(true));
        let [line, reads, writes, strobes] =
            [line, reads, writes, strobes].map(|wire| wire.delayed(2 + Table::LATENCY));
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
        let (fetches, is_waiting) =
            hold_back(depth, plan.valid & plan.fetches, Fetch { line, stamp, evicted }, written_back);
        let quiet = is_quiet(table.valid | fetches.valid);
        Front { plan, is_access, fetches, quiet, is_waiting, dirty, evicted }
    })
}

struct Fetch<'h> {
    line: Wire<'h>,
    /// The number of the eviction that it must wait for.
    stamp: Wire<'h>,
    /// How many evictions were planned before it.
    evicted: Wire<'h>,
}

/// Queues fetches, and lets each go once the eviction with its stamp has been written back. Also gives whether
/// one is waiting for that.
fn hold_back<'h>(depth: u32, push: Wire<'h>, fetch: Fetch<'h>, written_back: Wire<'h>) -> (Stream<'h>, Wire<'h>) {
    let (head, [line, stamp, evicted]) = staged_queue("fetches", depth, push, [fetch.line, fetch.stamp, fetch.evicted]);
    // No later eviction can pass this fetch, so `written_back` is at most `evicted`. Comparing distances
    // back from `evicted` then tells whether `stamp <= written_back`, although the numbers wrap.
    let is_safe = !(evicted - stamp).less(evicted - written_back);
    let safe = Stage::new("fetching", head.valid & is_safe);
    head.ready.drive(safe.advances & is_safe);
    (safe.stream(safe.hold("fetched_line", line)), (head.valid & !is_safe).delayed_state(1))
}
