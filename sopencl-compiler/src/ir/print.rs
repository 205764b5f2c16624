//! Writes a kernel as text. The parser, in `parse/`, describes the form and reads it back.

use super::syntax::{self, INDEX_WIDTH};
use super::{
    Access, Expr, Form, If, Kernel, Loop, LoopKind, Memory, MemoryKind, NUMBER_BITS, Operator, Stmt, StmtKind,
    Transfer, Unroll, Value,
};
use crate::interface::signature::{Param, ParamKind};
use std::fmt::{self, Formatter};

const TABLE_WORDS_PER_LINE: usize = 16;

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut printer = Printer { kernel: self, f, depth: 0 };
        printer.signature()?;
        printer.block(&self.body, [])?;
        // Tables come last, so that a long one does not hide the code.
        printer.tables()
    }
}

struct Printer<'a, 'f> {
    kernel: &'a Kernel,
    f: &'a mut Formatter<'f>,
    depth: usize,
}

impl Printer<'_, '_> {
    fn line(&mut self, text: &str) -> fmt::Result {
        writeln!(self.f, "{:indent$}{text}", "", indent = 2 * self.depth)
    }

    fn signature(&mut self) -> fmt::Result {
        let signature = &self.kernel.signature;
        let form = match self.kernel.form {
            Form::WorkItem => "work-item",
            Form::Launch => "launch",
        };
        self.line(&format!("{form} of {}", name(&signature.name)))?;
        if let Some([x, y, z]) = signature.group {
            self.line(&format!("group {x}, {y}, {z}"))?;
        }
        let size = |bytes: u32| if bytes == 1 { "1 byte".into() } else { format!("{bytes} bytes") };
        for (param, data) in &signature.params {
            let kind = match data.kind {
                ParamKind::Value { bytes } => size(bytes),
                ParamKind::Buffer { element_bytes, align, mutable } => {
                    let align = if align == element_bytes { String::new() } else { format!(", align {align}") };
                    format!("&{}[{}{align}]", if mutable { "mut " } else { "" }, size(element_bytes))
                }
                ParamKind::Stream(port) => {
                    let items = if port.is_beat { "beats" } else { "items" };
                    format!("{} {items} of {}", mnemonic(port.direction), size(port.data_bytes))
                }
            };
            self.line(&format!("param {}: {kind}", self.param(param)))?;
        }
        Ok(())
    }

    fn tables(&mut self) -> fmt::Result {
        for (memory, data) in &self.kernel.memories {
            let MemoryKind::Table { width, words } = &data.kind else { continue };
            self.line(&format!("table {}: [{width}; {}]", self.memory(memory), words.len()))?;
            let row = |words: &[u64]| words.iter().map(|&word| number(word)).collect::<Vec<_>>().join(", ");
            self.block(&[], words.chunks(TABLE_WORDS_PER_LINE).map(row))?;
        }
        Ok(())
    }

    /// Indents the statements, and the lines of `ending` after them.
    fn block(&mut self, block: &[Stmt], ending: impl IntoIterator<Item = String>) -> fmt::Result {
        self.depth += 1;
        block.iter().try_for_each(|stmt| self.stmt(stmt))?;
        ending.into_iter().try_for_each(|line| self.line(&line))?;
        self.depth -= 1;
        Ok(())
    }

