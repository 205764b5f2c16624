//! Who waits for whom once no task can go on: which channel must grow, or else why the tasks stand still.

use super::network::{Task, Wait};
use super::queue::{End, Link, Role};
use sopencl_compiler::Site;

/// Why no task will ever go on.
pub(crate) enum Standstill {
    /// All wait for more beats than the host gave, or for tasks that do.
    Starved {
        waits_for_room: bool,
    },
    /// An output has all the items that the host can keep.
    Flooded {
        site: Site,
        name: &'static str,
        items: usize,
    },
    Deadlock {
        site: Site,
        text: String,
    },
}

/// What a task waits for.
enum Cause {
    /// By their positions.
    Tasks(Vec<usize>),
    Host,
}

/// `holders` gives the tasks that may have an end.
fn cause(tasks: &[Task], task: &Task, holders: &dyn Fn(End) -> Vec<usize>) -> Cause {
    let those = |is_meant: &dyn Fn(&Task) -> bool| (0..tasks.len()).filter(|&at| is_meant(&tasks[at])).collect();
    Cause::Tasks(match &task.wait {
        Some((Wait::Item(link), _)) if link.lock().role == Role::Port => return Cause::Host,
        Some((Wait::Item(link), _)) => holders(link.lock().sender),
        Some((Wait::Room(link), _)) => holders(link.lock().receiver),
        Some((Wait::Task(id), _)) => those(&|other| other.id == *id),
        Some((Wait::Scope(id), _)) => those(&|other| other.scope == *id),
        None => Vec::new(),
    })
}

fn user(tasks: &[Task], end: End) -> Option<usize> {
    tasks.iter().position(|task| task.mark == end.user)
}

/// Whether the task at `from` waits, at one or more removes, for one that `is_goal`.
fn leads_to(causes: &[Cause], from: usize, is_goal: impl Fn(usize) -> bool) -> bool {
    let mut is_seen = vec![false; causes.len()];
    let mut open = vec![from];
    while let Some(at) = open.pop() {
        let Cause::Tasks(others) = &causes[at] else { continue };
        for &other in others {
            if is_goal(other) {
                return true;
            }
            if !std::mem::replace(&mut is_seen[other], true) {
                open.push(other);
            }
        }
    }
    false
}

/// The smallest full channel that may lie on a cycle of waits.
///
/// This is Parks's rule for running a Kahn network in bounded memory, with Geilen and Basten's restriction to cycles:
/// more room behind a task that will never go on would only let an endless source fill it.
pub(super) fn channel_to_grow(tasks: &[Task]) -> Option<Link> {
    let holders = |end| user(tasks, end).map_or_else(|| (0..tasks.len()).collect(), |at| vec![at]);
    let causes: Vec<_> = tasks.iter().map(|task| cause(tasks, task, &holders)).collect();
    let full = tasks.iter().enumerate().filter_map(|(at, task)| {
        let Some((Wait::Room(link), _)) = &task.wait else { return None };
        let queue = link.lock();
        (queue.capacity < queue.limit && leads_to(&causes, at, |other| other == at)).then(|| (queue.capacity, link))
    });
    full.min_by_key(|&(capacity, _)| capacity).map(|(_, link)| link.clone())
}

/// `tasks` are as they stood, and have since been unwound. The root has every end that this did not drop.
pub(super) fn explain(tasks: &[Task], is_kernel: bool) -> Standstill {
    for (wait, site) in tasks.iter().filter_map(|task| task.wait.as_ref()) {
        if let Wait::Room(link) = wait
            && let queue = link.lock()
            && queue.role == Role::Port
        {
            return Standstill::Flooded { site: *site, name: queue.name, items: queue.capacity };
        }
    }
    let owner = |end: End| tasks.iter().position(|task| Some(task.id) == end.last_owner);
    let holders = |end| vec![user(tasks, end).or(owner(end)).unwrap_or(0)];
    let causes: Vec<_> = tasks.iter().map(|task| cause(tasks, task, &holders)).collect();
    let waits_for_host = |at: usize| matches!(causes[at], Cause::Host);
    let Some(mut at) = (0..tasks.len()).find(|&at| !waits_for_host(at) && !leads_to(&causes, at, waits_for_host))
    else {
        let waits_for_room = tasks.iter().any(|task| matches!(task.wait, Some((Wait::Room(_), _))));
        return Standstill::Starved { waits_for_room };
    };
    // Each task from here on waits for others that are not starved either, so the path comes round.
    let mut path = Vec::new();
    while !path.contains(&at) {
        path.push(at);
        if let Cause::Tasks(others) = &causes[at] {
            at = others.first().copied().unwrap_or(at);
        }
    }
    let cycle: Vec<_> = path.iter().skip_while(|&&other| other != at).map(|&at| &tasks[at]).collect();
    describe(&cycle, is_kernel)
}

fn describe(cycle: &[&Task], is_kernel: bool) -> Standstill {
    let name = |task: &Task| match task.site {
        Some(site) => format!("the task spawned at {site}"),
        None => (if is_kernel { "the kernel's body" } else { "the code outside of all tasks" }).to_owned(),
    };
    let waits = || cycle.iter().filter_map(|task| task.wait.as_ref());
    let mut text = "deadlock: nothing can end these waits:".to_owned();
    for (at, (task, (wait, site))) in cycle.iter().zip(waits()).enumerate() {
        let next = if cycle.len() == 1 { "it itself".to_owned() } else { name(cycle[(at + 1) % cycle.len()]) };
        let what = match wait {
            Wait::Item(link) => format!("an item of {}, whose sender {next} holds", link.lock().describe()),
            Wait::Room(link) => {
                let queue = link.lock();
                format!("room after {} items in {}, whose receiver {next} holds", queue.capacity, queue.describe())
            }
            Wait::Task(_) | Wait::Scope(_) => format!("the end of {next}"),
        };
        text += &format!("\n  {} waits at {site} for {what}", name(task));
    }
    text += if waits().any(|(wait, _)| matches!(wait, Wait::Room(_))) {
        "\nNo hardware has such room: take the items sooner, or drop the receiver."
    } else if is_kernel {
        "\nMore depth would not help. Send before you receive, or drop a sender that is done, so that its stream ends."
    } else {
        "\nDrop a sender that is done, so that its stream ends. If another thread has it, join that thread first."
    };
    let on_channel = waits().find(|(wait, _)| matches!(wait, Wait::Item(_) | Wait::Room(_)));
    let site = on_channel.or(waits().next()).map_or(Site { file: "", line: 0 }, |&(_, site)| site);
    Standstill::Deadlock { site, text }
}
