//! Keeps a small buffer in an array on chip, its *scratchpad*, where a task's loops wait for their own stores to it.
//!
//! ```text
//! loop (t in 0..40)                      declare x.m1: [32; 100]
//!   loop (i in 1..100)            =>     loop (w in 0..100)   store x.m1[w], load x[w]
//!     store x[i], f(load x[..])          loop (t in 0..40)    ..the same, on x.m1..
//!                                        loop (w in 0..100)   store x[w], load x.m1[w]
//! ```
//!
//! A store to an array can be read a cycle later. One to a buffer must first reach the buffer's ordering point.
//!
//! A buffer that is only read is copied too, if its words decide which are read next, as in a state machine's table.
//!
//! It is right because the launch has a `&mut` buffer to itself, every access between the two copies goes to the
//! array, and the array has each word that they can reach. Words that the kernel leaves alone go back unchanged. After
//! a fault the copy back is cut short, but the buffer is then unspecified anyway. Work-items would need an order among
//! them on the array, so a buffer that a parallel loop touches stays where it is.

use crate::analysis::{Definitions, Dependences, Effects, Literal, Nests, Patterns, Ranges, defined_in, distances};
use crate::config::tuning::memory::LONG_LOOP;
use crate::config::tuning::scratchpad::{
    CYCLIC_BANKS, FEWEST_ACCESSES_A_WORD, FEWEST_CYCLIC_BITS, SCRATCHPADS_PER_KERNEL, STEPS_FOR_A_STREAM,
    STREAMS_OF_A_LOOP,
};
use crate::interface::signature::ParamKind;
use crate::ir::*;
use crate::passes::rewrite::{Pass, Rewriter};
use crate::{Config, Site};
use cranelift_entity::EntitySet;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// Gives nothing if no buffer gains by it.
pub fn run(kernel: &Kernel, config: &Config, notes: &mut Vec<String>) -> Option<Kernel> {
    let pads = choose(kernel, config, notes);
    if pads.is_empty() {
        return None;
    }
    let mut r = Rewriter::new(kernel);
    let mut pass = Redirect { pads, arrays: BTreeMap::new() };
    let mut guards = BTreeMap::new();
    for (at, stmt) in kernel.body.iter().enumerate() {
        r.new.site = stmt.site;
        for pad in pass.pads.values().filter(|pad| pad.users.first() == Some(&at)) {
            let name = &kernel.memories[pad.buffer].name;
            let array = r.new.array_at(0, name, pad.width, pad.words, Sharing::Private);
            let guard = pad.guard.map_or(r.new.yes, |guard| r.get(guard));
            if !pad.is_filled_first {
                pad.copy(&mut r, guard, pad.buffer, array);
            }
            pass.arrays.insert(pad.buffer, array);
            guards.insert(pad.buffer, guard);
        }
        pass.stmt(&mut r, stmt);
        for pad in pass.pads.values().filter(|pad| pad.is_written && pad.users.last() == Some(&at)) {
            pad.copy(&mut r, guards[&pad.buffer], pass.arrays[&pad.buffer], pad.buffer);
        }
    }
    Some(r.finish())
}

/// A buffer that is to be kept on chip.
struct Scratchpad {
    buffer: Memory,
    width: u32,
    words: u32,
    /// How many words a copy moves in each iteration.
    step: u32,
    /// The buffer surely has that many words.
    is_whole: bool,
    /// It surely has no more.
    is_as_long: bool,
    /// The positions in the root block of the statements that touch it.
    users: BTreeSet<usize>,
    /// Unless this is set, none of them does.
    guard: Option<Value>,
    is_filled_first: bool,
    is_written: bool,
}

/// What a kernel does to one buffer.
#[derive(Default)]
struct Usage {
    widths: BTreeSet<u32>,
    largest_index: u64,
    /// A guess at how many accesses a launch makes, apart from those that a loop can keep in a register.
    accesses: u64,
    users: BTreeSet<usize>,
    is_shared: bool,
    is_written: bool,
    /// The results and the indices of its loads in loops, and their sites.
    loads: Vec<(Value, Value, Site)>,
    /// The outermost loop that waits for its own stores to it.
    waits_at: Option<Site>,
    /// Such a loop has short iterations, or an access jumps about. Otherwise bursts from memory are as quick.
    cannot_stream: bool,
    /// A loop with independent iterations loads it, and so may get lanes.
    feeds_lanes: bool,
}

