//! What the host and the hardware agree on: types, their bytes in memory, a kernel's parameters, and the registers.

pub mod bytes;
#[cfg(feature = "crates")]
mod crates;
pub mod data;
pub mod iterator;
pub mod probe;
pub mod registers;
pub mod signature;
pub mod streams;
pub mod sums;
pub mod types;
