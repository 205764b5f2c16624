//! Operators. Each stays in place with operands of the same types, so rustc evaluates it in the same order.

use super::calls::framed;
use super::places::{base, root};
use super::scope::Binding;
use super::shapes::{Shape, is_comparison};
use super::{Twin, parenthesized, watch};
use crate::syntax::is_update;
use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{BinOp, Expr, ExprBinary};

impl Twin {
    /// Rewrites a value that an operator takes, and follows if it is a reference.
    pub(super) fn operand(&mut self, operand: &mut Expr) {
        let may_be_reference = match operand {
            Expr::Paren(inner) => return self.operand(&mut inner.expr),
            Expr::Path(_) => matches!(self.scope.lookup(operand), Some(Binding::Reference { .. })),
            Expr::Reference(_) | Expr::MethodCall(_) | Expr::Call(_) => self.shape(operand) != Shape::Number,
            Expr::Field(_) => matches!(
                self.scope.lookup(root(operand)),
                Some(Binding::Aggregate | Binding::Reference { address: None })
            ),
            _ => false,
        };
        let span = may_be_reference.then(|| operand_span(operand));
        self.visit_expr_mut(operand);
        if let Some(span) = span {
            let watch = watch();
            let spot = self.spot(span, "");
            *operand = parenthesized(span, quote!(#watch.operand(#operand, #spot)));
        }
    }

    pub(super) fn binary(&mut self, expr: &mut Expr) {
        let Expr::Binary(binary) = expr else { return };
        if is_comparison(binary.op) {
            return self.comparison(expr);
        }
        if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) {
            let operands = [&mut *binary.left, &mut *binary.right];
            return operands.into_iter().for_each(|operand| self.end_temporaries(operand, Self::visit_expr_mut));
        }
        if !is_update(binary.op) {
            // A constant keeps its literal, so that rustc still promotes `&(N + 1)` to a static.
            let is_constant = self.is_constant(&binary.left);
            self.operand(&mut binary.left);
            self.operand(&mut binary.right);
            if !is_constant {
                hide_literal(binary);
            }
            return;
        }
        self.operand(&mut binary.right);
        hide_literal(binary);
        let Some((span, spot)) = self.shared_place(&mut binary.left) else { return };
        let watch = watch();
        let place = &binary.left;
        let op = binary.op;
        let right = &binary.right;
        let update = quote_spanned!(span=> (*#watch.update(&raw mut #place, #spot)) #op (#right));
        // Sound, as the pointer is to a place that the untouched body borrows mutably for just as long.
        *expr = parenthesized(span, quote!(unsafe { #update }));
    }

    fn comparison(&mut self, expr: &mut Expr) {
        let Expr::Binary(binary) = expr else { return };
        if self.is_compared_by_value(&binary.left, &binary.right) {
            self.visit_expr_mut(&mut binary.left);
            self.visit_expr_mut(&mut binary.right);
            return hide_literal(binary);
        }
        let span = binary.op.span();
        self.compared(0, &mut binary.left);
        self.compared(1, &mut binary.right);
        let frame = self.frame(span, "", "Compare");
        *expr = framed(span, frame, binary);
    }

    /// Whether one side shows that neither side is a reference, an array or a slice.
    pub(super) fn is_compared_by_value(&self, left: &Expr, right: &Expr) -> bool {
        let is_value = |side: &Expr| match side {
            Expr::Tuple(_) => true,
            Expr::Path(path) if path.path.is_ident("None") => true,
            _ => self.shape(side) == Shape::Number,
        };
        is_value(right) || is_value(left)
    }

    /// Rewrites an operand of a comparison, which borrows it, and reads what is behind its references.
    pub(super) fn compared(&mut self, position: usize, operand: &mut Expr) {
        let watch = watch();
        let span = operand_span(operand);
        self.place(operand);
        *operand = parenthesized(span, quote!(*#watch.whole(#position, &(#operand)).__measure()));
    }
}

/// The span of one token of an operand, as that of the whole costs a pass over it.
fn operand_span(operand: &Expr) -> Span {
    match operand {
        Expr::MethodCall(call) => call.method.span(),
        Expr::Call(call) => call.paren_token.span.open(),
        Expr::Binary(binary) => binary.op.span(),
        _ => base(operand).map_or_else(|| operand.span(), operand_span),
    }
}

/// In generic code, rustc would hold a bare literal to `T` even after the gate has closed.
fn hide_literal(binary: &mut ExprBinary) {
    if let Expr::Lit(literal) = &*binary.right {
        let watch = watch();
        *binary.right = parenthesized(literal.lit.span(), quote!(#watch.keep(#literal)));
    }
}
