//! Makes the nodes of a netlist: ports, state and scopes. Operators are on [`Wire`].

use super::{
    Net, Netlist, NetlistError, Node, Op, Port, Probe, Ram, RamData, Scope, ScopeData, Site, Wire, Write, finish,
};
use std::cell::{Cell, RefCell};
use std::ops::Deref;

/// A netlist under construction. Nets of width zero are legal here and vanish.
///
/// Misuse, such as operands of different widths, is a bug in the caller and panics.
pub struct Builder {
    pub(super) netlist: RefCell<Netlist>,
    scope: Cell<Scope>,
    site: Cell<Option<Site>>,
}

impl Builder {
    /// Starts a design whose top module is called `name`.
    pub fn new(name: &str, comment: &str) -> Self {
        let mut netlist = Netlist::default();
        let top =
            netlist.scopes.push(ScopeData { name: name.into(), comment: comment.into(), parent: None, site: None });
        Self { netlist: RefCell::new(netlist), scope: Cell::new(top), site: Cell::new(None) }
    }

    pub fn finish(self) -> Result<Netlist, NetlistError> {
        finish::finish(self.netlist.into_inner())
    }

    /// Builds a child module of the current one.
    pub fn module<T>(&self, name: &str, comment: &str, build: impl FnOnce() -> T) -> T {
        let data = ScopeData {
            name: name.into(),
            comment: comment.into(),
            parent: Some(self.scope.get()),
            site: self.site.get(),
        };
        let scope = self.netlist.borrow_mut().scopes.push(data);
        self.within(scope, build)
    }

    /// Adds to a module that was begun earlier.
    pub fn within<T>(&self, scope: Scope, build: impl FnOnce() -> T) -> T {
        let outer = self.scope.replace(scope);
        let built = build();
        self.scope.set(outer);
        built
    }

    /// Marks what `build` makes as being for `site`, so that a timing report can name the line.
    pub fn for_site<T>(&self, site: Site, build: impl FnOnce() -> T) -> T {
        let outer = self.site.replace(Some(site));
        let built = build();
        self.site.set(outer);
        built
    }

    pub fn current_scope(&self) -> Scope {
        self.scope.get()
    }

    pub(super) fn node(&self, op: Op, width: u32) -> Wire<'_> {
        let op = if width == 0 { Op::Constant(0) } else { op };
        let nodes = &mut self.netlist.borrow_mut().nodes;
        let net = nodes.push(Node {
            op,
            width,
            scope: self.scope.get(),
            name: None,
            serial: nodes.len() as u32,
            site: self.site.get(),
        });
        Wire { hw: self, net, width }
    }

    pub(super) fn wire(&self, net: Net) -> Wire<'_> {
        Wire { hw: self, net, width: self.netlist.borrow().nodes[net].width }
    }

    /// An input of the top module, from any scope.
    pub fn input(&self, name: &str, width: u32) -> Wire<'_> {
        let wire = self.within(Scope(0), || self.node(Op::Input, width)).named(name);
        self.netlist.borrow_mut().inputs.push(Port { name: name.into(), net: wire.net });
        wire
    }

    /// An output of the top module, from any scope.
    pub fn output(&self, name: &str, wire: Wire<'_>) {
        self.netlist.borrow_mut().outputs.push(Port { name: name.into(), net: wire.net });
    }

    pub fn probe(&self, bit: Wire<'_>) -> Probe {
        assert_eq!(bit.width, 1, "a probe is one bit");
        self.netlist.borrow_mut().probes.push(bit.net)
    }

    /// The low `width` bits of `bits`.
    pub fn constant(&self, bits: u64, width: u32) -> Wire<'_> {
        self.node(Op::Constant(bits & crate::mask(width)), width)
    }

    pub fn bit(&self, set: bool) -> Wire<'_> {
        self.constant(u64::from(set), 1)
    }

    /// Least significant part first.
    pub fn concat<'h>(&'h self, parts: impl IntoIterator<Item = Wire<'h>>) -> Wire<'h> {
        let parts: Vec<Wire<'h>> = parts.into_iter().filter(|part| part.width > 0).collect();
        let width = parts.iter().map(|part| part.width).sum();
        let join = |low: u64, part: &Wire<'_>| Some(low.unbounded_shl(part.width) | part.as_constant()?);
        match (&parts[..], parts.iter().rev().try_fold(0, join)) {
            ([only], _) => *only,
            (_, Some(bits)) if width <= 64 => self.constant(bits, width),
            _ => self.node(Op::Concat(parts.iter().map(|part| part.net).collect()), width),
        }
    }

    /// Whether every one of `bits` is set; true of none.
    pub fn all<'h>(&'h self, bits: impl IntoIterator<Item = Wire<'h>>) -> Wire<'h> {
        balanced(bits.into_iter().collect(), |a, b| a & b).unwrap_or_else(|| self.bit(true))
    }

    /// Whether any of `bits` is set; false of none.
    pub fn any<'h>(&'h self, bits: impl IntoIterator<Item = Wire<'h>>) -> Wire<'h> {
        balanced(bits.into_iter().collect(), |a, b| a | b).unwrap_or_else(|| self.bit(false))
    }

    /// The value whose select bit is set. At most one may be; with none the result is the last.
    pub fn one_hot<'h>(&'h self, choices: impl IntoIterator<Item = (Wire<'h>, Wire<'h>)>) -> Wire<'h> {
        let merge = |a: (Wire<'h>, Wire<'h>), b: (Wire<'h>, Wire<'h>)| (a.0 | b.0, a.0.mux(a.1, b.1));
        balanced(choices.into_iter().collect(), merge).expect("a choice to make").1
    }

    pub fn forward(&self, width: u32) -> Forward<'_> {
        Forward(self.node(Op::Forward(None), width))
    }

    /// A register that reset leaves alone: for data.
    pub fn register(&self, name: &str, width: u32) -> Register<'_> {
        Register { wire: self.forward(width).named(name), reset: None }
    }

    /// A register that reset sets to `reset`: for control state.
    pub fn state(&self, name: &str, width: u32, reset: u64) -> Register<'_> {
        Register { reset: Some(reset & crate::mask(width)), ..self.register(name, width) }
    }

    /// A RAM whose words are unspecified until they are written.
    pub fn ram(&self, name: &str, width: u32, depth: u32) -> Memory<'_> {
        let scope = self.scope.get();
        let data = RamData {
            name: name.into(),
            width,
            depth,
            scope,
            contents: vec![],
            write: None,
            reads_first: true,
            in_blocks: false,
        };
        Memory { hw: self, ram: self.netlist.borrow_mut().rams.push(data), width }
    }

    /// A RAM whose words are zero at power-on. Reset does not clear them again.
    pub fn cleared_ram(&self, name: &str, width: u32, depth: u32) -> Memory<'_> {
        self.preloaded(name, width, vec![0; depth as usize])
    }

    pub fn rom(&self, name: &str, width: u32, contents: &[u64]) -> Memory<'_> {
        self.preloaded(name, width, contents.to_vec())
    }

    fn preloaded(&self, name: &str, width: u32, contents: Vec<u64>) -> Memory<'_> {
        assert!(width <= 64, "contents for words wider than 64 bits");
        let memory = self.ram(name, width, contents.len() as u32);
        self.netlist.borrow_mut().rams[memory.ram].contents = contents;
        memory
    }

    fn define(&self, wire: Wire<'_>, op: Op) {
        if wire.width > 0 {
            let node = &mut self.netlist.borrow_mut().nodes[wire.net];
            assert!(node.op == Op::Forward(None), "{:?} is driven twice", node.name);
            node.op = op;
        }
    }
}

