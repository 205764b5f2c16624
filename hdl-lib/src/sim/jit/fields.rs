//! A net as a list of bit fields, so that slices and concatenations cost nothing until an operator needs whole limbs.

use super::limbs::{Graph, Limb};
use crate::mask;
use crate::netlist::Binary::{And, Mul, Or, ShiftLeft, ShiftRight};

/// `width` bits of a limb from `low` up.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub limb: Limb,
    pub low: u32,
    pub width: u32,
}

pub fn slice(fields: &[Field], low: u32, width: u32) -> Vec<Field> {
    let mut end = 0;
    let part = |field: &Field| {
        let start = end;
        end += field.width;
        let from = start.max(low);
        let to = end.min(low + width);
        (from < to).then(|| Field { limb: field.limb, low: field.low + from - start, width: to - from })
    };
    fields.iter().filter_map(part).collect()
}

pub fn concat<'a>(parts: impl Iterator<Item = &'a Field>) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for &part in parts {
        match fields.last_mut() {
            Some(last) if last.limb == part.limb && last.low + last.width == part.low => last.width += part.width,
            _ => fields.push(part),
        }
    }
    fields
}

/// One limb from fields of at most 64 bits in all.
pub fn gather(graph: &mut Graph, fields: &[Field]) -> Limb {
    let mut gathered = None;
    let mut position = 0;
    for copies in fields.chunk_by(Field::eq) {
        let field = copies[0];
        let count = copies.len() as u32;
        let placed = if count == 1 {
            place(graph, field, position)
        } else {
            let one = place(graph, field, 0);
            graph.with(Mul, one, (0..count).map(|copy| 1 << (position + copy * field.width)).sum())
        };
        gathered = Some(gathered.map_or(placed, |below| graph.alu(Or, below, placed)));
        position += count * field.width;
    }
    gathered.expect("no net has width zero")
}

/// The field alone, moved to `position`.
fn place(graph: &mut Graph, Field { limb, low, width }: Field, position: u32) -> Limb {
    if low <= position {
        let falls_off = low == 0 && position + width == 64;
        let bits = if falls_off { limb } else { graph.with(And, limb, mask(width) << low) };
        graph.with(ShiftLeft, bits, (position - low).into())
    } else {
        let shifted = graph.with(ShiftRight, limb, (low - position).into());
        graph.with(And, shifted, mask(width) << position)
    }
}
