//! The twins of `const fn`s.
//!
//! A `const fn` can call nothing of the runtime, so it stays as it is. Its twin is a second function, to which the
//! twins of its callers are diverted: `functions` and `methods` in `sopencl_runtime::native` say how.

use crate::describe::hash;
use crate::opaque;
use crate::syntax::{is_attribute, private, quiet};
use proc_macro2::{Group, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Block, FnArg, GenericParam, Generics, Ident, ImplItemFn, ItemFn, ItemImpl, Signature, Type};

/// The members of a helper's struct through which a caller finds what to call.
pub fn helper_members(helper: &ItemFn, gate: &TokenStream) -> TokenStream {
    let private = private();
    let quiet = quiet();
    let visibility = &helper.vis;
    let name = &helper.sig.ident;
    let Signature { generics, inputs, output, constness, .. } = &helper.sig;
    let arguments = generic_names(generics);
    let where_clause = &generics.where_clause;
    let types = inputs.iter().map(param_type);
    let helper_type = quote!(#private::functions::Helper);
    let signature =
        quote!(#generics(__callee: &impl ::core::marker::Sized) -> #helper_type<fn(#(#types),*) #output> #where_clause);
    let member =
        |name: TokenStream, body: TokenStream| quote!(#[doc(hidden)] #quiet #visibility fn #name #signature { #body });
    if opaque::types(&helper.sig).any(opaque::has_impl_trait) {
        let itself = quote!(#private::functions::NoTwin);
        let signature = quote!(#generics(_: &impl ::core::marker::Sized) -> #itself #where_clause);
        return quote!(#[doc(hidden)] #quiet #visibility fn __generic_twin #signature { #itself });
    }
    if constness.is_none() {
        return if arguments.is_empty() {
            TokenStream::new()
        } else {
            member(quote!(__generic_twin), quote!(#helper_type::ITSELF))
        };
    }
    let twin = copy(&helper.sig, Ident::new("__native", Span::call_site()), &helper.block, gate);
    let body = quote!(#twin #helper_type::new(__callee, &#name::<#(#arguments),*>, __native::<#(#arguments),*>));
    let for_generics = member(quote!(__generic_twin), quote!(Self::__twin::<#(#arguments),*>(__callee)));
    [member(quote!(__twin), body), for_generics].into_iter().collect()
}

/// The items that stand beside an `impl` block for one of its `const fn`s.
pub fn const_method(block: &ItemImpl, method: &ImplItemFn, gate: &TokenStream) -> TokenStream {
    let private = private();
    let quiet = quiet();
    let name = &method.sig.ident;
    let ty = &block.self_ty;
    let hash = hash(name);
    let (generics, _, bounds) = block.generics.split_for_impl();
    let twin_name = format_ident!("__twin_{}", name, span = Span::call_site());
    let twin = copy(&method.sig, twin_name.clone(), &method.block, gate);
    // Sound, as the twin has the same signature.
    let entry = quote!(unsafe { #private::functions::Entry::new(&<#ty>::#name, <#ty>::#twin_name as *const ()) });
    let by_path = generic_names(&method.sig.generics).is_empty().then(|| {
        if block.generics.params.is_empty() {
            quote!(#private::functions::submit!(#private::functions::Registered(#hash, || #entry));)
        } else {
            quote!(impl #generics #private::functions::HasStandIn<#hash> for #ty #bounds {
                fn entry() -> #private::functions::Entry { #entry }
            })
        }
    });
    let by_method = stand_in(block, method, &twin_name);
    let conditions = method.attrs.iter().filter(|attribute| is_attribute(attribute, "cfg"));
    quote! {
        #(#conditions)*
        #quiet
        const _: () = {
            impl #generics #ty #bounds { #twin }
            #by_path
            #by_method
        };
    }
}

/// A wrapper of the method's type, whose own method of that name calls the twin.
fn stand_in(block: &ItemImpl, method: &ImplItemFn, twin: &Ident) -> Option<TokenStream> {
    let private = private();
    let ty = &block.self_ty;
    let visibility = &method.vis;
    let hash = hash(&method.sig.ident);
    let (mode, receiver, this) = match &*method.sig.receiver()?.ty {
        Type::Reference(syn::TypeReference { lifetime, mutability, .. }) => (
            if mutability.is_some() { quote!(ByMut) } else { quote!(ByRef) },
            quote!(&#lifetime #mutability self),
            quote!(&#mutability self.0),
        ),
        _ => (quote!(ByValue), quote!(self), quote!(self.0)),
    };
    let names: Vec<_> = (1..method.sig.inputs.len()).map(|position| format_ident!("__argument{position}")).collect();
    let types = method.sig.inputs.iter().skip(1).map(param_type);
    let Signature { ident, generics: own, output, .. } = &method.sig;
    let where_clause = &own.where_clause;
    let arguments = generic_names(own);
    let signature = spell_self(quote!(#own(#receiver #(, #names: #types)*) #output #where_clause), ty);
    let (generics, _, bounds) = block.generics.split_for_impl();
    let bounds_outside = spell_self(bounds.to_token_stream(), ty);
    // The method is as private as the original, so it cannot be reached where rustc passes that one over.
    Some(quote! {
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #[repr(transparent)]
        pub struct __StandIn<T>(T);

        impl #generics __StandIn<#ty> #bounds_outside {
            #visibility fn #ident #signature {
                <#ty>::#twin::<#(#arguments),*>(#this #(, #names)*)
            }
        }

        unsafe impl #generics #private::methods::Diverted<#hash, #private::methods::#mode, __StandIn<#ty>> for #ty #bounds {}
    })
}

/// A function that is not `const`, and whose body is the twin.
fn copy(signature: &Signature, name: Ident, body: &Block, gate: &TokenStream) -> TokenStream {
    let mut signature = Signature { constness: None, abi: None, ..signature.clone() };
    let twin = super::function(&mut signature, body, gate);
    signature.ident = name;
    quote!(#signature { #twin })
}

fn param_type(input: &FnArg) -> &Type {
    match input {
        FnArg::Receiver(receiver) => &receiver.ty,
        FnArg::Typed(param) => &param.ty,
    }
}

/// The names of the types and constants. Lifetimes are left to inference.
fn generic_names(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    names.collect()
}

/// Writes `ty` for each `Self`.
fn spell_self(tokens: TokenStream, ty: &Type) -> TokenStream {
    let mut tokens = tokens.into_iter().peekable();
    let mut spelt = TokenStream::new();
    while let Some(token) = tokens.next() {
        let starts_path = matches!(tokens.peek(), Some(TokenTree::Punct(colon)) if colon.as_char() == ':' && colon.spacing() == Spacing::Joint);
        match token {
            TokenTree::Ident(name) if name == "Self" && starts_path => spelt.extend(quote!(<#ty>)),
            TokenTree::Ident(name) if name == "Self" => ty.to_tokens(&mut spelt),
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), spell_self(group.stream(), ty)).to_tokens(&mut spelt)
            }
            token => token.to_tokens(&mut spelt),
        }
    }
    spelt
}
