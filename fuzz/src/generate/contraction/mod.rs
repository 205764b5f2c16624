//! Contractions on many lanes: products, convolutions and searches, in any order of loops, and their near misses.
//!
//! A contraction has *dimensions*. Those of its band pick a word of the output, and the others are summed over. The
//! first dimensions of the band may be the launch's. Each work-item then has words of its own, so there is no race.

mod operands;
mod sums;

use super::Generator;
use super::case::Parameter;
use super::launch::{Launch, Style};
use crate::code::{Code, Role};
use crate::scalar::Scalar;
use operands::Buffer;
use rand::seq::SliceRandom;

/// The most points of one nest. It is enough for several tiles along one side, and still quick to simulate.
const MOST_POINTS: u32 = 12_000;

/// A counter, with the indices that it may take.
#[derive(Clone, PartialEq)]
struct Dimension {
    name: String,
    start: u32,
    end: u32,
    /// A literal, or an argument.
    end_text: String,
    is_constant: bool,
    /// For a triangle: the counter that it follows, and its range.
    triangle: Option<(String, String)>,
}

struct Contractions<'g> {
    g: &'g mut Generator,
    parameters: Vec<Parameter>,
    /// The types of the operands, and of the sums.
    word: Scalar,
    sum: Scalar,
    /// Whether most sizes are literals.
    is_literal: bool,
    /// The dimensions that the launch runs through.
    items: Vec<Dimension>,
    /// Whether a buffer is yet to be made too short.
    wants_fault: bool,
    /// Any access may fault then, and only one line may.
    newline: &'static str,
}

impl Generator {
    pub(super) fn contraction_case(&mut self, icarus: bool) -> Code {
        let may_fault = self.faults_left > 0;
        let word = match self.weighted(&[(12, 0), (7, 32), (1, 64)]) {
            0 => Scalar::Integer { signed: self.one_in(2), bits: self.pick(&[8, 8, 16, 16, 32, 32, 64]) },
            bits => Scalar::Float { bits },
        };
        let sum = match word {
            Scalar::Integer { signed, bits } => Scalar::Integer { signed, bits: bits.max(self.pick(&[8, 32, 32, 64])) },
            _ => word,
        };
        let is_costly = word.is_float() || word.bits() == 64;
        self.lanes = Some(self.pick(if is_costly { &[2, 4, 4, 8, 8, 16] } else { &[2, 4, 8, 16, 32, 64] }));
        self.board = None;
        let (is_literal, newline) = (self.one_in(2), if may_fault { " " } else { "\n" });
        let (parameters, items) = Default::default();
        let mut this =
            Contractions { g: self, parameters, word, sum, is_literal, items, wants_fault: may_fault, newline };
        let body = this.body(if icarus { MOST_POINTS / 30 } else { MOST_POINTS });
        let parameters = this.parameters;
        self.frame(parameters, Code::fixed("$\n", [body]), may_fault, icarus)
    }
}

