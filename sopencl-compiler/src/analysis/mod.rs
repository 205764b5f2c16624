//! Facts about a kernel, for the passes and for the stage that builds its dataflow graph.
//!
//! | question | ask |
//! | --- | --- |
//! | Which words can this value be? | [`Ranges`], [`SignedRanges`] |
//! | How far apart are these two indices? How does this one move through its nest of loops? | [`Patterns`] |
//! | In which iterations can these two accesses touch one word? | [`Nests`] |
//! | By how little can an iteration move this carried value? | [`distances`] |
//! | Which operator gave this value? Does this condition imply that one? | [`Definitions`] |
//! | Which values may change if this one does? | [`Dependences`] |
//! | Do these two values feed each other through a loop? | [`Recurrences`] |
//! | May this inner loop run past the exit of the outer one? | [`Searches`] |
//! | Is this value the same for a whole group? | [`Uniformity`] |
//! | Which memories does this code touch? | [`Effects`] |
//! | Roughly how large is this code? | [`cost()`], [`size`] |
//!
//! An analysis changes nothing, and its answers speak only of the kernel that it was made from: a pass numbers all
//! values afresh, so the next pass analyses again. Apart from the costs, which are guesses, every answer errs on the
//! safe side. A range may be too wide and an implication may be missed, but what is claimed is true.

mod affine;
mod cost;
mod definitions;
mod dependences;
mod effects;
mod floats;
mod forms;
mod graph;
mod nests;
mod patterns;
mod polynomial;
mod range;
mod ranges;
mod recurrences;
mod searches;
mod signed;
mod steps;
mod uniformity;

pub use affine::Affines;
pub use cost::{cost, size};
pub use definitions::{Definitions, Literal};
pub use dependences::{Dependences, from_arrays, index_arithmetic};
pub use effects::{Effects, defined_in, for_each_use};
pub use forms::WORD_BITS;
pub use graph::Digraph;
pub use nests::{Nests, Pair, Reference};
pub use patterns::{Motion, Pattern, Patterns};
pub use polynomial::Polynomial;
pub use range::Range;
pub use ranges::Ranges;
pub use recurrences::Recurrences;
pub use searches::Searches;
pub use signed::SignedRanges;
pub use steps::{Distance, distances};
pub use uniformity::Uniformity;
