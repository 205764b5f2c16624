//! Takes each task's code out of its parent's, and finds what the two share.
//!
//! What stays in the parent is a `spawn` and a `join`, each on the value that stands for the task.

use super::outline::take_task;
use super::{MOST_TASKS, refuse};
use crate::ir::*;
use crate::{Result, Site};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub struct Tree<'k> {
    kernel: &'k Kernel,
    pub tasks: Vec<Task>,
    /// The task that gives each value: by a load, a receive or a loop, or by computing with such a value of its own.
    pub owners: HashMap<Value, usize>,
    /// Each computation, and its line. Any task that needs one without an owner makes it for itself.
    pub computations: HashMap<Value, (&'k Expr, Site)>,
    /// The tasks by the values that stand for them.
    pub numbers: HashMap<Value, usize>,
    /// The task whose values each piece of wiring comes from.
    wired: HashMap<Value, usize>,
    scopes: Vec<Scope>,
    declarers: HashMap<Memory, usize>,
    /// The tasks that have used each thing so far.
    users: BTreeMap<Exclusive, BTreeSet<usize>>,
    blocks: usize,
}

pub struct Task {
    pub name: String,
    pub site: Site,
    pub parent: Option<usize>,
    /// With no computations. A `join` has a word only where it runs whenever the task was spawned, and only then.
    pub body: Block,
    /// The arrays of the tasks around it that it uses, and whether it writes them.
    pub borrowed: BTreeMap<Memory, bool>,
    pub shares_a_buffer: bool,
    /// The block that it is spawned in.
    block: usize,
    is_joined: bool,
}

struct Scope {
    value: Value,
    place: Place,
    /// The marks that began its tasks.
    spawns: Vec<Transfer>,
}

#[derive(Clone, Copy)]
struct Place {
    task: usize,
    block: usize,
    loops: usize,
}

/// What only one task at a time may use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exclusive {
    End(Value, End),
    Writes(Memory),
}

impl<'k> Tree<'k> {
    pub fn of(kernel: &'k Kernel) -> Result<Self> {
        let mut tree = Self {
            kernel,
            tasks: Vec::new(),
            owners: HashMap::new(),
            computations: HashMap::new(),
            numbers: HashMap::new(),
            wired: HashMap::new(),
            scopes: Vec::new(),
            declarers: HashMap::new(),
            users: BTreeMap::new(),
            blocks: 0,
        };
        tree.task(&kernel.signature.name, kernel.signature.site, None, &Vec::from_iter(&kernel.body))?;
        Ok(tree)
    }

