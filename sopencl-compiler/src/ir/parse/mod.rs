//! Reads a kernel from the text that printing it gives, or that a test's author wrote.

mod declarations;
mod line;
mod numbers;
mod operands;
mod statements;

use super::verify::find_violation;
use super::{Kernel, Memory, Value};
use crate::interface::signature::Param;
use crate::support::stack;
use crate::{Error, ErrorKind, Result, Site};
use line::{Label, Line};
use numbers::Numbers;
use std::collections::{HashMap, VecDeque};

/// Reads and verifies a kernel. An error cites `file` and the line.
///
/// The text is the signature, then the body, indented by two spaces for each block, then the tables:
///
/// ```text
/// work-item of total                        // or `launch of`
/// group 8, 1, 1                             // only if the kernel fixes it
/// param n: 4 bytes
/// param out: &mut [8 bytes, align 4]        // the size of an element, and its alignment if that differs
///   n.0:32 = argument n
///   sum.1:32 = #[unroll(2)] loop (i.2:32 in 0..n.0 by 2) (sum.3:32 = 0)
///     v4:1 = less i.2, 4
///     check v4 else out_of_bounds "index out of range for `primes`"
///     v5:32 = load primes.m0[i.2] in_range v4
///     sum.6:32 = add sum.3, v5
///     next sum.6
///   barrier at "total.rs":7
///   store out[0], sum.1
/// table primes.m0: [32; 4]                  // four words of 32 bits
///   2, 3, 5, 7
/// ```
///
/// - A definition shows its width. `sum.6` is value 6, named `sum`, and `v5` is value 5, which has no name. Arrays and
///   tables are numbered likewise. The numbers are kept, since passes break ties by them. Text that is written by hand
///   may leave them out, and then they follow the order of definition.
/// - A name that is no plain identifier stands in quotes, with Rust's escapes.
/// - A constant takes the width that its place suggests, or else shows it, as in `concat 0:4, x`.
/// - Of all sites only a barrier's decides anything: barriers with one site are copies of one barrier. So only that
///   site is written. Everything else, and a bare `barrier`, gets its line in the text.
/// - The Rust types of the parameters, the source listings and `#[ii]` are not written. No pass reads them.
pub fn parse(file: &'static str, text: &str) -> Result<Kernel> {
    let lines = text.lines().zip(1..).filter_map(|(text, line)| Line::new(Site { file, line }, text).transpose());
    let mut lines: VecDeque<Line> = lines.collect::<Result<_>>()?;
    let start = Site { file, line: 1 };
    let title = lines.pop_front().ok_or_else(|| Error::at(ErrorKind::Unsupported, start, "there is no kernel here"))?;
    // Each block is opened by a line, so there are no more levels than lines.
    let nesting = lines.iter().map(|line| line.depth).max().unwrap_or(0).min(lines.len());
    stack::with_stack(stack::bytes_for(nesting), start, || Parser::new(title, lines)?.kernel())
}

struct Parser {
    /// What has been read so far. Its values and memories get the text's numbers at the end.
    kernel: Kernel,
    lines: VecDeque<Line>,
    params: HashMap<Label, Param>,
    memories: HashMap<Label, Memory>,
    values: HashMap<Label, Value>,
    memory_numbers: Numbers<Memory>,
    value_numbers: Numbers<Value>,
}

impl Parser {
    fn new(title: Line, lines: VecDeque<Line>) -> Result<Self> {
        Ok(Self {
            kernel: declarations::empty_kernel(title)?,
            lines,
            params: HashMap::new(),
            memories: HashMap::new(),
            values: HashMap::new(),
            memory_numbers: Numbers::new(),
            value_numbers: Numbers::new(),
        })
    }

    fn kernel(mut self) -> Result<Kernel> {
        self.signature()?;
        // The body names the tables that follow it, so those are read first.
        let body_length = self.lines.iter().take_while(|line| line.depth > 0).count();
        let body = self.lines.drain(..body_length).collect();
        self.tables()?;
        self.lines = body;
        self.kernel.body = self.block(1)?;
        if let Some(line) = self.lines.front() {
            return Err(line.error("`give`, `next` and `stop` belong at the end of a branch or a loop"));
        }

        let mut kernel = self.kernel;
        numbers::renumber(&mut kernel, &self.value_numbers, &self.memory_numbers);
        match find_violation(&kernel) {
            Some(violation) => Err(Error::at(ErrorKind::Unsupported, violation.site, violation.message)),
            None => Ok(kernel),
        }
    }

    /// Takes the next line if it has this depth and starts with `keyword`, and gives the rest of it.
    fn line_starting(&mut self, depth: usize, keyword: &str) -> Option<Line> {
        self.lines.pop_front_if(|line| line.depth == depth && !line.is_at_definition() && line.accept(keyword))
    }
}
