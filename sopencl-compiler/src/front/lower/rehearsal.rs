//! Lowers code only to learn something of it, such as the type that a closure gives, which rustc cannot describe.
//!
//! A rehearsal has IR of its own, which is thrown away. Its inputs are unknown, so what it finds holds for all values.

use super::builder::{Builder, FrameKind};
use super::instance::Activation;
use super::value::{Column, Object, Place, leaves};
use super::{Flow, Halt, Lowerer};
use crate::interface::types::Type;
use crate::ir::{Block, MemoryKind, Sharing, Value};
use std::mem::take;

impl Lowerer<'_> {
    pub fn rehearse<T>(&mut self, lower: impl FnOnce(&mut Lowerer) -> Flow<T>) -> Flow<T> {
        let ir = Builder::new(self.ir.site.get());
        let activation = Activation::new(self.activation.instance.clone(), 0, self.activation.is_library);
        let mut rehearsal = Lowerer {
            callers: take(&mut self.callers),
            closures: take(&mut self.closures),
            iterators: take(&mut self.iterators),
            recursion: self.recursion,
            expressions: self.expressions,
            is_rehearsal: true,
            ..Lowerer::new(&ir, self.elementary, activation)
        };
        let outcome = lower(&mut rehearsal);
        let Lowerer { callers, closures, iterators, expressions, .. } = rehearsal;
        (self.callers, self.closures, self.iterators, self.expressions) = (callers, closures, iterators, expressions);
        outcome
    }

    /// The statements that `lower` makes.
    pub fn apart(&mut self, lower: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<Block> {
        let depth = self.ir.open(FrameKind::Body);
        lower(self).or_else(Halt::unless_diverged)?;
        self.land(depth)?;
        Ok(self.ir.close(depth).block)
    }

    /// Whether there is an item. A rehearsal never rules one out, as it must see an item to learn its type.
    pub fn possibly(&self, is_some: Value) -> Value {
        if self.is_rehearsal && self.ir.as_constant(is_some) == Some(0) { self.ir.fresh(1) } else { is_some }
    }

    /// Any value of the type.
    pub fn unknown(&mut self, ty: &Type) -> Flow<Object> {
        let column = |(leaf, _): (&Type, usize)| match leaf {
            Type::Scalar(scalar) => Ok(Column::Word(self.ir.fresh(scalar.bits()))),
            Type::Reference { target, .. } => Ok(Column::Reference(self.anywhere(target)?.into())),
            _ => self.ill_typed("a value"),
        };
        Ok(Object::new(ty.clone(), leaves(ty).into_iter().map(column).collect::<Flow<_>>()?))
    }

    fn anywhere(&mut self, ty: &Type) -> Flow<Place> {
        let ir = self.ir;
        // One element will do for an array, which may be too large for the chip.
        let held = ty.element().map_or_else(|| ty.clone(), |element| Type::array(element.clone(), 1));
        let place = if held.has_reference() || held.size() == 0 {
            let value = self.unknown(&held)?;
            self.variable("value", value, ir.depth())?
        } else {
            let memory = ir.memory("value", MemoryKind::Array { width: 8, length: 1, sharing: Sharing::Private });
            ir.buffer_place("value", held, memory)
        };
        let length = if let Type::Array(_, length) = ty { ir.usize(*length) } else { ir.fresh(64) };
        Ok(Place { ty: ty.clone(), length, ..place })
    }
}
