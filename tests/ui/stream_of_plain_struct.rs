use sopencl::prelude::*;
use sopencl::stream::Receiver;

#[derive(Clone, Copy)]
struct Sample(u8);

#[kernel(group = [1])]
fn count(input: Receiver<Sample>, out: &mut [usize]) {
    out[0] = input.count();
}

fn main() {}
