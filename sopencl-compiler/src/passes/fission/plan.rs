//! Where a loop over work-items splits, and how each value gets across.
//!
//! A uniform value is computed once for the group. One that follows cheaply from ids and uniform values is computed
//! again. Any other waits in a context, which several values may share, such as those of one variable in a loop. One of
//! them stands for the context, and is called the *place* of them all. A load is never repeated, since the memory may
//! have changed.

use crate::Site;
use crate::analysis::{Effects, Uniformity, cost, for_each_use};
use crate::config::tuning::passes::MOST_RECOMPUTED_COST;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use std::collections::{BTreeMap, BTreeSet};

/// A piece of the group's code.
pub enum Part<'k> {
    /// A loop over work-items, by its position in [`Plan::regions`].
    Region(usize),
    /// A uniform statement, which runs once for the group.
    Shared(&'k Stmt),
    /// A branch around a barrier. `shared` has no blocks, and only the uniform merges.
    Branch { site: Site, shared: If, arms: [Vec<Part<'k>>; 2] },
    /// A loop around a barrier. `shared` has no body, and carries only the uniform values.
    Repeat { site: Site, shared: Loop, body: Vec<Part<'k>> },
}

/// A value that each work-item is to leave in the context of `place`.
#[derive(Clone, Copy)]
pub struct Export {
    pub place: Value,
    pub value: Value,
}

/// The code that each work-item runs between two splits.
#[derive(Default)]
pub struct Region<'k> {
    /// Private arrays that no other region uses.
    pub arrays: Vec<Memory>,
    /// Varying values that it reads and does not define.
    pub imports: BTreeSet<Value>,
    pub stmts: Vec<&'k Stmt>,
    /// What it stores at its end.
    pub exports: Vec<Export>,
}

pub struct Plan<'k> {
    pub regions: Vec<Region<'k>>,
    /// Private arrays that live across a split.
    pub lasting_arrays: BTreeSet<Memory>,
    uniformity: Uniformity,
    facts: SecondaryMap<Value, Facts<'k>>,
}

#[derive(Clone, Default)]
struct Facts<'k> {
    defined_in: Option<usize>,
    last_read_in: Option<usize>,
    /// What it costs to compute again, if that is cheap, and the statement that does it.
    cost: Option<u64>,
    recomputation: Option<&'k Stmt>,
    place: Option<Value>,
}

/// A block of the spine that is being planned.
#[derive(Default)]
struct Stretch<'k> {
    parts: Vec<Part<'k>>,
    /// The region that takes the next statement. Shared code goes before it.
    open: Option<usize>,
    /// Whether a barrier has ended the open region. It still takes exports, which touch nothing that others see.
    is_sealed: bool,
    /// The private arrays declared in this block, and the region that has used each.
    arrays: BTreeMap<Memory, Option<usize>>,
}

impl Stretch<'_> {
    fn split(&mut self) {
        self.parts.extend(self.open.take().map(Part::Region));
        self.is_sealed = false;
    }
}

impl<'k> Plan<'k> {
    pub fn of(kernel: &'k Kernel, items: &'k Loop) -> (Self, Vec<Part<'k>>) {
        let uniformity = Uniformity::of(kernel, items);
        let mut plan =
            Self { regions: vec![], lasting_arrays: BTreeSet::new(), uniformity, facts: SecondaryMap::new() };
        items.indices().for_each(|index| plan.facts[index].cost = Some(0));
        let stretch = plan.block(kernel, &items.body);
        let parts = plan.finish(stretch);
        (plan, parts)
    }

    pub fn place(&self, value: Value) -> Option<Value> {
        self.facts[value].place
    }

