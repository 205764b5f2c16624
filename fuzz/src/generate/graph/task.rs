//! The body of a task or of the kernel: its variables, and one or two phases, each a loop or a scope of further tasks.

use super::statements::{MOST_REPEATS, Place};
use super::{End, Graph, Holdings, Service, items};
use crate::code::Code;

impl Graph<'_> {
    /// The statements, and a word that depends on all that they have seen. `level` counts the scopes around them.
    pub(super) fn body(&mut self, mut held: Holdings, level: u32) -> (Vec<Code>, Code) {
        self.nested(|this| {
            this.generator.scope.variables.iter_mut().for_each(|captured| captured.mutable = false);
            let mut statements = Vec::new();
            let mut own = Vec::new();
            for _ in 0..this.generator.between(1..=2) {
                let first = this.word(0);
                own.push(this.bind(true));
                statements.push(Code::fixed(format!("let mut @{} = $;\n", own[own.len() - 1]), [first]));
            }
            if this.generator.one_in(16) {
                statements.push(this.own_queue(&mut held));
            }
            let phases = this.generator.pick(&[1, 1, 1, 1, 1, 2]);
            for phase in 1..=phases {
                let has_tasks = this.tasks_left > 0 && (level == 0 && phase == phases || this.generator.one_in(5));
                if !has_tasks || level > 1 {
                    statements.extend(this.phase(&held));
                } else if phase == phases && this.generator.one_in(2) {
                    statements.push(this.network(std::mem::take(&mut held), level));
                } else {
                    statements.push(this.lending_network(&held, level));
                    let count = this.generator.between(0..=2);
                    statements.extend(this.statements(Place { held: &held, depth: 0, is_in_loop: false }, count));
                }
            }
            while let Some(sender) = held.senders.pop() {
                if this.generator.one_in(3) {
                    statements.push(this.send(&sender));
                }
                if !sender.is_borrowed && this.generator.one_in(3) {
                    statements.push(this.parting(&sender, &held));
                }
            }
            (statements, Code::text(own.join(" ^ ")))
        })
    }

    /// Drops `sender` in one of Rust's ways, amid statements that use the rest of what is `held`.
    fn parting(&mut self, sender: &End, held: &Holdings) -> Code {
        const WAYS: [&str; 6] = [
            "if $ { drop(#); }\n$$",
            "let mut @% = Some(#);\nfor _ in 0..3 {\nif $ { % = None; }\n$}\n$",
            "let mut @% = Some(#);\nfor _ in 0..3 {\nlet _taken = %.take();\nif $ { break; }\n$}\n$",
            "let @% = ($, #);\nlet % = || if %.0 { drop(%.1) };\n$%();\n$",
            "let _kept = ($).then_some(#);\n$$",
            "match (#, $) {\n(_taken, true) => {\n$}\n_ => {}\n}\n$",
        ];
        let way = self.generator.pick(&WAYS).replace('#', &sender.name).replace('%', &self.generator.name('m'));
        let place = Place { held, depth: 1, is_in_loop: false };
        let condition = self.condition();
        let [first, second] = [(); 2].map(|()| self.repeated(3, |this| Code::block(this.statements(place, 1))));
        Code::statement(format!("{{\n{way}}}"), [condition, first, second])
    }

    /// A channel from the task to itself, which delays by its tokens.
    fn own_queue(&mut self, held: &mut Holdings) -> Code {
        let (requests, tokens) = (self.end(items::WORD, None), self.generator.between(1..=4));
        let answers = End { name: self.generator.name('m'), ..requests.clone() };
        let (sender, receiver, counter) = (&requests.name, &answers.name, self.generator.name('v'));
        let text = format!(
            "let (@{sender}, mut @{receiver}) = sync_channel({});\nfor @{counter} in 0..{tokens}u32 {{ {sender}.send({counter}); }}",
            tokens + 1
        );
        held.services.push(Service { requests, answers, tokens });
        Code::statement(text, [])
    }

    /// A scope whose tasks borrow what `held` has, perhaps several times over.
    fn lending_network(&mut self, held: &Holdings, level: u32) -> Code {
        let mut lent = Holdings { services: Vec::new(), ..held.clone() };
        let mut loans = String::new();
        for end in lent.receivers.iter_mut().chain(&mut lent.senders) {
            let (name, star) = (&end.name, if end.is_borrowed { "*" } else { "" });
            loans += &format!("let {name} = &mut {star}{name};\n");
            end.is_borrowed = true;
        }
        for buffer in lent.buffers.iter().filter(|buffer| buffer.is_written) {
            loans += &format!("let {0} = &mut *{0};\n", buffer.name);
        }
        let (header, times) = match self.generator.between(0..=5) {
            0 => (Code::text("for _ in 0..2 "), 2),
            1 => (Code::fixed("for _ in 0..$ % 3 ", [self.word(0)]), 2),
            2 => (Code::fixed("if $ ", [self.rarely(2)]), 1),
            _ => (Code::text(""), 1),
        };
        let network = self.repeated(times, |this| this.network(lent, level));
        Code::statement(format!("${{\n{loans}$}}"), [header, network])
    }

    /// A loop, and perhaps a statement before it.
    fn phase(&mut self, held: &Holdings) -> Vec<Code> {
        let place = Place { held, depth: 0, is_in_loop: false };
        let before = self.generator.pick(&[0, 0, 1]);
        let mut statements = self.statements(place, before);
        let room = (MOST_REPEATS / self.generator.scope.repeats).max(1);
        let fitting: Vec<_> = held.buffers.iter().filter(|buffer| buffer.len <= room).collect();
        statements.push(if !held.receivers.is_empty() && !self.generator.one_in(6) {
            self.stream_loop(place, room)
        } else if !fitting.is_empty() && !self.generator.one_in(4) {
            let buffer = self.generator.pick(&fitting);
            let index = self.generator.name('n');
            let element = format!("{}[{index}]", buffer.name);
            let is_stored = buffer.is_written && self.generator.one_in(2);
            let store = is_stored.then(|| format!("{element} = $;"));
            let header = Code::text(format!("for @{index} in 0..{}usize", buffer.len));
            self.main_loop(header, buffer.len, Code::text(element), store, place)
        } else {
            let (counter, most) = (self.generator.name('v'), self.generator.pick(&[1, 4, 16, 16, 50]).min(room));
            let count = match self.generator.one_in(2) {
                true => Code::text(format!("{most}u32")),
                false => Code::fixed(format!("$ % {most} + 1"), [self.word(0)]),
            };
            self.main_loop(
                Code::fixed(format!("for @{counter} in 0..$"), [count]),
                most,
                Code::text(counter),
                None,
                place,
            )
        });
        statements
    }

    /// A loop that takes an item in each of its iterations, of which there may be `room`.
    fn stream_loop(&mut self, place: Place<'_>, room: u32) -> Code {
        let receiver = self.generator.pick(&place.held.receivers);
        let (end, item) = (self.one_of(&receiver), self.generator.name('v'));
        let word = Code::text(receiver.item.unpack.replace('$', &item));
        let items = self.sent[receiver.stream];
        let others = place.held.receivers.iter().filter(|other| other.name != receiver.name);
        let rest = Holdings { receivers: others.cloned().collect(), ..place.held.clone() };
        let without = Place { held: &rest, ..place };
        if items > room || self.generator.one_in(if self.may_starve { 2 } else { 6 }) {
            let count = self.generator.pick(&[1, 3, 8, 30, room]).min(room);
            let header = Code::fixed(format!("for @{item} in $.by_ref().take({count})"), [end]);
            return self.main_loop(header, count.min(items), word, None, without);
        }
        let (header, place) = match (self.generator.between(0..=7), rest.receivers.first()) {
            (0, Some(other)) if other.width.is_none() => {
                let header = format!("for (@{item}, _) in $.by_ref().zip({}.by_ref())", other.name);
                let rest = Holdings { receivers: rest.receivers[1..].to_vec(), ..rest.clone() };
                return self.main_loop(Code::fixed(header, [end]), items, word, None, Place { held: &rest, ..place });
            }
            (1, _) => {
                let adaptor = self.generator.pick(&["skip(2)", "step_by(3)", "fuse()"]);
                (format!("for @{item} in $.by_ref().{adaptor}"), without)
            }
            (2 | 3, _) => (format!("for @{item} in $.by_ref()"), without),
            _ => (format!("while let Some(@{item}) = $.recv()"), place),
        };
        self.main_loop(Code::fixed(header, [end]), items, word, None, place)
    }

    /// Each of up to `times` iterations gets `word`, uses most of what is held, and ends with `last` of some word.
    fn main_loop(&mut self, header: Code, times: u32, word: Code, last: Option<String>, place: Place<'_>) -> Code {
        self.repeated(times, |this| {
            let name = this.bind(false);
            let mut body = vec![Code::fixed(format!("let @{name} = $;\n"), [word]), this.mix(Code::text(name))];
            let count = this.generator.pick(&[0, 0, 1, 1, 2, 3]);
            body.extend(this.statements(place.inside(true), count));
            body.extend(place.held.services.iter().map(|service| this.request(service)));
            for sender in &place.held.senders {
                let send = match this.generator.between(0..=5) {
                    0 => continue,
                    1 | 2 => Code::statement("if $ {\n$}", [this.condition(), Code::block(vec![this.send(sender)])]),
                    _ => this.send(sender),
                };
                let at = this.generator.between(2..=body.len() as u32);
                body.insert(at as usize, send);
            }
            body.extend(last.map(|last| Code::statement(last, [this.any_word()])));
            Code::statement("$ {\n$}", [header, Code::block(body)])
        })
    }
}