    fn stmt(&mut self, stmt: &Stmt) -> fmt::Result {
        let text = match &stmt.kind {
            StmtKind::Let { result, expr } => {
                format!("{} = {}", self.definition(*result), self.expr(expr, self.width(*result)))
            }
            StmtKind::Load { result, access } => {
                format!("{} = load {}", self.definition(*result), self.access(access, &[], 0))
            }
            StmtKind::Store { access, value } => {
                format!("store {}", self.access(access, &[*value], syntax::stored_width(self.kernel, access.memory)))
            }
            StmtKind::Atomic { result, access, op, operands } => {
                let access = self.access(access, operands, self.width(*result));
                format!("{} = atomic_{} {access}", self.definition(*result), mnemonic(op))
            }
            StmtKind::Transfer(Transfer { op, channel, access, words, results }) => {
                let operands = std::iter::once(*channel).chain(words.iter().copied());
                let operands = self.list(operands, std::iter::repeat(NUMBER_BITS));
                let results = self.results(results.iter().copied());
                format!("{results}{} {operands}{}", mnemonic(op), self.conditions(access))
            }
            StmtKind::Check { ok, fault } => {
                let fault = &self.kernel.faults[*fault];
                format!("check {} else {} {:?}", self.value(*ok, 1), mnemonic(fault.kind), fault.message)
            }
            StmtKind::Declare(memory) => match &self.kernel.memories[*memory].kind {
                MemoryKind::Array { width, length, sharing } => {
                    format!("{} {}: [{width}; {length}]", mnemonic(sharing), self.memory(*memory))
                }
                _ => format!("declare {memory}"),
            },
            StmtKind::Barrier => format!("barrier at {:?}:{}", stmt.site.file, stmt.site.line),
            StmtKind::If(branch) => return self.branch(branch),
            StmtKind::Loop(repeat) => return self.repeat(repeat),
        };
        self.line(&text)
    }

    fn branch(&mut self, branch: &If) -> fmt::Result {
        let [then_values, else_values] =
            [true, false].map(|is_then| self.ending("give", branch.arm(is_then).1, branch.results()));
        self.line(&format!("{}if {}", self.results(branch.results()), self.value(branch.condition, 1)))?;
        self.block(&branch.then_block, then_values)?;
        if !branch.else_block.is_empty() || else_values.is_some() {
            self.line("else")?;
            self.block(&branch.else_block, else_values)?;
        }
        Ok(())
    }

    fn repeat(&mut self, repeat: &Loop) -> fmt::Result {
        let mut head = self.results(repeat.results());
        head += &match repeat.kind {
            LoopKind::Sequential(Unroll::Auto) => "loop".into(),
            LoopKind::Sequential(Unroll::Elementwise) => "elementwise".into(),
            LoopKind::Sequential(Unroll::Full) => "#[unroll] loop".into(),
            LoopKind::Sequential(Unroll::By(factor)) => format!("#[unroll({factor})] loop"),
            LoopKind::Sequential(Unroll::Lanes(lanes)) => format!("#[lanes({lanes})] loop"),
            parallel => mnemonic(parallel),
        };
        for counter in &repeat.counters {
            let width = self.width(counter.index);
            let [start, end] = [counter.start, counter.end].map(|bound| self.value(bound, width));
            let step = self.unless(1, " by ", counter.step, width);
            head += &format!(" ({} in {start}..{end}{step})", self.definition(counter.index));
        }
        for carried in &repeat.carried {
            let init = self.value(carried.init, self.width(carried.current));
            head += &format!(" ({} = {init})", self.definition(carried.current));
        }
        head += &self.unless(1, " if ", repeat.guard, 1);
        let mut carries: Vec<_> = repeat.carries.iter().map(|(&memory, way)| (self.memory(memory), way)).collect();
        carries.sort();
        carries.iter().for_each(|(memory, way)| head += &format!(" carries {} {memory}", mnemonic(way)));
        self.line(&head)?;
        let next = self.ending("next", repeat.nexts(), repeat.results());
        let stop = Some(self.unless(0, "stop if ", repeat.stop, 1)).filter(|line| !line.is_empty());
        self.block(&repeat.body, next.into_iter().chain(stop))
    }

    fn expr(&self, expr: &Expr, width: u32) -> String {
        match expr {
            Expr::Apply(operator, operands) => {
                let variable = operands.iter().find(|&&operand| self.kernel.values.as_constant(operand).is_none());
                let variable_width = variable.map(|&operand| self.width(operand));
                let usual = (0..).map(|position| syntax::operand_width(*operator, position, width, variable_width));
                let operands = self.list(operands.iter().copied(), usual);
                match operator {
                    Operator::Bits { low: 0 } => format!("resize {operands}"),
                    Operator::Bits { low } => format!("bits {operands} from {low}"),
                    _ => format!("{} {operands}", mnemonic(operator)),
                }
            }
            Expr::Argument { param, byte: 0 } => format!("argument {}", self.param(*param)),
            Expr::Argument { param, byte } => format!("argument {} from byte {byte}", self.param(*param)),
            Expr::Length(param) => format!("length {}", self.param(*param)),
            Expr::Query(query, dimension) => format!("{} {dimension}", mnemonic(query)),
        }
    }

