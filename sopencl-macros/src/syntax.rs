//! The pieces of syntax that several stages read or write.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{
    Attribute, BinOp, Expr, FnArg, GenericParam, Generics, Ident, Local, Pat, PatIdent, Result, Signature, Token, Type,
};

/// The module through which generated code names everything.
pub fn private() -> TokenStream {
    quote!(::sopencl::__private)
}

/// The path of the compiler's front end.
pub fn front() -> TokenStream {
    quote!(::sopencl::__private::front)
}

/// The user's untouched body gives the lints, so generated code gives none.
pub fn quiet() -> TokenStream {
    let no_clippy = no_clippy();
    quote! {
        #[allow(warnings, unused, nonstandard_style, unused_qualifications, trivial_casts, trivial_numeric_casts)]
        #[allow(overflowing_literals, arithmetic_overflow, unconditional_panic, missing_docs, unreachable_pub)]
        #no_clippy
    }
}

/// Some of clippy's advice, such as `sort` or `collect`, leads out of the kernel language.
pub fn no_clippy() -> TokenStream {
    quote!(#[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)])
}

pub fn is_attribute(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|segment| segment.ident == name)
}

/// The attributes that decide whether an item exists.
pub fn conditions(attributes: &[Attribute]) -> TokenStream {
    attributes.iter().filter(|attribute| is_attribute(attribute, "cfg")).map(ToTokens::to_token_stream).collect()
}

/// The names of the types and constants, each with a comma. Lifetimes are left to inference.
pub fn generic_arguments(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(#(#names,)*)
}

pub fn input_types(signature: &Signature) -> impl Iterator<Item = &Type> {
    signature.inputs.iter().map(|input| match input {
        FnArg::Receiver(receiver) => &*receiver.ty,
        FnArg::Typed(typed) => &*typed.ty,
    })
}

/// Whether one of `names` stands among the tokens.
pub fn mentions(tokens: TokenStream, names: &[Ident]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => names.contains(&ident),
        TokenTree::Group(group) => mentions(group.stream(), names),
        _ => false,
    })
}

/// The name and type in `#[local] let mut name: Type;`.
pub fn local_declaration(local: &Local) -> Option<(&Ident, &Type)> {
    let Pat::Type(typed) = &local.pat else { return None };
    let Pat::Ident(PatIdent { ident, by_ref: None, subpat: None, .. }) = &*typed.pat else { return None };
    local.attrs.iter().any(|attribute| is_attribute(attribute, "local")).then_some((ident, &typed.ty))
}

/// Whether it is `+=` or one of its kin.
pub fn is_update(op: BinOp) -> bool {
    use BinOp::*;
    matches!(
        op,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

/// The arguments of `matches!`.
pub struct Matches {
    pub value: Expr,
    pub pattern: Pat,
    pub guard: Option<Expr>,
}

impl Parse for Matches {
    fn parse(input: ParseStream) -> Result<Self> {
        let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { value, pattern, guard })
    }
}
