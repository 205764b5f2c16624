//! Compares a wide value with a narrow one without working out all its bits.
//!
//! ```text
//! i:64 = add row, x:32                 sum:33 = add row:32, x
//! ok = less i, length:32       =>      is_large = (row >> 32 != 0) | (sum >> 32)
//!                                      ok = !is_large & (less sum:32, length)
//! ```
//!
//! Indices have 64 bits and lengths 32, so of an index's upper bits it only matters whether any is set. That takes a
//! third of the logic of comparing them. A sum that cannot wrap is large exactly if a term is or its low word carries.
//! So where nothing else needs its upper bits, they are never added.
//!
//! Two tests that Rust makes of differences also have shorter forms:
//!
//! - `a < a - b` says that the difference wrapped, and so that `a < b`.
//! - `a - b < c`, with a narrow `a` and `c`, is false if the difference wraps, unless `b` can be nearly the largest
//!   word. Otherwise the difference is as narrow as `a`.
//!
//! What runs once a launch is left alone, as there the number of operations counts more than their width.

mod neighbours;

use super::rewrite::{Builder, Pass, Rewriter, rewrite};
use crate::analysis::{Definitions, Ranges, SignedRanges, WORD_BITS};
use crate::config::tuning::passes::FEWEST_TESTED_BITS;
use crate::ir::{Expr, Kernel, Operator, Stmt, StmtKind, Value, walk};
use cranelift_entity::{EntitySet, SecondaryMap};
use hdl_lib::mask;
use neighbours::Neighbour;
use std::collections::{HashMap, HashSet};

pub fn run(kernel: &Kernel) -> Kernel {
    let ranges = Ranges::of(kernel);
    let definitions = Definitions::of(kernel);
    let mut compare = Compare {
        neighbours: neighbours::find(kernel, &ranges, &definitions),
        signed: SignedRanges::of(kernel, &ranges),
        ranges,
        definitions,
        choosing: EntitySet::new(),
        clipped: EntitySet::new(),
        subtracted: HashSet::new(),
        parts: SecondaryMap::new(),
    };
    compare.find_clipped(kernel);
    rewrite(kernel, &mut compare)
}

struct Compare {
    ranges: Ranges,
    signed: SignedRanges,
    definitions: Definitions,
    neighbours: HashMap<Value, Neighbour>,
    /// The comparisons that choose between their own operands, and so bound the range of the result.
    choosing: EntitySet<Value>,
    /// The wide sums and selects of which only the [`Parts`] at a word's width are needed.
    clipped: EntitySet<Value>,
    /// The operands of each difference.
    subtracted: HashSet<[Value; 2]>,
    parts: SecondaryMap<Value, Option<Parts>>,
}

/// The low bits of a value, and whether any above them is set.
#[derive(Clone, Copy)]
struct Parts {
    low: Value,
    is_large: Value,
}

impl<'k> Pass<'k> for Compare {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        let StmtKind::Let { result, expr: Expr::Apply(operator, ref operands) } = stmt.kind else {
            return self.copy(r, stmt);
        };
        if self.clipped.contains(result) {
            self.parts[result] = Some(self.clip(r, operator, operands));
        }
        let shorter = match (operator, &operands[..]) {
            (Operator::Less, &[a, b]) if r.new.level() > 0 => self.less(r, result, a, b),
            (Operator::Bits { low: 0 }, &[whole]) => {
                self.parts[whole].map(|parts| r.new.resize(parts.low, r.old.values.width(result)))
            }
            _ => None,
        };
        match shorter {
            Some(value) => r.define(result, value),
            None => self.copy(r, stmt),
        }
    }
}

impl Compare {
    fn bits(&self, value: Value) -> u32 {
        self.ranges.get(value).bits()
    }

