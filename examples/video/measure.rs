//! Sends frames through the simulated pipeline, and holds the result to plain convolutions on the host.

use crate::kernel::{MARGIN, edges};
use crate::picture::Picture;
use sopencl::Result;
use sopencl::prelude::*;
use sopencl::stream::{Beat, Receiver, channel};

/// A little above the 148.5 MHz of 1080p at 60 frames a second.
const CLOCK_MHZ: u32 = 150;
const THRESHOLD: u16 = 64;

pub fn compile() -> Result<Design<edges>> {
    edges::compile(&Config::default().target(Target::Ecp5_25k).clock_mhz(CLOCK_MHZ).free_running(true))
}

/// The edges of each frame, and the cycles that all took.
pub fn measure(design: &Design<edges>, frames: &[Picture<3>]) -> Result<(Vec<Picture<1>>, u64)> {
    let camera = Receiver::from(Vec::from_iter(frames.iter().flat_map(beats)));
    let (screen, mut shown) = channel();
    let run = design.verify(NdRange::single(), (THRESHOLD, camera, screen))?;
    let mut check = |frame: &Picture<3>| {
        let shown: Vec<_> = shown.by_ref().take(frame.pixels.len()).collect();
        let expected = reference(frame);
        let expected = beats(&expected).map(|Beat { data: [data], last, user }| Beat { data, last, user });
        assert!(expected.eq(shown.iter().copied()), "the edges differ from those that the host finds");
        Picture { width: frame.width, pixels: shown.iter().map(|beat| [beat.data]).collect() }
    };
    Ok((frames.iter().map(&mut check).collect(), run.cycles()))
}

fn beats<const CHANNELS: usize>(frame: &Picture<CHANNELS>) -> impl Iterator<Item = Beat<[u8; CHANNELS]>> {
    let beat = |(at, &data)| Beat { data, last: (at + 1) % frame.width == 0, user: at == 0 };
    frame.pixels.iter().enumerate().map(beat)
}

fn reference(frame: &Picture<3>) -> Picture<1> {
    const GAUSSIAN: [[i32; 5]; 5] =
        [[1, 4, 6, 4, 1], [4, 16, 24, 16, 4], [6, 24, 36, 24, 6], [4, 16, 24, 16, 4], [1, 4, 6, 4, 1]];
    const ACROSS: [[i32; 3]; 3] = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]];
    const DOWN: [[i32; 3]; 3] = [[-1, -2, -1], [0, 0, 0], [1, 2, 1]];
    let (width, height) = (frame.width, frame.height());
    let grey = Picture::from_fn(width, height, |x, y| {
        let [red, green, blue] = frame.pixels[y * width + x].map(u32::from);
        [((77 * red + 150 * green + 29 * blue) / 256) as u8]
    });
    let blurred =
        Picture::from_fn(width, height, |x, y| [convolve(&grey, &GAUSSIAN, x, y).map_or(0, |sum| sum / 256) as u8]);
    Picture::from_fn(width, height, |x, y| {
        let slope: i32 = [ACROSS, DOWN].iter().filter_map(|it| convolve(&blurred, it, x, y)).map(i32::abs).sum();
        [if x >= MARGIN && y >= MARGIN && slope > i32::from(THRESHOLD) { u8::MAX } else { 0 }]
    })
}

/// Weighs the pixels that end at `x` and `y`, if there are so many.
fn convolve<const N: usize>(picture: &Picture<1>, weights: &[[i32; N]; N], x: usize, y: usize) -> Option<i32> {
    let (left, top) = ((x + 1).checked_sub(N)?, (y + 1).checked_sub(N)?);
    let mut sum = 0;
    for (line, weights) in (top..).zip(weights) {
        let pixels = &picture.pixels[line * picture.width + left..];
        sum += weights.iter().zip(pixels).map(|(weight, &[pixel])| weight * i32::from(pixel)).sum::<i32>();
    }
    Some(sum)
}
