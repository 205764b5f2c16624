//! Finds the operations of a block that matter only while a register's enable is set, so that a branch can skip them.
//!
//! Hardware computes a register's next value in every cycle, and drops it unless the register is enabled. Software can
//! ask first:
//!
//! ```text
//! t = a * b + c                      if enable { r = a * b + c }
//! r = select(enable, t, r)     →     else      { r = r }
//! ```
//!
//! A pass from the block's end to its start gives each operation an *owner*: the one enable under which all of its
//! users lie, if there is one. A second pass gathers each enable's operations into a [`Guard`].
//!
//! **Invariant.** Whatever reads a guarded operation is in the same guard. So a value that another block reads has no
//! owner, nor has a write to a RAM, nor the enable itself; and no one can see that an operation was skipped.
//!
//! A guard runs in the place of its last operation. Its operands are all ready by then, and nothing outside it waits
//! for its results, so the order stays valid.

use super::limbs::{Expr, Limb, Register};
use super::schedule::{Block, Plan};
use crate::tuning::sim::FEWEST_GUARDED_OPERATIONS;
use rustc_hash::FxBuildHasher;
use std::collections::HashMap;

/// The condition under which a register takes a new value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Enable {
    pub test: Limb,
    /// Whether `test` enables by being set, or by being clear.
    pub when_set: bool,
}

/// A register's update of the form `register = if enable { value } else { register }`.
struct EnabledUpdate {
    register: Register,
    /// The multiplexer, which nothing else reads.
    select: Limb,
    enable: Enable,
    value: Limb,
}

pub enum Piece {
    Always(Limb),
    Guarded(Guard),
}

pub struct Guard {
    pub enable: Enable,
    /// What only these registers need, in order.
    pub limbs: Vec<Limb>,
    /// Each with its new value.
    pub registers: Vec<(Register, Limb)>,
}

type Map<K, V> = HashMap<K, V, FxBuildHasher>;

/// The block in an order that it can run in.
pub fn pieces(plan: &Plan, block: &Block) -> Vec<Piece> {
    let expr = |limb: Limb| &plan.graph.limbs[limb].expr;
    let mut uses: Map<Limb, u32> = block.limbs.iter().map(|&limb| (limb, plan.homes[limb].is_some().into())).collect();
    for operand in block.limbs.iter().flat_map(|&limb| expr(limb).operands()) {
        uses.entry(*operand).and_modify(|uses| *uses += 1);
    }
    let enabled = |limb: Limb| {
        let Expr::Latch(register, [select]) = *expr(limb) else { return None };
        let (&Expr::Select([test, if_set, if_clear]), Some(1)) = (expr(select), uses.get(&select)) else { return None };
        let update = |when_set, value| EnabledUpdate { register, select, enable: Enable { test, when_set }, value };
        match plan.slot(register).state {
            state if state == if_clear => Some(update(true, if_set)),
            state if state == if_set => Some(update(false, if_clear)),
            _ => None,
        }
    };

    // The one enable under which all users of a limb lie, if there is one.
    let mut owners = Map::<Limb, Option<Enable>>::default();
    let mut sizes = Map::<Enable, usize>::default();
    for &limb in block.limbs.iter().rev() {
        let is_needed = plan.homes[limb].is_some() || matches!(expr(limb), Expr::Store(..));
        let owner = enabled(limb).map(|update| update.enable).or_else(|| *owners.get(&limb).filter(|_| !is_needed)?);
        owners.insert(limb, owner);
        let Some(enable) = owner else {
            expr(limb).operands().iter().for_each(|&operand| _ = owners.insert(operand, None));
            continue;
        };
        *sizes.entry(enable).or_default() += 1;
        for &operand in expr(limb).operands() {
            let known = owners.entry(operand).or_insert(owner);
            *known = known.filter(|&known| known == enable && operand != enable.test);
        }
    }

    let mut pieces = Vec::new();
    let mut open = Map::<Enable, (usize, Guard)>::default();
    for &limb in &block.limbs {
        let Some(enable) = owners[&limb].filter(|enable| sizes[enable] >= FEWEST_GUARDED_OPERATIONS) else {
            pieces.push(Piece::Always(limb));
            continue;
        };
        let (seen, guard) = open.entry(enable).or_insert((0, Guard { enable, limbs: vec![], registers: vec![] }));
        match enabled(limb) {
            Some(EnabledUpdate { register, select, value, .. }) => {
                guard.limbs.retain(|&limb| limb != select);
                guard.registers.push((register, value));
            }
            None => guard.limbs.push(limb),
        }
        *seen += 1;
        if *seen == sizes[&enable] {
            pieces.extend(open.remove(&enable).map(|(_, guard)| Piece::Guarded(guard)));
        }
    }
    pieces
}
