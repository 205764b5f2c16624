//! The control registers of one kernel, and the values that the design reads from them.

use crate::dataflow::Dataflow;
use crate::interface::registers::{self, RegisterMap};
use crate::interface::signature::{LARGEST_FREE_GROUP, Param, ParamKind, Signature};
use crate::ir::{Expr, Query};
use hdl_lib::control::sizes::{self, Group, Rules, Sizes};
use hdl_lib::control::{self, ControlSpec, Inspection};
use hdl_lib::netlist::Wire;
use std::collections::HashMap;

const SIZES: [(Query, u32, &str); 3] = [
    (Query::GlobalSize, registers::GLOBAL_SIZE, "global_size"),
    (Query::LocalSize, registers::LOCAL_SIZE, "local_size"),
    (Query::NumGroups, registers::NUM_GROUPS, "num_groups"),
];

/// The sizes that the hardware of `flow` can run. Hardware that ignores groups puts no limit on them.
pub(super) fn size_rules(flow: &Dataflow, observes_group: bool) -> Rules {
    let reads_local_size = flow.settings.values().any(|expr| matches!(expr, Expr::Query(Query::LocalSize, _)));
    let group = match flow.signature.group {
        Some(sizes) => Group::Fixed(sizes),
        None if observes_group || reads_local_size => Group::AtMost(LARGEST_FREE_GROUP),
        None => Group::Any,
    };
    Rules { group, whole_groups: observes_group }
}

pub(super) struct Registers<'h, 'm> {
    /// Pulses when a launch begins.
    pub start: Wire<'h>,
    /// The sizes contradict each other or the kernel. It holds from `start` to the end of the launch.
    pub has_wrong_sizes: Wire<'h>,
    map: &'m RegisterMap,
    words: HashMap<u32, Wire<'h>>,
}

impl<'h, 'm> Registers<'h, 'm> {
    pub fn new(signature: &Signature, map: &'m RegisterMap, rules: Rules, fault: Wire<'h>, done: Wire<'h>) -> Self {
        let hw = done.builder();
        let mut writable = Vec::new();
        for (_, offset, name) in SIZES {
            writable.extend((0..3).map(|dimension| (offset + 4 * dimension, format!("{name}_{dimension}"))));
        }
        for (param, data) in &signature.params {
            let parts: Vec<String> = match data.kind {
                ParamKind::Value { bytes: 1..=4 } => vec![String::new()],
                ParamKind::Value { bytes } => (0..bytes.div_ceil(4)).map(|word| format!("_{word}")).collect(),
                ParamKind::Buffer { .. } => ["_address_low", "_address_high", "_length"].map(String::from).into(),
            };
            writable.extend(
                (map.arguments[param]..).step_by(4).zip(parts.iter().map(|part| format!("{}{part}", data.name))),
            );
        }
        let (is_checking, wanted_size) = (hw.forward(1), hw.forward(4));
        let inspection =
            Inspection { is_active: *is_checking, word: *wanted_size + u64::from(registers::GLOBAL_SIZE / 4) };
        let spec = ControlSpec { writable, readable: vec![(registers::FAULT, fault)], end: map.end, inspection };
        let control = control::build(hw, &spec, done);

        // The sizes are the first nine words. They are checked while the host writes the arguments.
        let changed = hw.any(control.writes[..9].iter().copied()).delayed_state(1).named("size_changed");
        let local = [3, 4, 5].map(|index| control.words[index]);
        let check = sizes::check(hw, rules, Sizes { changed, answer: control.inspected, local });
        is_checking.drive(check.is_busy);
        wanted_size.drive(check.asks_for);
        Self {
            start: control.start,
            has_wrong_sizes: check.is_wrong,
            map,
            words: spec.writable.iter().map(|&(offset, _)| offset).zip(control.words).collect(),
        }
    }

    pub fn address(&self, buffer: Param) -> Wire<'h> {
        self.bits(self.map.arguments[buffer], 64)
    }

    /// The length of a buffer in bytes.
    pub fn bytes(&self, signature: &Signature, buffer: Param) -> Wire<'h> {
        if let Some(bytes) = signature.params[buffer].fixed_bytes() {
            return self.start.builder().constant(bytes, hdl_lib::bits_for(bytes).max(1));
        }
        let (ParamKind::Buffer { element_bytes, .. } | ParamKind::Value { bytes: element_bytes }) =
            signature.params[buffer].kind;
        let length = self.read(&Expr::Length(buffer), 32).resize(32 + element_bytes.next_power_of_two().ilog2());
        // Shifts and sums, as a product would take a multiplier.
        let multiples = (0..u32::BITS).filter(|bit| element_bytes >> bit & 1 == 1).map(|bit| length << bit);
        multiples.reduce(|sum, multiple| sum + multiple).unwrap_or(length.like(0))
    }

    pub fn read(&self, expr: &Expr, width: u32) -> Wire<'h> {
        let offset = match *expr {
            Expr::Argument { param, byte } => self.map.arguments[param] + byte,
            Expr::Length(buffer) => self.map.arguments[buffer] + registers::LENGTH,
            Expr::Query(query, dimension) => {
                let (_, offset, _) =
                    SIZES.iter().find(|(size, ..)| *size == query).expect("ids are loop indices by now");
                offset + 4 * u32::from(dimension)
            }
            Expr::Apply(..) => unreachable!("a computation is not a setting"),
        };
        self.bits(offset, width)
    }

    fn bits(&self, byte: u32, width: u32) -> Wire<'h> {
        let words = (byte / 4..(byte + width.div_ceil(8)).div_ceil(4)).map(|word| self.words[&(4 * word)]);
        self.start.builder().concat(words).slice(byte % 4 * 8, width)
    }
}
