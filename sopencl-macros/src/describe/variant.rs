//! Has rustc say which variant a path names, and describes `?`. `sopencl_compiler::front` explains both.

use super::expr::unwrapped;
use super::walker::{Node, Walker, generated, hidden, number};
use super::{front, names};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Result};

/// Puts a pattern in the place of one part of a larger one, of which all else is left out.
pub type Surround<'s> = &'s dyn Fn(TokenStream) -> TokenStream;

impl Walker {
    /// Tokens for a `Which`, and a statement that ties the test of `path` to `matched`, a witness for what it names.
    pub fn tested_variant(&mut self, path: impl ToTokens, matched: &TokenStream) -> (TokenStream, TokenStream) {
        let at = generated(path.span());
        let slot = self.witnesses.slot(at, |witness, _| quote!(#witness.ask().variant()));
        let (number, witness, value) = (slot.number, slot.witness, hidden("value", at));
        let test = quote_spanned!(at=> |#value| match #value { #path { .. } => true, _ => false });
        (quote!(Which::Tested(#number)), quote_spanned!(at=> #witness.tested(#matched, #test);))
    }

    /// Tokens for a `Which` for a path in a pattern. `surround` is there if the scrutinee will have a witness.
    pub fn variant_in_pattern(&mut self, path: &syn::ExprPath, surround: Option<Surround>) -> TokenStream {
        let name = names::last_name(&path.path);
        match (path.path.get_ident().filter(|_| path.qself.is_none()), surround) {
            // These may hold closures, for which no test can be made.
            (Some(ident), _) if matches!(&*name, "Ok" | "Err") => {
                let standard = Ident::new(&name, Span::call_site());
                self.preamble.push(quote_spanned!(generated(ident.span())=>
                    __root.alike((&#ident, &::core::result::Result::<(), ()>::#standard));
                ));
                quote!(Which::Standard(#name))
            }
            (Some(_), _) if name == "Some" => quote!(Which::Implied),
            (_, None) => quote!(Which::Implied),
            (_, Some(surround)) => {
                let (which, test) = self.tested_variant(path, &quote!(__part));
                self.on_part(surround, &test);
                which
            }
        }
    }

    /// Adds a statement about `__part`, the witness for a part of the scrutinee.
    pub fn on_part(&mut self, surround: Surround, statement: &TokenStream) {
        let pattern = surround(quote!(__bound));
        self.scrutinee_checks.push(quote!(match *__scrutinee.value() {
            #pattern => {
                let __part = __root.child();
                __part.tie(__bound);
                #statement
            }
            _ => {}
        }));
    }

    /// Puts the `checks` that its patterns have asked for after the scrutinee in the copy.
    pub fn check_scrutinee(scrutinee: &mut Expr, checks: &[TokenStream]) {
        if !checks.is_empty() {
            *scrutinee = Expr::Verbatim(quote!((*{
                let __scrutinee = __root.place(&(#scrutinee));
                #(#checks)*
                __scrutinee.value()
            })));
        }
    }

    pub fn question_mark(&mut self, question: &mut syn::ExprTry) -> Result<(Node, TokenStream)> {
        let at = question.question_token.span;
        let always_leaves = always_leaves(&question.expr);
        let tree = self.expr(&mut question.expr)?.tree;
        let (residual, result) = (self.witnesses.witness(at), self.witnesses.witness(at));
        let slot = self.witnesses.add_slot(quote!(#result.ask().ty()));
        self.witnesses.add_slot(quote!(#residual.and(#result).ask().conversion()));
        let label = self.scopes.return_label();
        let leave = if label == 0 { quote!(break '__function) } else { quote!(return) };
        let (operand, payload) = (&question.expr, hidden("payload", at));
        let copy = quote_spanned!(generated(at)=> (match #residual.branch(#operand) {
            ::core::option::Option::Some(#payload) => #payload,
            ::core::option::Option::None => #leave #residual.returned(#result),
        }));
        // rustc would give the value the type `!`, which can have no description.
        let copy = if always_leaves { quote_spanned!(generated(at)=> ({ let () = #copy; loop {} })) } else { copy };
        let label = number(label);
        Ok((self.node(at, quote!(Try(&#tree, #label, #slot)), false), copy))
    }
}

/// Whether it is a bare `Err(..)` or `None`, whose value has a type only from what stands around the `?`.
fn always_leaves(operand: &Expr) -> bool {
    let is = |expr: &Expr, name| matches!(unwrapped(expr), Expr::Path(path) if path.path.is_ident(name));
    if let Expr::Call(call) = unwrapped(operand) { is(&call.func, "Err") } else { is(operand, "None") }
}

/// A closure that describes `__Callee`, which has a capitalised name: a variant, a tuple struct or a helper.
///
/// No path leads from a variant to its enum, so a pattern gives the type.
pub fn capitalised_describer(at: Span) -> TokenStream {
    let front = front();
    let (owner, params, result) = (hidden("owner", at), hidden("params", at), hidden("result", at));
    quote_spanned!(at=> |#params, #result| {
        let #owner = #front::Witness::NEW;
        if false {
            if let __Callee { .. } = #owner.value() {}
        }
        #owner.ask().describer().capitalised_callee(#params, #result)
    })
}
