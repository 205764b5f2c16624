//! `min` and `max`, and their forms with a closure.

use super::Demand;
use crate::front::lower::instance::Instance;
use crate::front::lower::value::{Object, Place};
use crate::front::lower::{Flow, Lowerer};
use crate::front::resolve::iterator::orderings;
use crate::front::syntax::Comparison;
use crate::interface::types::{Scalar, Type};
use crate::ir::Value;

/// How `min` and `max` rank the items.
pub enum Ranking {
    Own,
    ByKey(Place),
    By(Place),
}

impl Lowerer<'_> {
    /// The last of the greatest items, or the first of the least.
    pub(super) fn best(&mut self, it: &Place, is_max: bool, ranking: Ranking) -> Flow<Object> {
        let ir = self.ir;
        let item = self.item_type(&it.ty)?;
        let key = match &ranking {
            Ranking::ByKey(key) => self.outcome_of(&key.ty, &[Type::reference(item.clone(), false)])?.result,
            Ranking::Own | Ranking::By(_) => item.clone(),
        };
        if matches!(ranking, Ranking::ByKey(_)) && self.owns_ends(&key) {
            return self.refuse("a key cannot own an end of a channel: give a number");
        }
        // A number is kept itself, so that no iteration waits for a load at the place that the one before it chose.
        let number = match (key.pointee(), &ranking) {
            (&Type::Scalar(scalar), Ranking::Own | Ranking::ByKey(_)) if scalar.is_integer() => Some(scalar),
            _ => None,
        };
        let overloads = match ranking {
            Ranking::By(_) => Vec::new(),
            _ => orderings(&key).or_else(|refusal| self.refuse(refusal))?.into_iter().map(Instance::new).collect(),
        };
        let worst = match number {
            Some(scalar) => Object::scalar(worst_number(scalar, is_max, self), scalar),
            None => self.blank(&key)?,
        };
        let none = self.none_of(&item)?;
        let (best, best_key) = (self.variable("best", none, ir.depth())?, self.variable("key", worst, ir.depth())?);
        self.feed(it, Demand::FOLD, &|this, item| {
            let key = if let Ranking::ByKey(key) = &ranking {
                this.call_value(key, vec![this.lent(&item)])?
            } else {
                item.clone()
            };
            let is_first = ir.not(this.is_some(&best)?);
            let is_better = if number.is_some() {
                let (new, old) = (this.scalar(key)?, this.word_at(&best_key)?);
                let is_better = ir.compare(if is_max { Comparison::Ge } else { Comparison::Lt }, new, old);
                this.write(&best_key, new.with(ir.select(is_better, new.value, old)).into())?;
                if is_max { is_better } else { ir.or(is_first, is_better) }
            } else {
                let new = this.hold("key", key.clone());
                let is_better = this.either(is_first, |this| {
                    let order = match &ranking {
                        Ranking::By(order) => {
                            this.call_value(order, [&best_key, &new].map(|it| Object::reference(it.clone())).into())?
                        }
                        _ => this.compare_by_name("cmp", best_key.clone(), new, &overloads)?,
                    };
                    let is_greater = ir.equals(this.scalar(order)?.value, 1);
                    Ok(if is_max { ir.not(is_greater) } else { is_greater })
                })?;
                this.when(is_better, |this| this.write(&best_key, key))?;
                is_better
            };
            this.drop_value_if(ir.not(is_better), &item)?;
            this.when(is_better, |this| this.overwrite(&ir.field(&best, 1), item))?;
            this.set_flag(&ir.field(&best, 0), true)
        })?;
        let is_own_key = number.is_some() && matches!((&ranking, &item), (Ranking::Own, Type::Scalar(_)));
        if is_own_key { Ok(Object::option(self.is_some(&best)?, self.read(&best_key)?)) } else { self.read(&best) }
    }
}

/// The integer that no other ranks below.
fn worst_number(scalar: Scalar, is_max: bool, lowerer: &Lowerer) -> Value {
    let least = u64::from(scalar.is_signed()) << (scalar.bits() - 1);
    lowerer.ir.constant(if is_max { least } else { !least }, scalar.bits())
}
