//! Runs a card's FPGAs side by side, feeds each its descriptors over the one link, and collects what comes back.

use super::in_bytes;
use super::job::Job;
use super::program::Order;
use super::tuning::BACKLOG;
use crate::sim::bench::{Bench, Failure};
use crate::sim::hardware::Hardware;
use crate::sim::settings::Settings;
use crate::sim::wait::STRETCH;
use crate::sim::watchdog::Watchdog;
use crate::sim::{Profile, Run, faults};
use hdl_lib::card::{CardProbes, Descriptor, Wiring, Written};
use hdl_lib::sim::Pin;
use hdl_lib::sim::axi::{Control, Device, known};
use hdl_lib::sim::card::{Banks, Link, LinkSettings, Packet};
use sopencl_compiler::interface::registers::{BUS_FAULT, CONTROL, FAULT};
use sopencl_compiler::system::card::Layout;
use sopencl_compiler::{Error, ErrorKind, Result, Site};

pub struct Outcome {
    pub run: Run,
    pub fpgas: Vec<Returns>,
    /// The cycles in which a kernel was running.
    pub running: u64,
}

/// What one FPGA leaves. Each list has an entry for each channel.
pub struct Returns {
    pub banks: Banks,
    pub sent: Vec<usize>,
    pub fetched: Vec<Vec<u8>>,
    pub journals: Vec<Vec<Written>>,
    pub spilled_words: Vec<u64>,
}

/// The error for an access outside the buffers, which only a design without bounds checks can make.
pub fn stray(kernel: Site) -> Error {
    let message = "the card refused an access outside the buffers. `verify`, or `bounds_checks(true)`, finds the line";
    Error::at(ErrorKind::OutOfBounds, kernel, message)
}

pub fn run(
    hardware: &Hardware,
    layout: &Layout,
    settings: &Settings<'_>,
    registers: &[(u32, u32)],
    jobs: Vec<Job<'_>>,
) -> Result<Outcome> {
    let accelerator = &hardware.accelerator;
    let card = layout.card.facts();
    let unwatched = Settings { engine: settings.engine, ..Settings::default() };
    let fpga = |(index, job)| Fpga::new(hardware, layout, if index == 0 { settings } else { &unwatched }, job);
    let mut fpgas = jobs.into_iter().enumerate().map(fpga).collect::<Result<Vec<_>>>()?;
    let timing =
        LinkSettings { is_full_duplex: card.full_duplex, latency: card.link_latency, stalls: settings.memory.stalls };
    let link = Link::new(fpgas[0].bench.sim.pins().pinout(), fpgas.len(), timing);
    let mut host = Host { hardware, settings, fpgas: &mut fpgas, link, cycles: 0, running: 0 };
    host.launch(registers).map_err(|failure| failure.into_error(accelerator.signature.site))?;

    let Host { cycles, running, .. } = host;
    let run = Run {
        bytes_read: fpgas.iter().flat_map(|fpga| &fpga.returns.sent).sum::<usize>() as u64,
        bytes_written: fpgas.iter().map(|fpga| fpga.received).sum::<usize>() as u64,
        ..Run::new(accelerator, cycles, Profile::new(accelerator, &fpgas[0].bench, cycles))
    };
    Ok(Outcome { run, fpgas: fpgas.into_iter().map(Fpga::finish).collect::<Result<_>>()?, running })
}

struct Host<'a, 'f> {
    hardware: &'a Hardware,
    settings: &'a Settings<'a>,
    fpgas: &'a mut [Fpga<'f>],
    link: Link,
    cycles: u64,
    running: u64,
}

impl Host<'_, '_> {
    fn launch(&mut self, registers: &[(u32, u32)]) -> std::result::Result<(), Failure> {
        let accelerator = &self.hardware.accelerator;
        let mut control = Control::new(self.fpgas[0].bench.sim.pins().pinout(), self.settings.memory.stalls);
        for Fpga { bench, .. } in &mut *self.fpgas {
            registers
                .iter()
                .chain(&[(CONTROL, 1)])
                .try_for_each(|&(offset, word)| control.write(bench, offset, word))?;
            bench.mark_start();
        }
        let mut watchdog = Watchdog::new(accelerator, self.settings);
        while !self.is_done() {
            // One FPGA may be waiting for the link while another computes.
            let iterations: u64 = self.fpgas.iter().map(|fpga| watchdog.iterations(&fpga.bench)).sum();
            let busy = self.fpgas.iter().find(|fpga| !fpga.is_done).unwrap_or(&self.fpgas[0]);
            watchdog.check(&busy.bench, self.cycles, iterations + self.link.beats())?;
            let stop = self.cycles.saturating_add(STRETCH).min(watchdog.deadline(self.cycles));
            while !self.is_done() && self.cycles < stop {
                self.cycle()?;
            }
            self.settings.progress.iter().for_each(|report| report(self.cycles));
        }
        for Fpga { bench, .. } in &mut *self.fpgas {
            match control.read(bench, FAULT)? {
                0 => {}
                BUS_FAULT => return Err(stray(accelerator.signature.site).into()),
                code => return Err(faults::error(accelerator, code).into()),
            }
        }
        Ok(())
    }

