use sopencl::prelude::*;
use sopencl::stream::Sender;

#[kernel(group = [1])]
fn greet(outputs: &[Sender<u8>]) {
    outputs[0].send(1);
}

fn main() {}
