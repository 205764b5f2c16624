//! Calls of functions and methods. Each gets a frame, which gives barriers, atomics and panics their line.

use super::places::{base_mut, root, root_name};
use super::scope::Binding;
use super::{Twin, parenthesized, watch};
use crate::describe::{is_free_function, is_work_item_function};
use crate::syntax::private;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use std::mem::replace;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprCall, ExprMethodCall, Ident, parse_quote};

/// Methods of slices and arrays that read no element.
#[rustfmt::skip]
const BORROWING: &[&str] = &[
    "len", "is_empty", "iter", "iter_mut", "as_slice", "as_mut_slice", "as_ref", "as_mut", "get", "get_mut", "first",
    "first_mut", "last", "last_mut", "split_at", "split_at_mut", "chunks", "chunks_mut", "chunks_exact",
    "chunks_exact_mut", "windows",
];

/// Whether floats have a function of this name whose bits Rust leaves open. The receiver counts as an operand.
pub fn is_open_for_floats(name: &str, operands: usize) -> bool {
    matches!((name, operands), ("exp" | "ln" | "sin" | "cos" | "sin_cos", 1) | ("min" | "max" | "powf", 2))
}

/// Whether slices have a method of this name that writes elements.
pub fn writes_slice(name: &str, operands: usize) -> bool {
    matches!((name, operands), ("swap", 3) | ("fill" | "copy_from_slice", 2))
}

