//! Buffers and arrays: who may touch which element, and indices that stay in range.

use super::Generator;
use super::expression::{combine, convert};
use super::launch::{GLOBAL, GROUP, ITEM};
use crate::code::Code;
use crate::scalar::Scalar;

/// The atomics whose order does not show in memory.
pub const COMMUTING: [&str; 7] = ["add", "sub", "min", "max", "and", "or", "xor"];

#[derive(Clone)]
pub struct Memory {
    pub name: String,
    pub element: Element,
    pub len: u32,
    /// The elements for each work-item, in an array that they share out.
    pub slots: u32,
    pub space: Space,
    pub access: Access,
}

impl Memory {
    /// How many elements a work-item that may write can reach.
    pub fn reach(&self) -> u32 {
        if matches!(self.access, Access::Owned { .. }) { self.slots } else { self.len }
    }

    /// Whether it holds the same for every work-item throughout the launch.
    pub fn never_changes(&self) -> bool {
        self.access == Access::Read && self.space == Space::Global
    }

    /// Whether a work-item may read any element.
    pub fn is_all_readable(&self) -> bool {
        matches!(self.space, Space::Global | Space::Private) && self.access.can_read()
    }
}

#[derive(Clone)]
pub enum Element {
    Scalar(Scalar),
    Row(Scalar, u32),
    Record(String, Vec<Scalar>),
}

impl Element {
    pub fn type_name(&self) -> String {
        match self {
            Self::Scalar(scalar) => scalar.to_string(),
            Self::Row(scalar, len) => format!("[{scalar}; {len}]"),
            Self::Record(name, _) => name.clone(),
        }
    }

