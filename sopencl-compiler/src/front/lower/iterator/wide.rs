//! Ranges of 128-bit integers. No loop's counter is that wide, so they give one item after another.

use super::sequence::{RANGE_END, RANGE_IS_EXHAUSTED, RANGE_START};
use crate::front::lower::value::{Object, Place, Typed};
use crate::front::lower::{Flow, Lowerer};
use crate::interface::types::{RecordKind, Type};
use crate::ir::Value;

pub fn is_wide_range(ty: &Type) -> bool {
    matches!(ty.record_kind(), Some(RecordKind::Range { .. }))
        && matches!(ty.fields(), [start, ..] if matches!(start.ty, Type::Scalar(scalar) if scalar.is_wide()))
}

impl Lowerer<'_> {
    fn bound(&mut self, range: &Place, position: usize) -> Flow<Typed> {
        self.read_field(range, position).and_then(|bound| self.scalar(bound))
    }

    pub(super) fn is_any_in_wide(&mut self, range: &Place) -> Flow<Value> {
        let ir = self.ir;
        let fields = range.ty.fields().len();
        if fields <= RANGE_END {
            return Ok(ir.bit(true));
        }
        let (start, end) = (self.bound(range, RANGE_START)?, self.word_in(range, RANGE_END)?);
        if fields <= RANGE_IS_EXHAUSTED {
            return Ok(ir.less(start.value, end, start.signed()));
        }
        let is_exhausted = self.word_in(range, RANGE_IS_EXHAUSTED)?;
        Ok(ir.and(ir.at_most(start.value, end, start.signed()), ir.not(is_exhausted)))
    }

    /// The next item of a live range, as an `Option`.
    pub(super) fn pull_wide(&mut self, range: &Place, from_back: bool) -> Flow<Object> {
        let ir = self.ir;
        let is_any = self.is_any_in_wide(range)?;
        let (moving, other) = if from_back { (RANGE_END, RANGE_START) } else { (RANGE_START, RANGE_END) };
        let bound = self.bound(range, moving)?;
        let one = ir.integer(1, bound.scalar.bits());
        let moved = bound.with(if from_back { ir.sub(bound.value, one) } else { ir.add(bound.value, one) });
        let is_inclusive = range.ty.record_kind() == Some(RecordKind::Range { inclusive: true });
        self.when(is_any, |this| {
            if !is_inclusive {
                return this.write(&ir.field(range, moving), moved.into());
            }
            // It cannot go past its end, which may be the type's.
            let is_last = ir.equal(bound.value, this.word_in(range, other)?);
            this.write(&ir.field(range, RANGE_IS_EXHAUSTED), Object::bool(is_last))?;
            this.when(ir.not(is_last), |this| this.write(&ir.field(range, moving), moved.into()))
        })?;
        Ok(Object::option(is_any, if from_back && !is_inclusive { moved } else { bound }.into()))
    }
}
