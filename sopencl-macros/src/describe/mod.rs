//! Describes a function to the compiler: its syntax tree as a constant, and witnesses for what rustc infers.
//!
//! One walk over the body does both. It gives the tree, and rewrites the body in place into the copy that never runs,
//! in which literals, constants and calls are tied to witnesses. `sopencl_compiler::front` has the other half.

mod call;
mod control;
mod crates;
mod derive;
mod enums;
mod expr;
mod listing;
mod macros;
mod method;
mod names;
mod operator;
mod pattern;
mod scope;
mod standard;
mod variant;
mod walker;
mod witnesses;

pub use call::is_closure;
pub use derive::device_copy;
pub use enums::{check_variants, discriminants, variant_pattern};
pub use macros::with_standard_macros;
pub use names::{hash, is_capitalised, is_free_function, is_work_item_function, scalar, scalar_type, sibling};
pub use standard::{lists, operator_trait};

use crate::syntax::{conditions, generic_arguments, quiet};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Block, Error, FnArg, Generics, ImplItemFn, ItemFn, ItemImpl, Result, ReturnType, Signature, parse_quote};
use walker::Walker;

/// The path of the compiler's half.
pub fn front() -> TokenStream {
    quote!(::sopencl::__private::front)
}

/// Gives each type parameter the bound that its description needs.
pub fn bound_generics(generics: &mut Generics) {
    let front = front();
    for param in generics.type_params_mut() {
        param.bounds.push(parse_quote!(#front::DeviceCopy));
    }
}

/// A `Site` literal for the line of `span`.
pub fn site(span: Span) -> TokenStream {
    let front = front();
    let (file, line) = position(span);
    quote!(#front::Site { file: #file, line: #line })
}

fn position(span: Span) -> (String, u32) {
    if !proc_macro::is_available() {
        return (String::new(), 0);
    }
    let span = span.unwrap();
    (span.file(), span.line() as u32)
}

/// An expression that gives the `Function`, wherever the signature's generics are in scope.
///
/// `gate.pass(x)` must be `x`, but have rustc's error type where the user's body has a type error.
pub fn function(signature: &Signature, body: &Block, gate: &TokenStream) -> Result<TokenStream> {
    let front = front();
    let params = param_types(signature);
    Walker::default().function(signature, body, gate, &quote!(#front::Witness::<#params>::NEW))
}

/// The associated function `__describe` of the struct that has the helper's name.
pub fn helper(item: &ItemFn, gate: &TokenStream) -> Result<TokenStream> {
    let front = front();
    let params = param_types(&item.sig);
    let result = result_type(&item.sig);
    let function = Walker::default().function(&item.sig, &item.block, gate, &quote!(__given))?;
    let (generics, where_clause) = (&item.sig.generics, &item.sig.generics.where_clause);
    let visibility = &item.vis;
    let quiet = quiet();
    let name = &item.sig.ident;
    let arguments = generic_arguments(generics);
    let capitalised = is_capitalised(name).then(|| {
        quote! {
            #[doc(hidden)]
            #quiet
            #visibility fn __describe_capitalised #generics(
                self, __given: #front::Witness<#params>, __result: #front::Witness<#result>,
            ) -> #front::Callee #where_clause {
                Self::__describe::<#arguments>(__given, __result)
            }
        }
    });
    Ok(quote! {
        #capitalised

        #[doc(hidden)]
        #quiet
        #visibility fn __describe #generics(__given: #front::Witness<#params>, _: #front::Witness<#result>)
            -> #front::Callee #where_clause
        {
            #front::Callee::Function(#function.of(#name::<#arguments>))
        }
    })
}

/// The statement that opens a method's body and answers probes.
pub fn method(signature: &Signature, body: &Block, gate: &TokenStream) -> Result<TokenStream> {
    let front = front();
    let function = function(signature, body, gate)?;
    Ok(quote! {
        if #front::is_probing() {
            return #front::report(|| #function);
        }
    })
}

/// The trait that lets decoys apply to a type with an inherent method of this name, where they need one.
pub fn candidate(method: &Ident) -> Option<TokenStream> {
    let class = Ident::new(standard::candidate_class(&method.unraw().to_string())?, Span::call_site());
    let front = front();
    let name = hash(method);
    Some(quote!(#front::lookup::Candidate<#front::class::#class, #name>))
}

/// The name of the function that describes a `const` method.
fn const_description(method: &Signature) -> Ident {
    format_ident!("__describe_{}", method.ident, span = Span::call_site())
}

/// The items that stand beside an `impl` block for one of its `const fn`s, which cannot answer a probe itself.
pub fn const_method(block: &ItemImpl, item: &ImplItemFn, gate: &TokenStream) -> Result<TokenStream> {
    if let Some(param) = item.sig.generics.params.iter().find(|param| !matches!(param, syn::GenericParam::Lifetime(_)))
    {
        return Err(Error::new_spanned(param, "a `const` method of device code cannot be generic: remove the `const`"));
    }
    let front = front();
    let quiet = quiet();
    let function = function(&item.sig, &item.block, gate)?;
    let method = &item.sig.ident;
    let name = const_description(&item.sig);
    let hash = hash(&item.sig.ident);
    let lifetimes = &item.sig.generics;
    let conditions = conditions(&item.attrs);
    let (generics, _, where_clause) = block.generics.split_for_impl();
    let ty = &block.self_ty;
    Ok(quote! {
        #conditions
        #quiet
        impl #generics #ty #where_clause {
            fn #name #lifetimes() -> #front::Function {
                #function.of(Self::#method)
            }
        }

        #conditions
        #quiet
        impl #generics #front::ConstMethod<#hash> for #ty #where_clause {
            fn describe() -> #front::Function {
                Self::#name()
            }
        }
    })
}

fn input_types(signature: &Signature) -> impl Iterator<Item = &syn::Type> {
    signature.inputs.iter().map(|input| match input {
        FnArg::Receiver(receiver) => &*receiver.ty,
        FnArg::Typed(typed) => &*typed.ty,
    })
}

fn param_types(signature: &Signature) -> syn::Type {
    let types = input_types(signature);
    parse_quote!((#(#types,)*))
}

fn result_type(signature: &Signature) -> syn::Type {
    match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) => (**ty).clone(),
    }
}
