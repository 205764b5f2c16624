//! Preloads: data that is read once in a launch and then kept, with no tags.
//!
//! [`table`] keeps the whole of a small buffer in RAM, for ports that read it often. [`once`] is for a port that makes
//! one request in a launch, and keeps only that request's elements. [`register`] keeps a buffer of one element
//! that is written too.

pub mod once;
pub mod register;
pub mod table;
