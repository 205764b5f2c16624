//! Store-to-load forwarding within one iteration. It also merges the loads of one address, and the stores to it.
//!
//! ```text
//! a = load v[i] if c              a = load v[i]
//! b = load v[i] if !c       =>    d = select c, x, a
//! store v[i], x if c              store v[i], d + 1
//! d = load v[i]
//! store v[i], d + 1
//! ```
//!
//! Two addresses are known to differ only if they share a base and differ in their constant offsets: they are of one
//! *family*. So a store forgets all that is known of its memory's other families, and a store is dropped for a later
//! one only if no access of another family came between. No other work-item can change a word meanwhile, since barriers
//! are gone and it would be a data race. A loop or an atomic operation forgets every memory that it writes.

use super::rewrite::{Builder, Pass, Rewriter, rewrite};
use crate::analysis::{Effects, from_arrays};
use crate::ir::{Access, Kernel, Memory, Stmt, StmtKind, Value};
use cranelift_entity::EntitySet;
use hdl_lib::mask;
use std::collections::BTreeMap;

pub fn run(kernel: &Kernel) -> Kernel {
    rewrite(kernel, &mut ForwardWithin { from_arrays: &from_arrays(kernel), memories: BTreeMap::new() })
}

struct ForwardWithin<'a> {
    from_arrays: &'a EntitySet<Value>,
    memories: BTreeMap<Memory, Contents>,
}

/// Addresses that differ only in a constant offset.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    base: Option<Value>,
    /// The index is this many low bits of the sum.
    index_width: u32,
    word_width: u32,
}

/// The family of an access, and its offset there.
fn locate(new: &Builder, access: Access, word_width: u32) -> (Family, u64) {
    let (base, offset) = new.split_offset(new.uncut(access.index));
    let index_width = base.map_or(u64::BITS, |_| new.width(access.index));
    (Family { base, index_width, word_width }, offset & mask(index_width))
}

/// What the block has learnt about a memory.
#[derive(Default)]
struct Contents {
    words: BTreeMap<Family, BTreeMap<u64, Word>>,
    /// The positions of stores that nothing has read yet, by offset. They are all of one family.
    unread: BTreeMap<u64, usize>,
    unread_family: Family,
}

#[derive(Clone, Copy)]
struct Word {
    in_range: Value,
    loaded: Option<Loaded>,
    /// What all stores so far leave.
    stored: Option<Guarded>,
}

/// What a load gave, and its position in the block.
#[derive(Clone, Copy)]
struct Loaded {
    word: Guarded,
    position: usize,
}

/// A value that means something only where its guard is set.
#[derive(Clone, Copy)]
struct Guarded {
    value: Value,
    guard: Value,
}

impl<'k> Pass<'k> for ForwardWithin<'_> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Load { result, access: old } => {
                let access = r.access(old);
                let width = r.old.values.width(*result);
                let may_speculate = !old.depends_on(self.from_arrays);
                let value = self.memories.entry(old.memory).or_default().load(&mut r.new, access, width, may_speculate);
                r.define(*result, value);
            }
            StmtKind::Store { access: old, value } => {
                let access = r.access(old);
                let value = r.get(*value);
                self.memories.entry(old.memory).or_default().store(&mut r.new, access, value);
            }
            StmtKind::Loop(_) | StmtKind::Atomic { .. } => {
                let effects = Effects::of_stmt(stmt);
                for memory in effects.reads {
                    self.memories.entry(memory).or_default().unread.clear();
                }
                self.keep_stores_if(r, effects.has_transfer);
                for memory in effects.writes {
                    self.memories.remove(&memory);
                }
                Self { memories: BTreeMap::new(), ..*self }.copy(r, stmt);
            }
            kind => {
                self.keep_stores_if(r, matches!(kind, StmtKind::Transfer(_)));
                self.copy(r, stmt);
            }
        }
    }
}

