use sopencl::prelude::*;
use sopencl::stream::{Sender, channel};

#[kernel(group = [1])]
fn hand_over(output: Sender<u8>) {
    let (sender, mut receiver) = channel::<Sender<u8>>();
    sender.send(output);
    receiver.recv().unwrap().send(1);
}

fn main() {}
