use sopencl::prelude::*;
use sopencl::stream::{Sender, scope};

#[kernel(group = [1])]
fn k(output: Sender<u32>) {
    scope(|tasks| {
        tasks.spawn(|| output.send(1));
        output.send(2);
    });
}

fn main() {}
