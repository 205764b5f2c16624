//! From the tokens of an attribute and its item to a syntax tree with one spelling for each thing.

use crate::opaque;
use crate::syntax::is_attribute;
use proc_macro2::TokenStream;
use quote::format_ident;
use std::mem::{replace, take};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Error, Expr, GenericParam, Generics, Ident, Item, ItemFn, Meta, Result, Signature};
use syn::{Token, Type, TypeImplTrait, parse_quote};

const GROUP_USAGE: &str = "write `#[kernel]`, or `#[kernel(group = [..])]` with one to three sizes";

pub fn item(tokens: TokenStream) -> Result<Item> {
    let mut item = syn::parse2(tokens)?;
    Normalize.visit_item_mut(&mut item);
    Ok(item)
}

/// The sizes in `group = [..]`.
pub fn group(arguments: TokenStream) -> Result<Option<Vec<Expr>>> {
    let parser = |input: ParseStream| {
        if input.is_empty() {
            return Ok(None);
        }
        let key: Ident = input.parse().map_err(|error| Error::new(error.span(), GROUP_USAGE))?;
        if key != "group" || input.parse::<Token![=]>().is_err() {
            return Err(Error::new(key.span(), GROUP_USAGE));
        }
        let mut sizes: Expr = input.parse()?;
        Normalize.visit_expr_mut(&mut sizes);
        input.parse::<Option<Token![,]>>()?;
        match sizes {
            _ if !input.is_empty() => Err(input.error(GROUP_USAGE)),
            Expr::Array(array) if (1..=3).contains(&array.elems.len()) => Ok(Some(array.elems.into_iter().collect())),
            other => Err(Error::new_spanned(other, GROUP_USAGE)),
        }
    };
    parser.parse2(arguments)
}

/// A kernel's buffers all live as long as the launch, so their lifetimes say nothing.
pub fn elide_lifetimes(kernel: &mut ItemFn) {
    struct Elide(Vec<syn::Lifetime>);
    impl VisitMut for Elide {
        fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
            reference.lifetime.take_if(|lifetime| self.0.contains(lifetime));
            visit_mut::visit_type_reference_mut(self, reference);
        }

        fn visit_item_mut(&mut self, _: &mut Item) {}
    }
    Elide(kernel.sig.generics.lifetimes().map(|param| param.lifetime.clone()).collect()).visit_item_fn_mut(kernel);
    let params = take(&mut kernel.sig.generics.params).into_iter();
    kernel.sig.generics.params =
        params.filter(|param| !matches!(param, GenericParam::Lifetime(_))).collect::<Punctuated<_, _>>();
}

/// Turns each `impl Trait` among the parameters into a generic parameter, which the expansion can name.
/// A closure or an iterator needs no name.
pub fn name_impl_traits(signature: &mut Signature) {
    struct Namer<'a>(&'a mut Generics);
    impl VisitMut for Namer<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            visit_mut::visit_type_mut(self, ty);
            if let Type::ImplTrait(TypeImplTrait { impl_token, bounds }) = ty
                && !opaque::are_opaque(&*bounds)
            {
                let name = format_ident!("Impl{}", self.0.params.len(), span = impl_token.span);
                self.0.params.push(parse_quote!(#name: #bounds));
                *ty = parse_quote!(#name);
            }
        }
    }
    let mut namer = Namer(&mut signature.generics);
    signature.inputs.iter_mut().for_each(|input| namer.visit_fn_arg_mut(input));
}

struct Normalize;

impl VisitMut for Normalize {
    /// Drops the invisible groups that `macro_rules!` puts around its fragments. Printing restores precedence.
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr {
            *expr = replace(&mut group.expr, Expr::PLACEHOLDER);
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::Group(group) = ty {
            *ty = (*group.elem).clone();
        }
    }

    /// Only one copy of a body raises lints, so the others could not fulfil an `#[expect]`.
    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        if is_attribute(attribute, "expect")
            && let Meta::List(list) = &mut attribute.meta
        {
            list.path = Ident::new("allow", list.path.segments[0].ident.span()).into();
        }
    }
}
