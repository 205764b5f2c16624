//! The AXI4-Lite slave. It makes one access at a time, a nibble in each cycle.
//!
//! AXI has the master keep its address and data still until they are taken. So the port takes them only when it is done
//! with them, and needs no copy.
//!
//! | cycle of an access | what happens |
//! | --- | --- |
//! | 0 | It is busy from here on. |
//! | 1 to 8 | `word` is known, and each cycle is a step to the next nibble. |
//! | 2 to 9 | The nibbles are written. |
//! | 3 to 10 | The nibbles that were read are gathered. |
//! | 10 | The request is taken. The answer is offered in the next cycle. |
//!
//! **Invariant.** No access begins while the last one of its direction is unanswered. So the data of a read keeps
//! still, and writes that follow each other leave a gap in which a read can begin.

use crate::netlist::{Builder, Wire};

const NIBBLES: usize = 8;

/// What keeps an access from beginning.
pub(super) struct Holds<'h> {
    pub writes: Wire<'h>,
    /// It holds back reads, and writes to offset zero.
    pub reads_and_start: Wire<'h>,
}

pub(super) struct Access<'h> {
    pub is_busy: Wire<'h>,
    /// A quarter of the offset. It is zero between accesses.
    pub word: Wire<'h>,
    pub steps: Wire<'h>,
    /// A cycle after each step: whether to write, and what. The nibble is zero between accesses.
    pub writes: Wire<'h>,
    pub nibble: Wire<'h>,
    /// Set in the cycle in which the request is taken.
    pub takes_write: Wire<'h>,
    pub takes_read: Wire<'h>,
    /// The lowest byte of a write, and its strobe.
    pub low_byte: Wire<'h>,
    pub has_low_byte: Wire<'h>,
    is_write: Wire<'h>,
}

impl<'h> Access<'h> {
    pub fn new(hw: &'h Builder, address_bits: u32, holds: Holds<'h>) -> Self {
        let [write_word, read_word] = ["awaddr", "araddr"].map(|name| input(hw, name, address_bits).above(2));
        let (data, strobes) = (input(hw, "wdata", 32), input(hw, "wstrb", 4));
        let [busy, answers_write, answers_read] =
            ["busy", "answers_write", "answers_read"].map(|name| hw.state(name, 1, 0));
        let is_held = holds.writes | (holds.reads_and_start & write_word.is(0));
        let wants_write = input(hw, "awvalid", 1) & input(hw, "wvalid", 1) & !*answers_write & !is_held;
        let wants_read = input(hw, "arvalid", 1) & !*answers_read & !holds.reads_and_start;
        let is_write = hw.state("is_write", 1, 0).set_when(!*busy, wants_write);
        let begins = *busy & !busy.delayed_state(1);

        // Each is clear in one cycle, from cycle 1 on. That way round, it is the free reset of a nibble's flip-flops.
        let next = |previous: &Wire<'h>| Some(hw.state("skips", 1, 1).set(*previous));
        let skips: Vec<Wire<'h>> = std::iter::successors(next(&!begins), next).take(NIBBLES + 1).collect();
        let steps = hw.state("steps", 1, 0);
        let steps = steps.set(begins | (*steps & skips[NIBBLES - 1]));
        let nibbles = data.split([4; NIBBLES]).into_iter().zip(&skips);
        let nibbles = nibbles.map(|(nibble, skip)| skip.mux(nibble.like(0), nibble).delayed(1));
        let is_strobed = (0..4).map(|byte| strobes.bit(byte as u32) & !(skips[2 * byte] & skips[2 * byte + 1]));

        let [takes_write, takes_read] = [is_write, !is_write].map(|is_it| (is_it & !skips[NIBBLES]).delayed_state(1));
        busy.set(busy.mux(!(takes_write | takes_read), wants_write | wants_read));
        output(hw, "awready", takes_write);
        output(hw, "wready", takes_write);
        output(hw, "bvalid", answers_write.set(takes_write | (*answers_write & !input(hw, "bready", 1))));
        output(hw, "bresp", hw.constant(0, 2));
        output(hw, "arready", takes_read);
        output(hw, "rvalid", answers_read.set(takes_read | (*answers_read & !input(hw, "rready", 1))));
        output(hw, "rresp", hw.constant(0, 2));
        Self {
            is_busy: *busy,
            word: busy.mux(is_write.mux(write_word, read_word), write_word.like(0)).delayed_state(1).named("word"),
            steps,
            writes: (is_write & hw.any(is_strobed)).delayed_state(1).named("writes"),
            nibble: nibbles.fold(hw.constant(0, 4), |all, nibble| all | nibble).named("nibble"),
            takes_write,
            takes_read,
            low_byte: data.resize(8),
            has_low_byte: strobes.bit(0),
            is_write,
        }
    }

    /// Answers a read with the `or` of two words: one in `nibbles`, and one that is sampled `whole` as the read is
    /// taken.
    pub fn answer(&self, nibbles: Wire<'h>, whole: Wire<'h>) {
        let hw = whole.builder();
        let gathered = hw.register("gathered", 32);
        gathered.set_when((self.steps & !self.is_write).delayed_state(2), hw.concat([gathered.above(4), nibbles]));
        let sampled = hw.register("sampled", whole.width()).set_when(self.takes_read, whole);
        output(hw, "rdata", *gathered | sampled.resize(32));
    }
}

fn input<'h>(hw: &'h Builder, signal: &str, width: u32) -> Wire<'h> {
    hw.input(&format!("s_axi_control_{signal}"), width)
}

fn output(hw: &Builder, signal: &str, wire: Wire<'_>) {
    hw.output(&format!("s_axi_control_{signal}"), wire);
}
