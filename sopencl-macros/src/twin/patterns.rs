//! The reads that patterns make.
//!
//! A pattern reads only the parts that it tests or copies. So before each match, a shadow of the patterns takes a
//! borrow of the scrutinee apart, level by level, and reports those parts. The patterns themselves stay untouched.

use super::places::{is_indexed, root, root_mut};
use super::scope::Binding;
use super::shapes::Shape;
use super::temporaries::Keep;
use super::{Twin, watch};
use crate::describe::is_capitalised;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use std::mem::replace;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, Pat, PatIdent, Path, parse_quote};

/// What patterns do, anywhere within them.
#[derive(Default)]
struct Survey {
    tests: bool,
    dereferences: bool,
    takes_apart: bool,
    copies: bool,
    borrows: bool,
    borrows_mutably: bool,
}

impl Survey {
    fn of<'a>(patterns: impl IntoIterator<Item = &'a Pat>) -> Self {
        let mut survey = Self::default();
        patterns.into_iter().for_each(|pattern| survey.visit_pat(pattern));
        survey
    }
}

impl Visit<'_> for Survey {
    fn visit_pat(&mut self, pattern: &Pat) {
        self.tests |= is_constant(pattern) || variant(pattern).is_some();
        match pattern {
            Pat::Ident(PatIdent { by_ref: Some(_), mutability, .. }) => {
                self.borrows = true;
                self.borrows_mutably |= mutability.is_some();
            }
            Pat::Ident(_) => self.copies |= !is_constant(pattern),
            Pat::Reference(_) => self.dereferences = true,
            Pat::Tuple(_) | Pat::TupleStruct(_) | Pat::Struct(_) | Pat::Slice(_) => self.takes_apart = true,
            _ => {}
        }
        visit::visit_pat(self, pattern);
    }

    fn visit_type(&mut self, _: &syn::Type) {}
}

/// Whether a pattern can read shared memory even where it matches a private value.
pub fn reads_through_references(pattern: &Pat) -> bool {
    let survey = Survey::of([pattern]);
    survey.tests || survey.dereferences
}

fn is_constant(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent { ident, by_ref: None, mutability: None, subpat: None, .. }) => is_capitalised(ident),
        _ => matches!(pattern, Pat::Lit(_) | Pat::Range(_) | Pat::Path(_) | Pat::Const(_)),
    }
}

/// The path of a pattern that takes a variant of an enum apart.
fn variant(pattern: &Pat) -> Option<&Path> {
    let path = match pattern {
        Pat::TupleStruct(syn::PatTupleStruct { path, .. }) | Pat::Struct(syn::PatStruct { path, .. }) => path,
        _ => return None,
    };
    let is_in_type = path.segments.iter().nth_back(1).is_some_and(|parent| is_capitalised(&parent.ident));
    (is_in_type || ["Some", "Ok", "Err"].iter().any(|name| path.is_ident(name))).then_some(path)
}

/// A scrutinee that can be named again without effects, once `setup` has been evaluated.
pub struct Shadowed {
    /// A variable, and the value that it must be given.
    pub setup: Vec<(Ident, TokenStream)>,
    keep: Keep,
    place: Expr,
    /// Whether the place itself may be shared, as opposed to what it refers to.
    is_shared: bool,
}

