//! What an iterator's type tells: its items' type, and whether they can be had by their positions.
//!
//! A counted loop evaluates only the items that it uses. Rust also runs the closures of those that `skip` or `step_by`
//! drop, and may take one more from the first iterator of a `zip`. So those are counted only where that cannot show.

use super::wide::is_wide_range;
use super::{Demand, kind};
use crate::front::lower::instance::Instance;
use crate::front::lower::{Flow, Halt, Lowerer};
use crate::interface::iterator::IteratorKind::*;
use crate::interface::types::{RecordKind, Scalar, Type};
use crate::ir::{self, Stmt, StmtKind};
use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

/// How it could show that some code has run, from the least up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effects {
    None,
    Faults,
    Writes,
}

/// What a closure does with arguments of some types.
#[derive(Clone)]
pub struct Outcome {
    pub result: Type,
    effects: Effects,
}

/// What has been found out about types. Without it, the time of rehearsals would double with each closure that stands
/// in another.
#[derive(Default)]
pub struct Known {
    items: Vec<(Type, Type)>,
    /// The `next` of each of the user's iterators.
    pub(super) methods: Vec<(Type, Rc<Instance>)>,
    /// By the types of the closure and of its arguments.
    outcomes: Vec<(Vec<Type>, Outcome)>,
}

/// Whether the standard library's `zip` may index it, and then takes no item too many.
pub fn is_random_access(ty: &Type) -> bool {
    let part = |position: usize| is_random_access(&ty.fields()[position].ty);
    match kind(ty) {
        Some(Elements | Owned | Pieces(_)) => true,
        Some(Copied | Enumerate | Map | Skip) => part(0),
        Some(Zip) => part(0) && part(1),
        Some(_) => false,
        None => {
            let is_of_integers = |start: &Type| *start != Type::Scalar(Scalar::Char) && !is_wide_range(ty);
            let is_half_open = ty.record_kind() == Some(RecordKind::Range { inclusive: false });
            is_half_open && matches!(ty.fields(), [start, _] if is_of_integers(&start.ty))
        }
    }
}

fn effects_of(block: &[Stmt]) -> Effects {
    let (mut own, mut all) = (HashSet::new(), Effects::None);
    ir::walk(block, &mut |statement| {
        all = all.max(match &statement.kind {
            StmtKind::Declare(memory) => {
                own.insert(*memory);
                Effects::None
            }
            StmtKind::Store { access, .. } if own.contains(&access.memory) => Effects::None,
            // Dropping what it was given shows no more than skipping that item would.
            StmtKind::Transfer(transfer) if transfer.op.closes() => Effects::None,
            StmtKind::Store { .. } | StmtKind::Atomic { .. } | StmtKind::Transfer(_) | StmtKind::Barrier => {
                Effects::Writes
            }
            StmtKind::Check { .. } => Effects::Faults,
            StmtKind::Let { .. } | StmtKind::Load { .. } | StmtKind::If(_) | StmtKind::Loop(_) => Effects::None,
        });
    });
    all
}

