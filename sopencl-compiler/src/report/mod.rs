//! What was built for a kernel, and what limits its speed: as text, and as an HTML page.

mod accesses;
pub mod html;
#[deny(missing_docs)]
mod text;

pub use text::Report;
use text::{LoopReport, describe_memory};
