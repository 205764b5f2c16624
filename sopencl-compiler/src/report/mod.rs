//! What was built for a kernel, and what limits its speed: as text, and as an HTML page.

mod accesses;
mod fit;
pub mod html;
mod loops;
mod parts;
pub(crate) mod promises;
#[deny(missing_docs)]
mod text;

use loops::LoopReport;
pub use text::Report;
use text::describe_memory;
