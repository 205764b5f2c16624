//! The entries that tell `compile` which `impl` blocks are device code. See `sopencl_compiler::front::DeviceMethod`.

use super::namesakes::namesakes;
use crate::describe::front;
use crate::syntax::quiet;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{ImplItem, ItemImpl};

/// Items for the body of a method of `block`. `kind` is a variant of `MethodKind`.
pub fn entry(block: &ItemImpl, kind: &TokenStream) -> TokenStream {
    let front = front();
    let constants = block.generics.const_params().map(|param| param.ident.to_string());
    quote! {
        #[allow(dead_code)]
        struct __Inside;
        #front::submit!(#front::DeviceMethod {
            inside: ::core::any::type_name::<__Inside>,
            constants: &[#(#constants),*],
            kind: #front::MethodKind::#kind,
        });
    }
}

/// Items to stand beside an `impl` of a trait.
pub fn beside_trait_impl(block: &ItemImpl, of_trait: &syn::Path) -> TokenStream {
    let methods =
        block.items.iter().filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None });
    if methods.clone().next().is_none() {
        let quiet = quiet();
        let (generics, _, bounds) = block.generics.split_for_impl();
        let ty = &block.self_ty;
        let name = of_trait.segments.last().map(|last| last.ident.unraw().to_string());
        let params = &block.generics.params;
        let (entry, arguments) = (entry(block, &quote!(EmptyBlockOf(#name))), block.generics.split_for_impl().1);
        return quote! {
            #quiet
            const _: () = {
                trait Empty<#params> #bounds { fn block(); }
                impl #generics Empty #arguments for #ty #bounds { fn block() { #entry } }
            };
        };
    }
    // A call by path needs no check, as rustc's path for the callee says which it is.
    let with_receiver = methods.filter(|method| method.sig.receiver().is_some());
    let names: Vec<_> = with_receiver.map(|method| method.sig.ident.unraw().to_string()).collect();
    namesakes(&block.self_ty, &block.generics, &names).unwrap_or_default()
}
