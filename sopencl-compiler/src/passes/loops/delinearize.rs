//! Shows that an index such as `(q * m + i) * n + j` does not wrap, so that its dimensions can be told apart.
//!
//! ```text
//! loop (i in 0..m)                         check m * n <= length, in 64 bits
//!   loop (j in 0..n)                       loop (i in 0..m)
//!     at:32 = i * n + j              =>      loop (j in 0..n)
//!     check at < length                        at:64 = i * n + j
//!     store c[at]                              store c[at] in_range at < length
//! ```
//!
//! In 32 bits, or with three sizes from the launch in 64, two points of the nest might share a word by wrapping. So no
//! loop would count as independent, and `precheck` cannot help, as a whole row may jump back into range.
//!
//! But this index counts 0, 1, 2 and so on through its nest. If the nest has more points than the buffer has elements,
//! the index reaches the length, which is below 2³², before it can wrap. So one check of the number of points fails
//! exactly if the old one does, provided that is made at every point. Where it passes, nothing wraps.

use crate::ErrorKind;
use crate::analysis::{Definitions, Patterns, Polynomial, Ranges, defined_in};
use crate::ir::{Access, Counter, Fault, Kernel, Loop, Operator, Stmt, StmtKind, Value, walk};
use crate::passes::rewrite::{Builder, Pass, Rewriter, rewrite};
use std::ptr;

/// Gives nothing if no such index may wrap.
pub fn run(kernel: &Kernel) -> Option<Kernel> {
    kernel.has_loop(Loop::is_sequential).then_some(())?;
    let (ranges, definitions) = (Ranges::of(kernel), Definitions::of(kernel));
    let patterns = Patterns::of(kernel, &ranges);
    let mut search =
        Search { kernel, ranges: &ranges, definitions: &definitions, patterns, nest: Vec::new(), found: Vec::new() };
    search.block(&kernel.body);
    let all = search.found;
    (!all.is_empty())
        .then(|| rewrite(kernel, &mut Delinearize { all: &all, definitions: &definitions, known: Vec::new() }))
}

/// A check whose index counts through its nest.
struct Counting<'k> {
    check: &'k Stmt,
    ok: Value,
    fault: Fault,
    index: Value,
    limit: Value,
    /// Those that the check leaves, the outermost first.
    loops: Vec<&'k Loop>,
    /// The counters in the index, the slowest first.
    digits: Vec<Counter>,
}

struct Search<'k, 'a> {
    kernel: &'k Kernel,
    ranges: &'a Ranges,
    definitions: &'a Definitions,
    patterns: Patterns<'k>,
    nest: Vec<&'k Loop>,
    found: Vec<Counting<'k>>,
}

impl<'k> Search<'k, '_> {
    fn block(&mut self, block: &'k [Stmt]) {
        for stmt in block {
            if let StmtKind::Loop(repeat) = &stmt.kind {
                self.nest.push(repeat);
                self.block(&repeat.body);
                self.nest.pop();
            } else if let Some(counting) = self.counting(stmt) {
                log::debug!("{}: this index counts through its nest, which is checked as a whole", stmt.site);
                self.found.push(counting);
            }
        }
    }

    fn counting(&self, check: &'k Stmt) -> Option<Counting<'k>> {
        let StmtKind::Check { ok, fault } = check.kind else { return None };
        let [index, limit] = self.definitions.operands(ok, Operator::Less)?;
        let is_word = |value| self.ranges.get(value).bits() <= u32::BITS;
        (self.is_of_bounds(fault) && is_word(limit) && self.patterns.is_fixed(limit)).then_some(())?;
        let form = if is_word(index) { self.patterns.low_word(index) } else { self.patterns.exact(index) };
        let may_wrap = form.products().next().is_some() && *form.bounds(self.ranges).end() >> form.bits > 0;
        let digits = may_wrap.then(|| self.digits(form))??;
        let loops = (0..self.nest.len()).map(|outer| &self.nest[outer..]).find(|loops| self.is_box(loops))?;
        let is_inside = |digit: &Counter| loops.iter().flat_map(|it| it.indices()).any(|it| it == digit.index);
        let is_checked =
            digits.iter().all(|digit| is_inside(digit) && is_word(digit.end)) && !defined_in(loops[0]).contains(limit);
        is_checked.then(|| Counting { check, ok, fault, index, limit, loops: loops.to_vec(), digits })
    }

    /// The counters of `form`, if each starts at zero and its stride is the number of points of the faster ones.
    fn digits(&self, mut form: Polynomial) -> Option<Vec<Counter>> {
        let constant = |value| self.kernel.values.as_constant(value);
        let counters = self.nest.iter().flat_map(|repeat| &repeat.counters);
        let counters = counters.filter(|it| [it.start, it.step].map(constant) == [Some(0), Some(1)]);
        let (mut digits, mut stride) = (Vec::new(), Polynomial::constant(1, form.bits));
        while !form.is_zero() {
            let mut parts = counters.clone().filter_map(|counter| Some((counter, form.split(counter.index)?)));
            let (digit, (_, rest)) = parts.find(|(_, (own, _))| !own.is_zero() && own.minus(&stride).is_zero())?;
            let end =
                if form.bits == u64::BITS { self.patterns.exact(digit.end) } else { self.patterns.low_word(digit.end) };
            (form, stride) = (rest, Some(stride.times(&end)).filter(Polynomial::is_small)?);
            digits.insert(0, *digit);
        }
        Some(digits)
    }

    /// Whether the body of the last of `loops` is reached at every point, unless a bounds check fails first.
    fn is_box(&self, loops: &[&Loop]) -> bool {
        let inner = defined_in(loops[0]);
        let mut has_obstacle = false;
        walk(&loops[0].body, &mut |stmt| {
            has_obstacle |= match &stmt.kind {
                &StmtKind::Check { ok, fault } => !self.is_of_bounds(fault) && self.ranges.get(ok).min == 0,
                StmtKind::Loop(repeat) => repeat.counters.is_empty(),
                _ => false,
            }
        });
        let is_plain = |repeat: &&Loop| {
            repeat.is_sequential()
                && !repeat.counters.is_empty()
                && self.kernel.values.as_constant(repeat.stop) == Some(0)
                && !repeat.control().into_iter().any(|value| inner.contains(value))
        };
        !has_obstacle && loops.iter().all(is_plain)
    }

    fn is_of_bounds(&self, fault: Fault) -> bool {
        self.kernel.faults[fault].kind == ErrorKind::OutOfBounds
    }
}

