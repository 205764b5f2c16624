//! Finds the edges in live video: grey, a 5 × 5 Gaussian, Sobel and a threshold.
//!
//! Both ports carry AXI4-Stream video, in which TUSER marks a frame's first pixel, and TLAST a line's last. So the
//! kernel needs to be told no size. Each filter looks at the pixels that end at the newest one.

use sopencl::prelude::*;
use sopencl::stream::{Beat, Receiver, Sender, channel, scope};

/// The most pixels in a line.
pub const WIDEST: usize = 2048;
/// How many lines and columns come before the first whose filters see only pixels of its own frame.
pub const MARGIN: usize = 6;

type Pixel = Beat<u8>;

/// A pixel is red, green and blue from its lowest byte up. An edge is white, and all else black.
#[kernel(group = [1])]
pub fn edges(threshold: u16, camera: Receiver<Beat<[u8; 3]>>, screen: Sender<Pixel>) {
    let ((grey_in, grey), (blurred_in, blurred), (slopes_in, slopes)) = (channel(), channel(), channel());
    scope(|tasks| {
        tasks.spawn(|| to_grey(camera, grey_in));
        tasks.spawn(|| blur(grey, blurred_in));
        tasks.spawn(|| sobel(blurred, slopes_in));
        tasks.spawn(|| mark(threshold, slopes, screen));
    });
}

#[device]
fn to_grey(input: Receiver<Beat<[u8; 3]>>, output: Sender<Pixel>) {
    for Beat { data: [red, green, blue], last, user } in input {
        let sum = 77 * u16::from(red) + 150 * u16::from(green) + 29 * u16::from(blue);
        output.send(Beat { data: (sum >> 8) as u8, last, user });
    }
}

/// The Gaussian is separable: it weighs each column, and then the last five columns.
#[device]
fn blur(input: Receiver<Pixel>, output: Sender<Pixel>) {
    let weigh = |[a, b, c, d, e]: [u16; 5]| a + e + 4 * (b + d) + 6 * c;
    // A word has a column's pixels of the last four lines.
    let (mut lines, mut sums) = ([0u32; WIDEST], [0; 5]);
    for (x, pixel) in with_columns(input) {
        let [a, b, c, d] = lines[x].to_le_bytes();
        lines[x] = u32::from_le_bytes([b, c, d, pixel.data]);
        sums = [sums[1], sums[2], sums[3], sums[4], weigh([a, b, c, d, pixel.data].map(u16::from))];
        output.send(Beat { data: (weigh(sums) >> 8) as u8, ..pixel });
    }
}

/// Sends the sum of the horizontal and the vertical slope, without their signs.
#[device]
fn sobel(input: Receiver<Pixel>, output: Sender<Beat<u16>>) {
    let weigh = |[a, b, c]: [i16; 3]| a + 2 * b + c;
    let (mut lines, mut sums, mut rises) = ([0u16; WIDEST], [0; 3], [0; 3]);
    for (x, Beat { data, last, user }) in with_columns(input) {
        let [a, b] = lines[x].to_le_bytes();
        lines[x] = u16::from_le_bytes([b, data]);
        sums = [sums[1], sums[2], weigh([a, b, data].map(i16::from))];
        rises = [rises[1], rises[2], i16::from(data) - i16::from(a)];
        output.send(Beat { data: (sums[2] - sums[0]).unsigned_abs() + weigh(rises).unsigned_abs(), last, user });
    }
}

#[device]
fn mark(threshold: u16, input: Receiver<Beat<u16>>, output: Sender<Pixel>) {
    // The lines of this frame so far, up to the end of the margin.
    let mut y = 0u8;
    for (x, Beat { data: slope, last, user }) in with_columns(input) {
        let is_edge = x >= MARGIN && usize::from(y) == MARGIN && slope > threshold;
        output.send(Beat { data: if is_edge { u8::MAX } else { 0 }, last, user });
        if user {
            y = last.into();
        } else if last && usize::from(y) != MARGIN {
            y += 1;
        }
    }
}

/// Each pixel, with its place in its line.
#[device]
fn with_columns<T>(input: Receiver<Beat<T>>) -> impl Iterator<Item = (usize, Beat<T>)> {
    input.scan(0, |next: &mut usize, pixel| {
        let x = *next % WIDEST;
        *next = if pixel.last { 0 } else { x + 1 };
        Some((x, pixel))
    })
}
