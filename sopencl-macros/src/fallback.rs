//! What stands beside an error in place of the expansion, so that no other error follows from it.

use crate::expand::{Bodies, companion, kernel_type, sibling, trait_methods};
use crate::parse;
use crate::syntax::{is_attribute, private};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Block, Error, ImplItem, Item, parse_quote};

pub fn kernel(item: Item, error: &Error) -> TokenStream {
    let mut function = match item {
        Item::Fn(function) if function.sig.receiver().is_none() => function,
        other => return device(other, error),
    };
    parse::elide_lifetimes(&mut function);
    parse::name_impl_traits(&mut function.sig);
    let body = || quote!(::core::panic!());
    let bodies = Bodies { header: body(), function: body(), arguments: body(), work_item: body() };
    let error = error.to_compile_error();
    let stub = kernel_type(&function, &TokenStream::new(), bodies);
    quote!(#error #stub)
}

pub fn device(mut item: Item, error: &Error) -> TokenStream {
    let mut description = None;
    match &mut item {
        Item::Fn(function) => {
            empty(&mut function.attrs, &mut function.block, error);
            description = function.sig.receiver().is_none().then(|| no_description(function));
        }
        Item::Impl(block) => {
            for item in &mut block.items {
                if let ImplItem::Fn(method) = item {
                    empty(&mut method.attrs, &mut method.block, error);
                }
            }
            description = block.trait_.is_none().then(|| sibling::of_inherent(block, false));
        }
        Item::Trait(declaration) => {
            let original = declaration.clone();
            let mut siblings = Vec::new();
            for method in trait_methods(declaration) {
                siblings.extend(sibling::of_trait(&original, method).map(syn::TraitItem::Verbatim));
                method.default.iter_mut().for_each(|body| empty(&mut method.attrs, body, error));
            }
            declaration.items.extend(siblings);
        }
        _ => {}
    }
    let error = error.to_compile_error();
    quote!(#error #item #description)
}

/// The error itself is the body, as only that has any type, even an `impl Trait`. rustc reports it just once.
fn empty(attributes: &mut Vec<Attribute>, body: &mut Block, error: &Error) {
    attributes.retain(|attribute| !is_attribute(attribute, "device"));
    attributes.push(parse_quote!(#[allow(unused)]));
    let error = error.to_compile_error();
    *body = parse_quote!({ #error });
}

/// What a kernel that calls this helper looks for.
fn no_description(helper: &syn::ItemFn) -> TokenStream {
    let private = private();
    let members = quote! {
        pub fn __describe<A, R>(_: #private::front::Witness<A>, _: #private::front::Witness<R>) -> #private::front::Callee {
            ::core::panic!()
        }

        pub fn capitalised_callee<A, R>(self, a: #private::front::Witness<A>, r: #private::front::Witness<R>) -> #private::front::Callee {
            Self::__describe(a, r)
        }
    };
    companion(helper, &members)
}
