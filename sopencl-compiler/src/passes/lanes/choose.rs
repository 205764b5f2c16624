//! Chooses the loop of each nest that gets lanes, and how many.
//!
//! From the inside out, a loop gets the lanes if that is clearly quicker than the best choice among the loops in it. It
//! gets twice as many as long as that pays. Then each loop that is rare beside the others gives up those that the
//! launch would hardly miss.

use super::BuiltLanes;
use super::carried::Order;
use super::legal;
use super::pace::{Estimator, Limit, Profile, Time};
use super::widen::Choice;
use crate::analysis::{Definitions, Nests, size};
use crate::config::tuning::lanes::{MOST_WIDENED_STATEMENTS, NEGLIGIBLE_SHARE, PAYING_SHARE};
use crate::config::tuning::tile::MOST_STAGING_LANES;
use crate::ir::{Kernel, Loop, LoopKind, Memory, MemoryData, StmtKind, walk};
use crate::{Config, Site};
use std::collections::{BTreeMap, HashMap};

/// The decision on one loop, and on those in it.
struct Verdict<'p, 'k> {
    profile: &'p Profile<'k>,
    /// Nothing if it can have no lanes.
    order: Option<Order<'k>>,
    lanes: u32,
    /// Why it has no more lanes, if it has fewer than were asked for.
    reason: Option<String>,
    /// These count only if it has none.
    inner: Vec<Verdict<'p, 'k>>,
    /// The loop around it, if that is to become its second counter.
    rows: Option<(&'k Loop, Site)>,
}

struct Chooser<'a, 'k> {
    kernel: &'k Kernel,
    config: &'a Config,
    nests: &'a Nests<'k>,
    definitions: &'a Definitions,
    estimator: Estimator<'a, 'k>,
    /// All loops over work-items must have the same lanes, or they would disagree on the banks of local arrays.
    items_agree: bool,
    /// Those arrays are staged tiles.
    has_staged_tiles: bool,
}

/// The loops that get lanes.
pub fn choose<'k>(
    kernel: &'k Kernel,
    config: &Config,
    built: &mut BuiltLanes,
    notes: &mut Vec<String>,
) -> HashMap<*const Loop, Choice<'k>> {
    let nests = &Nests::of(kernel);
    let definitions = &Definitions::of(kernel);
    let estimator = Estimator::new(kernel, config, &nests.ranges, definitions);
    let profiles = estimator.profiles(&kernel.body, &mut Vec::new(), 1.0);
    let items_agree = kernel.memories.values().any(MemoryData::is_local);
    let has_staged_tiles = items_agree && built.are_items_reordered;

    let chooser = Chooser { kernel, config, nests, definitions, estimator, items_agree, has_staged_tiles };
    let mut verdicts: Vec<Verdict> = profiles.iter().map(|it| chooser.decide(it, &mut Vec::new())).collect();
    if items_agree && config.on_card.card.is_none() {
        chooser.agree(&mut verdicts);
    }
    let total = chooser.total(&verdicts).cycles;
    verdicts.iter_mut().for_each(|verdict| chooser.thin(verdict, total * NEGLIGIBLE_SHARE));

    let mut outcome = Outcome { built, choices: HashMap::new(), notes: BTreeMap::new() };
    verdicts.into_iter().for_each(|verdict| _ = outcome.add(verdict, 1.0));
    for (site, note) in outcome.notes.into_iter().filter_map(|(site, (_, note))| Some((site, note?))) {
        log::debug!("{site}: {note}");
        notes.push(format!("{site}: {note}."));
    }
    outcome.choices
}

impl Verdict<'_, '_> {
    /// Visits the loops over work-items that can have lanes.
    fn for_items(verdicts: &mut [Self], visit: &mut impl FnMut(&mut Self)) {
        for verdict in verdicts {
            match verdict.profile.repeat.kind {
                LoopKind::Items if verdict.order.is_some() => visit(verdict),
                _ => Self::for_items(&mut verdict.inner, visit),
            }
        }
    }
}

