//! The arguments of the standard library's macros.

use super::scope::Binding;
use super::{Prepare, Twin};
use crate::syntax::Matches;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Expr, Macro, Token};

impl Twin {
    /// Leaves alone what does not parse: rustc has the better error for it.
    pub(super) fn macro_arguments(&mut self, invocation: &mut Macro) {
        let Some(name) = invocation.path.segments.last().map(|segment| segment.ident.to_string()) else { return };
        let rewritten = match name.trim_start_matches("debug_") {
            "cfg" => return,
            "matches" => invocation.parse_body().map(|arguments| self.matches(arguments)),
            name => self.formatting(name, invocation),
        };
        if let Ok(tokens) = rewritten {
            invocation.tokens = tokens;
        }
    }

    fn matches(&mut self, Matches { mut value, pattern, mut guard }: Matches) -> TokenStream {
        guard.iter_mut().chain([&mut value]).for_each(|expr| Prepare.visit_expr_mut(expr));
        self.scrutinee(&mut value, [&pattern]);
        self.scoped(|twin| {
            twin.scope.bind(&pattern, Binding::Unknown);
            guard.iter_mut().for_each(|guard| twin.visit_expr_mut(guard));
        });
        let guard = guard.iter();
        quote!(#value, #pattern #(if #guard)*)
    }

    /// What is only printed does not count as read, so that printing to debug a kernel raises no new error.
    fn formatting(&mut self, name: &str, invocation: &Macro) -> syn::Result<TokenStream> {
        let mut arguments = invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
        let tested = match name {
            "assert" => 1,
            "assert_eq" | "assert_ne" => 2,
            _ => 0,
        };
        // The message of a bare `assert!` would quote the rewritten condition.
        let (is_bare, condition) = (name == "assert" && arguments.len() == 1, &invocation.tokens);
        let message = is_bare.then(|| quote!("assertion failed: {}", ::core::stringify!(#condition)));
        for (position, argument) in arguments.iter_mut().enumerate() {
            Prepare.visit_expr_mut(argument);
            match argument {
                _ if position < tested => self.visit_expr_mut(argument),
                Expr::Assign(named) => self.place(&mut named.right),
                Expr::Macro(_) => {}
                _ => self.place(argument),
            }
        }
        arguments.extend(message.map(Expr::Verbatim));
        Ok(arguments.into_token_stream())
    }
}
