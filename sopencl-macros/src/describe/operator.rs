//! Describes operators, casts and assignments.

use super::expr::{Hint, unsupported_scalar, unwrapped};
use super::names;
use super::walker::{Node, Walker, hidden, optional};
use super::witnesses::Slot;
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

/// The path of the trait method behind an operator.
fn trait_method(class: Class, variant: &str, at: Span) -> TokenStream {
    let (method, ident) = (variant.to_lowercase(), |name: &str| Ident::new(name, at));
    let (module, name, method) = match class {
        Class::Arithmetic => ("ops", variant.to_string(), method),
        Class::Update => ("ops", format!("{variant}Assign"), format!("{method}_assign")),
        Class::Comparison if matches!(variant, "Eq" | "Ne") => ("cmp", "PartialEq".into(), method),
        Class::Comparison => ("cmp", "PartialOrd".into(), method),
    };
    let (module, name, method) = (ident(module), ident(&name), ident(&method));
    quote_spanned!(at=> ::core::#module::#name::#method)
}

impl Walker {
    pub fn unary(&mut self, unary: &mut syn::ExprUnary, hint: Hint) -> Result<Rewritten> {
        let (at, op) = (unary.op.span(), unary.op);
        let Node { tree, plain } = self.hinted(&mut unary.expr, hint)?;
        let slot = (!plain).then(|| self.witnesses.slot("method", at));
        let copy = slot.as_ref().map(|Slot { witness, .. }| {
            let (operand, value) = (&unary.expr, hidden("value", at));
            quote_spanned!(at=> ({
                let #value = #operand;
                #witness.method((#value,), |(#value,)| #op #value).tie(#op #value)
            }))
        });
        let variant = if matches!(op, UnOp::Neg(_)) { quote!(Negate) } else { quote!(Not) };
        let slot = optional(slot.map(|slot| slot.number));
        Ok((self.node(at, quote!(#variant(&#tree, #slot)), plain), copy))
    }

    pub fn binary(&mut self, binary: &mut syn::ExprBinary) -> Result<Rewritten> {
        let at = binary.op.span();
        let left = self.expr(&mut binary.left)?;
        // The type of a literal distance makes no difference to the language's own shifts.
        let is_shift = matches!(binary.op, BinOp::Shl(_) | BinOp::Shr(_) | BinOp::ShlAssign(_) | BinOp::ShrAssign(_));
        let is_own_shift = is_shift && left.plain && matches!(*binary.right, Expr::Lit(_));
        let right = self.hinted(&mut binary.right, is_own_shift.then_some(&quote!(TypeOf::Named(Scalar::U32))))?;
        let (plain, operands) = (left.plain && right.plain, [left.tree, right.tree]);
        let Some((class, variant)) = classify(binary.op) else {
            let variant = if matches!(binary.op, BinOp::And(_)) { quote!(And) } else { quote!(Or) };
            return Ok((self.node(at, quote!(#variant(#(&#operands),*)), true), None));
        };
        let slot = (!plain).then(|| self.witnesses.slot("operator", at));
        let copy = slot.as_ref().map(|slot| probed(binary, class, &trait_method(class, variant, at), &slot.witness));
        let (slot, variant) = (optional(slot.map(|slot| slot.number)), format_ident!("{variant}"));
        let kind = match class {
            Class::Arithmetic => quote!(Binary(BinaryOp::#variant, #(&#operands),*, #slot)),
            Class::Comparison => quote!(Compare(Comparison::#variant, #(&#operands),*, #slot)),
            Class::Update => quote!(Update(BinaryOp::#variant, #(&#operands),*, #slot)),
        };
        Ok((self.node(at, kind, plain || class == Class::Comparison), copy))
    }

    pub fn cast(&mut self, cast: &mut syn::ExprCast) -> Result<Rewritten> {
        let at = cast.as_token.span;
        match &*cast.ty {
            syn::Type::Ptr(_) | syn::Type::Reference(_) => {
                return Err(Error::new_spanned(
                    &cast.ty,
                    "a kernel can cast only to a number: borrow with `&` or `&mut`",
                ));
            }
            syn::Type::Path(ty) if ty.path.is_ident("u128") || ty.path.is_ident("i128") => {
                return Err(unsupported_scalar(ty, &names::last_name(&ty.path)));
            }
            _ => {}
        }
        let (target, witness) = match names::scalar_type(&cast.ty) {
            Some(scalar) => (quote!(TypeOf::Named(#scalar)), None),
            None => {
                let Slot { number, witness } = self.witnesses.slot("ty", cast.ty.span());
                (quote!(TypeOf::Inferred(#number)), Some(witness))
            }
        };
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
        #witness.operator(#l, #r, #method);
        #operation
    }))
}
