//! The code that the attributes expand to.

mod check;
mod derives;
mod device;
mod hooked;
mod kernel;
mod namesakes;
mod registry;
pub mod sibling;

pub use derives::device_copy;
pub use device::{companion, device, trait_methods};
pub use kernel::{Bodies, kernel, kernel_type};