impl Contractions<'_> {
    fn line(&self, template: impl Into<String>, children: impl IntoIterator<Item = Code>) -> Code {
        Code::new(Role::Optional, (template.into() + "\n").replace('\n', self.newline), children)
    }

    fn argument(&mut self, value: u32) -> String {
        let name = self.g.name('v');
        let argument = Code::text(value.to_string());
        self.parameters.push(Parameter { declaration: format!("@{name}: usize"), argument });
        name
    }

    fn dimension(&mut self, end: u32) -> Dimension {
        let is_constant = end > 0 && self.is_literal != self.g.one_in(8);
        let end_text = if is_constant { format!("{end}usize") } else { self.argument(end) };
        let start = if self.g.one_in(8) { self.g.between(1..=3) } else { 0 };
        Dimension { name: self.g.name('n'), start, end, end_text, is_constant, triangle: None }
    }

    /// Dimensions with at most so many points in all. Some share their size, and one is often much the longest.
    fn dimensions(&mut self, count: u32, mut points: u32) -> Vec<Dimension> {
        let mut all: Vec<Dimension> = Vec::new();
        for left in (1..=count).rev() {
            let even = (f64::from(points).powf(1.0 / f64::from(left)) as u32).clamp(1, 300);
            let end = match self.g.between(0..=23) {
                0 => self.g.between(0..=1),
                1..=4 => (even * self.g.between(2..=12)).min(points).clamp(1, 600),
                5..=8 => 1 << even.ilog2(),
                _ => self.g.between(even.div_ceil(2)..=even),
            };
            let next = match all.last().filter(|last| last.end <= 2 * even && self.g.one_in(3)) {
                Some(last) => Dimension { name: self.g.name('n'), ..last.clone() },
                None => self.dimension(end),
            };
            points = (points / next.end.max(1)).max(1);
            all.push(next);
        }
        all
    }

    fn body(&mut self, points: u32) -> Code {
        let rank = self.g.weighted(&[(3, 1), (6, 2), (2, 3)]);
        let depth = self.g.weighted(&[(6, 1), (2, 2), (1, 3)]);
        let mut band = self.dimensions(rank + depth, points);
        band.shuffle(&mut self.g.rng);
        let reduction = band.split_off(rank as usize);
        match self.g.weighted(&[(5, 0), (4, rank), (1, 1)]) {
            0 => self.task(band, reduction),
            items => self.work_items(band, reduction, items as usize),
        }
    }

    /// One to three nests, each of which takes the result of the one before.
    fn task(&mut self, mut band: Vec<Dimension>, mut reduction: Vec<Dimension>) -> Code {
        self.g.launch = Launch::new(Style::Task, vec![1], vec![1]);
        let (mut nests, mut earlier) = (Vec::new(), None);
        for _ in 0..self.g.weighted(&[(6, 1), (3, 2), (1, 3)]) {
            let (nest, output) = self.contraction(&band, &reduction, earlier);
            nests.push(nest);
            earlier = Some(output);
            let at = self.g.between(0..=band.len() as u32 - 1) as usize;
            std::mem::swap(&mut band[at], &mut reduction[0]);
        }
        if !self.g.one_in(6) {
            return Code::block(nests);
        }
        let steps = self.g.between(0..=3);
        let (steps, name) = (self.argument(steps), self.g.name('n'));
        self.line(format!("for @{name} in 0..{steps} {{\n$}}"), [Code::block(nests)])
    }

    /// The launch runs through the first `count` dimensions of the band, and at times a little further.
    fn work_items(&mut self, mut band: Vec<Dimension>, reduction: Vec<Dimension>, count: usize) -> Code {
        let (mut global, mut ids, mut conditions) = (Vec::new(), Vec::new(), Vec::new());
        let mut order = Vec::from_iter((0..count).rev());
        if self.g.one_in(3) {
            order.shuffle(&mut self.g.rng);
        }
        let is_padded = self.g.one_in(3);
        // One dimension of the range may count through two of the band, and stop short in the last row.
        if let [rows, columns] = &mut band[..count]
            && rows.end * columns.end > 0
            && self.g.one_in(4)
        {
            (rows.start, columns.start) = (0, 0);
            let length = &columns.end_text;
            ids.push(self.line(format!("let @{} = global_id(0) / {length};", rows.name), []));
            ids.push(self.line(format!("let @{} = global_id(0) % {length};", columns.name), []));
            global.push(rows.end * columns.end - self.g.between(0..=columns.end - 1));
            order.clear();
        }
        for (axis, at) in order.into_iter().enumerate() {
            let Dimension { name, start, end, end_text, is_constant, .. } = &mut band[at];
            *start = 0;
            ids.push(self.line(format!("let @{name} = global_id({axis});"), []));
            if is_padded || *end == 0 {
                conditions.push(format!("{name} < {end_text}"));
                global.push(end.next_multiple_of(4).max(1));
            } else {
                global.push(*end);
                if !*is_constant && self.g.one_in(2) {
                    *end_text = format!("global_size({axis})");
                }
            }
        }
        self.g.launch = Launch::new(Style::Flat, global.clone(), global);
        self.items = band[..count].to_vec();
        let (nest, _) = self.contraction(&band, &reduction, None);
        ids.push(match conditions.join(" && ") {
            inside if inside.is_empty() => nest,
            inside if self.g.one_in(2) => self.line(format!("if {inside} {{\n$}}"), [nest]),
            inside => Code::block(vec![self.line(format!("if !({inside}) {{ return; }}"), []), nest]),
        });
        Code::block(ids)
    }

    /// Gives the code, and the buffer with its results.
    fn contraction(&mut self, band: &[Dimension], reduction: &[Dimension], earlier: Option<Buffer>) -> (Code, Buffer) {
        let mut loops = [&band[self.items.len()..], reduction].concat();
        let is_in_memory = self.g.one_in(2) || self.items.is_empty() && self.g.one_in(3);
        if is_in_memory {
            loops.shuffle(&mut self.g.rng);
        }
        if self.g.one_in(4) {
            self.make_triangle(&mut loops);
        }
        let output = self.output(band, self.sum);
        let nest = sums::Nest { band, reduction, loops: &loops, output: &output, earlier: earlier.as_ref() };
        (if is_in_memory { self.sum_in_memory(&nest) } else { self.sums_in_variables(&nest) }, output)
    }

    /// Lets the bound of one loop follow a counter around it. Its indices stay among those that it had.
    fn make_triangle(&mut self, loops: &mut [Dimension]) {
        let at = self.g.between(0..=loops.len() as u32 - 1) as usize;
        let around = [&self.items[..], &loops[..at]].concat();
        let Dimension { start, end_text, triangle, .. } = &mut loops[at];
        let Some(leader) = around.iter().find(|it| it.end_text == *end_text).or(around.first()) else { return };
        let row = &leader.name;
        let mut ranges = vec![format!("{row}..{end_text}"), format!("{row} + 1..{end_text}")];
        if leader.end_text == *end_text {
            ranges.extend([
                format!("{start}..{row}"),
                format!("{start}..={row}"),
                format!("{start}..{end_text} - {row}"),
            ]);
        }
        *triangle = Some((row.clone(), self.g.pick(&ranges)));
    }

    /// `body` in `loops`. A triangle is one only where its leader is among them, or `around` them.
    fn looped(&mut self, around: &[Dimension], loops: &[Dimension], body: Vec<Code>) -> Code {
        loops.iter().enumerate().rfold(Code::block(body), |body, (at, dimension)| {
            let Dimension { name, start, end_text, triangle, .. } = dimension;
            let is_visible =
                |row: &String| self.items.iter().chain(around).chain(&loops[..at]).any(|it| it.name == *row);
            let range = match triangle {
                Some((row, range)) if is_visible(row) => range.clone(),
                _ if self.g.one_in(40) => format!("({start}..{end_text}).rev()"),
                _ => format!("{start}..{end_text}"),
            };
            Code::block(vec![self.line(format!("for @{name} in {range} {{\n$}}"), [body])])
        })
    }
}
