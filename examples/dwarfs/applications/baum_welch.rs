//! One round of Baum-Welch training of a hidden Markov model on many sequences, with Rabiner's scaling. Checked
//! against a sequential version in `f64` that does not scale.

use crate::bench::{Bench, Outcome, expect_close, random};
use rand::{Rng, rngs::SmallRng};
use sopencl::prelude::*;

const STATES: usize = 16;
const SYMBOLS: usize = 8;

/// A number for each state.
type Row = [f32; STATES];

/// A group for each sequence, and a work-item for each state. All states are equally likely at first.
#[kernel(group = [STATES])]
fn hmm_forward(moves: &[Row], emits: &[Row], seen: &[u8], alpha: &mut [Row], scales: &mut [f32], length: usize) {
    #[local]
    let mut latest: Row;
    let (state, first) = (local_id(0), group_id(0) * length);
    let mut prior = 1.0 / STATES as f32;
    for t in first..first + length {
        let joint = prior * emits[seen[t] as usize][state];
        latest[state] = joint;
        barrier();
        let (mut total, mut arriving) = (0.0, 0.0);
        for from in 0..STATES {
            total += latest[from];
            arriving += latest[from] * moves[from][state];
        }
        let scale = 1.0 / total;
        alpha[t][state] = joint * scale;
        if state == 0 {
            scales[t] = scale;
        }
        prior = arriving * scale;
        barrier();
    }
}

#[kernel(group = [STATES])]
fn hmm_backward(moves: &[Row], emits: &[Row], seen: &[u8], scales: &[f32], beta: &mut [Row], length: usize) {
    #[local]
    let mut ahead: Row;
    let (state, first) = (local_id(0), group_id(0) * length);
    let mut rest = 1.0;
    for t in (first..first + length).rev() {
        beta[t][state] = rest;
        ahead[state] = rest * emits[seen[t] as usize][state] * scales[t];
        barrier();
        rest = (0..STATES).map(|to| moves[state][to] * ahead[to]).sum();
        barrier();
    }
}

/// A work-item for each pair of states: how often the model is expected to move from one to the other.
#[kernel]
fn hmm_count_moves(
    emits: &[Row],
    seen: &[u8],
    alpha: &[Row],
    beta: &[Row],
    scales: &[f32],
    moves: &mut [Row],
    length: usize,
) {
    let (to, from) = (global_id(0), global_id(1));
    let mut sum = 0.0;
    for first in (0..seen.len()).step_by(length) {
        for t in first + 1..first + length {
            sum += alpha[t - 1][from] * emits[seen[t] as usize][to] * beta[t][to] * scales[t];
        }
    }
    moves[from][to] *= sum;
}

/// A work-item for each state and symbol: how often the one is expected to emit the other.
#[kernel]
fn hmm_count_emissions(seen: &[u8], alpha: &[Row], beta: &[Row], emits: &mut [Row]) {
    let (state, symbol) = (global_id(0), global_id(1));
    let times = (0..seen.len()).filter(|&t| seen[t] as usize == symbol);
    emits[symbol][state] = times.map(|t| alpha[t][state] * beta[t][state]).sum();
}

pub fn run(bench: &mut Bench) -> Outcome {
    let (sequences, length) = bench.size((4, 12), (32, 100));
    bench.problem = format!("{STATES} states, {sequences} sequences of {length}");
    let mut random = random();
    let (mut moves, mut emits) = (random_rows(&mut random, STATES), random_rows(&mut random, SYMBOLS));
    normalize(&mut moves, &mut emits);
    let seen: Vec<u8> = (0..sequences * length).map(|_| random.random_range(0..SYMBOLS as u8)).collect();
    let (expected_moves, expected_emits) = bench.on_cpu(|| train(&moves, &emits, &seen, length));

    let (forward, backward) = (bench.compile(hmm_forward::compile)?, bench.compile(hmm_backward::compile)?);
    let count_moves = bench.compile(hmm_count_moves::compile)?;
    let count_emissions = bench.compile(hmm_count_emissions::compile)?;
    let (mut alpha, mut beta) = (vec![[0.0; STATES]; seen.len()], vec![[0.0; STATES]; seen.len()]);
    let (mut scales, groups) = (vec![0.0; seen.len()], NdRange::new(sequences * STATES, STATES));
    bench.launch(&forward, groups, (&moves, &emits, &seen, &mut alpha, &mut scales, length))?;
    bench.launch(&backward, groups, (&moves, &emits, &seen, &scales, &mut beta, length))?;
    let pairs = NdRange::over([STATES, STATES]);
    bench.launch(&count_moves, pairs, (&emits, &seen, &alpha, &beta, &scales, &mut moves, length))?;
    bench.launch(&count_emissions, NdRange::over([STATES, SYMBOLS]), (&seen, &alpha, &beta, &mut emits))?;
    normalize(&mut moves, &mut emits);
    expect_close("moves", moves.as_flattened(), expected_moves.as_flattened(), 1e-5)?;
    expect_close("emits", emits.as_flattened(), expected_emits.as_flattened(), 1e-5)
}

fn random_rows(random: &mut SmallRng, count: usize) -> Vec<Row> {
    (0..count).map(|_| [(); STATES].map(|()| random.random_range(0.1..1.0))).collect()
}

/// Turns each state's counts into probabilities.
fn normalize(moves: &mut [Row], emits: &mut [Row]) {
    for (state, moves) in moves.iter_mut().enumerate() {
        let (moved, emitted) = (moves.iter().sum::<f32>(), emits.iter().map(|row| row[state]).sum::<f32>());
        moves.iter_mut().for_each(|count| *count /= moved);
        emits.iter_mut().for_each(|row| row[state] /= emitted);
    }
}

fn train(moves: &[Row], emits: &[Row], seen: &[u8], length: usize) -> (Vec<Row>, Vec<Row>) {
    let (mut moved, mut emitted) = (vec![[0.0; STATES]; STATES], vec![[0.0; STATES]; SYMBOLS]);
    for seen in seen.chunks(length) {
        let step = |t: usize, from: usize, to: usize| f64::from(moves[from][to] * emits[seen[t] as usize][to]);
        let mut alpha = vec![emits[seen[0] as usize].map(f64::from)];
        for t in 1..length {
            alpha.push(std::array::from_fn(|to| (0..STATES).map(|from| alpha[t - 1][from] * step(t, from, to)).sum()));
        }
        let mut beta = [1.0 / alpha[length - 1].iter().sum::<f64>(); STATES];
        for t in (0..length).rev() {
            let mut earlier = [0.0; STATES];
            for to in 0..STATES {
                emitted[seen[t] as usize][to] += (alpha[t][to] * beta[to]) as f32;
                for from in (0..STATES).filter(|_| t > 0) {
                    earlier[from] += step(t, from, to) * beta[to];
                    moved[from][to] += (alpha[t - 1][from] * step(t, from, to) * beta[to]) as f32;
                }
            }
            beta = earlier;
        }
    }
    normalize(&mut moved, &mut emitted);
    (moved, emitted)
}
