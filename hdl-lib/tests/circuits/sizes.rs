//! The check of a launch's sizes, against division.

use crate::control::Device;
use hdl_lib::control::Program;
use hdl_lib::control::sizes::{Group, Rules, Sizes, check};
use hdl_lib::sim::axi::Violation;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// The global size, the local size and the groups of each dimension.
type Launch = [[u32; 3]; 3];

/// The device, and the number of its results, which are the conditions.
fn device(rules: Rules) -> (Device, usize) {
    let mut program = Program::default();
    let dimensions = [0x18, 0x24, 0x30].map(|first| {
        let [global, local, groups] = [0, 4, 8].map(|which| program.read(first + which, 32));
        Sizes { global, local, groups }
    });
    let conditions = check(&mut program, rules, dimensions);
    let writable: Vec<u32> = (0x18..0x3c).step_by(4).collect();
    (Device::new(&writable, &program, &conditions, 0), conditions.len())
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
        Group::Single => sizes == [[1; 3]; 3],
    };
    sizes.into_iter().all(agree) && suit
}

/// Sizes that agree, half of them then spoilt in one place.
fn draw(rules: Rules, random: &mut SmallRng) -> Launch {
    let mut sizes = [0, 1, 2].map(|d| {
        if matches!(rules.group, Group::Single) {
            return [1; 3];
        }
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
fn it_agrees_with_division() -> Result<(), Violation> {
    let fixed = [[1, 1, 1], [64, 1, 1], [4, 3, 1], [1, 1000, 2], [5, 6, 7]].map(Group::Fixed);
    for group in [Group::Any, Group::AtMost(256), Group::Single].into_iter().chain(fixed) {
        for rules in [false, true].map(|whole_groups| Rules { group, whole_groups }) {
            let (mut device, conditions) = device(rules);
            assert!(device.setup_cycles <= 120, "{rules:?}: {} cycles", device.setup_cycles);
            let random = &mut SmallRng::seed_from_u64(1);
            let mut accepted = 0;
            for _ in 0..300 {
                let sizes = draw(rules, random);
                (0x18..)
                    .step_by(4)
                    .zip(sizes.as_flattened())
                    .try_for_each(|(offset, &size)| device.write(offset, size))?;
                let is_right = device.launch(conditions)?.iter().all(|&holds| holds == 1);
                assert_eq!(is_right, are_right(rules, sizes), "{rules:?}: {sizes:?}");
                accepted += u32::from(is_right);
            }
            assert!((15..285).contains(&accepted), "{rules:?}: {accepted}");
        }
    }
    Ok(())
}
