//! Writes the ports and the named nets of a running design to a waveform file.

mod formats;

use super::{Model, Pin, Simulator};
use crate::netlist::{CLOCK, Net, Netlist, Op, Port, Scope};
use crate::verilog::{Namer, identifier};
use cranelift_entity::{EntityRef, SecondaryMap};
use formats::{Declaration, Format, Fst, Vcd};
use std::io;
use std::ops::Range;
use std::path::Path;

/// The two signals that are no nets are declared first.
const CLOCK_SIGNAL: usize = 0;
const CYCLE_SIGNAL: usize = 1;
const FIRST_NET_SIGNAL: usize = 2;

/// A model that brings every named net out to a pin.
pub struct TracedModel {
    pub model: Model,
    declarations: Vec<Declaration>,
    /// In the order of their declarations.
    traced: Vec<Pin>,
}

#[derive(Clone, Default)]
struct Contents<'a> {
    signals: Vec<(&'a str, Pin)>,
    children: Vec<Scope>,
}

impl TracedModel {
    pub fn new(netlist: &Netlist) -> Self {
        let traced = |net: &Net| netlist.nodes[*net].name.is_some() && netlist.nodes[*net].op != Op::Input;
        let mut nets: Vec<Net> = netlist.nodes.keys().filter(traced).collect();
        nets.sort_by_key(|&net| netlist.nodes[net].serial);
        let ports = netlist.outputs.len();
        let mut netlist = netlist.clone();
        netlist.outputs.extend(nets.iter().map(|&net| Port { name: String::new(), net }));
        let model = Model::new(&netlist);

        let pinout = model.pinout.clone();
        let mut contents = SecondaryMap::<Scope, Contents<'_>>::new();
        let (outputs, inner) = pinout.outputs.split_at(ports);
        contents[Scope::new(0)].signals.extend(pinout.inputs.iter().chain(outputs).map(|(name, pin)| (&**name, *pin)));
        for (node, &(_, pin)) in nets.iter().map(|&net| &netlist.nodes[net]).zip(inner) {
            contents[node.scope].signals.extend(node.name.as_deref().map(|name| (name, pin)));
        }
        for (scope, data) in netlist.scopes.iter() {
            data.parent.into_iter().for_each(|parent| contents[parent].children.push(scope));
        }
        let mut traced = Self { model, declarations: Vec::new(), traced: Vec::new() };
        traced.declare(&netlist, &contents, Scope::new(0), &mut Namer::default());
        traced
    }

    fn declare(&mut self, netlist: &Netlist, all: &SecondaryMap<Scope, Contents<'_>>, scope: Scope, outer: &mut Namer) {
        let mut namer = Namer::default();
        let data = &netlist.scopes[scope];
        self.declarations.push(Declaration::Enter(outer.fresh(&identifier(&data.name))));
        let own = if data.parent.is_none() { &[(CLOCK, 1), ("cycle", 64)][..] } else { &[] };
        let nets = all[scope].signals.iter().map(|&(name, pin)| (name, pin.width));
        let signal = |(name, width)| Declaration::Signal(namer.fresh(&identifier(name)), width);
        self.declarations.extend(own.iter().copied().chain(nets).map(signal));
        self.traced.extend(all[scope].signals.iter().map(|&(_, pin)| pin));
        all[scope].children.iter().for_each(|&child| self.declare(netlist, all, child, &mut namer));
        self.declarations.push(Declaration::Leave);
    }
}

/// A file in the making. Time counts from reset, and the signal `cycle` from the launch's start.
pub struct Waveform {
    format: Box<dyn Format>,
    traced: Vec<Pin>,
    /// The pins as they were last written.
    shown: Option<Box<[u64]>>,
    /// The cycles to write; all of them, and what comes before the start, if there is none.
    window: Option<Range<u64>>,
    /// None before the start.
    cycle: Option<u64>,
    period_ps: u64,
    now_ps: u64,
}

impl Waveform {
    /// An FST file if `path` ends in `.fst`, and otherwise a VCD file.
    pub fn create(path: &Path, model: &TracedModel, clock_mhz: u32, window: Option<Range<u64>>) -> io::Result<Self> {
        let format: Box<dyn Format> = match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("fst") => {
                Box::new(Fst::create(path, &model.declarations)?)
            }
            _ => Box::new(Vcd::create(path, &model.declarations)?),
        };
        let period_ps = 1_000_000 / u64::from(clock_mhz);
        Ok(Self { format, traced: model.traced.clone(), shown: None, window, cycle: None, period_ps, now_ps: 0 })
    }

    /// The next sample is cycle 0.
    pub fn start(&mut self) {
        self.cycle = Some(0);
    }

    /// Adds the cycle that `sim`, which was started from the traced model, has just run.
    pub fn sample(&mut self, sim: &Simulator) -> io::Result<()> {
        if self.window.as_ref().is_none_or(|window| self.cycle.is_some_and(|cycle| window.contains(&cycle))) {
            self.write(&sim.pins().words)?;
        }
        (self.cycle, self.now_ps) = (self.cycle.map(|cycle| cycle + 1), self.now_ps + self.period_ps);
        Ok(())
    }

    fn write(&mut self, words: &[u64]) -> io::Result<()> {
        self.format.advance(self.now_ps)?;
        self.format.change(CLOCK_SIGNAL, b"1")?;
        self.cycle.map_or(Ok(()), |cycle| self.format.change(CYCLE_SIGNAL, &digits(&[cycle], 64)))?;
        for (signal, pin) in (FIRST_NET_SIGNAL..).zip(&self.traced) {
            if self.shown.as_ref().is_none_or(|shown| shown[pin.words()] != words[pin.words()]) {
                self.format.change(signal, &digits(&words[pin.words()], pin.width))?;
            }
        }
        self.shown = Some(words.into());
        self.format.advance(self.now_ps + self.period_ps / 2)?;
        self.format.change(CLOCK_SIGNAL, b"0")
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.shown.is_none() {
            // Readers refuse a file with no time in it.
            self.format.advance(self.now_ps + self.period_ps)?;
            self.format.change(CLOCK_SIGNAL, b"0")?;
        }
        self.format.finish()
    }
}

/// `0` or `1` for each bit, the most significant first.
fn digits(words: &[u64], width: u32) -> Vec<u8> {
    (0..width as usize).rev().map(|bit| b'0' + (words[bit / 64] >> (bit % 64) & 1) as u8).collect()
}
