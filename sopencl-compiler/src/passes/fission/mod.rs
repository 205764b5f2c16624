//! Splits the loop over work-items at each barrier, and gives each work-item room for what it keeps across a split.
//!
//! ```text
//! items (me in 0..8)               local a: [32; 8]
//!   loop (k in 0..n)               loop (k in 0..n)
//!     a = load t[me + 1]     =>      items (me in 0..8)
//!     barrier                          store a[me], load t[me + 1]
//!     store t[me], a                 items (me in 0..8)
//!                                      store t[me], load a[me]
//! ```
//!
//! Control around barriers is uniform by now, and becomes the group's control. `plan.rs` finds the splits, and this
//! module builds the loops and their *contexts*: local arrays with a word for each work-item.
//!
//! A barrier promises only that every work-item finishes what is before it before any starts what is after it. Two
//! loops in a row keep that promise. Between barriers, a kernel without data races works in any order of work-items.

mod plan;

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::{Effects, Ranges};
use crate::interface::signature::LARGEST_FREE_GROUP;
use crate::ir::*;
use crate::{Error, ErrorKind, Result};
use cranelift_entity::{EntitySet, SecondaryMap};
use plan::{Export, Part, Plan, Region};

/// The most words that a private array may take for a whole group. More would hardly fit the RAM of a device.
const LARGEST_CONTEXT: u64 = 1 << 20;

/// Gives nothing if there is no barrier.
pub fn run(kernel: &Kernel) -> Result<Option<Kernel>> {
    if !Effects::of(&kernel.body).has_barrier {
        return Ok(None);
    }
    let mut fission = Fission { ranges: Ranges::of(kernel), error: None };
    let kernel = rewrite(kernel, &mut fission);
    fission.error.map_or(Ok(Some(kernel)), Err)
}

struct Fission {
    ranges: Ranges,
    error: Option<Error>,
}

impl<'k> Pass<'k> for Fission {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Loop(items @ Loop { kind: LoopKind::Items, .. }) = &stmt.kind else { return self.copy(r, stmt) };
        let (plan, parts) = Plan::of(r.old, items);
        let group_size = r.old.signature.group.map_or(LARGEST_FREE_GROUP, |sizes| sizes.iter().product());
        let level = r.new.level();
        let contexts = SecondaryMap::new();
        let item = r.new.no;
        let mut split = Split {
            plan: &plan,
            ranges: &self.ranges,
            items,
            group_size,
            level,
            contexts,
            item,
            expanded: SecondaryMap::new(),
        };
        match split.expand_arrays(r) {
            Ok(()) => split.parts(r, &parts),
            Err(error) => self.error = Some(error),
        }
    }
}

struct Split<'a, 'k> {
    plan: &'a Plan<'k>,
    ranges: &'a Ranges,
    items: &'k Loop,
    group_size: u32,
    /// The level of the group's body.
    level: usize,
    /// The context of each place.
    contexts: SecondaryMap<Value, Option<Memory>>,
    /// The local arrays that stand for private ones.
    expanded: SecondaryMap<Memory, Option<Memory>>,
    /// The number in its group of the work-item, in the loop that is open.
    item: Value,
}

/// Copies the statements of a region.
impl<'k> Pass<'k> for Split<'_, 'k> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let Some((old, memory)) = stmt.kind.access().and_then(|old| Some((old, self.expanded[old.memory]?))) else {
            return self.copy(r, stmt);
        };
        let word = r.new.resize(r.get(old.index), 64);
        let row = r.new.times(word, self.group_size.into());
        let index = r.new.add(row, self.item);
        r.copy_access(&stmt.kind, Access { memory, index, ..r.access(old) });
    }
}

