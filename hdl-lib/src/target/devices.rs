//! The figures of each device and of its family.

use super::{Area, Costs, Delays, Description, Device, Target, Tools};

const SHAPES_OF_18_KBIT: &[(u32, u32)] = &[(36, 512), (18, 1024), (9, 2048), (4, 4096), (2, 8192), (1, 16384)];

/// An ECP5's capacity is that of nextpnr's database, and any other's what Vivado's reports give as available.
pub fn device(target: Target) -> Device {
    let ecp5 = |name, part, luts, dsps, block_rams| Device {
        name,
        part,
        capacity: Area { luts, flip_flops: luts, dsps, block_rams },
        family: &ECP5,
    };
    let series_7 = |name, part, luts, dsps, block_rams| Device {
        name,
        part,
        capacity: Area { luts, flip_flops: 2 * luts, dsps, block_rams },
        family: &XILINX_7,
    };
    match target {
        Target::Ecp5_25k => ecp5("Lattice ECP5-25k", "25k", 24_288, 28, 56),
        Target::Ecp5_45k => ecp5("Lattice ECP5-45k", "45k", 43_848, 72, 108),
        Target::Ecp5 => ecp5("Lattice ECP5", "85k", 83_640, 156, 208),
        Target::Artix7_35T => series_7("Xilinx Artix-7 35T", "xc7a35tcsg324-1", 20_800, 90, 100),
        Target::Zynq7020 => series_7("Xilinx Zynq-7020", "xc7z020clg400-1", 53_200, 220, 280),
        Target::Artix7_100T => series_7("Xilinx Artix-7 100T", "xc7a100tcsg324-1", 63_400, 240, 270),
        Target::Xilinx7 => series_7("Xilinx 7-series", "xc7a200tsbg484-1", 134_600, 740, 730),
    }
}

/// The delays are fitted to nextpnr's timing reports.
const ECP5: Description = Description {
    delays: Delays {
        register: 1400,
        gate: 500,
        lut: 720,
        fan_out: 250,
        glue: 900,
        carry_chain: 1430,
        carry_bit: 28,
        dsp: 5400,
        block_ram: 4500,
    },
    dsp: (18, 18),
    compares_by_subtraction: true,
    costs: Costs {
        lut_inputs: 4,
        lut: 115,
        bank_input: 100,
        less: 110,
        adder: 100,
        counter: 100,
        shift_register: None,
        dsp_has_registers: false,
        lut_ram_shapes: &[(4, 16)],
        lut_ram_luts: 6,
        block_ram_shapes: SHAPES_OF_18_KBIT,
        block_ram_reads_first: false,
        luts_worth_a_block: 190,
    },
    tools: Tools {
        yosys: "synth_ecp5",
        cells: &[
            ("LUT4", Area::luts(1)),
            ("CCU2C", Area::luts(2)),
            // Four LUTs hold the bits, and the write port takes the place of two more.
            ("TRELLIS_DPR16X4", Area::luts(6)),
            ("TRELLIS_FF", Area::flip_flops(1)),
            ("MULT18X18D", Area::dsps(1)),
            ("DP16KD", Area::block_rams(1)),
            ("PDPW16KD", Area::block_rams(1)),
        ],
        nextpnr: Some(("nextpnr-ecp5", "--package CABGA381 --speed 8")),
    },
};

/// The delays come from the specify blocks of Yosys's cell library, with 300 for each wire. No router confirmed them.
const XILINX_7: Description = Description {
    delays: Delays {
        register: 710,
        gate: 360,
        lut: 720,
        fan_out: 300,
        glue: 940,
        carry_chain: 1380,
        carry_bit: 29,
        dsp: 3120,
        block_ram: 2750,
    },
    dsp: (24, 17),
    compares_by_subtraction: false,
    costs: Costs {
        lut_inputs: 6,
        lut: 95,
        bank_input: 35,
        less: 65,
        adder: 100,
        counter: 30,
        shift_register: Some(32),
        dsp_has_registers: true,
        lut_ram_shapes: &[(6, 32), (3, 64)],
        lut_ram_luts: 4,
        block_ram_shapes: SHAPES_OF_18_KBIT,
        block_ram_reads_first: true,
        luts_worth_a_block: 64,
    },
    tools: Tools {
        yosys: "synth_xilinx -family xc7 -flatten -noiopad",
        cells: &[
            ("LUT", Area::luts(1)),
            ("INV", Area::luts(1)),
            ("SRL", Area::luts(1)),
            ("RAM32X1S", Area::luts(1)),
            ("RAM64X1S", Area::luts(1)),
            ("RAM32X1D", Area::luts(2)),
            ("RAM64X1D", Area::luts(2)),
            ("RAM128X1S", Area::luts(2)),
            ("RAM32M", Area::luts(4)),
            ("RAM64M", Area::luts(4)),
            ("RAM128X1D", Area::luts(4)),
            ("RAM256X1S", Area::luts(4)),
            ("FD", Area::flip_flops(1)),
            ("DSP48E1", Area::dsps(1)),
            ("RAMB18E1", Area::block_rams(1)),
            ("RAMB36E1", Area::block_rams(2)),
        ],
        nextpnr: None,
    },
};
