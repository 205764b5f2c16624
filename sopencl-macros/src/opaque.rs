//! Closures and iterators in a signature. rustc can give no description of their types, and no probe can make a sample.
//!
//! The compiler needs neither, as each value brings its own type. The spelling only decides what is asked of rustc, so
//! a wrong guess here gives an error, and never a wrong result.

use crate::syntax::{front, input_types, mentions};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Error, Expr, GenericArgument, Generics, ParenthesizedGenericArguments, Pat, PathArguments, Result};
use syn::{PathSegment, ReturnType, Signature, Stmt, Type, TypeParamBound, WherePredicate, parse_quote};

const CLOSURES: &str = "Fn FnMut FnOnce";
const ITERATORS: &str = "Iterator IntoIterator DoubleEndedIterator ExactSizeIterator FusedIterator";
/// The bounds that say nothing of the types inside a value.
const MARKERS: &str = "Clone Copy Send Sync Sized";
/// The standard library's iterators, whose names a type of the user's may have too.
const ITERATOR_TYPES: &str = "Iter IterMut IntoIter Windows Chunks ChunksMut ChunksExact ChunksExactMut RChunks \
    RChunksMut RChunksExact RChunksExactMut Once Repeat RepeatN Copied Cloned Rev Enumerate Take Skip StepBy Zip Chain \
    Cycle Flatten Fuse Peekable";
/// The same for the types of tasks, of which no probe can make a sample either.
const TASK_TYPES: &str = "Scope ScopedJoinHandle";

fn traits<'b>(bounds: impl IntoIterator<Item = &'b TypeParamBound>) -> impl Iterator<Item = &'b PathSegment> {
    bounds
        .into_iter()
        .filter_map(|bound| if let TypeParamBound::Trait(it) = bound { it.path.segments.last() } else { None })
}

fn is_among(segment: &PathSegment, names: &str) -> bool {
    names.split_whitespace().any(|name| segment.ident == name)
}

/// Whether these bounds make a type a closure or an iterator.
pub fn are_opaque<'b>(bounds: impl IntoIterator<Item = &'b TypeParamBound>) -> bool {
    traits(bounds).any(|bound| is_among(bound, CLOSURES) || is_among(bound, ITERATORS))
}

/// The bounds of a type parameter, those in the `where` clause too.
fn bounds_of<'g>(
    param: &'g syn::TypeParam,
    generics: &'g Generics,
) -> impl Iterator<Item = &'g TypeParamBound> + Clone {
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let later = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(it) if matches!(&it.bounded_ty, Type::Path(ty) if ty.path.is_ident(&param.ident)) => {
            Some(&it.bounds)
        }
        _ => None,
    });
    param.bounds.iter().chain(later.flatten())
}

/// The type parameters that are closures or iterators.
pub fn params(generics: &Generics) -> Vec<Ident> {
    generics.type_params().filter(|param| are_opaque(bounds_of(param, generics))).map(|it| it.ident.clone()).collect()
}

fn has_part(ty: &Type, is_it: impl Fn(&Type) -> bool) -> bool {
    struct Search<F>(F, bool);
    impl<F: Fn(&Type) -> bool> Visit<'_> for Search<F> {
        fn visit_type(&mut self, ty: &Type) {
            self.1 |= self.0(ty);
            visit::visit_type(self, ty);
        }
    }
    let mut search = Search(is_it, false);
    search.visit_type(ty);
    search.1
}

pub fn has_impl_trait(ty: &Type) -> bool {
    has_part(ty, |part| matches!(part, Type::ImplTrait(_)))
}

fn is_opaque(ty: &Type, generics: &Generics) -> bool {
    has_impl_trait(ty) || mentions(ty.to_token_stream(), &params(generics))
}

pub fn may_be_opaque(ty: &Type, generics: &Generics) -> bool {
    let is_listed = |last: &PathSegment| {
        (is_among(last, ITERATOR_TYPES) || is_among(last, TASK_TYPES)) && !last.arguments.is_none()
    };
    let is_named = |part: &Type| matches!(part, Type::Path(it) if it.path.segments.last().is_some_and(is_listed));
    is_opaque(ty, generics) || has_part(ty, is_named)
}

/// The types of the parameters and of the result.
pub fn types(signature: &Signature) -> impl Iterator<Item = &Type> {
    let result = if let ReturnType::Type(_, ty) = &signature.output { Some(&**ty) } else { None };
    input_types(signature).chain(result)
}

/// The positions among [`types`] of those with a closure that a call uses up.
pub fn called_once(signature: &Signature) -> impl Iterator<Item = usize> {
    fn is_once<'b>(bounds: impl IntoIterator<Item = &'b TypeParamBound> + Clone) -> bool {
        let has = |names| traits(bounds.clone()).any(|bound| is_among(bound, names));
        has("FnOnce") && !has("Fn FnMut")
    }
    let generics = &signature.generics;
    let params = generics.type_params().filter(|param| is_once(bounds_of(param, generics)));
    let params: Vec<_> = params.map(|param| param.ident.clone()).collect();
    let has_once = move |ty: &Type| {
        mentions(ty.to_token_stream(), &params)
            || has_part(ty, |it| matches!(it, Type::ImplTrait(it) if is_once(&it.bounds)))
    };
    types(signature).enumerate().filter(move |(_, ty)| has_once(ty)).map(|(position, _)| position)
}

