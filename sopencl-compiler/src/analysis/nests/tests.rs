//! Holds the analysis to the dependences that small random nests really have, found by trying every pair of steps.

use super::Nests;
use crate::ir::{Carries, Loop, StmtKind, parse};
use std::collections::BTreeMap;

/// Of `i`, `j`, `n`, `i × n` and one.
type Factors = [i64; 5];

struct Case {
    /// The inner loop's start and end.
    bounds: [Factors; 2],
    /// A load and a store in the inner loop, and a store after it.
    indices: [Factors; 3],
    /// That of the arithmetic.
    bits: u32,
}

const LENGTH: u64 = 60;

impl Case {
    fn new(seed: u64) -> Self {
        let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut pick = |from: &[i64]| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            from[(state >> 33) as usize % from.len()]
        };
        let start = [pick(&[0, 0, 1]), 0, 0, 0, pick(&[0, 0, 1])];
        let end = [[1, 0, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0, 5]][pick(&[0, 1, 1, 2]) as usize];
        let end = [end[0], 0, end[2], 0, end[4] + pick(&[0, 0, 0, 1])];
        let (row, stride) = [(0, 1), (0, 1), (5, 0), (6, 0), (1, 0), (0, 0)][pick(&[0, 1, 2, 3, 4, 5]) as usize];
        let mut index = |columns: &[i64]| {
            let rows = pick(&[0, 0, 0, 1, -1]);
            let is_row = pick(&[1, 1, 1, 0]);
            [
                row * is_row + pick(&[0, 0, 0, 1]),
                pick(columns),
                stride * rows,
                stride * is_row,
                row * rows + pick(&[0, 0, 1, -1]),
            ]
        };
        let indices = [index(&[1, 1, 1, 2, -1]), index(&[1, 1, 1, 2]), index(&[0])];
        Self { bounds: [start, end], indices, bits: pick(&[64, 64, 64, 6]) as u32 }
    }

    /// Only `present` of the accesses.
    fn text(&self, present: [bool; 3]) -> String {
        let bits = self.bits;
        let sum = |name: &str, factors: Factors, indent: &str| {
            let mut text = format!("{indent}{name}_0:{bits} = mul i, {}\n", factors[0]);
            for (at, term) in (1..).zip([if factors[1] == 0 { "i" } else { "j" }, "n", "row"]) {
                let factor = factors[at] as u64 & hdl_lib::mask(bits);
                text += &format!("{indent}{name}_by_{at}:{bits} = mul {term}, {factor}\n");
                text += &format!("{indent}{name}_{at}:{bits} = add {name}_{}, {name}_by_{at}\n", at - 1);
            }
            text + &format!("{indent}{name}:{bits} = add {name}_3, {}\n", factors[4] as u64 & hdl_lib::mask(bits))
        };
        let access = |at: usize, name: &str, indent: &str, statement: &str| {
            let checked = format!(
                "{indent}{name}_wide:64 = resize {name}\n{indent}{name}_ok:1 = less {name}_wide, length\n\
                 {indent}{name}_word:32 = resize {name}_wide\n{indent}{statement} in_range {name}_ok\n"
            );
            if present[at] { sum(name, self.indices[at], indent) + &checked } else { String::new() }
        };
        format!(
            "launch of nest\nparam size: 4 bytes\nparam m: &mut [4 bytes]\n  size:32 = argument size\n  \
             n:{bits} = resize size\n  words:32 = length m\n  length:64 = resize words\n  loop (i:{bits} in 0..n)\n    \
             row:{bits} = mul i, n\n{}{}    loop (j:{bits} in from..to)\n      unused:32 = resize j\n{}{}{}",
            sum("from", self.bounds[0], "    "),
            sum("to", self.bounds[1], "    "),
            access(0, "a", "      ", "old:32 = load m[a_word]"),
            access(1, "b", "      ", "store m[b_word], 1:32"),
            access(2, "c", "    ", "store m[c_word], 2:32"),
        )
    }

    /// What the outer loop really carries, for this `n`.
    fn carries(&self, present: [bool; 3], n: i64) -> Carries {
        let at = |factors: Factors, i: i64, j: i64| {
            let terms = factors.into_iter().zip([i, j, n, i * n, 1]).map(|(factor, term)| factor * term);
            terms.sum::<i64>() as u64 & hdl_lib::mask(self.bits)
        };
        let mut steps = Vec::new();
        for i in 0..n {
            for j in at(self.bounds[0], i, 0) as i64..at(self.bounds[1], i, 0) as i64 {
                steps.extend([0, 1].map(|access| (access, i, j)));
            }
            steps.push((2, i, 0));
        }
        let word = |&(access, i, j): &(usize, i64, i64)| at(self.indices[access], i, j);
        steps.retain(|step| present[step.0] && word(step) < LENGTH);
        let pairs = steps.iter().flat_map(|source| steps.iter().map(move |sink| (source, sink)));
        let pairs =
            pairs.filter(|(source, sink)| source.1 < sink.1 && source.0 + sink.0 > 0 && word(source) == word(sink));
        let way = |(source, sink): (&(usize, i64, i64), &(usize, i64, i64))| match (source.0, sink.0) {
            (from, to) if from <= to => Carries::Forward,
            (2, 0) if !present[1] && at(self.bounds[1], source.1, 0) as i64 <= sink.2 => Carries::Trailing,
            _ => Carries::Backward,
        };
        pairs.map(way).max().unwrap_or(Carries::Nothing)
    }
}

#[test]
fn no_dependence_is_missed_and_few_are_made_up() {
    // For each way to depend, how many nests have it, and how many of those are known to.
    let mut counts: BTreeMap<Carries, (u32, u32)> = BTreeMap::new();
    for seed in 0..600 {
        let case = Case::new(seed);
        let present = [[true, true, false], [true, false, true], [true; 3]][seed as usize % 3];
        let text = case.text(present);
        let kernel = parse("nest", &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let outer: Option<&Loop> = match &kernel.body.last().unwrap().kind {
            StmtKind::Loop(outer) => Some(outer),
            _ => None,
        };
        let claimed = *Nests::of(&kernel).carries(&[outer.unwrap()]).values().next().unwrap();
        let real = (0..=9).map(|n| case.carries(present, n)).max().unwrap();
        assert!(claimed >= real, "{claimed:?} is claimed, but it carries {real:?}:\n{text}");
        if case.bits == 64 {
            let (all, exact) = counts.entry(real).or_default();
            *all += 1;
            *exact += u32::from(claimed == real);
        }
    }
    let is_mostly_found = |carries| matches!(counts[&carries], (all, exact) if 2 * exact >= all);
    assert!([Carries::Nothing, Carries::Forward].into_iter().all(is_mostly_found), "{counts:?}");
}
