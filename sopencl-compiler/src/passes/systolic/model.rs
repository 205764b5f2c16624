//! The cycles that a shape would take. Like its area, they are a guess, which only chooses among shapes.
//!
//! The array, each fill, the epilogue and the bus all work at once, so the slowest sets the pace. Nothing overlaps the
//! first fill or the last epilogue, which is what keeps tiles from growing without end.

use super::contraction::{Contraction, Extent};
use super::shape::Shape;
use super::step::{Kind, Step};
use super::transfer::{Axis, Transfer};
use crate::Config;
use crate::config::tuning::analysis::cost::SIMPLE;
use crate::config::tuning::queues::{LARGEST_GATE, MOST_CONTEXTS};
use crate::config::tuning::systolic::*;
use crate::config::tuning::tile::JUMP_COST;
use crate::ir::Operator;
use hdl_lib::arith::{Operand, Unit, UnitSpec};

pub struct Model<'a, 'k> {
    /// The nests that share the array.
    pub phases: &'a [Contraction<'k>],
    pub config: &'a Config,
    /// The cycles and the area of the kernel's other arrays. The cycles are for one run of this one.
    pub others: (f64, f64),
    /// See [`latencies`].
    chain_latency: u32,
    term_latency: u32,
}

/// The time that a transfer takes in all, and in how many tiles.
#[derive(Default)]
struct Busy {
    cycles: f64,
    beats: f64,
    bursts: f64,
    row_misses: f64,
    tiles: f64,
}

impl Busy {
    fn on(self, memory: Memory) -> Self {
        let overhead = self.bursts * memory.cycles_a_run + self.row_misses * memory.cycles_a_row_miss;
        Self { beats: self.beats * memory.cycles_a_beat + overhead, ..self }
    }

    fn once(&self) -> f64 {
        self.cycles.max(self.beats) / self.tiles.max(1.0)
    }
}

