//! The memory model under a master that the test drives by hand.

use super::{Dram, Memory, Region, Settings, Violation, idle_latency};
use crate::memory::Limits;
use crate::netlist::Builder;
use crate::sim::{Model, Simulator};

const ADDRESS_FIELDS: [(&str, u32); 10] = [
    ("valid", 1),
    ("addr", 64),
    ("len", 8),
    ("size", 3),
    ("burst", 2),
    ("id", 1),
    ("lock", 1),
    ("cache", 4),
    ("prot", 3),
    ("qos", 4),
];
const OTHER_OUTPUTS: [(&str, u32); 6] =
    [("wvalid", 1), ("wdata", 32), ("wstrb", 4), ("wlast", 1), ("bready", 1), ("rready", 1)];
const INPUTS: [&str; 9] = ["arready", "awready", "wready", "bvalid", "bresp", "rvalid", "rdata", "rresp", "rlast"];
/// Six read-only bytes, and eight writable ones.
const TABLE: u64 = 0x1001;
const TARGET: u64 = 0x2000;

/// A 32-bit master whose outputs are copies of inputs with the bare AXI names.
struct Master {
    sim: Simulator,
    memory: Memory,
}

impl Master {
    fn new(settings: &Settings) -> Self {
        let hw = Builder::new("master", "");
        let addresses =
            ["ar", "aw"].map(|channel| ADDRESS_FIELDS.map(|(name, width)| (format!("{channel}{name}"), width)));
        for (name, width) in
            addresses.into_iter().flatten().chain(OTHER_OUTPUTS.map(|(name, width)| (name.into(), width)))
        {
            hw.output(&format!("m_axi_gmem_{name}"), hw.input(&name, width));
        }
        INPUTS.iter().for_each(|name| _ = hw.input(&format!("m_axi_gmem_{name}"), 32));
        let sim = Model::interpreted(&hw.finish().unwrap()).start();
        let regions = vec![
            Region { name: "table".into(), base: TABLE, bytes: vec![1, 2, 3, 4, 5, 6], writable: false },
            Region { name: "target".into(), base: TARGET, bytes: vec![0; 8], writable: true },
        ];
        let mut master = Self { memory: Memory::new(sim.pins().pinout(), regions, settings), sim };
        master
            .step(&[("arsize", 2), ("awsize", 2), ("arburst", 1), ("awburst", 1), ("rready", 1), ("bready", 1)])
            .unwrap();
        master
    }

    /// Changes some outputs, and runs a cycle.
    fn step(&mut self, changes: &[(&str, u64)]) -> Result<(), Violation> {
        changes.iter().for_each(|&(name, bits)| self.sim.set(self.sim.port(name), bits));
        self.memory.cycle(&mut self.sim)
    }

    fn sees(&self, name: &str) -> u64 {
        self.sim.get(self.sim.port(&format!("m_axi_gmem_{name}")))
    }

    /// Offers nothing until `name` is set, and counts the cycles.
    fn await_set(&mut self, name: &str) -> Result<u32, Violation> {
        for cycles in 1..1000 {
            self.step(&[("arvalid", 0), ("awvalid", 0), ("wvalid", 0)])?;
            if self.sees(name) == 1 {
                return Ok(cycles);
            }
        }
        panic!("{name} never rises");
    }

    fn write(&mut self, address: u64, strobes: u64) -> Result<(), Violation> {
        let beat = [("wvalid", 1), ("wdata", 0x4433_2211), ("wstrb", strobes), ("wlast", 1)];
        self.step(&[&beat[..], &[("awvalid", 1), ("awaddr", address)]].concat())
    }
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Violation>, words: &str) {
    let said = result.err().expect("a violation").to_string();
    assert!(said.contains(words), "{said}");
}

#[test]
fn a_burst_comes_after_the_latency_a_beat_a_cycle() -> Result<(), Violation> {
    let mut master = Master::new(&Settings::default());
    master.step(&[("arvalid", 1), ("araddr", 0x1000), ("arlen", 1)])?;
    assert_refused(master.memory.check_drained(), "a read is still in flight");
    assert_eq!((master.await_set("rvalid")?, master.sees("rdata") >> 8, master.sees("rlast")), (32, 0x03_0201, 0));
    assert_eq!(
        (master.await_set("rvalid")?, master.sees("rdata") & 0xff_ffff, master.sees("rlast")),
        (1, 0x06_0504, 1)
    );
    assert_eq!(master.memory.bytes_read(), 8);
    master.memory.check_drained()
}

#[test]
fn the_limits_of_a_port_are_held() -> Result<(), Violation> {
    let limits = Limits { address_bits: 16, burst_beats: 1, reads_in_flight: 2 };
    let master = || Master::new(&Settings { limits, ..Settings::default() });
    assert_refused(master().step(&[("arvalid", 1), ("araddr", TARGET), ("arlen", 1)]), "longer than the port");
    assert_refused(master().step(&[("awvalid", 1), ("awaddr", TARGET), ("awlen", 1)]), "longer than the port");
    assert_refused(master().step(&[("arvalid", 1), ("araddr", 1 << 16)]), "beyond the port's addresses");
    let mut master = master();
    (0..2).try_for_each(|_| master.step(&[("arvalid", 1), ("araddr", TARGET)]))?;
    assert_refused(master.step(&[]), "3 reads on m_axi_gmem_ar");
    Ok(())
}

