//! Turns a private array that a loop shifts into a ring: the words stay where they are, and the start moves.
//!
//! ```text
//! private line: [16; 1000]                  private line: [16; 1024]
//! loop (i in 0..n)                          loop (i in 0..n) (head:10 = 0)
//!   loop (k in 0..999)                =>      last = load line[head + 999]
//!     store line[k], load line[k + 1]         store line[head + 1000], last
//!   store line[999], x                        store line[head + 1000], x
//!                                             next head + 1
//! ```
//!
//! The invariant is that the program's word `k` lies at `head + k`, modulo a power of two that is at least the length.
//! So different words have different places. Adding `d` to `head` gives every word the contents of the one `d` further
//! on, and the few words for which the loop does something else are loaded before that and stored after it.
//! `forward_within` later drops those that the program overwrites anyway.
//!
//! This runs after `unroll` and `promote`, which have made shift registers of the short arrays.

mod trace;

use super::promote;
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::config::tuning::passes::MOST_STRAY_WORDS;
use crate::ir::*;
use std::collections::BTreeMap;
use trace::{Trace, Word};

/// Gives nothing if no loop shifts an array.
pub fn run(kernel: &Kernel, notes: &mut Vec<String>) -> Option<Kernel> {
    let mut loops = BTreeMap::new();
    find(kernel, &kernel.body, &mut loops, notes);
    if loops.is_empty() {
        return None;
    }
    let mut grown = kernel.clone();
    let mut rings = BTreeMap::new();
    for shift in loops.values().flat_map(|found| &found.shifts) {
        if let MemoryKind::Array { width, length, .. } = &mut grown.memories[shift.memory].kind {
            *length = length.next_power_of_two();
            rings.insert(shift.memory, Ring { width: *width, index_bits: length.ilog2(), head: None });
        }
    }
    Some(promote::run(&rewrite(&grown, &mut Rings { loops, rings })))
}

/// All that a loop does.
struct ShiftLoop {
    shifts: Vec<Shift>,
    results: Vec<Word>,
}

/// Each word of an array gets the one `distance` further round the ring, but for the `strays`.
struct Shift {
    memory: Memory,
    distance: u64,
    strays: Vec<(u64, Word)>,
}

/// Adds the outermost loops that only shift arrays, by their indices.
fn find(kernel: &Kernel, block: &[Stmt], loops: &mut BTreeMap<Value, ShiftLoop>, notes: &mut Vec<String>) {
    for stmt in block {
        if let StmtKind::Loop(repeat) = &stmt.kind
            && let Some(found) = Trace::of(kernel, repeat).and_then(|trace| ShiftLoop::of(kernel, trace))
        {
            for shift in &found.shifts {
                let name = &kernel.memories[shift.memory].name;
                let note = format!("{}: `{name}` is a ring in RAM, so this shift only moves its start.", stmt.site);
                log::debug!("{note}");
                notes.extend((!notes.contains(&note)).then_some(note));
            }
            loops.insert(repeat.counters[0].index, found);
        } else {
            stmt.kind.blocks().for_each(|inner| find(kernel, inner, loops, notes));
        }
    }
}

impl ShiftLoop {
    fn of(kernel: &Kernel, Trace { stored, results }: Trace) -> Option<Self> {
        let shifts = stored.iter().map(|(&memory, words)| Shift::of(kernel, memory, words));
        Some(Self { shifts: shifts.collect::<Option<_>>()?, results }).filter(|found| !found.shifts.is_empty())
    }
}

