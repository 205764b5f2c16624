//! Preloads: data that is read once in a launch and then kept, with no tags.
//!
//! [`table`] keeps the whole of a small buffer in RAM, for ports that read it often. [`once`] is for a port that makes
//! one request in a launch, and keeps only that request's elements.

pub mod once;
pub mod table;
