//! Turns variables and small or plainly indexed private arrays into values.
//!
//! ```text
//! private sum: [32; 1]
//! store sum[0], 0
//! loop (i in 0..n)                total = loop (i in 0..n) (a = 0)
//!   a = load sum[0]         =>      b = add a, i
//!   store sum[0], a + i             next b
//! total = load sum[0]
//! ```
//!
//! A store at a run-time index becomes a select for each word. Such a load becomes a tree of selects, or a load from a
//! table if all words are constants.
//!
//! Nothing else can reach a private array, so its words are just what this code last stored. An index out of range may
//! hit any word, but its check ends the launch.

use super::rewrite::{Builder, Pass, Rewriter, rewrite};
use crate::analysis::Definitions;
use crate::config::tuning::passes::{MOST_PROMOTION_SELECTS, SMALL_ARRAY_WORDS};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use hdl_lib::bits_for;
use std::collections::BTreeSet;

pub fn run(kernel: &Kernel) -> Kernel {
    rewrite(kernel, &mut Promote { chosen: choose(kernel), words: SecondaryMap::new() })
}

/// As [`run`], unless there is nothing to promote. Folding and unrolling make more indices constant.
pub fn run_again(kernel: &Kernel) -> Option<Kernel> {
    (!choose(kernel).is_empty()).then(|| run(kernel))
}

#[derive(Clone, Default)]
struct Usage {
    stores: u64,
    indexed_loads: u64,
    has_indexed_store: bool,
    has_computed_word: bool,
    has_atomic: bool,
    has_partial_sums: bool,
}

fn choose(kernel: &Kernel) -> BTreeSet<Memory> {
    let is_computed = |value| kernel.values.as_constant(value).is_none();
    let mut usages = SecondaryMap::<Memory, Usage>::new();
    let definitions = Definitions::of(kernel);
    // The values that come from counters alone.
    let mut counted = BTreeSet::new();
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Loop(ref repeat) => counted.extend(repeat.indices()),
        StmtKind::Let { result, expr: Expr::Apply(_, ref operands) }
            if operands.iter().all(|&operand| counted.contains(&operand) || !is_computed(operand)) =>
        {
            counted.insert(result);
        }
        StmtKind::Load { access, .. } => usages[access.memory].indexed_loads += u64::from(is_computed(access.index)),
        StmtKind::Store { access, value } => {
            let usage = &mut usages[access.memory];
            usage.stores += 1;
            usage.has_indexed_store |= is_computed(access.index);
            usage.has_computed_word |= is_computed(value);
            let takes_turns = counted.contains(&access.index) && wraps(kernel, &definitions, access.index);
            usage.has_partial_sums |= takes_turns && definitions.get(value).is_some_and(|(it, _)| it.is_float());
        }
        StmtKind::Atomic { access, .. } => usages[access.memory].has_atomic = true,
        _ => {}
    });
    let is_chosen = |&memory: &Memory| {
        let MemoryKind::Array { length, sharing: Sharing::Private, .. } = kernel.memories[memory].kind else {
            return false;
        };
        let usage = &usages[memory];
        let is_table = !usage.has_computed_word && usage.stores == u64::from(length);
        let is_cheap_to_read = is_table || usage.indexed_loads * u64::from(length) <= MOST_PROMOTION_SELECTS;
        // In `parts[i % 4] += x`, selects would make each sum wait for the one before. In RAM it waits for the fourth.
        let is_small = length <= SMALL_ARRAY_WORDS && !(usage.has_partial_sums && length == SMALL_ARRAY_WORDS);
        !usage.has_atomic && (is_small || !usage.has_indexed_store && is_cheap_to_read)
    };
    kernel.memories.keys().filter(is_chosen).collect()
}

/// Whether `index` is a remainder, as it stands or folded to the few low bits that a small array needs.
fn wraps(kernel: &Kernel, definitions: &Definitions, index: Value) -> bool {
    match definitions.get(index) {
        Some((Operator::Bits { low: 0 }, &[whole])) => {
            kernel.values.width(index) <= SMALL_ARRAY_WORDS.ilog2() || wraps(kernel, definitions, whole)
        }
        definition => matches!(definition, Some((Operator::And | Operator::Rem, _))),
    }
}

struct Promote {
    chosen: BTreeSet<Memory>,
    /// What each chosen array holds at this point.
    words: SecondaryMap<Memory, Vec<Value>>,
}

/// One word of a chosen array.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    memory: Memory,
    index: usize,
}