    pub fn recomputation(&self, value: Value) -> Option<&'k Stmt> {
        self.facts[value].recomputation
    }

    fn block(&mut self, kernel: &Kernel, block: &'k [Stmt]) -> Stretch<'k> {
        let mut stretch = Stretch::default();
        for stmt in block {
            let effects = Effects::of_stmt(stmt);
            match &stmt.kind {
                StmtKind::Barrier => stretch.is_sealed = true,
                StmtKind::Declare(array) => stretch.arrays.extend([(*array, None)]),
                StmtKind::If(branch) if effects.has_barrier => self.branch(kernel, &mut stretch, stmt.site, branch),
                StmtKind::Loop(repeat) if effects.has_barrier => self.repeat(kernel, &mut stretch, stmt.site, repeat),
                _ if self.uniformity.is_shared(stmt) => {
                    // A load must see what came before the barrier, and a loop may only end thanks to earlier checks.
                    if effects.has_loop || stretch.is_sealed && !effects.reads.is_empty() {
                        stretch.split();
                    }
                    stretch.parts.push(Part::Shared(stmt));
                }
                _ => {
                    let region = self.add(&mut stretch, stmt);
                    self.use_arrays(kernel, &mut stretch, region, stmt);
                }
            }
        }
        stretch
    }

    fn finish(&mut self, mut stretch: Stretch<'k>) -> Vec<Part<'k>> {
        stretch.split();
        for (array, region) in stretch.arrays {
            if let Some(region) = region.filter(|_| !self.lasting_arrays.contains(&array)) {
                self.regions[region].arrays.push(array);
            }
        }
        stretch.parts
    }

    fn open_region(&mut self, stretch: &mut Stretch) -> usize {
        *stretch.open.get_or_insert_with(|| {
            self.regions.push(Region::default());
            self.regions.len() - 1
        })
    }

    /// Puts a statement that each work-item runs into a region, and gives that.
    fn add(&mut self, stretch: &mut Stretch, stmt: &'k Stmt) -> usize {
        if stretch.is_sealed {
            stretch.split();
        }
        let region = self.open_region(stretch);
        for_each_use(stmt, |value| self.read(region, value));
        self.regions[region].stmts.push(stmt);
        stmt.kind.for_each_result(|&result| self.facts[result].defined_in = Some(region));
        if let StmtKind::Let { result, expr } = &stmt.kind {
            let cost_of =
                |&operand: &Value| if self.uniformity.varies(operand) { self.facts[operand].cost } else { Some(0) };
            let total = expr.operands().iter().map(cost_of).sum::<Option<u64>>().map(|sum| sum + cost(&stmt.kind));
            if total.is_some_and(|total| total <= MOST_RECOMPUTED_COST) {
                self.facts[*result].cost = total;
                self.facts[*result].recomputation = Some(stmt);
            }
        }
        region
    }

    fn read(&mut self, region: usize, value: Value) {
        let facts = &mut self.facts[value];
        if !self.uniformity.varies(value) || facts.defined_in == Some(region) {
            return;
        }
        facts.last_read_in = Some(region);
        self.regions[region].imports.insert(value);
        if let Facts { defined_in: Some(source), cost: None, place: None, .. } = *facts {
            facts.place = Some(value);
            self.regions[source].exports.push(Export { place: value, value });
        }
    }

    fn use_arrays(&mut self, kernel: &Kernel, stretch: &mut Stretch, region: usize, stmt: &Stmt) {
        let mut own = BTreeSet::new();
        walk(std::slice::from_ref(stmt), &mut |stmt| match (&stmt.kind, stmt.kind.access()) {
            (StmtKind::Declare(array), _) => own.extend([*array]),
            (_, Some(&Access { memory, .. })) if kernel.memories[memory].is_private() && !own.contains(&memory) => {
                let first_user = stretch.arrays.get_mut(&memory).map(|user| *user.get_or_insert(region));
                if first_user != Some(region) {
                    self.lasting_arrays.insert(memory);
                }
            }
            _ => {}
        });
    }

    /// Has each work-item leave `value` in `place` at this point.
    fn export(&mut self, stretch: &mut Stretch, place: Value, value: Value) {
        if self.place(value) != Some(place) {
            let region = self.open_region(stretch);
            self.read(region, value);
            self.regions[region].exports.push(Export { place, value });
        }
    }

    /// Spares a context where the end of `block` is to export a value that a branch around a barrier merges.
    ///
    /// The arms of that branch then store straight to the place that is `wanted`, provided that nothing after the
    /// branch still reads the old word there. `outputs` is all that is read at the end of the block.
    fn merge_in_place(&mut self, block: &[Stmt], outputs: impl Iterator<Item = Value>, wanted: &[Export]) {
        if wanted.is_empty() {
            return;
        }
        let mut needed_later = BTreeSet::from_iter(outputs);
        let mut places = BTreeMap::<Value, Vec<Value>>::new();
        wanted.iter().for_each(|export| places.entry(export.value).or_default().push(export.place));
        for stmt in block.iter().rev() {
            if let StmtKind::If(branch) = &stmt.kind
                && Effects::of_stmt(stmt).has_barrier
            {
                let (mut thens, mut elses) = (Vec::new(), Vec::new());
                for merge in &branch.merges {
                    let is_unplaced = self.uniformity.varies(merge.result) && self.place(merge.result).is_none();
                    let mut currents = places.get(&merge.result).into_iter().flatten();
                    if let Some(&current) = currents.find(|current| is_unplaced && !needed_later.contains(current)) {
                        self.facts[merge.result].place = Some(current);
                        thens.push(Export { place: current, value: merge.then_value });
                        elses.push(Export { place: current, value: merge.else_value });
                    }
                }
                for (is_then, wanted) in [(true, thens), (false, elses)] {
                    let (block, outputs) = branch.arm(is_then);
                    self.merge_in_place(block, outputs, &wanted);
                }
            }
            for_each_use(stmt, |used| _ = needed_later.insert(used));
        }
    }

    fn branch(&mut self, kernel: &Kernel, stretch: &mut Stretch<'k>, site: Site, branch: &'k If) {
        stretch.split();
        let arms = [true, false].map(|is_then| {
            let (block, values) = branch.arm(is_then);
            let mut arm = self.block(kernel, block);
            for (result, value) in branch.results().zip(values) {
                if self.uniformity.varies(result) {
                    let place = *self.facts[result].place.get_or_insert(result);
                    self.export(&mut arm, place, value);
                }
            }
            self.finish(arm)
        });
        let merges = branch.merges.iter().copied().filter(|merge| !self.uniformity.varies(merge.result)).collect();
        let shared = If { condition: branch.condition, then_block: Block::new(), else_block: Block::new(), merges };
        stretch.parts.push(Part::Branch { site, shared, arms });
    }

    fn repeat(&mut self, kernel: &Kernel, stretch: &mut Stretch<'k>, site: Site, repeat: &'k Loop) {
        let (varying, carried): (Vec<Carried>, _) =
            repeat.carried.iter().partition(|carried| self.uniformity.varies(carried.current));
        let nexts: BTreeSet<Value> = repeat.nexts().collect();
        let wanted: Vec<_> =
            varying.iter().map(|carried| Export { place: carried.current, value: carried.next }).collect();
        self.merge_in_place(&repeat.body, repeat.nexts(), &wanted);
        for carried in &varying {
            self.facts[carried.current].place = Some(carried.current);
            self.facts[carried.result].place = Some(carried.current);
            self.export(stretch, carried.current, carried.init);
        }
        stretch.split();

        let first_region = self.regions.len();
        let mut body = self.block(kernel, &repeat.body);
        for carried in &varying {
            // Where the old value is not needed after the new one is known, the new one replaces it at once.
            let last_read = self.facts[carried.current].last_read_in;
            match self.facts[carried.next].defined_in {
                Some(source)
                    if source >= first_region && last_read <= Some(source) && !nexts.contains(&carried.current) =>
                {
                    self.regions[source].exports.push(Export { place: carried.current, value: carried.next });
                }
                _ => self.export(&mut body, carried.current, carried.next),
            }
        }
        let shared = Loop {
            carried,
            counters: repeat.counters.clone(),
            body: Block::new(),
            carries: Default::default(),
            ..*repeat
        };
        stretch.parts.push(Part::Repeat { site, shared, body: self.finish(body) });
    }
}