impl<'k> Split<'_, 'k> {
    /// Makes a local array of each private one that lives across a split, with a copy for each work-item.
    fn expand_arrays(&mut self, r: &mut Rewriter) -> Result<()> {
        for &array in &self.plan.lasting_arrays {
            let data = &r.old.memories[array];
            let MemoryKind::Array { width, length, .. } = data.kind else { continue };
            let words = u64::from(length) * u64::from(self.group_size);
            if words > LARGEST_CONTEXT {
                let message = format!(
                    "`{}` lives across a barrier, so a group needs {words} words for it, and the limit is \
                     {LARGEST_CONTEXT}: make it or the group smaller",
                    data.name
                );
                return Err(Error::at(ErrorKind::Unsupported, data.site, message));
            }
            log::debug!("{}: `{}` lives across a barrier, so the group keeps {words} words", data.site, data.name);
            let kind = MemoryKind::Array { width, length: words as u32, sharing: Sharing::Local };
            self.expanded[array] = Some(r.new.declare_at(self.level, MemoryData { kind, ..data.clone() }));
        }
        Ok(())
    }

    fn parts(&mut self, r: &mut Rewriter<'k>, parts: &[Part<'k>]) {
        for part in parts {
            match part {
                Part::Region(position) => self.region(r, &self.plan.regions[*position]),
                Part::Shared(stmt) => self.block(r, std::slice::from_ref(stmt)),
                Part::Branch { site, shared, arms } => {
                    let [then_arm, else_arm] = [(true, &arms[0]), (false, &arms[1])].map(|(is_then, parts)| {
                        r.new.open();
                        self.parts(r, parts);
                        let (_, values) = shared.arm(is_then);
                        r.new.close_arm(r.get_all(values))
                    });
                    r.new.site = *site;
                    let results = r.new.branch(r.get(shared.condition), then_arm, else_arm);
                    r.define_all(shared.results(), results);
                }
                Part::Repeat { site, shared, body } => {
                    let new = r.open_loop(shared, r.get(shared.guard), &[]);
                    self.parts(r, body);
                    r.new.site = *site;
                    r.close_loop(shared, new, &[]);
                }
            }
        }
    }

    fn region(&mut self, r: &mut Rewriter<'k>, region: &Region<'k>) {
        r.new.site = region.stmts.first().map_or(r.new.site, |stmt| stmt.site);
        let new = r.open_loop(self.items, r.get(self.items.guard), &[]);
        self.item = new.counters.iter().rev().fold(r.new.constant(0, 64), |outer, counter| {
            let [index, size] = [counter.index, counter.end].map(|value| r.new.resize(value, 64));
            let rows = r.new.mul(outer, size);
            r.new.add(rows, index)
        });
        region.arrays.iter().for_each(|&array| r.declare_at(r.new.level(), array));
        let mut restored = EntitySet::new();
        region.imports.iter().for_each(|&value| self.restore(r, value, &mut restored));
        region.stmts.iter().for_each(|stmt| self.block(r, std::slice::from_ref(stmt)));
        for &Export { place, value } in &region.exports {
            let (access, width) = self.context(r, place);
            let word = r.new.resize(r.get(value), width);
            r.new.store(access, word);
        }
        r.close_loop(self.items, new, &[]);
    }

    /// Computes again, or loads, a value from an earlier region.
    fn restore(&mut self, r: &mut Rewriter<'k>, value: Value, restored: &mut EntitySet<Value>) {
        if !restored.insert(value) {
            return;
        }
        let name = r.old.values.name(value).map_or("a value", |name| name);
        if let Some(place) = self.plan.place(value) {
            log::debug!("{}: keeps {name} ({value}) across a barrier in a context", r.new.site);
            let (access, width) = self.context(r, place);
            let word = r.new.load(access, width);
            let word = r.new.resize(word, r.old.values.width(value));
            r.define(value, word);
        } else if let Some(stmt) = self.plan.recomputation(value) {
            log::debug!("{}: computes {name} ({value}) again after a barrier", stmt.site);
            stmt.kind.for_each_operand(|&operand| self.restore(r, operand, restored));
            self.block(r, std::slice::from_ref(stmt));
        }
    }

    /// This work-item's word in the context of `place`, and its width.
    fn context(&mut self, r: &mut Rewriter, place: Value) -> (Access, u32) {
        let width = self.ranges.get(place).bits();
        let name = r.old.values.name(place).map_or("context", |name| name);
        let declare = || r.new.array_at(self.level, name, width, self.group_size, Sharing::Local);
        let memory = *self.contexts[place].get_or_insert_with(declare);
        (r.new.word_of(memory, self.item), width)
    }
}
