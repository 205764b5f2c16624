//! A launch as the Verilog testbench takes it: register writes, the beats of streams or of a card's link, and a memory
//! of 64-byte rows before and after.

use super::Sample;
use crate::card::Script;
use crate::sim::ports::to_beats;
use hdl_lib::card::Wiring;
use hdl_lib::sim::axi::{self, Beats};
use serde_json::{Value, json};
use sopencl_compiler::interface::signature::{Direction, Param, ParamData, ParamKind, StreamPort};
use sopencl_compiler::system::accelerator::Accelerator;
use std::iter;
use std::ops::Range;

const ROW_BYTES: usize = 64;
/// Buffers start on pages as they do in a simulation without stalls, so the testbench counts the same cycles.
const PAGE_BYTES: usize = 4096;

pub fn describe(accelerator: &Accelerator, sample: &Sample) -> Value {
    let params = accelerator.signature.params.values();
    let mut end = 0;
    let place = |(param, image): (&ParamData, &Vec<u8>)| {
        let start = end;
        end += if param.kind.is_buffer() { image.len().next_multiple_of(PAGE_BYTES) } else { 0 };
        start
    };
    let starts: Vec<usize> = params.clone().zip(&sample.before).map(place).collect();
    // The upper half of the address space shows a lost top bit.
    let half = 1u64 << (accelerator.limits().address_bits - 1);
    let base = if end as u64 <= half { half } else { 0 };
    let bases: Vec<u64> = starts.iter().map(|&start| base + start as u64).collect();

    let mut registers = accelerator.registers.settings(&accelerator.signature, sample.geometry, &sample.before);
    registers.extend(accelerator.registers.addresses(&accelerator.signature, &bases));
    registers.sort_unstable();
    let buffer = |(index, param): (usize, _)| {
        buffer(param, starts[index] / ROW_BYTES, &sample.before[index], &sample.after[index])
    };
    let buffers: Value = params.enumerate().filter_map(buffer).collect();
    // The testbench's memory is ideal. At a DRAM's least latency it is not much slower than that DRAM.
    let latency = sample.memory.dram.as_ref().map_or(sample.memory.read_latency.max(1), axi::idle_latency);
    let pin = |((param, data), image): ((Param, &ParamData), &Vec<u8>)| {
        let is_pin = accelerator.is_free_running() && matches!(data.kind, ParamKind::Value { bytes: 1.. });
        is_pin.then(|| json!([accelerator.argument_pin(param), 8 * image.len(), digits(image)]))
    };
    let streams = accelerator.signature.streams().map(|(param, port)| stream(accelerator, sample, param, port));
    // The testbench runs a card's FPGAs in turn.
    let launches = sample.scripts.len().max(1) as u64;
    json!({
        "base": base,
        "rows": (end / ROW_BYTES).max(1),
        // Verilog's seeds have 32 bits, and 0 turns the stalls off.
        "stalls": sample.memory.stalls.map_or(0, |seed| (seed % (1 << 31)).max(1)),
        "read_latency": latency,
        "write_latency": sample.memory.write_latency,
        // Ample for the setup and for a memory that pauses, whether or not the sample's did.
        "max_cycles": (10 * sample.run.cycles() + 50 * registers.len() as u64 + 10_000) * launches,
        "registers": registers,
        "buffers": buffers,
        "pins": accelerator.signature.params.iter().zip(&sample.before).filter_map(pin).collect::<Value>(),
        "streams": streams.collect::<Value>(),
        "is_starved": sample.run.is_starved(),
        "cycles": sample.run.cycles(),
        "quiet_cycles": sample.run.cycles() + 100,
        "card": accelerator.card().map(|layout| card(layout.card.facts().wiring(), &sample.scripts, &starts)),
    })
}

/// `starts` tells where each argument lies in the testbench's memory, which stands for the host's.
fn card(wiring: Wiring, scripts: &[Script], starts: &[usize]) -> Value {
    let fetch = |(param, words): &(usize, Range<u32>)| json!([starts[*param], words.start, words.end]);
    let fpga = |script: &Script| {
        json!({
            "beats": script.bytes.chunks(wiring.beat_bytes()).map(digits).collect::<Value>(),
            "fetches": script.fetches.iter().map(fetch).collect::<Value>(),
            "banks": [script.banks.start, script.banks.end],
        })
    };
    json!({
        "word_bytes": wiring.word_bytes(),
        "link_words": wiring.link_words,
        "banks": wiring.banks,
        "bank_words": scripts.iter().map(|script| script.bank_words).fold(1, u32::max),
        "bank_latency": wiring.bank_latency,
        "most_beats": scripts.iter().map(|script| script.bytes.len() / wiring.beat_bytes()).max(),
        "fpgas": scripts.iter().map(fpga).collect::<Value>(),
    })
}

fn buffer(param: &ParamData, row: usize, before: &[u8], after: &[u8]) -> Option<Value> {
    let ParamKind::Buffer { element_bytes, mutable, .. } = param.kind else { return None };
    let rows = || (row..).zip(iter::zip(before.chunks(ROW_BYTES), after.chunks(ROW_BYTES)));
    let changes = rows().filter(|(_, (old, new))| old != new).map(|(row, (_, new))| json!([row, digits(new)]));
    Some(json!({
        "name": param.name,
        "row": row,
        "bytes": before.len(),
        "element_bytes": element_bytes,
        "writable": mutable,
        "before": rows().map(|(row, (old, _))| json!([row, digits(old)])).collect::<Value>(),
        "changes": changes.collect::<Value>(),
    }))
}

fn stream(accelerator: &Accelerator, sample: &Sample, param: Param, port: StreamPort) -> Value {
    let is_input = port.direction == Direction::In;
    let images = if is_input { &sample.before } else { &sample.after };
    let Beats { data, mut last, user } =
        to_beats(&accelerator.signature.params[param], &images[param.as_u32() as usize]);
    if sample.run.open_outputs.contains(&param) {
        last.fill(false);
    }
    let beat = |(at, data)| format!("{}{}", u8::from(user[at]) << 1 | u8::from(last[at]), digits(data));
    json!({
        "interface": accelerator.port_prefix(param),
        "is_input": is_input,
        "bits": 8 * port.data_bytes,
        "has_user": port.is_beat,
        // A launch may leave beats unread, and a starved one the rest of a packet too.
        "must_end": !is_input || !(port.is_beat || sample.run.is_starved()),
        "beats": data.chunks(port.data_bytes as usize).enumerate().map(beat).collect::<Value>(),
    })
}

/// Little-endian bytes as a hexadecimal number.
fn digits(bytes: &[u8]) -> String {
    let nibbles = bytes.iter().rev().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.map(|nibble| char::from(b"0123456789abcdef"[usize::from(nibble)])).collect()
}
