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

pub use crate::syntax::front;
pub use call::generic_member;
pub use call::is_closure;
pub use derive::{ON_CHIP, device_copy};
pub use enums::{check_variants, discriminants, variant_pattern};
pub use macros::with_standard_macros;
pub use names::{hash, is_capitalised, is_free_function, is_work_item_function, scalar, scalar_type, sibling};
pub use standard::{iterator_methods, lists, operator_trait};

use crate::opaque;
use crate::syntax::{conditions, generic_arguments, input_types, quiet};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Block, Error, GenericParam, Generics, ImplItemFn, ItemFn, ItemImpl, Result, ReturnType, Signature, parse_quote,
};
use walker::Walker;

/// Gives each type parameter the bound that its description needs.
pub fn bound_generics(generics: &mut Generics) {
    let front = front();
    for param in generics.type_params_mut() {
        param.bounds.push(parse_quote!(#front::DeviceCopy));
    }
}

/// The same for a function, which may also take closures and iterators.
pub fn bound_function_generics(generics: &mut Generics) {
    let (front, opaque) = (front(), opaque::params(generics));
    for param in generics.type_params_mut().filter(|param| !opaque.contains(&param.ident)) {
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
    let result = if opaque::has_impl_trait(&result) { parse_quote!(impl ::core::marker::Sized) } else { result };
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
            #visibility fn capitalised_callee #generics(
                self, __given: #front::Witness<#params>, __result: #front::Witness<#result>,
            ) -> #front::Callee #where_clause {
                Self::__describe::<#arguments>(__given, __result)
            }
        }
    });
    let given: Vec<_> = (0..item.sig.inputs.len()).map(|position| format_ident!("__given{position}")).collect();
    Ok(quote! {
        #capitalised

        #[doc(hidden)]
        #quiet
        #visibility fn __describe #generics(__given: #front::Witness<#params>, _: #front::Witness<#result>)
            -> #front::Callee #where_clause
        {
            let __item = #name::<#arguments>;
            // Only a call can say which types stand for its `impl Trait`s.
            if false {
                loop {}
                let (#(#given,)*) = __given.value();
                __item(#(#given),*);
            }
            #front::Callee::Function(#function.of(__item))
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

/// The name of the function that describes a method which no probe can reach.
fn const_description(method: &Signature) -> Ident {
    format_ident!("__describe_{}", method.ident, span = Span::call_site())
}

/// Whether a method of an inherent `impl` block is described beside it, as it cannot answer a probe.
pub fn is_unprobed(method: &Signature) -> bool {
    let may_be_opaque = opaque::types(method).any(|ty| opaque::may_be_opaque(ty, &method.generics));
    method.constness.is_some() || opaque::first_in(method).is_some() || may_be_opaque && plain_param(method).is_none()
}

/// A type or a constant that the method is generic over, other than a closure or an iterator.
fn plain_param(method: &Signature) -> Option<&GenericParam> {
    let opaque = opaque::params(&method.generics);
    method.generics.params.iter().find(|param| match param {
        GenericParam::Type(param) => !opaque.contains(&param.ident),
        other => matches!(other, GenericParam::Const(_)),
    })
}

/// The items that stand beside an `impl` block for such a method.
pub fn unprobed_method(block: &ItemImpl, item: &ImplItemFn, gate: &TokenStream) -> Result<TokenStream> {
    if let Some(param) = plain_param(&item.sig) {
        let message = match item.sig.constness {
            Some(_) => "a `const` method of device code cannot be generic: remove the `const`",
            None => "a method with a closure or an iterator can have no other generics: make it a `#[device]` function",
        };
        return Err(Error::new_spanned(param, message));
    }
    let front = front();
    let quiet = quiet();
    let function = Walker::default().function(&item.sig, &item.block, gate, &quote!(__given))?;
    let method = &item.sig.ident;
    let own = &item.sig.generics;
    let (params, own_bounds) = (param_types(&item.sig), &own.where_clause);
    let given = opaque::stand_in(&params, own);
    let stand_ins = own.type_params().map(|syn::TypeParam { ident, .. }| opaque::stand_in(&parse_quote!(#ident), own));
    let stand_ins = quote!(#(#stand_ins),*);
    let identified = if item.sig.constness.is_some() {
        quote!(.of(Self::#method))
    } else {
        let arguments = input_types(&item.sig).map(|ty| opaque::stand_in(ty, own));
        quote!(.of_all_like({
            let item = Self::#method::<#stand_ins>;
            if false { loop {} item(#(#front::Witness::<#arguments>::NEW.value()),*); }
            item
        }))
    };
    let name = const_description(&item.sig);
    let hash = hash(&item.sig.ident);
    let conditions = conditions(&item.attrs);
    let (generics, _, where_clause) = block.generics.split_for_impl();
    let ty = &block.self_ty;
    Ok(quote! {
        #conditions
        #quiet
        impl #generics #ty #where_clause {
            fn #name #own(__given: #front::Witness<#params>) -> #front::Function #own_bounds {
                #function
            }
        }

        #conditions
        #quiet
        impl #generics #front::ConstMethod<#hash> for #ty #where_clause {
            fn describe() -> #front::Function {
                Self::#name::<#stand_ins>(#front::Witness::<#given>::NEW) #identified
            }
        }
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
