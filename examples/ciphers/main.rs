//! Encrypts 256 KiB with ChaCha20 and with AES-128 in counter mode, and gives the speed and the area of each.
//!
//! `cargo run --release --example ciphers`

mod aes_ctr;
mod chacha;
mod measure;

use sopencl::prelude::*;

const BYTES: usize = 256 << 10;

fn main() -> sopencl::Result<()> {
    let config = Config::default();
    println!("At 100 MHz on a 128-bit bus, with the area estimated for an ECP5:");
    for (name, measure) in [("ChaCha20", measure::chacha as fn(_, _) -> _), ("AES-128-CTR", measure::aes)] {
        let measured = measure(&config, BYTES)?;
        let [ideal, dram] = measured.gigabits_a_second();
        println!("{name}: {ideal:.1} Gbit/s on the ideal memory, {dram:.1} on the DRAM of an Arty A7");
        println!("  {}", measured.area);
    }
    Ok(())
}
