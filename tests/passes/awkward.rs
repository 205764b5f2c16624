//! Kernels that lean on the fine print of a pass, checked in hardware against the native run.

use sopencl::{Result, prelude::*};

/// One lane with checks, and several without.
fn configs() -> [Config; 2] {
    [Config::default(), Config::default().lanes(4).bounds_checks(false)]
}

fn words(count: u32) -> Vec<u32> {
    (1..=count).map(|i| i.wrapping_mul(2_654_435_761) >> 8).collect()
}

/// All reach the barrier once, but not in the same iteration.
#[kernel(group = [6])]
pub fn meet_out_of_step(v: &mut [u32]) {
    let (me, mut seen) = (local_id(0), v[global_id(0)]);
    for turn in 0..3 {
        if turn == me % 3 {
            v[global_id(0)] = seen + 1;
            barrier();
            seen = v[group_id(0) * 6 + (me + 1) % 6];
        }
        seen += turn as u32;
    }
    barrier();
    v[global_id(0)] = seen;
}

#[kernel(group = [4])]
pub fn some_leave_early(v: &mut [u32]) {
    if v[local_id(0)] == 0 {
        return;
    }
    barrier();
    v[local_id(0)] = 5;
}

#[test]
fn barriers_under_divergent_control() -> Result<()> {
    for config in configs() {
        meet_out_of_step::compile(&config)?.verify(NdRange::new(12, 6), (&mut words(12),))?;
        let design = some_leave_early::compile(&config)?;
        design.verify(NdRange::new(4, 4), (&mut [0; 4],))?;
        design.verify(NdRange::new(4, 4), (&mut [1; 4],))?;
        let error = design.simulate(NdRange::new(4, 4), (&mut [1, 1, 0, 1],)).expect_err("the barrier diverges");
        assert_eq!(error.kind(), ErrorKind::DivergentBarrier);
    }
    Ok(())
}

/// The group goes on while a flag in local memory says so, and each work-item swaps two values of its own.
#[kernel]
pub fn settle(v: &mut [u32]) {
    #[local]
    let mut again: [bool; 1];
    let at = global_id(1) * global_size(0) + global_id(0);
    let (mut a, mut b, mut history) = (v[at], 1, [0; 7]);
    loop {
        again[0] = false;
        barrier();
        if a > 100 {
            (a, b) = (b, a / 64);
            history[a as usize % 7] += 1;
            again[0] = true;
        }
        barrier();
        let goes_on = again[0] || b > 100 && false;
        barrier();
        if !goes_on {
            break;
        }
    }
    v[at] = a ^ b << 4 ^ history[1] << 28;
}

#[test]
fn values_and_arrays_across_barriers_in_a_free_group() -> Result<()> {
    for config in configs() {
        settle::compile(&config)?.verify(NdRange::new([6, 4], [3, 2]), (&mut words(24),))?;
    }
    Ok(())
}

#[kernel(group = [16])]
pub fn scan(v: &mut [u32]) {
    #[local]
    let mut shared: [u32; 16];
    let (me, mut sum, mut distance) = (local_id(0), v[global_id(0)], 1);
    while distance < 16 {
        shared[me] = sum;
        barrier();
        if me >= distance {
            sum += shared[me - distance];
        }
        barrier();
        distance *= 2;
    }
    v[global_id(0)] = sum;
}

#[test]
fn a_while_loop_around_barriers_keeps_its_value_in_one_context() -> Result<()> {
    let design = scan::compile(&Config::default())?;
    design.verify(NdRange::new(32, 16), (&mut words(32),))?;
    let (_, kernel) = design.accelerator().tasks[0].stages.last().unwrap();
    assert_eq!(kernel.memories.values().filter(|memory| memory.name == "sum").count(), 1);
    Ok(())
}

#[kernel]
pub fn uneven_loops(v: &mut [u32]) {
    let i = global_id(0);
    let mut sum = 0u32;
    #[unroll(3)]
    for k in (i % 4..i).step_by(i % 3 + 1) {
        if v[i] >> k & 3 == 0 {
            break;
        }
        sum += k as u32;
    }
    let mut k = i as i32 % 3;
    while k <= 5 - i as i32 {
        sum = sum.wrapping_mul(3) + 1;
        k += 2;
    }
    v[i] = sum << 8 | k as u32;
}

#[kernel(group = [1])]
pub fn near_the_top(first: u8, out: &mut [u32; 2]) {
    #[unroll(4)]
    for byte in (first..255).step_by(100) {
        out[0] += u32::from(byte);
    }
    let mut byte = first;
    while byte < 254 {
        out[1] += 1;
        byte = byte.wrapping_add(7);
    }
}

#[test]
fn loops_that_end_unevenly() -> Result<()> {
    for config in configs() {
        uneven_loops::compile(&config)?.verify(NdRange::over(19), (&mut words(19),))?;
    }
    let design = near_the_top::compile(&Config::default())?;
    [0, 154, 155, 255]
        .into_iter()
        .try_for_each(|first| design.verify(NdRange::single(), (first, &mut [0; 2])).map(drop))
}

