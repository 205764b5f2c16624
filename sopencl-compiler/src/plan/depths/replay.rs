//! Times the steps of a rehearsal, for some depths of the channels.
//!
//! Each step happens as early as those before it allow. An iteration has a *base*: the cycle in which it would have
//! started, had it come to where it is without waiting. A wait moves its base. That holds up later iterations only
//! where they reach the same slice, or where too many are under way, and it never holds up an earlier one.

use super::rehearsal::{Effect, Recording, Step};
use super::timing::Timing;
use hdl_lib::parts::channel::delays;

#[derive(Clone, Default)]
struct Loop {
    /// When its latest iteration started, that one's base, and how many there have been.
    head: f64,
    base: f64,
    count: usize,
    /// The last bases of a window of iterations.
    bases: Box<[f64]>,
    /// When its latest operation happened.
    end: f64,
}

/// The latest iteration that had an operation in a slice, and its base there.
#[derive(Clone, Copy, Default)]
struct Slice {
    count: usize,
    base: f64,
}

#[derive(Clone, Default)]
struct Channel {
    room: usize,
    to_arrive: f64,
    to_free: f64,
    /// When each item can be read, and when each was taken.
    arrivals: Box<[f64]>,
    departures: Box<[f64]>,
    pushes: usize,
    pops: usize,
    closed: f64,
    /// When each end can next be used.
    sender: f64,
    receiver: f64,
}

#[inline(always)]
fn later(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// For each loop, its task and the time of its last operation.
pub(super) fn run(recording: &Recording, timing: &Timing, depths: &[u32]) -> Vec<(usize, f64)> {
    // Plain slices and few calls, since a debug build runs this for millions of steps.
    let (of_loops, of_operations, intervals) = (&timing.loops[..], &timing.operations[..], &timing.slices[..]);
    let queues = &recording.queues[..];
    let mut loops =
        Box::from_iter(of_loops.iter().map(|it| Loop { bases: vec![0.0; it.window].into(), ..Loop::default() }));
    let mut slices: Box<[Slice]> = vec![Slice::default(); intervals.len()].into();
    let mut channels = Box::from_iter(queues.iter().zip(depths).map(|(queue, &depth)| {
        let room = if queue.depth.is_some() { depth as usize } else { usize::MAX };
        let [to_arrive, to_free] = <[u32; 2]>::from(delays(depth)).map(f64::from);
        let times = || vec![0.0; queue.pushes as usize].into();
        Channel { room, to_arrive, to_free, arrivals: times(), departures: times(), ..Channel::default() }
    }));
    let mut steps = &recording.steps[..];
    while let [step, rest @ ..] = steps {
        steps = rest;
        match *step {
            Step::Enter(number) | Step::Iterate(number, _) => {
                let of = &of_loops[number];
                let (earliest, gap) = match *step {
                    Step::Iterate(_, 0) => continue,
                    Step::Iterate(_, count) => (0.0, count as f64 * of.interval),
                    _ => (loops[of.outer].base + of.offset, of.interval + of.pause),
                };
                let state = &mut loops[number];
                if state.count > 0 {
                    state.bases[(state.count - 1) % of.window] = state.base + of.span + 1.0;
                    state.head += gap;
                }
                state.head = later(later(state.head, earliest), state.bases[state.count % of.window]);
                state.base = state.head;
                state.count += 1;
            }
            Step::Leave(number) => {
                let of = &of_loops[number];
                loops[of.outer].base = later(loops[of.outer].base, loops[number].base + of.latency - of.offset);
            }
            Step::Operate(number, effect) => {
                let of = &of_operations[number];
                let (state, slice, channel) = (&mut loops[of.repeat], &mut slices[of.slice], &mut channels[of.channel]);
                let behind = (state.count - slice.count) as f64 * intervals[of.slice];
                let mut time = later(state.base, if slice.count > 0 { slice.base + behind } else { 0.0 }) + of.offset;
                if !queues[of.channel].is_always_ready {
                    time = channel.operate(effect, time);
                }
                (state.base, state.end) = (time - of.offset, time);
                *slice = Slice { count: state.count, base: state.base };
            }
        }
    }
    of_loops.iter().zip(loops).map(|(of, state)| (of.task, state.end)).collect()
}

impl Channel {
    /// When an operation happens that could at `time`.
    #[inline(always)]
    fn operate(&mut self, effect: Effect, mut time: f64) -> f64 {
        let Self { room, to_arrive, to_free, .. } = *self;
        match effect {
            Effect::None => {}
            Effect::Push => {
                time = later(time, self.sender);
                if self.pushes >= room {
                    time = later(time, self.departures[self.pushes - room] + to_free);
                }
                self.arrivals[self.pushes] = time + to_arrive;
                self.pushes += 1;
                self.sender = time + 1.0;
            }
            Effect::Peek => time = later(later(time, self.receiver), self.arrivals[self.pops]),
            Effect::Pop => {
                time = later(later(time, self.receiver), self.arrivals[self.pops]);
                self.departures[self.pops] = time;
                self.pops += 1;
                self.receiver = time + 1.0;
            }
            Effect::End => time = later(time, self.closed),
            Effect::Close => self.closed = time + to_arrive,
            Effect::Clear => {
                self.departures[self.pops..self.pushes].fill(time);
                self.pops = self.pushes;
            }
        }
        time
    }
}
