//! Kernels that are one affine nest, as address generators, line buffers, tiles and hoisted checks look for.
//!
//! A nest has *axes*: the dimensions of its range, and sequential loops. At each point it adds some reads to a sum, and
//! stores that. It is free of races because a buffer that is written has a place of its own for each point, and a
//! work-item strays from its places only along its sequential axes, or after a barrier within its group.

mod layout;
mod reads;
mod writes;

use super::Generator;
use super::case::Parameter;
use super::launch::{Launch, Style};
use super::memory::Element;
use crate::code::Code;
use crate::scalar::Scalar;
use layout::{Axis, Grid, Size};
use rand::seq::SliceRandom;

/// About the most points in a nest, its innermost loops included. That is many bursts, and still quick to simulate.
const MOST_POINTS: u32 = 3000;

/// Lengths around those of bursts and tiles, up to rows that outgrow the smallest cache.
const LENGTHS: [u32; 16] = [1, 2, 3, 4, 5, 8, 9, 16, 17, 31, 33, 64, 70, 130, 300, 600];

struct Nest<'g> {
    g: &'g mut Generator,
    /// The sizes that come at run time.
    arguments: Vec<Parameter>,
    grids: Vec<Grid>,
    /// The variable that gathers all that is read, and its type.
    sum: String,
    scalar: Scalar,
    /// By how much further loops may multiply the points.
    room: u32,
}

impl Generator {
    pub(super) fn nest_case(&mut self, icarus: bool) -> Code {
        let may_fault = self.faults_left > 0;
        let sum = self.name('v');
        let scalar = match self.one_in(3) {
            true => Scalar::Float { bits: self.pick(&[32, 32, 64]) },
            false => self.scalar_where(|scalar| matches!(scalar, Scalar::Integer { .. })),
        };
        // Icarus takes only short runs.
        let room = if icarus || self.one_in(5) { MOST_POINTS / 10 } else { MOST_POINTS };
        let mut nest = Nest { g: self, arguments: Vec::new(), grids: Vec::new(), sum, scalar, room };
        let body = nest.body();
        let Nest { mut arguments, grids, .. } = nest;
        for Grid { name, element, len, is_written, .. } in grids {
            arguments.push(self.buffer_parameter(&name, &element, len, is_written, tame));
        }
        self.frame(arguments, body, may_fault, icarus)
    }
}

/// A random input that is finite, as one NaN would hide all else in a long sum.
pub(super) fn tame(scalar: Scalar) -> Code {
    Code::text(match scalar {
        Scalar::Bool => "d.flag()".into(),
        Scalar::Float { .. } => format!("d.integer(16) as i16 as {scalar} / 7.0"),
        _ => format!("d.integer({}) as {scalar}", scalar.bits()),
    })
}

