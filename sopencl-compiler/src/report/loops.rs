//! What the report says of each loop: its interval, what sets that, what would help, and what the passes did to it.

use crate::config::tuning::report::LONGEST_CHAIN_SHOWN;
use crate::dataflow::timing::Timings;
use crate::dataflow::{Action, BufferAccess, Feedback, Issue, LAUNCH, Node, NodeKind, Region};
use crate::ir::{Memory, Operator, mnemonic};
use crate::plan::{Cause, Cycles, Datapath, Limit, Pace, Plan, Resource};
use crate::{Config, Site};
use std::collections::{BTreeMap, BTreeSet};

/// The widest bus that `Config` takes.
const WIDEST_BUS: u32 = 512;

#[derive(Clone, Debug)]
pub(crate) struct LoopReport {
    pub region: Region,
    pub nesting: usize,
    pub label: &'static str,
    pub site: Site,
    /// With the pauses between instances, where their share is known.
    pub ii: Cycles,
    /// The pause between instances, where `ii` leaves it out.
    pub pause: Option<Cycles>,
    pub depth: u32,
    pub notes: Vec<String>,
}

impl LoopReport {
    /// Such as "II 1, plus 40 an instance".
    pub fn interval(&self) -> String {
        self.pause.map_or(format!("II {}", self.ii), |pause| format!("II {}, plus {pause} an instance", self.ii))
    }
}

/// Outer loops come first. Each takes the `notes` of the passes that start with its site, and the others stay.
pub(super) fn describe(plan: &Plan, config: &Config, notes: &mut Vec<String>) -> Vec<LoopReport> {
    let paces = plan.paces(config);
    let timings = Timings::new(config.target, config.clock_mhz);
    // A pass may add small loops at the site of the one that it changes.
    let mut owners: BTreeMap<Site, Vec<Region>> = BTreeMap::new();
    for (region, data) in plan.flow.regions.iter().filter(|(_, data)| data.head.is_some()) {
        owners.entry(data.site).or_default().push(region);
    }
    let report = |region: Region| {
        let (data, sizes, pace) = (&plan.flow.regions[region], &plan.sizes[region], &paces[region]);
        let head = data.head.as_ref()?;
        let explainer = Explainer { plan, config, timings: &timings, region };
        let prefix = format!("{}: ", data.site);
        let namesakes = &owners[&data.site];
        let owner = namesakes.iter().find(|&&it| copied(plan, it).is_none()).unwrap_or(&namesakes[0]);
        let own = notes.extract_if(.., |note| *owner == region && note.starts_with(&prefix));
        let mut notes: Vec<String> = own.map(|note| note[prefix.len()..].trim_end_matches('.').into()).collect();
        if let Some([from, to]) = copied(plan, region).filter(|_| *owner != region) {
            let [from, to] = [from, to].map(|memory| describe_place(plan, memory));
            notes.push(format!("reads {from} and writes {to}"));
        }
        match head.issue {
            Issue::Interleaved if sizes.contexts > 1 => {
                notes.push(format!("interleaves up to {} instances", sizes.contexts))
            }
            Issue::Speculative => notes.push(format!("runs up to {} iterations ahead of its exit", sizes.lookahead)),
            _ => {}
        }
        notes.extend(pace.limits.iter().flat_map(|limit| explainer.limit(pace, limit)));
        notes.extend(pace.pause.map(|pause| explainer.pause(&pause)));
        Some(LoopReport {
            region,
            nesting: plan.flow.nest(region).count() - 1,
            label: plan.flow.label(region),
            site: data.site,
            ii: pace.overall().unwrap_or(pace.interval),
            pause: pace.pause.filter(|_| pace.overall().is_none()).map(|pause| pause.cycles),
            depth: sizes.latency,
            notes,
        })
    };
    plan.flow.regions.keys().filter_map(report).collect()
}

/// The source and the target of a loop that looks like a copy between a buffer and the chip.
pub(super) fn copied(plan: &Plan, region: Region) -> Option<[Memory; 2]> {
    let mut ends = [BTreeSet::new(), BTreeSet::new()];
    for node in &plan.flow.regions[region].nodes {
        match node.kind {
            NodeKind::Buffer(BufferAccess { memory, action, .. }) | NodeKind::Array { memory, action, .. } => {
                ends[usize::from(action != Action::Read)].insert(memory);
            }
            NodeKind::Apply(operator) if operator.is_float() => return None,
            NodeKind::Loop(_) | NodeKind::Phi(_) => return None,
            _ => {}
        }
    }
    let [from, to] = ends.map(|end| end.first().copied().filter(|_| end.len() == 1));
    let is_buffer = |memory: Memory| plan.flow.memories[memory].is_buffer();
    (is_buffer(from?) != is_buffer(to?)).then_some([from?, to?])
}

fn describe_place(plan: &Plan, memory: Memory) -> String {
    let data = &plan.flow.memories[memory];
    format!("the {} `{}`", if data.is_buffer() { "buffer" } else { "array" }, data.name)
}

