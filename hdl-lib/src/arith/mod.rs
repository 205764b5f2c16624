//! Arithmetic: what each operator means, and the pipelined functional unit that computes it.
//!
//! Each operator is written once, as a combinational circuit. A delay model then cuts that circuit into as many
//! stages as the clock needs.

mod atomic;
mod bits;
mod circuit;
mod compare;
mod delay;
mod divide;
mod evaluate;
mod float;
mod format;
mod multiply;
mod normalize;
mod operator;
mod pipeline;
mod serial;
mod stages;
mod unit;

pub use delay::{delay_ps, logic_budget_ps};
pub use evaluate::Word;
pub use float::negate as negate_float;
pub use format::Format;
pub use operator::{Atomic, Operator, Rounding};
pub use serial::SerialDivider;
pub use stages::Timing;
pub use unit::{Operand, Unit, UnitSpec};
