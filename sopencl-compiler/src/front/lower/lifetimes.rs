//! When a variable or a temporary is dropped: Rust's drop scopes. They list only the places that own ends.
//!
//! A jump drops nothing itself, so that a `return` adds no work to the loop that it leaves. The owners of the scopes
//! that it skips are dropped where its guards close, before any other code runs.

use super::instance::Resolved;
use super::value::{Object, Place};
use super::{Flow, Halt, Lowerer};
use crate::front::syntax::{Edition, Expr, Kind, Pattern};
use std::cmp::Reverse;

/// What a scope drops.
#[derive(Clone, Copy, PartialEq)]
pub enum Lifetime {
    Variable,
    Temporary,
    /// What has been moved into an operation that is not over yet.
    Operand,
}

/// A drop scope by its number, and the frame that a place in it must be declared in.
#[derive(Clone, Copy, Default)]
pub struct Home {
    scope: usize,
    pub depth: usize,
}

impl Home {
    pub fn at(self, depth: usize) -> Self {
        Self { depth, ..self }
    }
}

pub struct Lifetimes {
    scopes: Vec<DropScope>,
    /// The owners whose scopes a jump may have left.
    skipped: Vec<Owner>,
    /// The `let`s that are being lowered.
    lets: Vec<(&'static Pattern, &'static Expr, Home)>,
}

struct DropScope {
    lifetime: Lifetime,
    depth: usize,
    owners: Vec<Owner>,
}

#[derive(Clone)]
struct Owner {
    place: Place,
    /// That of the frame that declares it.
    depth: usize,
}

impl Default for Lifetimes {
    /// The outermost scopes never end. Only a rehearsal puts anything in them.
    fn default() -> Self {
        let scope = |lifetime| DropScope { lifetime, depth: 0, owners: Vec::new() };
        let scopes = [Lifetime::Variable, Lifetime::Temporary, Lifetime::Operand].map(scope).into();
        Self { scopes, skipped: Vec::new(), lets: Vec::new() }
    }
}

/// The expression that a place expression starts from.
fn base_of(place: &Expr) -> &Expr {
    match place.1 {
        Kind::Field(inner, _) | Kind::Index(inner, ..) | Kind::Deref(inner) => base_of(inner),
        _ => place,
    }
}

