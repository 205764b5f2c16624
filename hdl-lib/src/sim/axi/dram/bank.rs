//! One bank: a queue of accesses, served in order, and the commands that open the row of the first.
//!
//! A row stays open until an access to another row or a refresh closes it. All accesses in the queue are of one port,
//! the bank's owner.

use super::{Access, Direction, Dram};
use std::collections::VecDeque;

/// LiteDRAM's command buffer, and the register behind it.
const QUEUE_DEPTH: usize = 9;
/// Cycles through those two when they are empty.
const QUEUE_LATENCY: u64 = 2;

/// What a bank wants to tell the chip.
#[derive(Clone, Copy)]
pub enum Request {
    /// A precharge, which closes a row, or an activate, which opens one.
    Row,
    Column(Direction),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Serve,
    Precharge,
    /// The last access closes the row itself, since the next was known to miss it.
    AutoPrecharge,
    Activate,
}

#[derive(Default)]
pub struct Bank {
    pub owner: usize,
    /// The last cycle in which the bank waits for a new owner's first access.
    promised: u64,
    /// Each with the cycle in which it came.
    queue: VecDeque<(u64, Access)>,
    open_row: Option<u64>,
    state: State,
    /// The first cycle of `state`.
    since: u64,
    /// The first cycle in which the row may close: after tRAS, and after tWTP.
    closable: u64,
    /// The end of tWTP.
    written: u64,
}

impl Bank {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Whether the bank takes an access of `port`. An empty bank changes hands, which takes a cycle.
    pub fn enqueue(&mut self, port: usize, access: Access, now: u64) -> bool {
        let is_taken = port == self.owner && self.queue.len() < QUEUE_DEPTH;
        if is_taken {
            self.queue.push_back((now, access));
        } else if self.is_empty() && self.promised < now {
            self.owner = port;
            self.promised = now + 1;
        }
        is_taken
    }

    /// One cycle of a bank that is not empty. While a refresh is due, it only finishes opening its row.
    pub fn step(&mut self, dram: &Dram, now: u64, refresh_due: bool) -> Option<Request> {
        let (came, access) = self.queue[0];
        match self.state {
            _ if now < self.since => {}
            State::Serve if refresh_due || now < came + QUEUE_LATENCY => {}
            State::Serve => match self.open_row {
                Some(row) if row == access.row => return Some(Request::Column(access.direction)),
                Some(_) => self.enter(State::Precharge, now, 1),
                None => self.enter(State::Activate, now, 1),
            },
            State::Precharge | State::AutoPrecharge if now < self.closable => {}
            State::AutoPrecharge => self.enter(State::Activate, now, dram.t_rp),
            State::Precharge | State::Activate => return Some(Request::Row),
        }
        None
    }

    /// The chip takes the bank's [`Request::Row`]. True if that opens a row.
    pub fn issue_row(&mut self, dram: &Dram, now: u64) -> bool {
        let opens = self.state == State::Activate;
        if opens {
            self.open_row = Some(self.queue[0].1.row);
            self.closable = now + u64::from(dram.t_ras);
            self.enter(State::Serve, now, dram.t_rcd);
        } else {
            self.enter(State::Activate, now, dram.t_rp);
        }
        opens
    }

    /// The chip takes the bank's [`Request::Column`].
    pub fn issue_column(&mut self, dram: &Dram, now: u64) -> Access {
        let (_, access) = self.queue.pop_front().expect("only a bank with an access asks");
        if access.direction == Direction::Write {
            self.written = now + u64::from(dram.t_wtp);
            self.closable = self.closable.max(self.written);
        }
        if self.queue.front().is_some_and(|&(came, next)| came < now && next.row != access.row) {
            self.enter(State::AutoPrecharge, now, 1);
        }
        access
    }

    pub fn allows_refresh(&self, now: u64) -> bool {
        self.state == State::Serve && self.since < now && self.written <= now
    }

    /// Closes the row, and rests until `end`.
    pub fn refresh(&mut self, end: u64) {
        self.open_row = None;
        self.since = end;
    }

    fn enter(&mut self, state: State, now: u64, delay: u32) {
        self.state = state;
        self.since = now + u64::from(delay);
    }
}