#[kernel(group = [1])]
pub fn fibonacci(v: &mut [u32], count: &mut [u32], at: usize) {
    for i in 2..v.len() {
        v[i] = v[i - 1].wrapping_add(v[i - 2]) ^ v[i];
        if v[i] == 77 {
            count[at] += 1;
        }
    }
}

#[test]
fn words_that_are_read_early_stay_inside_their_buffers() -> Result<()> {
    for config in configs() {
        let design = fibonacci::compile(&config)?;
        for length in [0, 1, 2, 3, 20] {
            design.verify(NdRange::single(), (&mut words(length), &mut [], 1 << 20))?;
        }
        let mut count = [4];
        design.verify(NdRange::single(), (&mut [70, 7, 0], &mut count, 0))?;
        assert_eq!(count, [5]);
    }
    Ok(())
}

#[kernel]
pub fn either_buffer(short: &[u32], long: &[u32], out: &mut [u32]) {
    let chosen = if out.len() > 100 { short } else { long };
    out[global_id(0)] = chosen[5000];
}

#[test]
fn a_load_through_a_choice_of_buffers_stays_inside_each() -> Result<()> {
    let design = either_buffer::compile(&Config::default())?;
    design.verify(NdRange::over(2), (&[], &words(5001), &mut [0; 2])).map(drop)
}

#[kernel(group = [1])]
pub fn leapfrog(pairs: &mut [[u32; 2]]) {
    for i in (0..pairs.len() - 1).rev() {
        let [a, b] = pairs[i + 1];
        pairs[i] = [b ^ pairs[i][0], a.wrapping_add(b)];
    }
}

#[test]
fn each_field_of_a_falling_recurrence_is_forwarded() -> Result<()> {
    let mut pairs: Vec<[u32; 2]> = words(500).into_iter().map(|word| [word, 3]).collect();
    let run = leapfrog::compile(&Config::default())?.verify(NdRange::single(), (&mut pairs,))?;
    assert!(run.cycles() < 4 * 500, "{} cycles", run.cycles());
    Ok(())
}

#[kernel]
pub fn tally(x: &[u32], unsigned: &mut [u32; 7], signed: &mut [i32; 2], tickets: &mut [u32]) {
    let word = x[global_id(0)];
    if word % 3 != 0 {
        tickets[global_id(0)] = atomic_sub(&mut unsigned[0], 1);
        atomic_add(&mut unsigned[1], word);
        atomic_min(&mut unsigned[2], word);
        atomic_max(&mut unsigned[3], word);
        atomic_and(&mut unsigned[4], word | 0xff_fff0);
        atomic_or(&mut unsigned[5], word & word >> 1 & word >> 2);
        atomic_xor(&mut unsigned[6], word);
        atomic_min(&mut signed[0], word as i32);
        atomic_max(&mut signed[1], -(word as i32));
    }
}

#[test]
fn lanes_share_an_atomic_operation_on_one_word() -> Result<()> {
    let (x, mut tickets) = (words(21), [0; 21]);
    let start = || ([100, 0, u32::MAX, 0, u32::MAX, 0, 0], [i32::MAX, i32::MIN]);
    let (mut got, mut wanted, mut wanted_tickets) = (start(), start(), tickets);
    tally::run_native(NdRange::over(21), (&x, &mut wanted.0, &mut wanted.1, &mut wanted_tickets))?;
    tally::compile(&Config::default().lanes(4))?
        .simulate(NdRange::over(21), (&x, &mut got.0, &mut got.1, &mut tickets))?;
    tickets.sort_unstable();
    wanted_tickets.sort_unstable();
    assert_eq!((got, tickets), (wanted, wanted_tickets));
    Ok(())
}

#[kernel]
pub fn by_constants(x: &[u32], out: &mut [[u32; 8]]) {
    let word = x[global_id(0)];
    let (signed, float) = (word as i32, f32::from_bits(word & !(1 << 30)));
    out[global_id(0)] = [
        word / 7,
        word % 0xffff_fffb,
        (signed / -10) as u32,
        (signed % 8) as u32,
        (signed / i32::MIN) as u32,
        (word as i8 % 3) as u32,
        (i64::from(signed as i16) * -300 >> 4) as u32,
        (float / 1024.0).to_bits(),
    ];
}

#[test]
fn arithmetic_with_constants_is_exact() -> Result<()> {
    let mut x = vec![0, 1, 6, 7, 0x80, 0x1ff, 0x7fff_ffff, 1 << 31, 0xffff_fff6, 0xffff_fffb, u32::MAX];
    x.extend(words(200).iter().map(|word| word.wrapping_mul(*word)));
    by_constants::compile(&Config::default())?.verify(NdRange::over(x.len()), (&x, &mut vec![[0; 8]; x.len()]))?;
    Ok(())
}

