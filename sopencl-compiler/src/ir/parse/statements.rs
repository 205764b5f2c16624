//! Reads blocks and statements. Scopes and widths are left to the verifier.

use super::Parser;
use super::line::Line;
use super::operands::{Verb, verb};
use crate::ir::{
    Block, Carried, Carries, ChannelOp, Counter, Expr, FaultData, If, Loop, LoopKind, Merge, NUMBER_BITS, Operator,
    Sharing, Stmt, StmtKind, Transfer, Unroll, Value, mnemonic, syntax,
};
use crate::{ErrorKind, Result, Site};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

const FAULT_KINDS: [ErrorKind; 4] =
    [ErrorKind::OutOfBounds, ErrorKind::Arithmetic, ErrorKind::Panic, ErrorKind::DivergentBarrier];

impl Parser {
    /// Reads the statements at `depth`, up to a line that is indented less or that ends a block.
    pub(super) fn block(&mut self, depth: usize) -> Result<Block> {
        let is_ending =
            |line: &Line| !line.is_at_definition() && ["give", "next", "stop"].iter().any(|w| line.is_at(w));
        let mut block = Block::new();
        while let Some(mut line) = self.lines.pop_front_if(|line| line.depth >= depth && !is_ending(line)) {
            if line.depth > depth {
                return Err(line.error("this line is indented too far, or follows the `give`, `next` or `stop`"));
            }
            block.push(self.stmt(&mut line)?);
            line.end()?;
        }
        Ok(block)
    }

    fn stmt(&mut self, line: &mut Line) -> Result<Stmt> {
        let mut results = Vec::new();
        if line.is_at_definition() {
            results = line.list(|line| self.definition(line))?;
            line.expect("=")?;
        }
        let mut site = line.site;
        let kind = if line.accept("if") {
            StmtKind::If(self.branch(line, &results)?)
        } else if let Some(kind) = loop_kind(line)? {
            StmtKind::Loop(self.repeat(line, kind, &results)?)
        } else if let Some(op) = ChannelOp::ALL.into_iter().find(|op| line.accept(&mnemonic(op))) {
            let mut words = line.list(|line| self.value(line, NUMBER_BITS))?;
            let place = self.kernel.channels();
            let (channel, access) = (words.remove(0), self.conditions(line, place)?);
            StmtKind::Transfer(Transfer { op, channel, access, words, results })
        } else if let [result] = results[..] {
            self.with_result(line, result)?
        } else if !results.is_empty() {
            return Err(line.error("only a branch, a loop or an operation on a channel has several results"));
        } else if line.accept("barrier") {
            site = barrier_site(line)?;
            StmtKind::Barrier
        } else {
            self.without_result(line)?
        };
        Ok(Stmt { kind, site })
    }

    fn with_result(&mut self, line: &mut Line, result: Value) -> Result<StmtKind> {
        let width = self.width(result);
        if line.accept("load") {
            let place = self.place(line)?;
            return Ok(StmtKind::Load { result, access: self.conditions(line, place)? });
        }
        let expr = if line.accept("length") {
            Expr::Length(self.param(line)?)
        } else if line.accept("argument") {
            let param = self.param(line)?;
            let byte = if line.accept("from") { line.expect("byte").and_then(|()| line.number())? } else { 0 };
            Expr::Argument { param, byte }
        } else if line.accept("bits") {
            let operand = self.value(line, width)?;
            line.expect("from")?;
            Expr::Apply(Operator::Bits { low: line.number()? }, vec![operand])
        } else {
            match verb(line)? {
                Verb::Operator(operator) => self.apply(line, operator, width)?,
                Verb::Query(query) => Expr::Query(query, line.number()?),
                Verb::Atomic(op) => {
                    let place = self.place(line)?;
                    line.expect(",")?;
                    let operands = line.list(|line| self.value(line, width))?;
                    return Ok(StmtKind::Atomic { result, access: self.conditions(line, place)?, op, operands });
                }
            }
        };
        Ok(StmtKind::Let { result, expr })
    }

    fn without_result(&mut self, line: &mut Line) -> Result<StmtKind> {
        if line.accept("store") {
            let place = self.place(line)?;
            line.expect(",")?;
            let value = self.value(line, syntax::stored_width(&self.kernel, place.memory))?;
            Ok(StmtKind::Store { access: self.conditions(line, place)?, value })
        } else if line.accept("check") {
            let ok = self.value(line, 1)?;
            line.expect("else")?;
            let kind = FAULT_KINDS.into_iter().find(|&kind| line.accept(&mnemonic(kind)));
            let kind = kind.ok_or_else(|| line.expected(format!("one of {}", FAULT_KINDS.map(mnemonic).join(", "))))?;
            let message = line.label("a message")?.to_string();
            Ok(StmtKind::Check { ok, fault: self.kernel.faults.push(FaultData { kind, site: line.site, message }) })
        } else if line.accept("private") {
            self.array(line, Sharing::Private).map(StmtKind::Declare)
        } else if line.accept("local") {
            self.array(line, Sharing::Local).map(StmtKind::Declare)
        } else {
            Err(line.expected("a statement, such as `store` or `sum:32 = add a, b`"))
        }
    }

