//! The rectangle around a triangle.
//!
//! ```text
//! loop (i in 0..n)                   loop (i in 0..n)
//!   loop (j in 0..i + 1)       =>      loop (j in 0..n)
//!     ..                                 .. if j < i + 1
//! ```
//!
//! The *hull* of a loop has bounds that hold still in the whole region, and includes each index that the loop ever has.
//! What stands in it is guarded by the old bounds, so no store and no check is added or lost. Only a loop with one
//! bound that follows an outer counter step by step gets a hull, as about half of that is then work. A band would be
//! mostly empty.

use super::region::{Position, Region};
use crate::analysis::Polynomial;
use crate::ir::{Bounds, Counter, Value};
use crate::passes::rewrite::Rewriter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Hull {
    width: u32,
    start: Bound,
    end: Bound,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bound {
    Constant(u64),
    Value(Value),
}

impl Hull {
    pub fn bounds(self, r: &mut Rewriter) -> Bounds {
        let [start, end] = [self.start, self.end].map(|bound| match bound {
            Bound::Constant(bits) => r.new.constant(bits, self.width),
            Bound::Value(value) => r.new.resize(r.get(value), self.width),
        });
        Bounds { start, end, step: r.new.constant(1, self.width) }
    }
}

impl Region<'_, '_> {
    /// Whether a loop is its own hull.
    pub fn is_rectangular(&self, position: Position) -> bool {
        let Counter { start, end, step, .. } = self.counter(position);
        [start, end, step].into_iter().all(|bound| self.is_invariant(bound))
    }

    pub fn hull(&self, position: Position) -> Option<Hull> {
        let values = &self.kernel.values;
        let Counter { index, start, end, step } = self.counter(position);
        let bound = |value| values.as_constant(value).map_or(Bound::Value(value), Bound::Constant);
        let own = Hull { width: values.width(index), start: bound(start), end: bound(end) };
        // An array takes no other step.
        (values.as_constant(step) == Some(1)).then_some(())?;
        if self.is_rectangular(position) {
            return Some(own);
        }
        let moving = match [start, end].map(|bound| self.is_invariant(bound)) {
            [false, true] => start,
            [true, false] => end,
            _ => return None,
        };
        let around = &self.nodes[position].nest;
        let nest = Vec::from_iter(self.outer.iter().copied().chain(around.iter().map(|&it| self.repeat(it))));
        let whole = |value| self.nests.whole(&nest, value);
        let form = whole(moving);
        let mut leaders = form.values().filter_map(|value| Some((value, self.definer(value)?)));
        let (followed, leader) = leaders.next().filter(|_| leaders.next().is_none())?;
        let rows = self.counter(*around.iter().find(|&&it| it == leader && self.is_rectangular(it))?);
        (rows.index == followed && values.width(followed) <= own.width).then_some(())?;

        // The bound is `offset + i`, or `offset + n - i`, where `i` counts up to `n`.
        let row = Polynomial::value(followed, u64::BITS);
        let rising = form.minus(&row).as_constant();
        let falling = form.plus(&row, 1).minus(&whole(rows.end)).as_constant();
        let range = self.nests.ranges.get(moving);
        let has_constant_rows = values.trips(rows.bounds()).is_some();
        match (rising, falling) {
            (None, None) => None,
            (Some(0..), _) if moving == start && !has_constant_rows => Some(Hull { start: bound(rows.start), ..own }),
            _ if moving == start => Some(Hull { start: Bound::Constant(range.min), ..own }),
            (Some(..=1), _) | (_, Some(..=0)) => Some(Hull { end: bound(rows.end), ..own }),
            _ => None,
        }
    }
}
