//! One region in hardware: its sequencer, its slices and servers, and the queue of its results.
//!
//! An innermost loop is a processing element, and the rest are control elements. From outside each is a server: it takes
//! a stream of instances, and gives their results in the same order.
//!
//! An instance is admitted only against a credit for a place in the queue of results, and an iteration only against one
//! for a slot of the loop's arrays. So whatever has entered can leave, however long the outer loop takes to read the
//! results, and no two iterations in flight share an array.

use super::CoreBuilder;
use super::array::Array;
use super::datapath::Slice;
use super::interconnect::Interconnect;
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

impl<'h> CoreBuilder<'h, '_> {
    pub(super) fn element(&mut self, region: Region, instances: Stream<'h>) -> Stream<'h> {
        let Self { hw, plan, .. } = *self;
        let data = &plan.flow.regions[region];
        let is_innermost = data.head.is_some() && data.is_innermost();
        let label = plan.flow.label(region);
        let kind = if is_innermost { "Processing" } else { "Control" };
        let build = || {
            let (mut interconnect, results) = Interconnect::new(hw, plan, region);
            let (instances, open) = Credits::throttle(interconnect.sizes.window, instances, results.moves());
            let (mut tokens, walks) = match &data.head {
                Some(head) => self.sequencer_and_walks(region, head, instances, &interconnect),
                None => (Tokens { stream: instances, values: Vec::new() }, Vec::new()),
            };
            if let Some(admitted) = data.head.as_ref().and_then(|head| self.flow_control.admit(head, tokens.stream)) {
                let is_held = tokens.stream.valid & !admitted.iterations.valid;
                interconnect.stalls.held_by_system(admitted.waits_for, is_held);
                tokens.stream = admitted.iterations;
            }
            match &data.head {
                Some(head) if head.kind == LoopKind::Groups && self.config.compute_units > 1 => {
                    self.compute_units(region, head, tokens, &interconnect);
                }
                _ => self.body(region, tokens, interconnect, open.taken.any_set()),
            }
            if let Some(head) = &data.head {
                self.close_walks(region, head, walks);
            }
            results
        };
        hw.for_site(data.site, || hw.module(label, &format!("{kind} element: the {label} at {}.", data.site), build))
    }

    /// Builds all of an element but its sequencer. `is_active` is for the profile.
    pub(super) fn body(
        &mut self,
        region: Region,
        mut tokens: Tokens<'h>,
        mut interconnect: Interconnect<'h>,
        is_active: Wire<'h>,
    ) {
        let Self { hw, plan, .. } = *self;
        let data = &plan.flow.regions[region];
        let sliced = &plan.regions[region].sliced;
        if let Some(slot) = data.head.as_ref().and_then(|head| head.slot) {
            let counter = hw.state("slot", interconnect.sizes.slots.ilog2(), 0);
            (tokens.stream, _) = Credits::throttle(1 << counter.width(), tokens.stream, *interconnect.retires);
            let number = counter.set_when(tokens.stream.moves(), *counter + 1);
            tokens.values.push((slot, number.resize(plan.flow.values.width(slot))));
        }
        let arrays = data.arrays.iter().filter_map(|array| plan.banks.get_key_value(array));
        self.arrays.extend(arrays.map(|(&array, banks)| (array, Array::new(hw, &plan.flow.memories[array], banks))));

        if let Some(head) = &data.head {
            self.flow_control.retire(head, *interconnect.retires);
        }
        let starts = tokens.stream.moves();
        self.part(region, 0, tokens, &mut interconnect);
        for part in 1..sliced.parts.len() {
            let inputs: Vec<_> =
                sliced.inputs(part).map(|(number, queue)| (interconnect.queues[&number], queue)).collect();
            let values = inputs.iter().flat_map(|(stream, queue)| self.unpack(&queue.values, stream.data)).collect();
            let stream = Stream::join(hw, &inputs.iter().map(|&(stream, _)| stream).collect::<Vec<_>>());
            self.part(region, part, Tokens { stream, values }, &mut interconnect);
        }
        data.arrays.iter().filter_map(|array| self.arrays.remove(array)).for_each(Array::connect);
        if data.head.is_some() {
            let probes = interconnect.stalls.probes(&plan.flow, region, is_active, starts);
            self.probes.insert((self.compute_unit, region), probes);
        }
    }

    fn part(&mut self, region: Region, part: usize, mut tokens: Tokens<'h>, interconnect: &mut Interconnect<'h>) {
        let Self { hw, plan, .. } = *self;
        let baton = plan.regions[region].sliced.baton;
        if baton.is_some_and(|baton| baton.first == part) {
            let offered = tokens.stream;
            (tokens.stream, _) = Credits::throttle(1, offered, *interconnect.returns_baton);
            interconnect.stalls.held_by_dependence(offered.valid & !tokens.stream.valid);
        }
        let mut passed = tokens.stream;
        match &plan.regions[region].sliced.parts[part] {
            Part::Slice { role, .. } => {
                let datapath = &plan.regions[region].datapaths[&part];
                let comment = format!("II {}, depth {}.", datapath.ii, datapath.depth());
                let build = || Slice::build(self, interconnect, (region, part), tokens);
                hw.module(&format!("{}_slice", mnemonic(role)), &comment, build);
            }
            Part::Server { node } => {
                let (queue, _) = plan.regions[region].sliced.outputs(part).next().expect("a server answers");
                let answers = self.server(region, &plan.flow.regions[region].nodes[*node], queue, tokens, interconnect);
                interconnect.queues.insert(queue, answers);
                passed = answers;
            }
        }
        if baton.is_some_and(|baton| baton.last == part) {
            interconnect.returns_baton.drive(passed.moves());
        }
    }
}