/// The loads after the first run ahead, and at the end of the text they lie outside it.
#[kernel]
pub fn word_lengths(text: &[u8], lengths: &mut [u8]) {
    let mut length = 0;
    for offset in 0..6 {
        if text[global_id(0) + offset] == b' ' {
            break;
        }
        length += 1;
    }
    lengths[global_id(0)] = length;
}

#[test]
fn loads_that_run_ahead_with_their_neighbours() -> Result<()> {
    let (text, mut lengths) = (b"a bc defghijk lmn opqrstuvw xyz ", [0; 32]);
    for config in configs() {
        word_lengths::compile(&config)?.verify(NdRange::over(32), (text, &mut lengths))?;
        assert_eq!(lengths[..8], [1, 0, 2, 1, 0, 6, 6, 6]);
    }
    let unended = word_lengths::compile(&Config::default())?.simulate(NdRange::over(31), (&text[..31], &mut lengths));
    assert_eq!(unended.unwrap_err().kind(), ErrorKind::OutOfBounds);
    Ok(())
}

#[kernel(group = [16, 16])]
pub fn blur_with_halo(image: &[u32], out: &mut [u32], n: i32) {
    #[local]
    let mut tile: [[u32; 18]; 18];
    let (column, row, x, y) = (local_id(0) + 1, local_id(1) + 1, global_id(0) as i32, global_id(1) as i32);
    let pixel = |x: i32, y: i32| image[(y.clamp(0, n - 1) * n + x.clamp(0, n - 1)) as usize];
    tile[row][column] = pixel(x, y);
    if local_id(0) == 0 {
        tile[row][0] = pixel(x - 1, y);
    } else if local_id(0) == 15 {
        tile[row][17] = pixel(x + 1, y);
    }
    if local_id(1) < 1 {
        tile[0][column] = pixel(x, y - 1);
    }
    if local_id(1) >= 15 {
        tile[17][column] = pixel(x, y + 1);
    }
    barrier();
    out[(y * n + x) as usize] =
        tile[row - 1][column] + tile[row + 1][column] + tile[row][column - 1] + tile[row][column + 1];
}

#[test]
fn a_halo_costs_only_its_own_work_items() -> Result<()> {
    let (range, image) = (NdRange::new([64, 64], [16, 16]), words(64 * 64));
    for config in configs() {
        let run = blur_with_halo::compile(&config)?.verify(range, (&image, &mut [0; 64 * 64], 64))?;
        assert!(run.cycles() < 64 * 64 * 3 / 2, "{}", run.profile());
    }
    Ok(())
}

#[kernel]
pub fn divide_by_wider(a: &[u8], b: &[u64], out: &mut [[u64; 2]]) {
    let (a, b) = (u64::from(a[global_id(0)]), b[global_id(1)]);
    out[global_id(1) * 4 + global_id(0)] = [a / b, a % b];
}

#[test]
fn a_divider_is_as_wide_as_its_dividend() -> Result<()> {
    let design = divide_by_wider::compile(&Config::default())?;
    let divisors = [1, 7, 255, 256, 257, 1 << 40, u64::MAX];
    design.verify(NdRange::over([4, 7]), (&[0, 1, 100, 255], &divisors, &mut [[0; 2]; 28]))?;
    assert!(design.report().to_string().contains("div, 8 bits"), "{}", design.report());
    Ok(())
}

#[kernel(group = [1])]
pub fn ripple<const DISTANCE: usize>(v: &mut [u32], start: usize, stop: usize) {
    let mut i = start;
    while i < v.len() {
        v[i + DISTANCE] = v[i] + 1;
        if i == stop {
            break;
        }
        i += 1;
    }
}

#[kernel(group = [1])]
pub fn ripple_to_the_end(v: &mut [u32], start: usize) {
    let mut i = start;
    while i < v.len() {
        v[i + 1] = v[i] + 1;
        i += 1;
    }
}

#[test]
fn words_that_are_loaded_ahead_of_a_while_loop_lie_in_their_buffer() -> Result<()> {
    let design = ripple_to_the_end::compile(&Config::default())?;
    for start in [16, 1000] {
        design.verify(NdRange::single(), (&mut [0; 16], start))?;
    }
    let design = ripple::<3>::compile(&Config::default())?;
    for (start, stop) in [(0, 12), (12, 12), (16, 0), (1000, 0)] {
        design.verify(NdRange::single(), (&mut words(16), start, stop))?;
    }
    Ok(())
}

#[kernel]
pub fn sum_of_tail(x: &[u32], masks: &[u32], out: &mut [u32]) {
    let mut i = global_id(0) / 2 * 40;
    let mut sum = 0u32;
    while i < x.len() {
        if masks[global_id(0)] >> (i % 32) & 1 == 1 {
            sum = sum.wrapping_add(x[i]);
        }
        i += 1;
    }
    out[global_id(0)] = sum;
}

#[test]
fn a_lane_that_has_left_a_while_loop_loads_nothing_past_the_end() -> Result<()> {
    let design = sum_of_tail::compile(&Config::default().lanes(4))?;
    design.verify(NdRange::over(8), (&words(64), &words(8), &mut [0; 8])).map(drop)
}
