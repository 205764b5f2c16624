//! What the codes in a design's fault register mean.

use sopencl_compiler::interface::registers::{BUS_FAULT, size_fault};
use sopencl_compiler::system::accelerator::Accelerator;
use sopencl_compiler::{Error, ErrorKind, Site};
use std::iter;

pub struct Fault<'a> {
    pub kind: ErrorKind,
    pub site: Site,
    pub message: &'a str,
}

/// Every code, with its meaning.
pub fn all(accelerator: &Accelerator) -> impl Iterator<Item = (u32, Fault<'_>)> {
    let message = "the memory answered an access with an error response";
    let bus = Fault { kind: ErrorKind::Bus, site: accelerator.signature.site, message };
    let checks =
        accelerator.faults.iter().map(|check| Fault { kind: check.kind, site: check.site, message: &check.message });
    let message = "the size registers contradict each other, or the kernel's work-group";
    let sizes = Fault { kind: ErrorKind::Launch, site: accelerator.signature.site, message };
    (BUS_FAULT..).zip(iter::once(bus).chain(checks)).chain([(size_fault(accelerator.faults.len()), sizes)])
}

pub fn error(accelerator: &Accelerator, code: u32) -> Error {
    match all(accelerator).find(|&(known, _)| known == code) {
        Some((_, Fault { kind, site, message })) => Error::at(kind, site, message),
        None => {
            Error::internal(accelerator.signature.site, format_args!("the hardware reported the unknown fault {code}"))
        }
    }
}
