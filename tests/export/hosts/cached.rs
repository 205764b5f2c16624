//! Drives `saxpy` from a host whose cache is not coherent, and whose master reaches one page.

use drivers::saxpy::{Arguments, Buffer, Cache, Driver, Error, Range, Registers};
use std::cell::RefCell;

const BASE: u64 = 0x1_4000_0000;

fn ask(request: String) -> Vec<u32> {
    println!("{request}");
    std::io::stdin().lines().next().unwrap().unwrap().split(' ').map(|word| word.parse().unwrap()).collect()
}

struct Host {
    /// The page as the host sees it. Bytes cross only when the driver calls a hook.
    page: [f32; 1024],
    /// A letter for each write of a register, flush, invalidation and barrier.
    log: String,
}

impl Host {
    fn floats(&mut self, address: u64, bytes: u64) -> &mut [f32] {
        &mut self.page[(address - BASE) as usize / 4..][..bytes as usize / 4]
    }
}

struct Pipe<'a>(&'a RefCell<Host>);

impl Registers for Pipe<'_> {
    fn read(&mut self, offset: u32) -> u32 {
        ask(format!("read {offset}"))[0]
    }

    fn write(&mut self, offset: u32, word: u32) {
        self.0.borrow_mut().log.push('w');
        ask(format!("write {offset} {word}"));
    }
}

impl Cache for Pipe<'_> {
    fn flush(&mut self, address: u64, bytes: u64) {
        let mut host = self.0.borrow_mut();
        host.log.push('f');
        let bytes = host.floats(address, bytes).iter().flat_map(|float| float.to_le_bytes());
        ask(bytes.fold(format!("store {address}"), |request, byte| format!("{request} {byte}")));
    }

    fn barrier(&mut self) {
        self.0.borrow_mut().log.push('|');
    }

    fn invalidate(&mut self, address: u64, bytes: u64) {
        let mut host = self.0.borrow_mut();
        host.log.push('i');
        for (float, bytes) in host.floats(address, bytes).iter_mut().zip(ask(format!("load {address}")).chunks(4)) {
            *float = f32::from_le_bytes(std::array::from_fn(|at| bytes[at] as u8));
        }
    }
}

fn run(driver: &mut Driver<Pipe<'_>, Pipe<'_>>, items: u32, x: (u64, u32), y: (u64, u32)) -> Result<(), Error> {
    let [x, y] = [x, y].map(|(address, length)| Buffer { address, length });
    // SAFETY: the buffers lie in the simulated memory, which nothing else touches.
    unsafe { driver.run(Range { global: [items, 1, 1], local: None }, &Arguments { a: 3.0, x, y }) }
}

fn main() {
    let host = RefCell::new(Host { page: [0.0; 1024], log: String::new() });
    let driver = &mut Driver::new(Pipe(&host)).window(BASE, 4096).cache(Pipe(&host));
    let hooks = || std::mem::take(&mut host.borrow_mut().log).replace(['w', '|'], "");
    let (x, y, empty) = ((BASE, 2), (BASE + 4088, 2), (8, 0));

    for outside in [(BASE - 4, 2), (BASE + 4092, 2), (BASE + 4096, 1), (0x4000_0000, 2), (BASE, 1025)] {
        assert_eq!(run(driver, 2, outside, empty), Err(Error::Argument("x")));
        assert_eq!(run(driver, 2, empty, outside), Err(Error::Argument("y")));
    }
    assert_eq!(host.borrow().log, "");
    assert_eq!((run(driver, 0, empty, empty), hooks()), (Ok(()), String::new()));

    host.borrow_mut().page[..2].copy_from_slice(&[1.0, 2.0]);
    host.borrow_mut().page[1022..].copy_from_slice(&[10.0, 20.0]);
    assert_eq!(run(driver, 2, x, y), Ok(()));
    // The sizes take nine registers and the arguments seven, and the write after them starts the launch.
    assert_eq!(std::mem::take(&mut host.borrow_mut().log), format!("|ff{}|w|i|", "w".repeat(16)));
    assert_eq!(host.borrow().page[1022..], [13.0, 26.0]);
    assert_eq!((driver.poll(), hooks()), (Some(Ok(())), String::new()));

    assert!(matches!(run(driver, 3, x, y), Err(Error::Fault(_))));
    assert_eq!(hooks(), "ffi");
}
