//! The methods that wrap an iterator in another. They only make its record: [`super::feed`] says what each means.

use super::counted::Effects;
use super::{iterator, kind};
use crate::front::lower::value::Object;
use crate::front::lower::{Flow, Lowerer};
use crate::interface::iterator::IteratorKind::{self, *};
use crate::interface::types::{RecordKind, Type};

/// Whether it surely gives nothing more once it has given `None`.
fn is_fused(ty: &Type) -> bool {
    let ty = ty.pointee();
    let part = |position: usize| is_fused(&ty.fields()[position].ty);
    match kind(ty) {
        None => matches!(ty.record_kind(), Some(RecordKind::Range { .. } | RecordKind::Receiver)),
        Some(Elements | Owned | Pieces(_) | RepeatN | Repeat | RepeatWith | Successors | Flatten | Fuse | Round) => {
            true
        }
        Some(FromFn | MapWhile | Scan) => false,
        Some(Zip | Chain) => part(0) && part(1),
        Some(_) => part(0),
    }
}

impl Lowerer<'_> {
    /// None if `name` is no adaptor.
    pub(super) fn adapt(&mut self, name: &str, inner: &Object, arguments: &[Object]) -> Flow<Option<Object>> {
        let ir = self.ir;
        let (no, number) = (Object::bool(ir.bit(false)), |value| Object::usize(ir.usize(value)));
        let wrap =
            |kind: IteratorKind, fields: &[Object]| iterator(kind, [std::slice::from_ref(inner), fields].concat());
        Ok(Some(match (name, arguments) {
            ("copied", []) => wrap(Copied, &[]),
            ("cloned", []) => {
                let item = self.item_type(&inner.ty)?;
                item.parts().try_for_each(|target| self.check_clone(target))?;
                wrap(Copied, &[])
            }
            ("rev", []) => wrap(Rev, &[]),
            ("map", [_]) => wrap(Map, arguments),
            ("inspect", [_]) => wrap(Inspect, arguments),
            ("filter", [_]) => wrap(Filter, arguments),
            ("filter_map", [_]) => wrap(FilterMap, arguments),
            ("map_while", [_]) => wrap(MapWhile, arguments),
            ("take_while", [test]) => wrap(TakeWhile, &[test.clone(), no]),
            ("skip_while", [test]) => wrap(SkipWhile, &[test.clone(), no]),
            ("scan", [state, step]) => wrap(Scan, &[step.clone(), state.clone()]),
            ("enumerate", []) => wrap(Enumerate, &[number(0)]),
            ("take", [_]) => wrap(Take, arguments),
            ("skip", [count]) => wrap(Skip, &[count.clone(), number(1)]),
            ("step_by", [step]) => {
                let step = self.not_zero(step, "`step_by` needs a step that is not zero")?;
                wrap(StepBy, &[number(0), Object::usize(step)])
            }
            ("zip", [second]) => self.zip(inner.clone(), second.clone())?,
            ("chain", [second]) => {
                // A `chain` never asks its first half again once that has ended.
                let first =
                    if self.takes_past_its_end(&inner.ty)? { wrap(Fuse, &[no]) } else { self.fused(inner.clone()) };
                iterator(Chain, [first, self.iterator_of(second.clone())?])
            }
            ("cycle", []) if self.is_pure(&inner.ty)? => {
                self.check_clone(&inner.ty).map(|()| wrap(Round, &[number(0)]))?
            }
            ("cycle", []) => self.check_clone(&inner.ty).map(|()| wrap(Cycle, std::slice::from_ref(inner)))?,
            ("flatten", []) => self.flatten(inner.clone())?,
            ("flat_map", [_]) => self.flatten(wrap(Map, arguments))?,
            ("fuse", []) => self.fused(inner.clone()),
            ("peekable", []) => {
                let item = self.item_type(&inner.ty)?;
                wrap(Peekable, &[no, self.none_of(&item)?])
            }
            _ => return Ok(None),
        }))
    }

    /// Whether it holds a `zip` that shows each time it is asked, by taking an item of its first iterator.
    fn takes_past_its_end(&mut self, ty: &Type) -> Flow<bool> {
        let ty = ty.pointee();
        match kind(ty) {
            Some(Zip) if self.effects(&ty.fields()[0].ty)? != Effects::None => Ok(true),
            Some(_) => ty.parts().try_fold(false, |found, part| Ok(found || self.takes_past_its_end(part)?)),
            None => Ok(false),
        }
    }

    fn fused(&self, inner: Object) -> Object {
        if is_fused(&inner.ty) { inner } else { iterator(Fuse, [inner, Object::bool(self.ir.bit(false))]) }
    }

    fn flatten(&mut self, outer: Object) -> Flow<Object> {
        let item = self.item_type(&outer.ty)?;
        let begun = self.rehearse(|this| {
            let item = this.unknown(&item)?;
            Ok(this.iterator_of(item)?.ty)
        })?;
        Ok(iterator(Flatten, [self.fused(outer), self.none_of(&begun)?]))
    }
}
