//! The load ports of a block cache.
//!
//! One port for single elements looks a row up for each request, and reads one word of it. Other ports each keep the rows
//! of their last request, as [a plain load port](crate::memory::load) keeps lines, and take turns to look up new ones. So one
//! copy of the data serves the five loads of a stencil, if each stays in its row for more than five cycles.
//!
//! ```text
//! requests ─▶ steps ─┐                           ┌─▶ rows ─▶ align ─▶ responses
//! requests ─▶ steps ─┴─ arbiter ─▶ block cache ──┴─▶ rows ─▶ align ─▶ responses
//! ```
//!
//! **Ports.** Load [`MemoryPort`]s, which get one new row a cycle among them.
//!
//! **Invariant.** The steps that the ports make in one cycle travel together, as the label of that cycle's lookup. So
//! behind the cache each port repeats its steps in order, and the row at hand is the one that it asked for.
//!
//! **Why it cannot deadlock.** Where there are several ports, a request enters only with room for its response. So the
//! cache's answers are always taken.

use super::{Answers, Cache, Geometry, Lookups};
use crate::memory::cache::queue_depth;
use crate::memory::extent::Extent;
use crate::memory::load::{Stale, Walk};
use crate::memory::plumbing::{Stage, bits, capture, lowest_preferring, unpack};
use crate::memory::spec::MemoryPort;
use crate::memory::window::{Shape, Window};
use crate::netlist::{Forward, Wire};
use crate::parts::{Credits, Fifo, Stream};
use crate::tuning::cache::WAITING_REQUESTS;

/// A block cache for `ports`, whose buffer is at `base`.
pub fn serve<'h>(
    ports: &[MemoryPort<'h>],
    base: Wire<'h>,
    geometry: Geometry,
    extent: Extent<'h>,
    clear: Wire<'h>,
) -> Cache<'h> {
    let hw = base.builder();
    let in_flight = queue_depth(ports.iter().map(|port| port.in_flight).max().unwrap_or(1));
    let look_up = |geometry, rows, is_enabled, label| {
        super::build(&Lookups { rows, is_enabled, label, in_flight }, geometry, extent, clear)
    };
    if let [port] = ports
        && let shape @ Shape { slots: 1, .. } = Shape::of(port, geometry.row_bytes())
    {
        let (placed, window) = Window::place(port, base, shape);
        let word_bytes = geometry.piece_bytes.max(shape.granule_bytes);
        let offset_bits = (word_bytes / shape.granule_bytes).ilog2();
        let label = [window.offset.above(offset_bits), window.offset.resize(offset_bits), window.enables];
        let rows = placed.stream(window.rows[0]);
        let (answers, cache) = look_up(Geometry { word_bytes, ..geometry }, rows, window.needs(), hw.concat(label));
        let [_, offset, enables] = unpack(answers.label, label);
        let element = Shape::of(port, word_bytes).extract(answers.rows.data, offset, enables);
        port.responses.connect(answers.rows.with_data(element).registered());
        return cache;
    }

    let is_shared = ports.len() > 1;
    let entry = |port| Entry::new(port, base, geometry.row_bytes(), is_shared, clear);
    let entries: Vec<_> = ports.iter().map(entry).collect();
    let wants = hw.concat(entries.iter().map(|entry| entry.walk.valid & entry.walk.slot.any_set()));
    // Of two ports that want a row together, one falls behind by a cycle, and they then want rows at different times.
    // A fixed priority keeps them so, but a port that fell behind without limit would stall the loop.
    let chosen = bits(lowest_preferring(wants, hw.concat(entries.iter().map(|entry| entry.lags))));
    let turn = Stage::new("turn", hw.any(entries.iter().map(|entry| entry.walk.valid)));
    let rows: Vec<_> = entries.iter().map(|entry| entry.walk.window.line(entry.walk.slot)).collect();
    let row_bits = rows.iter().map(|row| row.width()).max().unwrap_or(0);
    let row = hw.one_hot(chosen.iter().copied().zip(rows.iter().map(|row| row.resize(row_bits))));
    let steps: Vec<_> = entries.iter().zip(chosen).map(|(entry, chosen)| entry.step(chosen, turn.advances)).collect();
    let label = turn.hold("label", hw.concat(steps.iter().flatten().copied()));
    let (answers, cache) =
        look_up(geometry, turn.stream(turn.hold("row", row)), turn.hold("enabled", wants.any_set()), label);

    let labels = answers.label.split(steps.iter().map(|step| step.iter().map(|field| field.width()).sum()));
    let takes = entries.iter().zip(ports).zip(labels.into_iter().zip(steps));
    let takes = takes.map(|((entry, port), (label, step))| entry.respond(port, &answers, unpack(label, step)));
    answers.rows.ready.drive(hw.all(takes.collect::<Vec<_>>()));
    cache
}

