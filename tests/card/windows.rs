//! Arrays that are larger than their banks.

use crate::common::*;
use sopencl::{Result, prelude::*};

#[test]
fn only_a_mode_that_streams_every_large_array_runs() -> Result<()> {
    let (x, mut y) = (words(20_001, 1), words(20_001, 2));
    for mode in [Staged, Stream, DualStream] {
        let refused = accumulate::compile(&on_small_card(mode))?.verify(NdRange::over(x.len()), (&x, &mut y));
        assert_fails(refused, ErrorKind::Launch, "needs 80008 bytes in one bank");
    }
    let design = accumulate::compile(&on_small_card(Auto))?;
    let run = design.verify(NdRange::over(x.len()), (&x, &mut y))?;
    assert_explains(&run, "Staged does not fit the banks");
    assert_near(&run, x.len(), x.len() / 2);
    design.testbench().random_stalls(5).verify(NdRange::over(x.len()), (&x, &mut y)).map(drop)
}

#[test]
fn a_stencil_needs_room_for_its_rows_alone() -> Result<()> {
    let design = blur::compile(&on_small_card(Gather))?;
    let launch = |width: usize, height: usize| {
        let (grid, mut out) = (words(width * height, 1), words(width * height, 2));
        design.testbench().random_stalls(4).verify(NdRange::over([width - 2, height - 2]), (&grid, &mut out, width))
    };
    launch(5, 1201)?;
    launch(701, 12)?;
    assert_fails(launch(2001, 12), ErrorKind::Launch, "only its moving window");
    Ok(())
}

#[test]
fn a_window_wider_than_the_stream_buffer_is_read_from_the_bank() -> Result<()> {
    let (width, card) = (2601, Card::src6().bank_bytes(32 << 10).banks(2).bank_latency(9));
    let design = blur::compile(&Config::default().card(card).cache_bytes(1 << 10))?;
    let run = design.verify(NdRange::over([width - 2, 6]), (&words(8 * width, 1), &mut words(8 * width, 2), width))?;
    assert!(transfers(&run).spilled_bytes() > 0);
    Ok(())
}

#[kernel(group = [1])]
fn running_sum(x: &[u32], sums: &mut [u32]) {
    let mut sum = 0u32;
    for i in 0..x.len() {
        sum = sum.wrapping_add(x[i]);
        sums[i] = sum;
        if x[i] == 0 {
            break;
        }
    }
}

#[test]
fn a_task_streams_along_its_own_loop_and_may_leave_early() -> Result<()> {
    let (design, mut x) = (running_sum::compile(&on_small_card(Auto))?, words(7001, 1));
    design.verify(NdRange::single(), (&x, &mut vec![1; 7001]))?;
    x[3000] = 0;
    design.testbench().random_stalls(6).verify(NdRange::single(), (&x, &mut vec![1; 7001])).map(drop)
}

#[kernel]
fn sort_rows(rows: &mut [u32], width: usize) {
    let row = global_id(0) * width;
    for i in 1..width {
        if rows[row + i] < rows[row + i / 2] {
            rows.swap(row + i, row + i / 2);
        }
    }
}

#[test]
fn an_array_that_reads_its_own_stores_moves_both_ways_through_one_window() -> Result<()> {
    let design = sort_rows::compile(&on_small_card(Stream).stream_output(true))?;
    let run = design.testbench().random_stalls(7).verify(NdRange::over(900), (&mut words(900 * 5, 1), 5))?;
    assert_explains(&run, "streamed in; streamed out");
    Ok(())
}

#[test]
fn loads_and_stores_share_their_words_where_the_banks_are_full() -> Result<()> {
    let design = accumulate::compile(&Config::default().card(small_card().banks(2)).transfer(Staged))?;
    let run = design.verify(NdRange::over(2048), (&words(2048, 1), &mut words(2048, 2)))?;
    assert_eq!(transfers(&run).to_string().matches("`y`: 8192 bytes in bank").count(), 2, "{}", transfers(&run));
    Ok(())
}
