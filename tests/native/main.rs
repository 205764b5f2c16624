//! The native run: twins mean what the same Rust means, and mistakes get errors that name their cause.
#![deny(warnings)]
#![forbid(unsafe_code)]

mod closures;
mod constants;
mod faults;
mod launches;
mod library;
mod meaning;
mod names;
mod order;
mod patterns;
mod races;
mod spelling;
mod stacks;
mod temporaries;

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

/// Declares a sequential kernel, and a test that holds it to the same body as a plain function.
macro_rules! same_as_plain_rust {
    ($($name:ident($v:ident) $body:block)*) => {$(
        #[test]
        fn $name() -> sopencl::Result<()> {
            #[kernel(group = [1])]
            fn twin($v: &mut [i32]) $body
            #[allow(clippy::all)]
            fn plain($v: &mut [i32]) $body
            let [mut got, mut want] = [[3, 1, 4, 1, 5, 2, 6, 0]; 2];
            twin::run_native(NdRange::single(), (&mut got,))?;
            plain(&mut want);
            assert_eq!(got, want);
            Ok(())
        }
    )*};
}
use same_as_plain_rust;

/// `file:line` for the line of the calling file that ends in the comment `// mark`.
macro_rules! marked {
    ($file:literal, $mark:expr) => {{
        let position = include_str!($file).lines().position(|line| line.ends_with(&format!("// {}", $mark)));
        format!("{}:{}", $file, position.expect("the mark is in the file") + 1)
    }};
}
use marked;
