//! Random nests whose outer loop passes values and an array through the inner one keep their meaning, as they are
//! freed of those values or flattened. The other random kernels are seldom cheap enough for that.

use crate::{outcome, seeds};
use rand::prelude::*;
use sopencl_compiler::interface::signature::{Geometry, Image};
use sopencl_compiler::{ir, passes};

struct Writer {
    rng: SmallRng,
    text: String,
    depth: usize,
    /// The visible words, of 8 bits.
    words: Vec<String>,
    names: u32,
    uses_array: bool,
    has_output: bool,
    is_regular: bool,
}

impl Writer {
    fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.depth));
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("w{}", self.names)
    }

    fn define(&mut self, width: u32, expression: &str) -> String {
        let name = self.name();
        self.line(&format!("{name}:{width} = {expression}"));
        name
    }

    fn word(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.rng.random_range(0..self.words.len()));
        self.words[a.max(b)].clone()
    }

    fn masked(&mut self, mask: u8) -> String {
        let word = self.word();
        self.define(8, &format!("and {word}, {mask}"))
    }

    fn condition(&mut self) -> String {
        let (word, bit) = (self.word(), self.rng.random_range(0..3));
        self.define(1, &format!("bits {word} from {bit}"))
    }

    fn guard(&mut self) -> String {
        if self.rng.random_ratio(1, 3) { format!(" if {}", self.condition()) } else { String::new() }
    }

    fn statements(&mut self, most: u32) {
        for _ in 0..self.rng.random_range(0..=most) {
            let (a, b) = (self.word(), self.word());
            let expression = match self.rng.random_range(0..12) {
                0 | 1 if self.uses_array => format!("load cells[{}]", self.masked(7)),
                2 | 3 if self.uses_array => {
                    let (index, guard) = (self.masked(7), self.guard());
                    self.line(&format!("store cells[{index}], {a}{guard}"));
                    continue;
                }
                4 if !self.has_output => {
                    let (index, guard) = (self.masked(31), self.guard());
                    self.line(&format!("store out[{index}], {a}{guard}"));
                    self.has_output = true;
                    continue;
                }
                5 => {
                    let ok = self.define(1, &format!("less {a}, 253"));
                    self.line(&format!("check {ok} else panic \"too large\""));
                    continue;
                }
                6 => format!("select {}, {a}, {b}", self.condition()),
                7 => format!("add {a}, 3"),
                8 => format!("add {a}, {b}"),
                9 => format!("bits {a} from 1"),
                10 => format!("load x[{}]", self.masked(7)),
                _ => format!("xor {a}, {b}"),
            };
            let word = self.define(8, &expression);
            self.words.push(word);
        }
    }

    fn bound(&mut self, constant: u8) -> String {
        match self.rng.random_range(0..3) {
            0 => self.rng.random_range(0..=constant).to_string(),
            _ if self.is_regular => "n".into(),
            _ => self.masked(constant),
        }
    }

    /// Gives the results of the loop, which has `levels` more inside it.
    fn repeat(&mut self, levels: u32, inits: Vec<String>) -> Vec<String> {
        let (start, end) = (if self.rng.random() { "0".into() } else { self.bound(1) }, self.bound(7));
        let step = *[1, 1, 1, 2, 3].choose(&mut self.rng).unwrap();
        let guard = if self.is_regular { String::new() } else { self.guard() };
        let has_counter = self.is_regular || self.rng.random_ratio(3, 4);
        let mut currents: Vec<String> = inits.iter().map(|_| self.name()).collect();
        let results: Vec<String> = inits.iter().map(|_| self.name()).collect();
        let (index, spare) = (self.name(), self.name());
        let mut defined: Vec<String> = results.iter().map(|result| format!("{result}:8")).collect();
        let mut head: Vec<String> =
            currents.iter().zip(&inits).map(|(own, init)| format!("({own}:8 = {init})")).collect();
        if has_counter {
            head.insert(0, format!("({index}:8 in {start}..{end} by {step})"));
        } else {
            head.push(format!("({index}:8 = 0)"));
            defined.push(format!("{spare}:8"));
        }
        self.line(&format!("{} = loop {}{guard}", defined.join(", "), head.join(" ")));

        let outside = self.words.len();
        self.depth += 1;
        self.words.push(index.clone());
        if self.rng.random() {
            let word = self.define(8, &format!("load x[{index}]"));
            self.words.push(word);
        }
        self.words.extend(currents.iter().filter(|_| self.rng.random_ratio(2, 3)).cloned());
        self.statements(if levels > 0 { 2 } else { 4 });
        if levels > 0 {
            let inits = currents.iter().map(|own| if self.rng.random_ratio(2, 3) { own.clone() } else { self.word() });
            let inits = inits.collect();
            let results = self.repeat(levels - 1, inits);
            self.words.extend(results.iter().cloned());
            currents.iter_mut().zip(results).filter(|_| self.rng.random_ratio(3, 4)).for_each(|(own, new)| *own = new);
            self.statements(2);
        }
        let mut nexts: Vec<String> = currents.iter().map(|current| self.next(current, levels)).collect();
        let mut stop = (!self.is_regular && self.rng.random()).then(|| self.condition());
        if !has_counter {
            nexts.push(self.define(8, &format!("add {index}, 1")));
            let is_last = self.define(1, &format!("equal {index}, 5"));
            stop = Some(stop.map_or(is_last.clone(), |stop| self.define(1, &format!("or {stop}, {is_last}"))));
        }
        self.line(&format!("next {}", nexts.join(", ")));
        stop.into_iter().for_each(|stop| self.line(&format!("stop if {stop}")));
        self.depth -= 1;
        self.words.truncate(outside);
        results
    }

    fn next(&mut self, current: &str, levels: u32) -> String {
        let word = self.word();
        match self.rng.random_range(0..if levels > 0 { 12 } else { 6 }) {
            0 => word,
            1 => self.define(8, &format!("add {current}, 5")),
            2 => self.define(8, &format!("add {current}, {word}")),
            3 => self.define(8, &format!("xor {current}, {word}")),
            4 => {
                let condition = self.condition();
                self.define(8, &format!("select {condition}, {word}, {current}"))
            }
            _ => current.into(),
        }
    }
}

