//! Follows each bit of a netlist through slices and concatenations, which cost nothing and hide what is constant.
//!
//! An 8-bit value that is extended to 32 bits and added to another looks like a 32-bit adder. Seen bit by bit, 24 of
//! its columns have a constant operand.
//!
//! Slices and concatenations come after their operands in a netlist, so one pass resolves them all. They do not count
//! as readers: a bit is read only by an operator, a register, a RAM or an output.

use crate::netlist::{Net, Netlist, Op};
use cranelift_entity::{PrimaryMap, entity_impl};

/// One output bit of a node that is more than wiring.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bit(u32);
entity_impl!(Bit);

pub struct Connectivity {
    /// What drives each bit of a net; `None` is a constant.
    pub bits: PrimaryMap<Net, Vec<Option<Bit>>>,
    pub readers: PrimaryMap<Bit, u32>,
}

impl Connectivity {
    pub fn of(netlist: &Netlist) -> Self {
        let mut bits = PrimaryMap::<Net, Vec<_>>::new();
        let mut readers = PrimaryMap::new();
        let mut reads: Vec<Net> = netlist.outputs.iter().map(|port| port.net).collect();
        for node in netlist.nodes.values() {
            let drivers = match &node.op {
                Op::Constant(_) => vec![None; node.width as usize],
                Op::Slice { of, low } => bits[*of][*low as usize..][..node.width as usize].to_vec(),
                Op::Concat(parts) => parts.iter().flat_map(|&part| &bits[part]).copied().collect(),
                op => {
                    reads.extend(op.operands());
                    (0..node.width).map(|_| Some(readers.push(0))).collect()
                }
            };
            bits.push(drivers);
        }
        let writes = netlist.rams.values().filter_map(|ram| ram.write);
        reads.extend(writes.flat_map(|write| [write.enable, write.address, write.data]));
        reads.into_iter().flat_map(|net| &bits[net]).flatten().for_each(|&bit| readers[bit] += 1);
        Self { bits, readers }
    }

    pub fn is_read(&self, bit: Option<Bit>) -> bool {
        bit.is_some_and(|bit| self.readers[bit] > 0)
    }

    pub fn variable_bits(&self, net: Net) -> u32 {
        self.bits[net].iter().flatten().count() as u32
    }
}
