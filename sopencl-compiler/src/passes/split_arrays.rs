//! Splits a private array along a subscript that a loop gives only as constants, as in a line buffer written by hand.
//!
//! ```text
//! private lines: [8; 1280]                  private lines0: [8; 640]
//! a = load lines[x + 640]           =>      private lines1: [8; 640]
//! store lines[x], a                         a = load lines1[x]
//! store lines[x + 640], pixel               store lines0[x], a
//!                                           store lines1[x], pixel
//! ```
//!
//! Each part has a write port of its own, and its accesses need no order with those of the others. The array is seen as
//! rows of some length, and each index as `row × length + column`. That is right where every column is shown to lie
//! within the row, by its range or by its own bounds check. An access whose part is not a constant goes to each part
//! under a condition.

use super::rewrite::{Arm, Builder, Pass, Rewriter, rewrite};
use crate::analysis::{Affines, Definitions, Ranges};
use crate::config::tuning::passes::MOST_ARRAY_PARTS;
use crate::ir::*;
use hdl_lib::bits_for;
use std::collections::{BTreeMap, BTreeSet};

/// Gives nothing if no loop stores to two parts of an array.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let ranges = Ranges::of(kernel);
    let affines = Affines::modulo(u32::BITS, kernel, &ranges);
    let facts = Facts { kernel, ranges, affines, definitions: Definitions::of(kernel) };
    let mut accesses: BTreeMap<Memory, Vec<Use<'_>>> = BTreeMap::new();
    survey(&kernel.body, None, &mut accesses);
    let cut = |(memory, uses): (Memory, Vec<Use<'_>>)| Some((memory, facts.choose(memory, &uses)?));
    let cuts: BTreeMap<Memory, Cut> = accesses.into_iter().filter_map(cut).collect();
    (!cuts.is_empty()).then(|| rewrite(kernel, &mut Split { facts: &facts, cuts, parts: BTreeMap::new() }))
}

/// An access, and the innermost loop around it.
type Use<'k> = (&'k StmtKind, Option<*const Loop>);

fn survey<'k>(block: &'k [Stmt], around: Option<*const Loop>, all: &mut BTreeMap<Memory, Vec<Use<'k>>>) {
    for Stmt { kind, .. } in block {
        kind.access().into_iter().for_each(|access| all.entry(access.memory).or_default().push((kind, around)));
        let around = if let StmtKind::Loop(repeat) = kind { Some(std::ptr::from_ref(repeat)) } else { around };
        kind.blocks().for_each(|inner| survey(inner, around, all));
    }
}

#[derive(Clone, Copy)]
struct Cut {
    rows: u32,
    columns: u32,
    /// Each row becomes an array. Otherwise each column does.
    by_rows: bool,
}

/// A constant, plus each value times its factor.
#[derive(Default)]
struct Sum {
    terms: Vec<(Value, u64)>,
    constant: u64,
}

struct Facts<'k> {
    kernel: &'k Kernel,
    ranges: Ranges,
    affines: Affines<'k>,
    definitions: Definitions,
}

impl Facts<'_> {
    fn choose(&self, memory: Memory, uses: &[Use<'_>]) -> Option<Cut> {
        let MemoryKind::Array { length, sharing: Sharing::Private, .. } = self.kernel.memories[memory].kind else {
            return None;
        };
        let counts = (2..=MOST_ARRAY_PARTS).rev().filter(|&parts| parts < length && length.is_multiple_of(parts));
        let mut cuts = counts.flat_map(|parts| {
            let rest = length / parts;
            [Cut { rows: parts, columns: rest, by_rows: true }, Cut { rows: rest, columns: parts, by_rows: false }]
        });
        cuts.find(|&cut| self.pays(cut, uses).unwrap_or(false))
    }

    /// Nothing if some access cannot follow `cut`.
    fn pays(&self, cut: Cut, uses: &[Use<'_>]) -> Option<bool> {
        let mut stored: BTreeMap<*const Loop, BTreeSet<u64>> = BTreeMap::new();
        for &(kind, around) in uses {
            let (part, place) =
                self.locate(cut, kind.access().filter(|_| !matches!(kind, StmtKind::Atomic { .. }))?)?;
            if let (StmtKind::Store { .. }, Some(repeat), [], [_, ..]) =
                (kind, around, &part.terms[..], &place.terms[..])
            {
                stored.entry(repeat).or_default().insert(part.constant);
            }
        }
        Some(stored.values().any(|parts| parts.len() > 1))
    }

    /// The part that `access` reaches, and its index there.
    fn locate(&self, cut: Cut, access: &Access) -> Option<(Sum, Sum)> {
        let (index, columns) = (self.affines.get(access.index), i64::from(cut.columns));
        let constant = index.constant as i64;
        let mut row = Sum { constant: constant.div_euclid(columns) as u64, ..Sum::default() };
        let mut column = Sum { constant: constant.rem_euclid(columns) as u64, ..Sum::default() };
        let (mut last, mut magnitude) = (column.constant, constant.unsigned_abs());
        for (value, factor) in index.terms {
            let largest = self.largest(value, access);
            magnitude = magnitude.saturating_add(largest.saturating_mul((factor as i64).unsigned_abs()));
            if factor as i64 % columns == 0 {
                row.terms.push((value, (factor as i64 / columns) as u64));
            } else {
                last = last.saturating_add(largest.saturating_mul(factor));
                column.terms.push((value, factor));
            }
        }
        // A sum that wraps could land in another column.
        let is_exact = last < u64::from(cut.columns) && magnitude < 1 << 31;
        is_exact.then_some(if cut.by_rows { (row, column) } else { (column, row) })
    }

    /// A bound on `value` wherever `access` happens.
    fn largest(&self, value: Value, access: &Access) -> u64 {
        let whole = |value| self.definitions.operands(value, Operator::Bits { low: 0 }).map_or(value, |[it]| it);
        let bound = |condition| {
            let [index, limit] = self.definitions.operands(condition, Operator::Less)?;
            let is_widened = whole(index) == value && self.kernel.values.width(index) > self.kernel.values.width(value);
            (index == value || index == whole(value) || is_widened)
                .then(|| self.ranges.get(limit).max.saturating_sub(1))
        };
        let conditions = self.definitions.parts(access.in_range, Operator::And, |_| true);
        conditions.into_iter().filter_map(bound).fold(self.ranges.get(value).max, u64::min)
    }
}

struct Split<'a> {
    facts: &'a Facts<'a>,
    cuts: BTreeMap<Memory, Cut>,
    parts: BTreeMap<Memory, Vec<Memory>>,
}

