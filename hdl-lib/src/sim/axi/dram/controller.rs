//! Joins the ports to the banks, and the banks to the chip.
//!
//! A port uses one bank at a time: it gets no other until its accesses have left the first. That keeps its answers in
//! order, and means that only several masters can open one row while another is read.
//!
//! In each cycle the chip takes one row command and one column command, each from the bank that was chosen in the
//! cycle before. Column commands go one way at a time, and turning round costs time.

use super::bank::{Bank, Request};
use super::{Direction, Dram, Port};

/// Cycles after which reads, or writes, give way to the other direction though more of them wait.
const LONGEST_READ_TURN: u64 = 31;
const LONGEST_WRITE_TURN: u64 = 15;
/// Cycles of a refresh beside tRP and tRFC.
const REFRESH_OVERHEAD: u32 = 3;

/// What a DRAM has done since reset.
#[derive(Clone, Copy, Debug, Default)]
pub struct DramCounts {
    /// Words read or written.
    pub accesses: u64,
    /// Rows opened, also again after a refresh.
    pub row_misses: u64,
    /// Reads that follow a write, and writes that follow a read.
    pub turnarounds: u64,
    pub peak_bytes_per_cycle: f64,
}

pub struct Controller {
    dram: Dram,
    pub ports: Box<[Port]>,
    pub counts: DramCounts,
    banks: Box<[Bank]>,
    /// The bank of each port's latest access.
    latest: Box<[usize]>,
    /// A bit for each bank that is not empty.
    busy: u64,
    row_choice: usize,
    column_choice: usize,
    direction: Direction,
    /// The first cycle of `direction`. Until then the chip turns round or refreshes, and takes no command.
    since: u64,
    last_direction: Option<Direction>,
    /// The ends of tCCD, tWTR and tREFI.
    next_column: u64,
    readable: u64,
    next_refresh: u64,
}

/// A bit for each bank that asks.
#[derive(Default)]
struct Requests {
    rows: u64,
    reads: u64,
    writes: u64,
}

impl Controller {
    /// `beat_bytes` has the width of each master.
    pub fn new(dram: Dram, beat_bytes: impl Iterator<Item = usize>) -> Self {
        let ports: Box<[Port]> = beat_bytes.map(|bytes| Port::new(dram, bytes)).collect();
        let peak_bytes_per_cycle = f64::from(dram.word_bits / 8) / f64::from(dram.t_ccd);
        Self {
            dram,
            counts: DramCounts { peak_bytes_per_cycle, ..DramCounts::default() },
            banks: (0..dram.banks).map(|_| Bank::default()).collect(),
            latest: vec![0; ports.len()].into(),
            ports,
            busy: 0,
            row_choice: 0,
            column_choice: 0,
            direction: Direction::Read,
            since: 0,
            last_direction: None,
            next_column: 0,
            readable: 0,
            next_refresh: dram.t_refi.into(),
        }
    }

    /// One cycle, before the masters are looked at: nothing that they do shows before the next.
    pub fn step(&mut self, now: u64) {
        self.step_ports(now);
        let requests = self.step_banks(now);
        if now < self.since {
            // Both choices follow the row commands while no direction is set.
            self.row_choice = hold_or_next(self.row_choice, requests.rows);
            self.column_choice = hold_or_next(self.column_choice, requests.rows);
        } else if self.next_refresh < now && self.banks.iter().all(|bank| bank.allows_refresh(now)) {
            self.refresh(now);
        } else if self.busy != 0 {
            let Requests { rows, reads, writes } = requests;
            let (own, other) = if self.direction == Direction::Read { (reads, writes) } else { (writes, reads) };
            self.issue_row(rows, now);
            self.issue_column(own, now);
            if other != 0 && (own == 0 || now - self.since >= self.longest_turn()) {
                self.turn_round(now);
            }
        }
    }

    fn step_ports(&mut self, now: u64) {
        let Self { ports, banks, latest, busy, .. } = self;
        let count = ports.len();
        // Each port comes first in turn, so that none always loses a free bank.
        for index in (0..count).map(|offset| (now as usize + offset) % count) {
            ports[index].step(now, |access| {
                let held = &banks[latest[index]];
                if access.bank != latest[index] && held.owner == index && !held.is_empty() {
                    return false;
                }
                let is_taken = banks[access.bank].enqueue(index, access, now);
                if is_taken {
                    latest[index] = access.bank;
                    *busy |= 1 << access.bank;
                }
                is_taken
            });
        }
    }

    fn step_banks(&mut self, now: u64) -> Requests {
        let mut requests = Requests::default();
        let mut left = self.busy;
        while left != 0 {
            let index = left.trailing_zeros();
            left &= left - 1;
            match self.banks[index as usize].step(&self.dram, now, self.next_refresh <= now) {
                Some(Request::Row) => requests.rows |= 1 << index,
                Some(Request::Column(Direction::Read)) => requests.reads |= 1 << index,
                Some(Request::Column(Direction::Write)) => requests.writes |= 1 << index,
                None => {}
            }
        }
        requests
    }

    fn issue_row(&mut self, requests: u64, now: u64) {
        if asks(requests, self.row_choice) {
            self.counts.row_misses += u64::from(self.banks[self.row_choice].issue_row(&self.dram, now));
        }
        self.row_choice = next(self.row_choice, requests);
    }

    fn issue_column(&mut self, requests: u64, now: u64) {
        if asks(requests, self.column_choice) {
            if now < self.next_column {
                return;
            }
            let bank = &mut self.banks[self.column_choice];
            let access = bank.issue_column(&self.dram, now);
            self.ports[bank.owner].issued(access, now);
            self.busy &= !(u64::from(bank.is_empty()) << self.column_choice);
            self.next_column = now + u64::from(self.dram.t_ccd);
            if access.direction == Direction::Write {
                self.readable = now + u64::from(self.dram.t_wtr);
            }
            let before = self.last_direction.replace(access.direction);
            self.counts.turnarounds += u64::from(before.is_some_and(|before| before != access.direction));
            self.counts.accesses += 1;
        }
        self.column_choice = next(self.column_choice, requests);
    }

    /// At least tCCD, so that every turn gets a command through.
    fn longest_turn(&self) -> u64 {
        let turn = if self.direction == Direction::Read { LONGEST_READ_TURN } else { LONGEST_WRITE_TURN };
        turn.max(self.dram.t_ccd.into())
    }

    fn turn_round(&mut self, now: u64) {
        (self.direction, self.since) = match self.direction {
            Direction::Read => (Direction::Write, now + u64::from(self.dram.read_latency)),
            Direction::Write => (Direction::Read, self.readable.max(now + 1) + 1),
        };
    }

    fn refresh(&mut self, now: u64) {
        let end = now + u64::from(self.dram.t_rp + self.dram.t_rfc + REFRESH_OVERHEAD);
        self.banks.iter_mut().for_each(|bank| bank.refresh(end));
        self.direction = Direction::Read;
        self.since = end;
        self.next_refresh += u64::from(self.dram.t_refi);
    }
}

fn asks(requests: u64, bank: usize) -> bool {
    requests >> bank & 1 == 1
}

/// The first bank after `choice`, round robin, that asks; `choice` if none does.
fn next(choice: usize, requests: u64) -> usize {
    let after = choice as u32 + 1;
    if requests == 0 { choice } else { ((after + requests.rotate_right(after).trailing_zeros()) % 64) as usize }
}

fn hold_or_next(choice: usize, requests: u64) -> usize {
    if asks(requests, choice) { choice } else { next(choice, requests) }
}
