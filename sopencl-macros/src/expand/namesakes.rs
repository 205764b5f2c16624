//! Checks for inherent methods that would hide a trait's. `sopencl_compiler::front::Namesakes` has the other half.
//!
//! The path `Type::name` prefers an inherent method, as a call does. In a module where no other trait is in scope, it
//! otherwise finds a constant.

use crate::describe::{front, iterator_methods, scalar_type};
use crate::syntax::{mentions, quiet};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{GenericParam, Generics, Type, parse_quote};

/// A generic type is checked with each of these for all of its type parameters.
const SAMPLES: &str = "bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64";

/// An entry for the methods `names` of `ty`, and for those that come with them.
pub fn namesakes(ty: &Type, generics: &Generics, names: &[String]) -> Option<TokenStream> {
    let Type::Path(syn::TypePath { path, .. }) = ty else { return None };
    if names.is_empty() {
        return None;
    }
    // A generic method cannot be named without its arguments, and these have many.
    let last = path.segments.last()?.ident.to_string();
    if !path.segments.last()?.arguments.is_none() && (last == "Option" || last == "Result" || last.starts_with("Range"))
    {
        return None;
    }
    let (ty, generics) = &without_lifetimes(ty, generics);
    let (declared, arguments, bounds) = generics.split_for_impl();
    // Neither `Self` nor an elided lifetime can be repeated outside of its block.
    if mentions(quote!(#declared #bounds), &[format_ident!("Self")]) || quote!(#ty).to_string().contains('&') {
        return None;
    }
    let front = front();
    let quiet = quiet();
    let names = with_provided(names);
    let idents: Vec<_> = names.iter().map(|name| Ident::new_raw(name, Span::call_site())).collect();
    let params = generics.params.iter().map(unbounded).collect::<Option<Vec<_>>>()?;
    let samples = SAMPLES.split(' ').take(if generics.type_params().next().is_some() { usize::MAX } else { 1 });
    let check = |sample: &str| {
        let (check, sample) = (format_ident!("Check_{sample}"), format_ident!("{sample}"));
        let arguments = generics.params.iter().map(|param| argument(param, &sample));
        let named = quote!(Named<#(#arguments),*>);
        // With `for`, a bound that does not hold is no error. It leaves `NoCheck` in sight.
        let items = quote! {
            struct #check;
            impl #check where for<'a> Key: #named {
                fn __check() -> ::core::option::Option<#front::Checked> {
                    let inherent = ::std::vec![#(#front::is_inherent(<<Key as #named>::Owner>::#idents)),*];
                    ::core::option::Option::Some((::core::any::type_name::<<Key as #named>::Owner>(), inherent))
                }
            }
        };
        (check, items)
    };
    let (checks, items): (Vec<_>, Vec<_>) = samples.map(check).unzip();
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
                trait NoCheck { fn __check() -> ::core::option::Option<#front::Checked> { ::core::option::Option::None } }
                impl<T> NoCheck for T {}
                #(#items)*
                #front::submit!(#front::Namesakes { module: ::core::module_path!(), names: &[#(#names),*], checks: &[#(#checks::__check),*] });
            }
        };
    })
}

/// The instance in which every lifetime is `'static`. A lifetime never decides which methods a type has.
fn without_lifetimes(ty: &Type, generics: &Generics) -> (Type, Generics) {
    struct Lengthen;
    impl VisitMut for Lengthen {
        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            *lifetime = parse_quote!('static);
        }

        fn visit_bound_lifetimes_mut(&mut self, _: &mut syn::BoundLifetimes) {}
    }
    let (mut ty, mut generics) = (ty.clone(), generics.clone());
    generics.params = generics.params.into_iter().filter(|it| !matches!(it, GenericParam::Lifetime(_))).collect();
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!('static)));
    Lengthen.visit_type_mut(&mut ty);
    Lengthen.visit_generics_mut(&mut generics);
    (ty, generics)
}

fn with_provided(names: &[String]) -> Vec<&str> {
    let provided = |name: &String| match &**name {
        "eq" => vec!["ne"],
        "partial_cmp" => vec!["lt", "le", "gt", "ge"],
        "next" => iterator_methods().collect(),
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