    /// Goes from readers to what they read, so that it knows all that is needed of a value when it gets there.
    fn find_clipped(&mut self, kernel: &Kernel) {
        let mut whole = EntitySet::new();
        let mut computations = Vec::new();
        let loops = kernel.body.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Loop(_)));
        for outermost in loops {
            walk(std::slice::from_ref(outermost), &mut |stmt| match &stmt.kind {
                StmtKind::Let { result, expr: Expr::Apply(operator, operands) } => {
                    computations.push((*result, *operator, operands));
                }
                kind => kind.for_each_operand(|&operand| _ = whole.insert(operand)),
            });
        }
        for (result, operator, operands) in computations.into_iter().rev() {
            let width = kernel.values.width(result);
            let is_wide = self.bits(result) > WORD_BITS + FEWEST_TESTED_BITS && !whole.contains(result);
            let needs_only_parts = match (operator, &operands[..]) {
                (Operator::Bits { low: 0 }, _) => width <= WORD_BITS,
                (Operator::Less, &[a, b]) => {
                    self.bits(a).min(self.bits(b)) <= WORD_BITS && !self.choosing.contains(result)
                }
                (Operator::Add, &[a, b]) => {
                    is_wide && self.ranges.get(a).lost_in_sum(self.ranges.get(b), width) == Some(0)
                }
                (Operator::Select, &[condition, a, b]) => {
                    let compared = self.definitions.operands::<2>(condition, Operator::Less);
                    let chooses = compared.is_some_and(|compared| compared.contains(&a) || compared.contains(&b));
                    self.choosing.extend(chooses.then_some(condition));
                    is_wide && !chooses
                }
                (Operator::Sub, &[a, b]) => {
                    self.subtracted.insert([a, b]);
                    false
                }
                _ => false,
            };
            if !needs_only_parts {
                whole.extend(operands.iter().copied());
            } else if width > WORD_BITS {
                self.clipped.insert(result);
            }
        }
    }

    fn parts_of(&self, r: &mut Rewriter, old: Value, low_bits: u32) -> Parts {
        self.parts[old].unwrap_or_else(|| {
            let value = r.get(old);
            let low = r.new.resize(value, low_bits);
            let is_large = if self.bits(old) > low_bits { any_above(&mut r.new, value, low_bits) } else { r.new.no };
            Parts { low, is_large }
        })
    }

    fn clip(&self, r: &mut Rewriter, operator: Operator, operands: &[Value]) -> Parts {
        let [.., a, b] = *operands else { unreachable!("a sum and a select end in two words") };
        let [a, b] = [a, b].map(|operand| self.parts_of(r, operand, WORD_BITS));
        if operator == Operator::Select {
            let condition = r.get(operands[0]);
            let low = r.new.select(condition, a.low, b.low);
            return Parts { low, is_large: r.new.select(condition, a.is_large, b.is_large) };
        }
        let [left, right] = [a.low, b.low].map(|low| r.new.resize(low, WORD_BITS + 1));
        let sum = r.new.add(left, right);
        let carry = r.new.bits(sum, WORD_BITS, 1);
        Parts { low: r.new.resize(sum, WORD_BITS), is_large: r.new.any([a.is_large, b.is_large, carry]) }
    }

    /// A shorter form of `a < b`.
    fn less(&self, r: &mut Rewriter, result: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(subtrahend) = self.taken_from(r, a, b) {
            return Some(r.new.less(r.get(a), subtrahend));
        }
        if self.choosing.contains(result) {
            return None;
        }
        if let Some(&neighbour) = self.neighbours.get(&result) {
            return Some(self.has_room(r, neighbour));
        }
        let (narrow, wide) = if self.bits(a) < self.bits(b) { (a, b) } else { (b, a) };
        let low_bits = match self.parts[wide] {
            Some(_) if self.bits(narrow) <= WORD_BITS => WORD_BITS,
            _ if let Some(value) = self.difference_below(r, a, b) => return Some(value),
            // The functional unit does as well with a constant, and `narrow` with a small number of either sign.
            _ if r.old.values.as_constant(narrow).is_some() => return None,
            _ if self.bits(wide).min(self.signed.bits(wide)) <= self.bits(narrow) + FEWEST_TESTED_BITS => return None,
            _ => self.bits(narrow),
        };
        log::debug!("{}: compares only {low_bits} of {} bits", r.new.site, self.bits(wide));
        let is_subtracted = self.subtracted.contains(&[a, b]);
        let [a, b] = [a, b].map(|operand| self.parts_of(r, operand, low_bits));
        let is_less =
            if is_subtracted { subtract(&mut r.new, a.low, b.low).is_large } else { r.new.less(a.low, b.low) };
        let is_small = r.new.not(a.is_large);
        let both = r.new.and(is_small, is_less);
        Some(r.new.or(b.is_large, both))
    }

    fn has_room(&self, r: &mut Rewriter, Neighbour { base, offset, limit, offset_bits }: Neighbour) -> Value {
        log::debug!("{}: this comparison shares a subtractor with its neighbours", r.new.site);
        let base = self.parts_of(r, base, self.bits(limit).max(offset_bits + 1));
        let limit = r.new.resize(r.get(limit), r.new.width(base.low));
        let room = subtract(&mut r.new, limit, base.low);
        let is_past = r.new.or(base.is_large, room.is_large);
        let is_inside = r.new.not(is_past);
        let is_far = any_above(&mut r.new, room.low, offset_bits);
        let (offset, near) = (r.new.constant(offset, offset_bits), r.new.resize(room.low, offset_bits));
        let fits = r.new.less(offset, near);
        let fits = r.new.or(is_far, fits);
        r.new.and(is_inside, fits)
    }

    /// What was taken from `minuend` to give `difference`, as a new value.
    fn taken_from(&self, r: &mut Rewriter, minuend: Value, difference: Value) -> Option<Value> {
        match self.definitions.get(difference)? {
            (Operator::Sub, &[a, b]) if a == minuend => Some(r.get(b)),
            (Operator::Add, &[a, b]) if a == minuend => {
                let constant = r.old.values.as_constant(b)?;
                Some(r.new.constant(constant.wrapping_neg(), r.old.values.width(b)))
            }
            _ => None,
        }
    }

    /// Whether `difference < limit`, if a difference that wraps is surely no less.
    fn difference_below(&self, r: &mut Rewriter, difference: Value, limit: Value) -> Option<Value> {
        let [a, b] = self.definitions.operands(difference, Operator::Sub)?;
        let low_bits = self.bits(a).max(self.bits(limit));
        let least_wrapped = mask(r.old.values.width(difference)) - self.ranges.get(b).max;
        if self.bits(b) <= low_bits + FEWEST_TESTED_BITS || least_wrapped < self.ranges.get(limit).max {
            return None;
        }
        let b = self.parts_of(r, b, low_bits);
        let (a, limit) = (r.new.resize(r.get(a), low_bits), r.new.resize(r.get(limit), low_bits));
        let difference = subtract(&mut r.new, a, b.low);
        let wraps = r.new.or(b.is_large, difference.is_large);
        let is_exact = r.new.not(wraps);
        let is_less = r.new.less(difference.low, limit);
        Some(r.new.and(is_exact, is_less))
    }
}

/// The difference, which is large if it borrows. So one subtractor also compares.
fn subtract(new: &mut Builder, a: Value, b: Value) -> Parts {
    let width = new.width(a);
    let [a, b] = [a, b].map(|operand| new.resize(operand, width + 1));
    let difference = new.sub(a, b);
    Parts { low: new.resize(difference, width), is_large: new.bits(difference, width, 1) }
}

fn any_above(new: &mut Builder, value: Value, low_bits: u32) -> Value {
    let upper = new.bits(value, low_bits, new.width(value) - low_bits);
    let is_zero = new.equals(upper, 0);
    new.not(is_zero)
}
