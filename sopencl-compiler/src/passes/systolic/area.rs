//! The area that a shape would take, as one number.

use super::contraction::{Contraction, owner};
use super::model::Model;
use super::shape::Shape;
use super::transfer::Transfer;
use crate::config::tuning::systolic::*;
use hdl_lib::estimate::ram_area;
use hdl_lib::target::Target;

/// RAMs of any kind, added up.
struct Rams {
    target: Target,
    luts: f64,
    blocks: f64,
    /// Of the largest tile, with its slots.
    most_bytes: f64,
}

impl Rams {
    fn add(&mut self, count: u32, bits: u32, depth: u32) {
        // A large one counts as several, so that nothing overflows.
        const PART: u32 = 1 << 12;
        let area = ram_area(self.target, bits.min(PART), depth.clamp(1, PART));
        let parts = f64::from(count) * f64::from(depth.div_ceil(PART)) * f64::from(bits.div_ceil(PART));
        self.luts += parts * f64::from(area.luts);
        self.blocks += parts * f64::from(area.block_rams);
        self.most_bytes = self.most_bytes.max(f64::from(count) * f64::from(bits) * f64::from(depth) / 8.0);
    }
}

impl Model<'_, '_> {
    /// The area as LUTs, and by what factor the RAMs exceed their limits.
    pub fn area(&self, shape: &Shape) -> (f64, f64) {
        let (first, config) = (&self.phases[0], self.config);
        let mut adders: u64 = first.step.nodes.iter().map(|it| it.cost * u64::from(shape.copies(it.dimensions))).sum();
        let mut rams = self.tiles(shape);
        let too_large = if config.is_cache_sized { rams.most_bytes / f64::from(config.cache_bytes) } else { 0.0 };
        for (transfer, width) in self.transfers(shape) {
            adders += transfer.cost * u64::from(width);
            if shape.takes_rows(transfer, width) {
                rams.luts +=
                    LUTS_OF_A_ROW_BYTE * f64::from(width) * transfer.traffic.iter().flatten().sum::<u64>() as f64;
            }
            // The ring of a walk takes in twice what its loop takes out.
            for &bytes in transfer.traffic.iter().flatten() {
                rams.add(1, (2 * 8 * bytes as u32 * width).min(config.bus_bits), RING_WORDS);
            }
        }
        let sum_bits = shape.copies((1 << first.nest.rank) - 1) * self.sum_bits();
        if let trip @ 2.. = self.round_trip(shape) {
            rams.add(2, sum_bits, trip.next_power_of_two());
        }

        let capacity = config.target.capacity();
        let logic = adders as f64 * LUTS_OF_AN_ADDER + f64::from(sum_bits) * LUTS_OF_A_SUM_BIT;
        let share = rams.blocks / f64::from(capacity.block_rams);
        (
            logic + rams.luts + share * BLOCKS_IN_LUTS * f64::from(capacity.luts),
            too_large.max(share / MOST_BLOCKS_SHARE),
        )
    }

    /// Those of all phases, each with its width.
    fn transfers<'s>(&'s self, shape: &'s Shape) -> impl Iterator<Item = (&'s Transfer, u32)> {
        self.phases.iter().map(|phase| &phase.transfers).flat_map(|all| {
            let outer = all.prologue.iter().chain([&all.epilogue]).map(|it| (it, shape.widths[all.fills.len()]));
            all.fills.iter().zip(shape.widths.iter().copied()).chain(outer)
        })
    }

    fn sum_bits(&self) -> u32 {
        let nest = &self.phases[0].nest;
        nest.sums.iter().map(|sum| nest.kernel.values.width(sum.current)).sum()
    }

    fn tiles(&self, shape: &Shape) -> Rams {
        let (first, rank) = (&self.phases[0], self.phases[0].nest.rank);
        let mut rams = Rams { target: self.config.target, luts: 0.0, blocks: 0.0, most_bytes: 0.0 };
        let slots = |transfer: &Transfer| if shape.depth(rank, transfer) > 0 { 2 } else { 1 };
        for (phase, Contraction { nest, bindings, transfers, .. }) in self.phases.iter().enumerate() {
            for (at, fill) in
                transfers.fills.iter().enumerate().filter(|&(at, _)| owner(self.phases, phase, at) == phase)
            {
                for bits in fill.members.iter().map(|&member| nest.kernel.values.width(bindings.staged[member])) {
                    let layout = shape.layout(fill, shape.widths[at], bits);
                    rams.add(layout.rams, bits * layout.packing, layout.depth.saturating_mul(slots(fill)));
                }
            }
        }
        // The epilogue reads one copy of the sums, the next chunk another, and the first what the prologue gave.
        let epilogue = &first.transfers.epilogue;
        let has_prologue = self.phases.iter().any(|phase| phase.transfers.prologue.is_some());
        let layout = shape.layout(epilogue, shape.widths[first.transfers.fills.len()], PACKED_BITS);
        for _ in 0..1 + u32::from(shape.is_chunked(rank)) + u32::from(has_prologue) {
            rams.add(layout.rams, self.sum_bits(), layout.depth.saturating_mul(slots(epilogue)));
        }
        rams
    }
}
