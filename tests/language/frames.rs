//! A long kernel that mixes iterators, closures, enums and `?`. It is the one whose build time is measured.

#[path = "../../benches/figures/build_time/kernel.rs"]
mod kernel;

use kernel::{FRAME_BYTES, Flaw, Trend};

fn frame(body: &[u8]) -> [u8; FRAME_BYTES] {
    let mut frame = [0; FRAME_BYTES];
    frame[..2 + body.len()].copy_from_slice(&[b"LG", body].concat());
    frame[FRAME_BYTES - 1] = frame[..FRAME_BYTES - 1].iter().fold(0u8, |sum, &byte| sum.rotate_left(1) ^ byte);
    frame
}

#[test]
fn frames_are_parsed_and_summed_up() -> sopencl::Result<()> {
    // A label, a sample of 10, two steps of 100, two repeats, a gain of 3/2, and a sample of −200.
    let good = frame(&[5, b'a', b'4', b'2', b'x', 1, 10, 0, 2, 100, 2, 100, 3, 2, 4, 3, 1, 1, 0x38, 0xff]);
    let frames = [good, frame(&[9]), frame(&[2, 1]), frame(&[1, 1, 0, 3, 16]), [0; FRAME_BYTES]];
    let mut summaries = [Err(Flaw::Truncated); 5];
    kernel::verify(&frames, &mut summaries)?;
    assert_eq!(summaries[1..], [Flaw::Unknown(9), Flaw::Empty, Flaw::Overfull, Flaw::Magic].map(Err));
    let summary = summaries[0].expect("the first frame is sound");
    assert_eq!((summary.label, summary.serial, summary.count), (*b"A42X", Some(42), 6));
    assert_eq!((summary.extremes, summary.mean, summary.peak), ((-300, 210), 75, Some((1, 197))));
    assert_eq!((summary.trend, summary.longest_rise, summary.alarm), (Trend::Mixed, 2, Some(1)));
    Ok(())
}
