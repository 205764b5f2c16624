//! Stores an enum or a `Result` to a buffer, where its variants lie over each other.
//!
//! Only the live variant may be written. A branch for each variant would do that, but stores that may overlap must wait
//! for each other, and cannot be gathered into bursts. So each piece of memory gets one store, whose value and
//! condition come from all the variants that have something there.

use super::memory::is_large;
use super::value::{Object, Place, Region};
use super::{Flow, Lowerer};
use crate::interface::sums::TAG;
use crate::interface::types::{RecordKind, Scalar, Type};
use crate::ir::Value;
use std::collections::BTreeMap;

/// What there is to store of one value.
#[derive(Default)]
struct Parts {
    scalars: Vec<Piece>,
    /// The large arrays, each with its condition, its destination and its source. They are copied by loops.
    arrays: Vec<(Value, Place, Place)>,
}

#[derive(Clone, Copy)]
struct Piece {
    offset: usize,
    bytes: usize,
    value: Value,
    is_live: Value,
}

/// Whether only the live variant of what `place` holds may be written. A `None` writes a payload too, since that keeps
/// its stores free of conditions.
pub fn is_overlaid(place: &Place) -> bool {
    let is_in_buffer = place.targets.iter().any(|target| matches!(target.region, Region::Buffer { .. }));
    is_in_buffer && place.ty.is_sum() && place.ty.record_kind() != Some(RecordKind::Option)
}

/// The most bytes in a store, such that any two stores cover the same bytes or none in common.
fn grain(pieces: &[Piece]) -> usize {
    let mut narrowest = BTreeMap::new();
    for piece in pieces {
        for byte in piece.offset..piece.offset + piece.bytes {
            narrowest.entry(byte).and_modify(|bytes| *bytes = piece.bytes.min(*bytes)).or_insert(piece.bytes);
        }
    }
    let under = |piece: &Piece| {
        let bytes = piece.bytes;
        narrowest.range(piece.offset..piece.offset + bytes).map(|(_, &other)| other).filter(move |&other| other < bytes)
    };
    pieces.iter().flat_map(under).min().unwrap_or(usize::MAX)
}

impl Lowerer<'_> {
    /// Copies the tag and the live variant.
    pub fn copy_live(&mut self, to: &Place, from: &Place) -> Flow<()> {
        let ir = self.ir;
        let mut parts = Parts::default();
        self.gather(to, from, 0, ir.bit(true), &mut parts)?;
        let grain = grain(&parts.scalars);
        let mut stores = BTreeMap::<usize, Piece>::new();
        for Piece { offset, bytes: whole, value, is_live } in parts.scalars {
            let bytes = whole.min(grain);
            for at in (0..whole).step_by(bytes) {
                let value = ir.bits(value, 8 * at as u32, 8 * bytes as u32);
                let new = Piece { offset: offset + at, bytes, value, is_live };
                let merge = |old: &mut Piece| {
                    (old.value, old.is_live) = (ir.select(is_live, value, old.value), ir.or(is_live, old.is_live));
                };
                stores.entry(new.offset).and_modify(merge).or_insert(new);
            }
        }
        for Piece { offset: at, bytes, value, is_live } in stores.into_values() {
            let piece = Object::scalar(value, Scalar::Int { bits: 8 * bytes as u32, signed: false });
            let mut place = Place { ty: piece.ty.clone(), ..to.clone() };
            for target in &mut place.targets {
                if let Region::Buffer { offset, .. } = &mut target.region {
                    *offset += at;
                }
            }
            let piece = self.hold("value", piece);
            self.when(is_live, |this| this.copy(&place, &piece))?;
        }
        parts.arrays.iter().try_for_each(|(is_live, to, from)| self.when(*is_live, |this| this.copy(to, from)))
    }

    /// Notes what to store of a part that lies at `offset`.
    fn gather(&mut self, to: &Place, from: &Place, offset: usize, is_live: Value, parts: &mut Parts) -> Flow<()> {
        let ir = self.ir;
        match &to.ty {
            _ if ir.as_constant(is_live) == Some(0) || from.ty.is_never() => {}
            Type::Record(record) => {
                let tag = to.ty.is_sum().then(|| self.tag(from)).transpose()?;
                for (at, field) in record.fields.iter().enumerate() {
                    let has_it = tag.filter(|_| at != TAG).map_or(ir.bit(true), |tag| ir.has_field(&from.ty, tag, at));
                    let (to, from) = (ir.field(to, at), ir.field(from, at));
                    self.gather(&to, &from, offset + field.offset, ir.and(is_live, has_it), parts)?;
                }
            }
            Type::Array(element, length) if !is_large(&to.ty) => {
                for at in 0..*length {
                    let (to, from) = (ir.element(to, ir.usize(at)), ir.element(from, ir.usize(at)));
                    self.gather(&to, &from, offset + at * element.size(), is_live, parts)?;
                }
            }
            Type::Scalar(scalar) => {
                let value = self.read(from)?;
                let value = ir.extend(self.scalar(value)?.value, 8 * scalar.bytes() as u32, scalar.is_signed());
                parts.scalars.push(Piece { offset, bytes: scalar.bytes(), value, is_live });
            }
            _ => parts.arrays.push((is_live, to.clone(), from.clone())),
        }
        Ok(())
    }
}
