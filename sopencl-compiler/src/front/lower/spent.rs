//! Iterators that were used through `&mut`.
//!
//! A sequence has no state, so its owner would not see it advance. The owner must therefore never be read again.

use super::value::{Column, Place, Region};
use super::{Flow, Lowerer};
use std::ops::Range;
use std::rc::Rc;

/// Some leaves of a variable.
pub struct Spent {
    columns: Rc<[Column]>,
    leaves: Range<usize>,
}

impl Lowerer<'_> {
    pub fn spend(&mut self, iterator: &Place) -> Flow<()> {
        for target in &iterator.targets {
            match &target.region {
                // A loop that has begun since it was declared would come back to it.
                Region::Chip { columns, first_leaf, scope, .. } if self.ir.loops_inside(scope.depth).is_empty() => {
                    let leaves = *first_leaf..first_leaf + iterator.ty.leaves();
                    self.spent.push(Spent { columns: columns.clone(), leaves });
                }
                _ => return self.refuse_spent(iterator),
            }
        }
        Ok(())
    }

    pub fn is_spent(&self, place: &Place) -> bool {
        let overlaps = |spent: &Spent, region: &Region| {
            let Region::Chip { columns, first_leaf, .. } = region else { return false };
            Rc::ptr_eq(columns, &spent.columns)
                && spent.leaves.start < first_leaf + place.ty.leaves()
                && *first_leaf < spent.leaves.end
        };
        self.spent.iter().any(|spent| place.targets.iter().any(|target| overlaps(spent, &target.region)))
    }

    pub fn refuse_spent<T>(&self, place: &Place) -> Flow<T> {
        self.refuse(format!("`{}` cannot be used again after it was iterated through `&mut`: use an index", place.name))
    }
}
