//! Which words each stretch of a launch can touch.
//!
//! A card lets the kernel start an iteration only once its words have arrived, so the host must know them beforehand. It
//! runs the kernel on intervals, with the launch's own arguments: a counter is the interval of the stretch, and whatever
//! is loaded or carried is unknown.
//!
//! Each interval holds every value that the real run can have, so the words found include all that are touched. An
//! interval that is too wide only makes the kernel wait for words that it does not need.

use super::Layout;
use super::interval::Interval;
use crate::config::tuning::card::{GUESSED_TRIPS, MOST_STEPS, STEP_WORK};
use crate::interface::signature::{Geometry, Image};
use crate::ir::{Counter, Expr, Loop, Query, Stmt, StmtKind, Value};
use cranelift_entity::EntityRef;
use std::ops::Range;

/// One FPGA's part of a launch.
pub struct Share {
    /// The start and the end of each counter of the outermost loop.
    pub counters: Vec<[u32; 2]>,
    /// At least one.
    pub steps: Vec<Step>,
}

/// Consecutive iterations of the paced loop.
pub struct Step {
    /// The iterations up to and including these.
    pub end: u32,
    /// An estimate of their innermost iterations.
    pub work: u64,
    /// For each channel.
    pub words: Vec<Range<u64>>,
}

/// Some of the values that a counter takes.
#[derive(Clone, Copy)]
struct Stretch {
    index: Value,
    first: u64,
    step: u64,
    trips: u64,
}

impl Stretch {
    fn part(self, skipped: u64, trips: u64) -> Self {
        Self { first: self.first + skipped * self.step, trips: trips.min(self.trips - skipped), ..self }
    }
}

impl Layout {
    /// Cuts a launch into at most `fpgas` parts along its slowest dimension. There is at least one.
    pub fn shares(&self, geometry: Geometry, arguments: &[Image], fpgas: u32) -> Vec<Share> {
        let values = &self.kernel.values;
        let interval = |value| match values.as_constant(value) {
            Some(bits) => Interval::exactly(bits, values.width(value)),
            None => Interval::any(values.width(value)),
        };
        let intervals = values.keys().map(interval).collect();
        let mut walker = Walker { layout: self, geometry, arguments, intervals, chosen: Vec::new(), words: Vec::new() };
        walker.step(&[], 0);
        let whole = walker.stretches(&self.outermost).expect("the sizes of a launch are known");
        let Some(slowest) = whole.iter().rposition(|stretch| stretch.trips > 1).filter(|_| trips(&whole) > 0) else {
            return vec![walker.share(&whole)];
        };
        let size = whole[slowest].trips.div_ceil(fpgas.into());
        let share = |skipped| {
            let mut part = whole.clone();
            part[slowest] = whole[slowest].part(skipped, size);
            walker.share(&part)
        };
        (0..whole[slowest].trips).step_by(size as usize).map(share).collect()
    }
}

fn trips(stretches: &[Stretch]) -> u64 {
    stretches.iter().fold(1, |trips, stretch| trips.saturating_mul(stretch.trips))
}

/// Cuts an odometer into boxes of at most `size` consecutive readings.
fn boxes(whole: &[Stretch], size: u64) -> Vec<Vec<Stretch>> {
    let Some((&slowest, faster)) = whole.split_last() else { return vec![Vec::new()] };
    let inner = boxes(faster, size);
    let rows = (size / trips(faster)).max(1);
    let parts = (0..slowest.trips).step_by(rows as usize).map(|skipped| slowest.part(skipped, rows));
    parts.flat_map(|part| inner.iter().map(move |inner| [&inner[..], &[part]].concat())).collect()
}

struct Walker<'a> {
    layout: &'a Layout,
    geometry: Geometry,
    arguments: &'a [Image],
    intervals: Vec<Interval>,
    /// The counters that take only some of their values. A later entry overrides an earlier one.
    chosen: Vec<Stretch>,
    words: Vec<Range<u64>>,
}

