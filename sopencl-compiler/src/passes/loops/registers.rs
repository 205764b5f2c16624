//! Keeps a word whose address does not change in a register for a whole loop.
//!
//! ```text
//! loop (j in 0..i)                        first = load x[i]
//!   a = load x[j]                         sum = loop (j in 0..i) (b = first)
//!   b = load x[i]                 =>        a = load x[j]
//!   store x[i], b - a                       next b - a
//!                                         store x[i], sum if the loop wrote it
//! ```
//!
//! This is legal if no other access of the loop can touch the word, or only loads where the word is only loaded too.
//! Another work-item cannot, as that would be a data race. The load before the loop runs under its range check, since
//! the program might never have reached it.

use crate::analysis::{Nests, Reference, from_arrays};
use crate::ir::*;
use crate::passes::promote;
use crate::passes::rewrite::{Pass, Rewriter, rewrite};
use cranelift_entity::EntitySet;
use std::collections::BTreeMap;

/// Gives nothing if no loop has such a word.
pub fn run(kernel: &Kernel, notes: &mut Vec<String>) -> Option<Kernel> {
    let nests = kernel.has_loop(Loop::is_sequential).then(|| Nests::of(kernel))?;
    let (nest, kept) = Default::default();
    let mut pass = Registers { nests, from_arrays: from_arrays(kernel), nest, kept, notes, has_changed: false };
    let kept = rewrite(kernel, &mut pass);
    pass.has_changed.then(|| promote::run(&kept))
}

/// A word by its old address and its width.
type Word = (Memory, Value, Value, u32);

fn word(values: &Values, kind: &StmtKind) -> Option<Word> {
    let Access { memory, index, in_range, .. } = *kind.access().filter(|_| !matches!(kind, StmtKind::Atomic { .. }))?;
    Some((memory, index, in_range, values.width(kind.accessed_value()?)))
}

/// The variables that stand for a word, and tell whether it was written.
#[derive(Clone, Copy)]
struct Kept {
    value: Memory,
    is_dirty: Memory,
}

struct Registers<'k, 'n> {
    nests: Nests<'k>,
    from_arrays: EntitySet<Value>,
    /// The open loops, the outermost first.
    nest: Vec<&'k Loop>,
    /// For the open loops.
    kept: BTreeMap<Word, Kept>,
    notes: &'n mut Vec<String>,
    has_changed: bool,
}

impl<'k> Pass<'k> for Registers<'k, '_> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Loop(old) => {
                self.nest.push(old);
                let words = if old.is_sequential() { self.words(r.old) } else { Vec::new() };
                let places: Vec<Access> = words.iter().map(|&word| self.keep(r, old, word)).collect();
                self.copy(r, stmt);
                for (word @ (.., width), place) in words.into_iter().zip(places) {
                    let kept = self.kept.remove(&word).expect("it was kept above");
                    let value = r.new.load(r.new.variable(kept.value), width);
                    let guard = match self.written_if(r, old, word) {
                        Some(guard) => guard,
                        None => r.new.load(r.new.variable(kept.is_dirty), 1),
                    };
                    r.new.store(Access { guard, ..place }, value);
                }
                self.nest.pop();
            }
            kind if let Some((access, kept)) =
                kind.access().zip(word(&r.old.values, kind).and_then(|word| self.kept.get(&word))) =>
            {
                let guard = r.get(access.guard);
                r.copy_access(kind, Access { guard, ..r.new.variable(kept.value) });
                if matches!(kind, StmtKind::Store { .. }) {
                    r.new.store(Access { guard, ..r.new.variable(kept.is_dirty) }, r.new.yes);
                }
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl<'k> Registers<'k, '_> {
    /// The words that the innermost open loop can keep.
    fn words(&self, kernel: &Kernel) -> Vec<Word> {
        let repeat = self.nest[self.nest.len() - 1];
        let mut declared = EntitySet::new();
        walk(&repeat.body, &mut |stmt| {
            if let StmtKind::Declare(array) = stmt.kind {
                declared.insert(array);
            }
        });
        let mut words = Vec::new();
        for references in self.nests.written(&self.nest).into_values().flatten() {
            let mut uses: BTreeMap<Option<Word>, Vec<&Reference<'k>>> = BTreeMap::new();
            references.iter().for_each(|it| uses.entry(word(&kernel.values, &it.stmt.kind)).or_default().push(it));
            let is_free = |(word, own): &(Word, &Vec<&Reference<'k>>)| {
                let &(memory, index, in_range, _) = word;
                let is_known = |value| self.nests.is_invariant(value, &self.nest) && !self.from_arrays.contains(value);
                let is_written = own.iter().any(|it| it.writes());
                let others = uses.iter().filter(|&(other, _)| *other != Some(*word)).flat_map(|(_, others)| others);
                let mut rivals = others.filter(|other| is_written || other.writes());
                [index, in_range].into_iter().all(is_known)
                    && !declared.contains(memory)
                    && !self.kept.contains_key(word)
                    && rivals.all(|other| own.iter().all(|it| !self.nests.pair(&self.nest, it, other).may_meet()))
            };
            words.extend(uses.iter().filter_map(|(&word, own)| Some((word?, own))).filter(is_free).map(|it| it.0));
        }
        words
    }

    /// Whether `repeat`, which is the innermost open loop or lies in it, stores `word`. Gives nothing unless that is
    /// known before the open loop starts.
    fn written_if(&self, r: &mut Rewriter<'k>, repeat: &Loop, word: Word) -> Option<Value> {
        let kernel = r.old;
        let is_known = |value| self.nests.is_invariant(value, &self.nest);
        let (mut any, mut are_all_known) = (r.new.no, true);
        for stmt in &repeat.body {
            let condition = match &stmt.kind {
                StmtKind::Store { access, .. } if self::word(&kernel.values, &stmt.kind) == Some(word) => {
                    is_known(access.guard).then(|| r.get(access.guard))
                }
                StmtKind::Loop(inner) => self.written_if(r, inner, word),
                _ => continue,
            };
            are_all_known &= condition.is_some();
            any = r.new.any([any].into_iter().chain(condition));
        }
        if any == r.new.no && are_all_known {
            return Some(any);
        }
        let bounds = repeat.counters.iter().flat_map(|counter| [counter.start, counter.end]);
        ((are_all_known || any == r.new.yes) && bounds.chain([repeat.guard]).all(is_known)).then(|| {
            let runs = r.runs(repeat);
            r.new.and(runs, any)
        })
    }

    /// Loads a word into a new variable before the loop, and gives its place.
    fn keep(&mut self, r: &mut Rewriter<'k>, old: &Loop, word @ (memory, index, in_range, width): Word) -> Access {
        let name = &r.old.memories[memory].name;
        let note = format!("{}: keeps a word of `{name}` in a register for the whole loop", r.new.site);
        log::debug!("{note}");
        self.notes.push(note);
        self.has_changed = true;

        let level = r.new.level();
        let mut variable = |width| r.new.array_at(level, name, width, 1, Sharing::Private);
        let kept = Kept { value: variable(width), is_dirty: variable(1) };
        let guard = r.new.and(r.get(old.guard), r.get(in_range));
        let place = r.access_if(&Access { memory, index, guard: old.guard, in_range }, guard);
        let value = r.new.load(place, width);
        r.new.store(r.new.variable(kept.value), value);
        r.new.store(r.new.variable(kept.is_dirty), r.new.no);
        self.kept.insert(word, kept);
        place
    }
}
