//! What the host passes to a kernel: a range of work-items, and a value, a buffer or a stream for each parameter.

#[doc(hidden)]
mod argument;
mod header;
#[doc(hidden)]
mod ports;
mod range;

pub use argument::{Argument, View};
pub(crate) use argument::{LONGEST_BUFFER, Role};
pub use header::Header;
pub(crate) use header::refuse_launch;
pub use ports::Parameter;
pub(crate) use ports::Stream;
pub(crate) use range::Layout;
pub use range::NdRange;