impl ForwardWithin<'_> {
    /// Code that `waits` on a channel may be the last to run, so no later store makes an earlier one needless.
    fn keep_stores_if(&mut self, r: &Rewriter, waits: bool) {
        if waits && r.old.signature.may_starve() {
            self.memories.values_mut().for_each(|contents| contents.unread.clear());
        }
    }
}

impl Contents {
    fn word(&mut self, family: Family, offset: u64, in_range: Value) -> &mut Word {
        let unknown = Word { in_range, loaded: None, stored: None };
        let word = self.words.entry(family).or_default().entry(offset).or_insert(unknown);
        if word.in_range != in_range {
            *word = unknown;
            self.unread.clear();
        }
        word
    }

    fn load(&mut self, new: &mut Builder, access: Access, width: u32, may_speculate: bool) -> Value {
        let (family, offset) = locate(new, access, width);
        let happens = new.and(access.guard, access.in_range);
        let is_other_family = family != self.unread_family;
        let word = self.word(family, offset, access.in_range);
        let stored = word.stored;
        if let Some(stored) = stored.filter(|stored| new.implies(happens, stored.guard)) {
            log::debug!("{}: forwards a stored word to this load", new.site);
            return stored.value;
        }
        let value = if let Some(Loaded { word: loaded, position }) = &mut word.loaded
            && let Some(guard) = covering_guard(new, *loaded, access, happens, may_speculate)
        {
            log::debug!("{}: merges this load into an earlier one", new.site);
            loaded.guard = guard;
            set_guard(new, *position, guard);
            loaded.value
        } else {
            let value = new.load(access, width);
            if new.as_constant(value).is_none() {
                let position = new.block_mut().len() - 1;
                word.loaded = Some(Loaded { word: Guarded { value, guard: access.guard }, position });
            }
            if is_other_family {
                self.unread.clear();
            }
            value
        };
        stored.map_or(value, |stored| new.select(stored.guard, stored.value, value))
    }

    fn store(&mut self, new: &mut Builder, access: Access, value: Value) {
        if new.never_happens(access) {
            return;
        }
        let (family, offset) = locate(new, access, new.width(value));
        self.words.retain(|&other, _| other == family);
        if std::mem::replace(&mut self.unread_family, family) != family {
            self.unread.clear();
        }
        let own = Guarded { value, guard: access.guard };
        let word = self.word(family, offset, access.in_range);
        let all = match word.stored {
            Some(earlier) if !new.implies(earlier.guard, own.guard) => {
                Guarded { value: new.select(own.guard, value, earlier.value), guard: new.or(earlier.guard, own.guard) }
            }
            _ => own,
        };
        word.stored = Some(all);
        let Guarded { value, guard } = self.unread.get(&offset).map_or(own, |&earlier| {
            log::debug!("{}: merges an earlier store into this one", new.site);
            set_guard(new, earlier, new.no);
            all
        });
        new.store(Access { guard, ..access }, value);
        self.unread.insert(offset, new.block_mut().len() - 1);
    }
}

/// A guard for an earlier load that makes it happen wherever `access` `happens` too.
fn covering_guard(
    new: &mut Builder,
    loaded: Guarded,
    access: Access,
    happens: Value,
    may_speculate: bool,
) -> Option<Value> {
    if new.implies(happens, loaded.guard) {
        return Some(loaded.guard);
    }
    // The earlier load can use only a guard that is defined before it, which its number tells. If the exact guard comes
    // too late, the load happens whenever it is in range.
    let either = new.or(loaded.guard, access.guard);
    let is_in_time = either < loaded.value || new.level_of(either) < new.level();
    if is_in_time { Some(either) } else { may_speculate.then_some(access.in_range) }
}

fn set_guard(new: &mut Builder, position: usize, guard: Value) {
    if let Some(access) = new.block_mut()[position].kind.access_mut() {
        access.guard = guard;
    }
}
