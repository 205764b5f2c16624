//! A kernel of 300 lines in everyday Rust. It parses a logger's frames, and sums up what each holds.

use sopencl::prelude::*;
use std::array;
use std::cmp::Ordering;

pub const FRAME_BYTES: usize = 64;
const MAGIC: [u8; 2] = *b"LG";
const SAMPLES: usize = 16;
const TAPS: [i32; 4] = [1, 3, 3, 1];

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
pub enum Flaw {
    Magic,
    Truncated,
    Checksum { found: u8, expected: u8 },
    Unknown(u8),
    Overfull,
    Empty,
}

#[derive(Clone, Copy, DeviceCopy)]
enum Record {
    End,
    Sample(i16),
    Delta(i8),
    Repeat { count: u8 },
    Gain { factor: u8, shift: u8 },
    Label([u8; 4]),
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(u8)]
pub enum Trend {
    Flat,
    Rising,
    Falling,
    Mixed,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
pub struct Summary {
    pub label: [u8; 4],
    pub serial: Option<u32>,
    pub count: u32,
    pub extremes: (i32, i32),
    pub mean: i32,
    pub deviation: f32,
    pub peak: Option<(u32, i32)>,
    pub crossings: u32,
    pub longest_rise: u32,
    pub trend: Trend,
    pub histogram: [u8; 4],
    pub blocks: [i32; 4],
    pub correlation: i64,
    pub plateau: Option<u8>,
    pub alarm: Option<u32>,
    pub digest: u32,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Series {
    label: [u8; 4],
    samples: [i32; SAMPLES],
    count: usize,
}

#[device]
impl Series {
    fn values(&self) -> &[i32] {
        &self.samples[..self.count]
    }

    fn push(&mut self, sample: i32) -> Result<(), Flaw> {
        *self.samples.get_mut(self.count).ok_or(Flaw::Overfull)? = sample;
        self.count += 1;
        Ok(())
    }

    fn latest(&self) -> Result<i32, Flaw> {
        self.values().last().copied().ok_or(Flaw::Empty)
    }
}

#[device]
fn bytes<const N: usize>(body: &[u8], at: &mut usize) -> Result<[u8; N], Flaw> {
    let bytes = body.get(*at..).and_then(|rest| rest.first_chunk::<N>()).ok_or(Flaw::Truncated)?;
    *at += N;
    Ok(*bytes)
}

#[device]
fn record(body: &[u8], at: &mut usize) -> Result<Record, Flaw> {
    let [kind] = bytes(body, at)?;
    Ok(match kind {
        0 => Record::End,
        1 => Record::Sample(i16::from_le_bytes(bytes(body, at)?)),
        2 => Record::Delta(i8::from_le_bytes(bytes(body, at)?)),
        3 => {
            let [count] = bytes(body, at)?;
            Record::Repeat { count }
        }
        4 => {
            let [factor, shift] = bytes(body, at)?;
            Record::Gain { factor, shift: shift.min(15) }
        }
        5 => Record::Label(bytes(body, at)?.map(|byte| byte.to_ascii_uppercase())),
        other => return Err(Flaw::Unknown(other)),
    })
}

/// What lies between the magic number and the checksum.
#[device]
fn body(frame: &[u8; FRAME_BYTES]) -> Result<&[u8], Flaw> {
    let (&found, rest) = frame.split_last().ok_or(Flaw::Truncated)?;
    if !rest.starts_with(&MAGIC) {
        return Err(Flaw::Magic);
    }
    let expected = rest.iter().fold(0u8, |sum, &byte| sum.rotate_left(1) ^ byte);
    (found == expected).then(|| &rest[MAGIC.len()..]).ok_or(Flaw::Checksum { found, expected })
}

#[device]
fn decode(body: &[u8]) -> Result<Series, Flaw> {
    let mut series = Series { label: *b"NONE", samples: [0; SAMPLES], count: 0 };
    let (mut at, mut gain) = (0, None);
    loop {
        match record(body, &mut at)? {
            Record::End => break,
            Record::Sample(sample) => {
                let scaled =
                    gain.map_or(i32::from(sample), |(factor, shift): (i32, u8)| (i32::from(sample) * factor) >> shift);
                series.push(scaled.clamp(-30_000, 30_000))?;
            }
            Record::Delta(delta) => {
                let latest = series.latest()?;
                series.push(latest + i32::from(delta))?;
            }
            Record::Repeat { count } => {
                let latest = series.latest()?;
                for _ in 0..count {
                    series.push(latest)?;
                }
            }
            Record::Gain { factor, shift } => gain = (factor > 0).then_some((i32::from(factor), shift)),
            Record::Label(label) => series.label = label,
        }
    }
    if series.count == 0 { Err(Flaw::Empty) } else { Ok(series) }
}

#[device]
fn count_pairs(values: &[i32], holds: impl Fn(i32, i32) -> bool) -> u32 {
    values.windows(2).filter(|pair| holds(pair[0], pair[1])).count() as u32
}

#[device]
fn trend(values: &[i32]) -> Trend {
    let steps = values.iter().zip(values.iter().skip(1)).map(|(before, after)| after.cmp(before));
    steps.fold(Trend::Flat, |trend, step| match (trend, step) {
        (_, Ordering::Equal) => trend,
        (Trend::Flat | Trend::Rising, Ordering::Greater) => Trend::Rising,
        (Trend::Flat | Trend::Falling, Ordering::Less) => Trend::Falling,
        _ => Trend::Mixed,
    })
}

/// The label's digits as a number, if it has any.
#[device]
fn serial(label: &[u8; 4]) -> Option<u32> {
    label
        .iter()
        .skip_while(|byte| !byte.is_ascii_digit())
        .take_while(|byte| byte.is_ascii_digit())
        .map(|&digit| u32::from(digit - b'0'))
        .reduce(|number, digit| 10 * number + digit)
}

#[device]
fn summarize(series: &Series, pattern: &[i16], limit: i32) -> Result<Summary, Flaw> {
    let values = series.values();
    let count = values.len() as u32;
    let least = values.iter().copied().min().ok_or(Flaw::Empty)?;
    let most = values.iter().copied().max().ok_or(Flaw::Empty)?;
    let mean = values.iter().sum::<i32>().checked_div(count as i32).ok_or(Flaw::Empty)?;

    let squares: f32 = values.iter().map(|&value| (value - mean) as f32).map(|gap| gap * gap).sum();
    let deviation = (squares / count as f32).sqrt();

    let peak = values
        .windows(TAPS.len())
        .map(|window| window.iter().zip(&TAPS).map(|(value, tap)| value * tap).sum::<i32>() / 8)
        .enumerate()
        .max_by_key(|&(_, smoothed)| smoothed.abs())
        .map(|(at, smoothed)| (at as u32, smoothed));

    let crossings = count_pairs(values, |before, after| (before < mean) != (after < mean));
    let longest_rise = values
        .windows(2)
        .scan(0, |run, pair| {
            *run = if pair[1] > pair[0] { *run + 1 } else { 0 };
            Some(*run)
        })
        .max()
        .unwrap_or(0);

    let mut histogram = [0u8; 4];
    let width = (most - least) / 4 + 1;
    values
        .iter()
        .filter_map(|value| usize::try_from((value - least) / width).ok())
        .for_each(|bin| histogram[bin] = histogram[bin].saturating_add(1));

    let mut blocks = [0; 4];
    for (block, chunk) in blocks.iter_mut().zip(values.chunks(4)) {
        *block = chunk.iter().map(|value| value.abs()).max().unwrap_or_default();
    }
    if let Some(loudest) = blocks.iter().position(|&block| block > limit) {
        blocks.rotate_left(loudest);
    }

    let correlation =
        values.iter().rev().zip(pattern).map(|(&value, &weight)| i64::from(value - mean) * i64::from(weight)).sum();

    let plateau = values
        .windows(3)
        .rposition(|three| three.iter().all(|&value| value == three[0]))
        .and_then(|start| u8::try_from(start).ok())
        .zip(values.last().map(|&last| last >= mean))
        .map(|(start, ends_high)| if ends_high { start } else { start | 0x80 });

    let mut rest = values.iter().enumerate();
    let alarm = rest
        .by_ref()
        .find(|&(_, value)| value.abs() > limit)
        .and_then(|(first, _)| rest.any(|(_, value)| value.abs() > limit).then_some(first as u32))
        .filter(|_| !values.iter().all(|&value| value == most));

    let seeds: [u32; 4] = array::from_fn(|at| u32::from(series.label[at]) << (8 * at));
    let digest = seeds
        .into_iter()
        .chain(values.iter().step_by(2).map(|value| value.cast_unsigned()))
        .flat_map(|word| word.to_le_bytes())
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));

