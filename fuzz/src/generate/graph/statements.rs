//! The statements of a task: operations on its channels and buffers, under conditions and in loops.

use super::{Buffer, End, Graph, Holdings, Service};
use crate::code::{Code, Role};

/// No statement runs more often than this.
pub const MOST_REPEATS: u32 = 700;

#[derive(Clone, Copy)]
enum Kind {
    Compute,
    Send,
    Receive,
    Branch,
    Loop,
    Exit,
    Load,
    Store,
    Request,
    Fault,
    General,
}

/// Where a statement stands.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub held: &'a Holdings,
    /// How many branches and loops are around it.
    pub depth: u32,
    pub is_in_loop: bool,
}

impl Place<'_> {
    pub fn inside(self, is_loop: bool) -> Self {
        Self { depth: self.depth + 1, is_in_loop: self.is_in_loop || is_loop, ..self }
    }
}

impl Graph<'_> {
    pub(super) fn statements(&mut self, place: Place<'_>, count: u32) -> Vec<Code> {
        (0..count).map(|_| self.statement(place)).collect()
    }

    fn block(&mut self, place: Place<'_>) -> Code {
        let count = self.generator.between(1..=2);
        Code::block(self.nested(|this| this.statements(place, count)))
    }

    fn statement(&mut self, place: Place<'_>) -> Code {
        let Holdings { receivers, senders, buffers, services } = place.held;
        let when = |is_possible: bool, weight: u32| weight * u32::from(is_possible);
        let written: Vec<_> = buffers.iter().filter(|buffer| buffer.is_written).collect();
        let may_be_general = place.depth < 2 && self.generator.one_in(2);
        let kind = self.generator.weighted(&[
            (6, Kind::Compute),
            (when(!senders.is_empty(), 12), Kind::Send),
            (when(!receivers.is_empty(), 10), Kind::Receive),
            (when(place.depth < 3, 9), Kind::Branch),
            (when(place.depth < 3 && self.generator.scope.repeats * 5 <= MOST_REPEATS, 4), Kind::Loop),
            (when(place.is_in_loop, 2), Kind::Exit),
            (when(!buffers.is_empty(), 5), Kind::Load),
            (when(!written.is_empty(), 6), Kind::Store),
            (when(!services.is_empty(), 6), Kind::Request),
            (when(self.faults_left > 0, 6), Kind::Fault),
            (when(may_be_general, 1), Kind::General),
        ]);
        match kind {
            Kind::Compute => {
                let value = self.word(2);
                self.mix(value)
            }
            Kind::Send => {
                let sender = self.generator.pick(senders);
                self.send(&sender)
            }
            Kind::Receive => {
                let receiver = self.generator.pick(receivers);
                self.receive(&receiver, place.is_in_loop)
            }
            Kind::Branch if self.generator.one_in(3) => {
                let parts = [self.condition(), self.block(place.inside(false)), self.block(place.inside(false))];
                Code::statement("if $ {\n$} else {\n$}", parts)
            }
            Kind::Branch => Code::statement("if $ {\n$}", [self.condition(), self.block(place.inside(false))]),
            Kind::Loop => self.inner_loop(place),
            Kind::Exit => {
                let (exit, rarity) = self.generator.pick(&[("break", 32), ("break", 8), ("continue", 4)]);
                Code::statement(format!("if $ {{ {exit}; }}"), [self.rarely(rarity)])
            }
            Kind::Load => {
                let buffer = self.generator.pick(buffers);
                let element = self.element(&buffer);
                self.mix(element)
            }
            Kind::Store => {
                let buffer = self.generator.pick(&written);
                let operator = self.generator.pick(&["=", "=", "^="]);
                Code::statement(format!("$ {operator} $;"), [self.element(buffer), self.any_word()])
            }
            Kind::Request => {
                let service = self.generator.pick(services);
                self.request(&service)
            }
            Kind::Fault => self.fault(receivers),
            Kind::General => {
                self.generator.statements_left = 2;
                let (block, word) = self.nested(|this| {
                    let mut block = this.generator.statements(1);
                    let hash = Code::fixed("($ >> 7) as u32", [this.generator.hash()]);
                    let word = this.generator.name('v');
                    block.push(Code::fixed(format!("let @{word} = $;\n"), [hash]));
                    (block, word)
                });
                Code::statement("{\n$$}", [Code::block(block), self.mix(Code::text(word))])
            }
        }
    }

    /// Folds `value` into a variable, so that it reaches the task's result.
    pub(super) fn mix(&mut self, value: Code) -> Code {
        let variable = self.generator.variable(|variable| variable.mutable).expect("a task has a variable").text;
        let forms = [
            (8, "# = # << 5 ^ # >> 27 ^ $;"),
            (3, "# = (# >> 1) + 7 ^ # << 31 ^ $;"),
            (1, "# = #.wrapping_mul(77) ^ $;"),
        ];
        Code::statement(self.generator.weighted(&forms).replace('#', &variable), [value])
    }

    pub(super) fn send(&mut self, sender: &End) -> Code {
        self.sent[sender.stream] += self.generator.scope.repeats;
        let item = Code::fixed(sender.item.pack, [self.any_word()]);
        Code::statement("$.send($);", [self.one_of(sender), item])
    }

    pub(super) fn request(&mut self, service: &Service) -> Code {
        let mut both = [self.send(&service.requests), self.receive(&service.answers, false)];
        if service.tokens > 0 && self.generator.one_in(2) {
            both.reverse();
        }
        // A cut must not part the two.
        both.iter_mut().for_each(|half| half.role = Role::Fixed);
        Code::statement("$$", both)
    }

    /// The end itself, or one of its array.
    pub(super) fn one_of(&mut self, end: &End) -> Code {
        match end.width {
            None => Code::text(&end.name),
            Some(width) if self.generator.one_in(3) => {
                Code::text(format!("{}[{}]", end.name, self.generator.between(0..=width - 1)))
            }
            Some(width) => Code::fixed(format!("{}[($ % {width}) as usize]", end.name), [self.word(0)]),
        }
    }

    /// With `may_stray` it may only peek, or leave the loop.
    fn receive(&mut self, receiver: &End, may_stray: bool) -> Code {
        let method = if may_stray && self.generator.one_in(4) { "peek" } else { "recv" };
        let (end, item) = (self.one_of(receiver), self.generator.name('v'));
        let word = Code::text(receiver.item.unpack.replace('$', &item));
        if may_stray && self.generator.one_in(3) {
            let text = format!("{{\nlet Some(@{item}) = $.{method}() else {{ break }};\n$}}");
            return Code::statement(text, [end, self.mix(word)]);
        }
        let value = format!("match $.{method}() {{ Some(@{item}) => $, None => $ }}");
        let value = Code::fixed(value, [end, word, self.word(0)]);
        self.mix(value)
    }

    fn element(&mut self, buffer: &Buffer) -> Code {
        Code::fixed(format!("{}[($ & {}) as usize]", buffer.name, buffer.len - 1), [self.any_word()])
    }

    fn inner_loop(&mut self, place: Place<'_>) -> Code {
        let count = match self.generator.one_in(2) {
            true => Code::text(format!("{}u32", self.generator.between(1..=5))),
            false => Code::fixed("$ & 3", [self.word(0)]),
        };
        let hint = self.generator.pick(&["", "", "", "", "#[unroll(2)]\n"]);
        self.repeated(5, |this| {
            let counter = this.bind(false);
            Code::statement(format!("{hint}for @{counter} in 0..$ {{\n$}}"), [count, this.block(place.inside(true))])
        })
    }

    fn fault(&mut self, receivers: &[End]) -> Code {
        self.faults_left -= 1;
        let value = match self.generator.between(0..=3) {
            0 if !receivers.is_empty() => {
                let receiver = self.generator.pick(receivers);
                Code::fixed(receiver.item.unpack, [Code::fixed("$.recv().unwrap()", [self.one_of(&receiver)])])
            }
            1 => Code::fixed("(1000 / ($ & 15))", [self.fault_operand()]),
            2 => Code::fixed("[3u32, 1, 4, 1, 5, 9, 2][($ & 7) as usize]", [self.fault_operand()]),
            _ => return Code::statement("assert!(!($));", [self.rarely(16)]),
        };
        self.mix(value)
    }

    /// A variable, as rustc refuses a fault that it can foresee.
    fn fault_operand(&mut self) -> Code {
        Code::text(self.generator.variable(|variable| variable.mutable).expect("a task has a variable").text)
    }
}
