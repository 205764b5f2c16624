//! Buffers that stay in a card's banks between launches.
//!
//! Between two launches a buffer's words of its bank are kept in the [`Resident`] itself. Each launch starts its banks
//! from them, and leaves them as the banks were at its end.

use super::arguments::{Arguments, Ticket};
use super::banks::{Home, Spot};
use super::host;
use super::job::Job;
use super::part::{Part, Stay};
use super::program;
use crate::arguments::NdRange;
use crate::launch::{Kernel, Launch};
use crate::sim::hardware::Hardware;
use crate::sim::settings::Settings;
use crate::sim::{Run, verify};
use sopencl_compiler::Result;
use sopencl_compiler::config::Card;
use sopencl_compiler::interface::bytes;
use sopencl_compiler::interface::data::DeviceCopy;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

/// One card whose banks keep [`Resident`] buffers from launch to launch, of one kernel or of many.
///
/// It runs one launch at a time. The time to load another kernel into an FPGA is not counted.
pub struct Board(Arc<Shared>);

pub struct Shared {
    card: Card,
    next_id: AtomicU64,
    /// Held for a whole launch. `state` never is, as a progress callback may use the board.
    turn: Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    buffers: BTreeMap<u64, Lodging>,
    seconds: f64,
    link_bytes: u64,
    /// The thread whose turn it is.
    launcher: Option<ThreadId>,
}

#[derive(Clone)]
struct Lodging {
    home: Home,
    /// The design that wrote it last and its channel, through which it can be read back.
    writer: Option<(Arc<Hardware>, u8)>,
}

/// A buffer on a [`Board`]. Pass `&buffer` or `&mut buffer` for a reference to `simulate_on` or `verify_on`.
///
/// The first launch that uses it picks its bank and sends it. It then crosses the link only when it is
/// [read](Self::read). Dropping it frees its place.
pub struct Resident<T> {
    board: Arc<Shared>,
    id: u64,
    pub(super) elements: Vec<T>,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for the launches of other threads. Gives nothing within a launch of this one, which would wait for ever.
    fn take_turn(&self) -> Option<Turn<'_>> {
        let launcher = Some(thread::current().id());
        if self.state().launcher == launcher {
            return None;
        }
        let _held = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        self.state().launcher = launcher;
        Some(Turn { board: self, _held })
    }
}

struct Turn<'a> {
    board: &'a Shared,
    _held: MutexGuard<'a, ()>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.board.state().launcher = None;
    }
}

impl State {
    fn count(&mut self, run: &Run) {
        self.seconds += run.seconds();
        self.link_bytes += run.bytes_read() + run.bytes_written();
    }
}

impl Board {
    /// A board with empty banks. It runs designs that were compiled for an equal `card`.
    pub fn new(card: Card) -> Self {
        Self(Arc::new(Shared { card, next_id: AtomicU64::new(0), turn: Mutex::default(), state: Mutex::default() }))
    }

    /// A buffer that starts as `elements`. A launch in which it finds no room is a `Launch` error.
    pub fn buffer<T: DeviceCopy>(&self, elements: impl Into<Vec<T>>) -> Resident<T> {
        Resident {
            board: self.0.clone(),
            id: self.0.next_id.fetch_add(1, Ordering::Relaxed),
            elements: elements.into(),
        }
    }

    /// The time of all launches and reads so far that succeeded.
    pub fn seconds(&self) -> f64 {
        self.0.state().seconds
    }

    /// The bytes of arrays that those moved over the link, in both directions.
    pub fn link_bytes(&self) -> u64 {
        self.0.state().link_bytes
    }

