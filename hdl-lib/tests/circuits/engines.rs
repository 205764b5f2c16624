//! Both engines against values worked out by hand, and the compiled one against the interpreter.

use crate::random_design::{random_design, repeated_design, stir};
use bitvec::{field::BitField, vec::BitVec};
use hdl_lib::netlist::{Builder, Netlist};
use hdl_lib::sim::{Model, Simulator};
use proptest::prelude::*;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

fn engines(netlist: &Netlist) -> [Simulator; 2] {
    let compiled = Model::new(netlist);
    assert!(compiled.is_compiled() || !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")));
    [Model::interpreted(netlist).start(), compiled.start()]
}

#[test]
fn a_counter_counts_resets_and_is_probed() {
    let hw = Builder::new("counter", "");
    let count = hw.state("count", 3, 5);
    hw.output("count", count.set_when(hw.input("enable", 1), *count + 1));
    let odd = hw.probe(count.bit(0));
    for mut sim in engines(&hw.finish().unwrap()) {
        let (enable, count) = (sim.port("enable"), sim.port("count"));
        let seen = [1, 0, 1, 1, 1, 0].map(|step| {
            sim.set(enable, step);
            sim.clock();
            sim.get(count)
        });
        assert_eq!((seen, sim.count(odd), sim.probe(odd)), ([5, 6, 6, 7, 0, 1], 3, true));
        sim.reset();
        sim.settle();
        assert_eq!((sim.get(count), sim.count(odd)), (5, 0));
    }
}

#[test]
fn a_ram_starts_as_junk_and_is_read_before_it_is_written() {
    let hw = Builder::new("ram", "");
    let (ram, address) = (hw.ram("words", 40, 4), hw.input("address", 2));
    ram.write(hw.bit(true), address, hw.input("data", 40));
    hw.output("now", ram.read(address));
    hw.output("late", ram.clocked_read(hw.bit(true), address));
    for mut sim in engines(&hw.finish().unwrap()) {
        let [first, second, third] = [11, 22, 33].map(|data| {
            sim.set(sim.port("data"), data);
            sim.clock();
            ["now", "late"].map(|name| sim.get(sim.port(name)))
        });
        assert!(first[0] != 0 && first[1] != 0 && first[0] != first[1]);
        assert_eq!((second, third), ([11, first[0]], [22, 11]));
    }
}

#[test]
fn a_collision_that_was_ruled_out_spoils_the_word() {
    let hw = Builder::new("ram", "");
    let ram = hw.ram("words", 8, 4).without_collisions();
    ram.write(hw.input("writes", 1), hw.input("address", 2), hw.constant(0x5a, 8));
    hw.output("word", ram.clocked_read(hw.bit(true), hw.constant(1, 2)));
    for mut sim in engines(&hw.finish().unwrap()) {
        let words = [(1, 1), (0, 1), (1, 2), (1, 1), (0, 0)].map(|(writes, address)| {
            sim.set(sim.port("writes"), writes);
            sim.set(sim.port("address"), address);
            sim.clock();
            sim.get(sim.port("word"))
        });
        assert_eq!(words[2..], [0x5a, 0x5a, 0xa5]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn wide_operators_match_u128(a: u128, b: u128, distance in 0..128u32) {
        let hw = Builder::new("wide", "");
        let (x, y, by) = (hw.input("a", 128), hw.input("b", 128), hw.input("distance", 7));
        let cases = [
            (x + y, a.wrapping_add(b)),
            (x - y, a.wrapping_sub(b)),
            (x.less(y), (a < b).into()),
            (x << by, a << distance),
            (x >> by, a >> distance),
            (x.shift_right_signed(by), (a as i128 >> distance) as u128),
            (!x.slice(3, 100), !a << 25 >> 28),
        ];
        let expected = cases.map(|case| case.1);
        cases.iter().enumerate().for_each(|(index, case)| hw.output(&index.to_string(), case.0));
        for mut sim in engines(&hw.finish().unwrap()) {
            for (name, value) in [("a", a), ("b", b), ("distance", distance.into())] {
                sim.set_wide(sim.port(name), &BitVec::from_slice(&[value as u64, (value >> 64) as u64]));
            }
            sim.settle();
            let got = std::array::from_fn(|index| sim.pins().get_wide(sim.port(&index.to_string())).load_le::<u128>());
            prop_assert_eq!(got, expected);
        }
    }

    #[test]
    fn compiled_code_matches_the_interpreter(seed: u64, steps in 1..200usize) {
        assert_engines_agree(&random_design(seed, steps, false), seed);
    }
}

/// Copies share their code, and from 64 clusters up they share the bits that wake them.
#[test]
fn copies_of_a_module_match_the_interpreter() {
    for (seed, copies) in (0..).zip([2, 3, 3, 4, 5, 8, 70]) {
        assert_engines_agree(&repeated_design(seed, copies), seed);
    }
}

fn assert_engines_agree(netlist: &Netlist, seed: u64) {
    let (mut sims, mut random) = (engines(netlist), SmallRng::seed_from_u64(seed));
    for cycle in 0..120 {
        // Long quiet spells put clusters to sleep, and single changes must wake them.
        while random.random_bool(if cycle < 15 { 0.7 } else { 0.06 }) {
            stir(&mut random, netlist, &mut sims);
            sims[1].settle();
        }
        sims.iter_mut().for_each(if random.random_bool(0.01) { Simulator::reset } else { Simulator::clock });
        let [reference, compiled] = &sims;
        assert_eq!(reference.pins().words(), compiled.pins().words(), "in cycle {cycle} of seed {seed}");
        assert!(netlist.probes.keys().all(|probe| reference.count(probe) == compiled.count(probe)));
    }
}
