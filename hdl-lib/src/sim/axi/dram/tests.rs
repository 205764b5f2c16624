//! The controller under masters that the tests play themselves. `tests/litedram` holds its cycles to LiteDRAM's.

use super::{Controller, Dram, Port, check_dram};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Offers its bursts as fast as the port takes them, and counts what it is still owed.
#[derive(Default)]
struct Master {
    reads: Vec<(u64, usize)>,
    writes: Vec<(u64, usize)>,
    beats_to_read: usize,
    beats_to_write: usize,
    responses: usize,
}

impl Master {
    fn new(reads: Vec<(u64, usize)>, writes: Vec<(u64, usize)>) -> Self {
        let beats = |bursts: &[(u64, usize)]| bursts.iter().map(|burst| burst.1).sum();
        Self { beats_to_read: beats(&reads), beats_to_write: beats(&writes), responses: writes.len(), reads, writes }
    }

    fn step(&mut self, port: &mut Port) {
        if let Some((address, beats)) = self.reads.pop_if(|_| port.takes_read()) {
            port.start_read(address, beats);
        }
        if let Some((address, beats)) = self.writes.pop_if(|_| port.takes_write()) {
            port.start_write(address, beats);
        }
        if self.beats_to_write > 0 && port.takes_beat() {
            port.take_beat();
            self.beats_to_write -= 1;
        }
        if port.has_beat() {
            port.offer_beat();
            port.free_beat();
            self.beats_to_read -= 1;
        }
        if port.has_response() {
            port.offer_response();
            self.responses -= 1;
        }
    }
}

/// The cycles until every master has all its answers. Panics if the chip stands still for three refreshes.
fn run(controller: &mut Controller, dram: &Dram, masters: &mut [Master]) -> u64 {
    let mut now = 0;
    let mut progress = (0, 0);
    while masters.iter().any(|master| master.beats_to_read + master.responses > 0) {
        controller.step(now);
        masters.iter_mut().zip(&mut controller.ports).for_each(|(master, port)| master.step(port));
        if controller.counts.accesses > progress.0 {
            progress = (controller.counts.accesses, now);
        }
        assert!(now - progress.1 < 3 * u64::from(dram.t_refi), "{dram:?} stands still");
        now += 1;
    }
    now
}

#[test]
fn a_port_takes_one_address_each_way_and_a_buffer_of_beats() {
    let mut controller = Controller::new(Dram::arty_a7(), [16].into_iter());
    controller.ports[0].start_read(0, 64);
    let mut beats = 0;
    for now in 0..200 {
        controller.step(now);
        if controller.ports[0].takes_beat() {
            controller.ports[0].take_beat();
            beats += 1;
        }
    }
    // Nobody takes the beats read, so the burst stops at the depth of LiteDRAM's buffer.
    assert_eq!((controller.counts.accesses, controller.ports[0].takes_read(), beats), (16, false, 17));

    // That holds up no write.
    controller.ports[0].start_write(0, 17);
    assert!(!controller.ports[0].takes_write());
    (200..300).for_each(|now| controller.step(now));
    assert!(controller.ports[0].has_response() && controller.ports[0].takes_write());
    assert_eq!((controller.counts.row_misses, controller.counts.turnarounds), (1, 1));
}

#[test]
fn masters_share_the_peak_at_any_width() {
    let dram = Dram::versa_ecp5();
    for beat_bytes in [4, 16, 64] {
        let mut controller = Controller::new(dram, [beat_bytes; 3].into_iter());
        let pages = |master: u64| (0..8).map(|page| ((8 * master + page) << 10, 1024 / beat_bytes)).collect();
        let cycles = run(&mut controller, &dram, &mut [0, 1, 2].map(|master| Master::new(pages(master), vec![])));
        // 24 KiB in words of 16 bytes, each of two cycles.
        assert_eq!(controller.counts.accesses, 1536);
        assert!((3072..2 * 3072).contains(&cycles), "{cycles} cycles with beats of {beat_bytes} bytes");
    }
}

#[test]
fn every_dram_that_is_accepted_answers_every_burst() {
    for seed in 0..100 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let mut pick = |values: &[u32]| *values.choose(random).unwrap();
        let times = [1, 1, 2, 7, 255];
        let shape = Dram::arty_a7().word_bits(pick(&[16, 128, 1024])).banks(pick(&[1, 2, 64])).row_bytes(256);
        let data = shape.read_latency(pick(&times)).write_latency(pick(&times) - 1).t_ccd(pick(&[1, 1, 2, 40]));
        let rows = data.t_rp(pick(&times)).t_rcd(pick(&times)).t_ras(pick(&times)).t_wtp(pick(&times));
        let dram = rows.t_wtr(pick(&times)).t_rfc(pick(&times));
        let dram = (0..).map(|cycles| dram.t_refi(cycles)).find(|dram| check_dram(dram).is_ok()).unwrap();
        let beat_bytes = pick(&[4, 16, 64]) as usize;
        let count = pick(&[1, 2, 5]) as usize;

        let mut burst = || (random.random_range(0..64) * beat_bytes as u64, random.random_range(1..=160 / beat_bytes));
        let mut bursts = || Vec::from_iter((0..4).map(|_| burst()));
        let mut masters = Vec::from_iter((0..count).map(|_| Master::new(bursts(), bursts())));
        run(&mut Controller::new(dram, (0..count).map(|_| beat_bytes)), &dram, &mut masters);
    }
}
