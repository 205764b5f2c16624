//! Walks: loads whose addresses are known ahead, and are fetched in whole bursts before the datapath asks.
//!
//! A *run* is one pass of a loop's fastest counter, in which a window moves through the buffer by a constant step. The
//! core describes each run as soon as its loop's instance is known, which is long before the first iteration. The
//! *address generator* cuts runs into aligned *blocks* and fetches each as one burst, into a *ring* of RAM. A *tap* is
//! one load of the loop. Its requests carry no address: it steps through its copy of the ring.
//!
//! ```text
//! runs ─▶ rows ─▶ address generator ─▶ clip ─▶ bursts        arrivals
//!                    │ starts    ▲ tails         └─ landing ────┤
//!                    ▼           │                              ▼
//! requests ────────▶ tap ────────┴───────────────────────────▶ ring ─▶ responses
//! ```
//!
//! A ring is as wide as a *piece*. That is a line, or for a slow loop a part of one, which takes fewer block RAMs.
//!
//! Two things can keep several runs open at once, each on a *track* of the generator. An interleaved loop has a track
//! for each instance that takes turns, with its own part of the ring. And the taps of a stencil lie in several *rows*:
//! see `rows.rs`, which makes line buffers of their rings.
//!
//! **Invariant.** Each track numbers its lines from zero at the launch, and a run starts a new line, at the same place
//! within it as in memory. Line `n` lies at `n` modulo the size of the ring. It is asked for only once every tap that
//! will read it has left the line that lay there, and a tap reads it only once it has landed.
//!
//! **Why it cannot deadlock.** A tap's *tail* is the position of the oldest request that it has not served. The
//! generator always has room for a whole window beyond the tails, which [`Rings`] sees to. So the oldest request gets
//! its lines, whatever the other taps and the datapath do.
//!
//! A walk backward is a walk forward through mirrored addresses, in which every bit is inverted.

mod clip;
mod generator;
mod landing;
mod rings;
mod rows;
mod table;
mod tap;

pub use rings::Rings;

use super::Launch;
use super::extent::Extent;
use super::lines::{Client, Prefetcher};
use super::spec::{Buffer, Bus};
use crate::netlist::Wire;
use crate::parts::{Outlet, Stream};
use generator::Generator;
use rows::RowRuns;

/// Cycles from a tap's request to its response, once its lines have landed.
pub const TAP_LATENCY: u32 = 3;

/// What is known of a walk at compile time. Distances are in elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WalkShape {
    /// 1, 2, 4 or 8.
    pub element_bytes: u32,
    /// From one request of a run to the next. It is not zero.
    pub step: i64,
    /// At least one in row zero, and one at offset zero.
    pub taps: Vec<TapShape>,
    /// The instances that take turns: a power of two. It is one if there are several rows.
    pub contexts: u32,
    /// Every run that is wanted lies wholly in the buffer, in all its rows, so that nothing need be clipped.
    pub is_inside: bool,
    /// A launch has just one run, whose start holds still. Only then may it end before its span is used up.
    pub has_one_run: bool,
    /// The span holds still for a launch.
    pub has_one_span: bool,
    /// The width of its rings: a power of two, from 4 up to the bus's. A line that is made of several pieces takes as
    /// many cycles on the bus.
    pub piece_bytes: u32,
    /// The distance between rows, if it is known. Runs are seldom longer.
    pub pitch: Option<u64>,
    /// No run has a greater span.
    pub longest_span: u64,
    /// The size of the largest ring, unless a window needs more: a power of two.
    pub most_bytes: u32,
}

/// A window of `elements`, which lies `row` pitches and `offset` elements after the run's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TapShape {
    pub row: u32,
    pub offset: u32,
    pub elements: u32,
}

impl WalkShape {
    /// As the longest span of a launch's only run: it goes on until the launch ends, whatever its own span says.
    pub const ENDLESS: u64 = u64::MAX;

    pub fn is_endless(&self) -> bool {
        self.has_one_run && self.longest_span == Self::ENDLESS
    }

    pub fn rows(&self) -> u32 {
        self.taps.iter().map(|tap| tap.row + 1).max().unwrap_or(1)
    }

    /// Whether the windows of every row reach over the whole width.
    pub fn is_rectangle(&self) -> bool {
        (0..self.rows()).all(|row| {
            let taps = || self.taps.iter().filter(move |tap| tap.row == row);
            taps().any(|tap| tap.offset == 0) && taps().any(|tap| tap.offset + tap.elements == self.width())
        })
    }