impl Twin {
    pub(super) fn call(&mut self, expr: &mut Expr) {
        let Expr::Call(call) = expr else { return };
        let (name, span) = (root_name(&call.func), call.func.span());
        let is_associated = matches!(&*call.func, Expr::Path(path) if !is_free_function(path));
        self.arguments(call, if is_associated { "" } else { &name });
        if is_associated && is_open_for_floats(&name, call.args.len()) {
            let (private, function, args) = (private(), &call.func, &call.args);
            let substitute = if args.len() == 1 { quote!(call_unary) } else { quote!(call_binary) };
            *expr = Expr::Verbatim(quote!(#private::#substitute(#function, #args)));
        }
        // These are called too often, and do too little, to get a frame.
        if !is_work_item_function(&name) && name != "Some" {
            let (watch, spot) = (watch(), self.spot(span, ""));
            *expr = framed(span, quote!(#watch.call(#spot)), expr);
        }
    }

    /// The standard library's `swap` and `replace` have no twin, so their accesses are reported here.
    fn arguments(&mut self, call: &mut ExprCall, name: &str) {
        let updated = match (name, call.args.len()) {
            ("swap", 2) => 2,
            ("replace", 2) => 1,
            _ => 0,
        };
        for (position, argument) in call.args.iter_mut().enumerate() {
            match argument {
                Expr::Reference(borrow) if position < updated && borrow.mutability.is_some() => {
                    let Some((span, spot)) = self.shared_place(&mut borrow.expr) else { continue };
                    let watch = watch();
                    *argument = parenthesized(span, quote!(#watch.update(#borrow, #spot)));
                }
                _ => self.visit_expr_mut(argument),
            }
        }
    }

    pub(super) fn method_call(&mut self, expr: &mut Expr) {
        let Expr::MethodCall(call) = expr else { return };
        call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
        *expr = match (call.method.to_string().as_str(), call.args.len()) {
            (name, arguments) if writes_slice(name, arguments + 1) => self.slice_write(call),
            (name, arguments) if is_open_for_floats(name, arguments + 1) => self.float_method(call),
            ("copied" | "cloned", 0) => self.copied(call),
            (name, _) if BORROWING.contains(&name) => {
                self.place(&mut call.receiver);
                self.framed_method(call)
            }
            _ => self.other_method(call),
        };
    }

    fn framed_method(&mut self, call: &ExprMethodCall) -> Expr {
        let (watch, spot) = (watch(), self.spot(call.method.span(), &call.method));
        framed(call.method.span(), quote!(#watch.call(#spot)), call)
    }

    /// The arguments are evaluated first, as they may read the receiver, which is no longer borrowed in two phases.
    fn slice_write(&mut self, call: &mut ExprMethodCall) -> Expr {
        let (watch, span) = (watch(), call.method.span());
        let spot = self.spot(span, root_name(&call.receiver));
        self.place(&mut call.receiver);
        let receiver = &call.receiver;
        *call.receiver = parenthesized(span, quote!((#receiver).__watched(#watch, #spot)));
        let computed = call.args.iter_mut().filter(|argument| !matches!(argument, Expr::Path(_)));
        let hoisted = computed.map(|argument| self.hoist(argument)).collect();
        with_hoisted(span, hoisted, self.framed_method(call))
    }

    /// An iterator or an `Option` of references reads each as it goes.
    fn copied(&mut self, call: &mut ExprMethodCall) -> Expr {
        self.visit_expr_mut(&mut call.receiver);
        let (watch, receiver, item, span) = (watch(), &call.receiver, self.temporary(), call.method.span());
        let spot = self.spot(span, "");
        parenthesized(span, quote!((#receiver).map(|#item| *#watch.read(&*#item, #spot))))
    }

    fn float_method(&mut self, call: &mut ExprMethodCall) -> Expr {
        self.operand(&mut call.receiver);
        let (private, watch, receiver) = (private(), watch(), &call.receiver);
        *call.receiver =
            parenthesized(call.method.span(), quote!(*#watch.keep(#private::MaybeFloat(&(#receiver)).receiver())));
        self.framed_method(call)
    }

    /// Only the callee knows whether it reads its receiver, so the frame carries the receiver's address.
    fn other_method(&mut self, call: &mut ExprMethodCall) -> Expr {
        let (watch, span) = (watch(), call.method.span());
        if let Some(Binding::Reference { .. }) = self.scope.lookup(&call.receiver) {
            let (receiver, spot) = (&call.receiver, self.spot(span, &call.method));
            return framed(span, quote!(#watch.call_through(&#receiver, #spot)), call);
        }
        if !self.may_be_shared(&call.receiver) || !matches!(root(&call.receiver), Expr::Path(_)) {
            self.place(&mut call.receiver);
            return self.framed_method(call);
        }
        // The receiver is about to be named twice.
        let mut hoisted = Vec::new();
        self.hoist_indices(&mut call.receiver, &mut hoisted);
        self.place(&mut call.receiver);
        let (receiver, spot) = (&call.receiver, self.spot(span, &call.method));
        with_hoisted(span, hoisted, framed(span, quote!(#watch.call_on(&#receiver, #spot)), call))
    }

    fn hoist_indices(&mut self, place: &mut Expr, hoisted: &mut Vec<(Ident, Expr)>) {
        if let Some(base) = base_mut(place) {
            self.hoist_indices(base, hoisted);
        }
        if let Expr::Index(indexing) = place {
            self.visit_expr_mut(&mut indexing.index);
            let (name, index) = self.hoist(&mut indexing.index);
            // A range is not `Copy`.
            *indexing.index = Expr::Verbatim(quote!(::core::clone::Clone::clone(&#name)));
            hoisted.push((name, index));
        }
    }

    /// Puts a temporary in the place of `value`, and gives both.
    fn hoist(&mut self, value: &mut Expr) -> (Ident, Expr) {
        let name = self.temporary();
        let value = replace(value, parse_quote!(#name));
        (name, value)
    }
}

fn framed(span: Span, frame: TokenStream, call: &impl quote::ToTokens) -> Expr {
    let watch = watch();
    parenthesized(span, quote!(#watch.returned(#frame, #call)))
}

/// A `match` keeps the temporaries of the hoisted values alive, where a `let` would not.
fn with_hoisted(span: Span, hoisted: Vec<(Ident, Expr)>, body: Expr) -> Expr {
    let (names, values): (Vec<_>, Vec<_>) = hoisted.into_iter().unzip();
    parenthesized(span, quote!(match (#(#values,)*) { (#(#names,)*) => #body }))
}