#[test]
fn on_a_dram_too_a_read_misses_a_write_that_has_no_response_yet() -> Result<(), Violation> {
    let dram = Dram::arty_a7();
    let mut master = Master::new(&Settings { dram: Some(dram), ..Settings::default() });
    master.write(TARGET, 0b1111)?;
    master.step(&[("awvalid", 0), ("wvalid", 0), ("arvalid", 1), ("araddr", TARGET)])?;
    master.await_set("bvalid")?;
    master.await_set("rvalid")?;
    assert_eq!(master.sees("rdata"), 0);
    master.step(&[("arvalid", 1)])?;
    assert_eq!((master.await_set("rvalid")?, master.sees("rdata")), (idle_latency(&dram), 0x4433_2211));
    Ok(())
}

#[test]
fn a_write_is_unseen_until_its_response() -> Result<(), Violation> {
    let mut master = Master::new(&Settings::default());
    master.write(TARGET, 0b1101)?;
    master.step(&[("awvalid", 0), ("wvalid", 0), ("arvalid", 1), ("araddr", TARGET)])?;
    assert_refused(master.memory.check_drained(), "in flight");
    assert_eq!((master.await_set("bvalid")?, master.sees("bresp")), (7, 0));
    assert_eq!(master.memory.regions()[1].bytes, [0x11, 0, 0x33, 0x44, 0, 0, 0, 0]);
    master.await_set("rvalid")?;
    assert_eq!((master.sees("rdata"), master.memory.bytes_written()), (0, 3));
    Ok(())
}

#[test]
fn accesses_outside_the_buffers_are_refused() -> Result<(), Violation> {
    let fresh = || Master::new(&Settings::default());
    assert_refused(fresh().step(&[("arvalid", 1), ("araddr", 0x1004), ("arlen", 1)]), "byte 7 of `table`");
    assert_refused(fresh().step(&[("arvalid", 1), ("araddr", u64::MAX - 3)]), "refused a read");
    for (address, words) in [(TARGET + 8, "byte 9 of `target`"), (0x1000, "byte 0 of `table`")] {
        let mut master = fresh();
        master.write(address, 0b0010)?;
        assert_refused(master.await_set("bvalid"), words);
    }
    Ok(())
}

#[test]
fn bad_bursts_are_named() {
    let read = [("arvalid", 1), ("araddr", TARGET)];
    let write = [("awvalid", 1), ("awaddr", TARGET), ("wvalid", 1)];
    let cases: [(&[_], &[_], &str); 7] = [
        (&read, &[("arsize", 1)], "full width"),
        (&read, &[("arburst", 2)], "INCR"),
        (&read, &[("arid", 1)], "an id"),
        (&read, &[("araddr", TARGET + 2)], "aligned"),
        (&read, &[("araddr", 0x1ffc), ("arlen", 1)], "4 KiB"),
        (&write, &[("wlast", 0)], "WLAST"),
        (&write, &[("wlast", 1), ("awlen", 1)], "WLAST"),
    ];
    for (access, flaw, words) in cases {
        assert_refused(Master::new(&Settings::default()).step(&[access, flaw].concat()), words);
    }
}

#[test]
fn an_offer_must_stand_until_it_is_taken() -> Result<(), Violation> {
    for (change, words) in [(("arvalid", 0), "arvalid fell"), (("arqos", 1), "arqos changed")] {
        let mut master = Master::new(&Settings { stalls: Some(3), ..Settings::default() });
        let stalled = (0..1000).any(|_| {
            master.step(&[("arvalid", 1), ("araddr", TARGET)]).unwrap();
            master.sees("arready") == 0
        });
        assert!(stalled);
        assert_refused(master.step(&[change]), words);
    }
    Ok(())
}

#[test]
fn errors_can_be_injected() -> Result<(), Violation> {
    let failing = TARGET..TARGET + 1;
    let mut master =
        Master::new(&Settings { failing_reads: failing.clone(), failing_writes: failing, ..Settings::default() });
    master.write(TARGET, 0b1111)?;
    master.await_set("bvalid")?;
    assert_eq!((master.sees("bresp"), &master.memory.regions()[1].bytes[..]), (2, &[0; 8][..]));
    master.step(&[("arvalid", 1), ("araddr", TARGET), ("arlen", 1)])?;
    for response in [2, 0] {
        master.await_set("rvalid")?;
        assert_eq!(master.sees("rresp"), response);
    }
    Ok(())
}

#[test]
fn an_x_counts_only_where_it_is_live() -> Result<(), Violation> {
    let with_x = |name: &str, bits: u64| {
        let mut master = Master::new(&Settings::default());
        let pin = master.sim.port(&format!("m_axi_gmem_{name}"));
        let pins = master.sim.pins_mut();
        (pins.four_state, pins.unknown[pin.word]) = (true, bits);
        master.write(TARGET, 0b0001)
    };
    with_x("araddr", 1)?;
    assert_refused(with_x("wdata", 0xff00), "wdata is X");
    for name in ["wdata", "awaddr", "wstrb", "arvalid", "rready", "bready"] {
        assert_refused(with_x(name, 1), &format!("{name} is X"));
    }
    Ok(())
}