impl<'k> Pass<'k> for Split<'_> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match stmt.kind {
            StmtKind::Declare(memory) if let Some(cut) = self.cuts.get(&memory) => {
                let MemoryData { ref name, kind: MemoryKind::Array { width, sharing, .. }, site } =
                    r.old.memories[memory]
                else {
                    unreachable!("only an array is declared")
                };
                let (count, length) = if cut.by_rows { (cut.rows, cut.columns) } else { (cut.columns, cut.rows) };
                log::debug!("{site}: splits `{name}` into {count} arrays of {length} words");
                let data = MemoryData { name: name.clone(), site, kind: MemoryKind::Array { width, length, sharing } };
                self.parts.insert(memory, (0..count).map(|_| r.new.declare_at(r.new.level(), data.clone())).collect());
            }
            ref kind if let Some(old) = kind.access().filter(|access| self.cuts.contains_key(&access.memory)) => {
                self.access(r, kind, old);
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl Split<'_> {
    fn access(&self, r: &mut Rewriter, kind: &StmtKind, old: &Access) {
        let (cut, parts) = (self.cuts[&old.memory], &self.parts[&old.memory]);
        let (part, place) = self.facts.locate(cut, old).expect("the cut was chosen for all accesses");
        let length = if cut.by_rows { cut.columns } else { cut.rows };
        let (part, index) = (part.build(r, parts.len() as u32), place.build(r, length));
        let mut loaded = None;
        for (number, &memory) in (0..).zip(parts) {
            let is_it = r.new.equals(part, number);
            let access = Access { memory, index, ..r.access(old) };
            match *kind {
                _ if is_it == r.new.no => {}
                StmtKind::Store { value, .. } => {
                    let value = r.get(value);
                    when(&mut r.new, is_it, |new| new.store(access, value));
                }
                StmtKind::Load { result, .. } => {
                    let word = r.new.load(access, r.old.values.width(result));
                    loaded = Some(loaded.map_or(word, |other| r.new.select(is_it, word, other)));
                }
                _ => unreachable!("an array with an atomic operation is not split"),
            }
        }
        if let StmtKind::Load { result, .. } = *kind {
            let word = loaded.unwrap_or_else(|| r.new.constant(0, r.old.values.width(result)));
            r.define(result, word);
        }
    }
}

fn when(new: &mut Builder, condition: Value, build: impl FnOnce(&mut Builder)) {
    if condition == new.yes {
        return build(new);
    }
    new.open();
    build(new);
    let taken = new.close_arm(Vec::new());
    new.branch(condition, taken, Arm::default());
}

impl Sum {
    /// Its value, in as few bits as one below `limit` needs.
    fn build(&self, r: &mut Rewriter, limit: u32) -> Value {
        let mut sum = r.new.constant(self.constant, u32::BITS);
        for &(value, factor) in &self.terms {
            let word = r.new.resize(r.get(value), u32::BITS);
            let product = r.new.times(word, factor);
            sum = r.new.add(sum, product);
        }
        let low = r.new.resize(sum, bits_for(u64::from(limit) - 1).max(1));
        r.new.resize(low, u32::BITS)
    }
}
