//! A word for each track of a walk: a register if there is one track, and otherwise a RAM that answers at once.

use crate::netlist::{Forward, Memory, Wire};

pub struct Table<'h> {
    words: Words<'h>,
    enable: Forward<'h>,
    track: Forward<'h>,
    word: Forward<'h>,
}

enum Words<'h> {
    One(Wire<'h>),
    /// A RAM cannot be cleared at once, so a bit for each track says whether it has been written.
    Many {
        ram: Memory<'h>,
        is_written: Option<Wire<'h>>,
    },
}

/// The width of a track's number.
pub fn track_bits(tracks: u32) -> u32 {
    tracks.next_power_of_two().ilog2()
}

impl<'h> Table<'h> {
    /// `like` has the width of a word. A pulse on `clear`, if there is one, makes every word zero.
    pub fn new(name: &str, tracks: u32, like: Wire<'h>, clear: Option<Wire<'h>>) -> Self {
        let hw = like.builder();
        let [enable, track, word] = [1, track_bits(tracks), like.width()].map(|width| hw.forward(width));
        let words = match (tracks, clear) {
            (1, None) => Words::One(hw.register(name, like.width()).set_when(*enable, *word)),
            (1, Some(clear)) => {
                Words::One(hw.state(name, like.width(), 0).set_when(*enable | clear, clear.mux(like.like(0), *word)))
            }
            _ => {
                let ram = hw.ram(name, like.width(), tracks.next_power_of_two());
                ram.write(*enable, *track, *word);
                let is_written = clear.map(|clear| flags(name, tracks, clear, *enable, *track, hw.bit(true)));
                Words::Many { ram, is_written }
            }
        };
        Self { words, enable, track, word }
    }

    pub fn read(&self, track: Wire<'h>) -> Wire<'h> {
        match self.words {
            Words::One(word) => word,
            Words::Many { ram, is_written: None } => ram.read(track),
            Words::Many { ram, is_written: Some(flags) } => flag(flags, track).mux(ram.read(track), self.word.like(0)),
        }
    }

    /// Call it once.
    pub fn write(&self, enable: Wire<'h>, track: Wire<'h>, word: Wire<'h>) {
        self.enable.drive(enable);
        self.track.drive(track.resize(self.track.width()));
        self.word.drive(word);
    }
}

/// A bit for each track, which `clear` clears. With `enable`, that of `track` becomes `value`.
pub fn flags<'h>(
    name: &str,
    tracks: u32,
    clear: Wire<'h>,
    enable: Wire<'h>,
    track: Wire<'h>,
    value: Wire<'h>,
) -> Wire<'h> {
    let hw = clear.builder();
    let flag = |own: u32| hw.state(name, 1, 0).set_when(clear | enable & is_track(track, own), value & !clear);
    hw.concat((0..tracks).map(flag))
}

pub fn flag<'h>(flags: Wire<'h>, track: Wire<'h>) -> Wire<'h> {
    if flags.width() == 1 { flags } else { (flags >> track).bit(0) }
}

/// Whether `track` is `own`. A number of no bits is zero.
pub fn is_track(track: Wire<'_>, own: u32) -> Wire<'_> {
    track.resize(track.width().max(1)).is(own.into())
}
