//! Branches, loops and early exits.

use super::expression::convert;
use super::memory::{Element, Memory};
use super::{Exit, Generator, Variable};
use crate::code::{Code, Role};
use crate::scalar::Scalar;

/// The most times that any statement runs in a launch.
pub const REPEATS: u32 = 1500;

/// A loop without its body.
struct Header {
    /// Ends with the opening brace; for a loop with a value it starts with `let`.
    opening: Code,
    closing: &'static str,
    /// What the body can use.
    variables: Vec<Variable>,
}

impl Generator {
    pub(super) fn branch(&mut self) -> Option<Code> {
        let uniform = self.scope.converged && self.one_in(2);
        Some(self.nested(|this| {
            this.scope.converged = uniform;
            let condition = this.uniformly(uniform, Self::condition);
            match this.between(0..=9) {
                0 => {
                    let (subject, guard) = (this.uniformly(uniform, |this| this.integer(1)), condition);
                    let template = "match $ & 7 {\n0 | 5 => {\n$}\n1..=3 if $ => {\n$}\n_ => {\n$}\n}";
                    Code::statement(template, [subject, this.block(), guard, this.block(), this.block()])
                }
                1 => {
                    let (name, scalar) = (this.name('v'), this.scalar_where(Scalar::is_integer));
                    let [a, b] = this.uniformly(uniform, |this| [this.value(scalar), this.expression(scalar, 0)]);
                    this.scope.variables.push(Variable { uniform, ..Variable::new(&name, scalar) });
                    Code::statement(format!("if let Some(@{name}) = $.checked_sub($) {{\n$}}"), [a, b, this.block()])
                }
                // The group agrees, but no analysis of ids alone can tell.
                2 if uniform => Code::statement("if $ || global_id(0) > 5000 {\n$}", [condition, this.block()]),
                2..6 => Code::statement("if $ {\n$} else {\n$}", [condition, this.block(), this.block()]),
                _ => Code::statement("if $ {\n$}", [condition, this.block()]),
            }
        }))
    }

    pub(super) fn exit(&mut self) -> Option<Code> {
        Some(Code::statement("$", [self.early_exit()?]))
    }

    /// An `if` on one line that may `break`, `continue` or `return`.
    pub(super) fn early_exit(&mut self) -> Option<Code> {
        let is_open =
            |exit: &&Exit| exit.modes.as_ref().is_none_or(|modes| self.scope.converged && *modes == self.modes());
        let exit = self.recent(self.scope.exits.iter().filter(is_open).cloned().collect())?;
        Some(self.uniformly(exit.modes.is_some(), |this| {
            let value = exit.value.map_or(Code::text(""), |scalar| Code::fixed(" $", [this.value(scalar)]));
            // Two conditions, so that most work-items go on.
            Code::fixed(format!("if $ && $ {{ {}$; }}", exit.text), [this.condition(), this.condition(), value])
        }))
    }

    /// The most iterations for a new loop.
    pub(super) fn trips(&mut self) -> u32 {
        let wanted = self.weighted(&[(2, 2), (3, 4), (4, 7), (3, 12), (2, 30), (2, 150), (1, 700)]);
        wanted.min(REPEATS / self.scope.repeats).max(2)
    }

    pub(super) fn repetition(&mut self) -> Option<Code> {
        let trips = self.trips();
        let (label, with_barriers) = (self.name('l'), self.scope.converged && !self.one_in(3));
        let uniform = with_barriers || self.one_in(3);
        let result = self.one_in(10).then(|| Variable::new(&self.name('v'), self.scalar()));
        let statement = self.nested(|this| {
            let header = this.uniformly(uniform, |this| match (&result, this.between(0..=12)) {
                (Some(result), _) => Some(this.loop_with_value(&label, trips, result)),
                (_, 0 | 1) => Some(this.while_loop(&label, trips)),
                (_, 2) => this.iterator_loop(&label, trips),
                (_, 3) => Some(this.counting_loop(&label, trips)),
                (_, 4..7) => Some(this.edge_loop(&label, trips)),
                _ => Some(this.range_loop(&label, trips)),
            })?;
            let modes = with_barriers.then(|| this.modes());
            let value = result.as_ref().map(|result| result.scalar);
            this.scope.exits.push(Exit { text: format!("continue '{label}"), value: None, modes: modes.clone() });
            this.scope.exits.push(Exit { text: format!("break '{label}"), value, modes });
            this.scope
                .variables
                .extend(header.variables.into_iter().map(|own| Variable { uniform: with_barriers, ..own }));
            this.scope.converged = with_barriers;
            this.scope.repeats *= trips;
            Some(Code::statement(format!("$\n${}", header.closing), [header.opening, this.block()]))
        })?;
        self.scope.variables.extend(result);
        Some(statement)
    }

    fn range_loop(&mut self, label: &str, trips: u32) -> Header {
        let (counter, first) = (self.name('n'), self.weighted(&[(4, 0), (2, 1), (1, 3)]));
        let scalar =
            if self.one_in(6) { self.scalar_where(|own| own.is_integer() && own.bits() > 8) } else { Scalar::USIZE };
        let last = first + trips - 1;
        let bound = |this: &mut Self, base: u32, spread: u32| {
            Code::fixed(format!("({base} + $ as u32 % {spread}) as {scalar}"), [this.integer(1)])
        };
        let start = if self.one_in(6) { bound(self, first, 3) } else { Code::text(format!("{first}{scalar}")) };
        let (dots, end) = if self.one_in(5) { ("..=", last) } else { ("..", last + 1) };
        let end = match self.between(0..=4) {
            0 => bound(self, 0, end + 1),
            1 => bound(self, end / 2, end - end / 2 + 1),
            _ => Code::text(end.to_string()),
        };
        let adapter = self.weighted(&[(10, ""), (2, ".rev()"), (1, ".step_by(2)"), (1, ".rev().step_by(3)")]);
        let unroll = self.weighted(&[(8, ""), (3, "#[unroll(1)]\n"), (1, "#[unroll(2)]\n")]);
        let opening = Code::fixed(format!("{unroll}'@{label}: for @{counter} in (${dots}$){adapter} {{"), [start, end]);
        let range = (scalar == Scalar::USIZE).then_some(first..=last);
        Header { opening, closing: "}", variables: vec![Variable { range, ..Variable::new(&counter, scalar) }] }
    }

