//! What the names of iterators' methods say about a call. `sopencl_runtime::native::iterators` watches them.

use super::shapes::{Shape, is_primitive};
use super::{Twin, parenthesized, watch};
use crate::describe::{is_capitalised, is_free_function, lists, operator_trait};
use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Expr, ExprMethodCall, ExprPath, Ident, parse_quote_spanned};

/// The adaptors whose items are those of their receiver.
const PASSING: &str = "rev skip take step_by filter take_while skip_while inspect fuse cycle by_ref peekable";
const CHANGING: &str = "zip enumerate map filter_map map_while scan chain flatten flat_map";
const PIECES: &str =
    "windows chunks chunks_mut chunks_exact chunks_exact_mut rchunks rchunks_mut rchunks_exact rchunks_exact_mut";

/// The methods whose closure is given one item, as opposed to a reference to it.
const TAKES_ITEM: &str = "map filter_map map_while flat_map for_each try_for_each find_map position rposition any all";
/// The others whose only argument is a closure of one parameter.
const TAKES_ONE: &str = "inspect filter take_while skip_while find rfind next_if min_by_key max_by_key and_then \
    is_some_and is_none_or is_ok_and is_err_and map_err inspect_err take_if";

/// The shape of what an adaptor makes of a receiver whose type is the standard library's.
pub fn adapted_shape(receiver: Shape, method: &str) -> Option<Shape> {
    match receiver {
        _ if lists(PASSING, method) => Some(receiver),
        Shape::Numbers(1..) if lists(PIECES, method) => Some(receiver.repeated()),
        _ => (lists(CHANGING, method) || lists(PIECES, method)).then_some(Shape::Standard),
    }
}

/// The shape of the parameter of a closure that this method is given.
pub fn parameter_shape(receiver: Shape, method: &str) -> Shape {
    if lists(TAKES_ITEM, method) { receiver.item() } else { Shape::Any }
}

/// Whether a method of the standard library with this name gives an iterator, or another value that is no reference.
pub fn gives_value(method: &str) -> bool {
    [PASSING, CHANGING, PIECES, "iter iter_mut into_iter copied cloned"].iter().any(|names| lists(names, method))
}

/// How a call that may be an iterator's is watched, where no closure is.
#[derive(Clone, Copy, PartialEq)]
pub enum Watching {
    Consumer,
    Adaptor,
}

impl Watching {
    pub fn of(method: &str, arguments: usize) -> Option<Self> {
        match (method, arguments) {
            ("sum" | "product" | "min" | "max" | "count" | "last", 0) => Some(Self::Consumer),
            ("copied" | "cloned" | "flatten", 0) => Some(Self::Adaptor),
            _ => None,
        }
    }
}

/// The number of parameters of the function that is the method's last argument.
fn arity(method: &str, arguments: usize) -> Option<usize> {
    match (method, arguments) {
        (_, 1) if lists(TAKES_ITEM, method) || lists(TAKES_ONE, method) => Some(1),
        ("map_or" | "map_or_else", 2) => Some(1),
        ("reduce" | "min_by" | "max_by", 1) | ("fold" | "rfold" | "try_fold" | "scan", 2) => Some(2),
        _ => None,
    }
}

impl Twin {
    /// `receiver` is a variable or a field of one.
    pub(super) fn watch_iterator(&mut self, how: Watching, receiver: &Expr, method: &Ident, call: &Expr) -> Expr {
        let watch = watch();
        let spot = self.spot(method.span(), method);
        let peek = quote!(#watch.peek(&#receiver));
        let source = self.temporary();
        let watched = match how {
            Watching::Adaptor => quote!(#peek.__successor(#watch, #spot).#method(#call)),
            Watching::Consumer => quote!(match #peek.__source(#watch, #spot) {
                ::core::option::Option::None => #call,
                ::core::option::Option::Some(#source) => #source.#method(),
            }),
        };
        parenthesized(method.span(), watched)
    }

    /// Turns `map(T::f)` into `map(|x| T::f(x))`, so that the function is watched and diverted as in any call.
    pub(super) fn close_over_path(&mut self, call: &mut ExprMethodCall) {
        let Some(arity) = arity(&call.method.to_string(), call.args.len()) else { return };
        let Some(argument) = call.args.last_mut() else { return };
        let Expr::Path(path) = &*argument else { return };
        if is_free_function(path) || path.path.segments.last().is_none_or(|last| is_capitalised(&last.ident)) {
            return;
        }
        let params: Vec<_> = (0..arity).map(|_| self.temporary()).collect();
        let operands: Vec<_> = params.iter().map(|param| self.followed(path, param)).collect();
        *argument = parse_quote_spanned!(path.span()=> |#(#params),*| #path(#(#operands),*));
    }

    /// An argument for the function at `path`. Those of numbers and operators read through a reference.
    fn followed(&mut self, path: &ExprPath, param: &Ident) -> TokenStream {
        let mut names = path.path.segments.iter().rev().map(|segment| &segment.ident);
        let is_operator = names.next().is_some_and(|name| operator_trait(&name.to_string()).is_some());
        if !is_operator && !names.next().is_some_and(is_primitive) {
            return quote!(#param);
        }
        let watch = watch();
        let spot = self.spot(path.span(), "");
        // The twin passes over constants, and so over this spot.
        quote!(#watch.operand(#param, const { #spot }))
    }
}