    /// An element whose scalars come from `scalar`.
    pub fn construct(&self, mut scalar: impl FnMut(Scalar) -> Code) -> Code {
        match self {
            Self::Scalar(only) => scalar(*only),
            Self::Row(each, len) => {
                Code::fixed("[$]", [Code::joined((0..*len).map(|_| scalar(*each)).collect(), ", ")])
            }
            Self::Record(name, fields) => {
                let field = |(at, &own): (usize, &Scalar)| Code::fixed(format!("f{at}: $"), [scalar(own)]);
                Code::fixed(
                    format!("{name} {{ $ }}"),
                    [Code::joined(fields.iter().enumerate().map(field).collect(), ", ")],
                )
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// A buffer that work-items use as a whole.
    Global,
    /// A buffer that the work-items of a launch without groups share out for good.
    Shares,
    /// A buffer with a region for each group.
    Regions,
    Local,
    Private,
}

/// How a memory may be used until the next barrier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Nobody else is looking.
    Free,
    /// Each work-item has its own slots: those of the place `rotation` on from its own, side by side or strided.
    Owned {
        rotation: u32,
        strided: bool,
    },
    /// Only this atomic, with its result unused.
    Atomic(&'static str),
}

impl Access {
    pub fn can_read(self) -> bool {
        !matches!(self, Self::Atomic(_))
    }

    pub fn can_write(self) -> bool {
        matches!(self, Self::Free | Self::Owned { .. })
    }
}

impl Generator {
    pub(super) fn memory(&mut self, suits: impl Fn(&Memory) -> bool) -> Option<Memory> {
        let visible = self.scope.memories.iter().filter(|memory| memory.access == Access::Read || !self.scope.uniform);
        let choices: Vec<Memory> = visible.filter(|memory| suits(memory)).cloned().collect();
        (!choices.is_empty()).then(|| self.pick(&choices))
    }

    pub(super) fn modes(&self) -> Vec<Access> {
        let shared = self.scope.memories.iter().filter(|memory| matches!(memory.space, Space::Regions | Space::Local));
        shared.map(|memory| memory.access).collect()
    }

    /// A barrier, behind which shared arrays may be used in other ways.
    pub(super) fn barrier(&mut self) -> Code {
        for at in 0..self.scope.memories.len() {
            let Memory { space: Space::Regions | Space::Local, element, .. } = self.scope.memories[at].clone() else {
                continue;
            };
            self.scope.memories[at].access = match (self.between(0..=9), element) {
                (0..3, _) => continue,
                (3..6, _) => Access::Read,
                (6, Element::Scalar(scalar)) if scalar.has_atomics() => Access::Atomic(self.pick(&COMMUTING)),
                _ => Access::Owned { rotation: self.between(0..=2), strided: self.one_in(3) },
            };
        }
        Code::statement("barrier();", [])
    }

    pub(super) fn load(&mut self, scalar: Scalar) -> Option<Code> {
        let memory = self.memory(|memory| memory.access.can_read())?;
        let (place, own) = self.place(&memory);
        Some(convert(place, own, scalar))
    }

    /// A sum of neighbouring elements, in a line or a cross.
    pub(super) fn stencil(&mut self, scalar: Scalar) -> Option<Code> {
        let offsets = self.pick::<&[u32]>(&[&[0, 1], &[0, 1, 2], &[2, 0], &[0, 4, 5, 6, 10]]);
        let reach = offsets.iter().max()?;
        let memory = self.memory(|memory| memory.is_all_readable() && memory.len > *reach)?;
        let base = self.affine_index(memory.len - reach)?;
        let mut load = |offset: &u32| {
            let (place, own) = self.part(Code::text(format!("{}[{base} + {offset}]", memory.name)), &memory.element);
            convert(place, own, scalar)
        };
        offsets.iter().map(&mut load).reduce(|sum, next| combine(sum, next, scalar))
    }

    /// A scalar in `memory` that the work-item may use.
    pub(super) fn place(&mut self, memory: &Memory) -> (Code, Scalar) {
        let element = self.element(memory);
        self.part(element, &memory.element)
    }

    pub(super) fn element(&mut self, memory: &Memory) -> Code {
        let region = memory.slots * self.launch.group_items();
        let index = match (memory.access, memory.space) {
            (Access::Owned { .. }, _) => {
                let slot = self.index(memory.slots);
                self.owned_index(memory, slot)
            }
            (_, Space::Regions) => Code::fixed(format!("{GROUP} * {region} + $"), [self.index(region)]),
            _ if self.one_in(16) => Code::fixed(format!("$ % {}.len()", memory.name), [self.data_index()]),
            _ => self.index(memory.len),
        };
        Code::fixed(format!("{}[$]", memory.name), [index])
    }

    pub(super) fn own_element(&self, memory: &Memory, slot: Code) -> Code {
        Code::fixed(format!("{}[$]", memory.name), [self.owned_index(memory, slot)])
    }

    /// Where the work-item's own `slot` is.
    pub(super) fn owned_index(&self, memory: &Memory, slot: Code) -> Code {
        let Access::Owned { rotation, strided } = memory.access else { return slot };
        let (slots, items) = (memory.slots, self.launch.group_items());
        let item = if rotation == 0 { ITEM.into() } else { format!("({ITEM} + {rotation}) % {items}") };
        let (region, item) = match memory.space {
            Space::Regions if rotation == 0 && !strided => (String::new(), GLOBAL.into()),
            Space::Regions => (format!("{GROUP} * {} + ", slots * items), item),
            _ => (String::new(), item),
        };
        match (slots, strided) {
            (1, _) => Code::text(region + &item),
            (_, true) => Code::fixed(format!("{region}($) * {items} + {item}"), [slot]),
            (_, false) => Code::fixed(format!("{region}{item} * {slots} + $"), [slot]),
        }
    }

    /// One scalar of an element.
    pub(super) fn part(&mut self, element: Code, shape: &Element) -> (Code, Scalar) {
        match shape {
            Element::Scalar(scalar) => (element, *scalar),
            Element::Row(scalar, len) => (Code::fixed("$[$]", [element, self.index(*len)]), *scalar),
            Element::Record(_, fields) => {
                let at = self.between(0..=fields.len() as u32 - 1);
                (Code::fixed(format!("$.f{at}"), [element]), fields[at as usize])
            }
        }
    }

    /// A `usize` below `len`, which binds as tightly as a sum.
    pub(super) fn index(&mut self, len: u32) -> Code {
        match self.between(0..=11) {
            _ if len == 1 => Code::text("0"),
            4..9 if self.contested().is_some() => Code::fixed(format!("$ % {len}"), [self.data_index()]),
            0 | 1 => Code::fixed(format!("$ % {len}"), [self.data_index()]),
            2 => Code::fixed(format!("$.min({})", len - 1), [self.data_index()]),
            3 => Code::text(self.between(0..=len - 1).to_string()),
            _ => Code::text(self.affine_index(len).unwrap_or_else(|| self.between(0..=len - 1).to_string())),
        }
    }

    /// Any `usize`. Chains of loads in it stay short.
    fn data_index(&mut self) -> Code {
        self.nested(|this| {
            if this.scope.is_in_index && !this.one_in(4) {
                this.scope.memories.clear();
            }
            this.scope.is_in_index = true;
            let depth = this.one_in(4).into();
            Code::fixed("($ as usize)", [this.integer(depth)])
        })
    }

    /// A sum of ids and counters, wrapped around where it could pass `len`.
    pub(super) fn affine_index(&mut self, len: u32) -> Option<String> {
        let (mut terms, mut least, mut most) = (Vec::new(), 0, 0);
        for count in 0..self.weighted(&[(3, 1), (1, 2)]) {
            let variable = self.variable(|variable| variable.range.is_some())?;
            let (range, name) = (variable.range?, variable.text);
            // Long strides through a large buffer make caches evict.
            let far = u32::from(len > 1000) * 4;
            let stride = match count > 0 && self.one_in(2) {
                true => most + 1,
                false => self.weighted(&[(8, 1), (1, 2), (1, 4), (far, 67), (far, 256), (far, 2048)]),
            };
            if count > 0 && most + range.end() * stride >= len {
                break;
            }
            terms.push(match self.variable(|size| size.range == Some(stride..=stride)) {
                _ if stride == 1 => name,
                Some(size) => format!("{name} * {}", size.text),
                None => format!("{name} * {stride}"),
            });
            (least, most) = (least + range.start() * stride, most + range.end() * stride);
        }
        let (sum, offset) = (terms.join(" + "), self.weighted(&[(4, 0), (3, 1), (1, 2), (1, 3), (1, 8)]));
        Some(match self.between(0..=7) {
            _ if most >= len && offset == 0 => format!("({sum}) % {len}"),
            _ if most >= len => format!("({sum} + {offset}) % {len}"),
            0 => format!("({most} - ({sum}))"),
            1..4 if (1..=least).contains(&offset) => format!("{sum} - {offset}"),
            _ if offset > 0 && most + offset < len => format!("{sum} + {offset}"),
            _ => sum,
        })
    }
}
