//! Hardware prints nothing, but does all else that the arguments of a macro do.

use crate::{assert_fails, plain_cases, refusals};
use sopencl::Result;
use sopencl::prelude::*;

const NAMES: [&str; 2] = ["even", "odd"];

#[device]
fn peek(all: &[u32], i: usize) -> Option<u32> {
    println!("{}", all.get(i + 2)?);
    assert!(i < 4, "{}", all.get(i + 100)?);
    if i == 3 {
        panic!("{value}", value = all.get(100)?);
    }
    Some(1)
}

#[device]
fn bump(count: &mut u32) -> u32 {
    *count += 1;
    *count
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Tally(u32);

#[device]
impl Tally {
    fn get(&mut self) -> u32 {
        bump(&mut self.0)
    }

    fn count(&mut self) -> u32 {
        self.get()
    }
}

plain_cases! {
    fn an_argument_may_leave(x, all, out: 3) {
        out[0] = peek(all, x as usize).unwrap_or(0);
        for i in 0..4 {
            println!("{}", if i == x { continue } else if i == x + 2 { break } else { i });
            out[1] += i;
        }
        eprintln!("{}", if x > 5 { return } else { 0 });
        out[2] = 1;
    }

    fn an_argument_may_change_things(x, _all, out: 2) {
        let (mut count, mut tally) = (x, Tally(x));
        print!("{} {}", matches!(bump(&mut count), 1), format!("{:?}", (bump(&mut count), 1)));
        println!("{0} {1:width$}", tally.get(), tally.count(), width = bump(&mut count) as usize % 2);
        assert!(count != 0, "{}", bump(&mut count));
        *out = [count, tally.0];
    }

    fn printing_advances_an_iterator(x, _all, out: 1) {
        let mut rest = 0..x;
        println!("{:?} {:?}", rest.next(), rest.by_ref().take(2).collect::<Vec<_>>());
        out[0] = rest.start;
    }

    fn what_is_only_printed_needs_no_hardware(x, all, out: 1) {
        println!("{} {} {:?} {:?}", (x as f32).asinh(), all.iter().sum::<u32>(), all.iter().max(), all[1..].to_vec());
        println!("{} {} {}", if x > 1 { "many" } else { "one" }, NAMES[x as usize % 2], stringify!(x));
        out[0] = x.checked_add(1).expect("room");
    }
}

refusals! {
    fn a_comparison_of_text(x) = u32::from(NAMES[x as usize] == "odd") => ["text"];
}

#[kernel]
fn show(which: u32, x: &[u32], out: &mut [u32]) {
    match which {
        0 => println!("{}", x[5]),
        1 => println!("{}", 7 / x[0]),
        2 => println!("{:?}", &x[3..]),
        _ => println!("{}", x.get(9).unwrap()),
    }
    out[0] = 1;
}

#[test]
fn an_argument_may_fault() -> Result<()> {
    use ErrorKind::{Arithmetic, OutOfBounds, Panic};
    let design = show::compile(&Config::default())?;
    for (which, kind) in (0..).zip([OutOfBounds, Arithmetic, OutOfBounds, Panic]) {
        assert_fails(design.simulate(NdRange::single(), (which, &[0], &mut [0])), kind, &[]);
    }
    Ok(())
}
