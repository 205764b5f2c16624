//! What the names of iterators' methods say about a call. `sopencl_runtime::native::iterators` watches them.

use super::shapes::{Shape, is_primitive};
use super::{Twin, parenthesized, watch};
use crate::describe::{is_capitalised, is_free_function, lists, operator_trait};
use crate::syntax::private;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, Ident, parse_quote_spanned};

/// The adaptors whose items are those of their receiver.
const PASSING: &str = "rev skip take step_by filter take_while skip_while inspect fuse cycle by_ref peekable";
const CHANGING: &str = "zip enumerate map filter_map map_while scan chain flatten flat_map";
const PIECES: &str =
    "windows chunks chunks_mut chunks_exact chunks_exact_mut rchunks rchunks_mut rchunks_exact rchunks_exact_mut";

/// The methods whose closure is given one item, as opposed to a reference to it.
const TAKES_ITEM: &str = "map filter_map map_while flat_map for_each try_for_each find_map position rposition any all";
const TAKES_BORROWED_ITEM: &str = "inspect filter take_while skip_while find rfind next_if min_by_key max_by_key";
/// The others whose only argument is a closure of one parameter.
const TAKES_ONE: &str = "and_then is_some_and is_none_or is_ok_and is_err_and map_err inspect_err take_if";

/// The methods that, of any standard type, neither panic nor call their argument.
const LAZY: &str = "iter iter_mut len is_empty rev skip take take_while skip_while fuse cycle by_ref peekable zip \
    enumerate filter_map map_while scan chain flat_map";

const CONSUMERS: &str = "sum product count last fold rfold try_fold for_each try_for_each reduce any all find rfind \
    find_map position rposition min_by max_by min_by_key max_by_key";

pub fn is_consumer(method: &str, arguments: usize) -> bool {
    lists(CONSUMERS, method) || arguments == 0 && lists("min max", method)
}

pub fn is_lazy(method: &str) -> bool {
    lists(LAZY, method)
}

/// The shape of what an adaptor makes of a receiver whose type is the standard library's.
pub fn adapted_shape(receiver: Shape, method: &str) -> Option<Shape> {
    match receiver {
        _ if lists(PASSING, method) => Some(receiver),
        Shape::Numbers(1..) if lists(PIECES, method) => Some(receiver.repeated()),
        _ => (lists(CHANGING, method) || lists(PIECES, method)).then_some(Shape::Standard),
    }
}

/// What the method that a closure is written into does with it.
#[derive(Clone, Copy)]
pub struct Role {
    /// The shape of its parameters.
    pub takes: Shape,
    /// Whether each call is an iteration in hardware. Those of `map` are not, as `skip` may leave them out.
    pub is_step: bool,
}

impl Role {
    pub const UNKNOWN: Self = Self { takes: Shape::Any, is_step: false };

    pub fn of(receiver: Shape, method: &str) -> Self {
        let takes = match receiver {
            _ if lists(TAKES_ITEM, method) || method == "reduce" => receiver.item(),
            // A reference to an item, which may be a reference itself.
            Shape::Number | Shape::Numbers(_) if lists(TAKES_BORROWED_ITEM, method) => Shape::Standard,
            _ => Shape::Any,
        };
        let sees_all = lists("filter filter_map take_while skip_while map_while scan flat_map", method);
        Self { takes, is_step: sees_all || lists(CONSUMERS, method) }
    }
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
        (_, 1) if [TAKES_ITEM, TAKES_BORROWED_ITEM, TAKES_ONE].iter().any(|names| lists(names, method)) => Some(1),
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
                ::core::option::Option::Some(#source) => {
                    #receiver.__forget();
                    #source.#method()
                }
            }),
        };
        parenthesized(method.span(), watched)
    }

    /// Lets the result of a call that may be a `zip` end where it would if nothing in it were watched.
    pub(super) fn trust_zip(&self, name: &str, operands: usize, call: &mut Expr) {
        if (name, operands) == ("zip", 2) && !self.names_zip {
            let watch = watch();
            *call = parenthesized(call.span(), quote!(#watch.zipped(#call).__trusted()));
        }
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
        let mut inner: ExprCall = parse_quote_spanned!(path.span()=> #path(#(#params),*));
        if reads_through_references(path) {
            inner.args.iter_mut().for_each(|operand| *operand = Expr::Verbatim(self.followed(path.span(), operand)));
        }
        *argument = parse_quote_spanned!(path.span()=> |#(#params),*| #inner);
    }

    /// Reports the reads of comparing references, in a call whose arguments have been rewritten.
    pub(super) fn watch_compared(&mut self, call: &mut ExprMethodCall, receiver: Shape) {
        let span = call.method.span();
        for argument in &mut call.args {
            match (call.method.to_string().as_str(), argument) {
                ("min_by_key" | "max_by_key", Expr::Closure(key)) => {
                    let value = self.followed(span, &key.body);
                    *key.body = Expr::Verbatim(quote!({ #value }));
                }
                ("min" | "max" | "clamp", other) if receiver == Shape::Numbers(0) => {
                    *other = Expr::Verbatim(self.followed(span, other));
                }
                _ => {}
            }
        }
    }

    /// `value`, with a read of its target if it is a reference. It captures no watch.
    fn followed(&mut self, span: Span, value: &Expr) -> TokenStream {
        let private = private();
        let spot = self.spot(span, "");
        quote!(#private::Watch::current().operand(#value, #spot))
    }
}

/// Whether the path suggests a function of numbers, an operator's or an extreme, which reads what it is given.
fn reads_through_references(path: &ExprPath) -> bool {
    let mut names = path.path.segments.iter().rev().map(|segment| &segment.ident);
    let name = names.next().map(Ident::to_string).unwrap_or_default();
    operator_trait(&name).is_some() || lists("min max", &name) || names.next().is_some_and(is_primitive)
}
