use sopencl::prelude::*;

#[device]
trait Visit {
    fn visit(&self, _visitor: impl Fn(u32)) {}
}

fn main() {}
