//! Functional units that several slices borrow, one slice at a time.
//!
//! The slices of a pool arbitrate as a token ring: one *grant* goes round them. Only its holder admits iterations, so only
//! its operands reach the functional units. It passes the grant on once another slice is waiting, it has nothing to admit,
//! and every iteration inside it has made its last request.
//!
//! A slice that cannot admit, for lack of inputs or of room, does not keep the grant. So whichever slice can make progress
//! gets it in the end. All that travels between the slices comes from a register, as they may lie far apart.

use crate::dataflow::timing::Timings;
use crate::plan::Loan;
use hdl_lib::netlist::{Builder, Forward, Site, Wire};
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Pools<'h> {
    members: BTreeMap<usize, Vec<Member<'h>>>,
    units: BTreeMap<Loan, Vec<Request<'h>>>,
}

/// One node's use of a unit.
pub(super) struct Request<'h> {
    pub loan: Loan,
    pub site: Site,
    pub operands: Vec<Wire<'h>>,
    pub result: Forward<'h>,
    /// Its slice has the grant.
    pub holds: Forward<'h>,
}

struct Member<'h> {
    is_waiting: Wire<'h>,
    gives: Wire<'h>,
    receives: Forward<'h>,
    is_wanted: Forward<'h>,
}

impl<'h> Pools<'h> {
    /// Adds a slice that `wants` to admit a token. `valid` marks its tokens from their admission until the cycle before
    /// their last request. Gives whether it may admit one.
    pub fn join(&mut self, requests: Vec<Request<'h>>, wants: Wire<'h>, valid: &[Wire<'h>]) -> Wire<'h> {
        let hw = wants.builder();
        let Some(request) = requests.first() else { return hw.bit(true) };
        let members = self.members.entry(request.loan.pool).or_default();
        let holds = hw.state("grant", 1, members.is_empty().into());
        let receives = hw.forward(1);
        let is_wanted = hw.forward(1);
        let is_busy = hw.any(valid.iter().copied()).delayed_state(1);
        let gives = *holds & *is_wanted & !wants & !is_busy;
        let is_waiting = (wants & !*holds).delayed_state(1);
        members.push(Member { is_waiting, gives: gives.delayed_state(1), receives, is_wanted });
        for request in requests {
            request.holds.drive(*holds);
            self.units.entry(request.loan.clone()).or_default().push(request);
        }
        holds.set(*receives | *holds & !gives)
    }

    /// Builds the units, once all slices have joined.
    pub fn connect(&self, hw: &'h Builder, timings: &Timings) {
        for members in self.members.values() {
            let is_wanted = hw.any(members.iter().map(|member| member.is_waiting));
            for (member, next) in members.iter().zip(members.iter().cycle().skip(1)) {
                member.is_wanted.drive(is_wanted);
                next.receives.drive(member.gives);
            }
        }
        for (loan, requests) in &self.units {
            let operand = |position: usize| {
                let offers = requests.iter().map(|request| (*request.holds, request.operands[position]));
                hw.one_hot(offers).delayed(1).named("operand")
            };
            let build = || {
                let operands: Vec<Wire<'h>> = (0..loan.spec.operands.len()).map(operand).collect();
                timings.unit(&loan.spec).build(hw, &operands).delayed(1).named("result")
            };
            let comment = format!("Serves {} slices in turn.", requests.len());
            let result = hw.for_site(requests[0].site, || hw.module("pooled_unit", &comment, build));
            requests.iter().for_each(|request| request.result.drive(result));
        }
    }
}
