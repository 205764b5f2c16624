//! Shapes that optimisations look for, and that chance alone would seldom give.

use super::control::REPEATS;
use super::expression::{combine, convert};
use super::memory::{Access, Element, Memory, Space};
use super::{Exit, Generator, Variable};
use crate::code::Code;
use crate::scalar::Scalar;

/// The first `side` rows of `side` elements that the work-item can reach. The variable `width` holds `side`.
#[derive(Clone, Copy)]
struct Matrix<'a> {
    memory: &'a Memory,
    width: &'a str,
    side: u32,
}

impl Generator {
    /// A loop whose one store feeds its loads some iterations later, or earlier.
    pub(super) fn recurrence(&mut self) -> Option<Code> {
        let memory = self.memory(|memory| memory.access.can_write() && memory.reach() >= 4)?;
        let (counter, stride) = (self.name('n'), self.weighted(&[(5, 1), (1, 2), (1, 3)]));
        let margin = self.pick(&[1, 1, 2, 3, 6, 18]).min(memory.reach() / 2);
        let trips = self.trips().min((memory.reach() - margin).div_ceil(stride));
        let end = Code::fixed(format!("{trips} - $ as usize % {}", self.pick(&[1, 2, trips + 1])), [self.integer(0)]);
        let adapter = self.weighted(&[(5, ""), (1, ".rev()"), (1, ".step_by(2)")]);
        let body = self.nested(|this| {
            this.scope.variables.push(Variable::index(&counter, 0..=trips - 1, false));
            let place = |this: &mut Self| {
                let slot = Code::text(format!("{counter} * {stride} + {}", this.between(0..=margin)));
                this.part(this.own_element(&memory, slot), &memory.element)
            };
            let mut body = vec![this.update_from(place)];
            if this.one_in(4) {
                let (at, exit) = (this.between(0..=1), this.pick(&["break", "continue"]));
                let conditions = [this.condition(), this.condition()];
                body.insert(at as usize, Code::statement(format!("if $ && $ {{ {exit}; }}"), conditions));
            }
            Code::block(body)
        });
        Some(Code::statement(format!("for @{counter} in (0usize..$){adapter} {{\n$}}"), [end, body]))
    }

    /// Nested loops that update a square matrix in place, as factorisations and dynamic programs do.
    pub(super) fn matrix(&mut self) -> Option<Code> {
        let memory = self.memory(|memory| memory.access.can_write() && memory.reach() >= 9)?;
        let (levels, width) = (self.between(2..=3), self.name('n'));
        let most = self.between(1..=7) as usize;
        let fits = |side: &u32| side * side <= memory.reach() && side.pow(levels) * self.scope.repeats <= REPEATS;
        let side = [3, 4, 6, 8, 11, 16, 33].into_iter().take_while(fits).take(most).last()?;
        let nest = self.nested(|this| this.matrix_loop(&Matrix { memory: &memory, width: &width, side }, &[], levels));
        // The compiler cannot tell how long a buffer's rows are.
        let value = if self.one_in(4) { format!("{side}usize") } else { format!("{}.len().min({side})", memory.name) };
        Some(Code::statement(format!("let @{width} = {value};\n$"), [Code::block(vec![nest])]))
    }

    /// The loops inside those that count `outer`, down to `levels` in all.
    fn matrix_loop(&mut self, matrix: &Matrix<'_>, outer: &[String], levels: u32) -> Code {
        let (counter, label, Matrix { width, side, .. }) = (self.name('n'), self.name('l'), *matrix);
        let range = match (outer.last(), self.between(0..=5)) {
            (Some(last), 0) => format!("{last} + 1..{width}"),
            (Some(last), 1) => format!("1..{last}"),
            (_, 2) => format!("(1..{width}).rev()"),
            _ => format!("1..{width}"),
        };
        self.scope.variables.push(Variable::index(&counter, 1..=side - 1, false));
        self.scope.exits.extend(["continue", "break"].map(|exit| Exit {
            text: format!("{exit} '{label}"),
            value: None,
            modes: None,
        }));
        self.scope.converged = false;
        let counters = [outer, std::slice::from_ref(&counter)].concat();
        let mut body = match counters.len() as u32 == levels {
            true => vec![self.matrix_update(matrix, &counters)],
            false => vec![self.nested(|this| this.matrix_loop(matrix, &counters, levels))],
        };
        let extras = [
            self.one_in(3).then(|| self.matrix_update(matrix, &counters)),
            self.one_in(5).then(|| self.exit()).flatten(),
        ];
        for extra in extras.into_iter().flatten() {
            body.insert(self.between(0..=body.len() as u32) as usize, extra);
        }
        Code::statement(format!("'@{label}: for @{counter} in {range} {{\n$}}"), [Code::block(body)])
    }

    fn matrix_update(&mut self, matrix: &Matrix<'_>, counters: &[String]) -> Code {
        let Matrix { memory, width, side } = *matrix;
        // Rows mostly follow an outer counter, and columns the innermost.
        let coordinate = |this: &mut Self, usual: &String| match this.between(0..=11) {
            0 => Code::fixed(format!("$ as usize % {side}"), [this.integer(0)]),
            1 | 2 => Code::text(this.pick(counters)),
            3..6 => Code::text(format!("{usual} - 1")),
            _ => Code::text(usual),
        };
        let place = |this: &mut Self| {
            let (row, column) = (&counters[counters.len().saturating_sub(2)], &counters[counters.len() - 1]);
            let slot = Code::fixed(format!("($) * {width} + ($)"), [coordinate(this, row), coordinate(this, column)]);
            this.part(this.own_element(memory, slot), &memory.element)
        };
        self.update_from(place)
    }

