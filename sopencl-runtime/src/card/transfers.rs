//! Explains a launch on a card: where its time went, and why its arrays moved as they did.

use super::banks::Spot;
use super::choice::{Choice, Estimates, Plan};
use super::host::Returns;
use super::part::{Array, Part};
use crate::sim::transfers::{Transfers, micros};
use sopencl_compiler::config::Transfer;
use sopencl_compiler::system::card::Layout;

pub struct Measured<'a> {
    pub cycles: u64,
    /// The cycles in which a kernel was running.
    pub running: u64,
    pub reordering: f64,
    pub fpgas: &'a [Returns],
}

pub(super) fn explain(
    layout: &Layout,
    parts: &[Part<'_>],
    plan: &Plan,
    estimates: Estimates,
    why_fewer: Option<&str>,
    measured: &Measured<'_>,
) -> Transfers {
    let card = layout.card.facts();
    let choice = &plan.choice;
    let seconds = |cycles| cycles as f64 / (f64::from(card.clock_mhz) * 1e6);
    let word_bytes = u64::from(card.word_bits / 8);
    let estimate = |(mode, seconds): (Transfer, Option<f64>)| {
        format!("{mode:?} {}", seconds.map_or_else(|| "does not fit the banks".into(), micros))
    };
    let mut explanation =
        vec![format!("estimated: {}", Vec::from_iter(estimates.into_iter().map(estimate)).join(", "))];
    if ![Transfer::Auto, choice.mode].contains(&layout.transfer) {
        explanation.push(format!("too few arrays can stream for {:?}", layout.transfer));
    }
    explanation.extend(why_fewer.map(|why| format!("not split over {} FPGAs, as {why}", layout.fpgas)));
    for (index, (part, returns)) in parts.iter().zip(measured.fpgas).enumerate() {
        let fpga = if parts.len() > 1 { format!("FPGA {index}, ") } else { String::new() };
        explanation.extend(part.arrays.iter().enumerate().map(|(at, array)| {
            let place = place(array, plan.spots[index][at], word_bytes);
            let journey = journey(layout, at, array, choice);
            let spilled = returns.spilled_words[at] * word_bytes;
            let spilled = if spilled > 0 { format!("; {spilled} bytes spilled") } else { String::new() };
            format!("{fpga}`{}`: {place}; {journey}{spilled}", array.channel.name)
        }));
    }
    Transfers {
        mode: choice.mode,
        fpgas: parts.len(),
        reordering: measured.reordering,
        dma: seconds(measured.cycles - measured.running),
        execution: seconds(measured.running),
        estimated: plan.seconds,
        spilled_bytes: measured.fpgas.iter().flat_map(|fpga| &fpga.spilled_words).sum::<u64>() * word_bytes,
        explanation,
    }
}

fn place(array: &Array<'_>, Spot { bank, window, is_on_chip, .. }: Spot, word_bytes: u64) -> String {
    let bytes = |words: u32| u64::from(words) * word_bytes;
    let place = match window {
        _ if is_on_chip => "through its stream buffer".into(),
        Some(window) => format!("through a window of {} in bank {bank}", bytes(window)),
        None => format!("in bank {bank}"),
    };
    format!("{} bytes {place}", bytes(array.length()))
}

fn journey(layout: &Layout, at: usize, array: &Array<'_>, choice: &Choice) -> String {
    let leg = |way: &str, streamed: &[usize], obstacle: Option<&str>| match obstacle {
        _ if streamed.contains(&at) => format!("streamed {way}"),
        Some(why) if layout.transfer != Transfer::Staged || array.channel.obstacle.is_some() => {
            format!("staged {way}, as {why}")
        }
        _ => format!("staged {way}"),
    };
    let inward = array.is_sent.then(|| leg("in", &choice.inputs, array.inward_obstacle()));
    let outward = array.is_fetched.then(|| leg("out", &choice.outputs, array.outward_obstacle()));
    match (inward, outward) {
        _ if array.stay.is_some() => (if array.is_sent { "sent, to stay" } else { "resident" }).into(),
        (inward, outward) => Vec::from_iter(inward.into_iter().chain(outward)).join("; "),
    }
}