    fn is_done(&self) -> bool {
        self.fpgas.iter().all(|fpga| fpga.is_done) && self.link.is_drained()
    }

    fn cycle(&mut self) -> std::result::Result<(), Failure> {
        let link = &mut self.link;
        let mut is_running = false;
        link.advance();
        while let Some(packet) = link.receive() {
            self.fpgas[packet.fpga].take(&packet);
        }
        for (index, fpga) in self.fpgas.iter_mut().enumerate() {
            while link.backlog(index) < BACKLOG && fpga.give(link, index) {}
            let Fpga { bench, returns: Returns { banks, .. }, .. } = fpga;
            link.drive(index, bench.pins_mut());
            banks.drive(bench.pins_mut());
            bench.cycle()?;
            link.observe(index, bench.sim.pins())?;
            banks.observe(bench.sim.pins())?;
            is_running |= bench.sim.probe(fpga.probes.running);
            fpga.is_done = known(bench.sim.pins(), fpga.interrupt)? != 0;
        }
        self.cycles += 1;
        self.running += u64::from(is_running);
        Ok(())
    }
}

struct Fpga<'a> {
    bench: Bench<'a>,
    probes: &'a CardProbes,
    interrupt: Pin,
    wiring: Wiring,
    job: Job<'a>,
    /// The next order of the program.
    next: usize,
    returns: Returns,
    /// The bytes of arrays that were asked for, and those that have come.
    asked: usize,
    received: usize,
    is_done: bool,
}

impl<'a> Fpga<'a> {
    fn new(hardware: &'a Hardware, layout: &Layout, settings: &'a Settings<'_>, job: Job<'a>) -> Result<Self> {
        let bench = Bench::new(hardware, settings, Vec::new())?;
        let wiring = layout.card.facts().wiring();
        let mut banks = Banks::new(bench.sim.pins().pinout(), wiring, job.banks.clone());
        for (home, bytes) in &job.resting {
            banks.contents(home.bank).bytes_mut(in_bytes(&home.words, wiring.word_bytes())).copy_from_slice(bytes);
        }
        let channels = layout.channels.len();
        let fetched = vec![Vec::new(); channels];
        let journals = vec![Vec::new(); channels];
        let returns = Returns { banks, sent: vec![0; channels], fetched, journals, spilled_words: Vec::new() };
        let probes = hardware.accelerator.probes.card.as_ref().expect("a design for a card has its probes");
        let interrupt = bench.sim.port("interrupt");
        Ok(Self { bench, probes, interrupt, wiring, job, next: 0, returns, asked: 0, received: 0, is_done: false })
    }

    /// Follows the next order, and tells whether it could.
    fn give(&mut self, link: &mut Link, index: usize) -> bool {
        match self.job.program.get(self.next) {
            Some(Order::Give(descriptor)) => self.send(link, index, *descriptor),
            Some(Order::Await) if self.received == self.asked => {}
            Some(Order::Await) | None => return false,
        }
        self.next += 1;
        true
    }

    fn send(&mut self, link: &mut Link, index: usize, descriptor: Descriptor) {
        if let Descriptor::Fetch(_, fields) = descriptor {
            self.asked += fields.words as usize * self.wiring.word_bytes();
        }
        let [words, padding] = self.job.payload(descriptor, self.wiring, &mut self.returns.sent);
        link.send(index, &[&descriptor.encode(), words, padding]);
    }

    fn take(&mut self, Packet { id, user: is_journal, bytes, .. }: &Packet) {
        if *is_journal {
            self.returns.journals[*id].push(Written::decode(bytes));
        } else {
            self.returns.fetched[*id].extend_from_slice(bytes);
            self.received += bytes.len();
        }
    }

    fn finish(self) -> Result<Returns> {
        let spilled_words = self.probes.spills.iter().map(|&probe| self.bench.sim.count(probe)).collect();
        self.bench.finish()?;
        Ok(Returns { spilled_words, ..self.returns })
    }
}