impl<'k> Chooser<'_, 'k> {
    /// For a loop inside `nest`.
    fn decide<'p>(&self, profile: &'p Profile<'k>, nest: &mut Vec<&'k Loop>) -> Verdict<'p, 'k> {
        let repeat = profile.repeat;
        nest.push(repeat);
        let mut inner: Vec<Verdict> = profile.inner.iter().map(|inner| self.decide(inner, nest)).collect();
        if let [only] = &mut inner[..]
            && only.profile.has_stencil(&self.estimator)
            && legal::are_rows(self.kernel, self.nests, nest, only.profile.repeat)
        {
            only.rows = Some((repeat, profile.stmt.site));
        }
        let order = self.order(nest);
        nest.pop();
        let mut verdict = Verdict { profile, order: None, lanes: 1, reason: None, inner, rows: None };
        match order {
            Ok(order) => verdict.order = Some(order),
            Err(reason) => return Verdict { reason, ..verdict },
        }
        let (lanes, reason) = self.paying(self.most_lanes(profile), |lanes| self.estimator.widened(profile, lanes));
        let (own, others) = (self.estimator.widened(profile, lanes).cycles, self.time(&verdict).cycles);
        let wins = match repeat.kind {
            LoopKind::Items => others > own * PAYING_SHARE || self.config.on_card.card.is_some(),
            _ => own < others * PAYING_SHARE,
        };
        verdict.lanes = if wins { lanes } else { 1 };
        verdict.reason = reason.or((!wins).then(|| "they would gain little".into()));
        verdict
    }

    /// Fails if the last loop of `nest` can have no lanes, with a reason unless nobody would expect any.
    fn order(&self, nest: &[&'k Loop]) -> Result<Order<'k>, Option<String>> {
        let repeat = nest[nest.len() - 1];
        let is_foreign = |it: &Loop| !it.is_sequential() && it.kind != LoopKind::Items;
        let mut holds_parallel = false;
        walk(&repeat.body, &mut |stmt| {
            holds_parallel |= matches!(&stmt.kind, StmtKind::Loop(inner) if !inner.is_sequential());
        });
        if is_foreign(repeat) || holds_parallel || nest.iter().any(|it| is_foreign(it) && it.kind != LoopKind::Groups) {
            Err(None)
        } else if repeat.is_sequential() && self.config.on_card.card.is_some() {
            Err(Some("on a card only work-items get them".into()))
        } else {
            legal::order(self.kernel, self.nests, self.definitions, nest).map_err(Some)
        }
    }

    /// The most lanes that a loop can have whatever they gain, and why, if those are fewer than were asked for.
    fn most_lanes(&self, Profile { repeat, .. }: &Profile<'_>) -> (u32, Option<String>) {
        let counter = repeat.counters[0];
        let room =
            hdl_lib::mask(self.kernel.values.width(counter.index)) / self.nests.ranges.get(counter.step).max.max(1);
        let group = self.kernel.signature.group.filter(|_| repeat.kind == LoopKind::Items);
        let width = group.map_or(u64::MAX, |sizes| sizes.into_iter().find(|&size| size > 1).unwrap_or(1).into());
        let bounds = [
            (width, "its group is no wider"),
            (room, "its counter is too narrow"),
            (
                if self.has_staged_tiles { MOST_STAGING_LANES.into() } else { u64::MAX },
                "its tiles would take too much RAM",
            ),
            (MOST_WIDENED_STATEMENTS / size(&repeat.body).max(1), "the design would grow too large"),
        ];
        match bounds.into_iter().min_by_key(|&(most, _)| most).filter(|&(most, _)| most < u64::from(self.config.lanes))
        {
            Some((most, reason)) => (1 << most.max(1).ilog2(), Some(reason.into())),
            None => (self.config.lanes, None),
        }
    }

    /// The lanes that pay, up to `most`, if so many take this `time`. With them comes the reason for any that are left.
    fn paying(
        &self,
        (most, reason): (u32, Option<String>),
        mut time: impl FnMut(u32) -> Time,
    ) -> (u32, Option<String>) {
        // A card's banks feed its lanes, and the user has chosen those.
        if self.config.on_card.card.is_some() {
            return (most, reason);
        }
        let times: Vec<Time> = (0..=most.ilog2()).map(|power| time(1 << power)).collect();
        let pays =
            |best: usize, at: usize| if times[at].cycles < times[best].cycles * PAYING_SHARE { at } else { best };
        let power = (1..times.len()).fold(0, pays);
        let name = |memory: Memory| &self.kernel.memories[memory].name;
        let why = |more: &Time| match more.limit {
            Limit::Reads | Limit::Writes => "the bus can feed no more: raise bus_bits".into(),
            Limit::Ports(memory) => format!("more would wait for the ports of `{}`", name(memory)),
            Limit::Caches(memory) => format!("each needs its own cache of `{}`: lower cache_bytes", name(memory)),
            Limit::Pauses => "it is short, and each instance waits for the one before".into(),
            Limit::Iterations => "it has too few iterations for more".into(),
        };
        (1 << power, times.get(power + 1).map(why).or(reason))
    }

    /// Gives all loops over work-items the lanes that pay for the whole launch.
    fn agree(&self, verdicts: &mut [Verdict<'_, 'k>]) {
        let mut bound = (self.config.lanes, None);
        Verdict::for_items(verdicts, &mut |it| bound = self.most_lanes(it.profile).min(bound.clone()));
        let (lanes, reason) = self.paying(bound, |lanes| {
            Verdict::for_items(verdicts, &mut |it| it.lanes = lanes);
            self.total(verdicts)
        });
        Verdict::for_items(verdicts, &mut |it| (it.lanes, it.reason) = (lanes, reason.clone()));
    }

    fn total(&self, verdicts: &[Verdict<'_, '_>]) -> Time {
        verdicts.iter().map(|it| self.time(it)).fold(Time { cycles: 0.0, limit: Limit::Iterations }, Time::plus)
    }

    /// Of one instance.
    fn time(&self, verdict: &Verdict<'_, '_>) -> Time {
        match verdict.lanes {
            1 => self.estimator.around(verdict.profile, verdict.inner.iter().map(|inner| self.time(inner))),
            lanes => self.estimator.widened(verdict.profile, lanes),
        }
    }

    /// Halves the lanes of each loop in `verdict` while that adds at most `slack` cycles to an instance of it.
    fn thin(&self, verdict: &mut Verdict<'_, '_>, slack: f64) {
        let profile = verdict.profile;
        if verdict.lanes == 1 {
            let times: Vec<f64> = verdict.inner.iter().map(|inner| self.time(inner).cycles).collect();
            let slowest = times.iter().copied().fold(0.0, f64::max);
            for (inner, time) in verdict.inner.iter_mut().zip(times) {
                let idle = if profile.is_pipeline { slowest - time } else { 0.0 };
                self.thin(inner, idle + slack / profile.iterations());
            }
            return;
        }
        let is_bound =
            profile.repeat.kind == LoopKind::Items && (self.items_agree || self.config.on_card.card.is_some());
        let longest = self.time(verdict).cycles + slack;
        while !is_bound && verdict.lanes > 1 && self.estimator.widened(profile, verdict.lanes / 2).cycles <= longest {
            verdict.lanes /= 2;
            verdict.reason = Some("other loops set the pace".into());
        }
        if verdict.lanes == 1 {
            verdict.inner.clear();
        }
    }
}

struct Outcome<'b, 'k> {
    built: &'b mut BuiltLanes,
    choices: HashMap<*const Loop, Choice<'k>>,
    /// For each line, the note of its loop that has the most steps, after that number.
    notes: BTreeMap<Site, (f64, Option<String>)>,
}

impl<'k> Outcome<'_, 'k> {
    /// Tells whether the loop has lanes, or one in it. It has so many `instances`.
    fn add(&mut self, verdict: Verdict<'_, 'k>, instances: f64) -> bool {
        let Verdict { profile, order, lanes, reason, inner, rows } = verdict;
        let site = rows.filter(|_| lanes > 1).map_or(profile.stmt.site, |(_, site)| site);
        let mut is_wide = true;
        let note = match order.filter(|_| lanes > 1) {
            Some(order) => {
                match profile.repeat.is_sequential() {
                    true => self.built.record_loop(site, lanes),
                    false => self.built.record_items(lanes),
                }
                self.choices.insert(profile.repeat, Choice { lanes, order, rows: rows.map(|(rows, _)| rows) });
                Some(format!("has {lanes} lanes{}", reason.map_or(String::new(), |it| format!(", as {it}"))))
            }
            None => {
                let widened = inner.into_iter().map(|inner| self.add(inner, instances * profile.iterations()));
                is_wide = widened.filter(|&is_wide| is_wide).count() > 0;
                reason.filter(|_| !is_wide).map(|reason| format!("has no lanes, as {reason}"))
            }
        };
        self.note(site, instances * profile.steps(), note);
        is_wide
    }

    /// A pass may add small loops at the line of the one that it changes, and the report has one entry for all.
    fn note(&mut self, site: Site, steps: f64, note: Option<String>) {
        if self.notes.get(&site).is_none_or(|&(most, _)| steps > most) {
            self.notes.insert(site, (steps, note));
        }
    }
}