/// Where a port's requests enter, and become steps.
struct Entry<'h> {
    walk: Walk<'h>,
    steps: Forward<'h>,
    /// Many of its requests are waiting.
    lags: Wire<'h>,
    /// If it shares the cache: the size of its queue of responses, and the pulse as one leaves.
    responses: Option<(u32, Forward<'h>)>,
}

impl<'h> Entry<'h> {
    fn new(port: &MemoryPort<'h>, base: Wire<'h>, row_bytes: u32, is_shared: bool, clear: Wire<'h>) -> Self {
        let hw = base.builder();
        hw.module(&port.name, "A load port: finds the rows that each request lacks.", || {
            let responses = is_shared.then(|| (queue_depth(port.in_flight), hw.forward(1)));
            let (requests, lags) = responses.map_or((port.requests, hw.bit(false)), |(depth, responds)| {
                let push = port.requests.moves();
                let queued = Fifo::unchecked("requests", WAITING_REQUESTS, push, port.requests.data);
                let waiting = Credits::new(WAITING_REQUESTS, push, queued.moves());
                let unanswered = Credits::new(depth, push, responds.delayed_state(1));
                port.requests.ready.drive(waiting.available & unanswered.available);
                (queued, waiting.taken.above(WAITING_REQUESTS.ilog2() - 1).any_set().delayed_state(1))
            });
            let queued = MemoryPort { name: String::new(), requests, ..*port };
            let (placed, window) = Window::place(&queued, base, Shape::of(port, row_bytes));
            let steps = hw.forward(1);
            Self { walk: Walk::new(placed, window, Stale::all(clear), *steps), steps, lags, responses }
        })
    }

    /// Makes its next step if that needs no row, or `is_chosen` to get one. Gives what [`Self::respond`] takes.
    fn step(&self, is_chosen: Wire<'h>, advances: Wire<'h>) -> [Wire<'h>; 4] {
        let Walk { valid, slot, is_last, window } = self.walk;
        let goes = is_chosen | (valid & slot.is(0));
        self.steps.drive(goes & advances);
        [goes & is_last, is_chosen.mux(slot, slot.like(0)), window.offset, window.enables]
    }

    /// Repeats the step that comes with each of `answers`. Gives whether it can take the next.
    fn respond(&self, port: &MemoryPort<'h>, answers: &Answers<'h>, step: [Wire<'h>; 4]) -> Wire<'h> {
        let [completes, slot, offset, enables] = step;
        let hw = slot.builder();
        hw.module(&format!("{}_rows", port.name), "Keeps a load port's last rows, and aligns its window.", || {
            let Stream { valid, data: row, .. } = answers.rows;
            let gathered = Stage::new("gathered", valid & completes);
            let fill = |fills: Wire<'h>| capture("slot", valid & gathered.advances & fills, row);
            let ring = hw.concat(bits(slot).into_iter().map(fill));
            let shape = self.walk.window.shape;
            let data = shape.extract(ring, gathered.hold("offset", offset), gathered.hold("enables", enables));
            let aligned = gathered.stream(data).registered();
            let Some((depth, responds)) = self.responses else {
                port.responses.connect(aligned);
                return gathered.advances;
            };
            aligned.ready.drive(hw.bit(true));
            let responses = Fifo::unchecked("responses", depth, aligned.valid, aligned.data);
            responds.drive(responses.moves());
            port.responses.connect(responses);
            hw.bit(true)
        })
    }
}
