//! Loads at cursors, which read a stream, and the stores that are gathered though they pause or step back.

use crate::common::*;
use sopencl::{Kernel, Result, prelude::*};

const STREAMED: &str = "is read from a stream at a cursor";

fn sorted(n: usize, bound: u32, seed: u64) -> Vec<u32> {
    let mut list = below(n, bound, seed);
    list.sort();
    list
}

#[track_caller]
fn streaming<K: Kernel>(design: Result<Design<K>>) -> Result<Design<K>> {
    let design = design?;
    assert!(design.report().to_string().contains(STREAMED), "{}", design.report());
    Ok(design)
}

#[track_caller]
fn assert_pace(run: &Run, steps: usize, pace: f64) {
    assert!(run.cycles() as f64 <= steps as f64 * pace, "{} cycles for {steps}\n{}", run.cycles(), run.profile());
}

#[kernel(group = [1])]
fn merge(a: &[u32], b: &[u32], out: &mut [u32]) {
    let (mut i, mut j) = (0, 0);
    for slot in out {
        if j == b.len() || (i < a.len() && a[i] <= b[j]) {
            *slot = a[i];
            i += 1;
        } else {
            *slot = b[j];
            j += 1;
        }
    }
}

#[test]
fn a_merge_waits_for_no_load() -> Result<()> {
    let (a, b, mut out) = (sorted(5000, 1 << 20, 1), sorted(3000, 1 << 20, 2), vec![0; 8000]);
    let design = streaming(merge::compile(&Config::default()))?;
    assert_pace(&design.verify(NdRange::single(), (&a, &b, &mut out))?, 8000, 1.05);
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::single(), (&a, &b, &mut out))?;
    assert_pace(&run, 8000, 1.05);
    assert!(run.profile().mean_read_burst() > Some(12.0));
    Ok(())
}

#[test]
fn lists_may_be_empty_left_over_or_too_short() -> Result<()> {
    for config in [Config::default(), Config::default().bus_bits(32).clock_mhz(200).max_burst_beats(1)] {
        let design = streaming(merge::compile(&config))?;
        for (n, m, taken) in [(0, 0, 0), (0, 40, 40), (70, 0, 70), (1, 1, 2), (300, 9, 309), (3000, 3000, 5)] {
            let (a, b) = (sorted(n, 99, 1), sorted(m, 99, 2));
            design.testbench().random_stalls(n as u64).verify(NdRange::single(), (&a, &b, &mut vec![0; taken]))?;
        }
        let error = design.simulate(NdRange::single(), (&[1, 2], &[3], &mut vec![0; 5000])).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfBounds);
    }
    Ok(())
}

#[kernel(group = [1])]
fn intersect(a: &[u32], b: &[u32], both: &mut [u32], count: &mut [u32; 1]) {
    let (mut i, mut j, mut n) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        let (x, y) = (a[i], b[j]);
        if x == y {
            both[n] = x;
            n += 1;
        }
        i += usize::from(x <= y);
        j += usize::from(y <= x);
    }
    count[0] = n as u32;
}

#[kernel(group = [1])]
fn pair_with_sum(list: &[u32], sum: u32, pair: &mut [u32; 2]) {
    let (mut low, mut high) = (0, list.len() - 1);
    while low < high && list[low] + list[high] != sum {
        if list[low] + list[high] < sum {
            low += 1;
        } else {
            high -= 1;
        }
    }
    *pair = [low as u32, high as u32];
}

#[test]
fn data_may_end_the_loop_and_a_cursor_may_fall() -> Result<()> {
    let (a, b) = (sorted(3000, 9000, 1), sorted(3000, 9000, 2));
    let design = streaming(intersect::compile(&Config::default()))?;
    assert_pace(&design.verify(NdRange::single(), (&a, &b, &mut vec![0; 3000], &mut [0]))?, 6000, 1.0);
    design.testbench().random_stalls(1).verify(NdRange::single(), (&a[..50], &b, &mut [0; 50], &mut [0]))?;

    let even: Vec<u32> = a.iter().map(|x| 2 * x).collect();
    let design = streaming(pair_with_sum::compile(&Config::default()))?;
    assert_pace(&design.verify(NdRange::single(), (&even, 17_001, &mut [0; 2]))?, 3000, 2.2);
    for sum in [0, even[7] + even[2000], 99_999] {
        design.testbench().random_stalls(2).verify(NdRange::single(), (&even, sum, &mut [0; 2]))?;
    }
    Ok(())
}