    /// `task` and those around it, the innermost first.
    pub fn lineage(&self, task: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(task), |&task| self.tasks[task].parent)
    }

    fn task(&mut self, name: &str, site: Site, spawned: Option<Place>, body: &[&'k Stmt]) -> Result<()> {
        let task = self.tasks.len();
        if task == MOST_TASKS {
            return refuse(site, format!("a kernel may have {MOST_TASKS} tasks: give each more of the work"));
        }
        self.tasks.push(Task {
            name: name.into(),
            site,
            parent: spawned.map(|place| place.task),
            body: Block::new(),
            borrowed: BTreeMap::new(),
            shares_a_buffer: false,
            block: spawned.map_or(0, |place| place.block),
            is_joined: false,
        });
        self.tasks[task].body = self.block(body.iter().copied(), Place { task, block: 0, loops: 0 })?;
        Ok(())
    }

    fn block(&mut self, mut stmts: impl Iterator<Item = &'k Stmt>, around: Place) -> Result<Block> {
        self.blocks += 1;
        let place = Place { block: self.blocks, ..around };
        let mut new = Block::new();
        while let Some(stmt @ &Stmt { site, .. }) = stmts.next() {
            let kind = match &stmt.kind {
                StmtKind::Let { result, expr } => {
                    self.compute(*result, expr, site, place.task);
                    continue;
                }
                // One work-item has nobody to wait for.
                StmtKind::Barrier => continue,
                StmtKind::Transfer(mark) if mark.op.is_mark() => {
                    let marks = self.mark(site, mark, place, &mut stmts)?;
                    new.extend(marks.into_iter().map(|mark| Stmt { kind: StmtKind::Transfer(mark), site }));
                    continue;
                }
                StmtKind::If(If { condition, then_block, else_block, merges }) => StmtKind::If(If {
                    condition: *condition,
                    then_block: self.block(then_block.iter(), place)?,
                    else_block: self.block(else_block.iter(), place)?,
                    merges: merges.clone(),
                }),
                StmtKind::Loop(Loop { kind, guard, counters, carried, body, stop, carries }) => StmtKind::Loop(Loop {
                    kind: *kind,
                    guard: *guard,
                    counters: counters.clone(),
                    carried: carried.clone(),
                    body: self.block(body.iter(), Place { loops: place.loops + 1, ..place })?,
                    stop: *stop,
                    carries: carries.clone(),
                }),
                kind => self.plain(site, kind, place.task).map(|()| kind.clone())?,
            };
            kind.for_each_result(|&value| _ = self.owners.insert(value, place.task));
            kind.for_each_parameter(|&value| _ = self.owners.insert(value, place.task));
            new.push(Stmt { kind, site });
        }
        Ok(new)
    }

    /// Wiring gets no owner, so that a task sees the range of what it is given, and few bits travel.
    fn compute(&mut self, result: Value, expr: &'k Expr, site: Site, task: usize) {
        self.computations.insert(result, (expr, site));
        let is_own = |operand: &Value| self.owners.get(operand).or(self.wired.get(operand)) == Some(&task);
        if let Expr::Apply(operator, operands) = expr
            && operands.iter().any(is_own)
        {
            if operator.is_wiring() { &mut self.wired } else { &mut self.owners }.insert(result, task);
        }
    }

    /// Gives the marks that stay in the parent. A `spawn` takes its task's code from `rest`.
    fn mark(
        &mut self,
        site: Site,
        mark: &Transfer,
        place: Place,
        rest: &mut impl Iterator<Item = &'k Stmt>,
    ) -> Result<Vec<Transfer>> {
        match mark.op {
            ChannelOp::BeginScope => {
                self.scopes.push(Scope { value: mark.results[0], place, spawns: Vec::new() });
                Ok(Vec::new())
            }
            ChannelOp::Spawn => {
                let is_its_own = |scope: &&mut Scope| scope.value == mark.channel && scope.place.task == place.task;
                let Some(scope) = self.scopes.iter_mut().rfind(is_its_own) else {
                    return refuse(site, "a task cannot spawn in the scope around it: give it a `scope` of its own");
                };
                if scope.place.loops != place.loops {
                    return refuse(
                        site,
                        "each task is hardware of its own: give the loop that spawns it constant bounds",
                    );
                }
                let spawn = Transfer { channel: mark.results[0], results: Vec::new(), ..mark.clone() };
                scope.spawns.push(spawn.clone());
                self.numbers.insert(spawn.channel, self.tasks.len());
                let mut body = take_task(rest);
                body.pop();
                let name = self.kernel.values.name(spawn.channel).map_or("task", |name| name);
                self.task(name, site, Some(place), &body).map(|()| vec![spawn])
            }
            ChannelOp::EndScope => {
                let spawns = self.scopes.pop().map(|scope| scope.spawns).unwrap_or_default();
                Ok(spawns.iter().filter_map(|spawn| self.join(spawn, place, true)).collect())
            }
            _ => match self.numbers.get(&mark.channel) {
                Some(&task) if self.tasks[task].parent == Some(place.task) => {
                    Ok(Vec::from_iter(self.join(mark, place, false)))
                }
                _ => refuse(site, "the compiler cannot tell which task this joins: join it where it is spawned"),
            },
        }
    }

    /// Nothing if the task has surely been joined before.
    fn join(&mut self, mark: &Transfer, place: Place, ends_scope: bool) -> Option<Transfer> {
        let task = &mut self.tasks[self.numbers[&mark.channel]];
        let is_sure = task.block == place.block;
        let words = if is_sure { vec![mark.access.guard] } else { Vec::new() };
        let was_joined = task.is_joined;
        task.is_joined |= is_sure || ends_scope;
        (!was_joined).then(|| Transfer { op: ChannelOp::Join, words, ..mark.clone() })
    }

    /// Records what a statement without blocks uses.
    fn plain(&mut self, site: Site, kind: &StmtKind, task: usize) -> Result<()> {
        let (memory, writes) = match kind {
            StmtKind::Declare(memory) => return Ok(_ = self.declarers.insert(*memory, task)),
            StmtKind::Transfer(Transfer { op, channel, .. }) => {
                let end = op.end().filter(|_| !op.closes());
                if end.is_some_and(|end| !self.rivals(Exclusive::End(*channel, end), task).is_empty()) {
                    let message = "two tasks that run at once may have this end, as far as the compiler can tell: \
                                   choose each task's ends by constants";
                    return refuse(site, message);
                }
                return Ok(());
            }
            StmtKind::Load { access, .. } => (access.memory, false),
            StmtKind::Store { access, .. } | StmtKind::Atomic { access, .. } => (access.memory, true),
            _ => return Ok(()),
        };
        let rivals = if writes { self.rivals(Exclusive::Writes(memory), task) } else { Vec::new() };
        let Some(&declarer) = self.declarers.get(&memory) else {
            rivals.iter().flat_map(|&rival| [rival, task]).for_each(|it| self.tasks[it].shares_a_buffer = true);
            return Ok(());
        };
        if !rivals.is_empty() {
            let name = &self.kernel.memories[memory].name;
            return refuse(
                site,
                format!("two tasks that run at once write to `{name}`: give each an array of its own"),
            );
        }
        for borrower in Vec::from_iter(self.lineage(task).take_while(|&it| it != declarer)) {
            *self.tasks[borrower].borrowed.entry(memory).or_default() |= writes;
        }
        Ok(())
    }

    /// Records a use by `task`, and gives the earlier users that may still be running beside it.
    fn rivals(&mut self, what: Exclusive, task: usize) -> Vec<usize> {
        let own: BTreeSet<usize> = self.lineage(task).collect();
        let runs = |&user: &usize| {
            let outermost = self.lineage(user).take_while(|it| !own.contains(it)).last();
            outermost.is_some_and(|it| !self.tasks[it].is_joined)
        };
        let rivals = self.users.get(&what).into_iter().flatten().copied().filter(runs).collect();
        self.users.entry(what).or_default().insert(task);
        rivals
    }
}
