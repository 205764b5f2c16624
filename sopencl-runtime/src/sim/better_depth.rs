//! Estimates from one run the depth at which a channel would no longer cost cycles.
//!
//! A channel in front of a slow task is full at any depth, so stalls alone prove nothing. They are due to depth only if
//! the receiver also has to wait for the sender, and that can be in two ways.
//!
//! - **Bursts.** The channel is full at one time and empty at another. The times of its items, less the stalls, show
//!   what each end would do if the other were always ready. Those are replayed at greater depths.
//! - **A detour.** The receiver waits for another channel, which by way of other tasks waits for the same sender, as
//!   after a fork. The channel must then hold all that the sender would have sent in its stalls.

use super::monitor::{ChannelRecord, EndRecord};
use super::tuning::{CYCLES_PER_LOST_CYCLE, FEWEST_LOST_CYCLES};
use hdl_lib::parts::channel::delays;
use sopencl_compiler::system::graph::{Channel, Purpose};

/// For the channel `number`, in a run of so many `cycles`. It is a power of two, and more than the present depth.
pub fn find(channels: &[Channel], records: &[ChannelRecord], number: usize, cycles: u64) -> Option<u32> {
    let (channel, record) = (&channels[number], &records[number]);
    let depth = u64::from(channel.depth);
    if channel.purpose != Purpose::Declared || record.sender.stalls <= tolerance(cycles) {
        return None;
    }
    let detour = has_detour(channels, records, number, cycles).then(|| for_detour(&record.sender, depth));
    let better = for_bursts(&record.sender.gaps, &record.receiver.gaps, depth).max(detour)?;
    u32::try_from(better.min(record.sender.items).next_power_of_two()).ok().filter(|&better| better > channel.depth)
}

fn tolerance(cycles: u64) -> u64 {
    (cycles / CYCLES_PER_LOST_CYCLE).max(FEWEST_LOST_CYCLES)
}

fn for_bursts(sends: &[u32], receives: &[u32], depth: u64) -> Option<u64> {
    let best = replay(sends, receives, u32::MAX);
    let mut depths = (0..).map(|doublings| depth << doublings);
    depths.find(|&depth| replay(sends, receives, depth as u32) <= best + tolerance(best)).filter(|&it| it > depth)
}

/// The cycle in which the last item is received.
fn replay(sends: &[u32], receives: &[u32], depth: u32) -> u64 {
    let [to_arrive, to_free] = <[u32; 2]>::from(delays(depth)).map(u64::from);
    let mut taken: Vec<u64> = Vec::with_capacity(receives.len());
    let (mut sent, mut received) = (0, 0);
    for (at, (&send, &receive)) in sends.iter().zip(receives).enumerate() {
        let has_room = at.checked_sub(depth as usize).map_or(0, |earlier| taken[earlier] + to_free);
        sent = has_room.max(sent + u64::from(send));
        received = (sent + to_arrive).max(received + u64::from(receive));
        taken.push(received);
    }
    received
}

/// Whether tasks that often stall on other channels lead from the receiver back to the sender.
fn has_detour(channels: &[Channel], records: &[ChannelRecord], number: usize, cycles: u64) -> bool {
    // Every receiver waits while the pipeline fills.
    let often_stalls = |end: &EndRecord| end.stalls - end.first_stall > tolerance(cycles);
    let mut reached = channels[number].receivers.clone();
    loop {
        let before = reached.len();
        for (at, (channel, record)) in channels.iter().zip(records).enumerate() {
            if at == number || channel.purpose != Purpose::Declared {
                continue;
            }
            if often_stalls(&record.receiver) && !reached.is_disjoint(&channel.receivers) {
                reached.extend(&channel.senders);
            }
            if often_stalls(&record.sender) && !reached.is_disjoint(&channel.senders) {
                reached.extend(&channel.receivers);
            }
        }
        if reached.len() == before {
            return !reached.is_disjoint(&channels[number].senders);
        }
    }
}

/// Enough for the longest stall, and by Little's law for the mean rate without any.
fn for_detour(sender: &EndRecord, depth: u64) -> u64 {
    let unstalled = (sender.moved - sender.stalls).max(1) as f64;
    let for_longest = depth as f64 + sender.longest_stall as f64 * sender.items as f64 / unstalled;
    for_longest.max(depth as f64 * sender.moved as f64 / unstalled).ceil() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    /// So many items in consecutive cycles, and then as long a pause.
    fn bursts(length: u32) -> Vec<u32> {
        (0..50 * length).map(|at| if at % length == 0 { length + 1 } else { 1 }).collect()
    }

    #[test]
    fn half_of_a_burst_waits_for_a_receiver_of_half_the_rate() {
        assert_eq!(for_bursts(&bursts(100), &[2; 5000], 4), Some(64));
        assert_eq!(for_bursts(&[2; 5000], &bursts(100), 4), Some(64));
        assert_eq!(for_bursts(&bursts(100), &[2; 5000], 64), None);
    }

    #[test]
    fn no_depth_helps_in_front_of_a_slow_receiver() {
        assert_eq!(for_bursts(&[1; 5000], &[3; 5000], 2), None);
    }
}