/// The buffers that loops wait for, as far as they fit. Those with the most accesses come first.
fn choose(kernel: &Kernel, config: &Config, notes: &mut Vec<String>) -> BTreeMap<Memory, Scratchpad> {
    let nests = Nests::of(kernel);
    let patterns = Patterns::of(kernel, &nests.ranges);
    let mut survey = Survey { kernel, nests, patterns, nest: Vec::new(), usages: BTreeMap::new() };
    for (at, stmt) in kernel.body.iter().enumerate() {
        survey.stmt(stmt, at, 1, &Default::default());
    }
    let mut usages = Vec::from_iter(survey.usages);
    usages.sort_by_key(|(_, usage)| Reverse(usage.accesses));
    let mut room = SCRATCHPADS_PER_KERNEL * u64::from(config.cache_bytes);
    let mut pads = BTreeMap::new();
    let dependences = apart_from_cursors(kernel, &survey.nests.ranges);
    for (buffer, usage) in usages.into_iter().filter(|(_, usage)| !usage.is_shared) {
        let Some(site) = usage
            .waits_at
            .filter(|_| usage.cannot_stream || usage.starves_lanes(config))
            .or_else(|| usage.chased_at(&dependences))
        else {
            continue;
        };
        let is_written = usage.is_written;
        let name = &kernel.memories[buffer].name;
        let note = match Scratchpad::new(kernel, config, buffer, usage, room) {
            Ok(pad) => {
                room -= u64::from(pad.words * pad.width / 8);
                pads.insert(buffer, pad);
                let why = if is_written {
                    "this loop waits for its own stores to it"
                } else {
                    "its own words decide this index"
                };
                format!("{site}: `{name}` is kept on chip, as {why}.")
            }
            // A stream or a cache serves it instead, of which the report tells.
            Err(_) if !is_written => continue,
            Err(reason) => format!("{site}: `{name}` is not kept on chip, as {reason}."),
        };
        log::debug!("{note}");
        notes.push(note);
    }
    pads
}

/// What each value depends on, but not through a cursor, whose loads a stream serves better.
fn apart_from_cursors(kernel: &Kernel, ranges: &Ranges) -> Dependences {
    let mut dependences = Dependences::default();
    walk(&kernel.body, &mut |stmt| {
        let StmtKind::Loop(repeat) = &stmt.kind else { return dependences.add(&stmt.kind) };
        let distances = distances(repeat, &kernel.values, ranges);
        for (position, carried) in repeat.carried.iter().enumerate() {
            let step = distances.get(&carried.next).filter(|next| next.carried == position).map(|next| next.amount);
            if step.and_then(|step| step.ahead(step.may_be_negative())).is_none() {
                let sources = [carried.init, carried.next, repeat.stop];
                sources.into_iter().for_each(|source| dependences.connect(source, carried.current));
                dependences.connect(carried.current, carried.result);
            }
        }
    });
    dependences
}

impl Usage {
    /// Whether lanes would want it faster than the bus gives it, beside the other buffers of their loop.
    fn starves_lanes(&self, config: &Config) -> bool {
        let width = self.widths.last().copied().unwrap_or(0);
        self.feeds_lanes && config.lanes > 1 && STREAMS_OF_A_LOOP * config.lanes * width > config.bus_bits
    }

    /// A load in a loop whose index depends on the words of its own buffer, which is only read.
    fn chased_at(&self, dependences: &Dependences) -> Option<Site> {
        let reached = dependences.reach(self.loads.iter().map(|&(result, ..)| result).collect());
        self.loads.iter().find(|&&(_, index, _)| !self.is_written && reached.contains(index)).map(|&(.., site)| site)
    }
}

struct Survey<'k> {
    kernel: &'k Kernel,
    nests: Nests<'k>,
    patterns: Patterns<'k>,
    nest: Vec<&'k Loop>,
    usages: BTreeMap<Memory, Usage>,
}

