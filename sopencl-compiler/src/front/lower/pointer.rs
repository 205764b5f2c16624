//! Variables that hold references.
//!
//! Hardware has no addresses across its memories. So such a variable has a list of the regions that it was ever given,
//! and at run time holds a number into that list, an index and a length.

use super::builder::{Register, Scope};
use super::value::{Object, Place, Region, Target};
use super::{Flow, Lowerer};
use crate::interface::types::Type;
use std::rc::Rc;

pub struct Pointer {
    candidates: Vec<Candidate>,
    choice: Register,
    index: Register,
    in_range: Register,
    length: Register,
    depth: usize,
    /// The loops inside its frame that have read it, and so have relied on the list as it then was: outermost first.
    readers: Vec<Scope>,
}

struct Candidate {
    region: Region,
    index_bits: u32,
    name: Rc<str>,
}

impl Lowerer<'_> {
    pub fn new_pointer(&mut self, name: &str, depth: usize) -> usize {
        let register = |width| self.ir.register(name, self.ir.constant(0, width), depth);
        let (choice, index, in_range, length) = (register(16), register(64), register(1), register(64));
        self.pointers.push(Pointer {
            candidates: Vec::new(),
            choice,
            index,
            in_range,
            length,
            depth,
            readers: Vec::new(),
        });
        self.pointers.len() - 1
    }

    /// What the reference in a `None` leads to.
    pub fn nowhere(&self, ty: &Type) -> Place {
        let (in_range, length) = (self.ir.bit(false), self.ir.usize(0));
        Place { ty: ty.clone(), name: Rc::from("slice"), targets: Vec::new(), in_range, length }
    }

    pub fn load_pointer(&mut self, pointer: usize, ty: &Type) -> Place {
        let ir = self.ir;
        let nowhere = self.nowhere(ty);
        let pointer = &mut self.pointers[pointer];
        pointer.readers = ir.loops_inside(pointer.depth);
        // The borrow checker has shown that it no longer leads to what has gone out of scope.
        let is_alive = |(_, candidate): &(usize, &Candidate)| match candidate.region {
            Region::Chip { scope, .. } => ir.is_open(scope),
            Region::Buffer { .. } => true,
        };
        let alive: Vec<_> = pointer.candidates.iter().enumerate().filter(is_alive).collect();
        let (choice, index) = (ir.get(pointer.choice), ir.get(pointer.index));
        let target = |&(number, candidate): &(usize, &Candidate)| Target {
            when: ir.equals(choice, number as u64),
            region: candidate.region.clone(),
            index: ir.resize(index, candidate.index_bits),
        };
        let mut names: Vec<&str> = alive.iter().map(|(_, candidate)| &*candidate.name).collect();
        names.dedup();
        let (in_range, length) = (ir.get(pointer.in_range), ir.get(pointer.length));
        let name = if names.is_empty() { nowhere.name } else { names.join("` or `").into() };
        Place { ty: nowhere.ty, name, targets: alive.iter().map(target).collect(), in_range, length }
    }

    pub fn store_pointer(&mut self, pointer: usize, place: &Place) {
        let ir = self.ir;
        let mut choice = ir.constant(0, 16);
        let mut index = ir.usize(0);
        for (position, target) in place.targets.iter().rev().enumerate() {
            let number = ir.constant(self.candidate(pointer, target, &place.name) as u64, 16);
            let when = if position == 0 { ir.bit(true) } else { target.when };
            (choice, index) = (ir.select(when, number, choice), ir.select(when, ir.resize(target.index, 64), index));
        }
        let pointer = &self.pointers[pointer];
        ir.set(pointer.choice, choice);
        ir.set(pointer.index, index);
        ir.set(pointer.in_range, place.in_range);
        ir.set(pointer.length, place.length);
    }

    /// The target's number in the pointer's list.
    fn candidate(&mut self, pointer: usize, target: &Target, name: &Rc<str>) -> usize {
        let ir = self.ir;
        let pointer = &mut self.pointers[pointer];
        let mut region = target.region.clone();
        let index_bits = ir.width(target.index);
        if let Region::Chip { whole, .. } = &mut region {
            *whole = false;
        }
        let is_same = |candidate: &Candidate| candidate.region == region && candidate.index_bits == index_bits;
        if let Some(number) = pointer.candidates.iter().position(is_same) {
            return number;
        }
        let born = if let Region::Chip { scope, .. } = region { scope.depth } else { 0 };
        self.stale_loops.extend(pointer.readers.iter().find(|&&reader| ir.is_open(reader) && born < reader.depth));
        pointer.candidates.push(Candidate { region, index_bits, name: name.clone() });
        pointer.candidates.len() - 1
    }

    /// The place that a reference leads to.
    pub fn referent(&self, reference: &Object) -> Flow<Place> {
        match reference.as_reference() {
            Some(place) => Ok(place.clone()),
            None => self.refuse_deref(),
        }
    }

    /// Follows references until the place holds none.
    pub fn peel(&mut self, mut place: Place) -> Flow<Place> {
        while place.ty.indirections() > 0 {
            let reference = self.read(&place)?;
            place = self.referent(&reference)?;
        }
        Ok(place)
    }
}
