//! Describes operators, casts and assignments.

use super::expr::{Hint, unwrapped};
use super::names;
use super::walker::{Node, Walker, hidden, optional};
use super::witnesses::Slot;
use crate::syntax::is_update;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Error, Expr, Result, UnOp};

/// A node, and the tokens that replace its expression in the copy, if any do.
pub type Rewritten = (Node, Option<TokenStream>);

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Arithmetic,
    Comparison,
    Update,
}

/// The class of an operator, and the name of its variant in the tree.
fn classify(op: BinOp) -> Option<(Class, &'static str)> {
    const ARITHMETIC: [&str; 10] = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];
    const VARIANTS: [&str; 10] = ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];
    const COMPARISONS: [(&str, &str); 6] =
        [("==", "Eq"), ("!=", "Ne"), ("<", "Lt"), ("<=", "Le"), (">", "Gt"), (">=", "Ge")];
    let text = op.to_token_stream().to_string();
    if let Some(&(_, variant)) = COMPARISONS.iter().find(|(symbol, _)| *symbol == text) {
        return Some((Class::Comparison, variant));
    }
    let (class, symbol) = text.strip_suffix('=').map_or((Class::Arithmetic, &*text), |symbol| (Class::Update, symbol));
    Some((class, VARIANTS[ARITHMETIC.iter().position(|known| *known == symbol)?]))
}

