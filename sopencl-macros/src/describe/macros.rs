//! Describes the standard macros that a kernel may use.

use super::expr::unwrapped;
use super::names;
use super::walker::{Node, Walker};
use crate::syntax::{Matches, is_update};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Error, Expr, Lit, Macro, Result, Token, parse_quote_spanned};

impl Walker {
    /// The node of a macro invocation, and what stands for it in the copy.
    pub fn invocation(&mut self, invocation: &Macro) -> Result<(Node, TokenStream)> {
        let (at, name) = (invocation.path.span(), names::last_name(&invocation.path));
        let arguments =
            || invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).map(Vec::from_iter);
        let mut expansion = match &*name {
            "assert" | "assert_eq" | "assert_ne" => return self.assertion(&name, &arguments()?, at),
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                let message = message(&arguments()?).unwrap_or_else(|| format!("reached `{name}!`"));
                return Ok((self.node(at, quote!(Panic(#message)), false), quote!((loop {}))));
            }
            "cfg" | "line" => {
                let (slot, copy) = self.constant_slot(invocation, at);
                return Ok((self.node(at, quote!(Constant(#slot, #name)), true), copy));
            }
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let (assert, tokens) = (syn::Ident::new(&name["debug_".len()..], at), &invocation.tokens);
                parse_quote_spanned!(at=> if ::core::cfg!(debug_assertions) { #assert!(#tokens); })
            }
            "print" | "println" | "eprint" | "eprintln" => {
                let effects = arguments()?.into_iter().map(printed_value).filter(has_effect);
                parse_quote_spanned!(at=> { #(let _ = &(#effects);)* })
            }
            "matches" => {
                let Matches { value, pattern, guard } = invocation.parse_body()?;
                let guard = guard.iter();
                parse_quote_spanned!(at=> match (#value) { #pattern #(if #guard)* => true, _ => false })
            }
            "vec" | "format" => return Err(Error::new(at, "a kernel has no heap: use an array of fixed size")),
            _ => {
                let message = format!("`{name}!` cannot be used in device code: write a `#[device]` function");
                return Err(Error::new(at, message));
            }
        };
        let node = self.expr(&mut expansion)?;
        Ok((node, quote!((#expansion))))
    }

    fn assertion(&mut self, name: &str, arguments: &[Expr], at: Span) -> Result<(Node, TokenStream)> {
        let (mut condition, rest): (Expr, _) = match (name, arguments) {
            ("assert", [condition, rest @ ..]) => (condition.clone(), rest),
            ("assert_eq", [left, right, rest @ ..]) => (parse_quote_spanned!(at=> (#left) == (#right)), rest),
            ("assert_ne", [left, right, rest @ ..]) => (parse_quote_spanned!(at=> (#left) != (#right)), rest),
            _ => return Err(Error::new(at, format!("`{name}!` needs more arguments"))),
        };
        let message = message(rest).unwrap_or_else(|| format!("assertion failed: {}", condition.to_token_stream()));
        let tree = self.expr(&mut condition)?.tree;
        Ok((self.node(at, quote!(Assert(&#tree, #message)), false), quote_spanned!(at=> (if !(#condition) {}))))
    }
}

/// The format string as it stands: hardware reports where it stopped, not values.
fn message(arguments: &[Expr]) -> Option<String> {
    match arguments.first().map(unwrapped) {
        Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })) => Some(text.value()),
        _ => None,
    }
}

/// An argument of `println!` without its `name =`.
fn printed_value(argument: Expr) -> Expr {
    match argument {
        Expr::Assign(named) => *named.right,
        other => other,
    }
}

/// Whether the expression may change anything, so that hardware must evaluate it though nothing is printed.
fn has_effect(expr: &Expr) -> bool {
    struct Search(bool);

    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0 |= match expr {
                Expr::Assign(_) => true,
                Expr::Reference(borrow) => borrow.mutability.is_some(),
                Expr::Binary(binary) => is_update(binary.op),
                // Either may change its receiver, its arguments or what it captured.
                Expr::Call(call) => !matches!(&*call.func, Expr::Path(callee) if names::is_pure_function(&callee.path)),
                Expr::MethodCall(call) => {
                    let name = call.method.to_string();
                    let on_temporary = matches!(unwrapped(&call.receiver), Expr::MethodCall(_) | Expr::Range(_));
                    names::may_mutate(&name) || names::is_refused_mutator(&name) && !on_temporary
                }
                _ => false,
            };
            syn::visit::visit_expr(self, expr);
        }
    }

    let mut search = Search(false);
    search.visit_expr(expr);
    search.0
}
