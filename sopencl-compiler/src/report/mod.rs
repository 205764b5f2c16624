//! What was built for a kernel, and what limits its speed: as text, and as an HTML page.

mod accesses;
mod fit;
pub mod html;
mod parts;
#[deny(missing_docs)]
mod text;

pub use text::Report;
use text::{LoopReport, describe_memory};