impl<'k> Survey<'k> {
    /// `stmt` lies in the root block's statement `at`, and runs about so many `times`. `moving` changes in its loop.
    fn stmt(&mut self, stmt: &'k Stmt, at: usize, times: u64, moving: &EntitySet<Value>) {
        if let StmtKind::Loop(repeat) = &stmt.kind {
            self.nest.push(repeat);
            let (awaited, own) = (self.awaited(), Effects::of(&repeat.body));
            if awaited.is_empty() && repeat.carried.is_empty() && !own.has_loop {
                for &buffer in own.reads.iter().filter(|&&memory| self.kernel.memories[memory].is_buffer()) {
                    self.usages.entry(buffer).or_default().feeds_lanes = true;
                }
            }
            for buffer in awaited.into_iter().filter(|&memory| self.kernel.memories[memory].is_buffer()) {
                let is_short = self.fewest_steps(&repeat.body) < STEPS_FOR_A_STREAM;
                let usage = self.usages.entry(buffer).or_default();
                usage.waits_at.get_or_insert(stmt.site);
                usage.cannot_stream |= is_short;
            }
            let times = times.saturating_mul(self.trips(repeat));
            let moving = defined_in(repeat);
            repeat.body.iter().for_each(|inner| self.stmt(inner, at, times, &moving));
            self.nest.pop();
        } else if let Some((access, value)) = stmt.kind.access().zip(stmt.kind.accessed_value())
            && self.kernel.memories[access.memory].is_buffer()
        {
            let usage = self.usages.entry(access.memory).or_default();
            usage.widths.insert(self.kernel.values.width(value));
            usage.largest_index = usage.largest_index.max(self.nests.ranges.get(access.index).max);
            usage.accesses = usage.accesses.saturating_add(if moving.contains(access.index) { times } else { 0 });
            usage.users.insert(at);
            let index = self.patterns.index(access.memory, access.index, self.kernel.values.width(value));
            usage.cannot_stream |= !matches!(self.patterns.constant_stride(&index, &self.nest), Some(-1..=1));
            usage.is_written |= !matches!(stmt.kind, StmtKind::Load { .. });
            usage.loads.extend(self.nest.last().map(|_| (value, access.index, stmt.site)));
            usage.is_shared |= self.nest.iter().any(|repeat| !repeat.is_sequential());
        }
    }

    /// The memories for which the innermost open loop waits: a later iteration may load what an earlier one stored.
    fn awaited(&self) -> Vec<Memory> {
        let carries = self.nest[self.nest.len() - 1].is_sequential().then(|| self.nests.carries(&self.nest));
        let waits = carries.into_iter().flatten().filter(|&(_, carries)| carries >= Carries::Trailing);
        waits.map(|(memory, _)| memory).collect()
    }

    /// The innermost iterations of the loops in `block`. One of unknown length counts as one iteration.
    fn fewest_steps(&self, block: &[Stmt]) -> u64 {
        let steps = |stmt: &Stmt| {
            let StmtKind::Loop(repeat) = &stmt.kind else { return 0 };
            let trips = repeat.counters.first().and_then(|counter| self.kernel.values.trips(counter.bounds()));
            trips.unwrap_or(1).saturating_mul(self.fewest_steps(&repeat.body).max(1))
        };
        block.iter().map(steps).fold(0, u64::saturating_add)
    }

    fn trips(&self, repeat: &Loop) -> u64 {
        let of = |counter: &Counter| {
            let [start, end, step] = [counter.start, counter.end, counter.step].map(|it| self.nests.ranges.get(it));
            let most = end.max.saturating_sub(start.min).div_ceil(step.min.max(1));
            if end.as_constant().is_some() { most } else { most.min(LONG_LOOP) }
        };
        repeat.counters.first().map_or(LONG_LOOP, of)
    }
}

impl Scratchpad {
    /// Fails with the reason, if the buffer does not suit or would take more bytes than there is `room` for.
    fn new(kernel: &Kernel, config: &Config, buffer: Memory, usage: Usage, room: u64) -> Result<Self, String> {
        let MemoryKind::Buffer(param) = kernel.memories[buffer].kind else { unreachable!("only buffers are surveyed") };
        let param = &kernel.signature.params[param];
        let (&[width], ParamKind::Buffer { element_bytes, .. }) = (&Vec::from_iter(usage.widths)[..], param.kind)
        else {
            return Err("its accesses differ in width".into());
        };
        let word_bytes = u64::from(width / 8);
        let fixed_words = param.fixed_bytes().map(|bytes| bytes / word_bytes);
        let words = usage.largest_index.saturating_add(1).min(fixed_words.unwrap_or(u64::MAX));
        if !u64::from(element_bytes).is_multiple_of(word_bytes) || words == 0 {
            return Err("its elements are not whole words".into());
        } else if words > u64::from(config.cache_bytes) / word_bytes {
            return Err(format!("neither its type nor its indices bound it to cache_bytes({})", config.cache_bytes));
        } else if words * word_bytes > room {
            return Err("busier buffers take all the room that cache_bytes allows".into());
        } else if usage.accesses < words * FEWEST_ACCESSES_A_WORD {
            return Err("copying it would take longer than its few accesses".into());
        }
        let guard_of = |&at: &usize| match &kernel.body[at].kind {
            StmtKind::Loop(repeat) => repeat.guard,
            kind => kind.access().expect("a user is a loop or an access").guard,
        };
        let first = *usage.users.first().expect("a loop waits for it");
        let definitions = Definitions::of(kernel);
        let is_set = |value: Value| Literal::new(value, true);
        let is_under_first = usage.users.iter().all(|at| {
            kernel.values.as_constant(guard_of(&first)) == Some(1)
                || definitions.implies(is_set(guard_of(at)), is_set(guard_of(&first)))
        });
        let has_banks = words * u64::from(width) >= FEWEST_CYCLIC_BITS && kernel.signature.group == Some([1; 3]);
        Ok(Self {
            step: if has_banks && CYCLIC_BANKS * width <= config.bus_bits { CYCLIC_BANKS } else { 1 },
            buffer,
            width,
            words: words as u32,
            is_whole: fixed_words.is_some(),
            is_as_long: fixed_words == Some(words),
            guard: is_under_first.then(|| guard_of(&first)),
            is_filled_first: is_under_first && fills(kernel, &kernel.body[first], buffer, words),
            is_written: usage.is_written,
            users: usage.users,
        })
    }