#[kernel(group = [1])]
fn expand(runs: &[[u8; 3]], out: &mut [u8]) {
    let (mut run, mut done) = (0, 0);
    for slot in out {
        let [count, first, step] = runs[run];
        *slot = first.wrapping_add(step & done);
        done += 1;
        if done >= count % 4 {
            (run, done) = (run + 1, 0);
        }
    }
}

#[kernel(group = [1])]
fn decode(text: &[u8], from: u32, sums: &mut [u32]) {
    let mut at = from as usize;
    for sum in sums {
        let length = usize::from(text[at] & 3);
        *sum = text[at] as u32 + if length > 0 { text[at + 1] as u32 } else { 0 };
        at += 1 + length;
    }
}

#[test]
fn records_and_neighbours_share_a_stream_and_steps_may_differ() -> Result<()> {
    let bytes: Vec<u8> = words(12_000, 1).iter().map(|&word| word as u8).collect();
    let design = streaming(expand::compile(&Config::default()))?;
    assert_pace(&design.verify(NdRange::single(), (bytes.as_chunks().0, &mut vec![0; 4000]))?, 4000, 1.1);
    let design = streaming(decode::compile(&Config::default()))?;
    assert_pace(&design.verify(NdRange::single(), (&bytes, 7, &mut vec![0; 2500]))?, 2500, 3.0);
    design.testbench().random_stalls(3).verify(NdRange::single(), (&[0, 1, 9, 0], 0, &mut [0; 3]))?;
    Ok(())
}

#[kernel(group = [1])]
fn select(records: &[[u64; 3]], out: &mut [[u64; 3]]) {
    let mut at = 0;
    for slot in out {
        *slot = records[at];
        at += records[at][1] as usize & 1;
    }
}

#[test]
fn a_record_may_be_wider_than_the_bus() -> Result<()> {
    let cells: Vec<u64> = words(600, 1).iter().map(|&word| u64::from(word) << 20 | 1).collect();
    let design = streaming(select::compile(&Config::default()))?;
    design.testbench().random_stalls(8).verify(NdRange::single(), (cells.as_chunks().0, &mut vec![[0; 3]; 200]))?;
    Ok(())
}

#[device]
fn merge_pass(from: &[u32], to: &mut [u32], width: usize) {
    let mut low = 0;
    while low < from.len() {
        let (middle, high) = ((low + width).min(from.len()), (low + 2 * width).min(from.len()));
        let (mut i, mut j) = (low, middle);
        for k in low..high {
            if i < middle && (j >= high || from[i] <= from[j]) {
                to[k] = from[i];
                i += 1;
            } else {
                to[k] = from[j];
                j += 1;
            }
        }
        low = high;
    }
}

#[kernel(group = [1])]
fn merge_runs(from: &[u32], to: &mut [u32], width: usize) {
    merge_pass(from, to, width);
}

#[kernel(group = [1])]
fn merge_sort(keys: &mut [u32], spare: &mut [u32]) {
    let mut width = 1;
    while width < keys.len() {
        merge_pass(keys, spare, width);
        merge_pass(spare, keys, 2 * width);
        width *= 4;
    }
}