impl Lowerer<'_> {
    pub fn edition(&self) -> Edition {
        self.activation.instance.function.syntax.edition
    }

    /// Runs `lower`, and then drops what it has made with this lifetime.
    pub fn scoped<T>(&mut self, lifetime: Lifetime, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.lifetimes.scopes.push(DropScope { lifetime, depth: self.ir.depth(), owners: Vec::new() });
        let outcome = lower(self);
        for owner in self.lifetimes.scopes.pop().into_iter().flat_map(|scope| scope.owners).rev() {
            if outcome.is_ok() {
                self.drop_place(&owner.place)?;
            }
            if matches!(outcome, Err(Halt::Diverged)) || owner.depth < self.ir.depth() {
                self.lifetimes.skipped.push(owner);
            }
        }
        outcome
    }

    /// A scope of variables and temporaries alike, such as a function or an iteration.
    pub fn enclosed<T>(&mut self, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.scoped(Lifetime::Variable, |this| this.scoped(Lifetime::Temporary, lower))
    }

    /// An expression whose temporaries end with it.
    pub fn full_expr(&mut self, expr: &'static Expr) -> Flow<Object> {
        self.scoped(Lifetime::Temporary, |this| this.expr(expr))
    }

    /// The same for a block's last expression or an `if let`, whose temporaries lived longer before edition 2024.
    pub fn rescoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        if self.edition() == Edition::Of2021 { lower(self) } else { self.scoped(Lifetime::Temporary, lower) }
    }

    /// Drops what the innermost scope of this lifetime has so far, as a failed test does before its `else`.
    pub fn drop_early(&mut self, lifetime: Lifetime) -> Flow<()> {
        self.drop_all_but(lifetime, 0)
    }

    /// How many owners that scope has so far.
    pub fn owners_in(&self, lifetime: Lifetime) -> usize {
        self.lifetimes.scopes[self.home(lifetime).scope].owners.len()
    }

    /// Spares so many of its `oldest`.
    pub fn drop_all_but(&mut self, lifetime: Lifetime, oldest: usize) -> Flow<()> {
        let owners = self.lifetimes.scopes[self.home(lifetime).scope].owners[oldest..].to_vec();
        owners.iter().rev().try_for_each(|owner| self.drop_place(&owner.place))
    }

    /// Closes the guards above the frame at `depth`, and drops what their jumps have skipped.
    pub fn land(&mut self, depth: usize) -> Flow<()> {
        let mut owners: Vec<_> = self.lifetimes.skipped.extract_if(.., |owner| owner.depth >= depth).collect();
        owners.sort_by_key(|owner| Reverse(owner.depth));
        for owner in owners {
            self.ir.close_guards(owner.depth);
            self.drop_place(&owner.place)?;
        }
        self.ir.close_guards(depth);
        Ok(())
    }

    /// Runs code that no jump can leave. If it never ends, it keeps what it owns.
    pub fn without_jumps<T>(&mut self, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let skipped = std::mem::take(&mut self.lifetimes.skipped);
        let outcome = lower(self);
        self.lifetimes.skipped = skipped;
        outcome
    }

    pub fn home(&self, lifetime: Lifetime) -> Home {
        let scope = self.lifetimes.scopes.iter().rposition(|scope| scope.lifetime == lifetime).unwrap_or(0);
        // A variable is in sight only as long as its frame is open.
        let depth = if lifetime == Lifetime::Variable { self.ir.depth() } else { self.lifetimes.scopes[scope].depth };
        Home { scope, depth }
    }

    /// A place that holds `object` and drops it. It may not be writable.
    pub fn own(&mut self, name: &str, object: Object, lifetime: Lifetime) -> Flow<Place> {
        if self.owns_ends(&object.ty) {
            self.own_in(name, object, self.home(lifetime))
        } else {
            Ok(self.hold(name, object))
        }
    }

    pub fn own_in(&mut self, name: &str, object: Object, home: Home) -> Flow<Place> {
        if home.depth != self.ir.depth() || self.must_be_live(&object.ty) {
            return self.own_variable(name, object, home);
        }
        let place = self.with_new_flags(name, object.ty.clone(), object.columns.clone());
        let fixed = self.hold(name, object);
        self.hand_over(&place, &fixed)?;
        self.adopt(&place, home);
        Ok(place)
    }

    /// A writable one.
    pub fn own_variable(&mut self, name: &str, object: Object, home: Home) -> Flow<Place> {
        self.variable(name, object, home.depth).inspect(|place| self.adopt(place, home))
    }

    pub fn adopt(&mut self, place: &Place, home: Home) {
        if self.owns_ends(&place.ty) {
            self.lifetimes.scopes[home.scope].owners.push(Owner { place: place.clone(), depth: home.depth });
        }
    }

    /// Runs `lower` while `operands` wait for it. They are dropped if it jumps, and else given back.
    pub fn holding<T>(
        &mut self,
        operands: Vec<Object>,
        lower: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(Vec<Object>, T)> {
        self.scoped(Lifetime::Operand, |this| {
            let waiting = operands.iter().map(|it| this.wait(it)).collect::<Flow<Vec<_>>>()?;
            let outcome = lower(this)?;
            waiting.iter().flatten().try_for_each(|place| this.disown(place)).map(|()| (operands, outcome))
        })
    }

    /// Evaluates operands in order. If one jumps, those before it are dropped.
    pub fn exprs(&mut self, exprs: impl IntoIterator<Item = &'static Expr>) -> Flow<Vec<Object>> {
        self.scoped(Lifetime::Operand, |this| {
            let (mut objects, mut waiting) = (Vec::new(), Vec::new());
            for expr in exprs {
                waiting.extend(objects.last().map(|last| this.wait(last)).transpose()?.flatten());
                objects.push(this.expr(expr)?);
            }
            waiting.iter().try_for_each(|place| this.disown(place)).map(|()| objects)
        })
    }

    fn wait(&mut self, operand: &Object) -> Flow<Option<Place>> {
        // The operand is used later, so no variable may take over its arrays.
        let copy = || Object { sole_owner: false, ..operand.clone() };
        self.owns_ends(&operand.ty).then(|| self.own("value", copy(), Lifetime::Operand)).transpose()
    }

    /// Runs `lower` for `let pattern = value`, which may give temporaries the lifetime of its variables.
    pub fn extending<T>(
        &mut self,
        pattern: &'static Pattern,
        value: &'static Expr,
        lower: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        self.lifetimes.lets.push((pattern, value, self.home(Lifetime::Variable)));
        let outcome = lower(self);
        self.lifetimes.lets.pop();
        outcome
    }

    pub fn home_of_temporary(&self, temporary: &Expr) -> Home {
        let extends = |&&(pattern, value, _): &&(&'static Pattern, &Expr, Home)| {
            pattern.borrows() && std::ptr::eq(base_of(value), temporary) || self.extends(value, temporary)
        };
        self.lifetimes.lets.last().filter(extends).map_or_else(|| self.home(Lifetime::Temporary), |&(.., home)| home)
    }

    /// Whether a `let` with this value extends the life of `temporary`, as `let x = (&make(), 1)` does.
    fn extends(&self, value: &Expr, temporary: &Expr) -> bool {
        let extends = |part: &Expr| self.extends(part, temporary);
        match value.1 {
            Kind::Borrow { place, .. } => std::ptr::eq(base_of(place), temporary) || extends(base_of(place)),
            Kind::Tuple(parts) | Kind::Array(parts) => parts.iter().any(extends),
            Kind::Struct(_, _, fields, _) => fields.iter().any(|(_, field)| extends(field)),
            Kind::Call(slot, fields) => {
                fields.iter().any(extends)
                    && matches!(self.resolve(slot, ""), Ok(Resolved::Constructor(_) | Resolved::Variant(..)))
            }
            Kind::Present(inner) | Kind::Cast(inner, _) | Kind::Coerce(inner, _) | Kind::Labelled(_, inner) => {
                extends(inner)
            }
            Kind::Block([.., tail]) => extends(tail),
            Kind::If(_, then, otherwise) => extends(then) || extends(otherwise),
            Kind::Match(_, arms) => arms.iter().any(|arm| extends(&arm.body)),
            _ => false,
        }
    }
}
