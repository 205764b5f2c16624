use sopencl::prelude::*;
use sopencl::stream::{Sender, scope};

#[kernel(group = [1])]
fn k(output: Sender<u32>) {
    scope(|tasks| {
        tasks.spawn(move || output.send(1));
        tasks.spawn(move || output.send(2));
    });
}

fn main() {}
