//! Finds the comparisons of neighbouring indices with one length, which can share a subtractor.
//!
//! ```text
//! a = less i + 1, length         room = sub length, i
//! b = less i + 2, length    =>   a = !borrow & (room >> 2 != 0 | 1 < room:2)
//!                                b = !borrow & (room >> 2 != 0 | 2 < room:2)
//! ```
//!
//! This holds where no sum wraps. The taps of a stencil and the lanes of a loop ask such questions.

use crate::analysis::{Definitions, Ranges, WORD_BITS};
use crate::config::tuning::passes::FARTHEST_NEIGHBOUR;
use crate::ir::{Expr, Kernel, Operator, StmtKind, Value, walk};
use std::collections::HashMap;

/// The comparison `base + offset < limit`.
#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub base: Value,
    pub offset: u64,
    pub limit: Value,
    /// Holds the offsets of all that have this base and this limit.
    pub offset_bits: u32,
}

/// By the results of the comparisons.
pub(super) fn find(kernel: &Kernel, ranges: &Ranges, definitions: &Definitions) -> HashMap<Value, Neighbour> {
    let values = &kernel.values;
    let unpadded = |value: Value| match definitions.operands(value, Operator::Bits { low: 0 }) {
        Some([short]) if values.width(short) < values.width(value) => short,
        _ => value,
    };
    let offset_sum = |sum: Value| {
        let [base, offset] = definitions.operands(sum, Operator::Add)?;
        let is_exact = ranges.get(base).lost_in_sum(ranges.get(offset), values.width(sum)) == Some(0);
        Some((unpadded(base), values.as_constant(offset).filter(|&it| is_exact && it <= FARTHEST_NEIGHBOUR)?))
    };
    let mut groups: HashMap<(Value, Value), Vec<(Value, u64)>> = HashMap::new();
    walk(&kernel.body, &mut |stmt| {
        let StmtKind::Let { result, expr: Expr::Apply(Operator::Less, operands) } = &stmt.kind else { return };
        let (index, limit) = (unpadded(operands[0]), unpadded(operands[1]));
        let (base, offset) = offset_sum(index).unwrap_or((index, 0));
        let are_variables = values.as_constant(base).or(values.as_constant(limit)).is_none();
        if are_variables && ranges.get(limit).bits() <= WORD_BITS {
            groups.entry((base, limit)).or_default().push((*result, offset));
        }
    });
    let mut neighbours = HashMap::new();
    for ((base, limit), members) in groups.into_iter().filter(|(_, members)| members.len() > 1) {
        let offset_bits = members.iter().map(|&(_, offset)| hdl_lib::bits_for(offset)).fold(1, u32::max);
        let neighbour = |(result, offset)| (result, Neighbour { base, offset, limit, offset_bits });
        neighbours.extend(members.into_iter().map(neighbour));
    }
    neighbours
}
