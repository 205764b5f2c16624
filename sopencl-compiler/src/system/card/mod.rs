//! One kind of system: an FPGA on a card, with memory banks of its own behind a DMA link.
//!
//! [`Layout`] gives each array a channel, and decides which can stream while the kernel runs. At each launch the host
//! asks it for the [`Share`]s: which words each stretch of the launch can touch.

mod footprint;
mod hardware;
mod interval;
mod layout;

pub use footprint::{Share, Step};
pub(super) use hardware::OnCard;
pub use layout::{Channel, Layout};
