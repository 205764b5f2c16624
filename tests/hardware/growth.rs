//! Kernels with many of one thing. Their hardware is right, and grows no faster than they do.

use crate::common::{below, floats, words};
use sopencl::{Result, prelude::*};

/// Holds the netlist for four times as many to less than five times the size, and gives the smaller design.
macro_rules! grows_linearly {
    ($kernel:ident, $config:expr) => {{
        let (few, many) = ($kernel::<40>::compile(&$config)?, $kernel::<160>::compile(&$config)?);
        let sizes = [few.accelerator(), many.accelerator()].map(|design| design.netlist.nodes.len());
        assert!(sizes[1] < 5 * sizes[0], "{sizes:?}");
        few
    }};
}

#[test]
fn indirect_stores() -> Result<()> {
    #[kernel(group = [1])]
    fn scatter<const N: usize>(at: &[u32; N], y: &mut [u32]) {
        #[unroll]
        for k in 0..N {
            y[at[k] as usize] = if k % 4 == 0 { y[at[N - 1 - k] as usize] } else { k as u32 };
        }
    }
    let (design, at) = (grows_linearly!(scatter, Config::default()), below(40, 9, 1).try_into().unwrap());
    design.testbench().random_stalls(1).verify(NdRange::single(), (&at, &mut words(9, 2))).map(drop)
}

#[test]
fn indirect_atomics() -> Result<()> {
    #[kernel]
    fn tally<const N: usize>(at: &[[u32; N]], y: &mut [u32]) {
        #[unroll]
        for k in 0..N {
            atomic_add(&mut y[at[global_id(0)][k] as usize], k as u32);
        }
    }
    let (design, at) = (grows_linearly!(tally, Config::default()), below(120, 9, 1));
    design.verify(NdRange::over(3), (at.as_chunks().0, &mut [0; 9])).map(drop)
}

/// The table is far larger than its cache, so the ports keep replacing each other's lines.
#[test]
fn indirect_loads() -> Result<()> {
    #[kernel]
    fn gather<const N: usize>(table: &[u32; 2048], y: &mut [u32]) {
        let mut sum = 0u32;
        #[unroll]
        for k in 0..N {
            let at = y[global_id(0)].rotate_left(k as u32).wrapping_add(k as u32);
            sum = sum.rotate_left(1) ^ table[at as usize % 2048];
        }
        y[global_id(0)] = sum;
    }
    let (design, table) = (grows_linearly!(gather, Config::default()), words(2048, 1).try_into().unwrap());
    design.testbench().random_stalls(1).verify(NdRange::over(100), (&table, &mut words(100, 2))).map(drop)
}

#[test]
fn loops_over_one_buffer() -> Result<()> {
    #[kernel(group = [1])]
    fn passes<const N: usize>(y: &mut [f32]) {
        #[unroll]
        for k in 0..N {
            for word in y.iter_mut() {
                *word += k as f32;
            }
        }
    }
    grows_linearly!(passes, Config::default()).verify(NdRange::single(), (&mut floats(5, 1),)).map(drop)
}

/// With several groups in flight, the loops between the barriers contend for the array's write port.
#[test]
fn barriers() -> Result<()> {
    #[kernel(group = [8])]
    fn shuffle<const N: usize>(y: &mut [u32]) {
        #[local]
        let mut tile: [u32; 8];
        let mut word = y[global_id(0)];
        #[unroll]
        for k in 0..N {
            tile[local_id(0)] = word;
            barrier();
            word = word.rotate_left(1) ^ tile[(local_id(0) + k) % 8];
            barrier();
        }
        y[global_id(0)] = word;
    }
    grows_linearly!(shuffle, Config::default()).verify(NdRange::new(64, 8), (&mut words(64, 1),)).map(drop)
}

#[test]
fn private_arrays() -> Result<()> {
    #[kernel]
    fn churn<const N: usize>(y: &mut [u32]) {
        let mut word = y[global_id(0)];
        #[unroll]
        for k in 0..N {
            let mut own = [1; 8];
            own[word as usize % 8] = k as u32;
            word = word.rotate_left(5) ^ own[(word >> 3) as usize % 8];
        }
        y[global_id(0)] = word;
    }
    grows_linearly!(churn, Config::default()).verify(NdRange::over(9), (&mut words(9, 1),)).map(drop)
}

const LOOK_UP_LINE: u32 = line!() + 2;
#[kernel]
fn look_up<const N: usize>(_bias: [u32; 192], table: [u32; N], y: &mut [u32]) {
    y[global_id(0)] = table[0];
}

#[test]
fn values_have_a_largest_size_together() {
    assert!(look_up::<8000>::compile(&Config::default()).is_ok());
    let error = look_up::<8001>::compile(&Config::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    let wanted = [&format!("growth.rs:{LOOK_UP_LINE}"), "32772 bytes", "take `table` by reference"];
    assert!(wanted.iter().all(|words| error.to_string().contains(words)), "{error}");
}
