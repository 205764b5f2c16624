//! Describes patterns, and declares the variables that they bind.

use super::expr::{literal_value, member_name, unwrapped};
use super::names;
use super::scope::VariableKind;
use super::variant::Surround;
use super::walker::{Walker, generated, number, optional};
use super::witnesses::Slot;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprPath, Pat, PatIdent, Result, Token};

/// Whether the pattern stands where it may fail to match. Only there can a name be a constant.
#[derive(Clone, Copy, PartialEq)]
pub enum Refutable {
    No,
    Yes,
}

#[derive(Clone, Copy)]
struct Context<'s> {
    refutable: Refutable,
    plain: bool,
    /// The scope before the whole pattern: the sides of `|` share their variables.
    mark: usize,
    /// The way from the scrutinee to this part, where there is a scrutinee.
    surround: Option<Surround<'s>>,
    /// Whether this part matches any value, so that a variant in it must be the only one that has values.
    is_exhaustive: bool,
}

impl Walker {
    /// Tokens for a `Pattern`. `plain` is that of the value to match.
    pub fn pattern(&mut self, pattern: &mut Pat, refutable: Refutable, plain: bool) -> Result<TokenStream> {
        self.subpattern(
            pattern,
            Context {
                refutable,
                plain,
                mark: self.scopes.mark(),
                surround: None,
                is_exhaustive: refutable == Refutable::No,
            },
        )
    }

    /// The same where the value is an expression. This adds to the `checks` for [`Self::check_scrutinee`].
    pub fn pattern_of_scrutinee(
        &mut self,
        pattern: &mut Pat,
        refutable: Refutable,
        plain: bool,
        checks: &mut Vec<TokenStream>,
    ) -> Result<TokenStream> {
        let tree = self.subpattern(
            pattern,
            Context {
                refutable,
                plain,
                mark: self.scopes.mark(),
                surround: Some(&|it| it),
                is_exhaustive: refutable == Refutable::No,
            },
        );
        checks.append(&mut self.scrutinee_checks);
        tree
    }

    /// Tokens for a `Which`.
    fn which(&mut self, path: &ExprPath, context: Context) -> TokenStream {
        if context.is_exhaustive { quote!(Which::Sole) } else { self.variant_in_pattern(path, context.surround) }
    }

    /// A part of a pattern. `shell` gives that pattern with another part in the place of this one.
    fn part(
        &mut self,
        part: &mut Pat,
        context: Context,
        shell: impl Fn(TokenStream) -> TokenStream,
    ) -> Result<TokenStream> {
        let surround = context.surround.map(|outer| move |inner| outer(shell(inner)));
        self.subpattern(part, Context { surround: surround.as_ref().map(|it| it as Surround), ..context })
    }

