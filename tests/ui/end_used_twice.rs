use sopencl::prelude::*;
use sopencl::stream::{Sender, scope};

#[kernel(group = [1])]
fn two_producers(output: Sender<u8>) {
    scope(|tasks| {
        tasks.spawn(move || output.send(1));
        tasks.spawn(move || output.send(2));
    });
}

fn main() {}