    fn branch(&mut self, head: &mut Line, results: &[Value]) -> Result<If> {
        let condition = self.value(head, 1)?;
        head.end()?;
        let then_block = self.block(head.depth + 1)?;
        let then_values = self.ending(head, "give", results)?;
        let mut else_block = Block::new();
        if let Some(line) = self.line_starting(head.depth, "else") {
            line.end()?;
            else_block = self.block(head.depth + 1)?;
        }
        let else_values = self.ending(head, "give", results)?;
        let merge = |at: usize| Merge { result: results[at], then_value: then_values[at], else_value: else_values[at] };
        Ok(If { condition, then_block, else_block, merges: (0..results.len()).map(merge).collect() })
    }

    fn repeat(&mut self, head: &mut Line, kind: LoopKind, results: &[Value]) -> Result<Loop> {
        let mut counters = Vec::new();
        let mut carried = Vec::new();
        while head.accept("(") {
            let value = self.definition(head)?;
            if head.accept("in") {
                counters.push(self.counter(head, value)?);
            } else {
                head.expect("=")?;
                let init = self.value(head, self.width(value))?;
                // The last two are filled in after the body.
                carried.push(Carried { current: value, init, next: value, result: value });
            }
            head.expect(")")?;
        }
        let guard = self.value_after(head, "if", 1, 1)?;
        let mut carries = BTreeMap::new();
        while head.accept("carries") {
            let mut ways = [
                Carries::Apart,
                Carries::Nothing,
                Carries::Forward,
                Carries::Trailing,
                Carries::Rows,
                Carries::Blocks,
                Carries::Backward,
            ]
            .into_iter();
            let way = ways.find(|way| head.accept(&mnemonic(way))).ok_or_else(|| head.expected("a way to depend"))?;
            carries.insert(self.memory(head)?, way);
        }
        head.end()?;
        if carried.len() != results.len() {
            return Err(head.error("a loop has one result for each value that it carries"));
        }

        let body = self.block(head.depth + 1)?;
        let nexts = self.ending(head, "next", results)?;
        for (at, carried) in carried.iter_mut().enumerate() {
            *carried = Carried { next: nexts[at], result: results[at], ..*carried };
        }
        let mut stop = self.kernel.values.bit(false);
        if let Some(mut line) = self.line_starting(head.depth + 1, "stop") {
            line.expect("if")?;
            stop = self.value(&mut line, 1)?;
            line.end()?;
        }
        Ok(Loop { kind, guard, counters, carried, body, stop, carries })
    }

    fn counter(&mut self, head: &mut Line, index: Value) -> Result<Counter> {
        let width = self.width(index);
        let start = self.value(head, width)?;
        head.expect("..")?;
        let end = self.value(head, width)?;
        Ok(Counter { index, start, end, step: self.value_after(head, "by", 1, width)? })
    }

    /// Reads the `give` or `next` that ends a block of `head`, and gives a value for each of `results`.
    fn ending(&mut self, head: &Line, keyword: &str, results: &[Value]) -> Result<Vec<Value>> {
        let miscount = |line: &Line| line.error(format_args!("`{keyword}` needs one value for each result"));
        let Some(mut line) = self.line_starting(head.depth + 1, keyword) else {
            return if results.is_empty() { Ok(Vec::new()) } else { Err(miscount(head)) };
        };
        let operands = line.list(|line| self.operand(line))?;
        line.end()?;
        if operands.len() != results.len() {
            return Err(miscount(&line));
        }
        let pairs = operands.into_iter().zip(results);
        pairs.map(|(operand, &result)| self.with_width(&line, operand, self.width(result))).collect()
    }
}

/// Reads the words that start a loop, if they are next.
fn loop_kind(line: &mut Line) -> Result<Option<LoopKind>> {
    if !line.accept("#") {
        let kinds = [
            ("loop", LoopKind::Sequential(Unroll::Auto)),
            ("elementwise", LoopKind::Sequential(Unroll::Elementwise)),
            ("groups", LoopKind::Groups),
            ("items", LoopKind::Items),
            ("tiled", LoopKind::Tiled),
        ];
        return Ok(kinds.into_iter().find_map(|(keyword, kind)| line.accept(keyword).then_some(kind)));
    }
    line.expect("[")?;
    let has_lanes = line.accept("lanes");
    if !has_lanes {
        line.expect("unroll")?;
    }
    let mut unroll = Unroll::Full;
    if line.accept("(") {
        unroll = if has_lanes { Unroll::Lanes } else { Unroll::By }(line.number()?);
        line.expect(")")?;
    }
    line.expect("]")?;
    line.expect("loop")?;
    Ok(Some(LoopKind::Sequential(unroll)))
}

fn barrier_site(line: &mut Line) -> Result<Site> {
    if !line.accept("at") {
        return Ok(line.site);
    }
    let file = line.label("a file's name")?.to_string();
    line.expect(":")?;
    Ok(Site { file: intern(file), line: line.number()? })
}

/// A site borrows its file's name for ever, so each distinct name is leaked, once.
fn intern(file: String) -> &'static str {
    static FILES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut files = FILES.lock().unwrap_or_else(PoisonError::into_inner);
    let file = files.get(file.as_str()).copied().unwrap_or_else(|| file.leak());
    files.insert(file);
    file
}