fn random_nest(seed: u64) -> String {
    let mut rng = SmallRng::seed_from_u64(seed);
    let (uses_array, is_regular, levels) = (rng.random(), rng.random_ratio(1, 3), rng.random_range(1..=2));
    let inits = (0..rng.random_range(1..=3)).map(|_| rng.random_range(0..9).to_string()).collect();
    let text = "launch of nest\nparam n: 1 byte\nparam x: &[1 byte]\nparam out: &mut [1 byte]\n".into();
    let words = vec!["n".into()];
    let mut writer = Writer { rng, text, depth: 1, words, names: 0, uses_array, has_output: false, is_regular };
    writer.line("n:8 = argument n\n  private cells: [8; 8]\n  loop (i:8 in 0..8)\n    store cells[i], i");
    for (at, result) in (40..).zip(writer.repeat(levels, inits)) {
        writer.line(&format!("store out[{at}], {result}"));
    }
    writer.line("loop (j:8 in 0..8)\n    cell:8 = load cells[j]\n    at:8 = add j, 32\n    store out[at], cell");
    writer.text
}

#[test]
fn nests_keep_their_meaning() {
    let geometry = Geometry { global: [1; 3], group: [1; 3] };
    let (mut freed, mut counted, mut stepped) = (0, 0, 0);
    for seed in seeds() {
        let text = random_nest(seed);
        let kernel = ir::parse("nest.ir", &text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
        let mut rng = SmallRng::seed_from_u64(seed);
        let launches =
            [0, 1, 2, 5].map(|n| -> [Image; 3] { [vec![n], (0..8).map(|_| rng.random()).collect(), vec![0; 48]] });
        let outcomes = |kernel: &ir::Kernel| launches.each_ref().map(|arguments| outcome(kernel, &geometry, arguments));
        let (wanted, mut last) = (outcomes(&kernel), kernel);
        let mut apply = |pass: &dyn Fn(&ir::Kernel) -> Option<ir::Kernel>| {
            let Some(after) = pass(&last) else { return false };
            assert!(ir::verify(&after).is_ok() && outcomes(&after) == wanted, "seed {seed}:\n{last}\nbecame\n{after}");
            last = after;
            true
        };
        if seed % 2 == 0 {
            freed += u32::from(apply(&|kernel| passes::loops::final_values::run(kernel, &mut Vec::new())));
            apply(&passes::exits::run);
        }
        let is_flat = apply(&|kernel| passes::loops::flatten::run(kernel, &Default::default(), &mut Vec::new()));
        apply(&|kernel| Some(passes::narrow::run(&passes::prove::run(kernel))));
        let has_rows = last.has_loop(|repeat| repeat.counters.len() > 1);
        counted += u32::from(has_rows);
        stepped += u32::from(is_flat && !has_rows);
    }
    let few = seeds().count() as u32 / 20;
    assert!(freed > few && counted > few && stepped > few, "{freed}, {counted} and {stepped}");
}
