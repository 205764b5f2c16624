//! The state of the walk over one function, and the code that it ends in.

use super::method::Decoys;
use super::pattern::Refutable;
use super::scope::{Scopes, VariableKind};
use super::witnesses::{Slot, Witnesses};
use super::{front, names, position, quiet, result_type};
use crate::opaque;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use std::collections::HashMap;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Block, FnArg, Result, Signature};

#[derive(Default)]
pub struct Walker {
    pub scopes: Scopes,
    pub witnesses: Witnesses,
    /// The slots of the constants and types that have been named since the last block with items of its own began.
    pub constants: HashMap<String, Literal>,
    /// Statements for the copy that belong before the one in hand.
    pub preamble: Vec<TokenStream>,
    /// Statements about the types of the parts that patterns match, which belong after their scrutinee.
    pub scrutinee_checks: Vec<TokenStream>,
    pub decoys: Vec<Decoys>,
    sites: Vec<(String, u32)>,
    site_numbers: HashMap<(String, u32), usize>,
}

/// A described expression.
pub struct Node {
    /// Tokens for a `syntax::Expr`.
    pub tree: TokenStream,
    /// Whether the syntax suggests that its type has no part that the user defined. Its operators then get no witness,
    /// which saves rustc much time. The compiler refuses them should the type be the user's after all.
    pub plain: bool,
}

pub fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

/// Tokens for an `Option`.
pub fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

/// The span of generated code, placed so that errors show the user's token.
pub fn generated(at: Span) -> Span {
    Span::call_site().located_at(at)
}

/// A name that only generated code sees.
pub fn hidden(name: impl std::fmt::Display, at: Span) -> Ident {
    format_ident!("__{}", name.to_string(), span = generated(at))
}

