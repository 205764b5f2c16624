//! The code that the attributes expand to.

mod check;
mod derives;
mod device;
mod kernel;
mod namesakes;
mod registry;
pub mod sibling;

pub use device::{companion, device, trait_methods};
pub use kernel::{Bodies, kernel, kernel_type};
