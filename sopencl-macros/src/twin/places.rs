//! Reads and writes of places.

use super::scope::Binding;
use super::{Twin, parenthesized, watch};
use crate::syntax::is_update;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::mem::replace;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprAssign, Ident, Pat, UnOp};

/// The place or value of which `place` is a part or the target.
pub fn base(place: &Expr) -> Option<&Expr> {
    match place {
        Expr::Index(index) => Some(&index.expr),
        Expr::Field(field) => Some(&field.base),
        Expr::Paren(inner) => Some(&inner.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Some(&unary.expr),
        _ => None,
    }
}

pub fn base_mut(place: &mut Expr) -> Option<&mut Expr> {
    match place {
        Expr::Index(index) => Some(&mut index.expr),
        Expr::Field(field) => Some(&mut field.base),
        Expr::Paren(inner) => Some(&mut inner.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Some(&mut unary.expr),
        _ => None,
    }
}

pub fn root(place: &Expr) -> &Expr {
    base(place).map_or(place, root)
}

/// The name at the root of a place, or nothing.
pub fn root_name(place: &Expr) -> String {
    match root(place) {
        Expr::Path(path) => path.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default(),
        Expr::Reference(reference) => root_name(&reference.expr),
        _ => String::new(),
    }
}

/// Whether matching a pattern counts as reading the whole of what it matches.
pub fn reads_all(pattern: &Pat) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_pat_rest(&mut self, _: &syn::PatRest) {
            self.0 = false;
        }

        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            self.0 &= binding.by_ref.is_none();
            visit::visit_pat_ident(self, binding);
        }
    }
    let mut finder = Finder(true);
    finder.visit_pat(pattern);
    finder.0
}

impl Twin {
    /// Whether `place` may lie in a buffer or in local memory.
    pub(super) fn may_be_shared(&self, place: &Expr) -> bool {
        match (place, self.scope.lookup(root(place))) {
            (Expr::Paren(inner), _) => self.may_be_shared(&inner.expr),
            (_, Some(Binding::Local)) => true,
            (_, Some(Binding::Unshared)) => false,
            _ => base(place).is_some(),
        }
    }

    /// Rewrites an expression that is only borrowed, or of which a part is taken.
    pub(super) fn place(&mut self, place: &mut Expr) {
        let name = root_name(place);
        let address = match self.scope.lookup(root(place)) {
            Some(Binding::Reference { address: Some(address) }) => address.to_token_stream(),
            _ => quote!(0),
        };
        self.projections(place, &name, &address);
    }

