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
//! | from 0x10 | the registers of the [`ControlSpec`] |
//!
//! **Ports.** One write and one read are served at a time. A write is taken in the cycle after its address and its data
//! are both offered, and answered in the next. A read is answered two cycles after its address is taken. Other offsets
//! read as zero and ignore writes. The design sees a pulse on `start`, and answers with one on `done`.
//!
//! **Invariant.** Each launch has one start pulse, since the start bit is ignored while one runs. No end is missed:
//! where `done` comes in the cycle of a read or a toggle that would clear its bit, setting wins. The arguments are not
//! copied at the start, so the host must leave them alone until the end.

pub mod sizes;

use crate::bits_for;
use crate::netlist::{Builder, Wire};

const CONTROL: u32 = 0x00;
pub const GLOBAL_ENABLE: u32 = 0x04;
pub const INTERRUPT_ENABLE: u32 = 0x08;
pub const INTERRUPT_STATUS: u32 = 0x0C;

/// The 32-bit registers from 0x10 up, by byte offset.
pub struct ControlSpec<'h> {
    /// Named registers that the host writes and can read back. They reset to zero.
    pub writable: Vec<(u32, String)>,
    pub readable: Vec<(u32, Wire<'h>)>,
    /// The first offset past the last register.
    pub end: u32,
    pub inspection: Inspection<'h>,
}

/// Lets the design read the registers through the host's multiplexer, which saves it one of its own.
pub struct Inspection<'h> {
    /// While this is set, the host's reads wait, and so does its write to the register at 0x00.
    pub is_active: Wire<'h>,
    /// A quarter of the offset to read.
    pub word: Wire<'h>,
}

pub struct Control<'h> {
    /// Pulses when a launch begins.
    pub start: Wire<'h>,
    /// The registers of [`ControlSpec::writable`], in its order.
    pub words: Vec<Wire<'h>>,
    /// For each of them: set in the cycle that writes it.
    pub writes: Vec<Wire<'h>>,
    /// The register that an active [`Inspection`] named two cycles earlier.
    pub inspected: Wire<'h>,
}

/// Builds the registers, the port and `interrupt`. A pulse on `done` ends the launch.
pub fn build<'h>(hw: &'h Builder, spec: &ControlSpec<'h>, done: Wire<'h>) -> Control<'h> {
    hw.module("control", "The AXI4-Lite control registers.", || {
        let address_bits = bits_for(u64::from(spec.end.max(INTERRUPT_STATUS + 4)) - 1);
        let write = Write::accept(hw, address_bits, spec.inspection.is_active);
        let read = Read::accept(hw, address_bits, &spec.inspection);
        let (start, status) = launch(hw, &write, read.is_at(CONTROL), done);
        let words: Vec<_> = spec.writable.iter().map(|(offset, name)| write.register(name, *offset, 32)).collect();

        let mut registers = vec![(CONTROL, status)];
        registers.extend(interrupt(hw, &write, done));
        registers.extend(spec.writable.iter().map(|(offset, _)| *offset).zip(words.iter().copied()));
        registers.extend(&spec.readable);
        let inspected = read.answer(hw, &registers).delayed(1).named("inspected");
        let writes = spec.writable.iter().map(|&(offset, _)| write.is_at(offset)).collect();
        Control { start, words, writes, inspected }
    })
}

/// The start pulse and the register at [`CONTROL`].
fn launch<'h>(hw: &'h Builder, write: &Write<'h>, is_read: Wire<'h>, done: Wire<'h>) -> (Wire<'h>, Wire<'h>) {
    let running = hw.state("running", 1, 0);
    let finished = hw.state("finished", 1, 0);
    let begins = write.reaches(CONTROL, 0) & write.data.bit(0) & !*running;
    let running = running.set(begins | (*running & !done));
    let finished = finished.set(done | (*finished & !is_read));
    (begins.delayed_state(1).named("start"), hw.concat([running, finished, !running, finished]))
}

