//! Diverts a method call that may reach a `const fn` or a float's function. `sopencl_runtime::native::methods` says how
//! rustc chooses between the call as it was written and the one on a stand-in.

use super::places::{base, base_mut, is_indexed, root_name};
use super::{Twin, dead, watch};
use crate::describe::{hash, is_work_item_function};
use crate::syntax::{is_update, mentions, private};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit::{self, Visit};
use syn::{Expr, ExprMethodCall, Ident, Lifetime, parse_quote};

/// The forms of a fork. All but the first have the arguments only once.
#[derive(Clone, Copy, PartialEq)]
pub enum Fork {
    /// The whole call stands in each branch of an `if`.
    Twice,
    /// One call, on a shared borrow of the receiver or of its stand-in. A method that needs more does not build.
    Borrowed,
    /// The call as it was written, which a detour leaves once the arguments are known. That evaluates the receiver twice.
    AfterArguments,
    /// The call as it was written. If it needs a detour, it does not build.
    Refused,
}

/// Whether [`Fork::AfterArguments`] suits a call that has not been rewritten.
pub fn can_fork_after_arguments(call: &ExprMethodCall) -> bool {
    /// For a jump without a label that leaves the arguments. Rust allows none out of a labelled block.
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Break(syn::ExprBreak { label: None, .. }) => self.0 = true,
                Expr::Continue(syn::ExprContinue { label: None, .. }) => self.0 = true,
                Expr::ForLoop(repetition) => self.visit_expr(&repetition.expr),
                Expr::Loop(_) | Expr::While(_) | Expr::Closure(_) => {}
                _ => visit::visit_expr(self, expr),
            }
        }

        fn visit_macro(&mut self, invocation: &syn::Macro) {
            self.0 |= mentions(invocation.tokens.clone(), &[format_ident!("break"), format_ident!("continue")]);
        }
    }
    let mut search = Search(false);
    call.args.iter().for_each(|argument| search.visit_expr(argument));
    !search.0 && has_repeatable_indices(&call.receiver)
}

/// Whether evaluating a place's indices a second time changes nothing.
fn has_repeatable_indices(place: &Expr) -> bool {
    let is_repeatable = if let Expr::Index(indexing) = place { is_pure(&indexing.index) } else { true };
    is_repeatable && base(place).is_none_or(has_repeatable_indices)
}

fn is_pure(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Field(syn::ExprField { base: expr, .. })
        | Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => is_pure(expr),
        Expr::Binary(binary) => !is_update(binary.op) && is_pure(&binary.left) && is_pure(&binary.right),
        Expr::Index(indexing) => is_pure(&indexing.expr) && is_pure(&indexing.index),
        Expr::Call(call) => is_work_item_function(&root_name(&call.func)) && call.args.iter().all(is_pure),
        _ => false,
    }
}

/// In each of these, `receiver` is that of `call` without its peek, and `before` takes what is to be evaluated first.
impl Twin {
    pub(super) fn call_twice(
        &mut self,
        call: &ExprMethodCall,
        receiver: &Expr,
        is_captured: bool,
        before: &mut Vec<TokenStream>,
    ) -> TokenStream {
        let (fork, decision) = self.decide(call, receiver, before);
        let view = self.view(call, &fork, receiver, is_captured);
        let ExprMethodCall { method, turbofish, args, .. } = call;
        quote!(if #fork.is_plain() {
            #call
        } else {
            #decision
            (*#view).#method #turbofish(#args)
        })
    }

    pub(super) fn fork_after_arguments(
        &mut self,
        call: &ExprMethodCall,
        receiver: &Expr,
        is_captured: bool,
        before: &mut Vec<TokenStream>,
    ) -> TokenStream {
        let (fork, decision) = self.decide(call, receiver, before);
        let view = self.view(call, &fork, receiver, is_captured);
        let ExprMethodCall { receiver: peeked, method, turbofish, args, .. } = call;
        let watch = watch();
        let held = self.temporary();
        let values = args.iter();
        let label = Lifetime::new(&format!("'{held}"), Span::mixed_site());
        let variables: Vec<_> = args.iter().map(|_| self.variable()).collect();
        let (first, others) = (variables.first(), variables.iter().skip(1));
        let with_variables = quote!(#method #turbofish(#(#variables),*));
        // This gives the variables the parameters' types, so that the arguments are inferred and coerced as in a call.
        let typing = dead(quote!((#receiver).#with_variables;));
        // The user's `index_mut` may have effects.
        let condition = is_indexed(receiver).then(|| require(&fork, "require_shared", method));
        quote!((#label: {
            #typing
            let #held = if #fork.is_plain() {
                ::core::option::Option::None
            } else {
                #decision
                ::core::option::Option::Some(#fork.route().hold(#view))
            };
            #condition
            #peeked.#method #turbofish(
                #watch.after(
                    (#(#variables = #values,)* if let ::core::option::Option::Some(mut #held) = #held {
                        #fork.route().detour();
                        break #label (*#held).#with_variables;
                    }),
                    #first,
                )
                #(, #others)*
            )
        }))
    }

