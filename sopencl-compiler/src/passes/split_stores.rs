//! Cuts the stores of a struct's fields to the width of the narrowest, so that they can share one port.
//!
//! ```text
//! store out[2 * i], a:16           store out[4 * i], bits a from 0
//! store out[4 * i + 2], b:8   =>   store out[4 * i + 1], bits a from 8
//!                                  store out[4 * i + 2], b
//! ```
//!
//! A port's window holds words of one width, and each port sends its own beats for a bus word that others write too. So
//! a struct with fields of three widths would cross the bus three times. A buffer that is also read is left alone, as a
//! load can take a word straight from a store only if their widths agree.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Effects, Patterns, Polynomial, Ranges};
use crate::config::tuning::dataflow::LARGEST_WINDOW_BYTES;
use crate::ir::{Access, Kernel, Memory, Stmt, StmtKind, walk};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Gives nothing if no neighbouring stores differ in width.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let mixed = buffers_of_mixed_widths(kernel);
    if mixed.is_empty() {
        return None;
    }
    let ranges = Ranges::of(kernel);
    let patterns = Patterns::of(kernel, &ranges);
    let mut pass = SplitStores { widths: HashMap::new() };
    pass.plan(kernel, &kernel.body, &mixed, &patterns);
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Loop(repeat) = &stmt.kind {
            pass.plan(kernel, &repeat.body, &mixed, &patterns);
        }
    });
    (!pass.widths.is_empty()).then(|| rewrite(kernel, &mut pass))
}

/// Those that are only written, and not always in words of one width.
fn buffers_of_mixed_widths(kernel: &Kernel) -> BTreeSet<Memory> {
    let reads = Effects::of(&kernel.body).reads;
    let (mut first_widths, mut mixed) = (BTreeMap::new(), BTreeSet::new());
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Store { access: Access { memory, .. }, value } = stmt.kind
            && *first_widths.entry(memory).or_insert(kernel.values.width(value)) != kernel.values.width(value)
            && !reads.contains(&memory)
        {
            mixed.insert(memory);
        }
    });
    mixed
}

struct SplitStores {
    /// The stores to cut, each with the width of its pieces.
    widths: HashMap<*const Stmt, u32>,
}

/// A store, with the constant part of its first byte's address.
struct Neighbour<'k> {
    stmt: &'k Stmt,
    offset: i64,
    width: u32,
}

impl SplitStores {
    fn plan(&mut self, kernel: &Kernel, block: &[Stmt], mixed: &BTreeSet<Memory>, patterns: &Patterns) {
        let mut families: BTreeMap<(Memory, Polynomial), Vec<Neighbour>> = BTreeMap::new();
        for stmt in block {
            if let StmtKind::Store { access: Access { memory, index, .. }, value } = stmt.kind
                && mixed.contains(&memory)
            {
                let (width, index) = (kernel.values.width(value), patterns.low_word(index));
                let start = index.times(&Polynomial::constant((width / 8).into(), index.bits));
                let neighbour = Neighbour { stmt, offset: start.constant_term(), width };
                families.entry((memory, start.base())).or_default().push(neighbour);
            }
        }
        for family in families.values_mut() {
            family.sort_by_key(|store| store.offset);
            for near in family.chunk_by(|a, b| a.offset.abs_diff(b.offset) < LARGEST_WINDOW_BYTES) {
                let narrowest = near.iter().map(|store| store.width).min().unwrap_or(0);
                let wider = near.iter().filter(|store| store.width > narrowest);
                self.widths.extend(wider.map(|store| (std::ptr::from_ref(store.stmt), narrowest)));
            }
        }
    }
}

impl<'k> Pass<'k> for SplitStores {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let (StmtKind::Store { access, value }, Some(&width)) =
            (&stmt.kind, self.widths.get(&std::ptr::from_ref(stmt)))
        else {
            return self.copy(r, stmt);
        };
        let (access, value) = (r.access(access), r.get(*value));
        let pieces = r.new.width(value) / width;
        log::debug!("{}: cuts this store into {pieces}, like its neighbours", stmt.site);
        let index = r.new.resize(access.index, u64::BITS);
        let first = r.new.times(index, pieces.into());
        for piece in 0..pieces {
            let (index, word) = (r.new.plus(first, piece.into()), r.new.bits(value, piece * width, width));
            r.new.store(Access { index, ..access }, word);
        }
    }
}
