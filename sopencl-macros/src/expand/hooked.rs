//! The methods of `Clone`, `PartialOrd` and `Ord` that `#[device]` writes in rustc's stead: derived and provided ones.
//!
//! Each means what the standard one does, and starts with a hook. So a probe can prove that `a.max(b)` reaches it, and
//! no inherent method of that name. `PartialEq` stays derived, as a constant in a pattern needs that.

use crate::describe::{discriminants, front, variant_pattern};
use crate::syntax::{mentions, quiet};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Data, DeriveInput, Field, FnArg, ImplItem, ItemImpl, Member, Type, parse_quote};

/// The traits whose derives [`derived`] replaces.
pub const TRAITS: [&str; 3] = ["Clone", "PartialOrd", "Ord"];

/// An `impl` of each of [`TRAITS`] among `derives`.
pub fn derived(input: &DeriveInput, derives: &[Ident]) -> TokenStream {
    let is_copy = derives.iter().any(|name| name == "Copy");
    let implement = |name: &Ident| {
        let (of_trait, methods) = match name.to_string().as_str() {
            "Clone" => (quote!(::core::clone::Clone), vec![clone(input, is_copy)]),
            "PartialOrd" => {
                (quote!(::core::cmp::PartialOrd), [vec![partial_cmp(input)], comparisons(&quote!(&Self))].concat())
            }
            "Ord" => (quote!(::core::cmp::Ord), [vec![cmp(input)], extremes()].concat()),
            _ => return None,
        };
        let mut generics = input.generics.clone();
        let bounds = bounded_types(input).into_iter().map(|ty| -> syn::WherePredicate { parse_quote!(#ty: #of_trait) });
        generics.make_where_clause().predicates.extend(bounds);
        let (params, arguments, bounds) = generics.split_for_impl();
        let ty = &input.ident;
        // With the derive's span, so that a missing supertrait is reported there.
        let header = quote_spanned!(name.span()=> impl #params #of_trait for #ty #arguments #bounds);
        let quiet = quiet();
        Some(quote!(#[automatically_derived] #quiet #header { #(#methods)* }))
    };
    derives.iter().filter_map(implement).collect()
}

/// The provided methods that an `impl` of `PartialOrd` or `Ord` leaves out.
///
/// Only the spelling shows that the trait is the standard one. If it is missed, calls that need a hook are refused.
pub fn provided(block: &ItemImpl) -> Vec<ImplItem> {
    let Some((_, path, _)) = &block.trait_ else { return Vec::new() };
    let names: Vec<_> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    let (modules, of_trait) = names.split_at(names.len() - 1);
    if !modules.iter().all(|module| matches!(module.as_str(), "std" | "core" | "cmp")) {
        return Vec::new();
    }
    let written = |name: &str| {
        block.items.iter().find_map(|item| match item {
            ImplItem::Fn(method) if method.sig.ident == name => Some(&method.sig),
            _ => None,
        })
    };
    let other_operand = |required: &str| {
        let gives_ordering = |it: &&syn::Signature| mentions(it.output.to_token_stream(), &[format_ident!("Ordering")]);
        let signature = written(required).filter(gives_ordering).filter(|it| it.generics.params.is_empty())?;
        if let FnArg::Typed(other) = signature.inputs.get(1)? { Some(other.ty.to_token_stream()) } else { None }
    };
    let methods = match of_trait[0].as_str() {
        "PartialOrd" => other_operand("partial_cmp").map(|other| comparisons(&other)),
        "Ord" => other_operand("cmp").map(|_| extremes()),
        _ => None,
    };
    let missing = methods.into_iter().flatten().filter(|method| written(method.name).is_none());
    missing.map(|method| ImplItem::Verbatim(method.to_token_stream())).collect()
}

#[derive(Clone)]
struct Method {
    name: &'static str,
    /// What stands between its name and its body.
    signature: TokenStream,
    body: TokenStream,
}

impl ToTokens for Method {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let front = front();
        let quiet = quiet();
        let name = format_ident!("{}", self.name);
        let Self { name: text, signature, body } = self;
        tokens.extend(quote! {
            #quiet #[inline] #[track_caller]
            fn #name #signature {
                #front::report_standard(#text);
                #body
            }
        });
    }
}

fn comparisons(other: &TokenStream) -> Vec<Method> {
    let method = |name, test: TokenStream| Method {
        name,
        signature: quote!((&self, __other: #other) -> ::core::primitive::bool),
        body: quote!(::core::cmp::PartialOrd::partial_cmp(self, __other).is_some_and(::core::cmp::Ordering::#test)),
    };
    vec![
        method("lt", quote!(is_lt)),
        method("le", quote!(is_le)),
        method("gt", quote!(is_gt)),
        method("ge", quote!(is_ge)),
    ]
}

fn extremes() -> Vec<Method> {
    let method = |name, params: TokenStream, body| Method {
        name,
        signature: quote!((self, #params) -> Self where for<'__any> Self: ::core::marker::Sized),
        body,
    };
    let clamp = quote! {
        ::core::assert!(__min <= __max, "assertion failed: min <= max");
        if self < __min { __min } else if self > __max { __max } else { self }
    };
    vec![
        method("min", quote!(__other: Self), quote!(if __other < self { __other } else { self })),
        method("max", quote!(__other: Self), quote!(if __other < self { self } else { __other })),
        method("clamp", quote!(__min: Self, __max: Self), clamp),
    ]
}

fn clone(input: &DeriveInput, is_copy: bool) -> Method {
    let body = match &input.data {
        // As in rustc's derive, the fields' own `clone` is then not called.
        _ if is_copy && input.generics.type_params().next().is_none() => quote!(*self),
        Data::Enum(choice) => {
            let arms = choice.variants.iter().map(|variant| {
                let (pattern, fields) = variant_pattern(variant, "field");
                let (name, members) = (&variant.ident, variant.fields.members());
                quote!(#pattern => Self::#name { #(#members: ::core::clone::Clone::clone(#fields)),* },)
            });
            quote!(match self { #(#arms)* })
        }
        _ => {
            let clone = |(it, ty): (Member, &Type)| {
                let this = quote!(self);
                let span = ty.span();
                quote_spanned!(span=> #it: ::core::clone::Clone::clone(&#this.#it))
            };
            let fields = fields(input).map(clone);
            quote!(Self { #(#fields),* })
        }
    };
    Method { name: "clone", signature: quote!((&self) -> Self), body }
}

fn partial_cmp(input: &DeriveInput) -> Method {
    let equal = quote!(::core::option::Option::Some(::core::cmp::Ordering::Equal));
    Method {
        name: "partial_cmp",
        signature: quote!((&self, __other: &Self) -> ::core::option::Option<::core::cmp::Ordering>),
        body: lexicographic(input, &quote!(::core::cmp::PartialOrd::partial_cmp), &equal),
    }
}

fn cmp(input: &DeriveInput) -> Method {
    Method {
        name: "cmp",
        signature: quote!((&self, __other: &Self) -> ::core::cmp::Ordering),
        body: lexicographic(input, &quote!(::core::cmp::Ord::cmp), &quote!(::core::cmp::Ordering::Equal)),
    }
}

/// Applies `compare` to the discriminants, and to each field until one is not `equal`.
fn lexicographic(input: &DeriveInput, compare: &TokenStream, equal: &TokenStream) -> TokenStream {
    let (this, other) = (quote!(self), quote!(__other));
    let step = |operands| quote!(match #compare #operands { #equal => {} __unequal => return __unequal });
    if let Data::Enum(choice) = &input.data {
        let alike = choice.variants.iter().filter(|variant| !variant.fields.is_empty()).map(|variant| {
            let ((left, ours), (right, theirs)) = (variant_pattern(variant, "left"), variant_pattern(variant, "right"));
            let operands = |((a, b), field): (_, &Field)| quote_spanned!(field.ty.span()=> (#a, #b));
            let steps = ours.iter().zip(&theirs).zip(&variant.fields).map(operands).map(step);
            quote!(if let (#left, #right) = (#this, #other) { #(#steps)* })
        });
        let (names, values) = (choice.variants.iter().map(|variant| &variant.ident), discriminants(input, choice));
        return quote! {
            #(#alike)*
            let __discriminant = |__value: &Self| match __value { #(Self::#names { .. } => #values,)* };
            #compare(&__discriminant(#this), &__discriminant(#other))
        };
    }
    let steps = fields(input).map(|(member, ty)| step(quote_spanned!(ty.span()=> (&#this.#member, &#other.#member))));
    quote!(#(#steps)* #equal)
}

fn fields(input: &DeriveInput) -> impl Iterator<Item = (Member, &Type)> {
    let fields = match &input.data {
        Data::Struct(record) => vec![&record.fields],
        Data::Enum(choice) => choice.variants.iter().map(|variant| &variant.fields).collect(),
        Data::Union(_) => Vec::new(),
    };
    fields.into_iter().flat_map(|fields| fields.members().zip(fields.iter().map(|field| &field.ty)))
}

/// The types that rustc's derives require the trait of: each parameter `T`, and each `T::Name` in a field.
fn bounded_types(input: &DeriveInput) -> Vec<TokenStream> {
    struct Search<'a> {
        params: &'a [&'a Ident],
        found: Vec<TokenStream>,
    }
    impl Visit<'_> for Search<'_> {
        fn visit_type_path(&mut self, ty: &syn::TypePath) {
            let segments = &ty.path.segments;
            if ty.qself.is_none() && segments.len() > 1 && self.params.contains(&&segments[0].ident) {
                self.found.push(ty.to_token_stream());
            }
            visit::visit_type_path(self, ty);
        }
    }
    let params: Vec<_> = input.generics.type_params().map(|param| &param.ident).collect();
    let mut search = Search { params: &params, found: params.iter().map(ToTokens::to_token_stream).collect() };
    fields(input).for_each(|(_, ty)| search.visit_type(ty));
    search.found
}