    /// Stores to one place that `place` gives a sum over one or two others.
    fn update_from(&mut self, place: impl Fn(&mut Self) -> (Code, Scalar)) -> Code {
        let (target, scalar) = place(self);
        let depth = self.one_in(3).into();
        let mut value = self.expression(scalar, depth);
        for _ in 0..self.between(1..=2) {
            let (source, own) = place(self);
            value = combine(convert(source, own, scalar), value, scalar);
        }
        Code::statement("$ = $;", [target, value])
    }

    /// A loop of updates at addresses that come from data, as in a histogram.
    pub(super) fn scatter(&mut self) -> Option<Code> {
        let memory = self.memory(|memory| memory.access.can_write() && memory.reach() >= 2)?;
        let (counter, trips, bins) = (self.name('n'), self.trips(), self.pick(&[3, 16, 5000]).min(memory.reach()));
        let update = self.nested(|this| {
            this.scope.variables.push(Variable::index(&counter, 0..=trips - 1, false));
            this.scope.memories.retain(|other| other.name != memory.name);
            let bin = Code::fixed(format!("($ as usize ^ {counter}) % {bins}"), [this.integer(0)]);
            let (place, scalar) = this.part(this.own_element(&memory, bin), &memory.element);
            this.write(place, scalar)
        });
        Some(Code::statement(format!("for @{counter} in 0..{trips}usize {{\n$}}"), [Code::block(vec![update])]))
    }

    /// Stores to neighbouring elements, some of them conditional.
    pub(super) fn burst(&mut self) -> Option<Code> {
        let memory = self.memory(|memory| memory.access.can_write() && memory.reach() >= 2)?;
        let span = memory.reach().min(4);
        let base = self.affine_index(memory.reach() - span + 1).unwrap_or_else(|| "0".into());
        let store = |_| {
            let slot = Code::text(format!("{base} + {}", self.between(0..=span - 1)));
            let (place, scalar) = self.part(self.own_element(&memory, slot), &memory.element);
            let store = Code::block(vec![self.write(place, scalar)]);
            if self.one_in(3) { Code::statement("if $ {\n$}", [self.condition(), store]) } else { store }
        };
        Some(Code::block((0..span).map(store).collect()))
    }

    /// A load from just beside the buffer, on a path that is not taken where it would be outside.
    pub(super) fn guarded_load(&mut self, scalar: Scalar) -> Option<Code> {
        let Memory { name, element, len, .. } = self.memory(Memory::is_all_readable)?;
        let (base, offset) = (self.affine_index(len)?, self.pick(&[1, 1, 2, 9]));
        let (guard, index) = match self.between(0..=3) {
            0 => (format!("{base} >= {offset}"), format!("{base} - {offset}")),
            1 => (format!("{base} + {offset} < {name}.len()"), format!("{base} + {offset}")),
            2 => (format!("({base}) as i32 - {offset} >= 0"), format!("(({base}) as i32 - {offset}) as usize")),
            _ => {
                let wrapped = format!("((({base}) as u8).wrapping_sub({offset}) as usize)");
                (format!("{wrapped} < {len}"), wrapped)
            }
        };
        let (place, own) = self.part(Code::text(format!("{name}[{index}]")), &element);
        let otherwise = Code::text(scalar.literal(&mut self.rng));
        Some(Code::fixed(format!("(if {guard} {{ $ }} else {{ $ }})"), [convert(place, own, scalar), otherwise]))
    }

    /// Code between two barriers that only a range of the group's work-items runs.
    pub(super) fn partial_phase(&mut self) -> Option<Code> {
        if !self.scope.converged || !self.launch.is_grouped() {
            return None;
        }
        let (scalar, id) = (self.pick(&["usize", "usize", "u32", "i32", "u8"]), self.pick(&[0, 0, 0, 1]));
        let [offset, bound] = [(); 2].map(|()| {
            let spread = self.pick(&[" as u8 % 5", " as u8 % 40", " as i8 % 5", ""]);
            Code::fixed(format!("(${spread}) as {scalar}"), [self.uniformly(true, |this| this.integer(0))])
        });
        let id = format!("(local_id({id}) as {scalar})");
        let side = match self.between(0..=4) {
            0 => Code::fixed(format!("{id}.wrapping_{}($)", self.pick(&["add", "sub"])), [offset]),
            1 => Code::fixed(format!("($).wrapping_sub({id})"), [offset]),
            _ => Code::text(id),
        };
        let template = format!("barrier();\nif $ {} ($) {{\n$}}\nbarrier();", self.pick(&["<", "<=", ">", ">=", "=="]));
        let body = self.nested(|this| {
            this.scope.converged = false;
            this.block()
        });
        Some(Code::statement(template, [side, bound, body]))
    }

    /// A tree reduction over a local array, with a barrier for each level.
    pub(super) fn reduction(&mut self) -> Option<Code> {
        let is_owned = |memory: &Memory| matches!(memory.access, Access::Owned { .. }) && memory.space == Space::Local;
        let Memory { name, element: Element::Scalar(scalar), .. } = self.memory(is_owned)? else { return None };
        let (half, items, item) = (self.name('n'), self.launch.group_items(), super::launch::ITEM);
        let [own, other] =
            [item.into(), format!("{item} + {half}")].map(|index| Code::text(format!("{name}[{index}]")));
        let start = format!("let mut @{half} = {items}usize / 2;\nbarrier();\nwhile {half} > 0 {{");
        let level = format!("if {item} < {half} {{ {name}[{item}] = $; }}\nbarrier();\n{half} /= 2;");
        self.scope.converged.then(|| Code::statement(format!("{start}\n{level}\n}}"), [combine(own, other, scalar)]))
    }
}
