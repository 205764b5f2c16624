//! What `compile` refuses, and the faults that the front end checks for.

use crate::{assert_fails, lower};
use sopencl::Result;
use sopencl::prelude::*;

/// Makes a test of each kernel that must be refused with these words.
macro_rules! refusals {
    ($(fn $name:ident($x:ident) = $body:expr => $words:expr;)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn case(out: &mut [u32]) {
                let $x = out[0];
                out[0] = $body;
            }
            assert_fails(lower::<case>(), ErrorKind::Unsupported, &$words);
        }
    )*};
}

#[device]
fn ping(x: u32) -> u32 {
    if x == 0 { 0 } else { pong(x - 1) }
}

#[device]
fn pong(x: u32) -> u32 {
    ping(x) + 1
}

macro_rules! eightfold {
    ($last:ident) => {
        #[device]
        fn $last(x: u32) -> u32 {
            x ^ x >> 3 ^ x << 5
        }
    };
    ($first:ident $next:ident $($rest:ident)*) => {
        #[device]
        fn $first(x: u32) -> u32 {
            $next($next($next($next($next($next($next($next(x))))))))
        }
        eightfold!($next $($rest)*);
    };
}

eightfold!(d0 d1 d2 d3 d4 d5 d6 d7 d8 d9);

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Plain(u32, u32);

impl Plain {
    fn first(self) -> u32 {
        self.0
    }

    fn new(x: u32) -> Self {
        Self(Inner::new(x).0, 5)
    }

    fn wraps_device_code(self) -> u32 {
        self.second() + 1
    }
}

#[device]
impl Plain {
    fn second(self) -> u32 {
        self.1
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Inner(u32);

#[device]
impl Inner {
    fn new(x: u32) -> Self {
        Self(x)
    }
}

impl std::ops::Add for Plain {
    type Output = u32;
    fn add(self, other: Self) -> u32 {
        self.0 + other.1
    }
}

impl PartialEq for Plain {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

fn max(a: u32, b: u32) -> u32 {
    a + b
}

refusals! {
    fn recursion(x) = ping(x) => ["`ping` is recursive"];
    fn endless_inlining(x) = d0(x) => ["operations"];
    fn a_huge_array(x) = [x; 1 << 28][x as usize] => ["bytes on chip"];
    fn a_method_without_device(x) = Plain(x, x).first() => ["`first`", "#[device]"];
    fn a_plain_method_around_device_code(x) = Plain(x, x).wraps_device_code() => ["`wraps_device_code`"];
    fn a_plain_constructor_around_its_namesake(x) = Plain::new(x).0 => ["`new`"];
    fn an_operator_without_device(x) = Plain(x, x) + Plain(1, 2) => ["`add`", "#[device]"];
    fn a_comparison_that_is_not_derived(x) = u32::from(Plain(x, x) == Plain(1, 2)) => ["`eq`", "#[device]"];
    fn a_namesake_of_a_standard_function(x) = max(x, 1) => ["limits::max", "#[device]"];
    fn a_borrowed_iterator(x) = {
        let mut rest = 0..x;
        for _ in (&mut rest).zip(0..2) {}
        rest.start
    } => ["`rest`", "`&mut`"];
    fn an_iterator_borrowed_in_a_loop(x) = {
        let (mut rest, mut sum) = (0..x, 0);
        for _ in 0..2 {
            for (item, _) in (&mut rest).zip(0..2) {
                sum += item;
            }
        }
        sum
    } => ["`rest`", "`&mut`"];
}

#[kernel]
fn faulty(which: u32, zero: i32, out: &mut [i32]) {
    let (table, far) = ([[1; 3]; 3], (1 << 32) + zero as usize);
    out[0] = match which {
        0 => table[0][3 + zero as usize],
        1 => out[far],
        2 => out[1 + zero as usize..zero as usize].len() as i32,
        3 => (i32::MIN + zero) % (zero - 1),
        4 => 7i32.wrapping_div(zero),
        5 => zero.checked_sub(i32::MIN).unwrap(),
        6 => 1.clamp(2, zero),
        7 => {
            out.copy_from_slice(&table[0]);
            0
        }
        _ => {
            for _ in (0..3).step_by(zero as usize) {}
            0
        }
    };
}

#[test]
fn hardware_faults_where_rust_panics() -> Result<()> {
    use ErrorKind::{Arithmetic, OutOfBounds, Panic};
    let design = faulty::compile(&Config::default())?;
    let expected = [
        (OutOfBounds, "`table`"),
        (OutOfBounds, "`out`"),
        (OutOfBounds, "`out`"),
        (Arithmetic, "MIN / -1"),
        (Arithmetic, "by zero"),
        (Panic, "None"),
        (Panic, "clamp"),
        (Panic, "copy_from_slice"),
        (Panic, "step_by"),
    ];
    for (which, (kind, word)) in (0..).zip(expected) {
        assert_fails(design.simulate(NdRange::single(), (which, 0, &mut [0; 2])), kind, &[word]);
    }
    Ok(())
}
