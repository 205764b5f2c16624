//! The native run: twins mean what the same Rust means, and mistakes get errors that name their cause.
#![deny(warnings)]
#![forbid(unsafe_code)]

mod faults;
mod launches;
mod meaning;
mod races;
mod spelling;
mod stacks;

use sopencl::Result;
use sopencl::prelude::*;

#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("expected {kind:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "no {word:?} in: {error}");
    }
}

/// `file:line` for the line of the calling file that ends in the comment `// mark`.
macro_rules! marked {
    ($file:literal, $mark:expr) => {{
        let position = include_str!($file).lines().position(|line| line.ends_with(&format!("// {}", $mark)));
        format!("{}:{}", $file, position.expect("the mark is in the file") + 1)
    }};
}
use marked;