#[test]
fn each_instance_starts_its_stream_anew() -> Result<()> {
    let design = streaming(merge_runs::compile(&Config::default()))?;
    for (width, pace) in [(500, 1.6), (32, 2.2), (1, 20.0)] {
        assert_pace(&design.verify(NdRange::single(), (&words(4000, 1), &mut vec![0; 4000], width))?, 4000, pace);
    }
    let design = streaming(merge_sort::compile(&Config::default()))?;
    assert_pace(&design.verify(NdRange::single(), (&mut words(1000, 1), &mut vec![0; 1000]))?, 10 * 1000, 5.0);
    design.testbench().random_stalls(4).verify(NdRange::single(), (&mut words(77, 2), &mut vec![0; 77]))?;
    Ok(())
}

#[kernel(group = [1])]
fn wrapping(table: &[u8], out: &mut [u8]) {
    let mut at = 250u8;
    for slot in out {
        *slot = table[at as usize];
        at = at.wrapping_add(*slot & 1);
    }
}

#[kernel(group = [1])]
fn wrapping_back(table: &[[u8; 3]], from: u32, out: &mut [u8]) {
    let mut at = from;
    for slot in out {
        *slot = if (at as usize) < table.len() { table[at as usize][1] } else { 1 };
        at = at.wrapping_add(if *slot & 1 == 1 { u32::MAX } else { 0 });
    }
}

#[test]
fn a_stream_wraps_where_its_cursor_does() -> Result<()> {
    let mut table: Vec<u8> = words(999, 1).iter().map(|&word| word as u8 | 1).collect();
    table[100] = 2;
    streaming(wrapping::compile(&Config::default()))?.verify(NdRange::single(), (&table, &mut [0; 200]))?;
    let design = streaming(wrapping_back::compile(&Config::default()))?;
    for from in [20, 340, u32::MAX / 3 + 5] {
        design.verify(NdRange::single(), (table.as_chunks().0, from, &mut [0; 99]))?;
    }
    Ok(())
}

#[kernel(group = [1])]
fn to_and_fro(table: &[u8], out: &mut [u8]) {
    let mut at = 500;
    for slot in out {
        *slot = table[at];
        at = if *slot as usize % 3 == at % 2 { at - 1 } else { at + 1 };
    }
}

#[kernel(group = [1])]
fn rewriting(table: &mut [u8], steps: u32) {
    let mut at = 0;
    for _ in 0..steps {
        let word = table[at];
        table[at + 1] ^= word;
        at += usize::from(word & 1);
    }
}

#[test]
fn the_report_says_why_there_is_no_stream() -> Result<()> {
    #[track_caller]
    fn refused<K: Kernel>(design: Result<Design<K>>, reason: &str) -> Result<Design<K>> {
        let design = design?;
        let report = design.report().to_string();
        assert!(report.contains(reason) && !report.contains(STREAMED), "{report}");
        Ok(design)
    }
    let config = Config::default();
    let mut table: Vec<u8> = words(1000, 1).iter().map(|&word| word as u8 | 1).collect();
    refused(to_and_fro::compile(&config), "move both ways")?.verify(NdRange::single(), (&table, &mut [0; 99]))?;
    refused(rewriting::compile(&config), "writes the buffer")?.verify(NdRange::single(), (&mut table, 99))?;
    Ok(())
}

#[kernel(group = [1])]
fn filter(words: &[u32], mask: u32, kept: &mut [u32]) {
    let mut n = 0;
    for &word in words {
        if word & mask != 0 {
            kept[n] = word;
            n += 1;
        }
    }
}

#[kernel(group = [1])]
fn encode(bytes: &[u8], pairs: &mut [u8], check: &mut [u8; 1]) {
    let (mut n, mut count, mut last) = (0, 0u8, 0);
    for &byte in bytes {
        // The last store to a place wins.
        (pairs[n], pairs[n + 1]) = (count, last);
        if byte != last {
            (n, count, last) = (n + 2, 0, byte);
        }
        count = count.wrapping_add(1);
    }
    check[0] = pairs[n / 2];
}

#[kernel(group = [1])]
fn filter_rows(rows: &[[u16; 40]], starts: &[u32], kept: &mut [u16]) {
    for row in 0..rows.len() {
        let mut n = starts[row] as usize;
        for k in 0..n % 41 {
            if rows[row][k] & 1 == 1 {
                kept[n] = rows[row][k];
            }
            n += usize::from(rows[row][k] & 6 != 0);
        }
    }
}

