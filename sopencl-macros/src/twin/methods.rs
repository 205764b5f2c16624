//! Calls of methods. Each stays as it was written, so it reaches the same method and keeps its order of evaluation.
//!
//! Beside it stand a peek, which finds the receiver's address, and a [fork](super::forks), which diverts a `const fn`
//! or a float's function. `sopencl_runtime::native` has the other half of each, in `peek` and `methods`.

use super::calls::{framed, is_comparison_method, is_open_for_floats};
use super::forks::{Fork, can_fork_after_arguments};
use super::iterators::{Role, Watching, gives_value, is_consumer, is_lazy};
use super::places::{base, base_mut, is_variable_or_field, root};
use super::scope::Binding;
use super::shapes::Shape;
use super::{Twin, parenthesized, watch};
use crate::describe::is_closure;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, Ident};

/// [`Fork::Twice`] copies its operands, so forks within them would make the twin grow exponentially. It is used only
/// while the copies of those stay below a linear bound, which allows six levels.
const FREE_COPIES: usize = 32;
const COPIES_FOR_EACH_FORK: usize = 8;

/// How often it names the receiver.
const RECEIVER_COPIES: usize = 4;

/// The variant of the runtime's `Effect` that the standard library's method of this name has.
fn effect(name: &str, arguments: usize, receiver: Shape) -> &'static str {
    match (name, arguments) {
        ("swap", 2) => "Swap",
        ("fill" | "insert", 1) => "Fill",
        ("fill_with", 1) => "FillWith",
        ("copy_from_slice" | "clone_from_slice", 1) => "CopyFromSlice",
        ("copy_within", 2) => "CopyWithin",
        ("get_or_insert" | "get_or_insert_with" | "take_if", 1) | ("get_or_insert_default", 0) => "Amend",
        ("reverse", 0) => "Reverse",
        ("rotate_left" | "rotate_right", 1) => "Rotate",
        ("swap_with_slice", 1) => "Exchange",
        ("contains", 1) | ("is_sorted", 0) => "Contains",
        ("starts_with", 1) => "StartsWith",
        ("ends_with", 1) => "EndsWith",
        ("clone" | "into" | "into_iter", 0) => "Clone",
        ("try_into", 0) => "Convert",
        ("map", 1) => "Map",
        ("take" | "make_ascii_uppercase" | "make_ascii_lowercase", 0) | ("replace", 1) => "Replace",
        (name, 1) if name.ends_with("_assign") => "Replace",
        (name, 2) if cfg!(feature = "fixed") && name.ends_with("mul_acc") => "Replace",
        (name, 1) if is_comparison_method(name) => "Compare",
        ("len" | "is_empty" | "as_slice" | "as_mut_slice", 0) => "None",
        // Those of an `Option` look at it.
        ("iter" | "iter_mut" | "as_ref" | "as_mut", 0) if receiver != Shape::Any => "None",
        _ if is_consumer(name, arguments) => "Consume",
        _ => "Read",
    }
}

/// What a peek has followed of a receiver.
struct Trail {
    /// The peek at the element of the last index, if there was an index.
    element: Option<Ident>,
    /// The place so far. After an index, it starts at `*element`.
    place: Expr,
}