/// The function that stands for an operator's method in a probe.
fn trait_method(name: &str, at: Span) -> TokenStream {
    let front = super::front();
    let name = Ident::new(name, at);
    quote!(#front::operators::#name)
}

/// Whether evaluating it can neither change a variable nor leave.
fn is_inert(expr: &Expr) -> bool {
    match unwrapped(expr) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Cast(syn::ExprCast { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => is_inert(inner),
        Expr::Index(index) => is_inert(&index.expr) && is_inert(&index.index),
        Expr::Binary(binary) => !is_update(binary.op) && is_inert(&binary.left) && is_inert(&binary.right),
        _ => false,
    }
}

impl Walker {
    fn operator_slot(&mut self, class: Class, at: Span) -> Slot {
        self.witnesses.slot(at, |witness, at| {
            let is_primitive =
                if class == Class::Update { quote!(#witness.ask().is_primitive()) } else { quote!(false) };
            quote_spanned!(at=> #witness.operator_slot(#is_primitive))
        })
    }

    pub fn unary(&mut self, unary: &mut syn::ExprUnary, hint: Hint) -> Result<Rewritten> {
        let (at, op) = (unary.op.span(), unary.op);
        let (variant, name) = if matches!(op, UnOp::Neg(_)) { (quote!(Negate), "neg") } else { (quote!(Not), "not") };
        let Node { tree, plain } = self.hinted(&mut unary.expr, hint)?;
        let slot = (!plain).then(|| self.operator_slot(Class::Arithmetic, at));
        let copy = slot.as_ref().map(|Slot { witness, .. }| {
            let operand = &unary.expr;
            let value = hidden("value", at);
            let method = trait_method(name, at);
            quote_spanned!(at=> ({
                let #value = #operand;
                #witness.probed((#value,), #method).tie(#op #value)
            }))
        });
        let slot = optional(slot.map(|slot| slot.number));
        Ok((self.node(at, quote!(#variant(&#tree, #slot)), plain), copy))
    }

    pub fn binary(&mut self, binary: &mut syn::ExprBinary) -> Result<Rewritten> {
        let at = binary.op.span();
        // Which side of `op=` comes first depends on the types.
        let order_matters = is_update(binary.op) && !(is_inert(&binary.left) && is_inert(&binary.right));
        let left = self.expr(&mut binary.left)?;
        // The type of a literal distance makes no difference to the language's own shifts.
        let is_shift = matches!(binary.op, BinOp::Shl(_) | BinOp::Shr(_) | BinOp::ShlAssign(_) | BinOp::ShrAssign(_));
        let is_own_shift = is_shift && left.plain && matches!(*binary.right, Expr::Lit(_));
        let right = self.hinted(&mut binary.right, is_own_shift.then_some(&quote!(TypeOf::Named(Scalar::U32))))?;
        let plain = left.plain && right.plain;
        let operands = [left.tree, right.tree];
        let Some((class, variant)) = classify(binary.op) else {
            let variant = if matches!(binary.op, BinOp::And(_)) { quote!(And) } else { quote!(Or) };
            return Ok((self.node(at, quote!(#variant(#(&#operands),*)), true), None));
        };
        let slot = (!plain || order_matters).then(|| self.operator_slot(class, at));
        let name = variant.to_lowercase() + if class == Class::Update { "_assign" } else { "" };
        let copy = slot.as_ref().map(|slot| probed(binary, class, &trait_method(&name, at), &slot.witness));
        let slot = optional(slot.map(|slot| slot.number));
        let variant = format_ident!("{variant}");
        let kind = match class {
            Class::Arithmetic => quote!(Binary(BinaryOp::#variant, #(&#operands),*, #slot)),
            Class::Comparison => quote!(Compare(Comparison::#variant, #(&#operands),*, #slot)),
            Class::Update => quote!(Update(BinaryOp::#variant, #(&#operands),*, #slot)),
        };
        Ok((self.node(at, kind, plain || class == Class::Comparison), copy))
    }

    pub fn cast(&mut self, cast: &mut syn::ExprCast) -> Result<Rewritten> {
        let at = cast.as_token.span;
        if matches!(*cast.ty, syn::Type::Ptr(_) | syn::Type::Reference(_)) {
            return Err(Error::new_spanned(&cast.ty, "a kernel can cast only to a number: borrow with `&` or `&mut`"));
        }
        // A primitive's name may be an alias, but means one type throughout a block.
        let key = names::scalar_type(&cast.ty).map(|_| format!("as {}", cast.ty.to_token_stream()));
        let (number, witness) = match key.as_ref().and_then(|key| self.constants.get(key)) {
            Some(number) => (number.clone(), None),
            None => {
                let Slot { number, witness } = self.witnesses.type_slot(cast.ty.span());
                self.constants.extend(key.map(|key| (key, number.clone())));
                (number, Some(witness))
            }
        };
        let target = quote!(TypeOf::Inferred(#number));
        // A literal takes the type of a cast over it only while nothing stands between them.
        let operand = self.hinted(&mut cast.expr, Some(&target))?.tree;
        let copy = witness.map(|witness| quote_spanned!(at=> #witness.tie(#cast)));
        Ok((self.node(at, quote!(Cast(&#operand, #target)), true), copy))
    }

    pub fn assign(&mut self, assign: &mut syn::ExprAssign) -> Result<Node> {
        let value = self.expr(&mut assign.right)?.tree;
        let kind = if is_destructuring(&assign.left) {
            let pattern = self.assignee(&mut assign.left)?;
            quote!(Bind(&#pattern, &#value))
        } else {
            let place = self.expr(&mut assign.left)?.tree;
            quote!(Assign(&#place, &#value))
        };
        Ok(self.node(assign.eq_token.span, kind, false))
    }
}

fn is_destructuring(left: &Expr) -> bool {
    matches!(unwrapped(left), Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Infer(_))
}

/// The operation, with its operands tied to those of the trait method.
fn probed(binary: &syn::ExprBinary, class: Class, method: &TokenStream, witness: &Ident) -> TokenStream {
    let syn::ExprBinary { left, op, right, .. } = binary;
    let at = op.span();
    let (root, l, r) = (hidden("root", at), hidden("left", at), hidden("right", at));
    let operation = match class {
        Class::Arithmetic => quote_spanned!(at=> #l.tie(#left) #op #r.tie(#right)),
        Class::Comparison => quote_spanned!(at=> *#l.tie(&(#left)) #op *#r.tie(&(#right))),
        Class::Update => quote_spanned!(at=> *#l.tie(&mut (#left)) #op #r.tie(#right)),
    };
    quote_spanned!(at=> ({
        let (#l, #r) = (#root.child(), #root.child());
        #witness.probed((#l.value(), #r.value()), #method);
        #operation
    }))
}
