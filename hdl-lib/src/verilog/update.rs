//! Prints the statement that loads a register.
//!
//! A flip-flop has a synchronous set or reset that takes no LUT, but it acts before the enable. So Yosys uses it only
//! where the constant is chosen first:
//!
//! ```text
//! if (steps) count <= wraps ? 0 : next;                             a LUT for each bit
//! if (steps & wraps) count <= 0; else if (steps) count <= next;     one LUT
//! ```

use super::expression::Expressions;
use super::hierarchy::Shape;
use crate::netlist::{Net, Op};

/// That of the register called `name`.
pub fn update(
    expressions: &mut Expressions<'_>,
    shape: &Shape<'_>,
    name: &str,
    next: Net,
    enable: Option<Net>,
) -> String {
    let Some(enable) = enable else { return format!("{name} <= {};", expressions.whole(next)) };
    let Some(Choice { select, is_inverted, constant, other }) = Choice::of(shape, next) else {
        return format!("if ({}) {name} <= {};", expressions.whole(enable), expressions.whole(next));
    };
    let [enable, select] = [enable, select].map(|net| expressions.operand(net));
    let select = if is_inverted { format!("!({select})") } else { select };
    let [constant, other] = [constant, other].map(|net| expressions.whole(net));
    format!("if ({enable} && {select}) {name} <= {constant}; else if ({enable}) {name} <= {other};")
}

/// A multiplexer of words, one of which has constant bits.
struct Choice {
    select: Net,
    /// That word is chosen while `select` is clear.
    is_inverted: bool,
    constant: Net,
    other: Net,
}

impl Choice {
    fn of(shape: &Shape<'_>, net: Net) -> Option<Self> {
        let Some(Op::Mux([select, if_set, if_clear])) = shape.signals[net].op else { return None };
        let is_inverted = constant_bits(shape, if_clear) > constant_bits(shape, if_set);
        let (constant, other) = if is_inverted { (if_clear, if_set) } else { (if_set, if_clear) };
        (constant_bits(shape, constant) > 1).then_some(Self { select, is_inverted, constant, other })
    }
}

fn constant_bits(shape: &Shape<'_>, net: Net) -> u32 {
    match &shape.signals[net].op {
        Some(Op::Constant(_)) => shape.signals[net].width,
        Some(Op::Concat(parts)) => parts.iter().map(|&part| constant_bits(shape, part)).sum(),
        _ => 0,
    }
}
