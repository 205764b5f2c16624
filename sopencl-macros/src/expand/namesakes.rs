//! Looks for inherent methods that would hide a trait's. No lookup at a call can tell the two apart.
//!
//! The path `Type::name` prefers an inherent method, as a call does. In a module where no other trait is in scope, it
//! otherwise finds a constant.

use crate::describe::{front, scalar_type};
use crate::syntax::{mentions, quiet};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{GenericParam, Generics, Type};

/// A generic type is looked at with each of these for all of its type parameters.
const SAMPLES: &str = "bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64";

/// An entry for the methods `names` of `ty`, and for those that come with them.
pub fn namesakes(ty: &Type, generics: &Generics, names: &[String]) -> Option<TokenStream> {
    let Type::Path(syn::TypePath { path, .. }) = ty else { return None };
    // A generic method cannot be named without its arguments, and these have many.
    let last = path.segments.last()?.ident.to_string();
    if !path.segments.last()?.arguments.is_none() && (last == "Option" || last.starts_with("Range")) {
        return None;
    }
    let (declared, arguments, bounds) = generics.split_for_impl();
    // Neither `Self` nor an elided lifetime can be repeated outside of its block.
    if mentions(quote!(#declared #bounds), &[format_ident!("Self")]) || quote!(#ty).to_string().contains(['&', '\'']) {
        return None;
    }
    let (front, quiet, names) = (front(), quiet(), with_provided(names));
    let idents: Vec<_> = names.iter().map(|name| Ident::new_raw(name, Span::call_site())).collect();
    let params = generics.params.iter().map(unbounded).collect::<Option<Vec<_>>>()?;
    let samples = SAMPLES.split(' ').take(if generics.type_params().next().is_some() { usize::MAX } else { 1 });
    let look = |sample: &str| {
        let (look, sample) = (format_ident!("Look_{sample}"), format_ident!("{sample}"));
        let arguments = generics.params.iter().map(|param| argument(param, &sample));
        let named = quote!(Named<#(#arguments),*>);
        // With `for`, a bound that does not hold is no error. It leaves `NoLook` in sight.
        let items = quote! {
            struct #look;
            impl #look where for<'a> Key: #named {
                fn __look() -> ::core::option::Option<#front::Look> {
                    let inherent = ::std::vec![#(#front::is_inherent(<<Key as #named>::Owner>::#idents)),*];
                    ::core::option::Option::Some((::core::any::type_name::<<Key as #named>::Owner>(), inherent))
                }
            }
        };
        (look, items)
    };
    let (looks, items): (Vec<_>, Vec<_>) = samples.map(look).unzip();
    Some(quote! {
        #quiet
        const _: () = {
            impl #declared __namesakes::Named #arguments for __namesakes::Key #bounds {
                type Owner = #ty;
            }

            #[no_implicit_prelude]
            mod __namesakes {
                pub(super) struct Key;
                pub(super) trait Named<#(#params),*> { type Owner: ?::core::marker::Sized; }
                trait Absent { #(const #idents: #front::NoNamesake = #front::NoNamesake;)* }
                impl<T: ?::core::marker::Sized> Absent for T {}
                trait NoLook { fn __look() -> ::core::option::Option<#front::Look> { ::core::option::Option::None } }
                impl<T> NoLook for T {}
                #(#items)*
                #front::submit!(#front::Namesakes { names: &[#(#names),*], looks: &[#(#looks::__look),*] });
            }
        };
    })
}

fn with_provided(names: &[String]) -> Vec<&str> {
    let provided = |name: &String| match &**name {
        "eq" => vec!["ne"],
        "partial_cmp" => vec!["lt", "le", "gt", "ge"],
        "cmp" => vec!["min", "max", "clamp"],
        _ => Vec::new(),
    };
    let mut all: Vec<&str> = names.iter().flat_map(provided).chain(names.iter().map(String::as_str)).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The parameter as a module can declare it that sees none of the user's names.
fn unbounded(param: &GenericParam) -> Option<TokenStream> {
    match param {
        GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(#ident: ?::core::marker::Sized)),
        GenericParam::Lifetime(syn::LifetimeParam { lifetime, .. }) => Some(quote!(#lifetime)),
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => scalar_type(ty).map(|_| quote!(const #ident: #ty)),
    }
}

fn argument(param: &GenericParam, sample: &Ident) -> TokenStream {
    match param {
        GenericParam::Type(_) => quote!(#sample),
        GenericParam::Lifetime(_) => quote!('static),
        GenericParam::Const(syn::ConstParam { ty, .. }) => match quote!(#ty).to_string().as_str() {
            "bool" => quote!(true),
            "char" => quote!('a'),
            _ => quote!(1),
        },
    }
}
