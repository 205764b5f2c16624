//! The kernels of `examples/ciphers` give what the RustCrypto crates give, at 10 Gbit/s or more.

#[path = "../examples/ciphers/aes_ctr.rs"]
mod aes_ctr;
#[path = "../examples/ciphers/chacha.rs"]
mod chacha;
#[path = "../examples/ciphers/measure.rs"]
mod measure;

use measure::Measurement;
use sopencl::prelude::*;

const BYTES: usize = 16 << 10;

#[track_caller]
fn assert_fast_within(measured: &Measurement, luts: u32) {
    let [rate, _] = measured.gigabits_a_second();
    assert!(rate >= 10.0, "{rate} Gbit/s");
    assert!(measured.area.luts <= luts, "{}", measured.area);
}

#[test]
fn chacha20_keeps_up_with_the_bus() -> sopencl::Result<()> {
    measure::chacha(&Config::default(), BYTES).map(|measured| assert_fast_within(&measured, 35_000))
}

#[test]
fn aes_keeps_up_with_the_bus() -> sopencl::Result<()> {
    measure::aes(&Config::default(), BYTES).map(|measured| assert_fast_within(&measured, 10_000))
}