/// Combines `items` in a tree of least depth.
fn balanced<T: Copy>(mut items: Vec<T>, merge: impl Fn(T, T) -> T) -> Option<T> {
    while items.len() > 1 {
        items = items.chunks(2).map(|pair| pair.get(1).map_or(pair[0], |&other| merge(pair[0], other))).collect();
    }
    items.pop()
}

/// A wire that is read before its driver exists.
#[derive(Clone, Copy)]
pub struct Forward<'h>(Wire<'h>);

impl<'h> Forward<'h> {
    pub fn drive(self, driver: Wire<'h>) {
        assert_eq!(self.0.width, driver.width, "driver of another width");
        self.0.hw.define(self.0, Op::Forward(Some(driver.net)));
    }
}

impl<'h> Deref for Forward<'h> {
    type Target = Wire<'h>;
    fn deref(&self) -> &Wire<'h> {
        &self.0
    }
}

/// A register whose output is in use before its input is known. Give it exactly one input.
#[derive(Clone, Copy)]
pub struct Register<'h> {
    wire: Wire<'h>,
    reset: Option<u64>,
}

impl<'h> Register<'h> {
    pub fn set(self, next: Wire<'h>) -> Wire<'h> {
        self.set_when(self.wire.hw.bit(true), next)
    }

    pub fn set_when(self, enable: Wire<'h>, next: Wire<'h>) -> Wire<'h> {
        assert_eq!((enable.width, next.width), (1, self.wire.width), "register input of another width");
        let enable = (enable.as_constant() != Some(1)).then_some(enable.net);
        self.wire.hw.define(self.wire, Op::Register { next: next.net, enable, reset: self.reset, is_replica: false });
        self.wire
    }
}

impl<'h> Deref for Register<'h> {
    type Target = Wire<'h>;
    fn deref(&self) -> &Wire<'h> {
        &self.wire
    }
}

/// A RAM with one write port, or a ROM. Addresses have any width up to 32. Reads are built in the RAM's own scope.
#[derive(Clone, Copy)]
pub struct Memory<'h> {
    hw: &'h Builder,
    ram: Ram,
    width: u32,
}

impl<'h> Memory<'h> {
    pub fn write(self, enable: Wire<'h>, address: Wire<'h>, data: Wire<'h>) {
        assert_eq!((enable.width, data.width), (1, self.width), "RAM input of another width");
        let write = Write { enable: enable.net, address: Self::address(address), data: data.net };
        assert!(self.hw.netlist.borrow_mut().rams[self.ram].write.replace(write).is_none(), "a second write port");
    }

    /// Says that no clocked read of a word is used if that word is written on the same edge. An ECP5's block RAM leaves
    /// that case open, so giving the old word takes a bypass of a LUT and a flip-flop for each bit.
    #[must_use]
    pub fn without_collisions(self) -> Self {
        self.hw.netlist.borrow_mut().rams[self.ram].reads_first = false;
        self
    }

    /// Answers in the same cycle, so it maps to LUTs.
    pub fn read(self, address: Wire<'h>) -> Wire<'h> {
        self.port(Op::Read { ram: self.ram, address: Self::address(address) })
    }

    /// Answers in the next cycle and holds the answer, so it can map to block RAM.
    pub fn clocked_read(self, enable: Wire<'h>, address: Wire<'h>) -> Wire<'h> {
        self.port(Op::ClockedRead { ram: self.ram, address: Self::address(address), enable: enable.net })
    }

    fn port(self, op: Op) -> Wire<'h> {
        let scope = self.hw.netlist.borrow().rams[self.ram].scope;
        self.hw.within(scope, || self.hw.node(op, self.width))
    }

    fn address(address: Wire<'h>) -> Net {
        address.resize(address.width.max(1)).net
    }
}
