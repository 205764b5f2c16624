//! Drives `saxpy` in a session and out of one, and counts the writes to registers.

use drivers::saxpy::{Arguments, Buffer, Driver, Error, Range, Registers};
use std::cell::Cell;

const X: Buffer = Buffer { address: 0x1_4000_0000, length: 2 };
const Y: Buffer = Buffer { address: 0x1_4000_0ff8, length: 2 };
/// The nine sizes, seven words of arguments, and the start.
const ALL: u32 = 17;

fn ask(request: String) -> Vec<u32> {
    println!("{request}");
    std::io::stdin().lines().next().unwrap().unwrap().split(' ').map(|word| word.parse().unwrap()).collect()
}

thread_local!(static WRITES: Cell<u32> = const { Cell::new(0) });

struct Pipe;

impl Registers for Pipe {
    fn read(&mut self, offset: u32) -> u32 {
        ask(format!("read {offset}"))[0]
    }

    fn write(&mut self, offset: u32, word: u32) {
        WRITES.set(WRITES.get() + 1);
        ask(format!("write {offset} {word}"));
    }
}

fn bytes(floats: [f32; 2]) -> Vec<u32> {
    floats.iter().flat_map(|float| float.to_le_bytes()).map(u32::from).collect()
}

fn launch(driver: &mut Driver<Pipe>, items: u32, local: Option<[u32; 3]>, a: f32, x: Buffer) -> Result<(), Error> {
    // SAFETY: the buffers lie in the simulated memory, which nothing else touches.
    unsafe { driver.run(Range { global: [items, 1, 1], local }, &Arguments { a, x, y: Y }) }
}

/// Checks the result of a launch, and gives the writes that it took.
fn run(driver: &mut Driver<Pipe>, items: u32, a: f32) -> u32 {
    for (buffer, floats) in [(X, [1.0, 2.0]), (Y, [10.0, 20.0])] {
        ask(bytes(floats).iter().fold(format!("store {}", buffer.address), |line, byte| format!("{line} {byte}")));
    }
    WRITES.set(0);
    assert_eq!(launch(driver, items, None, a, X), Ok(()));
    assert_eq!(ask(format!("load {}", Y.address)), bytes([10.0 + a, if items == 2 { 20.0 + 2.0 * a } else { 20.0 }]));
    WRITES.get()
}

fn main() {
    // By default a driver relies on nothing that it wrote before, so two may take turns.
    let (mut driver, mut other) = (Driver::new(Pipe), Driver::new(Pipe));
    assert_eq!([run(&mut driver, 2, 3.0), run(&mut other, 1, 7.0), run(&mut driver, 2, 3.0)], [ALL; 3]);
    run(&mut other, 2, 7.0);

    // SAFETY: the other driver has made its last launch.
    let mut driver = unsafe { driver.session() };
    let session = &mut driver;
    assert_eq!([3.0, 3.0, 4.0].map(|a| run(session, 2, a)), [ALL, 1, 2]);
    // The global and the local size.
    assert_eq!([1, 2].map(|items| run(session, items, 4.0)), [3, 3]);

    // A refusal leaves the session as it was, and so does a fault.
    assert_eq!(launch(session, 3, None, 5.0, Y), Err(Error::Argument("y")));
    assert_eq!(launch(session, 2, Some([300, 1, 1]), 5.0, X), Err(Error::Range));
    assert_eq!(run(session, 2, 4.0), 1);
    assert!(matches!(launch(session, 2, None, 4.0, Buffer { length: 0, ..X }), Err(Error::Fault(_))));
    assert_eq!(run(session, 2, 4.0), 2);

    ask("reset".into());
    assert_eq!([run(session, 2, 4.0), run(session, 2, 4.0)], [ALL, 1]);
    // Buffers that were taken before are held to a new window.
    assert_eq!(launch(&mut driver.window(X.address, 64), 2, None, 4.0, X), Err(Error::Argument("y")));
}