/// Drives `interrupt`, and gives its three registers.
fn interrupt<'h>(hw: &'h Builder, write: &Write<'h>, done: Wire<'h>) -> [(u32, Wire<'h>); 3] {
    let global = write.register("global_enable", GLOBAL_ENABLE, 1);
    let enabled = write.register("interrupt_enable", INTERRUPT_ENABLE, 2);
    let pending = hw.state("interrupt_status", 2, 0);
    let toggled = write.reaches(INTERRUPT_STATUS, 0).mux(*pending ^ write.data.resize(2), *pending);
    let pending = pending.set(toggled | (enabled & done.spread(2)));
    hw.output("interrupt", (global & pending.any_set()).delayed_state(1));
    [(GLOBAL_ENABLE, global), (INTERRUPT_ENABLE, enabled), (INTERRUPT_STATUS, pending)]
}

fn input<'h>(hw: &'h Builder, signal: &str, width: u32) -> Wire<'h> {
    hw.input(&format!("s_axi_control_{signal}"), width)
}

fn output(hw: &Builder, signal: &str, wire: Wire<'_>) {
    hw.output(&format!("s_axi_control_{signal}"), wire);
}

/// The write channels. Address and data are taken together, in the cycle after both are offered.
struct Write<'h> {
    happens: Wire<'h>,
    word: Wire<'h>,
    data: Wire<'h>,
    strobes: Wire<'h>,
}

impl<'h> Write<'h> {
    fn accept(hw: &'h Builder, address_bits: u32, holds_start: Wire<'h>) -> Self {
        let taking = hw.state("taking_write", 1, 0);
        let answering = hw.state("answering_write", 1, 0);
        let offered = input(hw, "awvalid", 1) & input(hw, "wvalid", 1);
        let word = input(hw, "awaddr", address_bits).above(2);
        let waits = holds_start & word.is(u64::from(CONTROL / 4));
        let happens = taking.set(offered & !waits & !*taking & !*answering);
        output(hw, "awready", happens);
        output(hw, "wready", happens);
        output(hw, "bvalid", answering.set(happens | (*answering & !input(hw, "bready", 1))));
        output(hw, "bresp", hw.constant(0, 2));
        Self { happens, word, data: input(hw, "wdata", 32), strobes: input(hw, "wstrb", 4) }
    }

    fn is_at(&self, offset: u32) -> Wire<'h> {
        self.happens & self.word.is(u64::from(offset / 4))
    }

    /// Whether this cycle writes the given byte of the register at `offset`.
    fn reaches(&self, offset: u32, byte: u32) -> Wire<'h> {
        self.is_at(offset) & self.strobes.bit(byte)
    }

    fn register(&self, name: &str, offset: u32, width: u32) -> Wire<'h> {
        let hw = self.data.builder();
        let byte = |byte: u32| {
            let bits = (width - 8 * byte).min(8);
            hw.state(name, bits, 0).set_when(self.reaches(offset, byte), self.data.slice(8 * byte, bits))
        };
        hw.concat((0..width.div_ceil(8)).map(byte)).named(name)
    }
}

/// The read channels. The register is sampled in the cycle after its address is taken.
struct Read<'h> {
    happens: Wire<'h>,
    word: Wire<'h>,
}

impl<'h> Read<'h> {
    fn accept(hw: &'h Builder, address_bits: u32, inspection: &Inspection<'h>) -> Self {
        let busy = hw.state("reading", 1, 0);
        let answering = hw.state("answering_read", 1, 0);
        let ready = !*busy & !inspection.is_active;
        let taken = input(hw, "arvalid", 1) & ready;
        let answered = *answering & input(hw, "rready", 1);
        let happens = taken.delayed_state(1);
        busy.set(taken | (*busy & !answered));
        output(hw, "arready", ready);
        output(hw, "rvalid", answering.set(happens | (*answering & !answered)));
        output(hw, "rresp", hw.constant(0, 2));
        let word = input(hw, "araddr", address_bits).above(2);
        Self { happens, word: inspection.is_active.mux(inspection.word.resize(word.width()), word).delayed(1) }
    }

    fn is_at(&self, offset: u32) -> Wire<'h> {
        self.happens & self.word.is(u64::from(offset / 4))
    }

    /// Gives the register at `word`, whether or not the host is reading it.
    fn answer(&self, hw: &'h Builder, registers: &[(u32, Wire<'h>)]) -> Wire<'h> {
        let mut words = vec![hw.constant(0, 32); 1 << self.word.width()];
        for &(offset, value) in registers {
            words[offset as usize / 4] = value.resize(32);
        }
        let chosen = self.word.pick(&words);
        output(hw, "rdata", hw.register("read_data", 32).set_when(self.happens, chosen));
        chosen
    }
}
