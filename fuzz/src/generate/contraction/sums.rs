//! What a contraction computes: the start of each sum, its terms, and what becomes of it.

use super::operands::Buffer;
use super::{Contractions, Dimension};
use crate::code::{Code, Role};
use crate::scalar::Scalar;

pub struct Nest<'a> {
    pub band: &'a [Dimension],
    pub reduction: &'a [Dimension],
    /// The dimensions that are not the launch's, the outermost first.
    pub loops: &'a [Dimension],
    pub output: &'a Buffer,
    /// The output of the nest before, whose counters are all among this one's.
    pub earlier: Option<&'a Buffer>,
}

impl Nest<'_> {
    fn all(&self) -> Vec<Dimension> {
        [self.band, self.reduction].concat()
    }

    fn is_of_band(&self, dimension: &Dimension) -> bool {
        self.band.iter().any(|it| it.name == dimension.name)
    }
}

impl Contractions<'_> {
    /// With the band outside, as a kernel for a GPU is written.
    pub(super) fn sums_in_variables(&mut self, nest: &Nest<'_>) -> Code {
        let (band, reduction) = nest.loops.split_at(nest.loops.len() - nest.reduction.len());
        let (mut before, mut steps, mut after) = (Vec::new(), Vec::new(), Vec::new());
        let (mut total, are_apart) = (None::<Code>, self.g.one_in(3));
        for _ in 0..self.g.weighted(&[(6, 1), (2, 2), (1, 3)]) {
            let (name, start, term) = (self.g.name('v'), self.start(nest), self.term(nest));
            before.push(self.line(format!("let mut @{name} = $;"), [start]));
            let term = match &total {
                Some(earlier) if are_apart && self.g.one_in(2) => self.apply("sub", term, earlier.clone()),
                _ => term,
            };
            if reduction.len() > 1 && self.g.one_in(4) {
                before.push(self.folded(nest, &name, term));
            } else if self.g.one_in(6) {
                let (best, own, place) = (self.g.name('v'), self.g.name('v'), &self.g.pick(reduction).name);
                let places = self.output(nest.band, Scalar::U32).word();
                before.push(self.line(format!("let mut @{best} = 0u32;"), []));
                let search =
                    format!("let @{own} = $;\nif {own} < {name} {{ {name} = {own}; {best} = {place} as u32; }}");
                steps.push(self.line(search, [term]));
                after.push(self.line(format!("{places} = {best};"), []));
            } else {
                steps.push(self.step(nest, &name, term));
            }
            if are_apart {
                before.push(self.reduced(nest, std::mem::take(&mut steps)));
            }
            total = Some(match total {
                Some(others) => self.apply("add", others, self.value(name)),
                None => self.value(name),
            });
        }
        let total = total.expect("there is a sum");
        if !are_apart {
            before.push(self.reduced(nest, steps));
        }
        // Sums in the other direction, which this one weights.
        if self.items.is_empty() && self.g.one_in(4) {
            let (other, term) = (self.output(nest.reduction, self.sum).word(), self.load_along(&nest.all()));
            let step = self.step(nest, &other, self.apply("mul", term, total.clone()));
            after.push(self.looped(band, reduction, vec![step]));
        }
        let result = self.finished(nest, total);
        let store = self.line(format!("{} = $;", nest.output.word()), [result]);
        after.push(self.sometimes(nest.band, store));
        if self.g.one_in(4) {
            after.reverse();
        }
        let body = self.sometimes(nest.band, Code::block([before, after].concat()));
        self.looped(&[], band, vec![body])
    }

    /// The outermost loop of the reduction folds the sums of the others into `total`, in a way that shows their order.
    fn folded(&mut self, nest: &Nest<'_>, total: &str, term: Code) -> Code {
        let (around, inner) = nest.loops.split_at(nest.loops.len() - nest.reduction.len() + 1);
        let (band, outer) = around.split_at(around.len() - 1);
        let (part, start) = (self.g.name('v'), self.start(nest));
        let step = self.step(nest, &part, term);
        let fold = match self.g.one_in(2) {
            true => self.line(format!("if {part} < {total} {{ {total} = {part}; }}"), []),
            false => {
                let next = self.apply("add", self.scaled(self.value(total.into())), self.value(part.clone()));
                self.line(format!("{total} = $;"), [next])
            }
        };
        let body =
            vec![self.line(format!("let mut @{part} = $;"), [start]), self.looped(around, inner, vec![step]), fold];
        self.looped(band, outer, body)
    }

    /// `steps` in the loops of the reduction, which are the last ones. A condition may skip the inner ones.
    fn reduced(&mut self, nest: &Nest<'_>, steps: Vec<Code>) -> Code {
        let (band, reduction) = nest.loops.split_at(nest.loops.len() - nest.reduction.len());
        let (outer, inner) = reduction.split_at(reduction.len() - 1);
        let mut body = self.looped(&[band, outer].concat(), inner, steps);
        if let Some(tap) = outer.last().filter(|_| self.g.one_in(2)) {
            let place = self.g.pick(nest.band).name;
            body = self.line(format!("if {place} + {} > 1 {{\n$}}", tap.name), [body]);
        }
        self.looped(band, outer, vec![body])
    }

    /// In any order of loops. What starts and finishes the sums shares some of the outer ones.
    pub(super) fn sum_in_memory(&mut self, nest: &Nest<'_>) -> Code {
        let leading = nest.loops.iter().take_while(|it| nest.is_of_band(it)).count() as u32;
        let shared = self.g.between(0..=leading).max(self.g.between(0..=leading));
        let (outer, inner) = nest.loops.split_at(shared as usize);
        let band = Vec::from_iter(inner.iter().filter(|it| nest.is_of_band(it)).cloned());
        let (word, mut body) = (nest.output.word(), Vec::new());
        if !self.g.one_in(4) {
            let start = self.start(nest);
            body.push(self.looped(outer, &band, vec![self.line(format!("{word} = $;"), [start])]));
        }
        let term = self.term(nest);
        let mut steps = vec![self.step(nest, &word, term)];
        // A second sum, which may run in another direction.
        if self.g.one_in(4) {
            let mut own_band = self.items.clone();
            own_band.extend(if self.g.one_in(2) { nest.reduction } else { &nest.band[self.items.len()..] }.to_vec());
            let (other, term) = (self.output(&own_band, self.sum).word(), self.term(nest));
            let term = if self.g.one_in(4) { self.apply("mul", term, self.value(word.clone())) } else { term };
            let step = self.step(nest, &other, term);
            if self.g.one_in(2) {
                steps.push(step);
            } else {
                body.push(self.looped(outer, inner, steps));
                steps = vec![step];
            }
        }
        body.push(self.looped(outer, inner, steps));
        if self.g.one_in(3) {
            let target = if self.g.one_in(2) { word.clone() } else { self.output(nest.band, self.sum).word() };
            let result = self.finished(nest, self.value(word));
            body.push(self.looped(outer, &band, vec![self.line(format!("{target} = $;"), [result])]));
        }
        self.looped(&[], outer, body)
    }

    fn value(&self, text: String) -> Code {
        Code::new(Role::Value(self.sum), text, [])
    }

    fn apply(&self, operation: &str, a: Code, b: Code) -> Code {
        let template = match (operation, self.sum.is_float()) {
            ("add", true) => "($ + $)".into(),
            ("sub", true) => "($ - $)".into(),
            ("mul", true) => "($ * $)".into(),
            _ => format!("$.wrapping_{operation}($)"),
        };
        Code::new(Role::Value(self.sum), template, [a, b])
    }

    fn scaled(&self, value: Code) -> Code {
        let factor = format!("{}{}", if self.sum.is_float() { "0.75" } else { "3" }, self.sum);
        self.apply("mul", value, Code::text(factor))
    }

    /// A load that depends on some of `dimensions`.
    fn load_along(&mut self, dimensions: &[Dimension]) -> Code {
        let mut some = Vec::from_iter(dimensions.iter().filter(|_| self.g.one_in(2)).cloned());
        if some.is_empty() {
            some.push(self.g.pick(dimensions));
        }
        let load = self.operand(&some);
        self.value(load)
    }

    /// A word of the output other than the sum's own, where that is no race.
    fn near_miss(&mut self, nest: &Nest<'_>, visible: &[Dimension]) -> Option<Code> {
        let word = (self.items.is_empty() && self.g.one_in(10)).then(|| self.word_nearby(nest.output, visible))?;
        Some(self.value(word))
    }

    fn start(&mut self, nest: &Nest<'_>) -> Code {
        self.near_miss(nest, nest.band).unwrap_or_else(|| match self.g.between(0..=7) {
            0 => self.value(nest.output.word()),
            1 | 2 => self.scaled(self.value(nest.output.word())),
            3 => self.load_along(nest.band),
            4 => self.value(self.sum.plain(true)),
            _ => self.value(self.sum.plain(false)),
        })
    }

    fn term(&mut self, nest: &Nest<'_>) -> Code {
        let (mut left, mut right) = (nest.reduction.to_vec(), nest.reduction.to_vec());
        for (at, dimension) in nest.band.iter().enumerate() {
            match self.g.weighted(&[(8, at % 2), (1, 1 - at % 2), (1, 2)]) {
                0 => left.insert(0, dimension.clone()),
                1 => right.push(dimension.clone()),
                _ => [&mut left, &mut right].into_iter().for_each(|side| side.insert(0, dimension.clone())),
            }
        }
        let a = nest.earlier.map_or_else(|| self.operand(&left), Buffer::word);
        let a = self.value(a);
        let b = self.near_miss(nest, &nest.all()).unwrap_or_else(|| {
            let load = self.operand(&right);
            self.value(load)
        });
        match self.g.between(0..=11) {
            0 => a,
            1 => self.apply("add", a, b),
            2 => {
                let difference = self.apply("sub", a, b);
                self.apply("mul", difference.clone(), difference)
            }
            3 => self.apply("mul", self.scaled(a), b),
            4 => {
                let counter = format!("({} as {})", self.g.pick(&nest.all()).name, self.sum);
                self.apply("add", self.apply("mul", a, b), self.value(counter))
            }
            5 => {
                let third = self.load_along(&nest.all());
                self.apply("add", self.apply("mul", a, b), third)
            }
            _ => self.apply("mul", a, b),
        }
    }

    /// Takes `term` into the sum at `place`.
    fn step(&mut self, nest: &Nest<'_>, place: &str, term: Code) -> Code {
        let old = Code::text(place);
        let new = match self.g.between(0..=11) {
            0 => self.apply("sub", old, term),
            1 => self.apply("add", self.scaled(old), term),
            // Rust leaves the sign of the smaller of two zeros open.
            2 | 3 if self.sum.is_float() => {
                Code::fixed("if $ < $ { $ } else { $ }", [&old, &term, &term, &old].map(Code::clone))
            }
            2 => Code::fixed("$.max($)", [old, term]),
            3 => Code::fixed("$.min($)", [old, term]),
            _ => self.apply("add", old, term),
        };
        let step = self.line(format!("{place} = $;"), [new]);
        self.sometimes(&nest.all(), step)
    }

    fn finished(&mut self, nest: &Nest<'_>, sum: Code) -> Code {
        let other = self.near_miss(nest, nest.band).or_else(|| match self.g.between(0..=5) {
            0 => Some(self.load_along(nest.band)),
            1 => Some(self.scaled(self.value(nest.output.word()))),
            _ => None,
        });
        match other {
            Some(other) => self.apply("add", sum, other),
            None if self.g.one_in(3) => self.scaled(sum),
            None => sum,
        }
    }

    /// `code`, now and then under a condition on the `visible` counters or on data.
    fn sometimes(&mut self, visible: &[Dimension], code: Code) -> Code {
        let [a, b] = [(); 2].map(|()| self.g.pick(visible).name);
        let condition = match self.g.between(0..=29) {
            0 => Code::text(format!("{a} <= {b}")),
            1 => Code::text(format!("{a} != {b} + 1")),
            2 => Code::text(format!("{a} & 3 != 1")),
            3 => Code::fixed(format!("$ > {}", self.sum.plain(false)), [self.load_along(visible)]),
            _ => return code,
        };
        self.line("if $ {\n$}", [condition, Code::block(vec![code])])
    }
}