impl Shift {
    fn of(kernel: &Kernel, memory: Memory, stored: &BTreeMap<u64, Word>) -> Option<Self> {
        let MemoryKind::Array { length, .. } = kernel.memories[memory].kind else { return None };
        let wrap = u64::from(length.next_power_of_two() - 1);
        let distance_of = |index: u64, word: Word| match word {
            Word::Old(_, source) => Some(source.wrapping_sub(index) & wrap),
            _ => None,
        };
        let mut votes = BTreeMap::<u64, usize>::new();
        for distance in stored.iter().filter_map(|(&index, &word)| distance_of(index, word)) {
            *votes.entry(distance).or_default() += 1;
        }
        let (distance, moved) = votes.into_iter().max_by_key(|&(_, count)| count)?;
        let words = (0..length.into()).map(|index| (index, *stored.get(&index).unwrap_or(&Word::Old(memory, index))));
        let strays = words.filter(|&(index, word)| distance_of(index, word) != Some(distance));
        let strays: Vec<_> = strays.take(MOST_STRAY_WORDS + 1).collect();
        (distance != 0 && strays.len() <= MOST_STRAY_WORDS && strays.len() < moved).then_some(Self {
            memory,
            distance,
            strays,
        })
    }
}

#[derive(Clone, Copy)]
struct Ring {
    width: u32,
    index_bits: u32,
    /// The variable with the place of word zero, once the array is declared.
    head: Option<Memory>,
}

struct Rings {
    loops: BTreeMap<Value, ShiftLoop>,
    rings: BTreeMap<Memory, Ring>,
}

impl<'k> Pass<'k> for Rings {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Declare(memory) if let Some(ring) = self.rings.get_mut(memory) => {
                r.copy_plain(&stmt.kind);
                let head = r.new.array_at(r.new.level(), "head", ring.index_bits, 1, Sharing::Private);
                let zero = r.new.constant(0, ring.index_bits);
                r.new.store(r.new.variable(head), zero);
                ring.head = Some(head);
            }
            StmtKind::Loop(old) if let Some(found) = old.indices().find_map(|index| self.loops.get(&index)) => {
                self.replace(r, old, found);
            }
            kind if let Some(old) = kind.access().filter(|access| self.rings.contains_key(&access.memory)) => {
                let access = r.access(old);
                let index = self.place(r, old.memory, access.index);
                r.copy_access(kind, Access { index, ..access });
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl Rings {
    fn head(&self, r: &Rewriter, memory: Memory) -> Access {
        r.new.variable(self.rings[&memory].head.expect("an array is declared before it is used"))
    }

    /// Where the word `index` of `memory` lies now.
    fn place(&self, r: &mut Rewriter, memory: Memory, index: Value) -> Value {
        let bits = self.rings[&memory].index_bits;
        let head = r.new.load(self.head(r, memory), bits);
        let index = r.new.resize(index, bits);
        r.new.add(head, index)
    }

    fn word(&self, r: &mut Rewriter, memory: Memory, index: u64) -> Access {
        let mut index = r.new.constant(index, u64::BITS);
        if self.rings.contains_key(&memory) {
            index = self.place(r, memory, index);
        }
        r.new.word_of(r.memory(memory), index)
    }

    fn value(&self, r: &mut Rewriter, word: Word, width: u32) -> Value {
        match word {
            Word::Constant(bits) => r.new.constant(bits, width),
            Word::Outer(value) => r.get(value),
            Word::Old(memory, index) => {
                let access = self.word(r, memory, index);
                r.new.load(access, width)
            }
        }
    }

    fn replace(&self, r: &mut Rewriter, old: &Loop, found: &ShiftLoop) {
        for (result, &word) in old.results().zip(&found.results) {
            let value = self.value(r, word, r.old.values.width(result));
            r.define(result, value);
        }
        for &Shift { memory, distance, ref strays } in &found.shifts {
            let Ring { width, index_bits, .. } = self.rings[&memory];
            let values: Vec<Value> = strays.iter().map(|&(_, word)| self.value(r, word, width)).collect();
            let head = r.new.load(self.head(r, memory), index_bits);
            let moved = r.new.plus(head, distance);
            r.new.store(self.head(r, memory), moved);
            for (&(index, _), value) in strays.iter().zip(values) {
                let access = self.word(r, memory, index);
                r.new.store(access, value);
            }
        }
    }
}
