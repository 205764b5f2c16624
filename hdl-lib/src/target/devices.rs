//! The figures of each device.

use super::{Area, Costs, Delays, Description, Tools};

const SHAPES_OF_18_KBIT: &[(u32, u32)] = &[(36, 512), (18, 1024), (9, 2048), (4, 4096), (2, 8192), (1, 16384)];

/// The delays are fitted to nextpnr's timing reports.
pub const ECP5: Description = Description {
    name: "Lattice ECP5",
    capacity: Area { luts: 83_640, flip_flops: 83_640, dsps: 156, block_rams: 208 },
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
        gate: 54,
        mux_input: 51,
        equal_input: 39,
        less: 124,
        adder: 100,
        counter: 100,
        shift_register: None,
        dsp_has_registers: false,
        lut_ram_shapes: &[(4, 16)],
        lut_ram_luts: 6,
        block_ram_shapes: SHAPES_OF_18_KBIT,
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
        nextpnr: Some(("nextpnr-ecp5", "--85k --package CABGA381 --speed 8")),
    },
};

/// The delays come from the specify blocks of Yosys's cell library, with 300 for each wire. No router confirmed them.
pub const XILINX_7: Description = Description {
    name: "Xilinx 7-series",
    capacity: Area { luts: 134_600, flip_flops: 269_200, dsps: 740, block_rams: 730 },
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
        gate: 31,
        mux_input: 35,
        equal_input: 18,
        less: 65,
        adder: 100,
        counter: 30,
        shift_register: Some(32),
        dsp_has_registers: true,
        lut_ram_shapes: &[(6, 32), (3, 64)],
        lut_ram_luts: 4,
        block_ram_shapes: SHAPES_OF_18_KBIT,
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
