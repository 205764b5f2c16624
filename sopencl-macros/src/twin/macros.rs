//! The arguments of the standard library's macros.

use super::calls::framed;
use super::{Prepare, Twin, parenthesized};
use crate::syntax::Matches;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Macro, Token, parse_quote, parse_quote_spanned};

impl Twin {
    /// Leaves alone what does not parse: rustc has the better error for it.
    pub(super) fn invocation(&mut self, expr: &mut Expr) {
        let Expr::Macro(syn::ExprMacro { mac: invocation, .. }) = expr else { return };
        let Some(name) = invocation.path.segments.last().map(|segment| segment.ident.to_string()) else { return };
        let rewritten = match name.trim_start_matches("debug_") {
            "matches" => invocation.parse_body().map(|arguments| self.matches(arguments, invocation)),
            "assert" => self.formatting(invocation, 1),
            "assert_eq" | "assert_ne" => self.formatting(invocation, 2),
            "print" | "println" | "eprint" | "eprintln" | "panic" | "unreachable" | "todo" | "unimplemented" => {
                self.formatting(invocation, 0)
            }
            _ => return,
        };
        if let Ok(rewritten) = rewritten {
            *expr = rewritten;
        }
    }

    fn matches(&mut self, Matches { value, pattern, guard }: Matches, invocation: &Macro) -> Expr {
        let guard = guard.iter();
        let mut choice = parse_quote!(match (#value) { #pattern #(if #guard)* => true, _ => false });
        Prepare.visit_expr_mut(&mut choice);
        self.visit_expr_mut(&mut choice);
        parenthesized(invocation.path.span(), choice.into_token_stream())
    }

    /// The first `tested` arguments are those of an assertion. A place that is only printed does not count as read,
    /// so that printing to debug a kernel raises no new error.
    fn formatting(&mut self, invocation: &Macro, tested: usize) -> syn::Result<Expr> {
        let mut arguments = invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
        arguments.iter_mut().for_each(|argument| Prepare.visit_expr_mut(argument));
        // The message of a bare `assert!` would quote the rewritten condition.
        let is_bare = tested == 1 && arguments.len() == 1;
        let condition = &invocation.tokens;
        let message = is_bare.then(|| quote!("assertion failed: {}", ::core::stringify!(#condition)));
        let is_framed = tested == 2 && arguments.len() >= 2 && !self.is_compared_by_value(&arguments[0], &arguments[1]);
        for (position, argument) in arguments.iter_mut().enumerate() {
            match argument {
                _ if position < tested && is_framed => self.compared(position, argument),
                _ if position < tested => self.visit_expr_mut(argument),
                _ if position == tested => {}
                Expr::Assign(named) if is_name(&named.left) => _ = self.place(&mut named.right),
                _ => _ = self.place(argument),
            }
        }
        arguments.extend(message.map(Expr::Verbatim));
        // A macro of the user's with this name is refused elsewhere, and would only add errors here.
        let (span, name) = (invocation.path.span(), invocation.path.segments.last());
        let path = parse_quote_spanned!(span=> ::sopencl::__private::standard_macros::#name);
        let rewritten = Macro { path, tokens: arguments.into_token_stream(), ..invocation.clone() };
        Ok(if is_framed {
            framed(span, self.frame(span, "", "Compare"), &rewritten)
        } else {
            parenthesized(span, rewritten.into_token_stream())
        })
    }
}

fn is_name(expr: &Expr) -> bool {
    matches!(expr, Expr::Path(path) if path.path.get_ident().is_some())
}
