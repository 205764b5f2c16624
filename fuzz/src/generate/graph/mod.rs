//! Cases with stream ports, tasks and channels.
//!
//! The native run of each ends, or starves, by construction:
//!
//! - The tasks of a scope form no cycle, and each owns its ends and takes the end of a stream in its stride.
//! - The cycles are those of a [`Service`], whose client receives as often as it sends.
//! - Every loop has a bounded count, or takes an item in each iteration.
//!
//! Hardware may also deadlock for lack of depth, but only where paths part and meet again: see [`Depths`].
//!
//! rustc takes most of a case's time, so the code computes with `u32` alone, and mostly with operators.

mod items;
mod network;
mod statements;
mod task;

use super::launch::{Launch, Style};
use super::{Generator, Variable};
use crate::code::Code;
use crate::scalar::Scalar;
use items::Item;

const FRAME: &str = "\
use sopencl::prelude::*;
use sopencl::stream::*;
use sopencl_fuzz::harness::*;

$#[kernel(group = [1])]
fn subject$($) {
$}

#[cfg_attr(test, test)]
pub fn case() -> Outcome {
let trial = $;
check_graph!($, trial, ($))
}
";

/// How the channels of a case get their depths.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Depths {
    /// No two paths join the same tasks, so any depths do.
    Any,
    /// Each has room for all that is ever sent.
    Ample,
    /// Small ones first. If they deadlock, the kernel is built again with `AMPLE`.
    Tried,
}

/// One end of a channel or of a port, or an array of such ends.
#[derive(Clone)]
struct End {
    name: String,
    item: Item,
    /// The length of the array.
    width: Option<u32>,
    /// Whether the variable holds a `&mut`.
    is_borrowed: bool,
    /// Its entry in [`Graph::sent`].
    stream: usize,
}

#[derive(Clone)]
struct Buffer {
    name: String,
    /// A power of two.
    len: u32,
    is_written: bool,
}

/// A cycle that answers each request once, and has `tokens` answers ahead.
#[derive(Clone)]
struct Service {
    requests: End,
    answers: End,
    tokens: u32,
}

/// What a task has to work with.
#[derive(Clone, Default)]
struct Holdings {
    receivers: Vec<End>,
    senders: Vec<End>,
    buffers: Vec<Buffer>,
    services: Vec<Service>,
}

struct Graph<'a> {
    generator: &'a mut Generator,
    depths: Depths,
    /// Whether an input has beats, so that the launch may starve.
    may_starve: bool,
    /// For each stream, a bound on its items.
    sent: Vec<u32>,
    tasks_left: u32,
    faults_left: u32,
}

impl Generator {
    pub(super) fn graph_case(&mut self, icarus: bool) -> Code {
        self.launch = Launch::new(Style::Task, vec![1], vec![1]);
        (self.board, self.faults_left, self.scope.repeats) = (None, 0, 1);
        let depths = self.weighted(&[(4, Depths::Any), (3, Depths::Ample), (1, Depths::Tried)]);
        let (may_starve, tasks_left) = (self.one_in(4), self.pick(&[0, 0, 1, 2, 2, 2, 3, 3, 4, 6]));
        // Whether a task that waits for room behind a starved one reaches its fault depends on the depths.
        let faults_left = u32::from(self.one_in(6) && (!may_starve || depths == Depths::Ample));
        Graph { generator: self, depths, may_starve, sent: Vec::new(), tasks_left, faults_left }.case(icarus)
    }
}

