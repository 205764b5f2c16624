//! Runs each cipher in simulated hardware, and holds its output to that of a RustCrypto crate.

use crate::aes_ctr::aes128_ctr;
use crate::chacha::chacha20;
use ctr::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::Result;
use sopencl::prelude::*;

/// What one cipher took for so many bytes.
pub struct Measurement {
    pub bytes: usize,
    pub area: Area,
    /// On the ideal memory, and on the DRAM of an Arty A7.
    pub runs: [Run; 2],
}

impl Measurement {
    pub fn gigabits_a_second(&self) -> [f64; 2] {
        self.runs.each_ref().map(|run| 8.0 * self.bytes as f64 / run.seconds() / 1e9)
    }
}

/// The two kernels differ only in the sizes of their keys and blocks.
macro_rules! measure {
    ($kernel:ident, $config:expr, $bytes:expr, $reference:expr) => {{
        let mut rng = SmallRng::seed_from_u64(1);
        let (key, nonce, counter) = (rng.random(), rng.random(), rng.random_range(0..1 << 20));
        let text = Vec::from_iter((0..$bytes).map(|_| rng.random::<u8>()));
        let (input, _) = text.as_chunks();
        let mut expected = input.as_flattened().to_vec();
        $reference(key, nonce, counter).apply_keystream(&mut expected);

        let design = $kernel::compile($config)?;
        let [ideal, dram] = [design.testbench(), design.testbench().dram(Dram::arty_a7())].map(|bench| {
            let mut output = input.to_vec();
            let run = bench.verify(NdRange::over(input.len()), (key, nonce, counter, input, &mut output))?;
            assert!(output.as_flattened() == expected, "the output differs from the reference's");
            Result::Ok(run)
        });
        Ok(Measurement { bytes: expected.len(), area: design.estimate(Target::Ecp5), runs: [ideal?, dram?] })
    }};
}

pub fn chacha(config: &Config, bytes: usize) -> Result<Measurement> {
    let reference = |key: [u8; 32], nonce: [u8; 12], counter: u32| {
        let mut cipher = ::chacha20::ChaCha20::new(&key.into(), &nonce.into());
        cipher.seek(64 * u64::from(counter));
        cipher
    };
    measure!(chacha20, config, bytes, reference)
}

pub fn aes(config: &Config, bytes: usize) -> Result<Measurement> {
    let reference = |key: [u8; 16], nonce: [u8; 12], counter: u32| {
        let first_block = [&nonce[..], &counter.to_be_bytes()].concat();
        ctr::Ctr32BE::<aes::Aes128>::new(&key.into(), first_block[..].into())
    };
    measure!(aes128_ctr, config, bytes, reference)
}
