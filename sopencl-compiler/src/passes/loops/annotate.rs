//! Notes on each sequential loop what it carries through the memories that it writes.
//!
//! ```text
//! loop (i in 0..n)                 loop (i in 0..n) carries forward v
//!   a = load v[i + 1]        =>      a = load v[i + 1]
//!   store v[i], a                    store v[i], a
//! ```
//!
//! The layout of the loops needs this, but only here do the indices still have their range checks, which show that
//! they do not wrap. No later pass moves an access or adds one, so the notes stay true.

use crate::analysis::{Effects, Nests};
use crate::ir::{Carries, Kernel, Loop, Memory, Stmt, StmtKind, walk, walk_mut};
use std::collections::BTreeMap;

/// Gives nothing if every loop may depend on itself through all that it writes.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let nests = kernel.has_loop(Loop::is_sequential).then(|| Nests::of(kernel))?;
    let mut notes = Vec::new();
    annotate(&nests, &kernel.body, &mut Vec::new(), &mut notes);
    let mut annotated = notes.iter().any(|carries| !carries.is_empty()).then(|| kernel.clone())?;
    let mut notes = notes.into_iter();
    walk_mut(&mut annotated.body, &mut |stmt| {
        if let StmtKind::Loop(repeat) = &mut stmt.kind {
            repeat.carries = notes.next().unwrap_or_default();
            for (&memory, carries) in &repeat.carries {
                log::debug!("{}: carries {carries:?} through `{}`", stmt.site, kernel.memories[memory].name);
            }
        }
    });
    Some(annotated)
}

type Notes = BTreeMap<Memory, Carries>;

/// Adds the notes for the loops in `block`, each before those inside it.
fn annotate<'k>(nests: &Nests<'k>, block: &'k [Stmt], nest: &mut Vec<&'k Loop>, all: &mut Vec<Notes>) {
    for stmt in block {
        let StmtKind::Loop(repeat) = &stmt.kind else { continue };
        nest.push(repeat);
        let mut notes = repeat.carries.clone();
        // `lanes` keeps the notes that it has made, as its copies would be too many to compare.
        if repeat.is_sequential() {
            notes.extend(nests.carries_through(nest, |memory| !repeat.carries.contains_key(&memory)));
        }
        let own = all.len();
        all.push(Notes::new());
        annotate(nests, &repeat.body, nest, all);
        let taking_turns = written_in_turns(repeat, &all[own + 1..]);
        notes.retain(|memory, carries| match carries {
            Carries::Apart | Carries::Nothing | Carries::Rows | Carries::Blocks => true,
            Carries::Forward | Carries::Trailing => !taking_turns.contains(memory),
            Carries::Backward => false,
        });
        all[own] = notes;
        nest.pop();
    }
}

/// The memories that are written by a loop with a recurrence, two levels inside `repeat` or more. To keep a forward
/// dependence, that loop could not let its instances take turns, which costs more than a wait at the top.
fn written_in_turns(repeat: &Loop, inner_notes: &[Notes]) -> Vec<Memory> {
    let mut notes = inner_notes.iter();
    let mut found = Vec::new();
    for child in &repeat.body {
        walk(std::slice::from_ref(child), &mut |stmt| {
            let StmtKind::Loop(inner) = &stmt.kind else { return };
            let (notes, writes) = (notes.next().expect("each loop has notes"), Effects::of(&inner.body).writes);
            let recurs = !inner.carried.is_empty() || writes.iter().any(|memory| !notes.contains_key(memory));
            if recurs && !std::ptr::eq(stmt, child) {
                found.extend(writes);
            }
        });
    }
    found
}
