//! The constants behind the compiler's choices, by stage, each with its reason.
//!
//! Any of them may change cycles, area or compile time. None may change a result: a constant that correctness rests on
//! stands beside the code that it protects, and so does a limit past which a kernel is refused.

pub mod analysis;
pub mod card;
pub mod channels;
pub mod dataflow;
pub mod flatten;
pub mod front;
pub mod lanes;
pub mod memory;
pub mod passes;
pub mod queues;
pub mod relays;
pub mod report;
pub mod scratchpad;
pub mod sharing;
pub mod systolic;
pub mod tile;
pub mod walks;