impl<'a, 'k> Model<'a, 'k> {
    pub fn new(phases: &'a [Contraction<'k>], config: &'a Config) -> Self {
        let (chain_latency, term_latency) = latencies(&phases[0].step, config);
        Self { phases, config, others: (0.0, 0.0), chain_latency, term_latency }
    }

    /// Lower is better.
    pub fn score(&self, shape: &Shape) -> f64 {
        let (luts, excess) = self.area(shape);
        (self.cycles(shape) + self.others.0)
            * (FIXED_LUTS + luts + self.others.1).powf(AREA_EXPONENT)
            * excess.max(1.0).powi(2)
    }

    pub fn cycles(&self, shape: &Shape) -> f64 {
        let mean = |size: fn(&Extent) -> u64| {
            let on = |memory| self.phases.iter().map(|phase| self.cycles_of(phase, shape, memory, size)).sum::<f64>();
            (on(IDEAL) * on(DRAM)).sqrt()
        };
        let likely = mean(|extent| extent.likely);
        if self.phases.iter().flat_map(|phase| &phase.extents).all(|extent| extent.small == extent.likely) {
            return likely;
        }
        // A small launch counts by its cycles for each step, scaled up to the likely size.
        let small =
            mean(|extent| extent.small) * self.steps(|extent| extent.likely) / self.steps(|extent| extent.small);
        likely.powf(1.0 - SMALL_LAUNCH_WEIGHT) * small.powf(SMALL_LAUNCH_WEIGHT)
    }

    /// The cycles of one lane that starts a step in each.
    pub fn steps(&self, size: fn(&Extent) -> u64) -> f64 {
        self.phases.iter().map(|phase| phase.extents.iter().map(|it| size(it) as f64).product::<f64>()).sum()
    }

    /// From one step of a sum to its next, where several sums take turns.
    pub fn round_trip(&self, shape: &Shape) -> u32 {
        match self.chain_latency * shape.sides[shape.sides.len() - 1].lanes {
            0 | 1 => 1,
            cycles => cycles + self.term_latency + TURN_CYCLES,
        }
    }

    fn cycles_of(&self, phase: &Contraction<'_>, shape: &Shape, memory: Memory, size: fn(&Extent) -> u64) -> f64 {
        let rank = phase.nest.rank;
        let sizes: Vec<u64> = phase.extents.iter().map(size).collect();
        let tiles =
            Vec::from_iter(sizes.iter().zip(&shape.sides).map(|(size, side)| size.div_ceil(side.length.into()) as f64));
        let steps = |dimension: usize| {
            let lanes = shape.sides[dimension].lanes;
            // An unknown end leaves lanes idle in the last step, though most sizes are round numbers.
            let idle = if phase.extents[dimension].is_constant { 0.0 } else { 0.25 - 0.25 / f64::from(lanes) };
            sizes[dimension].div_ceil(lanes.into()) as f64 + idle
        };
        let blocks: f64 = tiles[..rank].iter().product();
        let chunks: f64 = tiles.iter().product();
        let is_chunked = shape.is_chunked(rank);
        let turns = ((0..rank).map(steps).product::<f64>() / blocks).floor().max(1.0);
        let trip = f64::from(self.round_trip(shape));
        let drain = DRAIN_CYCLES + trip;
        let length = (rank..tiles.len()).map(steps).product::<f64>() * blocks / chunks;
        // The blocks take turns, and each must have ended one chunk before it begins the next.
        let round = if is_chunked { trip + DRAIN_CYCLES / length } else { trip };
        let room = f64::from(if is_chunked { LARGEST_GATE } else { MOST_CONTEXTS });
        let compute = (0..tiles.len()).map(steps).product::<f64>() * (round / turns.min(room)).max(1.0);

        let transfers = &phase.transfers;
        let busy = |transfer: &Transfer, width: u32| {
            let outer = tiles[..shape.depth(rank, transfer)].iter().product();
            self.busy(transfer, shape, width, outer, &sizes, &tiles)
        };
        let outer_width = shape.widths[transfers.fills.len()];
        let fills: Vec<Busy> =
            transfers.fills.iter().zip(&shape.widths).map(|(fill, &width)| busy(fill, width).on(memory)).collect();
        // These move each word once, so their rows are too few to matter.
        let once = |transfer: &Transfer| Busy { row_misses: 0.0, ..busy(transfer, outer_width) }.on(memory);
        let prologue = transfers.prologue.as_ref().map(once).unwrap_or_default();
        let epilogue = once(&transfers.epilogue);
        let loads = || fills.iter().chain([&prologue]);
        let beats: f64 = loads().map(|it| it.beats).sum();
        let filling = loads().map(|it| it.cycles).fold(beats, f64::max);
        let latency = f64::from(self.config.memory_latency) + DRAIN_CYCLES;
        // A slot is held from its fill to its last read, and there are two.
        let slots = match is_chunked {
            true => {
                (filling + chunks * (latency + drain)).max(prologue.cycles + epilogue.cycles + blocks * 2.0 * latency)
            }
            false => filling + epilogue.cycles.max(epilogue.beats) + blocks * (2.0 * latency + drain),
        };
        let paces = [
            compute,
            (compute + slots) / 2.0,
            filling,
            epilogue.cycles,
            beats + epilogue.beats * memory.shared_by_writes,
        ];
        let steady = paces.iter().map(|pace| pace.powi(OVERLAP_NORM)).sum::<f64>().powf(1.0 / f64::from(OVERLAP_NORM));
        let first = loads().map(Busy::once).fold(loads().map(|it| it.beats / it.tiles.max(1.0)).sum(), f64::max);
        steady + first + epilogue.once() + 2.0 * latency + drain
    }

    /// For so many `tiles`, where the dimensions have these `sizes` and are cut into `counts` of them.
    fn busy(&self, transfer: &Transfer, shape: &Shape, width: u32, tiles: f64, sizes: &[u64], counts: &[f64]) -> Busy {
        let side = |dimension: usize| sizes[dimension] as f64 / counts[dimension];
        let length = |axis: &Axis| {
            side(axis.dimension) + axis.slide.map_or(0.0, |(other, factor)| factor.abs() as f64 * (side(other) - 1.0))
        };
        let (along, across) = transfer.axes.split_at(1 + usize::from(shape.takes_rows(transfer, width)));
        let runs = tiles * across.iter().map(length).product::<f64>();
        let run: f64 = along.iter().map(length).product();
        let steps = (length(&along[0]) / f64::from(width)).ceil() * along[1..].iter().map(length).product::<f64>();
        let beats = |bytes: &Option<u64>| match bytes {
            Some(bytes) => run * *bytes as f64 / f64::from(self.config.bus_bits / 8),
            None => run * JUMP_COST,
        };
        // From one run to the next is a whole row of the operand.
        let pitch = |bytes: &Option<u64>| beats(bytes) * counts[along[along.len() - 1].dimension];
        let row_misses = runs
            * transfer
                .traffic
                .iter()
                .map(|it| (pitch(it) / DRAM_ROW_BEATS).clamp(USUAL_ROW_MISSES, 1.0) - USUAL_ROW_MISSES)
                .sum::<f64>();
        let cycles = runs * steps.max(SHORTEST_RUN_CYCLES);
        Busy {
            cycles,
            beats: runs * transfer.traffic.iter().map(beats).sum::<f64>(),
            bursts: runs * transfer.traffic.len() as f64,
            row_misses,
            tiles,
        }
    }
}

/// The cycles from a step's sums to its next ones, and those that its terms take before that. The first is zero where
/// the steps of several lanes can be regrouped into a tree.
fn latencies(step: &Step, config: &Config) -> (u32, u32) {
    use Operator::*;
    // For each node, from the sums and from the tiles.
    let mut ready: Vec<(u32, u32)> = Vec::new();
    let mut is_tree = true;
    for node in &step.nodes {
        let (own, operands) = match &node.kind {
            Kind::Apply(operator, operands) => {
                is_tree &= !node.recurs || matches!(operator, Add | Sub | And | Or | Xor);
                let inputs = operands.iter().map(|&at| Operand::Variable { width: step.nodes[at].width }).collect();
                let spec = UnitSpec { operator: *operator, operands: inputs, width: node.width };
                let unit = (node.cost > SIMPLE).then(|| Unit::new(&spec, config.target, config.clock_mhz));
                (unit.map_or(node.cost as u32 * u32::from(!node.recurs), |unit| unit.timing().latency), &operands[..])
            }
            Kind::Lookup { index, .. } => (1, std::slice::from_ref(index)),
            _ => (0, &[][..]),
        };
        let (chain, terms) = operands.iter().map(|&at| ready[at]).fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        ready.push(if node.recurs { (chain + own, terms) } else { (0, terms + own) });
    }
    let (chain, terms) = step.nexts.iter().map(|&at| ready[at]).fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
    (if is_tree { 0 } else { chain + 1 }, terms)
}