    pub(super) fn refuse_detour(
        &mut self,
        call: &ExprMethodCall,
        receiver: &Expr,
        before: &mut Vec<TokenStream>,
    ) -> TokenStream {
        let watch = watch();
        let (fork, decision) = self.decide(call, receiver, before);
        let condition = require(&fork, "require_plain", &call.method);
        quote!(#watch.before(#call, { #decision #condition }))
    }

    /// Leaves only the types of the indices in `copy`, which is a clone of `place` for code that never runs.
    pub(super) fn keep_index_types(&mut self, place: &mut Expr, copy: &mut Expr, before: &mut Vec<TokenStream>) {
        if let (Expr::Index(real), Expr::Index(copy)) = (&mut *place, &mut *copy) {
            let private = private();
            let witness = self.variable();
            let index = &real.index;
            before.push(quote!(#witness = #private::front::Witness::NEW));
            *real.index = Expr::Verbatim(quote!(#witness.tie(#index)));
            *copy.index = Expr::Verbatim(quote!(#witness.value()));
        }
        if let Some((place, copy)) = base_mut(place).zip(base_mut(copy)) {
            self.keep_index_types(place, copy, before);
        }
    }

    /// What dereferences to the stand-in for `receiver`.
    fn view(&mut self, call: &ExprMethodCall, fork: &Ident, receiver: &Expr, is_captured: bool) -> TokenStream {
        let watch = watch();
        let spot = self.spot(call.method.span(), "");
        let mut unique = receiver.clone();
        if is_captured {
            let capture = unindexed_mut(&mut unique);
            *capture = Expr::Verbatim(quote!((*#watch.captured(&raw const #capture))));
        }
        // Sound, as that branch runs only where the call as it was written borrows, and captures, the place mutably.
        quote!(if #fork.is_by_mut() {
            unsafe { #fork.route().unique().view_mut((#unique).__reborrow()) }
        } else {
            #fork.route().shared().view(#watch, &(#receiver), #spot)
        })
    }

    pub(super) fn call_borrowed(&mut self, call: &ExprMethodCall, before: &mut Vec<TokenStream>) -> TokenStream {
        let ExprMethodCall { receiver, method, turbofish, args, .. } = call;
        let watch = watch();
        let spot = self.spot(method.span(), "");
        let borrow = self.temporary();
        let (fork, decision) = self.decide(call, &parse_quote!(*#borrow), before);
        quote!((*match &(#receiver) {
            #borrow => {
                #decision
                #fork.route().view(#watch, #borrow, #spot)
            }
        })
        .#method #turbofish(#args))
    }

    /// A variable for the route of a call, and the statement from which rustc infers that route.
    fn decide(
        &mut self,
        call: &ExprMethodCall,
        receiver: &Expr,
        before: &mut Vec<TokenStream>,
    ) -> (Ident, TokenStream) {
        let private = private();
        let watch = watch();
        let fork = self.variable();
        let route = self.temporary();
        let method = &call.method;
        let name = hash(&call.method);
        let rival = self.rival(&call.method, call.args.len());
        let arguments = call.args.iter().map(|_| quote!(#private::gate::never()));
        before.push(quote!(#fork = #watch.fork()));
        let decision = dead(quote! {
            use #rival::ConstFnOfTheSameName as _;
            let #route = #watch.lookup::<_, #name>(&(#receiver)).__route();
            #fork.decide(#watch.trial(&#route, #route.__rival(#rival::Own).#method(#(#arguments),*)).__chosen());
        });
        (fork, decision)
    }

    /// The module with the rival of the methods of this name.
    ///
    /// Where a trait's method ties with it, rustc reports an ambiguous call and names the rival's trait.
    fn rival(&mut self, method: &Ident, arguments: usize) -> Ident {
        let name = hash(method);
        let module = format_ident!("__rival_{name:x}_{arguments}", span = Span::call_site());
        if !self.rivals.contains(&module) {
            let private = private();
            let params = (0..arguments).map(|_| quote!(_: ()));
            let mut method = method.clone();
            method.set_span(Span::call_site());
            let function = quote!(fn #method(self, #(#params),*) -> #private::methods::Reached where Self: ::core::marker::Sized {
                #private::methods::Reached
            });
            self.prologue.extend(quote!(mod #module {
                pub struct Own;
                impl Own { pub #function }
                pub trait ConstFnOfTheSameName<Way> { #function }
                impl<Way, T: #private::methods::Before<#name, Way>> ConstFnOfTheSameName<Way> for T {}
            }));
            self.rivals.push(module.clone());
        }
        module
    }
}

/// A statement whose error, if the route lacks what it requires, stands on the method's name.
fn require(fork: &Ident, requirement: &str, method: &Ident) -> TokenStream {
    let at = fork.span().located_at(method.span());
    let fork = Ident::new(&fork.to_string(), at);
    let requirement = Ident::new(requirement, at);
    quote_spanned!(at=> #fork.#requirement();)
}

fn unindexed_mut(place: &mut Expr) -> &mut Expr {
    if !is_indexed(place) {
        return place;
    }
    unindexed_mut(base_mut(place).expect("an indexed place has a base"))
}