impl Shadowed {
    /// Moves a temporary `value` out of its variable again, once no shadow follows. It then ends just as in Rust.
    pub fn release(&mut self, value: &mut Expr) {
        if let ([(name, _)], Keep::AsInRust) = (&self.setup[..], self.keep) {
            *root_mut(value) = parse_quote!(({ #name }));
            self.keep = Keep::Long;
        }
    }
}

impl Twin {
    /// Rewrites what `patterns` are matched against. If it gives anything, [`Self::shadow`] must precede the match.
    pub(super) fn scrutinee(&mut self, value: &mut Expr, patterns: &[&Pat]) -> Option<Shadowed> {
        let survey = Survey::of(patterns.iter().copied());
        let is_shared = self.may_be_shared(value);
        let shape = self.shape(value);
        let is_constant = self.is_constant(root(value));
        let is_private = !is_shared
            && (shape == Shape::Number
                || is_constant
                || matches!(self.scope.lookup(root(value)), Some(Binding::Unshared)));
        let is_flat = !survey.takes_apart && !survey.dereferences && !survey.borrows;
        let reads_behind = (survey.tests || survey.dereferences) && !is_private;
        if is_flat && (survey.copies || survey.tests) && (!reads_behind || matches!(value, Expr::Index(_))) {
            self.visit_expr_mut(value);
            return None;
        }
        let keep = self.temporary_root(value);
        self.place(value);
        if !(reads_behind || is_shared && survey.copies) {
            return None;
        }
        let mut setup = Vec::new();
        if keep.is_some() {
            let name = self.temporary();
            setup.push((name.clone(), replace(root_mut(value), parse_quote!(#name)).into_token_stream()));
        }
        if is_indexed(value) {
            let name = self.temporary();
            let mutability = survey.borrows_mutably.then(|| quote!(mut));
            let place = replace(value, parse_quote!((*#name)));
            setup.push((name, quote!(&#mutability #place)));
        }
        Some(Shadowed { setup, keep: keep.unwrap_or(Keep::Long), place: value.clone(), is_shared })
    }

    /// One expression that evaluates the setup and the shadow. Its temporaries must live to the end of the match.
    pub(super) fn preamble(&mut self, shadowed: &Shadowed, patterns: &[&Pat]) -> TokenStream {
        shadowed.setup.iter().for_each(|(name, _)| self.declare(name, shadowed.keep));
        let setup = shadowed.setup.iter().map(|(name, value)| quote!(#name = #value));
        let shadow = self.shadow(shadowed, patterns);
        quote!((#(#setup,)* #shadow))
    }

    /// An expression that reports the reads of trying each pattern in turn.
    pub(super) fn shadow(&mut self, shadowed: &Shadowed, patterns: &[&Pat]) -> TokenStream {
        let watch = watch();
        let whole = self.temporary();
        let place = &shadowed.place;
        let is_shared = shadowed.is_shared;
        let label = syn::Lifetime::new("'shadow", Span::mixed_site());
        let tries = patterns.iter().map(|pattern| {
            let test = self.test(pattern, &whole);
            let copies = self.copies(pattern, &whole, is_shared.then(|| quote!(true)));
            quote!(if #test { #copies break #label; })
        });
        quote!(if #watch.is_running() {
            let #whole = #watch.keep(&#place);
            #label: { #(#tries)* }
        })
    }

    /// The pattern with a variable for each of its parts, and those parts.
    fn take_apart(&mut self, pattern: &Pat) -> Option<(Pat, Vec<(Ident, Pat)>)> {
        let mut shallow = pattern.clone();
        let mut parts = Vec::new();
        let elements: Vec<&mut Pat> = match &mut shallow {
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
            | Pat::Slice(syn::PatSlice { elems, .. }) => elems.iter_mut().collect(),
            Pat::Struct(record) => (record.fields.iter_mut())
                .map(|field| {
                    field.colon_token.get_or_insert_default();
                    &mut *field.pat
                })
                .collect(),
            _ => return None,
        };
        for element in elements.into_iter().filter(|element| !matches!(element, Pat::Wild(_) | Pat::Rest(_))) {
            let name = self.temporary();
            let is_rest = matches!(element, Pat::Ident(PatIdent { subpat: Some((_, rest)), .. }) if matches!(**rest, Pat::Rest(_)));
            let variable = Pat::Verbatim(if is_rest { quote!(#name @ ..) } else { quote!(#name) });
            parts.push((name, replace(element, variable)));
        }
        Some((shallow, parts))
    }

    /// A condition that tells whether `pattern` matches the target of `place`, and reports what it compares.
    fn test(&mut self, pattern: &Pat, place: &Ident) -> TokenStream {
        let watch = watch();
        if is_constant(pattern) {
            let is_none = matches!(pattern, Pat::Ident(name) if name.ident == "None");
            let spot = self.spot(pattern.span(), "");
            let test = if is_none { quote!(test_variant) } else { quote!(test) };
            return quote!(({ #watch.#test(#place, #spot); match *#place { #pattern => true, _ => false } }));
        }
        if let Some((shallow, parts)) = self.take_apart(pattern) {
            let tag = variant(pattern).map(|path| self.spot(path.span(), "")).into_iter();
            let tests = parts.iter().map(|(name, part)| self.test(part, name));
            return quote!(({
                #(#watch.test_variant(#place, #tag);)*
                match #place { #shallow => #(#tests &&)* true, _ => false }
            }));
        }
        match pattern {
            Pat::Or(cases) => {
                let tests = cases.cases.iter().map(|case| self.test(case, place));
                quote!((#(#tests)||*))
            }
            Pat::Reference(syn::PatReference { mutability, pat, .. }) => {
                let target = self.temporary();
                let test = self.test(pat, &target);
                quote!((match *#place { &#mutability ref #target => #test }))
            }
            _ => inner(pattern).map_or(quote!(true), |inner| self.test(inner, place)),
        }
    }

    /// Statements that report what a `pattern` that matches copies into its variables.
    ///
    /// `is_by_value` is a condition for Rust's default binding mode being to copy. None stands for private memory.
    fn copies(&mut self, pattern: &Pat, place: &Ident, is_by_value: Option<TokenStream>) -> TokenStream {
        let watch = watch();
        let survey = Survey::of([pattern]);
        if !survey.copies || is_by_value.is_none() && !survey.dereferences {
            return TokenStream::new();
        }
        if let Some((shallow, parts)) = self.take_apart(pattern) {
            let is_by_value = is_by_value.map(|outer| quote!(#outer && #watch.binds_copies(#place)));
            let copies = parts.iter().map(|(name, part)| self.copies(part, name, is_by_value.clone()));
            return quote!(if let #shallow = #place { #(#copies)* });
        }
        match pattern {
            Pat::Or(cases) => {
                let cases = cases.cases.iter().map(|case| {
                    let test = self.test(case, place);
                    let copies = self.copies(case, place, is_by_value.clone());
                    quote!(if #test { #copies })
                });
                quote!(#(#cases)else*)
            }
            Pat::Reference(syn::PatReference { mutability, pat, .. }) => {
                let target = self.temporary();
                let copies = self.copies(pat, &target, Some(quote!(true)));
                quote!({ let &#mutability ref #target = *#place; #copies })
            }
            _ => {
                let mut copies =
                    inner(pattern).map(|inner| self.copies(inner, place, is_by_value.clone())).unwrap_or_default();
                if let (Pat::Ident(PatIdent { by_ref: None, ident, .. }), Some(is_by_value)) = (pattern, is_by_value) {
                    let spot = self.spot(ident.span(), "");
                    copies.extend(quote!(if #is_by_value { #watch.read(#place, #spot); }));
                }
                copies
            }
        }
    }
}

/// The pattern within one that matches the same place.
fn inner(pattern: &Pat) -> Option<&Pat> {
    match pattern {
        Pat::Ident(binding) => binding.subpat.as_ref().map(|(_, inner)| &**inner),
        Pat::Paren(syn::PatParen { pat, .. }) | Pat::Type(syn::PatType { pat, .. }) => Some(pat),
        _ => None,
    }
}