    /// Walks a range at an end of its type, alone or zipped with another.
    fn edge_loop(&mut self, label: &str, trips: u32) -> Header {
        let (mut ranges, mut names, mut variables) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..self.weighted(&[(4, 1), (1, 2)]) {
            let (name, (range, item)) = (self.name('v'), self.edge_range(trips));
            variables.push(match item {
                Some(scalar) => Variable::new(&name, scalar),
                None => Variable::new(&format!("({name} as u32)"), Scalar::U32),
            });
            ranges.push(range);
            names.push(name);
        }
        let (pattern, iterator) = match &names[..] {
            [first, second] => (format!("(@{first}, @{second})"), "$.zip($)"),
            _ => (format!("@{}", names[0]), "$"),
        };
        let mut opening = Code::fixed(format!("'@{label}: for {pattern} in {iterator} {{"), ranges);
        // The body may ignore the items, so they are also added to a variable.
        let sums = self.scope.variables.iter().filter(|own| own.mutable && !own.uniform && own.scalar.is_integer());
        if let Some(sum) = self.recent(sums.cloned().collect()) {
            let item = convert(Code::text(&variables[0].text), variables[0].scalar, sum.scalar);
            let update = Code::new(Role::Optional, format!("\n{0} = {0}.rotate_left(3) ^ $;", sum.text), [item]);
            opening = Code::fixed("$$", [opening, update]);
        }
        Header { opening, closing: "}", variables }
    }

    fn while_loop(&mut self, label: &str, trips: u32) -> Header {
        let counter = self.name('n');
        let template = format!(
            "let mut @{counter} = 0usize;\n'@{label}: while {counter} < {trips} && ($ || $) {{\n{counter} += 1;"
        );
        let opening = self.nested(|this| {
            this.scope.variables.push(Variable::index(&counter, 0..=trips - 1, true));
            Code::fixed(template, [this.condition(), this.condition()])
        });
        Header { opening, closing: "}", variables: vec![Variable::index(&counter, 1..=trips, true)] }
    }

    /// A `while` that compares a counter with a limit, often at an end of the counter's type.
    fn counting_loop(&mut self, label: &str, trips: u32) -> Header {
        let (counter, limit, item) = (self.name('n'), self.name('v'), self.name('v'));
        let (scalar, step) = (self.scalar_where(Scalar::is_integer), self.between(1..=3));
        let span = (trips * step).min(100);
        let first = match self.between(0..=3) {
            0 => format!("{scalar}::MAX - {}", span + step),
            1 => format!("{scalar}::MIN"),
            2 if scalar.is_signed() => format!("-3{scalar}"),
            _ => format!("0{scalar}"),
        };
        let start = format!("let mut @{counter} = {first};\nlet @{limit} = {first} + ($ as u32 % {span}) as {scalar};");
        let test = format!("'@{label}: while {counter} {} {limit} {{", self.pick(&["<", "<", "<="]));
        let template = format!("{start}\n{test}\nlet @{item} = {counter};\n{counter} += {step};");
        let range = (scalar == Scalar::USIZE && !first.contains("MAX")).then_some(0..=span);
        let variables = vec![Variable { range, ..Variable::new(&item, scalar) }];
        Header { opening: Code::fixed(template, [self.integer(1)]), closing: "}", variables }
    }

    fn loop_with_value(&mut self, label: &str, trips: u32, result: &Variable) -> Header {
        let (counter, name) = (self.name('n'), &result.text);
        let start = format!("let mut @{counter} = 0usize;\nlet @{name} = '@{label}: loop {{\n{counter} += 1;");
        let opening = self.nested(|this| {
            this.scope.variables.push(Variable::index(&counter, 1..=trips + 1, true));
            let template = format!("{start}\nif {counter} > {trips} || $ && $ {{ break $; }}");
            Code::fixed(template, [this.condition(), this.condition(), this.value(result.scalar)])
        });
        Header { opening, closing: "};", variables: vec![Variable::index(&counter, 1..=trips, true)] }
    }

    /// Walks a part of a buffer that never changes, which the body therefore cannot borrow mutably.
    fn iterator_loop(&mut self, label: &str, trips: u32) -> Option<Header> {
        let memory = self.memory(Memory::never_changes)?;
        let Element::Scalar(scalar) = memory.element else { return None };
        let (counter, item, other) = (self.name('n'), self.name('v'), self.name('v'));
        let (name, count) = (&memory.name, trips.min(memory.len));
        let start = self.index(memory.len - count + 1);
        let mut variables = vec![Variable::index(&counter, 0..=count - 1, true), Variable::new(&item, scalar)];
        let (pattern, zip) = if self.one_in(3) {
            variables.push(Variable::new(&other, scalar));
            (format!("(&@{item}, &@{other})"), format!(".zip({name}.iter())"))
        } else {
            (format!("&@{item}"), String::new())
        };
        let template =
            format!("'@{label}: for (@{counter}, {pattern}) in {name}[$..][..{count}].iter(){zip}.enumerate() {{");
        Some(Header { opening: Code::fixed(template, [start]), closing: "}", variables })
    }
}
