//! What the host must know of a kernel to launch it.

use crate::interface::types::Type;
use crate::{Error, ErrorKind, Result, Site};
use cranelift_entity::{PrimaryMap, entity_impl};

/// The most work-items in a group whose size the kernel does not fix.
pub const LARGEST_FREE_GROUP: u32 = 256;
/// The most bytes in all of a kernel's value parameters. Each word is a register that the host writes over the bus, so
/// simulating a launch takes time by the square of their number.
const MOST_VALUE_BYTES: u64 = 32 << 10;

/// A parameter, by its position.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Param(u32);
entity_impl!(Param, "param");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    pub site: Site,
    pub params: PrimaryMap<Param, ParamData>,
    /// The size given by `group = [..]`, padded with ones.
    pub group: Option<[u32; 3]>,
    /// The kernel's text, then that of each helper that it calls. The front end fills it in.
    pub listings: Vec<Listing>,
    /// The front end fills these in too.
    pub promises: Vec<Promise>,
}

/// `#[ii(cycles)]` on the loop at `site`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Promise {
    pub site: Site,
    pub cycles: u32,
}

impl Signature {
    /// The pin of a value in a free-running design, or what the pins of a stream begin with.
    pub fn pin(&self, param: Param) -> String {
        let name = |param: Param| hdl_lib::verilog::identifier(&self.params[param].name);
        let prefix = match self.params[param].kind {
            ParamKind::Stream(StreamPort { direction: Direction::In, .. }) => "s_axis",
            ParamKind::Stream(_) => "m_axis",
            _ => "arg",
        };
        // Some tools ignore case.
        match self.params.keys().filter(|&other| name(other).eq_ignore_ascii_case(&name(param))).count() {
            1 => format!("{prefix}_{}", name(param)),
            _ => format!("{prefix}_{}_{}", name(param), param.as_u32()),
        }
    }

    pub fn streams(&self) -> impl Iterator<Item = (Param, StreamPort)> {
        self.params.iter().filter_map(|(param, data)| match data.kind {
            ParamKind::Stream(port) => Some((param, port)),
            _ => None,
        })
    }

    /// Whether a launch may wait for ever, for beats that do not come.
    pub fn may_starve(&self) -> bool {
        self.streams().any(|(_, port)| port.is_beat && port.direction == Direction::In)
    }

    /// Refuses value parameters that are too large for registers.
    pub fn check_size(&self) -> Result<()> {
        let values = self.params.values().filter_map(|param| match param.kind {
            ParamKind::Value { bytes } => Some((u64::from(bytes), &param.name)),
            ParamKind::Buffer { .. } | ParamKind::Stream(_) => None,
        });
        let total: u64 = values.clone().map(|(bytes, _)| bytes).sum();
        let Some((_, largest)) = values.max().filter(|_| total > MOST_VALUE_BYTES) else { return Ok(()) };
        let message = format!(
            "the parameters that are passed by value take {total} bytes of registers, and the limit is \
             {MOST_VALUE_BYTES}: take `{largest}` by reference"
        );
        Err(Error::at(ErrorKind::Unsupported, self.site, message))
    }
}

/// A function as the user wrote it, from `fn` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listing {
    pub name: &'static str,
    pub start: Site,
    pub text: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParamData {
    pub name: String,
    pub kind: ParamKind,
    /// As it was declared. For a stream, the type of an item.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// Little-endian bytes in control registers.
    Value { bytes: u32 },
    /// A slice or a reference to an array, in external memory.
    Buffer { element_bytes: u32, align: u32, mutable: bool },
    /// A `Receiver` or a `Sender`, on pins of its own.
    Stream(StreamPort),
}

/// An AXI4-Stream port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamPort {
    pub direction: Direction,
    /// The width of TDATA.
    pub data_bytes: u32,
    /// Its items are `Beat`s, whose last two scalars are TLAST and TUSER. It never ends.
    pub is_beat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
}

impl ParamData {
    /// The size of a buffer whose type gives it.
    pub(crate) fn fixed_bytes(&self) -> Option<u64> {
        match &self.ty {
            Type::Reference { target, .. } if !matches!(**target, Type::Slice(_)) => Some(target.size() as u64),
            _ => None,
        }
    }
}

impl ParamKind {
    pub fn is_buffer(self) -> bool {
        matches!(self, Self::Buffer { .. })
    }

    /// The size of a value, of a buffer's element, or of a stream's TDATA.
    pub fn element_bytes(self) -> u32 {
        match self {
            Self::Value { bytes } | Self::Buffer { element_bytes: bytes, .. } => bytes,
            Self::Stream(port) => port.data_bytes,
        }
    }
}

/// The sizes of a launch, padded with ones.
///
/// Where the kernel cannot observe its group, the last group in a dimension may be partial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub global: [u32; 3],
    pub group: [u32; 3],
}

impl Geometry {
    pub fn groups(&self) -> [u32; 3] {
        [0, 1, 2].map(|d| self.global[d].div_ceil(self.group[d]))
    }
}

/// The bytes of one argument: a value as its registers hold it, or a buffer's contents.
pub type Image = Vec<u8>;
