//! Size registers that contradict each other, written by a host that has only the documented offsets.

use crate::board::Board;
use crate::files::manifest;
use crate::kernels::{add, fixed_group, free_group};
use crate::*;
use hdl_lib::sim::Simulator;
use hdl_lib::sim::axi::{Control, Device, Region};

const BYTES: usize = 600;

/// The global size, the local size and the groups.
type Sizes = [[u32; 3]; 3];

fn one_dimension(global: u32, local: u32, groups: u32) -> Sizes {
    [global, local, groups].map(|size| [size, 1, 1])
}

/// Writes the sizes last, so that the start comes while they are being checked.
fn start(device: &mut impl Device<Error: std::fmt::Debug>, control: &mut Control, sizes: Sizes) {
    let buffer = [(0x40, 0x1000), (0x48, BYTES as u32)];
    let writes = buffer.into_iter().chain((0x18..).step_by(4).zip(sizes.concat())).chain([(0x00, 1)]);
    writes.for_each(|(offset, word)| control.write(device, offset, word).unwrap());
}

fn fault(device: &mut impl Device<Error: std::fmt::Debug>, control: &mut Control) -> u32 {
    assert!((0..10_000).any(|_| control.read(device, 0x00).unwrap() & 2 != 0), "the launch does not end");
    control.read(device, 0x10).unwrap()
}

fn size_fault<K: Kernel>(design: &Design<K>) -> Result<u32> {
    let dir = folder();
    let manifest = manifest(&design.export(&dir)?);
    let fault = manifest["faults"].as_array().unwrap().iter().find(|fault| fault["kind"] == "Launch").unwrap();
    Ok(fault["code"].as_u64().unwrap() as u32)
}

/// Each wrong launch must fault and write nothing. A right one follows it with no reset, and writes for each work-item.
fn assert_tells_apart<K: Kernel>(design: &Design<K>, right: &[Sizes], wrong: &[Sizes]) -> Result<()> {
    let (code, netlist) = (size_fault(design)?, &design.accelerator().netlist);
    let untouched = || vec![Region { name: String::new(), base: 0x1000, bytes: vec![0xee; BYTES], writable: true }];
    let mut board = Board::new(netlist, untouched());
    let mut control = Control::new(board.pins_mut().pinout(), None);
    control.write(&mut board, 0x00, 1).unwrap();
    assert_eq!(fault(&mut board, &mut control), code, "the sizes after reset");

    let mut launch = |sizes| {
        board.replace_memory(untouched());
        start(&mut board, &mut control, sizes);
        let fault = fault(&mut board, &mut control);
        (fault, board.regions()[0].bytes.iter().filter(|&&byte| byte != 0xee).count() as u32)
    };
    for (&wrong, &right) in wrong.iter().zip(right.iter().cycle()) {
        assert_eq!(launch(wrong), (code, 0), "{wrong:?}");
        assert_eq!(launch(right), (0, right[0].iter().product()), "{right:?}");
    }
    Ok(())
}

#[test]
fn groups_must_be_the_global_size_over_the_local_one() -> Result<()> {
    let right = [(100, 64, 2), (128, 64, 2), (0, 7, 0), (600, 600, 1), (5, u32::MAX, 1)];
    let wrong = [(100, 64, 1), (128, 64, 3), (100, 0, 0), (0, 0, 0), (0, 1, 1), (64, 64, 1 + (1 << 26))];
    let mut wrong = wrong.map(|(global, local, groups)| one_dimension(global, local, groups)).to_vec();
    wrong.extend([[[8, 1, 1], [8, 1, 1], [1, 2, 1]], [[8, 1, 1], [8, 1, 0], [1, 1, 1]]]);
    let right = right.map(|(global, local, groups)| one_dimension(global, local, groups));
    assert_tells_apart(&add::<1>::compile(&Config::default())?, &right, &wrong)
}

#[test]
fn groups_must_suit_the_kernel() -> Result<()> {
    let config = Config::default();
    let wrong =
        [[[8, 6, 1], [2, 2, 1], [4, 3, 1]], [[9, 6, 1], [4, 2, 1], [3, 3, 1]], [[8, 6, 1], [4, 2, 1], [2, 2, 1]]];
    assert_tells_apart(&fixed_group::compile(&config)?, &[[[8, 6, 1], [4, 2, 1], [2, 3, 1]]], &wrong)?;

    let wrong = [one_dimension(12, 5, 3), one_dimension(514, 257, 2), [[16, 17, 1], [16, 17, 1], [1, 1, 1]]];
    assert_tells_apart(&free_group::compile(&config)?, &[one_dimension(12, 6, 2), one_dimension(400, 200, 2)], &wrong)
}

#[test]
fn caches_and_compute_units_are_ready_after_a_refusal() -> Result<()> {
    #[kernel]
    fn scatter(bytes: &mut [u8]) {
        bytes[global_id(0) * 7 % BYTES] ^= 1;
    }
    let wrong = [one_dimension(100, 64, 1), one_dimension(512, 512, 1)];
    let right = [one_dimension(100, 64, 2), one_dimension(300, 256, 2)];
    assert_tells_apart(&scatter::compile(&Config::default().compute_units(2))?, &right, &wrong)
}

#[test]
fn sizes_read_back_while_they_are_being_checked() -> Result<()> {
    let mut sim = Simulator::new(&add::<1>::compile(&Config::default())?.accelerator().netlist);
    let mut control = Control::new(sim.pins().pinout(), Some(1));
    for offset in (0x18..0x3c).step_by(4) {
        control.write(&mut sim, offset, 1000 + offset).unwrap();
        assert_eq!(control.read(&mut sim, offset).unwrap(), 1000 + offset);
    }
    Ok(())
}

#[test]
fn a_card_follows_its_descriptors_to_the_end() -> Result<()> {
    let design = add::<1>::compile(&Config::default().card(Card::new("narrow").link_words(1).banks(1)))?;
    let mut sim = Simulator::new(&design.accelerator().netlist);
    let mut control = Control::new(sim.pins().pinout(), None);
    start(&mut sim, &mut control, one_dimension(100, 64, 1));
    // The descriptors `Start` and `End`, in two beats each.
    for beat in [6, 0, 7, 0] {
        sim.set(sim.port("s_axis_link_tdata"), beat);
        sim.set(sim.port("s_axis_link_tvalid"), 1);
        let is_taken = |_| {
            sim.settle();
            let is_ready = sim.get(sim.port("s_axis_link_tready")) != 0;
            sim.clock();
            is_ready
        };
        assert!((0..100).any(is_taken));
    }
    sim.set(sim.port("s_axis_link_tvalid"), 0);
    assert_eq!(fault(&mut sim, &mut control), size_fault(&design)?);
    Ok(())
}
