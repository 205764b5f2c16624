//! The control registers of an accelerator, as byte offsets. This map is public API of the exported hardware.

use crate::interface::signature::{Geometry, Image, Param, ParamKind, Signature};
use cranelift_entity::PrimaryMap;

/// Start, done, idle and ready in bits 0 to 3.
pub const CONTROL: u32 = 0x00;
/// Zero, or the code of the fault that ended the last launch. Read-only.
pub const FAULT: u32 = 0x10;
/// Three words each, one for each dimension.
pub const GLOBAL_SIZE: u32 = 0x18;
pub const LOCAL_SIZE: u32 = 0x24;
pub const NUM_GROUPS: u32 = 0x30;
pub const ARGUMENTS: u32 = 0x40;
/// From a buffer's 64-bit address to its 32-bit length in elements.
pub const LENGTH: u32 = 8;

/// The fault code for an AXI error response. The kernel's own faults count up from the next one.
pub const BUS_FAULT: u32 = 1;

/// The fault code for sizes that contradict each other or the kernel. It follows those of the kernel's own faults.
pub fn size_fault(own_faults: usize) -> u32 {
    BUS_FAULT + 1 + own_faults as u32
}

/// Where each argument lies. Each starts on a multiple of eight bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterMap {
    pub arguments: PrimaryMap<Param, u32>,
    /// The first offset past the last argument.
    pub end: u32,
}

impl RegisterMap {
    pub fn of(signature: &Signature) -> Self {
        let mut map = Self { arguments: PrimaryMap::new(), end: ARGUMENTS };
        for param in signature.params.values() {
            map.arguments.push(map.end);
            map.end += match param.kind {
                ParamKind::Value { bytes } => bytes.next_multiple_of(8),
                ParamKind::Buffer { .. } => 16,
                ParamKind::Stream(_) => 0,
            };
        }
        map
    }

    /// The offset and the word of each register that describes a launch, but for the addresses of buffers.
    pub fn settings(&self, signature: &Signature, geometry: Geometry, images: &[Image]) -> Vec<(u32, u32)> {
        let sizes = [(GLOBAL_SIZE, geometry.global), (LOCAL_SIZE, geometry.group), (NUM_GROUPS, geometry.groups())];
        let mut writes: Vec<_> = sizes.into_iter().flat_map(|(offset, sizes)| consecutive(offset, sizes)).collect();
        for ((param, data), image) in signature.params.iter().zip(images) {
            let offset = self.arguments[param];
            if let ParamKind::Buffer { element_bytes, .. } = data.kind {
                writes.push((offset + LENGTH, (image.len() / element_bytes as usize) as u32));
            } else if let ParamKind::Value { .. } = data.kind {
                let word = |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u32::from(byte));
                writes.extend(consecutive(offset, image.chunks(4).map(word)));
            }
        }
        writes
    }

    /// The same for the addresses of buffers. `bases` has one for each parameter.
    pub fn addresses(&self, signature: &Signature, bases: &[u64]) -> Vec<(u32, u32)> {
        let buffers = signature.params.iter().zip(bases).filter(|((_, data), _)| data.kind.is_buffer());
        let halves = |base: u64| [base as u32, (base >> 32) as u32];
        buffers.flat_map(|((param, _), &base)| consecutive(self.arguments[param], halves(base))).collect()
    }
}

fn consecutive(offset: u32, words: impl IntoIterator<Item = u32>) -> impl Iterator<Item = (u32, u32)> {
    (offset..).step_by(4).zip(words)
}
