//! Facts about a kernel. Each analysis takes about linear time and changes nothing.

mod affine;
mod cost;
mod definitions;
mod effects;
mod floats;
mod flow;
mod indices;
mod range;
mod ranges;
mod uniformity;

pub use affine::{Affine, Affines};
pub use cost::{cost, size};
pub use definitions::Definitions;
pub use effects::{Effects, defined_in, for_each_use};
pub use flow::{DataFlow, Graph, from_arrays};
pub use indices::Indices;
pub use range::Range;
pub use ranges::Ranges;
pub use uniformity::Uniformity;