struct Delinearize<'k, 'a> {
    all: &'a [Counting<'k>],
    definitions: &'a Definitions,
    /// Those that the open blocks have passed.
    known: Vec<&'a Counting<'k>>,
}

impl<'k> Pass<'k> for Delinearize<'k, '_> {
    fn stmt(&mut self, r: &mut Rewriter<'k>, stmt: &'k Stmt) {
        match &stmt.kind {
            StmtKind::Loop(repeat) => {
                self.all.iter().filter(|it| ptr::eq(it.loops[0], repeat)).for_each(|it| check_early(r, it));
                r.new.site = stmt.site;
                let outside = self.known.len();
                self.copy(r, stmt);
                self.known.truncate(outside);
            }
            _ if let Some(counting) = self.all.iter().find(|it| ptr::eq(it.check, stmt)) => self.known.push(counting),
            kind if let Some(old) = kind.access()
                && let Some(counting) = self.known.iter().find(|it| self.is_checked_by(r.old, old, it)) =>
            {
                let digits = Vec::from_iter(counting.digits.iter().map(|it| (r.get(it.end), r.get(it.index))));
                let limit = r.get(counting.limit);
                let (index, in_range) = horner(&mut r.new, &digits, limit, Builder::less);
                r.copy_access(kind, Access { index, in_range, ..r.access(old) });
            }
            _ => self.copy(r, stmt),
        }
    }
}

impl Delinearize<'_, '_> {
    fn is_checked_by(&self, kernel: &Kernel, access: &Access, counting: &Counting<'_>) -> bool {
        let resizes = |from, to| self.definitions.operands(to, Operator::Bits { low: 0 }) == Some([from]);
        let (own, checked) = (access.index, counting.index);
        access.in_range == counting.ok
            && kernel.values.width(own) >= u32::BITS
            && (own == checked || resizes(own, checked) || resizes(checked, own))
    }
}

fn check_early(r: &mut Rewriter, counting: &Counting<'_>) {
    r.new.site = counting.check.site;
    let (no, yes) = (r.new.no, r.new.yes);
    let factors = Vec::from_iter(counting.digits.iter().map(|digit| (r.get(digit.end), no)));
    let at_most = |new: &mut Builder, points, limit| {
        let exceeds = new.less(limit, points);
        new.not(exceeds)
    };
    let limit = r.get(counting.limit);
    let (_, mut ok) = horner(&mut r.new, &[&[(no, yes)], &factors[..]].concat(), limit, at_most);
    for repeat in &counting.loops {
        let runs = r.runs(repeat);
        ok = r.new.where_set(runs, ok);
    }
    r.new.check(ok, counting.fault);
}

/// Multiplies and adds for each of the `steps`, from zero. Gives the result in 32 bits, and whether each step `fits`
/// the `limit`. If so, no step has wrapped.
fn horner(
    new: &mut Builder,
    steps: &[(Value, Value)],
    limit: Value,
    fits: impl Fn(&mut Builder, Value, Value) -> Value,
) -> (Value, Value) {
    let limit = new.resize(limit, u64::BITS);
    let (mut number, mut all_fit) = (new.constant(0, u32::BITS), new.yes);
    for (at, &(factor, term)) in steps.iter().enumerate() {
        let [wide, factor, term] = [number, factor, term].map(|value| new.resize(value, u64::BITS));
        let product = new.mul(wide, factor);
        let sum = new.add(product, term);
        if at > 0 {
            let own = fits(new, sum, limit);
            all_fit = new.and(all_fit, own);
        }
        number = new.resize(sum, u32::BITS);
    }
    (number, all_fit)
}
