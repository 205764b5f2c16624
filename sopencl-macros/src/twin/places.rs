//! Reads and writes of places.

use super::scope::Binding;
use super::{Twin, parenthesized, watch};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use std::mem::replace;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprAssign, Ident, UnOp};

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

pub fn root_mut(place: &mut Expr) -> &mut Expr {
    if base(place).is_none() {
        return place;
    }
    root_mut(base_mut(place).expect("it has a base"))
}

pub fn is_indexed(place: &Expr) -> bool {
    matches!(place, Expr::Index(_)) || base(place).is_some_and(is_indexed)
}

/// What the first index of a place goes into, or else the whole place.
pub fn unindexed(place: &Expr) -> &Expr {
    base(place).filter(|_| is_indexed(place)).map_or(place, unindexed)
}

/// Whether it is a variable, or a field of one at any depth.
pub fn is_variable_or_field(place: &Expr) -> bool {
    match place {
        Expr::Field(_) | Expr::Paren(_) => base(place).is_some_and(is_variable_or_field),
        _ => matches!(place, Expr::Path(_)),
    }
}

/// Whether nothing but fields lead from the root of a place to it.
fn has_only_fields(place: &Expr) -> bool {
    base(place).is_none_or(|inner| matches!(place, Expr::Field(_) | Expr::Paren(_)) && has_only_fields(inner))
}

/// The name at the root of a place, or nothing.
pub fn root_name(place: &Expr) -> String {
    match root(place) {
        Expr::Path(path) => path.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default(),
        Expr::Reference(reference) => root_name(&reference.expr),
        _ => String::new(),
    }
}

impl Twin {
    /// Whether `place` may lie in a buffer or in local memory.
    pub(super) fn may_be_shared(&self, place: &Expr) -> bool {
        match (place, self.scope.lookup(root(place))) {
            (Expr::Paren(inner), _) => self.may_be_shared(&inner.expr),
            (_, Some(Binding::Local)) => true,
            (_, Some(Binding::Unshared)) => false,
            (_, Some(Binding::Aggregate)) => base(place).and_then(base).is_some(),
            _ => base(place).is_some(),
        }
    }

    /// Whether an expression uses no variable and calls nothing, so that it may be copied.
    pub(super) fn is_constant(&self, expr: &Expr) -> bool {
        struct Search<'a>(&'a Twin, bool);
        impl Visit<'_> for Search<'_> {
            fn visit_expr(&mut self, expr: &Expr) {
                match expr {
                    Expr::Const(_) => {}
                    Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_) | Expr::Closure(_) => self.1 = false,
                    Expr::Path(_) => self.1 &= self.0.scope.variable(expr).is_none(),
                    _ if self.1 => visit::visit_expr(self, expr),
                    _ => {}
                }
            }
        }
        let mut search = Search(self, true);
        search.visit_expr(expr);
        search.1
    }

    /// Rewrites an expression that is only borrowed, or of which a part is taken.
    ///
    /// Gives the number of forks in its indices.
    pub(super) fn place(&mut self, place: &mut Expr) -> usize {
        self.scope.note_use(root(place), unindexed(place));
        let (name, address) = self.buffer(place);
        self.projections(place, &name, &address)
    }

    /// The name and the address by which an error knows the buffer of a place.
    pub(super) fn buffer(&self, place: &Expr) -> (String, TokenStream) {
        let address = match self.scope.lookup(root(place)) {
            // A closure must capture nothing but what the user's does.
            _ if self.scope.is_captured(root(place)) => quote!(0),
            Some(Binding::Reference { address: Some(address) }) => address.to_token_stream(),
            _ => quote!(0),
        };
        (root_name(place), address)
    }

    fn projections(&mut self, place: &mut Expr, name: &str, address: &TokenStream) -> usize {
        let mut forks = 0;
        if let Some(base) = base_mut(place) {
            forks = self.projections(base, name, address);
        } else if let Some(binding) = self.scope.lookup(place) {
            if matches!(binding, Binding::Local) {
                *place = parenthesized(place.span(), quote!(*#place));
            }
        } else {
            self.visit_expr_mut(place);
        }
        if let Expr::Index(indexing) = place {
            let before = self.forks;
            self.visit_expr_mut(&mut indexing.index);
            forks += self.forks - before;
            let watch = watch();
            let index = &indexing.index;
            let spot = self.spot(indexing.bracket_token.span.open(), name);
            *indexing.index = Expr::Verbatim(quote!(#watch.index(#index, #address, #spot)));
        }
        forks
    }

    /// Rewrites a place, and gives its span and its spot if accesses to it are to be reported.
    pub(super) fn shared_place(&mut self, place: &mut Expr) -> Option<(Span, TokenStream)> {
        let span = self.may_be_shared(place).then(|| root(place).span());
        self.place(place);
        span.map(|span| (span, self.spot(span, "")))
    }

    pub(super) fn read(&mut self, place: &mut Expr) {
        // A field may be a `&mut` or a closure, which cannot be had through the `&` that `read` gives.
        let is_field = matches!(place, Expr::Field(_)) && has_only_fields(place);
        let keep = self.temporary_root(place).filter(|_| is_field);
        let is_named = is_field && is_variable_or_field(place);
        let Some((span, spot)) = self.shared_place(place) else { return };
        let watch = watch();
        let kept = keep.map(|keep| self.keep_root(place, keep));
        let read = quote!(#watch.read(&#place, #spot));
        let value = match kept {
            Some(kept) => quote!(#watch.after(#kept, { #read; #place })),
            None if is_named => quote!({ #read; #place }),
            None => quote!(*#read),
        };
        *place = parenthesized(span, value);
    }

    pub(super) fn borrow(&mut self, expr: &mut Expr) {
        let Expr::Reference(borrow) = expr else { return };
        let keep = self.keeps_temporaries.then(|| self.temporary_root(&borrow.expr)).flatten();
        self.place(&mut borrow.expr);
        if let Some(keep) = keep {
            let watch = watch();
            let kept = self.keep_root(&mut borrow.expr, keep);
            *expr = parenthesized(borrow.and_token.span, quote!(#watch.after(#kept, #borrow)));
        }
    }

    pub(super) fn assignment(&mut self, expr: &mut Expr) {
        let Expr::Assign(assignment) = expr else { return };
        self.visit_expr_mut(&mut assignment.right);
        if parts(&mut assignment.left).is_some() {
            *expr = self.destructuring(assignment);
        } else if let Some((span, spot)) = self.shared_place(&mut assignment.left) {
            let watch = watch();
            let place = &assignment.left;
            let value = &assignment.right;
            *expr = parenthesized(span, quote!(#watch.write(#value, &mut #place).__store(#spot)));
        }
    }

    /// `(a[i], b) = v` becomes `(t1, t2) = v; a[i] = t1; b = t2;`.
    fn destructuring(&mut self, assignment: &mut ExprAssign) -> Expr {
        let mut targets = Vec::new();
        self.replace_targets(&mut assignment.left, &mut targets);
        let temporaries: Vec<_> = targets.iter().map(|(_, temporary)| temporary.clone()).collect();
        let steps = targets.into_iter().map(|(place, temporary)| {
            let left = Box::new(place);
            let right = Box::new(Expr::Verbatim(temporary.to_token_stream()));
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
