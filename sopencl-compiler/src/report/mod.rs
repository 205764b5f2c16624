//! What was built for a kernel, and what limits its speed: as text, and as an HTML page.

mod accesses;
mod channels;
mod fit;
pub mod html;
mod loops;
mod pace;
mod parts;
pub(crate) mod promises;
mod task;
#[deny(missing_docs)]
mod text;

use loops::LoopReport;
use task::{TaskReport, describe_memory};
pub use text::Report;
