//! Moves integer code on the arguments out of the launch region, into the control registers' setup.
//!
//! ```text
//! launch:  fits = less n, length          setup:   fits = less n, length
//!          last = add n, -1         =>             last = add n, -1
//!          latch last                     launch:  fault fits
//!          fault fits
//! ```
//!
//! The setup works a bit at a time, so an operator there takes a LUT or two in place of one for each bit. Its results
//! are settings like the arguments themselves: they hold still from the start of a launch, and need no latch.
//!
//! This is legal because an operator is pure and total, and settings are all that the moved ones read. Code on what a
//! launch loads stays behind, and so do floats, divisions, and whatever would make the host wait too long.

use crate::config::tuning::dataflow::NARROWEST_SERIAL_BITS;
use crate::dataflow::{Dataflow, LAUNCH, Node, NodeKind};
use crate::interface::registers::{self, RegisterMap};
use crate::ir::{Expr, Operator, Query, Value};
use hdl_lib::control::{Program, Term};
use std::collections::{BTreeMap, HashSet};

#[derive(Default)]
pub(crate) struct Setup {
    program: Program,
    /// For each of the dataflow's settings.
    settings: BTreeMap<Value, Term>,
}

impl Setup {
    /// What the launch region of `flow` loses becomes settings.
    pub fn take_from(flow: &mut Dataflow) -> Self {
        let map = RegisterMap::of(&flow.signature);
        let mut program = Program::default();
        let read = |(&value, expr)| (value, program.read(offset(&map, expr), flow.values.width(value)));
        let mut terms: BTreeMap<Value, Term> = flow.settings.iter().map(read).collect();
        let mut nodes = std::mem::take(&mut flow.regions[LAUNCH].nodes);
        for node in &nodes {
            terms.extend(translate(flow, &mut program, &terms, node));
        }

        // Narrow code is as small where it is, so it moves only for the sake of code that reads it.
        let mut moved = HashSet::new();
        for node in nodes.iter().rev() {
            let NodeKind::Apply(operator) = node.kind else { continue };
            let result = node.outputs[0];
            if terms.contains_key(&result) && (moved.contains(&result) || gains(flow, operator, node)) {
                log::debug!("{}: this {operator:?} is worked out before the launch, bit by bit", node.site);
                moved.insert(result);
                moved.extend(node.inputs.iter().filter(|input| terms.contains_key(input)));
            }
        }
        let computes = |node: &mut Node| matches!(node.kind, NodeKind::Apply(_)) && moved.contains(&node.outputs[0]);
        let gone: Vec<Node> = nodes.extract_if(.., computes).collect();
        let still_read: HashSet<Value> = nodes.iter().flat_map(Node::uses).collect();
        for Node { kind, inputs, outputs, .. } in gone {
            if let (NodeKind::Apply(operator), true) = (kind, still_read.contains(&outputs[0])) {
                flow.settings.insert(outputs[0], Expr::Apply(operator, inputs));
            }
        }
        let is_needless = |node: &mut Node| node.kind == NodeKind::Latch && moved.contains(&node.inputs[0]);
        let latched: HashSet<Value> = nodes.extract_if(.., is_needless).filter_map(|latch| latch.done).collect();
        nodes.iter_mut().for_each(|node| node.after.retain(|token| !latched.contains(token)));
        flow.regions[LAUNCH].nodes = nodes;
        terms.retain(|value, _| flow.settings.contains_key(value));
        Self { program, settings: terms }
    }

    /// Adds it to the one `program` of a design, and gives its settings there.
    pub(super) fn add_to(&self, program: &mut Program) -> BTreeMap<Value, Term> {
        let terms = program.include(&self.program);
        self.settings.iter().map(|(&value, &term)| (value, terms[term])).collect()
    }
}

/// The result of `node` and its term, if the setup can work it out.
fn translate(
    flow: &Dataflow,
    program: &mut Program,
    terms: &BTreeMap<Value, Term>,
    node: &Node,
) -> Option<(Value, Term)> {
    let NodeKind::Apply(operator) = node.kind else { return None };
    let operand = |&input: &Value| match flow.values.as_constant(input) {
        Some(bits) => Some(program.constant(bits, flow.values.width(input))),
        None => terms.get(&input).copied(),
    };
    let operands: Vec<Term> = node.inputs.iter().map(operand).collect::<Option<_>>()?;
    let result = node.outputs[0];
    let term = Program::has(operator).then(|| program.apply(operator, &operands, flow.values.width(result)))?;
    program.is_prompt(term).then_some((result, term))
}

/// Wiring costs nothing in either place, but in the setup it needs no latch.
fn gains(flow: &Dataflow, operator: Operator, node: &Node) -> bool {
    let variables = node.inputs.iter().filter(|&&input| flow.values.as_constant(input).is_none());
    let widest = variables.map(|&input| flow.values.width(input)).fold(0, u32::max);
    widest >= NARROWEST_SERIAL_BITS
        || operator.is_wiring() && node.inputs.iter().all(|it| flow.settings.contains_key(it))
}

/// Where a setting lies in the registers.
fn offset(map: &RegisterMap, expr: &Expr) -> u32 {
    match *expr {
        Expr::Argument { param, byte } => map.arguments[param] + byte,
        Expr::Length(buffer) => map.arguments[buffer] + registers::LENGTH,
        Expr::Query(Query::GlobalSize, dimension) => registers::GLOBAL_SIZE + 4 * u32::from(dimension),
        Expr::Query(Query::LocalSize, dimension) => registers::LOCAL_SIZE + 4 * u32::from(dimension),
        Expr::Query(Query::NumGroups, dimension) => registers::NUM_GROUPS + 4 * u32::from(dimension),
        Expr::Query(..) | Expr::Apply(..) => unreachable!("ids are loop indices by now, and operators are nodes"),
    }
}