impl Nest<'_> {
    fn body(&mut self) -> Code {
        let style = self.g.weighted(&[(11, Style::Flat), (5, Style::Task), (4, Style::Grouped { fixed: true })]);
        let rank = if style == Style::Task { 0 } else { self.g.weighted(&[(3, 1), (6, 2), (2, 3)]) };
        let loops = match style {
            Style::Task => self.g.weighted(&[(2, 1), (3, 2), (1, 3)]),
            _ => self.g.one_in(5).into(),
        };
        let passes = if style != Style::Flat && self.g.one_in(2) { self.g.between(2..=3) } else { 1 };
        let kept_for_reads = if self.g.one_in(2) { self.g.pick(&[4, 12, 40, 150]) } else { 1 };
        self.room = (self.room / passes / kept_for_reads).max(1);
        let mut lengths: Vec<u32> = (0..rank + loops).rev().map(|more| self.length(more)).collect();
        self.room *= kept_for_reads;
        if self.g.one_in(2) {
            lengths.shuffle(&mut self.g.rng);
        }
        let (sides, trips) = lengths.split_at(rank as usize);

        let group = self.launch(style, sides);
        let id = |(at, &count): (usize, &u32)| Axis { text: format!("global_id({at})"), count, is_sequential: false };
        let ids: Vec<Axis> = sides.iter().enumerate().map(id).collect();
        let start = Code::statement(format!("let mut @{} = {};", self.sum, self.scalar.plain(true)), []);
        let mut statements = match style {
            Style::Grouped { .. } if !self.g.one_in(3) => self.exchange(&ids, &group),
            _ => vec![self.loops(&ids, trips)],
        };
        if matches!(style, Style::Grouped { .. }) {
            statements.push(Code::statement("barrier();", []));
        }
        if passes > 1 {
            let template = format!("for _ in 0..{} {{\n$}}", self.size(passes).text);
            statements = vec![Code::statement(template, [Code::block(statements)])];
        }
        Code::block([vec![start], statements].concat())
    }

    /// Sets the launch over `sides`, and gives its group. A kernel that is blind to its group may still fix one.
    fn launch(&mut self, style: Style, sides: &[u32]) -> Vec<u32> {
        let mut room = 64;
        let divisor = |&side: &u32| {
            let divisors: Vec<u32> = (1..=side.min(room)).filter(|&divisor| side.is_multiple_of(divisor)).collect();
            let divisor = self.g.recent(divisors).expect("one divides all");
            room /= divisor;
            divisor
        };
        let group: Vec<u32> = sides.iter().map(divisor).collect();
        self.g.launch = match style {
            Style::Task => Launch::new(style, vec![1], vec![1]),
            Style::Flat if !self.g.one_in(4) => Launch::new(style, sides.into(), sides.into()),
            _ => Launch::new(Style::Grouped { fixed: !self.g.one_in(3) }, group.clone(), sides.into()),
        };
        group
    }

    /// The length of an axis that leaves some room for `more` others.
    fn length(&mut self, more: u32) -> u32 {
        let most = (self.room / 4u32.pow(more)).max(1);
        let length = self.g.recent(LENGTHS.into_iter().filter(|&length| length <= most).collect()).expect("one fits");
        self.room /= length;
        length
    }

    /// `value` as a literal, or more often as an argument.
    fn size(&mut self, value: u32) -> Size {
        if self.g.one_in(3) {
            return Size::literal(value);
        }
        let name = self.g.name('n');
        self.arguments
            .push(Parameter { declaration: format!("@{name}: usize"), argument: Code::text(value.to_string()) });
        Size { text: name, value }
    }

    /// A sequential loop of at most `most` iterations, with what `body` gives for its axis.
    fn repeat(&mut self, most: u32, outer: &[Axis], body: impl FnOnce(&mut Self, Axis) -> Vec<Code>) -> Code {
        let counter = self.g.name('n');
        let count = if self.g.one_in(15) { 0 } else { most };
        let end = self.size(count).text;
        let other = if outer.is_empty() { "1".into() } else { self.g.pick(outer).text };
        let range = match self.g.between(0..=13) {
            0 => format!("(0..{end}).rev()"),
            1 => format!("(0..{end}).step_by({})", self.g.between(2..=3)),
            2 => format!("{other}..{end}"),
            3 => format!("0..{end}.min({other})"),
            4 => format!("1..{end}"),
            _ => format!("0..{end}"),
        };
        let mut statements = body(self, Axis { text: counter.clone(), count, is_sequential: true });
        if self.g.one_in(12) {
            let exit = self.g.pick(&["break", "continue"]);
            let exit = Code::statement(format!("if {} as u8 % 16 == 3 {{ {exit}; }}", self.sum), []);
            statements.insert(self.g.between(0..=statements.len() as u32) as usize, exit);
        }
        Code::statement(format!("for @{counter} in {range} {{\n$}}"), [Code::block(statements)])
    }

    /// Sequential loops with these `trips`, the innermost first, around the work of a point. `axes` are those outside.
    fn loops(&mut self, axes: &[Axis], trips: &[u32]) -> Code {
        let Some((&outermost, inner)) = trips.split_last() else {
            let statements = [self.reads(axes), self.writes(axes)].concat();
            return self.sometimes_guarded(axes, Code::block(statements), 6);
        };
        self.repeat(outermost, axes, |this, axis| vec![this.loops(&[&[axis], axes].concat(), inner)])
    }

    /// One time in `rarity`, `block` under a condition on `axes` or on data.
    fn sometimes_guarded(&mut self, axes: &[Axis], block: Code, rarity: u32) -> Code {
        if !self.g.one_in(rarity) {
            return block;
        }
        let Axis { text, count, .. } = self.g.pick(axes);
        let bound = self.g.between(count / 2..=count);
        let condition = match self.g.between(0..=5) {
            0 | 1 => format!("{text} < {}", self.size(bound).text),
            2 => format!("{text} > 0 && {text} + 1 < {}", self.size(count).text),
            3 => format!("{text} % {} != 1", self.g.pick(&[2, 3, 40])),
            4 => format!("{text} <= {}", self.g.pick(axes).text),
            _ => format!("{} as u8 % 4 != 0", self.sum),
        };
        Code::statement(format!("if {condition} {{\n$}}"), [block])
    }

    fn element(&mut self) -> Element {
        if self.g.one_in(2) { Element::Scalar(self.scalar) } else { self.g.shape() }
    }
}