    /// The elements that the windows of one row reach over.
    pub fn width(&self) -> u32 {
        self.taps.iter().map(|tap| tap.offset + tap.elements).max().unwrap_or(1)
    }
}

/// The loads of one loop that move through a buffer together. Nothing that they read may change between the offer of
/// a run and its requests.
pub struct Walk<'h> {
    pub name: String,
    pub shape: WalkShape,
    pub runs: Runs<'h>,
    /// From one row to the next, as wide as a run's start. It is steady from the first run of a launch.
    pub pitch: Wire<'h>,
    /// One for each of the shape's.
    pub taps: Vec<Tap<'h>>,
    /// From its rise until the next launch, runs are dropped, and requests are answered with zero.
    pub cancel: Wire<'h>,
    /// There are runs on their way to `runs`.
    pub is_pending: Wire<'h>,
    /// Its parts may lie far apart. So it takes a cycle to hear of a launch's start and end, and of room in its ring.
    /// Its first run must then come at least three cycles after the start.
    pub is_far: bool,
}

/// The runs of a walk, in the order of their first requests.
#[derive(Clone, Copy)]
pub struct Runs<'h> {
    /// The index of each run's first position. Indices wrap at this width, and may lie outside the buffer.
    pub starts: Stream<'h>,
    /// How far the last position lies from the first, or less than a step more. Where there are several rows and not
    /// every span fits their line buffers, it is the same for all runs of a launch, wanted or not.
    pub span: Wire<'h>,
    /// If clear, no request of the run enables anything, so nothing is fetched. Its start and span are then arbitrary.
    pub is_wanted: Wire<'h>,
    /// The buffer or the span may have changed since the run before, so no row of that may be used again.
    pub is_fresh: Wire<'h>,
    /// Which of the instances that take turns it belongs to. The runs of one context do not overlap in time.
    pub context: Wire<'h>,
}

/// One load of a walk. Each request gets one response, in order.
#[derive(Clone, Copy)]
pub struct Tap<'h> {
    /// An enable bit for each element, lowest address first. A disabled element may lie outside the buffer.
    pub requests: Stream<'h>,
    /// The request is the last of its run.
    pub ends_run: Wire<'h>,
    /// That of the request's run.
    pub context: Wire<'h>,
    /// The elements, with zero for a disabled one.
    pub responses: Outlet<'h>,
}

/// Gives the walk's bursts, and whether it has work left beside those that its master knows of. A pulse on `start`,
/// while it has none, begins a launch.
pub(super) fn build<'h>(
    walk: &Walk<'h>,
    buffer: &Buffer<'h>,
    bus: Bus,
    launch: Launch<'h>,
) -> (Prefetcher<'h>, Wire<'h>) {
    let hw = launch.start.builder();
    hw.module(&walk.name, "A walk: fetches runs in whole bursts, ahead of the loads that read them.", || {
        let rings = &Rings::new(&walk.shape, bus);
        let block_bytes = rings.block_lines * rings.line_bytes;
        // What a run has left when the launch ends is not needed any more.
        let stops = walk.cancel | launch.finishing;
        let [clear, stops] =
            [launch.start, stops].map(|it| if walk.is_far { it.delayed_state(1).kept_apart() } else { it });
        let runs = RowRuns::new(walk, rings, clear);
        let generator = Generator::new(rings, &runs, buffer.base, clear, stops, walk.is_far);
        let offset = buffer.base.resize(block_bytes.ilog2());
        let extent = (!walk.shape.is_inside).then(|| Extent::new(offset, buffer.bytes, rings.line_bytes));
        let [has_all_landed, ends_burst] = [hw.forward(1), hw.forward(1)];
        let clipped = clip::build(rings, &generator.block, extent, *has_all_landed);
        let (interface, landing, is_drained) = landing::build(rings, &clipped, *ends_burst);
        has_all_landed.drive(is_drained);

        let shared = tap::Shared { walk, rings, landing: &landing, shares: runs.shares, clear, stops };
        let starts = runs.deal(rings, &generator.starts).into_iter().enumerate();
        let progress: Vec<_> = starts.map(|(number, start)| tap::build(shared, number, start)).collect();
        generator.limit(rings, runs.shares, &progress);

        let has_starts = hw.any(progress.iter().map(|tap| tap.has_starts));
        let is_busy = walk.is_pending | runs.is_busy | generator.is_busy | clipped.is_busy | has_starts;
        let client = Client { base: buffer.base, origin_bits: block_bytes.ilog2(), interface };
        (Prefetcher { client, ends_burst }, is_busy)
    })
}
