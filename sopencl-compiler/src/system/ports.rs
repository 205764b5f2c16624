//! The pins of a stream parameter. TDATA holds an item as a buffer would, and a channel only its scalars' own bits.

use crate::interface::signature::{Direction, Param, ParamKind, Signature};
use crate::interface::types::Scalar;
use hdl_lib::netlist::{Builder, Wire};
use hdl_lib::parts::Stream;
use hdl_lib::parts::channel::{self, Actions, Status};

pub(super) fn build<'h>(signature: &Signature, param: Param, actions: Actions<'h>) -> Status<'h> {
    let hw = actions.halt.builder();
    let ParamKind::Stream(port) = signature.params[param].kind else { unreachable!("only a stream has a port") };
    let pin = |signal: &str| format!("{}_{signal}", signature.pin(param));
    let flags = if port.is_beat { &["tlast", "tuser"][..] } else { &["tlast"] };
    let mut scalars = signature.params[param].ty.scalars();
    scalars.truncate(scalars.len() - if port.is_beat { flags.len() } else { 0 });
    let bits = 8 * port.data_bytes;

    if port.direction == Direction::In {
        // A source such as an ADC may run on through a reset, and no beat may be taken that is then lost.
        let is_awake = hw.state("is_awake", 1, 0).set(hw.bit(true));
        let (data, valid) = (hw.input(&pin("tdata"), bits), hw.input(&pin("tvalid"), 1) & is_awake);
        let words = scalars.iter().map(|&(scalar, offset)| data.slice(8 * offset as u32, scalar.bits()));
        let beats = Stream::new(valid, hw.concat(words.chain(flags.iter().map(|flag| hw.input(&pin(flag), 1)))));
        hw.output(&pin("tready"), *beats.ready & is_awake);
        return if port.is_beat {
            channel::endless_input(beats, actions)
        } else {
            channel::packet_input(beats, actions)
        };
    }
    let (status, beats) = if port.is_beat { channel::endless_output(actions) } else { channel::packet_output(actions) };
    let mut words = beats.data.split(scalars.iter().map(|(scalar, _)| scalar.bits()).chain(flags.iter().map(|_| 1)));
    let marks = words.split_off(scalars.len());
    hw.output(&pin("tdata"), laid_out(hw, &scalars, &words, port.data_bytes));
    hw.output(&pin("tvalid"), beats.valid);
    flags.iter().zip(marks).for_each(|(flag, wire)| hw.output(&pin(flag), wire));
    beats.ready.drive(hw.input(&pin("tready"), 1));
    status
}

/// The bytes of an item. The variants of an enum overlap, and all but one are zero.
fn laid_out<'h>(hw: &'h Builder, scalars: &[(Scalar, usize)], words: &[Wire<'h>], size: u32) -> Wire<'h> {
    let mut bytes = vec![hw.constant(0, 8); size as usize];
    for (&(scalar, offset), word) in scalars.iter().zip(words) {
        let bits = 8 * scalar.bytes() as u32;
        let stored = if scalar.is_signed() { word.resize_signed(bits) } else { word.resize(bits) };
        for (byte, part) in bytes[offset..].iter_mut().zip(stored.split(vec![8; scalar.bytes()])) {
            *byte = *byte | part;
        }
    }
    hw.concat(bytes)
}