/// The first type in the signature that is surely opaque.
pub fn first_in(signature: &Signature) -> Option<&Type> {
    types(signature).find(|ty| is_opaque(ty, &signature.generics))
}

/// An expression for the compiler's `Type` of a parameter or a result, if that may have no description.
pub fn description(ty: &Type, generics: &Generics) -> Option<TokenStream> {
    let front = front();
    match has_impl_trait(ty) {
        true => Some(quote!(#front::Type::Opaque)),
        false => may_be_opaque(ty, generics).then(|| quote!(#front::Witness::<#ty>::NEW.ask().type_or_opaque())),
    }
}

/// The type, with one that meets its bounds in the place of each `impl Trait` and of each opaque parameter.
pub fn stand_in(ty: &Type, generics: &Generics) -> Type {
    struct Replace<'g>(&'g Generics);
    impl VisitMut for Replace<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            let named = |path: &syn::TypePath| self.0.type_params().find(|param| path.path.is_ident(&param.ident));
            let bounds: Vec<_> = match &*ty {
                Type::ImplTrait(opaque) => opaque.bounds.iter().collect(),
                Type::Path(path) => named(path).into_iter().flat_map(|param| bounds_of(param, self.0)).collect(),
                _ => Vec::new(),
            };
            if let Some(ParenthesizedGenericArguments { inputs, output, .. }) = call_of(bounds.iter().copied()) {
                *ty = parse_quote!(fn(#inputs) #output);
            } else if are_opaque(bounds.iter().copied()) {
                let item = item_of(bounds).cloned().unwrap_or(parse_quote!(()));
                *ty = parse_quote!(::core::iter::Empty<#item>);
            }
            visit_mut::visit_type_mut(self, ty);
        }

        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            if self.0.lifetimes().any(|param| param.lifetime == *lifetime) {
                *lifetime = parse_quote!('_);
            }
        }
    }
    let mut ty = ty.clone();
    Replace(generics).visit_type_mut(&mut ty);
    ty
}

/// The `(A) -> R` of a closure's bound.
fn call_of<'b>(bounds: impl IntoIterator<Item = &'b TypeParamBound>) -> Option<&'b ParenthesizedGenericArguments> {
    traits(bounds)
        .find_map(|bound| if let PathArguments::Parenthesized(call) = &bound.arguments { Some(call) } else { None })
}

/// The `T` of an iterator's `Item = T`.
fn item_of<'b>(bounds: impl IntoIterator<Item = &'b TypeParamBound>) -> Option<&'b Type> {
    let lists = traits(bounds)
        .filter_map(|it| if let PathArguments::AngleBracketed(list) = &it.arguments { Some(list) } else { None });
    lists.flat_map(|list| &list.args).find_map(|argument| match argument {
        GenericArgument::AssocType(binding) if binding.ident == "Item" => Some(&binding.ty),
        _ => None,
    })
}

/// Refuses an `impl Trait` in a result that [`tie`] could not hold a copy of the body to.
pub fn check_result(ty: &Type) -> Result<()> {
    let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty else {
        return match has_impl_trait(ty) {
            true => Err(Error::new_spanned(ty, "`impl Trait` can stand only for a whole result, or for its items")),
            false => Ok(()),
        };
    };
    let is_known = |bound: &PathSegment| [CLOSURES, ITERATORS, MARKERS].iter().any(|names| is_among(bound, names));
    if !are_opaque(bounds) || !traits(bounds).all(is_known) {
        return Err(Error::new_spanned(
            ty,
            "only a closure or an iterator can be given as `impl Trait`: name the type",
        ));
    }
    item_of(bounds).map_or(Ok(()), check_result)
}

/// Statements that say of `witness` all that `ty` does. The bounds of a result may decide the types of literals.
pub fn tie(witness: &TokenStream, ty: &Type) -> TokenStream {
    let front = front();
    let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty else {
        return quote!(#witness.same(#front::Witness::<#ty>::NEW););
    };
    match (call_of(bounds), item_of(bounds)) {
        (Some(ParenthesizedGenericArguments { inputs, output, .. }), _) => {
            let inputs = inputs.iter();
            let result = if let ReturnType::Type(_, result) = output { quote!(#result) } else { quote!(()) };
            quote!(#witness.is_closure::<(#(#inputs,)*), #result>();)
        }
        (None, Some(item)) => tie(&quote!(#witness.item()), item),
        (None, None) => TokenStream::new(),
    }
}

/// Writes out the parameters' types of the closure that a function ends in. Its copies lack the signature that gives
/// them.
pub fn annotate_result(signature: &Signature, body: &mut Block) {
    let ReturnType::Type(_, result) = &signature.output else { return };
    let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = &**result else { return };
    let closure = match body.stmts.last_mut() {
        Some(Stmt::Expr(Expr::Return(syn::ExprReturn { expr: Some(value), .. }), _)) => &mut **value,
        Some(Stmt::Expr(tail, None)) => tail,
        _ => return,
    };
    let (Expr::Closure(closure), Some(call)) = (closure, call_of(bounds)) else { return };
    for (param, ty) in closure.inputs.iter_mut().zip(&call.inputs).filter(|(param, _)| !matches!(param, Pat::Type(_))) {
        let pat = Box::new(param.clone());
        *param =
            Pat::Type(syn::PatType { attrs: Vec::new(), pat, colon_token: Default::default(), ty: ty.clone().into() });
    }
}
