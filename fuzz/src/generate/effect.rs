//! Side effects inside expressions and the arguments of `println!`.
//!
//! The order of evaluation shows only if one operand changes what another reads. So a statement now and then picks
//! a contested variable, and then most of its operands and indices either read that variable or assign it.

use super::expression::{combine, convert};
use super::memory::Access;
use super::{Generator, Variable};
use crate::code::{Code, Role};
use crate::scalar::Scalar;

impl Generator {
    /// Runs `write`, one time in `rarity` with a contested variable.
    pub(super) fn contesting<T>(&mut self, rarity: u32, write: impl FnOnce(&mut Self) -> T) -> T {
        let variable = self.variable(|variable| variable.mutable && !variable.uniform).filter(|_| self.one_in(rarity));
        let outer = std::mem::replace(&mut self.scope.contested, variable.map(|variable| variable.text));
        let written = write(self);
        self.scope.contested = outer;
        written
    }

    /// The contested variable, if this scope may still assign it.
    pub(super) fn contested(&mut self) -> Option<Variable> {
        let text = self.scope.contested.clone()?;
        self.variable(|variable| variable.text == text && variable.mutable)
    }

    /// An operand that reads the contested variable, or assigns it first.
    pub(super) fn contested_operand(&mut self, scalar: Scalar) -> Option<Code> {
        let variable = self.contested()?;
        let read = convert(Code::text(&variable.text), variable.scalar, scalar);
        match self.between(0..=4) {
            0 => None,
            1 | 2 => Some(read),
            _ => Some(self.nested(|this| {
                this.scope.contested = None;
                let memory = this.memory(|memory| memory.access == Access::Free).filter(|_| this.one_in(4));
                let (place, own) = match memory {
                    Some(memory) => this.place(&memory),
                    None => (Code::text(&variable.text), variable.scalar),
                };
                let value = combine(place.clone(), this.expression(own, 0), own);
                let effect = Code::new(Role::Optional, "$ = $; ", [place, value]);
                let result = if this.one_in(2) { read } else { this.expression(scalar, 0) };
                Code::new(Role::Value(scalar), "({ $$ })", [effect, result])
            })),
        }
    }

    /// Hardware prints nothing, but must do all else that the arguments do.
    pub(super) fn print(&mut self) -> Option<Code> {
        let scalar = self.scalar_where(Scalar::is_integer);
        let [first, second] = self.contesting(1, |this| [this.expression(scalar, 1), this.expression(scalar, 0)]);
        // The braces make copies, because `println!` borrows its arguments.
        Some(match self.between(0..=3) {
            0 => Code::statement("println!(\"{} {:?}\", { $ }, ($, 1));", [first, second]),
            1 => {
                let template = "(|| { println!(\"{}\", $.checked_sub($)?); Some($) })().unwrap_or(7)";
                let value = Code::new(Role::Value(scalar), template, [first, second, self.expression(scalar, 0)]);
                self.bind(value, Variable::new("", scalar))
            }
            _ => Code::statement("print!(\"{} {} {}\", { $ }, { $ 0 }, { $ });", [first, self.early_exit()?, second]),
        })
    }
}