/// Puts the limits of one loop into words.
pub(super) struct Explainer<'a> {
    pub plan: &'a Plan,
    pub config: &'a Config,
    pub timings: &'a Timings,
    pub region: Region,
}

impl Explainer<'_> {
    /// A line for the cause, and one for its chain if it has one.
    pub fn limit(&self, pace: &Pace, limit: &Limit) -> Vec<String> {
        let lead = if limit.cycles.least < pace.interval.least || limit.cycles.least <= 1.0 { "at worst " } else { "" };
        let (cause, way) = match limit.cause {
            Cause::Slice(part) => self.slice(&self.plan.regions[self.region].datapaths[&part]),
            Cause::Recurrence { feedback, trip } => (self.recurrence(feedback, trip), Some(feedback)),
            Cause::Gate { feedback, trip, distance } => (self.gate(feedback, trip, distance), Some(Some(feedback))),
            Cause::Turns(memory) => {
                (format!("{} turns an iteration at the ordering point of {}", limit.cycles, self.name(memory)), None)
            }
            Cause::Misses(memory) => {
                let bytes = self.plan.cached_bytes(memory).unwrap_or(0);
                let advice = format!("raise cache_bytes if the loop comes back to more than {bytes} bytes of it");
                (format!("misses in the cache of {}: {advice}", self.name(memory)), None)
            }
            Cause::Bus { writes } => {
                let advice = if self.config.bus_bits < WIDEST_BUS && self.has_wide_steps(writes) {
                    ": raise bus_bits"
                } else {
                    ""
                };
                let moves = if writes { "writes" } else { "reads" };
                (format!("the bus, as an iteration {moves} {} of its words{advice}", limit.cycles), None)
            }
            Cause::Slots => (self.slots(), None),
            Cause::Channels => {
                (format!("the order of its operations on channels, which span {} cycles", limit.cycles), None)
            }
            Cause::InnerLoop(inner) => {
                // That an outer loop waits for its only inner one goes without saying.
                if self.plan.flow.inner_loops(self.region).count() == 1 || !lead.is_empty() {
                    return Vec::new();
                }
                (format!("the {} at {}", self.plan.flow.label(inner), self.plan.flow.regions[inner].site), None)
            }
        };
        [format!("{lead}limited by {cause}")].into_iter().chain(way.and_then(|way| self.chain(way))).collect()
    }

    fn pause(&self, pause: &Limit) -> String {
        let what = |feedback: Feedback| &self.plan.flow.feedbacks[feedback].what;
        let why = match pause.cause {
            Cause::Recurrence { feedback: Some(feedback), .. } | Cause::Gate { feedback, .. } => {
                format!("the next waits for {}", what(feedback))
            }
            Cause::Slots => "the next needs the arrays of the loop around it".into(),
            Cause::Channels => "the next waits for the operations on channels around it".into(),
            _ => "the next waits for an exit condition".into(),
        };
        format!("pauses for {} cycles after each instance, as {why}", pause.cycles)
    }

    fn slots(&self) -> String {
        let flow = &self.plan.flow;
        let names: Vec<String> = flow.regions[self.region].arrays.iter().map(|&array| self.name(array)).collect();
        let names = names.join(", ");
        match self.plan.sizes[self.region].slots {
            1 => format!("its one copy of {names}, which each iteration needs from start to end"),
            slots => format!("its {slots} copies of {names}, one for each iteration in flight"),
        }
    }

    /// Why a slice does not start every cycle, and the way round that is to blame.
    fn slice(&self, datapath: &Datapath) -> (String, Option<Option<Feedback>>) {
        let turns = datapath.busiest.map_or(1, |(_, ii)| ii);
        let cause = match (datapath.tightest, datapath.busiest.map(|(resource, _)| &datapath.resources[resource])) {
            _ if datapath.ii == self.config.target_ii => format!("target_ii({})", self.config.target_ii),
            _ if datapath.ii == datapath.channel_turns => {
                format!("{} operations on one end of a channel: make them one, with an array as its item", datapath.ii)
            }
            (Some((feedback, cycles)), _) if cycles >= turns => {
                return (self.recurrence(Some(feedback), Cycles::exactly(cycles)), Some(Some(feedback)));
            }
            (_, Some(Resource::WritePort { memory, .. })) => format!(
                "{turns} writes to one port of {} ({}): make their indices differ in a constant subscript, or split \
                 the array",
                self.name(*memory),
                self.plan.flow.memories[*memory].site
            ),
            (_, Some(Resource::ReadPort { memory, .. })) => {
                format!("{turns} reads from one copy of {}: raise cache_bytes for more copies", self.name(*memory))
            }
            _ if self.config.unit_limits.is_empty() => "the rest of the loop, so its operations take turns".into(),
            _ => format!("{turns} turns on one unit: raise unit_limit"),
        };
        (cause, None)
    }

    fn recurrence(&self, feedback: Option<Feedback>, cycles: Cycles) -> String {
        let data = feedback.map(|feedback| &self.plan.flow.feedbacks[feedback]);
        let what = data.map_or("its exit condition".into(), |data| format!("{} ({})", data.what, data.site));
        format!("a recurrence of {cycles} cycles through {what}{}", self.advice(feedback))
    }

    fn gate(&self, feedback: Feedback, trip: Cycles, distance: Option<u32>) -> String {
        let data = &self.plan.flow.feedbacks[feedback];
        match distance {
            Some(1) => self.recurrence(Some(feedback), trip),
            Some(distance) => format!(
                "a recurrence of {trip} cycles over {distance} iterations, through {} ({})",
                data.what, data.site
            ),
            None => format!("{} ({}), which wait {trip} cycles only where their addresses match", data.what, data.site),
        }
    }

    /// What the kernel could do about a recurrence and does not do yet, after a colon.
    fn advice(&self, feedback: Option<Feedback>) -> String {
        let flow = &self.plan.flow;
        let chain = self.plan.chain(self.region, feedback, self.timings);
        let memory = feedback.and_then(|feedback| flow.feedbacks[feedback].memory);
        let stays_in_place = |node: &&Node| {
            matches!(node.kind, NodeKind::Buffer(port)
                if Some(port.memory) == memory && port.action == Action::Write && port.stride == Some(0))
        };
        let is_interleaved =
            flow.regions[self.region].head.as_ref().is_some_and(|head| head.issue == Issue::Interleaved);
        let has_slots = |region: Region| flow.regions[region].head.as_ref().is_some_and(|head| head.slot.is_some());
        let advice = match () {
            _ if chain.iter().any(|node| matches!(node.kind, NodeKind::Loop(_))) => return String::new(),
            _ if chain.iter().any(stays_in_place) => {
                "keep the word that stays in place in a variable, and store it after the loop"
            }
            _ if is_interleaved && !flow.is_sequential_task() && flow.nest(self.region).skip(1).any(has_slots) => {
                "smaller private and local arrays would let more work-items take turns"
            }
            _ if !is_interleaved && memory.is_none() && flow.regions[self.region].parent == Some(LAUNCH) => {
                "if the work can be split, give it an outer loop or work-items, whose chains would take turns"
            }
            _ => return String::new(),
        };
        format!(": {advice}")
    }

    /// The operations of a way round that take time, with their lines.
    fn chain(&self, feedback: Option<Feedback>) -> Option<String> {
        let mut steps: Vec<(String, Site)> = Vec::new();
        let mut has_operations = false;
        for node in self.plan.chain(self.region, feedback, self.timings) {
            let access = |memory, action| {
                let action = match action {
                    Action::Read => "load of",
                    Action::Write => "store to",
                    Action::Update(_) => "update of",
                };
                format!("{action} {}", self.name(memory))
            };
            let step = match node.kind {
                // The select behind a phi is the compiler's own.
                NodeKind::Apply(Operator::Select) if steps.is_empty() => continue,
                NodeKind::Apply(operator) if !operator.is_wiring() => mnemonic(operator),
                NodeKind::Buffer(port) => access(port.memory, port.action),
                NodeKind::Array { memory, action, .. } => access(memory, action),
                NodeKind::Loop(inner) => format!("the {}", self.plan.flow.label(inner)),
                _ => continue,
            };
            has_operations |= !matches!(node.kind, NodeKind::Loop(_));
            steps.push((step, node.site));
        }
        let left_out = steps.len().saturating_sub(LONGEST_CHAIN_SHOWN);
        steps.truncate(LONGEST_CHAIN_SHOWN);
        let line = |steps: &[(String, Site)]| {
            let names: Vec<&str> = steps.iter().map(|(name, _)| name.as_str()).collect();
            format!("{} ({})", names.join(" → "), steps[0].1)
        };
        let mut lines: Vec<String> = steps.chunk_by(|a, b| a.1 == b.1).map(line).collect();
        lines.extend((left_out > 0).then(|| format!("{left_out} more")));
        has_operations.then(|| format!("its chain is {}", lines.join(" → ")))
    }

    /// Whether a wider bus would carry more of what the loop reads, or `writes`, in a word.
    fn has_wide_steps(&self, writes: bool) -> bool {
        self.plan.flow.regions[self.region].nodes.iter().any(|node| {
            let NodeKind::Buffer(port) = node.kind else { return false };
            let is_near = |stride: i64| {
                (1..=u64::from((WIDEST_BUS / 16).max(port.elements * port.element_bits / 8)))
                    .contains(&stride.unsigned_abs())
            };
            (port.action != Action::Read) == writes && port.stride.is_some_and(is_near)
        })
    }

    fn name(&self, memory: Memory) -> String {
        format!("`{}`", self.plan.flow.memories[memory].name)
    }
}