impl<'k> Pass<'k> for Promote {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            &StmtKind::Declare(memory) if self.chosen.contains(&memory) => {
                log::debug!("{}: promotes `{}` to values", stmt.site, r.old.memories[memory].name);
                if let MemoryKind::Array { width, length, .. } = r.old.memories[memory].kind {
                    self.words[memory] = vec![r.new.constant(0, width); length as usize];
                }
            }
            &StmtKind::Declare(memory) if r.old.memories[memory].is_private() => {
                let name = &r.old.memories[memory].name;
                log::debug!("{}: leaves `{name}` in memory, for its run-time indices or atomic operations", stmt.site);
                self.copy(r, stmt);
            }
            StmtKind::Load { result, access } if self.chosen.contains(&access.memory) => {
                let value = self.load(r, access, r.old.values.width(*result));
                r.define(*result, value);
            }
            StmtKind::Store { access, value } if self.chosen.contains(&access.memory) => self.store(r, access, *value),
            StmtKind::If(branch) if r.new.as_constant(r.get(branch.condition)).is_none() => {
                self.branch(r, branch, &self.written(r, stmt));
            }
            StmtKind::Loop(old) if !r.never_runs(old) => {
                let slots = self.written(r, stmt);
                let new = r.open_loop(old, r.get(old.guard), &self.read(&slots));
                self.write(r, &slots, new.currents().skip(old.carried.len()));
                self.block(r, &old.body);
                let results = r.close_loop(old, new, &self.read(&slots));
                self.write(r, &slots, results);
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl Promote {
    fn read(&self, slots: &[Slot]) -> Vec<Value> {
        slots.iter().map(|&Slot { memory, index }| self.words[memory][index]).collect()
    }

    /// The values take the names of their arrays.
    fn write(&mut self, r: &mut Rewriter, slots: &[Slot], values: impl IntoIterator<Item = Value>) {
        for (&Slot { memory, index }, value) in slots.iter().zip(values) {
            r.new.kernel.values.suggest_name(value, r.old.memories[memory].name.as_str().into());
            self.words[memory][index] = value;
        }
    }

    /// The words that `stmt` may change, of arrays that are declared before it.
    fn written(&self, r: &Rewriter, stmt: &Stmt) -> Vec<Slot> {
        let mut slots = BTreeSet::new();
        walk(std::slice::from_ref(stmt), &mut |stmt| {
            if let StmtKind::Store { access, .. } = stmt.kind {
                let all = 0..self.words[access.memory].len();
                let slot = |index| Slot { memory: access.memory, index };
                match r.old.values.as_constant(access.index) {
                    Some(index) => slots.extend(all.clone().nth(index as usize).map(slot)),
                    None => slots.extend(all.map(slot)),
                }
            }
        });
        slots.into_iter().collect()
    }

    fn branch<'k>(&mut self, r: &mut Rewriter<'k>, branch: &'k If, slots: &[Slot]) {
        let before = self.read(slots);
        let [then_arm, else_arm] = [true, false].map(|is_then| {
            self.write(r, slots, before.iter().copied());
            r.new.open();
            let values = [self.arm(r, branch, is_then), self.read(slots)].concat();
            r.new.close_arm(values)
        });
        let mut results = r.new.branch(r.get(branch.condition), then_arm, else_arm);
        r.define_all(branch.results(), results.drain(..branch.merges.len()));
        self.write(r, slots, results);
    }

    fn load(&self, r: &mut Rewriter, old: &Access, width: u32) -> Value {
        let access = r.access(old);
        let words = &self.words[old.memory];
        if let Some(index) = r.new.as_constant(access.index) {
            return words.get(index as usize).copied().unwrap_or_else(|| r.new.constant(0, width));
        }
        match words.iter().map(|&word| r.new.as_constant(word)).collect::<Option<Vec<u64>>>() {
            Some(words) if words.len() > SMALL_ARRAY_WORDS as usize => {
                let kind = MemoryKind::Table { width, words: words.into() };
                let table = r.new.kernel.memories.push(MemoryData { kind, ..r.old.memories[old.memory].clone() });
                r.new.load(Access { memory: table, ..access }, width)
            }
            _ => select_tree(&mut r.new, words, access.index, width),
        }
    }

    fn store(&mut self, r: &mut Rewriter, old: &Access, value: Value) {
        let access = r.access(old);
        let value = r.get(value);
        let words = &mut self.words[old.memory];
        if let Some(index) = r.new.as_constant(access.index) {
            if let Some(&word) = words.get(index as usize) {
                let word = r.new.select(access.guard, value, word);
                self.write(r, &[Slot { memory: old.memory, index: index as usize }], [word]);
            }
            return;
        }
        let index = r.new.resize(access.index, bits_for(words.len().saturating_sub(1) as u64).max(1));
        for (position, word) in (0..).zip(words) {
            let is_hit = r.new.equals(index, position);
            let is_written = r.new.and(access.guard, is_hit);
            *word = r.new.select(is_written, value, *word);
        }
    }
}

fn select_tree(new: &mut Builder, words: &[Value], index: Value, width: u32) -> Value {
    if words.len() <= 1 {
        return words.first().copied().unwrap_or_else(|| new.constant(0, width));
    }
    let top = (words.len() - 1).ilog2();
    let (low, high) = words.split_at(1 << top);
    let (low, high) = (select_tree(new, low, index, width), select_tree(new, high, index, width));
    let is_high = new.bits(index, top, 1);
    new.select(is_high, high, low)
}