    pub(crate) fn launch<'a, K: Kernel>(
        &self,
        hardware: &Arc<Hardware>,
        settings: &Settings<'_>,
        range: NdRange,
        args: impl Arguments<K::Args<'a>>,
        verifies: bool,
    ) -> Result<Run> {
        let refuse = |why: &str| K::header().refuse_launch(why);
        let layout = hardware.accelerator.card().filter(|layout| layout.card == self.0.card);
        let layout = layout.ok_or_else(|| refuse("it was not compiled for this board's card; see `Config::card`"))?;
        let (args, tickets) = args.pass().ok_or_else(|| refuse("a resident buffer is not as long as its parameter"))?;
        if tickets.iter().flatten().any(|ticket| !Arc::ptr_eq(&ticket.board, &self.0)) {
            return Err(refuse("a resident buffer belongs to another board"));
        }
        let mut launch = Launch::new::<K>(range, args, hardware.accelerator.observes_group)?;

        let _turn = self.0.take_turn().ok_or_else(|| refuse("the board is in the middle of a launch"))?;
        let homes = self.0.state().buffers.iter().map(|(&id, lodging)| (id, lodging.home.clone())).collect();
        let visit = Visit { homes, tickets, used: RefCell::default() };
        let simulate = |launch: &Launch<'_>| {
            super::launch(hardware, layout, settings, (launch.geometry(), launch.images()), Some(&visit))
        };
        let (run, images) =
            if verifies { verify::verify(hardware, settings, &launch, simulate) } else { simulate(&launch) }?;
        launch.write_back(&images);
        let mut state = self.0.state();
        for (id, home, written_by) in visit.used.into_inner() {
            let lodging = state.buffers.entry(id).or_insert(Lodging { home, writer: None });
            lodging.writer = written_by.map(|channel| (hardware.clone(), channel)).or(lodging.writer.take());
        }
        state.count(&run);
        Ok(run)
    }
}

impl<T: DeviceCopy> Resident<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.elements.is_empty()
    }

    /// The elements. If a kernel has written them, they come over the link, through that kernel's DMA engine.
    pub fn read(&self) -> Result<Vec<T>> {
        let mut elements = self.elements.clone();
        let lodging = self.board.state().buffers.get(&self.id).cloned();
        let Some(Lodging { home, writer: Some((hardware, channel)) }) = &lodging else {
            return Ok(elements);
        };
        let layout = hardware.accelerator.card().expect("a writer ran on the card");
        let mut bytes = bytes::to_bytes(&elements);
        bytes.resize(home.words.len() * layout.card.facts().wiring().word_bytes(), 0);
        let spot = Spot { bank: home.bank, offset: home.words.start, ..Spot::default() };
        let job = Job {
            reordering: 0.0,
            banks: home.bank..home.bank + 1,
            resting: vec![(home.clone(), &bytes)],
            program: program::read_back(*channel, spot, home.words.len() as u32),
            sources: Vec::new(),
            interleaved: Vec::new(),
        };
        let outcome = host::run(hardware, layout, &Settings::default(), &crate::sim::host::INTERRUPTS, vec![job])?;
        bytes::from_bytes(&outcome.fpgas[0].fetched[usize::from(*channel)], &mut elements);
        self.board.state().count(&outcome.run);
        Ok(elements)
    }
}

impl<T> Resident<T> {
    pub(super) fn ticket(&self) -> Ticket {
        Ticket { board: self.board.clone(), id: self.id }
    }
}

impl<T> Drop for Resident<T> {
    fn drop(&mut self) {
        self.board.state().buffers.remove(&self.id);
    }
}

/// One launch on a board.
pub(crate) struct Visit {
    /// Of all the board's buffers that have one.
    homes: BTreeMap<u64, Home>,
    /// For each argument.
    tickets: Vec<Option<Ticket>>,
    /// Each resident buffer that the launch used, its place, and the channel that wrote it.
    used: RefCell<Vec<(u64, Home, Option<u8>)>>,
}

impl Visit {
    pub(super) fn has_residents(&self) -> bool {
        self.tickets.iter().any(Option::is_some)
    }

    pub(super) fn stay(&self, param: usize) -> Option<Stay> {
        let id = self.tickets[param].as_ref()?.id;
        Some(Stay { id, home: self.homes.get(&id).cloned() })
    }

    pub(super) fn homes(&self) -> impl Iterator<Item = &Home> {
        self.homes.values()
    }

    pub(super) fn note(&self, part: &Part<'_>, spots: &[Spot]) {
        let used = part.arrays.iter().zip(spots).enumerate().filter_map(|(channel, (array, spot))| {
            Some((array.stay.as_ref()?.id, spot.home(array), array.channel.writes.then_some(channel as u8)))
        });
        self.used.replace(used.collect());
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Board").field("card", &self.0.card.facts().name).finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Resident<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resident").field("len", &self.elements.len()).finish_non_exhaustive()
    }
}
