//! The check of a launch's sizes, against division.

use hdl_lib::control::sizes::{Group, Rules, Sizes, check};
use hdl_lib::netlist::Builder;
use hdl_lib::sim::Simulator;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// The global size, the local size and the groups of each dimension.
type Launch = [[u32; 3]; 3];

fn device(rules: Rules) -> Simulator {
    let hw = Builder::new("sizes", "");
    let input = |d, which| hw.input(&format!("size_{d}_{which}"), 32);
    let (sizes, answer) = ([0, 1, 2].map(|which| [0, 1, 2].map(|d| input(d, which))), hw.forward(32));
    let check = check(&hw, rules, Sizes { changed: hw.input("changed", 1), answer: *answer, local: sizes[1] });
    answer.drive(check.asks_for.delayed(1).pick(sizes.as_flattened()).delayed(1));
    hw.output("busy", check.is_busy);
    hw.output("wrong", check.is_wrong);
    Simulator::new(&hw.finish().unwrap())
}

fn change(sim: &mut Simulator, sizes: Launch) {
    for (index, &size) in sizes.as_flattened().iter().enumerate() {
        sim.set(sim.port(&format!("size_{}_{}", index / 3, index % 3)), size.into());
    }
    sim.set(sim.port("changed"), 1);
    sim.clock();
    sim.set(sim.port("changed"), 0);
}

fn items(sizes: Launch) -> u128 {
    sizes.iter().map(|&[_, local, _]| u128::from(local)).product()
}

fn are_right(rules: Rules, sizes: Launch) -> bool {
    let agree = |[global, local, groups]: [u32; 3]| {
        local != 0 && groups == global.div_ceil(local) && (!rules.whole_groups || global % local == 0)
    };
    let suit = match rules.group {
        Group::Any => true,
        Group::AtMost(most) => items(sizes) <= most.into(),
        Group::Fixed(fixed) => sizes.map(|[_, local, _]| local) == fixed,
    };
    sizes.into_iter().all(agree) && suit
}

/// Sizes that agree, half of them then spoilt in one place.
fn draw(rules: Rules, random: &mut SmallRng) -> Launch {
    let mut sizes = [0, 1, 2].map(|d| {
        let any = random.random::<u32>() >> random.random_range(0..32);
        let local = match rules.group {
            Group::Fixed(fixed) => fixed[d],
            _ => *[1, 1, 1, 1, 2, 3, 4, 5, 16, 17, 255, 256, 257, u32::MAX, any.max(1)].choose(random).unwrap(),
        };
        let global = *[0, 1, u32::MAX, random.random::<u32>() >> random.random_range(0..32)].choose(random).unwrap();
        let global = if random.random_ratio(3, 4) { global - global % local } else { global };
        [global, local, global.div_ceil(local)]
    });
    if random.random() {
        let size = &mut sizes[random.random_range(0..3)][random.random_range(0..3)];
        let flipped = *size ^ 1 << random.random_range(0..32);
        *size = *[0, size.wrapping_add(1), size.wrapping_sub(1), flipped].choose(random).unwrap();
    }
    sizes
}

#[test]
fn it_agrees_with_division_even_after_a_change_in_mid_check() {
    let fixed = [[1, 1, 1], [64, 1, 1], [4, 3, 1], [1, 1000, 2], [5, 6, 7]].map(Group::Fixed);
    for group in [Group::Any, Group::AtMost(256)].into_iter().chain(fixed) {
        for rules in [false, true].map(|whole_groups| Rules { group, whole_groups }) {
            let (mut sim, random, mut accepted) = (device(rules), &mut SmallRng::seed_from_u64(1), 0);
            for _ in 0..2000 {
                change(&mut sim, draw(rules, random));
                (0..random.random_range(0..20)).for_each(|_| sim.clock());
                let sizes = draw(rules, random);
                change(&mut sim, sizes);
                let mut cycles = 1;
                sim.settle();
                while sim.get(sim.port("busy")) != 0 {
                    sim.clock();
                    sim.settle();
                    cycles += 1;
                    assert!(cycles <= if (1..=256).contains(&items(sizes)) { 28 } else { 113 }, "{sizes:?}");
                }
                let is_right = sim.get(sim.port("wrong")) == 0;
                assert_eq!(is_right, are_right(rules, sizes), "{rules:?}: {sizes:?}");
                accepted += u32::from(is_right);
            }
            assert!((100..1900).contains(&accepted), "{rules:?}: {accepted}");
        }
    }
}
