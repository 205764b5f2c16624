//! What every stage needs: the error type, and a stack that is deep enough.

#[deny(missing_docs)]
pub mod error;
pub mod stack;
