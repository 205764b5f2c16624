//! One region in hardware: its sequencer, its slices and units, and the queue of its results.
//!
//! An innermost loop is a processing element, and the rest are control elements. From outside each is a unit: it takes
//! a stream of instances, and gives their results in the same order.

use super::Chip;
use super::array::Array;
use super::datapath::Slice;
use super::links::Links;
use crate::dataflow::Region;
use crate::ir::{LoopKind, Value, mnemonic};
use crate::slice::Part;
use hdl_lib::netlist::Wire;
use hdl_lib::parts::{Credits, Stream};

/// A stream of iterations, and the values that the one on offer brings.
pub(super) struct Tokens<'h> {
    pub stream: Stream<'h>,
    pub values: Vec<(Value, Wire<'h>)>,
}

impl<'h> Chip<'h, '_> {
    pub(super) fn element(&mut self, region: Region, instances: Stream<'h>) -> Stream<'h> {
        let Self { hw, plan, .. } = *self;
        let data = &plan.flow.regions[region];
        let is_innermost = data.head.is_some() && data.is_innermost();
        let (label, kind) = (plan.flow.label(region), if is_innermost { "Processing" } else { "Control" });
        let build = || {
            let (mut links, results) = Links::new(hw, plan, region);
            let (instances, open) = Credits::throttle(links.sizes.window, instances, results.moves());
            let mut tokens = match &data.head {
                Some(head) => self.sequence(region, head, instances, &links),
                None => Tokens { stream: instances, values: Vec::new() },
            };
            if let Some(pacer) = self.pacer_of(data.head.as_ref()) {
                let offered = tokens.stream.valid;
                tokens.stream = pacer.admit(tokens.stream);
                links.watch.held_by_link(offered & !tokens.stream.valid);
            }
            match &data.head {
                Some(head) if head.kind == LoopKind::Groups && self.config.compute_units > 1 => {
                    self.compute_units(region, head, tokens, &links);
                }
                _ => self.body(region, tokens, links, open.taken.any_set()),
            }
            results
        };
        hw.for_site(data.site, || hw.module(label, &format!("{kind} element: the {label} at {}.", data.site), build))
    }

    /// Builds all of an element but its sequencer. `is_active` is for the profile.
    pub(super) fn body(&mut self, region: Region, mut tokens: Tokens<'h>, mut links: Links<'h>, is_active: Wire<'h>) {
        let Self { hw, plan, .. } = *self;
        let (data, sliced) = (&plan.flow.regions[region], &plan.regions[region].sliced);
        if let Some(slot) = data.head.as_ref().and_then(|head| head.slot) {
            let counter = hw.state("slot", plan.flow.values.width(slot), 0);
            (tokens.stream, _) = Credits::throttle(1 << counter.width(), tokens.stream, *links.retires);
            tokens.values.push((slot, counter.set_when(tokens.stream.moves(), *counter + 1)));
        }
        let arrays = data.arrays.iter().filter_map(|array| plan.banks.get_key_value(array));
        self.arrays.extend(arrays.map(|(&array, banks)| (array, Array::new(hw, &plan.flow.memories[array], banks))));

        if let Some(pacer) = self.pacer_of(data.head.as_ref()) {
            pacer.add_unit(*links.retires);
        }
        let starts = tokens.stream.moves();
        self.part(region, 0, tokens, &mut links);
        for part in 1..sliced.parts.len() {
            let inputs: Vec<_> =
                sliced.inputs(part).map(|(number, channel)| (links.channels[&number], channel)).collect();
            let values =
                inputs.iter().flat_map(|(stream, channel)| self.unpack(&channel.values, stream.data)).collect();
            let stream = Stream::join(hw, &inputs.iter().map(|&(stream, _)| stream).collect::<Vec<_>>());
            self.part(region, part, Tokens { stream, values }, &mut links);
        }
        data.arrays.iter().filter_map(|array| self.arrays.remove(array)).for_each(Array::connect);
        if data.head.is_some() {
            let probes = links.watch.probes(&plan.flow, region, is_active, starts);
            self.probes.insert((self.compute_unit, region), probes);
        }
    }

    fn part(&mut self, region: Region, part: usize, tokens: Tokens<'h>, links: &mut Links<'h>) {
        let Self { hw, plan, .. } = *self;
        match &plan.regions[region].sliced.parts[part] {
            Part::Slice { role, .. } => {
                let datapath = &plan.regions[region].datapaths[&part];
                let comment = format!("II {}, depth {}.", datapath.ii, datapath.depth());
                let build = || Slice::build(self, links, (region, part), tokens);
                hw.module(&format!("{}_slice", mnemonic(role)), &comment, build);
            }
            Part::Unit { node } => {
                let (channel, _) = plan.regions[region].sliced.outputs(part).next().expect("a unit answers");
                let answers =
                    self.unit(&plan.flow.regions[region].nodes[*node], links.sizes.depths[channel], tokens, links);
                links.channels.insert(channel, answers);
            }
        }
    }
}
