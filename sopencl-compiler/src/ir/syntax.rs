//! What the printer and the parser agree on: which names need no quotes, and which widths go without saying.

use super::{Kernel, Memory, MemoryKind, Operator};

/// The width of a constant index that shows none.
pub const INDEX_WIDTH: u32 = 32;

pub fn starts_name(letter: char) -> bool {
    letter.is_alphabetic() || letter == '_'
}

/// The two marks are for `r#type` and `work-item`.
pub fn continues_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '#' | '-')
}

/// The width of a constant operand that shows none. `variable_width` is that of the first operand that is no constant.
pub fn operand_width(operator: Operator, position: usize, result_width: u32, variable_width: Option<u32>) -> u32 {
    use Operator::*;
    match operator {
        Select if position == 0 => 1,
        Equal | Less | LessSigned | FloatEqual | FloatLess | FloatLessEqual => variable_width.unwrap_or(result_width),
        _ => result_width,
    }
}

/// The width of a stored constant that shows none: a word of an array, or a whole element of a buffer.
pub fn stored_width(kernel: &Kernel, memory: Memory) -> u32 {
    match kernel.memories[memory].kind {
        MemoryKind::Array { width, .. } | MemoryKind::Table { width, .. } => width,
        MemoryKind::Buffer(param) => kernel.signature.params[param].kind.element_bytes().saturating_mul(8),
        MemoryKind::Channels => 0,
    }
}
