//! The siblings of methods, by which a caller's lookup finds them. `sopencl_compiler::front::lookup` says how.

use crate::describe::{candidate, front, hash, is_unprobed, sibling};
use crate::opaque::has_impl_trait;
use crate::syntax::{conditions, mentions, quiet};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{FnArg, ImplItem, ImplItemFn, ItemImpl, ItemTrait, ReturnType, Signature, TraitItemFn, Type};

/// An `impl` block with the siblings of an inherent one. `is_described` says that its `const fn`s have descriptions.
pub fn of_inherent(block: &ItemImpl, is_described: bool) -> TokenStream {
    let sibling = |ImplItemFn { attrs, vis, sig, .. }: &ImplItemFn| {
        let form = match &*sig.receiver()?.ty {
            Type::Reference(reference) if reference.mutability.is_some() => quote!(ByMut),
            Type::Reference(_) => quote!(ByRef),
            _ => quote!(ByValue),
        };
        let name = hash(&sig.ident);
        let kind = if is_unprobed(sig) && is_described { quote!(InherentConst<Self, #name>) } else { quote!(Inherent) };
        let conditions = conditions(attrs);
        let sibling = function(sig, &form, &kind, |_| false);
        Some(quote!(#conditions #[doc(hidden)] #vis #sibling))
    };
    let methods =
        || block.items.iter().filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None });
    let quiet = quiet();
    let (generics, _, bounds) = block.generics.split_for_impl();
    let ty = &block.self_ty;
    let is_candidate = |method: &ImplItemFn| {
        let conditions = conditions(&method.attrs);
        let candidate = method.sig.receiver().and(candidate(&method.sig.ident))?;
        Some(quote!(#conditions #quiet impl #generics #candidate for #ty #bounds {}))
    };
    let (siblings, candidates) = (methods().filter_map(sibling), methods().filter_map(is_candidate));
    quote!(#quiet impl #generics #ty #bounds { #(#siblings)* } #(#candidates)*)
}

/// The sibling of a trait's method, as a default method of that trait.
pub fn of_trait(declaration: &ItemTrait, method: &TraitItemFn) -> Option<TokenStream> {
    let form = if let Type::Reference(_) = *method.sig.receiver()?.ty { quote!(FirstByRef) } else { quote!(First) };
    let names = |generics: &syn::Generics| -> Vec<Ident> {
        let types = generics.type_params().map(|param| param.ident.clone());
        let lifetimes = generics.lifetimes().map(|param| param.lifetime.ident.clone());
        types.chain(generics.const_params().map(|param| param.ident.clone())).chain(lifetimes).collect()
    };
    let (of_trait, of_method) = (names(&declaration.generics), names(&method.sig.generics));
    // A type may have a generic trait several times over, and the arguments tell which is meant.
    let decides = |ty: &Type| {
        mentions(ty.to_token_stream(), &of_trait) && !mentions(ty.to_token_stream(), &of_method) && !has_impl_trait(ty)
    };
    let name = hash(&declaration.ident);
    let quiet = quiet();
    let conditions = conditions(&method.attrs);
    let sibling = function(&method.sig, &form, &quote!(OfTrait<#name>), decides);
    Some(quote!(#conditions #[doc(hidden)] #quiet #sibling))
}

/// It gives a hint for each argument, and for the result, whose type `decides`.
fn function(
    signature: &Signature,
    form: &TokenStream,
    kind: &TokenStream,
    decides: impl Fn(&Type) -> bool,
) -> TokenStream {
    let front = front();
    let name = sibling(&signature.ident, signature.inputs.len() - 1);
    let params = signature
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(param) = input { Some(Some(&*param.ty)) } else { None });
    let result = if let ReturnType::Type(_, ty) = &signature.output { Some(&**ty) } else { None };
    let hints = params.chain([result]).rfold(quote!(()), |rest, ty| match ty.filter(|ty| decides(ty)) {
        Some(ty) => quote!((#front::Witness<#ty>, #rest)),
        None => quote!(((), #rest)),
    });
    quote! {
        fn #name(&self) -> #front::lookup::Sibling<#front::lookup::#form, #front::lookup::#kind, #hints> {
            #front::lookup::Sibling::NEW
        }
    }
}
