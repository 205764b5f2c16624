//! Launches that follow each other with no reset between, driven by the documented register offsets alone.

use crate::common::below;
use crate::systolic::shortest_paths;
use hdl_lib::sim::Simulator;
use hdl_lib::sim::axi::{Control, Device, Memory, Region, Settings, Violation};
use sopencl::{Result, prelude::*};

const ITEMS: usize = 96;

#[kernel(group = [8])]
fn walk(next: &[u32], visits: &mut [u32], lengths: &mut [u32]) {
    #[local]
    let mut own: [u32; 8];
    let (mut at, mut length) = (global_id(0), 0);
    while at != 0 {
        atomic_add(&mut visits[at], 1);
        at = next[at] as usize;
        length += 1;
    }
    own[local_id(0)] = length;
    barrier();
    lengths[global_id(0)] = own[7 - local_id(0)];
}

struct Board {
    sim: Simulator,
    memory: Memory,
}

impl Device for Board {
    type Error = Violation;

    fn pins_mut(&mut self) -> &mut hdl_lib::sim::Pins {
        self.sim.pins_mut()
    }

    fn cycle(&mut self) -> std::result::Result<(), Violation> {
        self.memory.cycle(&mut self.sim)
    }
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn memory(sim: &Simulator, buffers: [&[u32]; 3]) -> Memory {
    let region =
        |(words, n): (&[u32], u64)| Region { name: n.to_string(), base: n << 16, bytes: bytes(words), writable: n > 1 };
    let regions = buffers.into_iter().zip(1..).map(region).collect();
    Memory::new(sim.pins().pinout(), regions, &Settings { stalls: Some(1), ..Settings::default() })
}

/// Polls for done, and gives the fault register.
fn launch(board: &mut Board, control: &mut Control, buffers: [&[u32]; 3]) -> u32 {
    board.memory = memory(&board.sim, buffers);
    control.write(board, 0x00, 1).unwrap();
    assert!((0..100_000).any(|_| control.read(board, 0x00).unwrap() & 2 != 0), "the launch does not end");
    board.memory.check_drained().unwrap();
    control.read(board, 0x10).unwrap()
}

#[test]
fn a_fault_leaves_nothing_behind_and_caches_forget() -> Result<()> {
    let design = walk::compile(&Config::default())?;
    let sim = Simulator::new(&design.accelerator().netlist);
    let memory = memory(&sim, [&[]; 3]);
    let mut control = Control::new(sim.pins().pinout(), None);
    let mut board = Board { sim, memory };
    let sizes = (0x18..).step_by(4).zip([ITEMS as u32, 1, 1, 8, 1, 1, ITEMS as u32 / 8, 1, 1]);
    let buffers = (0..3).flat_map(|n| [(0x40 + 16 * n, (n + 1) << 16), (0x48 + 16 * n, ITEMS as u32)]);
    sizes.chain(buffers).for_each(|(offset, word)| control.write(&mut board, offset, word).unwrap());

    for seed in 0..4 {
        let mut next: Vec<u32> =
            below(ITEMS, 1 << 20, seed).iter().zip(0..).map(|(r, at)| r % u32::max(at, 1)).collect();
        let (mut visits, mut lengths) = ([0; ITEMS], [0; ITEMS]);
        walk::run_native(NdRange::new(ITEMS, 8), (&next, &mut visits, &mut lengths))?;
        assert_eq!(launch(&mut board, &mut control, [&next, &[0; ITEMS], &[0; ITEMS]]), 0);
        let regions = board.memory.regions();
        assert_eq!((&regions[1].bytes, &regions[2].bytes), (&bytes(&visits), &bytes(&lengths)));

        // One work-item leaves the buffer while another is caught in a cycle.
        (next[3], next[4]) = (3, 1000);
        assert!(launch(&mut board, &mut control, [&next, &[0; ITEMS], &[0; ITEMS]]) > 1);
    }
    Ok(())
}

/// The loops of a large array hear of a fault, and of its end, a cycle later than others.
#[test]
fn a_large_array_runs_again_after_a_fault() -> Result<()> {
    let design = shortest_paths::compile(&Config::default().lanes(32))?;
    assert!(design.report().to_string().contains("systolic array of 32 lanes"), "{}", design.report());
    let sim = Simulator::new(&design.accelerator().netlist);
    let memory = memory(&sim, [&[]; 3]);
    let mut control = Control::new(sim.pins().pinout(), None);
    let mut board = Board { sim, memory };
    let (n, words) = (70, 70 * 70);
    let sizes = (0x18..).step_by(4).zip([n, n, 1, 1, 1, 1, n, n, 1]).chain([(0x40, n)]);
    let buffers = (0..3).flat_map(|at| [(0x48 + 16 * at, (at + 1) << 16), (0x50 + 16 * at, words as u32)]);
    sizes.chain(buffers).for_each(|(offset, word)| control.write(&mut board, offset, word).unwrap());

    let (a, b, zeros) = (below(words, 1000, 1), below(words, 1000, 2), vec![0; words]);
    let mut c = zeros.clone();
    shortest_paths::run_native(NdRange::over([n as usize; 2]), (n, &a, &b, &mut c))?;
    for (length, too_short) in [(0x50, 0), (0x60, 1500), (0x50, words - 1), (0x70, 3000)] {
        control.write(&mut board, length, too_short as u32).unwrap();
        assert!(launch(&mut board, &mut control, [&a, &b, &zeros]) > 1);
        control.write(&mut board, length, words as u32).unwrap();
        assert_eq!(launch(&mut board, &mut control, [&a, &b, &zeros]), 0);
        assert_eq!(board.memory.regions()[2].bytes, bytes(&c));
    }
    Ok(())
}