    /// Tokens for the variant `List`. `enclose` gives the pattern that has such elements.
    fn elements(
        &mut self,
        elements: &mut Punctuated<Pat, Token![,]>,
        context: Context,
        enclose: impl Fn(TokenStream) -> TokenStream,
    ) -> Result<TokenStream> {
        let (rest, count) = (elements.iter().position(is_rest), elements.len());
        let describe = |(position, element)| {
            self.part(element, context, |inner| {
                let element = |at| match at {
                    _ if at == position => inner.clone(),
                    _ if Some(at) == rest => quote!(..),
                    _ => quote!(_),
                };
                let elements = (0..count).map(element);
                enclose(quote!(#(#elements,)*))
            })
        };
        Ok(list(&elements.iter_mut().enumerate().map(describe).collect::<Result<Vec<_>>>()?, rest))
    }

    fn subpattern(&mut self, pattern: &mut Pat, context: Context) -> Result<TokenStream> {
        let variant = match pattern {
            Pat::Wild(_) | Pat::Rest(_) => quote!(Wild),
            Pat::Paren(paren) => return self.subpattern(&mut paren.pat, context),
            Pat::Type(typed) => return self.typed(typed, context),
            Pat::Ident(name) if self.names_constant(name, context) => {
                self.path(&name.ident.clone().into(), &*name, context)
            }
            Pat::Ident(name) => {
                let tree = self.binding(name, context)?;
                // With `@`, rustc refuses a name that is a constant after all.
                if context.refutable == Refutable::Yes {
                    name.subpat.get_or_insert_with(|| (Default::default(), Box::new(syn::parse_quote!(_))));
                }
                return Ok(tree);
            }
            Pat::Path(path) => self.path(&path.path, &*path, context),
            Pat::Lit(bytes @ syn::ExprLit { lit: syn::Lit::ByteStr(_), .. }) => {
                let bound = self.constant_bound(&*bytes);
                quote!(Equals(#bound))
            }
            Pat::Lit(literal) => {
                let value = literal_value(&literal.lit)?;
                quote!(Equals(Bound::Literal(#value)))
            }
            Pat::Range(range) => {
                let (start, end) = (self.bound(range.start.as_deref())?, self.bound(range.end.as_deref())?);
                let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
                quote!(Range { start: #start, end: #end, inclusive: #inclusive })
            }
            Pat::Reference(syn::PatReference { and_token, mutability, pat, .. }) => {
                let target = self.part(pat, context, |inner| quote!(#and_token #mutability (#inner)))?;
                quote!(Reference(&#target))
            }
            Pat::Or(or) => {
                let context = Context { is_exhaustive: false, ..context };
                let cases =
                    or.cases.iter_mut().map(|case| self.subpattern(case, context)).collect::<Result<Vec<_>>>()?;
                quote!(Or(&[#(#cases),*]))
            }
            Pat::Tuple(tuple) => self.elements(&mut tuple.elems, context, |elements| quote!((#elements)))?,
            Pat::Slice(slice) => self.elements(&mut slice.elems, context, |elements| quote!([#elements]))?,
            Pat::TupleStruct(syn::PatTupleStruct { qself, path, elems, .. }) => {
                let path = ExprPath { attrs: Vec::new(), qself: qself.clone(), path: path.clone() };
                let which = self.which(&path, context);
                let fields = self.elements(elems, context, |elements| quote!(#path(#elements)))?;
                quote!(Named(#which, &Pattern::#fields))
            }
            Pat::Struct(syn::PatStruct { qself, path, fields, .. }) => {
                let path = ExprPath { attrs: Vec::new(), qself: qself.clone(), path: path.clone() };
                let which = self.which(&path, context);
                let fields =
                    fields.iter_mut().map(|field| self.field(field, &path, context)).collect::<Result<Vec<_>>>()?;
                quote!(Named(#which, &Pattern::Struct(&[#(#fields),*])))
            }
            _ => return Err(Error::new_spanned(pattern, "this pattern cannot become hardware: write it out in full")),
        };
        Ok(quote!(Pattern::#variant))
    }

    fn typed(&mut self, typed: &mut syn::PatType, context: Context) -> Result<TokenStream> {
        let plain = context.plain || names::is_plain(&typed.ty);
        let tree = self.subpattern(&mut typed.pat, Context { plain, ..context })?;
        Ok(self.coercion_slot(&typed.ty).into_iter().fold(tree, |tree, slot| quote!(Pattern::Typed(#slot, &#tree))))
    }

    fn field(&mut self, field: &mut syn::FieldPat, path: &ExprPath, context: Context) -> Result<TokenStream> {
        let member = &field.member;
        let tree = match &mut *field.pat {
            Pat::Ident(name) if field.colon_token.is_none() => self.binding(name, context)?,
            pattern => self.part(pattern, context, |inner| quote!(#path { #member: #inner, .. }))?,
        };
        let name = member_name(&field.member);
        Ok(quote!((#name, #tree)))
    }

    /// A guess from the name's case. A wrong one is a build error, never a wrong result.
    fn names_constant(&self, name: &PatIdent, context: Context) -> bool {
        let bare = name.by_ref.is_none() && name.mutability.is_none() && name.subpat.is_none();
        let may_be_constant = context.refutable == Refutable::Yes && self.scopes.find(&name.ident).is_none();
        bare && (may_be_constant && names::is_capitalised(&name.ident) || name.ident == "None")
    }

    fn binding(&mut self, name: &mut PatIdent, context: Context) -> Result<TokenStream> {
        let known = self.scopes.find_since(context.mark, &name.ident);
        let is_mutable = name.by_ref.is_none() && name.mutability.is_some();
        let kind = if is_mutable { VariableKind::Mutable } else { VariableKind::Fixed };
        let variable = number(known.unwrap_or_else(|| self.scopes.declare(&name.ident, kind, context.plain)));
        let mode = match (name.by_ref, name.mutability) {
            (Some(_), _) => quote!(Reference),
            (None, Some(_)) => quote!(Mutable),
            (None, None) => quote!(Value),
        };
        let binding = quote!(Pattern::Binding(#variable, BindingMode::#mode));
        let Some((_, subpattern)) = &mut name.subpat else { return Ok(binding) };
        let subpattern = self.subpattern(subpattern, context)?;
        Ok(quote!(Pattern::Both(&#binding, &#subpattern)))
    }

    /// Tokens for the variant of `Pattern` that tests for the constant `whole`.
    fn path(&mut self, path: &syn::Path, whole: impl ToTokens, context: Context) -> TokenStream {
        if names::is_option_variant(path, "None") {
            let none = quote!(::core::option::Option::None);
            let check = quote_spanned!(generated(whole.span())=> __root.alike((&#whole, &#none::<()>)););
            // Generic arguments leave no doubt.
            self.preamble.extend(path.segments.iter().all(|segment| segment.arguments.is_none()).then_some(check));
            return quote!(Absent);
        }
        let Slot { number, witness } =
            self.witnesses.slot(whole.span(), |it, at| quote_spanned!(at=> #it.constant_slot()));
        self.preamble.push(quote_spanned!(whole.span()=> #witness.constant(|| #whole);));
        if let Some(surround) = context.surround {
            self.on_part(surround, &quote!(#witness.ask().matched_with(__part);));
        }
        quote!(Equals(Bound::Constant(#number)))
    }

    fn constant_bound(&mut self, constant: impl ToTokens) -> TokenStream {
        let (slot, copy) = self.constant_slot(&constant, constant.span());
        self.preamble.push(quote!(#copy;));
        quote!(Bound::Constant(#slot))
    }

    /// Tokens for an `Option<Bound>`.
    fn bound(&mut self, end: Option<&Expr>) -> Result<TokenStream> {
        Ok(optional(match end.map(unwrapped) {
            Some(Expr::Lit(literal)) => Some(literal_value(&literal.lit).map(|value| quote!(Bound::Literal(#value)))?),
            Some(constant) => Some(self.constant_bound(constant)),
            None => None,
        }))
    }

    fn assignees(&mut self, parts: &mut Punctuated<Expr, Token![,]>) -> Result<TokenStream> {
        let rest = parts.iter().position(|it| matches!(it, Expr::Range(syn::ExprRange { start: None, end: None, .. })));
        Ok(list(&parts.iter_mut().map(|part| self.assignee(part)).collect::<Result<Vec<_>>>()?, rest))
    }

    /// Tokens for the `Pattern` on the left of a destructuring assignment.
    pub fn assignee(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let variant = match expr {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                return self.assignee(expr);
            }
            Expr::Infer(_) | Expr::Range(_) => quote!(Wild),
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
                self.assignees(elems)?
            }
            Expr::Call(call) => {
                let fields = self.assignees(&mut call.args)?;
                quote!(Named(Which::Sole, &Pattern::#fields))
            }
            Expr::Struct(record) => {
                let names: Vec<_> = record.fields.iter().map(|field| member_name(&field.member)).collect();
                let trees = record.fields.iter_mut().map(|field| self.assignee(&mut field.expr));
                let trees = trees.collect::<Result<Vec<_>>>()?;
                quote!(Named(Which::Sole, &Pattern::Struct(&[#((#names, #trees)),*])))
            }
            place => {
                let tree = self.expr(place)?.tree;
                quote!(Place(#tree))
            }
        };
        Ok(quote!(Pattern::#variant))
    }
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, pattern)), .. }) => is_rest(pattern),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

/// Tokens for the variant `List`, where `parts[rest]` takes what the others leave.
fn list(parts: &[TokenStream], rest: Option<usize>) -> TokenStream {
    let (before, after) = parts.split_at(rest.unwrap_or(parts.len()));
    let (rest, after) = (optional(after.first().map(|rest| quote!(&#rest))), after.iter().skip(1));
    quote!(List { before: &[#(#before),*], rest: #rest, after: &[#(#after),*] })
}
