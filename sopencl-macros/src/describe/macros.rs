//! Describes the standard macros that a kernel may use.

use super::expr::unwrapped;
use super::walker::{Node, Walker, generated};
use super::{names, standard};
use crate::syntax::{Matches, private};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, Lit, Macro, Path, Result, Token, UnOp, parse_quote_spanned};

const PRINTING: &str = "print println eprint eprintln";
/// What a printed argument may also be.
const TEXT: &str = "stringify concat file module_path";

/// A node, and what stands for it in the copy.
type Described = (Node, TokenStream);

impl Walker {
    pub fn invocation(&mut self, invocation: &Macro) -> Result<Described> {
        let at = invocation.path.span();
        let name = names::last_name(&invocation.path);
        let (node, copy) = match &*name {
            "assert" | "assert_eq" | "assert_ne" => self.assertion(&name, &arguments(invocation)?, at)?,
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let assert = Ident::new(&name["debug_".len()..], at);
                let tokens = &invocation.tokens;
                self.expansion(
                    parse_quote_spanned!(at=> if ::core::cfg!(debug_assertions) { ::core::#assert!(#tokens); }),
                )?
            }
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                self.failure(&arguments(invocation)?, format!("reached `{name}!`"), at)?
            }
            "cfg" | "line" => {
                let (slot, copy) = self.constant_slot(invocation, at);
                (self.node(at, quote!(Constant(#slot, #name)), true), copy)
            }
            "matches" => {
                let Matches { value, pattern, guard } = invocation.parse_body()?;
                let guard = guard.iter();
                self.expansion(
                    parse_quote_spanned!(at=> match (#value) { #pattern #(if #guard)* => true, _ => false }),
                )?
            }
            _ if standard::lists(PRINTING, &name) => self.formatted(&arguments(invocation)?, at)?,
            "vec" | "format" => return Err(Error::new(at, "a kernel has no heap: use an array of fixed size")),
            _ => {
                let message = format!("`{name}!` cannot be used in device code: write a `#[device]` function");
                return Err(Error::new(at, message));
            }
        };
        self.preamble.push(is_standard(&invocation.path));
        Ok((node, copy))
    }

    fn expansion(&mut self, mut expansion: Expr) -> Result<Described> {
        let node = self.expr(&mut expansion)?;
        Ok((node, quote!((#expansion))))
    }

    fn assertion(&mut self, name: &str, arguments: &[Expr], at: Span) -> Result<Described> {
        let (fails, text, rest): (Expr, _, _) = match (name, arguments) {
            ("assert", [holds, rest @ ..]) => (parse_quote_spanned!(at=> !(#holds)), holds.to_token_stream(), rest),
            ("assert_eq", [left, right, rest @ ..]) => {
                (parse_quote_spanned!(at=> !((#left) == (#right))), quote!((#left) == (#right)), rest)
            }
            ("assert_ne", [left, right, rest @ ..]) => {
                (parse_quote_spanned!(at=> (#left) == (#right)), quote!((#left) != (#right)), rest)
            }
            _ => return Err(Error::new(at, format!("`{name}!` needs more arguments"))),
        };
        let (Node { tree: fails, .. }, condition) = self.expansion(fails)?;
        let message = message(rest).unwrap_or_else(|| format!("assertion failed: {text}"));
        let (effects, copy) = self.formatted(rest, at)?;
        let effects = effects.tree;
        let node = self.node(at, quote!(FailIf(&#fails, &#effects, #message)), false);
        Ok((node, quote_spanned!(at=> (if #condition { #copy }))))
    }

    /// The arguments of a panic may leave the function before it happens.
    fn failure(&mut self, arguments: &[Expr], otherwise: String, at: Span) -> Result<Described> {
        let message = message(arguments).unwrap_or(otherwise);
        let (Node { tree, .. }, copy) = self.formatted(arguments, at)?;
        let panic = self.node(at, quote!(Panic(#message)), false).tree;
        Ok((self.node(at, quote!(Block(&[#tree, #panic])), false), quote!(({ #copy; loop {} }))))
    }

    /// The arguments after a format string. Hardware prints nothing, but does all else that they do.
    fn formatted(&mut self, arguments: &[Expr], at: Span) -> Result<Described> {
        let mut effects = Vec::new();
        for argument in arguments.iter().skip(1) {
            let is_named =
                |named: &syn::ExprAssign| matches!(&*named.left, Expr::Path(name) if name.path.get_ident().is_some());
            self.printed(
                if let Expr::Assign(named) = argument
                    && is_named(named)
                {
                    &named.right
                } else {
                    argument
                },
                &mut effects,
            )?;
        }
        let (trees, copies): (Vec<_>, Vec<_>) = effects.into_iter().map(|(node, copy)| (node.tree, copy)).unzip();
        let unit = self.unit(at).tree;
        Ok((self.node(at, quote!(Block(&[#(#trees,)* #unit])), false), quote!(({ #(let _ = #copies;)* }))))
    }

    /// Leaves out what only makes the printed value, which so may be of any type.
    fn printed(&mut self, argument: &Expr, effects: &mut Vec<Described>) -> Result<()> {
        let effect = match unwrapped(argument) {
            place if is_inert(place) => return Ok(()),
            Expr::Reference(syn::ExprReference { expr, mutability: None, .. }) => return self.printed(expr, effects),
            Expr::Tuple(tuple) => return tuple.elems.iter().try_for_each(|field| self.printed(field, effects)),
            Expr::Macro(syn::ExprMacro { mac, .. }) if standard::lists(TEXT, &names::last_name(&mac.path)) => {
                self.preamble.push(is_standard(&mac.path));
                return Ok(());
            }
            Expr::Macro(syn::ExprMacro { mac, .. }) if names::last_name(&mac.path) == "format" => {
                self.preamble.push(is_standard(&mac.path));
                self.formatted(&arguments(mac)?, mac.span())?
            }
            Expr::MethodCall(call) => {
                let (node, copy) = self.method_call(&mut call.clone(), true)?;
                (node, copy.unwrap_or_default())
            }
            place @ (Expr::Field(_) | Expr::Index(_) | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. })) => {
                self.expansion(parse_quote_spanned!(place.span()=> &(#place)))?
            }
            value => self.expansion(value.clone())?,
        };
        effects.push(effect);
        Ok(())
    }
}

fn arguments(invocation: &Macro) -> Result<Vec<Expr>> {
    invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).map(Vec::from_iter)
}

/// A literal, a name, or a field of a name.
fn is_inert(expr: &Expr) -> bool {
    match unwrapped(expr) {
        Expr::Field(field) => is_inert(&field.base),
        other => matches!(other, Expr::Lit(_) | Expr::Path(_)),
    }
}

/// The format string as it stands: hardware reports where it stopped, not values.
fn message(arguments: &[Expr]) -> Option<String> {
    match arguments.first().map(unwrapped) {
        Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })) => Some(text.value()),
        _ => None,
    }
}

/// A statement that fails the build unless `path` is the standard macro of its name.
fn is_standard(path: &Path) -> TokenStream {
    let name = &path.segments[path.segments.len() - 1].ident;
    let is_from = |library: &str| path.segments.len() == 2 && path.segments[0].ident == library;
    // `core` has a `panic!` of its own, which does the same.
    if path.leading_colon.is_some() && (is_from("core") || is_from("std")) || is_from("core") && name == "panic" {
        return TokenStream::new();
    }
    let at = generated(name.span());
    let arguments = match name.to_string().trim_start_matches("debug_") {
        "assert" => quote!(true),
        "assert_eq" | "assert_ne" => quote!((), ()),
        "matches" => quote!((), _),
        "cfg" => quote!(all()),
        "print" | "eprint" | "format" => quote!(""),
        _ => TokenStream::new(),
    };
    with_standard_macros(path, &quote_spanned!(at=> if false { #name!(#arguments); }))
}

/// A block in which the last name of `path` is ambiguous, unless `path` is the standard macro of that name.
pub fn with_standard_macros(path: &Path, body: &TokenStream) -> TokenStream {
    let (private, import) = (private(), path.get_ident().is_none().then(|| quote!(use #path;)));
    quote!({ #import { use #private::standard_macros::*; #body } })
}
