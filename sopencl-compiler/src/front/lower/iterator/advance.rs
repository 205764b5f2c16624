//! Moves a live, counted iterator past some items, without looking at them.

use super::kind;
use super::sequence::{RANGE_END, RANGE_IS_EXHAUSTED, RANGE_START};
use crate::front::lower::memory::is_writable;
use crate::front::lower::value::{Object, Place};
use crate::front::lower::{Flow, Lowerer};
use crate::interface::iterator::IteratorKind::*;
use crate::interface::types::{RecordKind, Scalar, Type};
use crate::ir::Value;

/// Whether some iterator inside it is behind `&mut`.
fn borrows(ty: &Type) -> bool {
    let part = |position: usize| borrows(&ty.fields()[position].ty);
    match kind(ty) {
        None => ty.indirections() > 0,
        Some(Elements | Owned | Pieces(_) | RepeatN | Repeat | Round) => false,
        Some(Zip) => part(0) || part(1),
        Some(_) => part(0),
    }
}

impl Lowerer<'_> {
    /// How many items are left. An endless iterator has the most that a word can say.
    pub(super) fn length(&mut self, it: &Place) -> Flow<Value> {
        Ok(self.sequence(it)?.length(self.ir).unwrap_or(self.ir.constant(u64::MAX, 64)))
    }

    /// Drops up to `count` items.
    pub(super) fn discard(&mut self, it: &Place, count: Value, from_back: bool) -> Flow<()> {
        let count = self.ir.lesser(count, self.length(it)?);
        self.when(self.ir.is_nonzero(count), |this| this.advance(it, count, from_back))
    }

    /// `count` is at least one, and at most the length.
    pub(super) fn advance(&mut self, it: &Place, count: Value, from_back: bool) -> Flow<()> {
        if !is_writable(it) && !borrows(&it.ty) {
            return Ok(());
        }
        let ir = self.ir;
        let it = &self.peel(it.clone())?;
        let Some(kind) = kind(&it.ty) else { return self.advance_range(it, count, from_back) };
        let inner = &ir.field(it, 0);
        match (kind, from_back) {
            (Repeat | Round, _) => Ok(()),
            (Elements | Owned | Pieces(_) | RepeatN, false) => self.change(it, 0, |start| ir.add(start, count)),
            (Elements | Owned | Pieces(_) | RepeatN, true) => self.change(it, 1, |end| ir.sub(end, count)),
            (Rev, _) => self.advance(inner, count, !from_back),
            (Enumerate, false) => {
                self.change(it, 1, |number| ir.add(number, count))?;
                self.advance(inner, count, false)
            }
            (Take, false) => {
                self.change(it, 1, |left| ir.sub(left, count))?;
                self.advance(inner, count, false)
            }
            (Take, true) => {
                let length = self.length(it)?;
                self.change(it, 1, |_| ir.sub(length, count))
            }
            (Skip | StepBy, _) => self.advance_spaced(it, count, from_back),
            (Zip, _) => {
                let length = self.length(it)?;
                [0, 1].into_iter().try_for_each(|half| {
                    let half = ir.field(it, half);
                    let excess = if from_back { ir.sub(self.length(&half)?, length) } else { ir.usize(0) };
                    self.advance(&half, ir.add(count, excess), from_back)
                })
            }
            _ => self.advance(inner, count, from_back),
        }
    }

    fn advance_spaced(&mut self, it: &Place, count: Value, from_back: bool) -> Flow<()> {
        let ir = self.ir;
        let (inner, wait, step) = (&ir.field(it, 0), self.word_in(it, 1)?, self.word_in(it, 2)?);
        let position = |items| ir.add(wait, ir.mul(items, step));
        if from_back {
            let kept = position(ir.sub(self.length(it)?, count));
            let length = self.length(inner)?;
            return self.advance(inner, ir.sub(length, kept), true);
        }
        self.advance(inner, ir.increment(position(ir.decrement(count))), false)?;
        self.change(it, 1, |_| ir.decrement(step))
    }

    fn advance_range(&mut self, range: &Place, count: Value, from_back: bool) -> Flow<()> {
        let ir = self.ir;
        let (moving, other) = if from_back { (RANGE_END, RANGE_START) } else { (RANGE_START, RANGE_END) };
        let bound = self.read_field(range, moving)?;
        let bound = self.scalar(bound)?;
        let shift = |value| {
            let count = ir.resize(count, ir.width(value));
            if from_back { ir.sub(value, count) } else { ir.add(value, count) }
        };
        let mut moved = if bound.scalar == Scalar::Char {
            ir.char_at(shift(ir.char_rank(bound.value)))
        } else {
            shift(bound.value)
        };
        // An inclusive range cannot go past its end, which may be the type's.
        if range.ty.record_kind() == Some(RecordKind::Range { inclusive: true }) {
            let is_over = ir.equal(count, self.length(range)?);
            moved = ir.select(is_over, self.word_in(range, other)?, moved);
            self.write(&ir.field(range, RANGE_IS_EXHAUSTED), Object::bool(is_over))?;
        }
        self.write(&ir.field(range, moving), bound.with(moved).into())
    }

    /// An `nth` that finds nothing makes the bounds of a half-open range equal, even if they were the wrong way round.
    pub(super) fn close_range(&mut self, it: &Place, from_back: bool) -> Flow<()> {
        if !is_writable(it)
            || it.ty.record_kind() != Some(RecordKind::Range { inclusive: false })
            || it.ty.fields().len() < 2
        {
            return Ok(());
        }
        let (start, end) = (self.ir.field(it, RANGE_START), self.ir.field(it, RANGE_END));
        if from_back { self.copy(&end, &start) } else { self.copy(&start, &end) }
    }

    /// Changes a count, unless only something further inside is live.
    fn change(&mut self, it: &Place, position: usize, change: impl FnOnce(Value) -> Value) -> Flow<()> {
        let place = self.ir.field(it, position);
        if !is_writable(&place) {
            return Ok(());
        }
        let before = self.word_at(&place)?;
        self.write(&place, Object::usize(change(before)))
    }
}