    fn projections(&mut self, place: &mut Expr, name: &str, address: &TokenStream) {
        if let Some(base) = base_mut(place) {
            self.projections(base, name, address);
        } else if let Some(binding) = self.scope.lookup(place) {
            if matches!(binding, Binding::Local) {
                *place = parenthesized(place.span(), quote!(*#place));
            }
        } else {
            self.visit_expr_mut(place);
        }
        if let Expr::Index(indexing) = place {
            self.visit_expr_mut(&mut indexing.index);
            let (watch, index, spot) = (watch(), &indexing.index, self.spot(indexing.bracket_token.span.open(), name));
            *indexing.index = Expr::Verbatim(quote!(#watch.index(#index, #address, #spot)));
        }
    }

    /// Rewrites a place, and gives its span and its spot if accesses to it are to be reported.
    pub(super) fn shared_place(&mut self, place: &mut Expr) -> Option<(Span, TokenStream)> {
        let span = self.may_be_shared(place).then(|| root(place).span());
        self.place(place);
        span.map(|span| (span, self.spot(span, "")))
    }

    pub(super) fn read(&mut self, place: &mut Expr) {
        // A field of a variable may be a `&mut`, which cannot be had through the `&` that `read` gives.
        let is_field = matches!(place, Expr::Field(field) if matches!(*field.base, Expr::Path(_)));
        let Some((span, spot)) = self.shared_place(place) else { return };
        let watch = watch();
        let read = quote!(#watch.read(&#place, #spot));
        *place = parenthesized(span, if is_field { quote!({ #read; #place }) } else { quote!(*#read) });
    }

    /// Rewrites what `patterns` are matched against.
    pub(super) fn scrutinee<'a>(&mut self, value: &mut Expr, patterns: impl IntoIterator<Item = &'a Pat>) {
        if patterns.into_iter().all(reads_all) { self.visit_expr_mut(value) } else { self.place(value) }
    }

    /// Rewrites a value that an operator takes, and follows if it is a reference.
    pub(super) fn operand(&mut self, operand: &mut Expr) {
        if let Some(Binding::Reference { .. }) = self.scope.lookup(operand) {
            let (watch, span) = (watch(), operand.span());
            let spot = self.spot(span, "");
            *operand = parenthesized(span, quote!(*#watch.operand(&#operand, #spot)));
        } else {
            self.visit_expr_mut(operand);
        }
    }

    pub(super) fn binary(&mut self, expr: &mut Expr) {
        let Expr::Binary(binary) = expr else { return };
        self.operand(&mut binary.right);
        if let Expr::Lit(literal) = &*binary.right {
            // In generic code, rustc would hold a bare literal to `T` even after the gate has closed.
            let watch = watch();
            *binary.right = parenthesized(literal.lit.span(), quote!(#watch.keep(#literal)));
        }
        if !is_update(binary.op) {
            return self.operand(&mut binary.left);
        }
        let Some((span, spot)) = self.shared_place(&mut binary.left) else { return };
        let (watch, value, place, op, right) = (watch(), self.temporary(), &binary.left, binary.op, &binary.right);
        let update = quote_spanned!(span=> (*#watch.update(&mut #place, #spot)) #op (#value));
        *expr = parenthesized(span, quote!(match (#right,) { (#value,) => #update }));
    }

    pub(super) fn assignment(&mut self, expr: &mut Expr) {
        let Expr::Assign(assignment) = expr else { return };
        self.visit_expr_mut(&mut assignment.right);
        if parts(&mut assignment.left).is_some() {
            *expr = self.destructuring(assignment);
        } else if let Some((span, spot)) = self.shared_place(&mut assignment.left) {
            let (watch, place, value) = (watch(), &assignment.left, &assignment.right);
            *expr = parenthesized(span, quote!(#watch.write(#value, &mut #place, #spot)));
        }
    }

    /// `(a[i], b) = v` becomes `(t1, t2) = v; a[i] = t1; b = t2;`.
    fn destructuring(&mut self, assignment: &mut ExprAssign) -> Expr {
        let mut targets = Vec::new();
        self.replace_targets(&mut assignment.left, &mut targets);
        let temporaries: Vec<_> = targets.iter().map(|(_, temporary)| temporary.clone()).collect();
        let steps = targets.into_iter().map(|(place, temporary)| {
            let (left, right) = (Box::new(place), Box::new(Expr::Verbatim(temporary.to_token_stream())));
            let mut step = Expr::Assign(ExprAssign { attrs: Vec::new(), left, eq_token: assignment.eq_token, right });
            self.assignment(&mut step);
            step
        });
        parenthesized(assignment.eq_token.span, quote!({ #(let #temporaries;)* #assignment; #(#steps;)* }))
    }

    fn replace_targets(&mut self, assignee: &mut Expr, targets: &mut Vec<(Expr, Ident)>) {
        match parts(assignee) {
            Some(parts) => parts.into_iter().for_each(|part| self.replace_targets(part, targets)),
            None => {
                let temporary = self.temporary();
                targets.push((replace(assignee, Expr::Verbatim(temporary.to_token_stream())), temporary));
            }
        }
    }
}

/// What the left side of an assignment takes apart, unless it is a place.
fn parts(assignee: &mut Expr) -> Option<Vec<&mut Expr>> {
    Some(match assignee {
        Expr::Tuple(tuple) => tuple.elems.iter_mut().collect(),
        Expr::Array(array) => array.elems.iter_mut().collect(),
        Expr::Call(constructor) => constructor.args.iter_mut().collect(),
        Expr::Struct(record) => (record.fields.iter_mut())
            .map(|field| {
                field.colon_token.get_or_insert_default();
                &mut field.expr
            })
            .collect(),
        Expr::Infer(_) | Expr::Range(_) => Vec::new(),
        _ => return None,
    })
}