    Ok(Summary {
        label: series.label,
        serial: serial(&series.label),
        count,
        extremes: (least, most),
        mean,
        deviation,
        peak,
        crossings,
        longest_rise,
        trend: trend(values),
        histogram,
        blocks,
        correlation,
        plateau,
        alarm,
        digest,
    })
}

#[kernel(group = [1])]
pub fn survey(
    frames: &[[u8; FRAME_BYTES]],
    pattern: &[i16],
    limit: i32,
    summaries: &mut [Result<Summary, Flaw>],
    flaws: &mut [u32; 3],
    loudest: &mut Option<(u32, i32)>,
) {
    let mut best: Option<(u32, i32)> = None;
    for (number, (frame, slot)) in frames.iter().zip(summaries).enumerate() {
        let summary = body(frame).and_then(decode).and_then(|series| summarize(&series, pattern, limit));
        match summary {
            Ok(Summary { peak: Some((_, height)), .. }) => {
                if best.is_none_or(|(_, highest)| height.abs() > highest) {
                    best = Some((number as u32, height.abs()));
                }
            }
            Ok(_) => {}
            Err(Flaw::Magic | Flaw::Checksum { .. }) => flaws[0] += 1,
            Err(Flaw::Truncated | Flaw::Unknown(_)) => flaws[1] += 1,
            Err(Flaw::Overfull | Flaw::Empty) => flaws[2] += 1,
        }
        *slot = summary;
    }
    *loudest = best.filter(|&(_, height)| height > 0);
}

/// Names all that a host program would, so that rustc generates the code of both runs.
pub fn verify(frames: &[[u8; FRAME_BYTES]], summaries: &mut [Result<Summary, Flaw>]) -> sopencl::Result<Run> {
    let arguments = (frames, &[3, -1, 4][..], 100, summaries, &mut [0; 3], &mut None);
    survey::compile(&Config::default())?.verify(NdRange::single(), arguments)
}
