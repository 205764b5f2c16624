//! Rough sizes, for passes that weigh copying code against its gain.
//!
//! `unroll` and `fission` decide long before widths are final and operators are shared, when no real area is known.
//! These figures go by the kind of each statement alone. They are guesses, and that is safe: they only ever choose
//! between two ways to compute the same thing, or refuse a kernel that would grow too large.

use crate::config::tuning::analysis::cost as weight;
use crate::ir::{Expr, Operator, Stmt, StmtKind, walk};

/// The number of statements, nested ones included.
pub fn size(block: &[Stmt]) -> u64 {
    let mut count = 0;
    walk(block, &mut |_| count += 1);
    count
}

/// The area of one statement without its blocks, counted in adders.
pub fn cost(kind: &StmtKind) -> u64 {
    use Operator::*;
    match kind {
        StmtKind::Let { expr: Expr::Apply(operator, _), .. } => match operator {
            Not | Bits { .. } | SignExtend | Concat | ReverseBits => weight::WIRING,
            Mul | MulSigned => weight::MULTIPLY,
            FloatAdd | FloatSub | FloatMul | FloatRound(_) | FloatConvert | FloatToInt { .. } | IntToFloat { .. } => {
                weight::FLOAT
            }
            FloatMulAdd => weight::FLOAT_MULTIPLY_ADD,
            Div | Rem | DivSigned | RemSigned | FloatDiv | FloatSqrt => weight::DIVIDE,
            _ => weight::SIMPLE,
        },
        StmtKind::Load { .. } | StmtKind::Store { .. } | StmtKind::Atomic { .. } => weight::ACCESS,
        StmtKind::Transfer(_) => weight::SIMPLE,
        _ => 0,
    }
}