impl Walker<'_> {
    fn share(&mut self, outermost: &[Stretch]) -> Share {
        let whole = self.step(outermost, hdl_lib::card::ALL);
        let is_paced = |stretch: &Stretch| self.layout.paced[0].index == stretch.index;
        let paced = match outermost.first().is_some_and(is_paced) {
            true => Some(outermost.to_vec()),
            false => self.stretches(&self.layout.paced).filter(|_| trips(outermost) == 1),
        };
        let can_stream = self.layout.transfer != crate::config::Transfer::Staged
            && self.layout.channels.iter().any(|channel| channel.obstacle.is_none());
        let steps = match paced.filter(|paced| can_stream && (2..u32::MAX.into()).contains(&trips(paced))) {
            None => vec![whole],
            Some(paced) => {
                let total = trips(&paced);
                let mut end = 0;
                let moving = self.layout.channels.iter().zip(&whole.words).filter(|(each, _)| each.obstacle.is_none());
                let effort = moving.map(|(_, words)| words.end - words.start).fold(whole.work.max(total), u64::max);
                let size = (STEP_WORK * total / effort).max(total.div_ceil(MOST_STEPS));
                let step = |part: Vec<Stretch>| {
                    end += trips(&part) as u32;
                    self.step(&[outermost, &part].concat(), end)
                };
                boxes(&paced, size).into_iter().map(step).collect()
            }
        };
        let ends =
            |stretch: &Stretch| [stretch.first, stretch.first + stretch.trips * stretch.step].map(|end| end as u32);
        Share { counters: outermost.iter().map(ends).collect(), steps }
    }

    fn step(&mut self, chosen: &[Stretch], end: u32) -> Step {
        (self.chosen, self.words) = (chosen.to_vec(), vec![0..0; self.layout.channels.len()]);
        let work = self.block(&self.layout.kernel.body);
        Step { end, work, words: std::mem::take(&mut self.words) }
    }

    /// All the values of `counters`, if the last walk found their bounds exactly.
    fn stretches(&self, counters: &[Counter]) -> Option<Vec<Stretch>> {
        let stretch = |counter: &Counter| {
            let [first, end, step] = [counter.start, counter.end, counter.step].map(|bound| self.get(bound).value());
            let first = first?;
            let step = step?;
            Some(Stretch { index: counter.index, first, step, trips: end?.saturating_sub(first).div_ceil(step.max(1)) })
        };
        counters.iter().map(stretch).collect()
    }

    fn get(&self, value: Value) -> Interval {
        self.intervals[value.index()]
    }

    fn is_clear(&self, condition: Value) -> bool {
        self.get(condition).value() == Some(0)
    }

    /// Gives the iterations of the longest nest of loops in it. What is loaded or carried stays unknown.
    fn block(&mut self, block: &[Stmt]) -> u64 {
        let mut work = 1;
        for stmt in block {
            match &stmt.kind {
                StmtKind::Let { result, expr } => {
                    self.intervals[result.index()] = self.evaluate(expr, self.layout.kernel.values.width(*result));
                }
                StmtKind::Loop(repeat) => work = work.max(self.repeat(repeat)),
                kind => self.access(kind),
            }
        }
        work
    }

    fn repeat(&mut self, repeat: &Loop) -> u64 {
        let mut trips = if repeat.counters.is_empty() { GUESSED_TRIPS } else { 1 };
        for counter in &repeat.counters {
            let (start, end) = (self.get(counter.start), self.get(counter.end));
            let (first, last, count) = match self.chosen.iter().rfind(|stretch| stretch.index == counter.index) {
                Some(&Stretch { first, step, trips, .. }) => {
                    (first.into(), i128::from(first) + (i128::from(trips) - 1) * i128::from(step), trips)
                }
                None => {
                    let ((first, latest), (earliest, end_at)) = (start.unsigned(), end.unsigned());
                    let length = ((earliest + end_at - first - latest) / 2).max(1) as u64;
                    let count = length.div_ceil(self.get(counter.step).value().unwrap_or(1).max(1));
                    (first, end_at - 1, if start.is_unknown() || end.is_unknown() { GUESSED_TRIPS } else { count })
                }
            };
            if last < first {
                return 0;
            }
            self.intervals[counter.index.index()] =
                Interval::between(first, last, self.layout.kernel.values.width(counter.index));
            trips = trips.saturating_mul(count);
        }
        if self.is_clear(repeat.guard) { 0 } else { trips.saturating_mul(self.block(&repeat.body)) }
    }

    fn access(&mut self, kind: &StmtKind) {
        let Some(at) = self.layout.channels.iter().position(|channel| channel.carries(kind)) else { return };
        let (Some(access), Some(value)) = (kind.access(), kind.accessed_value()) else { return };
        let bytes = u64::from(self.layout.kernel.values.width(value) / 8);
        let length = self.arguments[self.layout.channels[at].param.index()].len() as u64 / bytes;
        let elements = self.get(access.index).below(length);
        if elements.is_empty() || self.is_clear(access.guard) {
            return;
        }
        let word_bytes = u64::from(self.layout.card.facts().word_bits / 8);
        let new = elements.start * bytes / word_bytes..(elements.end * bytes).div_ceil(word_bytes);
        let old = &self.words[at];
        self.words[at] = if old.is_empty() { new } else { old.start.min(new.start)..old.end.max(new.end) };
    }

    fn evaluate(&self, expr: &Expr, width: u32) -> Interval {
        let known = match *expr {
            Expr::Apply(operator, ref operands) => {
                let mut intervals = [self.get(operands[0]); 3];
                (1..operands.len()).for_each(|position| intervals[position] = self.get(operands[position]));
                return Interval::apply(operator, &intervals[..operands.len()], width);
            }
            Expr::Argument { param, byte } => {
                let bytes = self.arguments[param.index()][byte as usize..].iter().take(8);
                bytes.rfold(0, |high, &byte| high << 8 | u64::from(byte))
            }
            Expr::Length(param) => {
                let bytes = self.layout.kernel.signature.params[param].kind.element_bytes();
                self.arguments[param.index()].len().checked_div(bytes as usize).unwrap_or(0) as u64
            }
            Expr::Query(Query::GlobalSize, dimension) => self.geometry.global[usize::from(dimension)].into(),
            Expr::Query(Query::LocalSize, dimension) => self.geometry.group[usize::from(dimension)].into(),
            Expr::Query(Query::NumGroups, dimension) => self.geometry.groups()[usize::from(dimension)].into(),
            Expr::Query(..) => return Interval::any(width),
        };
        Interval::exactly(known, width)
    }
}