    /// Builds a loop that copies all words that both the buffer and its array have.
    fn copy(&self, r: &mut Rewriter<'_>, guard: Value, from: Memory, to: Memory) {
        let mut end = r.new.constant(self.words.into(), 32);
        if let (false, MemoryKind::Buffer(param)) = (self.is_whole, &r.old.memories[self.buffer].kind)
            && let ParamKind::Buffer { element_bytes, .. } = r.old.signature.params[*param].kind
        {
            let words_each = u64::from(element_bytes / (self.width / 8));
            let length = r.new.compute(Expr::Length(*param), 32);
            let enough = r.new.constant(u64::from(self.words).div_ceil(words_each), 32);
            let is_short = r.new.less(length, enough);
            let own = r.new.times(length, words_each);
            end = r.new.select(is_short, own, end);
        }
        let bounds = Bounds { start: r.new.constant(0, 32), end, step: r.new.constant(self.step.into(), 32) };
        let repeat = r.new.open_loop(LoopKind::Sequential(Unroll::By(1)), guard, &[bounds], &[]);
        for offset in 0..self.step {
            let index = r.new.plus(repeat.counters[0].index, offset.into());
            let is_sure = offset == 0 || self.is_whole && self.words.is_multiple_of(self.step);
            let exists = if is_sure { r.new.yes } else { r.new.less(index, end) };
            let place = |memory| Access { memory, index, guard: exists, in_range: exists };
            let word = r.new.load(place(from), self.width);
            r.new.store(place(to), word);
        }
        r.new.close_loop(repeat, &[], r.new.no);
    }
}

/// Whether `stmt` is a loop that stores to each of the first `words` of `buffer` in turn, and reads none.
fn fills(kernel: &Kernel, stmt: &Stmt, buffer: Memory, words: u64) -> bool {
    let StmtKind::Loop(repeat @ Loop { counters, .. }) = &stmt.kind else { return false };
    let [counter] = counters[..] else { return false };
    let constant = |value: Value| kernel.values.as_constant(value);
    let (ranges, definitions) = (Ranges::of(kernel), Definitions::of(kernel));
    let is_set = |value: Value| ranges.get(value).min == 1;
    let is_counter = |index: Value| {
        let is_wider = kernel.values.width(index) >= kernel.values.width(counter.index);
        index == counter.index
            || is_wider && definitions.operands(index, Operator::Bits { low: 0 }) == Some([counter.index])
    };
    let stores_each = |inner: &Stmt| match inner.kind {
        StmtKind::Store { access: Access { memory, index, guard, in_range }, .. } => {
            memory == buffer && is_counter(index) && is_set(guard) && is_set(in_range)
        }
        _ => false,
    };
    [counter.start, counter.end, counter.step, repeat.stop].map(constant) == [0, words, 1, 0].map(Some)
        && repeat.body.iter().any(stores_each)
        && !Effects::of(&repeat.body).reads.contains(&buffer)
}

struct Redirect {
    pads: BTreeMap<Memory, Scratchpad>,
    /// The array of each buffer that has been copied so far.
    arrays: BTreeMap<Memory, Memory>,
}

impl<'k> Pass<'k> for Redirect {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let Some((old, pad)) = stmt.kind.access().and_then(|old| Some((old, self.pads.get(&old.memory)?))) else {
            return self.copy(r, stmt);
        };
        let mut access = Access { memory: self.arrays[&old.memory], ..r.access(old) };
        // Later passes may try indices that the program never has, and the array may be shorter than the buffer.
        let width = r.new.width(access.index);
        if !pad.is_as_long && u64::from(pad.words) <= hdl_lib::mask(width) {
            let words = r.new.constant(pad.words.into(), width);
            let is_inside = r.new.less(access.index, words);
            access.in_range = r.new.and(access.in_range, is_inside);
        }
        r.copy_access(&stmt.kind, access);
    }
}
