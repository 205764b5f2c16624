//! Queues, forks, counters and their kin, under random stalls.

use hdl_lib::netlist::{Builder, Wire};
use hdl_lib::parts::{Bounds, Counter, Credits, Fifo, Policy, Ring, Sequencer, Stream, pointer};
use hdl_lib::sim::{Model, Simulator};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::collections::BTreeSet;

const CYCLES: usize = 2000;

/// A part with one input stream, and some output streams.
struct Rig {
    sim: Simulator,
    outputs: usize,
}

impl Rig {
    fn new(width: u32, build: impl for<'h> Fn(Stream<'h>) -> Vec<Stream<'h>>) -> Self {
        let hw = Builder::new("part", "");
        let input = Stream::new(hw.input("valid", 1), hw.input("data", 32).resize(width));
        let outputs = build(input);
        hw.output("ready", *input.ready);
        for (number, output) in outputs.iter().enumerate() {
            output.ready.drive(hw.input(&format!("ready_{number}"), 1));
            hw.output(&format!("valid_{number}"), output.valid);
            hw.output(&format!("data_{number}"), output.data.resize(32));
        }
        let outputs = outputs.len();
        Self { sim: Model::interpreted(&hw.finish().unwrap()).start(), outputs }
    }

    /// Offers `words`, with each side stalling by `chance`. Gives what each output gave, with the cycles.
    fn run(&mut self, words: &[u64], chance: f64) -> Vec<Vec<(usize, u64)>> {
        let sim = &mut self.sim;
        let mut random = SmallRng::seed_from_u64(1);
        let mut given = vec![Vec::new(); self.outputs];
        let mut next = 0;
        let mut offers = false;
        sim.reset();
        for cycle in 0..CYCLES {
            offers |= next < words.len() && !random.random_bool(chance);
            sim.set(sim.port("valid"), offers.into());
            sim.set(sim.port("data"), if offers { words[next] } else { random.random::<u32>().into() });
            // Long stalls fill the queues.
            let takes: Vec<bool> =
                given.iter().map(|_| chance == 0.0 || cycle % 200 >= 50 && !random.random_bool(chance)).collect();
            takes.iter().enumerate().for_each(|(at, &takes)| sim.set(sim.port(&format!("ready_{at}")), takes.into()));
            sim.settle();
            for (at, given) in given.iter_mut().enumerate() {
                let [valid, data] = ["valid", "data"].map(|name| sim.get(sim.port(&format!("{name}_{at}"))));
                given.extend((takes[at] && valid == 1).then_some((cycle, data)));
            }
            if offers && sim.get(sim.port("ready")) == 1 {
                next += 1;
                offers = false;
            }
            sim.clock();
        }
        given
    }

    /// Every output must give `expected`, stalled or not.
    fn expect(&mut self, words: &[u64], expected: &[u64]) {
        for given in [0.0, 0.4].into_iter().flat_map(|chance| self.run(words, chance)) {
            assert_eq!(Vec::from_iter(given.iter().map(|&(_, word)| word)), expected);
        }
    }

    fn gives_a_word_each_cycle(&mut self, words: &[u64]) -> bool {
        self.run(words, 0.0).iter().all(|given| given.windows(2).all(|pair| pair[1].0 == pair[0].0 + 1))
    }
}

#[test]
fn a_pointer_visits_every_place() {
    for places in (1..=13).map(|bits| 1 << bits) {
        let hw = Builder::new("pointer", "");
        hw.output("place", pointer("at", places, hw.bit(true)));
        let mut sim = Model::interpreted(&hw.finish().unwrap()).start();
        sim.reset();
        let step = |_| {
            sim.clock();
            sim.settle();
            sim.get(sim.port("place"))
        };
        assert_eq!((0..places).map(step).collect::<BTreeSet<u64>>().len(), places as usize);
    }
}

#[test]
fn queues_of_every_form_keep_their_words() {
    for (width, depth) in [0, 8].into_iter().flat_map(|width| [1, 2, 4, 16].map(|depth| (width, depth))) {
        let words: Vec<u64> = (0..200).map(|word| word & hdl_lib::mask(width)).collect();
        let mut rig = Rig::new(width, |input| vec![Fifo::buffer("queue", depth, input)]);
        rig.expect(&words, &words);
        assert_eq!(rig.gives_a_word_each_cycle(&words), depth >= 4);
    }
}

#[test]
fn a_wide_queue_gives_a_word_in_every_third_cycle() {
    let words: Vec<u64> = (0..200).collect();
    for depth in [2, 4, 16] {
        let mut rig = Rig::new(8, |input| {
            // The word straddles two columns.
            let data = input.data.builder().concat([input.data.resize(28), input.data]);
            let output = Fifo::wide("queue", depth, input.moves(), data);
            input.ready.drive(Credits::new(depth, input.moves(), output.moves()).available);
            vec![output.with_data(output.data.above(28))]
        });
        rig.expect(&words, &words);
        assert!(rig.run(&words, 0.0)[0].windows(2).all(|pair| pair[1].0 == pair[0].0 + 3));
    }
}

#[test]
fn a_fork_gives_each_branch_every_word() {
    let words: Vec<u64> = (0..200).collect();
    let mut rig = Rig::new(8, |input| {
        let branches = input.forked(3);
        vec![branches[0], branches[1].decoupled(), branches[2].registered()]
    });
    rig.expect(&words, &words);
    assert!(rig.gives_a_word_each_cycle(&words));
}

/// Each instance is the end of a counter from 3. A token is its index, with its instance's tag above.
fn counting(policy: Policy, step: u64, counts_ahead: bool) -> Rig {
    fn counter(end: Wire<'_>, step: u64, counts_ahead: bool) -> Counter<'_> {
        let limit = if counts_ahead { end } else { end - 2 * step };
        let is_single = !end.like(3 + step).less(end);
        Counter { start: end.like(3), limit, step: end.like(step), is_single, counts_ahead }
    }
    Rig::new(8, |instances| {
        let hw = instances.valid.builder();
        let bounds =
            |end| Bounds { live: hw.bit(true), counters: vec![counter(end, step, counts_ahead)], sums: vec![] };
        let sequencer = Sequencer { policy, bounds: &bounds, exit: None, halt: hw.bit(false), tag_bits: 8 };
        let token = sequencer.build(hw, instances);
        vec![token.stream.with_data(hw.concat([token.indices[0], token.tag]))]
    })
}

#[test]
fn counters_give_the_indices_of_their_ranges() {
    let ends = [4, 5, 6, 255, 4, 20, 9];
    let ring = Policy::Ring(Ring { contexts: 4, spacing: 5, parked_bits: 8, keeps_order: false });
    for (step, counts_ahead) in [(1, true), (1, false), (4, true), (100, true)] {
        let indices = |(tag, &end): (u64, &u64)| (3..end).step_by(step as usize).map(move |index| tag << 8 | index);
        let expected: Vec<u64> = (0..).zip(&ends).flat_map(indices).collect();
        counting(Policy::InOrder, step, counts_ahead).expect(&ends, &expected);
        counting(Policy::Paused, step, counts_ahead).expect(&ends, &expected);

        let mut tokens = Vec::from_iter(counting(ring, step, counts_ahead).run(&ends, 0.1)[0].iter().map(|it| it.1));
        tokens.sort_by_key(|token| token >> 8);
        assert_eq!(tokens, expected);
    }
}
