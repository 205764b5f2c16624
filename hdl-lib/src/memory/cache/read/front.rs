//! The tags of the read cache: a pipeline of four stages for each port.
//!
//! ```text
//! hashed ──────────▶ read ───────────▶ compared ─────────▶ last
//! has its sets       has read tags     compares them       hits, or bids to be the step's miss
//! ```
//!
//! **Ports.** A port's stages move on together, when the last is empty or its request completes. [`Front`] shows the
//! next step, which is made in each cycle in which `steps` is set.
//!
//! **Invariant.** In the last stage, `present` tells which lines of the request the cache holds after all earlier
//! steps.
//!
//! **Why it holds.** A tag may be replaced after a later request has read it, so each stage *snoops*: it compares every
//! replacement with its own sets, and remembers the latest that matched. A replacement reaches the arrays and the early
//! stages a cycle after it is chosen. The last stage cannot wait that long, nor has it time to compare after choosing.
//! So it compares with every candidate at once and then picks the chosen one's result, unless they are too many.
//!
//! **Why every request ends.** Ports cannot evict each other's lines for ever. A line that a step fetches is read by
//! its port in that step or the next, before a replacement can take effect, and is not wanted again. The lowest port
//! that misses is served first, so others may wait, but only while that one makes progress.

use super::Entry;
use crate::memory::cache::sets::{Flags, Sets};
use crate::memory::plumbing::{bits, capture, chunks, encode, lowest};
use crate::netlist::{Forward, Memory, Register, Wire};
use crate::tuning::cache::MOST_COMPARED_PORTS;

/// Where a line goes in its bank, and what tells it from the others that go there.
#[derive(Clone, Copy)]
pub struct Place<'h> {
    pub set: Wire<'h>,
    row: Wire<'h>,
}

/// One request.
#[derive(Clone)]
pub struct Lookup<'h> {
    pub valid: Wire<'h>,
    /// As in the port's window.
    pub offset: Wire<'h>,
    pub enables: Wire<'h>,
    /// One bit for each bank: the window needs its line.
    needs: Wire<'h>,
    /// One for each bank.
    pub places: Vec<Place<'h>>,
}

impl<'h> Lookup<'h> {
    fn of(&Entry { valid, window, .. }: &Entry<'h>, sets: Sets, row_bits: u32) -> Self {
        let [first, second] = window.rows.map(|row| row.resize(row_bits)).map(|row| Place { set: sets.of(row), row });
        let place =
            |wraps: Wire<'h>| Place { set: wraps.mux(second.set, first.set), row: wraps.mux(second.row, first.row) };
        let places = bits(window.wraps()).into_iter().map(place).collect();
        Self { valid, offset: window.offset, enables: window.enables, needs: window.needs(), places }
    }

    /// This lookup, one stage on.
    fn held(&self, advances: Wire<'h>) -> Self {
        let hold = |name, wire| capture(name, advances, wire);
        let place = |place: &Place<'h>| Place { set: hold("set", place.set), row: hold("row", place.row) };
        Self {
            valid: advances.builder().state("looking", 1, 0).set_when(advances, self.valid),
            offset: hold("offset", self.offset),
            enables: hold("enables", self.enables),
            needs: hold("needs", self.needs),
            places: self.places.iter().map(place).collect(),
        }
    }

    /// What it means for this lookup that the banks in `replaced` take the lines at `places`.
    fn snoop(&self, sets: Sets, replaced: Wire<'h>, places: &[Place<'h>]) -> Snooped<'h> {
        let same = |part: &dyn Fn(&Place<'h>) -> Wire<'h>| {
            replaced.builder().concat(self.places.iter().zip(places).map(|(own, new)| part(own).equals(part(new))))
        };
        let touched = replaced & same(&|place| place.set);
        Snooped { touched, present: touched & same(&|place| sets.tag(place.row)) }
    }
}

/// The step that is next.
pub struct Front<'h> {
    pub valid: Wire<'h>,
    /// Where the line that it misses goes: one bit for each bank, none if it misses nothing; and the set.
    pub filled_bank: Wire<'h>,
    pub filled_set: Wire<'h>,
    pub missed_line: Wire<'h>,
    pub ports: Vec<Outcome<'h>>,
}

/// What one port does in a step. The masks have a bit for each bank.
pub struct Outcome<'h> {
    pub lookup: Lookup<'h>,
    pub hits: Wire<'h>,
    /// The line that the step fetches, if that is for this port.
    pub fetches: Wire<'h>,
    /// The request has all its lines after the step.
    pub completes: Wire<'h>,
}