impl Graph<'_> {
    fn case(&mut self, icarus: bool) -> Code {
        let may_fault = self.faults_left > 0;
        let is_free_running = self.generator.one_in(if self.may_starve { 2 } else { 8 });
        let mut held = Holdings::default();
        let mut parameters = vec![self.value_parameter()];
        for at in 0..self.generator.between(self.may_starve.into()..=2) {
            let is_beat = self.may_starve && (at == 0 || self.generator.one_in(2));
            parameters.push(self.input(is_beat, &mut held));
        }
        for _ in 0..self.generator.between(self.may_starve.into()..=2) {
            let item = self.item(true);
            let end = self.end(item, None);
            parameters.push((format!("mut @{}: Sender<{}>", end.name, item.name), "channel().0".into()));
            held.senders.push(end);
        }
        for _ in 0..if is_free_running { 0 } else { self.generator.pick(&[0, 0, 1, 2, 3]) } {
            parameters.push(self.buffer_parameter(&mut held));
        }
        let result = self.generator.name('m');
        // A launch that starves may not write memory.
        let report = if is_free_running || self.may_starve || self.generator.one_in(2) {
            parameters.push((format!("@{result}: Sender<u32>"), "channel().0".into()));
            format!("{result}.send($);")
        } else {
            parameters.push((format!("@{result}: &mut [u32]"), "&mut [0]".into()));
            format!("{result}[0] = $;")
        };
        let (mut body, digest) = self.body(held, 0);
        body.push(Code::statement(report, [digest]));

        let (declarations, arguments): (Vec<_>, Vec<_>) = parameters.into_iter().unzip();
        let kernels = if self.depths == Depths::Tried { "subject<false> | subject<true>" } else { "subject" };
        let parts = [
            Code::joined(std::mem::take(&mut self.generator.items), ""),
            Code::text(self.generics()),
            Code::text(declarations.join(", ")),
            Code::block(body),
            self.generator.graph_trial(may_fault, icarus, is_free_running),
            Code::text(kernels),
            Code::text(arguments.join(", ")),
        ];
        Code::fixed(FRAME, parts)
    }

    fn generics(&self) -> &'static str {
        if self.depths == Depths::Tried { "<const AMPLE: bool>" } else { "" }
    }

    /// A declaration and its argument, as those below give too.
    fn value_parameter(&mut self) -> (String, String) {
        let name = self.generator.name('v');
        self.generator.scope.variables.push(Variable::new(&name, Scalar::U32));
        (format!("@{name}: u32"), Scalar::U32.literal(&mut self.generator.rng))
    }

    fn input(&mut self, is_beat: bool, held: &mut Holdings) -> (String, String) {
        let item = if is_beat { self.generator.pick(&items::BEATS) } else { self.item(false) };
        let end = self.end(item, None);
        let len = self.generator.pick(&[u32::from(!is_beat), 2, 7, 20, 20, 45, 130]);
        self.sent[end.stream] = len;
        let (element, seed) = (item.pack.replace('$', "d.integer(32) as u32"), self.generator.between(0..=9999));
        let declaration = format!("mut @{}: Receiver<{}>", end.name, item.name);
        held.receivers.push(end);
        (declaration, format!("Receiver::from(buffer({len}, {seed}, |d| {element}))"))
    }

    fn buffer_parameter(&mut self, held: &mut Holdings) -> (String, String) {
        let (name, len) = (self.generator.name('m'), self.generator.pick(&[4, 16, 64, 64, 256]));
        let is_written = !self.may_starve && !self.generator.one_in(3);
        let (borrow, seed) = (if is_written { "&mut " } else { "&" }, self.generator.between(0..=9999));
        let declaration = format!("@{name}: {borrow}[u32]");
        held.buffers.push(Buffer { name, len, is_written });
        (declaration, format!("{borrow}buffer({len}, {seed}, |d| d.integer(32) as u32)"))
    }

    /// An end of a new stream.
    fn end(&mut self, item: Item, width: Option<u32>) -> End {
        self.sent.push(0);
        End { name: self.generator.name('m'), item, width, is_borrowed: false, stream: self.sent.len() - 1 }
    }

    /// Runs `write`, then undoes what it did to the scope.
    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.generator.scope.clone();
        let written = write(self);
        self.generator.scope = outer;
        written
    }

    /// Runs `write` for code that runs up to `times` as often as that around it.
    fn repeated<T>(&mut self, times: u32, write: impl FnOnce(&mut Self) -> T) -> T {
        self.nested(|this| {
            this.generator.scope.repeats *= times.max(1);
            write(this)
        })
    }

    /// The name of a new `u32` in scope.
    fn bind(&mut self, mutable: bool) -> String {
        let name = self.generator.name('v');
        self.generator.scope.variables.push(Variable { mutable, ..Variable::new(&name, Scalar::U32) });
        name
    }
}