#[test]
fn stores_at_a_cursor_fill_bursts() -> Result<()> {
    let (words, mut kept) = (words(8000, 1), vec![0; 8000]);
    let design = filter::compile(&Config::default())?;
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::single(), (&words, 3, &mut kept))?;
    assert_pace(&run, 8000, 1.03);
    assert!(run.profile().mean_write_burst() > Some(15.0));
    for (n, mask) in [(0, 1), (90, 0), (1, !0), (333, 1)] {
        design.testbench().random_stalls(5).verify(NdRange::single(), (&words[..n], mask, &mut kept[..n]))?;
    }

    let bytes: Vec<u8> = words.iter().map(|&word| word as u8 & 1).collect();
    let design = encode::compile(&Config::default())?;
    let run =
        design.testbench().dram(Dram::arty_a7()).verify(NdRange::single(), (&bytes, &mut vec![9; 9000], &mut [0]))?;
    assert_pace(&run, 8000, 1.05);
    assert!(run.profile().mean_write_burst() > Some(15.0));
    Ok(())
}

#[test]
fn a_cursor_may_skip_places_and_start_anywhere() -> Result<()> {
    let cells: Vec<u16> = words(40 * 60, 1).iter().map(|&word| word as u16).collect();
    let starts = [below(30, 300, 2), vec![41, 41, 42, 0, 0, 1], below(24, 4, 3)].concat();
    for config in [Config::default(), Config::default().bus_bits(32)] {
        let design = filter_rows::compile(&config)?;
        assert!(design.report().to_string().contains("follows a cursor"), "{}", design.report());
        design.testbench().random_stalls(6).verify(NdRange::single(), (cells.as_chunks().0, &starts, &mut [0; 350]))?;
    }
    Ok(())
}

#[kernel(group = [1])]
fn mirror(words: &[u32], least: u32, out: &mut [u32]) {
    for i in (0..words.len()).rev() {
        let word = words[words.len() - 1 - i];
        if word >= least {
            out[i] = word;
        }
    }
}

#[test]
fn stores_that_step_back_fill_bursts() -> Result<()> {
    let (words, mut out) = (words(8000, 1), vec![0; 8000]);
    let design = mirror::compile(&Config::default())?;
    let run = design.testbench().dram(Dram::arty_a7()).verify(NdRange::single(), (&words, 0, &mut out))?;
    assert_pace(&run, 8000, 1.04);
    assert!(run.profile().mean_write_burst() > Some(7.5));
    for (n, least) in [(0, 0), (1, 0), (64, 0), (65, 1 << 31), (999, 0xf800_0000)] {
        design.testbench().random_stalls(7).verify(NdRange::single(), (&words[..n], least, &mut vec![0; n]))?;
    }
    Ok(())
}

#[kernel(group = [1])]
fn retain<const LEAD: usize, const STEP: usize>(list: &mut [[u16; 2]]) {
    let mut n = LEAD;
    for i in 0..list.len() / 3 {
        let pair = list[i];
        if pair[0] & 3 != 0 {
            list[n] = [pair[0], pair[1] ^ 1];
            n += STEP;
        }
    }
}

#[test]
fn a_filter_in_place_waits_only_if_its_stores_may_overtake() -> Result<()> {
    let mut cells: Vec<u16> = words(24_000, 1).iter().map(|&word| word as u16).collect();
    let config = Config::default();
    let run = retain::<0, 1>::compile(&config)?.verify(NdRange::single(), (cells.as_chunks_mut().0,))?;
    assert_pace(&run, 4000, 1.05);
    retain::<1, 1>::compile(&config)?.verify(NdRange::single(), (cells[..600].as_chunks_mut().0,))?;
    retain::<0, 2>::compile(&config)?.verify(NdRange::single(), (cells[600..1200].as_chunks_mut().0,))?;
    Ok(())
}
