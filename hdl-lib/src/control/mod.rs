//! The control registers of a Vitis RTL kernel, on the AXI4-Lite port `s_axi_control_`.
//!
//! The host writes a launch's arguments here, starts it, and learns of its end by polling or by an interrupt.
//!
//! | offset | bits |
//! | --- | --- |
//! | 0x00 | 0 start (write 1; clears when the launch ends), 1 done and 3 ready (clear on read), 2 idle |
//! | 0x04 | 0 global interrupt enable |
//! | 0x08 | 0 done and 1 ready raise an interrupt |
//! | 0x0C | the same bits, set while the interrupt is pending; writing 1 toggles |
//! | 0x10 | the design's own status, read-only |
//! | from 0x18 | the registers of the [`ControlSpec`] |
//!
//! The design never sees those registers, which lie in a RAM. It sees the results of a [`Program`] on them. That runs
//! after each write, bit by bit, and this *setup* is how work that is needed once a launch takes so few LUTs.
//!
//! **Ports.** An access takes twelve cycles. Other offsets read as zero and ignore writes. A further write begins the
//! setup again, but reads and the start wait for its end. The design sees a pulse on `start`, and answers with one on
//! `done`.
//!
//! **Invariant.** Each launch has one start pulse, since the start bit is ignored while one runs. No end is missed:
//! where `done` comes in the cycle of a read or a toggle that would clear its bit, setting wins. From `start` to `done`
//! the results keep still, and are those for the registers as they were at the start: no launch begins while the
//! results are stale, and no setup runs during a launch.

mod file;
mod passes;
mod port;
mod program;
mod serial;
pub mod sizes;

pub use program::{Program, Term};

use crate::bits_for;
use crate::netlist::{Builder, Wire};
use file::File;
use passes::Passes;
use port::{Access, Holds};
use serial::Serial;

const CONTROL: u32 = 0x00;
pub const GLOBAL_ENABLE: u32 = 0x04;
pub const INTERRUPT_ENABLE: u32 = 0x08;
pub const INTERRUPT_STATUS: u32 = 0x0C;

pub struct ControlSpec<'h, 'a> {
    /// What the host reads at 0x10.
    pub status: Wire<'h>,
    /// The byte offsets of the registers that the host writes and can read back. They reset to zero. One that is not at
    /// a multiple of eight must follow another.
    pub writable: &'a [u32],
    /// The first offset past the last register.
    pub end: u32,
    pub program: &'a Program,
    /// What the design needs of the program.
    pub results: &'a [Term],
}

pub struct Control<'h> {
    /// Pulses when a launch begins.
    pub start: Wire<'h>,
    /// Those of [`ControlSpec::results`], in its order. They mean nothing between launches.
    pub results: Vec<Wire<'h>>,
    /// How long the setup takes, from the answer to the last write.
    pub setup_cycles: u32,
}

/// Builds the registers, the port and `interrupt`. A pulse on `done` ends the launch.
pub fn build<'h>(hw: &'h Builder, spec: &ControlSpec<'h, '_>, done: Wire<'h>) -> Control<'h> {
    hw.module("control", "The AXI4-Lite control registers.", || {
        let running = hw.state("running", 1, 0);
        let stale = hw.state("stale", 1, 1);
        let needs_setup = *stale & !*running;
        let is_clearing = hw.forward(1);
        let address_bits = bits_for(u64::from(spec.end.max(0x20)) - 1);
        let access = Access::new(hw, address_bits, Holds { writes: *is_clearing, reads_and_start: needs_setup });

        let mut passes = Passes::new(needs_setup & !access.is_busy);
        let mut file = File::new(spec.writable, &access, &mut passes);
        is_clearing.drive(file.is_clearing);
        let results = hw.module("setup", "Works out what a launch needs of its arguments, bit by bit.", || {
            let mut serial = Serial::new(hw, spec.program, &mut file, &mut passes);
            spec.results.iter().map(|&term| serial.held(term)).collect()
        });
        let (is_set_up, setup_cycles) = passes.finish();
        let is_past_interrupts = access.word.above(2).any_set();
        stale.set((access.takes_write & is_past_interrupts) | (*stale & !is_set_up));

        let low = LowRegisters { access: &access, is_reached: (!is_past_interrupts).delayed_state(1) };
        let begins = low.is_written(CONTROL) & access.low_byte.bit(0) & !*running & !*stale;
        let running = running.set(begins | (*running & !done));
        let finished = hw.state("finished", 1, 0);
        let finished = finished.set(done | (*finished & !(access.takes_read & low.is_at(CONTROL))));
        let [global, enabled, pending] = interrupt(hw, &low, done);
        let registers = [hw.concat([running, finished, !running, finished]), global, enabled, pending];
        let chosen = access.word.resize(2).pick(&registers.map(|register| register.resize(4)));
        let width = spec.status.width().max(chosen.width());
        let gated = |is_it: Wire<'h>, value: Wire<'h>| is_it.mux(value, value.like(0)).resize(width);
        access.answer(file.read, gated(low.is_reached, chosen) | gated(access.word.is(4), spec.status));
        Control { start: begins.delayed_state(1).named("start"), results, setup_cycles }
    })
}

/// The four registers below 0x10, which are flip-flops.
struct LowRegisters<'h, 'a> {
    access: &'a Access<'h>,
    is_reached: Wire<'h>,
}

impl<'h> LowRegisters<'h, '_> {
    fn is_at(&self, offset: u32) -> Wire<'h> {
        self.is_reached & self.access.word.resize(2).is(u64::from(offset / 4))
    }

    fn is_written(&self, offset: u32) -> Wire<'h> {
        self.access.takes_write & self.access.has_low_byte & self.is_at(offset)
    }
}

/// Drives `interrupt`, and gives its three registers.
fn interrupt<'h>(hw: &'h Builder, low: &LowRegisters<'h, '_>, done: Wire<'h>) -> [Wire<'h>; 3] {
    let data = low.access.low_byte;
    let global = hw.state("global_enable", 1, 0).set_when(low.is_written(GLOBAL_ENABLE), data.resize(1));
    let enabled = hw.state("interrupt_enable", 2, 0).set_when(low.is_written(INTERRUPT_ENABLE), data.resize(2));
    let pending = hw.state("interrupt_status", 2, 0);
    let toggled = low.is_written(INTERRUPT_STATUS).mux(*pending ^ data.resize(2), *pending);
    let pending = pending.set(toggled | (enabled & done.spread(2)));
    hw.output("interrupt", (global & pending.any_set()).delayed_state(1));
    [global, enabled, pending]
}