impl Lowerer<'_> {
    /// Whether a counted loop does all that taking its items in this direction does.
    pub(super) fn is_counted(&mut self, ty: &Type, from_back: bool) -> Flow<bool> {
        let ty = ty.pointee();
        let Some(kind) = kind(ty) else {
            return Ok(matches!(ty.record_kind(), Some(RecordKind::Range { .. })) && !is_wide_range(ty));
        };
        let part = |position: usize| &ty.fields()[position].ty;
        Ok(match kind {
            Elements | Owned | Pieces(_) | RepeatN | Repeat | Round => true,
            Copied | Map | Inspect | Enumerate => self.is_counted(part(0), from_back)?,
            Rev => self.is_counted(part(0), !from_back)?,
            Take if !from_back => self.is_counted(part(0), false)?,
            Take | Skip | StepBy => self.is_pure(part(0))?,
            Zip if from_back => self.is_pure(part(0))? && self.is_pure(part(1))?,
            Zip => {
                let takes_no_more = is_random_access(ty) && self.is_counted(part(0), false)?;
                (takes_no_more || self.is_pure(part(0))?) && self.is_counted(part(1), false)?
            }
            _ => false,
        })
    }

    /// Whether any of its items may be dropped unseen.
    pub(super) fn is_pure(&mut self, ty: &Type) -> Flow<bool> {
        Ok(self.is_counted(ty, false)? && !self.hands_out_ends(ty) && self.effects(ty)? == Effects::None)
    }

    /// Whether it gives away the ends in an array or an `Option`.
    pub fn hands_out_ends(&self, ty: &Type) -> bool {
        match kind(ty.pointee()) {
            Some(Owned | RepeatN) => self.owns_ends(ty.pointee()),
            Some(_) => ty.pointee().parts().any(|part| self.hands_out_ends(part)),
            None => false,
        }
    }

    /// Those of taking an item.
    pub(super) fn effects(&mut self, ty: &Type) -> Flow<Effects> {
        let part = |position: usize| &ty.fields()[position].ty;
        Ok(match kind(ty) {
            Some(Elements | Owned | Pieces(_) | RepeatN | Repeat) => Effects::None,
            Some(Copied | Rev | Enumerate | Take | Skip | StepBy | Fuse | Peekable) => self.effects(part(0))?,
            Some(Flatten) => self.effects(part(0))?.max(self.effects(&part(1).fields()[1].ty)?),
            Some(Zip | Chain) => self.effects(part(0))?.max(self.effects(part(1))?),
            Some(RepeatWith) => self.outcome_of(part(0), &[])?.effects,
            Some(kind @ (Map | Inspect)) => {
                let item = self.item_type(part(0))?;
                let argument = if kind == Map { item } else { Type::reference(item, false) };
                self.outcome_of(part(1), &[argument])?.effects.max(self.effects(part(0))?)
            }
            None if matches!(ty.record_kind(), Some(RecordKind::Range { .. })) => Effects::None,
            // The owner of a borrowed iterator sees it move on, and a `Round` counts what it gives.
            _ => Effects::Writes,
        })
    }

    /// `()` if no item is ever given.
    pub(super) fn item_type(&mut self, ty: &Type) -> Flow<Type> {
        if let Some((_, item)) = self.iterators.items.iter().find(|(known, _)| known == ty) {
            return Ok(item.clone());
        }
        let found = OnceCell::new();
        self.rehearse(|this| {
            let iterator = this.unknown(ty)?;
            let fed = this.feed(&this.hold("iterator", iterator), Demand::NEXT, &|_, item| {
                found.get_or_init(|| item.ty);
                Ok(())
            });
            fed.or_else(Halt::unless_diverged)
        })?;
        let item = found.into_inner().unwrap_or_else(|| Type::tuple([]));
        self.iterators.items.push((ty.clone(), item.clone()));
        Ok(item)
    }

    pub(super) fn outcome_of(&mut self, closure: &Type, arguments: &[Type]) -> Flow<Outcome> {
        let key = [std::slice::from_ref(closure), arguments].concat();
        if let Some((_, outcome)) = self.iterators.outcomes.iter().find(|(known, _)| *known == key) {
            return Ok(outcome.clone());
        }
        let outcome = self.rehearse(|this| {
            let closure = this.unknown(closure)?;
            let arguments = arguments.iter().map(|argument| this.unknown(argument)).collect::<Flow<_>>()?;
            let closure = this.callable(closure)?;
            let mut result = Type::tuple([]);
            let body = this.apart(|this| this.call_value(&closure, arguments).map(|given| result = given.ty))?;
            Ok(Outcome { result, effects: effects_of(&body) })
        })?;
        self.iterators.outcomes.push((key, outcome.clone()));
        Ok(outcome)
    }
}
