//! The control registers, through the AXI4-Lite master under stalls.

use hdl_lib::control::{self, ControlSpec, Inspection};
use hdl_lib::netlist::Builder;
use hdl_lib::sim::Simulator;
use hdl_lib::sim::axi::{Control, Violation};

const START: u32 = 1;
const DONE_AND_READY: u32 = 0b1010;
const IDLE: u32 = 4;

/// Registers at 0x18 and 0x40, and their sum at 0x10. The output `launches` counts start pulses.
fn device(seed: u64) -> (Simulator, Control) {
    let hw = Builder::new("registers", "");
    let (sum, launches) = (hw.forward(32), hw.state("launches", 8, 0));
    let writable = vec![(0x18, "a".into()), (0x40, "b".into())];
    let inspection = Inspection { is_active: hw.bit(false), word: hw.constant(0, 1) };
    let spec = ControlSpec { writable, readable: vec![(0x10, *sum)], end: 0x44, inspection };
    let built = control::build(&hw, &spec, hw.input("done", 1));
    sum.drive(built.words[0] + built.words[1]);
    hw.output("launches", launches.set_when(built.start, *launches + 1));
    let sim = Simulator::new(&hw.finish().unwrap());
    let master = Control::new(sim.pins().pinout(), Some(seed));
    (sim, master)
}

fn end_launch(sim: &mut Simulator) {
    for done in [1, 0, 0] {
        sim.set(sim.port("done"), done);
        sim.clock();
    }
}

#[test]
fn registers_take_the_strobed_bytes_and_read_back() -> Result<(), Violation> {
    for seed in 0..4 {
        let (mut sim, mut master) = device(seed);
        master.write(&mut sim, 0x18, 0x1122_3344)?;
        master.write_bytes(&mut sim, 0x18, 0xaabb_ccdd, 0b0110)?;
        master.write_bytes(&mut sim, 0x40, 0xffff_ff01, 0b0001)?;
        master.write(&mut sim, 0x10, 7)?;
        master.write(&mut sim, 0x20, 7)?;
        for (offset, word) in [(0x18, 0x11bb_cc44), (0x40, 1), (0x10, 0x11bb_cc45), (0x20, 0), (0x7c, 0)] {
            assert_eq!(master.read(&mut sim, offset)?, word);
        }
    }
    Ok(())
}

#[test]
fn start_pulses_once_and_done_clears_on_read() -> Result<(), Violation> {
    let (mut sim, mut master) = device(1);
    for launch in 1..=2 {
        assert_eq!(master.read(&mut sim, 0)?, IDLE);
        master.write(&mut sim, 0, START)?;
        master.write(&mut sim, 0, START)?;
        assert_eq!((master.read(&mut sim, 0)?, sim.get(sim.port("launches"))), (START, launch));
        end_launch(&mut sim);
        assert_eq!((master.read(&mut sim, 0x0c)?, sim.get(sim.port("interrupt"))), (0, 0));
        assert_eq!(master.read(&mut sim, 0)?, DONE_AND_READY | IDLE);
    }
    Ok(())
}

#[test]
fn the_interrupt_needs_both_enables_and_toggles_off() -> Result<(), Violation> {
    let (mut sim, mut master) = device(2);
    master.write(&mut sim, 0x08, 1)?;
    master.write(&mut sim, 0, START)?;
    end_launch(&mut sim);
    for (offset, word, status, interrupt) in [(0x04, 0, 1, 0), (0x04, 1, 1, 1), (0x0c, 1, 0, 0), (0x0c, 2, 2, 1)] {
        master.write(&mut sim, offset, word)?;
        assert_eq!((master.read(&mut sim, 0x0c)?, sim.get(sim.port("interrupt"))), (status, interrupt));
    }
    Ok(())
}
