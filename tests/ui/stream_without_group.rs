use sopencl::prelude::*;
use sopencl::stream::{Receiver, Sender};

#[kernel]
fn first(mut input: Receiver<u8>, out: &mut [u8]) {
    out[0] = input.recv().unwrap_or(0);
}

#[kernel(group = [4])]
fn one(output: Sender<u8>) {
    output.send(1);
}

fn main() {}
