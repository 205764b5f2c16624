//! A scope: its channels, its tasks, and how the holdings of the code around it are dealt out to them.

use super::{Buffer, Depths, End, Graph, Holdings, Service, items};
use crate::code::Code;
use crate::generate::Variable;
use crate::scalar::Scalar;

/// A scope that is being written.
#[derive(Default)]
struct Network {
    /// The ends of each channel, and for one of a service the tokens that it must have room for.
    channels: Vec<(End, End, Option<u32>)>,
    before: Vec<Code>,
    spawns: Vec<Code>,
    /// What the scope's own code does once all tasks are spawned.
    joins: Vec<Code>,
    after: Vec<Code>,
    /// The receivers that no task has yet, each with the first of the tasks that channels join to its sender.
    open: Vec<(End, u32)>,
}

impl Graph<'_> {
    pub(super) fn network(&mut self, held: Holdings, level: u32) -> Code {
        let count = self.generator.between(self.tasks_left.min(2)..=self.tasks_left.min(5)).max(1);
        self.tasks_left = self.tasks_left.saturating_sub(count);
        let mut network = Network::default();
        let shares = self.deal(held, count, &mut network);
        let total = self.generator.name('v');
        for (at, mut share) in (0..count).zip(shares) {
            let is_last = at + 1 == count;
            self.connect(at, is_last, &mut share, &mut network);
            if self.generator.one_in(7) {
                share.services.push(self.service(&mut network));
            }
            self.nested(|this| this.task(share, level + 1, is_last, &total, &mut network));
        }
        // Those that nobody takes are dropped, so that what is sent to them is discarded.
        let dropped = network.open.iter().map(|(end, _)| Code::text(format!("drop({});\n", end.name)));
        let declarations =
            network.channels.iter().map(|(sender, receiver, tokens)| self.declare(sender, receiver, *tokens));
        let before = declarations.chain(dropped).chain(network.before).collect();
        let parts = [
            Code::joined(before, ""),
            Code::joined(network.spawns, ""),
            Code::joined(network.joins, ""),
            self.mix(Code::text(&total)),
            Code::joined(network.after, ""),
        ];
        let text = format!("$let @{total} = scope(|tasks| {{\nlet mut {total} = 0u32;\n$${total}\n}});\n$$");
        Code::fixed(text, parts)
    }

    /// Gives each end to one of `count` tasks. A buffer goes to one, to two in halves, or to all to read.
    fn deal(&mut self, held: Holdings, count: u32, network: &mut Network) -> Vec<Holdings> {
        let mut shares = vec![Holdings::default(); count as usize];
        let draw = |this: &mut Self| [(); 2].map(|()| this.generator.between(0..=count - 1) as usize);
        for receiver in held.receivers {
            let [a, b] = draw(self);
            shares[a.min(b)].receivers.push(receiver);
        }
        for sender in held.senders {
            let [a, b] = draw(self);
            shares[a.max(b)].senders.push(sender);
        }
        for buffer in held.buffers {
            let takers = draw(self);
            if !buffer.is_written || self.generator.one_in(5) {
                let shared = Buffer { name: self.generator.name('m'), is_written: false, ..buffer };
                network.before.push(Code::text(format!("let @{} = &*{};\n", shared.name, buffer.name)));
                shares.iter_mut().for_each(|share| share.buffers.push(shared.clone()));
            } else if buffer.len > 1 && self.generator.one_in(2) {
                let len = buffer.len / 2;
                let [low, high] = [(); 2].map(|()| self.generator.name('m'));
                network
                    .before
                    .push(Code::text(format!("let (@{low}, @{high}) = {}.split_at_mut({len});\n", buffer.name)));
                for (name, taker) in [low, high].into_iter().zip(takers) {
                    shares[taker].buffers.push(Buffer { name, len, is_written: true });
                }
            } else {
                shares[takers[0]].buffers.push(buffer);
            }
        }
        shares
    }

    /// Gives the task at `at` some of the open receivers, and new channels to later tasks.
    fn connect(&mut self, at: u32, is_last: bool, share: &mut Holdings, network: &mut Network) {
        let mut joined = Vec::new();
        for (receiver, part) in std::mem::take(&mut network.open) {
            let may_join = self.depths != Depths::Any || !joined.contains(&part);
            if may_join && (is_last || !self.generator.one_in(3)) {
                joined.push(part);
                share.receivers.push(receiver);
            } else {
                network.open.push((receiver, part));
            }
        }
        network.open.iter_mut().filter(|(_, part)| joined.contains(part)).for_each(|(_, part)| *part = at);
        for _ in 0..if is_last { 0 } else { self.generator.pick(&[1, 1, 1, 2]) } {
            let width = (self.depths != Depths::Any && self.generator.one_in(4)).then(|| self.generator.between(2..=3));
            let item = self.item(true);
            let (sender, receiver) = self.channel(item, width, None, network);
            share.senders.push(sender);
            network.open.push((receiver, at));
        }
    }

    fn channel(
        &mut self,
        item: items::Item,
        width: Option<u32>,
        tokens: Option<u32>,
        network: &mut Network,
    ) -> (End, End) {
        let sender = self.end(item, width);
        let receiver = End { name: self.generator.name('m'), ..sender.clone() };
        network.channels.push((sender.clone(), receiver.clone(), tokens));
        (sender, receiver)
    }

    fn declare(&mut self, sender: &End, receiver: &End, tokens: Option<u32>) -> Code {
        let item = sender.item.name;
        let small = match self.generator.pick(&[0, 0, 0, 1, 1, 2, 3, 5, 40]).max(tokens.unwrap_or(0)) {
            0 => format!("channel::<{item}>()"),
            depth => format!("sync_channel::<{item}>({depth})"),
        };
        let ample = format!("sync_channel::<{item}>({})", self.sent[sender.stream].max(1));
        let made = match self.depths {
            Depths::Ample if tokens.is_none() => ample,
            Depths::Tried if tokens.is_none() => format!("if AMPLE {{ {ample} }} else {{ {small} }}"),
            _ => small,
        };
        let ends = format!("let (mut @{}, mut @{})", sender.name, receiver.name);
        let Some(width) = sender.width else { return Code::text(format!("{ends} = {made};\n")) };
        let [senders, receivers] = [(); 2].map(|()| Vec::from_iter((0..width).map(|_| self.generator.name('m'))));
        let pairs: Vec<_> = senders.iter().zip(&receivers).map(|(a, b)| format!("(@{a}, @{b})")).collect();
        let all = match self.generator.one_in(2) {
            true => format!("std::array::from_fn(|_| {made})"),
            false => format!("[{}]", vec![made; width as usize].join(", ")),
        };
        let (pairs, senders, receivers) = (pairs.join(", "), senders.join(", "), receivers.join(", "));
        Code::text(format!("let [{pairs}] = {all};\n{ends} = ([{senders}], [{receivers}]);\n"))
    }

    /// A ring through one or two tasks, the last of which starts with some tokens.
    fn service(&mut self, network: &mut Network) -> Service {
        let (requests, mut answers) = self.channel(items::WORD, None, Some(0), network);
        let (tokens, servers) = (self.generator.pick(&[0, 0, 1, 2, 6]), self.generator.pick(&[1, 1, 2]));
        for server in 1..=servers {
            let ahead = if server == servers { tokens } else { 0 };
            let (sender, receiver) = self.channel(items::WORD, None, Some(ahead), network);
            let (input, output) = (std::mem::replace(&mut answers, receiver).name, sender.name);
            let spawn = self.nested(|this| {
                let name = this.bind(false);
                let first = format!("for @{name} in 0..{ahead}u32 {{ {output}.send({name}); }}\n");
                let first = if ahead > 0 { first } else { String::new() };
                let text =
                    format!("tasks.spawn(move || {{\n{first}for @{name} in {input} {{ {output}.send($); }}\n}});\n");
                Code::fixed(text, [this.word(1)])
            });
            network.spawns.push(spawn);
        }
        Service { requests, answers, tokens }
    }

    /// Adds a task in one of the ways to write one. Its result goes into `total`, or into a variable that it borrows.
    fn task(&mut self, mut share: Holdings, level: u32, is_last: bool, total: &str, network: &mut Network) {
        if let Some(at) = share.receivers.iter().position(|end| end.width.is_some() && !end.is_borrowed)
            && self.generator.one_in(2)
        {
            let bundle = share.receivers.remove(at);
            share.receivers.push(self.farm(&bundle, level, network));
        } else if let Some(at) = share.receivers.iter().position(|end| end.width.is_none() && !end.is_borrowed)
            && self.generator.one_in(10)
        {
            let first = share.receivers.remove(at);
            share.receivers.push(self.chain(first, network));
        }
        if is_last && self.generator.one_in(4) {
            let block = self.inline(share, level);
            return network.joins.insert(0, Code::statement(format!("{total} ^= {{\n$}};"), [block]));
        }
        // rustc takes several times as long over the same code in nested closures.
        let closure = match self.generator.one_in(5) {
            true => Code::fixed("move || {\n$}", [self.inline(share, level)]),
            false => self.helper(share, level),
        };
        let name = self.generator.name('v');
        if self.generator.one_in(4) {
            let (place, work) = (self.generator.name('m'), self.generator.name('h'));
            network.before.push(Code::text(format!("let mut @{name} = 0u32;\nlet @{place} = &mut {name};\n")));
            let text = format!("let mut @{work} = $;\ntasks.spawn(move || *{place} = {work}());");
            network.spawns.push(Code::statement(text, [closure]));
            network.after.push(self.mix(Code::text(name)));
        } else {
            network.spawns.push(Code::statement(format!("let @{name} = tasks.spawn($);"), [closure]));
            network
                .joins
                .push(Code::statement(format!("{total} = {total} << 3 ^ {total} >> 29 ^ {name}.join().unwrap();"), []));
        }
    }

    /// The body of a task, which first takes its ends over, so that they are dropped when it ends.
    fn inline(&mut self, share: Holdings, level: u32) -> Code {
        let taken: String = share.ends().map(|(end, _)| format!("let mut {0} = {0};\n", end.name)).collect();
        let (body, digest) = self.body(share, level);
        Code::fixed(format!("{taken}$$\n"), [Code::block(body), digest])
    }

    /// A closure that calls the task as a function.
    fn helper(&mut self, share: Holdings, level: u32) -> Code {
        let (name, seed, value) = (self.generator.name('h'), self.generator.name('v'), self.word(0));
        let ends = share.ends().map(|(end, kind)| {
            let one = format!("{kind}<{}>", end.item.name);
            let ty = end.width.map_or(one.clone(), |width| format!("[{one}; {width}]"));
            (end.name.clone(), if end.is_borrowed { format!("&mut {ty}") } else { ty })
        });
        let buffers = share
            .buffers
            .iter()
            .map(|it| (it.name.clone(), if it.is_written { "&mut [u32]" } else { "&[u32]" }.into()));
        let parameters: Vec<(String, String)> = ends.chain(buffers).collect();
        let declared: String = parameters.iter().map(|(name, ty)| format!(", mut {name}: {ty}")).collect();
        let given: String = parameters.iter().map(|(name, _)| format!(", {name}")).collect();
        let (body, digest) = self.nested(|this| {
            this.generator.scope.variables = vec![Variable::new(&seed, Scalar::U32)];
            this.body(share, level)
        });
        let text = format!("#[device]\nfn @{name}{}(@{seed}: u32{declared}) -> u32 {{\n$$\n}}\n", self.generics());
        self.generator.items.push(Code::statement(text, [Code::block(body), digest]));
        let generics = if self.depths == Depths::Tried { "::<AMPLE>" } else { "" };
        Code::fixed(format!("move || {name}{generics}(${given})"), [value])
    }

    /// Spawns a task for each receiver of an array, in a loop, and gives the array of their results.
    fn farm(&mut self, bundle: &End, level: u32, network: &mut Network) -> End {
        let item = self.item(true);
        let (senders, results) = self.channel(item, bundle.width, None, network);
        let [receiver, sender] =
            [bundle, &senders].map(|end| End { name: self.generator.name('m'), width: None, ..end.clone() });
        let (index, pair) = (self.generator.name('n'), format!("(@{}, @{})", receiver.name, sender.name));
        let spawn = self.nested(|this| {
            let number = this.bind(false);
            let share = Holdings { receivers: vec![receiver], senders: vec![sender], ..Holdings::default() };
            let text = format!(
                "for (@{index}, {pair}) in {}.into_iter().zip({}).enumerate() {{\nlet @{number} = {index} as u32;\ntasks.spawn(move || {{\n$}});\n}}\n",
                bundle.name, senders.name
            );
            Code::fixed(text, [this.inline(share, level + 1)])
        });
        network.spawns.push(spawn);
        results
    }

    /// Spawns a pipeline after `first` in a loop, and gives its far end.
    fn chain(&mut self, first: End, network: &mut Network) -> End {
        let last = End { name: self.generator.name('m'), ..first.clone() };
        let [sender, receiver, input] = [(); 3].map(|()| self.generator.name('m'));
        let (end, stages, item) = (&last.name, self.generator.between(1..=3), self.generator.name('v'));
        let spawn = self.nested(|this| {
            let (stage, word) = (this.bind(false), this.bind(false));
            let unpacked = first.item.unpack.replace('$', &item);
            let text = format!(
                "let mut @{end} = {};\nfor @{stage} in 0..{stages}u32 {{\nlet (@{sender}, @{receiver}) = channel();\n\
                 let @{input} = {end};\n{end} = {receiver};\ntasks.spawn(move || {{\nfor @{item} in {input} {{\n\
                 let @{word} = {unpacked};\n{sender}.send($);\n}}\n}});\n}}\n",
                first.name
            );
            Code::fixed(text, [Code::fixed(first.item.pack, [this.word(1)])])
        });
        network.spawns.push(spawn);
        last
    }
}

impl Holdings {
    /// Each with the name of its type.
    fn ends(&self) -> impl Iterator<Item = (&End, &'static str)> {
        let receivers = self.receivers.iter().chain(self.services.iter().map(|service| &service.answers));
        let senders = self.senders.iter().chain(self.services.iter().map(|service| &service.requests));
        receivers.map(|end| (end, "Receiver")).chain(senders.map(|end| (end, "Sender")))
    }
}
