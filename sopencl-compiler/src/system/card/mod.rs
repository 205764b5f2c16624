//! What the compiler adds for a card: a channel for each array, and which words each part of a launch can touch.

mod footprint;
mod layout;
mod span;

pub use footprint::{Share, Step};
pub use layout::{Channel, Layout};
