//! Private arrays that are shifted, copied or used in turn, and ones that only seem to be.

use super::control::REPEATS;
use super::expression::{combine, convert, digest};
use super::{Generator, Variable};
use crate::code::Code;
use crate::scalar::Scalar;

impl Generator {
    /// A loop that shifts values through an array, and reads some of its words.
    pub(super) fn delay_line(&mut self) -> Option<Code> {
        let (line, counter, at, scalar) = (self.name('m'), self.name('n'), self.name('n'), self.scalar());
        let length = self.pick(&[9, 16, 20, 33, 64, 130, 260]);
        let trips = self.trips().min(4 * REPEATS / (self.scope.repeats * length));
        (trips >= 2).then_some(())?;
        let by = self.weighted(&[(5, 1), (1, 2), (1, 3)]);
        let end = length - self.weighted(&[(5, 0), (1, 1), (1, length / 2)]);
        let shift = match self.between(0..=6) {
            0 | 1 => format!("for @{at} in ({by}..{end}usize).rev() {{ {line}[{at}] = {line}[{at} - {by}]; }}"),
            2 | 3 => format!("for @{at} in {by}..{end}usize {{ {line}[{at} - {by}] = {line}[{at}]; }}"),
            4 => format!("for @{at} in {by}..{end}usize {{ {line}.swap({at} - {by}, {at}); }}"),
            // In this direction the first words spread through the array.
            5 => format!("for @{at} in {by}..{end}usize {{ {line}[{at}] = {line}[{at} - {by}]; }}"),
            _ => format!("{{ let @{at} = {line}; {line}[{by}..].copy_from_slice(&{at}[..{length} - {by}]); }}"),
        };
        let body = self.nested(|this| {
            this.scope.variables.push(Variable::index(&counter, 0..=trips - 1, false));
            let word = |this: &mut Self| match this.between(0..=5) {
                0 => Code::fixed(format!("{line}[($ as usize ^ {counter}) % {length}]"), [this.integer(0)]),
                1 => Code::text(format!("{line}[{}]", this.between(0..=length - 1))),
                _ => Code::text(format!("{line}[{}]", this.pick(&[0, length - 1]))),
            };
            let mut shift = Code::statement(shift, []);
            if this.one_in(4) {
                shift = Code::statement("if $ {\n$}", [this.condition(), Code::block(vec![shift])]);
            }
            let mut body = vec![shift];
            for _ in 0..this.between(1..=2) {
                let update = this.update_of(&counter, scalar, word);
                body.insert(this.between(0..=body.len() as u32) as usize, update);
            }
            Code::block(body)
        });
        let work = Code::statement(format!("for @{counter} in 0..{trips}usize {{\n$}}"), [body]);
        Some(self.around_array(&line, length, scalar, work))
    }

    /// A loop that comes back to the words of an array in turn, at one distance or at several.
    pub(super) fn partial_sums(&mut self) -> Option<Code> {
        let (parts, counter, trips) = (self.name('m'), self.name('n'), self.trips());
        let scalar = if self.one_in(3) { self.scalar() } else { self.scalar_where(Scalar::is_float) };
        let (length, step) = (self.pick(&[4, 6, 8, 8, 16]), self.weighted(&[(5, 1), (1, 2), (1, 3), (1, 4)]));
        let update = self.nested(|this| {
            this.scope.variables.push(Variable::index(&counter, 0..=trips * step - 1, false));
            this.update_of(&counter, scalar, |this| {
                let offset = this.weighted(&[(6, 0), (1, 1), (1, 3), (1, 7)]);
                Code::text(format!("{parts}[({counter} + {offset}) % {length}]"))
            })
        });
        let header = format!("for @{counter} in (0..{}usize).step_by({step}) {{\n$}}", trips * step);
        Some(self.around_array(&parts, length, scalar, Code::statement(header, [Code::block(vec![update])])))
    }

    /// Stores to one word a sum of another, of `counter` and of some value.
    fn update_of(&mut self, counter: &str, scalar: Scalar, word: impl Fn(&mut Self) -> Code) -> Code {
        let fresh = combine(convert(Code::text(counter), Scalar::USIZE, scalar), self.expression(scalar, 0), scalar);
        Code::statement("$ = $;", [word(self), combine(word(self), fresh, scalar)])
    }

    /// Declares an array for `work`, and then binds a variable to a sum in which the order of its words matters.
    fn around_array(&mut self, array: &str, length: u32, scalar: Scalar, work: Code) -> Code {
        let (sum, at, first) = (self.name('v'), self.name('n'), scalar.literal(&mut self.rng));
        let word = digest(Code::text(format!("{array}[{at}]")), scalar);
        let template = format!(
            "let mut @{sum} = 0u64;\n{{\nlet mut @{array} = [{first}; {length}];\n$\
             for @{at} in 0..{length}usize {{ {sum} = {sum}.rotate_left(5) ^ $; }}\n}}"
        );
        self.scope.variables.push(Variable::new(&sum, Scalar::U64));
        Code::statement(template, [Code::block(vec![work]), word])
    }
}