impl<'h> Front<'h> {
    pub(super) fn new(entries: &[Entry<'h>], sets: Sets, clear: Wire<'h>, steps: Wire<'h>) -> Self {
        let hw = steps.builder();
        let banks = entries[0].window.shape.slots;
        hw.module("tags", "Looks up the lines of all ports at once, and replaces one tag a cycle.", || {
            let row_bits = entries.iter().map(|entry| entry.window.rows[0].width()).fold(sets.bits, u32::max);
            let tags = Tags::new(sets, banks, row_bits, clear);
            let pipeline =
                |entry: &Entry<'h>| Pipeline::new(&Lookup::of(entry, sets, row_bits), entry.advances, &tags, steps);
            let pipelines: Vec<_> = entries.iter().map(pipeline).collect();

            // With a fixed priority, one of two ports that miss together gets ahead, and they then miss at different
            // times. Round-robin would keep them colliding.
            let chosen = lowest(hw.concat(pipelines.iter().map(|pipeline| pipeline.missing)));
            let fetches = chunks(chosen, pipelines.len() as u32);
            let candidates =
                || bits(chosen).into_iter().zip(pipelines.iter().flat_map(|pipeline| &pipeline.lookup.places));
            let set = hw.one_hot(candidates().map(|(chosen, place)| (chosen, place.set)));
            let row = hw.one_hot(candidates().map(|(chosen, place)| (chosen, place.row)));
            let filled_bank = fetches.iter().fold(hw.constant(0, banks), |all, &bank| all | bank);
            tags.replace(steps.mux(filled_bank, filled_bank.like(0)), Place { set, row });

            let outcome = |(pipeline, &fetches): (&Pipeline<'h>, _)| pipeline.outcome(fetches, steps);
            let ports: Vec<_> = pipelines.iter().zip(&fetches).map(outcome).collect();
            let candidates: Vec<_> = match ports.len() {
                ..=MOST_COMPARED_PORTS => ports
                    .iter()
                    .map(|port| Candidate { banks: port.fetches, places: port.lookup.places.clone() })
                    .collect(),
                _ => vec![Candidate { banks: filled_bank, places: vec![Place { set, row }; banks as usize] }],
            };
            pipelines.iter().for_each(|pipeline| pipeline.watch(&candidates, sets, steps));
            let missed_line = hw.concat([encode(filled_bank), row]);
            let valid = hw.any(pipelines.iter().map(|pipeline| pipeline.lookup.valid));
            Self { valid, filled_bank, filled_set: set, missed_line, ports }
        })
    }
}

/// A miss that this cycle's step may have chosen.
struct Candidate<'h> {
    /// The bank that it fills, as one bit; none unless it was chosen.
    banks: Wire<'h>,
    /// One for each bank.
    places: Vec<Place<'h>>,
}

/// The tags of one bank, and which of them are valid.
struct TagBank<'h> {
    tags: Memory<'h>,
    flags: Flags<'h>,
}

/// The tag arrays, and the replacement that reaches them in this cycle.
struct Tags<'h> {
    sets: Sets,
    banks: Vec<TagBank<'h>>,
    /// One bit for each bank; none if nothing is replaced.
    replaced: Forward<'h>,
    set: Forward<'h>,
    row: Forward<'h>,
}

impl<'h> Tags<'h> {
    fn new(sets: Sets, banks: u32, row_bits: u32, clear: Wire<'h>) -> Self {
        let hw = clear.builder();
        let replaced = hw.forward(banks);
        let set = hw.forward(sets.bits);
        let row = hw.forward(row_bits);
        let tag = sets.tag(*row);
        let bank = |replaces: Wire<'h>| {
            let tags = hw.ram("tags", tag.width(), sets.count());
            tags.write(replaces, *set, tag);
            TagBank { tags, flags: Flags::new(sets, clear, replaces, *set) }
        };
        Self { sets, banks: bits(*replaced).into_iter().map(bank).collect(), replaced, set, row }
    }

    fn replace(&self, bank: Wire<'h>, place: Place<'h>) {
        self.replaced.drive(bank.delayed_state(1));
        self.set.drive(place.set.delayed(1));
        self.row.drive(place.row.delayed(1));
    }

    fn snooped_by(&self, lookup: &Lookup<'h>) -> Snooped<'h> {
        lookup.snoop(self.sets, *self.replaced, &vec![Place { set: *self.set, row: *self.row }; self.banks.len()])
    }

    /// One bit for each bank: it held the line of `compared` when that left the stage of `hashed`.
    fn held(&self, hashed: &Lookup<'h>, compared: &Lookup<'h>, advances: Wire<'h>) -> Wire<'h> {
        let holds = |(bank, TagBank { tags, flags }): (usize, &TagBank<'h>)| {
            let tag = capture("tag", advances, tags.clocked_read(advances, hashed.places[bank].set));
            let Place { set, row } = compared.places[bank];
            flags.read(set) & tag.equals(self.sets.tag(row))
        };
        advances.builder().concat(self.banks.iter().enumerate().map(holds))
    }
}

/// What a lookup has learnt by snooping on some replacements. Each mask has a bit for each bank.
#[derive(Clone, Copy)]
struct Snooped<'h> {
    /// The lookup's set has a new line.
    touched: Wire<'h>,
    /// That line is the lookup's.
    present: Wire<'h>,
}

