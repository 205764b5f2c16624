//! A simulated accelerator and its memory, which a host program drives over its standard streams.
//!
//! | the program prints | and reads back |
//! | --- | --- |
//! | `read OFFSET` | the register |
//! | `write OFFSET WORD` | 0 |
//! | `interrupt` | the pin, a few cycles later |
//! | `reset` | 0, after a reset |
//! | `store ADDRESS BYTE..` | 0, once the buffer at that address holds the bytes |
//! | `load ADDRESS` | the bytes of that buffer |

use hdl_lib::netlist::Netlist;
use hdl_lib::sim::axi::{Control, Device, Memory, Region, Settings, Violation};
use hdl_lib::sim::{Pins, Simulator};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

pub struct Board {
    sim: Simulator,
    memory: Memory,
}

impl Device for Board {
    type Error = Violation;

    fn pins_mut(&mut self) -> &mut Pins {
        self.sim.pins_mut()
    }

    fn cycle(&mut self) -> Result<(), Violation> {
        self.memory.cycle(&mut self.sim)
    }
}

impl Board {
    pub fn new(netlist: &Netlist, regions: Vec<Region>) -> Self {
        let sim = Simulator::new(netlist);
        Self { memory: memory(&sim, regions), sim }
    }

    pub fn regions(&self) -> &[Region] {
        self.memory.regions()
    }

    pub fn replace_memory(&mut self, regions: Vec<Region>) {
        self.memory = memory(&self.sim, regions);
    }

    fn answer(&mut self, control: &mut Control, request: &str) -> Vec<u64> {
        let (verb, numbers) = request.split_once(' ').unwrap_or((request, ""));
        let numbers: Vec<u64> = numbers.split_whitespace().map(|number| number.parse().unwrap()).collect();
        let buffer = |base| self.memory.regions().iter().position(|region| region.base == base).unwrap();
        match (verb, &numbers[..]) {
            ("read", &[offset]) => vec![control.read(self, offset as u32).unwrap().into()],
            ("write", &[offset, word]) => control.write(self, offset as u32, word as u32).map(|()| vec![0]).unwrap(),
            ("interrupt", []) => {
                (0..4).for_each(|_| self.cycle().unwrap());
                vec![self.sim.get(self.sim.port("interrupt"))]
            }
            ("reset", []) => {
                self.sim.reset();
                self.cycle().unwrap();
                vec![0]
            }
            ("store", [base, bytes @ ..]) => {
                let mut regions = self.memory.regions().to_vec();
                regions[buffer(*base)].bytes = bytes.iter().map(|&byte| byte as u8).collect();
                self.replace_memory(regions);
                vec![0]
            }
            ("load", &[base]) => self.memory.regions()[buffer(base)].bytes.iter().map(|&byte| byte.into()).collect(),
            _ => panic!("the host asks: {request}"),
        }
    }
}

fn memory(sim: &Simulator, regions: Vec<Region>) -> Memory {
    Memory::new(sim.pins().pinout(), regions, &Settings { stalls: Some(1), ..Settings::default() })
}

/// Serves `host` until it succeeds, and gives the memory as it is then.
pub fn serve(host: &mut Command, netlist: &Netlist, regions: Vec<Region>) -> Vec<Region> {
    let mut board = Board::new(netlist, regions);
    let mut control = Control::new(board.sim.pins().pinout(), Some(1));
    let mut host = host.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = host.stdin.take().unwrap();
    for request in BufReader::new(host.stdout.take().unwrap()).lines().take(100_000) {
        let answer: Vec<_> = board.answer(&mut control, &request.unwrap()).iter().map(u64::to_string).collect();
        writeln!(answers, "{}", answer.join(" ")).unwrap();
    }
    drop(answers);
    assert!(host.wait().unwrap().success());
    board.memory.into_regions()
}