impl Twin {
    pub(super) fn method_call(&mut self, expr: &mut Expr) {
        let Expr::MethodCall(call) = expr else { return };
        self.close_over_path(call);
        let name = call.method.to_string();
        let span = call.method.span();
        let shape = self.shape(&call.receiver);
        let is_float = is_open_for_floats(&name, call.args.len() + 1);
        // No `const fn` takes a closure, and rustc infers its parameters only where it stands in the call itself.
        let may_divert = (is_float || shape == Shape::Any) && !call.args.iter().any(is_closure);
        let effect = effect(&name, call.args.len(), shape);
        let is_peeked = self.may_lead_to_shared(&call.receiver, shape, &name, effect);
        let is_captured = self.scope.is_captured(root(&call.receiver));
        let watch = watch();
        let buffer = self.buffer(&call.receiver);
        let watching = Watching::of(&name, call.args.len());
        let operands = call.args.len() + 1;

        let can_fork_late = may_divert && can_fork_after_arguments(call);

        let keep = self.temporary_root(&call.receiver);
        let forks_in_indices = self.place(&mut call.receiver);
        let is_kept = is_peeked || may_divert || watching.is_some() || self.keeps_temporaries;
        let temporary = keep.filter(|_| is_kept).map(|keep| self.keep_root(&mut call.receiver, keep));
        let (forks, written_forks, closures) = (self.forks, self.written_forks, self.closures);
        let kept = self.keeps_temporaries;
        self.keeps_temporaries |= may_divert;
        let notes = self.arguments(&mut call.args, 1, effect, Role::of(shape, &name));
        self.keeps_temporaries = kept;
        self.watch_compared(call, shape);
        if let Some(position) = match effect {
            "Swap" => Some(1),
            "CopyWithin" => Some(0),
            _ => None,
        } {
            // In case this index is the one that is out of range.
            let (name, address) = buffer;
            let spot = self.spot(span, name);
            let index = &call.args[position];
            call.args[position] = Expr::Verbatim(quote!(#watch.index(#index, #address, #spot)));
        }
        let copied_forks = (self.forks - forks) + (RECEIVER_COPIES - 1) * forks_in_indices;
        let is_small = copied_forks <= FREE_COPIES + COPIES_FOR_EACH_FORK * (self.written_forks - written_forks);
        // The two copies of a closure would have different types.
        let can_copy = is_small && self.closures == closures;
        let fork = if !may_divert {
            None
        } else if can_copy {
            Some(Fork::Twice)
        } else if is_float {
            Some(Fork::Borrowed)
        } else if can_fork_late {
            Some(Fork::AfterArguments)
        } else {
            Some(Fork::Refused)
        };

        let method = call.method.clone();
        let mut before = vec![self.frame(span, &method, effect)];
        let mut receiver = (*call.receiver).clone();
        if fork == Some(Fork::Refused) {
            self.keep_index_types(&mut call.receiver, &mut receiver, &mut before);
        }
        if is_peeked && fork != Some(Fork::Borrowed) {
            before.push(self.peek(&mut call.receiver, shape, &name, effect));
        }
        before.extend(notes);
        let call = match fork {
            None => call.to_token_stream(),
            Some(Fork::Twice) => {
                self.forks += 1 + copied_forks;
                self.written_forks += 1;
                self.call_twice(call, &receiver, is_captured, &mut before)
            }
            Some(Fork::Borrowed) => self.call_borrowed(call, &mut before),
            Some(Fork::AfterArguments) => self.fork_after_arguments(call, &receiver, is_captured, &mut before),
            Some(Fork::Refused) => self.refuse_detour(call, &receiver, &mut before),
        };
        // A frame that nothing is noted in would only name the call's line, at a cost in build time.
        let needs_frame = shape == Shape::Any || before.len() > 1 || !is_lazy(&name);
        *expr = if needs_frame { framed(span, quote!(#(#before),*), &call) } else { parenthesized(span, call) };
        if let Some(how) = watching.filter(|_| is_variable_or_field(&receiver)) {
            *expr = self.watch_iterator(how, &receiver, &method, expr);
        }
        self.trust_zip(&name, operands, expr);
        if let Some(temporary) = temporary {
            *expr = parenthesized(span, quote!(#watch.after(#temporary, #expr)));
        }
    }

    /// Whether a receiver that has not been rewritten may be shared memory, or a reference to some, that is accessed.
    fn may_lead_to_shared(&self, receiver: &Expr, shape: Shape, method: &str, effect: &str) -> bool {
        let is_value = !matches!(root(receiver), Expr::Path(_)) && !self.may_be_shared(receiver);
        // The receiver's length says how much of the argument these read.
        let measures_argument = matches!(effect, "CopyFromSlice" | "StartsWith" | "EndsWith");
        match shape {
            _ if measures_argument && matches!(root(receiver), Expr::Path(_)) => true,
            _ if self.is_constant(root(receiver)) => false,
            _ if matches!(self.scope.lookup(root(receiver)), Some(Binding::Unshared)) => false,
            Shape::Number => self.may_be_shared(receiver),
            Shape::Any => true,
            // An `Option` that is no reference may still hold one.
            _ if is_value_of_method(receiver) && !matches!(method, "copied" | "cloned") => false,
            _ if matches!(effect, "None" | "Consume") => false,
            _ => !(is_value && effect == "Read" && matches!(shape, Shape::Numbers(1..))),
        }
    }

    /// Makes the receiver's indices pass a peek along, and gives what must be evaluated before the receiver.
    fn peek(&mut self, receiver: &mut Expr, shape: Shape, method: &str, effect: &str) -> TokenStream {
        let watch = watch();
        let target = match method {
            "copied" | "cloned" => quote!(.__payload()),
            // On a reference it only borrows.
            "into_iter" => TokenStream::new(),
            _ => quote!(.__target()),
        };
        let overwrites = matches!(effect, "Fill" | "FillWith" | "CopyFromSlice" | "CopyWithin" | "Amend");
        let span = if overwrites { quote!(__overwritten) } else { quote!(__span) };
        let span_of = |place: &Expr| quote!(#watch.peek(&#place) #target.#span());
        let mut start = TokenStream::new();
        let Trail { element, place } = self.follow(receiver, shape == Shape::Any, &mut start);
        let (Some(element), Some(index)) = (element, last_index(receiver)) else {
            let span = span_of(&place);
            return quote!(#watch.receiver(#span));
        };
        let note = if shape == Shape::Any || base(&place).is_some() {
            let span = span_of(&place);
            quote!(#watch.receiver_in(#element, |#watch, #element| #span))
        } else {
            quote!(#watch.receiver(#element #target.#span()))
        };
        *index = Expr::Verbatim(quote!(#watch.before(#index, #note)));
        start
    }

    /// `may_be_lent` tells whether an index may be the user's own.
    fn follow(&mut self, place: &mut Expr, may_be_lent: bool, start: &mut TokenStream) -> Trail {
        let Some(inner) = base_mut(place) else { return Trail { element: None, place: place.clone() } };
        let trail = self.follow(inner, may_be_lent, start);
        let Expr::Index(indexing) = place else {
            let mut step = place.clone();
            base_mut(&mut step).into_iter().for_each(|inner| *inner = trail.place.clone());
            return Trail { place: step, ..trail };
        };
        let watch = watch();
        let path = &trail.place;
        let element = self.variable();
        let sequence = match trail.element {
            Some(outer) if !may_be_lent && base(path).is_none() => quote!(#outer),
            Some(outer) => quote!(#watch.fields(#outer, |#outer| &#path)),
            None => {
                let sequence = self.variable();
                *start = quote!(#sequence = #watch.peek(&#path));
                quote!(#sequence)
            }
        };
        let index = &indexing.index;
        let at = self.temporary();
        let found = self.temporary();
        let outer = self.temporary();
        // The element of the index before is fetched first, as this index may lend another.
        *indexing.index = Expr::Verbatim(quote!(match (#sequence, #index) {
            (#outer, #at) => {
                #element = match #outer.__indexable(&#at) {
                    ::core::option::Option::Some(#found) => #watch.peek(&#found[::core::clone::Clone::clone(&#at)]),
                    ::core::option::Option::None => #watch.await_element(),
                };
                #at
            }
        }));
        Trail { place: Expr::Verbatim(quote!((*#element))), element: Some(element) }
    }
}

/// Whether it is the result of a method that, if it is the standard library's, gives no reference.
fn is_value_of_method(receiver: &Expr) -> bool {
    matches!(receiver, Expr::MethodCall(call) if gives_value(&call.method.to_string()))
}

fn last_index(place: &mut Expr) -> Option<&mut Expr> {
    match place {
        Expr::Index(indexing) => Some(&mut indexing.index),
        _ => last_index(base_mut(place)?),
    }
}
