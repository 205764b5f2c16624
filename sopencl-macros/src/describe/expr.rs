//! Describes an expression, by its kind: here are literals, names, aggregates and places.

use super::call::with_describer;
use super::scope::Use;
use super::walker::{Node, Walker, generated, number, optional};
use super::witnesses::Slot;
use super::{front, names};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, Lit, Member, Result, UnOp};

/// Tokens for the `TypeOf` that a literal gets from where it stands: under a cast, or as an index.
pub type Hint<'a> = Option<&'a TokenStream>;

impl Walker {
    pub fn expr(&mut self, expr: &mut Expr) -> Result<Node> {
        self.hinted(expr, None)
    }

    /// The trees of `exprs`, and whether all are plain.
    pub fn exprs<'a>(&mut self, exprs: impl IntoIterator<Item = &'a mut Expr>) -> Result<(Vec<TokenStream>, bool)> {
        let nodes = exprs.into_iter().map(|expr| self.expr(expr)).collect::<Result<Vec<_>>>()?;
        let plain = nodes.iter().all(|node| node.plain);
        Ok((nodes.into_iter().map(|node| node.tree).collect(), plain))
    }

    /// The same for the arguments of a call, among which a path may name a function.
    pub fn arguments<'a>(&mut self, exprs: impl IntoIterator<Item = &'a mut Expr>) -> Result<(Vec<TokenStream>, bool)> {
        let nodes = exprs.into_iter().map(|expr| match expr {
            Expr::Path(path) if !self.scopes.is_variable(path) && names::may_be_function(&path.path) => {
                let path = path.clone();
                Ok(self.named(expr, &path))
            }
            _ => self.expr(expr),
        });
        let nodes = nodes.collect::<Result<Vec<_>>>()?;
        let plain = nodes.iter().all(|node| node.plain);
        Ok((nodes.into_iter().map(|node| node.tree).collect(), plain))
    }

    /// A constant or a function.
    fn named(&mut self, expr: &mut Expr, path: &syn::ExprPath) -> Node {
        let at = path.path.segments.last().span();
        let describer = self.witnesses.witness(at);
        let Slot { number, witness } = self.witnesses.slot(at, |it, at| {
            quote_spanned!(at=> {
                let __named = #it.ask().named();
                #it.ask().path_slot(__named, #describer, __named.ask().call_types())
            })
        });
        let is_capitalised = path.path.segments.last().is_some_and(|last| names::is_capitalised(&last.ident));
        let copy = if names::is_free_function(path) && !is_capitalised {
            let both = with_describer(path, at);
            quote_spanned!(generated(at)=> ({
                let __item = __root.child();
                __item.and(#describer).tie(#both);
                __item.tie(#witness.constant(|| #expr))
            }))
        } else {
            let front = front();
            quote_spanned!(at=> ({ #describer.tie(#front::MaybeStandard::__describe); #witness.constant(|| #expr) }))
        };
        replace(expr, Some(copy), self.node(at, quote!(Constant(#number, "constant")), false))
    }

    /// Tokens for an `Option<&Expr>`, and whether it is plain.
    pub fn optional_expr(&mut self, expr: Option<&mut Expr>) -> Result<(TokenStream, bool)> {
        let (trees, plain) = self.exprs(expr)?;
        Ok((optional(trees.first().map(|tree| quote!(&#tree))), plain))
    }

    pub fn hinted(&mut self, expr: &mut Expr, hint: Hint) -> Result<Node> {
        match expr {
            Expr::Group(syn::ExprGroup { expr: inner, .. }) => {
                let node = self.hinted(inner, hint)?;
                // rustc ignores an invisible group once a macro has rebuilt it.
                let copy = quote!((#inner));
                Ok(replace(expr, Some(copy), node))
            }
            Expr::Paren(paren) => self.hinted(&mut paren.expr, hint),
            Expr::Lit(syn::ExprLit { lit, .. }) => {
                let lit = lit.clone();
                self.literal(expr, &lit, hint)
            }
            Expr::Path(path) => match self.variable(path) {
                Some(node) if path.path.is_ident("self") => Ok(replace(expr, Some(quote!(__self)), node)),
                Some(node) => Ok(node),
                None => Ok(self.constant(expr)),
            },
            Expr::Const(_) => Ok(self.constant(expr)),
            Expr::Tuple(tuple) => {
                let (fields, plain) = self.exprs(&mut tuple.elems)?;
                Ok(self.node(tuple.paren_token.span.open(), quote!(Tuple(&[#(#fields),*])), plain))
            }
            Expr::Array(array) if array.elems.iter().all(is_number) => {
                Ok(Node { plain: !array.elems.is_empty(), ..self.constant(expr) })
            }
            Expr::Array(array) => {
                let (elements, plain) = self.exprs(&mut array.elems)?;
                let brackets = array.bracket_token.span;
                self.check_array(expr, brackets.join());
                Ok(self.node(brackets.open(), quote!(Array(&[#(#elements),*])), plain))
            }
            Expr::Repeat(repeat) => {
                let at = repeat.bracket_token.span.join();
                let is_of_numbers = is_number(&repeat.expr);
                let Node { tree, plain } = self.expr(&mut repeat.expr)?;
                let ty = self.type_slot(expr, at);
                if !is_of_numbers {
                    self.check_array(expr, at);
                }
                Ok(self.node(at, quote!(Repeat(&#tree, #ty)), plain))
            }
            Expr::Struct(literal) => {
                let at = literal.path.span();
                let fields = self.fields(literal)?;
                let (base, _) = self.optional_expr(literal.rest.as_deref_mut())?;
                let path =
                    syn::ExprPath { attrs: Vec::new(), qself: literal.qself.clone(), path: literal.path.clone() };
                let ty = self.type_slot(expr, at);
                let (which, test) = self.tested_variant(&path, &quote!(__built));
                let copy = quote!({ let __built = __root.child(); let __value = __built.tie(#expr); #test __value });
                let node = self.node(at, quote!(Struct(#ty, #which, &[#(#fields),*], #base)), false);
                Ok(replace(expr, Some(quote!((#copy))), node))
            }
            Expr::Range(range) => self.range(range),
            Expr::Field(field) => {
                let Node { tree, plain } = self.expr(&mut field.base)?;
                let name = member_name(&field.member);
                Ok(self.node(field.member.span(), quote!(Field(&#tree, #name)), plain))
            }
            Expr::Index(index) => self.index(index),
            Expr::Reference(borrow) => {
                let Node { tree, plain } = self.expr(&mut borrow.expr)?;
                let mutable = borrow.mutability.is_some();
                Ok(self.node(borrow.and_token.span, quote!(Borrow { place: &#tree, mutable: #mutable }), plain))
            }
            Expr::Unary(syn::ExprUnary { op: UnOp::Deref(star), expr: operand, .. }) => {
                let Node { tree, plain } = self.expr(operand)?;
                Ok(self.node(star.span, quote!(Deref(&#tree)), plain))
            }
            Expr::Unary(unary) => {
                let (node, copy) = self.unary(unary, hint)?;
                Ok(replace(expr, copy, node))
            }
            Expr::Binary(binary) => {
                let (node, copy) = self.binary(binary)?;
                Ok(replace(expr, copy, node))
            }
            Expr::Cast(cast) => {
                let (node, copy) = self.cast(cast)?;
                Ok(replace(expr, copy, node))
            }
            Expr::Call(call) if super::crates::is_literal(call) => {
                *expr = Expr::Verbatim(quote_spanned!(call.span()=> const { #call }));
                Ok(self.constant(expr))
            }
            Expr::Call(call) => {
                let maker = match unwrapped(&call.func) {
                    Expr::Path(path) => path.path.segments.last().map(|last| last.ident.clone()),
                    _ => None,
                };
                let (node, copy) = self.call(call)?;
                let node = replace(expr, copy, node);
                if let Some(name) = maker.filter(|name| name == "from_fn" || name == "repeat") {
                    self.check_array(expr, name.span());
                }
                Ok(node)
            }
            Expr::MethodCall(call) => {
                let (node, copy) = self.method_call(call, false)?;
                Ok(replace(expr, copy, node))
            }
            Expr::Macro(syn::ExprMacro { mac, .. }) => {
                let (node, copy) = self.invocation(mac)?;
                Ok(replace(expr, Some(copy), node))
            }
            Expr::Assign(assign) => self.assign(assign),
            Expr::Closure(closure) => self.closure(closure),
            _ => self.control(expr, hint),
        }
    }

    /// Fails the build if `expr` is an array of references.
    fn check_array(&mut self, expr: &mut Expr, at: Span) {
        let witness = self.witnesses.witness(at);
        self.witnesses.check_array(&witness, at);
        *expr = Expr::Verbatim(quote_spanned!(at=> #witness.tie(#expr)));
    }

    pub fn unit(&mut self, at: Span) -> Node {
        self.node(at, quote!(Tuple(&[])), false)
    }

    fn literal(&mut self, expr: &mut Expr, lit: &Lit, hint: Hint) -> Result<Node> {
        if matches!(lit, Lit::ByteStr(_)) {
            return Ok(Node { plain: true, ..self.constant(expr) });
        }
        if matches!(lit, Lit::Str(_)) {
            return Ok(self.node(lit.span(), quote!(Text), false));
        }
        let value = literal_value(lit)?;
        let suffix = match lit {
            Lit::Bool(_) => "bool",
            Lit::Byte(_) => "u8",
            Lit::Char(_) => "char",
            _ => lit.suffix(),
        };
        let ty = match (names::scalar(suffix), hint) {
            (Some(scalar), _) => quote!(TypeOf::Named(#scalar)),
            (None, _) if !suffix.is_empty() => return Err(unsupported_scalar(lit, suffix)),
            (None, Some(hint)) => hint.clone(),
            (None, None) => {
                let slot = self.type_slot(expr, lit.span());
                quote!(TypeOf::Inferred(#slot))
            }
        };
        Ok(self.node(lit.span(), quote!(Literal(#value, #ty)), true))
    }

    pub fn variable(&mut self, path: &syn::ExprPath) -> Option<Node> {
        let ident = path.path.get_ident().filter(|_| path.qself.is_none())?;
        let Use { variable, plain, doubt } = self.scopes.resolve(ident)?;
        if let Some((declared, imports)) = doubt {
            let check = quote_spanned!(generated(ident.span())=> __root.alike((&#ident, &())););
            let check = imports.iter().rev().fold(check, |inner, import| quote!({ #import #inner }));
            self.preamble.push(quote!({ let #declared = (); #check }));
        }
        let variable = number(variable);
        Some(self.node(ident.span(), quote!(Variable(#variable)), plain))
    }

    /// An expression that the host evaluates.
    pub fn constant(&mut self, expr: &mut Expr) -> Node {
        let at = expr.span();
        let name = if let Expr::Path(path) = expr { names::last_name(&path.path) } else { "constant".into() };
        // Only a bare name surely means one value wherever it stands, and not that of a generic enum's variant. Should
        // one of those be spelt as a constant, rustc asks for its type at the second mention.
        let is_bare = matches!(expr, Expr::Path(path) if path.qself.is_none() && path.path.get_ident().is_some());
        let is_bare = is_bare && !name.contains(char::is_lowercase);
        let (slot, copy) = match self.constants.get(&name).filter(|_| is_bare) {
            Some(slot) => (slot.clone(), quote!(({ let _ = #expr; __root.child().tie(#expr) }))),
            None if name == "None" => self.evaluated_slot("none_slot", &*expr, at),
            None if matches!(expr, Expr::Path(_)) => {
                let (slot, copy) = self.constant_slot(&*expr, at);
                let witness = self.witnesses.witness(at);
                self.witnesses.check_array(&witness, at);
                (slot, quote_spanned!(at=> #witness.tie(#copy)))
            }
            None => self.constant_slot(&*expr, at),
        };
        if is_bare {
            self.constants.insert(name.clone(), slot.clone());
        }
        replace(expr, Some(copy), self.node(at, quote!(Constant(#slot, #name)), false))
    }

    fn fields(&mut self, literal: &mut syn::ExprStruct) -> Result<Vec<TokenStream>> {
        let describe = |field: &mut syn::FieldValue| {
            field.colon_token.get_or_insert_default();
            let name = member_name(&field.member);
            let value = self.expr(&mut field.expr)?.tree;
            Ok(quote!((#name, #value)))
        };
        literal.fields.iter_mut().map(describe).collect()
    }

    fn range(&mut self, range: &mut syn::ExprRange) -> Result<Node> {
        let (start, plain_start) = self.optional_expr(range.start.as_deref_mut())?;
        let (end, plain_end) = self.optional_expr(range.end.as_deref_mut())?;
        let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
        let kind = quote!(Range { start: #start, end: #end, inclusive: #inclusive });
        Ok(self.node(range.limits.span(), kind, plain_start && plain_end))
    }

    fn index(&mut self, index: &mut syn::ExprIndex) -> Result<Node> {
        let at = index.bracket_token.span.open();
        let Node { tree: base, plain } = self.expr(&mut index.expr)?;
        let position = self.hinted(&mut index.index, plain.then_some(&quote!(TypeOf::Named(Scalar::USIZE))))?;
        // The user may implement `Index` for a slice too, but only with an index of their own type.
        let slot = optional((!plain || !position.plain).then(|| self.index_slots(index, at)));
        let is_plain = plain && position.plain;
        let position = position.tree;
        Ok(self.node(at, quote!(Index(&#base, &#position, #slot)), is_plain))
    }

    /// Two slots, for the `Index` and the `IndexMut` that the base may have. Gives the first.
    fn index_slots(&mut self, index: &mut syn::ExprIndex, at: Span) -> proc_macro2::Literal {
        let (base, position) = (self.witnesses.witness(at), self.witnesses.witness(at));
        let syn::ExprIndex { expr, index, .. } = index;
        **expr = Expr::Verbatim(quote_spanned!(at=> (*#base.tie((#expr).__indexed()))));
        **index = Expr::Verbatim(quote_spanned!(at=> #position.tie(#index)));
        let first = self.witnesses.add_slot(quote!(#base.and(#position).ask().shared_index()));
        self.witnesses.add_slot(quote!(#base.and(#position).ask().exclusive_index()));
        first
    }
}

pub fn replace(expr: &mut Expr, copy: Option<TokenStream>, node: Node) -> Node {
    if let Some(copy) = copy {
        *expr = Expr::Verbatim(copy);
    }
    node
}

/// The expression inside any parentheses, visible or from `macro_rules!`.
pub fn unwrapped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(syn::ExprGroup { expr, .. }) | Expr::Paren(syn::ExprParen { expr, .. }) => unwrapped(expr),
        _ => expr,
    }
}

fn is_number(expr: &Expr) -> bool {
    match unwrapped(expr) {
        Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => is_number(expr),
        other => matches!(other, Expr::Lit(syn::ExprLit { lit: Lit::Int(_) | Lit::Float(_), .. })),
    }
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

fn unsupported_scalar(tokens: impl ToTokens, name: &str) -> Error {
    Error::new_spanned(tokens, format!("`{name}` cannot be used in a kernel: use `f32` or `f64`"))
}

/// Tokens for a `Literal`.
pub fn literal_value(lit: &Lit) -> Result<TokenStream> {
    let float = |digits: &str| {
        // Each format rounds the decimal digits on its own.
        let (single, double) = digits.parse::<f32>().ok().zip(digits.parse::<f64>().ok())?;
        let (single, double) = (single.to_bits(), double.to_bits());
        Some(quote!(Literal::Float(#single, #double)))
    };
    let int = |bits: u128| quote!(Literal::Int(#bits));
    let value = match lit {
        Lit::Int(whole) if whole.suffix().starts_with('f') => float(whole.base10_digits()),
        Lit::Int(whole) => {
            whole.base10_parse().or_else(|_| whole.base10_parse().map(i128::cast_unsigned)).ok().map(int)
        }
        Lit::Float(fraction) => float(fraction.base10_digits()),
        Lit::Bool(truth) => Some(int(truth.value.into())),
        Lit::Byte(byte) => Some(int(byte.value().into())),
        Lit::Char(character) => Some(int(character.value().into())),
        _ => return Err(Error::new_spanned(lit, "a kernel has no strings: use bytes, such as `b\"text\"`")),
    };
    value.ok_or_else(|| Error::new_spanned(lit, "this number is out of range"))
}
