//! `#[kernel]`, `#[device]` and `#[derive(DeviceCopy)]`. Use them through the `sopencl` crate.
//!
//! An item is parsed, validated and expanded. Its body goes into the expansion three times: untouched, for rustc to
//! check; as the native twin; and as a description for the compiler. After an error, a stub takes their place.

#![deny(missing_docs)]

mod describe;
mod expand;
mod fallback;
mod opaque;
mod parse;
mod syntax;
mod twin;
mod validate;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, Item, parse_macro_input};

/// Makes a function the code of one work-item.
///
/// The function becomes a type of the same name, visibility and generics, with two functions:
/// `compile(&Config) -> Result<Design<Self>>` lowers it to hardware, and `run_native(range, args) -> Result<()>` runs
/// it as rustc compiled it. Its parameters are values, `&[T]`, `&mut [T]` and references to arrays.
///
/// `#[kernel(group = [16, 16])]` fixes the size of a work-group; `group = [1]` is a sequential task.
///
/// In the body, `#[local] let mut tile: [f32; 64];` declares memory that a work-group shares, and `#[unroll]` or
/// `#[unroll(4)]` unrolls a loop. With `#[ii(2)]` on a loop, `compile` fails unless it can start every two cycles.
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(item, |item| expand::kernel(arguments.into(), item), fallback::kernel)
}

/// Lets kernels call a function, the methods and operators of an `impl` block, or the methods of a trait.
///
/// Above the `#[derive]` of a struct or an enum, it lets them use the derived comparisons and `clone`. On a struct
/// without `DeviceCopy`, it admits that to the inside of kernels, where it may hold references.
///
/// The code stays callable from the host, unless it uses a work-item function, `barrier()` or `#[local]`.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(item, |item| expand::device(arguments.into(), item), fallback::device)
}

/// Lets a `#[repr(C)]` or `#[repr(transparent)]` struct, or a field-less enum, be a value or a buffer's element.
#[proc_macro_derive(DeviceCopy, attributes(device_derives))]
pub fn device_copy(item: TokenStream) -> TokenStream {
    expand::device_copy(&parse_macro_input!(item as DeriveInput)).unwrap_or_else(Error::into_compile_error).into()
}

fn attribute(
    tokens: TokenStream,
    expand: impl FnOnce(Item) -> syn::Result<proc_macro2::TokenStream>,
    fallback: fn(Item, &Error) -> proc_macro2::TokenStream,
) -> TokenStream {
    match parse::item(tokens.into()) {
        Ok(item) => expand(item.clone()).unwrap_or_else(|error| fallback(item, &error)).into(),
        Err(error) => error.into_compile_error().into(),
    }
}
