//! Temporaries that the twin must name twice, and so keeps in variables.
//!
//! A temporary may own the end of a channel, which closes when it is dropped. So its variable is declared in a block of
//! its own, which ends where Rust ends the temporary:
//!
//! ```text
//! slot.take().unwrap().send(1);    { let mut t; (t = slot.take().unwrap(), t.send(1)); }
//! ```

use super::places::{root, root_mut};
use super::scope::plain_name;
use super::shapes::Shape;
use super::{Twin, parenthesized};
use crate::describe::is_capitalised;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::mem::{replace, take};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, ExprCall, Ident, Local, parse_quote};

/// How long the variable of a temporary lives.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    /// To the end of the block. The value owns no end, and rustc may have made a static of it.
    Long,
    AsInRust,
}

fn is_constructor(call: &ExprCall) -> bool {
    matches!(&*call.func, Expr::Path(path) if path.path.segments.last().is_some_and(|last| is_capitalised(&last.ident)))
}

/// The variables of a `let` that has not been rewritten, if it can stand in a block of its own.
pub fn bindings_if_enclosable(local: &Local) -> Option<Vec<Ident>> {
    #[derive(Default)]
    struct Survey {
        names: Vec<Ident>,
        /// A borrow may extend a temporary's life, and a capitalised name may or may not be a variable.
        is_doubtful: bool,
    }
    impl Visit<'_> for Survey {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Reference(_) => self.is_doubtful = true,
                Expr::Call(call) if !is_constructor(call) => {}
                Expr::MethodCall(_) | Expr::Closure(_) => {}
                _ => visit::visit_expr(self, expr),
            }
        }

        fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
            self.is_doubtful |= pattern.by_ref.is_some() || is_capitalised(&pattern.ident);
            self.names.push(pattern.ident.clone());
            visit::visit_pat_ident(self, pattern);
        }

        fn visit_pat_or(&mut self, pattern: &syn::PatOr) {
            pattern.cases.iter().take(1).for_each(|case| self.visit_pat(case));
        }
    }
    let mut survey = Survey::default();
    survey.visit_pat(&local.pat);
    let names = take(&mut survey.names);
    local.init.iter().for_each(|init| survey.visit_expr(&init.expr));
    (local.attrs.is_empty() && !survey.is_doubtful).then_some(names)
}

/// The braces are of this crate's edition, in which the last expression's temporaries end before the variables.
pub fn block_with(variables: &[Ident], body: impl ToTokens) -> TokenStream {
    quote_spanned!(Span::mixed_site()=> { #(let mut #variables;)* #body })
}

impl Twin {
    /// None unless a place is a temporary value, or a part of one. It has not been rewritten.
    pub(super) fn temporary_root(&self, place: &Expr) -> Option<Keep> {
        let value = root(place);
        let may_own_an_end = || matches!(self.shape(value), Shape::Standard | Shape::Any) && self.is_computed(value);
        let is_temporary = !matches!(value, Expr::Path(_)) && !self.is_promoted(value);
        is_temporary.then(|| if may_own_an_end() { Keep::AsInRust } else { Keep::Long })
    }

    /// Whether an expression uses a variable or calls a function, so that rustc surely makes no static of it.
    fn is_computed(&self, expr: &Expr) -> bool {
        struct Search<'a>(&'a Twin, bool);
        impl Visit<'_> for Search<'_> {
            fn visit_expr(&mut self, expr: &Expr) {
                match expr {
                    Expr::Const(_) => {}
                    Expr::Call(call) if !is_constructor(call) => self.1 = true,
                    Expr::MethodCall(_) => self.1 = true,
                    Expr::Path(_) => self.1 |= self.0.scope.variable(expr).is_some(),
                    _ if !self.1 => visit::visit_expr(self, expr),
                    _ => {}
                }
            }
        }
        let mut search = Search(self, false);
        search.visit_expr(expr);
        search.1
    }

    /// Whether rustc is sure to make a static of the value if it is borrowed. For an operator that depends on types.
    fn is_promoted(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Lit(_) | Expr::Const(_) | Expr::Path(_) => self.is_constant(expr),
            Expr::Unary(unary) => matches!(*unary.expr, Expr::Lit(_)),
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Repeat(syn::ExprRepeat { expr, .. }) => self.is_promoted(expr),
            Expr::Array(syn::ExprArray { elems, .. }) | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                elems.iter().all(|element| self.is_promoted(element))
            }
            Expr::Struct(value) => {
                value.fields.iter().map(|field| &field.expr).chain(value.rest.as_deref()).all(|e| self.is_promoted(e))
            }
            _ => false,
        }
    }

    /// Puts a variable in the place of the temporary at the root of a rewritten place, and gives its assignment.
    ///
    /// The variable can be named twice, and it outlives any block that the twin puts around the expression.
    pub(super) fn keep_root(&mut self, place: &mut Expr, keep: Keep) -> TokenStream {
        let name = self.temporary();
        self.declare(&name, keep);
        let value = replace(root_mut(place), parse_quote!(#name));
        quote!(#name = #value)
    }

    pub(super) fn declare(&mut self, name: &Ident, keep: Keep) {
        if keep == Keep::Long { &mut self.variables } else { &mut self.temporaries }.push(name.clone());
    }

    /// Runs `rewrite` on code whose temporaries end with it, and gives their variables.
    pub(super) fn temporaries_of(&mut self, rewrite: impl FnOnce(&mut Self)) -> Vec<Ident> {
        let outer = (take(&mut self.temporaries), take(&mut self.keeps_temporaries));
        rewrite(self);
        self.keeps_temporaries = outer.1;
        replace(&mut self.temporaries, outer.0)
    }

    /// The same for an expression, such as a condition, around which it puts their block.
    pub(super) fn end_temporaries(&mut self, expr: &mut Expr, rewrite: impl FnOnce(&mut Self, &mut Expr)) {
        let span = expr.span();
        let variables = self.temporaries_of(|twin| rewrite(twin, expr));
        if !variables.is_empty() {
            *expr = parenthesized(span, block_with(&variables, &expr));
        }
    }

    /// `before` and the rewritten `let`, which binds `names`, in a block with `variables`.
    pub(super) fn let_in_block(
        &mut self,
        mut local: Local,
        before: TokenStream,
        names: &[Ident],
        variables: &[Ident],
    ) -> TokenStream {
        if let Some(init) = local.init.as_mut().filter(|init| init.diverge.is_none() && before.is_empty())
            && plain_name(&local.pat).is_some()
        {
            *init.expr = Expr::Verbatim(block_with(variables, &init.expr));
            return local.into_token_stream();
        }
        let carriers: Vec<_> = names.iter().map(|_| self.temporary()).collect();
        let block = block_with(variables, quote!(#before #local #(#carriers = #names;)*));
        quote!(#(let #carriers;)* #block #(let mut #names = #carriers;)*)
    }
}
