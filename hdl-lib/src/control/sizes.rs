//! Checks that the nine sizes of a launch agree with each other and with the kernel.
//!
//! The host writes the number of groups too, which spares the design a divider. In each dimension `groups` must be
//! `global / local`, rounded up. That holds exactly when `global <= groups * local < global + local`, which a local
//! size of zero never satisfies. The check is part of the setup's [`Program`].

use super::{Program, Term};
use crate::arith::Operator::{Add, Bits, Equal, Less, Mul, Not};
use crate::bits_for;

/// The work-groups that a kernel can run.
#[derive(Clone, Copy, Debug)]
pub enum Group {
    Any,
    /// Of at most this many work-items.
    AtMost(u32),
    Fixed([u32; 3]),
    /// The whole launch is one work-item.
    Single,
}

/// What the sizes must satisfy, beside agreeing.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub group: Group,
    /// No group may be partial.
    pub whole_groups: bool,
}

/// The sizes in one dimension, of 32 bits each.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub global: Term,
    pub local: Term,
    pub groups: Term,
}

/// Gives conditions that all hold exactly if the sizes are right.
pub fn check(program: &mut Program, rules: Rules, dimensions: [Sizes; 3]) -> Vec<Term> {
    let mut conditions = Vec::new();
    let mut items = program.constant(1, 64);
    for (dimension, Sizes { global, local, groups }) in dimensions.into_iter().enumerate() {
        // A short form of the local size, which is right if the condition beside it holds, makes for a small product.
        let (local, is_one) = match rules.group {
            Group::Any => (local, false),
            Group::Single => {
                let one = program.constant(1, 32);
                conditions.extend([global, local, groups].map(|size| program.apply(Equal, &[size, one], 1)));
                continue;
            }
            Group::AtMost(most) => {
                let bits = bits_for(most.into());
                let limit = program.constant(1 << bits, 32);
                conditions.push(program.apply(Less, &[local, limit], 1));
                let short = program.apply(Bits { low: 0 }, &[local], bits);
                items = program.apply(Mul, &[items, short], 64);
                (short, false)
            }
            Group::Fixed(sizes) => {
                let fixed = program.constant(sizes[dimension].into(), 32);
                conditions.push(program.apply(Equal, &[local, fixed], 1));
                (fixed, sizes[dimension] == 1)
            }
        };
        let covered = program.apply(Mul, &[groups, local], 64);
        let [global, local] = [global, local].map(|size| program.apply(Bits { low: 0 }, &[size], 64));
        if rules.whole_groups || is_one {
            conditions.push(program.apply(Equal, &[covered, global], 1));
            if !matches!(rules.group, Group::Fixed(_)) {
                let zero = program.constant(0, 64);
                conditions.push(program.apply(Less, &[zero, local], 1));
            }
        } else {
            let falls_short = program.apply(Less, &[covered, global], 1);
            conditions.push(program.apply(Not, &[falls_short], 1));
            let limit = program.apply(Add, &[global, local], 64);
            conditions.push(program.apply(Less, &[covered, limit], 1));
        }
    }
    if let Group::AtMost(most) = rules.group {
        let limit = program.constant(u64::from(most) + 1, 64);
        conditions.push(program.apply(Less, &[items, limit], 1));
    }
    conditions
}
