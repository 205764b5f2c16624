//! The passes that reshape loop nests. None changes a bit: each word still gets the same operations in the same order.

pub mod annotate;
pub mod defer;
pub mod delinearize;
pub mod distribute;
pub mod final_values;
pub mod flatten;
pub mod fuse;
pub mod registers;
pub mod reorder;
pub mod scratchpad;
pub mod skew;
pub mod unselect;
