//! Declarations, branches, loops and closures.

use super::iterators::Role;
use super::patterns::reads_through_references;
use super::places::base;
use super::scope::{self, Binding};
use super::shapes::Shape;
use super::temporaries::{bindings_if_enclosable, block_with};
use super::{Twin, parenthesized, verbatim, watch};
use crate::syntax::{local_declaration, private};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use std::mem::{replace, take};
use syn::visit_mut::VisitMut;
use syn::{BinOp, Block, Expr, ExprLet, Local, Pat, Stmt, parse_quote};

impl Twin {
    pub(super) fn declaration(&mut self, mut local: Local) -> TokenStream {
        if let Some((name, ty)) = local_declaration(&local) {
            let watch = watch();
            let spot = self.spot(name.span(), name);
            self.scope.bind_name(name, Binding::Local, Shape::of_type(ty));
            return quote!(let #name = #watch.local::<#ty>(#spot););
        }
        let mut shape = local.init.as_ref().map_or(Shape::Any, |init| self.shape(&init.expr));
        let ascription = if let Pat::Type(typed) = &local.pat { Some(&typed.ty) } else { None };
        if let Some(ty) = ascription {
            shape = Shape::of_type(ty);
        }
        let value = local.init.as_ref().map(|init| &*init.expr);
        let is_borrow = matches!(value, Some(Expr::Reference(_)));
        let binding = self.binding_of(value, shape);
        let elements = match (&local.pat, value) {
            (Pat::Tuple(pattern), Some(Expr::Tuple(tuple))) if pattern.elems.len() == tuple.elems.len() => {
                Some(tuple.elems.iter().map(|element| self.shape(element)).collect::<Vec<_>>())
            }
            _ => None,
        };
        let names = bindings_if_enclosable(&local);
        let mut before = TokenStream::new();
        if let Some(init) = &mut local.init {
            super::channels::mark_receivers(&local.pat, &mut init.expr);
            let is_whole = base(&init.expr).is_none();
            if let Some(mut shadowed) = self.scrutinee(&mut init.expr, &[&local.pat]) {
                // The value may need its type to be inferred or coerced.
                let ty = ascription.filter(|_| is_whole).map(|ty| quote!(: #ty));
                before.extend(shadowed.setup.iter().map(|(name, value)| quote!(let mut #name #ty = #value;)));
                before.extend(self.shadow(&shadowed, &[&local.pat]));
                shadowed.release(&mut init.expr);
            }
            init.diverge.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
        }
        let mut after = TokenStream::new();
        match (scope::plain_name(&local.pat), binding) {
            (Some(name), _) if is_borrow => after = self.bind_reference(name, shape),
            (Some(name), Some(binding)) => self.scope.bind_name(name, binding, shape),
            _ => match (&local.pat, elements) {
                (Pat::Tuple(pattern), Some(shapes)) => {
                    pattern.elems.iter().zip(shapes).for_each(|(element, shape)| self.scope.bind(element, shape));
                }
                _ => self.scope.bind(&local.pat, shape),
            },
        }
        if let Some(names) = names.filter(|_| !self.temporaries.is_empty()) {
            let variables = take(&mut self.temporaries);
            return self.let_in_block(local, before, &names, &variables);
        }
        quote!(#before #local #after)
    }

    /// What a variable with this first value is, if the syntax shows that it is no reference.
    fn binding_of(&self, value: Option<&Expr>, shape: Shape) -> Option<Binding> {
        match value? {
            _ if shape == Shape::Number => None,
            Expr::Repeat(_) | Expr::Array(_) if matches!(shape, Shape::Numbers(_)) && !self.holds_borrows(value?) => {
                Some(Binding::Unshared)
            }
            Expr::Struct(_) | Expr::Closure(_) => Some(Binding::Unshared),
            Expr::Repeat(_) | Expr::Array(_) | Expr::Tuple(_) => Some(Binding::Aggregate),
            Expr::Binary(_) => Some(Binding::Unknown),
            _ => None,
        }
    }

    /// Whether an array's elements are anything but numbers and arrays that are written out.
    fn holds_borrows(&self, value: &Expr) -> bool {
        match value {
            Expr::Repeat(repeat) => self.holds_borrows(&repeat.expr),
            Expr::Array(array) => array.elems.first().is_some_and(|first| self.holds_borrows(first)),
            _ => self.shape(value) != Shape::Number,
        }
    }

    /// If a parameter's or a loop's pattern reads memory, replaces it by a variable and gives the `let` that remains.
    pub(super) fn defer_pattern(&mut self, pattern: &mut Pat) -> Option<Stmt> {
        match pattern {
            Pat::Type(typed) => self.defer_pattern(&mut typed.pat),
            _ if reads_through_references(pattern) => {
                let name = self.temporary();
                let pattern = replace(pattern, parse_quote!(mut #name));
                Some(parse_quote!(let #pattern = #name;))
            }
            _ => None,
        }
    }

    /// Rewrites the condition of an `if` or a `while`. If it is one `let`, gives what must be evaluated before it.
    fn condition(&mut self, condition: &mut Expr) -> Option<TokenStream> {
        match condition {
            Expr::Let(test) => return self.let_test(test),
            Expr::Binary(chain) if matches!(chain.op, BinOp::And(_)) => {
                for link in [&mut *chain.left, &mut *chain.right] {
                    if let (Some(preamble), Expr::Let(test)) = (self.condition(link), &*link) {
                        let keyword = test.let_token;
                        let and = chain.op;
                        *link = Expr::Verbatim(quote!(#keyword _ = #preamble #and #test));
                    }
                }
            }
            _ => self.end_temporaries(condition, Self::visit_expr_mut),
        }
        None
    }

    fn let_test(&mut self, test: &mut ExprLet) -> Option<TokenStream> {
        let shape = self.shape(&test.expr);
        let shadowed = self.scrutinee(&mut test.expr, &[&test.pat]);
        self.scope.bind(&test.pat, shape);
        let mut shadowed = shadowed?;
        shadowed.release(&mut test.expr);
        Some(self.preamble(&shadowed, &[&test.pat]))
    }

    pub(super) fn branch(&mut self, expr: &mut Expr) {
        let Expr::If(branch) = expr else { return };
        let mark = self.scope.mark();
        let preamble = self.condition(&mut branch.cond);
        self.visit_block_mut(&mut branch.then_branch);
        self.scope.leave(mark);
        branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
        precede(expr, preamble);
    }

    pub(super) fn choice(&mut self, expr: &mut Expr) {
        let Expr::Match(choice) = expr else { return };
        let shape = self.shape(&choice.expr);
        let arms = take(&mut choice.arms);
        let shadowed = self.scrutinee(&mut choice.expr, &arms.iter().map(|arm| &arm.pat).collect::<Vec<_>>());
        let mut preamble = None;
        // Only once a guard has failed is it known that the arms after it are tried.
        for run in arms.split_inclusive(|arm| arm.guard.is_some()) {
            let patterns: Vec<_> = run.iter().map(|arm| &arm.pat).collect();
            match &shadowed {
                Some(shadowed) if preamble.is_none() => preamble = Some(self.preamble(shadowed, &patterns)),
                Some(shadowed) => {
                    let shadow = self.shadow(shadowed, &patterns);
                    choice.arms.push(parse_quote!(_ if { #shadow false } => loop {},));
                }
                None => {}
            }
            choice.arms.extend(run.iter().cloned().map(|mut arm| {
                let mark = self.scope.mark();
                self.scope.bind(&arm.pat, shape);
                if let Some((_, guard)) = &mut arm.guard {
                    self.guard(guard);
                }
                self.end_temporaries(&mut arm.body, Self::visit_expr_mut);
                arm.comma.get_or_insert_default();
                self.scope.leave(mark);
                arm
            }));
        }
        precede(expr, preamble);
    }

    /// A `let` in a guard cannot stand in a block.
    fn guard(&mut self, guard: &mut Expr) {
        match guard {
            Expr::Let(test) => self.visit_expr_mut(&mut test.expr),
            Expr::Binary(chain) if matches!(chain.op, BinOp::And(_)) => {
                [&mut *chain.left, &mut *chain.right].into_iter().for_each(|link| self.guard(link));
            }
            _ => self.end_temporaries(guard, Self::visit_expr_mut),
        }
    }

    pub(super) fn loop_body(&mut self, body: &mut Block, keyword: Span) {
        self.visit_block_mut(body);
        let watch = watch();
        let spot = self.spot(keyword, "");
        let iteration = self.temporary();
        body.stmts.insert(0, verbatim(quote!(let #iteration = #watch.iterate(#spot);)));
    }

    pub(super) fn while_loop(&mut self, expr: &mut Expr) {
        let Expr::While(repetition) = expr else { return };
        let mark = self.scope.mark();
        let mut preamble = None;
        let variables = self.temporaries_of(|twin| preamble = twin.condition(&mut repetition.cond));
        self.loop_body(&mut repetition.body, repetition.while_token.span);
        self.scope.leave(mark);
        if preamble.is_some() || !variables.is_empty() {
            let syn::ExprWhile { label, cond, body, .. } = repetition;
            let mut iteration = Expr::Verbatim(quote!(if #cond #body else { break }));
            precede(&mut iteration, preamble);
            let iteration = block_with(&variables, iteration);
            *expr = Expr::Verbatim(quote!(#label loop #iteration));
        }
    }

    pub(super) fn for_loop(&mut self, repetition: &mut syn::ExprForLoop) {
        let mark = self.scope.mark();
        let shape = self.shape(&repetition.expr).item();
        self.visit_expr_mut(&mut repetition.expr);
        let deferred = self.defer_pattern(&mut repetition.pat);
        repetition.body.stmts.splice(0..0, deferred);
        self.scope.bind(&repetition.pat, shape);
        self.loop_body(&mut repetition.body, repetition.for_token.span);
        self.scope.leave(mark);
    }

    /// A closure fetches its own watch, so that it captures just what the user's does.
    pub(super) fn closure(&mut self, expr: &mut Expr, role: Role) {
        let Expr::Closure(closure) = expr else { return };
        self.closures += 1;
        self.scope
            .enter_closure(closure.capture.is_some(), closure.inputs.iter().all(|input| matches!(input, Pat::Type(_))));
        let mut stmts: Vec<_> = closure.inputs.iter_mut().filter_map(|input| self.defer_pattern(input)).collect();
        closure.inputs.iter().for_each(|input| self.scope.bind(input, role.takes));
        stmts.push(Stmt::Expr(replace(&mut closure.body, Expr::PLACEHOLDER), None));
        let kept = take(&mut self.keeps_temporaries);
        let body = self.body(Block { brace_token: Default::default(), stmts });
        self.keeps_temporaries = kept;
        let private = private();
        let watch = watch();
        let gate = &self.gate;
        let span = closure.or1_token.span;
        let current = quote!(#gate.pass(#private::Watch::current()));
        let spot = self.spot(span, "");
        let meter = if role.is_step { quote!(step) } else { quote!(burn) };
        let burn = quote!(#watch.#meter(#spot, "the loop that calls this closure"));
        *closure.body = Expr::Verbatim(quote_spanned!(span=> { let #watch = #current; #burn; #body }));

        let mut copied = self.scope.leave_closure();
        if !copied.is_empty() {
            let reads: Vec<_> = copied
                .iter_mut()
                .map(|(_, part)| {
                    self.place(part);
                    quote!(#watch.read(&#part, #spot);)
                })
                .collect();
            let mut names: Vec<_> = copied.into_iter().map(|(name, _)| name).collect();
            names.sort();
            names.dedup();
            *expr = parenthesized(span, quote!({ #(#reads)* #(let mut #names = *#names;)* #closure }));
        }
    }
}

/// A `match` keeps the temporaries of the preamble alive, where a statement would not.
fn precede(expr: &mut Expr, preamble: Option<TokenStream>) {
    if let Some(preamble) = preamble {
        *expr = Expr::Verbatim(quote!(match #preamble { _ => #expr }));
    }
}
