//! The Rust drivers of a design with streams, and of a free-running one.

use drivers::running_sum::{Arguments, Driver, Error, Range, Registers};

/// An accelerator that is always idle, and notes what is written.
struct Idle<'a>(&'a mut Vec<(u32, u32)>);

impl Registers for Idle<'_> {
    fn read(&mut self, _: u32) -> u32 {
        4
    }

    fn write(&mut self, offset: u32, word: u32) {
        self.0.push((offset, word));
    }
}

fn main() {
    let mut writes = Vec::new();
    let mut driver = Driver::new(Idle(&mut writes));
    for (items, expected) in [(0, Err(Error::Range)), (2, Err(Error::Range)), (1, Ok(()))] {
        // SAFETY: the launch has no buffers.
        assert_eq!(unsafe { driver.start(Range { global: [items, 1, 1], local: None }, &Arguments { gain: 7 }) }, expected);
    }
    assert!(writes.ends_with(&[(0x40, 7), (0, 1)]), "{writes:?}");
    assert!(drivers::shade::fault_text(2).contains("a marked pixel"));
}