impl Walker {
    pub fn node(&mut self, at: Span, kind: TokenStream, plain: bool) -> Node {
        let site = number(self.site_number(at));
        Node { tree: quote!(Expr(#site, Kind::#kind)), plain }
    }

    fn site_number(&mut self, at: Span) -> usize {
        *self.site_numbers.entry(position(at)).or_insert_with_key(|site| {
            self.sites.push(site.clone());
            self.sites.len() - 1
        })
    }

    /// Ties `expr` to a slot that holds its type.
    pub fn type_slot(&mut self, expr: &mut syn::Expr, at: Span) -> Literal {
        let Slot { number, witness } = self.witnesses.type_slot(at);
        *expr = syn::Expr::Verbatim(quote_spanned!(at=> #witness.tie(#expr)));
        number
    }

    /// Gives a slot that holds the value of `constant`, and an expression for the copy that stands for it.
    pub fn constant_slot(&mut self, constant: impl quote::ToTokens, at: Span) -> (Literal, TokenStream) {
        self.evaluated_slot("constant_slot", constant, at)
    }

    /// The same, filled by the witness's method `fill`.
    pub fn evaluated_slot(&mut self, fill: &str, constant: impl quote::ToTokens, at: Span) -> (Literal, TokenStream) {
        let Slot { number, witness } = self.witnesses.slot(at, |witness, at| {
            let fill = proc_macro2::Ident::new(fill, at);
            quote_spanned!(at=> #witness.#fill())
        });
        (number, quote_spanned!(at=> #witness.constant(|| #constant)))
    }

    /// A slot for the type that the source spells, unless that surely holds no reference to coerce to.
    pub fn coercion_slot(&mut self, ty: &syn::Type) -> Option<Literal> {
        if !names::may_coerce(ty) {
            return None;
        }
        let Slot { number, witness } = self.witnesses.slot(ty.span(), |witness, _| quote!(#witness.ask().ty()));
        let front = front();
        self.preamble.push(quote!(#witness.same(#front::Witness::<#ty>::NEW);));
        Some(number)
    }

    /// `params` is an expression for the witness of the parameters' types.
    pub fn function(
        mut self,
        signature: &Signature,
        body: &Block,
        gate: &TokenStream,
        params: &TokenStream,
    ) -> Result<TokenStream> {
        let at = signature.ident.span();
        self.site_number(at);
        let (param_trees, param_patterns) = self.params(signature)?;
        let preamble = std::mem::take(&mut self.preamble);
        let listing = super::listing::listing(signature, body);
        let mut body = body.clone();
        let exit = number(self.scopes.enter_function());
        let block = self.block(&mut body, None)?.tree;
        let tree = self.node(at, quote!(Labelled(#exit, &#block)), false).tree;
        let syntax = self.syntax(signature, &listing, &param_trees, &tree);

        let front = front();
        let quiet = quiet();
        let result = result_type(signature);
        let function = hidden("function", at);
        let given = hidden("params", signature.paren_token.span.join());
        let returned = hidden("result", result.span());
        let (batch, before, after) = (self.witnesses.seal(), self.witnesses.before(), self.witnesses.after(&function));
        let decoys = self.decoy_modules();
        let describe = |ty: &syn::Type| {
            let described =
                quote_spanned!(generated(ty.span())=> __root.adopt(#front::Witness::<#ty>::NEW).described());
            opaque::description(ty, &signature.generics).unwrap_or(described)
        };
        let (declared, described_result) = (super::input_types(signature).map(describe), describe(&result));
        let tie = opaque::tie(&quote!(#returned), &result);
        // Code after `loop {}` is type-checked, but neither borrow-checked nor compiled.
        Ok(quote!({
            #quiet
            let __function = {
                use #front::Indexed as _;
                #decoys
                let __root = #gate.pass(#front::Witness::<()>::NEW);
                let #given = __root.adopt(#params);
                let #returned = __root.child();
                #tie
                #before
                if false {
                    loop {}
                    #batch
                    #(#preamble)*
                    let (#(#param_patterns,)*) = #given.value();
                    #returned.tie('__function: { #body });
                }
                let mut #function = #front::Function::new(#syntax, ::std::vec![#(#declared),*], #described_result);
                #after
                #function
            };
            __function
        }))
    }

    /// The parameters' trees, and their patterns for the copy, which has a variable in the place of `self`.
    fn params(&mut self, signature: &Signature) -> Result<(Vec<TokenStream>, Vec<TokenStream>)> {
        let describe = |input: &FnArg| match input {
            FnArg::Receiver(receiver) => {
                let is_mutable = receiver.reference.is_none() && receiver.mutability.is_some();
                let (kind, mode) = if is_mutable {
                    (VariableKind::Mutable, quote!(Mutable))
                } else {
                    (VariableKind::Fixed, quote!(Value))
                };
                let variable = number(self.scopes.declare(&receiver.self_token.into(), kind, false));
                Ok((quote!(Pattern::Binding(#variable, BindingMode::#mode)), quote!(mut __self)))
            }
            FnArg::Typed(typed) => {
                let mut pattern = (*typed.pat).clone();
                let tree = self.pattern(&mut pattern, Refutable::No, names::is_plain(&typed.ty))?;
                Ok((tree, quote!(#pattern)))
            }
        };
        signature.inputs.iter().map(describe).collect()
    }

    fn syntax(
        &self,
        signature: &Signature,
        listing: &TokenStream,
        params: &[TokenStream],
        body: &TokenStream,
    ) -> TokenStream {
        let front = front();
        let name = signature.ident.unraw().to_string();
        let called_once = opaque::called_once(signature).map(number);
        let has_opaque = opaque::first_in(signature).is_some();
        let variables = self.scopes.names();
        let sites = self.sites.iter().map(|(file, line)| quote!(Site { file: #file, line: #line }));
        // A fragment's name takes its edition from its span, which must be the user's.
        let expr = Ident::new("expr", signature.fn_token.span);
        quote!({
            use #front::{Scalar, Site, syntax::*};
            // `_` counts as an expression only since edition 2024.
            macro_rules! __edition {
                ($value:#expr) => { Edition::Of2024 };
                (_) => { Edition::Of2021 };
            }
            static SYNTAX: Syntax = Syntax {
                name: #name,
                sites: &[#(#sites),*],
                module: ::core::module_path!(),
                listing: #listing,
                edition: __edition!(_),
                called_once: &[#(#called_once),*],
                has_opaque: #has_opaque,
                variables: &[#(#variables),*],
                params: &[#(#params),*],
                body: #body,
            };
            &SYNTAX
        })
    }
}