    fn access(&self, access: &Access, operands: &[Value], usual_width: u32) -> String {
        let mut text = format!("{}[{}]", self.memory(access.memory), self.value(access.index, INDEX_WIDTH));
        for &operand in operands {
            text += &format!(", {}", self.value(operand, usual_width));
        }
        text + &self.conditions(access)
    }

    fn conditions(&self, access: &Access) -> String {
        self.unless(1, " if ", access.guard, 1) + &self.unless(1, " in_range ", access.in_range, 1)
    }

    /// Nothing where `value` is the constant that goes without saying.
    fn unless(&self, usual: u64, label: &str, value: Value, usual_width: u32) -> String {
        let is_usual = self.kernel.values.as_constant(value) == Some(usual);
        if is_usual { String::new() } else { format!("{label}{}", self.value(value, usual_width)) }
    }

    fn results(&self, results: impl Iterator<Item = Value>) -> String {
        let results: Vec<String> = results.map(|result| self.definition(result)).collect();
        if results.is_empty() { String::new() } else { results.join(", ") + " = " }
    }

    /// The line at the end of a block that hands on `values`, one for each of `results`.
    fn ending(
        &self,
        keyword: &str,
        values: impl Iterator<Item = Value>,
        results: impl Iterator<Item = Value>,
    ) -> Option<String> {
        let values = self.list(values, results.map(|result| self.width(result)));
        (!values.is_empty()).then(|| format!("{keyword} {values}"))
    }

    fn list(&self, values: impl Iterator<Item = Value>, usual_widths: impl Iterator<Item = u32>) -> String {
        values.zip(usual_widths).map(|(value, width)| self.value(value, width)).collect::<Vec<_>>().join(", ")
    }

    fn width(&self, value: Value) -> u32 {
        self.kernel.values.width(value)
    }

    fn definition(&self, value: Value) -> String {
        format!("{}:{}", self.value(value, self.width(value)), self.width(value))
    }

    /// A constant shows its width, unless that is the one which the parser assumes in this place.
    fn value(&self, value: Value, usual_width: u32) -> String {
        match (self.kernel.values.as_constant(value), self.kernel.values.name(value)) {
            (Some(bits), _) if self.width(value) == usual_width => number(bits),
            (Some(bits), _) => format!("{}:{}", number(bits), self.width(value)),
            (None, Some(own)) => format!("{}.{}", name(own), value.as_u32()),
            (None, None) => value.to_string(),
        }
    }

    fn memory(&self, memory: Memory) -> String {
        let data = &self.kernel.memories[memory];
        match data.kind {
            MemoryKind::Buffer(param) => self.param(param),
            _ => format!("{}.{memory}", name(&data.name)),
        }
    }

    /// A macro can give two parameters one name. Their positions then tell them apart.
    fn param(&self, param: Param) -> String {
        let params = &self.kernel.signature.params;
        let own = &params[param].name;
        let is_unique = params.values().filter(|other| other.name == *own).count() == 1;
        if is_unique { name(own) } else { format!("{}.{param}", name(own)) }
    }
}

fn name(name: &str) -> String {
    let is_plain = name.starts_with(syntax::starts_name) && name.chars().all(syntax::continues_name);
    if is_plain { name.into() } else { format!("{name:?}") }
}

fn number(bits: u64) -> String {
    if bits < 0x1_0000 { bits.to_string() } else { format!("{bits:#x}") }
}

/// A variant's name in snake case, with any fields after it.
pub fn mnemonic(variant: impl fmt::Debug) -> String {
    let mut text = String::new();
    for letter in
        format!("{variant:?}").replace(" { signed: true }", "Signed").replace(" { signed: false }", "").chars()
    {
        if letter.is_uppercase() && text.ends_with(char::is_alphabetic) {
            text.push('_');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}
