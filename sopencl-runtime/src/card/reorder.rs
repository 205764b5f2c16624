//! The host's interleaving of two arrays, and the time that counts for it.

use sopencl_compiler::config::{Facts, Host};
use std::hint::black_box;
use std::sync::OnceLock;
use std::time::Instant;

/// On the SRC-6 the time grows with the square of an array's size up to here, and in proportion from there on.
const SRC6_KNEE_BYTES: f64 = 500e3;
/// At this size it equals the time of one array on the link, at a word of 8 bytes every 10 ns.
const SRC6_BREAK_EVEN_BYTES: f64 = 150e3;
const SRC6_LINK_BYTES_A_SECOND: f64 = 800e6;

/// The size of each array when the host at hand is measured, and the best of how many tries counts.
const SAMPLE_BYTES: usize = 1 << 18;
const SAMPLE_TRIES: usize = 3;

/// The words of two equally long arrays in turn, and the seconds that count for that.
pub fn interleave(card: &Facts, pair: [&[u8]; 2]) -> (Vec<u8>, f64) {
    let (interleaved, seconds) = timed(card.word_bits, pair);
    (interleaved, if card.host == Host::Src6 { estimate(card, pair[0].len()) } else { seconds })
}

/// The seconds for two arrays of `bytes` each.
pub fn estimate(card: &Facts, bytes: usize) -> f64 {
    let bytes = bytes as f64;
    match card.host {
        _ if bytes == 0.0 => 0.0,
        Host::Src6 => bytes / SRC6_LINK_BYTES_A_SECOND * bytes.min(SRC6_KNEE_BYTES) / SRC6_BREAK_EVEN_BYTES,
        Host::Measured => bytes * seconds_a_byte(),
    }
}

fn seconds_a_byte() -> f64 {
    static MEASURED: OnceLock<f64> = OnceLock::new();
    *MEASURED.get_or_init(|| {
        let [a, b] = [1, 2].map(|byte| vec![byte; SAMPLE_BYTES]);
        let tries = (0..SAMPLE_TRIES).map(|_| timed(64, [&a, &b]).1);
        tries.fold(f64::MAX, f64::min) / SAMPLE_BYTES as f64
    })
}

fn timed(word_bits: u32, pair: [&[u8]; 2]) -> (Vec<u8>, f64) {
    let start = Instant::now();
    let interleaved = black_box(match word_bits {
        64 => in_turn::<8>(pair),
        128 => in_turn::<16>(pair),
        256 => in_turn::<32>(pair),
        _ => in_turn::<64>(pair),
    });
    (interleaved, start.elapsed().as_secs_f64())
}

/// One pass with one allocation. The constant width lets it compile to vector moves.
fn in_turn<const WORD_BYTES: usize>(pair: [&[u8]; 2]) -> Vec<u8> {
    let [a, b] = pair.map(|bytes| bytes.as_chunks::<WORD_BYTES>().0);
    a.iter().zip(b).map(|(&a, &b)| [a, b]).collect::<Vec<_>>().into_flattened().into_flattened()
}

#[cfg(test)]
mod tests {
    use super::*;
    use sopencl_compiler::config::Card;

    #[test]
    fn the_src6_is_quadratic_then_linear_and_breaks_even_at_150_kb() {
        let seconds = |bytes| estimate(Card::src6().facts(), bytes);
        let ratios =
            [seconds(150_000) / 187.5e-6, seconds(400_000) / seconds(200_000), seconds(2 << 20) / seconds(1 << 20)];
        assert!(
            ratios.iter().zip([1.0, 4.0, 2.0]).all(|(ratio, expected)| (ratio - expected).abs() < 1e-9),
            "{ratios:?}"
        );
    }
}
