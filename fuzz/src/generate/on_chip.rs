//! Tasks that sweep over arrays of some thousand words, which the compiler keeps on chip, in banks with shared ports.

use super::Generator;
use super::case::Parameter;
use super::launch::{Launch, Style};
use crate::code::Code;

struct Grid {
    name: String,
    /// How many words the kernel may touch.
    words: u32,
}

impl Generator {
    pub(super) fn on_chip_case(&mut self, icarus: bool) -> Code {
        self.launch = Launch::new(Style::Task, vec![1], vec![1]);
        self.board = None;
        let bits = self.pick(&[16, 32, 32, 32, 64]);
        // The compiler takes an unknown number of rounds to be many.
        let rounds = Code::text(self.between(0..=3).to_string());
        let mut parameters = vec![Parameter { declaration: "@rounds: usize".into(), argument: rounds }];
        let mut grids = Vec::new();
        for at in 0..self.between(1..=3) {
            let grid = Grid { name: format!("m{at}"), words: self.between(30_000..=90_000) / bits };
            // A slice may be longer than the part that is used.
            let length = grid.words + self.between(0..=3);
            let (element, count, data, part) = match self.one_in(2) {
                true => (format!("[u{bits}; {length}]"), 1, "std::array::from_fn(|_| d.integer(64) as _)", "[0]"),
                false => (format!("u{bits}"), length, "d.integer(64) as _", ""),
            };
            let ty = if part.is_empty() { format!("[{element}]") } else { element.clone() };
            let argument = format!("&mut buffer::<{element}>({count}, {}, |d| {data}){part}", self.between(0..=9999));
            let declaration = format!("@{}: &mut {ty}", grid.name);
            parameters.push(Parameter { declaration, argument: Code::text(argument) });
            grids.push(grid);
        }
        let nests = (0..self.between(1..=2)).map(|_| {
            let sweeps = (0..self.between(1..=3)).map(|_| self.sweep(&grids)).collect();
            Code::statement("for @round in 0..rounds {\n$}", [Code::block(sweeps)])
        });
        let mut body: Vec<Code> = nests.collect();
        if self.one_in(2) {
            let outside = self.update(&grids, "rounds", 4);
            body.insert(self.between(0..=body.len() as u32) as usize, outside);
        }
        self.frame(parameters, Code::fixed("$\n", [Code::block(body)]), false, icarus)
    }

    /// A loop of updates, or one update on its own.
    fn sweep(&mut self, grids: &[Grid]) -> Code {
        if self.one_in(5) {
            return self.update(grids, "(round % 4)", 4);
        }
        let trips = self.between(9..=60);
        let updates = (0..self.between(1..=2)).map(|_| self.update(grids, "i", trips)).collect();
        Code::statement(format!("for @i in 0..{trips} {{\n$}}"), [Code::block(updates)])
    }

    /// Stores a mix of words, most of them neighbours, at a place that moves with a `counter` below `trips`.
    fn update(&mut self, grids: &[Grid], counter: &str, trips: u32) -> Code {
        let stride = self.pick(&[1, 1, 2, 3, 4, 5]);
        let is_at_end = self.one_in(2);
        let place = |this: &mut Self| {
            let Grid { name, words } = &grids[this.between(0..=grids.len() as u32 - 1) as usize];
            let offset = this.between(0..=3) + this.pick(&[0, 0, 17, 40]);
            let start = if is_at_end { words - 1 - (trips - 1) * stride - offset } else { offset };
            let index = format!("{counter} * {stride} + {start}");
            match this.between(0..=9) {
                0 => format!("{name}[{name}[{index}] as usize % {words}]"),
                1 => format!("{name}[{} - ({index})]", words - 1),
                _ => format!("{name}[{index}]"),
            }
        };
        let mut value = place(self);
        for _ in 0..self.between(0..=9) {
            value = format!("{value}.rotate_left(1).wrapping_add({})", place(self));
        }
        let store = format!("{} = {value};", place(self));
        Code::statement(if self.one_in(4) { format!("if {} & 1 == 0 {{ {store} }}", place(self)) } else { store }, [])
    }
}