impl<'h> Snooped<'h> {
    /// Brings `present` up to date.
    fn over(self, present: Wire<'h>) -> Wire<'h> {
        (present & !self.touched) | self.present
    }

    /// Either of two that cannot both happen.
    fn or(self, other: Self) -> Self {
        Self { touched: self.touched | other.touched, present: self.present | other.present }
    }

    fn after(self, earlier: Self) -> Self {
        Self { touched: self.touched | earlier.touched, present: self.over(earlier.present) }
    }

    /// All that the lookup in a stage has snooped, up to and including `self`. A lookup enters the stage with `so_far`.
    fn gathered(self, so_far: Self, advances: Wire<'h>) -> Self {
        let register = |name| advances.builder().register(name, self.touched.width());
        let touched = register("replaced");
        let present = register("replaced_by_own");
        let all = self.after(Self { touched: *touched, present: *present });
        touched.set(advances.mux(so_far.touched, all.touched));
        present.set(advances.mux(so_far.present, all.present));
        all
    }
}

/// One port's way through the stages. Each mask has a bit for each bank.
struct Pipeline<'h> {
    advances: Forward<'h>,
    /// The last stage but one, and which of its lines are present before this cycle's step.
    compared: Lookup<'h>,
    found: Wire<'h>,
    /// The last stage.
    lookup: Lookup<'h>,
    present: Register<'h>,
    hits: Wire<'h>,
    missing: Wire<'h>,
}

impl<'h> Pipeline<'h> {
    fn new(incoming: &Lookup<'h>, advances: Forward<'h>, tags: &Tags<'h>, steps: Wire<'h>) -> Self {
        let hashed = incoming.held(*advances);
        let read = hashed.held(*advances);
        let compared = read.held(*advances);
        let gather = |so_far, stage| tags.snooped_by(stage).gathered(so_far, *advances);
        let snooped = [&read, &compared].into_iter().fold(tags.snooped_by(&hashed), gather);
        let found = snooped.over(tags.held(&hashed, &compared, *advances));

        // A line stays wanted until a step reads it: as a hit, or as the last miss of its request.
        let hw = steps.builder();
        let banks = found.width();
        let wanted = hw.state("wanted", banks, 0);
        let present = hw.register("present", banks);
        let hits = *wanted & *present;
        let missing = *wanted & !*present;
        wanted.set_when(*advances | steps, advances.mux(compared.valid.mux(compared.needs, wanted.like(0)), missing));
        Self { advances, lookup: compared.held(*advances), compared, found, present, hits, missing }
    }

    /// Its part in a step that `fetches` one of its lines, or none.
    fn outcome(&self, fetches: Wire<'h>, steps: Wire<'h>) -> Outcome<'h> {
        let completes = self.lookup.valid & (self.missing & !fetches).is(0);
        self.advances.drive(!self.lookup.valid | (steps & completes));
        Outcome { lookup: self.lookup.clone(), hits: self.hits, fetches, completes }
    }

    /// Applies this cycle's step to the lookup that will be in the last stage.
    fn watch(&self, candidates: &[Candidate<'h>], sets: Sets, steps: Wire<'h>) {
        let stepped = |lookup: &Lookup<'h>, present: Wire<'h>| {
            let snooped = candidates.iter().map(|Candidate { banks, places }| lookup.snoop(sets, *banks, places));
            steps.mux(snooped.reduce(Snooped::or).map_or(present, |snooped| snooped.over(present)), present)
        };
        self.present.set(self.advances.mux(stepped(&self.compared, self.found), stepped(&self.lookup, *self.present)));
    }
}
