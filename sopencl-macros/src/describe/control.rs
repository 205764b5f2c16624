//! Describes blocks, statements, branches, loops and jumps.

use super::expr::{Hint, replace};
use super::pattern::Refutable;
use super::scope::TargetKind;
use super::walker::{Node, Walker, number, optional};
use super::witnesses::Slot;
use crate::syntax::is_attribute;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use std::mem::take;
use syn::spanned::Spanned;
use syn::{Attribute, Block, Error, Expr, Meta, Pat, Result, Stmt, parse_quote_spanned};

impl Walker {
    pub fn control(&mut self, expr: &mut Expr, hint: Hint) -> Result<Node> {
        match expr {
            Expr::Block(syn::ExprBlock { label: None, block, .. }) => self.block(block, hint),
            Expr::Block(syn::ExprBlock { label, block, .. }) => {
                let target = number(self.scopes.enter_target(TargetKind::Block, label.as_ref()));
                let Node { tree, plain } = self.block(block, hint)?;
                self.scopes.leave_target();
                Ok(self.node(label.span(), quote!(Labelled(#target, &#tree)), plain))
            }
            Expr::If(branch) => self.branch(branch),
            Expr::Let(test) => {
                let Node { tree, plain } = self.expr(&mut test.expr)?;
                let pattern = self.let_pattern(&mut test.pat, &mut test.expr, Refutable::Yes, plain)?;
                Ok(self.node(test.let_token.span, quote!(Matches(&#pattern, &#tree)), true))
            }
            Expr::Match(choice) => self.choice(choice),
            Expr::Loop(syn::ExprLoop { attrs, label, loop_token, body }) => {
                self.repeat(attrs, label.as_ref(), loop_token.span, body, |_| Ok(quote!(Forever)))
            }
            Expr::While(syn::ExprWhile { attrs, label, while_token, cond, body }) => {
                self.repeat(attrs, label.as_ref(), while_token.span, body, |walker| {
                    let condition = walker.expr(cond)?.tree;
                    Ok(quote!(While(#condition)))
                })
            }
            Expr::ForLoop(syn::ExprForLoop { attrs, label, for_token, pat, expr, body, .. }) => {
                let Node { tree, plain } = self.expr(expr)?;
                self.repeat(attrs, label.as_ref(), for_token.span, body, |walker| {
                    let pattern = walker.pattern(pat, Refutable::No, plain)?;
                    Ok(quote!(For(#pattern, #tree)))
                })
            }
            Expr::Break(jump) => {
                let label = self.scopes.break_label(jump.label.as_ref(), jump.break_token.span)?;
                self.jump(label, jump.expr.as_deref_mut(), jump.break_token.span)
            }
            Expr::Continue(jump) => {
                let label = self.scopes.break_label(jump.label.as_ref(), jump.continue_token.span)?;
                self.jump(label + 1, None, jump.continue_token.span)
            }
            Expr::Return(jump) => {
                let label = self.scopes.return_label();
                let at = jump.return_token.span;
                let node = self.jump(label, jump.expr.as_deref_mut(), at)?;
                let value = &jump.expr;
                let copy = (label == 0).then(|| quote!((break '__function #value)));
                Ok(replace(expr, copy, node))
            }
            Expr::Try(question) => {
                let (node, copy) = self.question_mark(question)?;
                Ok(replace(expr, Some(copy), node))
            }
            Expr::Unsafe(block) => {
                Err(Error::new(block.unsafe_token.span, "a kernel cannot be `unsafe`: index the slice"))
            }
            _ => Err(Error::new_spanned(
                expr,
                "this expression cannot become hardware: use plain control flow and arrays",
            )),
        }
    }

    pub fn block(&mut self, block: &mut Block, hint: Hint) -> Result<Node> {
        let at = block.brace_token.span.open();
        let mark = self.scopes.mark();
        let (preamble, mut batch) = (take(&mut self.preamble), take(&mut self.witnesses.open));
        let has_items = block.stmts.iter().any(|statement| matches!(statement, Stmt::Item(_)));
        let constants = has_items.then(|| take(&mut self.constants));
        self.scopes.declare_items(&block.stmts);
        let (trees, tail) = self.statements(&mut block.stmts, hint)?;

        batch.append(take(&mut self.witnesses.open));
        (self.preamble, self.witnesses.open) = (preamble, batch);
        self.constants = constants.unwrap_or_else(|| take(&mut self.constants));
        self.scopes.leave(mark);
        let Node { tree, plain } = tail.unwrap_or_else(|| self.unit(at));
        Ok(self.node(at, quote!(Block(&[#(#trees,)* #tree])), plain))
    }

    /// The trees of the statements, and the node of the final expression.
    fn statements(&mut self, statements: &mut Vec<Stmt>, hint: Hint) -> Result<(Vec<TokenStream>, Option<Node>)> {
        let verbatim = |tokens| Stmt::Expr(Expr::Verbatim(tokens), None);
        let mut trees = Vec::new();
        let mut tail = None;
        let mut batch_start = 0;
        let count = statements.len();
        for (position, mut statement) in take(statements).into_iter().enumerate() {
            normalise(&mut statement);
            match &mut statement {
                Stmt::Expr(expr, None) if position + 1 == count => tail = Some(self.hinted(expr, hint)?),
                Stmt::Expr(expr, semicolon) => {
                    trees.push(self.expr(expr)?.tree);
                    semicolon.get_or_insert_default();
                }
                Stmt::Local(local) => trees.push(self.local(local)?.tree),
                Stmt::Item(_) | Stmt::Macro(_) => {}
            }
            statements.extend(self.preamble.drain(..).map(verbatim).chain([statement]));
            if self.witnesses.open.is_full() {
                statements.insert(batch_start, verbatim(self.witnesses.seal()));
                batch_start = statements.len();
            }
        }
        Ok((trees, tail))
    }

    fn local(&mut self, local: &mut syn::Local) -> Result<Node> {
        let at = local.let_token.span;
        let mark = self.scopes.mark();
        let on_chip = take_attribute(&mut local.attrs, "local").is_some();
        let Some(init) = &mut local.init else {
            self.pattern(&mut local.pat, Refutable::No, false)?;
            let variables: Vec<_> = self.scopes.declared_since(mark).iter().map(|&variable| number(variable)).collect();
            if !on_chip {
                return Ok(self.node(at, quote!(Declare(&[#(#variables),*])), false));
            }
            let ([variable], Pat::Type(typed)) = (&variables[..], &local.pat) else {
                return Err(Error::new_spanned(&local.pat, "write `#[local] let mut name: [T; N];`"));
            };
            let Slot { number, witness } = self.witnesses.type_slot(typed.ty.span());
            let value = Box::new(Expr::Verbatim(quote!(#witness.value())));
            local.init = Some(syn::LocalInit { eq_token: Default::default(), expr: value, diverge: None });
            return Ok(self.node(at, quote!(Local(#variable, #number)), false));
        };
        let Node { tree: value, plain } = self.expr(&mut init.expr)?;
        let Some((_, otherwise)) = &mut init.diverge else {
            let pattern = self.let_pattern(&mut local.pat, &mut init.expr, Refutable::No, plain)?;
            return Ok(self.node(at, quote!(Bind(&#pattern, &#value)), false));
        };
        let otherwise = self.expr(otherwise)?.tree;
        let pattern = self.let_pattern(&mut local.pat, &mut init.expr, Refutable::Yes, plain)?;
        Ok(self.node(at, quote!(LetElse(&#pattern, &#value, &#otherwise)), false))
    }

    fn let_pattern(
        &mut self,
        pattern: &mut Pat,
        value: &mut Expr,
        refutable: Refutable,
        plain: bool,
    ) -> Result<TokenStream> {
        let mut checks = Vec::new();
        let tree = self.pattern_of_scrutinee(pattern, refutable, plain, &mut checks)?;
        if let Pat::Type(syn::PatType { ty, .. }) = pattern
            && !checks.is_empty()
        {
            *value = Expr::Verbatim(quote!(({ let __typed: #ty = #value; __typed })));
        }
        Self::check_scrutinee(value, &checks);
        Ok(tree)
    }

    fn branch(&mut self, branch: &mut syn::ExprIf) -> Result<Node> {
        let at = branch.if_token.span;
        let mark = self.scopes.mark();
        let condition = self.expr(&mut branch.cond)?.tree;
        let Node { tree: then, plain } = self.block(&mut branch.then_branch, None)?;
        self.scopes.leave(mark);
        let Node { tree: otherwise, plain: also_plain } = match &mut branch.else_branch {
            Some((_, otherwise)) => self.expr(otherwise)?,
            None => self.unit(at),
        };
        Ok(self.node(at, quote!(If(&#condition, &#then, &#otherwise)), plain || also_plain))
    }

    fn choice(&mut self, choice: &mut syn::ExprMatch) -> Result<Node> {
        let Node { tree: scrutinee, plain } = self.expr(&mut choice.expr)?;
        let mut arms = Vec::new();
        let mut checks = Vec::new();
        let mut plain_result = false;
        for arm in &mut choice.arms {
            let mark = self.scopes.mark();
            let pattern = self.pattern_of_scrutinee(&mut arm.pat, Refutable::Yes, plain, &mut checks)?;
            let guard = optional(self.exprs(arm.guard.as_mut().map(|(_, guard)| &mut **guard))?.0.pop());
            let Node { tree: body, plain } = self.expr(&mut arm.body)?;
            self.scopes.leave(mark);
            arm.comma.get_or_insert_default();
            arms.push(quote!(Arm { pattern: #pattern, guard: #guard, body: #body }));
            plain_result |= plain;
        }
        Self::check_scrutinee(&mut choice.expr, &checks);
        Ok(self.node(choice.match_token.span, quote!(Match(&#scrutinee, &[#(#arms),*])), plain_result))
    }

    /// Any loop. `head` gives the tokens of a `Head`, and declares what the body sees.
    fn repeat(
        &mut self,
        attributes: &mut Vec<Attribute>,
        label: Option<&syn::Label>,
        at: Span,
        body: &mut Block,
        head: impl FnOnce(&mut Self) -> Result<TokenStream>,
    ) -> Result<Node> {
        let unroll = self.unroll(attributes)?;
        let ii = self.ii(attributes)?;
        let mark = self.scopes.mark();
        let label = self.scopes.enter_target(TargetKind::Loop, label);
        let head = head(self)?;
        let body = self.block(body, None)?.tree;
        self.scopes.leave_target();
        self.scopes.leave(mark);
        let (label, next) = (number(label), number(label + 1));
        let body = self.node(at, quote!(Labelled(#next, &#body)), false).tree;
        let fields = quote!(label: #label, unroll: UnrollHint::#unroll, ii: #ii, head: Head::#head, body: #body);
        Ok(self.node(at, quote!(Loop(&Loop { #fields })), false))
    }

    fn unroll(&mut self, attributes: &mut Vec<Attribute>) -> Result<TokenStream> {
        match take_attribute(attributes, "unroll") {
            None => Ok(quote!(Auto)),
            Some(Attribute { meta: Meta::Path(_), .. }) => Ok(quote!(Full)),
            Some(attribute) => {
                let slot = self.count_slot(&attribute.parse_args()?, attribute.span());
                Ok(quote!(By(#slot)))
            }
        }
    }

    fn ii(&mut self, attributes: &mut Vec<Attribute>) -> Result<TokenStream> {
        let Some(attribute) = take_attribute(attributes, "ii") else { return Ok(quote!(::core::option::Option::None)) };
        let slot = self.count_slot(&attribute.parse_args()?, attribute.span());
        Ok(quote!(::core::option::Option::Some(#slot)))
    }

    /// The slot of an attribute's constant argument.
    fn count_slot(&mut self, count: &Expr, at: Span) -> TokenStream {
        let (slot, copy) = self.constant_slot(quote_spanned!(at=> const { (#count) as usize }), at);
        self.preamble.push(quote!(#copy;));
        quote!(#slot)
    }

    fn jump(&mut self, label: usize, value: Option<&mut Expr>, at: Span) -> Result<Node> {
        let value = match value {
            Some(value) => self.expr(value)?.tree,
            None => self.unit(at).tree,
        };
        let label = number(label);
        Ok(self.node(at, quote!(Break(#label, &#value)), false))
    }
}

fn take_attribute(attributes: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    let position = attributes.iter().position(|attribute| is_attribute(attribute, name))?;
    Some(attributes.remove(position))
}

/// Makes a macro in statement position an expression, and each `#[cfg]` on it an `if`.
fn normalise(statement: &mut Stmt) {
    let Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) = statement else { return };
    let mut expr = Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: mac.clone() });
    for attribute in attrs.iter().filter(|attribute| is_attribute(attribute, "cfg")) {
        if let Meta::List(syn::MetaList { tokens, .. }) = &attribute.meta {
            expr = parse_quote_spanned!(attribute.span()=> if ::core::cfg!(#tokens) { #expr; });
        }
    }
    *statement = Stmt::Expr(expr, *semi_token);
}
