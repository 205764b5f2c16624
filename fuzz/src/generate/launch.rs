//! The shape of a launch, and the ids that a kernel derives from it.

use super::{Generator, Variable};
use crate::code::Code;
use rand::Rng;

/// Names that [`Generator::ids`] defines. Generated names count up from 1 and never get this far.
pub const ITEM: &str = "n900";
pub const GROUP: &str = "n901";
pub const GLOBAL: &str = "n902";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Blind to its groups.
    Flat,
    /// With barriers and local arrays.
    Grouped { fixed: bool },
    /// One work-item.
    Task,
}

#[derive(Clone)]
pub struct Launch {
    pub style: Style,
    /// A flat launch counts as one group.
    group: Vec<u32>,
    global: Vec<u32>,
}

impl Launch {
    pub fn new(style: Style, group: Vec<u32>, global: Vec<u32>) -> Self {
        Self { style, group, global }
    }

    pub fn random(rng: &mut impl Rng) -> Self {
        let style = match rng.random_range(0..10) {
            0..3 => Style::Flat,
            3..6 => Style::Task,
            _ => Style::Grouped { fixed: rng.random_ratio(2, 3) },
        };
        let dimensions = if style == Style::Task { 1 } else { [1, 1, 1, 1, 2, 2, 3][rng.random_range(0..7)] };
        let large = rng.random_ratio(1, 6);
        let (most_items, most_groups) = match (style, dimensions) {
            (Style::Task, _) => (1, 1),
            (Style::Flat, 1) => (if large { 600 } else { 40 }, 1),
            (Style::Flat, _) => (if large { 20 / dimensions } else { 5 }, 1),
            (_, 1) => (if large { 70 } else { 9 }, 5),
            _ => (if large { 12 / dimensions } else { 3 }, 2),
        };
        let mut side = || match rng.random_range(1..=most_items) {
            items if rng.random() => items,
            items => 1 << u32::ilog2(items),
        };
        let group: Vec<u32> = (0..dimensions).map(|_| side()).collect();
        let global = group.iter().map(|side| side * rng.random_range(1..=most_groups)).collect();
        Self { style, group, global }
    }

    pub fn items(&self) -> u32 {
        self.global.iter().product()
    }

    pub fn group_items(&self) -> u32 {
        self.group.iter().product()
    }

    pub fn is_grouped(&self) -> bool {
        matches!(self.style, Style::Grouped { .. })
    }

    pub fn attribute(&self) -> String {
        match self.style {
            Style::Task | Style::Grouped { fixed: true } => format!("#[kernel(group = {:?})]", self.group),
            _ => "#[kernel]".into(),
        }
    }

    pub fn range(&self) -> String {
        let size = |sides: &[u32]| if let [side] = sides { side.to_string() } else { format!("{sides:?}") };
        match self.style {
            Style::Task => "NdRange::single()".into(),
            Style::Flat => format!("NdRange::over({})", size(&self.global)),
            Style::Grouped { .. } => format!("NdRange::new({}, {})", size(&self.global), size(&self.group)),
        }
    }

    /// The row-major position of `id` among `size`.
    fn position(&self, id: &str, size: &str) -> String {
        let last = self.global.len() - 1;
        (0..last).rev().fold(format!("{id}({last})"), |outer, at| format!("({outer} * {size}({at}) + {id}({at}))"))
    }
}

impl Generator {
    /// Defines the work-item's place in its group, its group's number, and its place in the order of the groups.
    pub(super) fn ids(&mut self) -> Vec<Code> {
        let launch = self.launch.clone();
        let (items, group_items) = (launch.items(), launch.group_items());
        let ids = match launch.style {
            Style::Task => return Vec::new(),
            Style::Flat => vec![(ITEM, launch.position("global_id", "global_size"), items)],
            Style::Grouped { .. } => {
                let is_linear = launch.global.len() == 1;
                let global =
                    if is_linear { "global_id(0)".into() } else { format!("{GROUP} * {group_items} + {ITEM}") };
                vec![
                    (GROUP, launch.position("group_id", "num_groups"), items / group_items),
                    (ITEM, launch.position("local_id", "local_size"), group_items),
                    (GLOBAL, global, items),
                ]
            }
        };
        for (at, &side) in launch.global.iter().enumerate() {
            self.scope.variables.push(Variable::index(&format!("global_size({at})"), side..=side, true));
            self.scope.variables.push(Variable::index(&format!("global_id({at})"), 0..=side - 1, false));
        }
        let define = |(name, value, count): (&str, String, u32)| {
            self.scope.variables.push(Variable::index(name, 0..=count - 1, name == GROUP));
            Code::statement(format!("let @{name} = {value};"), [])
        };
        ids.into_iter().map(define).collect()
    }
}
