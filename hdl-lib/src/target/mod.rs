//! The devices that a design can aim at, as data.

mod area;
mod devices;

pub use area::Area;

use devices::device;
use std::fmt;

/// The DSP blocks of every target take two signed operands of this width.
pub(crate) const SIGNED_DSP_BITS: u32 = 18;

/// A device: its delays decide how deep pipelines are, and its cells what a design costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// A Lattice ECP5-85k of speed grade 8. Its LUTs have four inputs.
    #[default]
    Ecp5,
    /// The Xilinx 7 series, with the size and the speed of an Artix-7 200T. Its LUTs have six inputs.
    Xilinx7,
    /// A Lattice ECP5-25k of speed grade 8.
    Ecp5_25k,
    /// A Lattice ECP5-45k of speed grade 8.
    Ecp5_45k,
    /// A Xilinx Artix-7 35T.
    Artix7_35T,
    /// A Xilinx Artix-7 100T.
    Artix7_100T,
    /// The programmable logic of a Xilinx Zynq-7020.
    Zynq7020,
}

impl Target {
    /// The DSP blocks in a product of two unsigned words.
    pub(crate) fn dsp_blocks(self, a_width: u32, b_width: u32) -> u32 {
        let (long, short) = self.description().dsp;
        a_width.max(b_width).div_ceil(long) * a_width.min(b_width).div_ceil(short)
    }

    /// All that the device holds.
    pub fn capacity(self) -> Area {
        device(self).capacity
    }

    #[doc(hidden)]
    pub fn description(self) -> &'static Description {
        device(self).family
    }

    /// What the tools that place and route call it.
    #[doc(hidden)]
    pub fn part(self) -> &'static str {
        device(self).part
    }

    /// The devices that have the same cells, by their number of LUTs.
    #[doc(hidden)]
    pub fn family(self) -> impl Iterator<Item = Self> {
        use Target::*;
        let families: [&[Self]; 2] = [&[Ecp5_25k, Ecp5_45k, Ecp5], &[Artix7_35T, Zynq7020, Artix7_100T, Xilinx7]];
        families.into_iter().filter(move |family| family.contains(&self)).flatten().copied()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(device(*self).name)
    }
}

struct Device {
    name: &'static str,
    part: &'static str,
    capacity: Area,
    family: &'static Description,
}

/// What the devices of a family share.
pub struct Description {
    pub delays: Delays,
    /// The widths of the unsigned operands that one DSP block takes, the longer first.
    pub dsp: (u32, u32),
    /// Yosys may turn `<` round into "neither greater nor equal", whose tree of LUTs is slower than a carry chain.
    pub compares_by_subtraction: bool,
    pub costs: Costs,
    pub tools: Tools,
}

/// In picoseconds, each with the wire that leads to the cell.
pub struct Delays {
    /// Clock to output, setup, and an allowance for one wire that placement makes long.
    pub register: u32,
    /// A two-input gate; a run of them shares LUTs.
    pub gate: u32,
    pub lut: u32,
    /// What a wire adds when it drives a whole word.
    pub fan_out: u32,
    /// A LUT between two parts, which lie further apart than the LUTs of one.
    pub glue: u32,
    /// Into a carry chain and out of it.
    pub carry_chain: u32,
    pub carry_bit: u32,
    pub dsp: u32,
    /// From the clock to the output of a block RAM.
    pub block_ram: u32,
}

/// Prices are in hundredths of a LUT. They are means, fitted to Yosys on whole accelerators.
pub struct Costs {
    pub lut_inputs: usize,
    /// What the estimate packs into one LUT.
    pub lut: u32,
    /// A bit of one bank, at the multiplexer behind a distributed RAM.
    pub bank_input: u32,
    /// A bit of a comparison, and one of an adder.
    pub less: u32,
    pub adder: u32,
    /// An adder with a constant operand.
    pub counter: u32,
    /// The stages of a shift register that one LUT holds.
    pub shift_register: Option<u32>,
    /// Whether Yosys moves the registers on either side of a multiplier into its DSP block.
    pub dsp_has_registers: bool,
    /// The widths and depths that a cell of distributed RAM can take, and its size.
    pub lut_ram_shapes: &'static [(u32, u32)],
    pub lut_ram_luts: u32,
    pub block_ram_shapes: &'static [(u32, u32)],
    /// Whether a block gives the old word to a read while that is written. Otherwise that takes a bypass.
    pub block_ram_reads_first: bool,
    /// A RAM with a clocked read goes to blocks where it would take more LUTs than this for each.
    pub luts_worth_a_block: u32,
}

pub struct Tools {
    /// The Yosys command that maps a design to the device's cells.
    pub yosys: &'static str,
    /// What each cell takes, by the start of its name.
    pub cells: &'static [(&'static str, Area)],
    /// The program that places and routes, and its options but for the part.
    pub nextpnr: Option<(&'static str, &'static str)>,
}
