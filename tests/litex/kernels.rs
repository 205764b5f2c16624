//! A kernel on buffers, one without, and a chain of three on streams. Some names are reserved in Verilog or in Python.

use sopencl::prelude::*;
use sopencl::stream::{Beat, Receiver, Sender};

#[kernel(group = [8])]
pub fn increment(x: &[u32], y: &mut [u32]) {
    y[global_id(0)] = x[global_id(0)].wrapping_add(1);
}

/// It has registers, but no buffer.
#[kernel]
pub fn guard(limit: usize) {
    assert!(global_id(0) < limit);
}

/// Sends one packet, with `user` on every third beat.
#[kernel(group = [1])]
pub fn feed(x: &[u16], größe: Sender<Beat<u16>>) {
    let mut phase = 0u8;
    for i in 0..x.len() {
        größe.send(Beat { data: x[i], last: i + 1 == x.len(), user: phase == 0 });
        phase = if phase == 2 { 0 } else { phase + 1 };
    }
}

#[kernel(group = [1])]
pub fn event(lambda: u16, mask: u16, r#in: Receiver<Beat<u16>>, out: Sender<Beat<u16>>) {
    for beat in r#in {
        assert!(beat.data != u16::MAX);
        out.send(Beat { data: beat.data.wrapping_add(lambda) ^ mask, ..beat });
    }
}

/// Stores each beat with `last` and `user` above its data.
#[kernel(group = [1])]
pub fn drain(from: Receiver<Beat<u16>>, y: &mut [u32]) {
    let mut from = from;
    for i in 0..y.len() {
        if let Some(beat) = from.recv() {
            y[i] = beat.data as u32 | (beat.last as u32) << 16 | (beat.user as u32) << 17;
        }
    }
}
