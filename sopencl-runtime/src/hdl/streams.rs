//! A design's streams as the arrays `s_axis` and `m_axis` of a block.

use super::core::Named;
use super::{AxiStreamMaster, AxiStreamSlave};
use sopencl_compiler::interface::signature::{Direction, Param};
use sopencl_compiler::system::accelerator::Accelerator;

/// The sizes of a design that has no stream, which are the defaults.
pub const NO_STREAMS: [usize; 3] = [0, 0, 8];

/// `INPUTS`, `OUTPUTS` and `ITEM`.
pub fn sizes(accelerator: &Accelerator) -> [usize; 3] {
    let Some(widest) = accelerator.signature.streams().map(|(_, port)| port.data_bytes).max() else {
        return NO_STREAMS;
    };
    let [inputs, outputs] = [Direction::In, Direction::Out].map(|direction| params(accelerator, direction).count());
    [inputs, outputs, 8 * widest as usize]
}

/// Each field, with what its pins begin with.
pub fn renamed(accelerator: &Accelerator) -> impl Iterator<Item = (String, String)> {
    [("s_axis", Direction::In), ("m_axis", Direction::Out)].into_iter().flat_map(move |(array, direction)| {
        let field = move |(index, param)| (format!("{array}${index}"), accelerator.port_prefix(param));
        params(accelerator, direction).enumerate().map(field)
    })
}

pub fn named<'a, const ITEM: usize>(
    inputs: &'a mut [AxiStreamSlave<ITEM>],
    outputs: &'a mut [AxiStreamMaster<ITEM>],
) -> impl Iterator<Item = Named<'a>> {
    let inputs = inputs.iter_mut().enumerate().map(|(index, end)| (format!("s_axis${index}"), end.ports()));
    let outputs = outputs.iter_mut().enumerate().map(|(index, end)| (format!("m_axis${index}"), end.ports()));
    inputs.chain(outputs).flat_map(|(field, members)| Named::bus(field, members))
}

fn params(accelerator: &Accelerator, direction: Direction) -> impl Iterator<Item = Param> {
    accelerator.signature.streams().filter(move |(_, port)| port.direction == direction).map(|(param, _)| param)
}
